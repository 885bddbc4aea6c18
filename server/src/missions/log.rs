//! A mission's readable log: appended by its worker in numbered batches, and read while it grows.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use local::terminal::without_escapes;
use rusqlite::Connection;
use shared::api::missions::{LOG_BYTES, LogLines, LogQuery};
use shared::{LeaseId, Refusal};

use super::Missions;
use crate::access::Caller;
use crate::engine::CanvasHandle;
use crate::http::{JsonBody, Param, Query, Room};
use crate::store::blobs;
use crate::store::papers::{self, log_kind as kind};
use crate::{ApiResult, App};

/// Short enough for a proxy's patience.
const WAIT: Duration = Duration::from_secs(25);

/// A batch is stored under the number of lines and bytes that the log has with it, so that keys sort in order.
struct Extent {
    lines: u64,
    bytes: usize,
}

impl Extent {
    fn key(&self) -> String {
        format!("{:010}-{}", self.lines, self.bytes)
    }

    fn of(key: &str) -> Option<Self> {
        let (lines, bytes) = key.split_once('-')?;
        Some(Self { lines: lines.parse().ok()?, bytes: bytes.parse().ok()? })
    }
}

pub(super) async fn append(
    State(app): State<App>,
    Room(missions): Room<Missions>,
    canvas: CanvasHandle,
    caller: Caller,
    Param(lease): Param<LeaseId>,
    JsonBody(batch): JsonBody<LogLines>,
) -> ApiResult<Json<()>> {
    super::once_held(&canvas.state(), &caller, lease)?;
    let code = canvas.code().to_owned();
    app.store.write(move |db| store(db, &code, lease, &batch)).await?;
    missions.appended.of(&canvas).send_replace(());
    Ok(Json(()))
}

fn store(db: &Connection, canvas: &str, lease: LeaseId, batch: &LogLines) -> ApiResult<()> {
    let last = blobs::keys(db, canvas, &kind(lease))?.last().and_then(|key| Extent::of(key));
    let Extent { lines, bytes } = last.unwrap_or(Extent { lines: 0, bytes: 0 });
    let fresh = batch.lines.iter().skip(lines.saturating_sub(batch.from) as usize);
    let plain = |line: &String| without_escapes(line).replace(|c: char| c.is_control() && c != '\t', "");
    let fresh: Vec<String> = fresh.map(plain).collect();
    let text = fresh.join("\n");
    let extent = Extent { lines: lines + fresh.len() as u64, bytes: bytes + text.len() + 1 };
    if extent.bytes > LOG_BYTES {
        return Err(Refusal::too_large("This mission's log is full. Send no more of it.").into());
    }
    if fresh.is_empty() { Ok(()) } else { blobs::put(db, canvas, &kind(lease), &extent.key(), text.as_bytes()) }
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
        let (live, code) = (canvas.state().leases.contains_key(&lease), canvas.code().to_owned());
        let page = LogLines { from, lines: app.store.read(move |db| load(db, &code, lease, from)).await?, live };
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

fn load(db: &Connection, canvas: &str, lease: LeaseId, from: u64) -> ApiResult<Vec<String>> {
    if let Some(at) = papers::pruned_at(db, canvas, lease)? {
        // As its one line, so that whatever shows a log says so.
        return Ok(Vec::from_iter((from == 0).then(|| super::retention::notice("log", lease, at))));
    }
    let mut lines = Vec::new();
    for key in blobs::keys(db, canvas, &kind(lease))? {
        let Some(wanted) = Extent::of(&key).and_then(|extent| extent.lines.checked_sub(from)).filter(|n| *n > 0) else {
            continue;
        };
        let text = blobs::get(db, canvas, &kind(lease), &key)?.unwrap_or_default();
        let batch: Vec<String> = String::from_utf8_lossy(&text).split('\n').map(str::to_owned).collect();
        let seen = batch.len().saturating_sub(wanted as usize);
        lines.extend(batch.into_iter().skip(seen));
    }
    Ok(lines)
}
