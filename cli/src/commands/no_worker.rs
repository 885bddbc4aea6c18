//! A goal that is left to workers stands still, with no other sign, while there is none.

use shared::GoalState;
use shared::api::fleet::WorkerView;
use shared::view::GoalView;

use crate::Context;
use crate::client::Canvas;
use crate::output::note;

/// It follows a command that has succeeded, and so cannot fail it.
pub(super) async fn mention(context: &Context, canvas: &Canvas) {
    if context.json || !canvas.get::<Vec<WorkerView>>("/workers").await.is_ok_and(|workers| workers.is_empty()) {
        return;
    }
    if let Some(goal) = canvas.goals().await.unwrap_or_default().iter().find(|goal| waits_for_worker(goal)) {
        note(format!("No worker is connected, and {} waits for one. `tandem start --workers 1` starts one.", goal.id));
    }
}

fn waits_for_worker(goal: &GoalView) -> bool {
    let has_work = goal.counts.approved + goal.counts.in_review + goal.counts.merging > 0;
    goal.state == GoalState::Open && goal.paused.is_none() && (goal.planning || goal.running && has_work)
}
