//! The hook for an agent that a worker launched. An error here is a denial.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context as _;
use client::{Access, CanvasClient};
use local::Repository;

use super::{Denial, HookEvent, name_in};
use crate::Context;

/// Rides out a restart of the server, and still denies before the CLI gives up on the hook and lets the edit through.
pub const TIME_LIMIT: Duration = Duration::from_secs(agents::cli::HOOK_SECONDS as u64 / 2);

pub async fn check(context: &Context, worktree: Option<PathBuf>, event: &HookEvent) -> anyhow::Result<Denial> {
    if !event.is_edit() {
        return Ok(None);
    }
    // A goal may work in a subfolder, but locks are relative to the root.
    let repository = worktree.map_or_else(|| context.repository.clone(), |folder| Repository::around(&folder));
    let worktree = repository.context("the mission is in no worktree")?.checkout;
    let mut names = Vec::new();
    for file in event.files() {
        let Some(name) = name_in(&worktree, &file) else {
            let (file, worktree) = (file.display(), worktree.display());
            return Ok(Some(format!("{file} is outside this mission's worktree. Edit only under {worktree}.")));
        };
        names.push(name);
    }
    anyhow::ensure!(!names.is_empty(), "it names no file");
    context.given_token()?.context("the mission's credential is missing")?;
    let CanvasClient { client, code } = context.canvas(Access::Agent).await?;
    let question = shared::api::EditQuestion { files: names, ..Default::default() };
    CanvasClient { client: client.without_starting(), code }.edit_denial(question).await
}
