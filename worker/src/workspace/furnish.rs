//! Gives a folder what a commit does not hold: submodules, copied untracked files, a `.git` and the project's `setup`.

use std::collections::BTreeSet;
use std::fs;
use std::time::SystemTime;

use anyhow::{Context, Result};
use local::Git;
use local::process::{Exit, Finished};
use local::sandbox::Cell;
use serde::{Deserialize, Serialize};

use super::folder::paths_of;
use super::{Folder, files};

/// A change to a file with one of these names makes `setup` run again.
const DEPENDENCY_FILES: [&str; 14] = [
    "package.json",
    "package-lock.json",
    "npm-shrinkwrap.json",
    "pnpm-lock.yaml",
    "bun.lockb",
    "Cargo.toml",
    "pyproject.toml",
    "Pipfile",
    "Gemfile",
    "composer.json",
    "go.mod",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
];

/// A `copy` file that is longer is data, and its values are not taken for secrets.
const SETTINGS_BYTES_MAX: u64 = 256 << 10;

/// The last run of `setup` in a folder.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct SetupRun {
    command: String,
    /// The tree that it succeeded on, for as long as its results can be trusted.
    tree: Option<String>,
    /// What it made that git does not ignore: files, and whole folders with their slash.
    pub paths: Vec<String>,
    /// Each file among or under those.
    pub files: BTreeSet<String>,
    /// When the last of those was written.
    written: Option<SystemTime>,
    /// The ignored files and folders that were there after it.
    ignored: Vec<String>,
}

impl SetupRun {
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(String::as_str).filter(|path| path.ends_with('/'))
    }
}

impl Folder {
    /// Prepares what is staged for an agent or a command. Returns the setup command's run if it failed.
    pub async fn furnish(&self) -> Result<Option<Finished>> {
        self.update_submodules().await?;
        self.copy_private_files().await?;
        self.plant_git()?;
        let (setup, last) = (self.fixtures.fittings.setup.as_deref().unwrap_or_default(), self.notes().setup);
        if last.command != setup {
            self.clear_additions_to(&SetupRun { files: BTreeSet::new(), ..self.notes().setup }).await?;
            self.note(|notes| notes.setup = SetupRun::default())?;
        }
        if setup.is_empty() {
            return Ok(None);
        }
        let tree = self.staged_tree().await?;
        if last.command == setup && self.is_set_up(&last, &tree).await {
            return Ok(None);
        }

        self.note(|notes| notes.setup.tree = None)?;
        for file in last.files.iter().filter(|file| last.command == setup && self.changed_at(file) > last.written) {
            files::remove(&files::under(self.path(), file.as_bytes()))?;
        }
        let private = super::doors::private_to(self.path());
        Cell::forget_dotfiles(&private)?;
        let run = self.fixtures.shell(setup, self.path()).await?;
        Cell::keep_dotfiles(&private)?;
        // Neither what setup rewrote, such as a lockfile, nor what it made is the task's work.
        self.git.run(&["read-tree", "--reset", "-u", &tree]).await?;
        let others = ["ls-files", "-z", "--others", "--exclude-standard"];
        let (paths, files) =
            (self.git.list(&[&others[..], &["--directory"]].concat()).await?, self.git.list(&others).await?);
        let mut ignored = self.git.list(&[&others[..], &["--ignored", "--directory"]].concat()).await?;
        ignored.retain(|path| !path.contains("__pycache__"));
        let written = files.iter().filter_map(|file| self.changed_at(file)).max();
        let tree = (run.exit == Exit::Code(0)).then_some(tree);
        let failed = tree.is_none().then_some(run);
        self.note(|notes| {
            let made = |paths: Vec<String>| paths.into_iter().filter(|path| !notes.private.contains(path));
            notes.setup = SetupRun {
                command: setup.into(),
                tree,
                paths: made(paths).collect(),
                files: made(files).collect(),
                written,
                ignored: made(ignored).collect(),
            };
        })?;
        self.plant_git().map(|()| failed)
    }

    async fn is_set_up(&self, last: &SetupRun, tree: &str) -> bool {
        let Some(earlier) = &last.tree else { return false };
        let is_there = |path: &String| files::look(self.path(), path.as_bytes()).is_some();
        let changed = self.fixtures.mirror.changed_files(earlier, tree).await;
        last.paths.iter().chain(&last.ignored).all(is_there)
            && last.files.iter().all(|file| self.changed_at(file).is_some_and(|at| Some(at) <= last.written))
            && changed
                .is_ok_and(|files| !files.iter().any(|file| lists_dependencies(file) || last.command.contains(file)))
    }

    pub(super) fn is_as_setup_made(&self, setup: &SetupRun, file: &str) -> bool {
        setup.files.contains(file) && self.changed_at(file) <= setup.written
    }

    fn changed_at(&self, file: &str) -> Option<SystemTime> {
        files::look(self.path(), file.as_bytes()).map(|found| files::changed_at(&found))
    }

    /// Has `setup` run again before the next use.
    pub(super) fn distrust_setup(&self) -> Result<()> {
        self.note(|notes| notes.setup.tree = None)
    }

    /// Removes what others have put among the files that `setup` made.
    pub(super) async fn clear_additions_to(&self, setup: &SetupRun) -> Result<()> {
        if setup.paths.is_empty() {
            return Ok(());
        }
        let paths = setup.paths.iter().map(String::as_str);
        let args: Vec<&str> =
            ["ls-files", "-z", "--others", "--exclude-standard", "--"].into_iter().chain(paths).collect();
        let found = paths_of(&self.git.clone().env("GIT_LITERAL_PATHSPECS", "1"), &args).await?;
        let mut added = found.iter().filter(|file| !setup.files.contains(&file.to_string()));
        added.try_for_each(|file| files::remove(&files::under(self.path(), file)))
    }

    pub(super) async fn copy_private_files(&self) -> Result<()> {
        let fittings = &self.fixtures.fittings;
        let files = match &fittings.checkout {
            Some(checkout) => untracked(&checkout.git, &self.git, &fittings.copy).await?,
            None => Vec::new(),
        };
        if self.notes().private != files {
            self.note(|notes| notes.private.clone_from(&files))?;
        }
        fittings.checkout.iter().try_for_each(|checkout| copy(&checkout.git, &self.git, &files))?;
        let settings = files.iter().map(|file| self.path().join(file));
        for file in settings.filter(|file| file.metadata().is_ok_and(|found| found.len() <= SETTINGS_BYTES_MAX)) {
            // A file that is no text has no values that a command would print.
            let text = fs::read(file)?;
            fittings.log.redactor().learn_file(&String::from_utf8_lossy(if text.contains(&0) { &[] } else { &text }));
        }
        Ok(())
    }
}

/// Copies the project's untracked files that match into a worktree.
pub async fn copy_untracked(project: &Git, worktree: &Git, patterns: &[String]) -> Result<()> {
    copy(project, worktree, &untracked(project, worktree, patterns).await?)
}

pub(super) async fn untracked(project: &Git, folder: &Git, patterns: &[String]) -> Result<Vec<String>> {
    if patterns.is_empty() {
        return Ok(Vec::new());
    }
    let (tracked, mut files) = (listed(folder, "--cached", patterns).await?, matching(project, patterns).await?);
    files.retain(|file| !tracked.contains(file));
    Ok(files)
}

/// The project's untracked files that match one of these patterns.
pub(super) async fn matching(project: &Git, patterns: &[String]) -> Result<Vec<String>> {
    let mut files = listed(project, "--others", patterns).await?;
    files.retain(|file| project.dir().join(file).is_file());
    Ok(files)
}

async fn listed(git: &Git, which: &str, patterns: &[String]) -> Result<Vec<String>> {
    let specs: Vec<String> = patterns.iter().map(|pattern| format!(":(glob){pattern}")).collect();
    let args: Vec<&str> = ["ls-files", "-z", which, "--"].into_iter().chain(specs.iter().map(String::as_str)).collect();
    Ok(git.list(&args).await?)
}

fn copy(from: &Git, to: &Git, files: &[String]) -> Result<()> {
    let one = |file: &String| anyhow::Ok(fs::copy(from.dir().join(file), files::make_way(to.dir(), file.as_bytes())?)?);
    files.iter().try_for_each(|file| one(file).map(drop).with_context(|| format!("Cannot copy {file}")))
}

pub(super) fn lists_dependencies(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    DEPENDENCY_FILES.contains(&name) || name.ends_with(".lock") || name.starts_with("requirements")
}
