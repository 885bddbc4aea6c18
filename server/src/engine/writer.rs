//! Decides and commits a canvas's commands. All that takes time is done outside the transaction, where it holds up
//! no other canvas.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use local::locked;
use shared::api::Renewal;
use shared::record::{self, Hash};
use shared::{Canvas, Code, Event, Reply};
use tokio::sync::oneshot;

use super::{Answered, CanvasHandle, Order, replay, upkeep};
use crate::store::{Alongside, Answer, AnswerRow, CarriedOut, EventRow, RequestKey, Store};
use crate::{ApiError, ApiResult};

pub(super) struct Pending {
    pub order: Order,
    pub answer: oneshot::Sender<ApiResult<Answered>>,
}

/// What a group of commands has come to so far.
struct Uncommitted {
    canvas: CanvasHandle,
    state: Arc<Canvas>,
    hash: Hash,
    events: Vec<EventRow>,
    answers: Vec<AnswerRow>,
    alongside: Option<Alongside>,
    has_redaction: bool,
}

pub(super) struct Writer {
    pub store: Store,
    /// False until the store is known to hold no half of a commit that failed or was cut off.
    is_settled: bool,
    has_stopped: bool,
}

impl Writer {
    pub fn new(store: Store) -> Self {
        Self { store, is_settled: false, has_stopped: false }
    }

    pub fn commit(&mut self, canvas: &CanvasHandle, group: Vec<Pending>) {
        let (orders, waiting): (Vec<_>, Vec<_>) = group.into_iter().map(|it| (it.order, it.answer)).unzip();
        match self.carry_out(canvas, orders) {
            Ok(answers) => waiting.into_iter().zip(answers).for_each(|(waiting, answer)| drop(waiting.send(answer))),
            Err(error) => waiting.into_iter().for_each(|waiting| drop(waiting.send(Err(error.clone())))),
        }
    }

    /// The outer error fails the whole group. An inner one is one command's refusal.
    fn carry_out(&mut self, canvas: &CanvasHandle, orders: Vec<Order>) -> ApiResult<Vec<ApiResult<Answered>>> {
        self.admit(canvas)?;
        if !std::mem::take(&mut self.is_settled) {
            self.settle(canvas)?;
        }
        let key = |order: &Order| Some(RequestKey::new(canvas.code(), &order.actor, order.request.as_ref()?));
        let keys: Vec<_> = orders.iter().map(key).collect();
        // A retry is rare, so a request that comes alone is decided first, and its commit tells whether it is one.
        let unasked = if let [key] = keys[..] { key } else { None };
        let firsts = if unasked.is_some() { vec![None] } else { self.store.first_answers(&keys)? };
        let (mut open, seed) = (Uncommitted::of(canvas), local::random());
        let mut answers = Vec::with_capacity(orders.len());
        for ((order, first), key) in orders.into_iter().zip(firsts).zip(keys) {
            answers.push(match first.or(open.answer_to(key)?) {
                Some(first) => Answered::of(first, open.state.clone()),
                None => open.decide(order, key, seed)?,
            });
        }
        if let Some(first) = self.append(&open, unasked)? {
            answers = vec![Answered::of(first, canvas.state())];
        } else if open.has_redaction {
            // No snapshot may be under way, or begin, while its texts are blanked. `reload` reports a failure.
            let _ = upkeep::disown(&self.store, canvas);
            let blanked = self.store.finish_blanking(canvas.code());
            self.publish(open);
            blanked.map_err(unfinished_redaction)?;
        } else if !open.events.is_empty() {
            self.publish(open);
        }
        self.is_settled = true;
        Ok(answers)
    }

    /// Stores nothing if the request `unasked` has an answer already, and gives that.
    fn append(&self, open: &Uncommitted, unasked: Option<RequestKey>) -> ApiResult<Option<Answer>> {
        let Uncommitted { canvas, events, answers, alongside, .. } = open;
        if let (Some(_), [answer], None) = (unasked, &answers[..], alongside) {
            return canvas.commit_times().time(|| self.store.append_once(canvas.code(), events, answer));
        }
        let first = unasked.map(|key| self.store.first_answer(key)).transpose()?.flatten();
        if first.is_none() && (!events.is_empty() || alongside.is_some()) {
            canvas.commit_times().time(|| self.store.append(canvas.code(), events, answers, alongside.as_ref()))?;
        }
        Ok(first)
    }

    fn admit(&self, canvas: &CanvasHandle) -> ApiResult<()> {
        if self.has_stopped {
            return Err(ApiError::stopping());
        }
        let Some(damage) = canvas.0.damage.get() else { return Ok(()) };
        let message = format!(
            "{} at event {}: {}. Nothing more is written to it. Restore a backup into an empty home with `tandem restore`.",
            shared::api::DAMAGED,
            damage.seq,
            damage.problem
        );
        Err(ApiError::new(Code::Unavailable, message))
    }

    /// Deletes what an append that was cut short had staged, and blanks the rest of such a redaction's texts.
    fn settle(&mut self, canvas: &CanvasHandle) -> ApiResult<()> {
        self.store.discard_staged(canvas.code())?;
        if self.store.finish_blanking(canvas.code())? {
            self.publish(Uncommitted { has_redaction: true, ..Uncommitted::of(canvas) });
        }
        Ok(())
    }

    pub fn finish_redaction(&mut self, canvas: &CanvasHandle) -> ApiResult<()> {
        self.settle(canvas)?;
        if locked(&canvas.0.tip).holds_redacted {
            canvas.show(self.reload(canvas).map_err(unfinished_redaction)?);
        }
        Ok(())
    }

    fn publish(&mut self, open: Uncommitted) {
        let Uncommitted { canvas, mut state, hash, has_redaction, .. } = open;
        let live = &canvas.0;
        locked(&live.tip).hash = hash;
        if has_redaction {
            locked(&live.tip).holds_redacted = true;
            state = self.reload(&canvas).unwrap_or(state);
        }
        live.deadlines.follow(&canvas.peek(), &state);
        canvas.show(state);
    }

    /// Makes the state anew, after its finished work could not be read.
    pub fn rebuild(&mut self, canvas: &CanvasHandle) -> ApiResult<()> {
        if !self.has_stopped
            && let Ok(state) = self.reload(canvas)
        {
            canvas.show(state);
        }
        Ok(())
    }

    /// From the record alone. After a redaction, memory still holds the texts that were blanked, and so may a snapshot.
    fn reload(&mut self, canvas: &CanvasHandle) -> ApiResult<Arc<Canvas>> {
        let disowned = upkeep::disown(&self.store, canvas).map_err(ApiError::from);
        let loaded = disowned.and_then(|()| replay::load(&self.store, canvas.code()));
        let loaded = loaded.inspect_err(|error| tracing::error!("{error}"))?;
        if let Some(damage) = loaded.damage {
            let _ = canvas.0.damage.set(damage);
        }
        locked(&canvas.0.tip).holds_redacted = false;
        Ok(Arc::new(loaded.canvas))
    }

    pub fn stop(&mut self, canvas: &CanvasHandle) {
        self.has_stopped = true;
        upkeep::save_last(&self.store, canvas);
    }

    pub fn has_stopped(&self) -> bool {
        self.has_stopped
    }
}

fn unfinished_redaction(error: ApiError) -> ApiError {
    let message = format!("The redaction is on the record, but not finished. Run it again. What stopped it: {error}");
    ApiError::new(Code::Unavailable, message)
}

impl Uncommitted {
    fn of(canvas: &CanvasHandle) -> Self {
        let (state, hash) = (canvas.state(), locked(&canvas.0.tip).hash);
        let (events, answers) = Default::default();
        Self { canvas: canvas.clone(), state, hash, events, answers, alongside: None, has_redaction: false }
    }

    /// A retry can be in the same group as the request that it repeats.
    fn answer_to(&self, key: Option<RequestKey>) -> ApiResult<Option<Answer>> {
        self.answers.iter().find(|row| Some(row.key) == key).map(AnswerRow::answer).transpose()
    }

    fn decide(&mut self, order: Order, key: Option<RequestKey>, seed: [u8; 16]) -> ApiResult<ApiResult<Answered>> {
        let (Order { actor, command, alongside, .. }, at) = (order, self.canvas.calendar().now());
        // The rules work on a copy, so a bug in them costs one command and not the server.
        let decide = || {
            let decided = shared::decide(&self.state, &actor, command, at);
            let renewed = match key {
                Some(_) if actor.rights.decides() => Renewal::between(&self.state, &decided.canvas, &decided.events),
                _ => Vec::new(),
            };
            (decided, renewed)
        };
        let (decided, renewed) = match catch_unwind(AssertUnwindSafe(decide)) {
            Ok(decided) => decided,
            Err(panic) => return Ok(Err(ApiError::of_panic(&*panic, "the rules failed on this command"))),
        };
        // A command with such work is in a group by itself.
        self.alongside = alongside.filter(|_| decided.answer.is_ok());
        let answer = decided.answer.map(|reply| CarriedOut { reply, renewed });
        if !decided.events.is_empty() {
            let cause = key.map(RequestKey::cause).unwrap_or_default();
            for entry in decided.events {
                let sealed = record::seal(&entry, &cause, &self.hash, seed)?;
                self.hash = sealed.hash;
                self.has_redaction |= matches!(entry.event, Event::Redacted { .. });
                self.events.push(EventRow::new(&entry, sealed)?);
            }
            self.answers.extend(key.map(|key| AnswerRow::new(key, at, &answer)).transpose()?);
            self.state = Arc::new(decided.canvas);
        }
        if let Ok(CarriedOut { reply: Reply::Progressed { lease, .. }, .. }) = answer {
            self.canvas.touch(lease);
        }
        Ok(Answered::of(answer, self.state.clone()))
    }
}
