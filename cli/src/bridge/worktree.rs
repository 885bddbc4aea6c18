//! `worktree: true`. The server only grants the claim, since the checkout belongs on the agent's computer.

use std::path::Path;

use anyhow::Result;
use client::{CanvasClient, Client};
use local::{Home, TaskWorktree};
use serde_json::{Map, Value, json};
use server::tools::argument;
use shared::TaskId;
use shared::api::ToolReply;
use tokio::time::Instant;

use crate::Context;
use crate::own_worktree::OwnWorktree;

pub fn is_wanted(arguments: &Map<String, Value>) -> bool {
    let is_true =
        |flag: &Value| *flag == true || flag.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case("true"));
    argument(arguments, "worktree").is_some_and(is_true)
}

/// Prepares the worktree of the task that a reply grants, and adds its path. `setup` is waited for until `deadline`.
pub async fn add(context: &Context, client: &Client, reply: &mut ToolReply, deadline: Option<Instant>) -> Result<()> {
    // A reviewer's claim comes with a mission, and changes no file.
    if reply.result["claimed"] != true || reply.result.get("mission").is_some() {
        return Ok(());
    }
    let canvas = CanvasClient { client: client.clone(), code: reply.canvas.clone() };
    let (own, mut warnings) = OwnWorktree::lay_out(context, &canvas, &reply.result).await?;
    reply.result["worktree"] = json!(own.path);
    reply.result["branch"] = json!(own.branch);
    reply.result["next"] = format!(
        "Edit, test and commit only in `worktree`. Pass that commit to task_complete. If you may not write there, ask the \
         person to allow {}.",
        TaskWorktree::folder(&context.home).display()
    )
    .into();

    let (home, log) = (context.home.clone(), own.setup_log.clone());
    let setup = tokio::spawn(async move { own.set_up(&home, &canvas, |_| {}).await });
    let ended = match deadline {
        Some(deadline) => tokio::time::timeout_at(deadline, setup).await.ok(),
        None => Some(setup.await),
    };
    match ended.transpose()? {
        Some(Ok(())) => {}
        Some(Err(error)) => warnings.push(format!("{error:#} Its output is in {}.", log.display())),
        None => warnings.push(format!(
            "`setup` is still running in the worktree. Build and test only once the last line of {} says that it ended.",
            log.display()
        )),
    }
    if !warnings.is_empty() {
        reply.result["warnings"] = json!(warnings);
    }
    Ok(())
}

/// Tells an agent that has lost its context where the tasks that it holds are.
pub fn name_held(home: &Home, reply: &mut ToolReply) {
    for held in reply.result.get_mut("holding").and_then(Value::as_array_mut).into_iter().flatten() {
        let task = held["id"].as_str().and_then(|id| id.parse::<TaskId>().ok());
        if let Some(worktree) =
            task.map(|task| TaskWorktree::of(home, &reply.canvas, task)).filter(TaskWorktree::exists)
        {
            held["worktree"] = json!(worktree.path);
        }
    }
}

/// The server knows no task's worktree, and would take a path in one for outside the repository.
pub fn shorten_paths(home: &Home, arguments: &mut Map<String, Value>) {
    let shorten = |value: &mut Value| {
        if let Some((_, rest)) = value.as_str().and_then(|path| TaskWorktree::around(home, Path::new(path))) {
            *value = format!("./{}", rest.display()).into();
        }
    };
    match arguments.get_mut("files") {
        Some(Value::Array(files)) => files.iter_mut().for_each(shorten),
        Some(file) => shorten(file),
        None => {}
    }
}
