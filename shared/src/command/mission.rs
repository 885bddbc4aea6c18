use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// What a worker can do now.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Capacity {
    /// Unique to this worker process, and the same for all its slots.
    pub worker: String,
    pub computer: String,
    /// None while all its accounts rest. It still checks, integrates and delivers.
    pub roles: Vec<Role>,
    /// In order of preference. None means that its model is unknown, so it cannot review.
    pub models: Vec<ModelOffer>,
    /// With no `models`: it cannot tell what its missions cost.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub unpriced: bool,
    /// Other workers are connected, so this one waits longer before it retries its own failure.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub has_peers: bool,
    /// Why its last missions failed, through no fault of their tasks.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub trouble: Option<Trouble>,
    /// Only this goal's delivery, for the worker that Merge brings.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub only_deliver: Option<GoalId>,
    /// Only this task's check and its merge, for the worker that an own agent's completion brings.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub only_check: Option<TaskId>,
    /// The goals whose delivery has a worker of its own, and so goes to no other. The server fills this in.
    #[serde(skip)]
    pub spoken_for: Vec<GoalId>,
    /// Only this task's production, for a person who steps in.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub only_task: Option<TaskId>,
    /// What it confines missions with.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub sandbox: Option<Confinement>,
}

impl Capacity {
    /// It came for one delivery, check or task, and takes nothing else.
    pub fn is_on_errand(&self) -> bool {
        self.only_deliver.is_some() || self.only_check.is_some() || self.only_task.is_some()
    }
}

/// A failure of a worker's own computer, such as a full disk or a missing program.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trouble {
    pub message: String,
    pub since: Timestamp,
    /// It takes no mission before then.
    pub until: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModelOffer {
    /// As the worker knows it. A lease names it by [`model::canonical`].
    pub model: String,
    /// The tasks that it is the first choice for. None means all.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub difficulties: Vec<Difficulty>,
    /// Its account's place in the worker's fallback chain, from 0.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub account: usize,
    /// The worker cannot tell what it costs, so no budget would hold.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub unpriced: bool,
    /// It is there to judge the other models' work, so it is the last choice.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub for_reviews: bool,
}

impl ModelOffer {
    /// One model for every task.
    pub fn new(model: impl Into<String>) -> Self {
        Self { model: model.into(), difficulties: Vec::new(), account: 0, unpriced: false, for_reviews: false }
    }

    /// Lower is better. The chain's order decides, since a later account may cost money where an earlier one is paid
    /// for. Only a model that is kept for easy tasks gives way to later accounts.
    pub(crate) fn rank(&self, wanted: Difficulty) -> impl Ord + use<> {
        let misses = |difficulty| !self.difficulties.is_empty() && !self.difficulties.contains(&difficulty);
        let is_too_weak = [wanted, Difficulty::Normal, Difficulty::Hard].into_iter().all(misses);
        (self.for_reviews, is_too_weak, self.account, misses(wanted), misses(Difficulty::Hard))
    }
}

/// How a mission ended, as its worker saw it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Outcome {
    /// A clean exit. A staged report takes effect now, a release included. A producer needs that or new `work`,
    /// and any other role but the planner needs that. For [`Step::Check`] and [`Step::Trial`], the checks passed.
    Finished {
        /// The model's last words, which stand in for a producer's missing report.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        summary: Text,
        /// All of the task's work so far, if this mission added to it.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        work: Option<Box<Work>>,
    },
    /// The checks passed on `to`, which is on the lease's ref. `from` is the goal's head that it was made from or,
    /// for [`Step::Deliver`], the base's commit. For [`Step::Check`], the branch stays where it is.
    Merged {
        from: String,
        to: String,
    },
    /// Several tasks of a batch are merged, each on the one before, and the checks passed. The last commit is on the
    /// lease's ref. A rider that is not among them waits for the next mission.
    BatchMerged {
        merges: Vec<TaskMerge>,
    },
    /// A check failed, once, on these tasks of a batch together.
    BatchRed {
        tasks: Vec<TaskId>,
        receipt: ReceiptId,
    },
    /// A check failed twice on the branch, though it passes with this work until that of `rival` is there too.
    Clash {
        receipt: ReceiptId,
        rival: TaskId,
    },
    /// For [`Step::Deliver`], `against` is the commit that a fix must take in: the base's or, with `added`, the last
    /// that others pushed to the goal's branch.
    Conflict {
        files: Vec<String>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        against: Option<String>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        added: bool,
    },
    /// A check failed twice. `on_base` says that it fails without this work too.
    Red {
        receipt: ReceiptId,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        on_base: bool,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        against: Option<String>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        added: bool,
    },
    Failed {
        reason: Text,
    },
    /// No fault of the task: a usage limit, an auth error, an interruption or a shutdown. Send `SaveWork` first.
    HandedBack {
        reason: Text,
    },
}
