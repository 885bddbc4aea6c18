//! The edits that the hook let through while the server did not answer, kept until their tasks complete.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use shared::UncheckedEdit;

use crate::{Home, private_file};

const FILE: &str = "unchecked-edits.jsonl";
/// Past this, the older half is forgotten.
const BYTES_MAX: u64 = 1 << 20;
/// So many fit in a tool call.
const EDITS_MAX: usize = 200;

/// The repository's main checkout, and the edit.
type Line = (PathBuf, UncheckedEdit);

/// Appends, because a CLI runs hooks side by side.
pub fn record(home: &Home, repository: &Path, edit: &UncheckedEdit) -> io::Result<()> {
    let path = home.join(FILE);
    if path.metadata().is_ok_and(|file| file.len() > BYTES_MAX) {
        let text = std::fs::read_to_string(&path)?;
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        home.write(FILE, lines[lines.len() / 2..].concat())?;
    }
    let line = serde_json::to_string(&(repository, edit))? + "\n";
    private_file().append(true).open(path)?.write_all(line.as_bytes())
}

/// The latest in a repository: one for each file and editor.
pub fn latest(home: &Home, repository: &Path) -> Vec<UncheckedEdit> {
    let text = std::fs::read_to_string(home.join(FILE)).unwrap_or_default();
    let lines = text.lines().rev().filter_map(|line| serde_json::from_str::<Line>(line).ok());
    let mut edits: Vec<UncheckedEdit> = Vec::new();
    for (_, edit) in lines.filter(|(main, _)| main == repository) {
        let is_repeat = |later: &UncheckedEdit| {
            (&later.file, &later.leases, later.worktree_of) == (&edit.file, &edit.leases, edit.worktree_of)
        };
        if edits.len() < EDITS_MAX && !edits.iter().any(is_repeat) {
            edits.push(edit);
        }
    }
    edits
}
