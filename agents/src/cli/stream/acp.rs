//! What an agent answers and announces in the Agent Client Protocol. `end_turn` says only that it has stopped: an agent
//! at its limit says the same.

use std::collections::BTreeMap;

use agent_client_protocol_schema::v1::{
    Error, ErrorCode, InitializeResponse, PromptResponse, SessionUpdate, StopReason, ToolCall, ToolCallContent,
    ToolCallStatus, ToolCallUpdate, ToolKind, UsageUpdate,
};
use jiff::ZonedDateTime;
use local::process::Exit;
use serde::Deserialize;
use serde_json::{Value, json};
use shared::{limits, model};

use super::{AgentCli, Seen, text};
use crate::cli::acp::{self, AcpMessage, INITIALIZE, MODEL, PROMPT, SESSION, Update};
use crate::diagnosis::ProviderError;
use crate::log::tool_error;
use crate::session::LONG_TOKENS;
use crate::{Charge, RunEnd};

#[derive(Default)]
pub(super) struct AcpState {
    /// Until its session is open, updates are the history that it loads.
    pub is_open: bool,
    /// The pieces of what it says and thinks, since its last tool call.
    words: String,
    thoughts: String,
    /// The calls that have not ended, and whether the log has them.
    calls: BTreeMap<String, (ToolCall, bool)>,
    has_called_in_turn: bool,
    /// How its latest turn ended, unless another has begun.
    pub last_turn: Option<EndedTurn>,
    /// What its session file says of the provider's latest answer, if that was a refusal.
    pub refusal: Option<ProviderError>,
    pub reported: Reported,
    pub can_resume: bool,
    pub is_long: bool,
    /// In millionths of a dollar: the session's cost as this run began, and as it was last told.
    pub cost_before: u64,
    pub cost: u64,
    /// What OpenCode says that each reply cost, by its id.
    pub reply_costs: BTreeMap<String, u64>,
    /// Lines for the transcript, in place of their pieces.
    pub wholes: Vec<String>,
}

pub(super) struct EndedTurn {
    words: String,
    has_called: bool,
}

/// Whether the mission has its report, which only the server knows.
#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::cli) enum Reported {
    Yes,
    /// Whether the mission could do without is for the rules to say.
    No,
    /// A producer, whose changes would otherwise be taken for finished work.
    #[default]
    Owed,
}

impl AcpState {
    pub fn is_running_a_tool(&self) -> bool {
        !self.calls.is_empty()
    }
}

pub(super) fn read(seen: &mut Seen, client: AgentCli, event: &Value) {
    match AcpMessage::of(client, event) {
        AcpMessage::Answer { id, result: Err(error) } => {
            end_words(seen);
            let trouble = trouble(client, id, &error);
            seen.say(&trouble.message);
            seen.trouble = Some(trouble);
        }
        AcpMessage::Answer { id: INITIALIZE, result: Ok(greeting) } => {
            let can = InitializeResponse::deserialize(greeting).map(|it| it.agent_capabilities).unwrap_or_default();
            seen.acp.can_resume = can.load_session || can.session_capabilities.resume.is_some();
        }
        AcpMessage::Answer { id: SESSION | MODEL, result: Ok(session) } => {
            seen.session = session["sessionId"].as_str().map(String::from).or(seen.session.take());
            seen.acp.is_open = true;
            note_model(seen, client, session);
        }
        AcpMessage::Answer { id: PROMPT, result: Ok(result) } => end_turn(seen, client, result),
        AcpMessage::Update { .. } if !seen.acp.is_open => seen.is_fragment = true,
        AcpMessage::Update { session, update } => match *update {
            Update::Call(call) => called(seen, call),
            // Subagents have sessions of their own.
            update if Some(&session) != seen.session.as_ref() => seen.is_fragment = !matches!(update, Update::Other(_)),
            Update::Words(words) => {
                seen.is_fragment = !words.is_empty();
                seen.acp.words.push_str(&words);
            }
            Update::Thought(thoughts) => {
                seen.is_fragment = true;
                seen.acp.thoughts.push_str(&thoughts);
            }
            Update::Notice(notice) if notice.starts_with("Error") => {
                seen.say(&notice);
                seen.text = notice;
            }
            Update::Notice(notice) if notice.contains("Retrying") || notice.starts_with("Warning") => seen.say(notice),
            Update::Notice(_) => {}
            Update::Other(SessionUpdate::UsageUpdate(usage)) if client == AgentCli::Acp => used(seen, &usage),
            Update::Other(_) => note_model(seen, client, &event["params"]["update"]),
        },
        AcpMessage::Permission { request, .. } => {
            // Copilot CLI words the call anew here, and less well.
            let is_shown =
                seen.acp.calls.get(&*request.tool_call.tool_call_id.0).is_some_and(|(_, is_shown)| *is_shown);
            if !is_shown {
                called(seen, request.tool_call);
            }
        }
        _ => {}
    }
}

/// What ended an earlier turn did not end the run.
pub(super) fn go_on(seen: &mut Seen) {
    (seen.acp.last_turn, seen.trouble) = (None, seen.trouble.take().filter(|_| seen.hopeless));
}

fn trouble(client: AgentCli, id: &str, error: &Error) -> ProviderError {
    let data = error.data.clone().unwrap_or_default();
    let details = [&data, &data["details"], &data["message"]].into_iter().find_map(Value::as_str);
    let told = error.message.trim_start_matches("Internal error").trim_start_matches([':', ' ']);
    let message = match details.filter(|details| !told.contains(details)) {
        Some(details) if told.is_empty() => details.to_owned(),
        Some(details) => format!("{told}: {details}"),
        None if told.is_empty() => format!("{client} had an internal error."),
        None => told.to_owned(),
    };
    let status = match error.code {
        ErrorCode::AuthRequired => Some(401),
        ErrorCode::Other(status @ 400..600) => u64::try_from(status).ok(),
        _ => (id == MODEL).then_some(404),
    };
    let quoted = ProviderError::quoted(&message);
    ProviderError { status: status.or(quoted.status), ..quoted }
}

/// The agents that Tandem knows name their model in their session files, reply by reply.
fn note_model(seen: &mut Seen, client: AgentCli, holder: &Value) {
    if client != AgentCli::Acp {
        return;
    }
    let Some((_, choice)) = acp::model_option(holder) else {
        return seen.observe_model(holder["models"]["currentModelId"].as_str());
    };
    // An id may be an alias, like Kimi Code's `__kimi_env_model__`, beside the model's real name.
    let id = &*choice.current_value.0;
    let name = acp::models(&choice).into_iter().find(|model| &*model.value.0 == id).map(|model| model.name.as_str());
    let is_launched = |name: &&str| seen.tally.launched().is_some_and(|launched| model::same(launched, name));
    let real = [id].into_iter().chain(name).find(is_launched).unwrap_or(id);
    seen.observe_model(Some(real));
}

/// The cost is the whole session's. Its tokens are left out: agents differ in whether they count a request or a session.
fn used(seen: &mut Seen, usage: &UsageUpdate) {
    seen.acp.is_long |= usage.used > LONG_TOKENS;
    let Some(cost) = usage.cost.as_ref().filter(|cost| cost.currency == "USD") else { return };
    seen.acp.cost = (cost.amount * 1e6).round() as u64;
    if seen.acp.cost < seen.acp.cost_before {
        // It counts from nothing each time that it starts.
        seen.acp.cost_before = 0;
    }
    // Nothing is also what an agent says that does not know its model's price.
    if seen.acp.cost > seen.acp.cost_before {
        seen.tally.stated = Charge::Estimated(seen.acp.cost - seen.acp.cost_before);
        // A run that is paid for must not be tried again without end, as one that no model answered is.
        seen.has_acted = true;
    }
}

fn end_words(seen: &mut Seen) {
    let (words, thoughts) = (std::mem::take(&mut seen.acp.words), std::mem::take(&mut seen.acp.thoughts));
    for (kind, text) in [("agent_thought", &thoughts), ("agent_message", &words)] {
        seen.acp.wholes.extend((!text.is_empty()).then(|| json!({"type": kind, "text": text}).to_string()));
    }
    if !words.trim().is_empty() {
        // They may be an error's, and so are no sign of a model.
        seen.say(crate::log::words(&words));
        seen.text = words;
    }
}

fn end_turn(seen: &mut Seen, client: AgentCli, result: &Value) {
    go_on(seen);
    end_words(seen);
    seen.acp.calls.clear();
    let (words, has_called) = (std::mem::take(&mut seen.text), std::mem::take(&mut seen.acp.has_called_in_turn));
    let stop = PromptResponse::deserialize(result).map(|response| response.stop_reason);
    seen.has_acted |= matches!(stop, Ok(StopReason::MaxTokens | StopReason::Refusal));
    let reason = match stop {
        Ok(StopReason::EndTurn) => {
            seen.acp.last_turn = Some(EndedTurn { words: words.trim().to_owned(), has_called });
            return;
        }
        Ok(StopReason::Cancelled) => return,
        Ok(StopReason::MaxTokens) => "its model ran out of tokens",
        Ok(StopReason::MaxTurnRequests) => "it had made as many requests as it may",
        Ok(StopReason::Refusal) => "its model refused to go on",
        _ => "of something that it did not name",
    };
    seen.trouble = Some(ProviderError::new(format!("{client} stopped because {reason}.")));
}

fn called(seen: &mut Seen, update: ToolCallUpdate) {
    end_words(seen);
    seen.text.clear();
    (seen.has_acted, seen.acp.has_called_in_turn) = (true, true);
    let (id, has_ended) = (update.tool_call_id.to_string(), acp::has_ended(&update));
    // A command's output so far, which comes whole at its end.
    seen.is_fragment =
        !has_ended && update.fields.content.iter().flatten().any(|it| matches!(it, ToolCallContent::Content(_)));
    let (mut call, mut is_shown) = match seen.acp.calls.remove(&id) {
        Some(known) => known,
        None if update.fields.status.is_none() && update.fields.title.is_none() => return,
        None => (ToolCall::new(id.clone(), ""), false),
    };
    let qwens_name = update.meta.as_ref().and_then(|meta| meta.get("toolName")?.as_str()).map(String::from);
    call.update(update.fields);
    call.name = qwens_name.or(call.name);

    let (tool, arguments) = step(&call);
    let is_told = arguments.as_object().is_some_and(|fields| fields.values().any(|value| !value.is_null()));
    if !is_shown && (is_told || call.status != ToolCallStatus::Pending) {
        let arguments = if is_told || call.kind == ToolKind::Other { arguments } else { json!({"name": call.title}) };
        seen.call(&tool, &arguments);
        is_shown = true;
    }
    if call.status == ToolCallStatus::Failed {
        seen.say(tool_error(&failure(&call)));
    }
    if !has_ended {
        seen.acp.calls.insert(id, (call, is_shown));
    }
}

/// A call under the name that a log knows its kind by, with what it is about, if that is known yet.
fn step(call: &ToolCall) -> (String, Value) {
    let input = call.raw_input.clone().unwrap_or_default();
    let patch = input.as_str().or(input["patchText"].as_str()).unwrap_or_default();
    let patched = patch.lines().find_map(|line| Some(line.strip_prefix("*** ")?.split_once(" File: ")?.1));
    let located = call.locations.first().map(|place| place.path.to_string_lossy());
    let file = json!({"path": located.as_deref().or(patched)});
    let (tool, arguments) = match call.kind {
        ToolKind::Read | ToolKind::Search if input["pattern"].is_string() => ("search", input),
        ToolKind::Search => ("search", json!({"query": input["query"]})),
        ToolKind::Read => ("read", file),
        ToolKind::Edit | ToolKind::Move => ("edit", file),
        ToolKind::Delete => ("delete", file),
        ToolKind::Execute => ("shell", json!({"command": input["command"].as_str()})),
        ToolKind::Fetch => ("fetch", json!({"path": input["url"].as_str()})),
        _ => {
            let name = call.name.as_deref().unwrap_or(&call.title);
            (name.trim_start_matches("tandem_").trim_start_matches("tandem-"), input)
        }
    };
    (tool.to_owned(), arguments)
}

fn failure(call: &ToolCall) -> String {
    let output = call.raw_output.clone().unwrap_or_default();
    let content = call.content.iter().filter_map(|content| match content {
        ToolCallContent::Content(content) => Some(acp::block_text(&content.content)),
        _ => None,
    });
    // Qwen Code's account of a failed command begins with the command, and its `text` with how that ended.
    let told = [text(&output["text"])]
        .into_iter()
        .chain(content)
        .chain([&output, &output["message"], &output["error"]].map(text));
    let told = told.into_iter().find(|told| !told.trim().is_empty()).unwrap_or("The tool failed.");
    told[told.find(super::DENIED).unwrap_or_default()..].to_owned()
}

/// How the run ended, if its last turn ended as usual. If not, its trouble and its exit tell.
pub(super) fn conclude(seen: &mut Seen, client: AgentCli, exit: Exit, now: &ZonedDateTime) -> Option<RunEnd> {
    let last_turn = seen.acp.last_turn.take();
    // Copilot CLI ends its turn as usual after a refusal. The others fail it, without the status, or wait for ever.
    let is_refused = (last_turn.is_none() || client == AgentCli::Copilot) && exit != Exit::Cancelled;
    if let Some(refusal) = seen.acp.refusal.take().filter(|_| is_refused && !seen.hopeless) {
        (seen.trouble, seen.hopeless) = (Some(refusal), true);
    }
    // Any exit code will do, since that shows only how it takes the end of its input.
    let EndedTurn { words, has_called } =
        last_turn.filter(|_| seen.trouble.is_none() && matches!(exit, Exit::Code(_)))?;
    // The session files of the agents that Tandem knows would have told of a refusal.
    let may_be_refused = !has_called && (client == AgentCli::Acp || !seen.tally.has_replies());
    Some(match seen.acp.reported {
        Reported::Yes => RunEnd::Finished { text: words },
        _ if may_be_refused && words.is_empty() => RunEnd::Unreachable {
            message: format!("{client} ended its turn without a word or a report, as some agents do at a usage limit."),
        },
        _ if may_be_refused && let Some(trouble) = acp::trouble_in(&words) => trouble.ending(now),
        Reported::No if seen.was_answered() => RunEnd::Finished { text: words },
        Reported::No | Reported::Owed => {
            RunEnd::failed(format!("{client} ended its turn without a report. {words}").trim_end())
        }
    })
}

impl Seen {
    /// A name that the server would refuse must not cost the mission its outcome.
    pub(super) fn observe_model(&mut self, model: Option<&str>) {
        self.model = model.filter(|model| limits::name("model", model).is_ok()).map(String::from).or(self.model.take());
    }
}
