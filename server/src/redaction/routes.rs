use axum::Json;
use axum::extract::State;
use shared::api::{Redaction, RedactionReport, UnsentWork};

use super::{Redactions, fingerprints};
use crate::access::{Allow, Caller};
use crate::engine::CanvasHandle;
use crate::http::{JsonBody, Room, Route};
use crate::{ApiResult, App};

const UNSENT_BYTES_MAX: usize = 16 << 20;

pub fn routes() -> Vec<Route<Redactions>> {
    vec![
        Route::post("/canvases/{canvas}/redactions", Allow::Owner, "Blank every text that holds a secret", redact)
            .body::<Redaction>()
            .reply::<RedactionReport>(),
        Route::post("/canvases/{canvas}/redactions/apply", Allow::Decider, "Blank those secrets in unsent work", apply)
            .body_bytes(UNSENT_BYTES_MAX)
            .body::<UnsentWork>()
            .reply::<UnsentWork>(),
    ]
}

async fn redact(
    State(app): State<App>,
    Room(room): Room<Redactions>,
    caller: Caller,
    canvas: CanvasHandle,
    JsonBody(redaction): JsonBody<Redaction>,
) -> ApiResult<Json<RedactionReport>> {
    // A task of its own, so that it is not left half done when the caller hangs up.
    Ok(Json(tokio::spawn(super::redact(app, room, canvas, caller.actor, redaction)).await??))
}

async fn apply(
    State(app): State<App>,
    canvas: CanvasHandle,
    JsonBody(work): JsonBody<UnsentWork>,
) -> ApiResult<Json<UnsentWork>> {
    Ok(Json(UnsentWork { values: fingerprints::blank(&app, canvas.code(), work.values).await? }))
}
