//! The agents that an account can name, and each one's defaults.

use std::fmt;
use std::str::FromStr;

use super::{AccountError, Difficulty};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AgentKind {
    Claude,
    Codex,
    Gemini,
    Kimi,
    OpenCode,
    Qwen,
    Copilot,
    /// Any other agent that speaks the Agent Client Protocol.
    Acp,
    /// Z.AI's GLM, through Claude Code.
    Glm,
    Command,
    AnthropicApi,
    OpenAiApi,
    GeminiApi,
    DeepSeekApi,
    QwenApi,
    GrokApi,
    KimiApi,
    GlmApi,
    OpenAiCompatible,
}

const NAMES: [(AgentKind, &str); 19] = [
    (AgentKind::Claude, "claude"),
    (AgentKind::Codex, "codex"),
    (AgentKind::Gemini, "gemini"),
    (AgentKind::Kimi, "kimi"),
    (AgentKind::OpenCode, "opencode"),
    (AgentKind::Qwen, "qwen"),
    (AgentKind::Copilot, "copilot"),
    (AgentKind::Acp, "acp"),
    (AgentKind::Glm, "glm"),
    (AgentKind::Command, "command"),
    (AgentKind::AnthropicApi, "anthropic-api"),
    (AgentKind::OpenAiApi, "openai-api"),
    (AgentKind::GeminiApi, "gemini-api"),
    (AgentKind::DeepSeekApi, "deepseek-api"),
    (AgentKind::QwenApi, "qwen-api"),
    (AgentKind::GrokApi, "grok-api"),
    (AgentKind::KimiApi, "kimi-api"),
    (AgentKind::GlmApi, "glm-api"),
    (AgentKind::OpenAiCompatible, "openai-compatible"),
];

impl AgentKind {
    /// The CLIs that bring their own login, in the order that they are tried.
    pub const CLIS: [Self; 7] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Kimi, Self::OpenCode, Self::Qwen, Self::Copilot];

    pub fn name(self) -> &'static str {
        NAMES.iter().find(|(agent, _)| *agent == self).map_or("", |(_, name)| name)
    }

    /// The program that runs this agent, if it is a CLI.
    pub fn program(self) -> Option<&'static str> {
        match self {
            Self::Glm => Some("claude"),
            cli if Self::CLIS.contains(&cli) => Some(cli.name()),
            _ => None,
        }
    }

    pub fn is_cli(self) -> bool {
        self.program().is_some() || self == Self::Acp
    }

    /// Whether its runs say how many tokens they used, which a price can be put on.
    pub fn counts_tokens(self) -> bool {
        !matches!(self, Self::Command | Self::Acp)
    }

    /// Where an agent that cannot run without a key looks for it.
    pub(crate) fn key_env(self) -> Option<&'static str> {
        match self {
            Self::AnthropicApi => Some("ANTHROPIC_API_KEY"),
            Self::OpenAiApi => Some("OPENAI_API_KEY"),
            Self::GeminiApi => Some("GEMINI_API_KEY"),
            Self::DeepSeekApi => Some("DEEPSEEK_API_KEY"),
            Self::QwenApi => Some("DASHSCOPE_API_KEY"),
            Self::GrokApi => Some("XAI_API_KEY"),
            Self::KimiApi => Some("MOONSHOT_API_KEY"),
            Self::Glm | Self::GlmApi => Some("ZAI_API_KEY"),
            Self::Claude | Self::Codex | Self::Gemini | Self::Kimi | Self::Command | Self::OpenAiCompatible => None,
            Self::OpenCode | Self::Qwen | Self::Copilot | Self::Acp => None,
        }
    }

    pub(crate) fn base_url(self) -> Option<&'static str> {
        match self {
            Self::Glm => Some("https://api.z.ai/api/anthropic"),
            Self::AnthropicApi => Some("https://api.anthropic.com/v1"),
            Self::OpenAiApi => Some("https://api.openai.com/v1"),
            Self::GeminiApi => Some("https://generativelanguage.googleapis.com/v1beta"),
            Self::DeepSeekApi => Some("https://api.deepseek.com/v1"),
            Self::QwenApi => Some("https://dashscope-intl.aliyuncs.com/compatible-mode/v1"),
            Self::GrokApi => Some("https://api.x.ai/v1"),
            Self::KimiApi => Some("https://api.moonshot.ai/v1"),
            Self::GlmApi => Some("https://api.z.ai/api/paas/v4"),
            Self::Claude | Self::Codex | Self::Gemini | Self::Kimi | Self::Command | Self::OpenAiCompatible => None,
            Self::OpenCode | Self::Qwen | Self::Copilot | Self::Acp => None,
        }
    }

    /// APIs have no default: they have no aliases, and a built-in id would go stale.
    pub(crate) fn model(self, difficulty: Difficulty) -> Option<&'static str> {
        match (self, difficulty) {
            (Self::Claude, Difficulty::Easy) => Some("haiku"),
            (Self::Claude, Difficulty::Normal) => Some("sonnet"),
            (Self::Claude, Difficulty::Hard) => Some("opus"),
            (Self::Codex, _) => Some("gpt-6.2-sol"),
            (Self::Gemini, Difficulty::Easy) => Some("gemini-3.5-flash"),
            (Self::Gemini, _) => Some("gemini-3.1-pro-preview"),
            (Self::Kimi, _) => Some(crate::cli::KIMI_OWN_MODEL),
            (Self::Glm, _) => Some("glm-5.3"),
            _ => None,
        }
    }
}

impl fmt::Display for AgentKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for AgentKind {
    type Err = AccountError;

    fn from_str(name: &str) -> Result<Self, AccountError> {
        let found = NAMES.iter().find(|(_, known)| known.eq_ignore_ascii_case(name));
        found.map(|(agent, _)| *agent).ok_or_else(|| {
            let known = NAMES.map(|(_, known)| known);
            let guess = local::words::closest(name, known).map(|meant| format!("Did you mean {meant}? "));
            let advice = format!("{}The agents are {}.", guess.unwrap_or_default(), known.join(", "));
            AccountError::UnknownAgent { name: name.to_owned(), advice }
        })
    }
}
