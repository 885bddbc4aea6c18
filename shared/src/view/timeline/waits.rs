//! What a goal's work waits for at one moment, by the rules that hand it out.

use super::Activity;
use crate::*;

/// How many tasks of each state are asked, in plan order. Each moment would otherwise cost as much as the goal is long.
const TASKS_ASKED_MAX: usize = 100;

impl Canvas {
    pub(super) fn wait_of_goal(&self, goal: &Goal) -> Activity {
        use StateName::*;
        if goal.paused.is_some() || goal.need.is_some() {
            return Activity::Person;
        }
        if goal.running && goal.branch.is_none() && goal.policy.after.is_some() {
            return Activity::Dependency;
        }
        let of_goal = |state| self.tasks_of_in(goal.id, state).take(TASKS_ASKED_MAX);
        let tasks = [Approved, InReview, Merging, NeedsYou, Proposed].into_iter().flat_map(of_goal);
        let mut first = self.wait_of_own_step(goal);
        for task in tasks {
            if first == Activity::Untaken {
                break;
            }
            first = first.min(self.wait_of_task(goal, task));
        }
        first
    }

    fn wait_of_own_step(&self, goal: &Goal) -> Activity {
        let counts = self.counts_of(goal.id);
        match self.step_of_goal(goal) {
            // Nothing waits for a first trial.
            Some(step) if step != Step::Trial || goal.trial == Trial::Again => Activity::Untaken,
            _ if counts.open() > 0 || counts.done == 0 || goal.trail.lease.is_some() => Activity::Idle,
            _ if goal.is_being_delivered() || self.is_settled(goal) => Activity::Idle,
            _ => Activity::Person,
        }
    }

    fn wait_of_task(&self, goal: &Goal, task: &Task) -> Activity {
        let is_planned_on = || self.lease_on(goal.id).is_some_and(|lease| lease.grant.step.role().is_some());
        match &task.state {
            State::NeedsYou { need, .. } if need.cause == Cause::Locks => Activity::Lock,
            State::NeedsYou { .. } => Activity::Person,
            State::Proposed if is_planned_on() => Activity::Idle,
            State::Proposed => Activity::Person,
            State::Approved => match self.waiting_on(task).next() {
                None => Activity::Untaken,
                Some(Waiting::Paused | Waiting::Reserved { .. }) => Activity::Person,
                Some(Waiting::Dependency { .. } | Waiting::Unmerged { .. } | Waiting::After { .. }) => {
                    Activity::Dependency
                }
                Some(_) => Activity::Lock,
            },
            _ if task.trail.lease.is_some() => Activity::Idle,
            _ if self.step_of_task(task).is_some() => Activity::Untaken,
            State::Merging => Activity::Train,
            _ if self.hurdle_of_task(task) == Some(Hurdle::Acceptance) => Activity::Person,
            _ => Activity::Idle,
        }
    }
}
