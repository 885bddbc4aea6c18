use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use schemars::JsonSchema;
use serde::Deserialize;
use shared::api::git::{Base, BaseRequest, Diff, DiffLook, DiffQuery, PatchQuery, Triable};
use shared::view::GoalView;
use shared::{Canvas, Delivery, DeliveryRoute, GoalId, Observation, Refusal, Rights};

use super::transport::{Exchange, Service};
use super::{Bare, Project, changes, delivery, looks, own_commits, replay, trying};
use crate::access::{Allow, Caller};
use crate::engine::CanvasHandle;
use crate::routing::{JsonBody, Param, Query, Route};
use crate::{ApiResult, App, github};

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
        Route::post("/canvases/{canvas}/git/base", Allow::Worker, "Fetch the branch that a goal is delivered to", base)
            .body::<BaseRequest>()
            .reply::<Base>(),
        Route::post(
            "/canvases/{canvas}/git/upstream/{id}",
            Allow::Decider,
            "Look now whether a pushed goal was merged",
            look,
        )
        .reply::<GoalView>(),
        Route::get(
            "/canvases/{canvas}/git/obstacle",
            Allow::Reader,
            "Why no worker can run a check here, or null",
            obstacle,
        )
        .reply::<Option<String>>(),
        Route::get("/canvases/{canvas}/diff/{id}", Allow::Reader, "What a task or a goal changes", changes::show)
            .query::<DiffQuery>()
            .reply::<Diff>(),
        Route::post("/canvases/{canvas}/diff/{id}/looks", Allow::Person, "Note that you have seen a diff", looks::note)
            .body::<DiffLook>(),
        Route::get("/canvases/{canvas}/patch/{id}", Allow::Reader, "The whole change, as git prints it", trying::patch)
            .query::<PatchQuery>(),
        Route::post(
            "/canvases/{canvas}/git/try/{id}",
            Allow::Decider,
            "Offer a task's or a goal's commit",
            trying::offer,
        )
        .reply::<Triable>(),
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
    let bare = Bare::open(&app.home, canvas.code()).await?;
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
        if let Err(refusal) = show_base(&exchange.bare, &state).await {
            tracing::debug!("{} has no base to offer: {refusal}", canvas.code());
        }
        own_commits::offer_foundations(&exchange.bare, &state, &exchange.leases).await?;
    }
    Ok(exchange.advertise()?)
}

/// It stays with the branch that was first shown, so that the host's other branches stay private.
async fn show_base(bare: &Bare, state: &Canvas) -> Result<(), Refusal> {
    let project = Project::of(state)?;
    let name = match bare.shown_base().await?.filter(|_| state.settings.base.is_none()) {
        Some(name) => name,
        None => project.base_name(state, None).await?,
    };
    let base = project.base(name, state.settings.delivery).await?;
    bare.take(&project.git, &base.commit).await?;
    Ok(bare.show_base(&base.branch, &base.commit).await?)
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

async fn base(
    State(app): State<App>,
    canvas: CanvasHandle,
    JsonBody(asked): JsonBody<BaseRequest>,
) -> ApiResult<Json<Base>> {
    let state = canvas.state();
    let (goal, project) = (state.goal(asked.goal)?, Project::of(&state)?);
    let mut base = match project.fresh_base(&state, goal).await {
        // No other worker would fare better, and it is not this one's failure.
        Err(refusal) if goal.delivery == Some(Delivery::Requested) => {
            canvas.observe(Observation::Refused { goal: goal.id, detail: refusal.message.as_str().into() }).await?;
            return Err(refusal.into());
        }
        base => base?,
    };
    let bare = Bare::open(&app.home, canvas.code()).await?;
    bare.take(&project.git, &base.commit).await?;
    if state.settings.delivery != DeliveryRoute::Local {
        base.added = project.take_additions(&bare, goal.id, &base).await?;
    }
    base.replay = replay::for_delivery(&bare, &project, &state, goal, &base).await?;
    Ok(Json(base))
}

async fn obstacle(canvas: CanvasHandle) -> Json<Option<String>> {
    Json(own_commits::out_of_reach(&canvas.state(), "HEAD").await.map(|why| why.to_string()))
}

async fn look(State(app): State<App>, canvas: CanvasHandle, Param(id): Param<GoalId>) -> ApiResult<Json<GoalView>> {
    let state = canvas.state();
    let goal = state.goal(id)?;
    if let Some(pull) = goal.pull_request.as_ref().filter(|pull| pull.open && goal.is_open()) {
        github::look(&canvas, id, &pull.url).await?;
        if let Some(branch) = &goal.branch {
            Project::of(&state)?.fetch(&branch.base).await?;
        }
        delivery::notice_rewrite(&canvas, id).await?;
    } else if let Some(branch) = &goal.branch {
        Project::of(&state)?.fetch(&branch.base).await?;
        delivery::look_for_merge(&app, &canvas, id).await?;
    }
    let state = canvas.state();
    Ok(Json(state.goal_view(state.goal(id)?)))
}
