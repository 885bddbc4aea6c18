//! Turns what items say of each other into dependencies without a cycle.

use std::collections::{HashMap, HashSet};

use shared::ImportedStatus;

use crate::item::Item;
use crate::text::quoted;

pub struct Links {
    /// For each item, the positions of those that it waits for.
    pub waits_for: Vec<Vec<usize>>,
    /// How many distinct blocking links the source states between imported items.
    pub stated: usize,
}

pub fn resolve(items: &[Item], warnings: &mut Vec<String>) -> Links {
    let positions: HashMap<&str, usize> =
        items.iter().enumerate().filter_map(|(at, item)| Some((item.id.as_deref()?, at))).collect();
    let mut waits_for = stated_links(items, &positions, warnings);
    let stated = waits_for.iter().map(Vec::len).sum();
    for (from, to) in break_cycles(&mut waits_for) {
        let (from, to) = (items[from].name(), items[to].name());
        warnings.push(format!("{from} waits for {to} in a cycle, so that link is left out."));
    }
    add_unless_cyclic(&mut waits_for, implied_links(items, &positions));
    Links { waits_for, stated }
}

fn stated_links(items: &[Item], positions: &HashMap<&str, usize>, warnings: &mut Vec<String>) -> Vec<Vec<usize>> {
    let resolve_item = |item: &Item| {
        let (mut seen, mut found) = (HashSet::new(), Vec::new());
        for id in item.depends_on.iter().filter(|id| seen.insert(id.as_str())) {
            match positions.get(id.as_str()) {
                Some(position) => found.push(*position),
                None => {
                    warnings.push(format!("{} waits for {}, which is not in this import.", item.name(), quoted(id)))
                }
            }
        }
        found
    };
    items.iter().map(resolve_item).collect()
}

/// An open parent waits for its children, and an open item for what its format puts first. A dropped task will never
/// be done, so nothing is made to wait for one.
fn implied_links(items: &[Item], positions: &HashMap<&str, usize>) -> Vec<Vec<usize>> {
    let mut implied = vec![Vec::new(); items.len()];
    let position = |id: &String| positions.get(id.as_str()).copied();
    for (at, item) in items.iter().enumerate() {
        let from_parent = item.parent.iter().filter_map(position).map(|parent| (parent, at));
        for (from, to) in from_parent.chain(item.follows.iter().filter_map(position).map(|first| (at, first))) {
            if items[from].outcome == ImportedStatus::Open && items[to].outcome != ImportedStatus::Dropped {
                implied[from].push(to);
            }
        }
    }
    implied
}

/// Removes and returns each link that closes a cycle. Iterative, because a chain can be as long as the file.
fn break_cycles(waits_for: &mut [Vec<usize>]) -> Vec<(usize, usize)> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        Not,
        OnPath,
        Finished,
    }
    let mut visits = vec![Visit::Not; waits_for.len()];
    let mut removed = Vec::new();
    for root in 0..waits_for.len() {
        let mut path = if visits[root] == Visit::Not { vec![(root, 0)] } else { Vec::new() };
        while let Some((from, link)) = path.pop() {
            visits[from] = Visit::OnPath;
            match waits_for[from].get(link).map(|to| (*to, visits[*to])) {
                None => visits[from] = Visit::Finished,
                Some((_, Visit::Finished)) => path.push((from, link + 1)),
                Some((to, Visit::Not)) => path.extend([(from, link + 1), (to, 0)]),
                Some((_, Visit::OnPath)) => {
                    removed.push((from, waits_for[from].remove(link)));
                    path.push((from, link));
                }
            }
        }
    }
    removed
}

fn add_unless_cyclic(waits_for: &mut [Vec<usize>], implied: Vec<Vec<usize>>) {
    let mut waited_on_by = vec![Vec::new(); waits_for.len()];
    for (from, links) in waits_for.iter().enumerate() {
        links.iter().for_each(|to| waited_on_by[*to].push(from));
    }
    // `ruled_out[n] == from` means that `from` must not be given a link to `n`.
    let mut ruled_out = vec![usize::MAX; waits_for.len()];
    for (from, candidates) in implied.into_iter().enumerate().filter(|(_, candidates)| !candidates.is_empty()) {
        let mut behind = vec![from];
        while let Some(at) = behind.pop() {
            if std::mem::replace(&mut ruled_out[at], from) != from {
                behind.extend(&waited_on_by[at]);
            }
        }
        waits_for[from].iter().for_each(|to| ruled_out[*to] = from);
        for to in candidates {
            if std::mem::replace(&mut ruled_out[to], from) != from {
                waits_for[from].push(to);
                waited_on_by[to].push(from);
            }
        }
    }
}
