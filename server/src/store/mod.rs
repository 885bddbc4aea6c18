//! All SQL. Each file here has plain functions on a connection; [`Store`] lends the connections.
//!
//! Every canvas shares the one connection that writes, so nothing holds it for long: rows are found by a reader, and
//! many are written [in slices](Store::write_in_slices).

pub(crate) mod blanking;
pub mod blobs;
mod checkpoints;
pub(crate) mod copies;
pub(crate) mod credentials;
pub mod document_history;
pub mod documents;
pub mod events;
mod file;
mod migrations;
mod old_copies;
mod page_file;
pub(crate) mod papers;
pub(crate) mod requests;
pub mod search;
pub(crate) mod snapshots;
mod space;
mod staging;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Context;
use local::Home;
use local::locked;
pub(crate) use page_file::PageFile;
use rusqlite::{Connection, OpenFlags};
use tokio::sync::{Semaphore, watch};

use self::checkpoints::Checkpoints;
use self::file::{DatabaseFile, Loss};
use crate::{ApiError, ApiResult};

const READERS_MAX: usize = 8;
const BUSY_WAIT: Duration = Duration::from_secs(5);
/// How long bulk work writes before it commits and lets others in. Shorter spends more of its time on commits.
const SLICE: Duration = Duration::from_millis(8);

/// One database: a connection that writes, and a few that read. Cloning is cheap.
#[derive(Clone)]
pub struct Store(Arc<Connections>);

struct Connections {
    home: Home,
    readers: Mutex<Vec<Connection>>,
    reading: Semaphore,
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

impl Store {
    /// Opens or makes the database. One that is damaged, foreign or too new is left exactly as it is.
    pub fn open(home: &Home) -> anyhow::Result<Self> {
        let path = home.database();
        let mut db = open_writer(&path).with_context(|| {
            let advice = "If it is damaged, keep it, and `tandem restore` a backup into an empty home";
            format!("cannot open {}. {advice}", path.display())
        })?;
        let file = DatabaseFile::open(&path, &db)?;
        let (checkpoints, commits) = Checkpoints::new(&path, &mut db, &file)?;
        let store = Self(Arc::new(Connections {
            home: home.clone(),
            readers: Mutex::default(),
            reading: Semaphore::new(READERS_MAX),
            checkpoints,
            writer: Some(Writing { db, file }).into(),
            loss: watch::Sender::default(),
            staged: Mutex::default(),
        }));
        checkpoints::follow(&store, commits)?;
        Ok(store)
    }

    /// Runs `work` in one transaction, and returns once it is on disk. An error undoes it.
    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        self.run(move |store| store.write_blocking(work)).await
    }

    /// Runs `work` on one consistent view of what is committed.
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let _turn = self.0.reading.acquire().await;
        self.run(move |store| store.read_blocking(work)).await
    }

    /// Lends the store to a thread that may block.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let store = self.clone();
        tokio::task::spawn_blocking(move || work(&store)).await?
    }

    pub fn write_blocking<T>(&self, work: impl FnOnce(&Connection) -> ApiResult<T>) -> ApiResult<T> {
        self.with_writer(|Writing { db, file }| {
            let committed = transact(db, work);
            self.heed(file.loss()).and(committed)
        })
    }

    /// Calls `step` for as long as it says that there is more. Other writers get their turns in between, so a failure
    /// leaves the earlier slices written.
    pub fn write_in_slices(&self, mut step: impl FnMut(&Connection) -> ApiResult<bool>) -> ApiResult<()> {
        let mut slice = |db: &Connection| {
            let began = Instant::now();
            while step(db)? {
                if began.elapsed() > SLICE {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        while self.write_blocking(&mut slice)? {
            self.checkpoint_if_long()?;
        }
        Ok(())
    }

    /// Writes each item, [in slices](Self::write_in_slices).
    pub fn write_each<Item>(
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

    pub fn read_blocking<T>(&self, work: impl FnOnce(&Connection) -> ApiResult<T>) -> ApiResult<T> {
        let idle = locked(&self.0.readers).pop();
        let mut db = idle.map_or_else(|| self.open_reader(), Ok)?;
        let result = work(&*db.transaction()?);
        locked(&self.0.readers).push(db);
        result
    }

    /// On a new connection: a used one checks the search index against what it cached, and finds damage that is not there.
    pub(crate) fn structural_damage(&self) -> ApiResult<Option<String>> {
        Ok(events::structural_damage(&self.open_reader()?))
    }

    /// Why nothing can be stored any more, if the database was taken from under the server.
    pub(crate) fn loss(&self) -> Option<String> {
        self.0.loss.borrow().map(|loss| loss.explain(&self.0.home.database()))
    }

    /// Ends once there is such a [loss](Self::loss).
    pub(crate) async fn lost(&self) {
        let _ = self.0.loss.subscribe().wait_for(Option::is_some).await;
    }

    /// The last connection to close folds the log into the file and removes it.
    pub(crate) fn close(&self) {
        let _ = self.try_checkpoint();
        let Some(Writing { db, file }) = self.0.writer.blocking_lock().take() else { return };
        locked(&self.0.readers).clear();
        self.0.checkpoints.close();
        let loss = *self.0.loss.borrow();
        file.close(db, loss);
    }

    fn with_writer<T>(&self, work: impl FnOnce(&mut Writing) -> ApiResult<T>) -> ApiResult<T> {
        let mut writer = self.0.writer.blocking_lock();
        self.heed(None)?;
        work(writer.as_mut().ok_or_else(ApiError::stopping)?)
    }

    /// The first loss is final.
    fn heed(&self, found: Option<Loss>) -> ApiResult<()> {
        if found.is_some() && self.loss().is_none() {
            self.0.loss.send_replace(found);
        }
        self.loss().map_or(Ok(()), |why| Err(ApiError::new(shared::Code::Unavailable, why)))
    }

    fn open_reader(&self) -> rusqlite::Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let db = Connection::open_with_flags(self.0.home.database(), flags)?;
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
