//! The briefing and other shared pages: Automerge text that people and agents edit at once.
//!
//! The text lives beside the record, which notes who edited and the version that came of it.

mod document;
mod portable;
mod purge;
mod routes;
mod shelf;
mod text;
mod weight;

pub(crate) use document::Document;
pub(crate) use portable::Portable;
pub use purge::{holding, purge};
pub(crate) use routes::routes;
use shared::api::{DocumentEdit, DocumentText, DocumentWrite};
use shared::{Actor, BRIEFING, Refusal, limits};
pub(crate) use shelf::open;

use crate::engine::CanvasHandle;
use crate::{ApiResult, App, store};

const HISTORY_MAX: u32 = 500;

/// A document as it is now, or at a `version`. The briefing exists from the start, empty.
pub async fn read(app: &App, canvas: &CanvasHandle, name: &str, version: Option<String>) -> ApiResult<DocumentText> {
    let name = existing(canvas, name)?;
    let read = open(canvas, &name).inspect(app, |text| {
        Ok(match version {
            Some(version) => DocumentText { name, text: text.text_at(&version)?, version },
            None => DocumentText { name, text: text.text(), version: text.version() },
        })
    });
    read.await
}

/// Appends, or with a `base` merges the difference from that version. Returns the version to pass as the next `base`.
pub async fn write(
    app: &App,
    canvas: &CanvasHandle,
    actor: Actor,
    name: &str,
    write: DocumentWrite,
) -> ApiResult<String> {
    let DocumentWrite { text, base, request } = write;
    limits::document_name(name)?;
    limits::fits("text", &text, limits::DOCUMENT_BYTES)?;
    // A browser's text field has no carriage returns, and its positions must be the document's.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let request = request.map(|request| format!("{} {request}", actor.credential));
    let edit = move |document: &mut text::SharedText| match base.filter(|base| !base.trim().is_empty()) {
        Some(base) => document.rewrite(&base, &text),
        None => document.append(&text),
    };
    open(canvas, name.trim()).write(app, canvas, actor, request, edit).await
}

/// The latest first.
pub async fn history(app: &App, canvas: &CanvasHandle, name: &str) -> ApiResult<Vec<DocumentEdit>> {
    let key = open(canvas, name.trim()).key.clone();
    app.store.read(move |db| store::documents::edits(db, &key, HISTORY_MAX)).await
}

/// Goes back to a version by a new edit, so that nothing leaves the history.
pub async fn restore(app: &App, canvas: &CanvasHandle, actor: Actor, name: &str, version: String) -> ApiResult<String> {
    let edit =
        move |document: &mut text::SharedText| document.rewrite(&document.version(), &document.text_at(&version)?);
    open(canvas, &existing(canvas, name)?).write(app, canvas, actor, None, edit).await
}

fn existing(canvas: &CanvasHandle, name: &str) -> Result<String, Refusal> {
    let name = name.trim();
    if name == BRIEFING || canvas.state().documents.contains_key(name) {
        return Ok(name.to_owned());
    }
    Err(Refusal::not_found("There is no document of that name. Search with the kind `document` to list them."))
}
