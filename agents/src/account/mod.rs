//! Accounts: which agent to launch, on which model, and what pays for it.

mod agent;
mod credential;
mod list;
mod own_provider;
mod own_settings;
mod run;
mod tool_servers;

use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::sync::OnceLock;

use local::config::AccountEntry;
pub use local::config::{Models, Price};
use local::find_program;
use shared::Difficulty;

pub use self::agent::AgentKind;
pub use self::list::Accounts;
pub(crate) use self::own_provider::{Cloud, OwnProvider};
pub(crate) use self::own_settings::{json_file, overlay};
pub(crate) use self::tool_servers::{ToolServer, Transport};

/// An agent, with the settings of its `[[accounts]]` entry.
#[derive(Clone, Debug, PartialEq)]
pub struct Account {
    pub agent: AgentKind,
    entry: AccountEntry,
    /// Where all the accounts of this computer keep their keys.
    key_variables: Vec<String>,
    /// Read once, so that a worker goes on offering the model that it began with.
    owners_model: OnceLock<Option<String>>,
}

impl Deref for Account {
    type Target = AccountEntry;

    fn deref(&self) -> &AccountEntry {
        &self.entry
    }
}

impl DerefMut for Account {
    fn deref_mut(&mut self) -> &mut AccountEntry {
        &mut self.entry
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum AccountError {
    #[error("There is no agent or account called {name:?}. {advice}")]
    UnknownAgent { name: String, advice: String },
}

impl Account {
    /// The agent with all its defaults.
    pub fn new(agent: AgentKind) -> Self {
        Self { agent, entry: AccountEntry::default(), key_variables: Vec::new(), owners_model: OnceLock::new() }
    }

    /// What `--command` runs.
    pub fn command(command: impl Into<String>) -> Self {
        let entry = AccountEntry { command: Some(command.into()), ..AccountEntry::default() };
        Self { entry, ..Self::new(AgentKind::Command) }
    }

    /// What `--model` does: one model for every difficulty.
    pub fn with_model(self, model: impl Into<String>) -> Self {
        Self { entry: AccountEntry { model: Some(model.into()), models: Models::default(), ..self.entry }, ..self }
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(self.agent.name())
    }

    /// The model for a task of this difficulty. Only a command can have none.
    pub fn model(&self, difficulty: Difficulty) -> Option<&str> {
        let chosen = match difficulty {
            Difficulty::Easy => &self.models.easy,
            Difficulty::Normal => &self.models.normal,
            Difficulty::Hard => &self.models.hard,
        };
        let named = chosen.as_deref().or(self.model.as_deref());
        let owners = || self.owners_model.get_or_init(|| self.owners_model()).as_deref();
        named.or(self.agent.model(difficulty)).or(self.models.normal.as_deref()).or_else(owners)
    }

    /// Every model that this account offers, the one for normal tasks first.
    pub fn offered_models(&self) -> Vec<&str> {
        let mut offered = Vec::new();
        for difficulty in [Difficulty::Normal, Difficulty::Hard, Difficulty::Easy] {
            offered.extend(self.model(difficulty).filter(|model| !offered.contains(model)));
        }
        offered.extend(self.review_model.as_deref().filter(|model| !offered.is_empty() && !offered.contains(model)));
        offered
    }

    /// The setting that its kind of agent cannot do without, if that is missing.
    fn missing_setting(&self) -> Option<&'static str> {
        match self.agent {
            AgentKind::Command => {
                self.command.as_deref().is_none_or(|line| line.trim().is_empty()).then_some("command")
            }
            AgentKind::OpenAiCompatible if self.base_url.is_none() => Some("base_url"),
            AgentKind::Acp if self.program.is_none() => Some("program"),
            // Nothing else says which variable its agent takes the key from.
            AgentKind::Acp if self.key_file.is_some() && self.key_env.is_none() => Some("key_env"),
            _ => self.model(Difficulty::Normal).is_none().then_some("model"),
        }
    }

    /// What it says that its kind of agent would pay no heed to.
    fn unfit_setting(&self) -> Option<&'static str> {
        let is_bare = |model: &&str| !model.contains('/');
        match self.agent {
            AgentKind::Acp if self.base_url.is_some() => {
                Some("An acp agent takes no `base_url`. Give it the address in `env` or `args`")
            }
            AgentKind::Acp if self.price.is_some() => {
                Some("An acp agent's tokens are not counted. In place of `price`, set `price_per_mission`")
            }
            AgentKind::Acp => None,
            _ if !self.login.is_empty() => Some("Only an acp agent takes `login`. Remove that"),
            AgentKind::OpenCode if self.base_url.is_none() && self.offered_models().iter().any(is_bare) => {
                Some("OpenCode needs each model as `provider/model`, the way `opencode models` lists it. Write it so")
            }
            _ => None,
        }
    }

    /// Says why a launch could not start, without starting one: a mistake in its entry, or a missing program or key.
    pub fn readiness(&self) -> Result<(), String> {
        if let Some(mistake) = self.mistake() {
            return Err(format!("Its entry in {mistake}"));
        }
        if let Some(setting) = self.missing_setting() {
            let name = self.name();
            return Err(format!("The account {name:?} needs a `{setting}`. Set it under [[accounts]] in config.toml."));
        }
        if let Some(advice) = self.unfit_setting() {
            return Err(format!("{advice} under [[accounts]] in config.toml."));
        }
        if self.agent.is_cli() {
            self.find_program()?;
        }
        self.tool_servers()?;
        self.key().map(drop)
    }

    pub(crate) fn find_program(&self) -> Result<PathBuf, String> {
        let program = self.program.clone().unwrap_or_else(|| self.agent.program().unwrap_or_default().into());
        find_program(&program).ok_or_else(|| {
            format!("{} was not found. Install it, or set this account's `program` in config.toml.", program.display())
        })
    }

    pub(crate) fn url(&self) -> Option<&str> {
        self.base_url.as_deref().or(self.agent.base_url()).map(|url| url.trim_end_matches('/'))
    }

    fn key_variable(&self) -> Option<&str> {
        self.key_env.as_deref().or(self.agent.key_env())
    }

    /// The variables that an agent must not inherit. Claude Code, for one, would bill a fallback's key and not its login.
    pub fn hidden_variables(&self) -> Vec<String> {
        self.key_variables.iter().cloned().chain(self.secret_variables()).collect()
    }

    /// Where its key is, and its MCP servers' secrets.
    fn secret_variables(&self) -> impl Iterator<Item = String> {
        let of_servers = self.mcp_servers.iter().flat_map(|server| server.secret_variables().cloned());
        self.key_variable().map(String::from).into_iter().chain(of_servers)
    }

    /// A variable as the agent would see it.
    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        self.env.get(name).cloned().or_else(|| std::env::var(name).ok()).filter(|value| !value.is_empty())
    }

    pub(crate) fn owners_home(&self) -> PathBuf {
        self.variable("HOME").map(PathBuf::from).or_else(std::env::home_dir).unwrap_or_default()
    }

    /// The owner's folder for a CLI, which this variable may have moved.
    pub(crate) fn owners(&self, variable: &str, name: &str) -> PathBuf {
        self.variable(variable).map_or_else(|| self.owners_home().join(name), PathBuf::from)
    }

    fn key(&self) -> Result<Option<String>, String> {
        let key = match (&self.key_file, self.key_variable()) {
            (Some(file), _) => {
                let home = file.strip_prefix("~").ok().zip(std::env::home_dir());
                let path = home.map_or_else(|| file.clone(), |(rest, home)| home.join(rest));
                // Not by its path, which is the key itself if that was pasted there.
                std::fs::read_to_string(path)
                    .map_err(|error| format!("Cannot read the file that `key_file` names in config.toml: {error}."))?
            }
            (None, Some(name)) => self.variable(name).ok_or_else(|| {
                let name = if may_be_a_key(name) { "the variable that `key_env` names in config.toml" } else { name };
                format!("Set {name} to the API key, then start the worker again.")
            })?,
            (None, None) => return Ok(None),
        };
        Ok(Some(key.trim().to_owned()))
    }
}

/// Some providers' keys pass for a variable's name, but for their small letters or their length.
fn may_be_a_key(name: &str) -> bool {
    name.contains(char::is_lowercase) || name.split('_').any(|word| word.len() > 15)
}
