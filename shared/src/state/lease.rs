use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Orchestrator,
    Planner,
    Producer,
    Reviewer,
    Security,
    Auditor,
}

impl Role {
    pub const ALL: [Self; 6] =
        [Self::Orchestrator, Self::Planner, Self::Producer, Self::Reviewer, Self::Security, Self::Auditor];

    /// It reports with `review_submit`.
    pub fn reviews(self) -> bool {
        !matches!(self, Self::Planner | Self::Producer)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&json_name(self))
    }
}

impl std::str::FromStr for Role {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        Self::ALL
            .into_iter()
            .find(|role| role.to_string().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| Refusal::invalid(format!("A role is one of {}.", crate::text::listed(Self::ALL))))
    }
}

/// One kind of leased work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Do a task.
    Produce,
    /// Run the checks on a task's work before anyone reviews it.
    Check,
    Review,
    Secure,
    /// Put a task's dispute to the person.
    Frame,
    /// Merge a task onto its goal's branch and check the result.
    Integrate,
    /// Take a task's merges off the branch again and check the result.
    Revert,
    /// Run `setup` and the canvas's check on a goal's base.
    Trial,
    Plan,
    /// Judge a plan, under the `reviewer` gate.
    JudgePlan,
    /// Run every proof again on a finished goal.
    Prove,
    Audit,
    /// Judge a finished goal against its brief.
    Assess,
    /// Bring the base into a finished goal and check the result.
    Deliver,
}

impl Step {
    /// The steps that launch a model.
    pub const PLAYED: [Self; 8] = [
        Self::Plan,
        Self::JudgePlan,
        Self::Produce,
        Self::Review,
        Self::Secure,
        Self::Frame,
        Self::Audit,
        Self::Assess,
    ];

    /// The role that a model plays in it. Steps without one are code, and every worker takes them.
    pub fn role(self) -> Option<Role> {
        match self {
            Self::Produce => Some(Role::Producer),
            Self::Review | Self::JudgePlan => Some(Role::Reviewer),
            Self::Secure => Some(Role::Security),
            Self::Plan => Some(Role::Planner),
            Self::Audit => Some(Role::Auditor),
            Self::Frame | Self::Assess => Some(Role::Orchestrator),
            Self::Check | Self::Integrate | Self::Revert | Self::Trial | Self::Prove | Self::Deliver => None,
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&json_name(self))
    }
}

/// The terms on which a lease was granted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Grant {
    pub id: LeaseId,
    pub subject: Subject,
    pub step: Step,
    /// Canonical, as declared at launch.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub model: Option<String>,
    /// The id of the worker that launched it. An agent's own claim has none.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub worker: Option<String>,
    /// How long it outlives a renewal. Nothing means heartbeats and the server's own term.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub ttl_seconds: Option<u32>,
    /// What its worker confines it with.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub sandbox: Option<Confinement>,
    /// For [`Step::Integrate`], the tasks that are merged after its subject and checked with it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub riders: Vec<TaskId>,
}

/// A hold on one mission. Its deadline is the server's business, since heartbeats are not events.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Lease {
    pub grant: Grant,
    pub holder: Arc<Actor>,
    pub since: Timestamp,
    /// The event that granted it.
    pub seq: u64,
    /// The task's revision that the holder knows of.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub revision: String,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub untold: Untold,
    /// The messages that its worker has taken to pass on, and that no reply is to carry.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub relayed: Vec<MessageId>,
    /// The commit that it is about: the task's work, or the goal's head.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub commit: Option<String>,
    /// The proposed tasks that a plan's judge was shown, or the tasks of a batch, with their revisions.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub shown: Vec<(TaskId, String)>,
    /// What the launched model handed in. It counts once the worker finishes the mission.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub report: Option<Report>,
    /// Its model has proposed a plan.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub proposed: bool,
    /// Its model has explained the plan, which is a whole report where there is nothing to add.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub explained: bool,
    /// What its worker has reported so far.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub cost: Cost,
    /// Canonical: the model that has answered, where its worker knows.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub observed_model: Option<String>,
}

/// What people have said since a lease's holder was last told.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Untold {
    /// Why its task was amended.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reasons: Vec<Text>,
    /// The dependencies that were sent back under a producer.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub sent_back: Vec<TaskId>,
}

impl Lease {
    /// The actor behind this mission's credential.
    pub fn mission_actor(&self) -> Actor {
        let id = self.grant.id;
        let role = self.grant.step.role().map_or_else(|| self.grant.step.to_string(), |role| role.to_string());
        let actor =
            Actor::new(Rights::Mission(id), &format!("mission-{id}"), &format!("{role} on {}", self.holder.name));
        Actor { person: self.holder.person.clone(), account: self.holder.account.clone(), ..actor }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    Completion(Completion),
    Review(Review),
    Release {
        how: ReleaseKind,
        reason: Text,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        options: Vec<Text>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Finished,
    /// A conflict or a failed check, which is no fault of the mission.
    Blocked,
    Failed,
    HandedBack,
    Question,
    Expired,
    /// A person or a restore ended it.
    Revoked,
}

impl Ending {
    pub const ALL: [Self; 7] =
        [Self::Finished, Self::Blocked, Self::Failed, Self::HandedBack, Self::Question, Self::Expired, Self::Revoked];
}

/// What a launch leaves behind, as its worker reports it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trace {
    /// The model that was observed, where it differs from the one declared or none was.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub cost: Cost,
    /// SHA-256 of the mission's exact input, which the server keeps.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub input: Option<String>,
    /// SHA-256 of its transcript.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub transcript: Option<String>,
}

/// What confined a mission's processes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Confinement {
    Bubblewrap,
    Landlock,
    Seatbelt,
    /// Its computer's owner did without a sandbox, or a person worked at their terminal.
    None,
}

impl fmt::Display for Confinement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Bubblewrap => "bubblewrap",
            Self::Landlock => "Landlock",
            Self::Seatbelt => "Seatbelt",
            Self::None => "no sandbox",
        })
    }
}

/// A lease that has ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PastMission {
    pub lease: LeaseId,
    pub step: Step,
    pub holder: Arc<Actor>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub worker: Option<String>,
    /// Canonical: as observed, or else as declared.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub model: Option<String>,
    pub since: Timestamp,
    pub until: Timestamp,
    pub ending: Ending,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reason: Text,
    /// It left work behind, so its model is one of the task's producers.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub produced: bool,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub cost: Cost,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub input: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub transcript: Option<String>,
    /// Nothing if no worker ran it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub sandbox: Option<Confinement>,
}
