//! What goals wait for the server to do. It follows from the state alone, so a restart picks each up where it was.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use shared::api::git::Base;
use shared::{Branch, Canvas, Code, Delivery, Goal, GoalId, Observation, StateName, Step, Task};
use tokio::task::JoinSet;

use super::{Deliveries, deliver, replay, worker};
use crate::engine::CanvasHandle;
use crate::hosting::{Bare, Project, own_commits};
use crate::{ApiResult, App, forge};

/// The pause before a chore that changed nothing is tried again, as when the disk is full.
const RETRY: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, PartialEq)]
enum Chore {
    StartBranch,
    FollowBase { base: String, head: String },
    BringWorker,
    Land { commit: String, base: String },
    AwaitMerge { commit: String },
    FollowPullRequest { url: String },
}

impl Chore {
    fn of(state: &Canvas, goal: &Goal) -> Vec<Self> {
        if !goal.is_open() {
            return Vec::new();
        }
        let step = match goal.delivery.clone() {
            _ if state.can_start_branch(goal) => Some(Self::StartBranch),
            _ if goal.follows_base() => {
                goal.branch.clone().map(|Branch { base, head, .. }| Self::FollowBase { base, head })
            }
            Some(Delivery::Requested) if goal.trail.lease.is_none() => {
                (state.step_of_goal(goal) == Some(Step::Deliver)).then_some(Self::BringWorker)
            }
            Some(Delivery::Prepared { commit, base }) => Some(Self::Land { commit, base }),
            Some(Delivery::Published { commit, .. }) => Some(Self::AwaitMerge { commit }),
            _ => None,
        };
        let pull = goal.pull_request.iter().filter(|pull| pull.open);
        step.into_iter().chain(pull.map(|pull| Self::FollowPullRequest { url: pull.url.clone() })).collect()
    }
}

/// One chore of one goal.
pub struct Job {
    pub app: App,
    pub deliveries: Arc<Deliveries>,
    pub canvas: CanvasHandle,
    pub goal: GoalId,
    chore: Chore,
}

pub async fn follow(app: App, deliveries: Arc<Deliveries>, canvas: CanvasHandle) {
    let mut states = canvas.follow();
    let (mut jobs, mut running) = (JoinSet::new(), HashMap::new());
    loop {
        let state = states.borrow_and_update().clone();
        for goal in state.active_goals() {
            for chore in Chore::of(&state, goal) {
                let key = (goal.id, chore.clone());
                if !running.values().any(|other| *other == key) {
                    let job = Job {
                        app: app.clone(),
                        deliveries: deliveries.clone(),
                        canvas: canvas.clone(),
                        goal: goal.id,
                        chore,
                    };
                    running.insert(jobs.spawn(job.run()).id(), key);
                }
            }
        }
        tokio::select! {
            changed = states.changed() => if changed.is_err() { return },
            Some(ended) = jobs.join_next_with_id() => {
                running.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
            }
        }
    }
}

impl Job {
    /// Ends once the goal no longer waits for this chore.
    pub async fn obsolete(&self) {
        let wanted =
            |state: &Canvas| state.goal(self.goal).is_ok_and(|goal| Chore::of(state, goal).contains(&self.chore));
        let _ = self.canvas.watch().wait_for(|state| !wanted(state)).await;
    }

    async fn run(self) {
        let done = match &self.chore {
            Chore::StartBranch => self.start_branch().await,
            Chore::FollowBase { head, .. } => self.follow_base(head).await,
            Chore::BringWorker => worker::bring(&self).await,
            Chore::Land { commit, base } => deliver::land(&self, base, commit).await,
            Chore::AwaitMerge { .. } => deliver::await_merge(&self).await,
            Chore::FollowPullRequest { url } => {
                forge::follow(&self.app, &self.deliveries.holds, &self.canvas, self.goal, url, self.obsolete()).await
            }
        };
        if let Err(error) = done {
            tracing::warn!("{} of {}: {error}", self.goal, self.canvas.code());
            if error.0.error != Code::Unavailable {
                let _ =
                    self.canvas.observe(Observation::Refused { goal: self.goal, detail: error.0.message.into() }).await;
            }
        }
        let _ = tokio::time::timeout(RETRY, self.obsolete()).await;
    }

    async fn start_branch(&self) -> ApiResult<()> {
        let state = self.canvas.state();
        let bare = Bare::open(&self.app, self.canvas.code()).await?;
        let base = foundation(&self.app, &bare, &state, state.goal(self.goal)?).await?;
        // Tasks that a person's own agents finished before the goal was handed to workers.
        for task in state.tasks_of(self.goal).filter(|task| task.state.name() != StateName::Cancelled) {
            if let Some(commit) = task.claim.as_ref().and_then(|claim| claim.commit.as_deref()) {
                own_commits::bring_in(&self.app, &bare, &state, commit).await?;
            }
        }
        self.canvas
            .observe(Observation::BranchStarted { goal: self.goal, base: base.branch, commit: base.commit })
            .await?;
        Ok(())
    }

    /// Gives the tasks that are still to come the new base's files. Finished work gets them when it is delivered,
    /// unless it is in a stack, where others build on it.
    async fn follow_base(&self, head: &str) -> ApiResult<()> {
        let state = self.canvas.state();
        let (goal, bare) = (state.goal(self.goal)?, Bare::open(&self.app, self.canvas.code()).await?);
        let base = foundation(&self.app, &bare, &state, goal).await?;
        let is_in_stack = goal.was_stacked || state.children_of(goal.id).next().is_some();
        let has_begun = |task: &Arc<Task>| task.trail.lease.is_some() || task.work.is_some() || !task.merges.is_empty();
        let (commit, to, conflicts) = if !state.tasks_of(goal.id).any(has_begun) {
            (base.commit.clone(), base.commit, Vec::new())
        } else if state.counts_of(goal.id).open() == 0 && goal.plan_wanted.is_none() && !is_in_stack {
            (base.commit, head.to_owned(), Vec::new())
        } else {
            let (bases, onto) = (state.bases_of(goal), &base.commit);
            bare.change(|draft| async move { Ok(replay::take_in(&draft, &bases, head, onto).await?) }).await?
        };
        let (goal, base, from) = (goal.id, base.branch, head.to_owned());
        self.canvas.observe(Observation::BaseFollowed { goal, base, commit, from, to, conflicts }).await.map(drop)
    }
}

/// What a goal is to build on now: its parent's branch until that is merged, and otherwise its base.
async fn foundation(app: &App, bare: &Bare, state: &Canvas, goal: &Goal) -> ApiResult<Base> {
    let project = Project::open(app, state).await?;
    if let Some(commit) = state.unmerged_footing(goal) {
        return Ok(Base { branch: project.base_name(state, Some(goal)).await?, commit, added: None, replay: None });
    }
    let base = project.fresh_base(state, goal).await?;
    project.check_supported(&base.commit).await?;
    bare.take(&project.git, &base.commit).await?;
    Ok(base)
}
