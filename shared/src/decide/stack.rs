//! Putting a goal after another, and keeping it there.

use super::Draft;
use crate::*;

impl Canvas {
    /// Settles what a policy builds on. `goal` has the policy that it replaces.
    pub(super) fn with_checked_parent(&self, goal: Option<&Goal>, mut policy: Policy) -> Result<Policy, Refusal> {
        let (base, after) = goal.map_or((None, None), |goal| (goal.policy.base.as_ref(), goal.policy.after));
        if policy.base.is_some() && policy.after.is_some() {
            match (policy.base.as_ref() == base, policy.after == after) {
                (true, false) => policy.base = None,
                (false, true) => policy.after = None,
                _ => {
                    return Err(Refusal::invalid(
                        "A goal that comes after another goes to that one's base. Give a base or a goal, not both.",
                    ));
                }
            }
        }
        if let Some(parent) = policy.base.as_deref().and_then(|name| self.goal_of_branch(name)) {
            (policy.base, policy.after) = (None, Some(parent));
        }
        if let Some(parent) = policy.after.filter(|_| policy.after != after) {
            self.may_come_after(goal, self.goal(parent)?)?;
        }
        Ok(policy)
    }

    fn may_come_after(&self, goal: Option<&Goal>, parent: &Goal) -> Result<(), Refusal> {
        if parent.was_dropped() {
            return Err(Refusal::conflict(format!(
                "{} was {} without a merge, so nothing can come after it. Name another goal, or none.",
                parent.id,
                json_name(&parent.state)
            )));
        }
        let Some(goal) = goal else { return Ok(()) };
        let is_in_its_stack = |other: &Goal| other.id == goal.id || self.is_above(other, goal.id);
        if is_in_its_stack(parent) {
            let why =
                if parent.id == goal.id { "itself".into() } else { format!("{}, which comes after it", parent.id) };
            return Err(Refusal::invalid(format!("{} cannot come after {why}. Name another goal.", goal.id)));
        }
        let beneath = [parent].into_iter().chain(self.goals_beneath(parent));
        for task in beneath.flat_map(|goal| self.open_tasks_of(goal.id)) {
            let is_above = |id: &&TaskId| self.goal_of((**id).into()).is_ok_and(|other| is_in_its_stack(other));
            if let Some(dependency) = task.spec.depends_on.iter().find(is_above) {
                return Err(Refusal::invalid(format!(
                    "{} of {} depends on {dependency}, so each goal would wait for the other. Remove that link first.",
                    task.id, task.goal
                )));
            }
        }
        Ok(())
    }

    fn is_above(&self, goal: &Goal, other: GoalId) -> bool {
        self.goals_beneath(goal).any(|beneath| beneath.id == other)
    }

    /// Refuses a dependency on a goal that itself waits for this one.
    pub(super) fn may_depend_on(&self, goal: GoalId, dependencies: &[TaskId]) -> Result<(), Refusal> {
        for id in dependencies {
            if let Some(other) = self.goal_of((*id).into()).ok().filter(|other| self.is_above(other, goal)) {
                return Err(Refusal::invalid(format!(
                    "`depends_on` names {id}, but {} comes after {goal}, so each would wait for the other. Leave it out.",
                    other.id
                )));
            }
        }
        Ok(())
    }

    pub(super) fn may_merge_in_turn(&self, goal: &Goal) -> Result<(), Refusal> {
        let Some(parent) = self.parent_of(goal).filter(|_| self.stack_wait(goal).is_some()) else { return Ok(()) };
        let (id, after) = (goal.id, parent.id);
        Err(Refusal::conflict(match &parent.delivery {
            _ if parent.was_dropped() => orphaned(self, goal, parent),
            Some(Delivery::Published { .. }) => {
                format!("{id} builds on {after}, which is pushed and not merged yet. Have that merged first.")
            }
            _ => format!("{id} builds on {after}, which is not merged yet. Run `tandem merge {after}` first."),
        }))
    }
}

fn orphaned(canvas: &Canvas, goal: &Goal, parent: &Goal) -> String {
    let (id, after) = (goal.id, parent.id);
    let way = match canvas.goals_beneath(parent).find(|goal| !goal.was_dropped()) {
        Some(beneath) => format!("--after {}", beneath.id),
        None => format!("--base {}", canvas.base_given_to(goal).map_or("BRANCH", String::as_str)),
    };
    format!(
        "{id} builds on {after}, which was {} without a merge. To go on without the work of {after}, edit what it \
         builds on, or run `tandem run {id} {way}`. Otherwise cancel it.",
        json_name(&parent.state)
    )
}

impl Draft {
    /// The goal was given another parent, or none.
    pub(super) fn change_parent(&mut self, goal: &Goal) {
        self.stop_delivery(goal.id, "The goal was moved.");
        if goal.need.as_ref().is_some_and(|need| need.cause == Cause::Refused) {
            self.emit(Event::GoalRetried { goal: goal.id });
        }
    }

    pub(super) fn start_branch(&mut self, goal: &Goal, base: String, commit: String) {
        if let Some(mut footing) = self.canvas.footing_for(goal) {
            // The parent may have moved on while the server looked.
            if self.canvas.unmerged_footing(goal).is_some() {
                footing.head.clone_from(&commit);
            }
            self.emit(Event::Stacked { goal: goal.id, footing: Some(footing), base: base.clone() });
        }
        self.emit(Event::BranchStarted { goal: goal.id, base, commit });
    }

    /// Sets each stacked goal to follow what this command did to its parent. The server then moves its branch.
    pub(super) fn restack(&mut self) {
        let may_matter = |entry: &Entry| match &entry.event {
            Event::GoalEnded { .. }
            | Event::PolicySet { .. }
            | Event::GoalRetried { .. }
            | Event::FoundOnBase { .. } => true,
            event => event.subject().and_then(|it| self.canvas.goal_of(it).ok()).is_some_and(|it| it.branch.is_some()),
        };
        if !self.events.iter().any(may_matter) {
            return;
        }
        let stacked = self.canvas.active_goals().filter(|goal| goal.policy.after.is_some() || goal.footing.is_some());
        for goal in stacked.cloned().collect::<Vec<_>>() {
            match self.canvas.parent_of(&goal) {
                Some(parent) if parent.was_dropped() && goal.need.is_none() => {
                    let why = orphaned(&self.canvas, &goal, parent);
                    self.need_person(goal.id.into(), Cause::Refused, why);
                }
                Some(parent) if parent.is_open() && parent.moving || self.canvas.awaited_by(&goal).is_some() => {}
                _ => self.follow_parent(&goal),
            }
        }
    }

    fn follow_parent(&mut self, goal: &Goal) {
        let Some(branch) = goal.branch.as_ref().filter(|_| !goal.follows_base()) else { return };
        let footing = self.canvas.footing_for(goal);
        let parents = self.canvas.parent_of(goal).and_then(|parent| self.canvas.base_given_to(parent));
        let base = parents.or(goal.policy.base.as_ref()).unwrap_or(&branch.base).clone();
        let is_same_parent = footing.as_ref().map(|it| it.goal) == goal.footing.as_ref().map(|it| it.goal);
        // One conflict at a time: the next move would meet the same one again.
        if footing == goal.footing && base == branch.base || is_same_parent && self.canvas.is_resolving(goal) {
            return;
        }
        self.begin_move(goal, Event::Stacked { goal: goal.id, footing, base });
    }
}
