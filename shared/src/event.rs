//! What the record holds. Stored events are read by every later release: add variants and defaulted fields, and
//! never change what an existing one means.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// An event with its place, time and author.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    /// Counts from 1 in each canvas.
    pub seq: u64,
    pub at: Timestamp,
    pub actor: Arc<Actor>,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Event {
    CanvasCreated {
        name: Text,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        repository: Option<String>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        sample: bool,
    },
    CanvasRenamed {
        name: Text,
    },
    /// To a checkout, to a remote, or to neither.
    CanvasBound {
        #[serde(default, skip_serializing_if = "crate::is_default")]
        repository: Option<String>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        remote: Option<String>,
    },
    SettingsChanged {
        key: String,
        settings: Arc<Settings>,
    },
    /// The first of the two owners that it takes to switch `second_approver` off.
    SwitchOffAsked,
    Restored {
        epoch: u32,
    },
    Redacted {
        texts: Vec<String>,
    },
    AccessChanged {
        credential: String,
        name: String,
        rights: Rights,
        granted: bool,
    },
    AgentConnected {
        agent: AgentId,
        connection: Connection,
    },
    Remembered {
        key: String,
        text: Text,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        files: Vec<LockPath>,
    },
    Forgotten {
        key: String,
    },
    DocumentEdited {
        name: String,
        version: String,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        empty: bool,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        overlaps: Vec<Overlap>,
    },
    DocumentConfirmed {
        name: String,
    },
    OverlapsDismissed {
        name: String,
        versions: Vec<String>,
    },
    RuleWritten {
        rule: Rule,
    },
    RuleDropped {
        rule: RuleId,
    },
    ScheduleAdded {
        schedule: ScheduleId,
        terms: Box<ScheduleTerms>,
    },
    ScheduleChanged {
        schedule: ScheduleId,
        change: ScheduleChange,
    },

    GoalCreated {
        goal: GoalId,
        title: Text,
        brief: Brief,
        policy: Policy,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        governed: bool,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        job: bool,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        source: Option<String>,
    },
    GoalAmended {
        goal: GoalId,
        title: Text,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        brief: Option<Brief>,
    },
    PolicySet {
        goal: GoalId,
        policy: Policy,
    },
    GoalRun {
        goal: GoalId,
    },
    GoalPaused {
        goal: GoalId,
        why: Pause,
    },
    GoalResumed {
        goal: GoalId,
    },
    GoalStalled {
        goal: GoalId,
        need: Need,
    },
    GoalRetried {
        goal: GoalId,
    },
    /// The goal's missions are to reuse no earlier pass of a check.
    RecheckWanted {
        goal: GoalId,
    },
    /// The last open task of a goal is done.
    GoalFinished {
        goal: GoalId,
    },
    GoalEnded {
        goal: GoalId,
        state: GoalState,
    },
    PlanWanted {
        goal: GoalId,
    },
    /// A person's words are to be met by a new plan, or by a revision of the one that waits.
    PlanReturned {
        goal: GoalId,
        words: Text,
    },
    /// All that the goal's plan now assumes.
    PlanExplained {
        goal: GoalId,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        assumptions: Vec<Text>,
    },
    /// The planner has answered every request up to its lease.
    PlanAnswered {
        goal: GoalId,
    },
    /// Closes the `TaskProposed` events of one plan or import.
    PlanProposed {
        goal: GoalId,
        tasks: Vec<TaskId>,
    },
    BranchStarted {
        goal: GoalId,
        base: String,
        commit: String,
    },
    /// A goal that has started goes to this base from now on.
    BaseChanged {
        goal: GoalId,
        base: String,
    },
    /// The goal builds on this head of another, or no longer on any, and goes to `base`. A branch that has started is to
    /// take that in.
    Stacked {
        goal: GoalId,
        footing: Option<Footing>,
        base: String,
    },
    /// The goal builds on this commit of its base. `head` is its branch after a move to that base.
    BaseTaken {
        goal: GoalId,
        commit: String,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        head: Option<String>,
    },
    DeliveryMoved {
        goal: GoalId,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        delivery: Option<Delivery>,
    },
    PullRequestSeen {
        goal: GoalId,
        pull_request: PullRequest,
    },
    /// The goal was made of this issue.
    IssueLinked {
        goal: GoalId,
        issue: Issue,
    },
    /// It waits for a person under the next number, in place of any earlier version.
    IssueChanged {
        goal: GoalId,
        part: IssuePart,
    },
    /// A comment was deleted, or the issue reopened.
    IssuePartGone {
        goal: GoalId,
        key: String,
    },
    IssueRuledOn {
        goal: GoalId,
        news: u32,
        let_in: bool,
    },
    IssueCommented {
        goal: GoalId,
        comment: StatusComment,
    },
    IssuesTroubled {
        troubles: Vec<Text>,
    },
    SpecSeen {
        goal: GoalId,
        path: String,
        blob: String,
    },
    CloseoutWritten {
        goal: GoalId,
        hash: String,
    },

    TaskProposed {
        task: TaskId,
        goal: GoalId,
        spec: Spec,
        revision: String,
        routing: Routing,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        source: Option<String>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        bring_in: Option<String>,
    },
    Approved {
        task: TaskId,
        revision: String,
        gate: Gate,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        rule: Option<String>,
    },
    Rejected {
        task: TaskId,
        revision: String,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        reason: Text,
        /// Only an amendment is rejected, and the version that it set aside stands again.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        restores: bool,
    },
    /// A person's amendment keeps the state. Anyone else's makes the task proposed again.
    Amended {
        task: TaskId,
        spec: Spec,
        revision: String,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        reason: Text,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        gate: Option<Gate>,
        /// The approved version is kept, in case this one is rejected.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        sets_aside: bool,
    },
    Rerouted {
        task: TaskId,
        routing: Routing,
    },
    Moved {
        task: TaskId,
        to: State,
    },
    Locked {
        task: TaskId,
        files: Vec<LockPath>,
    },
    LocksWanted {
        task: TaskId,
        files: Vec<LockPath>,
    },
    LeftOut {
        task: TaskId,
        paths: Vec<crate::LeftOut>,
    },
    LetIn {
        task: TaskId,
        paths: Vec<String>,
    },
    WorkSaved {
        task: TaskId,
        work: Work,
    },
    Completed {
        task: TaskId,
        claim: Claim,
    },
    /// A worker is to run the task's check on what its own agent has just completed.
    CheckAwaited {
        task: TaskId,
        check: OwnCheck,
    },
    /// The proof on offer decides the done condition, says a reviewer or a person.
    ProofAccepted {
        task: TaskId,
    },
    /// The task goes back to its producer for one more round.
    FixWanted {
        task: TaskId,
    },
    /// The canvas's `check` is left to the train, for the work that was just completed.
    CheckDeferred {
        task: TaskId,
    },
    RaceLost {
        task: TaskId,
        race: LostRace,
    },
    /// The mission of the first of these tasks, which has just ended, checked them together.
    BatchChecked {
        goal: GoalId,
        tasks: Vec<TaskId>,
        /// The command that did not pass.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        failed: Option<Text>,
    },
    /// Its work moved the goal's branch, or was taken off it.
    Integrated {
        task: TaskId,
        from: String,
        to: String,
        /// In a batch, its last commit, to which the branch moves in place of `to`.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        head: Option<String>,
    },
    Flagged {
        task: TaskId,
        flag: Flag,
    },

    /// A lease was granted. For a producer, the task is claimed.
    Claimed {
        lease: Grant,
    },
    ChangeSeen {
        lease: LeaseId,
    },
    ReportStaged {
        lease: LeaseId,
        report: Report,
    },
    /// All that a mission has cost so far, in place of any earlier figure. It may follow the lease's end.
    Spent {
        lease: LeaseId,
        subject: Subject,
        cost: Cost,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        model: Option<String>,
    },
    LeaseEnded {
        lease: LeaseId,
        subject: Subject,
        ending: Ending,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        reason: Text,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        produced: bool,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        trace: Trace,
    },

    Told {
        subject: Subject,
        message: MessageId,
        text: Text,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        of_brief: bool,
    },
    /// A worker took messages to pass on to its running model.
    Relayed {
        lease: LeaseId,
        messages: Vec<MessageId>,
    },
    /// Messages that were sent to `subject` have reached a lease's model.
    Heard {
        lease: LeaseId,
        subject: Subject,
        messages: Vec<MessageId>,
    },
    /// A lease's model answered a message that was sent to `subject`.
    Responded {
        subject: Subject,
        message: MessageId,
        lease: LeaseId,
        text: Text,
    },
    Noted {
        subject: Subject,
        note: NoteKind,
        text: Text,
    },
    Receipted {
        subject: Subject,
        receipt: ReceiptId,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        lease: Option<LeaseId>,
        fact: Fact,
    },
    Reviewed {
        subject: Subject,
        judgement: Judgement,
    },
    FindingRaised {
        subject: Subject,
        finding: Finding,
    },
    FindingMoved {
        subject: Subject,
        finding: FindingId,
        status: FindingStatus,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        dispute: Option<Dispute>,
    },
    /// A task's work, or the head of a goal's branch, is in the base as `commit`.
    FoundOnBase {
        subject: Subject,
        commit: String,
        branch: String,
    },
    Cleared {
        subject: Subject,
        hurdle: Hurdle,
    },
    Decided {
        subject: Subject,
        decision: DecisionKind,
        /// What an undo takes back. 0.1.0 did not say.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        undoes: Option<DecisionKind>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        reason: Text,
        shown: String,
    },
    ResidualLeft {
        subject: Subject,
        residual: ResidualId,
        text: Text,
    },
    ResidualTaken {
        subject: Subject,
        residual: ResidualId,
        task: TaskId,
    },
}

impl Event {
    /// The task or goal that it is about.
    pub fn subject(&self) -> Option<Subject> {
        use Event::*;
        match self {
            GoalCreated { goal, .. }
            | GoalAmended { goal, .. }
            | PolicySet { goal, .. }
            | GoalRun { goal }
            | GoalPaused { goal, .. }
            | GoalResumed { goal }
            | GoalStalled { goal, .. }
            | GoalRetried { goal }
            | RecheckWanted { goal }
            | GoalFinished { goal }
            | GoalEnded { goal, .. }
            | PlanWanted { goal }
            | PlanReturned { goal, .. }
            | PlanExplained { goal, .. }
            | PlanAnswered { goal }
            | PlanProposed { goal, .. }
            | BranchStarted { goal, .. }
            | BatchChecked { goal, .. }
            | BaseChanged { goal, .. }
            | Stacked { goal, .. }
            | BaseTaken { goal, .. }
            | DeliveryMoved { goal, .. }
            | PullRequestSeen { goal, .. }
            | IssueLinked { goal, .. }
            | IssueChanged { goal, .. }
            | IssuePartGone { goal, .. }
            | IssueRuledOn { goal, .. }
            | IssueCommented { goal, .. }
            | SpecSeen { goal, .. }
            | CloseoutWritten { goal, .. } => Some((*goal).into()),
            TaskProposed { task, .. }
            | Approved { task, .. }
            | Rejected { task, .. }
            | Amended { task, .. }
            | Rerouted { task, .. }
            | Moved { task, .. }
            | Locked { task, .. }
            | LocksWanted { task, .. }
            | LeftOut { task, .. }
            | LetIn { task, .. }
            | WorkSaved { task, .. }
            | Completed { task, .. }
            | CheckAwaited { task, .. }
            | ProofAccepted { task }
            | FixWanted { task }
            | CheckDeferred { task }
            | RaceLost { task, .. }
            | Integrated { task, .. }
            | Flagged { task, .. } => Some((*task).into()),
            Claimed { lease } => Some(lease.subject),
            LeaseEnded { subject, .. }
            | Told { subject, .. }
            | Heard { subject, .. }
            | Responded { subject, .. }
            | Noted { subject, .. }
            | Receipted { subject, .. }
            | Reviewed { subject, .. }
            | FindingRaised { subject, .. }
            | FindingMoved { subject, .. }
            | FoundOnBase { subject, .. }
            | Cleared { subject, .. }
            | Decided { subject, .. }
            | ResidualLeft { subject, .. }
            | ResidualTaken { subject, .. } => Some(*subject),
            CanvasCreated { .. }
            | CanvasRenamed { .. }
            | CanvasBound { .. }
            | SettingsChanged { .. }
            | SwitchOffAsked
            | IssuesTroubled { .. }
            | Restored { .. }
            | Redacted { .. }
            | AccessChanged { .. }
            | AgentConnected { .. }
            | Remembered { .. }
            | Forgotten { .. }
            | DocumentEdited { .. }
            | DocumentConfirmed { .. }
            | OverlapsDismissed { .. }
            | RuleWritten { .. }
            | RuleDropped { .. }
            | ScheduleAdded { .. }
            | ScheduleChanged { .. }
            | ChangeSeen { .. }
            | Relayed { .. }
            | ReportStaged { .. }
            // One for each reply of a model, which would drown its subject's history.
            | Spent { .. } => None,
        }
    }
}
