//! A model API as an agent: our own tool loop, bounded in turns, time and context.

mod history;
mod provider;
mod toolbox;
mod window;
mod worktree;

use genai::chat::{ChatMessage, ChatRequest, ChatResponse, StopReason, ToolResponse};
use jiff::ZonedDateTime;
use serde_json::json;

use self::history::ChatHistory;
use self::provider::Provider;
use self::toolbox::Toolbox;
use self::window::ContextWindow;
use crate::log::{Log, tool_call, tool_error, words};
use crate::tally::{Tally, Tokens};
use crate::{Account, AgentKind, Launch, Meter, RunEnd, RunReport, SessionFate};

const TURNS_DEFAULT: u32 = 100;
const INSTRUCTIONS: &str = "You are a software engineer working unattended in a git worktree. Nobody reads your \
    replies as you go, so carry out the mission with your tools. Paths of file tools are relative to the worktree. When \
    you are done, reply with a short summary and no tool call.";
/// A reply with nothing in it, or with a call that the provider could not parse, is no end of the work.
const DUDS_MAX: u32 = 3;
const TRY_AGAIN: &str = "Your reply was empty, or its tool call was malformed. Go on with the mission, or reply with a \
    short summary if it is done.";

pub(crate) async fn run(
    account: &Account,
    key: Option<&str>,
    launch: &Launch,
    log: &Log,
    mut tally: Tally,
    meter: &dyn Meter,
) -> RunReport {
    let mut history = match launch.resume.as_ref().map(|kept| ChatHistory::kept_in(&kept.folder)).transpose() {
        Ok(history) => history.unwrap_or_default(),
        Err(error) => return RunReport::never_started(RunEnd::failed(format!("The session cannot be read: {error}."))),
    };
    history.binds_thoughts = account.agent == AgentKind::AnthropicApi;
    tally.is_watched = true;
    let mut bill = Bill { tally, model: None, meter };
    // Not dropped at the limit, but cancelled and awaited, so that a running shell command is gone when we return.
    let stop = launch.cancel.child_token();
    let launch = &Launch { cancel: stop.clone(), ..launch.clone() };
    let ending = {
        let conversation = converse(account, key, launch, log, &mut bill, &mut history);
        tokio::pin!(conversation);
        match tokio::time::timeout(launch.time_limit, &mut conversation).await {
            Ok(Ok(text)) => RunEnd::Finished { text },
            Ok(Err(ending)) => ending,
            Err(_) => {
                stop.cancel();
                conversation.await.ok();
                RunEnd::TimedOut
            }
        }
    };
    let session = match &launch.keep_in {
        Some(folder) if bill.tally.has_replies() => {
            let is_kept = !history.is_long && !bill.tally.had_a_long_request() && history.keep_in(folder).is_ok();
            if is_kept { SessionFate::Kept { id: history::FILE.into() } } else { SessionFate::Spent }
        }
        _ => SessionFate::Untouched,
    };
    RunReport { usage: bill.tally.close(&ending), ending, model: bill.model, headroom: None, session }
}

struct Bill<'a> {
    tally: Tally,
    model: Option<String>,
    meter: &'a dyn Meter,
}

impl Bill<'_> {
    /// Counts a reply, and says whether another may be asked for.
    async fn add(&mut self, reply: &ChatResponse, model: String) -> bool {
        let (usage, details) = (&reply.usage, reply.usage.prompt_tokens_details.clone().unwrap_or_default());
        let [input, cached, written, output] =
            [usage.prompt_tokens, details.cached_tokens, details.cache_creation_tokens, usage.completion_tokens]
                .map(|tokens| u64::try_from(tokens.unwrap_or_default()).unwrap_or_default());
        self.model = Some(model);
        self.tally.reply(None, self.model.as_deref(), Tokens { input, cached, written, output });
        self.meter.allows(self.tally.so_far(), self.model.as_deref()).await
    }
}

async fn converse(
    account: &Account,
    key: Option<&str>,
    launch: &Launch,
    log: &Log,
    bill: &mut Bill<'_>,
    history: &mut ChatHistory,
) -> Result<String, RunEnd> {
    let provider = Provider::new(account, key, launch).map_err(RunEnd::failed)?;
    let toolbox = launch.cancel.run_until_cancelled(Toolbox::new(account, launch)).await.ok_or(RunEnd::Cancelled)?;
    let toolbox = toolbox.map_err(RunEnd::failed)?;
    let mut window = ContextWindow::new(account, INSTRUCTIONS.len() + toolbox.bytes());
    window.admit(launch.prompt.len())?;
    history.messages.push(ChatMessage::user(launch.prompt.as_str()));
    log.record(&json!({"role": "system", "content": INSTRUCTIONS}).to_string());

    let (turns_max, mut duds) = (account.max_turns.unwrap_or(TURNS_DEFAULT), 0);
    for turn in 1..=turns_max {
        if launch.cancel.is_cancelled() {
            return Err(RunEnd::Cancelled);
        }
        for letter in launch.mailbox.collect() {
            log.record(&json!({"role": "user", "content": letter.text}).to_string());
            history.messages.push(ChatMessage::user(letter.text.as_str()));
            launch.mailbox.taken(&letter, log);
        }
        let asking = ask(&provider, &toolbox, history, &mut window, log);
        let reply = launch.cancel.run_until_cancelled(asking).await.ok_or(RunEnd::Cancelled)??;
        launch.mailbox.briefed();
        let may_go_on = bill.add(&reply, provider.model_of(&reply)).await;
        window.check_count(history.bytes(), reply.usage.prompt_tokens.unwrap_or_default().unsigned_abs().into())?;

        let text = reply.texts().join("\n");
        log.record(&json!({"role": "assistant", "content": text, "tool_calls": reply.tool_calls()}).to_string());
        log.say(&words(&text));
        launch.mailbox.said(&text, log);
        if let Some(StopReason::MaxTokens(why) | StopReason::ContentFilter(why)) = &reply.stop_reason {
            return Err(RunEnd::failed(format!("The model's reply was cut off ({why}).")));
        }
        duds = if is_dud(&reply) { duds + 1 } else { 0 };
        match duds {
            0 => {}
            DUDS_MAX => {
                return Err(RunEnd::failed(format!("The model gave {duds} empty or malformed replies in a row.")));
            }
            _ if !may_go_on => return Err(RunEnd::Cancelled),
            _ => {
                log.say("Retrying after an empty or malformed reply");
                log.record(&json!({"role": "user", "content": TRY_AGAIN}).to_string());
                history.messages.push(ChatMessage::user(TRY_AGAIN));
                continue;
            }
        }
        let reasoning = reply.reasoning_content.clone();
        let Some(message) = reply.into_assistant_message_for_tool_use() else {
            history.messages.push(ChatMessage::assistant(text.as_str()).with_reasoning_content(reasoning));
            if may_go_on && turn < turns_max && launch.mailbox.has_letters() {
                continue;
            }
            return Ok(text);
        };
        let mut results = Vec::new();
        for call in message.content.tool_calls() {
            log.say(&tool_call(&call.fn_name, &call.fn_arguments));
            let result = toolbox.call(&call.fn_name, &call.fn_arguments).await.ok_or(RunEnd::Cancelled)?;
            let result = result.unwrap_or_else(|refusal| {
                log.say(&tool_error(&refusal));
                format!("Error: {refusal}")
            });
            log.record(&json!({"role": "tool", "call_id": call.call_id, "content": result}).to_string());
            results.push(ToolResponse::from_tool_call(call, window.cut_to_fit(log.redact(&result))));
        }
        history.messages.extend([message, ChatMessage::from(results)]);
        // Only now, since the calls of a reply that is paid for cost nothing more.
        if !may_go_on {
            return Err(RunEnd::Cancelled);
        }
    }
    Err(RunEnd::failed(format!("The model had not finished after {turns_max} turns (the account's `max_turns`).")))
}

/// A window that proves smaller than it was taken for is kept to from then on.
async fn ask(
    provider: &Provider,
    toolbox: &Toolbox<'_>,
    history: &mut ChatHistory,
    window: &mut ContextWindow,
    log: &Log,
) -> Result<ChatResponse, RunEnd> {
    history.fit_into(window.room);
    loop {
        let request =
            ChatRequest::new(history.messages.clone()).with_system(INSTRUCTIONS).with_tools(toolbox.offered());
        let trouble = match provider.ask(&request, log).await {
            Ok(reply) => return Ok(reply),
            Err(trouble) => trouble,
        };
        window.room = history.bytes() * 3 / 4;
        if !(trouble.is_overflow() && history.fit_into(window.room)) {
            return Err(trouble.ending(&ZonedDateTime::now()));
        }
        log.say("The conversation outgrew the model's window, so its oldest results are dropped.");
    }
}

fn is_dud(reply: &ChatResponse) -> bool {
    let is_garbled = matches!(&reply.stop_reason, Some(StopReason::Other(why))
        if ["MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL"].contains(&why.as_str()));
    reply.tool_calls().is_empty() && (is_garbled || reply.texts().concat().trim().is_empty())
}
