//! Where a goal's base stands now. Since the goal started, it may have been reset, renamed or deleted.

use local::GitError;
use shared::api::git::Base;
use shared::{Canvas, DeliveryRoute, Goal, Refusal};

use super::Project;
use super::project::Fetched;

/// How far back a branch's reflog is read.
const FORMER_TIPS_MAX: &str = "--max-count=100";

impl Project {
    /// The goal's base, after asking its upstream for news.
    pub async fn fresh_base(&self, state: &Canvas, goal: &Goal) -> Result<Base, Refusal> {
        let name = self.base_name(state, Some(goal)).await?;
        let fetched = self.fetch(&name).await?;
        self.base_of(state, goal, name, fetched).await
    }

    /// The goal's base, with its upstream as it was last fetched.
    pub async fn known_base(&self, state: &Canvas, goal: &Goal) -> Result<Base, Refusal> {
        self.base_of(state, goal, self.base_name(state, Some(goal)).await?, Fetched::AsKnown).await
    }

    pub async fn can_move_to(&self, state: &Canvas, name: &str) -> Result<(), Refusal> {
        shared::branch_name(name)?;
        if self.local_tip(name).await?.is_none()
            && (self.fetch(name).await? == Fetched::Gone || self.upstream_tip(name).await?.is_none())
        {
            return Err(Refusal::conflict(format!("There is no branch {name}. `git branch --all` lists them.")));
        }
        self.check_supported(&self.base(name.to_owned(), state.settings.delivery).await?.commit).await
    }

    async fn base_of(&self, state: &Canvas, goal: &Goal, name: String, fetched: Fetched) -> Result<Base, Refusal> {
        let (local, upstream) = (self.local_tip(&name).await?, self.upstream_tip(&name).await?);
        let at = |commit| Ok(Base { branch: name.clone(), commit, added: None, replay: None });
        let route = state.settings.delivery;
        let is_lost = match (local, route) {
            (None, _) if upstream.is_none() || fetched == Fetched::Gone => true,
            // Merging would create it, which is right only for a branch that has always been the remote's alone.
            (None, DeliveryRoute::Local) => goal.branch.is_some() && self.was_local(&name).await?,
            (Some(local), DeliveryRoute::Local) => {
                if fetched == Fetched::Gone || self.was_reset(&name, &local, &state.bases_of(goal)).await? {
                    return at(local);
                }
                false
            }
            (Some(_), _) if fetched == Fetched::Gone => {
                upstream.is_some()
                    || self.git.ask(&["config", "--get", &format!("branch.{name}.merge")]).await?.is_some()
            }
            _ => false,
        };
        if is_lost {
            return Err(self.lost(goal, &name).await?);
        }
        self.base(name, route).await
    }

    async fn lost(&self, goal: &Goal, name: &str) -> Result<Refusal, GitError> {
        let id = goal.id;
        Ok(Refusal::conflict(match self.renamed_to(name).await? {
            Some(new) => format!("{name} was renamed to {new}. Move {id} there with `tandem run {id} --base {new}`."),
            None => {
                let place = if self.local_tip(name).await?.is_some() { " from the remote" } else { "" };
                format!(
                    "{name}, the base of {id}, is gone{place}. Put it back, or move the goal with `tandem run {id} --base BRANCH`."
                )
            }
        }))
    }

    /// A branch's reflog goes with it to its new name.
    async fn renamed_to(&self, name: &str) -> Result<Option<String>, GitError> {
        let entry = self.reflog_entry("--branches", &format!("Branch: renamed refs/heads/{name} to ")).await?;
        Ok(entry.and_then(|entry| Some(entry.trim_start_matches("refs/heads/").rsplit_once("@{")?.0.to_owned())))
    }

    async fn was_local(&self, name: &str) -> Result<bool, GitError> {
        Ok(self.renamed_to(name).await?.is_some()
            || self.reflog_entry("HEAD", &format!("checkout: moving from {name} to ")).await?.is_some())
    }

    async fn reflog_entry(&self, of: &str, saying: &str) -> Result<Option<String>, GitError> {
        let grep = format!("--grep-reflog={saying}");
        let args =
            ["log", "-g", "-1", "--no-show-signature", "--ignore-missing", "-F", &grep, "--format=%gD", of, "--"];
        Ok(Some(self.git.run(&args).await?).filter(|entry| !entry.is_empty()))
    }

    /// Whether the branch once had one of these commits that it now lacks. Then it is not just behind its upstream.
    async fn was_reset(&self, name: &str, tip: &str, commits: &[String]) -> Result<bool, GitError> {
        let count = async |known: &[String]| {
            let mut args = vec!["rev-list", "--count", "--ignore-missing"];
            args.extend(
                commits.iter().map(String::as_str).chain(["--not", tip]).chain(known.iter().map(String::as_str)),
            );
            self.git.run(&args).await
        };
        let lacking = count(&[]).await?;
        Ok(lacking != "0" && lacking != count(&self.former_tips(&format!("refs/heads/{name}")).await?).await?)
    }

    /// Where the branch's upstream stood at each fetch.
    pub async fn former_upstream_tips(&self, name: &str) -> Result<Vec<String>, GitError> {
        match self.upstream(name).await? {
            Some(upstream) => self.former_tips(&upstream.tracking).await,
            None => Ok(Vec::new()),
        }
    }

    async fn former_tips(&self, reference: &str) -> Result<Vec<String>, GitError> {
        let listed = self.git.run(&["rev-list", "-g", "--ignore-missing", FORMER_TIPS_MAX, reference, "--"]).await?;
        Ok(listed.lines().map(String::from).collect())
    }
}
