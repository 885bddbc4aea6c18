//! Hands a person's messages to an agent inside the reply to whatever it called.

use serde_json::{Value, json};
use shared::api::CommandRequest;
use shared::{Canvas, Command, Lease, LeaseId, MessageId, Refusal, Reply, Rights, Subject};

use super::Transport;
use super::call::Call;
use crate::ApiResult;
use crate::engine::Answered;

/// An agent stops reading after these. The rules refuse them, or repeat the step, for a message that they missed.
const REPORTS: [&str; 4] = ["task_complete", "task_release", "review_submit", "plan_propose"];

/// Adds `messages` to a tool's result. If that fails they go on waiting, and the result stands.
pub(super) async fn attach(call: &Call, tool: &str, transport: Transport, result: &mut Value) {
    let state = call.canvas.peek();
    let is_read = !call.sent.aside && !REPORTS.contains(&tool) && result.is_object();
    let Some(lease) = is_read.then(|| listener(call, &state, transport)).flatten() else { return };
    let Ok(Some(ids)) = take(call, &state, lease).await else { return };
    let state = call.canvas.state();
    let taken = state.messages_for(lease.grant.subject).into_iter().filter(|(_, message)| ids.contains(&message.id));
    let messages: Vec<Value> = taken.map(|(_, message)| json!({ "from": message.by, "text": message.text })).collect();
    if !messages.is_empty() {
        result["messages"] = messages.into();
        if call.obtained.is_none() && call.subject().ok() != Some(lease.grant.subject) {
            result["messages_about"] = json!(lease.grant.subject);
        }
    }
}

/// The lease whose holder is sure to read this reply.
fn listener<'a>(call: &Call, state: &'a Canvas, transport: Transport) -> Option<&'a Lease> {
    let held = held(call, state).ok()?;
    let named = call.arguments.get::<Subject>("id").ok().flatten();
    let is_meant = |lease: &&Lease| match call.obtained {
        Some(obtained) => lease.grant.id == obtained,
        None => Some(lease.grant.subject) == named,
    };
    // Where several share a connection the caller may be another, and `tandem` sends its own look-ups with no id.
    let is_holder = !call.sent.shared && (call.sent.request.is_some() || transport == Transport::Direct);
    match held[..] {
        [only] if is_holder || matches!(call.caller.rights(), Rights::Mission(_)) => Some(only),
        _ => held.into_iter().find(is_meant),
    }
}

fn held<'a>(call: &Call, state: &'a Canvas) -> Result<Vec<&'a Lease>, Refusal> {
    let actor = call.actor()?;
    let ids: Vec<LeaseId> = state.leases_of(&actor).map(|lease| lease.grant.id).collect();
    Ok(ids.iter().map(|id| &*state.leases[id]).collect())
}

/// A retry of the call is given what its lost reply carried.
async fn take(call: &Call, state: &Canvas, lease: &Lease) -> ApiResult<Option<Vec<MessageId>>> {
    let (id, request) = (lease.grant.id, call.request_for("messages"));
    let answered = if !state.waiting_for(lease).is_empty() {
        Some(send(call, Command::Listen { lease: id, through: None }, request).await?)
    } else if state.messages_for(lease.grant.subject).iter().any(|(_, message)| message.was_heard_by(id)) {
        call.canvas.first_answer(&call.app.store, &call.actor()?, request.as_deref()).await?.transpose()?
    } else {
        None
    };
    Ok(match answered.map(|answered| answered.reply) {
        Some(Reply::Messages { messages }) => Some(messages),
        _ => None,
    })
}

/// Records the `reply` of a call, if it has one.
pub(super) async fn respond(call: &Call) -> ApiResult<()> {
    let Some(text) = call.arguments.get::<shared::Text>("reply")?.filter(|text| !text.is_blank()) else {
        return Ok(());
    };
    let (state, subject) = (call.canvas.state(), call.subject()?);
    let own = held(call, &state)?.into_iter().find(|lease| lease.grant.subject == subject).map(|lease| lease.grant.id);
    let lease = call.arguments.get("lease")?.or(own).ok_or_else(|| {
        Refusal::new(shared::Code::LeaseLost, format!("You do not hold {subject}, so you cannot `reply` on it."))
    })?;
    send(call, Command::Respond { lease, text }, call.request_for("reply")).await.map(drop)
}

async fn send(call: &Call, command: Command, request: Option<String>) -> ApiResult<Answered> {
    call.send(CommandRequest { command, request, agent: call.actor()?.agent }).await
}
