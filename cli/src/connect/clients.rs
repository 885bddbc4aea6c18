//! The MCP clients that Tandem knows: where each keeps its settings, and what goes there.

use std::path::{Path, PathBuf};
use std::{env, fmt};

use agents::cli::{AgentCli, HOOK_SECONDS};
use local::{find_program, real_path};
use serde_json::{Value, json};

use super::launcher::Launcher;
use super::setting::{Setting, Trust};

/// Matches Tandem's tools under each CLI's way of naming them.
const OUR_TOOLS: &str = "mcp_+tandem_.*";
const OUR_TOOLS_IN_COPILOT: &str = "tandem-.*";
const SKILL: &str = include_str!("../../assets/skill/SKILL.md");

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AgentApp {
    Claude,
    Codex,
    Gemini,
    Kimi,
    #[value(name = "opencode")]
    OpenCode,
    Qwen,
    Copilot,
    Cursor,
    #[value(name = "vscode", alias = "code")]
    VsCode,
}

/// One of a client's files, and what Tandem wants in it.
pub struct Target {
    pub path: PathBuf,
    pub content: Content,
}

pub enum Content {
    Settings(Vec<Setting>),
    /// A file that is all Tandem's.
    Whole {
        text: String,
        part: &'static str,
        purpose: &'static str,
    },
}

impl AgentApp {
    pub const ALL: [Self; 9] = [
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Kimi,
        Self::OpenCode,
        Self::Qwen,
        Self::Copilot,
        Self::Cursor,
        Self::VsCode,
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        self.agent_cli().map_or(if self == Self::Cursor { "cursor" } else { "vscode" }, AgentCli::name)
    }

    /// An editor is none.
    fn agent_cli(self) -> Option<AgentCli> {
        match self {
            Self::Claude => Some(AgentCli::Claude),
            Self::Codex => Some(AgentCli::Codex),
            Self::Gemini => Some(AgentCli::Gemini),
            Self::Kimi => Some(AgentCli::Kimi),
            Self::OpenCode => Some(AgentCli::OpenCode),
            Self::Qwen => Some(AgentCli::Qwen),
            Self::Copilot => Some(AgentCli::Copilot),
            Self::Cursor | Self::VsCode => None,
        }
    }

    /// Whether its program is on PATH or its settings exist. It is never run to find out.
    pub fn is_installed(self) -> bool {
        // VS Code keeps its skills in Copilot CLI's folder.
        let has_settings = match self {
            Self::Copilot => ["config.json", "settings.json", "mcp-config.json"]
                .iter()
                .any(|name| self.folder().join(name).is_file()),
            _ => self.folder().is_dir(),
        };
        find_program(if self == Self::VsCode { "code" } else { self.name() }).is_some() || has_settings
    }

    fn folder(self) -> PathBuf {
        match self {
            Self::Claude => folder_in("CLAUDE_CONFIG_DIR").unwrap_or_else(|| user_home().join(".claude")),
            // Codex resolves links in this variable, and a hook's trust is recorded under the resolved path.
            Self::Codex => folder_in("CODEX_HOME").map_or_else(|| user_home().join(".codex"), |set| real_path(&set)),
            Self::Gemini => folder_in("GEMINI_CLI_HOME").unwrap_or_else(user_home).join(".gemini"),
            Self::Kimi => folder_in("KIMI_CODE_HOME").unwrap_or_else(|| user_home().join(".kimi-code")),
            Self::OpenCode => {
                folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| user_home().join(".config")).join("opencode")
            }
            Self::Qwen => folder_in("QWEN_HOME").unwrap_or_else(|| user_home().join(".qwen")),
            Self::Copilot => folder_in("COPILOT_HOME").unwrap_or_else(|| user_home().join(".copilot")),
            Self::Cursor => user_home().join(".cursor"),
            Self::VsCode => application_settings().join("Code").join("User"),
        }
    }

    pub fn targets(self, launcher: &Launcher) -> Vec<Target> {
        let folder = self.folder();
        let file = |path: PathBuf, settings| Target { path, content: Content::Settings(settings) };
        let server = |under, extra: Value| {
            let mut entry = launcher.bridge();
            extra.as_object().into_iter().flatten().for_each(|(key, value)| entry[key] = value.clone());
            Setting::Server { under, entry }
        };
        let with_hooks = |cli, first: Vec<Setting>, path: PathBuf| {
            file(path.clone(), first.into_iter().chain(hooks(cli, launcher, &path)).collect())
        };
        let mut targets = match self {
            Self::Claude => {
                let state = folder_in("CLAUDE_CONFIG_DIR").unwrap_or_else(user_home).join(".claude.json");
                let allow = Setting::Permission { list: &["permissions", "allow"], entry: json!("mcp__tandem") };
                let entry = json!(launcher.worktrees.display().to_string());
                let worktrees = Setting::Permission { list: &["permissions", "additionalDirectories"], entry };
                vec![
                    // Without `alwaysLoad` the model gets only the tools' names.
                    file(state, vec![server("mcpServers", json!({"type": "stdio", "alwaysLoad": true}))]),
                    with_hooks(AgentCli::Claude, vec![allow, worktrees], folder.join("settings.json")),
                ]
            }
            Self::Codex => {
                // Codex gives a server only the variables that are listed.
                let passed = ["TANDEM_URL", "TANDEM_TOKEN", "TANDEM_TOKEN_FILE", "TANDEM_CANVAS"];
                let server =
                    server("mcp_servers", json!({"env_vars": passed, "default_tools_approval_mode": "approve"}));
                vec![with_hooks(AgentCli::Codex, vec![server], folder.join("config.toml"))]
            }
            Self::Gemini => {
                let server = server("mcpServers", json!({"trust": true}));
                vec![with_hooks(AgentCli::Gemini, vec![server], folder.join("settings.json"))]
            }
            Self::Kimi => {
                let rule = json!({"decision": "allow", "pattern": "mcp__tandem__*"});
                let allow = Setting::Permission { list: &["permission", "rules"], entry: rule };
                vec![
                    file(folder.join("mcp.json"), vec![server("mcpServers", json!({}))]),
                    with_hooks(AgentCli::Kimi, vec![allow], folder.join("config.toml")),
                ]
            }
            // It merges this file with any `opencode.jsonc`.
            Self::OpenCode => vec![
                file(
                    folder.join("opencode.json"),
                    vec![Setting::Server { under: "mcp", entry: launcher.opencode_bridge() }],
                ),
                Target {
                    path: folder.join("plugins").join("tandem.js"),
                    content: Content::Whole {
                        text: launcher.opencode_plugin(),
                        part: "edit hook",
                        purpose: "the edit hook, as a plugin",
                    },
                },
            ],
            Self::Qwen => {
                let server = server("mcpServers", json!({"trust": true, "alwaysLoadTools": true}));
                vec![with_hooks(AgentCli::Qwen, vec![server], folder.join("settings.json"))]
            }
            Self::Copilot => vec![
                file(folder.join("mcp-config.json"), vec![server("mcpServers", json!({"tools": ["*"]}))]),
                with_hooks(AgentCli::Copilot, Vec::new(), folder.join("settings.json")),
            ],
            Self::Cursor => vec![file(folder.join("mcp.json"), vec![server("mcpServers", json!({}))])],
            Self::VsCode => vec![file(folder.join("mcp.json"), vec![server("servers", json!({"type": "stdio"}))])],
        };
        let skills = if self == Self::VsCode { user_home().join(".copilot") } else { folder };
        let content =
            Content::Whole { text: SKILL.to_owned(), part: "skill", purpose: "the skill that teaches the loop" };
        targets.push(Target { path: skills.join("skills").join("tandem").join("SKILL.md"), content });
        targets
    }
}

impl fmt::Display for AgentApp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.agent_cli() {
            Some(cli) => cli.fmt(f),
            None => f.write_str(if *self == Self::Cursor { "Cursor" } else { "VS Code" }),
        }
    }
}

/// The hook runs before an edit, and around Tandem's own tools, from which it learns what a session holds.
fn hooks(cli: AgentCli, launcher: &Launcher, file: &Path) -> [Setting; 2] {
    let (before, after, timeout) = match cli {
        AgentCli::Gemini => ("BeforeTool", "AfterTool", HOOK_SECONDS * 1000),
        _ => ("PreToolUse", "PostToolUse", HOOK_SECONDS),
    };
    let (command, edits) = (launcher.hook(cli), cli.edit_tools().join("|"));
    let ours = if cli == AgentCli::Copilot { OUR_TOOLS_IN_COPILOT } else { OUR_TOOLS };
    let events = [(before, "pre_tool_use", format!("{edits}|{ours}")), (after, "post_tool_use", ours.to_owned())];
    events.map(|(event, trusted_as, matcher)| {
        if cli == AgentCli::Kimi {
            let entry = json!({"event": event, "matcher": matcher, "command": command, "timeout": timeout});
            return Setting::Hook { list: vec!["hooks"], entry, trust: None };
        }
        if cli == AgentCli::Copilot {
            let entry = json!({"type": "command", "matcher": matcher, "command": command, "timeoutSec": timeout});
            return Setting::Hook { list: vec!["hooks", event], entry, trust: None };
        }
        let entry = json!({"matcher": matcher, "hooks": [{"type": "command", "command": command, "timeout": timeout}]});
        let trust = (cli == AgentCli::Codex).then(|| Trust { file: file.display().to_string(), event: trusted_as });
        Setting::Hook { list: vec!["hooks", event], entry, trust }
    })
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).and_then(|folder| std::path::absolute(folder).ok())
}

fn user_home() -> PathBuf {
    env::home_dir().unwrap_or_default()
}

fn application_settings() -> PathBuf {
    match env::consts::OS {
        "macos" => user_home().join("Library/Application Support"),
        "windows" => folder_in("APPDATA").unwrap_or_else(|| user_home().join("AppData").join("Roaming")),
        _ => folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| user_home().join(".config")),
    }
}

/// A path as a person knows it, with `~` for their home.
pub fn abbreviated(path: &Path) -> String {
    path.strip_prefix(user_home())
        .map_or_else(|_| path.to_owned(), |rest| Path::new("~").join(rest))
        .display()
        .to_string()
}
