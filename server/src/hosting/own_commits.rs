//! Carries the commits of people's own agents between the host's repository and the bare one, which teammates reach.

use std::collections::HashSet;

use shared::{Canvas, Goal, LeaseId, Refusal, State, Subject, Task, TaskId, Text};

use super::merging::log;
use super::{Bare, Project};
use crate::App;
use crate::engine::CanvasHandle;

const SHOWN_UNDER: &str = "refs/remotes/tandem";

/// Copies a commit from the host's repository, if it is there. A teammate's has been pushed already.
pub async fn bring_in(app: &App, bare: &Bare, state: &Canvas, commit: &str) -> Result<(), Refusal> {
    if state.remote.is_some() && bare.git.find_commit(commit).await?.is_some() {
        return Ok(());
    }
    if let Ok(project) = Project::open(app, state).await
        && let Some(commit) = project.git.find_commit(commit).await?
    {
        bare.take(&project.git, &commit).await?;
    }
    Ok(())
}

/// Keeps a commit that an agent pushed to the canvas's remote, and not to the host. Either way the clone is ready then.
pub async fn bring_from_remote(app: &App, canvas: &CanvasHandle, commit: &str) -> Result<(), Refusal> {
    let (bare, state) = (Bare::open(app, canvas.code()).await?, canvas.state());
    let _ = match bare.git.find_commit(commit).await? {
        Some(_) => Project::open(app, &state).await,
        None => Project::open_fresh(app, &state).await,
    };
    bring_in(app, &bare, &state, commit).await
}

/// Why no worker could run a check on a commit of this canvas's repository.
pub async fn out_of_reach(app: &App, state: &Canvas, commit: &str) -> Option<Text> {
    let Ok(project) = Project::open(app, state).await else {
        // A remote that is away may be back when the check is run.
        return state.remote.is_none().then(|| "This canvas has no git repository.".into());
    };
    // A failure of git itself says nothing of the repository.
    project.obstacle(commit).await.ok()?.map(Text::from)
}

/// Makes sure that a worker can fetch every commit that Merge is to gather.
pub async fn bring_in_loose(app: &App, bare: &Bare, state: &Canvas, goal: &Goal) -> Result<(), Refusal> {
    let loose: Vec<&Task> = state.loose_tasks(goal).collect();
    for task in loose {
        let Some(work) = &task.work else { continue };
        bring_in(app, bare, state, &work.commit).await?;
        if !bare.has(&work.commit).await? {
            return Err(Refusal::conflict(format!(
                "The commit of {}, {}, is no longer in the repository. Send the task back, or close {}.",
                task.id, work.commit, goal.id
            )));
        }
    }
    Ok(())
}

/// The commits under a loose task's that are no task's of its goal and not on the base, and so do not land with it.
pub async fn foundations_left_out(
    bare: &Bare,
    state: &Canvas,
    goal: &Goal,
    base: &str,
) -> Result<Vec<(TaskId, Vec<String>)>, Refusal> {
    let works =
        state.tasks_of(goal.id).filter(|task| task.state == State::Done).filter_map(|task| task.work.as_deref());
    let own: HashSet<&String> = works.flat_map(|work| work.commits.iter().chain([&work.commit])).collect();
    let (loose, mut left_out): (Vec<&Task>, _) = (state.loose_tasks(goal).collect(), Vec::new());
    for task in loose {
        let Some(work) = &task.work else { continue };
        let line = log(&bare.git, &["--no-merges"], &work.commit, &[base.to_owned()]).await?;
        let others: Vec<String> = line.into_iter().map(|commit| commit.id).filter(|id| !own.contains(id)).collect();
        left_out.extend((!others.is_empty()).then_some((task.id, others)));
    }
    Ok(left_out)
}

/// Makes what the tasks of these leases build on fetchable. Until a holder asks, it stays private to the host.
pub async fn offer_foundations(app: &App, bare: &Bare, state: &Canvas, leases: &[LeaseId]) -> Result<(), Refusal> {
    for lease in leases.iter().filter_map(|id| state.leases.get(id)) {
        let Subject::Task(id) = lease.grant.subject else { continue };
        for commit in state.start_from(state.task(id)?) {
            if !bare.has(&commit).await? {
                bring_in(app, bare, state, &commit).await?;
            }
        }
    }
    Ok(())
}

/// Shows a teammate's commit in the host's repository as `tandem/TDM-7`, where no worker will merge it. Those that have
/// been merged since are removed.
pub async fn show(bare: &Bare, project: &Project, task: TaskId, commit: &str) -> Result<(), Refusal> {
    let name = format!("{SHOWN_UNDER}/{task}");
    if project.git.find_commit(commit).await?.is_some() {
        return Ok(());
    }
    let Some(commit) = bare.git.find_commit(commit).await? else { return Ok(()) };
    bare.give(&project.git, &commit, Some(&name)).await?;
    let merged = ["for-each-ref", "--merged=HEAD", "--format=delete %(refname)", &format!("{SHOWN_UNDER}/TDM-*")];
    let deletions = project.git.run(&merged).await?;
    if !deletions.is_empty() {
        project.git.feed(&["update-ref", "--stdin"], deletions + "\n").await?;
    }
    Ok(())
}
