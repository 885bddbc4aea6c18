//! Where and how often the server's own reactions to commits run, so that no request waits behind them.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use shared::UnreadablePage;
use tokio::runtime::{Builder, Handle};
use tokio_util::sync::CancellationToken;

use crate::App;
use crate::engine::CanvasHandle;

/// After one wake, commits are gathered for this long before the next.
const REST: Duration = Duration::from_millis(10);
const RESTART_AFTER: Duration = Duration::from_secs(1);

/// A thread for the reactors, which runs until the server stops. A look at a large state, or freeing one, takes long.
pub(crate) fn start(stopping: CancellationToken) -> std::io::Result<Handle> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    std::thread::Builder::new().name("reactors".into()).spawn(move || runtime.block_on(stopping.cancelled()))?;
    Ok(handle)
}

/// Wakes those that [follow](CanvasHandle::follow) a canvas: at once after a quiet time, and then at a bounded rate.
pub(crate) fn pace(canvas: CanvasHandle) -> impl Future<Output = ()> {
    // Taken now, so that nothing slips in before the task first runs.
    let mut commits = canvas.watch();
    async move {
        while commits.changed().await.is_ok() {
            canvas.wake_followers();
            tokio::time::sleep(REST).await;
        }
    }
}

/// Runs a reactor that reads tasks or goals. If it meets a lost page it starts over, until the state has been made anew.
pub(crate) fn keep_running<F>(app: &App, canvas: &CanvasHandle, start: impl Fn(App, CanvasHandle) -> F + Send + 'static)
where
    F: Future<Output = ()> + Send + 'static,
{
    let (own, canvas) = (app.clone(), canvas.clone());
    let mut reactor = start(own.clone(), canvas.clone());
    app.spawn(async move {
        while AssertUnwindSafe(reactor).catch_unwind().await.is_err_and(|panic| panic.is::<UnreadablePage>()) {
            tokio::time::sleep(RESTART_AFTER).await;
            reactor = start(own.clone(), canvas.clone());
        }
    });
}

/// The same, for one that needs its room's state.
pub(crate) fn keep_running_in<R, F>(
    room: &Arc<R>,
    app: &App,
    canvas: &CanvasHandle,
    start: fn(App, Arc<R>, CanvasHandle) -> F,
) where
    R: Send + Sync + 'static,
    F: Future<Output = ()> + Send + 'static,
{
    let room = room.clone();
    keep_running(app, canvas, move |app, canvas| start(app, room.clone(), canvas));
}
