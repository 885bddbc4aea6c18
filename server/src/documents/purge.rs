//! Taking text out of a document's history, which Automerge itself never does.
//!
//! Chosen versions are written afresh into a document that shares no change with the old one. A browser's older copy
//! can then add nothing to it, and is replaced on its next connection.

use shared::api::DocumentEdit;
use shared::record::REDACTED;

use super::document::OpenDocument;
use super::text::SharedText;
use super::{Shelves, open};
use crate::engine::CanvasHandle;
use crate::store::{DocumentKey, WholeDocument};
use crate::{ApiResult, App};

const VERSIONS_KEPT: usize = 200;
/// Automerge keeps every character ever typed. Past this many the history is thinned, to well under it.
const OPERATIONS_MAX: u64 = 4_000_000;
const OPERATIONS_KEPT: u64 = 2_500_000;

/// The names of the documents that hold `secret`, now or in their history.
pub async fn holding(app: &App, shelves: &Shelves, canvas: &CanvasHandle, secret: &str) -> ApiResult<Vec<String>> {
    let code = canvas.code().to_owned();
    let mut found = Vec::new();
    for name in app.store.read(move |store| store.reader()?.document_names(&code)).await? {
        let secret = secret.to_owned();
        let holds = open(shelves, canvas, &name).with(app, move |document, app, loaded| {
            // A secret that was pasted is whole in what was written. One that was pieced together is whole in a version.
            let entries = app.store.document_history(&document.key, usize::MAX)?;
            let (read, kept) = (loaded.text.reader(), entries.iter());
            let kept = kept.flat_map(|entry| entry.corrections.iter().chain([&entry.version]));
            let mut versions = kept.filter_map(|version| read(version).ok());
            Ok(loaded.text.ever_written().contains(&secret) || versions.any(|text| text.contains(&secret)))
        });
        found.extend(holds.await?.then_some(name));
    }
    Ok(found)
}

/// Blanks `secret` in these documents, their histories and their search entries.
pub async fn purge(
    app: &App,
    shelves: &Shelves,
    canvas: &CanvasHandle,
    names: &[String],
    secret: &str,
) -> ApiResult<()> {
    for name in names {
        let secret = secret.to_owned();
        let purge = open(shelves, canvas, name).with(app, move |document, app, loaded| {
            start_over(app, &document.key, loaded, |text| text.replace(&secret, REDACTED))
        });
        purge.await?;
    }
    Ok(())
}

pub(super) fn thin_if_long(app: &App, key: &DocumentKey, loaded: &mut OpenDocument) -> ApiResult<()> {
    if loaded.text.operations() > OPERATIONS_MAX { start_over(app, key, loaded, str::to_owned) } else { Ok(()) }
}

/// Replaces a document by as many of its versions as fit, each passed through `clean`.
fn start_over(
    app: &App,
    key: &DocumentKey,
    loaded: &mut OpenDocument,
    clean: impl Fn(&str) -> String,
) -> ApiResult<()> {
    let mut all = app.store.document_history(key, usize::MAX)?;
    all.reverse();
    let mut count = all.len().min(VERSIONS_KEPT);
    let (mut fresh, entries) = loop {
        let mut entries = thinned(&all, count);
        match written_afresh(&loaded.text, &mut entries, &clean)? {
            Some(fresh) => break (fresh, entries),
            None => count = count * 2 / 3,
        }
    };
    // The text does not depend on the history being whole.
    fresh.rewrite(&fresh.version(), &clean(&loaded.text.text()))?;
    let whole = WholeDocument { key: key.clone(), automerge: fresh.save(), edits: entries, text: fresh.text() };
    app.store.replace_document(&whole)?;
    *loaded = OpenDocument::new(fresh, 1);
    Ok(())
}

/// Half of `count` are the latest entries, and the rest are spread evenly over the older ones, from the first. Each
/// names the authors of those that were left out before it.
fn thinned(all: &[DocumentEdit], count: usize) -> Vec<DocumentEdit> {
    let (spread, older) = (count / 2, all.len() - count.div_ceil(2));
    let mut next = 0;
    let kept = (0..spread).map(|step| step * older / spread).chain(older..all.len()).map(|at| {
        let mut entry = DocumentEdit { corrections: Vec::new(), ..all[at].clone() };
        entry.credit(all[next..at].iter().flat_map(|skipped| skipped.with.iter().chain([&skipped.by])).cloned());
        next = at + 1;
        entry
    });
    kept.collect()
}

/// A document of just these entries, which are given their versions in it. Nothing if they do not fit.
fn written_afresh(
    old: &SharedText,
    entries: &mut [DocumentEdit],
    clean: impl Fn(&str) -> String,
) -> ApiResult<Option<SharedText>> {
    let (mut fresh, read) = (SharedText::unrelated()?, old.reader());
    for entry in entries {
        entry.version = fresh.rewrite(&fresh.version(), &clean(&read(&entry.version)?))?;
        if fresh.operations() > OPERATIONS_KEPT {
            return Ok(None);
        }
    }
    Ok(Some(fresh))
}
