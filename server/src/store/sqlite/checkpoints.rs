//! Folds SQLite's log into the database on a thread of its own. Left to itself, SQLite has a commit wait for that.

use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use local::locked;
use rusqlite::Connection;
use rusqlite::hooks::Wal;

use super::file::DatabaseFile;
use super::{Sqlite, Writing};
use crate::{ApiError, ApiResult};

/// A log of this many pages is folded at once.
const LONG_LOG: i32 = 1_000;
/// A shorter one waits this long. A plain copy of an idle database is whole after that.
const SETTLE: Duration = Duration::from_secs(1);

pub(super) struct Checkpoints {
    /// Taken before the writer, by whoever needs both. Empty once closed.
    checkpointer: Mutex<Option<Checkpointer>>,
    /// The log's length in pages, or 0 if all of it is in the database.
    backlog: Arc<AtomicI32>,
}

/// The connection that folds.
pub(super) struct Checkpointer {
    db: Connection,
    file: Arc<File>,
}

impl Checkpoints {
    /// Also gives what wakes [`follow`]: the first commit after a checkpoint, and each one to a long log.
    pub fn new(path: &Path, writer: &mut Connection, file: &DatabaseFile) -> rusqlite::Result<(Self, Receiver<()>)> {
        let db = Connection::open(path)?;
        db.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
        // A migration or a crash may have left some.
        let backlog = Arc::new(AtomicI32::new(1));
        let ((wake, commits), length) = (mpsc::sync_channel(1), backlog.clone());
        writer.wal_hook(Some(move |_: &mut Wal, pages| {
            if length.swap(pages, Ordering::SeqCst) == 0 || pages >= LONG_LOG {
                let _ = wake.try_send(());
            }
            Ok(())
        }))?;
        Ok((Self { checkpointer: Some(Checkpointer { db, file: file.handle.clone() }).into(), backlog }, commits))
    }

    pub fn close(&self) {
        locked(&self.checkpointer).take();
    }
}

impl Checkpointer {
    /// The log's length in pages, unless a reader keeps a part of it out of the database.
    pub fn fold(&self) -> ApiResult<Option<u64>> {
        let counts = self.db.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |row| <(bool, i64, i64)>::try_from(row));
        let (is_busy, logged, folded) = counts?;
        Ok((!is_busy && logged == folded).then_some(logged as u64))
    }

    /// Keeps what was written to the database from being flushed later, while commits wait.
    pub fn flush(&self) -> ApiResult<()> {
        Ok(self.file.sync_data()?)
    }
}

/// Runs until the store is closed, and never wakes while nothing is written.
pub(super) fn follow(sqlite: &Arc<Sqlite>, commits: Receiver<()>) -> std::io::Result<()> {
    let (backlog, sqlite) = (sqlite.checkpoints.backlog.clone(), Arc::downgrade(sqlite));
    let run = move || {
        loop {
            let woken = match backlog.load(Ordering::SeqCst) {
                0 => commits.recv().map_err(RecvTimeoutError::from),
                _ => commits.recv_timeout(SETTLE),
            };
            let sqlite = match woken {
                Ok(()) if backlog.load(Ordering::SeqCst) < LONG_LOG => continue,
                Err(RecvTimeoutError::Disconnected) => None,
                _ => sqlite.upgrade(),
            };
            let Some(sqlite) = sqlite else { return };
            if sqlite.try_checkpoint().is_err() {
                // The next commit tries again.
                backlog.store(0, Ordering::SeqCst);
            }
        }
    };
    std::thread::Builder::new().name("checkpoints".into()).spawn(run).map(drop)
}

impl Sqlite {
    pub(super) fn with_checkpointer<T>(&self, work: impl FnOnce(&Checkpointer) -> ApiResult<T>) -> ApiResult<T> {
        work(locked(&self.checkpoints.checkpointer).as_ref().ok_or_else(ApiError::stopping)?)
    }

    /// Bulk work waits for this, or it would lengthen the log faster than that is folded.
    pub(super) fn checkpoint_if_long(&self) -> ApiResult<()> {
        if self.checkpoints.backlog.load(Ordering::SeqCst) >= LONG_LOG {
            self.try_checkpoint()?;
        }
        Ok(())
    }

    /// Says whether all of the log is now in the database, which a reader can prevent.
    pub(super) fn try_checkpoint(&self) -> ApiResult<bool> {
        let backlog = &self.checkpoints.backlog;
        self.with_checkpointer(|checkpointer| {
            self.with_writer(|Writing { file, .. }| self.heed(file.loss().or_else(|| file.loss_of_log())))?;
            if backlog.load(Ordering::SeqCst) == 0 {
                return Ok(true);
            }
            if checkpointer.fold()?.is_none() {
                return Ok(false);
            }
            checkpointer.flush()?;
            // The log starts over only once it is folded whole, so commits wait for the little that came meanwhile.
            self.with_writer(|Writing { db, file }| {
                self.heed(file.loss())?;
                file.mark(db)?;
                let is_whole = checkpointer.fold()?.is_some();
                if is_whole {
                    file.forget_earlier_marks();
                    backlog.store(0, Ordering::SeqCst);
                }
                Ok(is_whole)
            })
        })
    }
}
