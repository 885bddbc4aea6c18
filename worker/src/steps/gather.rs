//! Brings together the commits that people's own agents made for a goal which has no branch to hold them.

use std::collections::HashSet;

use anyhow::Result;
use shared::{TaskId, Work};

use super::train::Concluded;
use crate::mission::Mission;

impl Mission {
    /// A line of history that holds only this goal's commits is merged as it is. From any other, just the task's own
    /// are picked, so that nothing lands which no task handed in.
    pub(super) async fn gather_loose(&self, base: &str) -> Result<Concluded> {
        let loose = &self.view().loose;
        self.fetch(&loose.iter().map(|(_, work)| work.commit.as_str()).collect::<Vec<_>>()).await?;
        let own: HashSet<&str> = loose.iter().flat_map(|(_, work)| &work.commits).map(String::as_str).collect();
        let (mut whole, mut mixed) = (Vec::new(), Vec::new());
        for entry @ (_, work) in loose {
            let line = self.mirror().git().run(&["rev-list", "--no-merges", &work.commit, "--not", base]).await?;
            if line.lines().all(|commit| commit == work.commit || own.contains(commit)) {
                whole.push(entry);
            } else {
                mixed.push(work);
            }
        }
        let mut head = base.to_owned();
        for (task, work) in &whole {
            // A later task may have built on it, and resolved its conflicts.
            if !self.is_within_another(work, &whole).await? {
                match self.join(&head, *task, &work.commit).await? {
                    Concluded::As(commit) => head = commit,
                    conflicts => return Ok(conflicts),
                }
            }
        }
        for work in mixed {
            let commits = self.commits_to_pick(work, &head).await?.unwrap_or_else(|| vec![work.commit.clone()]);
            match self.pick_onto(&head, &commits).await? {
                Concluded::As(commit) => head = commit,
                conflicts => return Ok(conflicts),
            }
        }
        Ok(Concluded::As(head))
    }

    async fn is_within_another(&self, work: &Work, all: &[&(TaskId, Work)]) -> Result<bool> {
        for (_, other) in all {
            if other.commit != work.commit && self.mirror().contains(&other.commit, &work.commit).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn join(&self, head: &str, task: TaskId, commit: &str) -> Result<Concluded> {
        if self.mirror().contains(head, commit).await? {
            return Ok(Concluded::As(head.to_owned()));
        }
        if self.mirror().contains(commit, head).await? {
            return Ok(Concluded::As(commit.to_owned()));
        }
        let folder = self.workspace().checks();
        folder.check_out(head).await?;
        let merged = folder.merge(commit).await?;
        self.conclude(folder, merged, &format!("Merge {task} into {}", self.view().goal.branch())).await
    }
}
