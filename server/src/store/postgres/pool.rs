//! Lends sessions to threads that block, and opens no more than a few.

use std::ops::Deref;
use std::sync::Mutex;

use local::locked;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::Connector;
use super::session::{Purpose, Session};
use crate::store::Fence;
use crate::store::backend::{LentConnection, Tables};
use crate::{ApiError, ApiResult};

pub(super) struct Pool {
    connector: Connector,
    fence: Fence,
    purpose: Purpose,
    idle: Mutex<Vec<Session>>,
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
    pub fn new(connector: &Connector, fence: &Fence, purpose: Purpose, size: usize) -> Self {
        let (connector, fence) = (connector.clone(), fence.clone());
        Self { connector, fence, purpose, idle: Mutex::default(), places: Semaphore::new(size) }
    }

    pub fn lend(&self) -> ApiResult<Pooled<'_>> {
        let place = futures::executor::block_on(tokio::task::coop::unconstrained(self.places.acquire()));
        let place = place.map_err(|_| ApiError::stopping())?;
        self.fence.check()?;
        let idle = std::iter::from_fn(|| locked(&self.idle).pop()).find(Session::is_alive);
        let session = idle.map_or_else(|| Session::open(&self.connector, &self.fence, &self.purpose), Ok)?;
        Ok(Pooled { session: Some(session), pool: self, _place: place })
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
        let fit = self.session.take().filter(|session| session.reset() && !self.pool.places.is_closed());
        locked(&self.pool.idle).extend(fit);
    }
}
