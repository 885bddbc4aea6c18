use std::sync::{Arc, Mutex, OnceLock};

use shared::api::{CanvasInfo, CommandReply, Damage, Renewal};
use shared::record::Hash;
use shared::{Actor, Canvas, Command, Observation, Reply};
use tokio::sync::{oneshot, watch};

use super::commit_times::CommitTimes;
use super::leases::{Deadlines, LeaseTiming};
use super::replay::LoadedCanvas;
use super::turns::{WriterJob, WriterQueue};
use super::writer::{Pending, Writer};
use super::{Calendar, Fleet};
use crate::store::{Alongside, Answer, CarriedOut, RequestKey, Store};
use crate::{ApiError, ApiResult};

/// A command on its way to the writer.
pub struct Order {
    pub actor: Actor,
    pub command: Command,
    /// With an id that was used before, the first answer comes back and nothing is decided.
    pub request: Option<String>,
    /// Stored in the same transaction, if the command is accepted for the first time.
    pub alongside: Option<Alongside>,
}

impl Order {
    pub fn new(actor: Actor, command: Command) -> Self {
        Self { actor, command, request: None, alongside: None }
    }

    pub fn alongside(self, stored: Alongside) -> Self {
        Self { alongside: Some(stored), ..self }
    }
}

/// An accepted command, now on disk.
pub struct Answered {
    pub reply: Reply,
    /// The state right after it.
    pub state: Arc<Canvas>,
    pub renewed: Vec<Renewal>,
}

impl Answered {
    pub(crate) fn of(answer: Answer, state: Arc<Canvas>) -> ApiResult<Self> {
        let CarriedOut { reply, renewed } = answer?;
        Ok(Self { reply, state, renewed })
    }
}

impl From<Answered> for CommandReply {
    fn from(Answered { reply, state, renewed }: Answered) -> Self {
        Self { reply, seq: state.seq, renewed }
    }
}

/// One canvas of the running server. Cloning is cheap.
#[derive(Clone)]
pub struct CanvasHandle(pub(super) Arc<LiveCanvas>);

pub(super) struct LiveCanvas {
    code: String,
    pub turns: WriterQueue,
    fleet: Fleet,
    calendar: Calendar,
    commit_times: CommitTimes,
    pub state: watch::Sender<Arc<Canvas>>,
    /// The same state, with fewer wake-ups.
    paced: watch::Sender<Arc<Canvas>>,
    pub tip: Mutex<Tip>,
    /// Held while its snapshot is written or deleted.
    pub saving: Mutex<()>,
    pub deadlines: Deadlines,
    pub damage: OnceLock<Damage>,
    /// The events that a snapshot stood in for at the start, and which nobody has checked yet.
    pub unchecked: u64,
}

/// What only the writer needs to know of a record's end.
#[derive(Clone, Copy)]
pub(super) struct Tip {
    pub hash: Hash,
    pub snapshot_seq: u64,
    /// How often the state was made anew. One from before may have text that is redacted since.
    pub reloads: u64,
    /// The state still has text that the record has lost, since it could not be made anew.
    pub holds_redacted: bool,
}

impl CanvasHandle {
    pub(super) fn new(code: &str, loaded: LoadedCanvas, turns: WriterQueue, timing: LeaseTiming) -> Self {
        let (calendar, deadlines) = (timing.clock.calendar(), Deadlines::new(timing));
        deadlines.follow(&Canvas::default(), &loaded.canvas);
        let state = Arc::new(loaded.canvas);
        Self(Arc::new(LiveCanvas {
            code: code.to_owned(),
            turns,
            fleet: Fleet::default(),
            calendar,
            commit_times: CommitTimes::default(),
            paced: watch::Sender::new(state.clone()),
            state: watch::Sender::new(state),
            tip: Mutex::new(Tip {
                hash: loaded.hash,
                snapshot_seq: loaded.snapshot_seq,
                reloads: 0,
                holds_redacted: false,
            }),
            saving: Mutex::default(),
            deadlines,
            damage: loaded.damage.map(OnceLock::from).unwrap_or_default(),
            unchecked: loaded.snapshot_seq,
        }))
    }

    pub fn code(&self) -> &str {
        &self.0.code
    }

    pub fn commit_times(&self) -> &CommitTimes {
        &self.0.commit_times
    }

    pub fn calendar(&self) -> &Calendar {
        &self.0.calendar
    }

    /// The latest durable state, as a copy of the caller's own: the finished work that it reads leaves memory with it.
    pub fn state(&self) -> Arc<Canvas> {
        Arc::new(Canvas::clone(&self.0.state.borrow()))
    }

    /// The same without a copy, for what every request asks about open work. Any finished work that is read through it
    /// stays in memory until the next commit.
    pub(crate) fn peek(&self) -> Arc<Canvas> {
        self.0.state.borrow().clone()
    }

    /// Wakes after each commit. Clone the state out of it at once: a held borrow stops the writer.
    pub fn watch(&self) -> watch::Receiver<Arc<Canvas>> {
        self.0.state.subscribe()
    }

    /// For a reactor: as [`watch`](Self::watch), but a burst of commits wakes it only now and then.
    pub(crate) fn follow(&self) -> watch::Receiver<Arc<Canvas>> {
        self.0.paced.subscribe()
    }

    pub(crate) fn wake_followers(&self) {
        self.0.paced.send_modify(|_| ());
    }

    /// Makes a state the one that everybody reads.
    pub(super) fn show(&self, state: Arc<Canvas>) {
        self.0.paced.send_if_modified(|shown| {
            *shown = state.clone();
            false
        });
        self.0.state.send_replace(state);
    }

    /// How many reactors, boards and waiting calls follow it.
    pub fn watchers(&self) -> usize {
        self.0.state.receiver_count()
    }

    pub fn fleet(&self) -> &Fleet {
        &self.0.fleet
    }

    pub fn info(&self) -> CanvasInfo {
        let state = self.state();
        CanvasInfo {
            code: self.code().to_owned(),
            name: state.name.clone(),
            repository: state.repository.as_deref().map(str::to_owned),
            remote: state.remote.as_deref().map(str::to_owned),
            sample: state.sample,
            seq: state.seq,
            counts: state.counts(),
            damage: self.0.damage.get().cloned(),
        }
    }

    /// Decides and commits. Once sent it is carried out, even if nobody waits for the answer. What a caller sent goes
    /// through `Commands::submit` instead.
    pub async fn order(&self, order: Order) -> ApiResult<Answered> {
        let (answer, answered) = oneshot::channel();
        self.enqueue(WriterJob::Decide(Box::new(Pending { order, answer })));
        answered.await.map_err(|_| ApiError::stopping())?
    }

    /// The same but sooner, for a task that has nothing else to do meanwhile.
    pub(crate) async fn order_here(&self, order: Order) -> ApiResult<Answered> {
        let (answer, answered) = oneshot::channel();
        self.enqueue_here(WriterJob::Decide(Box::new(Pending { order, answer })));
        answered.await.map_err(|_| ApiError::stopping())?
    }

    pub(super) async fn between_commits<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writer, &Self) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let (answer, answered) = oneshot::channel();
        self.enqueue(WriterJob::Run(Box::new(move |writer, canvas| drop(answer.send(work(writer, canvas))))));
        answered.await.map_err(|_| ApiError::stopping())?
    }

    /// Gives a request's answer if it has one, and otherwise refuses it for when it arrives.
    pub(crate) async fn call_off(&self, actor: &Actor, request: &str) -> ApiResult<Option<Answered>> {
        let key = RequestKey::new(self.code(), actor, request);
        self.between_commits(move |writer, canvas| {
            let first = writer.store.call_off(canvas.code(), key, local::now())?;
            Ok(first.and_then(|answer| Answered::of(answer, canvas.state()).ok()))
        })
        .await
    }

    /// Passes once neither the record nor the state has a text that was redacted.
    pub(crate) async fn finish_redaction(&self) -> ApiResult<()> {
        self.between_commits(Writer::finish_redaction).await
    }

    pub async fn send(&self, actor: Actor, command: Command) -> ApiResult<Answered> {
        self.order(Order::new(actor, command)).await
    }

    /// Records what the server itself saw.
    pub async fn observe(&self, observation: Observation) -> ApiResult<Answered> {
        self.send(Actor::server(), Command::Observe(observation)).await
    }

    /// What a request was answered, if it has been carried out.
    pub async fn first_answer(
        &self,
        store: &Store,
        actor: &Actor,
        request: Option<&str>,
    ) -> ApiResult<Option<ApiResult<Answered>>> {
        let Some(key) = request.map(|request| RequestKey::new(self.code(), actor, request)) else {
            return Ok(None);
        };
        let answer = store.answer(key).await?;
        Ok(answer.map(|answer| Answered::of(answer, self.state())))
    }
}
