//! Brings the commits that a claimed task builds on into the agent's repository, from wherever they were made.

use std::time::Duration;

use client::Client;
use local::Git;
use local::terminal::note;
use shared::api::ToolReply;

use crate::Context;

/// Well within a lease's term, since its heartbeats begin only afterwards.
const FETCH_TIME_MAX: Duration = Duration::from_secs(60);

/// The claim stands whatever becomes of this, so a failure is only told.
pub async fn fetch(context: &Context, client: &Client, reply: &ToolReply) {
    let (Some(repository), Some(commits)) = (&context.repository, reply.result["start_from"].as_array()) else {
        return;
    };
    let wanted: String = commits.iter().filter_map(|commit| commit.as_str()).map(|id| format!("{id}\n")).collect();
    let fetched = fetch_missing(Git::at(&repository.checkout), client, &reply.canvas, wanted);
    if let Err(error) = tokio::time::timeout(FETCH_TIME_MAX, fetched).await.unwrap_or_else(|late| Err(late.into())) {
        note(format!("warning: the commits in `start_from` were not fetched: {error:#}"));
    }
}

async fn fetch_missing(git: Git, client: &Client, canvas: &str, wanted: String) -> anyhow::Result<()> {
    let found = git.clone().env("GIT_NO_LAZY_FETCH", "1").feed(&["cat-file", "--batch-check"], wanted).await?;
    let missing: Vec<&str> = found.lines().filter_map(|line| line.strip_suffix(" missing")).collect();
    if !missing.is_empty() {
        let (git, missing) = (&git, &missing[..]);
        let fetch = |url: String| async move {
            let fetch =
                ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", &url];
            Ok(git.clone().authorized(&url, client.token()).run(&[&fetch[..], missing].concat()).await?)
        };
        client.transfer(canvas, fetch).await?;
    }
    Ok(())
}
