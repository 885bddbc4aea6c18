//! Where what lands differs from the plan: files that it did not name, changes that were left out, or no change at all.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// How many unplanned files of one task are named.
const NAMED: usize = 30;
const RESULT_CHARS: usize = 500;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Surprises {
    /// The first of the files that the work changes beyond those that were approved.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub unplanned: Vec<String>,
    /// How many more there are.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub more_unplanned: u32,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub left_out: Vec<LeftOut>,
    /// A worker's producer completed the task with no change, and this is the start of what it said.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub unchanged: Option<Text>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskSurprises {
    pub task: TaskId,
    #[serde(flatten)]
    pub surprises: Surprises,
}

impl Surprises {
    pub fn of(task: &Task) -> Self {
        let is_unplanned = |file: &&String| !covered(&task.spec.files, &LockPath::from((*file).clone()));
        let files = task.changed_files().filter(|_| !task.spec.files.is_empty());
        let unplanned: BTreeSet<&String> = files.filter(is_unplanned).collect();
        Self {
            more_unplanned: unplanned.len().saturating_sub(NAMED) as u32,
            unplanned: unplanned.into_iter().take(NAMED).cloned().collect(),
            left_out: task.still_left_out().cloned().collect(),
            unchanged: task.changed_nothing().then(|| task.result().excerpt(RESULT_CHARS)),
        }
    }

    /// The unplanned files in words, or nothing.
    pub fn unplanned_files(&self) -> String {
        let more = if self.more_unplanned > 0 { format!(" and {} more", self.more_unplanned) } else { String::new() };
        self.unplanned.join(", ") + &more
    }
}

impl TaskSurprises {
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let (task, surprises) = (self.task, &self.surprises);
        let also =
            (!surprises.unplanned.is_empty()).then(|| format!("{task} also changes {}", surprises.unplanned_files()));
        let unchanged =
            surprises.unchanged.iter().map(move |why| format!("{task} changed no file. Its producer says: {why}"));
        unchanged
            .chain(also)
            .chain(surprises.left_out.iter().map(move |left_out| format!("{task} left out {left_out}")))
    }
}

impl Task {
    /// Only a worker can tell. A person's own agent may have changed files and named no commit.
    fn changed_nothing(&self) -> bool {
        let producer = || self.trail.missions.iter().rfind(|mission| mission.step == Step::Produce);
        let is_bare = |claim: &Claim| claim.commit.is_none() && claim.pr.is_none() && claim.document.is_none();
        self.state == State::Done
            && self.work.is_none()
            && self.merges.is_empty()
            && self.claim.as_deref().is_some_and(is_bare)
            && producer().is_some_and(|mission| mission.worker.is_some())
    }

    /// Those of each round that was merged, and of the one that is not yet.
    fn changed_files(&self) -> impl Iterator<Item = &String> {
        self.merges.iter().flat_map(|merge| &merge.work).chain(self.work.as_deref()).flat_map(|work| &work.files)
    }

    /// Less what a later mission has committed after all.
    pub(crate) fn still_left_out(&self) -> impl Iterator<Item = &LeftOut> {
        self.left_out.iter().filter(|LeftOut { path, reason, files }| {
            let is_under = |file: &&String| *file == path || path.ends_with('/') && file.starts_with(path);
            let can_follow =
                matches!(reason, Omission::Deletion | Omission::Ignored | Omission::Setup | Omission::Secret);
            let is_whole = *files == 1 && !path.ends_with('/') || *reason == Omission::Deletion;
            !(can_follow && is_whole && self.changed_files().filter(is_under).count() >= *files as usize)
        })
    }
}

impl Canvas {
    /// Those of a goal's done tasks, less what every build leaves behind.
    pub fn surprises_of(&self, goal: GoalId) -> Vec<TaskSurprises> {
        let notable = |task: &Task| {
            let mut surprises = Surprises::of(task);
            surprises.left_out.retain(|left_out| !left_out.reason.is_routine());
            (!is_default(&surprises)).then_some(TaskSurprises { task: task.id, surprises })
        };
        self.tasks_of(goal).filter(|task| task.state == State::Done).filter_map(|task| notable(task)).collect()
    }
}
