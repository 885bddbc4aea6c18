//! The bare repository that the server owns for one canvas.

use std::path::{Path, PathBuf};

use local::{Git, GitError, Home};
use shared::{Code, Refusal};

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
    pub git: Git,
}

impl Bare {
    pub fn path(home: &Home, code: &str) -> PathBuf {
        home.join("repos").join(format!("{code}.git"))
    }

    fn at(path: &Path) -> Self {
        let git = Git::isolated(path).env("GIT_DIR", path);
        Self { git: SETTINGS.iter().fold(git, |git, (key, value)| git.config(*key, *value)) }
    }

    /// A canvas that has had no workers and no teammates has none.
    pub fn existing(home: &Home, code: &str) -> Option<Self> {
        let path = Self::path(home, code);
        path.exists().then(|| Self::at(&path))
    }

    /// Creates it if need be. It appears whole or not at all, so racing callers and a crash are harmless.
    pub async fn open(home: &Home, code: &str) -> Result<Self, Refusal> {
        let path = &Self::path(home, code);
        if !path.exists() {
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
        Ok(Self::at(path))
    }

    pub async fn has(&self, commit: &str) -> Result<bool, GitError> {
        Ok(self.git.resolve(commit).await?.is_some())
    }

    /// Copies a commit and its history from another repository on this computer.
    pub async fn take(&self, from: &Git, commit: &str) -> Result<(), GitError> {
        let name = format!("refs/kept/{commit}");
        if self.git.resolve(&name).await?.is_some() {
            return Ok(());
        }
        match fetch_nearby(&self.as_user(), from.dir(), &[&format!("+{commit}:{name}")]).await {
            // Two goals that start together both bring the same base.
            Err(_) if self.git.resolve(&name).await?.is_some() => Ok(()),
            fetched => fetched,
        }
    }

    /// Copies objects, such as tags, from another repository on this computer. Nothing is pruned, so they need no ref.
    pub async fn take_objects(&self, from: &Git, ids: impl Iterator<Item = &String>) -> Result<(), GitError> {
        for ids in ids.map(String::as_str).collect::<Vec<_>>().chunks(500) {
            fetch_nearby(&self.as_user(), from.dir(), ids).await?;
        }
        Ok(())
    }

    /// The user's configuration may be needed to read their repository: `safe.directory`, or a partial clone's remote.
    fn as_user(&self) -> Git {
        let own = Git::at(self.git.dir()).env("GIT_DIR", self.git.dir()).env("GIT_NO_LAZY_FETCH", "0");
        SETTINGS.iter().fold(own, |git, (key, value)| git.config(*key, *value))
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
    pub async fn show_base(&self, branch: &str, commit: &str) -> Result<(), GitError> {
        let name = format!("refs/heads/{branch}");
        self.git.run(&["update-ref", &name, commit]).await?;
        self.git.run(&["symbolic-ref", "HEAD", &name]).await.map(drop)
    }
}

async fn fetch_nearby(into: &Git, from: &Path, specs: &[&str]) -> Result<(), GitError> {
    let git = into.clone().config("protocol.file.allow", "always").config("protocol.version", "2");
    let git = git.config("fetch.fsckObjects", "false");
    git.run(&[&super::QUIET_FETCH[..], &[&from.to_string_lossy()], specs].concat()).await.map(drop)
}
