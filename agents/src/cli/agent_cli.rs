//! Which CLI, and its names for things.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AgentCli {
    Claude,
    Codex,
    Gemini,
    Kimi,
    OpenCode,
    Qwen,
    Copilot,
    /// Any other agent that speaks the Agent Client Protocol.
    Acp,
}

impl AgentCli {
    /// Those that Tandem knows by name.
    pub const ALL: [Self; 7] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Kimi, Self::OpenCode, Self::Qwen, Self::Copilot];

    /// The program's name, and the `CLIENT` of `tandem hook CLIENT`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Kimi => "kimi",
            Self::OpenCode => "opencode",
            Self::Qwen => "qwen",
            Self::Copilot => "copilot",
            Self::Acp => "acp",
        }
    }

    pub fn speaks_acp(self) -> bool {
        matches!(self, Self::OpenCode | Self::Qwen | Self::Copilot | Self::Acp)
    }

    /// The tools that change files, which the edit hook must see.
    pub fn edit_tools(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["Edit", "MultiEdit", "Write", "NotebookEdit"],
            Self::Codex => &["apply_patch"],
            Self::Gemini => &["write_file", "replace"],
            // Copilot CLI gives a hook its tools under these names.
            Self::Kimi | Self::Copilot => &["Edit", "Write"],
            Self::OpenCode => &["edit", "write", "apply_patch"],
            Self::Qwen => &["edit", "write_file", "notebook_edit"],
            Self::Acp => &[],
        }
    }
}

impl fmt::Display for AgentCli {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Kimi => "Kimi Code",
            Self::OpenCode => "OpenCode",
            Self::Qwen => "Qwen Code",
            Self::Copilot => "Copilot CLI",
            Self::Acp => "The agent",
        })
    }
}
