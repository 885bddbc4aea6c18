//! Approved tasks, sorted by what they wait for, so that those which cannot start cost nothing to pass over.
//!
//! This only ever leaves out a task that is sure to wait. [`Canvas::waiting_on`] has the last word on the others.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use imbl::{OrdMap, OrdSet};

use super::Indexed;
use super::lines::{Rank, WaitingLines};
use super::path_index::PathIndex;
use crate::*;

/// With more, a task that meets many locks in turn would end up in a line of its own.
const BARS_MAX: usize = 4;
/// When locks change hands, the search for newly blocked tasks ends after this many lines whose first task is not.
const FREE_LINES_MAX: usize = 6;
/// A lock that this many tasks may want is worth a look at every line.
const CROWD: usize = 256;

/// Follows from the open tasks, so no snapshot has it. How it sorted them changes no answer, so any two are equal.
#[derive(Clone, Default)]
pub(crate) struct Waiters {
    held: PathIndex,
    /// The files of approved tasks.
    wanted: PathIndex,
    /// Approved tasks that depend on work which a goal's end would strand, or under `None` on work that is off.
    at_risk: OrdMap<Option<GoalId>, OrdSet<TaskId>>,
    /// Approved tasks whose dependencies are all done.
    lines: WaitingLines<Bars, WaitingLines<Arc<Kind>, OrdSet<Rank>>>,
    tickets: OrdMap<TaskId, Ticket>,
}

impl PartialEq for Waiters {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Waiters {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Waiters").finish_non_exhaustive()
    }
}

/// What a task has been seen to wait for, in the words that fit the most tasks.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Bar {
    /// This very lock.
    Lock(LockPath),
    /// Any lock within this path of its own.
    Within(LockPath),
}

/// They stay with a task after the lock is gone, so that a file which every task takes in turn moves none of them.
type Bars = Arc<[Bar]>;

/// Tasks of one kind differ only in their locks, for whether they are ready and for who may take them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    goal: GoalId,
    assignee: Option<String>,
    difficulty: Difficulty,
    brings_base_in: bool,
    /// The other goals on whose branches its dependencies are, and `None` for one that was rejected or cancelled.
    builds_on: Vec<Option<GoalId>>,
}

/// Where an approved task is filed.
#[derive(Clone)]
struct Ticket {
    rank: Rank,
    kind: Arc<Kind>,
    /// Nothing while a dependency is not done.
    bars: Option<Bars>,
}

impl Waiters {
    fn take_out(&mut self, id: TaskId) -> Option<Ticket> {
        // A removal copies its way down the map even if it finds nothing.
        self.tickets.get(&id)?;
        let ticket = self.tickets.remove(&id)?;
        for goal in &ticket.kind.builds_on {
            if self.at_risk.get_mut(goal).is_some_and(|tasks| tasks.remove(&id).is_some() && tasks.is_empty()) {
                self.at_risk.remove(goal);
            }
        }
        if let Some(bars) = &ticket.bars {
            self.lines.edit(bars, |kinds| kinds.edit(&ticket.kind, |line| _ = line.remove(&ticket.rank)));
        }
        Some(ticket)
    }

    fn put_in(&mut self, id: TaskId, ticket: Ticket) {
        for &goal in &ticket.kind.builds_on {
            self.at_risk.entry(goal).or_default().insert(id);
        }
        if let Some(bars) = &ticket.bars {
            self.lines.edit(bars, |kinds| kinds.edit(&ticket.kind, |line| _ = line.insert(ticket.rank)));
        }
        self.tickets.insert(id, ticket);
    }

    fn bar(&mut self, id: TaskId, bar: Bar) {
        let Some(ticket) = self.take_out(id) else { return };
        let mut bars = ticket.bars.as_deref().filter(|bars| bars.len() < BARS_MAX).unwrap_or_default().to_vec();
        bars.push(bar);
        bars.sort_unstable();
        self.put_in(id, Ticket { bars: Some(bars.into()), ..ticket });
    }

    /// The tasks that may hold a lock which overlaps this path.
    pub fn holders_near(&self, path: &LockPath) -> impl Iterator<Item = TaskId> {
        self.held.near(path)
    }

    /// The approved tasks that may want a file which overlaps this path.
    pub fn wanting_near(&self, path: &LockPath) -> impl Iterator<Item = TaskId> {
        self.wanted.near(path)
    }

    /// The approved tasks that depend on work which is on the branch of another goal than theirs.
    pub fn building_on(&self, goal: GoalId) -> impl Iterator<Item = TaskId> {
        self.at_risk.get(&Some(goal)).into_iter().flatten().copied()
    }
}

impl Canvas {
    /// Files every open task anew.
    pub(crate) fn sort_waiters(&mut self) {
        self.waiters = Waiters::default();
        for (&id, locks) in &self.index.holding {
            self.waiters.held.replace(id, &[], locks);
        }
        for id in self.index.in_state(StateName::Approved).collect::<Vec<_>>() {
            self.waiters.wanted.replace(id, &[], &self.tasks[&id].awaited_files());
            self.file(id);
        }
    }

    /// Takes in a change to a task, once the index has.
    pub(crate) fn follow_waiters(&mut self, id: TaskId, old: &Indexed) {
        let task = &self.tasks[&id];
        let (state, files) = (task.state.name(), task.awaited_files());
        let locks = self.index.holding.get(&id).cloned().unwrap_or_default();
        let is_wide =
            |lock: &LockPath| !self.settings.is_shared(lock) && self.waiters.wanted.near(lock).nth(CROWD).is_some();
        let changes_hands = locks != old.held || state.holds_locks() != old.state.holds_locks();
        let reach = if changes_hands && locks.iter().any(is_wide) { usize::MAX } else { FREE_LINES_MAX };
        if locks != old.held {
            self.waiters.held.replace(id, &old.held, &locks);
        }
        if files != old.awaited {
            self.waiters.wanted.replace(id, &old.awaited, &files);
            self.waiters.take_out(id);
        }
        if [state, old.state].contains(&StateName::Approved) {
            self.file(id);
        }
        if state != old.state && !(state.is_open() && old.state.is_open()) {
            let approved = self.index.dependents_of(id).filter(|id| self.waiters.tickets.contains_key(id));
            approved.collect::<Vec<_>>().into_iter().for_each(|dependent| self.file(dependent));
        }
        if changes_hands {
            self.bar_blocked(reach);
        }
    }

    fn file(&mut self, id: TaskId) {
        let task = &self.tasks[&id];
        if task.state != State::Approved {
            self.waiters.take_out(id);
            return;
        }
        let (mut builds_on, mut is_unblocked) = (Vec::new(), true);
        for dependency in task.spec.depends_on.iter().map(|id| self.tasks.get(id)) {
            is_unblocked &= dependency.is_some_and(|it| it.state == State::Done);
            builds_on.extend(dependency.and_then(|it| match it.state {
                State::Rejected | State::Cancelled => Some(None),
                State::Done if it.goal != task.goal && !it.merges.is_empty() => Some(Some(it.goal)),
                _ => None,
            }));
        }
        builds_on.sort_unstable();
        builds_on.dedup();
        let Routing { priority, difficulty, assignee, .. } = task.routing.clone();
        let kind = Kind { goal: task.goal, assignee, difficulty, brings_base_in: task.bring_in.is_some(), builds_on };
        let rank = (priority, Reverse(task.chain), id);
        let is_same =
            |known: &Ticket| known.rank == rank && *known.kind == kind && known.bars.is_some() == is_unblocked;
        if !self.waiters.tickets.get(&id).is_some_and(is_same) {
            let bars = is_unblocked.then(|| self.bar_of(task).into_iter().collect());
            self.waiters.take_out(id);
            // A plan's tasks are mostly of one kind, and then share it.
            let neighbour = self.waiters.tickets.get_prev(&id).map(|(_, ticket)| &ticket.kind);
            let kind = neighbour.filter(|other| ***other == kind).cloned().unwrap_or_else(|| Arc::new(kind));
            self.waiters.put_in(id, Ticket { rank, kind, bars });
        }
    }

    fn bar_of(&self, task: &Task) -> Option<Bar> {
        let (file, _, lock) = self.lock_in_the_way(Some(task.id), task.locks().chain(&task.wanted_files))?;
        Some(if file != lock && file.covers(lock) { Bar::Within(file.clone()) } else { Bar::Lock(lock.clone()) })
    }

    fn is_lifted(&self, bars: &Bars) -> bool {
        bars.iter().all(|bar| match bar {
            Bar::Lock(lock) => !self.waiters.held.at(lock).any(|id| self.index.holding[&id].contains(lock)),
            Bar::Within(file) => self.lock_in_the_way(None, [file]).is_none(),
        })
    }

    /// Moves the blocked tasks at the fronts of the lines behind their locks, so that only this look pays for them.
    fn bar_blocked(&mut self, reach: usize) {
        let mut blocked = Vec::new();
        let mut has_free_task = |line: &&OrdSet<Rank>| {
            let known = blocked.len();
            blocked.extend(line.iter().map_while(|(_, _, id)| Some((*id, self.bar_of(&self.tasks[id])?))));
            blocked.len() - known < line.len()
        };
        let unbarred = self.waiters.lines.each(|bars| self.is_lifted(bars));
        let with_free =
            unbarred.filter(|kinds| kinds.each(|_| true).filter(&mut has_free_task).take(reach).count() > 0);
        with_free.take(reach).for_each(drop);
        blocked.into_iter().for_each(|(id, bar)| self.waiters.bar(id, bar));
    }

    /// The tasks that may be ready, in the order that they go out. `suits` is asked about one task of each [`Kind`].
    pub(crate) fn candidates(&self, suits: impl Fn(&Task) -> bool + Copy) -> impl Iterator<Item = &Arc<Task>> {
        let ranks = self.waiters.lines.merged(
            |bars, _| self.is_lifted(bars),
            move |kinds| kinds.merged(move |_, first| suits(&self.tasks[&first]), |line| line.iter().copied()),
        );
        ranks.map(|(_, _, id)| &self.tasks[&id])
    }

    /// The same tasks, in lines that are each of one [`Kind`].
    pub(crate) fn candidate_lines(&self) -> impl Iterator<Item = impl Iterator<Item = &Arc<Task>>> {
        let lines = self.waiters.lines.each(|bars| self.is_lifted(bars)).flat_map(|kinds| kinds.each(|_| true));
        lines.map(|line| line.iter().map(|(_, _, id)| &self.tasks[id]))
    }

    /// The approved tasks with a dependency that was rejected or cancelled, or whose work went with its goal.
    pub(crate) fn stranded(&self) -> impl Iterator<Item = &Arc<Task>> {
        let is_lost = |goal: &Option<GoalId>| goal.is_none_or(|goal| self.goals[&goal].was_dropped());
        let lost = self.waiters.at_risk.iter().filter(|(goal, _)| is_lost(goal)).flat_map(|(_, tasks)| tasks);
        lost.collect::<std::collections::BTreeSet<_>>().into_iter().map(|id| &self.tasks[id])
    }
}

impl Task {
    /// What must be free before it is claimed, if it is approved.
    pub(super) fn awaited_files(&self) -> Vec<LockPath> {
        self.locks().chain(&self.wanted_files).take_while(|_| self.state == State::Approved).cloned().collect()
    }
}
