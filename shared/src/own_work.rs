//! Where the work of people's own agents stands: whether it was checked, and whether it has reached the base.

use crate::*;

impl Task {
    /// Its own agent's commit has yet to pass the task's check.
    pub(crate) fn owes_own_check(&self) -> bool {
        let is_cleared = |hurdle: &Hurdle| matches!(hurdle, Hurdle::Check | Hurdle::GreenChecks);
        self.own_check.is_some() && self.approved_check().is_some() && !self.trail.cleared.iter().any(is_cleared)
    }

    /// That check runs, or is the next thing to happen.
    pub fn awaits_own_check(&self) -> bool {
        self.state == State::InReview && self.owes_own_check()
    }

    /// It is done with a commit that is neither on its goal's branch nor known to be on the base.
    pub(crate) fn is_loose(&self) -> bool {
        self.state == State::Done && self.work.is_some() && self.landed.is_none()
    }

    /// What to build on in order to have its unmerged work.
    pub fn own_commit(&self) -> Option<&String> {
        let work = self.work.as_ref()?;
        Some(self.landed.as_ref().map_or(&work.commit, |landed| &landed.commit))
    }

    /// How the check of its own agent's last completion went, with the output. Nothing until it has passed or failed.
    pub fn check_report(&self) -> Option<Text> {
        if let Some(need) = self.state.need() {
            return Some(need.detail.clone());
        }
        let (completed, command) = (self.own_check.as_ref()?.lease.id, self.approved_check()?);
        let since = || self.trail.missions.iter().rev().take_while(|mission| mission.lease != completed);
        if since().next().is_some_and(|mission| mission.ending == Ending::Blocked) {
            return self.trail.notes.iter().rfind(|note| note.kind == NoteKind::Fix).map(|note| note.text.clone());
        }
        let ended = since().find(|mission| (mission.step, mission.ending) == (Step::Check, Ending::Finished));
        // Its mission goes on to try it as a proof, which takes three more runs.
        let lease = self.trail.lease.filter(|_| self.awaits_own_check()).or(ended.map(|mission| mission.lease))?;
        self.trail.receipts.iter().rev().find_map(|receipt| match &receipt.fact {
            Fact::Check(run) if receipt.lease == Some(lease) && run.command == *command && run.passed() => {
                let text = format!("The check \"{}\" passed ({}).\n\n{}", command.excerpt(200), receipt.id, run.output);
                Some(text.trim_end().into())
            }
            _ => None,
        })
    }
}

impl Goal {
    /// Where its branch, as it is now, was found though Tandem did not deliver it.
    fn merged_by_hand(&self) -> Option<&Landing> {
        self.found_on_base.as_ref().filter(|found| self.branch.as_ref().is_some_and(|it| it.head == found.commit))
    }
}

impl Canvas {
    /// An own agent's completion is with its check, or on the way from that to its goal's branch, and can go on.
    pub fn is_being_checked(&self, task: &Task) -> bool {
        let goal = &self.goals[&task.goal];
        let is_merging = task.state == State::Merging && task.own_check.is_some() && !task.reverting;
        let is_stuck = goal.holds_back(Step::Check)
            || self.awaited_by(goal).is_some()
            || self.awaited_turn(task).is_some()
            || goal.need.is_some() && (goal.branch.is_none() || goal.moving);
        (task.awaits_own_check() || is_merging) && !(goal.running && is_stuck)
    }

    /// The done tasks whose commits Merge would gather, in a goal that no worker runs.
    pub fn loose_tasks(&self, goal: &Goal) -> impl Iterator<Item = &Task> {
        let is_own = !goal.running;
        self.index.loose_of(goal.id).take_while(move |_| is_own).map(|id| &*self.tasks[&id])
    }

    /// Their work, in the order in which it was first handed in, so that each follows what it built on.
    pub(crate) fn loose_work(&self, goal: &Goal) -> Vec<(TaskId, Work)> {
        let mut tasks: Vec<&Task> = self.loose_tasks(goal).collect();
        tasks.sort_by_key(|task| task.trail.producers().next().map(|mission| mission.until));
        tasks.into_iter().filter_map(|task| Some((task.id, task.work.as_deref()?.clone()))).collect()
    }

    /// The commits of a goal that someone may bring into the base without Tandem.
    pub fn awaited_on_base(&self, goal: &Goal) -> Vec<(Subject, String)> {
        if !goal.is_open() || goal.delivery.is_some() {
            return Vec::new();
        }
        let is_ready = goal.running
            && self.counts_of(goal.id).open() == 0
            && goal.merged_by_hand().is_none()
            && self.may_merge(goal).is_ok();
        let head = goal.branch.as_ref().filter(|_| is_ready).map(|branch| (goal.id.into(), branch.head.clone()));
        let loose =
            self.loose_tasks(goal).filter_map(|task| Some((task.id.into(), task.work.as_ref()?.commit.clone())));
        head.into_iter().chain(loose).collect()
    }

    /// Where the last of a goal's work was found, if all of it is on the base already.
    pub(crate) fn all_on_base(&self, goal: &Goal) -> Option<Landing> {
        if goal.running {
            return goal.merged_by_hand().cloned();
        }
        let landed = self.tasks_of(goal.id).filter(|task| task.state == State::Done && task.landed.is_some());
        self.loose_tasks(goal)
            .next()
            .is_none()
            .then(|| landed.max_by_key(|task| task.since)?.landed.as_deref().cloned())?
    }

    /// Nothing is left to do or to merge. The goal stays open, so that a send-back or a new task revives it.
    pub fn is_settled(&self, goal: &Goal) -> bool {
        let counts = self.counts_of(goal.id);
        let is_quiet = goal.is_open()
            && counts.open() == 0
            && counts.done + counts.cancelled > 0
            && goal.need.is_none()
            && goal.plan_wanted.is_none()
            && goal.delivery.is_none()
            && goal.trail.open_findings().next().is_none();
        is_quiet
            && match goal.running {
                true => goal.merged_by_hand().is_some() && self.may_merge(goal).is_ok(),
                false => self.loose_tasks(goal).next().is_none(),
            }
    }

    /// Whether another goal, or a task of one, waits until this one is merged.
    pub(crate) fn is_merge_awaited(&self, goal: &Goal) -> bool {
        self.children_of(goal.id).next().is_some() || self.waiters.building_on(goal.id).next().is_some()
    }
}
