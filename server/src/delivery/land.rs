//! The only changes that Tandem makes to a person's branches: a fast-forward here, or a push of the goal's own branch.

use std::time::Duration;

use local::{GitError, without_logins};
use shared::api::git::Base;
use shared::{GoalId, Refusal};

use crate::hosting::{Bare, Project, QUIET_FETCH, Upstream};
use crate::store::Fence;

/// Long enough for a hook that runs the tests, or installs dependencies.
const HOOK_TIME_MAX: Duration = Duration::from_secs(30 * 60);

pub enum FastForward {
    Done,
    BaseMoved,
}

/// Where the bare repository remembers a goal's last delivery to the remote.
fn pushed_ref(goal: GoalId) -> String {
    format!("refs/pushed/{goal}")
}

impl Project {
    /// Moves `branch` to `commit`, which was prepared on `base`, unless the branch has moved since.
    pub async fn fast_forward(
        &self,
        fence: &Fence,
        branch: &str,
        base: &str,
        commit: &str,
    ) -> Result<FastForward, Refusal> {
        if self.contains(self.local_tip(branch).await?, commit).await? {
            return Ok(FastForward::Done);
        }
        if self.has_left(branch, base).await? {
            return Ok(FastForward::BaseMoved);
        }
        let name = format!("refs/heads/{branch}");
        let checkout = self.git.run(&["for-each-ref", "--format=%(worktreepath)", &name]).await?;
        let moving = async {
            if checkout.trim().is_empty() {
                // Unlike `update-ref`, this only fast-forwards, and leaves a branch alone while it is being rebased.
                self.git.run(&[&QUIET_FETCH[..], &[".", &format!("{commit}:{name}")]].concat()).await
            } else {
                let merge =
                    ["merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", commit];
                self.git.within(checkout).run(&merge).await
            }
        };
        // Once begun it is not cut off, which would leave the checkout half updated.
        fence.check().map_err(|error| error.0)?;
        let moved = tokio::time::timeout(HOOK_TIME_MAX, moving).await;
        // A hook can fail after the branch has moved, so only the branch itself says what happened.
        if self.contains(self.local_tip(branch).await?, commit).await? {
            return Ok(FastForward::Done);
        }
        if self.has_left(branch, base).await? {
            return Ok(FastForward::BaseMoved);
        }
        Err(Refusal::conflict(match moved {
            Ok(Err(GitError::Failed { message, .. })) if message.contains("overwritten") => {
                let files: Vec<&str> = message.lines().filter_map(|line| line.strip_prefix('\t')).take(20).collect();
                format!(
                    "Merging would touch your uncommitted changes to {}. Commit or stash them, then merge again.",
                    files.join(", ")
                )
            }
            Err(_) => {
                format!("{branch} was not changed, because a hook did not end. Put that right, then merge again.")
            }
            Ok(Err(error)) => format!("{branch} was not changed. Put this right, then merge again: {error}"),
            Ok(Ok(_)) => {
                format!("Another branch was checked out during the merge. Check out {branch}, then merge again.")
            }
        }))
    }

    /// Whether `branch` has gained commits that `base` lacks, or dropped some that it has.
    async fn has_left(&self, branch: &str, base: &str) -> Result<bool, GitError> {
        let local = self.local_tip(branch).await?;
        let gained = match &local {
            Some(local) => !self.git.is_ancestor(local, base).await?,
            None => false,
        };
        let kept = self.contains(local, base).await? || self.contains(self.upstream_tip(branch).await?, base).await?;
        Ok(gained || !kept)
    }

    /// Pushes the goal's branch with the person's credentials and hooks. It replaces an earlier delivery, and only
    /// those commits of others that [`Self::take_additions`] has seen.
    pub async fn publish(
        &self,
        fence: &Fence,
        bare: &Bare,
        remote: &str,
        goal: GoalId,
        commit: &str,
    ) -> Result<(), Refusal> {
        let (branch, name) = (goal.branch(), format!("refs/heads/{}", goal.branch()));
        let refused = |why: String| {
            let why = without_logins(&why);
            let remote = self.remote.as_ref().map_or(remote, |clone| clone.address.as_str());
            Refusal::conflict(format!(
                "{branch} was not pushed to {remote}, and its work is kept. Put this right, then merge again: {why}"
            ))
        };
        let push = async {
            let listed =
                self.git.run(&["ls-remote", "--", remote, &name]).await.map_err(|error| refused(error.to_string()))?;
            let present = listed.lines().find_map(|line| line.strip_suffix(&name)).unwrap_or_default().trim();
            if !present.is_empty() && !bare.has(present).await? {
                return Err(refused(match bare.has(&pushed_ref(goal)).await? {
                    true => "someone added to it during the check, and the next merge takes that in.".into(),
                    false => {
                        format!("the remote has a {branch} that this canvas did not push. Rename or delete it there.")
                    }
                }));
            }
            self.push_large_files(remote, commit).await.map_err(|error| refused(error.to_string()))?;
            let (expected, spec) = (format!("--force-with-lease={name}:{present}"), format!("{commit}:{name}"));
            let args = ["push", "--quiet", "--no-follow-tags", &expected, "--", remote, &spec];
            self.git.run(&args).await.map_err(|error| refused(error.to_string()))?;
            bare.set_ref(&pushed_ref(goal), commit).await
        };
        // The fence held when `present` was read, so a push that still comes late undoes none of a later server's.
        let pushed = fence.within(tokio::time::timeout(HOOK_TIME_MAX, push)).await.map_err(|error| error.0)?;
        pushed.unwrap_or_else(|_| Err(refused("it did not answer.".into())))
    }

    /// In a checkout, the hook of Git LFS does this.
    async fn push_large_files(&self, remote: &str, commit: &str) -> Result<(), GitError> {
        let search = ["grep", "--quiet", "-E", "^[^#]*filter=lfs", commit, "--", ":(glob)**/.gitattributes"];
        if self.remote.is_some() && self.git.ask(&search).await?.is_some() {
            self.git.run(&["lfs", "push", remote, commit]).await?;
        }
        Ok(())
    }

    /// The newest of the commits that others have put on a goal's pushed branch, such as a reviewer's suggestion.
    /// It is remembered, since a squash keeps their changes and not their commits.
    pub async fn take_additions(&self, bare: &Bare, goal: GoalId, base: &Base) -> Result<Option<String>, Refusal> {
        let Some(pushed) = bare.git.resolve(&pushed_ref(goal)).await? else { return Ok(None) };
        let (remote, added) = (self.push_remote_of(&base.branch).await?, format!("refs/added/{goal}"));
        let tracking = format!("refs/remotes/{remote}/{}", goal.branch());
        self.fetch_from(&Upstream { remote, branch: goal.branch(), tracking: tracking.clone() }).await;
        if let Some(tip) = self.git.resolve(&tracking).await?.filter(|tip| *tip != pushed) {
            bare.take(&self.git, &tip).await?;
            // Merging the base into the branch adds nothing that the next delivery would lack.
            let bases = self.former_upstream_tips(&base.branch).await?;
            let mut own =
                vec!["rev-list", "-1", "--ignore-missing", "--no-merges", &tip, "--not", &pushed, &base.commit];
            own.extend(bases.iter().map(String::as_str));
            let own = bare.git.run(&own).await?;
            if !own.is_empty() {
                bare.set_ref(&added, &tip).await?;
            }
        }
        Ok(bare.git.resolve(&added).await?)
    }
}
