//! Finds the tasks whose paths may overlap a path, without a look at the others.

use std::ops::Bound;
use std::sync::Arc;

use imbl::{OrdMap, OrdSet};

use crate::{LockPath, TaskId};

/// Tasks by the stems of their paths. Two paths overlap only if the stem of one lies within that of the other.
#[derive(Debug, Clone, Default)]
pub(super) struct PathIndex(OrdMap<Arc<str>, OrdSet<TaskId>>);

impl PathIndex {
    /// `old` and `new` are all of the task's paths.
    pub fn replace(&mut self, id: TaskId, old: &[LockPath], new: &[LockPath]) {
        for stem in old.iter().map(LockPath::stem) {
            if self.0.get_mut(stem).is_some_and(|tasks| tasks.remove(&id).is_some() && tasks.is_empty()) {
                self.0.remove(stem);
            }
        }
        for stem in new.iter().map(LockPath::stem) {
            self.0.entry(stem.into()).or_default().insert(id);
        }
    }

    /// The tasks with a path of the same stem.
    pub fn at(&self, path: &LockPath) -> impl Iterator<Item = TaskId> {
        self.0.get(path.stem()).into_iter().flatten().copied()
    }

    /// Every task with a path that overlaps this one, and perhaps others. A task may come more than once.
    pub fn near(&self, path: &LockPath) -> impl Iterator<Item = TaskId> {
        let stem = path.stem();
        let ends = stem.match_indices('/').map(|(end, _)| end).chain((!stem.is_empty()).then_some(0));
        let around = ends.filter_map(|end| self.0.get(&stem[..end]));
        let within = (self.0.range::<_, str>((Bound::Included(stem), Bound::Unbounded)))
            .map_while(move |(other, tasks)| Some((other.strip_prefix(stem)?, tasks)))
            .filter(move |(rest, _)| stem.is_empty() || rest.is_empty() || rest.starts_with('/'));
        around.chain(within.map(|(_, tasks)| tasks)).flatten().copied()
    }
}
