//! Tells a planner which other goals' finished work its folder has. "Done" alone does not say that.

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
    let is_recent = |other: &&Goal| other.branch.is_some() && other.ended_at.is_none_or(|at| at > goal.created_at);
    let recent = state.goals.values().rev().map(|other| &**other).filter(is_recent).take(GOALS_MAX);
    let named = precedents.iter().filter_map(|task| state.goal_of(task.id.into()).ok()).map(|other| &**other);
    let mut others: Vec<&Goal> = state.goals_beneath(goal).take(GOALS_MAX).chain(recent).chain(named).collect();
    others.sort_by_key(|other| other.id);
    others.dedup_by_key(|other| other.id);

    let has = async |commit: &str| {
        Ok::<_, GitError>(git.resolve(commit).await?.is_some() && git.is_ancestor(commit, &branch.head).await?)
    };
    let mut found = Vec::new();
    for other in others.into_iter().filter(|other| other.id != goal.id) {
        let is_beneath = state.goals_beneath(goal).any(|beneath| beneath.id == other.id);
        let has_landed = match &other.delivery {
            Some(Delivery::Landed { commit }) => has(commit).await?,
            _ => false,
        };
        if has_landed && !is_beneath {
            continue;
        }
        let mut work = OtherWork {
            goal: other.id,
            title: other.title.clone(),
            state: other.state,
            present: Vec::new(),
            absent: Vec::new(),
        };
        let is_built = |task: &&std::sync::Arc<Task>| task.state == State::Done && !task.merges.is_empty();
        for task in state.tasks_of(other.id).rev().filter(is_built).take(TASKS_MAX) {
            // A goal that was moved off another still has that one's commits in its history, and not its files.
            let is_present = has_landed || is_beneath && has(&task.merges[task.merges.len() - 1].to).await?;
            let list = if is_present { &mut work.present } else { &mut work.absent };
            list.insert(0, format!("{} {}", task.id, task.spec.title.excerpt(200)));
        }
        found.push(work);
    }
    Ok(found)
}
