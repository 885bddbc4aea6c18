//! Bounds on how fast anyone may fail to sign in, and on how much of the writer one agent may take.

use std::collections::HashMap;
use std::hash::Hash;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use shared::{Actor, AgentId, Code, Command, Refusal};

use crate::engine::CanvasHandle;
use crate::locked;

/// Commands of one agent that may wait for the writer at once. Others queue behind no more than these.
const IN_FLIGHT_MAX: usize = 256;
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
    fn new(burst: u32, interval: Duration, message: &'static str) -> Self {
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
pub struct Links(pub Rate<String>);

impl Default for Links {
    fn default() -> Self {
        Self(Rate::new(100, Duration::from_secs(10), "Too many links were made just now. Wait a minute and try again."))
    }
}

type Sender = (Arc<str>, Option<AgentId>);

struct Senders {
    in_flight: Mutex<HashMap<Sender, usize>>,
    /// Writes that a loop could repeat for ever. Claims and completions are never slowed.
    chatter: Rate<(Sender, String)>,
}

impl Default for Senders {
    fn default() -> Self {
        let message = "This agent is writing too fast, as in a loop. Wait a moment, and write less often.";
        Self { in_flight: Mutex::default(), chatter: Rate::new(2_000, Duration::from_millis(50), message) }
    }
}

/// A command's place among its sender's. Dropping it frees the place.
pub struct Turn(Arc<Senders>, Sender);

pub fn take_turn(canvas: &CanvasHandle, actor: &Actor, command: &Command) -> Result<Turn, Refusal> {
    let (senders, sender) = (canvas.part::<Senders>(), (actor.credential.clone(), actor.agent));
    if let Some((about, cost)) = chatter(command).filter(|_| !actor.rights.decides()) {
        senders.chatter.spend((sender.clone(), about), cost)?;
    }
    let mut in_flight = locked(&senders.in_flight);
    let count = in_flight.entry(sender.clone()).or_default();
    if *count >= IN_FLIGHT_MAX {
        let message = format!("This sender has {IN_FLIGHT_MAX} commands in flight. Wait for their answers first.");
        return Err(Refusal::new(Code::RateLimited, message));
    }
    *count += 1;
    drop(in_flight);
    Ok(Turn(senders, sender))
}

/// What a write that a loop could repeat is counted under, and how much it counts: once more for each 4 kB of text.
fn chatter(command: &Command) -> Option<(String, u32)> {
    match command {
        Command::Progress { note: Some(text), .. } | Command::Remember { text, .. } => {
            Some((String::new(), 1 + (text.len() / 4096).min(16) as u32))
        }
        // All of a computer's agents share one credential, and one that keeps connecting must not shut the rest out.
        Command::Connect(connection) if !connection.standing => {
            Some((connection.name.iter().flat_map(|name| name.chars()).take(50).collect(), 1))
        }
        Command::EditDocument { .. } => Some((String::new(), 1)),
        Command::Amend(shared::Amendment { id, .. }) | Command::Release { id, .. } => Some((id.to_string(), 1)),
        _ => None,
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut in_flight = locked(&self.0.in_flight);
        match in_flight.get_mut(&self.1) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(in_flight.remove(&self.1)),
        }
    }
}
