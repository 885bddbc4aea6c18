use std::sync::Arc;

use crate::*;

pub(super) fn apply(canvas: &mut Canvas, entry: &Entry) -> Option<()> {
    match &entry.event {
        Event::ScheduleAdded { schedule: id, terms } => {
            canvas.issued.schedules = id.0;
            let (id, terms, by) = (*id, (**terms).clone(), entry.actor.name.clone());
            let schedule = Schedule { id, terms, by, since: entry.at, paused: None, last: None, failures: 0 };
            canvas.schedules.insert(id, Arc::new(schedule));
        }
        Event::ScheduleChanged { schedule: id, change } => {
            let schedule = Arc::make_mut(canvas.schedules.get_mut(id)?);
            // What fell due while it was paused or had a run open is not made up for.
            schedule.since = entry.at;
            match *change {
                ScheduleChange::Paused(why) => schedule.paused = Some(why),
                ScheduleChange::Resumed => (schedule.paused, schedule.failures) = (None, 0),
                ScheduleChange::Removed => drop(canvas.schedules.remove(id)),
                ScheduleChange::RunStarted(goal) => {
                    schedule.last = Some(ScheduledRun { goal, open: true, failed: false })
                }
                ScheduleChange::RunFailed => {
                    schedule.failures = schedule.failures.saturating_add(1);
                    schedule.last.as_mut()?.failed = true;
                }
                ScheduleChange::RunDropped => {
                    let run = schedule.last.as_mut()?;
                    run.open = false;
                    if !run.failed {
                        schedule.failures = 0;
                    }
                }
                ScheduleChange::RunMerged | ScheduleChange::RunHadNothingToDo => {
                    let run = schedule.last.as_mut()?;
                    (run.open, run.failed, schedule.failures) = (false, false, 0);
                    let goal = run.goal;
                    canvas.goal_mut(goal)?.ended_quietly = *change == ScheduleChange::RunHadNothingToDo;
                }
            }
        }
        _ => {}
    }
    Some(())
}
