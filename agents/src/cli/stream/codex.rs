//! What Codex's `app-server` answers and announces.

use serde_json::Value;

use super::{AgentCli, Seen, content, count, items, text};
use crate::cli::dialogue::STEER;
use crate::diagnosis::ProviderError;
use crate::log::tool_error;
use crate::tally::Tokens;

/// About a minute and a half. Left alone, Codex waits for ever.
const NETWORK_WAITS_MAX: u64 = 5;

#[derive(Default)]
pub(super) struct ThreadState {
    /// How often in a row it has said that it waits for the network.
    network_waits: u64,
    has_begun: bool,
    /// The thread's totals before this run's first reply, which earlier runs have paid for.
    earlier: Option<Tokens>,
}

pub(super) fn read(seen: &mut Seen, event: &Value) {
    let (method, params) = (text(&event["method"]), &event["params"]);
    // The turn's diff is told whole after every step.
    seen.is_fragment = method.to_ascii_lowercase().ends_with("delta") || method == "turn/diff/updated";
    if let Some(id) = event["id"].as_str().filter(|id| method.is_empty() && !id.starts_with(STEER)) {
        if let Some(message) = event["error"]["message"].as_str() {
            seen.trouble = Some(ProviderError::new(message));
        } else if id == "thread" {
            seen.session = event["result"]["thread"]["id"].as_str().map(String::from);
        }
    }
    // Subagents have threads of their own.
    let is_ours = params["threadId"].as_str() == seen.session.as_deref();
    match method {
        "item/started" => started(seen, &params["item"]),
        "item/completed" => completed(seen, &params["item"], is_ours),
        "hook/completed" => {
            items(&params["run"]["entries"]).iter().for_each(|entry| seen.say_denial(text(&entry["text"])))
        }
        "error" => retrying(seen, &params["error"]),
        "thread/tokenUsage/updated" if is_ours => used(seen, &params["tokenUsage"]),
        "turn/started" if is_ours => (seen.answer, seen.codex.has_begun) = (None, true),
        "turn/completed" if is_ours && params["turn"]["status"] == "completed" => seen.answer = Some(seen.text.clone()),
        "turn/completed" if is_ours && !seen.hopeless => {
            let message = params["turn"]["error"]["message"].as_str();
            seen.trouble = Some(ProviderError::new(message.unwrap_or("Codex broke its turn off.")));
        }
        _ => {}
    }
    if method.starts_with("item/") {
        seen.codex.network_waits = 0;
    }
}

fn started(seen: &mut Seen, item: &Value) {
    match (text(&item["type"]), items(&item["commandActions"])) {
        // It has no tool that reads, and says which commands do only that.
        ("commandExecution", actions @ [_, ..]) if actions.iter().all(|action| action["type"] == "read") => {
            for action in actions {
                seen.call("read", &serde_json::json!({"path": action["path"]}));
            }
        }
        ("commandExecution", _) => seen.call("shell", item),
        ("mcpToolCall", _) => seen.call(text(&item["tool"]), &item["arguments"]),
        _ => {}
    }
}

fn completed(seen: &mut Seen, item: &Value, is_ours: bool) {
    match text(&item["type"]) {
        "agentMessage" if is_ours => {
            text(&item["text"]).clone_into(&mut seen.text);
            seen.speak(text(&item["text"]));
        }
        "fileChange" if item["status"] != "completed" => seen.say(tool_error("A patch did not apply.")),
        "fileChange" => {
            for change in items(&item["changes"]) {
                seen.call(text(&change["kind"]["type"]), change);
            }
        }
        _ if item["status"] == "failed" => {
            let told = [&item["error"]["message"], &item["aggregatedOutput"], &item["result"]["content"]];
            seen.say(tool_error(&told.map(content).concat()));
        }
        _ => {}
    }
}

/// Only a turn's end is final.
fn retrying(seen: &mut Seen, error: &Value) {
    let message = text(&error["message"]);
    seen.say(
        error["additionalDetails"].as_str().map_or_else(|| message.to_owned(), |why| format!("{message} ({why})")),
    );
    seen.codex.network_waits = if message.contains("waiting for network") { seen.codex.network_waits + 1 } else { 0 };
    if seen.codex.network_waits >= NETWORK_WAITS_MAX {
        seen.give_up_on_the_provider(AgentCli::Codex);
    }
}

/// A resumed thread's totals go on from where they stood, and are told once before its turn.
fn used(seen: &mut Seen, usage: &Value) {
    let names = ["inputTokens", "cachedInputTokens", "cacheWriteInputTokens", "outputTokens"];
    let (total, last) = (tokens(&usage["total"], names), tokens(&usage["last"], names));
    let earlier = *seen.codex.earlier.get_or_insert(if seen.codex.has_begun { total.less(last) } else { total });
    seen.tally.total([(None, total.less(earlier))]);
}

pub(super) fn read_journal(seen: &mut Seen, record: &Value) {
    let reply = &record["payload"];
    if record["type"] == "token_usage_record" {
        let names = ["input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"];
        seen.tally.reply(reply["response_id"].as_str(), reply["model"].as_str(), tokens(&reply["usage"], names));
    }
}

fn tokens(usage: &Value, names: [&str; 4]) -> Tokens {
    let [input, cached, written, output] = names.map(|name| count(&usage[name]));
    Tokens { input, cached, written, output }
}
