use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Standing;
use crate::*;

/// How many of the latest notes and receipts a short view has.
const LATEST: usize = 5;

/// A task, as the tools, the CLI and the board show it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskView {
    pub id: TaskId,
    pub goal: GoalId,
    #[serde(flatten)]
    pub spec: Spec,
    pub state: StateName,
    pub revision: String,
    #[serde(flatten)]
    pub routing: Routing,
    /// What keeps it from being claimed or merged or, while it is held, the dependencies that are no longer done.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub waiting_on: Vec<Waiting>,
    pub proposed_by: Arc<str>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub approved_by: Option<Arc<str>>,
    /// The gate that let it in or, until then, its goal's.
    pub gate: Gate,
    /// The person's rule that matched, under the `policy` gate.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub gate_rule: Option<String>,
    /// Who holds it, or last did the work.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub claimed_by: Option<Arc<str>>,
    /// The open lease of any step, or that of its batch.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub hold: Option<Hold>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub extra_files: Vec<LockPath>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub need: Option<Need>,
    /// What it waits to pass, while in review.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub hurdle: Option<Hurdle>,
    /// `result`, `commit`, `pr` and `document` are the producer's claims. `receipts` are what Tandem observed.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub result: Text,
    /// Whose words `result` is. After a send-back, that need not be the holder.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub result_by: Vec<Arc<str>>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub commit: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub pr: Option<Text>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub document: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub receipts: Vec<Receipt>,
    /// Of its done condition, once it is done.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub standing: Option<Standing>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub proof: Option<Proof>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub notes: Vec<Note>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub review: Option<Verdict>,
    /// What a person answered, each with its `question`, and why they amended it or sent it back.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub answers: Vec<Decision>,
    /// For agents: every answer, message and amendment on it and on its goal, oldest first.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub said: Vec<super::Remark>,
    /// For people: its latest messages.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub told: Vec<Message>,
    /// For people: who will read a message that has reached nobody yet.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub prospect: Option<String>,
    /// The open ones.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub findings: Vec<Finding>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub flags: Vec<Flag>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub weakened_tests: Vec<String>,
    #[serde(flatten)]
    pub surprises: super::Surprises,
    /// The paths that a person let in after they were left out.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub let_in: Vec<String>,
    /// What a person saw before it was proposed again.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub previous: Option<Box<Spec>>,
    /// A mission's amendment of it was just rejected, so it stands as it was approved.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub amendment_rejected: bool,
    /// Rounds of fixes so far.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub fixes: u8,
    /// Another model found its done condition met, on its present work.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reviewed: bool,
    /// The model that made its present work passed it, in a fresh context.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub same_model_pass: bool,
    /// Its work is on the goal's branch.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub merged: bool,
    /// Where its own agent's commit is on the base.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub landed: Option<Landing>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub imported: bool,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub cost: Cost,
    /// When it entered its state.
    pub since: Timestamp,
    /// For a ruling's `shown`.
    pub digest: String,
    /// What a person can do to it now. Agents are not sent this.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub controls: Vec<Control>,
    /// The whole trail, in [`Canvas::task_detail`] only.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    // The board reads the thread instead, and its first load is smaller without the code that reads this.
    #[cfg_attr(target_arch = "wasm32", serde(skip))]
    pub history: Option<Box<Trail>>,
}

/// Who is at work on a task or a goal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hold {
    pub step: Step,
    pub by: Arc<str>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub model: Option<String>,
    pub since: Timestamp,
    /// A worker's lease, which names its log. An agent's own lease is not shown to others.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub mission: Option<LeaseId>,
    /// The tasks that it merges together, if they are several.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub batch: Vec<TaskId>,
}

impl From<&Lease> for Hold {
    fn from(lease: &Lease) -> Self {
        let Grant { id, step, model, worker, .. } = &lease.grant;
        Self {
            step: *step,
            by: lease.holder.name.clone(),
            model: model.clone(),
            since: lease.since,
            mission: worker.as_ref().map(|_| *id),
            batch: lease.grant.batch(),
        }
    }
}

/// A column of a goal's lane.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Column {
    Waiting,
    ToDo,
    InProgress,
    InReview,
    Done,
}

impl TaskView {
    /// Its work has landed, or never will, so that its worktree has served its purpose.
    pub fn is_through(&self, goal: &super::GoalView) -> bool {
        let is_over = goal.state == GoalState::Merged || goal.settled;
        match self.state {
            StateName::Done => self.landed.is_some() || is_over && (self.merged || self.commit.is_none()),
            state => state == StateName::Cancelled,
        }
    }

    /// Proposed, rejected and cancelled tasks are in none.
    pub fn column(&self) -> Option<Column> {
        match self.state {
            StateName::Approved if self.waiting_on.is_empty() => Some(Column::ToDo),
            StateName::Approved | StateName::NeedsYou => Some(Column::Waiting),
            StateName::Claimed => Some(Column::InProgress),
            StateName::InReview | StateName::Merging => Some(Column::InReview),
            StateName::Done => Some(Column::Done),
            StateName::Proposed | StateName::Rejected | StateName::Cancelled => None,
        }
    }
}

impl Receipt {
    /// Without the output or the file list, which can be long.
    pub fn brief(&self) -> Self {
        let mut receipt = self.clone();
        receipt.fact.run_mut().into_iter().for_each(|run| run.basis = None);
        match &mut receipt.fact {
            Fact::Check(run) | Fact::Setup(run) | Fact::Evidence(run) => run.output = Text::default(),
            Fact::Proof(it) => {
                it.run.output = Text::default();
                it.tests.truncate(10);
            }
            Fact::Commit(facts) => {
                facts.files.clear();
                facts.commits.clear();
                facts.outside.truncate(10);
            }
            Fact::Merged { .. } => {}
        }
        receipt
    }
}

pub(super) fn latest<T>(items: &[T]) -> &[T] {
    &items[items.len().saturating_sub(LATEST)..]
}

/// What a person answered, and why they amended work or sent it back.
fn answers(trail: &Trail) -> Vec<Decision> {
    use DecisionKind::*;
    let for_holders = |decision: &&Decision| matches!(decision.kind, Answered | SentBack | Upheld | Amended);
    trail.reasons().into_iter().filter(for_holders).cloned().collect()
}

impl Canvas {
    /// A task with its latest notes and receipts.
    pub fn task_view(&self, task: &Task) -> TaskView {
        let (trail, state) = (&task.trail, task.state.name());
        let lease = self.lease_over(task);
        let producer = lease.filter(|lease| lease.grant.step == Step::Produce).map(|lease| &lease.holder);
        let finisher = trail.producers().last().filter(|_| task.claim.is_some() && state != StateName::Approved);
        let claim = task.claim.as_deref().cloned().unwrap_or_default();
        let receipts: Vec<_> =
            trail.receipts.iter().filter(|receipt| !matches!(receipt.fact, Fact::Proof(_))).collect();
        TaskView {
            id: task.id,
            goal: task.goal,
            spec: task.spec.clone(),
            state,
            revision: task.revision.clone(),
            routing: task.routing.clone(),
            waiting_on: match state {
                StateName::Approved => self.waiting_on(task).take(20).collect(),
                StateName::Claimed => {
                    self.waiting_on(task).filter(|it| matches!(it, Waiting::Dependency { .. })).take(20).collect()
                }
                StateName::Merging => Vec::from_iter(self.awaited_turn(task)),
                _ => Vec::new(),
            },
            proposed_by: task.proposed_by.name.clone(),
            approved_by: task.approval.as_ref().map(|approval| approval.by.name.clone()),
            gate: task.approval.as_ref().map_or(self.gate_of(&self.goals[&task.goal]), |approval| approval.gate),
            gate_rule: task.approval.as_ref().and_then(|approval| approval.rule.clone()),
            claimed_by: producer.or(finisher.map(|mission| &mission.holder)).map(|holder| holder.name.clone()),
            hold: lease.map(|lease| Hold::from(&**lease)),
            extra_files: task.extra_files.clone(),
            need: task.state.need().cloned(),
            hurdle: if state == StateName::InReview { self.hurdle_of_task(task) } else { None },
            result: task.result(),
            result_by: task.result_authors(),
            commit: claim.commit,
            pr: claim.pr,
            document: claim.document,
            receipts: latest(&receipts).iter().map(|receipt| receipt.brief()).collect(),
            standing: (state == StateName::Done).then(|| task.standing()),
            proof: task.proof(),
            notes: latest(&trail.notes).to_vec(),
            review: task.verdict.clone(),
            answers: answers(trail),
            said: Vec::new(),
            told: Vec::new(),
            prospect: None,
            findings: trail.open_findings().cloned().collect(),
            flags: task.flags.clone(),
            weakened_tests: task.latest_work().map(|work| work.weakened_tests.clone()).unwrap_or_default(),
            surprises: super::Surprises::of(task),
            let_in: task.let_in.clone(),
            previous: task.previous.clone().filter(|_| state == StateName::Proposed),
            amendment_rejected: task.rejected_amendment().is_some(),
            fixes: trail.attempts.rounds,
            reviewed: task.is_found_met(),
            same_model_pass: task.passes().any(|review| review.same_model),
            merged: task.merges.last().is_some_and(|merge| merge.work.is_some()),
            landed: task.landed.as_deref().cloned(),
            imported: task.source.is_some(),
            cost: self.cost_of_task(task),
            since: task.since,
            digest: task.digest(),
            controls: Vec::new(),
            history: None,
        }
    }

    /// As [`Self::task_view`], with all that people said.
    pub fn task_for_agent(&self, task: &Task) -> TaskView {
        TaskView { said: self.said_of_task(task), ..self.task_view(task) }
    }

    /// As [`Self::task_view`], with a person's controls and messages.
    pub fn task_for_person(&self, task: &Task) -> TaskView {
        TaskView {
            controls: self.controls_of_task(task),
            told: super::prospect::told(&task.trail),
            prospect: self.prospect_if_undelivered(task.id.into()),
            ..self.task_view(task)
        }
    }

    /// A task with all its history.
    pub fn task_detail(&self, task: &Task) -> TaskView {
        TaskView { history: Some(Box::new(Trail { lease: None, ..task.trail.clone() })), ..self.task_for_person(task) }
    }
}
