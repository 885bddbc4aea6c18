//! A task's change. The server works it out once, and diffs, locks, the security trigger and weakened tests all read it.

use local::{AgentFiles, Git, GitError};
use serde::{Deserialize, Serialize};
use shared::{Actor, Command, Goal, Outcome, Refusal, Work};

use super::own_change;
use crate::engine::CanvasHandle;
use crate::hosting::merging::merge;
use crate::hosting::{Bare, landing, own_commits};
use crate::{ApiResult, App};

/// Enough to hold the start of a long assertion whose last line changed.
const CONTEXT: &str = "--unified=30";
/// More would not fit on a command line.
const PATHS_MAX: usize = 1_000;

/// Adds what git says of the work that a command hands in, whatever its sender said.
pub async fn look_at_work(app: &App, canvas: &CanvasHandle, actor: &Actor, command: &mut Command) -> ApiResult<()> {
    let state = canvas.peek();
    match command {
        Command::Complete { id, completion, observed, .. } => {
            // A mission's commits are its worker's to report.
            let lease = state.lease_on(*id).filter(|lease| lease.holder.credential == actor.credential);
            if let Some(commit) = completion.commit.as_deref().map(str::trim)
                && lease.is_some_and(|lease| lease.grant.worker.is_none())
            {
                *observed = own_change::look_up(app, canvas, state.task(*id)?, commit).await?;
                if let Some(facts) = observed {
                    let goal = state.goal(state.task(*id)?.goal)?;
                    facts.steers_agents = steers_agents(app, canvas, goal, &facts.files).await?;
                    if facts.exists && !goal.running {
                        facts.on_base = landing::base_with(app, &state, goal, &facts.commit).await.unwrap_or_default();
                        if state.task(*id)?.approved_check().is_some() {
                            facts.out_of_reach = own_commits::out_of_reach(app, &state, &facts.commit).await;
                        }
                    }
                }
            }
        }
        Command::SaveWork { lease, work }
        | Command::FinishMission { lease, outcome: Outcome::Finished { work: Some(work), .. }, .. }
            if state.leases.get(lease).is_some_and(|lease| lease.holder.credential == actor.credential) =>
        {
            let git = Bare::open(app, canvas.code()).await?.git;
            let parents = git.run(&["rev-parse", &format!("{}^@", work.commit)]).await?;
            let mut parents = parents.lines().map(String::from);
            let (first, second) = (parents.next(), parents.next());
            work.base = match work.base.take() {
                Some(base) => git.find_commit(&base).await?,
                None => None,
            }
            .or(first.clone());
            (work.merged, work.commits) = (second.filter(|_| first == work.base), Vec::new());
            measure(&git, work).await?;
            let goal = state.goal_of(state.leases[&*lease].grant.subject)?;
            work.steers_agents = steers_agents(app, canvas, goal, &work.files).await?;
        }
        _ => {}
    }
    Ok(())
}

/// It reads the whole tree, so it is worked out only where a security review could follow.
async fn steers_agents(app: &App, canvas: &CanvasHandle, goal: &Goal, files: &[String]) -> Result<bool, Refusal> {
    let branch = goal.branch.as_ref().filter(|_| goal.policy.review && goal.policy.security);
    let Some((branch, bare)) = branch.zip(Bare::existing(app, canvas.code()).await?) else { return Ok(false) };
    for commit in goal.trusted.iter().chain([&branch.start]) {
        let heeded = AgentFiles::at(&bare.git, commit).await?;
        if files.iter().any(|file| heeded.covers(file)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Fills in the files that the work changes, and the tests that it weakens.
pub(super) async fn measure(git: &Git, work: &mut Work) -> Result<(), GitError> {
    const NAMES: [&str; 6] = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--no-commit-id"];
    let (from, conflicts) = starting_point(git, work).await?;
    let files = if work.commits.is_empty() {
        git.run(&[&NAMES[..], &[&from, &work.commit]].concat()).await?
    } else {
        let each = [&NAMES[..], &["--root", "--diff-merges=first-parent", "--stdin"]].concat();
        git.feed(&each, work.commits.join("\n") + "\n").await?
    };
    work.files = files.split_terminator('\0').map(String::from).chain(conflicts).collect();
    work.files.sort();
    work.files.dedup();
    work.weakened_tests = shared::weakened_tests(&Span::starting_at(from, work).patch(git, &[CONTEXT]).await?);
    Ok(())
}

/// The files as they were without the work. For a merge that is what git made of both sides, with its conflicts, so
/// that nothing which came in counts as the task's doing and everything that it threw away does.
async fn starting_point(git: &Git, work: &Work) -> Result<(String, Vec<String>), GitError> {
    let base = match &work.base {
        Some(base) => Some(base.clone()),
        None => git.resolve(&format!("{}^", work.commits.first().unwrap_or(&work.commit))).await?,
    };
    Ok(match (base, &work.merged) {
        (Some(base), Some(other)) => merge(git, &base, other).await.map(|merged| (merged.tree, merged.conflicts))?,
        (Some(base), None) => (base, Vec::new()),
        (None, _) => (git.feed(&["hash-object", "-t", "tree", "--stdin"], "").await?, Vec::new()),
    })
}

/// The commits or trees that a change lies between.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub from: String,
    pub to: String,
    /// Where others' commits lie between them too.
    pub only: Option<Vec<String>>,
}

impl Span {
    pub async fn of(git: &Git, work: &Work) -> Result<Self, GitError> {
        Ok(Self::starting_at(starting_point(git, work).await?.0, work))
    }

    fn starting_at(from: String, work: &Work) -> Self {
        Self { from, to: work.commit.clone(), only: (!work.commits.is_empty()).then(|| work.files.clone()) }
    }

    pub async fn patch(&self, git: &Git, flags: &[&str]) -> Result<String, GitError> {
        let patch = self.patch_bytes(git, flags).await?;
        Ok(String::from_utf8_lossy(patch.strip_suffix(b"\n").unwrap_or(&patch)).into_owned())
    }

    pub async fn patch_bytes(&self, git: &Git, flags: &[&str]) -> Result<Vec<u8>, GitError> {
        let mut args =
            [&["diff-tree", "-r", "--patch", "--find-renames"], flags, &[&self.from, &self.to, "--"]].concat();
        match &self.only {
            Some(files) if files.is_empty() => return Ok(Vec::new()),
            Some(files) if files.len() <= PATHS_MAX => args.extend(files.iter().map(String::as_str)),
            _ => {}
        }
        git.clone().env("GIT_LITERAL_PATHSPECS", "1").config("core.quotePath", "false").bytes(&args).await
    }
}
