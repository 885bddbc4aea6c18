//! A person's ruling on findings, and on what else holds finished work up. Whatever is excused becomes a residual.

use super::draft::not_now;
use super::{Answer, Draft};
use crate::*;

/// What waiving a task would excuse.
pub(super) enum Waiver {
    BrokenProof,
    FailedCheck,
    /// An own agent's, which nothing could run.
    UnrunCheck,
    Judgement(Hurdle),
}

impl Canvas {
    pub(super) fn waiver_of(&self, task: &Task) -> Result<Waiver, Refusal> {
        if task.awaits_proof_ruling() {
            return Ok(Waiver::BrokenProof);
        }
        let has_hurdles = self.goals[&task.goal].running || task.own_check.is_some();
        let underway = task.state.name().is_open() && task.approval.is_some() && has_hurdles;
        if !underway || !task.has_finished_work() {
            return Err(not_now(task, "Only finished work that is held up can be excused."));
        }
        if failed_check(&task.trail).is_some() {
            return Ok(Waiver::FailedCheck);
        }
        match self.hurdle_of_task(task) {
            Some(hurdle @ (Hurdle::Review | Hurdle::Security)) => Ok(Waiver::Judgement(hurdle)),
            Some(Hurdle::Check) if task.owes_own_check() && task.state.need().is_some() => Ok(Waiver::UnrunCheck),
            _ => Err(not_now(task, "No failed check or review holds it up.")),
        }
    }
}

/// The failure of a check, if that is the last thing that happened to the finished work.
fn failed_check(trail: &Trail) -> Option<&Receipt> {
    let last = trail.missions.iter().rfind(|mission| matches!(mission.ending, Ending::Finished | Ending::Blocked))?;
    let failed = |receipt: &&Receipt| {
        matches!(receipt.fact, Fact::Check(_) | Fact::Setup(_))
            && !receipt.fact.passed()
            && receipt.lease == Some(last.lease)
    };
    let stands = last.ending == Ending::Blocked && !trail.cleared.contains(&Hurdle::GreenChecks);
    trail.receipts.iter().find(failed).filter(|_| stands)
}

impl Draft {
    pub(super) fn settle(&mut self, ruling: &Ruling, id: FindingId, uphold: bool) -> Answer {
        let subject = ruling.id;
        self.open_goal(subject)?;
        self.rule(ruling, if uphold { DecisionKind::Upheld } else { DecisionKind::Waived })?;
        let Some(finding) = self.open_findings(subject).into_iter().find(|finding| finding.id == id) else {
            return Err(Refusal::conflict(format!(
                "{id} is no open finding on {subject}. Look at {subject} for those that are."
            )));
        };
        if uphold {
            self.move_finding(subject, id, FindingStatus::Upheld);
        } else {
            self.waive_finding(ruling, &finding);
            self.clear_if_unopposed(subject, finding.step);
        }
        if let Subject::Task(task) = subject {
            self.go_on_after_findings(task);
        }
        Ok(Reply::Done)
    }

    /// With its last finding waived, a review of the present work has nothing left against it.
    fn clear_if_unopposed(&mut self, subject: Subject, step: Step) {
        let Ok(trail) = self.canvas.trail(subject) else { return };
        let current = |review: &Judgement| match subject {
            Subject::Task(id) => {
                let task = &self.canvas.tasks[&id];
                review.revision == task.revision
                    && review.commit.as_ref() == task.work.as_ref().map(|work| &work.commit)
            }
            Subject::Goal(id) => review.seq > self.canvas.goals[&id].changed,
        };
        if trail.reviews.iter().rfind(|review| review.step == step).is_some_and(current)
            && trail.open_findings().all(|finding| finding.step != step)
            && let Some(hurdle) = Hurdle::cleared_by(step)
        {
            self.emit(Event::Cleared { subject, hurdle });
        }
    }

    pub(super) fn go_on_after_findings(&mut self, id: TaskId) {
        let task = self.canvas.tasks[&id].clone();
        let any = |status| task.trail.open_findings().any(|finding| finding.status == status);
        let none_open = task.trail.open_findings().next().is_none();
        match &task.state {
            _ if any(FindingStatus::Escalated) => {}
            State::NeedsYou { need, resume }
                if matches!(need.cause, Cause::Dispute | Cause::Rounds) || task.is_asked_about_dispute() =>
            {
                self.revoke(id.into(), "A person ruled.");
                let step = if any(FindingStatus::Upheld) {
                    StateName::Approved
                } else if none_open && task.has_finished_work() {
                    StateName::InReview
                } else {
                    *resume
                };
                self.resume(id, step);
            }
            State::Approved if none_open && task.has_finished_work() => self.resume(id, StateName::InReview),
            State::InReview if task.trail.lease.is_none() => self.advance(id),
            _ => {}
        }
    }

    pub(super) fn waive(&mut self, ruling: &Ruling) -> Answer {
        let Subject::Task(id) = ruling.id else { return self.waive_on_goal(ruling) };
        let task = self.rule_on_task(ruling, DecisionKind::Waived)?;
        let why = "A person waived what it was for.";
        match self.canvas.waiver_of(&task)? {
            Waiver::BrokenProof => {
                self.supersede(&task, ruling);
                return self.moved(id, Vec::new());
            }
            Waiver::FailedCheck => {
                self.revoke(id.into(), why);
                self.waive_failed_check(ruling);
            }
            Waiver::UnrunCheck => {
                self.revoke(id.into(), why);
                self.waive_own_check(ruling);
            }
            Waiver::Judgement(hurdle) => {
                self.revoke(id.into(), why);
                self.waive_judgement(ruling, hurdle);
            }
        }
        self.resume(id, StateName::InReview);
        self.escalate(id);
        self.moved(id, Vec::new())
    }

    fn waive_on_goal(&mut self, ruling: &Ruling) -> Answer {
        let goal = self.rule_on_goal(ruling, DecisionKind::Waived)?;
        if goal.has_red_base() {
            return self.waive_trial(&goal, ruling);
        }
        let broken: Vec<TaskId> = self.canvas.broken_proofs(goal.id).collect();
        if !broken.is_empty() {
            let on = |id: TaskId| Ruling { reason: ruling.reason.clone(), ..Ruling::on(id) };
            return broken.into_iter().try_for_each(|id| self.waive(&on(id)).map(drop)).map(|()| Reply::Done);
        }
        if self.waive_on_tasks(goal.id, ruling)? {
            return Ok(Reply::Done);
        }
        match self.canvas.hurdle_of_goal(&goal).filter(|_| goal.running && self.canvas.counts_of(goal.id).open() == 0) {
            Some(hurdle) => self.waive_judgement(ruling, hurdle),
            None if self.waive_failed_check(ruling) => {}
            None => {
                return Err(Refusal::conflict(format!(
                    "Nothing holds {} up that can be waived. Finish or cancel its tasks, then merge it.",
                    goal.id
                )));
            }
        }
        self.revoke(goal.id.into(), "A person waived what it was for.");
        if goal.need.is_some() {
            self.emit(Event::GoalRetried { goal: goal.id });
        }
        Ok(Reply::Done)
    }

    /// Excuses each task that waits for a person's waiver or for a review, and says whether there was one.
    fn waive_on_tasks(&mut self, goal: GoalId, ruling: &Ruling) -> Result<bool, Refusal> {
        let is_held_up = |canvas: &Canvas, id: TaskId| {
            let task = &canvas.tasks[&id];
            let waits = match &task.state {
                State::NeedsYou { need, .. } => matches!(need.cause, Cause::Rounds | Cause::RedBase | Cause::Dispute),
                state => *state == State::InReview && task.trail.lease.is_none(),
            };
            waits && canvas.waiver_of(task).is_ok()
        };
        let held: Vec<TaskId> =
            self.canvas.open_tasks_of(goal).map(|task| task.id).filter(|&id| is_held_up(&self.canvas, id)).collect();
        let is_unreviewed = |id: &TaskId| {
            let task = &self.canvas.tasks[id];
            task.state == State::InReview && task.trail.open_findings().next().is_none()
        };
        let lacks_only_reviews = !held.is_empty() && held.iter().all(is_unreviewed);
        let has_later_tasks = self.canvas.counts_of(goal).open() as usize > held.len();
        for &id in &held {
            // Behind a failed check there can be a review, and behind that a security review.
            for _ in [Hurdle::GreenChecks, Hurdle::Review, Hurdle::Security] {
                if is_held_up(&self.canvas, id) {
                    self.waive(&Ruling { reason: ruling.reason.clone(), ..Ruling::on(id) })?;
                }
            }
        }
        // They would each stop for the same reason.
        if lacks_only_reviews && has_later_tasks {
            self.residual(goal, excused(&format!("The reviews of the later tasks of {goal} were waived."), ruling));
            let goal = self.open_goal(goal)?;
            self.set_policy(&goal, Policy { review: false, ..goal.policy.clone() })?;
        }
        Ok(!held.is_empty())
    }

    fn waive_failed_check(&mut self, ruling: &Ruling) -> bool {
        let Some(receipt) = self.canvas.trail(ruling.id).ok().and_then(failed_check) else { return false };
        let text = excused(&format!("A failed check was waived ({receipt})."), ruling);
        self.residual(ruling.id, text);
        self.emit(Event::Cleared { subject: ruling.id, hurdle: Hurdle::GreenChecks });
        true
    }

    fn waive_judgement(&mut self, ruling: &Ruling, hurdle: Hurdle) {
        let mut findings = self.open_findings(ruling.id);
        findings.retain(|finding| Some(finding.step) == hurdle.step());
        if findings.is_empty() {
            let what = if hurdle == Hurdle::Security { "security review".to_owned() } else { json_name(&hurdle) };
            self.residual(ruling.id, excused(&format!("The {what} of {} was waived.", ruling.id), ruling));
        }
        findings.iter().for_each(|finding| self.waive_finding(ruling, finding));
        self.emit(Event::Cleared { subject: ruling.id, hurdle });
    }

    pub(super) fn waive_finding(&mut self, ruling: &Ruling, finding: &Finding) {
        self.move_finding(ruling.id, finding.id, FindingStatus::Waived);
        self.residual(ruling.id, excused(&format!("{} was waived: {}", finding.id, finding.objection.text), ruling));
    }
}

pub(super) fn excused(what: &str, ruling: &Ruling) -> String {
    if ruling.reason.is_blank() { what.to_owned() } else { format!("{what} Reason: {}", ruling.reason) }
}
