//! What the CLIs need otherwise on Windows. It is a value, so that each system's settings can be tested on any.

use serde_json::{Value, json};

use super::AgentCli;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Unix,
    Windows,
}

impl Platform {
    pub const HERE: Self = if cfg!(windows) { Self::Windows } else { Self::Unix };

    /// Gemini CLI gives a hook to PowerShell, where a line that begins with a quote is only a string.
    pub fn hook_line(self, client: AgentCli, line: String) -> String {
        if self == Self::Windows && client == AgentCli::Gemini && line.starts_with('"') {
            format!("& {line}")
        } else {
            line
        }
    }

    /// Claude Code's tools that run a command.
    pub fn claude_shells(self) -> &'static str {
        match self {
            Self::Unix => "Bash",
            Self::Windows => "Bash,PowerShell",
        }
    }

    /// Codex's trust in the hook of its arguments, which it files under a made-up path, and its own sandbox.
    pub fn codex_settings(self, hook_hash: &str) -> Vec<(&'static str, Value)> {
        let trust =
            |file: &str| ("hooks.state", json!({format!("{file}:pre_tool_use:0:0"): {"trusted_hash": hook_hash}}));
        match self {
            Self::Unix => vec![trust("/<session-flags>/config.toml")],
            // With none named it writes nothing. The elevated one would have an administrator set up each new home.
            Self::Windows => vec![trust(r"C:\<session-flags>\config.toml"), ("windows.sandbox", json!("unelevated"))],
        }
    }
}
