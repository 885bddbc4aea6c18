//! The files of a repository that an agent CLI takes instructions, settings or hooks from.

use std::sync::LazyLock;

use crate::LockPath;

/// Each counts in any folder, in any case, and with all beneath it.
const NAMES: [&str; 40] = [
    "AGENTS.md",
    "AGENTS.override.md",
    ".agents",
    ".mcp.json",
    ".tandem",
    "CLAUDE.md",
    "CLAUDE.local.md",
    ".claude",
    ".codex",
    "GEMINI.md",
    ".gemini",
    ".geminiignore",
    ".kimi",
    ".kimi-code",
    // These hide files from the CLIs' search tools.
    ".ignore",
    ".rgignore",
    ".cursor",
    ".cursorrules",
    ".cursorignore",
    ".vscode/mcp.json",
    ".vscode/settings.json",
    ".github/copilot-instructions.md",
    ".github/copilot",
    ".github/instructions",
    ".github/prompts",
    ".github/agents",
    ".github/chatmodes",
    ".github/skills",
    ".github/hooks",
    ".copilot",
    "QWEN.md",
    ".qwen",
    ".qwenignore",
    ".agentignore",
    ".aiignore",
    // OpenCode's last resort, where it finds no other instructions.
    "CONTEXT.md",
    ".opencode",
    "opencode.json",
    "opencode.jsonc",
    ".aider.conf.yml",
];

pub fn is_agent_file(path: &str) -> bool {
    static PARTS: LazyLock<[String; NAMES.len()]> =
        LazyLock::new(|| NAMES.map(|name| format!("/{}/", name.to_lowercase())));
    let path = format!("/{}/", LockPath::from(path.to_owned()).key());
    // Gemini CLI loads `.env`, in which a variable replaces its system prompt. A folder of that name is Python's.
    path.ends_with("/.env/") || PARTS.iter().any(|part| path.contains(part))
}
