//! What a worker and the server say to each other besides commands, and a mission's log.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fleet::WorkerStatus;
use super::git::Conflict;
use crate::view::MissionView;
use crate::{GoalId, LeaseId, Message, MessageId, Run, Text};

/// The most that is kept of a mission's input or transcript.
pub const PAPER_BYTES: usize = 4 << 20;
/// The most that is kept of a mission's log.
pub const LOG_BYTES: usize = 2 << 20;

/// A worker's one standing request. It is the worker's presence and its leases' heartbeat, it changes nothing on the
/// record, and it is answered once there is [`News`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Watch {
    pub status: WorkerStatus,
    pub missions: Vec<Watched>,
    /// It has a free slot.
    pub wants_offer: bool,
    /// It would exit if nothing is to come.
    pub wants_idle: bool,
    /// It has worktrees to remove once no goal is running.
    pub wants_tidy: bool,
    /// The last [`News::unpriced`] that it heard.
    #[serde(default)]
    pub unpriced: Option<GoalId>,
    /// The agents' sessions that it keeps.
    #[serde(default)]
    pub sessions: Vec<SessionGroup>,
}

/// The sessions of one goal's agents that began between the same two redactions.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SessionGroup {
    pub goal: GoalId,
    pub redactions: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Watched {
    pub lease: LeaseId,
    /// It was told to stop already.
    pub stopping: bool,
    /// The number of the last request for evidence that it was given.
    pub evidence_seen: u64,
}

/// All of it is empty when the only news is that a heartbeat is due.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct News {
    /// `StartMission` would give it something, if no other worker is quicker.
    pub offer: bool,
    /// For [`Capacity::has_peers`](crate::Capacity).
    pub has_peers: bool,
    pub idle: bool,
    pub tidy: bool,
    /// A goal whose budget keeps a mission from it, since the model has no price.
    #[serde(default)]
    pub unpriced: Option<GoalId>,
    /// Those of its sessions to remove: their goal has ended, or they may hold a text that has been redacted.
    #[serde(default)]
    pub spent_sessions: Vec<SessionGroup>,
    pub stops: Vec<Stop>,
    pub evidence: Vec<EvidenceRequest>,
}

/// A mission is to stop: its lease has ended, or a person interrupted it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stop {
    pub lease: LeaseId,
    pub reason: String,
}

/// A person's message, for a worker to pass on to its running model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Relay {
    pub id: MessageId,
    pub from: String,
    pub text: Text,
}

impl From<&Message> for Relay {
    fn from(message: &Message) -> Self {
        Self { id: message.id, from: message.by.to_string(), text: message.text.clone() }
    }
}

impl Relay {
    /// As the model is to read it.
    pub fn worded(&self) -> String {
        format!(
            "A message from {}, who directs this work. Answer it in a sentence or two, act on it, and go on with your \
             mission. If it changes a report that you have made, report again.\n\n{}",
            self.from, self.text
        )
    }
}

/// A command that a mission's model asks its worker to run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EvidenceRequest {
    pub lease: LeaseId,
    pub number: u64,
    pub command: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EvidenceAnswer {
    pub number: u64,
    pub run: Run,
}

/// Asks for a run that has passed on this [`RunBasis`](crate::RunBasis).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PassQuery {
    pub digest: String,
    /// Only one from cold will do.
    #[serde(default)]
    pub cold: bool,
    /// Only one from this place will do.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub place: Option<String>,
}

/// All that a lease's holder needs to carry out its mission.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Assignment {
    pub view: MissionView,
    pub briefing: String,
    /// The documents that the task and its dependencies deliver, by name.
    pub documents: BTreeMap<String, String>,
    /// The mission's own credential, for a step that launches a model.
    pub token: Option<String>,
    /// The project's checkout on the host.
    pub repository: Option<String>,
    /// The project's tags on the goal's history, each with the id of its object, which can be fetched.
    pub tags: BTreeMap<String, String>,
    /// For a delivery: the hash of the record's last event.
    pub record_head: Option<String>,
    /// For a delivery: the id and title of each task on the branch.
    pub delivered: Vec<String>,
    /// For a judge: the task's change or the goal's, as a patch.
    #[serde(default)]
    pub change: Option<String>,
    /// Those that a producer is to resolve, or that the work under review resolved.
    #[serde(default)]
    pub conflicts: Vec<Conflict>,
    /// For a planner and a plan's judge.
    #[serde(default)]
    pub other_work: Vec<super::git::OtherWork>,
}

/// Lines of a mission's log, the first of which is line `from`, counted from 0.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LogLines {
    pub from: u64,
    pub lines: Vec<String>,
    /// In an answer: the mission is still running, so ask again from the next line.
    #[serde(default)]
    pub live: bool,
}

/// A mission's exact input or its transcript.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Paper {
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Kept {
    pub sha256: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LogQuery {
    /// The first line wanted, counted from 0.
    #[serde(default)]
    pub from: u64,
}
