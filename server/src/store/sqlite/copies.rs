//! Copies of the whole database: taking one, judging one, and the files that travel inside one.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use local::Home;
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};

use super::space::SHRINKABLE;
use super::{Sqlite, events, migrations, transact};
use crate::ApiResult;
use crate::store::backend::Backend;
use crate::store::backups::{COPY, FILE};
use crate::store::blobs::BlobRows;
use crate::store::events::EventRows;
use crate::store::papers::PaperRows;
use crate::store::{SERVER, restored_access};

const PIECE_BYTES: u64 = 8 << 20;
const PAGES_FLUSHED_AT_ONCE: i32 = 1_000;

#[derive(Debug, Clone, Copy)]
pub struct Contents {
    pub canvases: i64,
    pub events: i64,
    /// What missions' logs, inputs and transcripts take.
    pub log_bytes: u64,
    /// It is a backup, and no server's database.
    pub is_copy: bool,
}

impl Contents {
    /// Each canvas has one event from the moment that it is made.
    pub fn has_work(&self) -> bool {
        self.events > self.canvases
    }
}

/// Writes what `db` sees to a new file that is complete by itself.
pub(super) fn take(db: &Connection, target: &Path) -> ApiResult<()> {
    // A first read pins the transaction's view, or each commit meanwhile would start the copy over.
    db.canvases()?;
    let file = local::private_file().open(target)?;
    let mut copy = Connection::open(target)?;
    let backup = Backup::new(db, &mut copy)?;
    // One large flush at the end would hold up every commit on the same disk.
    while backup.step(PAGES_FLUSHED_AT_ONCE)? != StepResult::Done {
        file.sync_data()?;
    }
    drop(backup);
    copy.pragma_update(None, "journal_mode", "DELETE")?;
    copy.put_blob(SERVER, COPY, "", &[])
}

/// Makes a copy of the rows that `fill` writes to its empty tables. It is not flushed to the disk.
pub(in crate::store) fn make(target: &Path, fill: impl FnOnce(&Connection) -> ApiResult<()>) -> ApiResult<()> {
    local::private_file().open(target)?;
    let mut copy = Connection::open(target)?;
    copy.execute_batch(&format!("{SHRINKABLE}; PRAGMA synchronous = OFF"))?;
    migrations::run(&mut copy, target, 0)?;
    transact(&copy, |copy| fill(copy).and_then(|()| copy.put_blob(SERVER, COPY, "", &[])))
}

/// Takes the server's blobs of these kinds out of a copy, and leaves no byte of them.
pub(in crate::store) fn leave_out(copy: &Path, kinds: &[&str]) -> ApiResult<()> {
    let db = Connection::open(copy)?;
    kinds.iter().try_for_each(|kind| db.remove_blobs(SERVER, kind))?;
    // Zeroing the rows would leave the copies that SQLite makes when it rebalances its pages.
    if db.total_changes() > 0 {
        db.execute_batch("VACUUM")?;
    }
    Ok(())
}

/// A scratch home's database as a server would leave it: with today's schema, and no half of an append.
pub(in crate::store) fn upgraded(home: &Home) -> anyhow::Result<Connection> {
    let sqlite = Sqlite::open(home)?;
    let discarded = sqlite.discard_all_staged();
    sqlite.close();
    discarded?;
    Ok(Connection::open(home.database())?)
}

pub fn canvases(path: &Path) -> anyhow::Result<Vec<String>> {
    Ok(open_untouched(path)?.canvases()?)
}

/// What a database holds, if it is whole and this release can use it. Nothing in it is changed.
pub fn inspect(path: &Path) -> anyhow::Result<Contents> {
    contents(&open_untouched(path)?)
}

/// A database to read, if it is whole and this release can use it.
pub(in crate::store) fn open_whole(path: &Path) -> Option<Connection> {
    open_untouched(path).ok().filter(|db| contents(db).is_ok())
}

/// Settles who has access in a staged backup, by the database that it replaces. Says whether that one could be read.
pub fn settle_access(staged: &Path, replaced: Option<&Path>) -> ApiResult<bool> {
    let replaced = replaced.and_then(open_whole);
    restored_access::settle(&Connection::open(staged)?, replaced.as_ref().map(|db| db as _))?;
    Ok(replaced.is_some())
}

/// Checks a backup, or a plain copy of `tandem.db`, and copies it.
pub fn stage(source: &Path, target: &Path) -> anyhow::Result<Contents> {
    let db = open_untouched(source)?;
    let contents = contents(&db)?;
    take(&db, target)?;
    Ok(contents)
}

fn open_untouched(path: &Path) -> anyhow::Result<Connection> {
    ensure!(path.is_file(), "there is no such file");
    // Even a reader leaves files beside a database that has a log, unless it is told that nothing else has it open.
    let has_log = Path::new(&format!("{}-wal", path.display())).exists();
    let mut uri = reqwest::Url::from_file_path(std::path::absolute(path)?).ok().context("its path is not usable")?;
    uri.set_query((!has_log).then_some("immutable=1"));
    Ok(Connection::open_with_flags(uri.as_str(), OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?)
}

fn contents(db: &Connection) -> anyhow::Result<Contents> {
    ensure!(migrations::check(db)? > 0, "it is empty");
    if let Some(damage) = events::structural_damage(db) {
        bail!("it is damaged: {damage}");
    }
    let count = "SELECT count(*), coalesce(sum(seq), 0) FROM canvases";
    let counted = db.query_row(count, [], |row| Ok((row.get(0)?, row.get(1)?)));
    let (canvases, events) = counted.context("it is another program's database")?;
    Ok(Contents { canvases, events, log_bytes: db.paper_bytes()?, is_copy: db.blob(SERVER, COPY, "")?.is_some() })
}

/// Puts those of the named files that the folder has into a copy.
pub fn add_files(copy: &Path, canvas: &str, names: &[&str], folder: &Path) -> ApiResult<()> {
    let db = Connection::open(copy)?;
    for name in names.iter().filter(|name| folder.join(name).exists()) {
        let file = File::open(folder.join(name))?;
        for number in 0..file.metadata()?.len().div_ceil(PIECE_BYTES) {
            let mut piece = Vec::new();
            (&file).take(PIECE_BYTES).read_to_end(&mut piece)?;
            db.put_blob(canvas, FILE, &format!("{name} {number:08}"), &piece)?;
        }
    }
    Ok(())
}
