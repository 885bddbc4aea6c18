//! Trying `setup` and the check on a goal's base, so that no producer is paid to meet a check that nothing could.

use super::waive::excused;
use super::{Answer, Draft};
use crate::*;

impl Draft {
    /// The rules have seen the receipts of a trial that passed.
    pub(super) fn finish_trial(
        &mut self,
        lease: &Lease,
        id: GoalId,
        outcome: Outcome,
        trace: Trace,
    ) -> Result<(), Refusal> {
        let goal = self.open_goal(id)?;
        // A task that has merged meanwhile says more than the trial can.
        let unmoved = goal.branch.as_ref().filter(|branch| lease.commit.as_ref() == Some(&branch.head));
        let Some(branch) = unmoved.filter(|_| matches!(outcome, Outcome::Red { .. })) else {
            self.end_lease(lease, Ending::Finished, "", trace);
            return Ok(());
        };
        let (what, output) = self.obstruction(id.into(), &outcome)?;
        self.end_lease(lease, Ending::Blocked, what.as_str(), trace);
        let place = if branch.head == branch.start { "before any work" } else { "with the goal's work so far" };
        let detail = format!(
            "{what} That is on {}, {place}, so no more producers start. Repair the base or the setting and try again, \
             or waive it if this goal is to make it pass.\n\n{output}",
            self.canvas.foundation_name(&goal, branch)
        );
        self.need_person(id.into(), Cause::RedBase, detail.trim_end());
        Ok(())
    }

    /// Follows a retry of what a red base holds up: the goal takes its base in as that is now, and all that waited for
    /// it goes on. The caller resumes `subject` itself.
    pub(super) fn retry_base(&mut self, subject: Subject) {
        let Ok(goal) = self.canvas.goal_of(subject).cloned() else { return };
        let held_up = |task: &Task| match &task.state {
            State::NeedsYou { need, resume } if need.cause == Cause::RedBase => Some((task.id, *resume)),
            _ => None,
        };
        let tasks = self.canvas.open_tasks_of(goal.id).filter_map(|task| held_up(task));
        let (named, others): (Vec<_>, Vec<_>) = tasks.partition(|&(id, _)| subject == id.into());
        if let Some(branch) = goal.branch.as_ref().filter(|_| goal.has_red_base() || !named.is_empty()) {
            self.change_base(&goal, branch.base.clone());
            others.into_iter().for_each(|(id, step)| self.resume(id, step));
        }
    }

    /// The goal goes on though its base is red. Each task's work must still pass.
    pub(super) fn waive_trial(&mut self, goal: &Goal, ruling: &Ruling) -> Answer {
        let what = goal.trail.missions.last().map(|trial| trial.reason.clone()).unwrap_or_default();
        self.residual(goal.id, excused(&format!("{} went on from a red base. {what}", goal.id), ruling));
        self.done(Event::GoalRetried { goal: goal.id })
    }

    /// Work has merged, so it made the checks pass or a person excused them.
    pub(super) fn outgrow_red_base(&mut self, goal: GoalId) {
        if self.canvas.goals[&goal].has_red_base() {
            self.emit(Event::GoalRetried { goal });
        }
    }
}
