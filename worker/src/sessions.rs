//! Agents' own sessions between missions: at most one for each task's producer and each goal's planner.
//!
//! `sessions/GOAL.REDACTIONS/SUBJECT/` holds a note and, under the last lease, the agent's files. No sandbox sees it.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use shared::api::missions::SessionGroup;
use shared::{LeaseId, Subject};

use crate::workspace::remove;

const NOTE: &str = "session.json";

/// Those of one canvas.
pub struct Sessions(pub PathBuf);

/// Where the session of one task or goal is kept.
pub struct SessionFolder(PathBuf);

/// What a worker knows of a session.
#[derive(Serialize, Deserialize)]
pub struct KeptSession {
    /// The agent's own id for it.
    pub id: String,
    /// The account and the model, which alone may resume it.
    pub owner: String,
    /// The missions that it remembers, oldest first.
    pub leases: Vec<LeaseId>,
    /// Where it last worked, and the head of the goal's branch then.
    pub worktree: PathBuf,
    pub head: String,
    /// Each section of its mission as it last had it: the heading, and a hash of the text.
    pub sections: Vec<(String, u64)>,
}

impl Sessions {
    pub fn groups(&self) -> Vec<SessionGroup> {
        let read = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let (goal, redactions) = name.split_once('.')?;
            Some(SessionGroup { goal: goal.parse().ok()?, redactions: redactions.parse().ok()? })
        };
        fs::read_dir(&self.0).into_iter().flatten().flatten().filter_map(read).collect()
    }

    pub fn remove(&self, group: SessionGroup) -> Result<()> {
        remove(&self.path(group))
    }

    pub fn folder(&self, group: SessionGroup, subject: Subject) -> SessionFolder {
        SessionFolder(self.path(group).join(subject.to_string()))
    }

    fn path(&self, group: SessionGroup) -> PathBuf {
        self.0.join(format!("{}.{}", group.goal, group.redactions))
    }
}

impl SessionFolder {
    pub fn read(&self) -> Option<KeptSession> {
        serde_json::from_slice(&fs::read(self.0.join(NOTE)).ok()?).ok()
    }

    /// The agent's files as this mission left them.
    pub fn files_of(&self, lease: LeaseId) -> PathBuf {
        self.0.join(lease.to_string())
    }

    /// The note is written after the files and whole, so a worker that is killed leaves the last session or this one.
    pub fn keep(&self, session: &KeptSession) -> Result<()> {
        local::replace_file(&self.0.join(NOTE), |file| Ok(serde_json::to_writer(file, session)?))?;
        let current = session.leases.last().map(|lease| self.files_of(*lease));
        let folders = fs::read_dir(&self.0)?.flatten().map(|entry| entry.path()).filter(|path| path.is_dir());
        folders.filter(|folder| Some(folder) != current.as_ref()).try_for_each(|folder| remove(&folder))
    }

    pub fn discard(&self) -> Result<()> {
        remove(&self.0)
    }
}
