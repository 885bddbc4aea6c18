//! What the protocol leaves out, from the files of the agents that Tandem knows: each reply's model and tokens, and why
//! the provider refused.

use jiff::Timestamp;
use serde_json::Value;

use super::{Seen, count, text};
use crate::Charge;
use crate::diagnosis::ProviderError;
use crate::tally::Tokens;

/// About a minute. Left alone, OpenCode retries for ever, and waits as long as it is told to.
const RETRIES_MAX: u64 = 6;
const WAIT_MS_MAX: u64 = 120_000;

/// The lines of Tandem's own plugin.
pub(super) fn opencode(seen: &mut Seen, record: &Value) {
    let message = text(&record["message"]);
    match text(&record["type"]) {
        "reply" => {
            let (used, cache) = (&record["tokens"], &record["tokens"]["cache"]);
            let output = count(&used["output"]).saturating_add(count(&used["reasoning"]));
            let tokens =
                Tokens::of_parts([count(&used["input"]), count(&cache["write"]), count(&cache["read"]), output]);
            let is_main = record["session"].as_str() == seen.session.as_deref();
            replied(seen, &record["id"], &record["model"], tokens, is_main);
            // It says that a model costs nothing if it does not know the price, or a subscription pays.
            let micros = (record["cost"].as_f64().unwrap_or_default() * 1e6).round() as u64;
            seen.acp.reply_costs.insert(text(&record["id"]).to_owned(), micros);
            if let total @ 1.. = seen.acp.reply_costs.values().copied().fold(0, u64::saturating_add) {
                seen.tally.stated = Charge::Estimated(total);
            }
        }
        "retry" => {
            let mut refusal = ProviderError { is_unreachable: true, ..ProviderError::quoted(message) };
            let is_long = count(&record["wait"]) > WAIT_MS_MAX;
            if is_long {
                refusal.status = Some(429);
                refusal.resets_at = record["at"].as_i64().and_then(|at| Timestamp::from_millisecond(at).ok());
            }
            if is_long || count(&record["attempt"]) >= RETRIES_MAX || !refusal.is_passing() {
                (seen.trouble, seen.hopeless) = (Some(refusal.clone()), true);
            }
            seen.acp.refusal = Some(refusal);
        }
        "error" if record["name"] == "ProviderAuthError" => refused(seen, message, Some(401)),
        "error" if record["name"] == "APIError" => refused(seen, message, record["status"].as_u64()),
        _ => {}
    }
}

pub(super) fn qwen(seen: &mut Seen, record: &Value) {
    let event = &record["systemPayload"]["uiEvent"];
    match text(&event["event.name"]) {
        "qwen-code.api_response" => {
            let names = ["input_token_count", "cached_content_token_count", "output_token_count"];
            let [input, cached, output] = names.map(|name| count(&event[name]));
            // Its chores and its subagents have ids of other forms.
            let is_main = text(&event["prompt_id"]).contains("########");
            replied(seen, &record["uuid"], &event["model"], Tokens { input, cached, written: 0, output }, is_main);
        }
        "qwen-code.api_error" => refused(seen, text(&event["error_message"]), event["status_code"].as_u64()),
        _ => {}
    }
}

pub(super) fn copilot(seen: &mut Seen, record: &Value) {
    let data = &record["data"];
    match text(&record["type"]) {
        "session.usage_record" => {
            let (usage, names) =
                (&data["usage"], ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens"]);
            let [input, cached, written, output] = names.map(|name| count(&usage[name]));
            let is_main = usage["interactionType"] == "conversation-agent";
            replied(seen, &record["id"], &usage["model"], Tokens { input, cached, written, output }, is_main);
        }
        "session.error" => {
            let status = match text(&data["errorType"]) {
                // A month's spent allowance is a 402, which would stop the account for good.
                "quota" | "rate_limit" => Some(429),
                "authentication" | "authorization" => Some(401),
                _ => data["statusCode"].as_u64(),
            };
            refused(seen, text(&data["message"]), status);
        }
        _ => {}
    }
}

/// Tandem's own note on the session of any other agent.
pub(super) fn other(seen: &mut Seen, record: &Value) {
    if !seen.acp.is_open {
        seen.acp.cost_before = count(&record["cost"]);
        seen.acp.cost = seen.acp.cost_before;
    }
}

fn replied(seen: &mut Seen, id: &Value, model: &Value, tokens: Tokens, is_main: bool) {
    seen.tally.reply(id.as_str(), model.as_str(), tokens);
    seen.acp.refusal = None;
    seen.observe_model(model.as_str().filter(|_| is_main || seen.model.is_none()));
}

fn refused(seen: &mut Seen, message: &str, status: Option<u64>) {
    let quoted = ProviderError::quoted(message);
    seen.acp.refusal = Some(ProviderError { status: status.or(quoted.status), ..quoted });
}
