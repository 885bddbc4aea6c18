//! The store in one SQLite file: a connection that writes, and a few that read.
//!
//! Every canvas shares the one connection that writes, so nothing holds it for long: rows are found by a reader, and
//! many are written [in slices](Sqlite::write_in_slices).

mod blobs;
mod checkpoints;
pub(crate) mod copies;
mod credentials;
mod document_history;
mod documents;
mod errors;
mod events;
mod file;
mod migrations;
mod papers;
mod requests;
pub(super) mod schema;
mod search;
mod space;
mod staging;
pub(super) mod stemmer;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Context;
use futures::future::BoxFuture;
use local::{Home, locked};
use rusqlite::{Connection, OpenFlags};
use tokio::sync::watch;

use self::checkpoints::Checkpoints;
use self::file::{DatabaseFile, Loss};
use super::backend::{self, Backend, Lent, LentConnection, Tables, Writes};
use super::requests::RequestRows;
use super::{Alongside, AnswerRow, EventRow, RequestKey, SearchItem, WholeDocument, for_a_slice};
use crate::{ApiError, ApiResult};

const BUSY_WAIT: Duration = Duration::from_secs(5);

pub(super) struct Sqlite {
    home: Home,
    readers: Mutex<Vec<Connection>>,
    checkpoints: Checkpoints,
    /// First come, first served, so that bulk work starves no other writer. Empty once closed.
    writer: tokio::sync::Mutex<Option<Writing>>,
    loss: watch::Sender<Option<Loss>>,
    /// For each canvas with a large append under way, the events that are written and all of them.
    staged: Mutex<HashMap<String, (usize, usize)>>,
}

struct Writing {
    db: Connection,
    file: DatabaseFile,
}

/// A connection that reads, in a transaction.
struct Reading<'a> {
    /// Empty once it is given back.
    db: Option<Connection>,
    readers: &'a Mutex<Vec<Connection>>,
}

impl Reading<'_> {
    fn db(&self) -> &Connection {
        self.db.as_ref().expect("it is given back only when dropped")
    }
}

impl LentConnection for Reading<'_> {
    fn tables(&self) -> &dyn Tables {
        self.db()
    }
}

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        let ended = self.db.take().filter(|db| db.execute_batch("ROLLBACK").is_ok());
        locked(self.readers).extend(ended);
    }
}

impl Tables for Connection {}

impl Backend for Sqlite {
    fn view(&self) -> ApiResult<Lent<'_>> {
        Ok(Box::new(self.begin_reading()?))
    }

    fn write(&self, _: &str, work: Writes) -> ApiResult<()> {
        self.writing(|db| work(db))
    }

    fn catch_breath(&self) -> ApiResult<()> {
        self.checkpoint_if_long()
    }

    fn append(
        &self,
        canvas: &str,
        events: &[EventRow],
        answers: &[AnswerRow],
        alongside: Option<&Alongside>,
    ) -> ApiResult<()> {
        self.append_with(canvas, events, |db| {
            alongside.map(|alongside| alongside.write(db, canvas)).transpose()?;
            answers.iter().try_for_each(|answer| db.remember(answer))
        })
    }

    fn adopt(&self, canvas: &str, events: &[EventRow], documents: &[WholeDocument]) -> ApiResult<()> {
        self.discard_staged_of(canvas)?;
        let documents = || self.write_each(documents, |db, document| document.write(db));
        self.append_staged(canvas, events, documents, |_| Ok(()))
    }

    /// The connection that writes has these pages at hand, whereas a reader's cache is stale after every commit.
    fn answers(&self, keys: &[RequestKey]) -> ApiResult<Vec<(RequestKey, String)>> {
        self.with_writer(|Writing { db, .. }| {
            let answer = |key: &RequestKey| Ok(db.request_answer(*key)?.map(|json| (*key, json)));
            keys.iter().map(answer).filter_map(Result::transpose).collect()
        })
    }

    fn index(&self, canvas: &str, items: &mut dyn Iterator<Item = SearchItem>) -> ApiResult<()> {
        backend::write_each(self, canvas, items, |tables, item| tables.put_search(canvas, &item))
    }

    fn staging(&self, wanted: &dyn Fn(&str) -> bool) -> Option<(usize, usize)> {
        locked(&self.staged).iter().find(|(canvas, _)| wanted(canvas)).map(|(_, progress)| *progress)
    }

    fn discard_staged(&self, canvas: Option<&str>) -> ApiResult<()> {
        canvas.map_or_else(|| self.discard_all_staged(), |canvas| self.discard_staged_of(canvas))
    }

    fn shrink(&self) -> ApiResult<()> {
        self.free_pages()
    }

    fn scrub(&self) -> ApiResult<()> {
        self.rebuild_search()?;
        self.wipe_deleted()
    }

    fn keeps_traces(&self) -> bool {
        false
    }

    fn copy_to(&self, target: &Path) -> ApiResult<()> {
        self.reading(|db| copies::take(db, target))
    }

    /// On a new connection: a used one checks the search index against what it cached, and finds damage that is not there.
    fn structural_damage(&self) -> ApiResult<Option<String>> {
        Ok(events::structural_damage(&self.open_reader()?))
    }

    fn loss(&self) -> Option<String> {
        self.loss.borrow().map(|loss| loss.explain(&self.home.database()))
    }

    fn lost(&self) -> BoxFuture<'_, ()> {
        Box::pin(async { drop(self.loss.subscribe().wait_for(Option::is_some).await) })
    }

    /// The last connection to close folds the log into the file and removes it.
    fn close(&self) {
        let _ = self.try_checkpoint();
        let Some(Writing { db, file }) = self.writer.blocking_lock().take() else { return };
        locked(&self.readers).clear();
        self.checkpoints.close();
        let loss = *self.loss.borrow();
        file.close(db, loss);
    }
}

impl Sqlite {
    pub fn open(home: &Home) -> anyhow::Result<Arc<Self>> {
        let path = home.database();
        let mut db = open_writer(&path).with_context(|| {
            let advice = "If it is damaged, keep it, and `tandem restore` a backup into an empty home";
            format!("cannot open {}. {advice}", path.display())
        })?;
        let file = DatabaseFile::open(&path, &db)?;
        let (checkpoints, commits) = Checkpoints::new(&path, &mut db, &file)?;
        let sqlite = Arc::new(Self {
            home: home.clone(),
            readers: Mutex::default(),
            checkpoints,
            writer: Some(Writing { db, file }).into(),
            loss: watch::Sender::default(),
            staged: Mutex::default(),
        });
        checkpoints::follow(&sqlite, commits)?;
        Ok(sqlite)
    }

    /// Runs `work` in one transaction, and returns once it is on disk. An error undoes it.
    fn writing<T>(&self, work: impl FnOnce(&Connection) -> ApiResult<T>) -> ApiResult<T> {
        self.with_writer(|Writing { db, file }| {
            let committed = transact(db, work);
            self.heed(file.loss()).and(committed)
        })
    }

    /// Calls `step` for as long as it says that there is more. Other writers get their turns in between, so a failure
    /// leaves the earlier slices written.
    fn write_in_slices(&self, mut step: impl FnMut(&Connection) -> ApiResult<bool>) -> ApiResult<()> {
        while self.writing(|db| for_a_slice(|| step(db)))? {
            self.checkpoint_if_long()?;
        }
        Ok(())
    }

    /// Writes each item, [in slices](Self::write_in_slices).
    fn write_each<Item>(
        &self,
        items: impl IntoIterator<Item = Item>,
        mut write: impl FnMut(&Connection, Item) -> ApiResult<()>,
    ) -> ApiResult<()> {
        let mut items = items.into_iter().peekable();
        if items.peek().is_none() {
            return Ok(());
        }
        self.write_in_slices(|db| {
            items.next().map(|item| write(db, item)).transpose()?;
            Ok(items.peek().is_some())
        })
    }

    fn reading<T>(&self, work: impl FnOnce(&Connection) -> ApiResult<T>) -> ApiResult<T> {
        work(self.begin_reading()?.db())
    }

    fn begin_reading(&self) -> ApiResult<Reading<'_>> {
        let idle = locked(&self.readers).pop();
        let db = idle.map_or_else(|| self.open_reader(), Ok)?;
        db.prepare_cached("BEGIN")?.execute([])?;
        Ok(Reading { db: Some(db), readers: &self.readers })
    }

    fn with_writer<T>(&self, work: impl FnOnce(&mut Writing) -> ApiResult<T>) -> ApiResult<T> {
        let mut writer = self.writer.blocking_lock();
        self.heed(None)?;
        work(writer.as_mut().ok_or_else(ApiError::stopping)?)
    }

    /// The first loss is final.
    fn heed(&self, found: Option<Loss>) -> ApiResult<()> {
        if found.is_some() && self.loss().is_none() {
            self.loss.send_replace(found);
        }
        self.loss().map_or(Ok(()), |why| Err(ApiError::new(shared::Code::Unavailable, why)))
    }

    fn open_reader(&self) -> rusqlite::Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(self.home.database(), flags)?;
        db.busy_timeout(BUSY_WAIT)?;
        db.pragma_update(None, "cache_size", -512)?;
        Ok(db)
    }
}

/// Unlike rusqlite's own, it does not parse its statements anew each time.
fn transact<T>(db: &Connection, work: impl FnOnce(&Connection) -> ApiResult<T>) -> ApiResult<T> {
    struct Rollback<'a>(&'a Connection);

    impl Drop for Rollback<'_> {
        fn drop(&mut self) {
            if !self.0.is_autocommit() {
                let _ = self.0.execute_batch("ROLLBACK");
            }
        }
    }

    db.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
    let _unless_committed = Rollback(db);
    let value = work(db)?;
    db.prepare_cached("COMMIT")?.execute([])?;
    Ok(value)
}

fn open_writer(path: &Path) -> anyhow::Result<Connection> {
    // Closing a file drops this process's locks on it, so only a missing one is opened here.
    if !path.exists() {
        local::private_file().open(path)?;
    }
    let mut db = Connection::open(path)?;
    db.busy_timeout(BUSY_WAIT)?;
    let version = migrations::check(&db)?;
    if version == 0 {
        db.execute_batch(space::SHRINKABLE)?;
    }
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         PRAGMA journal_size_limit = 16777216; PRAGMA secure_delete = ON",
    )?;
    db.set_prepared_statement_cache_capacity(64);
    migrations::run(&mut db, path, version)?;
    if let Err(error) = space::convert(&db) {
        tracing::warn!("the database was not rewritten, so the next redaction or pruning must do that: {error}");
    }
    Ok(db)
}
