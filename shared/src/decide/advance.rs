//! Where a task goes next: on towards its goal's branch, back to a step that it left, or to its producer.

use super::Draft;
use crate::*;

impl Draft {
    /// Moves finished work, whose locks the task has or can take, as far as it can go.
    pub(super) fn advance(&mut self, id: TaskId) {
        let task = &self.canvas.tasks[&id];
        let state = match task.work {
            _ if self.canvas.returns_for_message(task) => State::Approved,
            _ if task.reverting => State::Merging,
            _ if self.canvas.hurdle_of_task(task).is_some() => State::InReview,
            Some(_) if self.canvas.goals[&task.goal].running => State::Merging,
            _ => State::Done,
        };
        self.move_task(id, state);
    }

    /// Puts a task that let its locks go back at a step. If another task has one of them now, it waits for that.
    pub(super) fn resume(&mut self, id: TaskId, step: StateName) {
        let task = &self.canvas.tasks[&id];
        if !step.holds_locks() {
            return self.move_task(id, State::Approved);
        }
        let ends_at_once = (!self.canvas.goals[&task.goal].running || task.work.is_none())
            && !task.reverting
            && self.canvas.hurdle_of_task(task).is_none();
        match self.canvas.clash(Some(id), task.locks()).filter(|_| !ends_at_once) {
            None => self.advance(id),
            Some((holder, file)) => {
                let need = Need::new(Cause::Locks, format!("It goes on by itself once {holder} frees {file}."));
                self.move_task(id, State::NeedsYou { need, resume: step });
            }
        }
    }

    /// Puts finished work where its goal's policy now wants it: at once, or when the step that it was in has ended.
    pub(super) fn follow_policies(&mut self) {
        let mut concerned = Vec::new();
        for entry in &self.events {
            match entry.event {
                Event::LeaseEnded { subject: Subject::Task(id), .. } => concerned.push(id),
                Event::PolicySet { goal, .. } => concerned.extend(self.canvas.index.open_of(goal)),
                _ => {}
            }
        }
        for id in concerned {
            let task = &self.canvas.tasks[&id];
            if matches!(task.state, State::InReview | State::Merging) && task.trail.lease.is_none() {
                self.advance(id);
            }
        }
    }

    /// Lets the tasks go on that waited only for their locks.
    pub(super) fn resume_unlocked(&mut self) {
        if self.canvas.counts().needs_you == 0 || self.events.is_empty() {
            return;
        }
        let parked = self
            .canvas
            .tasks_in(StateName::NeedsYou)
            .filter(|task| task.state.need().is_some_and(|need| need.cause == Cause::Locks));
        for id in parked.map(|task| task.id).collect::<Vec<_>>() {
            if self.canvas.clash(Some(id), self.canvas.tasks[&id].locks()).is_none() {
                self.advance(id);
            }
        }
    }

    /// Returns a task to its producer under its first approval, for a bounded number of rounds.
    pub(super) fn send_for_fix(&mut self, id: TaskId, why: &str) {
        if self.canvas.tasks[&id].trail.attempts.rounds < limits::ROUNDS {
            return self.emit(Event::FixWanted { task: id });
        }
        let need = Need::new(Cause::Rounds, format!("Three rounds of fixes were not enough. {why}"));
        self.move_task(id, State::NeedsYou { need, resume: StateName::Approved });
    }
}
