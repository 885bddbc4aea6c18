//! The roles that read and report: planner, reviewer, security, auditor and orchestrator.

use anyhow::Result;
use shared::{Outcome, Step};

use crate::mission::Mission;
use crate::prompt::{PutBack, Situation};

impl Mission {
    pub async fn judge(&mut self) -> Result<Outcome> {
        let (branch, work, step) = (self.branch()?.clone(), self.view().work.clone(), self.view().step);
        let commit = work.as_ref().map_or(&branch.head, |work| &work.commit);
        self.fetch(&[&branch.head, &branch.start, commit]).await?;
        self.workspace().agent().check_out(commit).await?;

        let mut situation = Situation { commit: Some(commit.clone()), ..Situation::default() };
        if !matches!(step, Step::Plan | Step::JudgePlan) {
            situation.failed_setup = self.furnish_for_agent(commit).await?.map(|failed| failed.run.output);
        }
        situation.put_back = self.put_back_agent_files(commit).await?;
        situation.diff = self.assignment().change.clone();
        // Whatever the model leaves in its folder is dropped by the next checkout.
        self.workspace().hand_over()?;
        let launched = self.launch(&situation, &[commit]).await?;
        Ok(launched.map_or_else(|outcome| outcome, |summary| Outcome::Finished { summary, work: None }))
    }

    async fn put_back_agent_files(&self, commit: &str) -> Result<PutBack> {
        let start = self.trusted_commit()?;
        let files = self.workspace().put_back_agent_files(commit, start).await?;
        let diff = match &files[..files.len().min(PutBack::FILES_SHOWN_MAX)] {
            [] => String::new(),
            shown => self.mirror().diff_as_text(start, commit, shown).await?,
        };
        Ok(PutBack { files, diff })
    }
}
