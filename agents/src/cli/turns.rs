//! Sees an ACP agent from one turn to the next, and to its end.

use std::convert::Infallible;
use std::sync::Mutex;
use std::time::Duration;

use local::locked;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::Reader;
use super::dialogue::Intercom;
use crate::Meter;

/// An agent may retry a refusal in silence for ever. Shorter would cut off a model that thinks without showing it.
const SILENCE_MAX: Duration = Duration::from_secs(10 * 60);
/// The protocol does not say that an agent exits once its input has ended. This lets it save its session.
const LINGER_MAX: Duration = Duration::from_secs(5);

pub(super) struct AcpTurns<'a, 'b> {
    pub intercom: &'a Mutex<Intercom<'b>>,
    pub reader: &'a Mutex<Reader>,
    /// Wakes for each line of the agent's output.
    pub spoke: &'a Notify,
    pub meter: &'a dyn Meter,
    pub stop: &'a CancellationToken,
    pub dismissal: &'a CancellationToken,
}

impl AcpTurns<'_, '_> {
    pub async fn attend(self, time_limit: Duration) -> Infallible {
        // Or the mission's time would run out first, which counts against its task.
        let patience = SILENCE_MAX.min(time_limit / 2);
        while !locked(self.intercom).has_hung_up() {
            let is_silent = tokio::time::timeout(patience, self.spoke.notified()).await.is_err();
            if is_silent && locked(self.reader).give_up_waiting(patience) {
                self.stop.cancel();
            }
            if locked(self.intercom).awaits_report() {
                let has_reported = self.meter.has_reported().await;
                locked(self.intercom).go_on(has_reported);
            }
            if !locked(self.intercom).has_hung_up() {
                locked(self.reader).expect_a_turn();
            }
        }
        tokio::time::sleep(LINGER_MAX).await;
        self.dismissal.cancel();
        std::future::pending().await
    }
}
