//! Bounds on how fast anyone may fail to sign in, or make links that sign in.

use std::collections::HashMap;
use std::hash::Hash;
use std::net::IpAddr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use local::locked;
use shared::{Code, Refusal};

const KEYS_KEPT: usize = 10_000;

/// Allows each key a burst, and then a steady rate.
pub struct Rate<K> {
    burst: u32,
    interval: Duration,
    message: &'static str,
    /// When each key will have its whole burst back.
    rested_at: Mutex<HashMap<K, Instant>>,
}

impl<K: Hash + Eq> Rate<K> {
    pub fn new(burst: u32, interval: Duration, message: &'static str) -> Self {
        Self { burst, interval, message, rested_at: Mutex::default() }
    }

    fn room(&self, rested_at: Option<&Instant>, now: Instant) -> Result<(), Refusal> {
        let owed = rested_at.map(|at| at.saturating_duration_since(now)).unwrap_or_default();
        if owed > self.interval * (self.burst - 1) {
            Err(Refusal::new(Code::RateLimited, self.message))
        } else {
            Ok(())
        }
    }

    pub fn check(&self, key: &K) -> Result<(), Refusal> {
        self.room(locked(&self.rested_at).get(key), Instant::now())
    }

    pub fn spend(&self, key: K, cost: u32) -> Result<(), Refusal> {
        let (mut rested_at, now) = (locked(&self.rested_at), Instant::now());
        self.room(rested_at.get(&key), now)?;
        if rested_at.len() >= KEYS_KEPT {
            rested_at.retain(|_, at| *at > now);
        }
        let at = rested_at.entry(key).or_insert(now);
        *at = (*at).max(now) + self.interval * cost;
        Ok(())
    }
}

/// Failed sign-ins, by the address that they came from.
pub struct Failures {
    pub tokens: Rate<Option<IpAddr>>,
    pub codes: Rate<Option<IpAddr>>,
}

impl Default for Failures {
    fn default() -> Self {
        let rate = || Rate::new(20, Duration::from_secs(3), "Too many failed sign-ins. Wait a minute and try again.");
        Self { tokens: rate(), codes: rate() }
    }
}

/// Single-use links, by whom they are for.
pub struct LinkRate(pub Rate<String>);

impl Default for LinkRate {
    fn default() -> Self {
        Self(Rate::new(100, Duration::from_secs(10), "Too many links were made just now. Wait a minute and try again."))
    }
}
