//! Work that reaches the base without a goal's branch: own agents' commits, and whatever a person merges by hand.

use super::{Answer, Draft};
use crate::text::listed;
use crate::*;

impl Canvas {
    /// Whether the finished tasks of a goal that no worker runs have commits that can be merged now.
    pub(super) fn may_gather(&self, goal: &Goal) -> Result<(), Refusal> {
        let id = goal.id;
        if self.loose_tasks(goal).next().is_none() && self.all_on_base(goal).is_none() {
            return Err(Refusal::conflict(format!(
                "{id} has no commit to merge. Hand it to the workers with `tandem run {id}`, or close it."
            )));
        }
        let built_on = self.loose_tasks(goal).flat_map(|task| &task.spec.depends_on).map(|id| &self.tasks[id]);
        let mut elsewhere = built_on.filter(|task| task.goal != id && task.is_loose());
        match elsewhere.find(|task| self.goals[&task.goal].is_open() && !self.builds_on(&self.goals[&task.goal], id)) {
            Some(task) => Err(Refusal::conflict(format!(
                "{id} builds on {}, which is not merged. Merge {} first.",
                task.id, task.goal
            ))),
            None => Ok(()),
        }
    }

    /// Two goals that build on each other cannot both wait.
    fn builds_on(&self, goal: &Goal, other: GoalId) -> bool {
        let mut built_on = self.loose_tasks(goal).flat_map(|task| &task.spec.depends_on).map(|id| &self.tasks[id]);
        built_on.any(|task| task.goal == other && task.is_loose())
    }
}

impl Draft {
    pub(super) fn find_on_base(&mut self, subject: Subject, work: String, landing: Landing) -> Answer {
        if self.canvas.awaited_on_base(self.canvas.goal_of(subject)?).contains(&(subject, work)) {
            self.emit(Event::FoundOnBase { subject, commit: landing.commit, branch: landing.branch });
        }
        Ok(Reply::Done)
    }

    /// Merge, for a goal whose work is all on the base already.
    pub(super) fn end_as_merged(&mut self, id: GoalId, Landing { commit, branch }: Landing) -> Answer {
        self.receipt(id.into(), None, Fact::Merged { commit: commit.clone(), branch });
        self.deliver(id, Some(Delivery::Landed { commit }));
        self.end_goal(id, GoalState::Merged).map(|_| Reply::Done)
    }

    /// A delivery has landed. It holds the loose tasks, unless one was finished since and so called it off.
    pub(super) fn land_loose_tasks(&mut self, goal: &Goal, commit: &str, branch: &str) {
        for (task, work) in self.canvas.loose_work(goal) {
            if matches!(goal.delivery, Some(Delivery::Prepared { .. } | Delivery::Published { .. })) {
                self.emit(Event::FoundOnBase { subject: task.into(), commit: commit.into(), branch: branch.into() });
            } else {
                let text = format!(
                    "{} changed after it was delivered. If {branch} lacks this task, run `git merge {}`.",
                    goal.id, work.commit
                );
                self.residual(task, text);
            }
        }
    }

    pub(super) fn name_foundation(&mut self, id: TaskId, commits: &[String]) -> Result<(), Refusal> {
        let short = listed(commits.iter().map(|commit| commit.get(..8).unwrap_or(commit)));
        let text = format!("The work was built on {short}, which is no part of {id} and is not merged with it.");
        if !self.task(id)?.trail.residuals.iter().any(|residual| *residual.text == *text) {
            self.residual(id, text);
        }
        Ok(())
    }

    pub(super) fn name_kept_worktree(&mut self, id: TaskId, path: &str) -> Result<(), Refusal> {
        let text = format!(
            "Its worktree is kept, because it holds work that was not handed in: {path}. \
             `git worktree remove --force` discards that."
        );
        if !self.task(id)?.trail.notes.iter().any(|note| *note.text == *text) {
            self.note(id, NoteKind::Progress, text);
        }
        Ok(())
    }
}
