//! Which views a commit may have changed, so that the board renews only those.

use std::sync::Arc;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;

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
        let mut tasks = changed_keys(&old.tasks, &self.tasks);
        let mut goals = changed_keys(&old.goals, &self.goals);
        let dependents: Vec<TaskId> = tasks.iter().flat_map(|&id| self.index.dependents_of(id)).collect();
        tasks.extend(dependents);
        let holders = changed_keys(&old.index.holding, &self.index.holding);
        let locks = holders.iter().flat_map(|id| [old.index.holding.get(id), self.index.holding.get(id)]).flatten();
        let locks: Vec<&LockPath> = locks.flat_map(|locks| locks.iter()).collect();
        let standing = |canvas: &Self, id| canvas.goals.get(&id).map(|goal: &Arc<Goal>| (goal.state, goal.paused));
        let all = old.settings != self.settings
            || goals.iter().any(|&id| standing(old, id).is_some_and(|was| Some(was) != standing(self, id)));
        if all || !locks.is_empty() {
            let touched = |file: &LockPath| locks.iter().any(|lock| lock.overlaps(file));
            let waiting = self
                .tasks_in(StateName::Approved)
                .filter(|task| all || task.locks().chain(&task.wanted_files).any(touched));
            tasks.extend(waiting.map(|task| task.id));
        }
        for lease in changed_keys(&old.leases, &self.leases).iter().filter_map(|id| self.leases.get(id)) {
            match lease.grant.subject {
                Subject::Task(id) => tasks.push(id),
                Subject::Goal(id) => goals.push(id),
            }
        }
        let terms = |canvas: &Self, id: GoalId| {
            canvas.goals.get(&id).map(|goal| (goal.policy.clone(), goal.state, goal.running))
        };
        for &id in goals.iter().filter(|id| terms(old, **id) != terms(self, **id)) {
            tasks.extend(self.index.of_goal(id));
        }
        if all {
            tasks.extend(self.index.holding.keys());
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
            for id in self.open_goals().filter(follows).map(|goal| goal.id).collect::<Vec<_>>() {
                goals.push(id);
                tasks.extend(self.tasks_of(id).filter(|task| task.state == State::Approved).map(|task| task.id));
            }
            tasks.sort_unstable();
            tasks.dedup();
        }
        goals.sort_unstable();
        goals.dedup();
        Changed { tasks, goals }
    }
}

fn changed_keys<K: Ord + Copy, V: PartialEq>(old: &OrdMap<K, V>, new: &OrdMap<K, V>) -> Vec<K> {
    let key = |item| match item {
        DiffItem::Add(key, _) | DiffItem::Remove(key, _) | DiffItem::Update { new: (key, _), .. } => key,
    };
    old.diff(new).map(key).copied().collect()
}
