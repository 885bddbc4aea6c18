//! Reading, following and checking the record.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use shared::api::{EventFilter, EventPage, Line, Verification};
use shared::{Canvas, Refusal, Subject};
use tokio::time::Instant;

use crate::access::{Allow, Caller};
use crate::engine::CanvasHandle;
use crate::http::{Query, Route};
use crate::{ApiResult, App};

const PAGE: usize = 200;
const PAGE_MAX: usize = 1_000;
const WAIT_SECONDS_MAX: u32 = 60;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get("/canvases/{canvas}/events", Allow::Reader, "Read or follow the record", events)
            .query::<EventFilter>()
            .reply::<EventPage>(),
        Route::get("/canvases/{canvas}/lines", Allow::Reader, "Read or follow the record, in words", lines)
            .query::<EventFilter>()
            .reply::<EventPage<Line>>(),
        Route::get("/canvases/{canvas}/verify", Allow::Reader, "Check the record's hashes and replay it", verify)
            .reply::<Verification>(),
    ]
}

async fn events(
    State(app): State<App>,
    caller: Caller,
    canvas: CanvasHandle,
    Query(mut filter): Query<EventFilter>,
) -> ApiResult<Json<EventPage>> {
    let deadline = Instant::now() + Duration::from_secs(filter.wait.unwrap_or(0).min(WAIT_SECONDS_MAX).into());
    let mut states = canvas.watch();
    loop {
        let state = states.borrow_and_update().clone();
        let page = page(&app, &canvas, &state, &filter).await?;
        if !page.events.is_empty() || !caller.waits_for(&app.stopping, &mut states, deadline).await {
            return Ok(Json(page));
        }
        filter.after = filter.after.max(Some(page.seq));
    }
}

async fn page(app: &App, canvas: &CanvasHandle, state: &Canvas, filter: &EventFilter) -> ApiResult<EventPage> {
    if filter.epoch.is_some_and(|epoch| epoch != state.epoch) {
        return Err(Refusal::conflict("The record was restored from a backup. Read it again from the start.").into());
    }
    let subjects: Option<Vec<Subject>> = filter.subject.map(|subject| match subject {
        Subject::Task(_) => vec![subject],
        Subject::Goal(goal) => state.task_ids(None, Some(goal)).map(Subject::from).chain([subject]).collect(),
    });
    filter.subject.map(|subject| state.trail(subject)).transpose()?;
    // The store can be a commit ahead of the state.
    let filter = EventFilter { before: Some(filter.before.unwrap_or(u64::MAX).min(state.seq + 1)), ..filter.clone() };
    let limit = filter.limit.unwrap_or(PAGE).clamp(1, PAGE_MAX);
    let (events, more) = app.store.events(canvas.code(), filter, subjects, limit).await?;
    Ok(EventPage { events, more, seq: state.seq, epoch: state.epoch })
}

async fn lines(
    app: State<App>,
    caller: Caller,
    canvas: CanvasHandle,
    filter: Query<EventFilter>,
) -> ApiResult<Json<EventPage<Line>>> {
    let Json(EventPage { events, more, seq, epoch }) = events(app, caller, canvas, filter).await?;
    Ok(Json(EventPage { events: events.into_iter().map(Line::from).collect(), more, seq, epoch }))
}

async fn verify(State(app): State<App>, canvas: CanvasHandle) -> ApiResult<Json<Verification>> {
    app.engine.verify(&canvas).await.map(Json)
}
