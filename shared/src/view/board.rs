//! The board's filter and sums. A browser holds little finished work, so the server answers for the rest.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{GoalView, Standing, TaskView};
use crate::*;

/// How many cards a lane's Done column starts with.
pub const DONE_CARDS: usize = 3;
const MATCHING_LANES_MAX: usize = 100;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BoardFilter {
    /// Words that must all occur in a task's id, title, done condition, files, people or goal.
    #[serde(default)]
    pub filter: String,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub show: Option<CardTrait>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CardTrait {
    Attention,
    Urgent,
    Assigned,
    Unproven,
    Unchecked,
}

/// The sums over the open goals that have something left to do or to merge.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OpenTotals {
    pub goals: usize,
    pub done: usize,
    pub cost: Cost,
}

/// The done tasks of open goals that pass a filter.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DoneMatches {
    /// Of the latest 100 goals that have any.
    pub lanes: Vec<LaneMatches>,
    /// How many more there are in earlier goals.
    pub earlier: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LaneMatches {
    pub goal: GoalView,
    pub count: usize,
    /// The last few that were finished.
    pub latest: Vec<TaskView>,
}

impl BoardFilter {
    pub fn is_empty(&self) -> bool {
        self.filter.trim().is_empty() && self.show.is_none()
    }

    pub fn admits(&self, goal_title: &str, task: &TaskView) -> bool {
        self.show.is_none_or(|show| show.is_of(task)) && (self.filter.is_empty() || self.has_words(goal_title, task))
    }

    fn has_words(&self, goal_title: &str, task: &TaskView) -> bool {
        let model = task.hold.as_ref().and_then(|hold| hold.model.as_deref());
        let people = [task.claimed_by.as_deref(), task.routing.assignee.as_deref(), model].into_iter().flatten();
        let mut text = format!("{} {} {} {} {goal_title}", task.id, task.spec.title, task.spec.done_when, task.goal);
        text.extend(task.spec.files.iter().map(LockPath::as_str).chain(people).flat_map(|word| [" ", word]));
        let text = text.to_lowercase();
        self.filter.to_lowercase().split_whitespace().all(|word| text.contains(word))
    }
}

impl CardTrait {
    fn is_of(self, task: &TaskView) -> bool {
        let mut facts = task.receipts.iter().map(|receipt| &receipt.fact);
        match self {
            Self::Attention => {
                let marked = !task.flags.is_empty() || !task.findings.is_empty() || !task.weakened_tests.is_empty();
                marked || task.need.is_some() || facts.next_back().is_some_and(|fact| !fact.passed())
            }
            Self::Urgent => task.routing.priority < 2,
            Self::Assigned => task.routing.assignee.is_some(),
            Self::Unproven => task.standing.is_some_and(|standing| standing != Standing::Proven),
            Self::Unchecked => {
                task.state == StateName::Done && !facts.any(|fact| matches!(fact, Fact::Check(_)) && fact.passed())
            }
        }
    }
}

impl Canvas {
    pub fn open_totals(&self) -> OpenTotals {
        // A mission runs only in an open goal.
        let mut totals = OpenTotals { cost: self.leases.values().map(|lease| lease.cost).sum(), ..Default::default() };
        for goal in self.active_goals().filter(|goal| !self.is_settled(goal)) {
            totals.goals += 1;
            totals.done += self.counts_of(goal.id).done as usize;
            totals.cost += goal.cost;
        }
        totals
    }

    pub fn done_matches(&self, filter: &BoardFilter) -> DoneMatches {
        let mut matches = DoneMatches::default();
        for goal in self.goals.values().rev().filter(|goal| goal.is_open()) {
            // What a copy reads leaves memory with it.
            let copy = self.clone();
            let admitted = |task: &Task| task.state == State::Done && filter.admits(&goal.title, &copy.task_view(task));
            let mut found: Vec<_> = copy.tasks_of(goal.id).filter(|task| admitted(task)).collect();
            if matches.lanes.len() == MATCHING_LANES_MAX {
                matches.earlier += found.len();
            } else if !found.is_empty() {
                found.sort_unstable_by_key(|task| (Reverse(task.since), task.id));
                let latest = found.iter().take(DONE_CARDS).map(|task| self.task_view(task)).collect();
                matches.lanes.push(LaneMatches { goal: self.goal_view(goal), count: found.len(), latest });
            }
        }
        matches
    }
}
