//! The copies of the database that lie beside it. They hold whatever it held then, secrets too.

use std::{fs, io};

use super::Store;

/// How the name of the copy from before an upgrade goes on after the database's.
pub(super) const BEFORE_SCHEMA: &str = "before-schema-";

/// By their names in the home.
#[derive(Default)]
pub(crate) struct OldCopies {
    /// The database has all that these have.
    pub of_upgrades: Vec<String>,
    /// These may be all that is left of some work: what a restore replaced, or a log that was set aside.
    pub others: Vec<String>,
}

impl Store {
    pub(crate) fn old_copies(&self) -> io::Result<OldCopies> {
        let mut names = Vec::new();
        for entry in fs::read_dir(self.0.home.path())? {
            names.extend(entry?.file_name().into_string().ok());
        }
        names.sort();
        let mut copies = OldCopies::default();
        for name in names {
            if name.strip_prefix("tandem.db.").is_some_and(|ending| ending.starts_with(BEFORE_SCHEMA)) {
                copies.of_upgrades.push(name);
            } else if ["tandem.db.", "tandem.db-wal.", "backup-"].iter().any(|start| name.starts_with(*start)) {
                copies.others.push(name);
            }
        }
        Ok(copies)
    }

    /// Whether one holds a secret cannot be told from its bytes, since documents are compressed.
    pub(super) fn delete_copies_of_upgrades(&self) -> io::Result<()> {
        self.old_copies()?.of_upgrades.iter().try_for_each(|name| fs::remove_file(self.0.home.join(name)))
    }
}
