//! The background worker that a job from the board starts, as `tandem do` does from a terminal.

use shared::Rights;

use crate::App;
use crate::access::Caller;
use crate::engine::CanvasHandle;

/// The worker spends this computer's accounts on every canvas, so nobody but their owner starts it.
pub(crate) fn start_for_job(app: &App, canvas: &CanvasHandle, caller: &Caller) {
    let owns_home = caller.rights() == Rights::Owner && caller.scope().is_none();
    let has_agent = canvas.fleet().workers().iter().any(|worker| !worker.status.accounts.is_empty());
    let is_wanted = owns_home && !has_agent && !canvas.state().sample;
    let Some(start) = app.start_worker(canvas).filter(|_| is_wanted) else { return };
    let started = start(app.home.clone());
    app.spawn(async move {
        // The job's page says that no worker is connected, with a command that then gives this reason.
        if let Err(error) = started.await {
            tracing::warn!("no worker could be started for a job: {error:#}");
        }
    });
}
