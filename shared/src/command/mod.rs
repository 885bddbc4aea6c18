//! What can be asked of a canvas. Browser, MCP, CLI and worker all send these.

mod goal;
mod issue;
mod mission;
mod plan;
mod reply;

pub use goal::*;
pub use issue::*;
pub use mission::*;
pub use plan::*;
pub use reply::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Command {
    /// Makes a new agent for this credential.
    Connect(Connection),
    /// Stores a plan whole or not at all. A person's own tasks are approved at once.
    Propose(Plan),
    Amend(Amendment),
    /// Adds what is new of another tool's backlog.
    Import {
        goals: Vec<ImportedGoal>,
    },
    /// `ttl_seconds` is for callers that send no heartbeats.
    Claim {
        id: TaskId,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        ttl_seconds: Option<u32>,
    },
    /// Claims the first ready task.
    ClaimNext {
        #[serde(default, skip_serializing_if = "crate::is_default")]
        goal: Option<GoalId>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        ttl_seconds: Option<u32>,
    },
    Progress {
        id: TaskId,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        lease: Option<LeaseId>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        note: Option<Text>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        files: Vec<String>,
    },
    Complete {
        id: TaskId,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        lease: Option<LeaseId>,
        #[serde(flatten)]
        completion: Completion,
        /// What the server found of the claimed commit. No caller can send it.
        #[serde(skip)]
        observed: Option<CommitFacts>,
    },
    /// A mission that is about a goal names that.
    Release {
        id: Subject,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        lease: Option<LeaseId>,
        reason: Text,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        how: ReleaseKind,
        /// The answers that a question offers.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        options: Vec<Text>,
    },
    /// A mission's lease is known from its credential. A reviewer's agent may leave it out while it holds only one.
    SubmitReview {
        #[serde(default, skip_serializing_if = "crate::is_default")]
        lease: Option<LeaseId>,
        review: Review,
    },
    /// A person's message to a task or a goal. It changes no files, check, revision or approval.
    Tell {
        id: Subject,
        text: Text,
    },
    /// Takes the messages that wait for a lease. Its model has thereby heard them; its worker is to confirm them.
    Listen {
        lease: LeaseId,
        /// None after this one.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        through: Option<MessageId>,
    },
    /// A worker's model has these messages, from its input or since.
    ConfirmMessages {
        lease: LeaseId,
        messages: Vec<MessageId>,
    },
    /// What a lease's model says back to the latest message that it heard.
    Respond {
        lease: LeaseId,
        text: Text,
    },
    /// Blank text forgets the key.
    Remember {
        key: String,
        text: Text,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        files: Vec<String>,
        /// What the key held when the sender looked. If it holds something else now, nothing is changed.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        seen: Option<MemoryContent>,
    },
    /// Notes an edit that the server has made to a document for this actor. It never arrives as JSON.
    #[serde(skip_deserializing)]
    EditDocument {
        name: String,
        version: String,
        empty: bool,
        overlaps: Vec<Overlap>,
    },

    /// Takes the first mission on offer. A worker sends it, or an agent with a reviewer's credential.
    StartMission {
        capacity: Capacity,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        ttl_seconds: Option<u32>,
    },
    PostReceipt {
        lease: LeaseId,
        fact: Fact,
        /// The task of the lease's batch that it is about, if that is not the first.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        rider: Option<TaskId>,
    },
    /// Records what a producer changed that its worker did not commit.
    LeaveOut {
        lease: LeaseId,
        paths: Vec<LeftOut>,
    },
    /// Records work that was pushed to the lease's ref, so that the next holder continues from it.
    SaveWork {
        lease: LeaseId,
        work: Box<Work>,
    },
    /// Says all that a mission has cost so far, and is answered with what it may cost.
    ReportCost {
        lease: LeaseId,
        cost: Cost,
        /// The model that has answered.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        model: Option<String>,
    },
    FinishMission {
        lease: LeaseId,
        outcome: Outcome,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        trace: Trace,
    },

    /// A goal's id stands for its proposed tasks.
    Approve {
        tasks: Vec<Seen>,
        /// Also hands this goal to the workers. If either is refused, neither happens.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        run: Option<GoalId>,
    },
    /// For a task that is rejected already, it gives or replaces the reason.
    Reject {
        tasks: Vec<Seen>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        reason: Text,
    },
    /// Takes back a decision on each task. A goal's id stands for its approved, unfinished tasks.
    Undo {
        ids: Vec<Subject>,
        /// Which one. It is undone wherever it still can be, and `warnings` name the other tasks. Left out, it is each
        /// task's last decision, and one task's refusal is everyone's.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        decision: Option<DecisionKind>,
        /// Each task's `digest` or `revision` as it was shown. One that has changed is refused.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        seen: Vec<Ruling>,
    },
    /// For a goal, the reason is a reply to its waiting plan, or says what its finished work still needs.
    SendBack(Ruling),
    /// Resumes what needs you. A reason is the answer to its question, and upholds disputed findings.
    Retry(Ruling),
    Cancel(Ruling),
    /// Accepts a result that waits for a person.
    Accept(Ruling),
    /// Accepts the proof on offer as deciding a task's done condition, so that it runs.
    AcceptProof(Ruling),
    /// Excuses a task or a goal from what holds it up: a failing check, a missing review, its findings or a broken proof.
    Waive(Ruling),
    /// Rules on one finding: it must be corrected, or it stands as a residual.
    Settle {
        #[serde(flatten)]
        ruling: Ruling,
        finding: FindingId,
        uphold: bool,
    },
    /// Has paths committed that were left out of a task, which goes back to a producer for that.
    LetIn {
        #[serde(flatten)]
        ruling: Ruling,
        paths: Vec<String>,
    },
    /// Ends a task's lease and frees its files.
    Unlock(Ruling),
    /// Interrupts a task's mission and keeps the task for this person's own claim.
    TakeOver(Ruling),
    /// Takes a merged task off its goal's branch.
    Revert(Ruling),
    /// Clears a task's flags.
    Dismiss(Ruling),
    /// Makes a new, approved task of a residual.
    FollowUp {
        id: Subject,
        residual: ResidualId,
    },

    /// Lets news of a goal's issue in, or dismisses it. Words that are let in are a message to the goal, and a closing
    /// closes it.
    RuleOnIssue {
        id: GoalId,
        news: Vec<u32>,
        let_in: bool,
    },

    /// With `plan`, a planner plans it and workers run it. An intent whose first line is a GitHub issue's address
    /// stands for that issue, as does a job's text.
    NewGoal {
        #[serde(default, skip_serializing_if = "crate::is_default")]
        title: Option<Text>,
        brief: Brief,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        policy: Option<Policy>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        plan: bool,
    },
    NewJob(JobOrder),
    AmendGoal(GoalAmendment),
    /// Hands a goal to the workers. `review: false` leaves no role but the producer.
    Run {
        id: GoalId,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        review: Option<bool>,
    },
    Pause {
        id: GoalId,
    },
    Resume {
        id: GoalId,
    },
    /// Has a goal's checks and proofs really run when they are next due, though they have passed on the same files.
    Recheck {
        id: GoalId,
    },
    Merge(Ruling),
    /// Ends a goal without merging. With open work it needs a reason.
    Close(Ruling),
    /// Has a goal recur. A planner plans each run, and workers run it.
    AddSchedule(ScheduleTerms),
    SteerSchedule {
        id: ScheduleId,
        action: ScheduleAction,
    },

    /// Changes one of [`Settings`], or the canvas's `name`.
    Configure {
        key: String,
        value: serde_json::Value,
    },
    /// Changes several of them, all or none.
    ChangeSettings {
        changes: Vec<SettingChange>,
    },
    /// Says that a document is still true.
    ConfirmDocument {
        name: String,
    },
    /// Says that a person has looked at these overlapping edits of a document, each named by its `later` version.
    DismissOverlaps {
        name: String,
        versions: Vec<String>,
    },
    /// Accepts an offered rule, rewords one, or with no `id` writes a new one.
    AcceptRule {
        #[serde(default, skip_serializing_if = "crate::is_default")]
        id: Option<RuleId>,
        text: Text,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        paths: Vec<String>,
        /// The rule as it was shown. The command is refused if it has changed since.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        seen: Option<Box<Rule>>,
    },
    DropRule {
        id: RuleId,
        /// As for `accept_rule`.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        seen: Option<Box<Rule>>,
    },

    /// What the server itself saw or did. It never arrives as JSON, so its actor may be the person who caused it.
    #[serde(skip_deserializing)]
    Observe(Observation),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Connection {
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub name: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub model: Option<String>,
    /// The root of the checkout that the agent works in.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub checkout: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub computer: Option<String>,
    /// Reuses this credential's standing agent of that name, if it has one.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub standing: bool,
}

/// A task or a goal, and the revision that the sender saw. For a goal that is [`Canvas::plan_revision`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Seen {
    pub id: Subject,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub revision: Option<String>,
    /// The `plan.assumed` of its goal, or an empty string if that had none. Only an approval binds to it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub assumed: Option<String>,
}

/// A person's ruling on a task or a goal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    pub id: Subject,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reason: Text,
    /// The `digest` that was shown. If it has changed, the ruling is refused.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub shown: Option<String>,
}

impl Ruling {
    pub fn on(id: impl Into<Subject>) -> Self {
        Self { id: id.into(), reason: Text::default(), shown: None }
    }

    pub fn because(self, reason: &str) -> Self {
        Self { reason: reason.into(), ..self }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "saw", rename_all = "snake_case")]
pub enum Observation {
    /// A canvas's first command.
    Created {
        name: Text,
        repository: Option<String>,
        remote: Option<String>,
        sample: bool,
    },
    /// The repository has moved, or the canvas got one.
    Bound {
        repository: Option<String>,
    },
    /// It works from a git remote from now on, and from no checkout.
    BoundToRemote {
        remote: String,
    },
    /// A schedule has fallen due, once or more, after `since`.
    ScheduleDue {
        schedule: ScheduleId,
        since: Timestamp,
    },
    /// A lease's deadline passed.
    Expired {
        lease: LeaseId,
    },
    /// The database came from a backup or an export. Pick an epoch that no copy has used, such as a random one.
    Restored {
        epoch: u32,
    },
    /// These stored texts, named by their hashes, were blanked.
    Redacted {
        texts: Vec<String>,
    },
    /// A credential was issued or revoked.
    Access {
        credential: String,
        name: String,
        rights: Rights,
        granted: bool,
    },
    BranchStarted {
        goal: GoalId,
        base: String,
        commit: String,
    },
    /// The branch of a goal that was moved to `base` went from `from` to `to`, to take in `commit`. With `conflicts`
    /// it stayed, and a task is to do that.
    BaseFollowed {
        goal: GoalId,
        base: String,
        commit: String,
        from: String,
        to: String,
        conflicts: Vec<String>,
    },
    /// A delivery lacks the commit with which this task was done before its goal went to the workers.
    LeftBehind {
        task: TaskId,
        commit: String,
    },
    /// A delivery takes a task's own commits, and not these that they were built on.
    BuiltOn {
        task: TaskId,
        commits: Vec<String>,
    },
    /// Someone else has brought `work`, a task's commit or a goal's head, into the base.
    FoundOnBase {
        subject: Subject,
        work: String,
        landing: Landing,
    },
    /// No worker could be started for the check that a task waits for.
    CheckNotRun {
        task: TaskId,
        detail: Text,
    },
    /// A finished task's worktree holds more than was handed in.
    WorktreeKept {
        task: TaskId,
        path: String,
    },
    /// The base is no longer what the prepared delivery contains, so it is prepared again.
    BaseMoved {
        goal: GoalId,
    },
    /// Git or the remote said no. The goal needs a person, and any delivery starts over with the next Merge.
    Refused {
        goal: GoalId,
        detail: Text,
    },
    /// The prepared delivery is on the remote.
    Published {
        goal: GoalId,
    },
    PullRequest {
        goal: GoalId,
        pull_request: PullRequest,
    },
    // The board sends none, and is smaller without the code that would write one.
    #[cfg_attr(target_arch = "wasm32", serde(skip))]
    Issue(Box<IssueSight>),
    /// An ancestry check found the goal's work in its base, as `commit`.
    Landed {
        goal: GoalId,
        commit: String,
    },
    /// A spec file's present blob. The first sight only records it; a later one flags the open tasks with `diff`.
    Spec {
        goal: GoalId,
        path: String,
        blob: String,
        diff: Text,
    },
}
