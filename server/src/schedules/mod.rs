//! Tells the rules when a schedule is due.

mod routes;
mod timing;

use std::time::Duration;

pub use routes::routes;
use shared::{Canvas, Command, Observation, ScheduleId, Timestamp};
use timing::Timing;

use crate::ApiResult;
use crate::engine::CanvasHandle;

const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(30);

/// Refuses a schedule that would never run.
pub(crate) fn admit(canvas: &CanvasHandle, command: &mut Command) -> ApiResult<()> {
    if let Command::AddSchedule(terms) = command {
        terms.cron = terms.cron.split_whitespace().collect::<Vec<_>>().join(" ");
        terms.zone = terms.zone.trim().to_owned();
        Timing::read_new(&terms.cron, &terms.zone, canvas.calendar().now())?;
    }
    Ok(())
}

/// With no schedule that could start a run, it never wakes by itself.
pub(crate) async fn follow(canvas: CanvasHandle) {
    let mut states = canvas.follow();
    loop {
        let state = states.borrow_and_update().clone();
        let waiting = waiting(&state);
        let due = waiting.iter().filter_map(|&(schedule, since)| {
            let terms = &state.schedules[&schedule].terms;
            Some((Timing::read(&terms.cron, &terms.zone).ok()?.due_after(since)?.at, schedule, since))
        });
        let first = due.min();
        drop(state);
        let alarm = async {
            let Some((at, schedule, since)) = first else { return std::future::pending().await };
            canvas.calendar().reach(at).await;
            Observation::ScheduleDue { schedule, since }
        };
        let changed = async {
            while states.changed().await.is_ok() {
                let state = states.borrow_and_update().clone();
                if self::waiting(&state) != waiting {
                    return true;
                }
            }
            false
        };
        let due = tokio::select! {
            due = alarm => due,
            is_live = changed => if is_live { continue } else { return },
        };
        if let Err(error) = canvas.observe(due).await {
            tracing::warn!("a schedule's run did not start, and will be tried again: {error}");
            tokio::time::sleep(PAUSE_AFTER_ERROR).await;
        }
    }
}

fn waiting(state: &Canvas) -> Vec<(ScheduleId, Timestamp)> {
    state.schedules.values().filter(|it| state.awaits_next_run(it)).map(|it| (it.id, it.since)).collect()
}
