//! A goal's timeline, read from its events.

use axum::Json;
use axum::extract::State;
use shared::GoalId;
use shared::api::EventFilter;
use shared::view::{Timeline, TimelineReplay};

use crate::access::Allow;
use crate::engine::CanvasHandle;
use crate::http::{Param, Route};
use crate::{ApiResult, App};

/// The store ends a page at a few megabytes, so this bounds the work however long the history.
const PAGES_MAX: usize = 32;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get("/canvases/{canvas}/goals/{goal}/timeline", Allow::Reader, "Show where a goal's time went", read)
            .reply::<Timeline>(),
    ]
}

async fn read(State(app): State<App>, canvas: CanvasHandle, Param(id): Param<GoalId>) -> ApiResult<Json<Timeline>> {
    let (state, code, now) = (canvas.state(), canvas.code().to_owned(), local::now());
    let timeline = app.store.read(move |store| {
        let reader = store.reader()?;
        let mut replay = TimelineReplay::of(&state, state.goal(id)?);
        // The store can be a commit ahead of the state.
        let mut filter = EventFilter { before: Some(state.seq + 1), ..EventFilter::default() };
        for _ in 0..PAGES_MAX {
            let (entries, has_more) = reader.events(&code, &filter, Some(replay.subjects()), usize::MAX)?;
            entries.iter().for_each(|entry| replay.take(entry));
            if !has_more {
                return Ok(replay.finish(Some(now)));
            }
            filter.after = entries.last().map(|entry| entry.seq);
        }
        Ok(replay.finish(None))
    });
    Ok(Json(timeline.await?))
}
