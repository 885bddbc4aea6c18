//! A worktree of the person's own repository for a task that their own agent has claimed: `tandem work`, and
//! `worktree: true`.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use client::CanvasClient;
use local::process::{Door, Exit};
use local::terminal::note;
use local::{Failure, Git, Home, TaskWorktree};
use serde::Serialize;
use serde_json::{Value, json};
use shared::api::ToolCall;
use shared::view::{GoalView, TaskView};
use shared::{LeaseId, Settings, TaskId};
use worker::{copy_untracked, update_submodules};

use crate::output::task;
use crate::{Context, bridge};

/// These two are in the worktree's own git folder, where no `git add` finds them and they go with it.
const SETUP_LOG: &str = "tandem-setup.log";
const FURNISHED: &str = "tandem-furnished";

#[derive(Serialize)]
pub struct OwnWorktree {
    pub id: TaskId,
    pub lease: LeaseId,
    pub path: PathBuf,
    pub branch: String,
    #[serde(skip)]
    pub setup_log: PathBuf,
}

impl OwnWorktree {
    /// Nothing sends heartbeats for this claim, so it lasts `ttl_seconds` from the agent's last call or hooked edit.
    pub async fn claim(context: &Context, canvas: &CanvasClient, id: TaskId, ttl_seconds: u32) -> Result<Self> {
        project(context, canvas).await?;
        let claim = call(context, canvas, "task_claim", json!({"id": id, "ttl_seconds": ttl_seconds})).await?;
        if claim["claimed"] != true {
            return Err(unavailable(canvas, id).await?.into());
        }
        let (own, warnings) = Self::lay_out(context, canvas, &claim).await?;
        warnings.iter().for_each(|warning| note(format!("warning: {warning}")));
        match own.set_up(&context.home, canvas, |line| note(line)).await {
            Ok(()) => Ok(own),
            Err(error) => Err(release(context, canvas, id, own.lease, error).await),
        }
    }

    /// Gives the task that `claim` grants its files, and says what is left for the agent to do. A failure ends the claim.
    pub async fn lay_out(context: &Context, canvas: &CanvasClient, claim: &Value) -> Result<(Self, Vec<String>)> {
        let (id, lease, start_from): (_, _, Option<Vec<String>>) =
            serde_json::from_value(json!([claim["task"]["id"], claim["lease"], claim["start_from"]]))?;
        let (place, start_from) = (TaskWorktree::of(&context.home, &canvas.code, id), start_from.unwrap_or_default());
        sweep(context, canvas).await.ok();
        match prepare(context, canvas, &place, &start_from).await {
            Ok((own_folder, warnings)) => {
                let (branch, setup_log) = (place.branch(), own_folder.join(SETUP_LOG));
                Ok((Self { id, lease, path: place.path, branch, setup_log }, warnings))
            }
            Err(error) => Err(release(context, canvas, id, lease, error).await),
        }
    }

    /// Runs the canvas's `setup`, as the person: their agent will run the same code there.
    pub async fn set_up(&self, home: &Home, canvas: &CanvasClient, show: impl Fn(&str) + Send + Sync) -> Result<()> {
        let Some(setup) = canvas.view().await?.settings.setup.clone() else { return Ok(()) };
        let mut log = File::create(&self.setup_log)?;
        show(&format!("$ {setup}"));
        let door = Door::new(self.path.parent().unwrap_or(&self.path), Vec::new());
        let process = door.withholding(worker::key_variables(home)?).shell(&setup, &self.path);
        let finished = process.run(|_, line| {
            show(line);
            writeln!(log, "{line}").ok();
        });
        let succeeded = finished.await?.exit == Exit::Code(0);
        writeln!(log, "[setup ended: it {}]", if succeeded { "succeeded" } else { "failed" })?;
        let failure = Failure::new(format!("The `setup` command failed in {}.", self.path.display()));
        let hint = "fix the cause, or change it with `tandem config set setup COMMAND`. Then run this again.";
        if succeeded { Ok(()) } else { Err(failure.hint(hint).into()) }
    }
}

/// On the host that is the canvas's repository, wherever the agent was started.
async fn project(context: &Context, canvas: &CanvasClient) -> Result<Git> {
    let bound = canvas.view().await?.repository.filter(|_| canvas.client.is_local()).map(|path| PathBuf::from(&*path));
    let here = || context.repository.as_ref().map(|repository| repository.main.clone());
    let elsewhere = || Failure::new("A worktree needs the project's repository.").hint("run this in your checkout.");
    Ok(Git::at(bound.filter(|path| path.is_dir()).or_else(here).ok_or_else(elsewhere)?))
}

/// Gives the worktree's own git folder, and warnings. What is there from an earlier claim stays.
async fn prepare(
    context: &Context,
    canvas: &CanvasClient,
    place: &TaskWorktree,
    start_from: &[String],
) -> Result<(PathBuf, Vec<String>)> {
    let (project, settings) = (project(context, canvas).await?, canvas.view().await?.settings);
    let (worktree, branch) = (project.within(&place.path), place.branch());
    if !place.exists() {
        if project.resolve(&format!("refs/heads/{branch}")).await?.is_none() {
            let goal = canvas.goal(canvas.task(place.task).await?.goal).await?;
            let start = starting_point(&project, &goal, &settings, start_from).await?;
            project.run(&["branch", "--quiet", "--no-track", &branch, &start]).await?;
        }
        project.run(&["worktree", "add", "--quiet", "--force", &place.path.to_string_lossy(), &branch]).await?;
    }
    let warnings = Vec::from_iter(take_in(&worktree, start_from).await?);
    let own_folder = PathBuf::from(worktree.run(&["rev-parse", "--absolute-git-dir"]).await?);
    // A second time, these would undo what the agent did to a submodule or a copied file.
    if !own_folder.join(FURNISHED).exists() {
        update_submodules(&worktree, &[]).await?;
        let patterns: Vec<String> = settings.copy.iter().map(ToString::to_string).collect();
        copy_untracked(&project, &worktree, &patterns).await?;
        fs::write(own_folder.join(FURNISHED), "")?;
    }
    Ok((own_folder, warnings))
}

/// The head of the goal's branch, or else the base that it will be merged into.
async fn starting_point(project: &Git, goal: &GoalView, settings: &Settings, start_from: &[String]) -> Result<String> {
    if let Some(head) = start_from.first().filter(|_| goal.running && goal.branch.is_some()) {
        return Ok(head.clone());
    }
    let named =
        goal.branch.as_ref().map(|branch| &branch.base).or(goal.policy.base.as_ref()).or(settings.base.as_ref());
    let places =
        named.into_iter().flat_map(|name| [format!("refs/heads/{name}"), format!("refs/remotes/origin/{name}")]);
    for place in places.chain(["HEAD".to_owned()]).collect::<Vec<_>>() {
        if let Some(commit) = project.resolve(&place).await? {
            return Ok(commit);
        }
    }
    Err(Failure::new("A worktree needs a commit to start from.").code("conflict").hint("make a first commit.").into())
}

/// Merges what the task builds on, as far as that goes by itself. Gives what is left for the agent.
async fn take_in(worktree: &Git, start_from: &[String]) -> Result<Option<String>> {
    for (place, commit) in start_from.iter().enumerate() {
        if worktree.resolve(commit).await?.is_some() && worktree.is_ancestor(commit, "HEAD").await? {
            continue;
        }
        let (rest, changes) = (&start_from[place..], ["status", "--porcelain", "--untracked-files=no"]);
        let why = if !worktree.run(&changes).await?.is_empty() {
            "It has uncommitted changes: commit them".to_owned()
        } else if let Err(error) = worktree.run(&["merge", "--quiet", "--ff", "--no-edit", commit]).await {
            match worktree.list(&["diff", "-z", "--name-only", "--diff-filter=U"]).await?.join(", ") {
                conflicts if conflicts.is_empty() => format!("Merging failed ({error}): put that right"),
                conflicts => format!("A merge is under way, with conflicts in {conflicts}: resolve and commit them"),
            }
        } else {
            continue;
        };
        return Ok(Some(format!(
            "The worktree does not hold all that the task builds on yet. {why}, then `git merge` each of {}.",
            rest.join(" ")
        )));
    }
    Ok(None)
}

/// Removes the worktrees whose work has landed. The server does so itself, but only on its own computer.
async fn sweep(context: &Context, canvas: &CanvasClient) -> Result<()> {
    for worktree in TaskWorktree::all(&context.home, &canvas.code) {
        let task: TaskView = canvas.task(worktree.task).await?;
        if !task.state.is_open() && task.is_through(&canvas.goal(task.goal).await?) {
            worktree.remove_if_saved(&task, &canvas.view().await?.settings.copy).await?;
        }
    }
    Ok(())
}

/// Gives the task back, and the error that made that necessary.
async fn release(
    context: &Context,
    canvas: &CanvasClient,
    id: TaskId,
    lease: LeaseId,
    error: anyhow::Error,
) -> anyhow::Error {
    let arguments = json!({"id": id, "lease": lease, "reason": "Its worktree could not be prepared."});
    call(context, canvas, "task_release", arguments).await.err().unwrap_or(error)
}

/// Why a task cannot be had now.
pub async fn unavailable(canvas: &CanvasClient, id: TaskId) -> Result<Failure> {
    let view = canvas.task(id).await?;
    let message = format!("{id} cannot be worked on now. It is {}.", task::status(&view));
    let is_running = view.hold.is_some_and(|hold| hold.mission.is_some());
    let hint = if is_running {
        format!("`tandem takeover {id}` stops its mission.")
    } else {
        format!("see `tandem show {id}`.")
    };
    Ok(Failure::new(message).code("conflict").hint(hint))
}

async fn call(context: &Context, canvas: &CanvasClient, tool: &str, arguments: Value) -> Result<Value> {
    let call = ToolCall {
        arguments: serde_json::from_value(arguments)?,
        canvas: Some(canvas.code.clone()),
        aside: true,
        ..ToolCall::default()
    };
    Ok(bridge::send(context, &canvas.client, tool, call).await?.result)
}
