//! Waiting for the check of what a person's own agent has completed, so that the same reply says how it went.

use std::time::Duration;

use serde_json::{Value, json};
use shared::{Canvas, Message, StateName, TaskId};
use tokio::time::Instant;

use super::call::Call;
use crate::ApiResult;

/// A failure that the rules decide at the last moment is published a little later.
const MARGIN: Duration = Duration::from_millis(500);

/// Brings the reply to a completion up to date. One that no check follows stays as it is.
pub async fn add_outcome(call: &mut Call, id: TaskId, reply: &mut Value) -> ApiResult<()> {
    let mut states = call.canvas.watch();
    let mut state = states.borrow_and_update().clone();
    let Some(check) = state.task(id)?.own_check.clone().filter(|_| reply["state"] == "in_review") else {
        return Ok(());
    };
    let may_run = call.app.bring_worker(&call.canvas).is_some() || !call.canvas.fleet().workers().is_empty();
    let left = Duration::from_millis(u64::try_from(check.until.0 - local::now().0).unwrap_or(0));
    let deadline = Instant::now() + left + MARGIN;
    let is_pending = |state: &Canvas| state.is_being_checked(&state.tasks[&id]);
    while may_run && is_pending(&state) && call.caller.waits_for(&call.app.stopping, &mut states, deadline).await {
        state = states.borrow_and_update().clone();
    }

    let state = call.canvas.state();
    let task = state.task(id)?;
    reply["state"] = json!(task.state.name());
    if let Some(report) = task.check_report() {
        reply["check"] = json!(report);
    }
    let is_new = |message: &Message| !message.of_brief && !message.was_heard_by(check.lease.id);
    let has_message = state.messages_for(id.into()).iter().any(|(_, message)| is_new(message));
    let next = match task.state.name() {
        StateName::Claimed if task.trail.lease == Some(check.lease.id) => {
            // Its heartbeats may have been told meanwhile that the lease had ended.
            call.obtained = Some(check.lease.id);
            reply["lease"] = json!(check.lease.id);
            format!("You still hold {id}. Fix what `check` shows, commit, and call task_complete again.")
        }
        name if name == StateName::Merging || task.awaits_own_check() => format!(
            "Its checks have not all ended yet. Go on with other work: if one fails, {id} returns to the queue with the output, \
             and task_get shows how it went."
        ),
        StateName::Approved if has_message => {
            format!("A person wrote to you meanwhile, so {id} is back in the queue. Claim it again to read that.")
        }
        StateName::Approved => format!("{id} is back in the queue. Claim it again to go on."),
        StateName::NeedsYou => format!("{id} waits for the person. Tell them what `check` says."),
        _ => {
            if let Some(proof) = task.proof() {
                reply["proof"] = proof.state.sentence().into();
            }
            return Ok(());
        }
    };
    reply["next"] = next.into();
    Ok(())
}
