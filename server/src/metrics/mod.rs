//! `/metrics`, for Prometheus. It is read from each canvas's state, so a restart or a takeover changes no figure of
//! the record's, and no finished work is read for it.

mod exposition;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use prometheus_client::encoding::prometheus_text;
use prometheus_client::registry::Registry;
use shared::Timestamp;

use self::exposition::{CanvasReading, Scrape};
use crate::access::{Allow, Caller};
use crate::http::{Room, Route};
use crate::{ApiError, ApiResult, App};

/// When this server became the active one.
pub struct ActiveSince(pub Timestamp);

pub fn routes() -> Vec<Route<ActiveSince>> {
    let summary = "Prometheus metrics of the canvases that this credential reaches";
    vec![Route::get("/metrics", Allow::Scraper, summary, scrape).at_root().blocking()]
}

async fn scrape(
    State(app): State<App>,
    Room(since): Room<ActiveSince>,
    caller: Caller,
) -> ApiResult<impl IntoResponse> {
    let canvases = app.engine.canvases().iter().filter(|it| caller.reaches(it)).map(CanvasReading::of).collect();
    let (mut registry, mut text) = (Registry::with_prefix("tandem"), String::new());
    registry.register_collector(Box::new(Scrape { active_since: since.0, canvases }));
    prometheus_text::encode(&mut text, &registry).map_err(ApiError::internal)?;
    Ok(([(CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], text))
}
