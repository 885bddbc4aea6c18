//! Finds the tasks whose paths may overlap a path, without a look at the others.

use std::ops::Bound;
use std::sync::Arc;

use imbl::{OrdMap, OrdSet};

use crate::{LockPath, TaskId};

/// Tasks by the stems of their paths. Two paths overlap only if the stem of one lies within that of the other.
#[derive(Debug, Clone, Default)]
pub(super) struct PathIndex(OrdMap<Arc<str>, Tasks>);

/// Most stems have one task, and a set would take more memory than all the rest of its entry.
#[derive(Debug, Clone)]
enum Tasks {
    One(TaskId),
    Several(OrdSet<TaskId>),
}

impl Tasks {
    fn iter(&self) -> impl Iterator<Item = TaskId> {
        let (one, several) = match self {
            Self::One(id) => (Some(*id), None),
            Self::Several(ids) => (None, Some(ids)),
        };
        one.into_iter().chain(several.into_iter().flatten().copied())
    }

    fn insert(&mut self, id: TaskId) {
        match self {
            Self::One(only) if *only == id => {}
            Self::One(only) => *self = Self::Several([*only, id].into_iter().collect()),
            Self::Several(ids) => _ = ids.insert(id),
        }
    }

    /// Says whether it was the last.
    fn remove(&mut self, id: TaskId) -> bool {
        match self {
            Self::One(only) => *only == id,
            Self::Several(ids) => ids.remove(&id).is_some() && ids.is_empty(),
        }
    }
}

impl PathIndex {
    /// `old` and `new` are all of the task's paths.
    pub fn replace(&mut self, id: TaskId, old: &[LockPath], new: &[LockPath]) {
        for stem in old.iter().map(LockPath::stem) {
            if self.0.get_mut(stem).is_some_and(|tasks| tasks.remove(id)) {
                self.0.remove(stem);
            }
        }
        for path in new {
            match self.0.get_mut(path.stem()) {
                Some(tasks) => tasks.insert(id),
                None => _ = self.0.insert(path.shared_stem(), Tasks::One(id)),
            }
        }
    }

    /// The tasks with a path of the same stem.
    pub fn at(&self, path: &LockPath) -> impl Iterator<Item = TaskId> {
        self.0.get(path.stem()).into_iter().flat_map(Tasks::iter)
    }

    /// Every task with a path that overlaps this one, and perhaps others. A task may come more than once.
    pub fn near(&self, path: &LockPath) -> impl Iterator<Item = TaskId> {
        let stem = path.stem();
        let ends = stem.match_indices('/').map(|(end, _)| end).chain((!stem.is_empty()).then_some(0));
        let around = ends.filter_map(|end| self.0.get(&stem[..end]));
        let within = (self.0.range::<_, str>((Bound::Included(stem), Bound::Unbounded)))
            .map_while(move |(other, tasks)| Some((other.strip_prefix(stem)?, tasks)))
            .filter(move |(rest, _)| stem.is_empty() || rest.is_empty() || rest.starts_with('/'));
        around.chain(within.map(|(_, tasks)| tasks)).flat_map(Tasks::iter)
    }
}
