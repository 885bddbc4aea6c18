//! The merge train: a task is checked, merged onto its goal's branch or taken off it again.

use anyhow::{Context, Result};
use shared::{Fact, Outcome, Receipt, TaskId, TaskMerge, Text, Work};

use crate::mission::Mission;
use crate::workspace::{Folder, Merged, NewCommit};

/// A merge's commit, or the files that kept it from having one.
pub(super) enum Concluded {
    As(String),
    Conflicts(Vec<String>),
}

impl Mission {
    pub async fn check(&self) -> Result<Outcome> {
        let (head, work) = self.fetch_work().await?;
        // Work that is tried again after a red base must meet the repair, which only the branch has.
        let failed_here = |receipt: &Receipt| match &receipt.fact {
            Fact::Check(run) | Fact::Setup(run) => !run.passed() && run.commit == work.commit,
            _ => false,
        };
        if self.view().receipts.iter().any(failed_here) && !self.mirror().contains(&work.commit, &head).await? {
            return self.check_and_push(head.clone(), self.onto_branch(&work, &head).await?).await;
        }
        let base = self.base_of(&work, &head).await?;
        if let Some(red) = self.run_checks(&work.commit, &base).await? {
            return Ok(red);
        }
        self.prove_task(&work.commit, &base).await?;
        Ok(Outcome::Finished { summary: Text::default(), work: None })
    }

    /// Only the mission's own task can be turned back. Its riders follow it if it has merged and passed its own check.
    pub async fn integrate(&self) -> Result<Outcome> {
        let (from, work) = self.fetch_work().await?;
        let to = match self.onto_branch(&work, &from).await? {
            Concluded::As(commit) => commit,
            Concluded::Conflicts(files) => return Ok(Outcome::Conflict { files, against: None, added: false }),
        };
        let mut checks = &self.view().checks;
        if let Some(first) = self.view().batch.first() {
            if let Some(red) = self.check_on_branch(first.own_check.as_slice(), &to, &from).await? {
                return Ok(red);
            }
            let merge = TaskMerge { task: first.task, from: from.clone(), to: to.clone() };
            if let Some(outcome) = self.run_batch(merge).await? {
                return Ok(outcome);
            }
            checks = &first.checks;
        }
        if let Some(red) = self.check_on_branch(checks, &to, &from).await? {
            return Ok(red);
        }
        self.push(&to).await?;
        self.prove_task(&to, &from).await?;
        Ok(Outcome::Merged { from, to })
    }

    pub(super) async fn onto_branch(&self, work: &Work, head: &str) -> Result<Concluded> {
        self.onto(self.task()?.id, work, head, &mut None).await
    }

    /// `laid_out` is the commit that the check folder is known to hold, untouched, before and after.
    pub(super) async fn onto(
        &self,
        task: TaskId,
        work: &Work,
        head: &str,
        laid_out: &mut Option<String>,
    ) -> Result<Concluded> {
        let is_laid_out = laid_out.take().is_some_and(|commit| commit == head);
        if let Some(commits) = self.commits_to_pick(work, head).await? {
            return self.pick_onto(head, &commits).await;
        }
        match self.mirror().fork_point(head, &work.commit).await? {
            fork if fork == head => return Ok(Concluded::As(work.commit.clone())),
            fork if fork == work.commit => return Ok(Concluded::As(head.to_owned())),
            _ => {}
        }
        let folder = self.workspace().checks();
        if !is_laid_out {
            folder.check_out(head).await?;
        }
        let message = format!("Merge {task} into {}", self.view().goal.branch());
        let concluded = self.conclude(folder, folder.merge(&work.commit).await?, &message).await?;
        if let Concluded::As(commit) = &concluded {
            *laid_out = Some(commit.clone());
        }
        Ok(concluded)
    }

    pub async fn revert(&self) -> Result<Outcome> {
        let (head, task) = (self.branch()?.head.clone(), self.task()?);
        let message = format!("Revert \"{}\"", self.subject_line(&task.id.to_string(), &task.spec.title));
        self.fetch(&[&head]).await?;
        self.workspace().checks().check_out(&head).await?;
        let mut merged = Merged::Clean;
        for merge in self.view().merges.iter().rev() {
            if matches!(merged, Merged::Clean) {
                merged = self.workspace().checks().revert(&merge.from, &merge.to).await?;
            }
        }
        let reverted = self.conclude(self.workspace().checks(), merged, &message).await?;
        self.check_and_push(head, reverted).await
    }

    /// Takes a commit made on `from`, or the files that conflicted, to the step's outcome.
    pub(super) async fn check_and_push(&self, from: String, merged: Concluded) -> Result<Outcome> {
        let to = match merged {
            Concluded::As(commit) => commit,
            Concluded::Conflicts(files) => return Ok(Outcome::Conflict { files, against: None, added: false }),
        };
        if let Some(red) = self.run_checks(&to, &from).await? {
            return Ok(red);
        }
        self.push(&to).await?;
        Ok(Outcome::Merged { from, to })
    }

    /// Commits a clean merge that is staged in the folder, and leaves it on that commit. Or gives the files that conflict.
    pub(super) async fn conclude(&self, folder: &Folder, merged: Merged, message: &str) -> Result<Concluded> {
        if let Merged::Conflicts(files) = merged {
            return Ok(Concluded::Conflicts(files));
        }
        let (tree, parents) = (folder.staged_tree().await?, folder.parents()?);
        let parents: Vec<&str> = parents.iter().map(String::as_str).collect();
        let commit = self.workspace().commit(NewCommit::new(tree, &parents, message)).await?;
        folder.move_to(&commit).await.map(|()| Concluded::As(commit))
    }

    /// For work that a person's own agent left among other commits, just the task's own.
    pub(super) async fn commits_to_pick(&self, work: &Work, onto: &str) -> Result<Option<Vec<String>>> {
        let mut lacking = Vec::new();
        for commit in &work.commits {
            if !self.mirror().contains(onto, commit).await? {
                lacking.push(commit.clone());
            }
        }
        Ok((!work.commits.is_empty()).then_some(lacking))
    }

    pub(super) async fn base_of(&self, work: &Work, head: &str) -> Result<String> {
        match &work.base {
            Some(base) => Ok(base.clone()),
            None => self.mirror().fork_point(head, &work.commit).await,
        }
    }

    /// A commit's subject in the canvas's format.
    pub(super) fn subject_line(&self, id: &str, title: &str) -> String {
        let format = self.view().settings.commit_format.replace("{id}", id);
        // The title goes in last, so that braces in it stay as they are.
        format.replace("{goal}", &self.view().goal.to_string()).replace("{title}", &local::terminal::one_line(title))
    }

    /// The goal's head and the task's work, both at hand.
    async fn fetch_work(&self) -> Result<(String, Work)> {
        let (head, work) = (self.branch()?.head.clone(), self.view().work.clone().context("The task has no work.")?);
        self.fetch(&[&head, &work.commit]).await?;
        Ok((head, work))
    }

    pub(super) async fn pick_onto(&self, head: &str, commits: &[String]) -> Result<Concluded> {
        let (folder, mut tip) = (self.workspace().checks(), head.to_owned());
        folder.check_out(head).await?;
        for commit in commits {
            if let Merged::Conflicts(files) = folder.pick(commit).await? {
                return Ok(Concluded::Conflicts(files));
            }
            // A commit that an earlier round picked changes nothing now.
            let tree = folder.staged_tree().await?;
            if tree != self.mirror().tree_of(&tip).await? {
                tip = self.workspace().commit(NewCommit::like(self.mirror(), commit, tree, &[&tip]).await?).await?;
                folder.move_to(&tip).await?;
            }
        }
        Ok(Concluded::As(tip))
    }
}
