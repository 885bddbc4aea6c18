//! What the store asks of a database.

use std::path::Path;

use futures::future::BoxFuture;

use super::blobs::BlobRows;
use super::credentials::CredentialRows;
use super::document_history::HistoryRows;
use super::documents::ChunkRows;
use super::events::EventRows;
use super::git::GitRows;
use super::papers::PaperRows;
use super::requests::RequestRows;
use super::search::SearchRows;
use super::{Alongside, AnswerRow, EventRow, RequestKey, SearchItem, WholeDocument, for_a_slice};
use crate::ApiResult;

/// The rows of a database, as one connection sees them.
pub(super) trait Tables:
    BlobRows + ChunkRows + CredentialRows + EventRows + HistoryRows + PaperRows + RequestRows + SearchRows
{
}

/// A connection that goes back to its database when it is dropped.
pub(super) trait LentConnection {
    fn tables(&self) -> &dyn Tables;
}

pub(super) type Lent<'a> = Box<dyn LentConnection + 'a>;
pub(super) type Writes<'a> = Box<dyn FnOnce(&dyn Tables) -> ApiResult<()> + 'a>;

pub(super) trait Backend: Send + Sync {
    /// All of its reads see the same commits.
    fn view(&self) -> ApiResult<Lent<'_>>;

    /// Its reads may each see later commits than the last.
    fn glance(&self) -> ApiResult<Lent<'_>> {
        self.view()
    }

    /// One transaction, beside which no other that names this canvas runs.
    fn write(&self, canvas: &str, work: Writes) -> ApiResult<()>;

    /// Called between two transactions of bulk work.
    fn catch_breath(&self) -> ApiResult<()> {
        Ok(())
    }

    /// All or nothing, however many the events are.
    fn append(
        &self,
        canvas: &str,
        events: &[EventRow],
        answers: &[AnswerRow],
        alongside: Option<&Alongside>,
    ) -> ApiResult<()>;

    /// Appends if it can tell in the same step that the request has no answer yet. False if it did nothing.
    fn append_if_new(&self, _canvas: &str, _events: &[EventRow], _answer: &AnswerRow) -> ApiResult<bool> {
        Ok(false)
    }

    /// As [`append`](Self::append), for a canvas that is new here.
    fn adopt(&self, canvas: &str, events: &[EventRow], documents: &[WholeDocument]) -> ApiResult<()>;

    /// Each of these that is stored, as JSON. Commits wait for this.
    fn answers(&self, keys: &[RequestKey]) -> ApiResult<Vec<(RequestKey, String)>>;

    /// Adds or replaces many, in as many transactions as it likes.
    fn index(&self, canvas: &str, items: &mut dyn Iterator<Item = SearchItem>) -> ApiResult<()>;

    /// How many events are written, and of how many, of a large append to a canvas that `wanted` picks.
    fn staging(&self, wanted: &dyn Fn(&str) -> bool) -> Option<(usize, usize)>;

    /// Deletes what an interrupted append left, of one canvas or of all.
    fn discard_staged(&self, _canvas: Option<&str>) -> ApiResult<()> {
        Ok(())
    }

    /// Gives the space of deleted rows back, where the database does not see to that itself.
    fn shrink(&self) -> ApiResult<()> {
        Ok(())
    }

    /// Removes as much as it can of what is left of deleted rows.
    fn scrub(&self) -> ApiResult<()>;

    /// Whether bytes of deleted rows outlast a [scrub](Self::scrub).
    fn keeps_traces(&self) -> bool;

    /// Writes all that is committed to a new SQLite file, as a backup.
    fn copy_to(&self, target: &Path) -> ApiResult<()>;

    /// Nothing if commits stay on disk beside it.
    fn git(&self) -> Option<&dyn GitRows> {
        None
    }

    fn structural_damage(&self) -> ApiResult<Option<String>> {
        Ok(None)
    }

    fn loss(&self) -> Option<String> {
        None
    }

    fn lost(&self) -> BoxFuture<'_, ()> {
        Box::pin(std::future::pending())
    }

    fn close(&self);
}

pub(super) fn write_each<Item>(
    backend: &dyn Backend,
    canvas: &str,
    items: impl IntoIterator<Item = Item>,
    mut write: impl FnMut(&dyn Tables, Item) -> ApiResult<()>,
) -> ApiResult<()> {
    let mut items = items.into_iter().peekable();
    while items.peek().is_some() {
        let slice = |tables: &dyn Tables| {
            for_a_slice(|| Ok(items.next().map(|item| write(tables, item)).transpose()?.is_some())).map(drop)
        };
        backend.write(canvas, Box::new(slice))?;
        if items.peek().is_some() {
            backend.catch_breath()?;
        }
    }
    Ok(())
}
