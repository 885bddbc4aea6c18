use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::fingerprint;
use crate::*;

/// What a person approves. Its hash is the task's revision.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spec {
    pub title: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub done_when: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub body: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub files: Vec<LockPath>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub depends_on: Vec<TaskId>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub check: Option<Text>,
}

impl Spec {
    pub fn revision(&self) -> String {
        fingerprint(&(&self.title, &self.done_when, &self.body, &self.files, &self.depends_on, &self.check))
    }

    /// The names of the fields that differ.
    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        let fields = [
            ("title", self.title != other.title),
            ("done_when", self.done_when != other.done_when),
            ("body", self.body != other.body),
            ("files", self.files != other.files),
            ("depends_on", self.depends_on != other.depends_on),
            ("check", self.check != other.check),
        ];
        fields.into_iter().filter_map(|(name, differs)| differs.then_some(name)).collect()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Difficulty {
    Easy,
    #[default]
    Normal,
    Hard,
}

/// When and to whom a task goes out. Changing it needs no new approval.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Routing {
    /// From 0, first, to 4.
    pub priority: u8,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub difficulty: Difficulty,
    /// A person, an agent, a model or a computer.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub assignee: Option<String>,
    /// The plan asks for a security review.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub security: bool,
}

impl Default for Routing {
    fn default() -> Self {
        Self { priority: 2, difficulty: Difficulty::Normal, assignee: None, security: false }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Proposed,
    Rejected,
    Approved,
    Claimed,
    InReview,
    Merging,
    Done,
    NeedsYou { need: Need, resume: StateName },
    Cancelled,
}

/// A [`State`] without its data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StateName {
    Proposed,
    Rejected,
    Approved,
    Claimed,
    InReview,
    Merging,
    Done,
    NeedsYou,
    Cancelled,
}

impl State {
    pub fn name(&self) -> StateName {
        match self {
            Self::Proposed => StateName::Proposed,
            Self::Rejected => StateName::Rejected,
            Self::Approved => StateName::Approved,
            Self::Claimed => StateName::Claimed,
            Self::InReview => StateName::InReview,
            Self::Merging => StateName::Merging,
            Self::Done => StateName::Done,
            Self::NeedsYou { .. } => StateName::NeedsYou,
            Self::Cancelled => StateName::Cancelled,
        }
    }

    pub fn need(&self) -> Option<&Need> {
        match self {
            Self::NeedsYou { need, .. } => Some(need),
            _ => None,
        }
    }
}

impl StateName {
    pub const ALL: [Self; 9] = [
        Self::Proposed,
        Self::Rejected,
        Self::Approved,
        Self::Claimed,
        Self::InReview,
        Self::Merging,
        Self::Done,
        Self::NeedsYou,
        Self::Cancelled,
    ];

    pub fn is_open(self) -> bool {
        !matches!(self, Self::Done | Self::Rejected | Self::Cancelled)
    }

    pub fn holds_locks(self) -> bool {
        matches!(self, Self::Claimed | Self::InReview | Self::Merging)
    }
}

impl fmt::Display for StateName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&json_name(self))
    }
}

impl std::str::FromStr for StateName {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let name = text.trim().to_lowercase().replace(['-', ' '], "_");
        Self::ALL
            .into_iter()
            .find(|state| state.to_string() == name)
            .ok_or_else(|| Refusal::invalid(format!("`state` must be one of {}.", crate::text::listed(Self::ALL))))
    }
}

/// Why a task or a goal waits for a person.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Need {
    pub cause: Cause,
    pub detail: Text,
    /// The answers that a question offers. Any other words answer it too.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub options: Vec<Text>,
    /// The lease that ended with this question, which tells it from any other in the same words.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub asked: Option<LeaseId>,
}

impl Need {
    pub fn new(cause: Cause, detail: impl Into<Text>) -> Self {
        Self { cause, detail: detail.into(), options: Vec::new(), asked: None }
    }

    /// Whether its options can be chosen by number, which they cannot if one of them is a number itself.
    pub fn is_numbered(&self) -> bool {
        !self.options.is_empty() && self.options.iter().all(|option| option.parse::<usize>().is_err())
    }

    /// The answer that a person means by what they typed: an option's number, or their own words.
    pub fn read_answer(&self, typed: &str) -> Result<Text, Refusal> {
        limits::given("answer", typed, limits::TEXT_BYTES)?;
        let Some(number) = typed.trim().parse::<usize>().ok().filter(|_| self.is_numbered()) else {
            return Ok(typed.into());
        };
        let last = self.options.len();
        number.checked_sub(1).and_then(|index| self.options.get(index)).cloned().ok_or_else(|| {
            Refusal::invalid(format!("There is no option {number}. Choose from 1 to {last}, or answer in words."))
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Question,
    Failures,
    Expiries,
    Rounds,
    /// A producer and a reviewer disagree over a finding.
    Dispute,
    /// A check fails without this work too.
    RedBase,
    /// Git or the remote said no, as with uncommitted changes or a protected branch.
    Refused,
    /// A person let it go on, and it waits only for files that another task took meanwhile.
    Locks,
}

/// Who let a task in, and at which revision.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    pub by: Arc<Actor>,
    pub at: Timestamp,
    pub gate: Gate,
    /// The person's rule that matched, under the `policy` gate.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub rule: Option<String>,
}

/// What a person last said against a task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub outcome: VerdictOutcome,
    #[serde(default)]
    pub reason: Text,
    pub by: Arc<str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum VerdictOutcome {
    Rejected,
    Amended,
    SentBack,
}

/// A task's change: what `commit` has that `base` lacks, in `files`. The server works it out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Work {
    pub commit: String,
    /// Nothing for a repository's first commit. Where `commits` is empty too, the task's commits are those that name
    /// it, and `commit` itself.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub base: Option<String>,
    /// The task's commits, oldest first, where a person's own agent left them among others.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub commits: Vec<String>,
    /// What the work merges in besides `base`, which is not its doing.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub merged: Option<String>,
    /// Every path that the work changes.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub files: Vec<String>,
    /// Test files that it deletes, or in which it skips or removes tests, or changes assertions.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub weakened_tests: Vec<String>,
    /// It changes a file that agents' instructions or settings link to, import or run, or one of those themselves.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub steers_agents: bool,
}

/// The two commits that a merge brings together.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Sides {
    pub own: String,
    pub other: String,
}

/// What a producer says that it did. All of it is a claim.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub result: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub commit: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub pr: Option<Text>,
    /// The name of the document that it delivers.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub document: Option<String>,
    /// A command that it offers as deciding the done condition.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub proof: Option<Text>,
}

/// A result, and who handed it in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HandedIn {
    pub text: Text,
    pub by: Arc<str>,
}

/// Something that a person should look at.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Flag {
    pub kind: FlagKind,
    pub detail: Text,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FlagKind {
    SpecChanged,
    DependencyReverted,
    /// It holds the goal's merge up until the proof passes again or a person rules.
    ProofBroken,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Task {
    pub id: TaskId,
    pub goal: GoalId,
    pub spec: Spec,
    pub revision: String,
    pub routing: Routing,
    pub state: State,
    /// When it entered that state.
    pub since: Timestamp,
    pub proposed_at: Timestamp,
    /// Who wrote this revision.
    pub proposed_by: Arc<Actor>,
    /// For `second_approver`: everyone with a hand in what has not been approved before, oldest first.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub edited_by: Vec<Arc<Actor>>,
    /// The length of the longest chain of tasks that wait for this one.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub chain: u32,
    /// What a person saw before the last amendment.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub previous: Option<Box<Spec>>,
    /// The approved version while a mission's amendment waits, and that amendment once it is rejected.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub set_aside: Option<Box<TaskVersion>>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub approval: Option<Approval>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub verdict: Option<Verdict>,
    /// Locks taken after the approval.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub extra_files: Vec<LockPath>,
    /// Locks that were refused, which the next claim waits for.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub wanted_files: Vec<LockPath>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub claim: Option<Box<Claim>>,
    /// Of the work that `claim` corrects.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub earlier_results: Vec<HandedIn>,
    /// Who accepted the proof on offer, for the present work and revision.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub proof_accepted_by: Option<Arc<str>>,
    /// Saved or finished work that is not yet on the goal's branch.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub work: Option<Box<Work>>,
    /// Of its last completion, if a person's own agent made that with a commit that can be checked.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub own_check: Option<Box<OwnCheck>>,
    /// Where `work` is on the base, in a goal that no worker runs.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub landed: Option<Box<Landing>>,
    /// What its agents changed that was not committed.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub left_out: Vec<LeftOut>,
    /// The paths that a person has let in since.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub let_in: Vec<String>,
    /// Each time that its work was carried to a newer base since, where the two may have conflicted.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub carried: Vec<Sides>,
    /// Each time that its work moved the goal's branch.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub merges: Vec<Merge>,
    /// The last race that it lost since it merged.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub lost_race: Option<Box<LostRace>>,
    /// The canvas's `check` waits for its batch, and does not run before its review.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub defers_check: bool,
    /// A commit to merge in before starting: the base or others' commits, for a task that fixes a clash with them.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub bring_in: Option<String>,
    /// It is in `merging` to be taken off the goal's branch.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reverting: bool,
    /// The person who is taking it over. Nobody else can claim it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reserved_for: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub flags: Vec<Flag>,
    /// Its key in the tool that it was imported from.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub source: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub trail: Trail,
}

/// With this, two `Arc`s of one task are equal at a glance. Each look at what a commit changed relies on that.
impl Eq for Task {}

/// One move of a goal's branch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Merge {
    pub from: String,
    pub to: String,
    /// In a batch, its last commit: the one that was checked, and that the branch moved to.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub head: Option<String>,
    /// The work that was merged; nothing for a revert.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub work: Option<Work>,
}

impl Task {
    /// Every path that it locks while it is held.
    pub fn locks(&self) -> impl Iterator<Item = &LockPath> {
        self.spec.files.iter().chain(&self.extra_files)
    }

    /// The finished or saved work, or else the last that was merged.
    pub fn latest_work(&self) -> Option<&Work> {
        self.work.as_deref().or_else(|| self.merges.last()?.work.as_ref())
    }

    /// The latest result. A later holder that gave up has no part in it.
    pub(crate) fn handed_in(&self) -> Option<HandedIn> {
        let finisher = self.trail.producers().filter(|mission| mission.ending == Ending::Finished).last()?;
        Some(HandedIn { text: self.claim.as_ref()?.result.clone(), by: finisher.holder.name.clone() })
    }

    /// It was completed, and nothing has been added to its work since.
    pub fn has_finished_work(&self) -> bool {
        let claimed = |claim: &Claim| self.work.as_ref().is_none_or(|work| claim.commit.as_ref() == Some(&work.commit));
        self.claim.as_deref().is_some_and(claimed)
    }

    /// It waits for the answer to a question that the orchestrator asked about its dispute.
    pub(crate) fn is_asked_about_dispute(&self) -> bool {
        let asked = self.state.need().and_then(|need| need.asked);
        self.trail.missions.last().is_some_and(|last| last.step == Step::Frame && Some(last.lease) == asked)
    }

    /// The task's own check, which runs only if a person approved it.
    pub fn approved_check(&self) -> Option<&Text> {
        self.spec.check.as_ref().filter(|_| self.approval.as_ref().is_some_and(|approval| approval.gate == Gate::Human))
    }

    /// The hash of all that a person's ruling on this task rests on.
    pub fn digest(&self) -> String {
        fingerprint(&(&self.revision, &self.state, &self.claim, &self.work, &self.trail.findings, &self.flags))
    }
}
