use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// What the person wants. Every mission gets it verbatim, and only a person revises it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Brief {
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub intent: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub outcome: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub constraints: Vec<Text>,
}

/// Who approves a goal's tasks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    #[default]
    Human,
    Reviewer,
    Policy,
}

/// How a goal is run. Only a person sets it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Policy {
    pub gate: Gate,
    /// Another model reviews each task.
    pub review: bool,
    /// Where no other model can, the one that did the work reviews it in a fresh context. That is never `reviewed`.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub same_model: bool,
    /// A security review follows for a risky change.
    pub security: bool,
    /// The auditor challenges the whole goal before it closes.
    pub audit: bool,
    /// The orchestrator judges the result against the brief, and puts disputes to the person.
    pub orchestrate: bool,
    /// Each result waits for a person.
    pub accept: bool,
    /// The goal pauses once it has cost this much, in US cents.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub budget_cents: Option<u64>,
    /// The model for a role. Without one, a worker chooses.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub models: BTreeMap<Role, String>,
    /// The branch to start from and deliver to. By default the canvas's.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub base: Option<String>,
    /// In place of `base`: the goal whose branch it builds on, and after which it goes to that goal's base.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub after: Option<GoalId>,
    /// The folder of the repository that missions start in.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub folder: Option<String>,
    /// Files that specify the goal. A change to one flags its open tasks.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub specs: Vec<String>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            gate: Gate::Human,
            review: true,
            same_model: false,
            security: true,
            audit: false,
            orchestrate: false,
            accept: false,
            budget_cents: None,
            models: BTreeMap::new(),
            base: None,
            after: None,
            folder: None,
            specs: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum GoalState {
    Open,
    Merged,
    Closed,
    Cancelled,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pause {
    Person,
    Budget,
}

/// The goal's branch, `tandem/G-3`. The ref in git is a projection of `head`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Branch {
    /// The name of the branch that it started from, or was moved to.
    pub base: String,
    pub start: String,
    pub head: String,
}

/// Whether a goal's base has yet to be tried.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trial {
    /// Beside its first missions.
    #[default]
    First,
    /// Before any more producers, since the base was taken in anew.
    Again,
    Over,
}

/// How far a goal has come since Merge was pressed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Delivery {
    /// A worker is to bring in the base and check the result.
    Requested,
    /// `commit` is checked and contains `base`. The server is to land it.
    Prepared {
        commit: String,
        base: String,
    },
    /// `commit` is on the remote, where someone else merges it.
    Published {
        commit: String,
        base: String,
    },
    Landed {
        commit: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PullRequest {
    pub number: u64,
    pub url: String,
    pub open: bool,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub checks: Vec<PullCheck>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PullCheck {
    pub name: Text,
    /// Nothing while it runs.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub passed: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Goal {
    pub id: GoalId,
    pub title: Text,
    pub brief: Brief,
    pub policy: Policy,
    pub state: GoalState,
    pub created_at: Timestamp,
    pub created_by: Arc<Actor>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub ended_at: Option<Timestamp>,
    /// It was a schedule's run, and had nothing to do.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub ended_quietly: bool,
    /// Workers take its missions.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub running: bool,
    /// A planner writes its plan, and revises it after a rejection.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub governed: bool,
    /// A [`JobOrder`] made it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub job: bool,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub paused: Option<Pause>,
    /// Why its own steps wait for a person. Its tasks go on.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub need: Option<Need>,
    /// When a plan was last asked for, and the event that asked.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub plan_wanted: Option<(Timestamp, u64)>,
    /// Plans in a row that the reviewer's gate turned down.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub plan_rounds: u8,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub planning: Planning,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub branch: Option<Branch>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub trial: Trial,
    /// A person asked for new runs, so its missions reuse no pass up to this receipt.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub rechecks_after: Option<ReceiptId>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub suspects: Suspects,
    /// Each commit of a base that it was built or delivered on. Nothing in their history is its own.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub bases: Vec<String>,
    /// It was given another base, which its branch has yet to take in.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub moving: bool,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub footing: Option<Footing>,
    /// It has or has had a footing.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub was_stacked: bool,
    /// Once it has stood on unmerged work, the commit of a base that is beneath all of that.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub trusted: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub delivery: Option<Delivery>,
    /// The last head of its branch that someone else had brought into the base.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub found_on_base: Option<Landing>,
    /// The head that the last prepared delivery was made from.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub delivered_head: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub pull_request: Option<PullRequest>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub issue: Option<Issue>,
    /// The git blob last seen of each spec file.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub specs: BTreeMap<String, String>,
    /// The hash of its closeout, once written.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub closeout: Option<String>,
    /// The last event that changed its result or its brief. An older judgement is void.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub changed: u64,
    /// Of its ended missions and its tasks'. [`Canvas::cost_of_goal`] adds the running ones.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub cost: Cost,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub source: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub trail: Trail,
}

impl Goal {
    pub fn is_open(&self) -> bool {
        self.state == GoalState::Open
    }

    /// Whether a pause keeps this step from starting. A spent budget holds only the steps that cost something.
    pub fn holds_back(&self, step: Step) -> bool {
        match self.paused {
            Some(Pause::Person) => step != Step::Deliver,
            Some(Pause::Budget) => step.role().is_some(),
            None => false,
        }
    }

    /// It was cancelled, or closed with its branch unmerged.
    pub fn was_dropped(&self) -> bool {
        self.state == GoalState::Cancelled
            || self.state == GoalState::Closed && self.branch.is_some() && !self.ended_quietly
    }

    /// The orchestrator's or the auditor's latest word on the goal as it is now.
    pub fn summing_up(&self) -> Option<&Judgement> {
        let sums_up =
            |review: &&Judgement| matches!(review.step, Step::Assess | Step::Audit) && review.seq > self.changed;
        self.trail.reviews.iter().rfind(sums_up)
    }

    /// The server is to start its branch, and tell with [`Observation::BranchStarted`].
    pub fn needs_branch(&self) -> bool {
        self.is_open() && (self.running || self.is_being_delivered()) && self.branch.is_none() && self.need.is_none()
    }

    /// The server is to bring its branch to a new base, and tell with [`Observation::BaseFollowed`].
    pub fn follows_base(&self) -> bool {
        self.is_open() && self.moving && self.need.is_none()
    }

    /// Merge was pressed, and has yet to succeed or fail.
    pub fn is_being_delivered(&self) -> bool {
        matches!(self.delivery, Some(Delivery::Requested | Delivery::Prepared { .. }))
    }

    /// Its trial failed, and a person has yet to say what follows.
    pub fn has_red_base(&self) -> bool {
        self.need.as_ref().is_some_and(|need| need.cause == Cause::RedBase)
            && self.trail.missions.last().is_some_and(|mission| mission.step == Step::Trial)
    }

    /// The hash of all that a person's ruling on this goal rests on.
    pub fn digest(&self) -> String {
        let head = self.branch.as_ref().map(|branch| &branch.head);
        let rests_on = (&self.brief, self.state, head, self.changed, &self.need, &self.trail.findings);
        // A merge that was decided before a send-back must not pass over it.
        match self.planning.reply.as_ref().filter(|_| self.is_being_revised()) {
            Some(reply) => crate::text::fingerprint(&(rests_on, reply)),
            None => crate::text::fingerprint(&rests_on),
        }
    }

    pub fn terms(&self) -> GoalTerms {
        GoalTerms { title: self.title.clone(), brief: self.brief.clone(), policy: self.policy.clone() }
    }
}
