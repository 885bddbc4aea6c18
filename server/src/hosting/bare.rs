//! The bare repository that the server owns for one canvas.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use local::{Git, GitError, Home};
use shared::{Code, Refusal};

use crate::App;
use crate::git_cache::GitCache;

/// Unreferenced objects are never pruned: the record names commits whose lease has ended, or has pushed another.
const SETTINGS: [(&str, &str); 10] = [
    ("core.hooksPath", "/dev/null"),
    ("core.fsync", "committed,reference"),
    ("core.fsyncMethod", "batch"),
    // Two who bring the same commit lock the same ref, and one fsync can outlast git's 100 ms.
    ("core.filesRefLockTimeout", "10000"),
    ("gc.pruneExpire", "never"),
    ("gc.cruftPacks", "true"),
    ("receive.fsckObjects", "true"),
    ("receive.maxInputSize", "2g"),
    ("uploadpack.allowAnySHA1InWant", "true"),
    ("core.bigFileThreshold", "8m"),
];

#[derive(Clone)]
pub struct Bare {
    /// For reading. On PostgreSQL, what it writes is neither stored nor served: that takes a [`Self::change`].
    pub git: Git,
    pub(super) cache: Option<Arc<GitCache>>,
}

/// Where a change is made. On SQLite that is the repository itself.
pub struct BareDraft {
    pub git: Git,
}

impl Bare {
    /// Where a server on SQLite has it.
    pub fn path(home: &Home, code: &str) -> PathBuf {
        home.join("repos").join(format!("{code}.git"))
    }

    /// A canvas that has had no workers and no teammates has none.
    pub async fn existing(app: &App, code: &str) -> Result<Option<Self>, Refusal> {
        if let Some(caches) = &app.git_caches {
            let cache = caches.open(code).await.map_err(|error| error.0)?;
            return Ok((!cache.is_empty().await).then(|| Self::over(cache)));
        }
        Ok(Self::on_disk(&app.home, code))
    }

    /// What a server on SQLite has, or has left.
    pub fn on_disk(home: &Home, code: &str) -> Option<Self> {
        let path = Self::path(home, code);
        path.exists().then(|| Self { git: git_in(&path), cache: None })
    }

    /// Creates it if need be. It appears whole or not at all, so racing callers and a crash are harmless.
    pub async fn open(app: &App, code: &str) -> Result<Self, Refusal> {
        if let Some(caches) = &app.git_caches {
            return caches.open(code).await.map(Self::over).map_err(|error| error.0);
        }
        let path = &Self::path(&app.home, code);
        if !path.exists() {
            // A deleted home would come back, and take a push that no record will ever name.
            app.store.look_for_loss().await.map_err(|error| error.0)?;
            let cannot = |error| Refusal::new(Code::Unavailable, format!("Cannot create {}: {error}.", path.display()));
            let folder = path.parent().unwrap_or(path);
            let draft = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempdir_in(folder)).map_err(cannot)?;
            Git::isolated(draft.path())
                .run(&["init", "--quiet", "--bare", "--template=", "--object-format=sha1"])
                .await?;
            if let Err(error) = std::fs::rename(&draft, path) {
                path.exists().then_some(()).ok_or_else(|| cannot(error))?;
            }
        }
        Ok(Self { git: git_in(path), cache: None })
    }

    fn over(cache: Arc<GitCache>) -> Self {
        Self { git: git_in(&cache.for_reading()), cache: Some(cache) }
    }

    /// What clones and backups get.
    pub fn served(&self) -> Git {
        self.cache.as_ref().map_or_else(|| self.git.clone(), |cache| git_in(&cache.served()))
    }

    /// The one way in for objects and refs. Once it succeeds they are durable. On PostgreSQL nobody sees them before.
    pub async fn change<T, Work>(&self, work: impl FnOnce(BareDraft) -> Work) -> Result<T, Refusal>
    where
        Work: Future<Output = Result<T, Refusal>>,
    {
        let folder = match &self.cache {
            Some(cache) => Some((cache, cache.draft().await.map_err(|error| error.0)?)),
            None => None,
        };
        let git = folder.as_ref().map_or_else(|| self.git.clone(), |(_, folder)| git_in(folder.path()));
        let made = work(BareDraft { git }).await?;
        if let Some((cache, folder)) = folder {
            cache.save(folder).await.map_err(|error| error.0)?;
        }
        Ok(made)
    }

    pub async fn set_ref(&self, name: &str, id: &str) -> Result<(), Refusal> {
        self.change(|draft| async move { Ok(draft.git.run(&["update-ref", name, id]).await.map(drop)?) }).await
    }

    pub async fn has(&self, commit: &str) -> Result<bool, GitError> {
        Ok(self.git.resolve(commit).await?.is_some())
    }

    /// Copies a commit and its history from another repository on this computer.
    pub async fn take(&self, from: &Git, commit: &str) -> Result<(), Refusal> {
        let name = &format!("refs/kept/{commit}");
        if self.has(name).await? {
            return Ok(());
        }
        let _turn = match &self.cache {
            Some(cache) => Some(cache.turn_to_copy().await),
            None => None,
        };
        self.change(|draft| async move {
            match fetch_nearby(&draft.as_user(), from.dir(), &[&format!("+{commit}:{name}")]).await {
                // Two goals that start together both bring the same base.
                Err(_) if draft.git.resolve(name).await?.is_some() => Ok(()),
                fetched => Ok(fetched?),
            }
        })
        .await
    }

    /// Copies objects, such as tags, from another repository on this computer. Nothing is pruned, so they need no ref.
    pub async fn take_objects(&self, from: &Git, ids: impl Iterator<Item = &String>) -> Result<(), Refusal> {
        let ids: Vec<&str> = ids.map(String::as_str).collect();
        self.change(|draft| async move {
            for ids in ids.chunks(500) {
                fetch_nearby(&draft.as_user(), from.dir(), ids).await?;
            }
            Ok(())
        })
        .await
    }

    /// Copies a commit and its history into another repository on this computer, under `name` if one is given.
    pub async fn give(&self, to: &Git, commit: &str, name: Option<&str>) -> Result<(), Refusal> {
        self.give_large_files(to).await?;
        let spec = name.map_or_else(|| commit.to_owned(), |name| format!("+{commit}:{name}"));
        Ok(fetch_nearby(to, self.git.dir(), &[&spec]).await?)
    }

    /// The branch that a clone checks out, once there is one.
    pub async fn shown_base(&self) -> Result<Option<String>, GitError> {
        if self.has("HEAD").await? {
            self.git.ask(&["symbolic-ref", "--quiet", "--short", "HEAD"]).await
        } else {
            Ok(None)
        }
    }

    /// Makes `branch` what a clone checks out.
    pub async fn show_base(&self, branch: &str, commit: &str) -> Result<(), Refusal> {
        let name = &format!("refs/heads/{branch}");
        self.change(|draft| async move {
            draft.git.run(&["update-ref", name, commit]).await?;
            Ok(draft.git.run(&["symbolic-ref", "HEAD", name]).await.map(drop)?)
        })
        .await
    }
}

impl BareDraft {
    /// The user's configuration may be needed to read their repository: `safe.directory`, or a partial clone's remote.
    fn as_user(&self) -> Git {
        with_settings(Git::at(self.git.dir()).env("GIT_DIR", self.git.dir()).env("GIT_NO_LAZY_FETCH", "0"))
    }
}

fn git_in(repository: &Path) -> Git {
    with_settings(Git::isolated(repository).env("GIT_DIR", repository))
}

fn with_settings(git: Git) -> Git {
    SETTINGS.iter().fold(git, |git, (key, value)| git.config(*key, *value))
}

async fn fetch_nearby(into: &Git, from: &Path, specs: &[&str]) -> Result<(), GitError> {
    let git = into.clone().config("protocol.file.allow", "always").config("protocol.version", "2");
    let git = git.config("fetch.fsckObjects", "false");
    git.run(&[&super::QUIET_FETCH[..], &[&from.to_string_lossy()], specs].concat()).await.map(drop)
}
