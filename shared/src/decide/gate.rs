//! Approving and rejecting.

use std::sync::Arc;

use super::draft::{not_now, unchanged};
use super::{Answer, Draft};
use crate::*;

impl Canvas {
    /// The hash of a goal's brief, its proposed tasks and what they assume, which approving the whole plan binds to.
    pub fn plan_revision(&self, goal: &Goal) -> String {
        let proposed = self.tasks_of_in(goal.id, StateName::Proposed);
        let plan = (&goal.brief, proposed.map(|task| (task.id, &task.revision)).collect::<Vec<_>>());
        match &goal.planning.assumptions[..] {
            [] => text::fingerprint(&plan),
            assumptions => text::fingerprint(&(plan, assumptions)),
        }
    }
}

impl Draft {
    pub(super) fn approve(&mut self, seen: &[Seen], run: Option<GoalId>) -> Answer {
        let (mut approved, tasks) = (Vec::new(), self.at_gate(seen)?);
        seen.iter().try_for_each(|seen| self.assumes_as_seen(seen))?;
        for task in tasks {
            match task.state {
                State::Proposed => {
                    self.may_approve(&task)?;
                    self.admit(task.id, if self.actor.rights.decides() { Gate::Human } else { Gate::Reviewer }, None);
                    approved.push(task.id);
                }
                State::Rejected | State::Cancelled => return Err(not_now(&task, "Undo that first, then approve it.")),
                _ => {}
            }
        }
        self.close_questions_on_plans(&approved);
        run.map(|goal| self.run_goal(goal, None)).transpose()?;
        Ok(Reply::affected(approved))
    }

    /// A task's revision does not cover what its plan assumes.
    fn assumes_as_seen(&self, Seen { id, assumed, .. }: &Seen) -> Result<(), Refusal> {
        let goal = self.canvas.goal_of(*id)?;
        let waits = self.canvas.counts_of(goal.id).proposed > 0;
        if waits && assumed.as_ref().is_some_and(|assumed| *assumed != goal.planning.assumed()) {
            let why = format!("What {} assumes has changed since you saw it. Read it again, then decide.", goal.id);
            return Err(Refusal::new(Code::TaskChanged, why));
        }
        Ok(())
    }

    pub(super) fn reject(&mut self, seen: &[Seen], reason: &Text) -> Answer {
        limits::fits("reason", reason, limits::TEXT_BYTES)?;
        let mut rejected = Vec::new();
        for task in self.at_gate(seen)? {
            match task.state {
                State::Proposed => {
                    if let Some(approved) = task.approved_version() {
                        self.check_links(&task, &approved.spec).map_err(|why| {
                            let id = task.id;
                            Refusal::conflict(format!("{id} cannot go back to what was approved. {why} Or cancel it."))
                        })?;
                    }
                    self.turn_down(&task, reason);
                }
                State::Rejected
                    if reason.is_blank() || task.verdict.as_ref().is_some_and(|it| it.reason == *reason) =>
                {
                    continue;
                }
                // Rejecting again gives the reason that one tap left out, or corrects it.
                State::Rejected => {
                    self.withdraw_rule_offers(task.id);
                    self.turn_down(&task, reason);
                }
                _ if let Some(amendment) = task.rejected_amendment().filter(|_| !reason.is_blank()) => {
                    self.withdraw_rule_offers(task.id);
                    self.emit(Event::Decided {
                        subject: task.id.into(),
                        decision: DecisionKind::Rejected,
                        undoes: None,
                        reason: reason.clone(),
                        shown: amendment.revision.clone(),
                    });
                    self.replan_for(&task, reason);
                }
                _ => return Err(not_now(&task, "Only a proposed task is rejected. Undo its approval, or cancel it.")),
            }
            rejected.push(task.id);
        }
        if self.actor.rights.decides() {
            self.offer_rule(reason, &rejected);
        }
        self.close_questions_on_plans(&rejected);
        let (ended, kept): (Vec<TaskId>, Vec<TaskId>) =
            rejected.iter().copied().partition(|id| self.canvas.tasks[id].state == State::Rejected);
        let warnings = ended.iter().filter_map(|&id| self.stranded_by(id)).collect();
        let summary = (!kept.is_empty()).then(|| {
            let others = if ended.is_empty() { String::new() } else { format!("{}, and ", text::listed(&ended)) };
            let kept = text::listed(&kept);
            format!("Rejected {others}the change to {kept}. What was approved before goes on, unless you cancel it.")
        });
        Ok(Reply::Affected { tasks: rejected, summary, warnings })
    }

    fn stranded_by(&self, rejected: TaskId) -> Option<String> {
        let open = self.canvas.dependents(rejected).filter(|task| task.state.name().is_open());
        let stranded = text::listed(open.map(|task| task.id));
        (!stranded.is_empty()).then(|| {
            format!("{stranded} cannot start without {rejected}. Remove that dependency, or undo the rejection.")
        })
    }

    /// The tasks that a decision names, each once, if they are as they were seen and the actor may judge them.
    fn at_gate(&self, seen: &[Seen]) -> Result<Vec<Arc<Task>>, Refusal> {
        let mut tasks = Vec::new();
        for Seen { id, revision, .. } in seen {
            match *id {
                Subject::Task(task) => {
                    let task = self.task(task)?;
                    unchanged(*id, revision.as_deref(), &task.revision)?;
                    tasks.push(task);
                }
                Subject::Goal(goal) => {
                    unchanged(*id, revision.as_deref(), &self.canvas.plan_revision(self.canvas.goal(goal)?))?;
                    tasks.extend(self.canvas.tasks_of_in(goal, StateName::Proposed).cloned());
                }
            }
        }
        tasks.sort_by_key(|task| task.id);
        tasks.dedup_by_key(|task| task.id);
        for task in &tasks {
            let gate = self.canvas.gate_of(&*self.open_goal(task.goal)?);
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

    /// Of a task that a mission amended, only the amendment is rejected. Its work goes on from where that stopped it.
    pub(super) fn turn_down(&mut self, task: &Task, reason: &Text) {
        let approved = task.approved_version().filter(|version| self.check_links(task, &version.spec).is_ok());
        let (revision, restores) = (task.revision.clone(), approved.is_some());
        self.emit(Event::Rejected { task: task.id, revision, reason: reason.clone(), restores });
        if approved.is_some_and(|version| matches!(version.state, StateName::InReview | StateName::Merging)) {
            self.resume(task.id, StateName::InReview);
        }
        self.replan_for(task, reason);
    }

    fn replan_for(&mut self, task: &Task, reason: &Text) {
        if self.canvas.goals[&task.goal].governed && !reason.is_blank() {
            self.emit(Event::PlanWanted { goal: task.goal });
        }
    }

    /// Approves a task just proposed if a person wrote it, or if one of their rules lets it in.
    pub(super) fn pass_gate(&mut self, id: TaskId) {
        if self.canvas.settings.second_approver {
            return;
        }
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
}
