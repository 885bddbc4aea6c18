//! When each lease runs out. Heartbeats are not events, so deadlines live here and start afresh with the server.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use shared::{Actor, Canvas, Lease, LeaseId, Observation};
use tokio::sync::Notify;
use tokio::time::Instant;

use super::CanvasHandle;
use crate::locked;

/// Waking this much later than planned means that the computer slept, and that nobody could send a heartbeat.
const OVERSLEPT: Duration = Duration::from_secs(3);

pub(super) struct Deadlines {
    default_term: Duration,
    clocks: Mutex<Clocks>,
    sooner: Notify,
}

#[derive(Default)]
struct Clocks {
    leases: HashMap<LeaseId, Clock>,
    /// When the reactor will next look.
    alarm: Option<Instant>,
}

struct Clock {
    term: Duration,
    deadline: Instant,
    /// Its holder's last call or hooked edit.
    active_at: Instant,
}

impl Deadlines {
    pub fn new(default_term: Duration) -> Self {
        Self { default_term, clocks: Mutex::default(), sooner: Notify::new() }
    }

    /// Starts the clocks of new leases and drops those of ended ones.
    pub fn follow(&self, old: &Canvas, new: &Canvas) {
        if old.leases.ptr_eq(&new.leases) {
            return;
        }
        locked(&self.clocks).leases.retain(|id, _| new.leases.contains_key(id));
        // Leases are numbered in order, except across a restore.
        let known = old.leases.get_max().map(|(id, _)| *id).filter(|_| old.epoch == new.epoch);
        new.leases.values().rev().take_while(|lease| Some(lease.grant.id) > known).for_each(|lease| self.start(lease));
    }

    fn start(&self, lease: &Lease) {
        let term = lease.grant.ttl_seconds.map_or(self.default_term, |seconds| Duration::from_secs(seconds.into()));
        let (mut clocks, now) = (locked(&self.clocks), Instant::now());
        clocks.leases.insert(lease.grant.id, Clock { term, deadline: now + term, active_at: now });
        if clocks.alarm.is_none_or(|alarm| now + term < alarm) {
            self.sooner.notify_one();
        }
    }

    fn next(&self) -> Option<Instant> {
        let mut clocks = locked(&self.clocks);
        clocks.alarm = clocks.leases.values().map(|clock| clock.deadline).min();
        clocks.alarm
    }

    fn renew_all(&self) {
        locked(&self.clocks).leases.values_mut().for_each(|clock| clock.deadline = Instant::now() + clock.term);
    }

    /// From here on a heartbeat is told that these are lost.
    fn take_due(&self, now: Instant) -> Vec<LeaseId> {
        locked(&self.clocks).leases.extract_if(|_, clock| clock.deadline <= now).map(|(id, _)| id).collect()
    }

    fn with<T>(&self, lease: LeaseId, change: impl FnOnce(&mut Clock) -> T) -> Option<T> {
        locked(&self.clocks).leases.get_mut(&lease).map(change)
    }
}

impl CanvasHandle {
    /// Gives a lease a fresh term, and says whether this credential still holds it. A session that has been idle
    /// for too long is no longer renewed, so a forgotten terminal lets its task go.
    pub fn heartbeat(&self, actor: &Actor, id: LeaseId) -> bool {
        let state = self.state();
        let Some(lease) = state.leases.get(&id).filter(|lease| lease.holder.credential == actor.credential) else {
            return false;
        };
        let patience = Duration::from_secs(u64::from(state.settings.idle_minutes) * 60);
        let renew = |clock: &mut Clock| {
            if lease.grant.worker.is_some() || clock.active_at.elapsed() < patience {
                clock.deadline = Instant::now() + clock.term;
            }
        };
        self.0.deadlines.with(id, renew).is_some()
    }

    /// Notes that an agent made a call, so that its session does not count as idle.
    pub fn note_activity(&self, actor: &Actor) {
        for lease in self.state().leases_of(actor) {
            self.0.deadlines.with(lease.grant.id, |clock| clock.active_at = Instant::now());
        }
    }

    /// Notes that a lease's holder is at work, as progress or a hooked edit shows, and gives it a fresh term.
    pub fn touch(&self, lease: LeaseId) {
        self.0.deadlines.with(lease, |clock| {
            clock.active_at = Instant::now();
            clock.deadline = clock.active_at + clock.term;
        });
    }

    pub fn time_left(&self, lease: LeaseId) -> Option<Duration> {
        self.0.deadlines.with(lease, |clock| clock.deadline.saturating_duration_since(Instant::now()))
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
        let (started, started_on_wall) = (Instant::now(), SystemTime::now());
        let _ = tokio::time::timeout_at(alarm, deadlines.sooner.notified()).await;
        // The steady clock runs on during a freeze. It stands still during a suspend, which the wall clock shows.
        let now = Instant::now();
        if now > alarm + OVERSLEPT || started_on_wall.elapsed().is_ok_and(|passed| passed > now - started + OVERSLEPT) {
            deadlines.renew_all();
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
