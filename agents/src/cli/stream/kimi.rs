//! Kimi Code's `stream-json`: chat messages, with no result event. Its final error goes to stderr.

use serde_json::Value;

use super::{AgentCli, Seen, content, count, items, text};
use crate::diagnosis::ProviderError;
use crate::tally::Tokens;

pub(super) const FAILED: &str = "error: failed to run prompt: ";
/// About half a minute. A run that has been answered has a context to lose, and keeps all of the CLI's retries.
const SILENCES_MAX: u64 = 7;

pub(super) fn read(seen: &mut Seen, event: &Value) {
    match text(&event["role"]) {
        "assistant" => {
            let (words, calls) = (content(&event["content"]), items(&event["tool_calls"]));
            seen.speak(&words);
            for call in calls {
                let arguments = serde_json::from_str(text(&call["function"]["arguments"])).unwrap_or_default();
                seen.call(text(&call["function"]["name"]), &arguments);
            }
            seen.answer = calls.is_empty().then_some(words);
        }
        "tool" => seen.say_denial(&content(&event["content"])),
        "meta" if event["type"] == "turn.step.retrying" => {
            seen.say(format!("Retrying after {}", text(&event["error_message"])));
            let is_silent = ["APIConnectionError", "APITimeoutError"].contains(&text(&event["error_name"]));
            if is_silent && count(&event["failed_attempt"]) >= SILENCES_MAX && !seen.was_answered() {
                seen.give_up_on_the_provider(AgentCli::Kimi);
            }
        }
        _ => {}
    }
}

/// It streams neither its tokens nor its model.
pub(super) fn read_journal(seen: &mut Seen, record: &Value) {
    if record["type"] == "usage.record" {
        let names = ["inputOther", "inputCacheCreation", "inputCacheRead", "output"];
        seen.tally.reply(None, None, Tokens::of_parts(names.map(|name| count(&record["usage"][name]))));
        if record["agentId"] == "main" {
            seen.kimi_alias = record["model"].as_str().map(String::from);
        }
    }
}

pub(super) fn fail(seen: &mut Seen, line: &str) {
    let message = line.trim_start_matches(FAILED);
    seen.say(message);
    seen.trouble = seen.trouble.take().filter(|_| seen.hopeless).or_else(|| Some(ProviderError::new(message)));
}
