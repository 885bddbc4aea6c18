//! The date and time that events carry and schedules run on.

use std::time::Duration;

use shared::Timestamp;
use tokio::sync::watch;

/// A timer stands still while the computer sleeps and the date does not, so a long wait looks at the date this often.
const GLANCE_MILLIS: i64 = 60_000;

/// The computer's, until whoever started the server with a stopped clock sets another.
#[derive(Debug, Clone, Default)]
pub struct Calendar(watch::Sender<Option<Timestamp>>);

impl Calendar {
    pub fn now(&self) -> Timestamp {
        self.0.borrow().unwrap_or_else(local::now)
    }

    pub fn set(&self, date: Timestamp) {
        self.0.send_replace(Some(date));
    }

    pub(crate) async fn reach(&self, date: Timestamp) {
        let mut settings = self.0.subscribe();
        while let Ok(left @ 1..) = u64::try_from((date.0 - self.now().0).min(GLANCE_MILLIS)) {
            let _ = tokio::time::timeout(Duration::from_millis(left), settings.changed()).await;
        }
    }
}
