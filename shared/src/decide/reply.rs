//! A person's words to a whole goal: about the plan that waits, or about the finished work.

use super::draft::unchanged;
use super::{Answer, Draft};
use crate::*;

impl Canvas {
    pub(super) fn may_send_back(&self, goal: &Goal) -> Result<(), Refusal> {
        let (id, counts) = (goal.id, self.counts_of(goal.id));
        if counts.proposed > 0 || counts.open() == 0 || goal.is_being_revised() {
            return Ok(());
        }
        Err(Refusal::conflict(format!(
            "{id} is still being worked on. Steer it with `tandem tell {id} …`, or send back one of its tasks."
        )))
    }
}

impl Draft {
    pub(super) fn send_goal_back(&mut self, ruling: &Ruling) -> Answer {
        let goal = self.open_goal(ruling.id)?;
        self.canvas.may_send_back(&goal)?;
        if let Some(task) = self.whole_job(&goal) {
            unchanged(ruling.id, ruling.shown.as_deref(), &goal.digest())?;
            self.halt_for_words(&goal);
            return self.send_back(&Ruling { reason: ruling.reason.clone(), ..Ruling::on(task) });
        }
        self.rule(ruling, DecisionKind::SentBack)?;
        let words = &ruling.reason;
        if goal.running {
            self.return_to_planner(&goal, words);
        } else if self.canvas.counts_of(goal.id).proposed > 0 {
            self.return_to_proposers(goal.id, words);
        } else {
            self.halt_for_words(&goal);
            self.add_task_of(goal.id, words);
        }
        Ok(Reply::Done)
    }

    /// Takes a message to a goal for the reply to its plan, if that waits and has a planner to revise it. One that
    /// is still at work hears the message itself.
    pub(super) fn reply_to_plan(&mut self, id: GoalId, words: &Text) -> bool {
        let goal = self.canvas.goals[&id].clone();
        let has_planner = self.canvas.lease_on(id).is_some_and(|lease| lease.grant.step == Step::Plan);
        let is_reply = goal.governed && goal.need.is_none() && !has_planner && self.canvas.counts_of(id).proposed > 0;
        if is_reply {
            self.return_to_planner(&goal, words);
        }
        is_reply
    }

    /// The one task of a finished goal that nobody planned. Its producer can take the words as they are.
    fn whole_job(&self, goal: &Goal) -> Option<TaskId> {
        let counts = self.canvas.counts_of(goal.id);
        let is_one_job = !goal.governed && goal.plan_wanted.is_none() && counts.open() == 0 && counts.done == 1;
        is_one_job.then(|| self.canvas.tasks_of_in(goal.id, StateName::Done).next())?.map(|task| task.id)
    }

    fn return_to_planner(&mut self, goal: &Goal, words: &Text) {
        self.halt_for_words(goal);
        self.emit(Event::PlanWanted { goal: goal.id });
        self.emit(Event::PlanReturned { goal: goal.id, words: words.clone() });
    }

    /// A person's own agent hears of a rejection, and may amend the task to propose it again.
    fn return_to_proposers(&mut self, goal: GoalId, words: &Text) {
        self.emit(Event::PlanReturned { goal, words: words.clone() });
        let proposed = self.canvas.tasks_of_in(goal, StateName::Proposed);
        proposed.cloned().collect::<Vec<_>>().iter().for_each(|task| self.turn_down(task, words));
    }

    /// Stops what would judge or deliver the goal as it is. A red base still needs its own ruling.
    fn halt_for_words(&mut self, goal: &Goal) {
        if self.canvas.lease_on(goal.id).is_some_and(|lease| !matches!(lease.grant.step, Step::Plan | Step::Trial)) {
            self.revoke(goal.id.into(), "A person sent it back.");
        }
        if goal.is_being_delivered() {
            self.deliver(goal.id, None);
        }
        if goal.need.is_some() && !goal.has_red_base() {
            self.emit(Event::GoalRetried { goal: goal.id });
        }
    }

    /// With no planner to call, the words are the task.
    fn add_task_of(&mut self, goal: GoalId, words: &Text) {
        let spec = Spec {
            title: text::excerpt(words.trim().lines().next().unwrap_or_default(), 100).into(),
            done_when: format!("What {goal} was sent back for, as quoted in this task, is put right.").into(),
            body: words.clone(),
            ..Spec::default()
        };
        let task = self.add_lone_task(goal, spec, None);
        self.pass_gate(task);
    }
}
