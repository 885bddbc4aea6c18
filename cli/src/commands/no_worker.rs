//! A goal that is left to workers stands still, with no other sign, while there is none.

use std::collections::BTreeSet;

use shared::api::fleet::WorkerView;
use shared::view::GoalView;
use shared::{GoalState, Policy, model};

use crate::Context;
use crate::client::Canvas;
use crate::output::{note, words};

/// It follows a command that has succeeded, and so cannot fail it.
pub(super) async fn mention(context: &Context, canvas: &Canvas) {
    if context.json || !canvas.get::<Vec<WorkerView>>("/workers").await.is_ok_and(|workers| workers.is_empty()) {
        return;
    }
    if let Some(goal) = canvas.goals().await.unwrap_or_default().iter().find(|goal| waits_for_worker(goal)) {
        note(format!("No worker is connected, and {} waits for one. `tandem start --workers 1` starts one.", goal.id));
    }
}

/// Says why a goal that was handed to the workers would wait, which nothing else would tell.
pub(super) async fn warn_if_unserved(canvas: &Canvas, policy: &Policy) -> anyhow::Result<()> {
    let workers: Vec<WorkerView> = canvas.get("/workers").await?;
    let accounts = workers.iter().flat_map(|worker| &worker.status.accounts);
    let offered: BTreeSet<&String> = accounts.flat_map(|account| &account.models).collect();
    if workers.is_empty() {
        note("No worker is connected. Start one with `tandem worker`.");
        return Ok(());
    }
    for (role, wanted) in &policy.models {
        if !offered.iter().any(|model| model::same(model, wanted)) {
            let others = if offered.is_empty() { "no named model".to_owned() } else { words::joined(&offered) };
            note(format!("warning: No connected worker offers {wanted}, so the {role} waits. They offer {others}."));
        }
    }
    Ok(())
}

fn waits_for_worker(goal: &GoalView) -> bool {
    let has_work = goal.counts.approved + goal.counts.in_review + goal.counts.merging > 0;
    goal.state == GoalState::Open && goal.paused.is_none() && (goal.planning || goal.running && has_work)
}
