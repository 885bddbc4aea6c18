//! Whether this server is still the active one. On PostgreSQL that lasts for one term of its lease.

use std::pin::pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use local::locked;
use shared::Code;
use tokio_util::sync::CancellationToken;

use crate::{ApiError, ApiResult};

/// Cloning is cheap. Once it has ended it never holds again: the next term has a new one.
#[derive(Clone)]
pub struct Fence(Arc<Term>);

struct Term {
    epoch: i64,
    /// Empty where no other server can take over.
    until: Option<Mutex<Deadline>>,
    why_ended: OnceLock<String>,
    ended: CancellationToken,
}

/// On both clocks: the steady one stands still while a computer is suspended, and the other can be set back.
#[derive(Clone, Copy)]
pub(super) struct Deadline(Instant, SystemTime);

impl Deadline {
    pub fn after(time: Duration) -> Self {
        Self(Instant::now() + time, SystemTime::now() + time)
    }

    pub fn left(self) -> Duration {
        let on_wall = self.1.duration_since(SystemTime::now()).unwrap_or_default();
        self.0.saturating_duration_since(Instant::now()).min(on_wall)
    }
}

impl Fence {
    /// For a store that no other server shares.
    pub fn unopposed() -> Self {
        Self::new(0, None)
    }

    pub(super) fn new(epoch: i64, until: Option<Deadline>) -> Self {
        let (why_ended, ended) = Default::default();
        Self(Arc::new(Term { epoch, until: until.map(Mutex::new), why_ended, ended }))
    }

    /// What the lease's row holds during this term.
    pub fn epoch(&self) -> i64 {
        self.0.epoch
    }

    /// Passes only while no other server can have taken over. It asks nobody.
    pub fn check(&self) -> ApiResult<()> {
        if self.0.until.as_ref().is_some_and(|until| locked(until).left().is_zero()) {
            return Err(self.end("its lease ran out"));
        }
        self.0.why_ended.get().map_or(Ok(()), |why| Err(refusal(why)))
    }

    /// Lets `work` take a step only while the fence holds, and drops it when the term ends.
    pub async fn within<T>(&self, work: impl Future<Output = T>) -> ApiResult<T> {
        let (mut work, mut ended) = (pin!(work), pin!(self.ended()));
        std::future::poll_fn(|context| {
            let _ = ended.as_mut().poll(context);
            self.check()?;
            work.as_mut().poll(context).map(Ok)
        })
        .await
    }

    /// Ends the term, and gives the refusal for whatever was under way. `why` follows "since", and the first one stays.
    pub fn end(&self, why: impl Into<String>) -> ApiError {
        let why = self.0.why_ended.get_or_init(|| why.into());
        self.0.ended.cancel();
        refusal(why)
    }

    pub async fn ended(&self) {
        self.0.ended.cancelled().await;
    }

    pub fn why_ended(&self) -> Option<String> {
        self.0.why_ended.get().cloned()
    }

    pub(super) fn extend(&self, to: Deadline) {
        if let Some(until) = &self.0.until {
            *locked(until) = to;
        }
    }
}

fn refusal(why: &str) -> ApiError {
    let message = format!(
        "This server is no longer the active one, since {why}. The request may have been carried out. \
         Send it again with the same request id."
    );
    ApiError::new(Code::Unavailable, message)
}
