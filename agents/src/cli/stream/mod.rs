//! Reads a CLI's event stream, with no I/O and no clock. Unknown events and fields are ignored.

mod acp;
mod acp_journals;
mod claude;
mod codex;
mod gemini;
mod kimi;

use std::time::Duration;

use jiff::ZonedDateTime;
use local::process::{Exit, Stream};
use serde_json::Value;

pub(super) use self::acp::Reported;
use super::AgentCli;
use crate::diagnosis::ProviderError;
use crate::log::{tool_call, tool_error, words};
use crate::tally::Tally;
use crate::{Charge, PlanUsage, RunEnd, RunReport, Usage};

/// How the edit hook opens a denial. Kimi Code has no event for one.
pub const DENIED: &str = "Tandem denied this edit";

/// Takes one run's output line by line, then judges it together with the exit code.
pub struct Reader {
    client: AgentCli,
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    /// Set only by the CLI's own word that the run went well.
    answer: Option<String>,
    /// The model's latest words.
    text: String,
    /// The model has said or called something, which shows before its tokens do.
    has_acted: bool,
    trouble: Option<ProviderError>,
    /// The CLI would go on for minutes, to no purpose.
    hopeless: bool,
    last_stderr: String,
    /// The provider's status, where only stderr gives it away.
    status: Option<u64>,
    tally: Tally,
    /// The CLI's id for its session, which names the files of it.
    session: Option<String>,
    is_resumed: bool,
    /// The last line was a piece of something that also comes whole.
    is_fragment: bool,
    /// Kimi Code's own name for the model that answered.
    kimi_alias: Option<String>,
    model: Option<String>,
    headroom: Option<PlanUsage>,
    acp: acp::AcpState,
    claude: claude::StreamState,
    codex: codex::ThreadState,
    /// Readable lines that the caller has not had yet.
    said: Vec<String>,
}

impl Reader {
    pub fn new(client: AgentCli) -> Self {
        Self::counting(client, Tally::default())
    }

    pub(crate) fn counting(client: AgentCli, mut tally: Tally) -> Self {
        tally.is_watched = client == AgentCli::Claude;
        Self { client, seen: Seen { tally, ..Seen::default() } }
    }

    /// Has it count nothing of the session's earlier runs, whose journal `read_past` gives it.
    pub(super) fn resuming(&mut self, session: &str, read_past: impl FnOnce(&mut Self)) {
        (self.seen.session, self.seen.is_resumed) = (Some(session.to_owned()), true);
        read_past(self);
        self.seen.tally.mark_paid();
        (self.seen.acp.refusal, self.seen.model) = (None, None);
    }

    /// Returns what a person watching would want to read of this line.
    pub fn read(&mut self, stream: Stream, line: &str) -> Vec<String> {
        let seen = &mut self.seen;
        seen.is_fragment = false;
        match (stream, serde_json::from_str::<Value>(line)) {
            (Stream::Stdout, Ok(event)) => match self.client {
                AgentCli::Claude => claude::read(seen, &event),
                AgentCli::Codex => codex::read(seen, &event),
                AgentCli::Gemini => gemini::read(seen, &event),
                AgentCli::Kimi => kimi::read(seen, &event),
                AgentCli::OpenCode | AgentCli::Qwen | AgentCli::Copilot | AgentCli::Acp => {
                    acp::read(seen, self.client, &event)
                }
            },
            (Stream::Stderr, _) if self.client == AgentCli::Kimi && line.starts_with(kimi::FAILED) => {
                kimi::fail(seen, line)
            }
            (Stream::Stderr, _) if self.client == AgentCli::Gemini && line.contains(gemini::NO_MODEL) => {
                seen.status = Some(404)
            }
            (Stream::Stderr, _) if self.client == AgentCli::Gemini && gemini::read_complaint(seen, line) => {}
            (Stream::Stderr, _) if self.client != AgentCli::Codex && line.contains(DENIED) => seen.say_denial(line),
            _ if line.trim().len() > 1 => line.trim().clone_into(&mut seen.last_stderr),
            _ => {}
        }
        std::mem::take(&mut seen.said)
    }

    /// Takes a line of the CLI's session file.
    pub(super) fn read_journal(&mut self, line: &str) {
        let (seen, record) = (&mut self.seen, serde_json::from_str::<Value>(line).unwrap_or_default());
        match self.client {
            AgentCli::Claude => {}
            AgentCli::Codex => codex::read_journal(seen, &record),
            AgentCli::Gemini => gemini::read_journal(seen, &record),
            AgentCli::Kimi => kimi::read_journal(seen, &record),
            AgentCli::OpenCode => acp_journals::opencode(seen, &record),
            AgentCli::Qwen => acp_journals::qwen(seen, &record),
            AgentCli::Copilot => acp_journals::copilot(seen, &record),
            AgentCli::Acp => acp_journals::other(seen, &record),
        }
    }

    pub(super) fn session(&self) -> Option<&str> {
        self.seen.session.as_deref()
    }

    pub(super) fn was_answered(&self) -> bool {
        self.seen.was_answered()
    }

    pub(super) fn is_long(&self) -> bool {
        self.seen.tally.had_a_long_request() || self.seen.acp.is_long
    }

    /// The messages that have become whole, if the stream has only their pieces.
    pub(super) fn take_wholes(&mut self) -> Vec<String> {
        std::mem::take(&mut self.seen.acp.wholes)
    }

    /// What an ACP agent's session has cost in all its runs, if the agent can resume one.
    pub(super) fn resumable_cost(&self) -> Option<u64> {
        self.seen.acp.can_resume.then_some(self.seen.acp.cost)
    }

    /// What an agent says that it has cost, if it names no tokens.
    pub(super) fn cost_without_tokens(&self) -> Charge {
        if self.client == AgentCli::Acp { self.seen.tally.stated } else { Charge::Unknown }
    }

    /// Whether an ACP agent's latest turn ended as usual.
    pub(super) fn has_ended_its_turn(&self) -> bool {
        self.seen.acp.last_turn.is_some()
    }

    pub(super) fn expect_a_turn(&mut self) {
        acp::go_on(&mut self.seen);
    }

    pub(super) fn note_report(&mut self, reported: Reported) {
        self.seen.acp.reported = reported;
        self.seen.has_acted |= reported == Reported::Yes;
    }

    /// Says whether an ACP agent that has been silent this long was waiting for its provider, and not for a tool.
    pub(super) fn give_up_waiting(&mut self, silence: Duration) -> bool {
        let (client, seen) = (self.client, &mut self.seen);
        if !seen.acp.is_running_a_tool() && !seen.hopeless {
            let message =
                format!("{client} said nothing for {} s. Its provider may be refusing it.", silence.as_secs());
            let trouble = seen.acp.refusal.take().unwrap_or_else(|| ProviderError::new(message));
            (seen.trouble, seen.hopeless) = (Some(ProviderError { is_unreachable: true, ..trouble }), true);
        }
        seen.hopeless
    }

    pub(super) fn kimi_alias(&self) -> Option<&str> {
        self.seen.kimi_alias.as_deref()
    }

    /// Whether the last line was a piece of a message that also comes whole.
    pub(super) fn read_a_fragment(&self) -> bool {
        self.seen.is_fragment
    }

    /// What the run has used and on which model, unless a reply is half in or no more will come.
    pub(super) fn between_replies(&self) -> Option<(Usage, Option<String>)> {
        let is_between = self.seen.claude.arriving.is_none() && !self.has_ended();
        is_between.then(|| (self.seen.tally.so_far(), self.seen.model.clone()))
    }

    pub(super) fn has_ended(&self) -> bool {
        self.seen.answer.is_some() || self.seen.trouble.is_some()
    }

    /// Whether to stop the CLI now. [`Self::finish`] then gives the cause.
    pub fn is_hopeless(&self) -> bool {
        self.seen.hopeless
    }

    pub fn finish(mut self, exit: Exit, now: &ZonedDateTime) -> RunReport {
        let (client, seen) = (self.client, &mut self.seen);
        if let Some(ending) = client.speaks_acp().then(|| acp::conclude(seen, client, exit, now)).flatten() {
            return self.end_as(ending);
        }
        let ending = match (exit, seen.trouble.take(), seen.answer.take()) {
            (_, Some(trouble), _) if seen.hopeless => trouble.ending(now),
            (Exit::TimedOut, ..) => RunEnd::TimedOut,
            (Exit::Cancelled, ..) => RunEnd::Cancelled,
            (Exit::Code(0), None, Some(text)) => RunEnd::Finished { text },
            (Exit::Code(0), None, None) => RunEnd::failed(format!("{client} exited without a result.")),
            (Exit::Code(code), trouble, _) => {
                let unexplained = format!("{client} exited with code {code}. {}", seen.last_stderr);
                let mut trouble = trouble.unwrap_or_else(|| ProviderError::new(unexplained.trim_end()));
                if client == AgentCli::Gemini {
                    trouble.status = gemini::status(code).or(seen.status);
                }
                trouble.ending(now)
            }
        };
        self.end_as(ending)
    }

    pub(super) fn end_as(self, ending: RunEnd) -> RunReport {
        let mut seen = self.seen;
        seen.tally.is_short = match self.client {
            // It counts a reply only once that reply's tools have ended.
            AgentCli::OpenCode => seen.acp.is_running_a_tool(),
            AgentCli::Acp => matches!(ending, RunEnd::Cancelled | RunEnd::TimedOut),
            _ => false,
        };
        // What it did before it was refused has cost something, though it may have named no tokens.
        let usage =
            if self.client.speaks_acp() && seen.has_acted { seen.tally.so_far() } else { seen.tally.close(&ending) };
        RunReport { usage, model: seen.model, headroom: seen.headroom, ..ending.into() }
    }
}

impl Seen {
    fn say(&mut self, line: impl Into<String>) {
        self.said.push(line.into());
    }

    /// Shows the model's own words.
    fn speak(&mut self, text: &str) {
        self.has_acted |= !text.trim().is_empty();
        self.said.extend(Some(words(text)).filter(|words| !words.is_empty()));
    }

    fn call(&mut self, tool: &str, arguments: &Value) {
        self.has_acted = true;
        self.say(tool_call(tool, arguments));
    }

    fn was_answered(&self) -> bool {
        self.has_acted || self.tally.has_replies() || self.answer.is_some()
    }

    fn give_up_on_the_provider(&mut self, client: AgentCli) {
        let message = format!("{client} got no answer from its provider. Check the network, and any `base_url`.");
        self.trouble = Some(ProviderError { is_unreachable: true, ..ProviderError::new(message) });
        self.hopeless = true;
    }

    fn say_denial(&mut self, told: &str) {
        self.said.extend(told.find(DENIED).map(|start| tool_error(&told[start..])));
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A message's content, which is a string or a list of text blocks.
pub(super) fn content(value: &Value) -> String {
    value.as_str().map_or_else(|| items(value).iter().map(|block| text(&block["text"])).collect(), String::from)
}
