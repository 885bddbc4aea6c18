//! Several lines of tasks that are served as one, any of which can be passed over whole.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use imbl::{OrdMap, OrdSet};

use crate::TaskId;

/// The order in which ready tasks go out: priority, the longest chain behind, then plan order.
pub(super) type Rank = (u8, Reverse<u32>, TaskId);

pub(super) trait WaitingLine: Clone + Default {
    fn front(&self) -> Option<Rank>;
}

impl WaitingLine for OrdSet<Rank> {
    fn front(&self) -> Option<Rank> {
        self.get_min().copied()
    }
}

#[derive(Clone)]
pub(super) struct WaitingLines<K, L> {
    lines: OrdMap<K, L>,
    fronts: OrdMap<Rank, K>,
}

impl<K, L> Default for WaitingLines<K, L> {
    fn default() -> Self {
        Self { lines: OrdMap::new(), fronts: OrdMap::new() }
    }
}

impl<K: Clone, L: Clone> WaitingLine for WaitingLines<K, L> {
    fn front(&self) -> Option<Rank> {
        self.fronts.get_min().map(|(front, _)| *front)
    }
}

impl<K: Ord + Clone, L: WaitingLine> WaitingLines<K, L> {
    pub fn edit(&mut self, key: &K, edit: impl FnOnce(&mut L)) {
        let line = self.lines.entry(key.clone()).or_default();
        let old = line.front();
        edit(line);
        let new = line.front();
        if new.is_none() {
            self.lines.remove(key);
        }
        if old != new {
            old.and_then(|old| self.fronts.remove(&old));
            self.fronts.extend(new.map(|new| (new, key.clone())));
        }
    }

    /// The lines that are `wanted`, in the order of their first tasks.
    pub fn each(&self, wanted: impl Fn(&K) -> bool) -> impl Iterator<Item = &L> {
        self.fronts.values().filter(move |key| wanted(key)).map(|key| &self.lines[key])
    }

    /// What `serve` makes of the lines that are `wanted`, in one order. A line is not looked at before its turn.
    pub fn merged<'a, I: Iterator<Item = Rank>>(
        &'a self,
        wanted: impl Fn(&K, TaskId) -> bool,
        serve: impl Fn(&'a L) -> I,
    ) -> impl Iterator<Item = Rank> {
        let (mut untouched, mut begun) = (self.fronts.iter().peekable(), BTreeMap::<Rank, I>::new());
        std::iter::from_fn(move || {
            while let Some((&(_, _, first), key)) =
                untouched.next_if(|(front, _)| begun.first_key_value().is_none_or(|(next, _)| *front < next))
            {
                if wanted(key, first) {
                    let mut line = serve(&self.lines[key]);
                    begun.extend(line.next().map(|next| (next, line)));
                }
            }
            let (rank, mut line) = begun.pop_first()?;
            begun.extend(line.next().map(|next| (next, line)));
            Some(rank)
        })
    }
}
