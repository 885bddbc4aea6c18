//! What OpenCode, Qwen Code and Copilot CLI are given of their owner's, and the MCP servers of an account.

use std::fs;

use shared::Difficulty;
use tandem_agents::{Account, Accounts, AgentKind};

use crate::bench::{Bench, capture};

fn accounts(config: &str) -> Accounts {
    Accounts::of(&local::Config::parse(config).unwrap())
}

impl Bench {
    /// An account that finds its owner's files in this bench, wherever those of whoever runs the tests are.
    fn owned(&self, agent: AgentKind) -> Account {
        let mut account = self.replaying(agent, &capture("none"), "1");
        let places =
            ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "QWEN_HOME", "COPILOT_HOME"];
        account.env.extend(
            places.into_iter().chain(["COPILOT_MODEL", "OPENCODE_CONFIG"]).map(|name| (name.into(), String::new())),
        );
        account
    }

    /// All that is in the run's folder.
    fn given(&self) -> String {
        let files = ignore::WalkBuilder::new(&self.launch.scratch).standard_filters(false).build().flatten();
        files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect()
    }
}

#[tokio::test]
async fn each_runs_on_its_owners_model_and_login_and_gets_nothing_else_of_theirs() {
    let opencode = [
        (
            ".config/opencode/opencode.jsonc",
            r#"{"mcp": {"other-secret": {}}, /* Mine */ "provider": {"acme": {"options": {"baseURL": "{file:url}"}}}}"#,
        ),
        (".config/opencode/url", "http://127.0.0.1:1/v1\n"),
        (".local/state/opencode/model.json", r#"{"recent": [{"providerID": "acme", "modelID": "big"}]}"#),
        (
            ".local/share/opencode/auth.json",
            r#"{"acme": {"type": "api", "key": "made-up-used"}, "b": {"type": "api", "key": "other-secret"}}"#,
        ),
    ];
    let qwen = [
        (
            ".qwen/settings.json",
            r#"{"model": {"name": "big"}, "env": {"B": "other-secret"}, "mcpServers": {"other-secret": {}},
            "modelProviders": {"openai": [{"id": "big", "envKey": "A"}, {"id": "small", "envKey": "B"}]}}"#,
        ),
        (".qwen/.env", "A=\"made-up-used\"\nC=other-secret\n"),
    ];
    let copilot = [
        (
            ".copilot/config.json",
            r#"/* Managed */ {"authTokens": {"robin": {"token": "made-up-used"}}, "trustedFolders": ["other-secret"]}"#,
        ),
        (".copilot/settings.json", r#"{"model": "big", "hooks": {"Stop": ["other-secret"]}}"#),
    ];
    for (agent, files, model) in [
        (AgentKind::OpenCode, &opencode[..], "acme/big"),
        (AgentKind::Qwen, &qwen, "big"),
        (AgentKind::Copilot, &copilot, "big"),
    ] {
        let bench = Bench::new();
        assert_eq!(bench.owned(agent).readiness().is_ok(), agent == AgentKind::Copilot, "{agent} has no model yet");
        files.iter().for_each(|(name, text)| bench.write(&format!("../{name}"), text));
        let account = bench.owned(agent);
        assert_eq!(account.model(Difficulty::Hard), Some(model));
        bench.run(&account).await;

        let given = bench.given();
        assert!(
            given.contains("made-up-used") && !given.contains("other-secret") && !given.contains("{file:"),
            "{given}"
        );
        assert_eq!(bench.launch.redactor.redact("made-up-used"), "[redacted]", "{agent}");
        files.iter().for_each(|(name, text)| assert_eq!(bench.read(&format!("../{name}")), *text));
    }
}

#[tokio::test]
async fn an_mcp_servers_secret_is_in_no_argument_and_no_agents_environment() {
    let servers = "[[mcp_servers]]\nname = 'local'\nprogram = 'sh'\nargs = ['--api-key=made-up-in-args']\nsecret_env = ['LOCAL_WORD']\n\
        [[mcp_servers]]\nname = 'remote'\nurl = 'http://127.0.0.1:1/mcp?apiKey=made-up-in-url'\nkey_env = 'REMOTE_WORD'\n";
    let named = accounts(&format!("{servers}[[accounts]]\nagent = 'claude'\nmcp_servers = ['local', 'remote']"));
    for agent in AgentKind::CLIS {
        let bench = Bench::new();
        let mut account = bench.owned(agent).with_model("acme/big");
        (account.mcp_servers, account.key_env) =
            (named.named("claude").unwrap().mcp_servers.clone(), Some("ZAI_API_KEY".into()));
        account
            .env
            .extend([("LOCAL_WORD".into(), "made-up-local".into()), ("REMOTE_WORD".into(), "made-up-remote".into())]);
        bench.run(&account).await;

        assert!(bench.given().contains("made-up-local") && bench.given().contains("Bearer made-up-remote"), "{agent}");
        let secrets = ["made-up-local", "made-up-remote", "made-up-in-args", "made-up-in-url"];
        assert!(!secrets.iter().any(|secret| (bench.read("args") + &bench.read("env")).contains(secret)), "{agent}");
        assert_eq!(secrets.map(|secret| bench.launch.redactor.redact(secret)), ["[redacted]"; 4]);
    }
}

#[test]
fn an_entry_that_cannot_work_says_what_to_do_and_stops_only_its_account() {
    let (claude, acp) = ("agent = 'claude'\nprogram = 'sh'\nmcp_servers = ['browser']", "agent = 'acp'\nmodel = 'm'");
    for (account, server, expected) in [
        (claude, "name = 'other'\nprogram = 'sh'", "no [[mcp_servers]] entry has the name"),
        (claude, "name = 'browser'", "needs either a `program` or a `url`"),
        (claude, "name = 'browser'\nprogram = 'sh'\nkey_env = 'A'", "secrets in `secret_env`"),
        (claude, "name = 'browser'\nprogam = 'sh'", "Did you mean `program`?"),
        (claude, "name = 'My Browser'\nprogram = 'sh'", "small letters"),
        (claude, "name = 'browser'\nprogram = 'no-such-program'", "no-such-program was not found"),
        (claude, "name = 'browser'\nprogram = 'sh'\nsecret_env = ['NO_SUCH_WORD']", "Set NO_SUCH_WORD"),
        (
            "agent = 'command'\ncommand = 'true'\nmcp_servers = ['browser']",
            "name = 'browser'\nprogram = 'sh'",
            "Only an agent CLI",
        ),
        (
            "agent = 'qwen-api'\nmodel = 'm'\nmcp_servers = ['browser']",
            "name = 'browser'\nprogram = 'sh'",
            "Only an agent CLI",
        ),
        (acp, "name = 'unused'", "needs a `program`"),
        (&format!("{acp}\nprogram = 'sh'\nbase_url = 'http://127.0.0.1:1'"), "name = 'unused'", "takes no `base_url`"),
        ("agent = 'opencode'\nmodel = 'big'", "name = 'unused'", "as `provider/model`"),
    ] {
        let config = format!(
            "[[accounts]]\n{account}\n[[mcp_servers]]\n{server}\n[[accounts]]\nagent = 'command'\nname = 'b'\ncommand = 'true'"
        );
        let accounts = accounts(&config);
        let [first, second] = &accounts.iter().map(Account::readiness).collect::<Vec<_>>()[..] else {
            panic!("{config}")
        };
        assert!(first.as_ref().is_err_and(|why| why.contains(expected)) && second.is_ok(), "{config}\n{first:?}");
    }
}
