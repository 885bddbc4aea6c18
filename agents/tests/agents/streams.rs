//! How each CLI's real output is judged.

use std::fs;

use jiff::ZonedDateTime;
use local::process::{Exit, Stream};
use tandem_agents::cli::{AgentCli, Reader};
use tandem_agents::{Charge, PlanUsage, RunEnd, RunReport, Usage};

use crate::bench::{CAPTURED, capture};

pub fn now() -> ZonedDateTime {
    "2026-12-25T09:00:00+09:00[+09:00]".parse().unwrap()
}

pub fn lines(client: AgentCli, name: &str) -> Vec<(Stream, String)> {
    let path = capture(client.name()).join(name);
    let stdout = fs::read_to_string(path.with_extension("jsonl")).unwrap();
    let stderr = fs::read_to_string(path.with_extension("stderr.txt")).unwrap_or_default();
    let stdout = stdout.lines().map(|line| (Stream::Stdout, line.into()));
    stdout.chain(stderr.lines().map(|line| (Stream::Stderr, line.into()))).collect()
}

pub fn read(client: AgentCli, lines: &[(Stream, String)], code: i32) -> (RunReport, Vec<String>) {
    let mut reader = Reader::new(client);
    let log = lines.iter().flat_map(|(stream, line)| reader.read(*stream, line)).collect();
    (reader.finish(Exit::Code(code), &now()), log)
}

fn judge(client: AgentCli, name: &str, code: i32) -> RunReport {
    read(client, &lines(client, name), code).0
}

#[test]
fn a_good_run_gives_its_answer_its_usage_and_its_model() {
    let used = Usage { input_tokens: 4000, cached_tokens: 0, output_tokens: 200, cost: Charge::Unknown };
    for (client, usage, model) in [
        (AgentCli::Claude, Usage { cost: Charge::Observed(10_000), ..used }, Some("claude-sonnet-5-6")),
        (AgentCli::Codex, used, None),
        (AgentCli::Gemini, used, Some("gemini-2.5-pro")),
        (AgentCli::Kimi, Usage::default(), None),
    ] {
        let ending = RunEnd::Finished { text: "All done.".into() };
        assert_eq!(judge(client, "success", 0), RunReport { usage, model: model.map(Into::into), ..ending.into() });
    }
}

#[test]
fn the_log_reads_like_a_story() {
    let log = |client, name| read(client, &lines(client, name), 0).1.join(" | ");
    let shell = "echo hi > shell.txt";
    assert_eq!(
        log(AgentCli::Claude, "success"),
        format!("→ Write /project/hello.txt | → ping | → Bash {shell} | » All done.")
    );
    assert_eq!(
        log(AgentCli::Codex, "success"),
        format!("→ add /project/hello.txt | → ping | → shell /bin/bash -lc '{shell}' | » All done.")
    );
    assert_eq!(log(AgentCli::Kimi, "success"), format!("→ Write hello.txt | → ping | → Bash {shell} | » All done."));
    assert_eq!(
        log(AgentCli::Codex, "hook-deny"),
        "→ read /project/README.md | ✗ Tandem denied this edit: locked.txt is locked | » All done."
    );
    assert!(
        log(AgentCli::Gemini, "hook-deny").starts_with("→ replace locked.txt | ✗ Tool execution blocked: locked.txt")
    );
}

#[test]
fn a_denied_edit_does_not_fail_the_run() {
    for client in CAPTURED {
        assert_eq!(judge(client, "hook-deny", 0).ending, RunEnd::Finished { text: "All done.".into() });
    }
}

#[test]
fn a_spent_or_throttled_account_rests_until_its_reset() {
    let soon = Some("2026-12-25T00:05:00Z");
    for (client, name, code, reset) in [
        (AgentCli::Claude, "usage-limit", 1, Some("2026-12-25T10:53:16Z")),
        (AgentCli::Claude, "usage-limit-zai", 1, Some("2026-09-11T16:35:41Z")),
        (AgentCli::Claude, "usage-limit-kimi", 1, None),
        (AgentCli::Codex, "usage-limit", 1, Some("2026-12-25T03:27:00Z")),
        (AgentCli::Codex, "usage-limit-weekly", 1, Some("2027-01-02T12:47:00Z")),
        (AgentCli::Gemini, "usage-limit", 173, Some("2026-12-25T02:00:00Z")),
        (AgentCli::Kimi, "usage-limit", 1, None),
        (AgentCli::Claude, "rate-limit", 1, soon),
        (AgentCli::Codex, "rate-limit", 1, soon),
        (AgentCli::Gemini, "rate-limit", 173, soon),
        (AgentCli::Kimi, "rate-limit", 1, soon),
        (AgentCli::Claude, "overloaded", 1, soon),
        (AgentCli::Codex, "overloaded", 1, soon),
        (AgentCli::Gemini, "overloaded", 247, soon),
        (AgentCli::Kimi, "overloaded", 1, soon),
    ] {
        match judge(client, name, code).ending {
            RunEnd::UsageLimit { resets_at, .. } => {
                assert_eq!(resets_at.map(|time| time.to_string()).as_deref(), reset, "{client} {name}");
            }
            other => panic!("{client} {name}: {other:?}"),
        }
    }
}

#[test]
fn a_refused_key_or_an_empty_balance_is_the_accounts_fault() {
    for (client, name, code) in [
        (AgentCli::Claude, "auth-error", 1),
        (AgentCli::Claude, "no-credit", 1),
        (AgentCli::Codex, "auth-error", 1),
        (AgentCli::Codex, "no-credit", 1),
        (AgentCli::Gemini, "auth-error", 145),
        (AgentCli::Kimi, "auth-error", 1),
    ] {
        let ending = judge(client, name, code).ending;
        assert!(matches!(ending, RunEnd::AuthError { .. }), "{client} {name}: {ending:?}");
    }
}

#[test]
fn a_network_that_is_down_is_no_fault_of_the_task() {
    for client in CAPTURED {
        let ending = judge(client, "no-network", 1).ending;
        assert!(matches!(ending, RunEnd::Unreachable { .. }), "{client}: {ending:?}");
    }
}

fn gives_up(client: AgentCli, lines: &[(Stream, String)]) -> bool {
    let mut reader = Reader::new(client);
    lines.iter().for_each(|(stream, line)| drop(reader.read(*stream, line)));
    reader.is_hopeless()
}

#[test]
fn codex_is_stopped_once_it_has_done_nothing_but_wait_for_the_network() {
    let mut waiting = lines(AgentCli::Codex, "refused-connection");
    assert!(gives_up(AgentCli::Codex, &waiting));
    assert!(matches!(read(AgentCli::Codex, &waiting, 1).0.ending, RunEnd::Unreachable { .. }));
    waiting.swap(4, 7);
    assert!(!gives_up(AgentCli::Codex, &waiting));
}

#[test]
fn claude_keeps_all_its_retries_only_once_its_provider_has_answered() {
    let retrying = lines(AgentCli::Claude, "no-network");
    assert!(gives_up(AgentCli::Claude, &retrying));
    assert!(!gives_up(AgentCli::Claude, &[lines(AgentCli::Claude, "sigterm"), retrying].concat()));
}

#[test]
fn gemini_and_kimi_keep_all_their_retries_only_once_their_provider_has_answered() {
    for client in [AgentCli::Gemini, AgentCli::Kimi] {
        let retrying = lines(client, "refused-connection");
        assert!(gives_up(client, &retrying) && !gives_up(client, &retrying[..retrying.len() - 1]), "{client}");
        assert!(matches!(read(client, &retrying, 143).0.ending, RunEnd::Unreachable { .. }), "{client}");
        assert!(!gives_up(client, &[lines(client, "sigterm"), retrying].concat()), "{client}");
    }
}

#[test]
fn a_login_that_google_no_longer_serves_or_a_spent_workspace_stops_the_account() {
    let why = "This client is no longer supported for Gemini Code Assist for individuals.";
    let said = [&format!("Error authenticating: IneligibleTierError: {why}"), "    at _doSetupUser (setup.js:1:1)"];
    let ending = read(AgentCli::Gemini, &said.map(|line| (Stream::Stderr, line.to_owned())), 1).0.ending;
    assert_eq!(ending, RunEnd::AuthError { message: why.into() });

    for message in [
        "Your workspace is out of credits. Ask your workspace owner to refill in order to continue.",
        "You hit your spend cap set in your workspace. Increase your spend cap to continue.",
    ] {
        let turn = serde_json::json!({"method": "turn/completed", "params": {"turn": {"error": {"message": message}}}});
        let ending = read(AgentCli::Codex, &[(Stream::Stdout, turn.to_string())], 0).0.ending;
        assert_eq!(ending, RunEnd::AuthError { message: message.into() });
    }
}

#[test]
fn a_killed_or_cut_off_run_fails() {
    for (client, name, code) in [
        (AgentCli::Claude, "sigterm", 143),
        (AgentCli::Codex, "sigterm", 1),
        (AgentCli::Gemini, "sigterm", 143),
        (AgentCli::Kimi, "sigterm", 143),
        (AgentCli::Claude, "max-turns", 1),
        (AgentCli::Claude, "max-budget", 1),
        (AgentCli::Gemini, "max-turns", 53),
        (AgentCli::Kimi, "max-turns", 1),
    ] {
        let ending = judge(client, name, code).ending;
        assert!(matches!(ending, RunEnd::Failed { .. }), "{client} {name}: {ending:?}");
    }
    assert_eq!(judge(AgentCli::Claude, "sigterm", 143).usage.input_tokens, 1000);
}

#[test]
fn neither_a_clean_exit_nor_a_result_is_enough_alone() {
    for client in CAPTURED {
        let errors = ["usage-limit", "auth-error", "rate-limit", "sigterm"].map(|name| judge(client, name, 0));
        for outcome in errors.into_iter().chain([read(client, &[], 0).0, judge(client, "success", 1)]) {
            assert!(!matches!(outcome.ending, RunEnd::Finished { .. }), "{client}: {outcome:?}");
        }
    }
}

#[test]
fn a_model_that_talks_about_limits_has_not_hit_one() {
    let words = "Added the usage limit and the 401 status: 429 page.";
    for client in CAPTURED {
        let mut lines = lines(client, "success");
        lines.iter_mut().for_each(|(_, line)| *line = line.replace("All done.", words));
        assert_eq!(read(client, &lines, 0).0.ending, RunEnd::Finished { text: words.into() });
        assert!(matches!(read(client, &lines, 1).0.ending, RunEnd::Failed { .. }), "{client}");
    }
}

#[test]
fn a_subscription_reports_headroom_and_only_an_estimate_of_cost() {
    let outcome = judge(AgentCli::Claude, "usage-warning", 0);
    let resets_at = "2026-12-25T10:53:18Z".parse().ok();
    assert_eq!(outcome.headroom, Some(PlanUsage { window: "five_hour".into(), used: 0.93, resets_at }));
    assert_eq!(outcome.usage.cost, Charge::Estimated(2500));
}
