//! A person's rulings on work that is under way.

use super::draft::not_now;
use super::{Answer, Draft};
use crate::*;

impl Task {
    pub(super) fn may_be_sent_back(&self) -> Result<(), Refusal> {
        match self.state {
            State::Done | State::InReview | State::Merging | State::NeedsYou { .. } => Ok(()),
            // Another comment on a diff that is already on its way back adds to the reasons.
            State::Approved if self.claim.is_some() => Ok(()),
            _ => Err(not_now(self, "Only finished work is sent back. Amend it instead.")),
        }
    }

    pub(super) fn may_be_cancelled(&self) -> Result<(), Refusal> {
        if self.state == State::Done || self.reverting {
            return Err(not_now(self, "Its work is finished. Send it back, or revert it."));
        }
        Ok(())
    }

    pub(super) fn may_be_reverted(&self) -> Result<(), Refusal> {
        if self.state != State::Done || self.merges.last().is_none_or(|merge| merge.work.is_none()) {
            return Err(not_now(self, "Only a done task whose work is on its goal's branch can be reverted."));
        }
        Ok(())
    }
}

impl Draft {
    pub(super) fn send_back(&mut self, ruling: &Ruling) -> Answer {
        limits::given("reason", &ruling.reason, limits::TEXT_BYTES)?;
        if let Subject::Goal(_) = ruling.id {
            return self.send_goal_back(ruling);
        }
        let task = self.rule_on_task(ruling, DecisionKind::SentBack)?;
        task.may_be_sent_back()?;
        self.revoke(task.id.into(), "A person sent it back.");
        self.uphold_escalated(task.id);
        // Work that was imported as done has never been through the gate.
        self.move_task(task.id, if task.approval.is_some() { State::Approved } else { State::Proposed });
        if task.approval.is_none() && self.may_approve(&task).is_ok() {
            self.admit(task.id, Gate::Human, None);
        }
        self.offer_rule(&ruling.reason, &[task.id]);
        self.moved(task.id, Vec::new())
    }

    pub(super) fn retry(&mut self, ruling: &Ruling) -> Answer {
        let decision = if ruling.reason.is_blank() { DecisionKind::Retried } else { DecisionKind::Answered };
        if let Subject::Goal(_) = ruling.id {
            return self.retry_goal(ruling, decision);
        }
        let task = self.rule_on_task(ruling, decision)?;
        if task.awaits_proof_ruling() {
            return self.moved(task.id, Vec::new());
        }
        let State::NeedsYou { resume, .. } = task.state else {
            return Err(not_now(&task, "Only a task that needs you is answered or tried again."));
        };
        if task.is_asked_about_dispute() {
            self.escalate(task.id);
            return self.moved(task.id, Vec::new());
        }
        self.revoke(task.id.into(), "A person ruled.");
        self.retry_base(task.id.into());
        let upheld = self.uphold_escalated(task.id);
        self.resume(task.id, if upheld { StateName::Approved } else { resume });
        self.moved(task.id, Vec::new())
    }

    fn uphold_escalated(&mut self, id: TaskId) -> bool {
        let mut findings = self.open_findings(id.into());
        findings.retain(|finding| finding.status == FindingStatus::Escalated);
        findings.iter().for_each(|finding| self.move_finding(id.into(), finding.id, FindingStatus::Upheld));
        !findings.is_empty()
    }

    pub(super) fn cancel(&mut self, ruling: &Ruling) -> Answer {
        if let Subject::Goal(_) = ruling.id {
            let goal = self.rule_on_goal(ruling, DecisionKind::Cancelled)?;
            return self.end_goal(goal.id, GoalState::Cancelled);
        }
        let task = self.rule_on_task(ruling, DecisionKind::Cancelled)?;
        task.may_be_cancelled()?;
        self.revoke(task.id.into(), "It was cancelled.");
        self.move_task(task.id, State::Cancelled);
        self.moved(task.id, Vec::new())
    }

    pub(super) fn accept(&mut self, ruling: &Ruling) -> Answer {
        let task = self.rule_on_task(ruling, DecisionKind::Accepted)?;
        if task.state != State::InReview || self.canvas.hurdle_of_task(&task) != Some(Hurdle::Acceptance) {
            return Err(not_now(&task, "It does not wait for your acceptance. The inbox shows what does."));
        }
        self.revoke(task.id.into(), "A person accepted it.");
        self.emit(Event::Cleared { subject: task.id.into(), hurdle: Hurdle::Acceptance });
        self.advance(task.id);
        self.moved(task.id, Vec::new())
    }

    pub(super) fn unlock(&mut self, ruling: &Ruling) -> Answer {
        let task = self.rule_on_task(ruling, DecisionKind::Unlocked)?;
        self.revoke(task.id.into(), "A person broke its lock.");
        match task.state {
            State::Claimed | State::Approved => self.move_task(task.id, State::Approved),
            State::InReview | State::Merging => {
                self.need_person(
                    task.id.into(),
                    Cause::Question,
                    "Its files were unlocked, and its work is kept. Try again when it should go on.",
                );
            }
            _ => return Err(not_now(&task, "It holds no lock.")),
        }
        self.moved(task.id, Vec::new())
    }

    pub(super) fn take_over(&mut self, ruling: &Ruling) -> Answer {
        let task = self.rule_on_task(ruling, DecisionKind::TakenOver)?;
        if !task.state.name().is_open() || task.approval.is_none() || task.reverting {
            return Err(not_now(&task, "Only approved, unfinished work can be taken over."));
        }
        // A producer's worker is interrupted and saves its work first. Any other lease has nothing to save.
        if !self
            .canvas
            .lease_on(task.id)
            .is_some_and(|lease| lease.grant.worker.is_some() && lease.grant.step == Step::Produce)
        {
            self.revoke(task.id.into(), "A person took it over.");
            self.uphold_escalated(task.id);
            self.move_task(task.id, State::Approved);
        }
        self.moved(task.id, Vec::new())
    }

    pub(super) fn revert(&mut self, ruling: &Ruling) -> Answer {
        let task = self.rule_on_task(ruling, DecisionKind::Reverted)?;
        task.may_be_reverted()?;
        self.resume(task.id, StateName::Merging);
        self.moved(task.id, Vec::new())
    }

    pub(super) fn dismiss(&mut self, ruling: &Ruling) -> Answer {
        let task = self.rule_on_task(ruling, DecisionKind::Dismissed)?;
        if task.awaits_proof_ruling() {
            self.supersede(&task, ruling);
        }
        Ok(Reply::Done)
    }

    pub(super) fn follow_up(&mut self, subject: Subject, id: ResidualId) -> Answer {
        let residual = self.canvas.trail(subject)?.residuals.iter().find(|residual| residual.id == id).cloned();
        let residual = residual
            .ok_or_else(|| Refusal::not_found(format!("{subject} has no residual {id}. Its closeout lists them.")))?;
        if let Some(task) = residual.task {
            return Ok(Reply::Planned { goal: self.canvas.task(task)?.goal, tasks: vec![task], warnings: Vec::new() });
        }
        // A goal of its own, so that following up does not hold the first one's merge.
        let origin = self.canvas.goal_of(subject)?.clone();
        let source = format!("residuals:{}", origin.id);
        let existing = self.canvas.open_goals().find(|goal| goal.source.as_ref() == Some(&source)).map(|goal| goal.id);
        let goal = existing.unwrap_or_else(|| {
            let brief = Brief {
                intent: format!("What {} left open.", origin.id).into(),
                constraints: origin.brief.constraints.clone(),
                ..Brief::default()
            };
            self.add_goal(format!("Follow up: {}", origin.title.excerpt(200)).into(), brief, Some(source))
        });
        let spec = Spec {
            title: text::excerpt(residual.text.trim().lines().next().unwrap_or_default(), 100).into(),
            done_when: format!("What {subject} left open, as quoted in this task, is resolved.").into(),
            body: residual.text,
            ..Spec::default()
        };
        let task = self.add_lone_task(goal, spec, None);
        self.pass_gate(task);
        self.emit(Event::ResidualTaken { subject, residual: id, task });
        Ok(Reply::Planned { goal, tasks: vec![task], warnings: Vec::new() })
    }
}
