//! Makes a timeline by applying a goal's events again, and noting between each two what ran and what waited.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Activity, STRETCHES_MAX, Stretch, TimedMission, Timeline, TimelineRow, duration};
use crate::*;

const TASKS_MAX: usize = 2_000;
/// Tasks of other goals, which can hold a lock or be waited for.
const OTHER_TASKS_MAX: usize = 500;
const SLOTS_MAX: usize = 24;

pub struct TimelineReplay {
    goal: GoalId,
    subjects: Vec<Subject>,
    /// The goal and its tasks as they were at the moment that was reached.
    then: Canvas,
    /// From the goal's start to that moment.
    period: Option<(Timestamp, Timestamp)>,
    whole: Vec<Stretch>,
    /// What a slot that never held a mission would show.
    waits: Vec<Stretch>,
    slots: Vec<SlotRow>,
    missions_without_row: usize,
    notes: Vec<String>,
}

/// As a worker does with its folders, each mission takes the first of its holder's that is free.
struct SlotRow {
    holder: Arc<Actor>,
    mission: Option<TimedMission>,
    stretches: Vec<Stretch>,
}

impl TimelineReplay {
    pub fn of(canvas: &Canvas, goal: &Goal) -> Self {
        let has_run = |task: &&Arc<Task>| task.trail.lease.is_some() || !task.trail.missions.is_empty();
        let never_run = canvas.tasks_of(goal.id).filter(|task| !has_run(task));
        let own: Vec<_> = canvas.tasks_of(goal.id).filter(has_run).chain(never_run).take(TASKS_MAX).collect();
        let all = canvas.tasks_of(goal.id).count();
        let cut = (all > own.len()).then(|| format!("Only {TASKS_MAX} of its {all} tasks are counted."));

        let dependencies = own.iter().flat_map(|task| &task.spec.depends_on).filter_map(|id| canvas.tasks.get(id));
        let held = [StateName::Claimed, StateName::InReview, StateName::Merging, StateName::NeedsYou];
        let finished = canvas.recently_finished().take_while(|task| task.since >= goal.created_at);
        let holders = held.into_iter().flat_map(|state| canvas.tasks_in(state)).chain(finished).filter(|task| {
            let began = task.trail.missions.first().map_or(task.since, |mission| mission.since);
            task.locks().next().is_some() && has_run(task) && goal.ended_at.is_none_or(|end| began < end)
        });
        let others = dependencies.chain(holders).filter(|task| task.goal != goal.id).take(OTHER_TASKS_MAX);
        let tasks: BTreeSet<TaskId> = own.iter().copied().chain(others).map(|task| task.id).collect();
        let mut then = Canvas { settings: canvas.settings.clone(), ..Canvas::default() };
        for id in tasks.iter().map(|id| canvas.tasks[id].goal).chain([goal.id]) {
            then.goals.insert(id, canvas.goals[&id].clone());
        }
        Self {
            goal: goal.id,
            subjects: tasks.into_iter().map(Subject::from).chain([goal.id.into()]).collect(),
            then,
            period: None,
            whole: Vec::new(),
            waits: Vec::new(),
            slots: Vec::new(),
            missions_without_row: 0,
            notes: cut.into_iter().collect(),
        }
    }

    /// Those whose events it is to be given, in order.
    pub fn subjects(&self) -> &[Subject] {
        &self.subjects
    }

    pub fn take(&mut self, entry: &Entry) {
        let is_own = match &entry.event {
            Event::TaskProposed { goal, .. } => *goal == self.goal,
            event => event.subject().is_some_and(|subject| self.is_own(subject)),
        };
        self.pass_time(entry.at, is_own);
        match &entry.event {
            Event::GoalCreated { .. } if is_own => self.period = Some((entry.at, entry.at)),
            Event::Claimed { lease } if is_own => self.seat(lease, &entry.actor),
            _ => {}
        }
        apply(&mut self.then, entry);
        for slot in &mut self.slots {
            slot.mission.take_if(|mission| !self.then.leases.contains_key(&mission.lease));
        }
    }

    /// `now` is nothing where it was not given all the events.
    pub fn finish(mut self, now: Option<Timestamp>) -> Timeline {
        match now {
            Some(now) => self.pass_time(now, false),
            None => self.notes.push("Its record is too long to read whole, so what came later is left out.".into()),
        }
        let (since, until) = self.period.unwrap_or_default();
        let end = match self.then.goals.get(&self.goal) {
            _ if now.is_none() => "the last event that was read",
            Some(goal) if goal.is_open() && !self.then.is_settled(goal) => "now",
            _ => "its end",
        };
        self.notes.insert(0, format!("{} from its start to {end}.", duration(until.0.abs_diff(since.0))));
        if self.missions_without_row > 0 {
            let missions = self.missions_without_row;
            self.notes.push(format!("Only {SLOTS_MAX} slots are shown. Missions in the others: {missions}."));
        }
        if self.slots.iter().map(|slot| &slot.stretches).chain([&self.whole]).any(|row| row.len() > STRETCHES_MAX) {
            self.notes.push("A long row shows what took the most of each part. Its totals are exact.".into());
        }
        let names: Vec<String> = (0..self.slots.len()).map(|place| self.name_of_slot(place)).collect();
        let slots = names.into_iter().zip(self.slots).map(|(name, slot)| TimelineRow::new(name, slot.stretches));
        let rows = [TimelineRow::new("The goal".into(), self.whole)].into_iter().chain(slots).collect();
        Timeline { goal: self.goal, since, until, notes: self.notes, rows }
    }

    fn is_own(&self, subject: Subject) -> bool {
        self.then.goal_of(subject).is_ok_and(|goal| goal.id == self.goal)
    }

    /// A goal with nothing left to do stays open, and only an event of its own says that its time went on.
    fn pass_time(&mut self, to: Timestamp, is_own: bool) {
        // A clock that was set back adds nothing until it has caught up.
        let Some((since, at)) = self.period.filter(|&(_, at)| at < to) else { return };
        let goal = &self.then.goals[&self.goal];
        if !goal.is_open() || !is_own && self.then.is_settled(goal) {
            return;
        }
        let (ms, wait) = (to.0.abs_diff(at.0), self.then.wait_of_goal(goal));
        let grants = self.then.leases.values().map(|lease| &lease.grant);
        let running = grants.filter(|grant| self.is_own(grant.subject)).map(|grant| Activity::of_step(grant.step));
        Stretch::new(running.min().unwrap_or(wait), ms, None).add_to(&mut self.whole);
        Stretch::new(wait, ms, None).add_to(&mut self.waits);
        for slot in &mut self.slots {
            let activity = slot.mission.map_or(wait, |mission| Activity::of_step(mission.step));
            Stretch::new(activity, ms, slot.mission).add_to(&mut slot.stretches);
        }
        self.period = Some((since, to));
    }

    fn seat(&mut self, grant: &Grant, holder: &Arc<Actor>) {
        let mission = Some(TimedMission { lease: grant.id, subject: grant.subject, step: grant.step });
        match self.slots.iter().position(|slot| slot.mission.is_none() && slot.holder.is(holder)) {
            Some(place) => self.slots[place].mission = mission,
            None if self.slots.len() < SLOTS_MAX => {
                self.slots.push(SlotRow { holder: holder.clone(), mission, stretches: self.waits.clone() });
            }
            None => self.missions_without_row += 1,
        }
    }

    fn name_of_slot(&self, place: usize) -> String {
        let holder = &self.slots[place].holder;
        match self.slots[..=place].iter().filter(|slot| slot.holder.is(holder)).count() {
            1 if holder.rights != Rights::Worker => holder.name.to_string(),
            number => format!("{}, slot {number}", holder.name),
        }
    }
}
