//! Which views a commit may have changed, so that the board renews only those.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::paged::changed_keys;
use crate::*;

/// What differs between two states of one canvas.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Changed {
    pub tasks: Vec<TaskId>,
    pub goals: Vec<GoalId>,
}

impl Canvas {
    /// The tasks and goals whose views may differ from those of an older state.
    pub fn changed_since(&self, old: &Self) -> Changed {
        let mut tasks = self.tasks.changed_since(&old.tasks);
        let mut goals = self.goals.changed_since(&old.goals);
        let outcome = |canvas: &Self, id| canvas.tasks.get(id).map(|task| (task.state.name(), task.merges.len()));
        let moved = tasks.iter().filter(|&id| outcome(old, id) != outcome(self, id));
        let dependents: Vec<TaskId> = moved.flat_map(|&id| self.index.dependents_of(id)).collect();
        tasks.extend(dependents);
        let holders = changed_keys(&old.index.holding, &self.index.holding);
        let locks = holders.iter().flat_map(|id| [old.index.holding.get(id), self.index.holding.get(id)]).flatten();
        for lock in locks.flat_map(|locks| locks.iter()).filter(|lock| !self.settings.is_shared(lock)) {
            let wants = |task: &Task| task.locks().chain(&task.wanted_files).any(|file| lock.overlaps(file));
            tasks.extend(self.waiters.wanting_near(lock).filter(|id| wants(&self.tasks[id])));
        }
        let standing = |canvas: &Self, id| canvas.goals.get(&id).map(|goal: &Arc<Goal>| (goal.state, goal.paused));
        for &id in goals.iter().filter(|&&id| standing(old, id).is_some_and(|was| Some(was) != standing(self, id))) {
            tasks.extend(self.index.open_of(id).chain(self.waiters.building_on(id)));
            tasks.extend(self.index.holding.keys());
        }
        if old.settings != self.settings {
            tasks.extend(self.index.in_state(StateName::Approved).chain(self.index.holding.keys().copied()));
        }
        for lease in changed_keys(&old.leases, &self.leases).iter().filter_map(|id| self.leases.get(id)) {
            match lease.grant.subject {
                Subject::Task(id) => tasks.push(id),
                Subject::Goal(id) => goals.push(id),
            }
        }
        tasks.extend(self.changed_by_train(old, &tasks));
        let terms = |canvas: &Self, id: GoalId| {
            canvas.goals.get(&id).map(|goal| (goal.policy.clone(), goal.state, goal.running))
        };
        for &id in goals.iter().filter(|id| terms(old, **id) != terms(self, **id)) {
            tasks.extend(self.index.of_goal(id));
        }
        tasks.sort_unstable();
        tasks.dedup();
        goals.extend(tasks.iter().filter_map(|id| Some(self.tasks.get(id)?.goal)));
        // A stacked goal's view, and what its tasks wait for, follow from the goals beneath it.
        if !goals.is_empty() {
            let follows = |goal: &&Arc<Goal>| {
                let is_stacked = goal.policy.after.is_some();
                is_stacked && self.goals_beneath(goal).chain([&***goal]).any(|other| goals.contains(&other.id))
            };
            for id in self.active_goals().filter(follows).map(|goal| goal.id).collect::<Vec<_>>() {
                goals.push(id);
                if old.bearing_of(id) != self.bearing_of(id) {
                    tasks.extend(self.index.open_of_in(id, StateName::Approved));
                }
            }
            tasks.sort_unstable();
            tasks.dedup();
        }
        goals.sort_unstable();
        goals.dedup();
        Changed { tasks, goals }
    }

    /// All that the goals beneath this one decide of what its tasks wait for.
    fn bearing_of(&self, id: GoalId) -> Option<impl PartialEq + use<>> {
        let goal = self.goals.get(&id)?;
        let beneath = self.goals_beneath(goal).map(|other| (other.id, self.stands_on(goal, other.id)));
        Some((self.awaited_by(goal), beneath.collect::<Vec<_>>()))
    }

    /// A task's view names its batch and the turn that it waits for, which follow from other tasks.
    fn changed_by_train(&self, old: &Self, changed: &[TaskId]) -> Vec<TaskId> {
        let is_concerned = |task: &&Arc<Task>| task.state == State::Merging || task.lost_race.is_some();
        let versions = changed.iter().flat_map(|id| [old.tasks.get(id), self.tasks.get(id)]).flatten();
        let goals: BTreeSet<GoalId> = versions.filter(is_concerned).map(|task| task.goal).collect();
        goals.into_iter().flat_map(|goal| self.open_tasks_of(goal)).filter(is_concerned).map(|task| task.id).collect()
    }
}
