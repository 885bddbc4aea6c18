use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::dependencies::{dependency_places, in_dependency_order};
use crate::*;

/// Past this many tasks, comparing every pair costs too much and clashes are not looked for.
const COMPARED_TASKS: usize = 5_000;
const CLASHES: usize = 20;

/// How a set of tasks would run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Forecast {
    /// The tasks by how many of the others must finish before them, one after another.
    pub levels: Vec<Vec<TaskId>>,
    /// The critical path, first task first.
    pub longest_chain: Vec<TaskId>,
    /// The first few pairs that share a file and that no dependency puts in order.
    pub clashes: Vec<Clash>,
    /// The most agents that it keeps busy at once.
    pub width: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Clash {
    pub tasks: [TaskId; 2],
    pub file: LockPath,
}

impl Forecast {
    /// Dependencies on tasks outside the set are taken as met.
    pub fn of<'a>(tasks: impl IntoIterator<Item = (TaskId, &'a Spec)>, settings: &Settings) -> Self {
        let tasks: Vec<(TaskId, &Spec)> = tasks.into_iter().collect();
        let needs = dependency_places(&tasks);
        let order = in_dependency_order(&needs);
        let mut depth = vec![0; tasks.len()];
        let mut levels: Vec<Vec<usize>> = Vec::new();
        for &n in &order {
            depth[n] = needs[n].iter().map(|&need| depth[need] + 1).max().unwrap_or(0);
            levels.resize(levels.len().max(depth[n] + 1), Vec::new());
            levels[depth[n]].push(n);
        }
        levels.iter_mut().for_each(|level| level.sort_unstable());
        let before = |&n: &usize| needs[n].iter().copied().find(|&need| depth[need] + 1 == depth[n]);
        let last = levels.last().and_then(|level| level.first().copied());
        let mut longest_chain: Vec<TaskId> = std::iter::successors(last, before).map(|n| tasks[n].0).collect();
        longest_chain.reverse();

        let mut clashes = Vec::new();
        let mut queued = vec![false; tasks.len()];
        if tasks.len() <= COMPARED_TASKS {
            let after = ancestors(&needs, &order);
            let follows = |a: usize, b: usize| after[a][b / 64] >> (b % 64) & 1 == 1;
            for_each_sharing(&tasks, settings, |a, b, file| {
                if a == b || follows(a, b) || follows(b, a) {
                    return;
                }
                queued[a.max(b)] |= depth[a] == depth[b] && !queued[a.min(b)];
                let pair = [tasks[a.min(b)].0, tasks[a.max(b)].0];
                if clashes.len() < CLASHES && !clashes.iter().any(|clash: &Clash| clash.tasks == pair) {
                    clashes.push(Clash { tasks: pair, file: file.clone() });
                }
            });
        }
        let width = levels.iter().map(|level| level.iter().filter(|&&n| !queued[n]).count()).max().unwrap_or(0);
        let levels = levels.iter().map(|level| level.iter().map(|&n| tasks[n].0).collect()).collect();
        Self { levels, longest_chain, clashes, width }
    }
}

/// For each task, a bit for every task that it waits for, however indirectly.
fn ancestors(needs: &[Vec<usize>], order: &[usize]) -> Vec<Vec<u64>> {
    let mut after = vec![vec![0u64; needs.len().div_ceil(64)]; needs.len()];
    for &n in order {
        let mut bits = std::mem::take(&mut after[n]);
        for &need in &needs[n] {
            bits.iter_mut().zip(&after[need]).for_each(|(bit, inherited)| *bit |= inherited);
            bits[need / 64] |= 1 << (need % 64);
        }
        after[n] = bits;
    }
    after
}

/// Calls `found` for pairs of tasks whose files overlap. Each path is compared only with those that start as it does,
/// and the work is bounded, since a forecast is advice and the locks decide.
fn for_each_sharing(tasks: &[(TaskId, &Spec)], settings: &Settings, mut found: impl FnMut(usize, usize, &LockPath)) {
    let mut users: BTreeMap<&str, (&LockPath, Vec<usize>)> = BTreeMap::new();
    for (n, (_, spec)) in tasks.iter().enumerate() {
        spec.files.iter().for_each(|file| users.entry(file.key()).or_insert((file, Vec::new())).1.push(n));
    }
    let mut budget: usize = 1_000_000;
    for (key, (file, first)) in &users {
        let stem = key.split('*').next().unwrap_or(key);
        for (_, (other, second)) in users.range(stem..).take_while(|(other, _)| other.starts_with(stem)) {
            let shared = (first.len() > 1 || file != other)
                && file.overlaps(other)
                && !settings.is_shared(file)
                && !settings.is_shared(other);
            let pairs = first.iter().flat_map(|a| second.iter().map(move |b| (*a, *b)));
            pairs.take(if shared { budget } else { 0 }).for_each(|(a, b)| found(a, b, other));
            budget = budget.saturating_sub(if shared { first.len() * second.len() } else { 10 });
            if budget == 0 {
                return;
            }
        }
    }
}
