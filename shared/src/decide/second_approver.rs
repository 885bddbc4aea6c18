//! The setting `second_approver`: nobody approves what they or their agents wrote.

use serde_json::Value;

use super::Draft;
use crate::*;

/// How long one owner's wish to switch it off waits for another's.
const SWITCH_OFF_SECONDS: u64 = 86_400;

impl Canvas {
    /// The gate that is in force. An automatic one is no second person, and the proposer may have chosen it.
    pub fn gate_of(&self, goal: &Goal) -> Gate {
        if self.settings.second_approver { Gate::Human } else { goal.policy.gate }
    }
}

impl Task {
    fn writers(&self) -> impl Iterator<Item = &Actor> {
        [&self.proposed_by].into_iter().chain(&self.edited_by).map(|writer| &**writer)
    }
}

impl Draft {
    pub(super) fn may_approve(&self, task: &Task) -> Result<(), Refusal> {
        if !self.canvas.settings.second_approver || !task.writers().any(|writer| writer.is_same_person(&self.actor)) {
            return Ok(());
        }
        let mut people: Vec<&str> = task.writers().filter_map(Actor::whose).collect();
        people.sort_unstable();
        people.dedup();
        let has_edited = !task.proposed_by.is_same_person(&self.actor);
        let (did, or_else) = match has_edited {
            true => ("edited", " Or take the edit back, and reject the task with what should change."),
            false => ("proposed", ""),
        };
        Err(Refusal::forbidden(format!(
            "You or an agent of yours {did} {}, and this canvas needs a second approver. Any owner or member but {} \
             can approve it.{or_else}",
            task.id,
            text::listed(people)
        )))
    }

    /// For a person, whose own tasks are otherwise approved as they are written.
    pub(super) fn awaiting_second_approver(&self, ids: &[TaskId]) -> Option<String> {
        if !self.canvas.settings.second_approver || !self.actor.rights.decides() {
            return None;
        }
        let waiting = text::listed(ids.iter().filter(|id| self.canvas.tasks[id].state == State::Proposed));
        (!waiting.is_empty())
            .then(|| format!("This canvas needs a second approver, so someone else has to approve {waiting}."))
    }

    /// Otherwise a person could have anything approved, and then write what they meant.
    pub(super) fn return_to_gate(&mut self, id: TaskId) {
        if self.canvas.settings.second_approver && self.canvas.tasks[&id].approval.is_some() {
            self.revoke(id.into(), &format!("It was amended by {}.", self.actor.name));
            self.move_task(id, State::Proposed);
        }
    }

    /// Lets a change of settings through, unless it would switch the rule off on one person's word.
    pub(super) fn keep_second_approver(&mut self, key: &str, value: &Value) -> Result<(), Refusal> {
        let settings = &self.canvas.settings;
        let switches_off = settings.second_approver && settings.with(key, value).is_ok_and(|new| !new.second_approver);
        let is_seconded = self.canvas.switch_off_asked.as_ref().is_some_and(|(first, at)| {
            !first.is_same_person(&self.actor) && self.now.seconds_since(*at) <= SWITCH_OFF_SECONDS
        });
        if !switches_off || is_seconded {
            return Ok(());
        }
        self.emit(Event::SwitchOffAsked);
        let how = "Switching `second_approver` off takes two people, so nothing was changed. Your request is on the \
            record, and it goes off once another owner switches it off within a day.";
        self.refuse_keeping(Refusal::forbidden(how)).map(drop)
    }
}
