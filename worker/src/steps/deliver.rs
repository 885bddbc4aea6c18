//! Prepares and checks the one commit that brings a goal into its base. The server lands it.

use anyhow::Result;
use local::terminal::one_line;
use shared::Outcome;
use shared::api::git::{Base, Replay};

use super::train::Concluded;
use crate::mission::Mission;

impl Mission {
    pub async fn deliver(&self) -> Result<Outcome> {
        let head = self.branch()?.head.clone();
        let Base { branch, commit: base, mut added, replay } = self.link().base(self.view().goal).await?;
        self.fetch(&[&head, &base].into_iter().chain(&added).map(String::as_str).collect::<Vec<_>>()).await?;
        self.workspace().show_base(&branch, &base);
        if let Some(commit) = &added
            && self.mirror().contains(&head, commit).await?
        {
            added = None;
        }
        // Own agents' commits are gathered on the base as it is now, whatever became of it.
        let replay = replay.filter(|_| self.view().loose.is_empty());
        let against = replay.as_ref().map_or(&base, |replay| &replay.against).clone();
        let whole = match (replay, added.clone()) {
            (Some(Replay { conflicts, added: is_added, .. }), _) if !conflicts.is_empty() => {
                added.take_if(|_| !is_added);
                Concluded::Conflicts(conflicts)
            }
            (Some(replay), _) => self.adopt(&base, &replay.commits).await?,
            (None, _) if !self.view().loose.is_empty() => match (self.gather_loose(&base).await?, added.take()) {
                (Concluded::As(gathered), Some(commit)) => self.take_in(&gathered, added.insert(commit)).await?,
                (gathered, _) => gathered,
            },
            (None, Some(added)) => self.take_in(&head, &added).await?,
            (None, None) => Concluded::As(head),
        };
        let delivery = match whole {
            Concluded::As(head) => self.onto_base(&head, &branch, &base).await?,
            conflicts => conflicts,
        };
        let mut outcome = self.check_and_push(base.clone(), delivery).await?;
        if let Outcome::Merged { to, .. } = &outcome {
            self.prove_whole_goal(to, Some(&against)).await?;
        }
        // The fix must see what it is fixing. Others' commits come first, and the base in a later round.
        if let Outcome::Conflict { against: other, added: is_added, .. }
        | Outcome::Red { against: other, added: is_added, .. } = &mut outcome
        {
            *is_added = added.is_some();
            *other = added.or(Some(against));
        }
        Ok(outcome)
    }

    /// Makes the commits that the server replayed again, through the person's hooks and with their signature.
    async fn adopt(&self, base: &str, commits: &[String]) -> Result<Concluded> {
        let tip = commits.last().map_or(base, String::as_str).to_owned();
        self.log().say("The base was rewritten. Only the goal's own commits are taken to it.");
        self.fetch(&[&tip]).await?;
        if self.view().settings.squash { Ok(Concluded::As(tip)) } else { self.pick_onto(base, commits).await }
    }

    /// Merges what others have added to the pushed branch.
    async fn take_in(&self, head: &str, added: &str) -> Result<Concluded> {
        self.workspace().checks().check_out(head).await?;
        let merged = self.workspace().checks().merge(added).await?;
        let message = format!("Merge the remote's commits into {}", self.view().goal.branch());
        self.conclude(self.workspace().checks(), merged, &message).await
    }

    async fn onto_base(&self, head: &str, branch: &str, base: &str) -> Result<Concluded> {
        self.workspace().checks().check_out(base).await?;
        let merged = match self.view().settings.squash {
            true => self.workspace().checks().squash(head).await?,
            false => self.workspace().checks().merge(head).await?,
        };
        let message = self.delivery_message(branch);
        self.conclude(self.workspace().checks(), merged, &message).await
    }

    fn delivery_message(&self, base: &str) -> String {
        let view = self.view();
        let subject = match view.settings.squash {
            true => self.subject_line(&view.goal.to_string(), &view.goal_title),
            // Linters of commit messages pass over a merge only if it reads "Merge … into …".
            false => format!("Merge {} into {base}: {}", view.goal, one_line(&view.goal_title)),
        };
        let tasks: Vec<String> = self.assignment().delivered.iter().map(|task| one_line(task)).collect();
        let record = self.assignment().record_head.as_deref().unwrap_or_default();
        format!("{subject}\n\n{}\n\nTandem-Goal: {}\nTandem-Record: {record}\n", tasks.join("\n"), view.goal)
    }
}
