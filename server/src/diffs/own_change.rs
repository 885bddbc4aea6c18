//! Which commits are a task's, when a person's own agent names only the last of them.

use std::collections::HashSet;
use std::time::Duration;

use local::{Git, GitError};
use shared::{Canvas, CommitFacts, Fact, LockPath, Refusal, StateName, Task, TaskId, Work, limits};

use super::change::measure;
use crate::App;
use crate::engine::CanvasHandle;
use crate::hosting::merging::{Logged, independent, log, merge};
use crate::hosting::{Bare, Project};

const PATIENCE: Duration = Duration::from_secs(15);
/// How much history is searched where no goal's branch bounds it.
const HISTORY_MAX: &str = "--max-count=300";
/// How far the clock of a teammate's computer may be behind.
const SKEW_SECONDS: i64 = 600;
const NAMED_MAX: usize = 5;

/// Where git cannot say, the commit stays a claim, unless the workers are to merge it.
pub(super) async fn look_up(
    app: &App,
    canvas: &CanvasHandle,
    task: &Task,
    commit: &str,
) -> Result<Option<CommitFacts>, Refusal> {
    let state = canvas.state();
    let project = Project::at_hand(app, &state);
    if project.is_none() && state.remote.is_none() {
        return Ok(None);
    }
    if limits::commit("commit", commit).is_err() {
        return Ok(None);
    }
    let (bare, goal) = (Bare::existing(app, canvas.code()).await?, state.goal(task.goal)?);
    let missing = CommitFacts { commit: commit.to_owned(), ..CommitFacts::default() };
    if let Some(bare) = bare.as_ref().filter(|_| goal.running) {
        let Some(tip) = bare.git.find_commit(commit).await? else { return Ok(Some(missing)) };
        // Without the base, its commits could not be told from the task's.
        let project = Project::open(app, &state).await?;
        let base = project.known_base(&state, goal).await.ok().map(|base| base.commit);
        if let Some(base) = &base {
            bare.take(&project.git, base).await?;
        }
        return Search { git: &bare.git, state: &state, task, tip }.for_train(base).await.map(Some);
    }
    let find = async {
        // A teammate's commit has only been pushed to the server's own repository.
        for git in project.iter().map(|project| &project.git).chain(bare.as_ref().map(|bare| &bare.git)) {
            if let Some(tip) = git.find_commit(commit).await? {
                return Search { git, state: &state, task, tip }.in_history().await;
            }
        }
        Ok(missing)
    };
    match tokio::time::timeout(PATIENCE, find).await {
        Ok(Ok(facts)) => return Ok(Some(facts)),
        Ok(Err(error)) => tracing::warn!("commit {commit} could not be looked up: {error}"),
        Err(_) => tracing::warn!("git took too long to look up commit {commit}"),
    }
    Ok(None)
}

/// Completes work that is on the record as its last commit alone.
pub async fn fill_in(git: &Git, task: TaskId, head: &str, work: &mut Work) -> Result<(), GitError> {
    let mut own = log(git, &[], &work.commit, &[head.to_owned()]).await?;
    own.retain(|commit| commit.id == work.commit || ids_in(&commit.subject).contains(&task));
    work.base = own.first().and_then(|first| first.parents.first().cloned());
    work.commits = own.into_iter().map(|commit| commit.id).collect();
    measure(git, work).await
}

/// A commit under the task's that does not name it, is not on the base and is no other task's.
enum Stray {
    /// The agent made it for this task.
    Taken,
    /// It stays out, and the record says so.
    Unrelated,
    /// Only the agent can tell.
    Doubtful,
}

struct Search<'a> {
    git: &'a Git,
    state: &'a Canvas,
    task: &'a Task,
    tip: String,
}

impl Search<'_> {
    /// The commits that will be merged into the goal's branch. It refuses where that might leave some work behind.
    async fn for_train(&self, base: Option<String>) -> Result<CommitFacts, Refusal> {
        let saved = self.task.work.as_ref().map(|work| &work.commit);
        let mut known = self.state.start_from(self.task);
        known.retain(|commit| Some(commit) != saved);
        let head = self.state.goal(self.task.goal)?.branch.as_ref().map(|branch| branch.head.clone());
        // The branch is about to start from the base.
        let start = head.or(base.clone());
        known.extend(start.clone());
        let new = log(self.git, &[], &self.tip, &known).await?;
        let Some(tip) = new.last() else { return Ok(self.in_history().await?) };

        known.extend(base);
        let aside: HashSet<String> =
            log(self.git, &[], &self.tip, &known).await?.into_iter().map(|commit| commit.id).collect();
        let merged_before: HashSet<&String> =
            self.task.merges.iter().flat_map(|merge| &merge.work).flat_map(commits_of).collect();
        let (mut own, mut unnamed, mut left_out, mut at_risk) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for commit in new.iter().filter(|commit| !commit.is_merge()) {
            if commit.id != self.tip && merged_before.contains(&commit.id) {
                continue;
            }
            if self.is_own(commit) {
                own.push(commit);
            } else if aside.contains(&commit.id) && !self.is_anothers(commit) {
                match self.place_of(commit).await? {
                    Stray::Taken => {
                        own.push(commit);
                        unnamed.push(commit.id.clone());
                    }
                    Stray::Unrelated => left_out.push(commit.id.clone()),
                    Stray::Doubtful => at_risk.push(commit),
                }
            }
        }
        let is_whole = own.len() == new.iter().filter(|commit| !commit.is_merge()).count();
        // Commits are picked from among others one by one, which leaves the merges between them behind.
        for merge in new.iter().filter(|commit| !is_whole && commit.is_merge() && aside.contains(&commit.id)) {
            if merge.time >= self.claimed()
                && !merged_before.contains(&merge.id)
                && !self.is_anothers(merge)
                && self.resolves_something(merge).await?
            {
                at_risk.push(merge);
            }
        }
        if !at_risk.is_empty() {
            return Err(self.would_drop(&at_risk, start.as_deref().unwrap_or("the goal's branch")));
        }
        let work = match own[..] {
            _ if is_whole => self.whole(&new, start.as_deref()).await?,
            // What is handed in may be a merge of commits that name no task, and are in the base already.
            [] => self.among_others(&[tip]),
            _ => self.among_others(&own),
        };
        left_out.truncate(limits::LIST_ITEMS);
        Ok(CommitFacts { unnamed, left_out, ..self.facts(tip, work).await? })
    }

    async fn place_of(&self, commit: &Logged) -> Result<Stray, GitError> {
        let files = ["diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id", &commit.id];
        let mut files = self.git.list(&files).await?.into_iter().map(LockPath::from);
        let in_task = files.any(|file| shared::covered(self.task.locks(), &file));
        let is_recent = commit.time >= self.task.proposed_at.0 / 1_000;
        Ok(match () {
            () if is_labelled(commit) && !in_task => Stray::Unrelated,
            () if is_labelled(commit) => Stray::Doubtful,
            () if commit.time >= self.claimed() || is_recent && in_task => Stray::Taken,
            () if is_recent || in_task => Stray::Doubtful,
            () => Stray::Unrelated,
        })
    }

    /// When an own agent first claimed the task, in seconds.
    fn claimed(&self) -> i64 {
        let claims =
            self.task.trail.missions.iter().filter(|mission| mission.worker.is_none()).map(|mission| mission.since);
        let first = claims.chain(self.state.lease_on(self.task.id).map(|lease| lease.since)).min();
        first.unwrap_or(self.task.proposed_at).0 / 1_000
    }

    /// The task's commits where no worker merges them: those that name it and, on a branch of the agent's own, all that
    /// were made since it was claimed.
    async fn in_history(&self) -> Result<CommitFacts, GitError> {
        let history = log(self.git, &[HISTORY_MAX], &self.tip, &[]).await?;
        let Some(tip) = history.last() else { return Ok(CommitFacts::default()) };
        let policy = &self.state.goals[&self.task.goal].policy;
        let trunks = [policy.base.as_deref(), self.state.settings.base.as_deref(), Some("main"), Some("master")];
        let trunks: Vec<String> = trunks
            .into_iter()
            .flatten()
            .flat_map(|name| [format!("refs/heads/{name}"), format!("refs/remotes/origin/{name}")])
            .collect();
        let aside = log(self.git, &[HISTORY_MAX], &self.tip, &trunks).await?;
        // Without a trunk, nothing sets an agent's commits apart from the person's.
        let aside: HashSet<&String> =
            aside.iter().filter(|_| aside.len() < history.len()).map(|commit| &commit.id).collect();

        let claimed = self.claimed();
        // Another canvas of this repository may have had a task of the same number.
        let is_recent = |commit: &Logged| commit.time >= self.task.proposed_at.0 / 1_000 - SKEW_SECONDS;
        let unbroken = history.len() - history.iter().rev().take_while(|commit| self.is_own(commit)).count();
        let belongs = |&(at, commit): &(usize, &Logged)| match self.is_own(commit) {
            _ if commit.is_merge() => false,
            true => at >= unbroken || is_recent(commit),
            false => {
                aside.contains(&commit.id)
                    && commit.time >= claimed
                    && !is_labelled(commit)
                    && !self.is_anothers(commit)
            }
        };
        let mut own: Vec<&Logged> = history.iter().enumerate().filter(belongs).map(|(_, commit)| commit).collect();
        if own.is_empty() || tip.is_merge() && !named_in(tip).is_empty() {
            own.push(tip);
        }
        self.facts(tip, self.among_others(&own)).await
    }

    /// Work that is everything in `new`, and so is merged as it is.
    async fn whole(&self, new: &[Logged], head: Option<&str>) -> Result<Work, GitError> {
        let is_outside = |parent: &&String| new.iter().all(|commit| commit.id != **parent);
        let edge: Vec<String> = new.iter().flat_map(|commit| &commit.parents).filter(is_outside).cloned().collect();
        let mut edge = independent(self.git, &edge).await?;
        if let (Some(head), [_, second, ..]) = (head, &edge[..])
            && self.git.is_ancestor(second, head).await?
        {
            edge.swap(0, 1);
        }
        let mut edge = edge.into_iter();
        match edge.next() {
            None => Ok(self.among_others(&new.iter().collect::<Vec<_>>())),
            base => Ok(Work { commit: self.tip.clone(), base, merged: edge.next(), ..Work::default() }),
        }
    }

    fn among_others(&self, own: &[&Logged]) -> Work {
        Work {
            commit: self.tip.clone(),
            base: own.first().and_then(|first| first.parents.first().cloned()),
            commits: own.iter().map(|commit| commit.id.clone()).collect(),
            ..Work::default()
        }
    }

    async fn facts(&self, tip: &Logged, mut work: Work) -> Result<CommitFacts, GitError> {
        measure(self.git, &mut work).await?;
        let Work { commit, base, commits, merged, files, weakened_tests, .. } = work;
        let names_task = ids_in(&tip.message).contains(&self.task.id);
        Ok(CommitFacts {
            commit,
            exists: true,
            names_task,
            base,
            commits,
            merged,
            files,
            weakened_tests,
            ..CommitFacts::default()
        })
    }

    fn is_own(&self, commit: &Logged) -> bool {
        commit.id == self.tip || named_in(commit).contains(&self.task.id) || has_handed_in(self.task, &commit.id)
    }

    /// Another task has handed it in, or it is labelled for one that is being worked on.
    fn is_anothers(&self, commit: &Logged) -> bool {
        let is_held = |id: &TaskId| self.state.task(*id).is_ok_and(|task| task.state.name() == StateName::Claimed);
        is_labelled(commit) && named_in(commit).iter().any(is_held)
            || self
                .state
                .tasks_near_commit(&commit.id)
                .any(|task| task.id != self.task.id && has_handed_in(task, &commit.id))
    }

    /// Whether a merge holds anything that git would not have made of its parents.
    async fn resolves_something(&self, commit: &Logged) -> Result<bool, GitError> {
        let merged = merge(self.git, &commit.parents[0], &commit.parents[1]).await?;
        Ok(self.git.run(&["rev-parse", &format!("{}^{{tree}}", commit.id)]).await? != merged.tree)
    }

    fn would_drop(&self, commits: &[&Logged], start: &str) -> Refusal {
        let id = self.task.id;
        let name = |commit: &Logged| {
            format!("{} {:?}", &commit.id[..8], shared::Text::from(commit.subject.as_str()).excerpt(80).to_string())
        };
        let named = local::words::joined(commits.iter().copied().rev().take(NAMED_MAX).map(name));
        let more =
            if commits.len() > NAMED_MAX { format!(" and {} more", commits.len() - NAMED_MAX) } else { String::new() };
        let advice = match commits.iter().any(|commit| commit.is_merge()) {
            true => format!("Put the task's work on {start} without merges"),
            false => format!(
                "If that is part of the task, put {id} in each subject or squash. If not, put the task's commits on {start} alone"
            ),
        };
        Refusal::invalid(format!(
            "{id} is not complete, because {named}{more} would not be merged with it. {advice}. Then complete it again."
        ))
    }
}

fn commits_of(work: &Work) -> impl Iterator<Item = &String> {
    work.commits.iter().chain([&work.commit])
}

fn has_handed_in(task: &Task, commit: &String) -> bool {
    let shows =
        |fact: &Fact| matches!(fact, Fact::Commit(facts) if facts.commit == *commit || facts.commits.contains(commit));
    task.work.iter().flat_map(|work| commits_of(work)).any(|own| own == commit)
        || task.trail.receipts.iter().any(|receipt| shows(&receipt.fact))
}

/// Its subject begins with a task's id, and so does more than mention it.
fn is_labelled(commit: &Logged) -> bool {
    commit.subject.split_whitespace().next().is_some_and(|word| !ids_in(word).is_empty())
}

/// The tasks that a commit is for. A body may mention others, so it counts only where the subject names none.
fn named_in(commit: &Logged) -> Vec<TaskId> {
    Some(ids_in(&commit.subject)).filter(|ids| !ids.is_empty()).unwrap_or_else(|| ids_in(&commit.message))
}

/// `TDM-7` as a whole word, so not `TDM-70`.
fn ids_in(text: &str) -> Vec<TaskId> {
    let text = text.to_ascii_uppercase();
    let starts = text.match_indices("TDM-").filter(|(at, _)| !text[..*at].ends_with(char::is_alphanumeric));
    let number = |(at, prefix): (usize, &str)| {
        text[at + prefix.len()..].split(|c: char| !c.is_alphanumeric()).next()?.parse().ok()
    };
    starts.filter_map(number).map(TaskId).collect()
}
