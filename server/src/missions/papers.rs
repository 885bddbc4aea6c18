//! A mission's exact input and its transcript. The event that ends the mission names each by its SHA-256.

use axum::Json;
use axum::extract::State;
use sha2::{Digest, Sha256};
use shared::api::missions::{Kept, PAPER_BYTES, Paper};
use shared::{Canvas, LeaseId, Refusal, Timestamp, limits};

use crate::access::Caller;
use crate::engine::CanvasHandle;
use crate::http::{JsonBody, Param};
use crate::store::{INPUT, TRANSCRIPT};
use crate::{ApiResult, App};

pub(super) async fn keep_input(
    State(app): State<App>,
    canvas: CanvasHandle,
    caller: Caller,
    Param(lease): Param<LeaseId>,
    JsonBody(paper): JsonBody<Paper>,
) -> ApiResult<Json<Kept>> {
    super::held(&canvas.state(), &caller, lease)?;
    keep(&app, &canvas, INPUT, lease, paper).await
}

pub(super) async fn keep_transcript(
    State(app): State<App>,
    canvas: CanvasHandle,
    caller: Caller,
    Param(lease): Param<LeaseId>,
    JsonBody(paper): JsonBody<Paper>,
) -> ApiResult<Json<Kept>> {
    super::once_held(&canvas.state(), &caller, lease)?;
    keep(&app, &canvas, TRANSCRIPT, lease, paper).await
}

pub(super) async fn input(
    State(app): State<App>,
    canvas: CanvasHandle,
    Param(lease): Param<LeaseId>,
) -> ApiResult<Json<Paper>> {
    read(&app, &canvas, INPUT, lease).await
}

pub(super) async fn transcript(
    State(app): State<App>,
    canvas: CanvasHandle,
    Param(lease): Param<LeaseId>,
) -> ApiResult<Json<Paper>> {
    read(&app, &canvas, TRANSCRIPT, lease).await
}

/// A paper is written once. Sending the same one again is a retry.
async fn keep(
    app: &App,
    canvas: &CanvasHandle,
    kind: &'static str,
    lease: LeaseId,
    paper: Paper,
) -> ApiResult<Json<Kept>> {
    limits::fits(kind, &paper.text, PAPER_BYTES)?;
    let sha256 = hex::encode(Sha256::digest(&paper.text));
    let kept = app.store.blob_or_put(canvas.code(), kind, &lease.to_string(), paper.text.clone().into_bytes()).await?;
    if kept != paper.text.as_bytes() {
        return Err(Refusal::conflict(format!("The {kind} of {lease} is kept already, and stays as it is.")).into());
    }
    Ok(Json(Kept { sha256 }))
}

async fn read(app: &App, canvas: &CanvasHandle, kind: &'static str, lease: LeaseId) -> ApiResult<Json<Paper>> {
    let kept = app.store.blob(canvas.code(), kind, &lease.to_string()).await?;
    let pruned_at = if kept.is_none() { app.store.pruned_at(canvas.code(), lease).await? } else { None };
    let missing = || Refusal::not_found(why_missing(&canvas.state(), kind, lease, pruned_at));
    Ok(Json(Paper { text: String::from_utf8_lossy(&kept.ok_or_else(missing)?).into_owned() }))
}

fn why_missing(canvas: &Canvas, kind: &str, lease: LeaseId, pruned_at: Option<Timestamp>) -> String {
    let running = canvas.leases.get(&lease).map(|lease| lease.grant.step);
    let step = running.or_else(|| canvas.past_mission(lease).map(|(_, mission)| mission.step));
    match step.map(|step| step.role().is_some()) {
        None => format!("There is no mission {lease}. Choose one from its task or goal."),
        Some(false) => format!("{lease} launches no model, so it has no {kind}. Read its log."),
        Some(true) if let Some(at) = pruned_at => super::retention::notice(kind, lease, at),
        Some(true) if running.is_none() => {
            format!("No {kind} is kept for {lease}. It ended before it launched a model, or its worker never sent one.")
        }
        Some(true) if kind == TRANSCRIPT => {
            format!("{lease} is still running. Its transcript is kept when it ends; until then, read its log.")
        }
        Some(true) => format!("{lease} is still running, and has not launched its model yet. Try again in a moment."),
    }
}
