//! When each lease runs out. Heartbeats are not events, so deadlines live here and start afresh with the server.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use local::locked;
use shared::{Actor, Canvas, Lease, LeaseId, Observation};
use tokio::sync::Notify;
use tokio::time::Instant;

use super::clock::Waking;
use super::{CanvasHandle, LeaseClock};

/// How a server times its leases.
#[derive(Clone)]
pub(crate) struct LeaseTiming {
    pub default_term: Duration,
    pub clock: LeaseClock,
}

pub(super) struct Deadlines {
    timing: LeaseTiming,
    timers: Mutex<Timers>,
    sooner: Notify,
}

#[derive(Default)]
struct Timers {
    leases: HashMap<LeaseId, Timer>,
    /// When the reactor will next look.
    alarm: Option<Instant>,
}

struct Timer {
    term: Duration,
    deadline: Instant,
    /// Its holder's last call or hooked edit.
    active_at: Instant,
}

impl Deadlines {
    pub fn new(timing: LeaseTiming) -> Self {
        Self { timing, timers: Mutex::default(), sooner: Notify::new() }
    }

    /// Starts the timers of new leases and drops those of ended ones.
    pub fn follow(&self, old: &Canvas, new: &Canvas) {
        if old.leases.ptr_eq(&new.leases) {
            return;
        }
        locked(&self.timers).leases.retain(|id, _| new.leases.contains_key(id));
        new.leases.values().filter(|lease| lease.seq > old.seq).for_each(|lease| self.start(lease));
    }

    fn start(&self, lease: &Lease) {
        let term =
            lease.grant.ttl_seconds.map_or(self.timing.default_term, |seconds| Duration::from_secs(seconds.into()));
        let (mut timers, now) = (locked(&self.timers), self.timing.clock.now());
        timers.leases.insert(lease.grant.id, Timer { term, deadline: now + term, active_at: now });
        if timers.alarm.is_none_or(|alarm| now + term < alarm) {
            self.sooner.notify_one();
        }
    }

    fn next(&self) -> Option<Instant> {
        let mut timers = locked(&self.timers);
        timers.alarm = timers.leases.values().map(|timer| timer.deadline).min();
        timers.alarm
    }

    fn renew_all(&self, now: Instant) {
        locked(&self.timers).leases.values_mut().for_each(|timer| timer.deadline = now + timer.term);
    }

    /// From here on a heartbeat is told that these are lost.
    fn take_due(&self, now: Instant) -> Vec<LeaseId> {
        locked(&self.timers).leases.extract_if(|_, timer| timer.deadline <= now).map(|(id, _)| id).collect()
    }

    fn with<T>(&self, lease: LeaseId, change: impl FnOnce(&mut Timer, Instant) -> T) -> Option<T> {
        locked(&self.timers).leases.get_mut(&lease).map(|timer| change(timer, self.timing.clock.now()))
    }
}

impl CanvasHandle {
    /// Gives a lease a fresh term, and says whether this credential still holds it. A session that has been idle
    /// for too long is no longer renewed, so a forgotten terminal lets its task go.
    pub fn heartbeat(&self, actor: &Actor, id: LeaseId) -> bool {
        let state = self.peek();
        let Some(lease) = state.leases.get(&id).filter(|lease| lease.holder.credential == actor.credential) else {
            return false;
        };
        let patience = Duration::from_secs(u64::from(state.settings.idle_minutes) * 60);
        let renew = |timer: &mut Timer, now: Instant| {
            if lease.grant.worker.is_some() || now - timer.active_at < patience {
                timer.deadline = now + timer.term;
            }
        };
        self.0.deadlines.with(id, renew).is_some()
    }

    /// Notes that an agent made a call, so that its session does not count as idle.
    pub fn note_activity(&self, actor: &Actor) {
        for lease in self.peek().leases_of(actor) {
            self.0.deadlines.with(lease.grant.id, |timer, now| timer.active_at = now);
        }
    }

    /// Notes that a lease's holder is at work, as progress or a hooked edit shows, and gives it a fresh term.
    pub fn touch(&self, lease: LeaseId) {
        self.0.deadlines.with(lease, |timer, now| (timer.active_at, timer.deadline) = (now, now + timer.term));
    }

    pub fn time_left(&self, lease: LeaseId) -> Option<Duration> {
        self.0.deadlines.with(lease, |timer, now| timer.deadline.saturating_duration_since(now))
    }
}

/// Ends leases as they run out. With none open it never wakes.
pub async fn expire_leases(canvas: CanvasHandle) {
    let deadlines = &canvas.0.deadlines;
    loop {
        let Some(alarm) = deadlines.next() else {
            deadlines.sooner.notified().await;
            continue;
        };
        let Waking { now, overslept } = deadlines.timing.clock.wait(alarm, deadlines.sooner.notified()).await;
        if overslept {
            deadlines.renew_all(now);
        }
        let expire = async |lease| (lease, canvas.observe(Observation::Expired { lease }).await);
        for (id, _) in futures::future::join_all(deadlines.take_due(now).into_iter().map(expire)).await {
            // Still open means that nothing can be stored just now, so its holder could not have finished either.
            if let Some(lease) = canvas.state().leases.get(&id) {
                deadlines.start(lease);
            }
        }
    }
}
