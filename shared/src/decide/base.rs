//! What a goal is built on, and moving it to another base.

use super::Draft;
use crate::text::listed;
use crate::*;

impl Canvas {
    /// The commits of its base that a goal's branch may hold: those that it took in, and those as which the goals that
    /// it depends on landed there.
    pub fn bases_of(&self, goal: &Goal) -> Vec<String> {
        let base_of = |goal: &Goal| goal.branch.as_ref().map(|branch| branch.base.clone());
        let mut bases = goal.bases.clone();
        for id in self.tasks_of(goal.id).flat_map(|task| &task.spec.depends_on) {
            if let Ok(other) = self.goal_of((*id).into())
                && let Some(Delivery::Landed { commit }) = &other.delivery
                && other.id != goal.id
                && base_of(other) == base_of(goal)
                && !bases.contains(commit)
            {
                bases.push(commit.clone());
            }
        }
        bases
    }
}

impl Draft {
    /// No further mission of the goal starts until the server has brought its branch to `base`.
    pub(super) fn change_base(&mut self, goal: &Goal, base: String) {
        self.begin_move(goal, Event::BaseChanged { goal: goal.id, base });
    }

    pub(super) fn begin_move(&mut self, goal: &Goal, event: Event) {
        self.stop_delivery(goal.id, "The goal was moved to another base.");
        if self.canvas.lease_on(goal.id).is_some_and(|lease| matches!(lease.grant.step, Step::Trial | Step::Prove)) {
            self.revoke(goal.id.into(), "The goal takes its base in anew.");
        }
        self.emit(event);
        if goal.need.as_ref().is_some_and(|need| matches!(need.cause, Cause::Refused | Cause::RedBase)) {
            self.emit(Event::GoalRetried { goal: goal.id });
        }
    }

    pub(super) fn follow_base(&mut self, id: GoalId, commit: String, head: String, conflicts: Vec<String>) {
        let Some(branch) = self.canvas.goals[&id].branch.clone() else { return };
        if head != branch.head {
            let on_train = self.canvas.tasks_of_in(id, StateName::Merging).map(|task| task.id);
            for task in on_train.collect::<Vec<_>>() {
                self.revoke(task.into(), "Its goal's branch moved to another base.");
            }
        }
        self.emit(Event::BaseTaken { goal: id, commit: commit.clone(), head: Some(head) });
        if !conflicts.is_empty() {
            let body = format!("Merging conflicts in {}.", listed(&conflicts));
            let other = self.canvas.foundation_name(&self.canvas.goals[&id], &branch);
            self.add_merge_fix(id, &other, &body, conflicts, Some(commit));
        }
    }
}
