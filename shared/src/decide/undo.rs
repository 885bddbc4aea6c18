//! Taking a decision back.

use super::draft::{not_now, unchanged};
use super::{Answer, Draft};
use crate::*;

/// A reply explains this many tasks, and counts the rest.
const TOLD_MAX: usize = 3;

impl Draft {
    pub(super) fn undo(&mut self, ids: &[Subject], seen: &[Ruling], named: Option<DecisionKind>) -> Answer {
        let (mut undone, mut refusals) = (Vec::new(), Vec::new());
        for (id, decision) in self.to_undo(ids, named)? {
            let shown = seen.iter().find(|seen| seen.id == id.into()).and_then(|seen| seen.shown.as_deref());
            match self.take_back(id, decision, shown) {
                Ok(decision) => undone.push((id, decision)),
                Err(refusal) if named.is_some() => refusals.push(refusal),
                Err(refusal) => return Err(refusal),
            }
        }
        let mut warnings: Vec<String> = refusals.iter().take(TOLD_MAX).map(ToString::to_string).collect();
        if refusals.len() > TOLD_MAX {
            warnings.push(format!("{} more could not be undone either.", refusals.len() - TOLD_MAX));
        }
        if let ([], [first, ..]) = (&undone[..], &refusals[..]) {
            return Err(Refusal::new(first.error, warnings.join(" ")));
        }
        let summary = self.summary_of_undo(&undone);
        Ok(Reply::Affected { tasks: undone.into_iter().map(|(id, _)| id).collect(), summary, warnings })
    }

    /// Each task once, with the decision to take back unless that is simply its last.
    fn to_undo(
        &self,
        ids: &[Subject],
        named: Option<DecisionKind>,
    ) -> Result<Vec<(TaskId, Option<DecisionKind>)>, Refusal> {
        let mut tasks = Vec::new();
        for &id in ids {
            match id {
                Subject::Task(id) => tasks.push((self.task(id)?.id, named)),
                Subject::Goal(goal) if named.is_none_or(|named| named == DecisionKind::Approved) => {
                    self.open_goal(goal)?;
                    let approved =
                        |task: &&std::sync::Arc<Task>| matches!(task.state, State::Approved | State::Claimed);
                    let of_goal = self.canvas.open_tasks_of(goal).filter(approved);
                    tasks.extend(of_goal.map(|task| (task.id, Some(DecisionKind::Approved))));
                }
                Subject::Goal(goal) => {
                    return Err(Refusal::invalid(format!("{goal} stands only for its approvals. Name its tasks.")));
                }
            }
        }
        tasks.sort_by_key(|(id, _)| *id);
        tasks.dedup_by_key(|(id, _)| *id);
        Ok(tasks)
    }

    /// Makes no event unless it succeeds, so that the other tasks can go on.
    fn take_back(
        &mut self,
        id: TaskId,
        named: Option<DecisionKind>,
        shown: Option<&str>,
    ) -> Result<DecisionKind, Refusal> {
        use DecisionKind::*;
        let task = self.task(id)?;
        self.open_goal(id)?;
        unchanged(id.into(), shown.filter(|shown| *shown != task.revision), &task.digest())?;
        let mut latest_first = [Cancelled, Amended, Reverted, TakenOver, SentBack, Rejected, Approved].into_iter();
        let is_last = |kind: &DecisionKind| {
            task.can_undo(*kind) && (!matches!(kind, Amended | TakenOver | SentBack) || task.last_decided(*kind))
        };
        let Some(decision) = named.or_else(|| latest_first.find(is_last)).filter(|kind| task.can_undo(*kind)) else {
            return Err(match (&task.state, named) {
                (State::Done, _) => not_now(&task, "Send it back to have it corrected."),
                (_, Some(named)) => not_now(&task, &format!("It has no {} to undo.", named.noun())),
                (_, None) => not_now(&task, "There is no decision to undo."),
            });
        };
        if let (Rejected, Some(amendment)) = (decision, task.rejected_amendment()) {
            self.check_links(&task, &amendment.spec)?;
        }
        if let (Amended, Some(previous)) = (decision, &task.previous) {
            self.respecify(&task, (**previous).clone(), Text::default())?;
        }
        self.emit(Event::Decided {
            subject: id.into(),
            decision: Undone,
            undoes: Some(decision),
            reason: Text::default(),
            shown: task.revision.clone(),
        });
        if !matches!(decision, Amended | TakenOver) {
            self.revoke(id.into(), &format!("A person undid the {}.", decision.noun()));
        }
        if matches!(decision, Rejected | SentBack) {
            self.withdraw_rule_offers(id);
        }
        match decision {
            Cancelled if task.approval.is_some() => self.move_task(id, State::Approved),
            Approved | Rejected | Cancelled => self.move_task(id, State::Proposed),
            // Its work is still on the goal's branch.
            Reverted => self.move_task(id, State::Done),
            SentBack => self.resume(id, StateName::InReview),
            _ => {}
        }
        Ok(decision)
    }

    fn summary_of_undo(&self, undone: &[(TaskId, DecisionKind)]) -> Option<String> {
        let one = |&(id, decision): &(TaskId, DecisionKind)| {
            let state = self.canvas.tasks[&id].state.name().to_string().replace('_', " ");
            format!("Undid the {} of {id}, which is {state}.", decision.noun())
        };
        let &(_, first) = undone.first()?;
        Some(match undone.len() {
            count @ 2.. if undone.iter().all(|(_, decision)| *decision == first) => {
                let named = text::listed(undone.iter().map(|(id, _)| id));
                format!(
                    "Undid the {} of {}.",
                    first.noun(),
                    if count > TOLD_MAX { format!("{count} tasks") } else { named }
                )
            }
            _ => undone.iter().map(one).collect::<Vec<_>>().join(" "),
        })
    }
}

impl Task {
    /// Whether a decision of this kind is in force, and has not been overtaken by work.
    fn can_undo(&self, decision: DecisionKind) -> bool {
        use DecisionKind::*;
        let made = |kind| self.trail.decisions.iter().filter(move |decision| decision.kind == kind);
        match decision {
            Approved => self.state.name().is_open() && self.state != State::Proposed && !self.reverting,
            Rejected => self.state == State::Rejected || self.rejected_amendment().is_some(),
            Cancelled => self.state == State::Cancelled,
            Reverted => self.reverting,
            TakenOver => self.reserved_for.is_some(),
            // A proposed task's last amendment may be an agent's, which is not a decision.
            Amended => {
                !matches!(self.state, State::Done | State::Cancelled)
                    && self.previous.is_some()
                    && made(Amended).any(|amendment| amendment.shown == self.revision)
            }
            SentBack => {
                matches!(self.state, State::Approved | State::Claimed)
                    && self.has_finished_work()
                    && self.last_decided(SentBack)
            }
            _ => false,
        }
    }

    /// Reasons that came without a new revision are passed over: they changed nothing that could be put back.
    fn last_decided(&self, kind: DecisionKind) -> bool {
        let changed = |decision: &&Decision| decision.kind != DecisionKind::Amended || decision.shown == self.revision;
        self.trail.decisions.iter().rfind(changed).is_some_and(|last| last.kind == kind)
    }
}
