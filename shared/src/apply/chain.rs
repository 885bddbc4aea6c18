//! Keeps each task's `chain`: the longest run of open work that waits for it.

use std::collections::HashSet;

use crate::dependencies::{dependency_places, in_dependency_order};
use crate::*;

/// How many earlier tasks one plan re-ranks. Ranking is only an order of service, and a plan's cost stays bounded.
const REACH: usize = 5_000;

/// Ranks these tasks and those that they wait for.
pub(super) fn rank_chains(canvas: &mut Canvas, changed: &[TaskId]) {
    let is_open = |id: &TaskId| canvas.tasks.get(id).is_some_and(|task| task.state.name().is_open());
    let mut seen = HashSet::new();
    let mut reached: Vec<TaskId> = changed.iter().copied().filter(|id| is_open(id) && seen.insert(*id)).collect();
    let mut next = 0;
    while let Some(id) = reached.get(next).filter(|_| reached.len() < changed.len() + REACH) {
        next += 1;
        let dependencies = &canvas.tasks[id].spec.depends_on;
        reached.extend(dependencies.iter().filter(|id| is_open(id) && seen.insert(**id)));
    }
    let specs: Vec<(TaskId, &Spec)> = reached.iter().map(|id| (*id, &canvas.tasks[id].spec)).collect();
    for place in in_dependency_order(&dependency_places(&specs)).into_iter().rev() {
        let id = reached[place];
        let behind = canvas.dependents(id).filter(|task| task.state.name().is_open());
        let chain = behind.map(|task| task.chain + 1).max().unwrap_or(0);
        if canvas.tasks[&id].chain != chain {
            canvas.edit_task(id, |task| task.chain = chain);
        }
    }
}
