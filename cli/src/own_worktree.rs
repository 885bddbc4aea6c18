//! `tandem work` for an agent that the person starts themselves: an ordinary claim, and a worktree of their own repository.

use std::path::{Path, PathBuf};

use anyhow::Result;
use client::CanvasClient;
use local::process::{Door, Exit};
use local::terminal::note;
use local::{Failure, Git};
use serde::Serialize;
use serde_json::{Value, json};
use shared::api::ToolCall;
use shared::{LeaseId, Settings, TaskId};
use worker::{copy_untracked, update_submodules};

use crate::output::task;
use crate::{Context, bridge};

#[derive(Serialize)]
pub struct OwnWorktree {
    pub id: TaskId,
    pub lease: LeaseId,
    pub path: PathBuf,
    pub branch: String,
}

impl OwnWorktree {
    /// Nothing sends heartbeats for this claim, so it lasts `ttl_seconds` from the agent's last call or hooked edit.
    pub async fn claim(context: &Context, canvas: &CanvasClient, id: TaskId, ttl_seconds: u32) -> Result<Self> {
        let elsewhere =
            || Failure::new("A worktree needs the project's repository.").hint("run this in your checkout.");
        let project = Git::at(&context.repository.as_ref().ok_or_else(elsewhere)?.main);
        let mut claim = call(context, canvas, "task_claim", json!({"id": id, "ttl_seconds": ttl_seconds})).await?;
        if claim["claimed"] != true {
            return Err(unavailable(canvas, id).await?.into());
        }
        let (lease, start_from): (_, Option<Vec<String>>) =
            serde_json::from_value(json!([claim["lease"].take(), claim["start_from"].take()]))?;
        let path = worker::folder(&context.home).join(&canvas.code).join(id.to_string());
        let own = Self { id, lease, path, branch: format!("task/{id}") };
        match own.prepare(&context.home, canvas, &project, &start_from.unwrap_or_default()).await {
            Ok(()) => Ok(own),
            Err(error) => {
                let release = json!({"id": id, "lease": lease, "reason": "Its worktree could not be prepared."});
                call(context, canvas, "task_release", release).await.and(Err(error))
            }
        }
    }

    async fn prepare(
        &self,
        home: &local::Home,
        canvas: &CanvasClient,
        project: &Git,
        start_from: &[String],
    ) -> Result<()> {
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
            Some(setup) => run_setup(&setup, &self.path, worker::key_variables(home)?).await,
            None => Ok(()),
        }
    }

    /// Cuts the task's branch from its goal's head, or from the person's, and brings in what it builds on.
    async fn begin(&self, canvas: &CanvasClient, project: &Git, start_from: &[String]) -> Result<()> {
        let has_branch = canvas.goal(canvas.task(self.id).await?.goal).await?.branch.is_some();
        let (start, rest) = match start_from.split_first() {
            Some((head, rest)) if has_branch => (head.as_str(), rest),
            _ => ("HEAD", start_from),
        };
        project.run(&["worktree", "add", "--quiet", "-b", &self.branch, &self.path.to_string_lossy(), start]).await?;
        for commit in rest {
            if let Err(error) = project.within(&self.path).run(&["merge", "--quiet", "--ff", "--no-edit", commit]).await
            {
                note(format!("warning: {} builds on {commit}, which is left for you to merge. {error}", self.id));
            }
        }
        Ok(())
    }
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

async fn run_setup(setup: &str, folder: &Path, keys: Vec<String>) -> Result<()> {
    note(format!("$ {setup}"));
    let process = Door::new(folder.parent().unwrap_or(folder), Vec::new()).withholding(keys).shell(setup, folder);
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
