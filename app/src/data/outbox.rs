//! Every command is written to the device first, then sent in order, and forgotten only once the server has answered.
//!
//! It lives in `localStorage`, whose writes are done when they return: closing the tab right after a tap loses nothing.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use futures::channel::oneshot;
use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::api::lean;
use shared::{Code, Refusal};

use super::decision::Decision;
use super::http::{self, Error, Reply};

const PREFIX: &str = "tandem.outbox.";
const RETRY_DELAY: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq)]
pub enum Sent {
    Done(Reply),
    /// The server cannot be reached. The command waits in the outbox.
    Queued,
}

type Answer = Result<Sent, Error>;

thread_local! {
    static DECISIONS: ArcRwSignal<Vec<Decision>> = {
        window_event_listener(ev::storage, |event| {
            if event.key().is_none_or(|key| key.starts_with(PREFIX)) {
                DECISIONS.with(|decisions| decisions.set(stored()));
            }
        });
        ArcRwSignal::new(stored())
    };
    /// Whoever still waits for a decision's first answer, by its id.
    static SENDERS: RefCell<HashMap<String, oneshot::Sender<Answer>>> = RefCell::default();
    static SENDING: Cell<bool> = const { Cell::new(false) };
}

/// Unsent and refused decisions of every canvas, the oldest first.
pub fn with_decisions<T>(read: impl FnOnce(&[Decision]) -> T) -> T {
    DECISIONS.with(Clone::clone).with(|decisions| read(decisions))
}

pub fn submit(decision: Decision, offline: bool) -> impl Future<Output = Answer> {
    let (sender, answer) = oneshot::channel();
    if !offline {
        SENDERS.with_borrow_mut(|senders| senders.insert(decision.id.clone(), sender));
    }
    let id = decision.id.clone();
    let lost = !keep(decision) && offline;
    if lost {
        discard(&id);
    } else if !offline {
        flush();
    }
    async move {
        if lost {
            return Err(
                Refusal::too_large("This browser has no room to keep that. Try again once you are online.").into()
            );
        }
        answer.await.unwrap_or(Ok(Sent::Queued))
    }
}

/// Adds a decision or replaces the one with its id. Returns whether it would survive a reload.
pub fn keep(decision: Decision) -> bool {
    let write = |decision: &Decision| {
        storage()?.set_item(&format!("{PREFIX}{}", decision.id), &serde_json::to_string(decision).ok()?).ok()
    };
    // What was seen is only for showing a change, and is the part that can be large.
    let kept = write(&decision).or_else(|| write(&Decision { seen: Vec::new(), ..decision.clone() }));
    DECISIONS.with(Clone::clone).update(|decisions| match decisions.iter_mut().find(|old| old.id == decision.id) {
        Some(old) => *old = decision,
        None => decisions.push(decision),
    });
    kept.is_some()
}

pub fn discard(id: &str) {
    if let Some(storage) = storage() {
        let _ = storage.remove_item(&format!("{PREFIX}{id}"));
    }
    DECISIONS.with(Clone::clone).update(|decisions| decisions.retain(|decision| decision.id != id));
}

/// Sends what waits, unless that is happening already.
pub fn flush() {
    if SENDING.replace(true) {
        return;
    }
    spawn_local(async {
        let next = || untrack(|| with_decisions(|all| all.iter().find(|decision| decision.refusal.is_none()).cloned()));
        while let Some(decision) = next() {
            if !deliver(decision).await {
                // Dropping a sender tells it that its decision is queued.
                SENDERS.take();
                set_timeout(flush, RETRY_DELAY);
                break;
            }
        }
        SENDING.set(false);
    });
}

/// Whether the server gave its last word on it.
async fn deliver(mut decision: Decision) -> bool {
    if !std::mem::replace(&mut decision.tried, true) {
        keep(decision.clone());
    }
    let answer = http::command(&decision.canvas, &decision.request, &decision.command).await;
    // Until the board shows the outcome, the decision stands in for it.
    if let Ok(answer) = &answer {
        super::store::shows(&decision.canvas, answer.seq).await;
    }
    let sender = SENDERS.with_borrow_mut(|senders| senders.remove(&decision.id)).filter(|sender| !sender.is_canceled());
    match (answer, sender) {
        (Err(Error { code: None | Some(Code::Unauthorized), .. }), _) => return false,
        (answer, Some(sender)) => {
            let _ = sender.send(answer.map(Sent::Done));
            discard(&decision.id);
        }
        (Ok(_), None) => discard(&decision.id),
        (Err(Error { code: Some(Code::Unavailable | Code::RateLimited), .. }), None) => return false,
        (Err(Error { code: Some(code), message }), None) => {
            keep(Decision { refusal: Some(Refusal::new(code, message)), ..decision });
        }
    }
    true
}

fn storage() -> Option<web_sys::Storage> {
    window().local_storage().ok()?
}

fn stored() -> Vec<Decision> {
    let Some(storage) = storage() else { return Vec::new() };
    let keys = (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
    let mut keys: Vec<_> = keys.filter(|key| key.starts_with(PREFIX)).collect();
    keys.sort_unstable();
    keys.iter().filter_map(|key| lean::read(&storage.get_item(key).ok()??)).collect()
}
