//! Listing schedules, and trying out when one would run.

use axum::Json;
use shared::api::{ScheduleView, TimingPreview, TimingQuery};
use shared::{Canvas, GoalState, Schedule, SchedulePause, Timestamp};

use super::Timing;
use crate::ApiResult;
use crate::access::Allow::Reader;
use crate::engine::CanvasHandle;
use crate::http::{Query, Route};

pub fn routes() -> Vec<Route> {
    vec![
        Route::get("/canvases/{canvas}/schedules", Reader, "List schedules with their next runs", list)
            .reply::<Vec<ScheduleView>>(),
        Route::get("/canvases/{canvas}/schedules/preview", Reader, "Say when a cron expression is due", preview)
            .query::<TimingQuery>()
            .reply::<TimingPreview>(),
    ]
}

async fn list(canvas: CanvasHandle) -> Json<Vec<ScheduleView>> {
    let (state, now) = (canvas.state(), canvas.calendar().now());
    Json(state.schedules.values().map(|schedule| view(&state, schedule, now)).collect())
}

async fn preview(canvas: CanvasHandle, Query(query): Query<TimingQuery>) -> ApiResult<Json<TimingPreview>> {
    let now = canvas.calendar().now();
    let timing = Timing::read_new(query.cron.trim(), query.zone.trim(), now)?;
    Ok(Json(TimingPreview { when: timing.words(), next: timing.next_few(now) }))
}

fn view(state: &Canvas, schedule: &Schedule, now: Timestamp) -> ScheduleView {
    let Schedule { id, terms, by, since, paused, last, failures } = schedule.clone();
    // A canvas may have moved to a computer that lacks its zone.
    let (when, next) = match Timing::read(&terms.cron, &terms.zone) {
        Ok(timing) if paused.is_some() || schedule.was_redacted() => (timing.words(), Vec::new()),
        Ok(timing) => (timing.words(), timing.next_few(now.max(since))),
        Err(refusal) => (format!("Never: {}", refusal.message), Vec::new()),
    };
    ScheduleView { id, terms, by, paused, failures, last, standing: standing(state, schedule), when, next }
}

fn standing(state: &Canvas, schedule: &Schedule) -> String {
    let obstacle = match schedule.paused {
        _ if schedule.was_redacted() => "It cannot run, since its brief was redacted. Remove it and add it again. ",
        Some(SchedulePause::Person) => "Paused. ",
        Some(SchedulePause::Failures) => "Paused after three failed runs. ",
        None if !state.has_repository() => "It cannot run, since the canvas has no repository. ",
        None => "",
    };
    let Some(run) = schedule.last else { return format!("{obstacle}It has not run yet.") };
    let (goal, blocks) = (&state.goals[&run.goal], state.run_in_the_way(schedule).is_some());
    let fate = match goal.state {
        GoalState::Open if blocks => "is open, and no other starts before it is merged or closed",
        GoalState::Open => "failed, and gives way to the next",
        GoalState::Merged => "was merged",
        _ if goal.ended_quietly => "had nothing to do",
        _ if run.failed => "failed",
        _ => "was closed",
    };
    format!("{obstacle}Its last run, {}, {fate}.", run.goal)
}
