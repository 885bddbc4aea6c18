//! Gemini CLI's `stream-json`.

use serde_json::Value;

use super::{AgentCli, Seen, count, text};
use crate::diagnosis::ProviderError;
use crate::log::tool_error;
use crate::tally::Tokens;

/// On stderr. Neither the exit code nor the result tells this error from any other.
pub(super) const NO_MODEL: &str = "ModelNotFoundError: ";
/// About half a minute, of four. A run that has been answered has a context to lose, and keeps all of the CLI's retries.
const SILENCES_MAX: u64 = 4;

pub(super) fn read(seen: &mut Seen, event: &Value) {
    match text(&event["type"]) {
        "init" => seen.session = event["session_id"].as_str().map(String::from),
        // Text comes in fragments, so it is shown once something else follows.
        "message" if event["role"] == "assistant" => seen.text.push_str(text(&event["content"])),
        "tool_use" => {
            flush(seen);
            seen.call(text(&event["tool_name"]), &event["parameters"]);
        }
        "tool_result" if event["status"] == "error" => seen.say(tool_error(text(&event["error"]["message"]))),
        "error" => seen.say(text(&event["message"])),
        "result" => result(seen, event),
        _ => {}
    }
}

/// Takes what only stderr tells, and says whether the line was of that kind.
pub(super) fn read_complaint(seen: &mut Seen, line: &str) -> bool {
    if let Some((_, why)) = line.split_once("IneligibleTierError: ").filter(|_| !seen.was_answered()) {
        (seen.trouble, seen.status) = (Some(ProviderError::new(why)), Some(403));
        return true;
    }
    let retry = line.strip_prefix("Attempt ").filter(|_| line.contains("fetch failed"));
    let Some(attempt) = retry.and_then(|rest| rest.split(' ').next()?.parse::<u64>().ok()) else { return false };
    seen.say("Retrying after a failed connection");
    if attempt >= SILENCES_MAX && !seen.was_answered() {
        seen.give_up_on_the_provider(AgentCli::Gemini);
    }
    true
}

fn flush(seen: &mut Seen) -> String {
    let words = std::mem::take(&mut seen.text);
    seen.speak(&words);
    words
}

fn result(seen: &mut Seen, event: &Value) {
    let models =
        || event["stats"]["models"].as_object().into_iter().flatten().map(|(model, used)| (plain(model), used));
    let names = ["input_tokens", "cached", "output_tokens", "total_tokens"];
    let mut totals: Vec<_> = models().map(|(model, used)| (Some(model), tokens(used, names))).collect();
    totals.extend(totals.is_empty().then(|| (None, tokens(&event["stats"], names))));
    seen.tally.total(totals);
    // The CLI also calls small models for chores, and may fall back to another one.
    seen.model = models().max_by_key(|(_, used)| count(&used["total_tokens"])).map(|(model, _)| model.to_owned());
    let words = flush(seen);
    if event["status"] == "success" {
        seen.answer = Some(words);
    } else if !seen.hopeless {
        seen.trouble =
            Some(ProviderError::new(event["error"]["message"].as_str().unwrap_or("Gemini CLI reported an error.")));
    }
}

/// A message is noted again each time that one of its tool calls moves on.
pub(super) fn read_journal(seen: &mut Seen, record: &Value) {
    if record["type"] == "gemini" && record["tokens"].is_object() {
        let tokens = tokens(&record["tokens"], ["input", "cached", "output", "total"]);
        seen.tally.reply(record["id"].as_str(), record["model"].as_str().map(plain), tokens);
    }
}

/// Thoughts are billed as output, and are in the total alone.
fn tokens(used: &Value, names: [&str; 4]) -> Tokens {
    let [input, cached, output, total] = names.map(|name| count(&used[name]));
    Tokens { input, cached, written: 0, output: output.max(total.saturating_sub(input)) }
}

/// `-customtools` names another endpoint of the same model.
fn plain(model: &str) -> &str {
    model.trim_end_matches("-customtools")
}

/// The CLI exits with the HTTP status modulo 256, and with 41 when it has no way to sign in.
pub(super) fn status(exit_code: i32) -> Option<u64> {
    let is_this = |status: &u64| i64::from(exit_code).unsigned_abs() % 256 == status % 256;
    if exit_code == 41 { Some(401) } else { [401, 403, 429, 503].into_iter().find(is_this) }
}
