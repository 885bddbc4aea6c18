//! Submodules. Like its parent, each has a git directory of Tandem's own, and a throwaway one in the folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use local::Git;
use serde::{Deserialize, Serialize};

use super::folder::bytes_of;
use super::{Folder, files, throwaway};

/// One that is checked out in a folder.
#[derive(Serialize, Deserialize)]
pub(super) struct Submodule {
    pub path: String,
    commit: String,
    git_dir: PathBuf,
    url: String,
}

impl Submodule {
    fn remote(&self) -> [(String, String); 2] {
        let remote =
            [("remote.origin.url", &*self.url), ("remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")];
        remote.map(|(key, value)| (key.into(), value.into()))
    }

    pub fn plant_git(&self, root: &Path) -> Result<()> {
        let (folder, settings) = (root.join(&self.path), self.remote());
        throwaway::plant(&folder, &self.commit, &self.git_dir.join("objects"), &self.git_dir.join("index"), &settings)?;
        fs::copy(self.git_dir.join("packed-refs"), folder.join(".git/packed-refs")).ok();
        Ok(())
    }
}

impl Folder {
    pub(super) async fn update_submodules(&self) -> Result<()> {
        let earlier = self.notes().submodules;
        if !has_submodules(&self.git) {
            return if earlier.is_empty() { Ok(()) } else { self.note(|notes| notes.submodules.clear()) };
        }
        for Submodule { path, git_dir, .. } in &earlier {
            if files::look(self.path(), path.as_bytes()).is_some_and(|found| found.is_dir()) {
                let link = files::make_way(self.path(), format!("{path}/.git").as_bytes())?;
                fs::write(link, format!("gitdir: {}\n", git_dir.display()))?;
            }
        }
        if let Some(checkout) = &self.fixtures.fittings.checkout {
            self.git.run(&["config", "remote.origin.url", &checkout.origin().await?]).await?;
        }
        let updated = update_submodules(&self.git, &["--force"]).await;
        match self.fixtures.fittings.checkout {
            Some(_) => updated?,
            None => updated.context("If a submodule's URL is relative, start this worker in a clone of the project")?,
        }
        let describe = r#"git clean --quiet -ffd &&
            printf '%s\0' "$displaypath" "$sha1" "$(git rev-parse --absolute-git-dir)" "$(git config remote.origin.url)""#;
        let listed = self.git.list(&["submodule", "foreach", "--quiet", "--recursive", describe]).await?;
        let read = |[path, commit, git_dir, url]: [String; 4]| Submodule { path, commit, git_dir: git_dir.into(), url };
        self.note(|notes| notes.submodules = listed.as_chunks().0.iter().cloned().map(read).collect())
    }

    /// Fails if a submodule has edits or commits that exist only here, since a commit of ours would leave them out.
    /// One that was moved to another published commit is staged so in `work`, an index of this folder.
    pub(super) async fn read_submodules(&self, work: &Git) -> Result<()> {
        for submodule in self.notes().submodules {
            let path = &submodule.path;
            if files::look(self.path(), path.as_bytes()).is_none() {
                continue;
            }
            let is_direct = work.run(&["update-index", "--", path]).await.is_ok();
            let staged = if is_direct { work.run(&["rev-parse", &format!(":0:{path}")]).await.ok() } else { None };
            ensure!(
                self.is_published(&submodule, staged.as_ref().unwrap_or(&submodule.commit)).await?,
                "The submodule {path} was changed. Tandem commits to this repository only, so that change has to be \
                 made in the submodule's own repository."
            );
        }
        Ok(())
    }

    /// Stages an inner repository as a submodule, if the agent declared it one and its remote has those very files.
    pub(super) async fn stage_new_submodule(&self, work: &Git, path: &str) -> Result<bool> {
        if !self.path().join(".gitmodules").is_file() {
            return Ok(false);
        }
        let declared = work.list(&["config", "-z", "--file=.gitmodules", "--list"]).await.unwrap_or_default();
        let name = declared.iter().find_map(|setting| setting.strip_suffix(&format!(".path\n{path}")));
        let url =
            name.and_then(|name| declared.iter().find_map(|setting| setting.strip_prefix(&format!("{name}.url\n"))));
        let Some(url) = url.filter(|url| !url.starts_with('.')) else { return Ok(false) };
        if work.run(&["update-index", "--add", "--", path]).await.is_err() {
            return Ok(false);
        }
        let (commit, git_dir) =
            (work.run(&["rev-parse", &format!(":0:{path}")]).await?, tempfile::tempdir_in(self.own(""))?);
        let new =
            Submodule { path: path.into(), commit: String::new(), git_dir: git_dir.path().into(), url: url.into() };
        throwaway::skeleton(&new.git_dir, "ref: refs/heads/none", &new.remote())?;
        let is_published = self.is_published(&new, &commit).await?;
        if !is_published {
            work.run(&["update-index", "--force-remove", "--", path]).await?;
        }
        Ok(is_published)
    }

    /// Whether the submodule's files are those of `commit`, and its remote has that.
    async fn is_published(&self, submodule: &Submodule, commit: &str) -> Result<bool> {
        let folder = self.path().join(&submodule.path);
        let git = self
            .fixtures
            .git_in(self.path(), Git::at(&folder))
            .env("GIT_DIR", &submodule.git_dir)
            .env("GIT_WORK_TREE", folder);
        if commit != submodule.commit {
            // The address may be the agent's, so it is held to the protocols that git allows a submodule.
            git.clone()
                .env("GIT_PROTOCOL_FROM_USER", "0")
                .run(&["fetch", "--quiet", "--tags", "--no-recurse-submodules", "origin"])
                .await
                .ok();
            if !git
                .run(&["rev-list", "-1", commit, "--not", "--remotes", "--tags"])
                .await
                .is_ok_and(|own| own.is_empty())
            {
                return Ok(false);
            }
            git.run(&["reset", "--quiet", "--mixed", commit]).await?;
        }
        let status = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=all"];
        Ok(bytes_of(&git, &status).await?.is_empty())
    }
}

pub async fn update_submodules(worktree: &Git, flags: &[&str]) -> Result<()> {
    if has_submodules(worktree) {
        let update = [&["submodule", "update", "--init", "--recursive", "--checkout"], flags].concat();
        worktree.run(&update).await.context("Cannot fetch this repository's submodules on this computer")?;
    }
    Ok(())
}

fn has_submodules(worktree: &Git) -> bool {
    worktree.dir().join(".gitmodules").is_file()
}
