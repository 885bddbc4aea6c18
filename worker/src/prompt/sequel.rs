//! The input of a mission that goes on in its agent's own session: why, how its folder stands, and what is new.

use std::path::Path;

use anyhow::Result;
use local::words::short_commit;
use shared::view::{EarlierMission, Remark};
use shared::{Ending, Step};

use super::Situation;
use super::page::Page;
use crate::mission::Mission;
use crate::sessions::KeptSession;

const SAID: &str = "What people said";
const STANDING: &str = "Where it stands";
/// Given even if they read as they did: a check that fails in the same way again is news.
const ALWAYS: [&str; 3] = [SAID, "Open findings", STANDING];

impl Mission {
    /// Gives the input, and the marks of all the sections that the session then knows.
    pub async fn sequel(
        &self,
        situation: &Situation,
        kept: &KeptSession,
        worktree: &Path,
    ) -> Result<(String, Vec<(String, u64)>)> {
        let view = self.view();
        let remembered: Vec<&EarlierMission> =
            view.earlier.iter().filter(|it| kept.leases.contains(&it.lease)).collect();
        let is_new = |remark: &&Remark| match remark.message {
            Some(message) => !remembered.iter().any(|mission| mission.heard.contains(&message)),
            None => remembered.last().is_none_or(|last| remark.at >= last.since),
        };
        let said: Vec<Remark> = view.said.iter().filter(is_new).cloned().collect();
        let whole = self.page(situation, &said).await?;
        let marks = whole.marks();

        let mut page = Page::starting_with(&self.opening(remembered.last().map(|last| last.ending)));
        let has_gone = |heading: &&String| {
            ![SAID, STANDING].contains(&heading.as_str()) && marks.iter().all(|(now, _)| now != *heading)
        };
        page.list("These sections no longer apply:", kept.sections.iter().map(|(heading, _)| heading).filter(has_gone));
        self.describe_folder(&mut page, situation, kept, worktree)?;
        for (mark, text) in marks.iter().zip(whole.sections()) {
            if ALWAYS.contains(&mark.0.as_str()) || !kept.sections.contains(mark) {
                if mark.0.is_empty() {
                    page.heading("Your instructions");
                }
                page.paragraph(text);
            }
        }
        Ok((page.into_text(), marks))
    }

    fn opening(&self, last: Option<Ending>) -> String {
        let why = match last {
            Some(Ending::Question) => "A person has replied to your question.",
            Some(Ending::Finished | Ending::Blocked) => "What you handed in has come back to you.",
            Some(Ending::Failed) => "Your last attempt failed.",
            _ => "You were stopped before the work was taken.",
        };
        let ending = match self.view().step {
            Step::Produce => "End by calling `task_complete`: a report that you made before does not count now.",
            _ => "End as your instructions say, and propose no task again that is in the plan already.",
        };
        format!(
            "You are continuing your own session on {}. {why}\n\nAll that you were told still holds, except that a \
             section below replaces the one with its heading, and \"{SAID}\" adds to it. {ending}",
            self.view().subject
        )
    }

    fn describe_folder(
        &self,
        page: &mut Page,
        situation: &Situation,
        kept: &KeptSession,
        worktree: &Path,
    ) -> Result<()> {
        let (view, head) = (self.view(), &self.branch()?.head);
        let (now, before) = (worktree.display(), kept.worktree.display());
        let mut facts = vec![match kept.worktree == worktree {
            true => format!("It is `{now}`, as before."),
            false => format!("It is now `{now}`. Use no path under `{before}`, which is no longer yours."),
        }];
        facts.push("It was laid out anew, so your processes, temporary files, commits and stashes are gone.".into());
        if view.step == Step::Produce && !situation.is_resumed {
            facts.push("None of your earlier changes is in it uncommitted: `git diff HEAD` is empty.".into());
        }
        facts.push(match *head == kept.head {
            true => "The goal's branch has not moved.".into(),
            false => format!("The goal's branch has moved: `git diff {} HEAD` shows how.", short_commit(&kept.head)),
        });
        let has_gap = view.earlier.last().is_some_and(|last| !kept.leases.contains(&last.lease));
        facts.extend(has_gap.then(|| "A mission that you do not remember has worked on this since.".to_owned()));
        facts.push("Read a file again before you rely on it or change it.".into());
        page.heading("Your folder").list("", facts);
        Ok(())
    }
}
