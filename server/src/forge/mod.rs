//! Pull requests and issues, through the user's own `gh`. This is the one thing that polls, and only while a pull
//! request is open or `issue_label` is set.

mod api;
mod feedback;
mod gh;
pub mod issues;
mod repository;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use api::Api;
pub use api::Holds;
use gh::{Address, Branches, Gh, Pull, PullState};
pub use repository::GitHubRepository;
use shared::{Actor, Command, GoalId, ImportedGoal, Observation, PullCheck, PullRequest, Refusal, Text};

use crate::engine::CanvasHandle;
use crate::hosting::{Project, Upstream};
use crate::{ApiResult, App};

/// Checks start soon after a push, so the pause begins short and doubles.
const PAUSE_MIN: Duration = Duration::from_secs(2);
const PAUSE_MAX: Duration = Duration::from_secs(60);
/// GitHub's own limits are 256 and 65,536.
const TITLE_CHARS: usize = 250;
const BODY_CHARS: usize = 60_000;

/// Opens the pull request of a goal whose branch has been pushed to the remote `pushed_to`, with its closeout as the body.
pub async fn open(
    app: &App,
    canvas: &CanvasHandle,
    project: &Project,
    id: GoalId,
    upstream: &Upstream,
    pushed_to: &str,
) -> ApiResult<()> {
    let state = canvas.state();
    let goal = state.goal(id)?;
    let mut body = Text::from(state.closeout(goal).markdown()).excerpt(BODY_CHARS).to_string();
    body.extend(goal.issue.as_ref().and_then(issues::closing_line).map(|line| format!("\n\n{line}\n")));
    let (gh, base) = (Gh::new(app, project.git.dir()), upstream.branch.as_str());
    let proposed = async {
        let repository = GitHubRepository::of_remote(&project.git, &upstream.remote).await?;
        let source = GitHubRepository::of_remote(&project.git, pushed_to).await?;
        let fork = (!source.is(&repository)).then_some(source.owner);
        gh.propose(&Branches { repository, base, fork, head: id.branch() }, &goal.title.excerpt(TITLE_CHARS), &body)
            .await
    };
    let url = proposed
        .await
        .map_err(|refusal| refusal.within(&format!("{} was pushed, but has no pull request", id.branch())))?;
    // The goal may have moved since its pull request was opened.
    if goal.policy.base.is_some() && goal.pull_request.as_ref().is_some_and(|pull| pull.url == url) {
        gh.change_base(&url, base).await?;
    }
    let pull_request = PullRequest { number: Address::of(&url)?.number, url, open: true, checks: Vec::new() };
    canvas.observe(Observation::PullRequest { goal: id, pull_request }).await.map(drop)
}

/// Looks at a goal's pull request now and then, until `obsolete` ends.
pub async fn follow(
    app: &App,
    holds: &Arc<Holds>,
    canvas: &CanvasHandle,
    id: GoalId,
    url: &str,
    obsolete: impl Future<Output = ()>,
) -> ApiResult<()> {
    let (mut pause, mut last_failure, mut obsolete) = (PAUSE_MIN, None, pin!(obsolete));
    let api = Api::new(app, holds, Address::of(url)?.host);
    while tokio::time::timeout(pause, &mut obsolete).await.is_err() {
        pause = PAUSE_MAX.min(pause * 2);
        if api.is_limited().await {
            continue;
        }
        let failure = look(app, canvas, id, url).await.err();
        if let Some(error) = failure.as_ref().filter(|_| failure != last_failure) {
            tracing::warn!("cannot read {url}, and will try again: {error}");
        }
        last_failure = failure;
    }
    Ok(())
}

/// Records what is new on a goal's pull request: its checks, what reviewers ask for, and its end.
pub async fn look(app: &App, canvas: &CanvasHandle, id: GoalId, url: &str) -> ApiResult<()> {
    let project = Project::open(app, &canvas.state()).await?;
    let gh = Gh::new(app, project.git.dir());
    let pull = gh.view(url).await?;
    let ending = match pull.state {
        PullState::Open => None,
        PullState::Merged => {
            Some(Observation::Landed { goal: id, commit: merged_as(canvas, &project, id, &pull).await? })
        }
        PullState::Closed => {
            let detail =
                format!("{url} was closed without being merged. Merge again to open another, or close the goal.");
            Some(Observation::Refused { goal: id, detail: detail.into() })
        }
    };
    let checks = pull.checks().into_iter();
    let checks = checks.map(|check| PullCheck { name: check.name.as_str().into(), passed: check.passed() }).collect();
    let pull_request =
        PullRequest { number: Address::of(url)?.number, url: url.into(), open: ending.is_none(), checks };
    let goal = canvas.state().goal(id)?.clone();
    // The person's own fetch may have shown the merge while GitHub was being asked.
    if !goal.is_open() {
        return Ok(());
    }
    let is_news = goal.pull_request.as_ref() != Some(&pull_request);
    let seen = is_news.then_some(Observation::PullRequest { goal: id, pull_request });
    let has_ended = ending.is_some();
    // Queued together: a server that stopped between the two would never look at this pull request again.
    futures::future::try_join_all(seen.into_iter().chain(ending).map(|news| canvas.observe(news))).await?;
    if has_ended {
        return Ok(());
    }
    let mut tasks = feedback::tasks(url, &pull, &gh.line_comments(url).await?);
    let state = canvas.state();
    tasks.retain(|task| state.imported(&task.source).is_none());
    if !tasks.is_empty() {
        let title = state.goal(id)?.title.clone();
        let goal = ImportedGoal { id: Some(id), source: format!("github:{url}"), title, brief: Text::default(), tasks };
        canvas.send(Actor::server(), Command::Import { goals: vec![goal] }).await?;
    }
    Ok(())
}

/// GitHub's word is a claim until the commit that it names is found in the base.
async fn merged_as(canvas: &CanvasHandle, project: &Project, id: GoalId, pull: &Pull) -> Result<String, Refusal> {
    let state = canvas.state();
    let base = project.base_name(&state, Some(state.goal(id)?)).await?;
    project.fetch(&base).await?;
    match &pull.merge_commit {
        Some(commit) if project.contains(project.upstream_tip(&base).await?, &commit.oid).await? => {
            Ok(commit.oid.clone())
        }
        _ => Err(Refusal::conflict(format!(
            "GitHub says that the pull request was merged, but the upstream of {base} does not have it. Check that `git fetch` works."
        ))),
    }
}
