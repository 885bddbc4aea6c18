//! What git adds to a mission: the change that a judge reads, and both sides of each conflict.

use shared::api::missions::Assignment;
use shared::view::MissionView;
use shared::{Branch, Canvas, Refusal, Sides, Step};

use super::other_work;
use crate::App;
use crate::diffs::change::Span;
use crate::diffs::conflicts::{self, Collision};
use crate::diffs::{changes, own_change};
use crate::hosting::{Bare, Project, own_commits};

/// Far more than a model is shown.
const PATCH_BYTES_MAX: usize = 256 << 10;

/// Lets a worker fetch own agents' commits, in a goal that no worker runs. Their check takes the base as it is now for
/// the branch that the goal lacks.
pub async fn add_own_work(app: &App, bare: &Bare, state: &Canvas, view: &mut MissionView) -> Result<(), Refusal> {
    let goal = state.goal(view.goal)?;
    if goal.running {
        return Ok(());
    }
    let Some(work) = &view.work else { return own_commits::bring_in_loose(app, bare, state, goal).await };
    own_commits::bring_in(app, bare, state, &work.commit).await?;
    let project = Project::open(app, state).await?;
    // With no branch checked out, the work is still worth checking.
    let (base, head) = match project.known_base(state, goal).await {
        Ok(base) => (base.branch, base.commit),
        Err(_) => ("main".to_owned(), work.base.clone().unwrap_or_else(|| work.commit.clone())),
    };
    own_commits::bring_in(app, bare, state, &head).await?;
    view.branch = Some(Branch { base, start: head.clone(), head });
    Ok(())
}

pub async fn add_to_assignment(bare: &Bare, state: &Canvas, assignment: &mut Assignment) -> Result<(), Refusal> {
    let (git, view) = (&bare.git, &mut assignment.view);
    let goal = state.goal(view.goal)?;
    let Some(branch) = &goal.branch else { return Ok(()) };
    let Some(task) = view.task.as_ref().map(|task| state.task(task.id)).transpose()? else {
        if matches!(view.step, Step::Plan | Step::JudgePlan) {
            assignment.other_work = other_work::around(git, state, goal, &view.precedents).await?;
        }
        if matches!(view.step, Step::Audit | Step::Assess) {
            assignment.change =
                Some(bounded(changes::of_branch(git, state, goal, branch).await?.patch(git, &[]).await?));
        }
        return Ok(());
    };
    if let Some(work) = view.work.as_mut().filter(|work| work.base.is_none() && work.commits.is_empty()) {
        own_change::fill_in(git, task.id, &branch.head, work).await?;
    }
    if view.step.role().is_none() {
        return Ok(());
    }

    let on_branch = goal.id.branch();
    let base = state.foundation_name(goal, branch);
    let carried = |sides: Sides| Collision { sides, names: ["this task's earlier work".to_owned(), on_branch.clone()] };
    let taken_in = |own: &String, other: &String| {
        let name = if goal.bases.contains(other) { &base } else { "the commits that are taken in" };
        Collision {
            sides: Sides { own: own.clone(), other: other.clone() },
            names: [on_branch.clone(), name.to_owned()],
        }
    };
    let (mut clashes, mut result) = (Vec::new(), None);
    if view.step == Step::Produce {
        for commit in view.start_from.iter().filter(|commit| **commit != branch.head) {
            clashes.push(match view.work.as_ref().is_some_and(|work| work.commit == *commit) {
                true => carried(Sides { own: commit.clone(), other: branch.head.clone() }),
                false => taken_in(&branch.head, commit),
            });
        }
    } else if let Some(work) = &view.work {
        assignment.change = Some(bounded(Span::of(git, work).await?.patch(git, &[]).await?));
        clashes.extend(work.base.as_ref().zip(work.merged.as_ref()).map(|(own, other)| taken_in(own, other)));
        result = Some(work.commit.as_str());
    }
    clashes.extend(task.carried.iter().rev().cloned().map(carried));
    assignment.conflicts = conflicts::describe(git, &clashes, result).await?;
    Ok(())
}

/// Past the limit, only each file's heading is kept.
fn bounded(mut patch: String) -> String {
    let rest = patch.split_off(patch.floor_char_boundary(PATCH_BYTES_MAX));
    patch.extend(rest.lines().filter(|line| line.starts_with("diff --git ")).flat_map(|line| ["\n", line]));
    patch
}
