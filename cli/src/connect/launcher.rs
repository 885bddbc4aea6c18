//! How a client starts this `tandem`.

use std::fs::{self, File};
use std::path::PathBuf;
use std::{env, io};

use agents::cli::{AgentCli, Platform, opencode_hook};
use anyhow::{Context, Result};
use local::process::shell_quote;
use local::{Home, TaskWorktree, find_program};
use serde_json::{Value, json};

pub struct Launcher {
    /// In full, because an editor does not have a shell's PATH.
    program: PathBuf,
    /// The running program, where `program` is to be a copy of it.
    copied_from: Option<PathBuf>,
    /// `TANDEM_HOME`, unless it is the default. Not every client passes its environment on.
    home: Option<String>,
    /// Where agents' worktrees are made, which is outside the folder that a client starts in.
    pub worktrees: PathBuf,
}

impl Launcher {
    pub fn new(home: &Home) -> Result<Self> {
        let running = env::current_exe().context("cannot tell where this program is")?;
        let (worktrees, home) = (std::path::absolute(TaskWorktree::folder(home))?, std::path::absolute(home.path())?);
        let is_default = env::home_dir().is_some_and(|user| user.join(".tandem") == home);
        let (program, copied_from) = if running.components().any(|part| part.as_os_str() == "_npx") {
            // npx runs a package from a cache that it may clear at any time.
            (home.join("bin").join(format!("tandem{}", env::consts::EXE_SUFFIX)), Some(running))
        } else {
            // A link on PATH outlives an upgrade of what it points to.
            let on_path =
                find_program("tandem").filter(|found| found.canonicalize().ok() == running.canonicalize().ok());
            (on_path.unwrap_or(running), None)
        };
        Ok(Self { program, copied_from, home: (!is_default).then(|| home.display().to_string()), worktrees })
    }

    /// Puts the program where clients are told to find it.
    pub fn install(&self) -> Result<()> {
        let Some(running) = &self.copied_from else { return Ok(()) };
        let copy = |copy: &mut File| {
            io::copy(&mut File::open(running)?, copy)?;
            copy.set_permissions(fs::metadata(running)?.permissions())
        };
        fs::create_dir_all(self.program.parent().unwrap_or(&self.program))
            .and_then(|()| local::replace_file(&self.program, copy))
            .with_context(|| format!("cannot copy this program to {}", self.program.display()))
    }

    /// The settings of an MCP server entry.
    pub fn bridge(&self) -> Value {
        let mut bridge = json!({"command": self.program.display().to_string(), "args": ["mcp"]});
        if let Some(home) = &self.home {
            bridge["env"] = json!({"TANDEM_HOME": home});
        }
        bridge
    }

    /// The same in OpenCode's form.
    pub fn opencode_bridge(&self) -> Value {
        let mut bridge = json!({"type": "local", "command": [self.program.display().to_string(), "mcp"]});
        if let Some(home) = &self.home {
            bridge["environment"] = json!({"TANDEM_HOME": home});
        }
        bridge
    }

    /// The edit hook as a plugin, since OpenCode has no other kind.
    pub fn opencode_plugin(&self) -> String {
        let env = self.home.iter().map(|home| ("TANDEM_HOME", home.as_str())).collect();
        opencode_hook(&self.program, &["hook", "opencode"], env, false)
    }

    /// The edit hook as a line for the shell.
    pub fn hook(&self, client: AgentCli) -> String {
        let home = self.home.as_ref().filter(|_| cfg!(unix)).map(|home| format!("TANDEM_HOME={} ", shell_quote(home)));
        let program = shell_quote(&self.program.to_string_lossy());
        Platform::HERE.hook_line(client, format!("{}{program} hook {}", home.unwrap_or_default(), client.name()))
    }
}

/// Whether a shell line is Tandem's hook, wherever the program was when it was registered.
pub fn is_hook(command: &str) -> bool {
    let Some((program, client)) = command.rsplit_once(" hook ") else { return false };
    let name = program.rsplit(['/', '\\', ' ']).next().unwrap_or_default();
    name.starts_with("tandem") && AgentCli::ALL.iter().any(|known| known.name() == client)
}
