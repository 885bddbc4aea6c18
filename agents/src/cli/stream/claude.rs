//! Claude Code's `stream-json`.

use jiff::Timestamp;
use serde_json::Value;

use super::{AgentCli, Seen, content, count, items, text};
use crate::diagnosis::ProviderError;
use crate::log::tool_error;
use crate::tally::Tokens;
use crate::{Charge, PlanUsage};

/// The first 401s may only mean that a login needs refreshing. Left alone, the CLI retries for three minutes.
const REFUSALS_MAX: u64 = 3;
/// About half a minute. A run that has been answered has a context to lose, and keeps all of the CLI's retries.
const SILENCES_MAX: u64 = 7;

#[derive(Default)]
pub(super) struct StreamState {
    is_metered: bool,
    /// The id of the reply whose output tokens are still to come.
    pub arriving: Option<String>,
    /// What each model has used in this run, as its results tell it.
    used: Vec<(String, Value)>,
    rejected_until: Option<Timestamp>,
}

pub(super) fn read(seen: &mut Seen, event: &Value) {
    match (text(&event["type"]), text(&event["subtype"])) {
        ("system", "init") => init(seen, event),
        ("system", "api_retry") => retry(seen, event),
        ("stream_event", _) => fragment(seen, &event["event"], event["parent_tool_use_id"].is_null()),
        ("assistant", _) => assistant(seen, event),
        ("user", _) => {
            for result in items(&event["message"]["content"]).iter().filter(|block| block["is_error"] == true) {
                let error = content(&result["content"]);
                // A hook's denial comes after its whole command line.
                let denial = error.strip_prefix("PreToolUse:").and_then(|rest| rest.split_once("]: "));
                seen.say(tool_error(denial.map_or(&error, |(_, reason)| reason)));
            }
        }
        ("rate_limit_event", _) => limits(seen, &event["rate_limit_info"]),
        ("result", _) => result(seen, event),
        _ => {}
    }
}

fn init(seen: &mut Seen, event: &Value) {
    seen.session = event["session_id"].as_str().map(String::from);
    seen.claude.is_metered = event["apiKeySource"] != "none";
    if items(&event["mcp_servers"]).iter().any(|server| server["name"] == "tandem" && server["status"] == "failed") {
        seen.trouble =
            Some(ProviderError::new("Claude Code could not start Tandem's MCP server. Run `tandem doctor`."));
        seen.hopeless = true;
    }
}

fn retry(seen: &mut Seen, event: &Value) {
    let (status, attempt) = (&event["error_status"], count(&event["attempt"]));
    seen.say(format!(
        "Retrying after {}",
        if status.is_null() { "a failed connection" } else { text(&event["error"]) }
    ));
    if status.is_null() && attempt >= SILENCES_MAX && seen.model.is_none() {
        seen.give_up_on_the_provider(AgentCli::Claude);
    } else if status == 401 && attempt >= REFUSALS_MAX {
        seen.trouble = Some(ProviderError {
            status: Some(401),
            ..ProviderError::new("The provider refused the credential (401)")
        });
        seen.hopeless = true;
    }
}

fn assistant(seen: &mut Seen, event: &Value) {
    let message = &event["message"];
    for block in items(&message["content"]) {
        match text(&block["type"]) {
            "text" if text(&message["model"]).starts_with('<') => seen.say(text(&block["text"])),
            "text" => seen.speak(text(&block["text"])),
            "tool_use" => seen.call(text(&block["name"]), &block["input"]),
            _ => {}
        }
    }
    // Errors pose as messages from a model called `<synthetic>`, and subagents may run on other models.
    if let Some(model) = message["model"].as_str().filter(|model| !model.starts_with('<'))
        && event["parent_tool_use_id"].is_null()
    {
        seen.model = Some(model.to_owned());
    }
    add(seen, message["id"].as_str(), message["model"].as_str(), &message["usage"]);
}

fn fragment(seen: &mut Seen, event: &Value, is_main: bool) {
    seen.is_fragment = true;
    let message = &event["message"];
    match text(&event["type"]) {
        "message_start" => {
            // A message has begun another turn, so the last result is no longer the run's.
            seen.tally.stated = Charge::Unknown;
            if is_main {
                seen.answer = None;
            }
            seen.claude.arriving = message["id"].as_str().map(String::from);
            add(seen, message["id"].as_str(), message["model"].as_str(), &message["usage"]);
        }
        "message_delta" if let Some(id) = seen.claude.arriving.take() => add(seen, Some(&id), None, &event["usage"]),
        _ => {}
    }
}

fn add(seen: &mut Seen, id: Option<&str>, model: Option<&str>, usage: &Value) {
    let names = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
    let tokens = Tokens::of_parts(names.map(|name| count(&usage[name])));
    if tokens != Tokens::default() {
        seen.tally.reply(id, model, tokens);
    }
}

fn limits(seen: &mut Seen, info: &Value) {
    let reset = |window: &Value| window["resetsAt"].as_i64().and_then(|second| Timestamp::from_second(second).ok());
    let windows = info["unifiedWindows"].as_object().into_iter().flatten().filter_map(|(name, window)| {
        let used = window["utilization"].as_f64()?.clamp(0.0, 1.0);
        Some(PlanUsage { window: name.clone(), used, resets_at: reset(window) })
    });
    if info["status"] == "rejected" {
        seen.claude.rejected_until = reset(info);
        seen.headroom =
            Some(PlanUsage { window: text(&info["rateLimitType"]).into(), used: 1.0, resets_at: reset(info) });
    } else if let Some(fullest) = windows.max_by(|a, b| a.used.total_cmp(&b.used)) {
        seen.headroom = Some(fullest);
    }
}

fn result(seen: &mut Seen, event: &Value) {
    // The plain totals are the whole session's, with what its earlier runs were billed for.
    let news = event[if seen.is_resumed { "model_usage_since_last_result" } else { "modelUsage" }].as_object();
    if !seen.is_resumed {
        seen.claude.used.clear();
    }
    seen.claude.used.extend(news.cloned().into_iter().flatten());
    let models = || seen.claude.used.iter();
    let dollars = match seen.is_resumed {
        true => news.and_then(|_| models().map(|(_, used)| used["costUSD"].as_f64()).sum::<Option<f64>>()),
        false => event["total_cost_usd"].as_f64(),
    };
    let names = ["inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens"];
    let tokens = |used: &Value| Tokens::of_parts(names.map(|name| count(&used[name])));
    seen.tally.total(models().map(|(model, used)| (Some(model.as_str()), tokens(used))));
    seen.tally.stated = match dollars.map(|dollars| (dollars * 1e6).round() as u64) {
        // It prices a model that it does not know all the same.
        _ if models().any(|(_, used)| used["costBasis"] == "unknown") => Charge::Unknown,
        Some(micros) if seen.claude.is_metered => Charge::Observed(micros),
        Some(micros) => Charge::Estimated(micros),
        None => Charge::Unknown,
    };

    // An API failure has the subtype `success` too.
    if event["subtype"] == "success" && event["is_error"] == false {
        seen.answer = Some(text(&event["result"]).to_owned());
    } else if !seen.hopeless {
        let stopped = || {
            let said = format!("Claude Code stopped with {}. {}", text(&event["subtype"]), text(&event["errors"][0]));
            said.trim_end().to_owned()
        };
        seen.trouble = Some(ProviderError {
            message: event["result"].as_str().map_or_else(stopped, String::from),
            status: event["api_error_status"].as_u64(),
            resets_at: seen.claude.rejected_until,
            is_unreachable: event["api_error"] == "connection_failed",
        });
    }
}
