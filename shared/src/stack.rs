//! Stacked goals: one builds on another's branch, follows it, and is delivered after it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// The head of another goal's branch, which a goal's own has taken in or is taking in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Footing {
    pub goal: GoalId,
    pub head: String,
}

/// What a goal waits for from the one that it comes after.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", content = "goal", rename_all = "snake_case")]
pub enum StackWait {
    /// No worker has been given that goal.
    Run(GoalId),
    /// Its own work starts once that goal's tasks are done.
    Built(GoalId),
    /// Its own work goes on, and only its merge waits.
    Merged(GoalId),
    /// That goal ended without a merge.
    Moved(GoalId),
}

impl fmt::Display for StackWait {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Run(goal) => write!(f, "starts once {goal} is run or merged"),
            Self::Built(goal) => write!(f, "starts once {goal} is built"),
            Self::Merged(goal) => write!(f, "merges after {goal}"),
            Self::Moved(goal) => write!(f, "builds on {goal}, which was dropped"),
        }
    }
}

impl Canvas {
    pub fn parent_of(&self, goal: &Goal) -> Option<&Goal> {
        self.goals.get(&goal.policy.after?).map(|parent| &**parent)
    }

    /// Its parent, and then that one's. The rules allow no circle.
    pub fn goals_beneath<'a>(&'a self, goal: &'a Goal) -> impl Iterator<Item = &'a Goal> {
        std::iter::successors(self.parent_of(goal), |goal| self.parent_of(goal))
    }

    /// The open goals that come directly after this one.
    pub fn children_of(&self, id: GoalId) -> impl Iterator<Item = &Goal> {
        self.active_goals().map(|goal| &**goal).filter(move |goal| goal.policy.after == Some(id))
    }

    /// The goal whose branch has this name, here or on a remote. Merging into that would deliver nothing.
    pub fn goal_of_branch(&self, name: &str) -> Option<GoalId> {
        let id: GoalId = name.rsplit('/').next()?.parse().ok()?;
        let remote = name.strip_suffix(&id.branch())?;
        ((remote.is_empty() || remote.ends_with('/')) && self.goals.contains_key(&id)).then_some(id)
    }

    /// The base that a goal has or was given, itself or through the goals beneath it.
    pub fn base_given_to<'a>(&'a self, goal: &'a Goal) -> Option<&'a String> {
        let own = |goal: &'a Goal| goal.branch.as_ref().map(|branch| &branch.base).or(goal.policy.base.as_ref());
        own(goal).or_else(|| self.goals_beneath(goal).find_map(own))
    }

    pub fn stack_wait(&self, goal: &Goal) -> Option<StackWait> {
        let parent = self.parent_of(goal).filter(|_| goal.is_open())?;
        let has_begun = goal.footing.as_ref().is_some_and(|footing| footing.goal == parent.id);
        match parent.id {
            id if parent.was_dropped() => Some(StackWait::Moved(id)),
            _ if !parent.is_open() || !parent.running && self.is_settled(parent) => None,
            id if has_begun || self.is_built(parent) => Some(StackWait::Merged(id)),
            id if parent.running => Some(StackWait::Built(id)),
            id => Some(StackWait::Run(id)),
        }
    }

    /// The parent without which none of a goal's work starts, since its folders would lack the code.
    pub fn awaited_by(&self, goal: &Goal) -> Option<GoalId> {
        match self.stack_wait(goal)? {
            StackWait::Run(id) | StackWait::Built(id) | StackWait::Moved(id) => Some(id),
            StackWait::Merged(_) => None,
        }
    }

    /// The server is to start its branch now.
    pub fn can_start_branch(&self, goal: &Goal) -> bool {
        goal.needs_branch() && self.awaited_by(goal).is_none()
    }

    /// All that was approved is on its branch. A later proposal may never be.
    fn is_built(&self, goal: &Goal) -> bool {
        let counts = self.counts_of(goal.id);
        let is_finished = counts.done > 0 && counts.open() == counts.proposed && goal.plan_wanted.is_none();
        is_finished && goal.running && goal.branch.is_some() && !goal.moving && self.awaited_by(goal).is_none()
    }

    /// Its parent's branch as that is now. Own agents' work is on none, so for theirs it is where that reached the base.
    pub(crate) fn footing_for(&self, goal: &Goal) -> Option<Footing> {
        let parent = self.parent_of(goal)?;
        let head = match &parent.delivery {
            _ if parent.running => parent.branch.as_ref()?.head.clone(),
            Some(Delivery::Landed { commit }) => commit.clone(),
            _ => self.all_on_base(parent)?.commit,
        };
        Some(Footing { goal: parent.id, head })
    }

    /// The commit to build on in place of the base, for as long as the parent is not merged.
    pub fn unmerged_footing(&self, goal: &Goal) -> Option<String> {
        let footing = if goal.branch.is_some() { goal.footing.clone() } else { self.footing_for(goal) }?;
        self.unmerged_goal(footing.goal).map(|_| footing.head)
    }

    fn unmerged_goal(&self, id: GoalId) -> Option<&Goal> {
        self.goals.get(&id).map(|goal| &**goal).filter(|goal| goal.running && goal.state != GoalState::Merged)
    }

    /// What an event makes a goal's [`Goal::trusted`]. Producers wrote its parent's branch, so that instructs nobody
    /// until it is merged.
    pub(crate) fn newly_trusted(&self, id: GoalId, event: &Event) -> Option<String> {
        match event {
            Event::Stacked { footing: Some(footing), .. } => {
                let parent = self.unmerged_goal(footing.goal)?;
                parent.trusted.clone().or_else(|| Some(parent.branch.as_ref()?.start.clone()))
            }
            Event::BaseTaken { commit, head: Some(_), .. } => {
                let goal = self.goals.get(&id)?;
                (goal.trusted.is_some() && self.unmerged_footing(goal).is_none()).then(|| commit.clone())
            }
            _ => None,
        }
    }

    /// The branch that a goal builds on now.
    pub fn foundation_name(&self, goal: &Goal, branch: &Branch) -> String {
        let footing = goal.footing.as_ref().filter(|_| self.unmerged_footing(goal).is_some());
        footing.map_or_else(|| branch.base.clone(), |footing| footing.goal.branch())
    }

    /// Whether work on `goal` starts from all that is on the branch of `other`.
    pub(crate) fn stands_on(&self, goal: &Goal, other: GoalId) -> bool {
        let Some(parent) = self.parent_of(goal) else { return false };
        let has_parent = match goal.branch {
            Some(_) => goal.footing == self.footing_for(goal) && !goal.moving && !self.is_resolving(goal),
            None => parent.is_open() && self.is_built(parent),
        };
        has_parent && (parent.id == other || self.stands_on(parent, other))
    }

    /// A task is to merge what the goal's branch could not take in by itself.
    pub(crate) fn is_resolving(&self, goal: &Goal) -> bool {
        self.open_tasks_of(goal.id).any(|task| task.bring_in.is_some())
    }
}
