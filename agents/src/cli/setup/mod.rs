//! Command lines and settings files. They go in the run's scratch folder, as does the CLI's home: the owner's settings
//! and history are never changed.

mod acp;
mod claude;
mod codex;
mod copilot;
mod gemini;
mod kimi;
mod opencode;
mod qwen;
mod servers;

use std::path::{Path, PathBuf};
use std::{fs, io};

use local::process::{Door, link, shell_quote};
use local::sandbox::Loan;
use serde_json::{Map, Value, json};

pub use self::codex::codex_hook_hash;
pub(crate) use self::kimi::{KIMI_OWN_MODEL, kimis_own_key};
pub use self::opencode::opencode_hook;
use super::dialogue::Dialogue;
use super::{AgentCli, Platform, keeping};
use crate::account::{Cloud, OwnProvider, ToolServer, Transport};
use crate::{Account, Launch, Resumption};

/// A hook that times out lets the edit through, so this is well above the time in which ours gives up and denies.
pub const HOOK_SECONDS: u32 = 60;
/// A mission's tool may wait for the worker to run a command.
const TOOL_SECONDS: u32 = 900;

pub(super) struct Setup<'a> {
    pub client: AgentCli,
    pub account: &'a Account,
    pub key: Option<&'a str>,
    pub launch: &'a Launch,
    pub servers: Vec<ToolServer>,
}

#[derive(Default)]
pub(super) struct Invocation {
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub unset: Vec<&'static str>,
    pub stdin: String,
    /// In place of `stdin`, for a CLI that goes on listening.
    pub dialogue: Option<Box<dyn Dialogue>>,
    /// What of the owner's it may read, and what it may write to refresh its login.
    read: Vec<PathBuf>,
    write: Vec<PathBuf>,
    /// The worker's variables that are its login.
    login_variables: Vec<String>,
    /// The owner's command lines that fetch its credential.
    helpers: Vec<String>,
    pub loan: Option<Loan>,
}

/// The names in a CLI's home that make up its login.
struct Login {
    refreshed: &'static [&'static str],
    fixed: &'static [&'static str],
}

impl Invocation {
    fn args<const N: usize>(&mut self, args: [&str; N]) {
        self.args.extend(args.map(String::from));
    }

    fn env(&mut self, name: &str, value: impl Into<String>) {
        self.env.push((name.to_owned(), value.into()));
    }

    /// Where the tokens of the login that it was lent are.
    pub fn login_files(&self) -> Vec<PathBuf> {
        let lent = self.write.iter().chain(&self.read).map(|path| local::real_path(path));
        lent.chain(self.loan.iter().flat_map(Loan::files)).collect()
    }

    /// Lends the owner's login to a run's home. Links, because a copy would leave the owner with a stale refresh token.
    fn lend(&mut self, login: &Login, owner: &Path, run: &Path) -> io::Result<()> {
        for (names, paths) in [(login.refreshed, &mut self.write), (login.fixed, &mut self.read)] {
            for name in names.iter().filter(|name| owner.join(name).exists()) {
                let original = std::path::absolute(owner.join(name))?;
                if !run.join(name).exists() {
                    link(&original, &run.join(name))?;
                }
                paths.push(original);
            }
        }
        Ok(())
    }
}

impl Setup<'_> {
    pub fn invocation(&self) -> io::Result<Invocation> {
        fs::create_dir_all(self.folder())?;
        let restore = |kept: &Resumption| keeping::restore(&kept.folder, &self.sessions_folder());
        let restored = self.launch.resume.as_ref().map(restore).transpose()?;
        match self.client {
            AgentCli::Claude => claude::invocation(self),
            AgentCli::Codex => codex::invocation(self),
            AgentCli::Gemini => gemini::invocation(self, restored),
            AgentCli::Kimi => kimi::invocation(self),
            AgentCli::OpenCode => opencode::invocation(self),
            AgentCli::Qwen => qwen::invocation(self),
            AgentCli::Copilot => copilot::invocation(self),
            AgentCli::Acp => Ok(acp::invocation(self)),
        }
    }

    /// The launch's door, widened by what this run needs.
    pub fn door(&self, run: &Invocation) -> Door {
        // A loan's folder must be one that the agent cannot replace.
        let own = if self.client == AgentCli::Gemini { self.folder().join(".gemini") } else { self.folder() };
        self.launch.door.with(|cell| {
            let cell = cell.running([self.launch.tandem.clone()]).passing(run.login_variables.clone());
            let cell = run.helpers.iter().fold(cell, |cell, line| cell.running_line(line));
            let cell = self.command_lines().iter().fold(cell, |cell, line| cell.running_line(line));
            let cell = cell.reading(run.read.clone()).writing(run.write.iter().cloned().chain([own]));
            // The others have no tool that writes. Codex has only its own sandbox for that, which is off.
            let could_write = self.client == AgentCli::Codex || self.client.speaks_acp() || !self.servers.is_empty();
            if self.launch.read_only && could_write { cell.read_only() } else { cell }
        })
    }

    /// What the account has the run start, which may be an interpreter with its script.
    fn command_lines(&self) -> Vec<String> {
        let servers = self.servers.iter().filter_map(|server| match &server.transport {
            Transport::Stdio { program, args, .. } => Some((program, args)),
            Transport::Http { .. } => None,
        });
        let line = |(program, args): (&PathBuf, &Vec<String>)| {
            [text(program)].iter().chain(args).map(|word| shell_quote(word)).collect::<Vec<_>>().join(" ")
        };
        servers.chain(self.account.program.as_ref().map(|program| (program, &self.account.args))).map(line).collect()
    }

    /// Where the CLI keeps this run's session.
    pub fn sessions_folder(&self) -> PathBuf {
        self.folder().join(match self.client {
            AgentCli::Claude | AgentCli::Qwen => "projects",
            AgentCli::Codex | AgentCli::Kimi | AgentCli::OpenCode | AgentCli::Acp => "sessions",
            AgentCli::Copilot => "session-state",
            AgentCli::Gemini => ".gemini/tmp",
        })
    }

    /// The id of the session that it is to go on with.
    fn resumed(&self) -> Option<&str> {
        self.launch.resume.as_ref().map(|kept| kept.id.as_str())
    }

    fn is_confined(&self) -> bool {
        self.launch.door.is_confined()
    }

    /// Gives a run what it needs to reach the provider that its owner's CLI is set to, short of the settings.
    fn lend_provider(&self, run: &mut Invocation, provider: &OwnProvider) {
        run.env.extend(provider.variables.clone());
        run.helpers.clone_from(&provider.helpers);
        // Certificates and credentials.
        run.read
            .extend(provider.variables.values().map(PathBuf::from).filter(|path| path.is_absolute() && path.is_file()));
        if let Some(cloud) = provider.cloud {
            self.lend_cloud(run, cloud);
        }
    }

    /// Lets a run that signs in to a cloud have that cloud's variables, and read its files.
    fn lend_cloud(&self, run: &mut Invocation, cloud: Cloud) {
        let (prefixes, file): (&[&str], _) = match cloud {
            Cloud::Aws => (&["AWS_", "ANTHROPIC_AWS_"], self.account.owners_home().join(".aws")),
            Cloud::Azure => (&["AZURE_", "ANTHROPIC_FOUNDRY_"], self.account.owners("AZURE_CONFIG_DIR", ".azure")),
            Cloud::Google => {
                let usual = ".config/gcloud/application_default_credentials.json";
                (&["GOOGLE_APPLICATION_"], self.account.owners("GOOGLE_APPLICATION_CREDENTIALS", usual))
            }
        };
        let is_its = |name: &String| {
            name.starts_with("CLAUDE_CODE_SKIP_") || prefixes.iter().any(|prefix| name.starts_with(prefix))
        };
        run.login_variables.extend(std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(is_its));
        run.read.push(file);
    }

    fn model(&self) -> Option<&str> {
        self.launch.model.as_deref()
    }

    /// Where Tandem is. Some CLIs hide our variables from what they start, so settings repeat them, short of the token.
    fn whereabouts(&self) -> Map<String, Value> {
        let home = std::env::var("TANDEM_HOME").ok().filter(|_| !self.is_confined());
        let home = home.map(|home| ("TANDEM_HOME".to_owned(), home));
        let variables = home.into_iter().chain(self.launch.env.iter().cloned());
        let public = variables.filter(|(name, _)| name.starts_with("TANDEM_") && !name.contains("TOKEN"));
        public.map(|(name, value)| (name, value.into())).collect()
    }

    /// The bridge as an MCP server entry, with the settings that this CLI needs.
    fn bridge<const N: usize>(&self, settings: [(&str, Value); N]) -> Value {
        let mut bridge = json!({
            "command": text(&self.launch.tandem),
            "args": ["mcp", "--token-file", text(&self.launch.token_file)],
            "env": self.whereabouts(),
        });
        for (name, value) in settings {
            bridge[name] = value;
        }
        bridge
    }

    fn hook_command(&self) -> String {
        let Launch { tandem, token_file, worktree, .. } = self.launch;
        let [tandem, token_file, worktree] = [tandem, token_file, worktree].map(|path| shell_quote(&text(path)));
        let line = format!("{tandem} hook {} --token-file {token_file} --worktree {worktree}", self.client.name());
        Platform::HERE.hook_line(self.client, line)
    }

    fn hook_matcher(&self) -> String {
        self.client.edit_tools().join("|")
    }

    /// This CLI's folder for this run.
    fn folder(&self) -> PathBuf {
        self.launch.scratch.join(self.client.name())
    }

    /// Writes a file under [`Self::folder`] and returns its path.
    fn write(&self, name: &str, content: impl ToString) -> io::Result<String> {
        let path = self.folder().join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&path, content.to_string())?;
        Ok(text(&path))
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
