//! Where goals start from: the person's own repository on the host, or the server's clone of the canvas's remote.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use local::{Git, GitError, RemoteAddress};
use shared::api::git::Base;
use shared::{Canvas, DeliveryRoute, Goal, Refusal};

use super::QUIET_FETCH;
use crate::App;
use crate::remotes::RemoteClone;

const FETCH_TIME_MAX: Duration = Duration::from_secs(60);
/// A worker's repository does not have their keys, and would commit a secret file unencrypted.
const UNSUPPORTED_FILTERS: [(&str, &str); 2] = [("filter=git-crypt", "git-crypt"), ("filter=crypt", "transcrypt")];

pub struct Project {
    pub git: Git,
    /// None for a checkout. A clone has no branches of its own, only the remote's.
    pub remote: Option<Arc<RemoteClone>>,
}

/// The branch of a remote that a local branch follows.
pub struct Upstream {
    pub remote: String,
    /// Its name on the remote.
    pub branch: String,
    /// The local ref that remembers where it was.
    pub tracking: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fetched {
    /// The tracking ref is the best that is known.
    AsKnown,
    /// The remote says that it has no such branch, whatever the tracking ref remembers.
    Gone,
}

impl Project {
    /// It waits for a remote that this server has not fetched yet.
    pub async fn open(app: &App, canvas: &Canvas) -> Result<Self, Refusal> {
        let Some(clone) = Self::clone_for(app, canvas)? else { return Self::checkout(canvas) };
        clone.fill().await?;
        Ok(Self::cloned(clone))
    }

    /// The same, with a remote's news: nobody pulls into its clone, as a person does into their checkout.
    pub async fn open_fresh(app: &App, canvas: &Canvas) -> Result<Self, Refusal> {
        if let Some(clone) = Self::clone_for(app, canvas)?.filter(|clone| clone.is_filled()) {
            fetch_clone(&clone).await;
        }
        Self::open(app, canvas).await
    }

    /// The project, if no remote has to be asked for it.
    pub fn at_hand(app: &App, canvas: &Canvas) -> Option<Self> {
        match Self::clone_for(app, canvas).ok()? {
            Some(clone) => clone.is_filled().then(|| Self::cloned(clone)),
            None => Self::checkout(canvas).ok(),
        }
    }

    /// The address is read anew, since a record may have been imported from anywhere.
    pub fn clone_for(app: &App, canvas: &Canvas) -> Result<Option<Arc<RemoteClone>>, Refusal> {
        canvas.remote.as_deref().map(|remote| Ok(app.clone_of(RemoteAddress::parse(remote)?))).transpose()
    }

    fn cloned(clone: Arc<RemoteClone>) -> Self {
        Self { git: clone.git.clone(), remote: Some(clone) }
    }

    /// Where to start a worker. It takes hooks, signing and `copy` files from a checkout, and a clone has none.
    pub fn workers_folder(app: &App, canvas: &Canvas) -> Result<PathBuf, Refusal> {
        match canvas.remote {
            Some(_) => Ok(app.home.path().to_owned()),
            None => Ok(Self::checkout(canvas)?.git.dir().to_owned()),
        }
    }

    /// The host's checkout, and never a clone.
    pub fn checkout(canvas: &Canvas) -> Result<Self, Refusal> {
        let Some(path) = canvas.repository.as_deref() else {
            return Err(Refusal::conflict(
                "This canvas has no git repository, and workers need one. Run `tandem init` in a repository and plan the goal there.",
            ));
        };
        if !Path::new(path).is_dir() {
            return Err(Refusal::conflict(format!(
                "The repository is no longer at {path}. Run `tandem init` where it is now."
            )));
        }
        Ok(Self { git: Git::at(path), remote: None })
    }

    /// The branch that a goal started from or will start from; without a goal, the one that a new goal would.
    pub async fn base_name(&self, canvas: &Canvas, goal: Option<&Goal>) -> Result<String, Refusal> {
        let name = match goal.and_then(|goal| canvas.base_given_to(goal)).or(canvas.settings.base.as_ref()) {
            Some(name) => name.clone(),
            None => match self.left_since_first_claim(canvas, goal).await? {
                Some(name) => name,
                None => self.checked_out().await?,
            },
        };
        let Some(other) = canvas.goal_of_branch(&name) else { return Ok(name) };
        let command = goal.map_or_else(String::new, |goal| format!("tandem run {} ", goal.id));
        Err(Refusal::conflict(format!(
            "The base would be {name}, the branch of {other}, and merging into that delivers nothing. Build on that goal \
             with `{command}--after {other}`, or name a branch with `--base`."
        )))
    }

    async fn checked_out(&self) -> Result<String, Refusal> {
        let head = self.git.ask(&["symbolic-ref", "--quiet", "HEAD"]).await?;
        if self.remote.is_some() {
            let name = head.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/"));
            let none = "The remote has no default branch. Push a first commit, or name one with `tandem config set base NAME`.";
            return name.map(str::to_owned).ok_or_else(|| Refusal::conflict(none));
        }
        head.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)).ok_or_else(|| {
            Refusal::conflict("No branch is checked out. Check one out, or name it with `tandem config set base main`.")
        })
    }

    /// The branch that was checked out when own agents began on a goal, if another has been since. That may be an agent's.
    async fn left_since_first_claim(&self, canvas: &Canvas, goal: Option<&Goal>) -> Result<Option<String>, GitError> {
        let Some(goal) = goal.filter(|goal| !goal.running) else { return Ok(None) };
        let began = |task: &std::sync::Arc<shared::Task>| {
            task.trail.missions.first().map(|first| first.since).or(canvas.lease_on(task.id).map(|lease| lease.since))
        };
        let Some(began) = canvas.tasks_of(goal.id).filter_map(began).min() else { return Ok(None) };
        let log = ["log", "-g", "-1000", "--no-show-signature", "--ignore-missing", "--date=unix", "--format=%gd %gs"];
        let moves = self.git.run(&[&log[..], &["HEAD", "--"]].concat()).await?;
        let left = |line: &str| {
            let (time, rest) = line.strip_prefix("HEAD@{")?.split_once("} checkout: moving from ")?;
            (time.parse::<i64>().ok()? >= began.0 / 1_000).then_some(rest.split_once(' ')?.0.to_owned())
        };
        let Some(name) = moves.lines().rev().find_map(left) else { return Ok(None) };
        Ok(self.local_tip(&name).await?.map(|_| name))
    }

    pub async fn upstream(&self, branch: &str) -> Result<Option<Upstream>, GitError> {
        let format = "--format=%(refname) %(upstream:remotename) %(upstream:remoteref) %(upstream)";
        let name = format!("refs/heads/{branch}");
        let listed = self.git.run(&["for-each-ref", format, &name]).await?;
        if let [listed, remote, merge, tracking] = listed.split_whitespace().collect::<Vec<_>>()[..]
            && listed == name
            && remote != "."
            && let Some(branch) = merge.strip_prefix("refs/heads/")
        {
            return Ok(Some(Upstream { remote: remote.into(), branch: branch.into(), tracking: tracking.into() }));
        }
        let has_origin = self.git.ask(&["config", "--get", "remote.origin.url"]).await?.is_some();
        let tracking = format!("refs/remotes/origin/{branch}");
        Ok(has_origin.then(|| Upstream { remote: "origin".into(), branch: branch.into(), tracking }))
    }

    /// Updates what is known of the upstream.
    pub async fn fetch(&self, branch: &str) -> Result<Fetched, GitError> {
        Ok(match self.upstream(branch).await? {
            Some(upstream) => self.fetch_from(&upstream).await,
            None => Fetched::AsKnown,
        })
    }

    /// Being offline is no reason to stop work, so a failure is only logged.
    pub async fn fetch_from(&self, Upstream { remote, branch, tracking }: &Upstream) -> Fetched {
        if let Some(clone) = &self.remote {
            let is_gone = fetch_clone(clone).await && self.git.resolve(tracking).await.is_ok_and(|tip| tip.is_none());
            return if is_gone { Fetched::Gone } else { Fetched::AsKnown };
        }
        let spec = format!("+refs/heads/{branch}:{tracking}");
        let args = [&QUIET_FETCH[..], &[remote, &spec]].concat();
        match tokio::time::timeout(FETCH_TIME_MAX, self.git.run(&args)).await {
            Ok(Ok(_)) => {}
            Ok(Err(error)) if error.to_string().contains("couldn't find remote ref") => return Fetched::Gone,
            Ok(Err(error)) => tracing::warn!("using what was last fetched of {branch}: {error}"),
            Err(_) => tracing::warn!("using what was last fetched of {branch}: {remote} did not answer"),
        }
        Fetched::AsKnown
    }

    pub async fn local_tip(&self, branch: &str) -> Result<Option<String>, GitError> {
        self.git.resolve(&format!("refs/heads/{branch}")).await
    }

    /// Where the upstream was when it was last fetched.
    pub async fn upstream_tip(&self, branch: &str) -> Result<Option<String>, GitError> {
        match self.upstream(branch).await? {
            Some(upstream) => self.git.resolve(&upstream.tracking).await,
            None => Ok(None),
        }
    }

    pub async fn contains(&self, tip: Option<String>, commit: &str) -> Result<bool, GitError> {
        match tip {
            Some(tip) if self.git.resolve(commit).await?.is_some() => self.git.is_ancestor(commit, &tip).await,
            _ => Ok(false),
        }
    }

    pub async fn remote_of(&self, base: &str) -> Result<Upstream, Refusal> {
        self.upstream(base).await?.ok_or_else(|| {
            Refusal::conflict(format!(
                "{base} has no remote to deliver to. Add one, or merge here with `tandem config set delivery local`."
            ))
        })
    }

    /// Where `git push` would send the base. For someone who works from a fork, that is not where it comes from.
    pub async fn push_remote_of(&self, base: &str) -> Result<String, Refusal> {
        for key in [&format!("branch.{base}.pushRemote"), "remote.pushDefault"] {
            if let Some(remote) = self.git.ask(&["config", "--get", key]).await?.filter(|remote| remote != ".") {
                return Ok(remote);
            }
        }
        Ok(self.remote_of(base).await?.remote)
    }

    /// The commit to build on. Work that goes to the remote never carries the person's unpushed commits with it, and
    /// work that is merged here must contain them.
    pub async fn base(&self, branch: String, route: DeliveryRoute) -> Result<Base, Refusal> {
        let commit = match (self.local_tip(&branch).await?, self.upstream_tip(&branch).await?) {
            (Some(local), Some(upstream)) => {
                let behind = self.git.is_ancestor(&local, &upstream).await?;
                if behind || route != DeliveryRoute::Local { upstream } else { local }
            }
            (Some(only), None) | (None, Some(only)) => only,
            (None, None) if self.remote.is_none() && self.git.resolve("HEAD").await?.is_none() => {
                return Err(Refusal::conflict(
                    "This repository has no commits yet. Make a first commit, then try again.",
                ));
            }
            (None, None) => {
                return Err(Refusal::conflict(format!(
                    "There is no branch {branch} in {}. Create it, or choose another with `--base NAME` or `tandem config set base NAME`.",
                    self.remote.as_ref().map_or(self.git.dir().display().to_string(), |it| it.address.to_string())
                )));
            }
        };
        Ok(Base { branch, commit, added: None, replay: None })
    }

    /// Refuses, by name, what would otherwise fail in the middle of a mission.
    pub async fn check_supported(&self, commit: &str) -> Result<(), Refusal> {
        self.obstacle(commit).await?.map_or(Ok(()), |why| Err(Refusal::conflict(why)))
    }

    /// Why workers cannot build on this commit.
    pub async fn obstacle(&self, commit: &str) -> Result<Option<String>, GitError> {
        let traits = self.git.run(&["rev-parse", "--is-shallow-repository", "--show-object-format"]).await?;
        if traits.starts_with("true") {
            return Ok(Some(
                "Workers cannot build on a shallow clone. Run `git fetch --unshallow`, then try again.".to_owned(),
            ));
        }
        if traits.ends_with("sha256") {
            return Ok(Some(
                "Workers do not support SHA-256 repositories. Your own agents can still work the queue.".to_owned(),
            ));
        }
        let search = ["grep", "-z", "--no-color", "-E", "^[^#]*filter=", commit, "--", ":(glob)**/.gitattributes"];
        for line in self.git.ask(&search).await?.unwrap_or_default().lines() {
            let Some((file, rule)) = line.split_once(':').and_then(|(_, found)| found.split_once('\0')) else {
                continue;
            };
            if let Some((_, tool)) = UNSUPPORTED_FILTERS.iter().find(|(filter, _)| rule.contains(filter)) {
                return Ok(Some(format!(
                    "This repository uses {tool} (see {file}), which workers do not support. Your own agents can still work the queue."
                )));
            }
        }
        Ok(None)
    }
}

/// Whether it has the remote's news now.
async fn fetch_clone(clone: &Arc<RemoteClone>) -> bool {
    match tokio::time::timeout(FETCH_TIME_MAX, clone.fetch()).await {
        Ok(Ok(())) => return true,
        Ok(Err(refusal)) => tracing::warn!("using what was last fetched: {refusal}"),
        Err(_) => tracing::warn!("using what was last fetched of {}, while a long fetch goes on", clone.address),
    }
    false
}
