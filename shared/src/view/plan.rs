//! What a person reads about a plan besides its tasks, and about a goal that came to nothing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

const RESULTS_SHOWN: usize = 5;
const RESULT_CHARS: usize = 2_000;
const REPLY_CHARS: usize = 2_000;

/// It is empty unless a plan waits or is being revised, or the last planner found nothing to add.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlanAccount {
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub assumptions: Vec<Text>,
    /// Their hash, which the approval of a task binds to.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub assumed: String,
    /// The planner's words to the person.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub notes: Vec<Text>,
    /// The start of what a person said to the plan before this one, or to the finished goal.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reply: Option<Text>,
    /// A planner has yet to answer `reply`.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub revising: bool,
    /// Since a revision was asked for, by a reply, a rejection or a new brief.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub changes: Vec<PlanChange>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlanChange {
    pub task: TaskId,
    pub title: Text,
    pub kind: PlanChangeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PlanChangeKind {
    Added,
    /// The task's `previous` is what was seen.
    Changed,
    Dropped,
}

impl PlanAccount {
    /// What has changed in a plan that waits, a line for each task.
    pub fn change_lines(&self) -> Vec<String> {
        if self.changes.is_empty() && self.reply.is_some() && !self.revising {
            return vec!["No task has changed.".to_owned()];
        }
        let line = |PlanChange { task, title, kind }: &PlanChange| match kind {
            PlanChangeKind::Added => format!("Added {task} {title}"),
            PlanChangeKind::Changed => format!("Changed {task} {title}"),
            PlanChangeKind::Dropped => format!("Dropped {task} {title}"),
        };
        self.changes.iter().map(line).collect()
    }
}

impl Canvas {
    pub fn plan_account(&self, goal: &Goal) -> PlanAccount {
        let (planning, revising) = (&goal.planning, goal.is_being_revised());
        let reply = planning.reply.as_ref().map(|words| words.excerpt(REPLY_CHARS));
        if self.counts_of(goal.id).proposed > 0 {
            let Planning { assumptions, notes, .. } = planning.clone();
            let (assumed, changes) = (planning.assumed(), self.plan_changes(goal));
            PlanAccount { assumptions, assumed, notes, reply, revising, changes }
        } else if revising {
            PlanAccount { reply, revising, ..PlanAccount::default() }
        } else if self.planner_added_nothing(goal) {
            PlanAccount { reply, notes: planning.notes.clone(), ..PlanAccount::default() }
        } else {
            PlanAccount::default()
        }
    }

    fn plan_changes(&self, goal: &Goal) -> Vec<PlanChange> {
        let planning = &goal.planning;
        if planning.seen.is_empty() && planning.reply.is_none() {
            return Vec::new();
        }
        let change = |task: &Task| {
            let kind = match (planning.revision_seen(task.id), &task.state) {
                (None, State::Proposed) => PlanChangeKind::Added,
                (Some(_), State::Rejected | State::Cancelled) => PlanChangeKind::Dropped,
                (Some(seen), _) if *seen != task.revision => PlanChangeKind::Changed,
                _ => return None,
            };
            Some(PlanChange { task: task.id, title: task.spec.title.clone(), kind })
        };
        self.tasks_of(goal.id).filter_map(|task| change(task)).collect()
    }

    /// The last planner spoke, and wrote no task.
    fn planner_added_nothing(&self, goal: &Goal) -> bool {
        let Some(lease) = goal.planning.noted_in.filter(|_| goal.is_open() && goal.plan_wanted.is_none()) else {
            return false;
        };
        goal.trail.missions.iter().rfind(|mission| mission.step == Step::Plan).is_some_and(|last| last.lease == lease)
            && self.tasks_of(goal.id).all(|task| task.proposed_by.rights != Rights::Mission(lease))
    }

    /// Workers have taken a goal as far as it goes, and it has nothing to merge.
    pub fn has_nothing_to_do(&self, goal: &Goal) -> bool {
        let counts = self.counts_of(goal.id);
        let Some(branch) = goal.branch.as_ref().filter(|_| goal.is_open() && goal.running && counts.open() == 0) else {
            return false;
        };
        let is_at_rest = goal.plan_wanted.is_none() && goal.need.is_none() && goal.trail.lease.is_none();
        // What was done before the goal went to the workers is a change, though not on this branch.
        let left_a_commit = || self.tasks_of(goal.id).any(|task| task.state == State::Done && task.work.is_some());
        is_at_rest
            && (counts.done == 0
                || branch.head == branch.start && self.hurdle_of_goal(goal).is_none() && !left_a_commit())
    }

    /// Why, in the words of its planner or else of its producers.
    pub(crate) fn why_nothing_to_do(&self, goal: &Goal) -> Vec<Text> {
        if self.planner_added_nothing(goal) {
            return goal.planning.notes.iter().map(|note| format!("The planner says: {note}").into()).collect();
        }
        let done = self.tasks_of(goal.id).filter(|task| task.state == State::Done);
        let says = |task: &Task| {
            Some(format!("The producer of {} says: {}", task.id, task.claim.as_ref()?.result.excerpt(RESULT_CHARS)))
        };
        done.filter_map(|task| says(task)).take(RESULTS_SHOWN).map(Text::from).collect()
    }
}
