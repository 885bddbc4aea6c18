//! A mission's readable log: appended by its worker in numbered batches, and read while it grows.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use local::terminal::without_escapes;
use shared::LeaseId;
use shared::api::missions::{LogLines, LogQuery};

use super::Missions;
use crate::access::Caller;
use crate::engine::CanvasHandle;
use crate::http::{JsonBody, Param, Query, Room};
use crate::store::StoredLog;
use crate::{ApiResult, App};

/// Short enough for a proxy's patience.
const WAIT: Duration = Duration::from_secs(25);

pub(super) async fn append(
    State(app): State<App>,
    Room(missions): Room<Missions>,
    canvas: CanvasHandle,
    caller: Caller,
    Param(lease): Param<LeaseId>,
    JsonBody(batch): JsonBody<LogLines>,
) -> ApiResult<Json<()>> {
    super::once_held(&canvas.state(), &caller, lease)?;
    let plain = |line: &String| without_escapes(line).replace(|c: char| c.is_control() && c != '\t', "");
    app.store.append_log(canvas.code(), lease, batch.from, batch.lines.iter().map(plain).collect()).await?;
    missions.appended.of(&canvas).send_replace(());
    Ok(Json(()))
}

pub(super) async fn read(
    State(app): State<App>,
    Room(missions): Room<Missions>,
    canvas: CanvasHandle,
    caller: Caller,
    Param(lease): Param<LeaseId>,
    Query(LogQuery { from }): Query<LogQuery>,
) -> ApiResult<Json<LogLines>> {
    let (mut appended, mut commits) = (missions.appended.of(&canvas).subscribe(), canvas.watch());
    let patience = tokio::time::Instant::now() + WAIT;
    loop {
        // Read first, so that a log which is said to have ended is whole.
        let live = canvas.state().leases.contains_key(&lease);
        let lines = match app.store.log(canvas.code(), lease, from).await? {
            StoredLog::Lines(lines) => lines,
            // As its one line, so that whatever shows a log says so.
            StoredLog::Pruned(at) => Vec::from_iter((from == 0).then(|| super::retention::notice("log", lease, at))),
        };
        let page = LogLines { from, lines, live };
        if !live || !page.lines.is_empty() {
            return Ok(Json(page));
        }
        let ended = async { commits.wait_for(|state| !state.leases.contains_key(&lease)).await.map(drop) };
        tokio::select! {
            _ = appended.changed() => {}
            _ = ended => {}
            () = tokio::time::sleep_until(patience) => return Ok(Json(page)),
            () = caller.ended() => return Ok(Json(page)),
            () = app.stopping.cancelled() => return Ok(Json(page)),
        }
    }
}
