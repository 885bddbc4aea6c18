//! The time that leases run on.

use std::time::{Duration, SystemTime};

use tokio::sync::watch;
use tokio::time::Instant;

use super::Calendar;

/// Waking this much later than planned means that the computer slept, and that nobody could send a heartbeat.
const OVERSLEPT: Duration = Duration::from_secs(3);

/// The computer's steady clock, or a test's.
#[derive(Debug, Clone, Default)]
pub enum LeaseClock {
    #[default]
    Running,
    Stopped(StoppedClock),
}

/// Moves only when whoever started the server says so. No request reaches it.
#[derive(Debug, Clone)]
pub struct StoppedClock(watch::Sender<Hands>, Calendar);

#[derive(Debug)]
struct Hands {
    now: Instant,
    /// No alarm rings before the end of the last freeze.
    thawed_at: Instant,
}

impl Default for StoppedClock {
    fn default() -> Self {
        let now = Instant::now();
        Self(watch::Sender::new(Hands { now, thawed_at: now }), Calendar::default())
    }
}

impl StoppedClock {
    pub fn calendar(&self) -> &Calendar {
        &self.1
    }

    pub fn pass(&self, time: Duration) {
        self.0.send_modify(|hands| hands.now += time);
    }

    /// Time passes while the server does not run, as on a computer that sleeps.
    pub fn freeze_for(&self, time: Duration) {
        self.0.send_modify(|hands| *hands = Hands { now: hands.now + time, thawed_at: hands.now + time });
    }
}

/// When a wait ended.
pub(crate) struct Waking {
    pub now: Instant,
    pub overslept: bool,
}

impl LeaseClock {
    pub fn calendar(&self) -> Calendar {
        match self {
            Self::Running => Calendar::default(),
            Self::Stopped(clock) => clock.calendar().clone(),
        }
    }

    pub(crate) fn now(&self) -> Instant {
        match self {
            Self::Running => Instant::now(),
            Self::Stopped(clock) => clock.0.borrow().now,
        }
    }

    /// Waits for the alarm, or for what comes sooner.
    pub(crate) async fn wait(&self, alarm: Instant, sooner: impl Future<Output = ()>) -> Waking {
        let is_late = |woken_at: Instant| woken_at > alarm + OVERSLEPT;
        match self {
            Self::Running => {
                let (started, started_on_wall) = (Instant::now(), SystemTime::now());
                let _ = tokio::time::timeout_at(alarm, sooner).await;
                // The steady clock runs on during a freeze. It stands still during a suspend, which the wall clock shows.
                let now = Instant::now();
                let suspended = started_on_wall.elapsed().is_ok_and(|passed| passed > now - started + OVERSLEPT);
                Waking { now, overslept: is_late(now) || suspended }
            }
            Self::Stopped(clock) => {
                let mut hands = clock.0.subscribe();
                tokio::select! {
                    _ = hands.wait_for(|hands| hands.now >= alarm) => {}
                    () = sooner => {}
                }
                let hands = hands.borrow();
                Waking { now: hands.now, overslept: is_late(hands.thawed_at) }
            }
        }
    }
}
