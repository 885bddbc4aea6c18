//! The briefing and other shared pages: Automerge text that people and agents edit at once.
//!
//! The text lives beside the record, which notes who edited and the version that came of it.

mod document;
mod portable;
mod purge;
mod routes;
mod shelf;
mod text;
mod typing;
mod weight;
mod words;

pub(crate) use document::Document;
use document::{Writing, Written};
pub(crate) use portable::Portable;
pub use purge::{holding, purge};
pub(crate) use routes::routes;
use shared::api::{DocumentEdit, DocumentText, DocumentWrite, OverlapView};
use shared::{Actor, BRIEFING, Refusal, limits};
pub(crate) use shelf::{Shelves, open};
pub(crate) use weight::WeighedChanges;

use crate::engine::CanvasHandle;
use crate::{ApiResult, App};

/// Of one overlap. The first few show that there is something to put right.
const PASSAGES_MAX: usize = 5;

/// A document as it is now, or at a `version`. The briefing exists from the start, empty.
pub async fn read(
    app: &App,
    shelves: &Shelves,
    canvas: &CanvasHandle,
    name: &str,
    version: Option<String>,
) -> ApiResult<DocumentText> {
    let name = existing(canvas, name)?;
    let read = open(shelves, canvas, &name).inspect(app, |text| {
        Ok(match version {
            Some(version) => DocumentText { name, text: text.text_at(&version)?, version },
            None => DocumentText { name, text: text.text(), version: text.version() },
        })
    });
    read.await
}

/// Appends, or with a `base` merges the difference from that version.
pub async fn write(
    app: &App,
    shelves: &Shelves,
    canvas: &CanvasHandle,
    actor: Actor,
    name: &str,
    write: DocumentWrite,
) -> ApiResult<Written> {
    let DocumentWrite { text, base, request } = write;
    limits::document_name(name)?;
    limits::fits("text", &text, limits::DOCUMENT_BYTES)?;
    // A browser's text field has no carriage returns, and its positions must be the document's.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let request = request.map(|request| format!("{} {request}", actor.credential));
    let writing = match base.filter(|base| !base.trim().is_empty()) {
        Some(base) => Writing::Rewrite { base: base.trim().to_owned(), text },
        None => Writing::Append(text),
    };
    open(shelves, canvas, name.trim()).write(app, canvas, actor, request, writing).await
}

/// The latest first.
pub async fn history(
    app: &App,
    shelves: &Shelves,
    canvas: &CanvasHandle,
    name: &str,
    count: usize,
) -> ApiResult<Vec<DocumentEdit>> {
    let key = open(shelves, canvas, name.trim()).key.clone();
    app.store.read(move |store| store.document_history(&key, count)).await
}

/// Goes back to a version by a new edit, so that nothing leaves the history.
pub async fn restore(
    app: &App,
    shelves: &Shelves,
    canvas: &CanvasHandle,
    actor: Actor,
    name: &str,
    version: String,
) -> ApiResult<String> {
    let document = open(shelves, canvas, &existing(canvas, name)?);
    Ok(document.write(app, canvas, actor, None, Writing::Restore(version)).await?.version)
}

/// Those that no person has dismissed, the oldest first.
pub async fn overlaps(app: &App, shelves: &Shelves, canvas: &CanvasHandle, name: &str) -> ApiResult<Vec<OverlapView>> {
    let name = existing(canvas, name)?;
    let flagged = canvas.state().documents.get(&name).map(|stamp| stamp.overlaps.clone()).unwrap_or_default();
    let views = open(shelves, canvas, &name).inspect(app, |text| {
        let views = flagged.into_iter().map(|overlap| {
            let mut passages = text.passages(&overlap).unwrap_or_default();
            passages.truncate(PASSAGES_MAX);
            OverlapView { version: overlap.later, by: overlap.by.to_string(), passages }
        });
        Ok(views.collect())
    });
    views.await
}

fn existing(canvas: &CanvasHandle, name: &str) -> Result<String, Refusal> {
    let name = name.trim();
    if name == BRIEFING || canvas.state().documents.contains_key(name) {
        return Ok(name.to_owned());
    }
    Err(Refusal::not_found("There is no document of that name. Search with the kind `document` to list them."))
}
