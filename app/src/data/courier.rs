//! Every command is written to the outbox first, then sent in order, and forgotten only once the server has answered.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::channel::oneshot;
use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::api::Renewal;
use shared::{Code, Refusal, TaskId};

use super::decision::{Decision, GATE, Withdrawn};
use super::http::{self, Error, Reply};
use super::live;
use super::outbox::{blank, change, discard, keep, unsent};
use super::unique_id::unique_id;

const RETRY_DELAY: Duration = Duration::from_secs(5);
const TOO_LATE: &str = "It had reached Tandem before you withdrew it, and has been carried out.";
const STARTED: &str = "It had reached Tandem before you withdrew it. Its approvals are taken back where they can be, \
    but the goal was handed to the workers: pause it to stop them.";

#[derive(Clone, Debug, PartialEq)]
pub enum Sent {
    Done(Reply),
    /// The server cannot be reached. The command waits in the outbox.
    Queued,
}

type Answer = Result<Sent, Error>;

thread_local! {
    /// Whoever still waits for a decision's first answer, by its id.
    static SENDERS: RefCell<HashMap<String, oneshot::Sender<Answer>>> = RefCell::default();
    /// Fires when senders stop waiting.
    static QUEUED: ArcTrigger = ArcTrigger::new();
    static SENDING: Cell<bool> = const { Cell::new(false) };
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

/// It had to wait, as against being on its way with its sender looking on. A tracked read.
pub fn is_queued(decision: &Decision) -> bool {
    QUEUED.with(Track::track);
    !SENDERS.with_borrow(|senders| senders.contains_key(&decision.id))
}

/// Tells every sender that its decision is queued, by dropping it.
pub fn stop_waiting() {
    if !SENDERS.take().is_empty() {
        QUEUED.with(Notify::notify);
    }
}

/// Takes back an unsent decision, or its part about one task.
pub fn withdraw(id: &str, task: Option<TaskId>) {
    let marked = change(id, |decision| match (&mut decision.withdrawn, task) {
        (Some(Withdrawn::Whole), _) => {}
        (Some(Withdrawn::Tasks(gone)), Some(task)) => gone.push(task),
        (withdrawn, task) => *withdrawn = Some(task.map_or(Withdrawn::Whole, |task| Withdrawn::Tasks(vec![task]))),
    });
    let Some(decision) = marked else { return };
    return_followers(&decision, "was withdrawn");
    // Its reason travels as a second rejection, which would reject the task all the same.
    for later in followers(&decision).filter(|later| decision.kind() == "reject" && later.kind() == "reject") {
        let own = decision.tasks.iter().filter(|id| !decision.stands_for(**id) && later.stands_for(**id));
        own.for_each(|task| withdraw(&later.id, Some(*task)));
    }
    http::abandon(&decision.request);
    if decision.tried { flush() } else { replace(id, decision.remainder()) }
}

/// Sends what waits, unless that is happening already.
pub fn flush() {
    if SENDING.replace(true) {
        return;
    }
    spawn_local(async {
        let next = || untrack(unsent).into_iter().next();
        let mut blanked = Vec::new();
        while let Some(decision) = next() {
            let has_waited = untrack(|| is_queued(&decision));
            let goes_on = if has_waited && !blanked.contains(&decision.canvas) {
                blanked.push(decision.canvas.clone());
                blank(&decision.canvas).await.is_some()
            } else if decision.withdrawn.is_some() {
                call_off(&decision).await
            } else {
                deliver(&decision).await
            };
            if !goes_on {
                stop_waiting();
                set_timeout(flush, RETRY_DELAY);
                break;
            }
        }
        SENDING.set(false);
    });
}

/// Whether the server gave its last word on it.
async fn deliver(decision: &Decision) -> bool {
    change(&decision.id, |decision| decision.tried = true);
    let answer = http::command(&decision.canvas, &decision.request, &decision.command).await;
    if let Ok(reply) = &answer {
        follow_up(decision, reply).await;
    }
    if answer.as_ref().is_err_and(|error| matches!(error.code, None | Some(Code::Unauthorized))) {
        return false;
    }
    let sender = SENDERS.with_borrow_mut(|senders| senders.remove(&decision.id)).filter(|sender| !sender.is_canceled());
    // It may have been withdrawn while it was on its way. Calling it off then finds out the same.
    let is_withdrawn = change(&decision.id, |_| ()).is_some_and(|now| now.withdrawn.is_some());
    match (answer, sender) {
        _ if is_withdrawn => {}
        (answer, Some(sender)) => {
            if answer.is_err() {
                return_followers(decision, "was not applied");
            }
            let _ = sender.send(answer.map(Sent::Done));
            discard(&decision.id);
        }
        (Ok(reply), None) if decision.kind() == "undo" && !reply.warnings.is_empty() => {
            let said: Vec<String> = reply.summary.into_iter().chain(reply.warnings).collect();
            change(&decision.id, |decision| decision.refusal = Some(Refusal::conflict(said.join(" "))));
        }
        (Ok(_), None) => discard(&decision.id),
        (Err(error), None) => return refuse(decision, error),
    }
    true
}

/// For a withdrawn decision that may have arrived. Returns whether the server gave its last word on it.
async fn call_off(decision: &Decision) -> bool {
    let reply = match http::call_off(&decision.canvas, &decision.request).await {
        Ok(reply) => reply,
        Err(error) => return refuse(decision, error),
    };
    if let Some(reply) = &reply {
        follow_up(decision, reply).await;
    }
    // Another tab may have seen to it, or more of it may have been withdrawn.
    let Some(now) = change(&decision.id, |_| ()).filter(|now| now.request == decision.request) else { return true };
    let Some(reply) = reply else {
        replace(&now.id, now.remainder());
        return true;
    };
    if now.withdrawn == Some(Withdrawn::Whole) && !now.command["run"].is_null() {
        keep(Decision { id: unique_id(), refusal: Some(Refusal::conflict(STARTED)), ..now.clone() });
    }
    match untrack(|| now.reversal(&live::at(live::place_of(&now.canvas)).views, &reply.renewed)) {
        // Such as a rejection's reason, which the undo that follows takes with it.
        None if GATE.contains(&now.kind()) => discard(&now.id),
        None => _ = keep(Decision { refusal: Some(Refusal::conflict(TOO_LATE)), ..now }),
        reversal => replace(&now.id, reversal),
    }
    true
}

/// Until the board shows a decision's outcome, it stands in for that, and more may be decided on top of it.
async fn follow_up(decision: &Decision, Reply { seq, renewed, .. }: &Reply) {
    live::at(live::place_of(&decision.canvas)).shows(*seq).await;
    renew_followers(decision, renewed);
}

/// Whether the error is the server's last word.
fn refuse(decision: &Decision, Error { code, message }: Error) -> bool {
    let is_final = |code: &Code| !matches!(code, Code::Unauthorized | Code::Unavailable | Code::RateLimited);
    let Some(code) = code.filter(is_final) else { return false };
    change(&decision.id, |decision| decision.refusal = Some(Refusal::new(code, message)));
    return_followers(decision, "was not applied");
    true
}

fn replace(id: &str, decision: Option<Decision>) {
    match decision {
        Some(decision) => _ = keep(decision),
        None => discard(id),
    }
}

fn followers(first: &Decision) -> impl Iterator<Item = Arc<Decision>> {
    untrack(unsent)
        .into_iter()
        .filter(|later| later.by == first.by && later.canvas == first.canvas && later.id > first.id)
}

fn renew_followers(first: &Decision, renewed: &[Renewal]) {
    followers(first).for_each(|later| _ = change(&later.id, |later| later.renew(renewed)));
}

/// What was decided about amended words must not be applied to the old ones.
fn return_followers(first: &Decision, fate: &str) {
    let amended = if first.is_amendment() { first.subjects() } else { return };
    let message = format!("It came after “{}”, which {fate}. Read it again, then decide.", first.label());
    let relies = |later: &Arc<Decision>| !later.is_message() && later.concerns().iter().any(|id| amended.contains(id));
    for later in followers(first).filter(relies) {
        let refusal = Refusal::new(Code::TaskChanged, message.clone());
        let sender = SENDERS.with_borrow_mut(|senders| senders.remove(&later.id));
        match sender.is_some_and(|sender| sender.send(Err(refusal.clone().into())).is_ok()) {
            true => discard(&later.id),
            false => _ = change(&later.id, |later| later.refusal = Some(refusal)),
        }
    }
}
