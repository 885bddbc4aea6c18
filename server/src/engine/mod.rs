//! The canvases, each with its one writer.
//!
//! A command is decided on a copy of its canvas, committed with whatever else is waiting, and only then published.
//! Readers never lock, never see what is not durable, and a failed commit has nothing to roll back.

mod calendar;
mod clock;
mod commit_times;
mod fleet;
mod handle;
mod leases;
mod per_canvas;
mod replay;
mod turns;
mod upkeep;
mod verify;
mod writer;

use std::sync::Arc;

pub use calendar::Calendar;
pub use clock::{LeaseClock, StoppedClock};
pub use commit_times::CommitTimes;
pub use fleet::Fleet;
pub(crate) use fleet::{Visit, follow_missions};
pub use handle::{Answered, CanvasHandle, Order};
pub(crate) use leases::{LeaseTiming, expire_leases};
use local::RemoteAddress;
pub use per_canvas::PerCanvas;
pub(crate) use replay::RecordReplay;
use shared::Refusal;
use shared::api::Verification;
use tokio::runtime::Handle;
use tokio::sync::{Mutex, watch};
use tokio_util::sync::CancellationToken;
use turns::WriterQueue;
pub(crate) use upkeep::keep_up;

use crate::ApiResult;
use crate::store::Store;

/// No `0`, `O`, `1` or `I`, since codes are read aloud and typed.
const CODE_LETTERS: &[u8; 32] = b"23456789ABCDEFGHJKLMNPQRSTUVWXYZ";

pub struct Engine {
    store: Store,
    runtime: Handle,
    timing: LeaseTiming,
    canvases: watch::Sender<Vec<CanvasHandle>>,
    /// A replay holds a second copy of the state, so only one runs at a time.
    verifying: Mutex<()>,
    /// The checks after a start take turns too, or they would leave requests none of the store's readers.
    verifying_skipped: Arc<Mutex<()>>,
}

impl Engine {
    /// Loads every canvas, so it blocks.
    pub(crate) fn start(store: Store, timing: LeaseTiming) -> ApiResult<Self> {
        let (canvases, verifying, verifying_skipped) = Default::default();
        let engine = Self { store, runtime: Handle::current(), timing, canvases, verifying, verifying_skipped };
        // On a full disk the server starts even so, and each canvas's writer tries again.
        let or_later = |error| tracing::warn!("what an interrupted write left was not cleared up: {error}");
        engine.store.discard_all_staged().unwrap_or_else(or_later);
        for code in engine.store.canvases()? {
            engine.store.finish_blanking(&code).map(drop).unwrap_or_else(or_later);
            engine.load(&code)?;
        }
        Ok(engine)
    }

    pub(crate) fn clock(&self) -> &LeaseClock {
        &self.timing.clock
    }

    /// Oldest first.
    pub fn canvases(&self) -> Vec<CanvasHandle> {
        self.canvases.borrow().clone()
    }

    /// Wakes when a canvas is made or adopted.
    pub fn watch_canvases(&self) -> watch::Receiver<Vec<CanvasHandle>> {
        self.canvases.subscribe()
    }

    pub fn canvas(&self, code: &str) -> ApiResult<CanvasHandle> {
        let missing = "There is no canvas with that code. `tandem init` in a repository prints its code.";
        let found = self.canvases.borrow().iter().find(|it| it.code().eq_ignore_ascii_case(code.trim())).cloned();
        Ok(found.ok_or_else(|| Refusal::not_found(missing))?)
    }

    /// The canvas of the repository whose main checkout is at this path.
    pub fn bound_to(&self, repository: &str) -> Option<CanvasHandle> {
        self.canvases().into_iter().find(|canvas| canvas.peek().repository.as_deref() == Some(repository))
    }

    /// The canvas of a remote, by any of its addresses.
    pub fn bound_to_remote(&self, remote: &RemoteAddress) -> Option<CanvasHandle> {
        self.canvases().into_iter().find(|canvas| canvas.peek().remote.as_deref().is_some_and(|own| remote.is(own)))
    }

    pub(crate) async fn verify(&self, canvas: &CanvasHandle) -> ApiResult<Verification> {
        let _turn = self.verifying.lock().await;
        verify::verify(&self.store, canvas).await
    }

    pub(crate) fn verify_skipped(
        &self,
        canvas: CanvasHandle,
        stopping: CancellationToken,
    ) -> impl Future<Output = ()> + use<> {
        verify::verify_skipped(self.store.clone(), canvas, self.verifying_skipped.clone(), stopping)
    }

    pub(crate) async fn create(&self, first: Order) -> ApiResult<CanvasHandle> {
        let code: String =
            local::random::<8>().map(|byte| char::from(CODE_LETTERS[usize::from(byte % 32)])).iter().collect();
        let canvas = self.handle(&code, replay::LoadedCanvas::default());
        canvas.order(first).await?;
        self.canvases.send_modify(|canvases| canvases.push(canvas.clone()));
        Ok(canvas)
    }

    pub(crate) fn load(&self, code: &str) -> ApiResult<CanvasHandle> {
        let loaded = replay::load(&self.store, code)?;
        if let Some(damage) = &loaded.damage {
            tracing::error!(
                "canvas {code} is damaged at event {}: {}. It is now read-only.",
                damage.seq,
                damage.problem
            );
        }
        let canvas = self.handle(code, loaded);
        self.canvases.send_modify(|canvases| canvases.push(canvas.clone()));
        Ok(canvas)
    }

    fn handle(&self, code: &str, loaded: replay::LoadedCanvas) -> CanvasHandle {
        CanvasHandle::new(code, loaded, WriterQueue::new(self.store.clone(), self.runtime.clone()), self.timing.clone())
    }

    /// Commits what is queued, saves snapshots and closes the database.
    pub(crate) async fn stop(&self) {
        for canvas in self.canvases() {
            let stopped = canvas.between_commits(|writer, canvas| {
                writer.stop(canvas);
                Ok(())
            });
            let _ = stopped.await;
        }
        let store = self.store.clone();
        let _ = tokio::task::spawn_blocking(move || store.close()).await;
    }
}
