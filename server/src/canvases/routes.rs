//! Finding a canvas, and changing one.

use std::path::Path;

use axum::Json;
use axum::extract::State;
use shared::api::{CalledOff, CanvasFilter, CanvasInfo, Heartbeat, HeartbeatReply, NewCanvas};
use shared::{Command, Observation, Refusal, Rights, limits};

use crate::access::{Allow, Caller};
use crate::engine::CanvasHandle;
use crate::http::{JsonBody, Param, Query, Route};
use crate::{ApiResult, App};

pub fn routes() -> Vec<Route> {
    vec![
        Route::get("/canvases", Allow::Credential, "List the canvases that this credential reaches", list)
            .query::<CanvasFilter>()
            .reply::<Vec<CanvasInfo>>(),
        Route::post("/canvases", Allow::Contributor, "Find a repository's canvas, or make one", create)
            .body::<NewCanvas>()
            .reply::<CanvasInfo>(),
        Route::get("/canvases/{canvas}", Allow::Credential, "Describe a canvas", describe).reply::<CanvasInfo>(),
        Route::put(
            "/canvases/{canvas}/repository",
            Allow::HostOwner,
            "Bind a canvas to a repository, or to none",
            bind,
        )
        .body::<CanvasFilter>()
        .reply::<CanvasInfo>(),
        Route::delete(
            "/canvases/{canvas}/commands/{request}",
            Allow::Decider,
            "Call off a command whose answer was lost, unless it has been carried out",
            call_off,
        )
        .reply::<CalledOff>(),
        Route::post("/canvases/{canvas}/heartbeat", Allow::Contributor, "Keep leases alive", heartbeat)
            .body::<Heartbeat>()
            .reply::<HeartbeatReply>(),
    ]
}

async fn list(State(app): State<App>, caller: Caller, Query(filter): Query<CanvasFilter>) -> Json<Vec<CanvasInfo>> {
    let wanted = filter.repository.map(|path| checkout(&path).unwrap_or(path));
    let reached = app.engine.canvases().into_iter().filter(|canvas| caller.reaches(canvas)).map(|canvas| canvas.info());
    Json(reached.filter(|info| wanted.is_none() || info.repository == wanted).collect())
}

async fn create(
    State(app): State<App>,
    caller: Caller,
    JsonBody(new): JsonBody<NewCanvas>,
) -> ApiResult<Json<CanvasInfo>> {
    if caller.scope().is_some() || caller.rights() == Rights::Reviewer {
        return Err(Refusal::forbidden("This credential cannot make canvases. Ask the server's owner.").into());
    }
    new.name.as_deref().map(|name| limits::name("name", name)).transpose()?;
    let repository = new.repository.as_deref().map(checkout).transpose()?;
    Ok(Json(app.find_or_create_canvas(caller.actor, NewCanvas { repository, ..new }).await?.info()))
}

/// One spelling for each folder, so that a link to it finds the same canvas.
fn checkout(path: &str) -> Result<String, Refusal> {
    limits::fits("repository", path, 4096)?;
    let real = Path::new(path).canonicalize().ok().filter(|real| Path::new(path).is_absolute() && real.is_dir());
    let missing = || Refusal::invalid("`repository` must be the absolute path of a folder on the server's computer.");
    let real = real.as_deref().and_then(Path::to_str).ok_or_else(missing)?;
    // Git for Windows does not take the verbatim form of a drive's path.
    Ok(real.strip_prefix(r"\\?\").filter(|rest| !rest.starts_with("UNC")).unwrap_or(real).to_owned())
}

async fn describe(canvas: CanvasHandle) -> Json<CanvasInfo> {
    Json(canvas.info())
}

async fn bind(
    State(app): State<App>,
    caller: Caller,
    canvas: CanvasHandle,
    JsonBody(to): JsonBody<CanvasFilter>,
) -> ApiResult<Json<CanvasInfo>> {
    let repository = to.repository.as_deref().map(checkout).transpose()?;
    let taken = repository.as_deref().and_then(|path| app.engine.bound_to(path));
    if let Some(other) = taken.filter(|other| other.code() != canvas.code()) {
        // A `tandem start` in the moved folder has usually made it, just before.
        if other.state().open_goals().next().is_some() {
            let code = other.code();
            let how = format!("The canvas {code} has that repository, and open goals. Close or cancel them first.");
            return Err(Refusal::conflict(how).into());
        }
        other.send(caller.actor.clone(), Command::Observe(Observation::Bound { repository: None })).await?;
    }
    canvas.send(caller.actor, Command::Observe(Observation::Bound { repository })).await?;
    Ok(Json(canvas.info()))
}

async fn call_off(caller: Caller, canvas: CanvasHandle, Param(request): Param<String>) -> ApiResult<Json<CalledOff>> {
    Ok(Json(CalledOff { carried_out: canvas.call_off(&caller.actor, &request).await?.map(Into::into) }))
}

async fn heartbeat(
    State(app): State<App>,
    caller: Caller,
    canvas: CanvasHandle,
    JsonBody(mut beat): JsonBody<Heartbeat>,
) -> Json<HeartbeatReply> {
    beat.leases.retain(|&lease| !canvas.heartbeat(&caller.actor, lease));
    Json(HeartbeatReply { lost: beat.leases, lease_seconds: app.config.lease_seconds })
}
