//! What a CLI is started with. The real CLIs run in end2end/.

use std::fs;

use serde_json::json;
use tandem_agents::cli::{AgentCli, Platform};
use tandem_agents::{AgentKind, Charge, Price, RunEnd};

use crate::bench::{Bench, CAPTURED, KEY, MISSION_TOKEN, capture};

#[tokio::test]
async fn no_cli_gets_a_secret_in_its_arguments_or_its_settings() {
    for agent in AgentKind::CLIS.into_iter().take(CAPTURED.len()) {
        let bench = Bench::new();
        let mut account = bench.replaying(agent, &capture(agent.name()).join("success"), "0");
        account.key_env = Some("ZAI_API_KEY".into());
        assert_eq!(bench.run(&account).await.ending, RunEnd::Finished { text: "All done.".into() });

        let files = ignore::WalkBuilder::new(&bench.launch.scratch).standard_filters(false).build().flatten();
        let given: String =
            files.filter_map(|file| fs::read_to_string(file.path()).ok()).chain([bench.read("args")]).collect();
        assert!(given.contains(&format!("'/opt/my tools/tandem' hook {agent} --token-file")), "{agent}: {given}");
        assert!(!given.contains(KEY) && !given.contains(MISSION_TOKEN), "{agent}: {given}");
        assert!(bench.read("env").contains(KEY) && bench.read("env").contains("TANDEM_TASK=TDM-7"));
    }
}

#[tokio::test]
async fn glm_runs_through_claude_code_and_ignores_its_prices() {
    let bench = Bench::new();
    let mut account = bench.replaying(AgentKind::Glm, &capture("claude/success"), "0");
    account.env.insert("ANTHROPIC_API_KEY".into(), "the-owners-anthropic-key".into());
    bench.write(
        "glm.jsonl",
        &fs::read_to_string(capture("claude/success.jsonl")).unwrap().replace("claude-sonnet-5-6", "glm-5.3"),
    );
    account.env.insert("CAPTURE".into(), bench.launch.worktree.join("glm").display().to_string());
    assert_eq!(bench.run(&account).await.usage.cost, Charge::Estimated(6480));
    let env = bench.read("env");
    assert!(env.contains("ANTHROPIC_BASE_URL=https://api.z.ai/api/anthropic\n"));
    assert!(env.contains(&format!("ANTHROPIC_AUTH_TOKEN={KEY}\n")) && env.contains("HAIKU_MODEL=glm-5.3\n"));
    assert!(!env.contains("the-owners-anthropic-key"));

    account.price = Some(Price { input: 1.0, output: 3.0, cached: None, cache_write: None });
    assert_eq!(bench.run(&account).await.usage.cost, Charge::Estimated(4600));
}

#[tokio::test]
async fn a_login_is_not_billed_to_its_fallbacks_key() {
    let bench = Bench::new();
    let config = "[[accounts]]\nagent = 'claude'\n[[accounts]]\nagent = 'anthropic-api'\nmodel = 'm'";
    let mut account = crate::accounts::parse(config).named("claude").unwrap();
    let replaying = bench.replaying(AgentKind::Claude, &capture("claude/success"), "0");
    (account.program, account.env) = (replaying.program.clone(), replaying.env.clone());
    account.env.insert("ANTHROPIC_API_KEY".into(), "the-fallbacks-key".into());
    bench.run(&account).await;
    assert!(!bench.read("env").contains("the-fallbacks-key"));
}

#[tokio::test]
async fn kimi_and_gemini_borrow_the_owners_login_and_leave_its_settings_alone() {
    let bench = Bench::new();
    let kimi_config = "default_model = 'mine'\n";
    bench.write("../.kimi-code/config.toml", kimi_config);
    bench.write("../.kimi-code/credentials/kimi.json", "old");
    bench.write("../.gemini/oauth_creds.json", "google");
    bench.write(
        "../.gemini/settings.json",
        "// mine\n{\"security\": {\"auth\": {\"selectedType\": \"oauth-personal\"}}}",
    );
    for agent in [AgentKind::Kimi, AgentKind::Gemini] {
        let mut account = bench.replaying(agent, &capture(agent.name()).join("success"), "0");
        let homes =
            [("KIMI_CODE_HOME", bench.root.path().join(".kimi-code")), ("GEMINI_CLI_HOME", bench.root.path().into())];
        account.env.extend(homes.map(|(name, path)| (name.into(), path.display().to_string())));
        bench.run(&account).await;
    }

    bench.write("../scratch/kimi/credentials/kimi.json", "refreshed");
    assert_eq!(bench.read("../.kimi-code/credentials/kimi.json"), "refreshed");
    assert_eq!(bench.read("../.kimi-code/config.toml"), kimi_config);
    assert!(bench.read("../scratch/kimi/config.toml").starts_with(kimi_config));
    assert_eq!(bench.read("../scratch/gemini/.gemini/oauth_creds.json"), "google");
    assert!(bench.read("../scratch/gemini/.gemini/settings.json").contains(r#""selectedType":"oauth-personal""#));
}

#[tokio::test]
async fn kimi_gets_only_the_key_of_its_models_provider_and_no_token_of_a_login_is_logged() {
    let bench = Bench::new();
    let config = "default_model = 'mine'\n[models.mine]\nprovider = 'used'\n\
        [providers.used]\napi_key = 'made-up-used'\n[providers.other]\napi_key = 'made-up-other'\n";
    bench.write("../.kimi-code/config.toml", config);
    bench.write("../.kimi-code/credentials/kimi.json", r#"{"refresh_token": "made-up-refresh", "scope": "kimi-code"}"#);
    let mut account = bench.replaying(AgentKind::Kimi, &capture("kimi/success"), "0");
    account.env.insert("KIMI_CODE_HOME".into(), bench.root.path().join(".kimi-code").display().to_string());
    bench.run(&account).await;

    let given = bench.read("../scratch/kimi/config.toml");
    assert!(given.contains("made-up-used") && !given.contains("made-up-other"), "{given}");
    assert_eq!(account.credential(), "the key that Kimi Code's own config.toml names for its model");
    assert_eq!(
        bench.launch.redactor.redact("made-up-used made-up-refresh kimi-code"),
        "[redacted] [redacted] kimi-code"
    );
}

#[tokio::test]
async fn kimi_gets_a_long_mission_as_a_file() {
    let mut bench = Bench::new();
    bench.launch.prompt = "word ".repeat(50_000);
    let mut account = bench.replaying(AgentKind::Kimi, &capture("kimi/success"), "0");
    account.key_env = Some("ZAI_API_KEY".into());
    bench.run(&account).await;
    assert!(bench.read("args").contains("scratch/kimi/mission.md"));
    assert_eq!(bench.read("../scratch/kimi/mission.md"), bench.launch.prompt);
}

#[tokio::test]
async fn claude_code_is_stopped_when_it_keeps_retrying_a_refused_login() {
    let bench = Bench::new();
    let retry = json!({"type": "system", "subtype": "api_retry", "attempt": 3, "error_status": 401});
    bench.write("retrying.jsonl", &format!("{retry}\n"));
    let account = bench.replaying(AgentKind::Claude, &bench.launch.worktree.join("retrying"), "never");
    let message = "The provider refused the credential (401). \
        Run `claude` and sign in with /login, or give the account a `key_env`. Then start the worker again.";
    assert_eq!(bench.run(&account).await.ending, RunEnd::AuthError { message: message.into() });
}

#[tokio::test]
async fn a_missing_program_stops_the_account_and_not_the_task() {
    let bench = Bench::new();
    let mut account = bench.replaying(AgentKind::Codex, &capture("codex/success"), "0");
    account.program = Some(bench.root.path().join("nothing"));
    let ending = bench.run(&account).await.ending;
    assert!(matches!(&ending, RunEnd::AuthError { message } if message.contains("Install it")), "{ending:?}");
}

#[tokio::test]
async fn a_cli_is_told_its_accounts_window() {
    for (agent, file, told) in [
        (AgentKind::Claude, "env", "CLAUDE_CODE_MAX_CONTEXT_TOKENS=32000"),
        (AgentKind::Codex, "args", "model_context_window=32000"),
        (AgentKind::Kimi, "env", "KIMI_MODEL_MAX_CONTEXT_SIZE=32000"),
    ] {
        let bench = Bench::new();
        let mut account = bench.replaying(agent, &capture(agent.name()).join("success"), "0");
        (account.key_env, account.context_tokens) = (Some("ZAI_API_KEY".into()), Some(32_000));
        bench.run(&account).await;
        assert!(bench.read(file).contains(told), "{agent}");
    }
}

#[tokio::test]
async fn a_cli_that_fails_is_the_tasks_failure_only_once_its_model_has_done_something() {
    for agent in AgentKind::CLIS.into_iter().take(CAPTURED.len()) {
        let success = fs::read_to_string(capture(agent.name()).join("success.jsonl")).unwrap();
        let run = async |stream: &str| {
            let bench = Bench::new();
            bench.write("stream.jsonl", stream);
            let mut account = bench.replaying(agent, &bench.launch.worktree.join("stream"), "9");
            account.key_env = Some("ZAI_API_KEY".into());
            bench.run(&account).await.ending
        };
        assert!(matches!(run("").await, RunEnd::Unanswered { .. }), "{agent}");
        assert!(matches!(run(success.trim_end().rsplit_once('\n').unwrap().0).await, RunEnd::Failed { .. }), "{agent}");
    }
}

#[test]
fn windows_gets_what_each_cli_needs_there() {
    let line = r#""C:/Program Files/tandem.exe" hook"#;
    assert_eq!(Platform::Windows.hook_line(AgentCli::Gemini, line.into()), format!("& {line}"));
    assert_eq!(Platform::Windows.hook_line(AgentCli::Claude, line.into()), line);
    assert_eq!(Platform::Unix.hook_line(AgentCli::Gemini, line.into()), line);
    assert_eq!(Platform::Windows.claude_shells(), "Bash,PowerShell");
    let trust = json!({r"C:\<session-flags>\config.toml:pre_tool_use:0:0": {"trusted_hash": "hash"}});
    assert_eq!(
        Platform::Windows.codex_settings("hash"),
        [("hooks.state", trust), ("windows.sandbox", json!("unelevated"))]
    );
}
