//! Appends that are too large for one transaction, and are all or nothing even so.
//!
//! Their events are written in slices, past the canvas's head and under a mark that hides them from readers. The last
//! transaction moves the head and takes the mark away. What an interrupted one left is deleted before the next.

use std::io::{self, Read};

use local::locked;
use rusqlite::{Connection, params};

use super::{Sqlite, blobs, events};
use crate::store::EventRow;
use crate::store::blobs::BlobRows;
use crate::store::search::SearchRows;
use crate::{ApiError, ApiResult};

const STAGING: &str = "staging";
/// Progress is noted after this many.
const COUNTED_EVENTS: usize = 100;
/// Up to this much is written in one transaction.
const UNSTAGED_BYTES_MAX: usize = 256 << 10;
/// Enough to fold a long log and delete what was staged.
const RESERVE_BYTES_MAX: usize = 16 << 20;

/// The number past which a canvas's stored events are not on its record.
pub(super) fn last_visible(db: &Connection, canvas: &str) -> rusqlite::Result<i64> {
    let mut select = db.prepare_cached(
        "SELECT CASE WHEN EXISTS (SELECT 1 FROM blobs WHERE canvas = ?1 AND kind = ?2)
         THEN coalesce((SELECT seq FROM canvases WHERE code = ?1), 0) ELSE ?3 END",
    )?;
    select.query_row(params![canvas, STAGING, i64::MAX], |row| row.get(0))
}

impl Sqlite {
    /// Adds events to a canvas's record, with what `alongside` writes.
    pub(super) fn append_with(
        &self,
        canvas: &str,
        rows: &[EventRow],
        alongside: impl FnOnce(&Connection) -> ApiResult<()>,
    ) -> ApiResult<()> {
        if rows.iter().map(EventRow::bytes).sum::<usize>() > UNSTAGED_BYTES_MAX {
            return self.append_staged(canvas, rows, || Ok(()), alongside);
        }
        self.writing(|db| {
            rows.iter().try_for_each(|row| events::insert(db, canvas, row))?;
            rows.last().map(|last| events::set_head(db, canvas, last.seq)).transpose()?;
            alongside(db)
        })
    }

    /// `stage_more` may write in as many transactions as it likes.
    pub(super) fn append_staged(
        &self,
        canvas: &str,
        rows: &[EventRow],
        stage_more: impl FnOnce() -> ApiResult<()>,
        alongside: impl FnOnce(&Connection) -> ApiResult<()>,
    ) -> ApiResult<()> {
        self.with_writer(|writing| self.heed(writing.file.loss()))?;
        // Deleting takes space too. Without this, an append that fills the disk would leave it full.
        let mut reserve = tempfile::tempfile_in(self.home.path())?;
        let bytes = RESERVE_BYTES_MAX.min(2 * rows.iter().map(EventRow::bytes).sum::<usize>());
        io::copy(&mut io::repeat(1).take(bytes as u64), &mut reserve)?;
        let token = local::random::<8>();
        let append = || {
            self.writing(|db| db.put_blob(canvas, STAGING, "", &token))?;
            self.write_each(rows.iter().enumerate(), |db, (written, row)| {
                if written % COUNTED_EVENTS == 0 {
                    locked(&self.staged).insert(canvas.to_owned(), (written, rows.len()));
                }
                events::insert(db, canvas, row)
            })?;
            stage_more()?;
            self.writing(|db| {
                if db.blob(canvas, STAGING, "")?.as_deref() != Some(&token) {
                    return Err(ApiError::internal("another server is writing to this database"));
                }
                db.remove_blob(canvas, STAGING, "")?;
                rows.last().map(|last| events::set_head(db, canvas, last.seq)).transpose()?;
                alongside(db)
            })
        };
        let appended = append();
        locked(&self.staged).remove(canvas);
        drop(reserve);
        appended.inspect_err(|_| drop(self.try_checkpoint().and_then(|_| self.discard_staged_of(canvas))))
    }

    /// Deletes what a canvas's interrupted append left.
    pub(super) fn discard_staged_of(&self, canvas: &str) -> ApiResult<()> {
        let head = self.reading(|db| Ok(last_visible(db, canvas)?))?;
        if head == i64::MAX {
            return Ok(());
        }
        let delete_some = |table: &str, condition: &str| {
            let some = format!("SELECT rowid FROM {table} WHERE canvas = ?1 AND {condition} LIMIT 16");
            let delete = format!("DELETE FROM {table} WHERE rowid IN ({some})");
            self.write_in_slices(|db| Ok(db.prepare_cached(&delete)?.execute(params![canvas, head])? > 0))
        };
        delete_some("events", "seq > ?2")?;
        if head == 0 {
            ["document_chunks", "document_edits"].into_iter().try_for_each(|table| delete_some(table, "?2 = 0"))?;
            let kind = shared::api::SearchKind::Document;
            let names = self.reading(|db| db.search_keys(canvas, kind))?;
            self.write_each(names, |db, name| db.remove_search(canvas, kind, &name))?;
        }
        self.writing(|db| db.remove_blob(canvas, STAGING, ""))?;
        self.free_pages()
    }

    /// The same for every canvas, also one that never got to exist.
    pub(super) fn discard_all_staged(&self) -> ApiResult<()> {
        let canvases = self.reading(|db| blobs::canvases_with(db, STAGING))?;
        canvases.iter().try_for_each(|canvas| self.discard_staged_of(canvas))
    }
}
