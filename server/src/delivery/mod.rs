//! A goal's branch from its start to its merge. `chores` does what a goal waits for, and reports it as an observation.

mod chores;
mod deliver;
mod land;
mod replay;
mod routes;
mod worker;

use std::sync::Arc;

use chores::Job;
pub(crate) use chores::follow;
pub(crate) use routes::routes;
use tokio::sync::Mutex;

use crate::engine::PerCanvas;
use crate::forge::Holds;

pub struct Deliveries {
    /// Held while a checkout is merged into, since git allows one merge at a time.
    checkouts: PerCanvas<Mutex<()>>,
    holds: Arc<Holds>,
}

impl Deliveries {
    pub fn new(holds: Arc<Holds>) -> Self {
        Self { checkouts: PerCanvas::default(), holds }
    }
}
