//! A worker asks whether a command has passed already, before it runs it.

use axum::Json;
use shared::api::missions::PassQuery;
use shared::{LeaseId, Run};

use crate::ApiResult;
use crate::access::Caller;
use crate::engine::CanvasHandle;
use crate::http::{Param, Query};

pub(super) async fn find(
    canvas: CanvasHandle,
    caller: Caller,
    Param(id): Param<LeaseId>,
    Query(query): Query<PassQuery>,
) -> ApiResult<Json<Option<Run>>> {
    let state = canvas.state();
    let goal = state.goal_of(super::held(&state, &caller, id)?.grant.subject)?;
    Ok(Json(state.pass_for(goal, &query).map(|run| Run::clone(run))))
}
