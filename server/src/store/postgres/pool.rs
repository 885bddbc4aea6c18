//! Lends sessions to threads that block, and opens no more than a few.

use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

use local::locked;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::Connector;
use super::session::{Purpose, Session};
use crate::store::Fence;
use crate::store::backend::{LentConnection, Tables};
use crate::{ApiError, ApiResult};

/// While the database refuses another connection, a session that comes back is waited for this long between two tries.
const RETRY: Duration = Duration::from_secs(1);
const WAIT_MAX: Duration = Duration::from_secs(5);

pub(super) struct Pool {
    connector: Connector,
    fence: Fence,
    purpose: Purpose,
    idle: Mutex<Vec<Session>>,
    given_back: Condvar,
    /// Idle or lent.
    open: AtomicUsize,
    /// First come, first served.
    places: Semaphore,
}

pub(super) struct Pooled<'a> {
    /// Empty once it is given back.
    session: Option<Session>,
    pool: &'a Pool,
    _place: SemaphorePermit<'a>,
}

impl Pool {
    /// It opens its first session at once, so that the other pool cannot take all that the database allows.
    pub fn open(connector: &Connector, fence: &Fence, purpose: Purpose, size: usize) -> ApiResult<Self> {
        let (connector, fence, (idle, given_back, open)) = (connector.clone(), fence.clone(), Default::default());
        let pool = Self { connector, fence, purpose, idle, given_back, open, places: Semaphore::new(size) };
        drop(pool.lend()?);
        Ok(pool)
    }

    pub fn lend(&self) -> ApiResult<Pooled<'_>> {
        let place = futures::executor::block_on(tokio::task::coop::unconstrained(self.places.acquire()));
        let place = place.map_err(|_| ApiError::stopping())?;
        Ok(Pooled { session: Some(self.find()?), pool: self, _place: place })
    }

    fn find(&self) -> ApiResult<Session> {
        let began = Instant::now();
        loop {
            self.fence.check()?;
            if let Some(session) = self.take_idle() {
                return Ok(session);
            }
            match Session::open(&self.connector, &self.fence, &self.purpose) {
                Ok(session) => {
                    self.open.fetch_add(1, Ordering::SeqCst);
                    return Ok(session);
                }
                Err(why) => tracing::warn!("{why:#}"),
            }
            if self.open.load(Ordering::SeqCst) == 0 {
                return Err(self.fence.end("it cannot reach its database"));
            }
            if began.elapsed() > WAIT_MAX {
                return Err(ApiError::without_connection());
            }
            drop(self.given_back.wait_timeout_while(locked(&self.idle), RETRY, |idle| idle.is_empty()));
        }
    }

    fn take_idle(&self) -> Option<Session> {
        let newest = locked(&self.idle).pop()?;
        if newest.is_alive() {
            return Some(newest);
        }
        // Whatever ended it has met the older ones too, and each could take seconds to find dead.
        let older = std::mem::take(&mut *locked(&self.idle));
        self.open.fetch_sub(1 + older.len(), Ordering::SeqCst);
        None
    }

    pub fn close(&self) {
        self.places.close();
        locked(&self.idle).clear();
    }
}

impl Deref for Pooled<'_> {
    type Target = Session;

    fn deref(&self) -> &Session {
        self.session.as_ref().expect("it is given back only when dropped")
    }
}

impl LentConnection for Pooled<'_> {
    fn tables(&self) -> &dyn Tables {
        &**self
    }
}

impl Drop for Pooled<'_> {
    fn drop(&mut self) {
        match self.session.take().filter(|session| session.reset() && !self.pool.places.is_closed()) {
            Some(session) => locked(&self.pool.idle).push(session),
            None => _ = self.pool.open.fetch_sub(1, Ordering::SeqCst),
        }
        self.pool.given_back.notify_one();
    }
}
