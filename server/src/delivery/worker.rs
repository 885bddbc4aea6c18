//! The worker that Merge brings when none is there to prepare the delivery.

use std::time::Duration;

use shared::Refusal;

use super::Job;
use crate::ApiResult;
use crate::hosting::Project;

/// How long connected workers get to take the delivery. They may all be busy with long missions.
const PATIENCE: Duration = Duration::from_secs(20);

pub(super) async fn bring(job: &Job) -> ApiResult<()> {
    let Some(bring) = job.app.bring_worker(&job.canvas) else { return Ok(()) };
    tokio::select! {
        biased;
        () = job.app.workers_are_back() => {}
        () = job.obsolete() => return Ok(()),
    }
    let fleet = job.canvas.fleet();
    // `tandem merge` is its own worker, for as long as it runs.
    let mut workers = fleet.subscribe();
    while fleet.spoken_for().contains(&job.goal) {
        tokio::select! {
            () = job.obsolete() => return Ok(()),
            _ = workers.changed() => {}
        }
    }
    if !fleet.workers().is_empty() && tokio::time::timeout(PATIENCE, job.obsolete()).await.is_ok() {
        return Ok(());
    }
    let folder = Project::workers_folder(&job.app, &job.canvas.state())?;
    match bring(&job.app.home, job.canvas.code(), &folder, job.goal.into()).await {
        Ok(()) => Ok(()),
        Err(problem) => Err(Refusal::conflict(format!(
            "No worker could prepare the merge. Run `tandem merge {}` in a terminal: {problem:#}",
            job.goal
        ))
        .into()),
    }
}
