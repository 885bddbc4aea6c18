//! Where a task's worktree for a person's own agent is, and removing it without losing anything.

use std::fs;
use std::path::{Path, PathBuf};

use shared::view::TaskView;
use shared::{LockPath, TaskId};

use crate::{Git, GitError, Home, Repository, real_path};

/// Apart from the workers' folders, which may be deleted at any time and which no own agent should be let into.
const FOLDER: &str = "worktrees";
/// One that `tandem work` made among those stays there, since it may hold unsaved work.
const FOLDERS: [&str; 2] = [FOLDER, "work"];

/// A worktree of the person's repository, on a branch of its own. It need not exist.
#[derive(Debug, Clone)]
pub struct TaskWorktree {
    pub task: TaskId,
    pub path: PathBuf,
}

impl TaskWorktree {
    /// Where those of every canvas are made.
    pub fn folder(home: &Home) -> PathBuf {
        home.join(FOLDER)
    }

    pub fn of(home: &Home, canvas: &str, task: TaskId) -> Self {
        let within = |folder| Self { task, path: home.join(folder).join(canvas).join(task.to_string()) };
        FOLDERS.into_iter().map(within).find(Self::exists).unwrap_or_else(|| within(FOLDER))
    }

    /// Those that exist for a canvas.
    pub fn all(home: &Home, canvas: &str) -> Vec<Self> {
        let folders = FOLDERS.into_iter().filter_map(|folder| fs::read_dir(home.join(folder).join(canvas)).ok());
        let entries = folders.flatten().flatten();
        let named = entries.filter_map(|entry| Some(Self { task: task_named(&entry.path())?, path: entry.path() }));
        named.filter(Self::exists).collect()
    }

    /// The one that an absolute path lies in, and the rest of that path.
    pub fn around(home: &Home, path: &Path) -> Option<(Self, PathBuf)> {
        let path = path.is_absolute().then(|| real_path(path))?;
        let folders = FOLDERS.map(|folder| real_path(&home.join(folder)));
        let is_folder = |above: &Path| folders.iter().any(|folder| folder == above);
        let root = path.ancestors().find(|root| root.parent().and_then(Path::parent).is_some_and(is_folder))?;
        Some((Self { task: task_named(root)?, path: root.to_owned() }, path.strip_prefix(root).ok()?.to_owned()))
    }

    pub fn branch(&self) -> String {
        format!("task/{}", self.task)
    }

    pub fn exists(&self) -> bool {
        self.path.join(".git").exists()
    }

    /// Removes it and its branch, and says so, unless it holds anything that the task did not hand in. `copy` is the
    /// canvas's setting.
    pub async fn remove_if_saved(&self, task: &TaskView, copy: &[LockPath]) -> Result<bool, GitError> {
        let found = Repository::around(&self.path).filter(|found| found.main != found.checkout);
        let Some(project) = found.map(|found| Git::at(found.main)) else { return Ok(false) };
        let (worktree, branch) = (project.within(&self.path), self.branch());
        let tip = project.resolve(&format!("refs/heads/{branch}")).await?;
        for commit in worktree.resolve("HEAD").await?.iter().chain(&tip) {
            let others = format!("--exclude={branch}");
            let mut own = vec!["rev-list", "-1", "--ignore-missing", commit, "--not"];
            own.extend(task.commit.as_deref());
            own.extend([others.as_str(), "--branches", "--remotes"]);
            if !project.run(&own).await?.is_empty() {
                return Ok(false);
            }
        }
        if has_changes(&project, &worktree, copy).await? || has_submodule_commits(&worktree).await? {
            return Ok(false);
        }
        project.run(&["worktree", "remove", "--force", &self.path.to_string_lossy()]).await?;
        if tip.is_some() {
            // The person may have checked it out elsewhere, and then it stays.
            project.run(&["branch", "--quiet", "-D", &branch]).await.ok();
        }
        Ok(true)
    }
}

fn task_named(folder: &Path) -> Option<TaskId> {
    let name = folder.file_name()?.to_str()?;
    name.parse().ok().filter(|task: &TaskId| task.to_string() == name)
}

/// Ignored files are what builds leave, but for the `copy` files, which count once they differ from the project's.
async fn has_changes(project: &Git, worktree: &Git, copy: &[LockPath]) -> Result<bool, GitError> {
    let tracked = ["status", "--porcelain", "--untracked-files=no", "--ignore-submodules=none"];
    if !worktree.run(&tracked).await?.is_empty() {
        return Ok(true);
    }
    let mut files = worktree.list(&["ls-files", "-z", "--others", "--exclude-standard"]).await?;
    for pattern in copy {
        files.extend(worktree.list(&["ls-files", "-z", "--others", "--", &format!(":(glob){pattern}")]).await?);
    }
    let is_copy = |file: &String| {
        let [own, original] = [worktree, project].map(|git| fs::read(git.dir().join(file)).ok());
        own.is_some() && own == original
    };
    Ok(!files.iter().all(is_copy))
}

/// A submodule's repository goes with the worktree, and so would commits that were never pushed from it.
async fn has_submodule_commits(worktree: &Git) -> Result<bool, GitError> {
    if !worktree.dir().join(".gitmodules").exists() {
        return Ok(false);
    }
    let unpushed = "git rev-list -1 --all --not --remotes --tags";
    Ok(!worktree.run(&["submodule", "--quiet", "foreach", "--recursive", unpushed]).await?.is_empty())
}
