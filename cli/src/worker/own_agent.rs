//! The agent or shell that a person steps in with, and its command line.

use std::ffi::OsString;
use std::path::Path;

use adapters::process::fits_an_argument;
use adapters::{Launch, find_program};
use serde_json::{Value, json};

use crate::Failure;

/// What to open in the task's worktree.
#[derive(clap::Args, Clone)]
pub struct OwnAgent {
    /// The agent to open. Otherwise a session opens the first of these that is installed
    #[arg(long, value_parser = ["claude", "codex", "shell"])]
    agent: Option<String>,
    /// The model that you work with, so that another one can review the work
    #[arg(long)]
    pub(super) model: Option<String>,
    /// Any other program to open. TANDEM_MISSION names the file that holds the mission
    #[arg(last = true, conflicts_with = "agent", value_name = "COMMAND")]
    program: Vec<OsString>,
}

impl OwnAgent {
    /// Whether any of its flags was given.
    pub fn is_chosen(&self) -> bool {
        self.agent.is_some() || self.model.is_some() || !self.program.is_empty()
    }

    /// Nothing is stopped or claimed for a program that cannot be opened.
    pub fn check_installed(&self) -> Result<(), Failure> {
        let named = self.agent.as_deref().filter(|agent| *agent != "shell").map(Path::new);
        // A path is relative to the worktree, which is not there yet.
        let given = self.program.first().map(Path::new).filter(|program| program.components().count() == 1);
        match named.or(given).filter(|program| find_program(program).is_none()) {
            Some(program) => Err(Failure::new(format!("{} is not installed here.", program.display()))
                .hint("install it, or pass --agent shell.")),
            None => Ok(()),
        }
    }

    pub(super) fn command_line(&self, launch: &Launch, mission: &Path) -> Vec<OsString> {
        if !self.program.is_empty() {
            return self.program.clone();
        }
        let installed = || ["claude", "codex"].into_iter().find(|name| find_program(name).is_some());
        let (tandem, bridge) =
            (launch.tandem.to_string_lossy(), json!(["mcp", "--token-file", launch.token_file.to_string_lossy()]));
        // Codex passes a server none of its environment. The credential stays in its file.
        let whereabouts: Vec<(&str, Value)> = (launch.env.iter())
            .filter(|(name, _)| ["TANDEM_URL", "TANDEM_CANVAS"].contains(&name.as_str()))
            .map(|(name, value)| (name.as_str(), json!(value)))
            .collect();
        let opening = match fits_an_argument(&launch.prompt) {
            true => launch.prompt.clone(),
            false => format!("Read your mission in {}, and begin.", mission.display()),
        };
        let (program, server) = match self.agent.as_deref().or_else(installed) {
            Some("claude") => {
                let env: Value = whereabouts.into_iter().collect();
                let server = json!({"command": tandem, "args": bridge, "env": env});
                ("claude", format!("--mcp-config={}", json!({"mcpServers": {"tandem": server}})))
            }
            Some("codex") => {
                let env: String = whereabouts.iter().map(|(name, value)| format!(",env.{name}={value}")).collect();
                // Unless it is required, the first turn may begin without Tandem's tools.
                let server = format!("command={},args={bridge},required=true,startup_timeout_sec=60", json!(tandem));
                ("codex", format!("--config=mcp_servers.tandem={{{server}{env}}}"))
            }
            _ => {
                let shell = ["SHELL", "COMSPEC"].into_iter().find_map(std::env::var_os);
                return vec![shell.unwrap_or_else(|| "sh".into())];
            }
        };
        let model = self.model.iter().map(|model| format!("--model={model}"));
        [program.to_owned(), server].into_iter().chain(model).chain([opening]).map(OsString::from).collect()
    }
}
