//! Reading a task's or a goal's thread, a page at a time.

use axum::Json;
use axum::extract::State;
use shared::Subject;
use shared::api::EventFilter;
use shared::api::thread::{ThreadPage, ThreadQuery};

use crate::access::Allow;
use crate::engine::CanvasHandle;
use crate::http::{Param, Query, Route};
use crate::{ApiResult, App};

/// How many events one page is made of, however long the history.
const EVENTS_MAX: usize = 600;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get("/canvases/{canvas}/thread/{id}", Allow::Reader, "Read a task's or a goal's thread", read)
            .query::<ThreadQuery>()
            .reply::<ThreadPage>()
            .blocking(),
    ]
}

async fn read(
    State(app): State<App>,
    canvas: CanvasHandle,
    Param(id): Param<Subject>,
    Query(query): Query<ThreadQuery>,
) -> ApiResult<Json<ThreadPage>> {
    let state = canvas.state();
    let subjects = state.thread_subjects(id)?;
    // The store can be a commit ahead of the state.
    let before = Some(query.before.unwrap_or(u64::MAX).min(state.seq + 1));
    let filter = EventFilter { before, newest_first: true, ..EventFilter::default() };
    let (mut entries, has_earlier) = app.store.events(canvas.code(), filter, Some(subjects), EVENTS_MAX).await?;
    entries.reverse();
    Ok(Json(state.thread(id, &entries, has_earlier)))
}
