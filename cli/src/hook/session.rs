//! Which leases belong to which session of an agent CLI. Kept as small files, so that they outlast a server restart.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use local::{Home, Repository};
use sha2::{Digest, Sha256};
use shared::LeaseId;

use super::HookEvent;

const KEPT_FOR: Duration = Duration::from_hours(30 * 24);
const LEASES_MAX: usize = 200;

pub struct HookedSession<'a> {
    home: &'a Home,
    /// One for each repository, since leases are numbered within a canvas.
    folder: PathBuf,
    /// The session's file, then the subagent's. A subagent may work under its parent's lease, but not its sibling's.
    files: Vec<PathBuf>,
}

impl<'a> HookedSession<'a> {
    pub fn of(home: &'a Home, repository: Option<&Repository>, event: &HookEvent) -> Self {
        let folder = folder_of(home, repository);
        let subagent = event.session_id.as_ref().zip(event.agent_id.as_ref());
        let names = event.session_id.clone().into_iter().chain(subagent.map(|(id, agent)| format!("{id}\n{agent}")));
        Self { home, files: names.map(|name| folder.join(file_name(&name))).collect(), folder }
    }

    /// Whether any agent has called Tandem from this repository.
    pub fn repository_uses_tandem(&self) -> bool {
        self.folder.exists()
    }

    pub fn leases(&self) -> Vec<LeaseId> {
        let latest = |file: &PathBuf| {
            let text = fs::read_to_string(file).unwrap_or_default();
            text.lines().rev().take(LEASES_MAX).filter_map(|line| line.parse().ok()).collect::<Vec<_>>()
        };
        self.files.iter().flat_map(latest).collect()
    }

    /// Appends, because a CLI runs hooks side by side.
    pub fn remember(&self, mut leases: Vec<LeaseId>) -> io::Result<()> {
        self.home.create()?;
        fs::create_dir_all(&self.folder)?;
        let known = self.leases();
        leases.retain(|lease| !known.contains(lease));
        let Some(file) = self.files.last().filter(|_| !leases.is_empty()) else { return Ok(()) };
        if !file.exists() {
            forget_old(&self.folder)?;
        }
        let lines: String = leases.iter().map(|lease| format!("{lease}\n")).collect();
        File::options().create(true).append(true).open(file)?.write_all(lines.as_bytes())
    }
}

fn folder_of(home: &Home, repository: Option<&Repository>) -> PathBuf {
    let main = repository.map(|repository| repository.main.to_string_lossy()).unwrap_or_default();
    home.join("sessions").join(file_name(&main))
}

/// Whether any agent has called Tandem from a repository.
pub(super) fn is_used(home: &Home, repository: &Repository) -> bool {
    folder_of(home, Some(repository)).exists()
}

/// For a claim that the hook may not see, as one from a shell.
pub fn mark_used(home: &Home, repository: &Repository) -> io::Result<()> {
    let folder = folder_of(home, Some(repository));
    if folder.is_dir() { Ok(()) } else { home.create().and_then(|()| fs::create_dir_all(folder)) }
}

fn forget_old(folder: &Path) -> io::Result<()> {
    for file in fs::read_dir(folder)?.flatten() {
        if file.metadata().and_then(|it| it.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
            fs::remove_file(file.path()).ok();
        }
    }
    Ok(())
}

/// A session's id is the CLI's to choose, so it never becomes a path itself.
fn file_name(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..12])
}
