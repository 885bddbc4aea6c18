//! Finding a canvas, and changing one.

use std::path::Path;

use axum::Json;
use axum::extract::State;
use local::RemoteAddress;
use shared::api::{CalledOff, CanvasFilter, CanvasInfo, Heartbeat, HeartbeatReply, NewCanvas};
use shared::{Command, Observation, Refusal, Rights, limits};

use crate::access::{Allow, Caller, is_home_token};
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
            "Bind a canvas to a checkout, to a remote, or to neither",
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

async fn list(
    State(app): State<App>,
    caller: Caller,
    Query(filter): Query<CanvasFilter>,
) -> ApiResult<Json<Vec<CanvasInfo>>> {
    let remote = filter.remote.as_deref().map(RemoteAddress::parse).transpose()?;
    let wanted = filter.repository.map(|path| checkout(&path).unwrap_or(path));
    let reached = app.engine.canvases().into_iter().filter(|canvas| caller.reaches(canvas)).map(|canvas| canvas.info());
    let has_remote =
        |info: &CanvasInfo| remote.as_ref().is_none_or(|it| info.remote.as_ref().is_some_and(|own| it.is(own)));
    Ok(Json(reached.filter(|info| (wanted.is_none() || info.repository == wanted) && has_remote(info)).collect()))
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
    let (repository, remote) = project(&app, &caller, new.repository.as_deref(), new.remote.as_deref()).await?;
    let remote = remote.map(|remote| remote.to_string());
    Ok(Json(app.find_or_create_canvas(caller.actor, NewCanvas { repository, remote, ..new }).await?.info()))
}

/// What a canvas may be bound to for this caller. A path opens the host's files to the canvas's people, and a remote
/// whatever the host's git credentials reach.
async fn project(
    app: &App,
    caller: &Caller,
    repository: Option<&str>,
    remote: Option<&str>,
) -> Result<(Option<String>, Option<RemoteAddress>), Refusal> {
    let is_owner = Allow::HostOwner.admits(caller);
    match (repository, remote) {
        (None, None) => Ok((None, None)),
        (Some(_), Some(_)) => Err(Refusal::invalid("A canvas has a `repository` or a `remote`. Leave one out.")),
        (Some(path), None) if is_owner || is_home_token(&caller.credential.id) => Ok((Some(checkout(path)?), None)),
        (None, Some(remote)) if is_owner => {
            let clone = app.clone_of(RemoteAddress::parse(remote)?);
            clone.reach().await?;
            let address = clone.address.clone();
            // Whoever needs it first hears of a failure.
            app.spawn(async move { clone.fill().await.unwrap_or_default() });
            Ok((None, Some(address)))
        }
        _ => Err(Refusal::forbidden("Only the server's owner gives a canvas this repository. Ask them.")),
    }
}

/// One spelling for each folder, so that a link to it finds the same canvas.
fn checkout(path: &str) -> Result<String, Refusal> {
    limits::fits("repository", path, 4096)?;
    let real = Path::new(path).canonicalize().ok().filter(|real| Path::new(path).is_absolute() && real.is_dir());
    let missing = || {
        Refusal::invalid(
            "`repository` must be the absolute path of a folder on the server's computer. From another computer, run \
             `tandem init --remote`.",
        )
    };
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
    let (repository, remote) = project(&app, &caller, to.repository.as_deref(), to.remote.as_deref()).await?;
    let _turn = app.creating.lock().await;
    let taken = repository.as_deref().and_then(|path| app.engine.bound_to(path));
    let taken = taken.or_else(|| app.engine.bound_to_remote(remote.as_ref()?));
    if let Some(other) = taken.filter(|other| other.code() != canvas.code()) {
        // A `tandem start` in the moved folder has usually made it, just before.
        if other.state().open_goals().next().is_some() {
            let code = other.code();
            let how = format!("The canvas {code} has that repository, and open goals. Close or cancel them first.");
            return Err(Refusal::conflict(how).into());
        }
        other.send(caller.actor.clone(), Command::Observe(Observation::Bound { repository: None })).await?;
    }
    let bound =
        remote.map_or(Observation::Bound { repository }, |it| Observation::BoundToRemote { remote: it.to_string() });
    canvas.send(caller.actor, Command::Observe(bound)).await?;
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
