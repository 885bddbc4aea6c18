//! Reading, following and checking the record.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use shared::api::{EventFilter, EventPage, Line, Redaction, RedactionReport, UnsentWork, Verification};
use shared::{Canvas, Refusal, Subject};
use tokio::time::Instant;

use crate::access::{Allow, Caller};
use crate::engine::{self, CanvasHandle};
use crate::routing::{JsonBody, Query, Route};
use crate::{ApiResult, App, store};

const PAGE: usize = 200;
const PAGE_MAX: usize = 1_000;
const WAIT_SECONDS_MAX: u32 = 60;
const UNSENT_BYTES_MAX: usize = 16 << 20;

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
        Route::post("/canvases/{canvas}/redactions", Allow::Owner, "Blank every text that holds a secret", redact)
            .body::<Redaction>()
            .reply::<RedactionReport>(),
        Route::post("/canvases/{canvas}/redactions/apply", Allow::Decider, "Blank those secrets in unsent work", apply)
            .body_bytes(UNSENT_BYTES_MAX)
            .body::<UnsentWork>()
            .reply::<UnsentWork>(),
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
        if !page.events.is_empty() || !caller.waits_for(&app, &mut states, deadline).await {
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
    let (code, limit) = (canvas.code().to_owned(), filter.limit.unwrap_or(PAGE).clamp(1, PAGE_MAX));
    let (events, more) =
        app.store.read(move |db| store::events::page(db, &code, &filter, subjects.as_deref(), limit)).await?;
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

/// A replay holds a second copy of the state, so only one runs at a time.
#[derive(Default)]
struct Verifying(tokio::sync::Mutex<()>);

async fn verify(State(app): State<App>, canvas: CanvasHandle) -> ApiResult<Json<Verification>> {
    let verifying = app.part::<Verifying>();
    let _verifying = verifying.0.lock().await;
    Ok(Json(engine::verify(&app.store, &canvas).await?))
}

async fn redact(
    State(app): State<App>,
    caller: Caller,
    canvas: CanvasHandle,
    JsonBody(redaction): JsonBody<Redaction>,
) -> ApiResult<Json<RedactionReport>> {
    // A task of its own, so that it is not left half done when the caller hangs up.
    Ok(Json(tokio::spawn(crate::redact::redact(app, canvas, caller.actor, redaction)).await??))
}

async fn apply(
    State(app): State<App>,
    canvas: CanvasHandle,
    JsonBody(work): JsonBody<UnsentWork>,
) -> ApiResult<Json<UnsentWork>> {
    Ok(Json(UnsentWork { values: crate::fingerprints::blank(&app, canvas.code(), work.values).await? }))
}
