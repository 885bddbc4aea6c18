//! Keeps a home from beginning anew in one database while its work is in another.

use std::{fs, io};

use local::Home;
use local::config::PostgresAddress;
use local::process::shell_quote;

use crate::store::copies;

#[derive(Debug, thiserror::Error)]
#[error("{problem}; {fix}")]
pub struct Misplaced {
    pub problem: String,
    pub fix: String,
}

/// Any command may start a server, also from a shell or an agent that lacks `TANDEM_DATABASE`.
pub fn may_use_sqlite(home: &Home) -> Result<(), Misplaced> {
    let Ok(address) = fs::read_to_string(home.postgres_note()) else { return Ok(()) };
    Err(Misplaced {
        problem: format!(
            "this home's work is in {}, and neither `database` nor TANDEM_DATABASE is set",
            address.trim()
        ),
        fix: format!(
            "set one of them. To move to SQLite, `tandem restore` a backup. To do without that work, delete {}.",
            home.postgres_note().display()
        ),
    })
}

/// For a PostgreSQL database that has no canvas.
pub fn may_begin_empty(home: &Home, address: &PostgresAddress) -> Result<(), Misplaced> {
    let path = home.database();
    if !copies::inspect(&path).is_ok_and(|contents| contents.has_work()) {
        return Ok(());
    }
    Err(Misplaced {
        problem: format!("{address} is empty, and this home's work is in {}", path.display()),
        fix: format!(
            "to move it there, run `tandem restore {}`. To begin anew, set TANDEM_HOME to an empty folder.",
            shell_quote(&path.to_string_lossy())
        ),
    })
}

pub(crate) fn remember(home: &Home, database: Option<&PostgresAddress>) -> io::Result<()> {
    match database.map(|address| format!("{address}\n")) {
        note if note == fs::read_to_string(home.postgres_note()).ok() => Ok(()),
        Some(note) => home.write(home.postgres_note(), note),
        None => fs::remove_file(home.postgres_note()),
    }
}
