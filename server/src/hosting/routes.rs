use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use schemars::JsonSchema;
use serde::Deserialize;
use shared::{Canvas, Refusal, Rights};

use super::transport::{Exchange, Service};
use super::{Bare, Project, own_commits};
use crate::access::{Allow, Caller};
use crate::engine::CanvasHandle;
use crate::http::{Query, Route};
use crate::{ApiResult, App};

pub fn routes() -> Vec<Route> {
    let mut routes = vec![
        Route::get("/git/{canvas}/info/refs", Allow::Reader, "Git smart HTTP: list the refs", advertise)
            .query::<Wanted>()
            .at_root(),
        Route::post("/git/{canvas}/git-upload-pack", Allow::Reader, "Git smart HTTP: fetch", fetch).at_root(),
        Route::post(
            "/git/{canvas}/git-receive-pack",
            Allow::Contributor,
            "Git smart HTTP: push a held lease's ref",
            push,
        )
        .at_root(),
        Route::get(
            "/canvases/{canvas}/git/obstacle",
            Allow::Reader,
            "Why no worker can run a check here, or null",
            obstacle,
        )
        .reply::<Option<String>>(),
        Route::post("/canvases/{canvas}/git/fetch", Allow::Contributor, "Fetch the canvas's remote now", fetch_remote),
    ];
    routes.extend(super::lfs::routes());
    routes
}

#[derive(Deserialize, JsonSchema)]
struct Wanted {
    /// `git-upload-pack` or `git-receive-pack`.
    #[serde(default)]
    service: String,
}

async fn exchange(
    app: &App,
    canvas: &CanvasHandle,
    caller: &Caller,
    service: Service,
    headers: HeaderMap,
) -> ApiResult<Exchange> {
    let bare = Bare::open(app, canvas.code()).await?;
    let state = canvas.state();
    let held = state.leases.values().filter(|lease| lease.holder.credential == caller.actor.credential);
    Ok(Exchange { bare, service, headers, leases: held.map(|lease| lease.grant.id).collect() })
}

async fn advertise(
    State(app): State<App>,
    canvas: CanvasHandle,
    caller: Caller,
    Query(wanted): Query<Wanted>,
    headers: HeaderMap,
) -> ApiResult<Response> {
    let exchange = exchange(&app, &canvas, &caller, Service::named(&wanted.service)?, headers).await?;
    // Workers name the commits that they want. Everyone else works from the base as it is now.
    if caller.rights() != Rights::Worker {
        let state = canvas.state();
        if let Err(refusal) = show_base(&app, &exchange, &state).await {
            tracing::debug!("{} has no base to offer: {refusal}", canvas.code());
        }
        own_commits::offer_foundations(&app, &exchange.bare, &state, &exchange.leases).await?;
    }
    Ok(exchange.advertise()?)
}

/// It stays with the branch that was first shown, so that the host's other branches stay private.
async fn show_base(app: &App, Exchange { bare, service, .. }: &Exchange, state: &Canvas) -> Result<(), Refusal> {
    let project = match service {
        Service::Fetch => Project::open_fresh(app, state).await?,
        Service::Push => Project::open(app, state).await?,
    };
    let name = match bare.shown_base().await?.filter(|_| state.settings.base.is_none()) {
        Some(name) => name,
        None => project.base_name(state, None).await?,
    };
    let base = project.base(name, state.settings.delivery).await?;
    bare.take(&project.git, &base.commit).await?;
    bare.show_base(&base.branch, &base.commit).await
}

async fn fetch(
    State(app): State<App>,
    canvas: CanvasHandle,
    caller: Caller,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<Response> {
    Ok(exchange(&app, &canvas, &caller, Service::Fetch, headers).await?.serve(body).await?)
}

async fn push(
    State(app): State<App>,
    canvas: CanvasHandle,
    caller: Caller,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<Response> {
    Ok(exchange(&app, &canvas, &caller, Service::Push, headers).await?.serve(body).await?)
}

async fn obstacle(State(app): State<App>, canvas: CanvasHandle) -> Json<Option<String>> {
    Json(own_commits::out_of_reach(&app, &canvas.state(), "HEAD").await.map(|why| why.to_string()))
}

async fn fetch_remote(State(app): State<App>, canvas: CanvasHandle) -> ApiResult<Json<()>> {
    let none = || Refusal::conflict("This canvas is bound to no remote. Run `git fetch` in its checkout.");
    Ok(Json(Project::clone_for(&app, &canvas.state())?.ok_or_else(none)?.fetch().await?))
}
