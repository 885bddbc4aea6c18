//! In and out: other tools' backlogs, a canvas's export, and the whole server's backup.

mod adopt;
mod archive;
mod backlog;
pub mod backup;
mod choices;
mod readable;
pub mod restore;
mod turn;
pub mod whereabouts;

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use futures::StreamExt;
use import::ImportError;
use shared::Refusal;
use shared::api::{
    EXPORT_BYTES, EXPORT_START, ExportFormat, ExportRequest, IMPORT_BYTES, ImportProgress, ImportReport, ImportRequest,
};

use self::turn::{ImportQueue, ImportStep, ImportTurn};
use crate::access::{Allow, Caller};
use crate::commands::Commands;
use crate::engine::CanvasHandle;
use crate::http::{Param, Query, Room, Route};
use crate::{ApiResult, App};

/// A folder's listing comes on top of its files.
const LISTING_BYTES: usize = 8 << 20;
/// An upload that stalls for this long gives up its turn.
const STALL: Duration = Duration::from_secs(30);
/// The most that a body takes while it is read and stored, as a multiple of its size.
const BODY_COPIES: usize = 8;
/// What an import leaves for everything else under a cap on memory.
const SPARE_BYTES: usize = 32 << 20;

pub struct Imports {
    queue: ImportQueue,
    commands: Arc<Commands>,
}

impl Imports {
    pub(crate) fn new(commands: Arc<Commands>) -> Self {
        Self { queue: ImportQueue::default(), commands }
    }
}

pub fn routes() -> Vec<Route<Imports>> {
    vec![
        Route::post("/canvases/{canvas}/import", Allow::Contributor, "Import the file that is the body", import)
            .query::<ImportRequest>()
            .reply::<ImportReport>(),
        Route::get("/canvases/{canvas}/export", Allow::Reader, "Export a canvas", export).query::<ExportRequest>(),
        Route::get(
            "/canvases/{canvas}/export/warnings",
            Allow::Reader,
            "Say what an export as JSON lines leaves out",
            export_warnings,
        )
        .reply::<Vec<String>>(),
        Route::get(
            "/imports/{ticket}",
            Allow::Contributor,
            "Say how far the import with this ticket has come",
            progress,
        )
        .reply::<ImportProgress>(),
        Route::post("/import", Allow::HostOwner, "Restore the canvas whose export is the body", import_canvas)
            .query::<ImportRequest>()
            .reply::<ImportReport>(),
        Route::get("/backup", Allow::HostOwner, "Download a backup of the whole server", backup::download),
    ]
}

async fn import(
    State(app): State<App>,
    Room(imports): Room<Imports>,
    canvas: CanvasHandle,
    caller: Caller,
    Query(request): Query<ImportRequest>,
    body: Body,
) -> ApiResult<Json<ImportReport>> {
    // A task of its own, so that a caller who hangs up does not give up the turn while the memory is still held.
    let imported = tokio::spawn(async move {
        let turn = imports.queue.take(request.ticket.clone()).await;
        let may_restore = Allow::HostOwner.admits(&caller);
        let bytes = receive(body, may_restore, &turn).await?;
        if !is_export(&bytes) {
            return backlog::import(&app, &imports.commands, &turn, (&canvas, &caller), request, bytes).await;
        }
        if !may_restore {
            return Err(
                Refusal::forbidden("This is a whole canvas. Only the owner of this server can import one.").into()
            );
        }
        let repository = canvas.state().repository.as_deref().map(str::to_owned);
        turn.show(ImportStep::Restoring);
        adopt::import(&app, caller.actor, ImportRequest { repository, ..request }, bytes).await
    });
    imported.await?.map(Json)
}

async fn import_canvas(
    State(app): State<App>,
    Room(imports): Room<Imports>,
    caller: Caller,
    Query(request): Query<ImportRequest>,
    body: Body,
) -> ApiResult<Json<ImportReport>> {
    let imported = tokio::spawn(async move {
        let turn = imports.queue.take(request.ticket.clone()).await;
        let bytes = receive(body, true, &turn).await?;
        turn.show(ImportStep::Restoring);
        adopt::import(&app, caller.actor, request, bytes).await
    });
    imported.await?.map(Json)
}

async fn progress(
    State(app): State<App>,
    Room(imports): Room<Imports>,
    Param(ticket): Param<String>,
) -> Json<ImportProgress> {
    Json(imports.queue.progress(&app, &ticket))
}

async fn export_warnings(canvas: CanvasHandle) -> Json<Vec<String>> {
    Json(archive::unmerged_commits(&canvas.state()).into_iter().collect())
}

async fn export(
    State(app): State<App>,
    Room(imports): Room<Imports>,
    canvas: CanvasHandle,
    Query(ExportRequest { format }): Query<ExportRequest>,
) -> ApiResult<impl IntoResponse> {
    let _turn = imports.queue.take(None).await;
    let (code, state) = (canvas.code().to_owned(), canvas.state());
    let written = app.store.read(move |store| {
        Ok(match format {
            ExportFormat::Jsonl => ("application/jsonl", archive::write(&store.reader()?, &code, &state)?),
            ExportFormat::Markdown => ("text/markdown", readable::markdown(&store.reader()?, &code, &state)?.into()),
            ExportFormat::Csv => ("text/csv", readable::csv(&state).into()),
        })
    });
    let (kind, bytes) = written.await?;
    Ok(([(CONTENT_TYPE, format!("{kind}; charset=utf-8"))], bytes))
}

/// Whether a file is Tandem's own export, even after a shell or an editor saved it in another encoding.
pub fn is_export(bytes: &[u8]) -> bool {
    let letters = bytes.iter().take(64).filter(|byte| byte.is_ascii_graphic());
    letters.take(EXPORT_START.len()).eq(EXPORT_START.as_bytes())
}

/// The memory that an import may take now.
fn room() -> usize {
    local::memory::room().map_or(usize::MAX, |room| room.saturating_sub(SPARE_BYTES))
}

async fn receive(body: Body, may_be_export: bool, turn: &ImportTurn<'_>) -> Result<Vec<u8>, Refusal> {
    let (declared, room) = (HttpBody::size_hint(&body).lower() as usize, room());
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    let cut_short = || Refusal::invalid("The upload stopped short. Send it again.");
    while let Some(chunk) = tokio::time::timeout(STALL, chunks.next()).await.map_err(|_| cut_short())? {
        bytes.extend_from_slice(&chunk.map_err(|_| cut_short())?);
        turn.show(ImportStep::Receiving { bytes: bytes.len(), of: declared });
        let is_canvas = may_be_export && is_export(&bytes);
        let (limit, slack) = if is_canvas { (EXPORT_BYTES, 0) } else { (IMPORT_BYTES, LISTING_BYTES) };
        let refusal = if bytes.len() > limit + slack {
            Refusal::too_large(format!("An import holds {} MB at most. Split it.", limit >> 20))
        } else if bytes.len().max(declared) <= room / BODY_COPIES {
            continue;
        } else if is_canvas {
            Refusal::too_large(
                "This export needs more memory than the server may use. Raise its cap, and import it again.",
            )
        } else {
            backlog::refusal(&ImportError::out_of_memory())
        };
        // A client that is cut off while it sends never reads the refusal.
        tokio::spawn(tokio::time::timeout(STALL, chunks.count()));
        return Err(refusal);
    }
    Ok(bytes)
}
