//! What pays for an account's runs: the key that it names, or else its CLI's own login.

use std::fs;
use std::path::PathBuf;

use local::Redactor;

use super::{Account, AgentKind, OwnProvider};

/// The keys of its commonest providers, and the ways to the owner's settings.
const OPENCODE_STRAYS: [&str; 11] = [
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "OPENCODE_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "DEEPSEEK_API_KEY",
    "XAI_API_KEY",
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR",
    "OPENCODE_CONFIG_CONTENT",
];

impl Account {
    /// The variables with which its CLI would bill a key that the account does not name, in place of the login.
    pub(crate) fn stray_keys(&self) -> &'static [&'static str] {
        match self.agent {
            AgentKind::Claude | AgentKind::Glm => &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
            AgentKind::Codex => &["CODEX_API_KEY", "OPENAI_API_KEY"],
            AgentKind::Gemini => &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
            AgentKind::Kimi => &["KIMI_API_KEY", "KIMI_MODEL_API_KEY", "KIMI_MODEL_NAME", "KIMI_MODEL_BASE_URL"],
            AgentKind::OpenCode => &OPENCODE_STRAYS,
            AgentKind::Qwen => &["OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL"],
            AgentKind::Copilot => &["GH_TOKEN", "GITHUB_TOKEN"],
            _ => &[],
        }
    }

    /// Which credential it uses, in words that hold none.
    pub fn credential(&self) -> String {
        let keys = || self.stray_keys().iter().filter(|name| name.ends_with("KEY") || name.ends_with("TOKEN"));
        let given = keys().find(|name| self.env.contains_key(**name));
        let unused = keys().find(|name| self.variable(name).is_some());
        match (&self.key_file, self.key_variable(), given, unused) {
            (Some(_), ..) => "the key in its `key_file`".into(),
            (_, Some(name), ..) if super::may_be_a_key(name) => "the key in its `key_env`".into(),
            (_, Some(name), ..) => format!("the key in {name}"),
            (.., Some(name), _) => format!("the {name} in its `env`"),
            _ if !self.agent.is_cli() => "no key".into(),
            _ if self.base_url.is_some()
                && matches!(self.agent, AgentKind::OpenCode | AgentKind::Qwen | AgentKind::Copilot) =>
            {
                "no key".into()
            }
            _ if self.agent == AgentKind::Qwen => "the key that Qwen Code's own settings name for its model".into(),
            _ if let Some(provider) = OwnProvider::of(self).unwrap_or_default().name => provider,
            _ if self.agent == AgentKind::Kimi && crate::cli::kimis_own_key(self) => {
                "the key that Kimi Code's own config.toml names for its model".into()
            }
            (.., Some(name)) => {
                format!("its login, and not {name}. To bill that key, give the account `key_env = \"{name}\"`")
            }
            _ => "its login".into(),
        }
    }

    pub(crate) fn gemini_folder(&self) -> PathBuf {
        self.owners("GEMINI_CLI_HOME", "").join(".gemini")
    }

    /// Found as text, because the owner's settings may hold comments.
    pub(crate) fn gemini_sign_in(&self) -> Option<String> {
        let settings = fs::read_to_string(self.gemini_folder().join("settings.json")).ok()?;
        let uncommented: String = settings.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        Some(uncommented.split_once("\"selectedType\"")?.1.split('"').nth(1)?.to_owned())
    }

    /// Google turns away a Gemini CLI that is signed in with no Cloud project, so many are left over on `PATH`.
    pub(super) fn lacks_a_served_login(&self) -> bool {
        let saved = || fs::read_to_string(self.gemini_folder().join(".env")).unwrap_or_default();
        let has = |name: &str| self.variable(name).is_some() || saved().contains(name);
        self.agent == AgentKind::Gemini
            && match self.gemini_sign_in().as_deref() {
                Some("oauth-personal") => !has("GOOGLE_CLOUD_PROJECT") && !has("GOOGLE_CLOUD_PROJECT_ID"),
                Some(_) => false,
                None => !has("GOOGLE_GENAI_USE_VERTEXAI") && !saved().contains("GEMINI_API_KEY"),
            }
    }

    /// Has a redactor know its keys, and those of the accounts beside it.
    pub fn teach(&self, redactor: &Redactor) {
        redactor.learn_variables(&self.env);
        self.teach_servers(redactor);
        OwnProvider::of(self).unwrap_or_default().teach(redactor);
        let others = self.hidden_variables().into_iter().filter_map(|name| self.variable(&name));
        others.chain(self.key().ok().flatten()).for_each(|key| redactor.learn(&key));
    }
}
