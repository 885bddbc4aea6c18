//! Carries a CLI's session files from one run's home to the next. They are copied, so no agent reaches the place where
//! they are kept, and nothing else that it left in its home outlasts it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::AgentCli;

const BYTES_MAX: u64 = 64 << 20;

/// Copies a kept session into a run's folder of sessions, and gives its files there.
pub(super) fn restore(kept: &Path, sessions: &Path) -> io::Result<Vec<PathBuf>> {
    copy(kept, sessions, files_in(kept))
}

/// Copies one session out of `sessions`, which is inside `scratch`. The agent's processes have all ended.
pub(super) fn keep(client: AgentCli, id: &str, scratch: &Path, sessions: &Path, kept: &Path) -> io::Result<()> {
    // The agent chose the id, which becomes an argument, and could have put a link on the way to its files.
    let is_plain =
        id.starts_with(char::is_alphanumeric) && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let inner = sessions.strip_prefix(scratch).map_err(io::Error::other)?;
    if !is_plain || sessions.canonicalize()? != scratch.canonicalize()?.join(inner) {
        return Err(io::Error::other("it is not where its agent keeps sessions"));
    }
    // Gemini CLI names its file after the start of the id. OpenCode's database holds no other session.
    let mark = match client {
        AgentCli::Gemini => id.get(..8).unwrap_or(id),
        AgentCli::OpenCode => "opencode.db",
        _ => id,
    };
    let mut files = files_in(sessions);
    files.retain(|file| file.to_string_lossy().contains(mark) && !file.starts_with(".index-dirty"));
    let sizes = files.iter().filter_map(|file| Some(sessions.join(file).metadata().ok()?.len()));
    match sizes.fold(0, u64::saturating_add) {
        0 => Err(io::Error::other("its agent wrote no file of it")),
        1..=BYTES_MAX => copy(sessions, kept, files).map(drop),
        _ => Err(io::Error::other("its files are too large")),
    }
}

/// For an agent that keeps its session where Tandem does not know. What it has cost is not to be counted again.
pub(super) fn keep_cost(micros: u64, kept: &Path) -> io::Result<()> {
    fs::create_dir_all(kept)?;
    fs::write(kept.join("cost.jsonl"), format!("{}\n", serde_json::json!({"cost": micros})))
}

/// The plain files, by their paths from `folder`. No link is followed.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    files.filter_map(|file| Some(file.path().strip_prefix(folder).ok()?.to_owned())).collect()
}

fn copy(from: &Path, to: &Path, files: Vec<PathBuf>) -> io::Result<Vec<PathBuf>> {
    let copy_one = |file: PathBuf| {
        let copy = to.join(&file);
        copy.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::copy(from.join(&file), &copy).map(|_| copy)
    };
    files.into_iter().map(copy_one).collect()
}
