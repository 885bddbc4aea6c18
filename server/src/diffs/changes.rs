//! The diff of a task or a goal: which commits to compare, and in which repository.

use axum::Json;
use axum::extract::State;
use local::{Git, GitError};
use shared::api::git::{Diff, DiffQuery};
use shared::{Branch, Canvas, Goal, Refusal, StateName, Subject, Task, Work};

use super::change::Span;
use super::looks::Comparison;
use super::{diff, syntax};
use crate::access::Caller;
use crate::engine::CanvasHandle;
use crate::hosting::merging::{independent, log, newest_within};
use crate::hosting::{Bare, Project};
use crate::http::{Param, Query};
use crate::{ApiResult, App};

pub(super) async fn show(
    State(app): State<App>,
    canvas: CanvasHandle,
    caller: Caller,
    Param(id): Param<Subject>,
    Query(query): Query<DiffQuery>,
) -> ApiResult<Json<Diff>> {
    let Comparison { spans, diff: mut whole, _overlay } =
        Comparison::of(&app, &canvas, &caller, id, query.since).await?;
    for (git, Span { from, to, only }) in spans {
        let only = match &query.path {
            Some(path) => Some(Vec::from_iter(only.is_none_or(|only| only.contains(path)).then(|| path.clone()))),
            None => only,
        };
        let part = diff::between(&git, &from, &to, only.as_deref()).await?;
        whole.files_omitted += part.files_omitted;
        whole.files.extend(part.files);
    }
    if query.syntax {
        whole = tokio::task::spawn_blocking(|| syntax::mark(whole)).await?;
    }
    Ok(Json(whole))
}

/// What the change lies between, each part with the repository that has it.
pub(super) async fn spans(app: &App, canvas: &CanvasHandle, id: Subject) -> Result<Vec<(Git, Span)>, Refusal> {
    let state = canvas.state();
    let bare = Bare::open(app, canvas.code()).await?.git;
    // The work of a goal that no worker ran is only in the person's own repository.
    let repositories: Vec<Git> =
        [bare].into_iter().chain(Project::at_hand(app, &state).map(|project| project.git)).collect();
    let spans = match id {
        Subject::Task(id) => Vec::from_iter(of_task(&repositories, state.task(id)?).await?),
        Subject::Goal(id) => of_goal(&repositories, &state, state.goal(id)?).await?,
    };
    Ok(spans.into_iter().map(|(git, span)| (git.clone(), span)).collect())
}

async fn of_task<'a>(repositories: &'a [Git], task: &Task) -> Result<Option<(&'a Git, Span)>, Refusal> {
    let work = match (&task.work, &task.merges[..]) {
        (Some(work), _) => work,
        (None, []) => return Ok(None),
        (None, [shared::Merge { work: Some(work), .. }]) if work.base.is_some() => work,
        (None, merges @ [first, ..]) => {
            // Other tasks may have merged between its rounds.
            let files = merges.iter().flat_map(|merge| &merge.work).flat_map(|work| work.files.clone()).collect();
            let to = merges.last().unwrap_or(first).to.clone();
            let git = holder_of(repositories, &to).await?;
            return Ok(Some((git, Span { from: first.from.clone(), to, only: (merges.len() > 1).then_some(files) })));
        }
    };
    let git = holder_of(repositories, &work.commit).await?;
    Ok(Some((git, Span::of(git, work).await?)))
}

async fn of_goal<'a>(repositories: &'a [Git], state: &Canvas, goal: &Goal) -> Result<Vec<(&'a Git, Span)>, Refusal> {
    // What own agents finished before there was a branch is on none of Tandem's.
    let done = state.tasks_of(goal.id).filter(|task| task.state.name() == StateName::Done);
    let mut loose: Vec<&Work> = done.filter_map(|task| task.work.as_deref()).collect();
    let mut spans = Vec::new();
    if let Some(branch) = &goal.branch {
        let git = holder_of(repositories, &branch.head).await?;
        let span = of_branch(git, state, goal, branch).await?;
        // Unless a later task built on it.
        let within = log(git, &[], &span.to, std::slice::from_ref(&span.from)).await?;
        loose.retain(|work| within.iter().all(|commit| commit.id != work.commit));
        spans.push((git, span));
    }
    for git in repositories.iter().rev() {
        let mut here = Vec::new();
        for work in std::mem::take(&mut loose) {
            if git.find_commit(&work.commit).await?.is_some() { here.push(work) } else { loose.push(work) }
        }
        spans.extend(of_lines(git, here).await?.into_iter().map(|span| (git, span)));
    }
    Ok(spans)
}

/// What a goal's branch adds to the newest base that it has taken in.
pub async fn of_branch(git: &Git, state: &Canvas, goal: &Goal, branch: &Branch) -> Result<Span, GitError> {
    let mut bases = newest_within(git, &state.bases_of(goal), &branch.head).await?;
    Ok(Span { from: bases.pop().unwrap_or_else(|| branch.start.clone()), to: branch.head.clone(), only: None })
}

/// One span for each line of history that these tasks were done on.
async fn of_lines(git: &Git, mut works: Vec<&Work>) -> Result<Vec<Span>, GitError> {
    let tips: Vec<String> = works.iter().map(|work| work.commit.clone()).collect();
    let mut spans = Vec::new();
    for to in independent(git, &tips).await? {
        let (mut starts, mut files) = (Vec::new(), Vec::new());
        for work in std::mem::take(&mut works) {
            if git.is_ancestor(&work.commit, &to).await? {
                starts.push(Span::of(git, &Work { merged: None, ..work.clone() }).await?.from);
                files.extend(work.files.iter().cloned());
            } else {
                works.push(work);
            }
        }
        let oldest: Vec<&str> =
            ["merge-base", "--octopus"].into_iter().chain(starts.iter().map(String::as_str)).collect();
        let from = match git.run(&oldest).await {
            Ok(from) => from,
            // One of them made the repository's first commit.
            Err(_) => git.feed(&["hash-object", "-t", "tree", "--stdin"], "").await?,
        };
        spans.push(Span { from, to, only: Some(files) });
    }
    Ok(spans)
}

async fn holder_of<'a>(repositories: &'a [Git], commit: &str) -> Result<&'a Git, Refusal> {
    for git in repositories {
        if git.find_commit(commit).await?.is_some() {
            return Ok(git);
        }
    }
    Err(Refusal::not_found(format!("The commit {commit} is no longer in the repository, so there is no diff to show.")))
}
