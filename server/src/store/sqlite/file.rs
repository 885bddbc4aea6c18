//! Notices when the database is taken from under the server. SQLite would go on writing to a file that no start will open.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::Connection;
use rusqlite::config::DbConfig;

use crate::ApiResult;

/// Where the header has `application_id`, which holds the mark.
const MARK_AT: u64 = 68;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Loss {
    Deleted,
    Replaced,
    /// The same file, with other contents.
    Overwritten,
    LogDeleted,
}

impl Loss {
    pub fn explain(self, path: &Path) -> String {
        let (what, advice) = match self {
            Self::Deleted => (
                "was deleted or moved",
                "Put it back, or `tandem restore` a backup. Otherwise the next start begins an empty one.",
            ),
            Self::Replaced | Self::Overwritten => (
                "was replaced",
                "The next start uses the file that is there now. To go back to a backup, use `tandem restore --replace`.",
            ),
            Self::LogDeleted => ("lost its -wal file", "Start it again."),
        };
        format!("{} {what} while the server ran, so the server stores nothing more and stops. {advice}", path.display())
    }
}

pub(super) struct DatabaseFile {
    path: PathBuf,
    /// Closing it would drop SQLite's locks, so it outlives every connection.
    pub handle: Arc<File>,
    identity: Identity,
    log: PathBuf,
    log_identity: Identity,
    /// The header carries one of these. Each checkpoint writes a new one, so no earlier copy has it.
    marks: Vec<i32>,
}

#[derive(PartialEq)]
struct Identity(u64, u64);

impl Identity {
    #[cfg(unix)]
    fn of(file: Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self(file.dev(), file.ino())
    }

    /// Windows lets nobody delete or move a file that SQLite has open.
    #[cfg(not(unix))]
    fn of(_: Metadata) -> Self {
        Self(0, 0)
    }

    fn loss_at(&self, path: &Path) -> Option<Loss> {
        match path.metadata().map(Self::of) {
            Ok(found) => (found != *self).then_some(Loss::Replaced),
            Err(error) => {
                matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory).then_some(Loss::Deleted)
            }
        }
    }
}

impl DatabaseFile {
    pub fn open(path: &Path, db: &Connection) -> anyhow::Result<Self> {
        let logged = db.pragma_query_value(None, "application_id", |row| row.get(0))?;
        let handle = Arc::new(File::options().read(true).write(true).open(path)?);
        // SQLite keeps it beside the file that a link leads to.
        let mut log = path.canonicalize()?.into_os_string();
        log.push("-wal");
        let (identity, log_identity) = (Identity::of(handle.metadata()?), Identity::of(std::fs::metadata(&log)?));
        let marks = vec![mark_in(&handle)?, logged];
        Ok(Self { path: path.into(), handle, identity, log: log.into(), log_identity, marks })
    }

    pub fn log(&self) -> &Path {
        &self.log
    }

    /// Cheap enough to ask after every commit.
    pub fn loss(&self) -> Option<Loss> {
        let is_overwritten = || match mark_in(&self.handle) {
            Ok(mark) => !self.marks.contains(&mark),
            Err(error) => error.kind() == io::ErrorKind::UnexpectedEof,
        };
        self.identity.loss_at(&self.path).or_else(|| is_overwritten().then_some(Loss::Overwritten))
    }

    /// Only checkpoints ask this: once its times have been read, the log's next sync must write its inode too.
    pub fn loss_of_log(&self) -> Option<Loss> {
        self.log_identity.loss_at(&self.log).map(|_| Loss::LogDeleted)
    }

    /// Commits a new mark, for the next checkpoint to write to the header.
    pub fn mark(&mut self, db: &Connection) -> ApiResult<()> {
        let mark = i32::from_le_bytes(local::random());
        self.marks.push(mark);
        Ok(db.pragma_update(None, "application_id", mark)?)
    }

    /// The header has the latest mark now.
    pub fn forget_earlier_marks(&mut self) {
        self.marks.drain(..self.marks.len() - 1);
    }

    /// A log that stayed behind would be replayed into whatever file has the database's name by then.
    pub fn close(self, db: Connection, loss: Option<Loss>) {
        if let Some(loss) = loss {
            let _ = db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
            if loss != Loss::Overwritten {
                // A file that was only moved is then whole.
                let _ = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
            }
            if self.loss_of_log().is_none() && self.log.metadata().is_ok_and(|log| log.len() > 0) {
                let _ = std::fs::rename(&self.log, self.log.with_added_extension("set-aside"));
            }
        }
        drop(db);
    }
}

fn mark_in(mut file: &File) -> io::Result<i32> {
    let mut mark = [0; 4];
    file.seek(SeekFrom::Start(MARK_AT))?;
    file.read_exact(&mut mark)?;
    Ok(i32::from_be_bytes(mark))
}
