//! What one version of a change does that an earlier one did not, whatever became of the base in between.
//!
//! The earlier version is applied to the later one's base, and the two results are compared. So nothing that the base
//! brought shows, and a rebase alone shows nothing. The trees that this takes live in a scratch folder.

use std::collections::BTreeSet;
use std::io;

use local::{Git, GitError};
use tempfile::TempDir;

use super::change::Span;
use crate::hosting::merging::{merge, stand_in};

/// Objects of its own, over those of some repositories.
pub(super) struct Overlay(TempDir);

impl Overlay {
    pub async fn over(repositories: &[Git]) -> Result<Self, GitError> {
        let mut lent = String::new();
        for git in repositories {
            // A checkout that is no longer a repository has nothing to lend.
            if let Ok(objects) = git.run(&["rev-parse", "--path-format=absolute", "--git-path", "objects"]).await {
                lent += &format!("{objects}\n");
            }
        }
        let make = || -> io::Result<TempDir> {
            let folder = tempfile::tempdir()?;
            std::fs::create_dir(folder.path().join("info"))?;
            std::fs::write(folder.path().join("info/alternates"), lent)?;
            Ok(folder)
        };
        make().map(Self).map_err(|source| GitError::Launch { dir: std::env::temp_dir(), source })
    }

    pub fn on(&self, git: &Git) -> Git {
        git.clone().env("GIT_OBJECT_DIRECTORY", self.0.path())
    }
}

/// The spans that lead from one version to the next.
#[derive(Default)]
pub(super) struct Interdiff {
    pub spans: Vec<Span>,
    /// Where the earlier version does not fit the new base, so that all of the file's change is shown.
    pub whole: Vec<String>,
}

impl Interdiff {
    /// Nothing if the earlier version's commits are gone. A goal that own agents did has a span for each line of history.
    pub async fn between(git: &Git, earlier: &[Span], later: &[Span]) -> Result<Option<Self>, GitError> {
        for id in earlier.iter().flat_map(|span| [&span.from, &span.to]) {
            if git.ask(&["rev-parse", "--quiet", "--verify", &format!("{id}^{{tree}}")]).await?.is_none() {
                return Ok(None);
            }
        }
        let mut fresh = Vec::new();
        for span in later.iter().filter(|span| !earlier.contains(span)) {
            fresh.push((span, paths(git, span).await?));
        }
        let mut interdiff = Self::default();
        for old in earlier.iter().filter(|span| !later.contains(span)) {
            let mut files = paths(git, old).await?;
            let likeness = |(span, theirs): &(&Span, BTreeSet<String>)| {
                (theirs.intersection(&files).count(), span.from == old.from)
            };
            match (0..fresh.len()).max_by_key(|index| likeness(&fresh[*index])).map(|index| fresh.remove(index)) {
                Some((new, theirs)) => {
                    files.extend(theirs.iter().cloned());
                    interdiff.add(git, old, new, files, &theirs).await?;
                }
                None => interdiff.push(&old.to, &old.from, files),
            }
        }
        interdiff.spans.extend(fresh.into_iter().map(|(span, _)| span.clone()));
        Ok(Some(interdiff))
    }

    /// `files` are those that either version changes, and `changed` those that the new one does.
    async fn add(
        &mut self,
        git: &Git,
        old: &Span,
        new: &Span,
        mut files: BTreeSet<String>,
        changed: &BTreeSet<String>,
    ) -> Result<(), GitError> {
        if old.from == new.from {
            self.push(&old.to, &new.to, files);
            return Ok(());
        }
        // Either end may be a tree, and their histories may have nothing in common.
        let tree = |id: &str| format!("{id}^{{tree}}");
        let base = stand_in(git, &tree(&old.from), &[], "The old base").await?;
        let work = stand_in(git, &tree(&old.to), &[&base], "The old work").await?;
        let moved = merge(git, &stand_in(git, &tree(&new.from), &[&base], "The new base").await?, &work).await?;
        if old.only.is_none() {
            // The base may have renamed a file that only the old work changed.
            files.extend(paths(git, &Span { from: new.from.clone(), to: moved.tree.clone(), only: None }).await?);
        }
        let conflicts = moved.conflicts.into_iter().filter(|path| files.remove(path));
        let (whole, dropped): (BTreeSet<_>, BTreeSet<_>) = conflicts.partition(|path| changed.contains(path));
        self.whole.extend(whole.iter().cloned());
        self.push(&moved.tree, &new.to, files);
        self.push(&new.from, &new.to, whole);
        self.push(&old.to, &new.to, dropped);
        Ok(())
    }

    fn push(&mut self, from: &str, to: &str, files: BTreeSet<String>) {
        if !files.is_empty() {
            self.spans.push(Span { from: from.to_owned(), to: to.to_owned(), only: Some(files.into_iter().collect()) });
        }
    }
}

async fn paths(git: &Git, span: &Span) -> Result<BTreeSet<String>, GitError> {
    let names = git.list(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", &span.from, &span.to, "--"]).await?;
    let only: Option<BTreeSet<&String>> = span.only.as_ref().map(|only| only.iter().collect());
    Ok(names.into_iter().filter(|name| only.as_ref().is_none_or(|only| only.contains(name))).collect())
}
