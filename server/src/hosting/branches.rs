//! Goal branches are projections of the record: in the bare repository, and as `tandem/G-3` in the person's own.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use local::{Git, GitError};
use shared::{Canvas, Goal, GoalState, Observation};

use super::{Bare, Project};
use crate::engine::CanvasHandle;
use crate::{ApiResult, App};

const RETRY: Duration = Duration::from_secs(30);

/// Its first pass repairs whatever a crash, a restore or a stray command left behind.
pub(super) async fn follow(app: App, canvas: CanvasHandle) {
    let mut states = canvas.follow();
    let mut projected: Option<Arc<Canvas>> = None;
    loop {
        let state = states.borrow_and_update().clone();
        if let Err(error) = catch_up(&app, &canvas, &state, projected.as_deref()).await {
            tracing::warn!("the goal branches of {} are behind its record: {error}", canvas.code());
            projected = None;
            tokio::time::sleep(RETRY).await;
            continue;
        }
        projected = Some(state);
        if states.changed().await.is_err() {
            return;
        }
    }
}

async fn catch_up(app: &App, canvas: &CanvasHandle, state: &Arc<Canvas>, projected: Option<&Canvas>) -> ApiResult<()> {
    let wanted = |goal: &Arc<Goal>| Some((goal.branch.as_ref()?.head.clone(), goal.state));
    let stale: Vec<Arc<Goal>> = match projected {
        Some(old) => {
            let changed = state.goals.changed_since(&old.goals).into_iter().filter_map(|id| state.goals.get(&id));
            changed.filter(|goal| wanted(goal) != old.goals.get(&goal.id).and_then(wanted)).cloned().collect()
        }
        None => in_doubt(app, canvas, state.clone()).await?,
    };
    if stale.is_empty() { Ok(()) } else { project(app, canvas, state, &stale).await }
}

/// The open goals that have a branch, and the ended ones whose refs are not as they should be.
async fn in_doubt(app: &App, canvas: &CanvasHandle, state: Arc<Canvas>) -> ApiResult<Vec<Arc<Goal>>> {
    let (mut hosted, mut shown) = (HashMap::new(), HashMap::new());
    if let Some(bare) = Bare::existing(app, canvas.code()).await? {
        hosted = refs(&bare.git, "refs/heads/tandem").await?;
        if let Ok(project) = Project::checkout(&state) {
            shown = refs(&project.git, "refs/remotes/tandem").await.unwrap_or_default();
        }
    }
    let is_in_doubt = move |goal: &Arc<Goal>| {
        let name = goal.id.branch();
        goal.branch.as_ref().is_some_and(|branch| {
            goal.is_open()
                || hosted.get(&format!("refs/heads/{name}")) != Some(&branch.head)
                || goal.state == GoalState::Merged && shown.contains_key(&format!("refs/remotes/{name}"))
        })
    };
    Ok(tokio::task::spawn_blocking(move || state.goals.scan().filter(is_in_doubt).collect::<Vec<_>>()).await?)
}

async fn project(app: &App, canvas: &CanvasHandle, state: &Canvas, goals: &[Arc<Goal>]) -> ApiResult<()> {
    let bare = Bare::open(app, canvas.code()).await?;
    let present = refs(&bare.git, "refs/heads/tandem").await?;
    let mut intact = Vec::new();
    for (goal, head) in goals.iter().filter_map(|goal| Some((&**goal, goal.branch.as_ref()?.head.as_str()))) {
        let name = format!("refs/heads/{}", goal.id.branch());
        if present.get(&name).map(String::as_str) != Some(head) {
            if !bare.has(head).await? && goal.is_open() {
                // After a restore, the person's repository may still have what the old home had.
                super::own_commits::bring_in(app, &bare, state, head).await?;
            }
            if !bare.has(head).await? {
                report_missing(canvas, &bare, goal, head).await?;
                continue;
            }
            // Only this task writes the ref, so a lock on it was left by a crash.
            let _ = std::fs::remove_file(bare.git.dir().join(format!("{name}.lock")));
            bare.set_ref(&name, head).await?;
        }
        intact.push((goal, head));
    }
    if let Ok(project) = Project::checkout(state)
        && let Err(error) = show(&bare, &project.git, &intact).await
    {
        tracing::warn!("goal branches cannot be shown in {}: {error}", project.git.dir().display());
    }
    Ok(())
}

/// Lets a person and their agents read an open goal's branch, with no change to their branches, files or settings.
async fn show(bare: &Bare, project: &Git, goals: &[(&Goal, &str)]) -> Result<(), shared::Refusal> {
    let present = refs(project, "refs/remotes/tandem").await?;
    for (goal, head) in goals {
        let name = format!("refs/remotes/{}", goal.id.branch());
        let shown = present.get(&name).map(String::as_str);
        if goal.is_open() && shown != Some(head) {
            bare.give(project, head, Some(&name)).await?;
        } else if goal.state == GoalState::Merged && shown.is_some() {
            project.run(&["update-ref", "-d", &name]).await?;
        }
    }
    Ok(())
}

async fn report_missing(canvas: &CanvasHandle, bare: &Bare, goal: &Goal, head: &str) -> ApiResult<()> {
    if goal.is_open() && goal.need.is_none() {
        let (branch, path) = (goal.id.branch(), bare.git.dir().display());
        let detail = match bare.cache {
            Some(_) => format!("{branch} is at {head}, which the database lacks. Restore a backup, or close the goal."),
            None => {
                format!(
                    "{branch} is at {head}, which {path} lacks. Copy that folder from the old home, then try again."
                )
            }
        };
        canvas.observe(Observation::Refused { goal: goal.id, detail: detail.into() }).await?;
    }
    Ok(())
}

async fn refs(git: &Git, under: &str) -> Result<HashMap<String, String>, GitError> {
    let listed = git.run(&["for-each-ref", "--format=%(refname) %(objectname)", under]).await?;
    Ok(listed.lines().filter_map(|line| line.split_once(' ')).map(|(name, id)| (name.into(), id.into())).collect())
}
