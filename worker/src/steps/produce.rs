//! The producer's mission. However it ends, what the model wrote is on a ref.

use anyhow::{Result, bail, ensure};
use local::terminal::clean;
use shared::{Command, LeftOut, Outcome, Report, Text, Work, limits};

use super::resume::Start;
use crate::fault::Fault;
use crate::mission::Mission;
use crate::prompt::Situation;
use crate::workspace::NewCommit;

const COMMIT_TRIES: usize = 3;
const COMMIT_BODY_CHARS_MAX: usize = 2_000;

impl Mission {
    pub async fn produce(&mut self) -> Result<Outcome> {
        let mut start = self.lay_out().await?;
        let is_resumed = start.earlier.is_some() || start.draft.merging.is_some();
        let failed_setup = match self.furnish_for_agent(&start.draft.base).await? {
            // Where the task's own work may have broken setup, mending that is the producer's job.
            Some(failed) if !is_resumed => return Err(failed.blame()),
            failed => failed.map(|failed| failed.run.output),
        };
        let found = self.workspace().agent().staged_tree().await?;
        if is_resumed {
            start.conflicts.extend(self.mirror().unresolved(&found, &start.draft.parents()).await?);
            start.conflicts.sort();
            start.conflicts.dedup();
        }
        let situation =
            Situation { is_resumed, conflicts: start.conflicts.clone(), failed_setup, ..Situation::default() };

        self.workspace().begin(start.draft.clone())?;
        let outcome = self.attempt(&start, &situation, &found).await;
        if let Err(error) = self.save(&start, &found).await {
            self.log().say(&format!("The work stays on this computer, at {}: {error:#}", start.draft.ref_name));
        }
        outcome
    }

    /// `found` is the tree that the model is given.
    async fn attempt(&mut self, start: &Start, situation: &Situation, found: &str) -> Result<Outcome> {
        let recorded = self.view().work.clone();
        let commits = [&start.draft.base].into_iter().chain(recorded.iter().map(|work| &work.commit));
        let launched = self.launch(situation, &commits.map(String::as_str).collect::<Vec<_>>()).await;
        self.rescope().await?;
        let last_words = match launched {
            Ok(Ok(last_words)) => last_words,
            Ok(Err(outcome)) => return Ok(outcome),
            // An agent that has changed files did start, whatever program it then missed.
            Err(error) if error.is::<Fault>() && self.workspace().read_work().await?.tree != found => {
                bail!("{error:#}")
            }
            Err(error) => return Err(error),
        };
        let result = match self.link().lease(self.lease()).await?.report {
            Some(Report::Release { .. }) => return Ok(Outcome::Finished { summary: last_words, work: None }),
            Some(Report::Completion(completion)) => Some(completion.result),
            Some(Report::Review(_)) | None => None,
        };
        let work = self.hand_in(start, found, result.as_ref()).await?;
        Ok(Outcome::Finished { summary: last_words, work: work.map(Box::new) })
    }

    /// Commits and pushes finished work. Gives nothing if the task's work stays as the record has it.
    async fn hand_in(&mut self, start: &Start, found: &str, result: Option<&Text>) -> Result<Option<Work>> {
        let reading = self.workspace().read_work().await?;
        let (tree, parents, left_out) = (reading.tree, start.draft.parents(), self.account_for_the_rest(start).await?);
        if let Some(objection) = reading.objection {
            bail!(objection);
        }
        let mut unresolved = self.mirror().unresolved(&tree, &parents).await?;
        unresolved.retain(|file| !start.conflicts.is_empty() || reading.met_a_conflict || !may_quote_a_conflict(file));
        ensure!(unresolved.is_empty(), "Conflict markers are still in {}.", unresolved.join(", "));
        let is_untouched = tree == found;
        let was_handed_in = match (&start.earlier, &self.view().work) {
            (Some(earlier), Some(recorded)) if earlier == recorded => {
                !self.mirror().is_unfinished(&earlier.commit).await?
            }
            _ => false,
        };
        let is_empty = start.draft.merging.is_none() && start.earlier.is_none();
        if is_untouched && is_empty {
            let lost: Vec<String> =
                left_out.iter().filter(|it| !it.reason.is_routine()).map(|it| format!("\n- {it}")).collect();
            ensure!(lost.is_empty(), "Nothing was committed, since all that it changed was left out:{}", lost.concat());
        }
        // With no report either, the rules call that a failure, unless the work only waited for a lock.
        let has_nothing_to_add = start.conflicts.is_empty() && (start.draft.base == start.head || was_handed_in);
        if is_untouched && (is_empty || was_handed_in) && (result.is_none() || has_nothing_to_add) {
            return self.workspace().end_draft(None).await.map(|()| None);
        }

        let task = self.task()?;
        let subject = self.subject_line(&task.id.to_string(), &task.spec.title);
        let body = self.log().redact(&result.map(|result| result.excerpt(COMMIT_BODY_CHARS_MAX)).unwrap_or_default());
        let commit = NewCommit::new(tree, &parents, &format!("{subject}\n\n{}", clean(&body))).wrapped();
        let commit = self.workspace().commit(commit).await.map_err(|error| self.unless_it_recurs(error))?;
        self.workspace().end_draft(Some(&commit)).await?;
        self.publish(commit, start).await.map(Some)
    }

    /// Each try at a commit pays for a model first, so a fault that recurs there stops the task and asks the person.
    fn unless_it_recurs(&self, error: anyhow::Error) -> anyhow::Error {
        let (message, setbacks) = (error.to_string(), &self.view().setbacks);
        let tries = setbacks.iter().filter(|setback| setback.contains(&message)).count();
        if error.is::<Fault>() && tries >= COMMIT_TRIES { anyhow::anyhow!(message) } else { error }
    }

    /// Puts on the record what was left out of the work, and gives that.
    async fn account_for_the_rest(&self, start: &Start) -> Result<Vec<LeftOut>> {
        let left_out = self.workspace().untold(&start.draft);
        for paths in left_out.chunks(limits::LIST_ITEMS) {
            self.link().command(Command::LeaveOut { lease: self.lease(), paths: paths.to_vec() }).await?;
        }
        left_out.iter().for_each(|left_out| self.log().say(&format!("Left out {left_out}")));
        self.workspace().mark_told(&start.draft).map(|()| left_out)
    }

    /// Hands over a draft that was not finished, so that the next holder continues from it.
    async fn save(&mut self, start: &Start, found: &str) -> Result<()> {
        let saved = self.workspace().save_draft().await?;
        self.account_for_the_rest(start).await?;
        let Some(commit) = saved else { return Ok(()) };
        // Nothing new: finished work on the record must not turn into unfinished work, nor gain a producer.
        if start.earlier == self.view().work && self.mirror().tree_of(&commit).await? == found {
            return self.mirror().forget(&start.draft.ref_name).await;
        }
        let work = self.publish(commit, start).await?;
        self.link().command(Command::SaveWork { lease: self.lease(), work: Box::new(work) }).await.map(drop)
    }

    async fn publish(&mut self, commit: String, start: &Start) -> Result<Work> {
        self.push(&commit).await?;
        start.unsent.iter().chain([&start.draft.ref_name]).for_each(|name| self.spend_ref(name.clone()));

        // The server works out what it changes.
        Ok(Work { commit, base: Some(start.draft.base.clone()), ..Work::default() })
    }
}

/// Tests and manuals have their reasons to show what a conflict looks like.
fn may_quote_a_conflict(file: &str) -> bool {
    let file = file.to_lowercase();
    ["test", "spec", "fixture", ".md", ".rst", ".snap"].iter().any(|word| file.contains(word))
}
