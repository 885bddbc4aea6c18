//! Tells a planner which finished work its folder has. "Done" alone does not say that.

use std::sync::Arc;

use local::{Git, GitError};
use shared::api::git::OtherWork;
use shared::{Canvas, Delivery, Goal, State, Task};

/// Of the other goals that could be missing, the latest.
const GOALS_MAX: usize = 10;
const TASKS_MAX: usize = 20;

pub(super) async fn around(
    git: &Git,
    state: &Canvas,
    goal: &Goal,
    precedents: &[shared::view::Precedent],
) -> Result<Vec<OtherWork>, GitError> {
    let Some(branch) = &goal.branch else { return Ok(Vec::new()) };
    let has_work = |other: &Goal| other.branch.is_some() || state.loose_tasks(other).next().is_some();
    let is_recent = |other: &&Goal| has_work(other) && other.ended_at.is_none_or(|at| at > goal.created_at);
    let recent = state.goals_since(goal.created_at).rev().map(|other| &**other).filter(is_recent).take(GOALS_MAX);
    let named = precedents.iter().filter_map(|task| state.goal_of(task.id.into()).ok()).map(|other| &**other);
    let mut others: Vec<&Goal> =
        state.goals_beneath(goal).take(GOALS_MAX).chain(recent).chain(named).chain([goal]).collect();
    others.sort_by_key(|other| other.id);
    others.dedup_by_key(|other| other.id);

    let has = async |commit: &str| {
        Ok::<_, GitError>(git.resolve(commit).await?.is_some() && git.is_ancestor(commit, &branch.head).await?)
    };
    let mut found = Vec::new();
    for other in others {
        let is_beneath = state.goals_beneath(goal).any(|beneath| beneath.id == other.id);
        let has_landed = match &other.delivery {
            Some(Delivery::Landed { commit }) => has(commit).await?,
            _ => false,
        };
        let mut work = OtherWork {
            goal: other.id,
            title: other.title.clone(),
            state: other.state,
            present: Vec::new(),
            absent: Vec::new(),
            loose: Vec::new(),
        };
        let has_code = |task: &&Arc<Task>| match task.merges.is_empty() {
            true => task.work.is_some(),
            false => other.id != goal.id,
        };
        let done = state.tasks_of(other.id).rev().filter(|task| task.state == State::Done);
        for task in done.filter(has_code).take(TASKS_MAX) {
            let (is_present, lacking) = match (task.merges.last(), task.own_commit()) {
                // A goal that was moved off another still has that one's commits in its history, and not its files.
                (Some(merge), _) => (has_landed || is_beneath && has(&merge.to).await?, &mut work.absent),
                // Merge gathers such commits, unless workers run the goal.
                (None, Some(commit)) => (has_landed && !other.running || has(commit).await?, &mut work.loose),
                (None, None) => continue,
            };
            let list = match is_present {
                true if is_beneath => &mut work.present,
                true => continue,
                false => lacking,
            };
            list.insert(0, format!("{} {}", task.id, task.spec.title.excerpt(200)));
        }
        if work.present.len() + work.absent.len() + work.loose.len() > 0 {
            found.push(work);
        }
    }
    Ok(found)
}
