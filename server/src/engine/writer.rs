//! The thread that decides and commits.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use local::now;
use rusqlite::Connection;
use shared::api::Renewal;
use shared::record::{self, Hash};
use shared::{Canvas, Code, Event, Reply};
use tokio::sync::oneshot;

use super::{Answered, CanvasHandle, Order, replay};
use crate::store::requests::CarriedOut;
use crate::store::{Store, events, requests, snapshots};
use crate::{ApiError, ApiResult, locked};

const GROUP_MAX: usize = 256;
/// After this long without a command the log is folded into the database, once.
const SETTLE: Duration = Duration::from_secs(1);
/// A snapshot is due after this many events, or half as many as there are tasks if that is more.
const SNAPSHOT_EVENTS: u64 = 20_000;
const SNAPSHOT_EVENTS_AT_STOP: u64 = 1_000;

pub(super) enum WriterJob {
    Decide(Box<Pending>),
    Stop(Vec<CanvasHandle>, oneshot::Sender<()>),
}

pub(super) struct Pending {
    pub canvas: CanvasHandle,
    pub order: Order,
    pub answer: oneshot::Sender<ApiResult<Answered>>,
}

/// A canvas as the open transaction has it.
struct Uncommitted {
    canvas: CanvasHandle,
    state: Arc<Canvas>,
    hash: Hash,
    has_events: bool,
    has_redaction: bool,
}

struct Writer {
    store: Store,
    snapshotting: Option<JoinHandle<()>>,
}

pub(super) fn spawn(store: Store) -> std::io::Result<mpsc::Sender<WriterJob>> {
    let (jobs, queue) = mpsc::channel();
    thread::Builder::new().name("writer".into()).spawn(move || Writer { store, snapshotting: None }.run(&queue))?;
    Ok(jobs)
}

impl Writer {
    fn run(mut self, queue: &Receiver<WriterJob>) {
        let mut next = queue.recv().ok();
        while let Some(job) = next.take() {
            let mut group = match job {
                WriterJob::Decide(first) => vec![*first],
                WriterJob::Stop(canvases, done) => {
                    self.stop(&canvases);
                    let _ = done.send(());
                    return;
                }
            };
            // Work that comes alongside a command can fail, and must then fail no other.
            while group.len() < GROUP_MAX && group[0].order.alongside.is_none() && next.is_none() {
                match queue.try_recv() {
                    Ok(WriterJob::Decide(pending)) if pending.order.alongside.is_none() => group.push(*pending),
                    Ok(other) => next = Some(other),
                    Err(_) => break,
                }
            }
            self.commit(group);
            next = next.or_else(|| self.wait(queue));
        }
    }

    fn wait(&self, queue: &Receiver<WriterJob>) -> Option<WriterJob> {
        match queue.recv_timeout(SETTLE) {
            Err(RecvTimeoutError::Timeout) => {
                let _ = self.store.checkpoint();
                queue.recv().ok()
            }
            received => received.ok(),
        }
    }

    fn commit(&mut self, group: Vec<Pending>) {
        let (orders, waiting): (Vec<_>, Vec<_>) =
            group.into_iter().map(|it| ((it.canvas, it.order), it.answer)).unzip();
        let mut canvases: Vec<Uncommitted> = Vec::new();
        let committed = self.store.write_blocking(|db| {
            let seed = local::random();
            let decide = |(canvas, order)| Uncommitted::of(&mut canvases, canvas).decide(db, order, seed);
            let answers = orders.into_iter().map(decide).collect::<ApiResult<Vec<_>>>()?;
            for open in canvases.iter().filter(|open| open.has_events) {
                events::set_head(db, open.canvas.code(), open.state.seq)?;
            }
            Ok(answers)
        });
        match committed {
            Ok(answers) => {
                canvases.into_iter().filter(|open| open.has_events).for_each(|open| self.publish(open));
                waiting.into_iter().zip(answers).for_each(|(waiting, answer)| drop(waiting.send(answer)));
            }
            Err(error) => waiting.into_iter().for_each(|waiting| drop(waiting.send(Err(error.clone())))),
        }
    }

    fn publish(&mut self, open: Uncommitted) {
        let Uncommitted { canvas, mut state, hash, has_redaction, .. } = open;
        let live = &canvas.0;
        locked(&live.tip).hash = hash;
        if has_redaction {
            state = self.reload(&canvas).unwrap_or(state);
        }
        live.deadlines.follow(&canvas.state(), &state);
        let due = SNAPSHOT_EVENTS.max(state.tasks.len() as u64 / 2);
        live.state.send_replace(state);
        if self.snapshotting.as_ref().is_none_or(JoinHandle::is_finished) {
            self.snapshot(&canvas, due);
        }
    }

    /// Memory still holds the texts that were just blanked, and so may a snapshot.
    fn reload(&mut self, canvas: &CanvasHandle) -> Option<Arc<Canvas>> {
        self.finish_snapshot();
        let loaded = replay::load(&self.store, canvas.code()).inspect_err(|error| tracing::error!("{error}")).ok()?;
        locked(&canvas.0.tip).snapshot_seq = 0;
        if let Some(damage) = loaded.damage {
            let _ = canvas.0.damage.set(damage);
        }
        Some(Arc::new(loaded.canvas))
    }

    /// Starts a snapshot on a thread of its own, if the last is at least `due` events old.
    fn snapshot(&mut self, canvas: &CanvasHandle, due: u64) {
        let (state, mut tip) = (canvas.state(), locked(&canvas.0.tip));
        if state.seq < tip.snapshot_seq + due || canvas.0.damage.get().is_some() {
            return;
        }
        tip.snapshot_seq = state.seq;
        let (store, code, hash) = (self.store.clone(), canvas.code().to_owned(), tip.hash);
        let save = move || {
            if let Err(error) = snapshots::save(&store, &code, Canvas::clone(&state), hash) {
                tracing::warn!("no snapshot of {code} was saved, so the next start is slower: {error}");
            }
            let _ = store.write_blocking(|db| requests::forget_old(db, now()));
        };
        self.snapshotting = thread::Builder::new().name("snapshot".into()).spawn(save).ok();
    }

    fn finish_snapshot(&mut self) {
        self.snapshotting.take().map(JoinHandle::join);
    }

    fn stop(&mut self, canvases: &[CanvasHandle]) {
        for canvas in canvases {
            self.finish_snapshot();
            self.snapshot(canvas, SNAPSHOT_EVENTS_AT_STOP);
        }
        self.finish_snapshot();
        self.store.close();
    }
}

impl Uncommitted {
    fn of(canvases: &mut Vec<Self>, canvas: CanvasHandle) -> &mut Self {
        let index = canvases.iter().position(|open| Arc::ptr_eq(&open.canvas.0, &canvas.0)).unwrap_or_else(|| {
            let (state, hash) = (canvas.state(), locked(&canvas.0.tip).hash);
            canvases.push(Self { canvas, state, hash, has_events: false, has_redaction: false });
            canvases.len() - 1
        });
        &mut canvases[index]
    }

    /// The outer error fails the whole transaction. The inner one is this command's refusal.
    fn decide(&mut self, db: &Connection, order: Order, seed: [u8; 16]) -> ApiResult<ApiResult<Answered>> {
        let Order { actor, command, request, alongside } = order;
        let code = self.canvas.code();
        if let Some(damage) = self.canvas.0.damage.get() {
            let message = format!(
                "{} at event {}: {}. Nothing more is written to it. \
                 Restore a backup into an empty home with `tandem restore`.",
                shared::api::DAMAGED,
                damage.seq,
                damage.problem
            );
            return Ok(Err(ApiError::new(Code::Unavailable, message)));
        }
        let key = request.map(|request| requests::RequestKey::new(code, &actor, &request));
        if let Some(first) = key.map(|key| requests::answer(db, key)).transpose()?.flatten() {
            return Ok(Answered::of(first, self.state.clone()));
        }

        let at = now();
        // The rules work on a copy, so a bug in them costs one command and not the server.
        let Ok(decided) = catch_unwind(AssertUnwindSafe(|| shared::decide(&self.state, &actor, command, at))) else {
            return Ok(Err(ApiError::internal("the rules failed on this command, which is a bug in Tandem")));
        };
        if let Some(work) = alongside.filter(|_| decided.answer.is_ok()) {
            work(db)?;
        }
        let renewed = match key {
            Some(_) if actor.rights.decides() => Renewal::between(&self.state, &decided.canvas, &decided.events),
            _ => Vec::new(),
        };
        let answer = decided.answer.map(|reply| CarriedOut { reply, renewed });
        if !decided.events.is_empty() {
            let cause = key.map(requests::RequestKey::cause).unwrap_or_default();
            for entry in &decided.events {
                let sealed = record::seal(entry, &cause, &self.hash, seed)?;
                events::append(db, code, entry, &sealed)?;
                self.hash = sealed.hash;
                self.has_redaction |= matches!(entry.event, Event::Redacted { .. });
            }
            key.map(|key| requests::remember(db, key, at, &answer)).transpose()?;
            self.has_events = true;
            self.state = Arc::new(decided.canvas);
        }
        if let Ok(CarriedOut { reply: Reply::Progressed { lease, .. }, .. }) = answer {
            self.canvas.touch(lease);
        }
        Ok(Answered::of(answer, self.state.clone()))
    }
}
