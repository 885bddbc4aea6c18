//! What an adapter is given.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use local::Redactor;
use local::process::Door;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{Mailbox, Resumption, Usage};

/// One run of an agent.
#[derive(Clone)]
pub struct Launch {
    pub worktree: PathBuf,
    /// Every process of the run is started through it.
    pub door: Door,
    /// Blanks all that the run reports. It learns the account's own keys.
    pub redactor: Redactor,
    pub prompt: String,
    /// The session in which `prompt` is the next message. Without one, the agent begins a new one.
    pub resume: Option<Resumption>,
    /// A new folder, out of the agent's reach, in which to keep the session once the run has ended.
    pub keep_in: Option<PathBuf>,
    pub mailbox: Mailbox,
    /// Takes the agent's edit and shell tools away. A `--command` cannot be held to it.
    pub read_only: bool,
    /// Usually [`Account::model`](crate::Account::model). `None` leaves the choice to the agent.
    pub model: Option<String>,
    /// The `tandem` program, which agents start as their MCP bridge and their edit hook.
    pub tandem: PathBuf,
    /// Holds the mission's credential, for the bridge and the hook.
    pub token_file: PathBuf,
    /// Added to the worker's own environment: `TANDEM_TASK`, `TANDEM_ROLE`, `TANDEM_URL`, `TANDEM_TOKEN` and so on.
    pub env: Vec<(String, String)>,
    /// A private folder outside the worktree for this run's settings. The caller removes it afterwards.
    pub scratch: PathBuf,
    pub time_limit: Duration,
    pub cancel: CancellationToken,
    pub sink: Arc<dyn Sink>,
    /// Stands in for the bridge and the hook where there is no CLI to start them.
    pub tools: Arc<dyn MissionTools>,
}

/// Receives a run's output as it happens, one line a call, with keys blanked. Must not block.
pub trait Sink: Send + Sync {
    /// A short line for a person, free of control characters.
    fn log(&self, line: &str);
    /// A line of the raw transcript.
    fn transcript(&self, line: &str);
}

/// Hears what a run has used, as it goes.
pub trait Meter: Send + Sync {
    /// Takes the total so far and the model that has answered, and says whether the run may ask for more.
    fn allows<'a>(&'a self, usage: Usage, model: Option<&'a str>) -> BoxFuture<'a, bool>;

    /// Whether the run has made its report. An ACP agent ends its turn in the same way with one and without.
    fn has_reported(&self) -> BoxFuture<'_, bool>;
}

/// Tandem's side of a mission, for the direct API loop.
pub trait MissionTools: Send + Sync {
    /// The MCP tools that the mission's credential sees.
    fn list(&self) -> BoxFuture<'_, Result<Vec<ToolSpec>, String>>;
    fn call<'a>(&'a self, name: &'a str, arguments: Value) -> BoxFuture<'a, ToolAnswer>;
    /// Asks the edit hook's question about a repository-relative path. The error is shown to the model.
    fn may_edit<'a>(&'a self, path: &'a str) -> BoxFuture<'a, Result<(), String>>;
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

/// A tool's answer or its refusal. Either is text for the model.
pub type ToolAnswer = Result<String, String>;
