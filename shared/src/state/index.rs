//! Look-ups that keep the cost of a question flat as a canvas grows. Those that grow with its history are paged.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::paged::{AnyPaged, PagedSet};
use crate::*;

const FIRST: TaskId = TaskId(0);
const LAST: TaskId = TaskId(u32::MAX);
const HOUR_MS: i64 = 3_600_000;

/// How many tasks are in each state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Counts {
    pub proposed: u32,
    pub rejected: u32,
    pub approved: u32,
    pub claimed: u32,
    pub in_review: u32,
    pub merging: u32,
    pub done: u32,
    pub needs_you: u32,
    pub cancelled: u32,
    /// Those of `cancelled` that were taken out of a plan before their approval.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub withdrawn: u32,
}

impl Counts {
    pub fn open(&self) -> u32 {
        self.proposed + self.approved + self.claimed + self.in_review + self.merging + self.needs_you
    }

    /// What "done" is counted against, on every screen. A cancelled task was planned, and is not done, unless it
    /// was withdrawn.
    pub fn planned(&self) -> u32 {
        self.open() + self.done + self.cancelled.saturating_sub(self.withdrawn)
    }

    pub fn in_state(mut self, state: StateName) -> u32 {
        *self.of(state)
    }

    /// Counts one task under another state.
    pub fn shift(&mut self, from: StateName, to: StateName) {
        if let Some(rest) = self.of(from).checked_sub(1) {
            *self.of(from) = rest;
            *self.of(to) += 1;
        }
    }

    fn of(&mut self, state: StateName) -> &mut u32 {
        match state {
            StateName::Proposed => &mut self.proposed,
            StateName::Rejected => &mut self.rejected,
            StateName::Approved => &mut self.approved,
            StateName::Claimed => &mut self.claimed,
            StateName::InReview => &mut self.in_review,
            StateName::Merging => &mut self.merging,
            StateName::Done => &mut self.done,
            StateName::NeedsYou => &mut self.needs_you,
            StateName::Cancelled => &mut self.cancelled,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TaskTotals {
    pub counts: Counts,
    /// When one of the goal's tasks was last finished.
    pub last_finish: Timestamp,
}

type Tallies = Paged<GoalId, TaskTotals>;
type TasksByGoal = PagedSet<(GoalId, TaskId)>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Index {
    pub counts: Counts,
    /// The locks of each task that holds them.
    pub holding: OrdMap<TaskId, Arc<[LockPath]>>,
    pub flagged: OrdSet<TaskId>,
    /// The goals that are not [at rest](Canvas::is_at_rest).
    pub active: OrdSet<GoalId>,
    /// The agents that a shell comes back to by their names.
    pub standing: OrdSet<AgentId>,
    open_by_state: OrdSet<(StateName, TaskId)>,
    open_by_goal: OrdSet<(GoalId, TaskId)>,
    open_by_goal_and_state: OrdSet<(GoalId, StateName, TaskId)>,

    pub tallies: Tallies,
    pub finished: PagedSet<(Timestamp, TaskId)>,
    pub sources: Paged<Arc<str>, TaskId>,
    /// What each lease that has ended was about.
    pub missions: Paged<LeaseId, Subject>,
    /// The tasks that were ever rejected or sent back.
    pub objected: PagedSet<TaskId>,
    finished_by_state: PagedSet<(StateName, TaskId)>,
    by_goal: TasksByGoal,
    loose: TasksByGoal,
    /// A dependency, then its dependent.
    edges: PagedSet<(TaskId, TaskId)>,
    /// The first digits of each commit that a task has handed in.
    commits: PagedSet<(u32, TaskId)>,
    /// Each hour in which a goal, or a mission of it, ended.
    endings: PagedSet<(i64, GoalId)>,
}

/// What the index needs to remember of a task in order to follow a change to it.
pub(crate) struct Indexed {
    pub(crate) state: StateName,
    pub(super) held: Arc<[LockPath]>,
    pub(super) awaited: Vec<LockPath>,
    was_withdrawn: bool,
    pub(crate) since: Timestamp,
    depends_on: Vec<TaskId>,
}

fn is_withdrawn(task: &Task) -> bool {
    task.state == State::Cancelled
        && task.approval.is_none()
        && task.source.is_none()
        && task.trail.decisions.iter().any(|decision| decision.kind == DecisionKind::Cancelled)
}

fn digits_of(commit: &str) -> u32 {
    commit.get(..8).and_then(|digits| u32::from_str_radix(digits, 16).ok()).unwrap_or_default()
}

impl Index {
    pub fn before_change(&self, task: &Task) -> Indexed {
        Indexed {
            state: task.state.name(),
            held: self.holding.get(&task.id).cloned().unwrap_or_default(),
            awaited: task.awaited_files(),
            was_withdrawn: is_withdrawn(task),
            since: task.since,
            depends_on: task.spec.depends_on.clone(),
        }
    }

    /// Takes in a new task, or a change to one.
    pub fn follow(&mut self, old: Option<&Indexed>, task: &Task) {
        let (id, state) = (task.id, task.state.name());
        match old {
            Some(old) if old.state.is_open() => {}
            Some(old) => {
                if state.is_open() || old.since != task.since {
                    self.finished.remove(&(old.since, id));
                }
            }
            None => {
                self.by_goal.insert((task.goal, id), ());
                task.source.iter().for_each(|source| self.sources.insert(source.clone(), id));
            }
        }
        let old_dependencies = old.map_or(&[][..], |old| &old.depends_on);
        if old_dependencies != task.spec.depends_on {
            for &dependency in old_dependencies {
                self.edges.remove(&(dependency, id));
            }
            task.spec.depends_on.iter().for_each(|&dependency| self.edges.insert((dependency, id), ()));
        }
        let old_state = old.map(|old| old.state);
        if old_state != Some(state) {
            self.recount(old_state, task);
        }
        let (was, is) = (u32::from(old.is_some_and(|old| old.was_withdrawn)), u32::from(is_withdrawn(task)));
        if was != is {
            self.count(task.goal, |counts| counts.withdrawn = (counts.withdrawn + is).saturating_sub(was));
        }
        if !state.is_open() && !self.finished.contains_key(&(task.since, id)) {
            self.finished.insert((task.since, id), ());
            let tally = self.tally(task.goal);
            self.tallies.insert(task.goal, TaskTotals { last_finish: tally.last_finish.max(task.since), ..tally });
        }
        if state.holds_locks() {
            if !self.holding.get(&id).is_some_and(|held| held.iter().eq(task.locks())) {
                self.holding.insert(id, task.locks().cloned().collect());
            }
        } else if old_state.is_some_and(StateName::holds_locks) {
            self.holding.remove(&id);
        }
        if task.is_loose() {
            self.loose.insert((task.goal, id), ());
        } else if old_state == Some(StateName::Done) {
            self.loose.remove(&(task.goal, id));
        }
        if !task.flags.is_empty() {
            self.flagged.insert(id);
        } else if self.flagged.contains(&id) {
            self.flagged.remove(&id);
        }
    }

    fn recount(&mut self, old: Option<StateName>, task: &Task) {
        let (id, goal, state) = (task.id, task.goal, task.state.name());
        self.count(goal, |counts| match old {
            Some(old) => counts.shift(old, state),
            None => *counts.of(state) += 1,
        });
        match old {
            Some(old) if old.is_open() => {
                self.open_by_state.remove(&(old, id));
                self.open_by_goal_and_state.remove(&(goal, old, id));
            }
            Some(old) => self.finished_by_state.remove(&(old, id)),
            None => {}
        }
        if !state.is_open() {
            self.finished_by_state.insert((state, id), ());
            self.open_by_goal.remove(&(goal, id));
            return;
        }
        self.open_by_state.insert((state, id));
        self.open_by_goal_and_state.insert((goal, state, id));
        if !old.is_some_and(StateName::is_open) {
            self.open_by_goal.insert((goal, id));
            self.set_active(goal, true);
        }
    }

    fn count(&mut self, goal: GoalId, change: impl Fn(&mut Counts)) {
        let mut tally = self.tally(goal);
        change(&mut tally.counts);
        change(&mut self.counts);
        self.tallies.insert(goal, tally);
    }

    pub fn set_active(&mut self, goal: GoalId, is_active: bool) {
        match (self.active.contains(&goal), is_active) {
            (false, true) => drop(self.active.insert(goal)),
            (true, false) => drop(self.active.remove(&goal)),
            _ => {}
        }
    }

    pub fn note_ending(&mut self, goal: GoalId, at: Timestamp) {
        self.endings.insert((at.0 / HOUR_MS, goal), ());
    }

    pub fn note_commits<'a>(&mut self, task: TaskId, commits: impl Iterator<Item = &'a String>) {
        commits.for_each(|commit| self.commits.insert((digits_of(commit), task), ()));
    }

    /// Moves out all that grows with history, but for what is asked at every turn about these goals.
    pub fn shelve(&mut self, shelf: &Arc<dyn Shelf>, goals: &BTreeSet<GoalId>) -> io::Result<()> {
        let (tallies, loose, others) = self.paged();
        goals.iter().for_each(|goal| tallies.hold(goal));
        tallies.shelve(shelf, |goal, _| !goals.contains(goal))?;
        loose.shelve(shelf, |(goal, _), _| !goals.contains(goal))?;
        others.into_iter().try_for_each(|map| map.shelve_all(shelf))
    }

    pub fn maps(&mut self) -> impl Iterator<Item = &mut dyn AnyPaged> {
        let (tallies, loose, others) = self.paged();
        [tallies as &mut dyn AnyPaged, loose].into_iter().chain(others)
    }

    /// The two maps that stay in memory in part, and the others.
    fn paged(&mut self) -> (&mut Tallies, &mut TasksByGoal, [&mut dyn AnyPaged; 9]) {
        let others: [&mut dyn AnyPaged; 9] = [
            &mut self.finished,
            &mut self.sources,
            &mut self.missions,
            &mut self.objected,
            &mut self.finished_by_state,
            &mut self.by_goal,
            &mut self.edges,
            &mut self.commits,
            &mut self.endings,
        ];
        (&mut self.tallies, &mut self.loose, others)
    }

    pub fn tally(&self, goal: GoalId) -> TaskTotals {
        self.tallies.get(&goal).copied().unwrap_or_default()
    }

    pub fn in_state(&self, state: StateName) -> impl DoubleEndedIterator<Item = TaskId> {
        let range = (state, FIRST)..=(state, LAST);
        let finished = (!state.is_open()).then(|| self.finished_by_state.keys_in(range.clone()));
        self.open_by_state.range(range).chain(finished.into_iter().flatten()).map(|&(_, id)| id)
    }

    pub fn is_in(&self, id: TaskId, state: StateName) -> bool {
        self.open_by_state.contains(&(state, id)) || self.finished_by_state.contains_key(&(state, id))
    }

    pub fn is_of(&self, id: TaskId, goal: GoalId) -> bool {
        self.by_goal.contains_key(&(goal, id))
    }

    pub fn of_goal(&self, goal: GoalId) -> impl DoubleEndedIterator<Item = TaskId> {
        self.by_goal.keys_in((goal, FIRST)..=(goal, LAST)).map(|&(_, id)| id)
    }

    pub fn with_commit_like(&self, commit: &str) -> impl Iterator<Item = TaskId> {
        let digits = digits_of(commit);
        self.commits.keys_in((digits, FIRST)..=(digits, LAST)).map(|&(_, id)| id)
    }

    /// Also some from the hour before. A goal may come more than once.
    pub fn with_ending_since(&self, since: Timestamp) -> impl Iterator<Item = GoalId> {
        self.endings.keys_in((since.0 / HOUR_MS, GoalId(0))..=(i64::MAX, GoalId(0))).map(|&(_, id)| id)
    }

    pub fn open_of(&self, goal: GoalId) -> impl DoubleEndedIterator<Item = TaskId> {
        self.open_by_goal.range((goal, FIRST)..=(goal, LAST)).map(|&(_, id)| id)
    }

    /// Nothing for a state that is not open.
    pub fn open_of_in(&self, goal: GoalId, state: StateName) -> impl Iterator<Item = TaskId> {
        self.open_by_goal_and_state.range((goal, state, FIRST)..=(goal, state, LAST)).map(|&(_, _, id)| id)
    }

    pub fn loose_of(&self, goal: GoalId) -> impl Iterator<Item = TaskId> {
        self.loose.keys_in((goal, FIRST)..=(goal, LAST)).map(|&(_, id)| id)
    }

    pub fn dependents_of(&self, task: TaskId) -> impl Iterator<Item = TaskId> {
        self.edges.keys_in((task, FIRST)..=(task, LAST)).map(|&(_, id)| id)
    }
}
