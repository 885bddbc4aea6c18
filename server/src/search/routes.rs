use axum::Json;
use axum::extract::State;
use shared::api::{Search, SearchResults};

use super::Indexes;
use crate::access::Allow;
use crate::engine::CanvasHandle;
use crate::http::{Query, Room, Route};
use crate::{ApiResult, App};

pub fn routes() -> Vec<Route<Indexes>> {
    vec![
        Route::get("/canvases/{canvas}/search", Allow::Reader, "Search tasks, memory and documents", search)
            .query::<Search>()
            .reply::<SearchResults>()
            .blocking(),
    ]
}

async fn search(
    State(app): State<App>,
    Room(indexes): Room<Indexes>,
    canvas: CanvasHandle,
    Query(search): Query<Search>,
) -> ApiResult<Json<SearchResults>> {
    super::search(&app, &indexes, &canvas, search).await.map(Json)
}
