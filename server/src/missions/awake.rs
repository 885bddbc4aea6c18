//! Keeps the computer from sleeping while a mission runs.

use local::Awake;
use shared::Canvas;

use crate::engine::CanvasHandle;

/// Keeps the host awake while any worker runs a mission, since that worker needs it to finish.
pub(crate) async fn follow(canvas: CanvasHandle) {
    let has_missions = |state: &Canvas| state.leases.values().any(|lease| lease.grant.worker.is_some());
    let mut states = canvas.follow();
    while states.wait_for(|state| has_missions(state)).await.is_ok() {
        let _awake = Awake::hold();
        let _ = states.wait_for(|state| !has_missions(state)).await;
    }
}
