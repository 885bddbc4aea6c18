//! Git hosting: a bare repository for each canvas, kept in step with the record.
//!
//! Workers reach it through [`routes`]. [`admit`] keeps the record from naming a commit that it lacks, `branches`
//! projects the record into refs, and `chores` does what a goal waits for and reports it as an observation.

mod admit;
mod assignment;
mod bare;
mod base;
mod branches;
mod change;
mod changes;
mod check_worker;
mod chores;
mod conflicts;
mod delivery;
mod delivery_worker;
mod diff;
mod file_watch;
mod interdiff;
mod land;
mod landing;
mod lfs;
mod looks;
mod merging;
mod other_work;
mod own_change;
mod own_commits;
mod packet;
mod packing;
mod project;
mod replay;
mod routes;
mod specs;
mod sweep;
mod syntax;
mod tags;
mod transport;
mod trying;
mod worktrees;

pub(crate) use admit::admit;
pub(crate) use assignment::{add_own_work, add_to_assignment};
pub use bare::Bare;
pub(crate) use change::look_at_work;
pub(crate) use chores::Job;
pub use delivery_worker::BringWorker;
use local::GitError;
pub(crate) use project::{Project, Upstream};
pub(crate) use routes::routes;
pub(crate) use tags::tags_for;
pub use transport::NOT_YOUR_REF;

use crate::engine::CanvasHandle;
use crate::reactors::keep_running;
use crate::{ApiError, App};

/// A fetch that changes only the ref that it names. The repository and the refspec follow.
const QUIET_FETCH: [&str; 8] = [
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
    keep_running(app, canvas, chores::follow);
    keep_running(app, canvas, check_worker::follow);
    keep_running(app, canvas, |_, canvas| landing::follow(canvas));
    keep_running(app, canvas, worktrees::follow);
    keep_running(app, canvas, specs::follow);
    app.spawn(sweep::follow(app.clone(), canvas.clone()));
}

impl From<GitError> for ApiError {
    fn from(error: GitError) -> Self {
        Self(error.into())
    }
}
