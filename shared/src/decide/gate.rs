//! Approving, rejecting and taking a decision back.

use std::sync::Arc;

use super::draft::{not_now, unchanged};
use super::{Answer, Draft};
use crate::*;

impl Canvas {
    /// The hash of a goal's brief and its proposed tasks, which approving the whole plan binds to.
    pub fn plan_revision(&self, goal: &Goal) -> String {
        let proposed = self.tasks_of(goal.id).filter(|task| task.state == State::Proposed);
        text::fingerprint(&(&goal.brief, proposed.map(|task| (task.id, &task.revision)).collect::<Vec<_>>()))
    }
}

impl Draft {
    pub(super) fn approve(&mut self, seen: &[Seen]) -> Answer {
        let mut approved = Vec::new();
        for task in self.at_gate(seen)? {
            match task.state {
                State::Proposed => {
                    self.admit(task.id, if self.actor.rights.decides() { Gate::Human } else { Gate::Reviewer }, None);
                    approved.push(task.id);
                }
                State::Rejected | State::Cancelled => return Err(not_now(&task, "Undo that first, then approve it.")),
                _ => {}
            }
        }
        Ok(Reply::Affected { tasks: approved })
    }

    pub(super) fn reject(&mut self, seen: &[Seen], reason: &Text) -> Answer {
        limits::fits("reason", reason, limits::TEXT_BYTES)?;
        let mut rejected = Vec::new();
        for task in self.at_gate(seen)? {
            match task.state {
                State::Rejected if reason.is_blank() => continue,
                // Rejecting again adds the reason that one tap left out.
                State::Proposed | State::Rejected => self.turn_down(&task, reason),
                _ => return Err(not_now(&task, "Only a proposed task is rejected. Undo its approval, or cancel it.")),
            }
            rejected.push(task.id);
        }
        if self.actor.rights.decides() {
            self.offer_rule(reason, &rejected);
        }
        Ok(Reply::Affected { tasks: rejected })
    }

    /// The tasks that a decision names, each once, if they are as they were seen and the actor may judge them.
    fn at_gate(&self, seen: &[Seen]) -> Result<Vec<Arc<Task>>, Refusal> {
        let mut tasks = Vec::new();
        for Seen { id, revision } in seen {
            match *id {
                Subject::Task(task) => {
                    let task = self.task(task)?;
                    unchanged(*id, revision.as_deref(), &task.revision)?;
                    tasks.push(task);
                }
                Subject::Goal(goal) => {
                    unchanged(*id, revision.as_deref(), &self.canvas.plan_revision(self.canvas.goal(goal)?))?;
                    tasks.extend(self.canvas.tasks_of(goal).filter(|task| task.state == State::Proposed).cloned());
                }
            }
        }
        tasks.sort_by_key(|task| task.id);
        tasks.dedup_by_key(|task| task.id);
        for task in &tasks {
            let gate = self.open_goal(task.goal)?.policy.gate;
            if !self.actor.rights.decides() && gate != Gate::Reviewer {
                return Err(Refusal::forbidden(format!(
                    "A reviewer does not gate {}. Ask the person to decide.",
                    task.goal
                )));
            }
            if !self.actor.rights.decides() && task.proposed_by.credential == self.actor.credential {
                return Err(Refusal::forbidden(format!(
                    "{} is your own proposal. Someone else has to judge it.",
                    task.id
                )));
            }
        }
        Ok(tasks)
    }

    pub(super) fn admit(&mut self, task: TaskId, gate: Gate, rule: Option<String>) {
        self.emit(Event::Approved { task, revision: self.canvas.tasks[&task].revision.clone(), gate, rule });
    }

    pub(super) fn turn_down(&mut self, task: &Task, reason: &Text) {
        self.emit(Event::Rejected { task: task.id, revision: task.revision.clone(), reason: reason.clone() });
        if self.canvas.goals[&task.goal].governed && !reason.is_blank() {
            self.emit(Event::PlanWanted { goal: task.goal });
        }
    }

    /// Approves a task just proposed if a person wrote it, or if one of their rules lets it in.
    pub(super) fn pass_gate(&mut self, id: TaskId) {
        let task = &self.canvas.tasks[&id];
        // No rule overrules a person's no.
        let refused_before = task
            .trail
            .decisions
            .iter()
            .any(|decision| matches!(decision.kind, DecisionKind::Rejected | DecisionKind::Undone));
        if self.actor.rights.decides() {
            self.admit(id, Gate::Human, None);
        } else if self.canvas.goals[&task.goal].policy.gate == Gate::Policy
            && !refused_before
            && let Some(rule) = self.canvas.settings.gate_rules.iter().find(|rule| rule.admits(&task.spec, &self.actor))
        {
            self.admit(id, Gate::Policy, Some(rule.name.clone()));
        }
    }

    pub(super) fn undo(&mut self, ids: &[Subject], seen: &[Ruling]) -> Answer {
        for Ruling { id, shown, .. } in seen {
            let Subject::Task(task) = *id else { continue };
            let task = self.task(task)?;
            unchanged(*id, shown.as_deref().filter(|shown| *shown != task.revision), &task.digest())?;
        }
        let mut tasks = Vec::new();
        for &id in ids {
            self.open_goal(id)?;
            match id {
                Subject::Task(id) => {
                    self.undo_last(&*self.task(id)?)?;
                    tasks.push(id);
                }
                Subject::Goal(goal) => {
                    let approved = self
                        .canvas
                        .tasks_of(goal)
                        .filter(|task| matches!(task.state, State::Approved | State::Claimed));
                    for id in approved.map(|task| task.id).collect::<Vec<_>>() {
                        self.undo_to(id, State::Proposed)?;
                        tasks.push(id);
                    }
                }
            }
        }
        Ok(Reply::Affected { tasks })
    }

    fn undo_last(&mut self, task: &Task) -> Result<(), Refusal> {
        let last = task.trail.decisions.last().map(|decision| decision.kind);
        let ruling = Ruling::on(task.id);
        match (&task.state, last, &task.previous) {
            (State::Done, ..) => Err(not_now(task, "Send it back to have it corrected.")),
            (State::Cancelled, ..) => {
                self.undo_to(task.id, if task.approval.is_some() { State::Approved } else { State::Proposed })
            }
            // A proposed task's last amendment may be an agent's, which is not a decision.
            (_, Some(DecisionKind::Amended), Some(previous))
                if task.trail.decisions.last().is_some_and(|last| last.shown == task.revision) =>
            {
                self.respecify(task, (**previous).clone(), Text::default())?;
                self.rule(&ruling, DecisionKind::Undone)
            }
            // Its work is still on the goal's branch.
            _ if task.reverting => {
                self.rule(&ruling, DecisionKind::Undone)?;
                self.revoke(task.id.into(), "A person undid the revert.");
                self.move_task(task.id, State::Done);
                Ok(())
            }
            (_, Some(DecisionKind::TakenOver), _) if task.reserved_for.is_some() => {
                self.rule(&ruling, DecisionKind::Undone)
            }
            (State::Approved | State::Claimed, Some(DecisionKind::SentBack), _) if task.has_finished_work() => {
                self.withdraw_rule_offers(task.id);
                self.revoke(task.id.into(), "A person undid the send-back.");
                self.rule(&ruling, DecisionKind::Undone)?;
                self.resume(task.id, StateName::InReview);
                Ok(())
            }
            (State::Proposed, ..) => Err(not_now(task, "There is no decision to undo.")),
            _ => self.undo_to(task.id, State::Proposed),
        }
    }

    fn undo_to(&mut self, id: TaskId, state: State) -> Result<(), Refusal> {
        self.rule(&Ruling::on(id), DecisionKind::Undone)?;
        self.revoke(id.into(), "A person undid the approval.");
        self.withdraw_rule_offers(id);
        self.move_task(id, state);
        Ok(())
    }
}
