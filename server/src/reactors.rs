//! Where and how often the server's own reactions to commits run, so that no request waits behind them.

use std::time::Duration;

use tokio::runtime::{Builder, Handle};
use tokio_util::sync::CancellationToken;

use crate::engine::CanvasHandle;

/// After one wake, commits are gathered for this long before the next.
const REST: Duration = Duration::from_millis(10);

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
