//! Look-ups that keep a claim's cost flat as a canvas grows. All of it follows from the tasks, so no snapshot has it.

use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

const FIRST: TaskId = TaskId(0);
const LAST: TaskId = TaskId(u32::MAX);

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

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Index {
    pub counts: Counts,
    pub goal_counts: OrdMap<GoalId, Counts>,
    /// The locks of each task that holds them.
    pub holding: OrdMap<TaskId, Arc<[LockPath]>>,
    pub finished: OrdSet<(Timestamp, TaskId)>,
    pub flagged: OrdSet<TaskId>,
    pub sources: OrdMap<Arc<str>, TaskId>,
    by_state: OrdSet<(StateName, TaskId)>,
    by_goal: OrdSet<(GoalId, TaskId)>,
    open_by_goal: OrdSet<(GoalId, TaskId)>,
    open_by_goal_and_state: OrdSet<(GoalId, StateName, TaskId)>,
    loose: OrdSet<(GoalId, TaskId)>,
    /// A dependency, then its dependent.
    edges: OrdSet<(TaskId, TaskId)>,
}

/// What the index needs to remember of a task in order to follow a change to it.
pub(crate) struct Indexed {
    pub(super) state: StateName,
    pub(super) held: Arc<[LockPath]>,
    pub(super) awaited: Vec<LockPath>,
    was_withdrawn: bool,
    since: Timestamp,
    depends_on: Vec<TaskId>,
}

fn is_withdrawn(task: &Task) -> bool {
    task.state == State::Cancelled
        && task.approval.is_none()
        && task.source.is_none()
        && task.trail.decisions.iter().any(|decision| decision.kind == DecisionKind::Cancelled)
}

impl Index {
    pub fn of(canvas: &Canvas) -> Self {
        let mut index = Self::default();
        canvas.tasks.values().for_each(|task| index.follow(None, task));
        index
    }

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
            Some(old) => drop(self.finished.remove(&(old.since, id))),
            None => {
                self.by_goal.insert((task.goal, id));
                self.sources.extend(task.source.clone().map(|source| (source, id)));
            }
        }
        let old_dependencies = old.map_or(&[][..], |old| &old.depends_on);
        if old_dependencies != task.spec.depends_on {
            for &dependency in old_dependencies {
                self.edges.remove(&(dependency, id));
            }
            self.edges.extend(task.spec.depends_on.iter().map(|&dependency| (dependency, id)));
        }
        let old_state = old.map(|old| old.state);
        if old_state != Some(state) {
            self.recount(old_state, task);
        }
        let (was, is) = (u32::from(old.is_some_and(|old| old.was_withdrawn)), u32::from(is_withdrawn(task)));
        if was != is {
            for counts in [&mut self.counts, self.goal_counts.entry(task.goal).or_default()] {
                counts.withdrawn = (counts.withdrawn + is).saturating_sub(was);
            }
        }
        if !state.is_open() {
            self.finished.insert((task.since, id));
        }
        if state.holds_locks() {
            self.holding.insert(id, task.locks().cloned().collect());
        } else if old_state.is_some_and(StateName::holds_locks) {
            self.holding.remove(&id);
        }
        if task.is_loose() {
            self.loose.insert((task.goal, id));
        } else if self.loose.contains(&(task.goal, id)) {
            self.loose.remove(&(task.goal, id));
        }
        if !task.flags.is_empty() {
            self.flagged.insert(id);
        } else if self.flagged.contains(&id) {
            self.flagged.remove(&id);
        }
    }

    fn recount(&mut self, old: Option<StateName>, task: &Task) {
        let of_goal = self.goal_counts.entry(task.goal).or_default();
        if let Some(old) = old {
            *self.counts.of(old) -= 1;
            *of_goal.of(old) -= 1;
            self.by_state.remove(&(old, task.id));
            self.open_by_goal_and_state.remove(&(task.goal, old, task.id));
        }
        let state = task.state.name();
        *self.counts.of(state) += 1;
        *of_goal.of(state) += 1;
        self.by_state.insert((state, task.id));
        if !state.is_open() {
            self.open_by_goal.remove(&(task.goal, task.id));
            return;
        }
        self.open_by_goal_and_state.insert((task.goal, state, task.id));
        if !old.is_some_and(StateName::is_open) {
            self.open_by_goal.insert((task.goal, task.id));
        }
    }

    pub fn in_state(&self, state: StateName) -> impl DoubleEndedIterator<Item = TaskId> {
        self.by_state.range((state, FIRST)..=(state, LAST)).map(|&(_, id)| id)
    }

    pub fn of_goal(&self, goal: GoalId) -> impl DoubleEndedIterator<Item = TaskId> {
        self.by_goal.range((goal, FIRST)..=(goal, LAST)).map(|&(_, id)| id)
    }

    pub fn open_of(&self, goal: GoalId) -> impl DoubleEndedIterator<Item = TaskId> {
        self.open_by_goal.range((goal, FIRST)..=(goal, LAST)).map(|&(_, id)| id)
    }

    /// Nothing for a state that is not open.
    pub fn open_of_in(&self, goal: GoalId, state: StateName) -> impl Iterator<Item = TaskId> {
        self.open_by_goal_and_state.range((goal, state, FIRST)..=(goal, state, LAST)).map(|&(_, _, id)| id)
    }

    pub fn loose_of(&self, goal: GoalId) -> impl Iterator<Item = TaskId> {
        self.loose.range((goal, FIRST)..=(goal, LAST)).map(|&(_, id)| id)
    }

    pub fn dependents_of(&self, task: TaskId) -> impl Iterator<Item = TaskId> {
        self.edges.range((task, FIRST)..=(task, LAST)).map(|&(_, id)| id)
    }
}
