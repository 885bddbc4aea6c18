//! A running mission's standing request for what a person says to it.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use shared::LeaseId;
use shared::api::missions::Relay;
use tokio::time::Instant;

use crate::access::Caller;
use crate::engine::CanvasHandle;
use crate::http::Param;
use crate::{ApiResult, App};

/// Short enough for a proxy's patience.
const WAIT: Duration = Duration::from_secs(25);

/// Answers once messages wait, and changes nothing: the worker takes them with `Listen`.
pub(super) async fn wait(
    State(app): State<App>,
    canvas: CanvasHandle,
    caller: Caller,
    Param(id): Param<LeaseId>,
) -> ApiResult<Json<Vec<Relay>>> {
    let (mut commits, deadline) = (canvas.watch(), Instant::now() + WAIT);
    loop {
        let state = commits.borrow_and_update().clone();
        let lease = super::held(&state, &caller, id)?;
        let waiting: Vec<Relay> = state.waiting_for(&lease).into_iter().map(Relay::from).collect();
        if !waiting.is_empty() {
            return Ok(Json(waiting));
        }
        if !caller.waits_for(&app.stopping, &mut commits, deadline).await {
            return if app.stopping.is_cancelled() { Err(crate::ApiError::stopping()) } else { Ok(Json(waiting)) };
        }
    }
}
