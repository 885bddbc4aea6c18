//! No output of a CLI, however mangled, panics a reader or passes for a success.

use local::process::Stream;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use tandem_agents::RunEnd;
use tandem_agents::cli::AgentCli;

use crate::bench::CAPTURED;
use crate::streams::{lines, read};

fn odd_value() -> impl Strategy<Value = Value> {
    let odd =
        [json!(null), json!(true), json!(-1), json!(u64::MAX), json!(i64::MAX), json!(1e308), json!([[]]), json!({})];
    prop_oneof![select(odd.to_vec()), any::<String>().prop_map(Value::from)]
}

/// Replaces whatever the path leads to.
fn mangle(value: &mut Value, path: &[Index], with: Value) {
    let mut children: Vec<_> = match value {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    match path.split_first() {
        Some((step, rest)) if !children.is_empty() => {
            mangle(children.swap_remove(step.index(children.len())), rest, with)
        }
        _ => *value = with,
    }
}

proptest! {
    #[test]
    fn noise_is_never_a_success(client in select(AgentCli::ALL.to_vec()), noise: Vec<(bool, String)>) {
        let noise: Vec<_> =
            noise.into_iter().map(|(is_out, line)| (if is_out { Stream::Stdout } else { Stream::Stderr }, line)).collect();
        prop_assert!(!matches!(read(client, &noise, 0).0.ending, RunEnd::Finished { .. }), "noise was a success");
    }

    #[test]
    fn a_mangled_stream_of_a_failed_run_is_never_a_success(
        client in select(CAPTURED.to_vec()),
        name in select(vec!["success", "usage-limit", "auth-error", "hook-deny"]),
        changes in prop::collection::vec((any::<Index>(), prop::collection::vec(any::<Index>(), 1..5), odd_value()), 1..30),
        code in any::<i32>().prop_filter("a failure", |code| *code != 0),
    ) {
        let mut lines = lines(client, name);
        for (which, path, with) in changes {
            let (_, line) = which.get_mut(&mut lines);
            if let Ok(mut event) = serde_json::from_str(line) {
                mangle(&mut event, &path, with);
                *line = event.to_string();
            }
        }
        lines.extend(lines.clone());
        prop_assert!(!matches!(read(client, &lines, code).0.ending, RunEnd::Finished { .. }), "it was a success");
    }

    #[test]
    fn any_reset_time_is_still_a_usage_limit(
        time in "(try again at (Dec|Xyz) [0-9]{1,4}th, [0-9]{4} [0-9]{1,3}:[0-9]{2} PM|reset after [0-9.]{1,25}h|reset at [0-9-]{10} [0-9:]{8})",
    ) {
        let event = json!({"method": "turn/completed", "params": {"turn": {"error": {"message": format!("usage limit, {time}")}}}});
        let ending = read(AgentCli::Codex, &[(Stream::Stdout, event.to_string())], 1).0.ending;
        prop_assert!(matches!(ending, RunEnd::UsageLimit { .. }), "{ending:?}");
    }
}
