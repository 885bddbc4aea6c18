//! Whether a mission goes on in its agent's last session or begins a new one, and what it leaves for the next.

use std::path::{Path, PathBuf};

use agents::{AgentKind, Resumption, RunEnd, RunReport, SessionFate};
use anyhow::Result;
use shared::api::missions::SessionGroup;
use shared::{LeaseId, Step};

use super::Mission;
use crate::roster::Casting;
use crate::sessions::{KeptSession, SessionFolder};

/// An agent that has been wrong this often argues from its own mistakes, and does better with the record alone.
const FAILURES_MAX: usize = 2;

/// The session that a mission runs in.
pub(super) struct MissionSession {
    folder: SessionFolder,
    lease: LeaseId,
    owner: String,
    /// Nothing if it begins here.
    pub resumed: Option<KeptSession>,
}

impl MissionSession {
    pub fn resumption(&self) -> Option<Resumption> {
        let kept = self.resumed.as_ref()?;
        Some(Resumption { id: kept.id.clone(), folder: self.folder.files_of(*kept.leases.last()?) })
    }

    pub fn keep_in(&self) -> PathBuf {
        self.folder.files_of(self.lease)
    }

    /// Drops a session that its agent could not take up, and says why. A failure after the model answered is the task's.
    pub fn drop_if_broken(&self, report: &RunReport) -> Result<Option<String>> {
        match &report.ending {
            RunEnd::Unanswered { message } if self.resumed.is_some() => {
                self.folder.discard().map(|()| Some(message.clone()))
            }
            _ => Ok(None),
        }
    }
}

impl Mission {
    /// Nothing for a judge, who must never have a producer's session or its own earlier view, or for a command.
    pub(super) fn session(&self, casting: &Casting, worktree: &Path) -> Option<MissionSession> {
        let (view, account) = (self.view(), &casting.account);
        if !matches!(view.step, Step::Produce | Step::Plan) || account.agent == AgentKind::Command {
            return None;
        }
        let group = SessionGroup { goal: view.goal, redactions: view.redactions };
        let folder = self.workshop.sessions().folder(group, view.subject);
        let owner =
            serde_json::json!([account.name(), account.agent.name(), account.base_url, casting.model]).to_string();
        let resumed = folder.read().filter(|kept| {
            let remembered = || view.earlier.iter().filter(|mission| kept.leases.contains(&mission.lease));
            let obstacle = if kept.owner != owner {
                "belongs to another account or model"
            } else if remembered().count() < kept.leases.len() {
                "is older than the task's recent missions"
            } else if remembered().filter(|mission| mission.has_failed).count() >= FAILURES_MAX {
                "has failed twice"
            } else if kept.worktree != worktree && !account.resumes_elsewhere() {
                "is bound to another folder"
            } else {
                return true;
            };
            self.log.say(&format!("Starting afresh: the last session {obstacle}."));
            false
        });
        Some(MissionSession { folder, lease: self.lease(), owner, resumed })
    }

    /// `sections` are those of the mission, all of which the session has had by now.
    pub(super) fn keep_session(
        &self,
        session: MissionSession,
        fate: SessionFate,
        sections: Vec<(String, u64)>,
    ) -> Result<()> {
        let MissionSession { folder, lease, owner, resumed } = session;
        match fate {
            SessionFate::Untouched => Ok(()),
            SessionFate::Spent => folder.discard(),
            SessionFate::Kept { id } => {
                let leases = resumed.into_iter().flat_map(|kept| kept.leases).chain([lease]).collect();
                let (worktree, head) = (self.worktree(), self.branch()?.head.clone());
                folder.keep(&KeptSession { id, owner, leases, worktree, head, sections })
            }
        }
    }
}
