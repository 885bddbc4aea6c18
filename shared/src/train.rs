//! Who goes on a goal's branch next: the batch, and whose turn it is at a shared file.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// How far back the task is looked for with which another one fails.
const RIVALS_MAX: usize = 1_000;

/// One task of a batch, as its mission is given it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Car {
    pub task: TaskId,
    pub work: Work,
    /// To pass on the commit that merges this task.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub own_check: Option<Text>,
    /// To pass on the batch's last commit.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub checks: Vec<Text>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub proof: Option<ProofOrder>,
}

/// The commits of a goal's branch before and after one task's change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskMerge {
    pub task: TaskId,
    pub from: String,
    pub to: String,
}

impl Grant {
    /// The tasks of its batch, in order. A task that goes alone is in none.
    pub fn batch(&self) -> Vec<TaskId> {
        match self.subject {
            Subject::Task(first) if !self.riders.is_empty() => [&[first], &self.riders[..]].concat(),
            _ => Vec::new(),
        }
    }
}

impl Task {
    /// Its work has been turned back by a check since it last merged.
    pub(crate) fn has_failed_a_check(&self) -> bool {
        let has_failure = |mission: &PastMission| {
            let of_mission = |receipt: &&Receipt| receipt.lease == Some(mission.lease);
            self.trail.receipts.iter().filter(of_mission).any(|receipt| !receipt.fact.passed())
        };
        let missions = self.trail.missions.iter().rev();
        missions
            .take_while(|mission| (mission.step, mission.ending) != (Step::Integrate, Ending::Finished))
            .any(|mission| mission.ending == Ending::Blocked && has_failure(mission))
    }

    /// In a batch it would likely fail the others too, or it is no merge of finished work.
    fn goes_alone(&self) -> bool {
        let has = |hurdle| self.trail.cleared.contains(&hurdle);
        // Of work from 0.1.0 that has neither, the server finds the commits for one task at a time.
        let is_known = self.work.as_ref().is_some_and(|work| work.base.is_some() || !work.commits.is_empty());
        self.reverting || !is_known || has(Hurdle::GreenChecks) || self.has_failed_a_check() && !has(Hurdle::Check)
    }
}

impl Canvas {
    /// The lease under which a goal's branch is about to move. There is at most one.
    pub fn train_of(&self, goal: GoalId) -> Option<&Arc<Lease>> {
        self.leases.values().find(|lease| {
            matches!(lease.grant.step, Step::Integrate | Step::Revert)
                && self.goal_of(lease.grant.subject).is_ok_and(|other| other.id == goal)
        })
    }

    /// The task's own lease, or that of the batch in which it rides.
    pub fn lease_over(&self, task: &Task) -> Option<&Arc<Lease>> {
        let train = || self.train_of(task.goal).filter(|lease| lease.grant.riders.contains(&task.id));
        self.lease_on(task.id).or_else(|| (task.state == State::Merging).then(train)?)
    }

    /// The merging tasks in the order in which they go: suspects, and then whoever has waited longest.
    pub(crate) fn merge_queue(&self) -> Vec<&Arc<Task>> {
        let mut tasks: Vec<_> = self.tasks_in(StateName::Merging).collect();
        tasks.sort_by_cached_key(|task| (!self.is_suspect(task), task.since));
        tasks
    }

    fn is_suspect(&self, task: &Task) -> bool {
        self.goals[&task.goal].suspects.tasks.contains(&task.id)
    }

    /// The tasks that go with `first`. While the cause of a red batch is looked for, the batch is half of the suspects.
    pub(crate) fn riders_of(&self, first: &Task, capacity: &Capacity) -> Vec<TaskId> {
        let (goal, is_suspect) = (&self.goals[&first.goal], self.is_suspect(first));
        // On a red base every batch would be halved to its end.
        let is_base_red = |task: &Arc<Task>| {
            task.goal == goal.id && task.state.need().is_some_and(|need| need.cause == Cause::RedBase)
        };
        if first.goes_alone() || goal.has_red_base() || self.tasks_in(StateName::NeedsYou).any(is_base_red) {
            return Vec::new();
        }
        // One run of a command that asks which task it is for says nothing of the others.
        let mut checks = self.settings.check.iter().chain(self.settings.path_checks.iter().map(|check| &check.command));
        if checks.any(|check| check.contains("TANDEM_TASK")) {
            return Vec::new();
        }
        let half = if is_suspect { goal.suspects.tasks.len() / 2 } else { usize::MAX };
        let may_ride = |task: &&Arc<Task>| {
            (task.goal, self.is_suspect(task)) == (goal.id, is_suspect)
                && task.id != first.id
                && (task.own_check.is_some() || !capacity.is_on_errand())
                && !task.goes_alone()
                && self.awaited_turn(task).is_none()
        };
        let room = half.min(self.settings.batch_size as usize).saturating_sub(1);
        self.merge_queue().into_iter().filter(may_ride).take(room).map(|task| task.id).collect()
    }

    pub(crate) fn car_of(&self, task: &Task) -> Option<Car> {
        let (work, mut checks) = (task.work.as_deref()?.clone(), self.checks_of(task));
        let of_canvas = self.settings.checks_for(&work.files);
        let own_check = checks.extract_if(.., |check| !of_canvas.contains(check)).next();
        Some(Car { task: task.id, work, own_check, checks, proof: task.untried_proof() })
    }

    /// What other tasks have put on the branch since this one's work began, oldest first.
    pub(crate) fn rivals_of(&self, task: &Task) -> Vec<TaskMerge> {
        let (Some(work), Some(branch)) = (&task.work, &self.goals[&task.goal].branch) else { return Vec::new() };
        let merges = self.tasks_of(task.goal).flat_map(|other| other.merges.iter().map(|merge| (other.id, merge)));
        let by_end: std::collections::HashMap<_, _> =
            merges.filter(|(_, merge)| merge.from != merge.to).map(|(id, merge)| (&merge.to, (id, merge))).collect();
        let ending_at = |commit: &String| {
            by_end.get(commit).filter(|(id, _)| *id != task.id && work.base.as_ref() != Some(commit)).copied()
        };
        let mut rivals: Vec<TaskMerge> =
            std::iter::successors(ending_at(&branch.head), |(_, merge)| ending_at(&merge.from))
                .take(RIVALS_MAX)
                .map(|(task, merge)| TaskMerge { task, from: merge.from.clone(), to: merge.to.clone() })
                .collect();
        rivals.reverse();
        rivals
    }

    /// The fix for a lost race has its shared files to itself, from its claim until it merges. Other work on them
    /// merges after it.
    pub(crate) fn awaited_turn(&self, task: &Task) -> Option<Waiting> {
        match (&task.state, &task.lost_race) {
            (State::Approved, Some(_)) => self.turn_for_fix(task),
            (State::Merging, None) => {
                let files = &task.work.as_ref()?.files;
                self.beside(task).find_map(|other| turn_after(other, &other.lost_race.as_ref()?.files, files))
            }
            _ => None,
        }
    }

    /// That fix starts only once nothing else is about to change its shared files.
    pub(crate) fn turn_for_fix(&self, task: &Task) -> Option<Waiting> {
        let files = &task.lost_race.as_ref()?.files;
        self.beside(task).find_map(|other| match &other.lost_race {
            Some(race) => turn_after(other, &race.files, files),
            None => turn_after(other, files, &other.work.as_ref()?.files)
                .filter(|_| other.state == State::Merging && self.lease_over(other).is_some()),
        })
    }

    /// The other tasks of its goal that are under way.
    fn beside(&self, task: &Task) -> impl Iterator<Item = &Arc<Task>> {
        let under_way = [StateName::Claimed, StateName::InReview, StateName::Merging];
        let others = under_way.into_iter().flat_map(|state| self.tasks_in(state));
        others.filter(|other| other.goal == task.goal && other.id != task.id)
    }
}

fn turn_after(other: &Task, shared: &[String], changed: &[String]) -> Option<Waiting> {
    let file = shared.iter().find(|file| changed.contains(file))?;
    Some(Waiting::Turn { task: other.id, file: file.clone() })
}
