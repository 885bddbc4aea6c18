//! Putting tasks in the order of their dependencies.

use std::collections::HashMap;

use crate::{Spec, TaskId};

/// For each task, the places in `tasks` of its dependencies.
pub(crate) fn dependency_places(tasks: &[(TaskId, &Spec)]) -> Vec<Vec<usize>> {
    let place: HashMap<TaskId, usize> = tasks.iter().enumerate().map(|(n, (id, _))| (*id, n)).collect();
    tasks.iter().map(|(_, spec)| spec.depends_on.iter().filter_map(|id| place.get(id).copied()).collect()).collect()
}

/// Places, each after all that it needs. Those on or behind a cycle are left out.
pub(crate) fn in_dependency_order(needs: &[Vec<usize>]) -> Vec<usize> {
    let mut unmet: Vec<usize> = needs.iter().map(Vec::len).collect();
    let mut dependents = vec![Vec::new(); needs.len()];
    for (n, needed) in needs.iter().enumerate() {
        needed.iter().for_each(|&need| dependents[need].push(n));
    }
    let mut order: Vec<usize> = (0..needs.len()).filter(|&n| unmet[n] == 0).collect();
    let mut next = 0;
    while let Some(&done) = order.get(next) {
        next += 1;
        for &n in &dependents[done] {
            unmet[n] -= 1;
            if unmet[n] == 0 {
                order.push(n);
            }
        }
    }
    order
}
