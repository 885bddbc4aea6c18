use std::collections::BTreeSet;
use std::sync::Arc;

use imbl::OrdMap;
use serde::{Deserialize, Serialize};

use super::index::Index;
use super::waiters::Waiters;
use crate::*;

/// One project's whole state. A copy costs the same at any size, and its JSON is a snapshot. Finished work may
/// be [shelved](Self::shelved), and what a copy reads of that stays in memory for as long as the copy does.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Canvas {
    /// The number of the last event applied.
    pub seq: u64,
    pub name: Text,
    /// The main checkout on the host.
    pub repository: Option<Arc<str>>,
    /// The address of the git remote that it works from, in place of a checkout.
    #[serde(default)]
    pub remote: Option<Arc<str>>,
    /// Made by `tandem demo`.
    pub sample: bool,
    /// Changes on every restore.
    pub epoch: u32,
    /// How often stored text has been blanked.
    #[serde(default)]
    pub redactions: u32,
    pub settings: Arc<Settings>,
    /// Who last asked to switch `second_approver` off, and when.
    #[serde(default)]
    pub(crate) switch_off_asked: Option<(Arc<Actor>, Timestamp)>,
    pub goals: Paged<GoalId, Arc<Goal>>,
    pub tasks: Paged<TaskId, Arc<Task>>,
    pub agents: Paged<AgentId, Arc<Agent>>,
    /// Open leases only. An ended one is a [`PastMission`] in its subject's trail.
    pub leases: OrdMap<LeaseId, Arc<Lease>>,
    pub memory: OrdMap<String, Arc<Memory>>,
    pub documents: OrdMap<String, DocumentStamp>,
    pub rules: OrdMap<RuleId, Arc<Rule>>,
    #[serde(default)]
    pub issues: Issues,
    #[serde(default)]
    pub schedules: OrdMap<ScheduleId, Arc<Schedule>>,
    /// The latest runs that passed, each as a receipt that reuses it would give it.
    #[serde(default)]
    pub(crate) passes: OrdMap<ReceiptId, Arc<Run>>,
    /// It has no default, so that a snapshot without it is passed over and the record is replayed.
    pub totals: Arc<Totals>,
    pub(crate) issued: Issued,
    pub(crate) index: Index,
    #[serde(skip)]
    pub(crate) waiters: Waiters,
}

/// The last number given to each kind of thing that is not kept in a map of its own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Issued {
    pub leases: u64,
    pub receipts: u32,
    pub findings: u32,
    pub residuals: u32,
    pub rules: u32,
    #[serde(default)]
    pub messages: u32,
    #[serde(default)]
    pub schedules: u32,
    /// How often a task was finished here. It ages the briefing.
    pub completions: u64,
}

impl Serialize for Canvas {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

/// For one that has nothing shelved. Any other is read as a [`ClosedCanvas`].
impl<'de> Deserialize<'de> for Canvas {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut canvas = Self::deserialize(deserializer)?;
        canvas.sort_waiters();
        Ok(canvas)
    }
}

impl Canvas {
    pub fn task(&self, id: TaskId) -> Result<&Arc<Task>, Refusal> {
        let missing =
            || Refusal::not_found(format!("There is no {id} in this canvas. Search or list the tasks to find it."));
        self.tasks.get(&id).ok_or_else(missing)
    }

    pub fn goal(&self, id: GoalId) -> Result<&Arc<Goal>, Refusal> {
        let missing =
            || Refusal::not_found(format!("There is no {id} in this canvas. Check the goal's id on the board."));
        self.goals.get(&id).ok_or_else(missing)
    }

    /// The goal itself, or a task's goal.
    pub fn goal_of(&self, subject: Subject) -> Result<&Arc<Goal>, Refusal> {
        match subject {
            Subject::Task(id) => self.goal(self.task(id)?.goal),
            Subject::Goal(id) => self.goal(id),
        }
    }

    pub fn trail(&self, subject: Subject) -> Result<&Trail, Refusal> {
        Ok(match subject {
            Subject::Task(id) => &self.task(id)?.trail,
            Subject::Goal(id) => &self.goal(id)?.trail,
        })
    }

    /// The trails of a goal's tasks, and then its own.
    pub fn trails_of<'a>(&'a self, goal: &'a Goal) -> impl Iterator<Item = (Subject, &'a Trail)> {
        self.tasks_of(goal.id).map(|task| (task.id.into(), &task.trail)).chain([(goal.id.into(), &goal.trail)])
    }

    /// The agent that an actor has connected, if any.
    pub fn agent_of(&self, actor: &Actor) -> Option<&Arc<Agent>> {
        self.agents.get(&actor.agent?)
    }

    /// The open leases that this agent holds, or that this mission's credential stands for.
    pub fn leases_of(&self, actor: &Actor) -> impl Iterator<Item = &Arc<Lease>> {
        self.leases.values().filter(|lease| match actor.rights {
            Rights::Mission(id) => lease.grant.id == id,
            _ => lease.holder.is(actor) && lease.grant.worker.is_none(),
        })
    }

    /// The open lease on a task or a goal.
    pub fn lease_on(&self, subject: impl Into<Subject>) -> Option<&Arc<Lease>> {
        self.leases.get(&self.trail(subject.into()).ok()?.lease?)
    }

    /// A lease that has ended, and what it was about.
    pub fn past_mission(&self, id: LeaseId) -> Option<(Subject, &PastMission)> {
        let subject = *self.index.missions.get(&id)?;
        Some((subject, self.trail(subject).ok()?.missions.iter().find(|mission| mission.lease == id)?))
    }

    /// The tasks in this state and of this goal, in plan order. None of them is read.
    pub fn task_ids(
        &self,
        state: Option<StateName>,
        goal: Option<GoalId>,
    ) -> Box<dyn DoubleEndedIterator<Item = TaskId> + '_> {
        match (state, goal) {
            (_, Some(goal)) => Box::new(self.index.of_goal(goal).filter(move |&id| self.is_among(id, state, None))),
            (Some(state), None) => Box::new(self.index.in_state(state)),
            (None, None) => Box::new((1..=self.tasks.len() as u32).map(TaskId)),
        }
    }

    /// Whether a task, which is not read, is in this state and of this goal.
    pub fn is_among(&self, id: TaskId, state: Option<StateName>, goal: Option<GoalId>) -> bool {
        (1..=self.tasks.len()).contains(&(id.0 as usize))
            && state.is_none_or(|state| self.index.is_in(id, state))
            && goal.is_none_or(|goal| self.index.is_of(id, goal))
    }

    /// A goal's tasks, in plan order.
    pub fn tasks_of(&self, goal: GoalId) -> impl DoubleEndedIterator<Item = &Arc<Task>> {
        self.index.of_goal(goal).map(|id| &self.tasks[&id])
    }

    /// Those that are not done, rejected or cancelled.
    pub fn open_tasks_of(&self, goal: GoalId) -> impl DoubleEndedIterator<Item = &Arc<Task>> {
        self.index.open_of(goal).map(|id| &self.tasks[&id])
    }

    /// Those in one state.
    pub fn tasks_of_in(&self, goal: GoalId, state: StateName) -> impl Iterator<Item = &Arc<Task>> {
        let finished = (!state.is_open()).then(|| self.index.of_goal(goal)).into_iter().flatten();
        let finished = finished.filter(move |&id| self.index.is_in(id, state));
        self.index.open_of_in(goal, state).chain(finished).map(|id| &self.tasks[&id])
    }

    /// The tasks in one state, in plan order.
    pub fn tasks_in(&self, state: StateName) -> impl DoubleEndedIterator<Item = &Arc<Task>> {
        self.index.in_state(state).map(|id| &self.tasks[&id])
    }

    /// Done, rejected and cancelled tasks, the latest first.
    pub fn recently_finished(&self) -> impl Iterator<Item = &Arc<Task>> {
        self.index.finished.keys().rev().map(|(_, id)| &self.tasks[id])
    }

    /// The latest are enough for a proposer to hear of, at any size of board. The last comes first.
    pub fn recently_rejected(&self) -> impl Iterator<Item = &Arc<Task>> {
        self.tasks_in(StateName::Rejected).rev().take(2 * limits::PLAN_TASKS)
    }

    /// Every task that has handed this commit in, and perhaps another.
    pub fn tasks_near_commit(&self, commit: &str) -> impl Iterator<Item = &Arc<Task>> {
        self.index.with_commit_like(commit).filter_map(|id| self.tasks.get(&id))
    }

    /// The tasks that depend directly on this one.
    pub fn dependents(&self, id: TaskId) -> impl Iterator<Item = &Arc<Task>> {
        self.index.dependents_of(id).filter_map(|id| self.tasks.get(&id))
    }

    pub fn counts(&self) -> Counts {
        self.index.counts
    }

    pub fn counts_of(&self, goal: GoalId) -> Counts {
        self.index.tally(goal).counts
    }

    /// With every settled goal that there has been. [`Self::active_goals`] does not read those.
    pub fn open_goals(&self) -> impl Iterator<Item = &Arc<Goal>> {
        self.goals.values().filter(|goal| goal.is_open())
    }

    /// The open goals, less those that are settled and that nothing waits for or watches.
    pub fn active_goals(&self) -> impl Iterator<Item = &Arc<Goal>> {
        self.index.active.iter().map(|id| &self.goals[id])
    }

    /// The active goals, and every goal that has ended, or had a mission end, since then or a little before.
    pub fn goals_since(&self, since: Timestamp) -> impl DoubleEndedIterator<Item = &Arc<Goal>> {
        let ids: BTreeSet<GoalId> =
            self.index.with_ending_since(since).chain(self.index.active.iter().copied()).collect();
        ids.into_iter().map(|id| &self.goals[&id])
    }

    /// Nothing comes of this goal, for a worker, the server or the inbox, until an event is about it again.
    pub(crate) fn is_at_rest(&self, goal: &Goal) -> bool {
        let has_news = goal.issue.as_ref().is_some_and(|issue| !issue.news.is_empty());
        let is_stacked = goal.policy.after.is_some() || goal.footing.is_some();
        let is_watched = goal.pull_request.as_ref().is_some_and(|pull| pull.open) || !goal.policy.specs.is_empty();
        let is_in_hand =
            goal.running || goal.moving || goal.trail.lease.is_some() || goal.paused == Some(Pause::Budget);
        !goal.is_open() || !has_news && !is_stacked && !is_watched && !is_in_hand && self.is_settled(goal)
    }

    /// The task that an import made of this item of another tool.
    pub fn imported(&self, source: &str) -> Option<TaskId> {
        self.index.sources.get(source).copied()
    }

    /// The key of every task that was imported.
    pub fn import_keys(&self) -> impl Iterator<Item = &str> {
        self.index.sources.keys().map(|key| &**key)
    }
}
