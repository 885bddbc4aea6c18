//! A CLI that its owner has set to a cloud or a gateway stays there.

use serde_json::{Value, json};
use tandem_agents::{Account, AgentKind, Charge, RunEnd};

use crate::bench::{Bench, capture};

/// An owner who also has a personal login, left over.
fn owner(agent: AgentKind, settings: &str) -> (Bench, Account) {
    let bench = Bench::new();
    bench.write(if agent == AgentKind::Claude { "../settings.json" } else { "../config.toml" }, settings);
    bench.write("../.credentials.json", "{}");
    bench.write("../auth.json", "{}");
    let mut account = bench.replaying(agent, &capture(agent.name()).join("success"), "0");
    account.env.insert("CLAUDE_CODE_OAUTH_TOKEN".into(), "made-up-personal".into());
    (bench, account)
}

fn was_lent_the_login(bench: &Bench) -> bool {
    ["claude/.credentials.json", "codex/auth.json"].iter().any(|file| bench.launch.scratch.join(file).exists())
}

#[tokio::test]
async fn claude_code_keeps_its_provider_and_nothing_else_of_its_settings() {
    let gateway = "https://gateway.invalid";
    for (env, credential, needs_login) in [
        (json!({"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_PROFILE": "work"}), "Amazon Bedrock", false),
        (json!({"CLAUDE_CODE_USE_VERTEX": "1", "CLOUD_ML_REGION": "global"}), "Vertex AI", false),
        (json!({"ANTHROPIC_BASE_URL": gateway, "ANTHROPIC_AUTH_TOKEN": "made-up-gateway"}), "the gateway", false),
        (json!({"ANTHROPIC_BASE_URL": gateway}), "its login, through the gateway", true),
        (json!({"CLAUDE_CODE_USE_BEDROCK": "0"}), "its login", true),
    ] {
        let mut settings = json!({"env": env, "awsAuthRefresh": "aws sso login", "permissions": {"deny": ["Bash"]}});
        settings["env"]["PERSONAL"] = "taste".into();
        let (bench, account) = owner(AgentKind::Claude, &settings.to_string());
        let cost = bench.run(&account).await.usage.cost;
        assert!(account.credential().starts_with(credential), "{}", account.credential());
        assert_eq!(matches!(cost, Charge::Observed(_)), credential == "its login");

        let (given, written) = (bench.read("env"), bench.read("../scratch/claude/settings.json"));
        for (name, value) in env.as_object().unwrap() {
            assert!(given.contains(&format!("{name}={}\n", value.as_str().unwrap())), "{name}");
        }
        assert!(!given.contains("PERSONAL") && written.contains("aws sso login") && !written.contains("deny"));
        assert_eq!([was_lent_the_login(&bench), given.contains("made-up-personal")], [needs_login; 2], "{env}");
        assert_eq!(bench.launch.redactor.redact("made-up-gateway") == "[redacted]", credential == "the gateway");
    }
}

#[tokio::test]
async fn codex_keeps_its_provider_and_that_providers_model() {
    let config = "model = 'our-deployment'\nmodel_provider = 'work'\n[mcp_servers.mine]\ncommand = 'x'\n\
        [model_providers.work]\nbase_url = 'https://work.invalid'\nenv_key = 'WORK_KEY'\n\
        http_headers = { X-Api-Key = 'made-up-header' }\n[model_providers.other]\nexperimental_bearer_token = 'made-up'";
    let (bench, account) = owner(AgentKind::Codex, config);
    let mut account = account.on_its_providers_model();
    assert_eq!(account.offered_models(), ["our-deployment"]);
    bench.run(&account).await;
    let written: Value = toml_edit::de::from_str(&bench.read("../scratch/codex/config.toml")).unwrap();
    let headers = json!({"X-Api-Key": "made-up-header"});
    let work = json!({"base_url": "https://work.invalid", "env_key": "WORK_KEY", "http_headers": headers});
    assert_eq!(written, json!({"model_provider": "work", "model_providers": {"work": work}}));
    assert!(!was_lent_the_login(&bench) && !bench.read("args").contains("made-up-header"));
    assert_eq!(bench.launch.redactor.redact("made-up-header WORK_KEY"), "[redacted] WORK_KEY");

    account.key_env = Some("ZAI_API_KEY".into());
    bench.run(&account).await;
    assert_eq!(bench.read("../scratch/codex/config.toml"), "", "an account with a key has said where it goes");
}

#[tokio::test]
async fn settings_that_cannot_be_read_do_not_fall_back_to_the_login() {
    for agent in [AgentKind::Claude, AgentKind::Codex] {
        let (bench, account) = owner(agent, "{ half");
        let ending = bench.run(&account).await.ending;
        assert!(matches!(&ending, RunEnd::Unanswered { message } if message.contains("cannot be read")), "{ending:?}");
        assert!(!bench.launch.worktree.join("args").exists());
    }
}
