//! Which tasks are ready, and what the others wait for.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// Why an approved task is not ready.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "reason", rename_all = "snake_case")]
pub enum Waiting {
    Dependency {
        task: TaskId,
        state: StateName,
    },
    /// The dependency is done, on the branch of a goal that is not merged.
    Unmerged {
        task: TaskId,
        goal: GoalId,
    },
    /// Its goal comes after this one, and does not have that work yet.
    After {
        goal: GoalId,
    },
    Lock {
        task: TaskId,
        file: LockPath,
    },
    /// Another task is to merge its change to a shared file first.
    Turn {
        task: TaskId,
        file: String,
    },
    Paused,
    Reserved {
        by: Arc<str>,
    },
}

impl fmt::Display for Waiting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Dependency { task, state } if state.is_open() => write!(f, "waits for {task}"),
            Self::Dependency { task, state } => write!(f, "depends on {task}, which was {state}"),
            Self::Unmerged { task, goal } => write!(f, "waits for {goal} to be merged with {task}"),
            Self::After { goal } => write!(f, "waits for the work of {goal}, which its goal builds on"),
            Self::Lock { task, file } => write!(f, "waits for {file}, which {task} holds"),
            Self::Turn { task, file } => write!(f, "waits for its turn at {file}, after {task}"),
            Self::Paused => f.write_str("its goal is paused"),
            Self::Reserved { by } => write!(f, "{by} is taking it over"),
        }
    }
}

impl Canvas {
    /// All that keeps an approved task from being claimed. Nothing means that it is ready.
    pub fn waiting_on(&self, task: &Task) -> impl Iterator<Item = Waiting> {
        let paused = self.goals[&task.goal].paused.map(|_| Waiting::Paused);
        let parent = self.awaited_by(&self.goals[&task.goal]).map(|goal| Waiting::After { goal });
        let dependencies = task.spec.depends_on.iter().filter_map(|id| self.unmet(task.goal, self.tasks.get(id)?));
        let reserved = task.reserved_for.clone().map(|by| Waiting::Reserved { by });
        let lock = std::iter::once_with(|| self.clash(Some(task.id), task.locks().chain(&task.wanted_files)));
        let lock = lock.flatten().map(|(task, file)| Waiting::Lock { task, file });
        let turn = std::iter::once_with(|| self.awaited_turn(task)).flatten();
        paused.into_iter().chain(parent).chain(dependencies).chain(lock).chain(turn).chain(reserved)
    }

    fn unmet(&self, goal: GoalId, dependency: &Task) -> Option<Waiting> {
        let task = dependency.id;
        if dependency.state != State::Done {
            return Some(Waiting::Dependency { task, state: dependency.state.name() });
        }
        match self.goals[&dependency.goal].state {
            _ if dependency.goal == goal || dependency.merges.is_empty() => None,
            GoalState::Merged => None,
            GoalState::Open if self.stands_on(&self.goals[&goal], dependency.goal) => None,
            GoalState::Open if self.goals_beneath(&self.goals[&goal]).any(|other| other.id == dependency.goal) => {
                Some(Waiting::After { goal: dependency.goal })
            }
            GoalState::Open => Some(Waiting::Unmerged { task, goal: dependency.goal }),
            // Its work went with its goal, and no merge will come.
            GoalState::Closed | GoalState::Cancelled => Some(Waiting::Dependency { task, state: StateName::Cancelled }),
        }
    }

    /// The first of `files` that a task other than `except` holds, and that task.
    pub fn clash<'a>(
        &self,
        except: Option<TaskId>,
        files: impl IntoIterator<Item = &'a LockPath>,
    ) -> Option<(TaskId, LockPath)> {
        self.lock_in_the_way(except, files).map(|(file, holder, _)| (holder, file.clone()))
    }

    /// As [`Self::clash`]: the file, its holder, and the lock by which that holds it.
    pub(crate) fn lock_in_the_way<'a>(
        &self,
        except: Option<TaskId>,
        files: impl IntoIterator<Item = &'a LockPath>,
    ) -> Option<(&'a LockPath, TaskId, &LockPath)> {
        files.into_iter().find_map(|file| {
            let holds = |lock: &&LockPath| lock.overlaps(file) && !self.settings.is_shared(lock);
            let others = self.waiters.holders_near(file).filter(|id| Some(*id) != except);
            let (holder, lock) =
                others.filter_map(|id| Some((id, self.index.holding[&id].iter().find(holds)?))).min()?;
            (!self.settings.is_shared(file)).then_some((file, holder, lock))
        })
    }

    /// Ready tasks, in the order that they go out.
    pub fn ready(&self) -> impl Iterator<Item = &Arc<Task>> {
        self.ready_where(|_| true)
    }

    /// Those that suit. One task answers for all with its goal, assignee and difficulty that do or do not bring a base
    /// in, so `suits` must go by nothing else.
    pub(crate) fn ready_where(&self, suits: impl Fn(&Task) -> bool + Copy) -> impl Iterator<Item = &Arc<Task>> {
        let may_start =
            move |task: &Task| self.goals[&task.goal].paused.is_none() && suits(task) && !self.awaits_other_work(task);
        self.candidates(may_start).filter(|task| self.waiting_on(task).next().is_none())
    }

    /// The tasks that are ready, or would be but for a pause, as the first and the rest of lines in which all have one
    /// goal, assignee and difficulty.
    pub(crate) fn ready_lines(&self) -> impl Iterator<Item = (&Arc<Task>, impl Iterator<Item = &Arc<Task>>)> {
        self.candidate_lines().filter_map(|line| {
            let mut line = line.peekable();
            line.peek().filter(|task| !self.awaits_other_work(task))?;
            let mut ready = line.filter(|task| self.waiting_on(task).all(|it| it == Waiting::Paused));
            Some((ready.next()?, ready))
        })
    }

    fn awaits_other_work(&self, task: &Task) -> bool {
        let mut dependencies = task.spec.depends_on.iter().filter_map(|id| self.tasks.get(id));
        self.awaited_by(&self.goals[&task.goal]).is_some() || dependencies.any(|it| self.unmet(task.goal, it).is_some())
    }

    /// The ready task that this actor would be given next.
    pub fn next_for(&self, actor: &Actor, goal: Option<GoalId>) -> Option<&Arc<Task>> {
        let agent = self.agent_of(actor);
        let (model, computer) = agent.map_or((None, None), |agent| (agent.model.as_deref(), agent.computer.as_deref()));
        let suits =
            |task: &Task| goal.is_none_or(|goal| task.goal == goal) && is_for(task, actor, computer, model.into_iter());
        self.ready_where(suits).next()
    }

    /// What to tell an agent for whom nothing is ready.
    pub fn why_nothing(&self, goal: Option<GoalId>) -> String {
        let counts = goal.map_or(self.counts(), |goal| self.counts_of(goal));
        let first = match goal {
            Some(goal) => self.tasks_of_in(goal, StateName::Approved).next(),
            None => self.tasks_in(StateName::Approved).next(),
        };
        if let Some(task) = first {
            let assigned = || format!("is assigned to {}", task.routing.assignee.as_deref().unwrap_or("someone else"));
            let why = self.waiting_on(task).next().map_or_else(assigned, |why| why.to_string());
            return format!("No approved task is ready. The first, {}: {why}. Call again with wait_seconds.", task.id);
        }
        match counts {
            Counts { proposed: 1.., .. } => {
                format!("{} proposed, awaiting approval. Call again with wait_seconds.", counts.proposed)
            }
            Counts { needs_you: 1.., .. } => {
                format!("{} waiting for a person. Call again with wait_seconds.", counts.needs_you)
            }
            _ if counts.open() > 0 => "Every open task is taken. Call again with wait_seconds, or stop.".to_owned(),
            _ => "The queue is empty. Stop, or propose a plan with plan_propose.".to_owned(),
        }
    }
}

/// Whether a task's assignee, if it has one, is this person, agent, computer or one of these models.
pub(crate) fn is_for<'a>(
    task: &Task,
    actor: &Actor,
    computer: Option<&str>,
    mut models: impl Iterator<Item = &'a str>,
) -> bool {
    let Some(assignee) = &task.routing.assignee else { return true };
    let names = [Some(&*actor.name), actor.person.as_deref(), computer];
    names.into_iter().flatten().any(|name| name.to_lowercase() == assignee.to_lowercase())
        || models.any(|model| model::same(model, assignee))
}
