//! The server's clones of the remotes that canvases are bound to. Each is a cache, and any server can make it anew.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use local::{Git, Home, RemoteAddress, locked, without_logins};
use sha2::{Digest, Sha256};
use shared::Refusal;
use tokio_util::sync::CancellationToken;

const ANSWER_TIME_MAX: Duration = Duration::from_secs(20);
const FETCH_TIME_MAX: Duration = Duration::from_secs(30 * 60);
const BRANCHES: &str = "refs/remotes/origin";

#[derive(Default)]
pub struct Remotes(Mutex<HashMap<String, Arc<RemoteClone>>>);

/// A bare repository that follows the remote as `origin`. Its `HEAD` is the remote's default branch.
pub struct RemoteClone {
    /// It has the host's own settings, and so its credentials.
    pub git: Git,
    pub address: RemoteAddress,
    home: Home,
    stopping: CancellationToken,
    /// Held during a fetch.
    last_fetch: tokio::sync::Mutex<Option<PastFetch>>,
    /// What an earlier run left on this disk may be older than what the record knows, so it counts for nothing.
    is_filled: AtomicBool,
}

struct PastFetch {
    began: Instant,
    ended: Instant,
    outcome: Result<(), Refusal>,
}

impl Remotes {
    /// Nothing is fetched yet.
    pub fn clone_of(&self, address: RemoteAddress, home: &Home, stopping: &CancellationToken) -> Arc<RemoteClone> {
        let mut clones = locked(&self.0);
        let clone = clones.entry(address.to_string()).or_insert_with(|| {
            let name = hex::encode(&Sha256::digest(address.as_str())[..8]);
            let folder = home.join("remotes").join(format!("{name}.git"));
            let git = Git::at(&folder).env("GIT_DIR", &folder);
            let git = git.config("gc.autoDetach", "false").config("maintenance.autoDetach", "false");
            let (home, stopping, (last_fetch, is_filled)) = (home.clone(), stopping.clone(), Default::default());
            Arc::new(RemoteClone { git, address, home, stopping, last_fetch, is_filled })
        });
        clone.clone()
    }
}

impl RemoteClone {
    pub fn is_filled(&self) -> bool {
        self.is_filled.load(Ordering::Acquire) && self.git.dir().exists()
    }

    /// A file that is written after each fetch, for those who would watch a checkout's files.
    pub fn signal(&self) -> PathBuf {
        self.git.dir().with_extension("fetched")
    }

    /// Refuses unless the remote answers this host.
    pub async fn reach(&self) -> Result<(), Refusal> {
        self.default_branch().await.map(drop).map_err(|error| self.refusal(&error))
    }

    /// Fetches, unless this server has before.
    pub async fn fill(self: &Arc<Self>) -> Result<(), Refusal> {
        if self.is_filled() { Ok(()) } else { self.fetch_if(|clone| !clone.is_filled()).await }
    }

    pub async fn fetch(self: &Arc<Self>) -> Result<(), Refusal> {
        self.fetch_if(|_| true).await
    }

    /// Those who wait together share one fetch, or one failure. It goes on if they stop waiting.
    async fn fetch_if(self: &Arc<Self>, is_wanted: fn(&Self) -> bool) -> Result<(), Refusal> {
        let (clone, asked) = (self.clone(), Instant::now());
        let fetching = async move {
            let mut last = clone.last_fetch.lock().await;
            match &*last {
                _ if !is_wanted(&clone) => Ok(()),
                Some(past) if past.began > asked || past.ended > asked && past.outcome.is_err() => past.outcome.clone(),
                _ => {
                    let (began, outcome) = (Instant::now(), clone.update().await.map_err(|it| clone.refusal(&it)));
                    last.insert(PastFetch { began, ended: Instant::now(), outcome }).outcome.clone()
                }
            }
        };
        let fetched = tokio::spawn(self.stopping.clone().run_until_cancelled_owned(fetching)).await;
        fetched.ok().flatten().unwrap_or_else(|| Err(Refusal::stopping()))
    }

    async fn update(&self) -> Result<()> {
        let named = self.default_branch().await?;
        if self.is_filled() {
            self.download().await?;
        } else if self.download().await.is_err() {
            // There is no folder yet, or a kill left locks in it.
            self.make_anew().await?;
            self.download().await?;
        }
        // A remote's HEAD may name a branch that it never got.
        for branch in named.as_deref().into_iter().chain(["main", "master"]) {
            let name = format!("{BRANCHES}/{branch}");
            if self.git.resolve(&name).await?.is_some() {
                self.git.run(&["symbolic-ref", "HEAD", &name]).await?;
                break;
            }
        }
        self.is_filled.store(true, Ordering::Release);
        Ok(fs::write(self.signal(), "\n")?)
    }

    async fn default_branch(&self) -> Result<Option<String>> {
        let (git, args) =
            (self.git.within(self.home.path()), ["ls-remote", "--symref", "--", self.address.as_str(), "HEAD"]);
        let listed =
            tokio::time::timeout(ANSWER_TIME_MAX, git.run(&args)).await.ok().context("it did not answer")??;
        let branch = |line: &str| Some(line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD")?.to_owned());
        Ok(listed.lines().find_map(branch))
    }

    async fn make_anew(&self) -> Result<()> {
        self.is_filled.store(false, Ordering::Release);
        let _ = tokio::fs::remove_dir_all(self.git.dir()).await;
        fs::create_dir_all(self.git.dir())?;
        self.git.run(&["init", "--quiet", "--bare", "--template=", "--object-format=sha1"]).await?;
        // The reflog tells a base that was rewritten from one that moved on.
        self.git.run(&["config", "core.logAllRefUpdates", "always"]).await?;
        Ok(self.git.run(&["remote", "add", "--", "origin", self.address.as_str()]).await.map(drop)?)
    }

    async fn download(&self) -> Result<()> {
        let args =
            "fetch --quiet --force --tags --prune --prune-tags --no-write-fetch-head --no-recurse-submodules origin";
        let args: Vec<&str> = args.split(' ').collect();
        tokio::time::timeout(FETCH_TIME_MAX, self.git.run(&args)).await.ok().context("the fetch did not end")??;
        Ok(())
    }

    fn refusal(&self, error: &anyhow::Error) -> Refusal {
        Refusal::conflict(format!(
            "The host cannot fetch {}. Check that address and the host's own git credentials, then try again: {}",
            self.address,
            without_logins(&error.to_string())
        ))
    }
}
