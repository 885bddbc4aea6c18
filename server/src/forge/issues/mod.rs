//! Issues as goals: by their address when a person gives one, and by `issue_label` while that is set.
//!
//! [`tracker`] reads an issue and knows who may write to its repository, [`words`] turns that into what missions read,
//! and [`status`] words the one comment that goes back.

mod address;
mod status;
mod tracker;
mod watch;
pub mod words;

pub use address::{IssueAddress, closing_line, read_if_named};
use shared::{Canvas, Refusal};
pub use tracker::Posted;
pub use watch::watch;

use super::repository::GitHubRepository;
use crate::App;
use crate::hosting::Project;

/// What the base follows. Never the branch that happens to be checked out, which may follow a stranger's fork.
async fn repository_of(app: &App, state: &Canvas) -> Result<GitHubRepository, Refusal> {
    let project = Project::open(app, state).await?;
    let base = match &state.settings.base {
        Some(base) => base,
        None if project.local_tip("main").await?.is_none() => "master",
        None => "main",
    };
    let upstream = project.upstream(base).await?.ok_or_else(|| {
        Refusal::conflict(
            "The project has no remote on GitHub. Add one as `origin`, or set `base` to a branch that follows one.",
        )
    })?;
    GitHubRepository::of_remote(&project.git, &upstream.remote).await
}
