//! `tandem work` for an agent that the person starts themselves: an ordinary claim, and a worktree of their own repository.

use std::path::{Path, PathBuf};

use adapters::process::{Exit, Process};
use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use server::git::Git;
use shared::api::ToolCall;
use shared::{LeaseId, Settings, TaskId};

use super::git::{copy_untracked, update_submodules};
use crate::client::Canvas;
use crate::output::{note, task};
use crate::repository::Repository;
use crate::{Context, Failure, bridge};

#[derive(Serialize)]
pub struct OwnWorktree {
    pub id: TaskId,
    pub lease: LeaseId,
    pub path: PathBuf,
    pub branch: String,
}

impl OwnWorktree {
    /// Nothing sends heartbeats for this claim, so it lasts `ttl_seconds` from the agent's last call or hooked edit.
    pub async fn claim(context: &Context, canvas: &Canvas, id: TaskId, ttl_seconds: u32) -> Result<Self> {
        let elsewhere =
            || Failure::new("A worktree needs the project's repository.").hint("run this in your checkout.");
        let project = Git::at(&context.repository.as_ref().ok_or_else(elsewhere)?.main);
        let mut claim = call(context, canvas, "task_claim", json!({"id": id, "ttl_seconds": ttl_seconds})).await?;
        if claim["claimed"] != true {
            return Err(unavailable(canvas, id).await?.into());
        }
        let (lease, start_from): (_, Option<Vec<String>>) =
            serde_json::from_value(json!([claim["lease"].take(), claim["start_from"].take()]))?;
        let path = super::folder(&context.home).join(&canvas.code).join(id.to_string());
        let own = Self { id, lease, path, branch: branch_of(id) };
        match own.prepare(canvas, &project, &start_from.unwrap_or_default()).await {
            Ok(()) => Ok(own),
            Err(error) => {
                let release = json!({"id": id, "lease": lease, "reason": "Its worktree could not be prepared."});
                call(context, canvas, "task_release", release).await.and(Err(error))
            }
        }
    }

    async fn prepare(&self, canvas: &Canvas, project: &Git, start_from: &[String]) -> Result<()> {
        let worktree = project.within(&self.path);
        // What is there from an earlier claim is the person's, and stays as it is.
        if !self.path.join(".git").exists() {
            let path = self.path.to_string_lossy();
            if project.resolve(&format!("refs/heads/{}", self.branch)).await?.is_some() {
                project.run(&["worktree", "add", "--quiet", "--force", &path, &self.branch]).await?;
            } else {
                self.begin(canvas, project, start_from).await?;
            }
        }
        let Settings { copy, setup, .. } = canvas.view().await?.settings.as_ref().clone();
        update_submodules(&worktree, &[]).await?;
        let patterns: Vec<String> = copy.into_iter().map(String::from).collect();
        copy_untracked(project, &worktree, &patterns).await?;
        match setup {
            Some(setup) => run_setup(&setup, &self.path).await,
            None => Ok(()),
        }
    }

    /// Cuts the task's branch from its goal's head, or from the person's, and brings in what it builds on.
    async fn begin(&self, canvas: &Canvas, project: &Git, start_from: &[String]) -> Result<()> {
        let has_branch = canvas.goal(canvas.task(self.id).await?.goal).await?.branch.is_some();
        let (start, rest) = match start_from.split_first() {
            Some((head, rest)) if has_branch => (head.as_str(), rest),
            _ => ("HEAD", start_from),
        };
        project.run(&["worktree", "add", "--quiet", "-b", &self.branch, &self.path.to_string_lossy(), start]).await?;
        if has_branch {
            project.run(&["config", &start_key(self.id), start]).await?;
        }
        // The merge train takes only the commits that name the task, so earlier work is left for the next one to include.
        let how = if has_branch { "--squash" } else { "--no-edit" };
        for commit in rest {
            if let Err(error) = project.within(&self.path).run(&["merge", "--quiet", "--ff", how, commit]).await {
                note(format!("warning: {} builds on {commit}, which is left for you to merge. {error}", self.id));
            }
        }
        Ok(())
    }
}

fn branch_of(id: TaskId) -> String {
    format!("task/{id}")
}

/// Git's setting that remembers the goal's head from which a task's branch was cut. It goes with the branch.
fn start_key(id: TaskId) -> String {
    format!("branch.{}.tandemStart", branch_of(id))
}

/// The merge train takes a completion's commit and those that name its task. On the task's own branch, any other would
/// be work that is silently left out.
pub async fn refuse_unnamed_commits(repository: &Repository, id: TaskId, commit: &str) -> Result<()> {
    let git = Git::at(&repository.checkout);
    let Ok(Some(start)) = git.ask(&["config", "--get", &start_key(id)]).await else { return Ok(()) };
    if !git.is_ancestor(commit, &branch_of(id)).await.unwrap_or(false) {
        return Ok(());
    }
    let earlier = format!("{commit}^");
    let subjects = ["rev-list", "--first-parent", "--no-merges", "--no-commit-header", "--format=%s", &earlier];
    let on_goals = ["--not", &start, "--remotes=tandem", "--remotes=*/tandem/*"];
    let subjects = git.run(&[&subjects[..], &on_goals[..]].concat()).await.unwrap_or_default();
    let Some(unnamed) = subjects.lines().find(|subject| !subject.to_uppercase().contains(&id.to_string())) else {
        return Ok(());
    };
    let message = format!("{id} is not complete. The commit {unnamed:?} does not name it, and would not be merged.");
    let hint = format!("put {id} in each commit's subject, or squash your commits into one. Then complete it again.");
    Err(Failure::new(message).code("invalid").hint(hint).into())
}

/// Why a task cannot be had now.
pub(super) async fn unavailable(canvas: &Canvas, id: TaskId) -> Result<Failure> {
    let view = canvas.task(id).await?;
    let message = format!("{id} cannot be worked on now. It is {}. {}", view.state, task::situation(&view));
    let is_running = view.hold.is_some_and(|hold| hold.mission.is_some());
    let hint = if is_running {
        format!("`tandem takeover {id}` stops its mission.")
    } else {
        format!("see `tandem show {id}`.")
    };
    Ok(Failure::new(message.trim_end()).code("conflict").hint(hint))
}

async fn call(context: &Context, canvas: &Canvas, tool: &str, arguments: Value) -> Result<Value> {
    let call = ToolCall {
        arguments: serde_json::from_value(arguments)?,
        canvas: Some(canvas.code.clone()),
        ..ToolCall::default()
    };
    Ok(bridge::send(context, &canvas.client, tool, call).await?.result)
}

async fn run_setup(setup: &str, folder: &Path) -> Result<()> {
    note(format!("$ {setup}"));
    let process = Process::shell(setup, folder).without_envs(super::CREDENTIAL_VARIABLES);
    match process.run(|_, line| note(line)).await?.exit {
        Exit::Code(0) => Ok(()),
        _ => {
            let failure = Failure::new(format!("The `setup` command failed in {}.", folder.display()));
            Err(failure
                .hint("fix the cause, or change it with `tandem config set setup COMMAND`. Then run this again.")
                .into())
        }
    }
}
