use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::result::Whereabouts;
use super::{Condition, InboxItem, Standing};
use crate::*;

const LANDED: usize = 200;
const WORTH_A_LOOK: usize = 10;
const LARGE_CHANGE_FILES: usize = 15;

/// What happened since a person last looked.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Digest {
    pub since: Timestamp,
    /// The tasks that landed, and those that were done and wait for their goal's merge.
    pub done: usize,
    pub broken: usize,
    pub proven: usize,
    pub reviewed: usize,
    pub checked: usize,
    pub claimed: usize,
    /// The latest tasks that were merged with their goal, or done in one that has no branch, latest first.
    pub landed: Vec<Condition>,
    /// The latest tasks that are done on a goal's branch, latest first.
    pub unmerged: Vec<Condition>,
    pub merged_goals: Vec<(GoalId, Text)>,
    /// Cancelled, or closed with their branch unmerged.
    pub dropped_goals: Vec<(GoalId, Text)>,
    /// Of the missions that ended in this time, and of those that still run.
    pub cost: Cost,
    /// What waits for a person, however old.
    pub stuck: Vec<InboxItem>,
    /// They stand still because no worker is connected, or none may launch a model, as at a daily cap.
    pub unattended_goals: Vec<(GoalId, Text)>,
    pub worth_a_look: Vec<Look>,
}

/// A diff that deserves a person's eyes, and why.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Look {
    pub task: TaskId,
    pub title: Text,
    pub reasons: Vec<String>,
}

impl Digest {
    /// Nothing finished, cost anything or is stuck.
    pub fn is_quiet(&self) -> bool {
        let goals = self.merged_goals.len() + self.dropped_goals.len() + self.unattended_goals.len();
        self.done == 0 && self.stuck.is_empty() && goals == 0 && self.cost == Cost::default()
    }

    /// How many of its done tasks have a standing.
    pub fn with(&self, standing: Standing) -> usize {
        match standing {
            Standing::Broken => self.broken,
            Standing::Proven => self.proven,
            Standing::Reviewed => self.reviewed,
            Standing::Checked => self.checked,
            Standing::Claimed => self.claimed,
            Standing::NotDone => 0,
        }
    }
}

impl Canvas {
    pub fn digest(&self, since: Timestamp, fleet: &[Capacity]) -> Digest {
        let done = self.done_since(since);
        let mut landed: Vec<Condition> = done.iter().map(|task| Condition::of(task)).collect();
        let mut looks: Vec<(u32, Look)> =
            done.iter().zip(&landed).filter_map(|(task, condition)| self.look(task, condition)).collect();
        looks.sort_by_key(|(weight, _)| Reverse(*weight));
        let with = |standing| landed.iter().filter(|condition| condition.standing == standing).count();
        let [broken, proven, reviewed, checked, claimed] = Standing::OF_DONE.map(with);
        let waits = |condition: &mut Condition| self.fate(&self.tasks[&condition.task]) == Whereabouts::Unmerged;
        let mut unmerged: Vec<Condition> = landed.extract_if(.., waits).collect();
        landed.truncate(LANDED);
        unmerged.truncate(LANDED);
        let goals = || self.goals_since(since).filter(|goal| goal.ended_at.is_none_or(|at| at >= since));
        let mut cost: Cost = self.leases.values().map(|lease| lease.cost).sum();
        for (_, trail) in goals().flat_map(|goal| self.trails_of(goal)) {
            trail.missions.iter().filter(|mission| mission.until >= since).for_each(|mission| cost += mission.cost);
        }
        let titles = |wanted: &dyn Fn(&Goal) -> bool| {
            goals().filter(|goal| wanted(goal)).map(|goal| (goal.id, goal.title.clone())).collect()
        };
        let mut stuck = self.inbox(fleet);
        stuck.retain(|item| item.blocks > 0);
        Digest {
            since,
            done: done.len(),
            broken,
            proven,
            reviewed,
            checked,
            claimed,
            landed,
            unmerged,
            merged_goals: titles(&|goal| goal.state == GoalState::Merged),
            dropped_goals: titles(&Goal::was_dropped),
            unattended_goals: titles(&|goal| self.is_unattended(goal, fleet)),
            cost,
            stuck,
            worth_a_look: looks.into_iter().take(WORTH_A_LOOK).map(|(_, look)| look).collect(),
        }
    }

    /// The tasks that were done since then, and those done earlier whose goal was merged since, less any dropped.
    fn done_since(&self, since: Timestamp) -> Vec<&Task> {
        let merged =
            self.goals_since(since).filter(|goal| goal.state == GoalState::Merged && goal.ended_at >= Some(since));
        let earlier = merged.rev().flat_map(|goal| self.tasks_of(goal.id).rev()).filter(|task| task.since < since);
        let tasks = self.recently_finished().take_while(|task| task.since >= since).chain(earlier).map(|task| &**task);
        tasks
            .filter(|task| task.state == State::Done && task.claim.is_some() && self.fate(task) != Whereabouts::Dropped)
            .collect()
    }

    fn is_unattended(&self, goal: &Goal, fleet: &[Capacity]) -> bool {
        let is_taken =
            |step: Step| fleet.iter().any(|worker| step.role().is_none_or(|role| worker.roles.contains(&role)));
        let mut steps = self.waiting_steps(goal).map(|(_, step)| step).peekable();
        goal.is_open()
            && steps.peek().is_some()
            && !steps.any(is_taken)
            && goal.trail.lease.is_none()
            && self.open_tasks_of(goal.id).all(|task| task.trail.lease.is_none())
    }

    fn look(&self, task: &Task, condition: &Condition) -> Option<(u32, Look)> {
        let (trail, work) = (&task.trail, task.latest_work());
        let ruled = |kind| trail.decisions.iter().any(|decision| decision.kind == kind);
        let strayed = !task.extra_files.is_empty()
            || condition
                .receipts
                .iter()
                .any(|receipt| matches!(&receipt.fact, Fact::Commit(facts) if !facts.outside.is_empty()));
        let missing =
            condition.receipts.iter().any(|receipt| matches!(&receipt.fact, Fact::Commit(facts) if !facts.exists));
        let unverified = condition.reviews.iter().flat_map(|review| &review.criteria).any(|it| it.unverified);
        let is_self_reviewed = condition.reviews.iter().any(|review| review.same_model);
        let signs = [
            (10, condition.standing == Standing::Broken, "Its proof fails on the whole goal."),
            (4, unverified, "Its reviewer could not verify all that was asked."),
            (
                8,
                work.is_some_and(|work| !work.weakened_tests.is_empty()),
                "It removes or skips tests, or changes assertions.",
            ),
            (8, missing, "Its commit was not found."),
            (6, ruled(DecisionKind::Waived), "A check, a review or a finding was waived."),
            (5, work.is_some_and(|work| self.is_risky(task, work)), "It touches dependencies, CI or a sensitive path."),
            (4, strayed && !task.spec.files.is_empty(), "It changes files that its plan did not name."),
            (3, !trail.findings.is_empty(), "A reviewer objected to it at first."),
            (
                3,
                trail.receipts.iter().any(|receipt| receipt.fact.run().is_some_and(|run| run.flaky)),
                "A check was flaky on it.",
            ),
            (2, work.is_some_and(|work| work.files.len() > LARGE_CHANGE_FILES), "It changes many files."),
            (1, is_self_reviewed, "The model that made it also reviewed it."),
            (1, condition.standing == Standing::Claimed && !is_self_reviewed, "No check or review stands behind it."),
        ];
        let signs = signs.iter().filter(|(_, shows, _)| *shows);
        let reasons: Vec<String> = signs.clone().map(|(_, _, reason)| (*reason).to_owned()).collect();
        let weight = signs.map(|(weight, ..)| weight).sum();
        (weight > 0).then(|| (weight, Look { task: task.id, title: task.spec.title.clone(), reasons }))
    }
}
