//! The schema. Migrations are only ever added, at the end.

use std::path::Path;

use anyhow::{Context, ensure};
use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};

use crate::store::old_copies::BEFORE_SCHEMA;

const STEPS: &[&str] = &[
    include_str!("migrations/record.sql"),
    include_str!("migrations/documents.sql"),
    include_str!("migrations/sittings.sql"),
];

/// Refuses a database that this release must not write to. It changes nothing.
pub(super) fn check(db: &Connection) -> anyhow::Result<usize> {
    let version = db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
    let tables: u32 = db.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get(0))?;
    ensure!(version <= STEPS.len(), "a newer Tandem wrote it, so upgrade this one");
    ensure!(version > 0 || tables == 0, "it is another program's database");
    Ok(version)
}

/// Brings the schema up to date in one transaction, after keeping a copy of an older database beside it.
pub(super) fn run(db: &mut Connection, path: &Path, version: usize) -> anyhow::Result<()> {
    if (1..STEPS.len()).contains(&version) {
        let copy = path.with_added_extension(format!("{BEFORE_SCHEMA}{}", STEPS.len()));
        local::private_file().truncate(true).open(&copy)?;
        db.backup(rusqlite::MAIN_DB, &copy, None::<fn(rusqlite::backup::Progress)>)
            .context("cannot back it up before upgrading it")?;
    }
    Ok(Migrations::new(STEPS.iter().map(|sql| M::up(sql)).collect()).to_latest(db)?)
}
