//! Git hosting: a bare repository for each canvas, kept in step with the record and with the project.
//!
//! Workers reach it through [`routes`], and `branches` projects the record into refs.

mod bare;
mod base;
mod branches;
pub(crate) mod file_watch;
pub(crate) mod landing;
mod lfs;
pub(crate) mod merging;
pub(crate) mod own_commits;
mod packet;
mod packing;
mod project;
mod routes;
pub(crate) mod specs;
mod sweep;
pub(crate) mod tags;
mod transport;
mod worktrees;

pub use bare::{Bare, BareDraft};
pub(crate) use project::{Fetched, Project, Upstream};
pub(crate) use routes::routes;
pub(crate) use tags::GivenTags;
pub use transport::NOT_YOUR_REF;

use shared::{Delivery, Goal};

use crate::App;
use crate::app::reactors::keep_running;
use crate::engine::CanvasHandle;

/// A fetch that changes only the ref that it names. The repository and the refspec follow.
pub(crate) const QUIET_FETCH: [&str; 8] = [
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-prune",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--no-auto-gc",
    "--",
];

pub(crate) fn start_reactors(app: &App, canvas: &CanvasHandle) {
    keep_running(app, canvas, branches::follow);
    keep_running(app, canvas, landing::follow);
    keep_running(app, canvas, worktrees::follow);
    keep_running(app, canvas, specs::follow);
    app.spawn(sweep::follow(app.clone(), canvas.clone()));
}

/// Nothing polls a canvas's remote. So it is fetched when a person comes to look, if a goal waits for news from it.
pub(crate) fn fetch_awaited_news(app: &App, canvas: &CanvasHandle) {
    let state = canvas.state();
    let Ok(Some(clone)) = Project::clone_for(app, &state) else { return };
    let waits = |goal: &Goal| {
        matches!(goal.delivery, Some(Delivery::Published { .. }))
            || !goal.policy.specs.is_empty()
            || !state.awaited_on_base(goal).is_empty()
    };
    if state.active_goals().any(|goal| waits(goal)) {
        app.spawn(async move { clone.fetch().await.unwrap_or_else(|refusal| tracing::warn!("{refusal}")) });
    }
}
