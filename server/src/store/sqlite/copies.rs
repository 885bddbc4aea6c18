//! Copies of the whole database: taking one, judging one, and the files that travel inside one.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};

use super::{events, migrations};
use crate::ApiResult;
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

/// What a database holds, if it is whole and this release can use it. Nothing in it is changed.
pub fn inspect(path: &Path) -> anyhow::Result<Contents> {
    contents(&open_untouched(path)?)
}

/// Settles who has access in a staged backup, by the database that it replaces. Says whether that one could be read.
pub fn settle_access(staged: &Path, replaced: &Path) -> ApiResult<bool> {
    let replaced = open_untouched(replaced).ok().filter(|db| contents(db).is_ok());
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
