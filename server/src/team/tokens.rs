//! The credentials of one canvas, and those that wait for the host after a restore.

use axum::Json;
use axum::extract::State;
use local::now;
use shared::api::team::{NewToken, Team};
use shared::api::{Credential, IssuedCredential, Terms};
use shared::{Refusal, Rights};

use crate::access::{Allow, Caller};
use crate::engine::CanvasHandle;
use crate::http::{JsonBody, Param, Route};
use crate::{ApiResult, App, grants};

/// Far above a team's needs. It only stops a script that makes a token on every run.
const CREDENTIALS_MAX: usize = 1_000;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get("/canvases/{canvas}/team", Allow::Person, "Who has access", list).reply::<Team>(),
        Route::post("/canvases/{canvas}/tokens", Allow::Decider, "Make a credential for this canvas", create)
            .body::<NewToken>()
            .reply::<IssuedCredential>(),
        Route::delete(
            "/canvases/{canvas}/tokens/{id}",
            Allow::Person,
            "Revoke a credential and all that it gave out",
            revoke,
        )
        .reply::<Credential>(),
        Route::post("/tokens", Allow::HostOwner, "Make a monitor's credential for every canvas", create_for_all)
            .body::<NewToken>()
            .reply::<IssuedCredential>(),
        Route::get("/suspended", Allow::HostOwner, "List the credentials that a restore suspended", suspended)
            .reply::<Vec<Credential>>(),
        Route::post("/suspended/{id}/resume", Allow::HostOwner, "Resume one, and all that it gave out", resume)
            .reply::<Vec<Credential>>(),
    ]
}

fn team(app: &App, canvas: &CanvasHandle, caller: &Caller) -> Team {
    let mut credentials = app.credentials.list();
    credentials.retain(|Credential { terms, .. }| match &terms.canvas {
        Some(code) => code == canvas.code(),
        None => terms.rights == Rights::Monitor && Allow::HostOwner.admits(caller),
    });
    credentials.iter_mut().for_each(|it| it.paused = app.credentials.is_paused(&it.id));
    let you = Credential::clone(&caller.credential);
    Team { host: app.config.name.clone(), url: app.addresses.public_url(), you, credentials }
}

async fn list(State(app): State<App>, canvas: CanvasHandle, caller: Caller) -> Json<Team> {
    Json(team(&app, &canvas, &caller))
}

async fn create(
    State(app): State<App>,
    canvas: CanvasHandle,
    caller: Caller,
    JsonBody(new): JsonBody<NewToken>,
) -> ApiResult<Json<IssuedCredential>> {
    issue(&app, Some(canvas.code()), &caller, new).await.map(Json)
}

async fn create_for_all(
    State(app): State<App>,
    caller: Caller,
    JsonBody(new): JsonBody<NewToken>,
) -> ApiResult<Json<IssuedCredential>> {
    if new.rights != Rights::Monitor {
        return Err(
            Refusal::invalid("Only a monitor's token can be for every canvas. Make this one for a canvas.").into()
        );
    }
    issue(&app, None, &caller, new).await.map(Json)
}

async fn issue(app: &App, canvas: Option<&str>, caller: &Caller, new: NewToken) -> ApiResult<IssuedCredential> {
    let (is_owner, for_person) = (caller.rights() == Rights::Owner, new.rights.is_person());
    if for_person && !is_owner {
        return Err(Refusal::forbidden(
            "Only an owner can let another person in. You can make agent, worker, reviewer and monitor tokens.",
        )
        .into());
    }
    if new.days == Some(0) {
        return Err(Refusal::invalid("A token lasts one day or more. Leave the days out for no limit.").into());
    }
    let others = app.credentials.list().iter().filter(|other| other.terms.canvas.as_deref() == canvas).count();
    shared::limits::few("credentials", others + 1, CREDENTIALS_MAX)?;
    let name = new.name.filter(|name| !name.trim().is_empty()).unwrap_or_else(|| shared::json_name(&new.rights));
    let terms = Terms {
        person: (!for_person).then(|| caller.actor.name.to_string()),
        canvas: canvas.map(str::to_owned),
        // A teammate's tokens leave with them. The host's own must outlive the browser that made them.
        parent: caller.scope().filter(|_| !for_person).map(|_| caller.credential.id.clone()),
        expires_at: new.days.map(|days| now().plus_seconds(i64::from(days) * 86_400)),
        ..Terms::new(new.rights, name.trim())
    };
    grants::issue(app, &caller.actor, terms).await
}

async fn revoke(
    State(app): State<App>,
    canvas: CanvasHandle,
    caller: Caller,
    Param(id): Param<String>,
) -> ApiResult<Json<Credential>> {
    let team = team(&app, &canvas, &caller);
    let Some(credential) = team.credentials.iter().find(|credential| credential.id == id) else {
        return Err(Refusal::not_found("This canvas has no such credential. `tandem token list` shows them.").into());
    };
    if !team.may_revoke(credential) {
        return Err(Refusal::forbidden("That credential is someone else's. Ask an owner to revoke it.").into());
    }
    grants::revoke(&app, &caller.actor, &id).await.map(Json)
}

async fn suspended(State(app): State<App>) -> Json<Vec<Credential>> {
    Json(app.credentials.list().into_iter().filter(|credential| credential.suspended).collect())
}

async fn resume(State(app): State<App>, caller: Caller, Param(id): Param<String>) -> ApiResult<Json<Vec<Credential>>> {
    grants::resume(&app, &caller.actor, &id).await.map(Json)
}
