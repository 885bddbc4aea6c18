use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::Deserialize;
use shared::DocumentStamp;
use shared::api::{DocumentEdit, DocumentText, DocumentVersion, DocumentWrite, OverlapView};

use super::Shelves;
use crate::access::{Allow, Caller};
use crate::engine::CanvasHandle;
use crate::http::{JsonBody, Param, Query, Room, Route};
use crate::{ApiResult, App};

pub fn routes() -> Vec<Route<Shelves>> {
    const ONE: &str = "/canvases/{canvas}/documents/{name}";
    vec![
        Route::get("/canvases/{canvas}/documents", Allow::Reader, "List the documents, by name", list)
            .reply::<BTreeMap<String, DocumentStamp>>(),
        Route::get(ONE, Allow::Reader, "Read a document", read).query::<At>().reply::<DocumentText>(),
        Route::post(ONE, Allow::Decider, "Append to a document, or merge a rewrite of one version", write)
            .body::<DocumentWrite>()
            .reply::<DocumentVersion>(),
        Route::get(&format!("{ONE}/history"), Allow::Reader, "List who edited a document, the latest first", history)
            .query::<HistoryLength>()
            .reply::<Vec<DocumentEdit>>(),
        Route::get(&format!("{ONE}/overlaps"), Allow::Reader, "List where edits of a document overlapped", overlaps)
            .reply::<Vec<OverlapView>>(),
        Route::post(&format!("{ONE}/restore"), Allow::Decider, "Bring back a version of a document", restore)
            .body::<DocumentVersion>()
            .reply::<DocumentVersion>(),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct At {
    /// By default the latest.
    version: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct HistoryLength {
    /// How many entries to list. By default 500.
    limit: Option<usize>,
}

async fn list(canvas: CanvasHandle) -> Json<BTreeMap<String, DocumentStamp>> {
    Json(canvas.state().documents.clone().into_iter().collect())
}

async fn read(
    State(app): State<App>,
    Room(shelves): Room<Shelves>,
    canvas: CanvasHandle,
    Param(name): Param<String>,
    Query(at): Query<At>,
) -> ApiResult<Json<DocumentText>> {
    super::read(&app, &shelves, &canvas, &name, at.version).await.map(Json)
}

async fn write(
    State(app): State<App>,
    Room(shelves): Room<Shelves>,
    caller: Caller,
    canvas: CanvasHandle,
    Param(name): Param<String>,
    JsonBody(write): JsonBody<DocumentWrite>,
) -> ApiResult<Json<DocumentVersion>> {
    Ok(Json(DocumentVersion {
        version: super::write(&app, &shelves, &canvas, caller.actor, &name, write).await?.version,
    }))
}

async fn history(
    State(app): State<App>,
    Room(shelves): Room<Shelves>,
    canvas: CanvasHandle,
    Param(name): Param<String>,
    Query(length): Query<HistoryLength>,
) -> ApiResult<Json<Vec<DocumentEdit>>> {
    super::history(&app, &shelves, &canvas, &name, length.limit.unwrap_or(500)).await.map(Json)
}

async fn overlaps(
    State(app): State<App>,
    Room(shelves): Room<Shelves>,
    canvas: CanvasHandle,
    Param(name): Param<String>,
) -> ApiResult<Json<Vec<OverlapView>>> {
    super::overlaps(&app, &shelves, &canvas, &name).await.map(Json)
}

async fn restore(
    State(app): State<App>,
    Room(shelves): Room<Shelves>,
    caller: Caller,
    canvas: CanvasHandle,
    Param(name): Param<String>,
    JsonBody(old): JsonBody<DocumentVersion>,
) -> ApiResult<Json<DocumentVersion>> {
    Ok(Json(DocumentVersion {
        version: super::restore(&app, &shelves, &canvas, caller.actor, &name, old.version).await?,
    }))
}
