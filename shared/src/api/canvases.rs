use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CanvasInfo {
    pub code: String,
    pub name: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub repository: Option<String>,
    /// The address of a git remote, in place of a checkout.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub remote: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub sample: bool,
    pub seq: u64,
    pub counts: Counts,
    /// Why it takes no more commands, if its record is damaged.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub damage: Option<Damage>,
}

/// How a damaged canvas begins its refusal of each command, which waiting does not mend.
pub const DAMAGED: &str = "This canvas's record is damaged";

/// The first event of a record that cannot be trusted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Damage {
    pub seq: u64,
    pub problem: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CanvasFilter {
    /// The absolute path of a main checkout on the host.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub repository: Option<String>,
    /// The address of a git remote, in place of a checkout. Credentials in it are dropped.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub remote: Option<String>,
}

/// Makes a canvas, or finds the one that is bound to `repository` or `remote`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NewCanvas {
    /// By default the repository's folder name.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub name: Option<String>,
    /// The absolute path of a main checkout on the host.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub repository: Option<String>,
    /// The address of a git remote, in place of a checkout. Credentials in it are dropped.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub remote: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub sample: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CommandRequest {
    pub command: Command,
    /// Any unique string. Sending it again gives the first answer and changes nothing.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub request: Option<String>,
    /// The agent that sends it, if this credential has connected one.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub agent: Option<AgentId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CommandReply {
    #[serde(flatten)]
    pub reply: Reply,
    /// A view as of this event, or a later one, shows the command's effect.
    pub seq: u64,
    /// For a person's command with a `request`: what it alone changed of the values that decisions bind to.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub renewed: Vec<Renewal>,
}

/// A `revision` or a `digest` before and after one command. A decision made on top of that command binds to `to`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Renewal {
    pub id: Subject,
    pub from: String,
    pub to: String,
}

impl Renewal {
    /// For the subjects of a command's events, and their goals.
    pub fn between(before: &Canvas, after: &Canvas, events: &[Entry]) -> Vec<Self> {
        let subjects = events.iter().filter_map(|entry| entry.event.subject());
        let with_goal = |id| [Some(id), before.goal_of(id).ok().map(|goal| goal.id.into())];
        let subjects: BTreeSet<Subject> = subjects.flat_map(with_goal).flatten().collect();
        let bindings = |canvas: &Canvas, id| match id {
            Subject::Task(id) => canvas.tasks.get(&id).map(|task| [task.revision.clone(), task.digest()]),
            Subject::Goal(id) => canvas.goals.get(&id).map(|goal| [canvas.plan_revision(goal), goal.digest()]),
        };
        let of = |id| {
            let pairs = bindings(before, id)?.into_iter().zip(bindings(after, id)?);
            Some(pairs.filter(|(from, to)| from != to).map(move |(from, to)| Self { id, from, to }))
        };
        subjects.into_iter().filter_map(of).flatten().collect()
    }
}

/// What became of a request that was called off.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CalledOff {
    /// Its answer, if it came too late to be stopped.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub carried_out: Option<CommandReply>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskFilter {
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub state: Option<StateName>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub goal: Option<GoalId>,
    /// Tasks that come directly after this one.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub depends_on: Option<TaskId>,
    /// Tasks whose work includes this commit.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub commit: Option<String>,
    /// Tasks whose work was seen to change this file.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub file: Option<String>,
    /// The last task of the previous page.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub after: Option<TaskId>,
    /// Without it, every task is listed.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub limit: Option<usize>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Since {
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub since: Option<Timestamp>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Heartbeat {
    pub leases: Vec<LeaseId>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HeartbeatReply {
    /// These have ended, or are not this credential's. Send no more for them.
    pub lost: Vec<LeaseId>,
    /// How long a lease outlives its last heartbeat. Send one every third of it.
    pub lease_seconds: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SearchKind {
    Task,
    /// The messages to a goal.
    Goal,
    Memory,
    Document,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Search {
    /// Words that must all occur. Without any, the newest come first.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub query: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub kind: Option<SearchKind>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub state: Option<StateName>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub goal: Option<GoalId>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SearchHit {
    pub kind: SearchKind,
    /// A task's id, a memory's key or a document's name.
    pub id: String,
    pub title: String,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub snippet: String,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub state: Option<StateName>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub goal: Option<GoalId>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SearchResults {
    pub results: Vec<SearchHit>,
    /// Pass it to get the next page.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub cursor: Option<String>,
}
