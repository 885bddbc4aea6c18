//! Notices work that reaches the base without Tandem: an agent committed it there, or the person merged it by hand.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use local::GitError;
use shared::{Canvas, DeliveryRoute, Goal, GoalId, Landing, Observation, Refusal, Subject};

use super::file_watch::FileWatch;
use super::{Bare, Project};
use crate::engine::CanvasHandle;
use crate::{ApiResult, App};

/// Commits that come close together are looked at as one.
const BATCH_TIME: Duration = Duration::from_millis(200);
/// How many upstream commits that touch a goal's files are searched for its squash or rebase.
const CANDIDATES_MAX: usize = 200;

/// A branch that counts as a goal's base.
struct Harbour {
    branch: String,
    reference: String,
    tip: Option<String>,
}

/// Looks when a goal has new work and when git moves one of its bases, so nothing has to poll.
pub(super) async fn follow(app: App, canvas: CanvasHandle) {
    let (mut states, mut watch) = (canvas.watch(), FileWatch::default());
    let mut looked = HashMap::<GoalId, (Vec<(Subject, String)>, Vec<PathBuf>)>::new();
    loop {
        let state = states.borrow_and_update().clone();
        let (mut before, mut fresh) = (std::mem::take(&mut looked), Vec::new());
        for goal in state.active_goals() {
            let awaited = state.awaited_on_base(goal);
            if awaited.is_empty() {
                continue;
            }
            let (known, mut files) = before.remove(&goal.id).unwrap_or_default();
            let new: Vec<_> = awaited.iter().filter(|work| !known.contains(work)).cloned().collect();
            if !new.is_empty() {
                files = files_of_bases(&app, &state, goal).await.unwrap_or_default();
                fresh.push((goal, new));
            }
            looked.insert(goal.id, (awaited, files));
        }
        if !fresh.is_empty() || !before.is_empty() {
            let files: std::collections::BTreeSet<&PathBuf> = looked.values().flat_map(|(_, files)| files).collect();
            watch.set(files.into_iter().cloned());
        }
        for (goal, new) in fresh {
            if let Err(error) = look_for(&app, &canvas, &state, goal, new).await {
                tracing::debug!("cannot tell whether {} is on its base: {error}", goal.id);
            }
        }
        tokio::select! {
            changed = states.changed() => if changed.is_err() { return },
            () = watch.touched() => looked.values_mut().for_each(|(known, _)| known.clear()),
        }
        tokio::time::sleep(BATCH_TIME).await;
    }
}

/// Records all of a goal's work that is on its base now.
pub async fn look(app: &App, canvas: &CanvasHandle, id: GoalId) -> ApiResult<()> {
    let state = canvas.state();
    let goal = state.goal(id)?;
    match state.awaited_on_base(goal) {
        awaited if awaited.is_empty() => Ok(()),
        awaited => {
            Project::open_fresh(app, &state).await?;
            look_for(app, canvas, &state, goal, awaited).await
        }
    }
}

/// The base that has this commit already.
pub async fn base_with(app: &App, state: &Canvas, goal: &Goal, commit: &str) -> Result<Option<String>, Refusal> {
    let project = Project::open(app, state).await?;
    for Harbour { branch, tip, .. } in harbours(&project, state, goal).await? {
        if project.contains(tip, commit).await? {
            return Ok(Some(branch));
        }
    }
    Ok(None)
}

async fn look_for(
    app: &App,
    canvas: &CanvasHandle,
    state: &Canvas,
    goal: &Goal,
    works: Vec<(Subject, String)>,
) -> ApiResult<()> {
    let project = Project::open(app, state).await?;
    let harbours = harbours(&project, state, goal).await?;
    for (subject, work) in works {
        if project.git.resolve(&work).await?.is_none() {
            if project.remote.is_none() {
                continue;
            }
            // A squash is told by its files, and a new clone has only what the remote has.
            Bare::open(app, canvas.code()).await?.give(&project.git, &work, None).await?;
        }
        let from = match subject {
            Subject::Task(id) => state.task(id)?.work.as_ref().and_then(|work| work.base.as_ref()),
            Subject::Goal(_) => None,
        };
        for Harbour { branch, tip, .. } in &harbours {
            let found = match (tip, from) {
                (Some(tip), Some(from)) => project.find_merged(tip, from, &work).await?,
                _ => project.contains(tip.clone(), &work).await?.then(|| work.clone()),
            };
            if let Some(commit) = found {
                let landing = Landing { commit, branch: branch.clone() };
                canvas.observe(Observation::FoundOnBase { subject, work, landing }).await?;
                break;
            }
        }
    }
    Ok(())
}

/// A base that nobody has named is only a guess, so the usual trunks count too. With a remote to deliver to, work has
/// landed only once it is there.
async fn harbours(project: &Project, state: &Canvas, goal: &Goal) -> Result<Vec<Harbour>, Refusal> {
    let mut names = Vec::from_iter(project.base_name(state, Some(goal)).await.ok());
    if goal.branch.is_none() && goal.policy.base.is_none() && state.settings.base.is_none() {
        names.retain(|name| name != "main" && name != "master");
        names.extend(["main", "master"].map(String::from));
    }
    let mut harbours = Vec::new();
    for branch in names {
        let local = (state.settings.delivery == DeliveryRoute::Local).then(|| format!("refs/heads/{branch}"));
        for reference in local.into_iter().chain(project.upstream(&branch).await?.map(|it| it.tracking)) {
            harbours.push(Harbour { branch: branch.clone(), tip: project.git.resolve(&reference).await?, reference });
        }
    }
    Ok(harbours)
}

async fn files_of_bases(app: &App, state: &Canvas, goal: &Goal) -> Result<Vec<PathBuf>, Refusal> {
    if let Some(clone) = Project::clone_for(app, state)? {
        return Ok(vec![clone.signal()]);
    }
    let project = Project::checkout(state)?;
    let folder = PathBuf::from(project.git.run(&["rev-parse", "--path-format=absolute", "--git-common-dir"]).await?);
    let references = harbours(&project, state, goal).await?.into_iter().map(|harbour| harbour.reference);
    Ok(references.chain(["reftable/tables.list".to_owned()]).map(|name| folder.join(name)).collect())
}

impl Project {
    /// The commit in `tip`'s history with which it first held all of `commit`'s work: `commit` itself after a merge,
    /// or whatever a squash or a rebase made of it.
    pub async fn find_merged(&self, tip: &str, base: &str, commit: &str) -> Result<Option<String>, GitError> {
        if self.git.is_ancestor(commit, tip).await? {
            return Ok(Some(commit.to_owned()));
        }
        let files = self.git.list(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", base, commit]).await?;
        let touching = format!("{base}..{tip}\n--\n{}\n", files.join("\n"));
        let args = ["rev-list", "--first-parent", "--reverse", "--no-commit-header", "--format=%H %T", "--stdin"];
        let candidates = self.git.clone().env("GIT_LITERAL_PATHSPECS", "1").feed(&args, touching).await?;
        for (candidate, tree) in candidates.lines().filter_map(|line| line.split_once(' ')).take(CANDIDATES_MAX) {
            // A merge that would change nothing proves that the work is already there.
            if self.git.ask(&["merge-tree", "--write-tree", candidate, commit]).await?.as_deref() == Some(tree) {
                return Ok(Some(candidate.to_owned()));
            }
        }
        Ok(None)
    }
}
