use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// What has happened to a task or a goal, oldest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trail {
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub lease: Option<LeaseId>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub attempts: Attempts,
    /// What the present work has passed, or was excused from. New work starts it afresh.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub cleared: Vec<Hurdle>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub missions: Vec<PastMission>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub notes: Vec<Note>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub messages: Vec<Message>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub receipts: Vec<Receipt>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reviews: Vec<Judgement>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub findings: Vec<Finding>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub decisions: Vec<Decision>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub residuals: Vec<Residual>,
}

impl Trail {
    pub fn open_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.status.is_open())
    }

    /// The decisions with a reason that was neither undone nor reworded, oldest first.
    pub fn reasons(&self) -> Vec<&Decision> {
        let mut standing = self.standing_decisions();
        standing.retain(|decision| !decision.reason.is_empty());
        standing
    }

    /// As [`Self::reasons`], and those without one too.
    pub(crate) fn standing_decisions(&self) -> Vec<&Decision> {
        use DecisionKind::*;
        let mut standing: Vec<&Decision> = Vec::new();
        for decision in &self.decisions {
            let on_same = |earlier: &Decision, kind| earlier.kind == kind && earlier.shown == decision.shown;
            let replaced = match (decision.kind, decision.undoes) {
                (Undone, Some(Amended)) => standing.iter().rposition(|earlier| on_same(earlier, Amended)),
                (Undone, Some(kind)) => standing.iter().rposition(|earlier| earlier.kind == kind),
                // 0.1.0 took back whatever came last, and an amendment by making another.
                (Undone, None) => match standing.last().map(|last| last.kind) {
                    Some(SentBack | Rejected) => standing.len().checked_sub(1),
                    Some(Amended) => standing.len().checked_sub(2),
                    _ => None,
                },
                (Rejected, _) => standing.iter().rposition(|earlier| on_same(earlier, Rejected)),
                _ => None,
            };
            if let Some(place) = replaced {
                standing.remove(place);
            }
            standing.push(decision);
        }
        standing
    }

    /// The missions that wrote some of the work.
    pub fn producers(&self) -> impl Iterator<Item = &PastMission> {
        self.missions.iter().filter(|mission| mission.produced)
    }
}

/// What stands between finished work and its branch, in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Hurdle {
    Check,
    Review,
    Security,
    Acceptance,
    Audit,
    Assessment,
    /// Cleared only by a waiver: the work merges though its checks fail.
    GreenChecks,
    /// Cleared only by a person: the goal merges though the task's proof no longer passes.
    Proof,
}

impl Hurdle {
    /// The judgement that a reviewing step gives.
    pub(crate) fn cleared_by(step: Step) -> Option<Self> {
        [Self::Review, Self::Security, Self::Audit, Self::Assessment]
            .into_iter()
            .find(|hurdle| hurdle.step() == Some(step))
    }

    /// The step that clears it, if a mission does.
    pub fn step(self) -> Option<Step> {
        match self {
            Self::Check => Some(Step::Check),
            Self::Review => Some(Step::Review),
            Self::Security => Some(Step::Secure),
            Self::Audit => Some(Step::Audit),
            Self::Assessment => Some(Step::Assess),
            Self::Acceptance | Self::GreenChecks | Self::Proof => None,
        }
    }
}

/// The counts that lead to `needs_you`. A person's ruling resets them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attempts {
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub failures: u8,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub expiries: u8,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub rounds: u8,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    pub kind: NoteKind,
    pub at: Timestamp,
    pub by: Arc<str>,
    pub text: Text,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    Progress,
    /// A result that arrived after its lease had ended.
    Late,
    /// Why the task came back as a fix: the files in conflict, or a check's output.
    Fix,
    /// What a planner or the orchestrator told the person.
    Summary,
}

/// Something that Tandem itself observed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub id: ReceiptId,
    pub at: Timestamp,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub lease: Option<LeaseId>,
    #[serde(flatten)]
    pub fact: Fact,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Fact {
    Commit(CommitFacts),
    /// The task's or the canvas's check.
    Check(Run),
    Setup(Run),
    /// A command that a mission asked its worker to run.
    Evidence(Run),
    Proof(Box<ProofRun>),
    /// An ancestry check found `commit` in `branch`.
    Merged {
        commit: String,
        branch: String,
    },
}

impl Fact {
    pub fn run(&self) -> Option<&Run> {
        match self {
            Self::Check(run) | Self::Setup(run) | Self::Evidence(run) => Some(run),
            Self::Proof(it) => Some(&it.run),
            Self::Commit(_) | Self::Merged { .. } => None,
        }
    }

    pub(crate) fn run_mut(&mut self) -> Option<&mut Run> {
        match self {
            Self::Check(run) | Self::Setup(run) | Self::Evidence(run) => Some(run),
            Self::Proof(it) => Some(&mut it.run),
            Self::Commit(_) | Self::Merged { .. } => None,
        }
    }

    pub fn passed(&self) -> bool {
        match self {
            Self::Commit(facts) => facts.exists && facts.names_task && facts.outside.is_empty(),
            Self::Check(run) | Self::Setup(run) | Self::Evidence(run) => run.passed(),
            Self::Proof(it) => it.run.passed(),
            Self::Merged { .. } => true,
        }
    }
}

/// What the server found when it looked a claimed commit up.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CommitFacts {
    /// The full hash, if it exists.
    pub commit: String,
    pub exists: bool,
    /// Its message carries the task's id.
    pub names_task: bool,
    /// This and the next two are as in [`Work`].
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub base: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub commits: Vec<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub merged: Option<String>,
    /// Earlier commits that do not name the task, and are merged as its own.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub unnamed: Vec<String>,
    /// Commits under it that no task has handed in, and that do not reach the goal's branch.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub left_out: Vec<String>,
    /// The base branch, if the commit is on it already.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub on_base: Option<String>,
    /// Why no worker can have it, where the task has a check to run.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub out_of_reach: Option<Text>,
    /// Every path that the task's commits change.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub files: Vec<String>,
    /// Those outside the task's files. The rules fill this in.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub outside: Vec<String>,
    /// Test files that it deletes, or in which it skips or removes tests, or changes assertions.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub weakened_tests: Vec<String>,
    /// It changes a file that agents' instructions or settings link to, import or run, or one of those themselves.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub steers_agents: bool,
}

/// One run of a command by a worker.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    pub command: Text,
    pub commit: String,
    /// Nothing if it was killed or ran out of time.
    #[serde(default)]
    pub exit_code: Option<i32>,
    pub duration_ms: u64,
    /// The end of its output.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub output: Text,
    /// It failed, and then passed on the same commit.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub flaky: bool,
    /// What a later run must share with it to be spared. The board has no use for it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    #[cfg_attr(target_arch = "wasm32", serde(skip))]
    pub basis: Option<Box<RunBasis>>,
    /// Nothing ran for this receipt. The result and the output are those of an earlier run on the same basis.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reused: Option<Box<RunOrigin>>,
}

/// What a person, or a gate that a person chose, ruled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    pub kind: DecisionKind,
    pub at: Timestamp,
    pub by: Arc<str>,
    /// What an undo took back.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub undoes: Option<DecisionKind>,
    /// What `reason` answers.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub question: Option<Text>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reason: Text,
    /// The revision or digest of what was shown.
    pub shown: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecisionKind {
    Approved,
    Rejected,
    Amended,
    Undone,
    SentBack,
    Retried,
    Answered,
    Cancelled,
    Accepted,
    ProofAccepted,
    Waived,
    Upheld,
    Unlocked,
    TakenOver,
    Reverted,
    Dismissed,
    Merge,
    Closed,
}

impl DecisionKind {
    /// As in "undid the approval".
    pub fn noun(self) -> &'static str {
        match self {
            Self::Approved => "approval",
            Self::Rejected => "rejection",
            Self::Amended => "amendment",
            Self::SentBack => "send-back",
            Self::Cancelled => "cancellation",
            Self::TakenOver => "takeover",
            Self::Reverted => "revert",
            _ => "such decision",
        }
    }
}

/// Something left open, knowingly.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Residual {
    pub id: ResidualId,
    pub text: Text,
    pub by: Arc<str>,
    /// The task that was made of it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub task: Option<TaskId>,
}
