//! Carries a goal's own commits to a base that lacks some of what they were built on.
//!
//! A plain merge would bring those commits back. So the goal is merged with a *bridge*: a stand-in with the new base's
//! files, whose parents are the new base and the old ones. To git, the rewrite is then one more change to the base.
//! No base ever contains a bridge, so a branch that has taken one in is always replayed, and no stand-in is delivered.

use local::{Git, GitError};
use shared::api::git::{Base, Replay};
use shared::{Canvas, Goal};

use crate::hosting::merging::{Logged, log, merge, newest_within, stand_in};
use crate::hosting::{BareDraft, Project};

/// Nothing if the base still has all that the goal was built on.
pub(super) async fn for_delivery(
    draft: &BareDraft,
    project: &Project,
    state: &Canvas,
    goal: &Goal,
    base: &Base,
) -> Result<Option<Replay>, GitError> {
    let (git, Some(branch)) = (&draft.git, &goal.branch) else { return Ok(None) };
    let mut bases = state.bases_of(goal);
    let mut old = newest_within(git, &bases, &branch.head).await?;
    if let Some(added) = &base.added {
        // Others may have merged the base into the pushed branch.
        let theirs = log(git, &[], added, &[branch.head.clone(), base.commit.clone()]).await?;
        let upstream = project.former_upstream_tips(&base.branch).await?;
        bases.extend(theirs.into_iter().map(|commit| commit.id).filter(|id| upstream.contains(id)));
        old.extend(newest_within(git, &bases, added).await?);
    }
    let dropped = lacking(git, &base.commit, old).await?;
    if dropped.is_empty() {
        return Ok(None);
    }
    let against = bridge(git, &base.commit, &dropped).await?;
    let whole = merge(git, &against, &branch.head).await?;
    if !whole.conflicts.is_empty() {
        return Ok(Some(Replay { against, conflicts: whole.conflicts, ..Replay::default() }));
    }
    let tree = git.run(&["rev-parse", &format!("{against}^{{tree}}")]).await?;
    let mut line = Line { git, tip: base.commit.clone(), tree, commits: Vec::new() };
    line.extend(&against, &branch.head).await?;
    if let Some(added) = &base.added {
        let onto = stand_in(git, &whole.tree, &[&branch.head, &against], "Take in the base").await?;
        let conflicts = merge(git, &onto, added).await?.conflicts;
        if !conflicts.is_empty() {
            return Ok(Some(Replay { against, conflicts, added: true, ..Replay::default() }));
        }
        line.extend(&onto, added).await?;
    }
    Ok(Some(Replay { against, commits: line.commits, ..Replay::default() }))
}

/// Merges another base into a goal's branch. Gives what stands for that base, the new head, and the conflicts for
/// which the head stayed.
pub(super) async fn take_in(
    draft: &BareDraft,
    bases: &[String],
    head: &str,
    base: &str,
) -> Result<(String, String, Vec<String>), GitError> {
    let git = &draft.git;
    let dropped = lacking(git, base, newest_within(git, bases, head).await?).await?;
    if dropped.is_empty() && git.is_ancestor(base, head).await? {
        return Ok((base.to_owned(), head.to_owned(), Vec::new()));
    }
    let bridge = bridge(git, base, &dropped).await?;
    let merged = merge(git, head, &bridge).await?;
    let head = match merged.conflicts.is_empty() {
        true => stand_in(git, &merged.tree, &[head, &bridge], "Merge the goal's new base").await?,
        false => head.to_owned(),
    };
    Ok((bridge, head, merged.conflicts))
}

/// Those of `commits` that `base` does not contain.
async fn lacking(git: &Git, base: &str, commits: Vec<String>) -> Result<Vec<String>, GitError> {
    let mut lacking = Vec::new();
    for commit in commits {
        if !lacking.contains(&commit) && !git.is_ancestor(&commit, base).await? {
            lacking.push(commit);
        }
    }
    Ok(lacking)
}

async fn bridge(git: &Git, base: &str, old: &[String]) -> Result<String, GitError> {
    let parents: Vec<&str> = [base].into_iter().chain(old.iter().map(String::as_str)).collect();
    stand_in(git, &format!("{base}^{{tree}}"), &parents, "The base, without the commits that it no longer has").await
}

/// The replayed commits so far.
struct Line<'a> {
    git: &'a Git,
    tip: String,
    tree: String,
    commits: Vec<String>,
}

impl Line<'_> {
    /// Adds a commit for each step of `branch` that `onto` lacks, with the files that merging the two gives. A step that
    /// conflicts is joined with the next ones, up to the one that resolved it.
    async fn extend(&mut self, onto: &str, branch: &str) -> Result<(), GitError> {
        let mut known = vec![onto.to_owned()];
        for step in log(self.git, &["--first-parent"], branch, &known).await? {
            let merged = merge(self.git, onto, &step.id).await?;
            if !merged.conflicts.is_empty() {
                continue;
            }
            if merged.tree != self.tree {
                let mut joined = log(self.git, &[], &step.id, &known).await?;
                joined.retain(|commit| !(commit.is_merge() && commit.subject.starts_with("Merge ")));
                self.add(merged.tree, joined.first().unwrap_or(&step), joined.get(1..).unwrap_or_default()).await?;
            }
            known = vec![onto.to_owned(), step.id];
        }
        Ok(())
    }

    async fn add(&mut self, tree: String, first: &Logged, rest: &[Logged]) -> Result<(), GitError> {
        let [name, email, date] = &first.author;
        let git =
            self.git.clone().env("GIT_AUTHOR_NAME", name).env("GIT_AUTHOR_EMAIL", email).env("GIT_AUTHOR_DATE", date);
        let messages: Vec<&str> = [first].into_iter().chain(rest).map(|commit| commit.message.as_str()).collect();
        self.tip = stand_in(&git, &tree, &[&self.tip], &messages.join("\n\n")).await?;
        self.tree = tree;
        self.commits.push(self.tip.clone());
        Ok(())
    }
}
