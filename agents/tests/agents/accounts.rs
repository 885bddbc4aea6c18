//! The `[[accounts]]` of `config.toml`.

use local::Config;
use shared::Difficulty;
use tandem_agents::{Accounts, AgentKind};

pub fn parse(text: &str) -> Accounts {
    Accounts::of(&Config::parse(text).unwrap())
}

const CONFIG: &str = r#"
port = 4000

[[accounts]]
agent = "claude"
models = { hard = "sonnet" }

[[accounts]]
name = "spare"
agent = "deepseek-api"
model = "deepseek-flash"
price = { input = 1, output = 2.5 }
"#;

#[test]
fn accounts_keep_their_order_and_models_follow_difficulty() {
    let accounts = parse(CONFIG).into_vec();
    let offers: Vec<_> = accounts.iter().map(|account| (account.name(), account.offered_models())).collect();
    assert_eq!(offers, [("claude", vec!["sonnet", "haiku"]), ("spare", vec!["deepseek-flash"])]);

    let claude = Accounts::default().named("claude").unwrap();
    let models = [Difficulty::Easy, Difficulty::Normal, Difficulty::Hard].map(|difficulty| claude.model(difficulty));
    assert_eq!(models, ["haiku", "sonnet", "opus"].map(Some));
    assert_eq!(claude.with_model("opus").offered_models(), ["opus"]);
}

#[test]
fn an_account_is_found_by_its_name_or_its_agent() {
    let accounts = parse(CONFIG);
    assert_eq!(accounts.named("deepseek-api"), accounts.named("spare"));
    assert_eq!(accounts.named("codex").unwrap().agent, AgentKind::Codex);
    assert!(accounts.named("cursor").unwrap_err().to_string().contains("The agents are claude, codex, gemini"));
}

#[test]
fn a_mistake_stops_its_own_account_and_a_pasted_key_is_not_repeated() {
    for (entry, expected) in [
        ("agent = 'claude'\nkey = 'sk-pasted-key'", "Line 3: there is no `key`"),
        ("agent = 'claude'\nkey_env = 'sk-pasted-key'", "`key_env` must be a variable's name"),
        ("agent = 'sk-pasted-key'", "Line 1: this account's `agent` is unknown. The agents are claude,"),
        ("agent = 'cluade'", "Did you mean claude?"),
        ("agent = 'command'", "needs a `command`"),
        ("agent = 'grok-api'", "needs a `model`"),
        ("agent = 'openai-compatible'\nmodel = 'm'", "needs a `base_url`"),
        (
            "agent = 'kimi'\n[[accounts]]\nagent = 'kimi'",
            "line 3: Its entry in config.toml is not valid. Line 3: the account on line 1 has the same name",
        ),
    ] {
        let accounts =
            parse(&format!("[[accounts]]\n{entry}\n[[accounts]]\nname = 'sound'\nagent = 'command'\ncommand = 'true'"));
        let [.., broken, sound] = &accounts.into_vec()[..] else { panic!("{entry}") };
        let error = format!("{}: {}", broken.name(), broken.readiness().unwrap_err());
        assert!(error.contains(expected) && !error.contains("sk-pasted-key"), "{error}");
        assert_eq!(sound.readiness(), Ok(()));
    }
}

#[test]
fn a_missing_key_is_found_before_any_launch() {
    let config = "[[accounts]]\nagent = 'grok-api'\nmodel = 'm'\nkey_env = 'TANDEM_TEST_UNSET'";
    let why = parse(config).named("grok-api").unwrap().readiness().unwrap_err();
    assert_eq!(why, "Set TANDEM_TEST_UNSET to the API key, then start the worker again.");
}

#[test]
fn a_key_in_place_of_its_variable_or_its_file_is_not_repeated() {
    for setting in ["key_env", "key_file"] {
        for key in ["gsk_Zq7Xw9Lm2Kp4", "ZQ7XW9LM2KP4RT8VB6NY"] {
            let config = format!("[[accounts]]\nagent = 'grok-api'\nmodel = 'm'\n{setting} = '{key}'");
            let why = parse(&config).named("grok-api").unwrap().readiness().unwrap_err();
            assert!(why.contains(setting) && !why.contains(key), "{why}");
        }
    }
}
