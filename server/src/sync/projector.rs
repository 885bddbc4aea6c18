//! Runs a canvas's [`Projection`] for as long as someone watches it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, watch};

use super::projection::{Logs, Projection};
use crate::documents::Shelves;
use crate::engine::{CanvasHandle, PerCanvas};

/// After a batch the projector rests this many times as long as the batch took, so that a flood of commands costs it
/// a bounded share of one core.
const REST_FACTOR: u32 = 4;
const REST_MIN: Duration = Duration::from_millis(10);
const REST_MAX: Duration = Duration::from_millis(500);
/// The commit that puts a failure right may have come already.
const RETRY: Duration = Duration::from_secs(5);

/// Nothing until the first batch after a board opens.
pub type Published = Option<Arc<Logs>>;

#[derive(Default)]
struct Board {
    published: watch::Sender<Published>,
    opened: Notify,
    rebuild: Notify,
    rebuilds: AtomicU64,
}

pub struct Boards {
    each: PerCanvas<Board>,
    pub(super) shelves: Arc<Shelves>,
}

impl Boards {
    pub(crate) fn new(shelves: Arc<Shelves>) -> Self {
        Self { each: PerCanvas::default(), shelves }
    }

    pub(super) fn subscribe(&self, canvas: &CanvasHandle) -> watch::Receiver<Published> {
        let board = self.each.of(canvas);
        let mut published = board.published.subscribe();
        published.mark_changed();
        board.opened.notify_one();
        published
    }

    /// Starts every board document over from the present state, so that no history holds text that was redacted.
    pub fn rebuild(&self, canvas: &CanvasHandle) {
        let board = self.each.of(canvas);
        board.rebuilds.fetch_add(1, Ordering::SeqCst);
        board.rebuild.notify_one();
    }

    pub(super) fn rebuilds(&self, canvas: &CanvasHandle) -> u64 {
        self.each.of(canvas).rebuilds.load(Ordering::SeqCst)
    }
}

pub async fn project(boards: Arc<Boards>, canvas: CanvasHandle) {
    let board = boards.each.of(&canvas);
    loop {
        while board.published.is_closed() {
            board.opened.notified().await;
        }
        tokio::select! {
            () = board.published.closed() => {}
            () = board.rebuild.notified() => {}
            Err(error) = follow(&canvas, &board) => {
                tracing::error!("the board of {} is built afresh after a failure: {error:#}", canvas.code());
                let _ = tokio::time::timeout(RETRY, canvas.watch().changed()).await;
            }
        }
        board.published.send_replace(None);
    }
}

async fn follow(canvas: &CanvasHandle, board: &Board) -> anyhow::Result<()> {
    let (mut states, mut fleet) = (canvas.watch(), canvas.fleet().subscribe());
    let mut projection = Projection::default();
    loop {
        let state = states.borrow_and_update().clone();
        let workers = fleet.borrow_and_update().clone();
        let batch = tokio::task::spawn_blocking(move || {
            let started = Instant::now();
            let logs = projection.follow(state, &workers);
            (projection, logs, started.elapsed())
        });
        let (logs, took);
        (projection, logs, took) = batch.await?;
        board.published.send_replace(Some(Arc::new(logs?)));
        tokio::time::sleep((took * REST_FACTOR).clamp(REST_MIN, REST_MAX)).await;
        tokio::select! {
            changed = states.changed() => changed?,
            changed = fleet.changed() => changed?,
        }
    }
}
