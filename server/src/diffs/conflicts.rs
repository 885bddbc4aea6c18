//! Each side of a conflict, and what a resolution made of it. A plain diff hides a side that was thrown away.

use std::collections::HashMap;

use local::{Git, GitError};
use shared::Sides;
use shared::api::git::{Conflict, ConflictSide, Fate, SideChange};

use crate::hosting::merging::merge;

/// The files beyond this are named, with no sides.
const DESCRIBED_MAX: usize = 30;
const MESSAGES_MAX: &str = "--max-count=5";
const PATCH_BYTES_MAX: usize = 32 << 10;
const LINES_MAX: usize = 200;

/// Two commits that may conflict, and what to call them.
pub struct Collision {
    pub sides: Sides,
    pub names: [String; 2],
}

/// With `result`, also what that commit kept of each side.
pub async fn describe(git: &Git, clashes: &[Collision], result: Option<&str>) -> Result<Vec<Conflict>, GitError> {
    let git = &git.clone().env("GIT_LITERAL_PATHSPECS", "1");
    let mut conflicts = Vec::new();
    for Collision { sides: Sides { own, other }, names } in clashes {
        if git.resolve(own).await?.is_none() || git.resolve(other).await?.is_none() {
            continue;
        }
        let Some(fork) = git.ask(&["merge-base", own, other]).await?.filter(|fork| fork != own && fork != other) else {
            continue;
        };
        for path in merge(git, own, other).await?.conflicts {
            let (file, mut sides) = (File { git, path: &path, fork: &fork, result }, Vec::new());
            if conflicts.len() < DESCRIBED_MAX {
                sides = vec![file.side(&names[0], own, other).await?, file.side(&names[1], other, own).await?];
            }
            conflicts.push(Conflict { path, sides });
        }
    }
    Ok(conflicts)
}

struct File<'a> {
    git: &'a Git,
    path: &'a str,
    /// Where the sides parted.
    fork: &'a str,
    result: Option<&'a str>,
}

impl File<'_> {
    async fn side(&self, name: &str, commit: &str, opposite: &str) -> Result<ConflictSide, GitError> {
        let log = [
            "log",
            "-z",
            "--no-show-signature",
            "--format=%h %B",
            MESSAGES_MAX,
            commit,
            "--not",
            opposite,
            "--",
            self.path,
        ];
        let messages = self.git.list(&log).await?.iter().map(|message| message.trim_end().to_owned()).collect();
        let patch = self.git.run(&["diff-tree", "-r", "--patch", self.fork, commit, "--", self.path]).await?;
        let change = match (self.blob(commit).await?, patch.find("\n@@")) {
            (None, _) => SideChange::Removed,
            (Some(blob), None) if patch.contains("\nBinary files ") => {
                SideChange::Binary { bytes: self.git.run(&["cat-file", "-s", &blob]).await?.parse().unwrap_or(0) }
            }
            (Some(_), hunks) => {
                let hunks = &patch[hunks.map_or(0, |at| at + 1)..];
                SideChange::Text { patch: hunks[..hunks.floor_char_boundary(PATCH_BYTES_MAX)].to_owned() }
            }
        };
        let fate = match self.result {
            Some(result) => Some(self.fate(&change, commit, opposite, result).await?),
            None => None,
        };
        Ok(ConflictSide { name: name.to_owned(), commit: commit.to_owned(), messages, change, fate })
    }

    async fn fate(&self, change: &SideChange, commit: &str, opposite: &str, result: &str) -> Result<Fate, GitError> {
        let resolved = self.blob(result).await?;
        if resolved == self.blob(commit).await? {
            return Ok(Fate::Kept);
        }
        if !matches!(change, SideChange::Text { .. }) {
            return Ok(Fate::Dropped);
        }
        let (before, side, after) = (self.text(self.fork).await?, self.text(commit).await?, self.text(result).await?);
        let (in_before, in_side, in_after) = (counted(&before), counted(&side), counted(&after));
        let counts =
            |line: &str| [&in_before, &in_side, &in_after].map(|all| all.get(line.trim_end()).copied().unwrap_or(0));
        let pick = |text: &str, is_lost: fn([usize; 3]) -> bool| -> Vec<String> {
            let lost = text.lines().filter(|line| !line.trim().is_empty() && is_lost(counts(line)));
            lost.take(LINES_MAX).map(String::from).collect()
        };
        let missing = pick(&side, |[before, side, after]| side > before && after < side);
        let restored = pick(&before, |[before, side, after]| side < before && after > side);
        Ok(if missing.is_empty() && restored.is_empty() && !side.is_empty() {
            Fate::Kept
        } else if resolved == self.blob(opposite).await? {
            Fate::Dropped
        } else {
            Fate::Altered { missing, restored }
        })
    }

    async fn blob(&self, commit: &str) -> Result<Option<String>, GitError> {
        self.git.ask(&["rev-parse", "--verify", "--quiet", &format!("{commit}:{}", self.path)]).await
    }

    /// Empty where the commit has no such file.
    async fn text(&self, commit: &str) -> Result<String, GitError> {
        let output = self.git.output(&["cat-file", "blob", &format!("{commit}:{}", self.path)]).await?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

fn counted(text: &str) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    text.lines().for_each(|line| *counts.entry(line.trim_end()).or_default() += 1);
    counts
}
