//! The worker that an own agent's completion brings, when none is there to run its check.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use shared::{Canvas, Observation, StateName, Task, TaskId};
use tokio::task::JoinSet;

use super::Missions;
use crate::engine::CanvasHandle;
use crate::hosting::{Bare, Project, own_commits};
use crate::{ApiResult, App};

/// How long connected workers get to take the check. They may all be busy, and the agent is waiting.
const PATIENCE: Duration = Duration::from_secs(2);
/// The pause after a worker that changed nothing.
const RETRY: Duration = Duration::from_secs(30);
pub(super) const WORKERS_MAX: usize = 4;

fn is_unattended(state: &Canvas, task: &Task) -> bool {
    task.trail.lease.is_none() && state.is_being_checked(task)
}

pub(super) async fn follow(app: App, missions: Arc<Missions>, canvas: CanvasHandle) {
    let mut states = canvas.follow();
    let (mut jobs, mut running) = (JoinSet::new(), HashMap::new());
    loop {
        let state = states.borrow_and_update().clone();
        let finished = state.tasks_in(StateName::InReview).chain(state.tasks_in(StateName::Merging));
        for task in finished.filter(|task| is_unattended(&state, task)) {
            // Its worker may still be on its way out when the agent completes it again.
            let key = (task.id, task.own_check.as_ref().map(|check| check.until));
            if !running.values().any(|other| *other == key) {
                running.insert(jobs.spawn(attend(app.clone(), missions.clone(), canvas.clone(), task.id)).id(), key);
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

async fn attend(app: App, missions: Arc<Missions>, canvas: CanvasHandle, id: TaskId) {
    let has_workers = || {
        let capacities = canvas.fleet().capacities();
        capacities.iter().any(|it| !it.is_on_errand())
    };
    app.workers_are_back().await;
    if has_workers() && is_attended_within(&canvas, id, PATIENCE).await {
        return;
    }
    if let Err(error) = bring(&app, &missions, &canvas, id).await {
        tracing::warn!("no worker could be started for the check of {id}: {error}");
        // One of those may get to it, on a computer that has what this one lacks.
        if !has_workers() {
            let _ = canvas.observe(Observation::CheckNotRun { task: id, detail: error.0.message.into() }).await;
        }
    }
    is_attended_within(&canvas, id, RETRY).await;
}

async fn is_attended_within(canvas: &CanvasHandle, id: TaskId, time: Duration) -> bool {
    let mut states = canvas.watch();
    let attended = states.wait_for(|state| state.tasks.get(&id).is_none_or(|task| !is_unattended(state, task)));
    tokio::time::timeout(time, attended).await.is_ok()
}

async fn bring(app: &App, missions: &Missions, canvas: &CanvasHandle, id: TaskId) -> ApiResult<()> {
    let Some(bring) = app.bring_worker(canvas) else { return Ok(()) };
    let _place = missions.check_places.acquire().await;
    let state = canvas.state();
    let task = state.task(id)?;
    let Some(work) = task.work.as_ref().filter(|_| is_unattended(&state, task)) else { return Ok(()) };
    // The first copy of a large repository would outlast the worker's request for its assignment.
    own_commits::bring_in(app, &Bare::open(app, canvas.code()).await?, &state, &work.commit).await?;
    let folder = Project::workers_folder(app, &state)?;
    let brought = bring(&app.home, canvas.code(), &folder, id.into()).await;
    Ok(brought.map_err(|problem| shared::Refusal::conflict(format!("{problem:#}")))?)
}
