use std::sync::Arc;

use super::Answer;
use crate::*;

/// A command being decided. Each event is applied as it is made, so a rule always reads the state so far.
pub(super) struct Draft {
    pub canvas: Canvas,
    pub events: Vec<Entry>,
    pub actor: Arc<Actor>,
    pub now: Timestamp,
    /// The events stand although the answer is a refusal.
    pub keeps_refusal: bool,
}

impl Draft {
    pub fn new(canvas: &Canvas, actor: Arc<Actor>, now: Timestamp) -> Self {
        Self { canvas: canvas.clone(), events: Vec::new(), actor, now, keeps_refusal: false }
    }

    pub fn emit(&mut self, event: Event) {
        let entry = Entry { seq: self.canvas.seq + 1, at: self.now, actor: self.actor.clone(), event };
        apply(&mut self.canvas, &entry);
        self.events.push(entry);
    }

    pub fn done(&mut self, event: Event) -> Answer {
        self.emit(event);
        Ok(Reply::Done)
    }

    /// Refuses, and stores the events made so far.
    pub fn refuse_keeping(&mut self, refusal: Refusal) -> Answer {
        self.keeps_refusal = true;
        Err(refusal)
    }

    pub fn task(&self, id: TaskId) -> Result<Arc<Task>, Refusal> {
        self.canvas.task(id).cloned()
    }

    pub fn open_goal(&self, subject: impl Into<Subject>) -> Result<Arc<Goal>, Refusal> {
        let goal = self.canvas.goal_of(subject.into())?;
        if !goal.is_open() {
            return Err(Refusal::conflict(format!(
                "{} is {}. Put further work in a new goal.",
                goal.id,
                json_name(&goal.state)
            )));
        }
        Ok(goal.clone())
    }

    /// Where a task stands now.
    pub fn moved(&self, id: TaskId, warnings: Vec<String>) -> Answer {
        Ok(Reply::Moved { state: self.canvas.task(id)?.state.name(), warnings })
    }

    /// Reads paths as the actor wrote them.
    pub fn paths(&self, raw: &[String]) -> Result<Vec<LockPath>, Refusal> {
        let agent = self.canvas.agent_of(&self.actor);
        let roots = [self.canvas.repository.as_deref(), agent.and_then(|agent| agent.checkout.as_deref())];
        LockPath::parse_all(raw, &roots.into_iter().flatten().collect::<Vec<_>>())
    }

    pub fn move_task(&mut self, id: TaskId, to: State) {
        let (goal, from) = (self.canvas.tasks[&id].goal, &self.canvas.tasks[&id].state);
        if *from == to {
            return;
        }
        let done = to == State::Done;
        self.emit(Event::Moved { task: id, to });
        if done && self.canvas.counts_of(goal).open() == 0 {
            self.emit(Event::GoalFinished { goal });
        }
    }

    /// Leaves a task or a goal to a person. A task comes back at the step that it left.
    pub fn need_person(&mut self, subject: Subject, cause: Cause, detail: impl Into<Text>) {
        self.wait_for_person(subject, Need::new(cause, detail));
    }

    pub fn wait_for_person(&mut self, subject: Subject, need: Need) {
        match subject {
            Subject::Goal(goal) => self.emit(Event::GoalStalled { goal, need }),
            Subject::Task(id) => {
                let resume = match self.canvas.tasks[&id].state {
                    State::InReview => StateName::InReview,
                    State::Merging => StateName::Merging,
                    State::NeedsYou { resume, .. } => resume,
                    _ => StateName::Approved,
                };
                self.move_task(id, State::NeedsYou { need, resume });
            }
        }
    }

    pub fn note(&mut self, subject: impl Into<Subject>, note: NoteKind, text: impl Into<Text>) {
        self.emit(Event::Noted { subject: subject.into(), note, text: text.into() });
    }

    pub fn receipt(&mut self, subject: Subject, lease: Option<LeaseId>, fact: Fact) -> ReceiptId {
        let receipt = ReceiptId(self.canvas.issued.receipts + 1);
        self.emit(Event::Receipted { subject, receipt, lease, fact });
        receipt
    }

    pub fn residual(&mut self, subject: impl Into<Subject>, text: impl Into<Text>) {
        let residual = ResidualId(self.canvas.issued.residuals + 1);
        self.emit(Event::ResidualLeft { subject: subject.into(), residual, text: text.into() });
    }

    /// Records a person's ruling, provided that its subject is still what they were shown.
    pub fn rule(&mut self, ruling: &Ruling, decision: DecisionKind) -> Result<(), Refusal> {
        limits::fits("reason", &ruling.reason, limits::TEXT_BYTES)?;
        let shown = match ruling.id {
            Subject::Task(id) => self.canvas.task(id)?.digest(),
            Subject::Goal(id) => self.canvas.goal(id)?.digest(),
        };
        unchanged(ruling.id, ruling.shown.as_deref(), &shown)?;
        self.emit(Event::Decided { subject: ruling.id, decision, undoes: None, reason: ruling.reason.clone(), shown });
        Ok(())
    }

    /// [`Self::rule`], for a ruling that only a task of an open goal takes. Gives the task as it was before.
    pub fn rule_on_task(&mut self, ruling: &Ruling, decision: DecisionKind) -> Result<Arc<Task>, Refusal> {
        let Subject::Task(id) = ruling.id else {
            return Err(Refusal::invalid(format!("{} is a goal. Name one of its tasks.", ruling.id)));
        };
        let task = self.task(id)?;
        self.open_goal(id)?;
        self.rule(ruling, decision)?;
        Ok(task)
    }

    pub fn rule_on_goal(&mut self, ruling: &Ruling, decision: DecisionKind) -> Result<Arc<Goal>, Refusal> {
        if let Subject::Task(id) = ruling.id {
            return Err(Refusal::invalid(format!("{id} is a task. Name its goal, {}.", self.canvas.task(id)?.goal)));
        }
        let goal = self.open_goal(ruling.id)?;
        self.rule(ruling, decision)?;
        Ok(goal)
    }
}

pub(super) fn unchanged(subject: Subject, seen: Option<&str>, present: &str) -> Result<(), Refusal> {
    if seen.is_none_or(|seen| seen == present) {
        return Ok(());
    }
    Err(Refusal::new(Code::TaskChanged, format!("{subject} has changed since you saw it. Read it again, then decide.")))
}

/// A refusal for a task in the wrong state.
pub(super) fn not_now(task: &Task, advice: &str) -> Refusal {
    Refusal::conflict(format!("{} is {}. {advice}", task.id, task.state.name()))
}
