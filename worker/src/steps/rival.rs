//! Finds the merged task with which work fails a check that it passes alone.

use anyhow::Result;
use shared::{Outcome, Text, Work};

use super::train::Concluded;
use crate::mission::Mission;

impl Mission {
    /// As [`Self::run_checks`], for the mission's work merged onto the branch's `head`.
    pub(super) async fn check_on_branch(&self, checks: &[Text], merged: &str, head: &str) -> Result<Option<Outcome>> {
        for check in checks {
            let Some(red) = self.judge_check(check, merged, head).await? else { continue };
            let Outcome::Red { receipt, on_base: false, .. } = red else { return Ok(Some(red)) };
            let is_awaited = || self.view().awaited_until.is_some_and(|until| local::now() < until);
            let was_awaited = is_awaited();
            match self.find_rival(check).await? {
                Some(place) => return Ok(Some(Outcome::Clash { receipt, rival: self.view().rivals[place].task })),
                // The agent that was to hear of a single failure has gone, so the check has its second run after all.
                None if was_awaited && !is_awaited() => {
                    if let Some(red) = self.judge_check(check, merged, head).await? {
                        return Ok(Some(red));
                    }
                }
                None => return Ok(Some(red)),
            }
        }
        Ok(None)
    }

    /// Halves what was merged since the work began, down to the first with which it fails.
    async fn find_rival(&self, check: &str) -> Result<Option<usize>> {
        let rivals = &self.view().rivals;
        let (Some(work), Some(oldest)) = (&self.view().work, rivals.first()) else { return Ok(None) };
        self.log().say("Running it without the tasks that were merged meanwhile.");
        if self.passes_on(check, work, &oldest.from).await? != Some(true) {
            return Ok(None);
        }
        let (mut first, mut last) = (0, rivals.len() - 1);
        while first < last {
            let middle = first.midpoint(last);
            self.log().say(&format!("Running it with those up to {}.", rivals[middle].task));
            match self.passes_on(check, work, &rivals[middle].to).await? {
                Some(true) => first = middle + 1,
                Some(false) => last = middle,
                None => return Ok(None),
            }
        }
        // No task is named for a failure that was seen only once.
        let is_certain = last == rivals.len() - 1 && self.view().awaited_until.is_none();
        Ok((is_certain || self.passes_on(check, work, &rivals[last].to).await? == Some(false)).then_some(last))
    }

    /// Nothing if the work cannot be put on that commit.
    async fn passes_on(&self, check: &str, work: &Work, commit: &str) -> Result<Option<bool>> {
        self.fetch(&[commit]).await?;
        let Ok(Concluded::As(merged)) = self.onto_branch(work, commit).await else { return Ok(None) };
        Ok(Some(self.check_once(check, &merged).await?.is_ok_and(|(run, _)| run.passed())))
    }
}
