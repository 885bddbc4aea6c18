//! Bounds how much of the writer one agent may take.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use local::locked;
use shared::{Actor, AgentId, Code, Command, Refusal};

use crate::access::Rate;

/// Commands of one agent that may wait for the writer at once. Others queue behind no more than these.
const IN_FLIGHT_MAX: usize = 256;

type Sender = (Arc<str>, Option<AgentId>);

pub(super) struct Senders {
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

pub(super) fn take(senders: Arc<Senders>, actor: &Actor, command: &Command) -> Result<Turn, Refusal> {
    let sender = (actor.credential.clone(), actor.agent);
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
        Command::Amend(shared::Amendment { id, .. }) => Some((id.to_string(), 1)),
        Command::Release { id, .. } => Some((id.to_string(), 1)),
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
