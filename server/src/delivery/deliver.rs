//! Takes a delivery that a worker prepared and checked to where the canvas's settings say, and notices its merge.

use shared::api::git::Base;
use shared::{Delivery, DeliveryRoute, GoalId, Observation, State};

use super::Job;
use super::land::FastForward;
use crate::engine::CanvasHandle;
use crate::hosting::file_watch::FileWatch;
use crate::hosting::{Bare, Project, own_commits};
use crate::{ApiResult, App, forge};

pub(super) async fn land(job: &Job, base: &str, commit: &str) -> ApiResult<()> {
    let (app, canvas, id) = (&job.app, &job.canvas, job.goal);
    let state = canvas.state();
    let (project, bare) = (Project::open(app, &state).await?, Bare::open(app, canvas.code()).await?);
    let Base { branch, commit: tip, .. } = match state.settings.delivery {
        DeliveryRoute::Local => project.known_base(&state, state.goal(id)?).await?,
        _ => project.fresh_base(&state, state.goal(id)?).await?,
    };
    // It was rewritten during the check, and this commit would bring back what it dropped.
    if !project.contains(Some(tip), base).await? {
        return canvas.observe(Observation::BaseMoved { goal: id }).await.map(drop);
    }
    name_what_is_left_behind(canvas, &bare, id, base).await?;
    bare.give(&project.git, commit, None).await?;
    if state.settings.delivery != DeliveryRoute::Local {
        // Merge was pressed again after the remote had merged it, so there is nothing to deliver.
        if project.git.ask(&["diff-tree", "--quiet", base, commit]).await?.is_some()
            && project.contains(project.upstream_tip(&branch).await?, base).await?
        {
            return canvas.observe(Observation::Landed { goal: id, commit: base.to_owned() }).await.map(drop);
        }
        let (upstream, remote) = (project.remote_of(&branch).await?, project.push_remote_of(&branch).await?);
        project.publish(app.store.fence(), &bare, &remote, id, commit).await?;
        if state.settings.delivery == DeliveryRoute::PullRequest {
            forge::open(app, canvas, &project, id, &upstream, &remote).await?;
        }
        return canvas.observe(Observation::Published { goal: id }).await.map(drop);
    }
    let (checkout, fence) = (job.deliveries.checkouts.of(canvas), app.store.fence().clone());
    let (canvas, base, commit) = (canvas.clone(), base.to_owned(), commit.to_owned());
    // A server that is told to stop waits for this, so that it does not leave the checkout half updated.
    let merging = app.tasks.spawn(async move {
        let _turn = checkout.lock().await;
        let prepared = Delivery::Prepared { commit: commit.clone(), base: base.clone() };
        if canvas.state().goal(id)?.delivery != Some(prepared) {
            return Ok(());
        }
        let seen = match project.fast_forward(&fence, &branch, &base, &commit).await? {
            FastForward::Done => Observation::Landed { goal: id, commit },
            FastForward::BaseMoved => Observation::BaseMoved { goal: id },
        };
        canvas.observe(seen).await.map(drop)
    });
    merging.await?
}

/// Work that own agents finished before there was a branch is on it only if a later task built on it.
async fn name_what_is_left_behind(canvas: &CanvasHandle, bare: &Bare, id: GoalId, base: &str) -> ApiResult<()> {
    let state = canvas.state();
    let goal = state.goal(id)?;
    let Some(branch) = &goal.branch else { return Ok(()) };
    if !goal.running {
        for (task, commits) in own_commits::foundations_left_out(bare, &state, goal, base).await? {
            canvas.observe(Observation::BuiltOn { task, commits }).await?;
        }
        return Ok(());
    }
    for task in state.tasks_of(id).filter(|task| task.state == State::Done) {
        let Some(commit) = task.work.as_ref().map(|work| work.commit.clone()) else { continue };
        let is_delivered = bare.has(&commit).await?
            && (bare.git.is_ancestor(&commit, &branch.head).await? || bare.git.is_ancestor(&commit, base).await?);
        if !is_delivered {
            canvas.observe(Observation::LeftBehind { task: task.id, commit }).await?;
        }
    }
    Ok(())
}

/// Looks for a pushed branch's merge now and whenever the project is fetched, so nothing has to poll.
pub(super) async fn await_merge(job: &Job) -> ApiResult<()> {
    let mut watch = FileWatch::default();
    loop {
        if let Ok(Some(clone)) = Project::clone_for(&job.app, &job.canvas.state()) {
            watch.set([clone.signal()]);
        } else if let Ok(project) = Project::checkout(&job.canvas.state()) {
            let fetch_head =
                project.git.run(&["rev-parse", "--path-format=absolute", "--git-path", "FETCH_HEAD"]).await;
            watch.set(fetch_head.map(Into::into));
        }
        if let Err(error) = look_for_merge(&job.app, &job.canvas, job.goal).await {
            tracing::warn!("cannot tell whether {} was merged: {error}", job.goal);
        }
        tokio::select! {
            () = job.obsolete() => return Ok(()),
            () = watch.changed() => {}
        }
    }
}

/// Records a published goal as merged if the upstream, as last fetched, holds its work.
pub(super) async fn look_for_merge(app: &App, canvas: &CanvasHandle, id: GoalId) -> ApiResult<()> {
    let state = canvas.state();
    let goal = state.goal(id)?;
    let (Some(Delivery::Published { commit, base }), Some(branch)) = (&goal.delivery, &goal.branch) else {
        return Ok(());
    };
    let project = Project::open(app, &state).await?;
    let Some(tip) = project.upstream_tip(&branch.base).await?.filter(|tip| tip != base || commit == base) else {
        return Ok(());
    };
    Bare::open(app, canvas.code()).await?.give(&project.git, commit, None).await?;
    if let Some(commit) = project.find_merged(&tip, base, commit).await? {
        if let Some(pull_request) = goal.pull_request.clone().filter(|pull| pull.open) {
            let pull_request = shared::PullRequest { open: false, ..pull_request };
            canvas.observe(Observation::PullRequest { goal: id, pull_request }).await?;
        }
        return canvas.observe(Observation::Landed { goal: id, commit }).await.map(drop);
    }
    notice_rewrite(app, canvas, id).await
}

/// Tells the person if merging a pushed branch would bring back what its base has dropped since.
pub(super) async fn notice_rewrite(app: &App, canvas: &CanvasHandle, id: GoalId) -> ApiResult<()> {
    let state = canvas.state();
    let goal = state.goal(id)?;
    let (Some(Delivery::Published { base, .. }), Some(branch)) = (&goal.delivery, &goal.branch) else {
        return Ok(());
    };
    let project = Project::open(app, &state).await?;
    let tip = project.upstream_tip(&branch.base).await?;
    if tip.is_none() || project.contains(tip, base).await? || canvas.state().goal(id)?.delivery != goal.delivery {
        return Ok(());
    }
    let detail = format!(
        "{} was rewritten, and the pushed {} still holds its old commits. Merge again to replace that branch.",
        branch.base,
        id.branch()
    );
    canvas.observe(Observation::Refused { goal: id, detail: detail.into() }).await.map(drop)
}
