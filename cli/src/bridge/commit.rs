//! Takes a commit that an agent made on this computer to a host that does not share its checkout.

use client::{CanvasClient, Client};
use local::{Failure, Git, GitError};
use server::tools::argument;
use shared::api::{CanvasInfo, ToolCall, ToolReply};
use shared::{LeaseId, TaskId, limits};

use super::text;
use crate::Context;

/// Pushes the commit that a completion names to its lease's ref. Where there is no such commit or lease, the server
/// says so in its answer to the completion.
pub async fn push(context: &Context, client: &Client, completion: &ToolCall) -> anyhow::Result<()> {
    let task = argument(&completion.arguments, "id").and_then(|id| serde_json::from_value::<TaskId>(id.clone()).ok());
    let commit = text(&completion.arguments, "commit").filter(|commit| limits::commit("commit", commit).is_ok());
    let (Some(repository), Some(task), Some(commit)) = (&context.repository, task, commit) else { return Ok(()) };
    // A mission's commits are its worker's to push.
    if server::access::is_mission_token(client.token()) {
        return Ok(());
    }
    let own: Vec<CanvasInfo> = if client.is_local() { client.get("/canvases").await? } else { Vec::new() };
    if client.is_local() && own.iter().all(|canvas| canvas.remote.is_none()) {
        return Ok(());
    }
    let git = Git::at(&repository.checkout);
    let Ok(Some(commit)) = git.resolve(&commit).await else { return Ok(()) };

    let arguments =
        text(&completion.arguments, "agent").map(|agent| ("agent".to_owned(), agent.into())).into_iter().collect();
    let asking = ToolCall { arguments, request: None, ..completion.clone() };
    let ToolReply { result, canvas, .. } = client.call_tool("context_get", &asking).await?;
    if own.iter().any(|own| own.code == canvas && own.remote.is_none()) {
        return Ok(());
    }
    let held = result["holding"].as_array().into_iter().flatten().find(|held| held["id"] == task.to_string());
    let lease = held.map(|held| &held["lease"]).or(argument(&completion.arguments, "lease"));
    let Some(lease) = lease.and_then(|lease| lease.as_str()?.parse::<LeaseId>().ok()) else { return Ok(()) };

    let canvas = CanvasClient { client: client.clone(), code: canvas };
    client.transfer(&canvas.code, |url| push_to(&git, url, &canvas, task, &commit, lease)).await
}

async fn push_to(
    git: &Git,
    url: String,
    canvas: &CanvasClient,
    task: TaskId,
    commit: &str,
    lease: LeaseId,
) -> anyhow::Result<()> {
    let (git, spec) = (git.clone().authorized(&url, canvas.client.token()), format!("+{commit}:{}", lease.git_ref()));
    let args =
        ["push", "--quiet", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no", &url, &spec];
    super::unpublished::refuse_others(&git, &url, canvas, task, commit).await?;
    match push_large_files(&git, &url, commit).await.and(git.run(&args).await) {
        Err(error) if !error.to_string().contains(server::hosting::NOT_YOUR_REF) => {
            let message = format!("{task} is not complete, because its commit did not reach the host: {error}");
            Err(Failure::new(message).hint("call task_complete again.").into())
        }
        _ => Ok(()),
    }
}

/// The push skips the person's hooks, and so the one with which Git LFS would do this.
async fn push_large_files(git: &Git, url: &str, commit: &str) -> Result<(), GitError> {
    if git
        .ask(&["grep", "--quiet", "-E", "^[^#]*filter=lfs", commit, "--", ":(glob)**/.gitattributes"])
        .await?
        .is_none()
    {
        return Ok(());
    }
    let git = git.clone().config("lfs.pushurl", format!("{url}/info/lfs")).config("lfs.locksverify", "false");
    git.run(&["lfs", "push", url, commit]).await.map(drop)
}
