//! This computer's copy of a canvas's repository, which all its slots and worker processes share.
//!
//! It has no lock of its own, since a worker that is suspended would hold that for ever. Each slot writes its own refs.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use local::Git;

use super::{files, project};

/// What `git init` finds out about a disk.
const FILE_SYSTEM_SETTINGS: &str = r"^core\.(filemode|symlinks|ignorecase|precomposeunicode)$";

/// What git says of a repository whose own files are damaged.
const DAMAGE: [&str; 4] = ["bad object refs/", "is empty", "is corrupt", "did not send all necessary objects"];

/// To look at more costs as much as moving a ref past them.
const WALKED_OBJECTS_MAX: usize = 40;

#[derive(Clone)]
pub struct Mirror {
    /// Holds `mirror.git` and the slots' folders.
    folder: PathBuf,
    /// For housekeeping, which no hook should see.
    git: Git,
    computer: Arc<Computer>,
}

/// How git is set up here, apart from any project.
struct Computer {
    file_system: Vec<(String, String)>,
    settings: Vec<(String, String)>,
    hooks: Option<PathBuf>,
}

impl Mirror {
    /// Opens the mirror in `folder`, or makes an empty one.
    pub async fn open(folder: PathBuf) -> Result<Self> {
        let repository = folder.join("mirror.git");
        let git = Git::at(&repository).env("GIT_DIR", &repository);
        if !["HEAD", "objects", "refs"].iter().all(|part| repository.join(part).exists()) {
            create(&folder, &repository).await.with_context(|| format!("Cannot create {}", repository.display()))?;
        }
        let (file_system, settings, hooks) = tokio::join!(
            git.ask(&["config", "--local", "--get-regexp", FILE_SYSTEM_SETTINGS]),
            project::settings_of(&git),
            git.ask(&["config", "--type=path", "core.hooksPath"]),
        );
        let file_system = file_system?.unwrap_or_default();
        let file_system = file_system.lines().filter_map(|line| line.split_once(' '));
        let computer = Computer {
            file_system: file_system.map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
            settings: settings?,
            hooks: hooks?.map(PathBuf::from).filter(|hooks| hooks.is_absolute()),
        };
        let git = git.config("core.hooksPath", "/dev/null").config("core.quotePath", "false");
        Ok(Self { folder, git, computer: Arc::new(computer) })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn git(&self) -> Git {
        self.git.clone()
    }

    pub(super) fn objects(&self) -> PathBuf {
        self.git.dir().join("objects")
    }

    pub(super) fn file_system_settings(&self) -> Vec<(String, String)> {
        self.computer.file_system.clone()
    }

    pub(super) fn owners_settings(&self) -> &Vec<(String, String)> {
        &self.computer.settings
    }

    pub(super) fn owners_hooks(&self) -> Option<PathBuf> {
        self.computer.hooks.clone()
    }

    /// The slot is the caller's, so whoever held these locks is dead.
    pub(super) fn clear_locks_of(&self, slot: u16) -> Result<()> {
        let folder = fetched_by(slot);
        let refs = files::walk(self.git.dir(), folder.as_bytes(), |_| false);
        let locks: Vec<_> = refs.filter(|name| name.ends_with(b".lock")).collect();
        locks.iter().try_for_each(|lock| files::remove(&files::under(self.git.dir(), lock)))
    }

    /// Sets a mirror aside that a power cut or a stray hand has damaged. The next mission makes a new one.
    pub fn give_up_if_damaged(&self, error: &anyhow::Error) {
        let (error, aside) = (error.to_string(), self.folder.join("aside"));
        if DAMAGE.iter().any(|words| error.contains(words)) && fs::create_dir_all(&aside).is_ok() {
            fs::rename(self.git.dir(), aside.join(format!("mirror-{}.git", local::now().0))).ok();
        }
    }

    /// Makes sure that these commits are here, with their large files, asking the server only for what is missing.
    pub async fn fetch(&self, url: &str, token: &str, slot: u16, commits: &[&str]) -> Result<()> {
        // The refs tell the next fetch what it need not send.
        let specs = commits.iter().enumerate().map(|(n, id)| format!("+{id}:{}/{n}", fetched_by(slot)));
        self.fetch_missing(url, token, commits, specs.collect()).await?;
        self.fetch_large_files(url, token, commits).await
    }

    /// The same for tags, by the ids of their objects.
    pub async fn fetch_tags(&self, url: &str, token: &str, tags: &[&str]) -> Result<()> {
        self.fetch_missing(url, token, tags, tags.iter().map(|&id| id.to_owned()).collect()).await
    }

    async fn fetch_missing(&self, url: &str, token: &str, objects: &[&str], specs: Vec<String>) -> Result<()> {
        if objects.is_empty() {
            return Ok(());
        }
        let whole = ["rev-list", "--objects", "--no-object-names", "--stdin", "--not", "--all"];
        match self.git.feed(&whole, objects.join("\n")).await {
            // Commits that were made here are under no ref, so each look would walk all missions' work again.
            Ok(walked) if walked.lines().nth(WALKED_OBJECTS_MAX).is_some() => {
                let moves = specs.iter().filter_map(|spec| spec.strip_prefix('+')?.split_once(':'));
                let moves: String = moves.map(|(id, name)| format!("update {name} {id}\n")).collect();
                self.git.feed(&["update-ref", "--stdin"], moves).await?;
            }
            Ok(_) => {}
            Err(_) => {
                let args = [
                    "fetch",
                    "--quiet",
                    "--no-tags",
                    "--no-write-fetch-head",
                    "--no-recurse-submodules",
                    "--stdin",
                    url,
                ];
                self.git.clone().authorized(url, token).feed(&args, specs.join("\n")).await?;
            }
        }
        Ok(())
    }

    pub async fn push(&self, url: &str, token: &str, commit: &str, lease_ref: &str) -> Result<()> {
        self.push_large_files(url, token, commit).await?;
        let spec = format!("+{commit}:{lease_ref}");
        let args = ["push", "--quiet", "--no-signed", "--no-follow-tags", "--recurse-submodules=no", url, &spec];
        self.git.clone().authorized(url, token).run(&args).await?;
        Ok(())
    }

    /// The newest ref under `prefix`, and its commit.
    pub async fn newest(&self, prefix: &str) -> Result<Option<(String, String)>> {
        let format = "--format=%(refname) %(objectname)";
        let args = ["for-each-ref", "--count=1", "--sort=-version:refname", "--sort=-committerdate", format, prefix];
        let newest = self.git.run(&args).await?;
        Ok(newest.split_once(' ').map(|(name, commit)| (name.to_owned(), commit.to_owned())))
    }

    pub async fn keep(&self, name: &str, commit: &str) -> Result<()> {
        Ok(self.git.run(&["update-ref", name, commit]).await.map(drop)?)
    }

    pub async fn forget(&self, name: &str) -> Result<()> {
        Ok(self.git.run(&["update-ref", "-d", name]).await.map(drop)?)
    }

    pub async fn contains(&self, descendant: &str, ancestor: &str) -> Result<bool> {
        Ok(self.git.is_ancestor(ancestor, descendant).await?)
    }

    /// A file as it is in a commit.
    pub async fn file(&self, commit: &str, path: &str) -> Result<Option<String>> {
        let output = self.git.output(&["cat-file", "blob", &format!("{commit}:{path}")]).await?;
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()))
    }

    /// The paths that differ between two commits or trees. A rename counts as both of its paths.
    pub async fn changed_files(&self, from: &str, to: &str) -> Result<Vec<String>> {
        Ok(self.git.list(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to]).await?)
    }

    /// A patch of these files alone, as text whatever they hold.
    pub async fn diff_as_text(&self, from: &str, to: &str, files: &[String]) -> Result<String> {
        let args = ["--literal-pathspecs", "diff-tree", "-r", "--patch", "--text", from, to, "--"];
        Ok(self.git.run(&args.into_iter().chain(files.iter().map(String::as_str)).collect::<Vec<_>>()).await?)
    }

    /// Where two lines of work parted.
    pub async fn fork_point(&self, one: &str, other: &str) -> Result<String> {
        self.git.ask(&["merge-base", one, other]).await?.with_context(|| format!("{one} and {other} share no history."))
    }

    pub async fn tree_of(&self, commit: &str) -> Result<String> {
        Ok(self.git.run(&["rev-parse", &format!("{commit}^{{tree}}")]).await?)
    }

    /// `commit`'s tree, with these files as `source` has them, or without them if it lacks them.
    pub async fn tree_with(&self, commit: &str, source: &str, paths: &[String]) -> Result<String> {
        let scratch = tempfile::tempdir_in(&self.folder)?;
        let git = self.git.clone().env("GIT_INDEX_FILE", scratch.path().join("index"));
        git.run(&["read-tree", commit]).await?;
        let wanted: std::collections::HashSet<&str> = paths.iter().map(String::as_str).collect();
        let mut entries: Vec<String> = paths.iter().map(|path| format!("0 {}\t{path}", "0".repeat(40))).collect();
        let listed = git.list(&["ls-tree", "-r", "-z", source]).await?;
        entries.extend(
            listed.into_iter().filter(|entry| entry.split_once('\t').is_some_and(|(_, path)| wanted.contains(path))),
        );
        git.feed(&["update-index", "--add", "--replace", "-z", "--index-info"], entries.join("\0")).await?;
        Ok(git.run(&["write-tree"]).await?)
    }

    /// A commit in one of `git log`'s formats.
    pub async fn describe(&self, commit: &str, format: &str) -> Result<String> {
        Ok(self.git.run(&["rev-list", "-1", "--no-commit-header", &format!("--format={format}"), commit]).await?)
    }
}

fn fetched_by(slot: u16) -> String {
    format!("refs/slots/{slot}")
}

/// It appears whole or not at all, so workers that race and a crash are harmless.
async fn create(folder: &Path, repository: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let draft = tempfile::Builder::new().prefix("mirror").tempdir_in(folder)?;
    Git::at(draft.path()).run(&["init", "--quiet", "--bare", "--template=", "--object-format=sha1"]).await?;
    if fs::rename(draft.path(), repository).is_err() {
        // Another worker was quicker, or a part of the mirror was deleted.
        Git::at(repository).run(&["init", "--quiet", "--bare", "--template=", "--object-format=sha1"]).await?;
    }
    Ok(())
}
