//! Goals that recur. The server says when one is due; the rules say whether it may start, and how its last run went.

use std::sync::Arc;

use super::goal::{checked_brief, title_from};
use super::{Answer, Draft};
use crate::*;

impl Canvas {
    /// Whether a run would start if one were due.
    pub fn awaits_next_run(&self, schedule: &Schedule) -> bool {
        let can_run = self.has_repository() && !schedule.was_redacted();
        can_run && schedule.paused.is_none() && self.run_in_the_way(schedule).is_none()
    }

    /// Its open goal, unless that has failed and holds nothing that anyone would miss.
    pub fn run_in_the_way(&self, schedule: &Schedule) -> Option<GoalId> {
        let goal = &self.goals[&schedule.open_run()?.goal];
        let is_idle = |trail: &Trail| trail.lease.is_none() && trail.messages.is_empty() && trail.decisions.is_empty();
        let is_empty = |task: &Arc<Task>| {
            let is_a_persons = task.approval.as_ref().is_some_and(|approval| approval.by.rights.decides());
            let is_question = task.state.need().is_some_and(|need| need.cause == Cause::Question);
            let is_wanted = matches!(task.state, State::Proposed | State::Done) || is_a_persons || is_question;
            task.work.is_none() && !is_wanted && is_idle(&task.trail)
        };
        let is_spent = self.has_failed(goal) && is_idle(&goal.trail) && self.tasks_of(goal.id).all(is_empty);
        (!is_spent).then_some(goal.id)
    }

    /// It or a task of it waits for a person because something went wrong. A refused merge is no fault of the run.
    fn has_failed(&self, goal: &Goal) -> bool {
        let counts = self.counts_of(goal.id);
        let is_failure = |need: &Need| match need.cause {
            Cause::Failures | Cause::Expiries | Cause::Rounds | Cause::RedBase => true,
            Cause::Refused => counts.done == 0,
            _ => false,
        };
        goal.need.as_ref().is_some_and(is_failure)
            || counts.needs_you > 0 && self.open_tasks_of(goal.id).any(|task| task.state.need().is_some_and(is_failure))
    }

    /// A model found nothing to do, and no person waits to hear what came of their words.
    fn may_end_quietly(&self, goal: &Goal) -> bool {
        let has_words = |trail: &Trail| {
            !trail.messages.is_empty() || trail.decisions.iter().any(|decision| !decision.reason.is_blank())
        };
        self.has_nothing_to_do(goal)
            && !self.why_nothing_to_do(goal).is_empty()
            && !self.trails_of(goal).any(|(_, trail)| has_words(trail))
    }
}

impl Draft {
    pub(super) fn add_schedule(&mut self, terms: ScheduleTerms) -> Answer {
        self.canvas.may_run()?;
        limits::given("intent", &terms.brief.intent, limits::TEXT_BYTES)?;
        let title = Some(terms.title).filter(|title| !title.is_blank());
        let title = title.unwrap_or_else(|| title_from(&terms.brief.intent, false));
        limits::fits("title", &title, limits::TITLE_BYTES)?;
        let brief = checked_brief(terms.brief)?;
        let policy = terms.policy.unwrap_or_else(|| Policy::of_new_goal(&self.canvas.settings, true));
        let policy = self.checked_policy(None, policy)?;
        if let Some(parent) = policy.after {
            return Err(Refusal::invalid(format!(
                "A schedule outlives {parent}, so its goals cannot build on that. Give a base branch, or none."
            )));
        }
        let is_same = |old: &ScheduleTerms| old.cron == terms.cron && old.zone == terms.zone && old.brief == brief;
        if let Some(twin) = self.canvas.schedules.values().find(|old| is_same(&old.terms)) {
            return Err(Refusal::conflict(format!("{} does that already. To change it, remove it first.", twin.id)));
        }
        if self.canvas.schedules.len() >= limits::SCHEDULES {
            return Err(Refusal::too_large(format!(
                "A canvas has at most {} schedules. Remove one.",
                limits::SCHEDULES
            )));
        }
        let schedule = ScheduleId(self.canvas.issued.schedules + 1);
        let terms = ScheduleTerms { cron: terms.cron, zone: terms.zone, title, brief, policy: Some(policy) };
        self.emit(Event::ScheduleAdded { schedule, terms: Box::new(terms) });
        Ok(Reply::Scheduled { schedule })
    }

    pub(super) fn steer_schedule(&mut self, id: ScheduleId, action: ScheduleAction) -> Answer {
        let missing = || Refusal::not_found(format!("There is no {id} in this canvas. List the schedules to find it."));
        let schedule = self.canvas.schedules.get(&id).cloned().ok_or_else(missing)?;
        match action {
            ScheduleAction::Pause if schedule.paused == Some(SchedulePause::Person) => {}
            ScheduleAction::Pause => self.change_schedule(id, ScheduleChange::Paused(SchedulePause::Person)),
            ScheduleAction::Resume if schedule.paused.is_none() => {}
            ScheduleAction::Resume => self.change_schedule(id, ScheduleChange::Resumed),
            ScheduleAction::Remove => self.change_schedule(id, ScheduleChange::Removed),
            ScheduleAction::Run => return self.start_run(&schedule),
        }
        Ok(Reply::Done)
    }

    /// `since` is what the server counted from, so that one due time starts one run however often it is told.
    pub(super) fn run_when_due(&mut self, id: ScheduleId, since: Timestamp) -> Answer {
        match self.canvas.schedules.get(&id).cloned() {
            Some(schedule) if schedule.since == since && self.canvas.awaits_next_run(&schedule) => {
                self.start_run(&schedule)
            }
            _ => Ok(Reply::Done),
        }
    }

    fn start_run(&mut self, schedule: &Schedule) -> Answer {
        self.canvas.may_run()?;
        if schedule.was_redacted() {
            return Err(Refusal::conflict(format!(
                "The brief of {} was redacted. Remove it and add it again.",
                schedule.id
            )));
        }
        if let Some(open) = self.canvas.run_in_the_way(schedule) {
            return Err(Refusal::conflict(format!(
                "{open}, the last run of {}, is still open. Merge or close it first.",
                schedule.id
            )));
        }
        if let Some(failed) = schedule.open_run() {
            self.end_goal(failed.goal, GoalState::Closed)?;
            self.change_schedule(schedule.id, ScheduleChange::RunDropped);
        }
        let (goal, ScheduleTerms { title, brief, policy, .. }) = (self.next_goal(), schedule.terms.clone());
        let policy = policy.unwrap_or_default();
        self.emit(Event::GoalCreated { goal, title, brief, policy, governed: true, job: false, source: None });
        self.emit(Event::GoalRun { goal });
        self.emit(Event::PlanWanted { goal });
        self.change_schedule(schedule.id, ScheduleChange::RunStarted(goal));
        Ok(Reply::Planned { goal, tasks: Vec::new(), warnings: Vec::new() })
    }

    /// Follows each open run to its failure or its end. Tandem does that, whoever's command led to it.
    pub(super) fn follow_schedules(&mut self) {
        if self.events.is_empty() || self.canvas.schedules.is_empty() {
            return;
        }
        let sender = std::mem::replace(&mut self.actor, Arc::new(Actor::server()));
        for schedule in self.canvas.schedules.clone().values() {
            if let Some(run) = schedule.open_run() {
                self.follow_run(schedule, run);
            }
        }
        self.actor = sender;
    }

    fn follow_run(&mut self, schedule: &Schedule, run: ScheduledRun) {
        let (id, goal) = (schedule.id, self.canvas.goals[&run.goal].clone());
        match goal.state {
            GoalState::Merged => self.change_schedule(id, ScheduleChange::RunMerged),
            GoalState::Closed | GoalState::Cancelled => self.change_schedule(id, ScheduleChange::RunDropped),
            GoalState::Open if self.canvas.may_end_quietly(&goal) => {
                if self.end_goal(goal.id, GoalState::Closed).is_ok() {
                    self.change_schedule(id, ScheduleChange::RunHadNothingToDo);
                }
            }
            GoalState::Open if !run.failed && self.canvas.has_failed(&goal) => {
                self.change_schedule(id, ScheduleChange::RunFailed);
                if self.canvas.schedules[&id].failures >= limits::FAILED_RUNS && schedule.paused.is_none() {
                    self.change_schedule(id, ScheduleChange::Paused(SchedulePause::Failures));
                }
            }
            GoalState::Open => {}
        }
    }

    fn change_schedule(&mut self, schedule: ScheduleId, change: ScheduleChange) {
        self.emit(Event::ScheduleChanged { schedule, change });
    }
}
