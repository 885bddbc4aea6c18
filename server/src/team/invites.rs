//! An invite is a single-use code for a person's credential to one canvas. A browser trades it at `/sign-in`, and
//! `tandem join` here, where the computer's agents and worker get credentials of their own.

use axum::Json;
use axum::extract::State;
use shared::api::team::{Invitation, Invite, InviteCode, Join, Joined, NewInvite, UnusedInvite, WithdrawnInvites};
use shared::api::{SignIn, Terms};
use shared::{Refusal, Rights, limits};

use crate::access::{Allow, Caller};
use crate::engine::CanvasHandle;
use crate::grants::names::{self, NamedBy};
use crate::grants::{self, codes};
use crate::hosting::Project;
use crate::http::{JsonBody, Param, Route};
use crate::{ApiResult, App};

const SECONDS_DEFAULT: u32 = 86_400;
const SECONDS_MAX: u32 = 30 * 86_400;
const NO_SUCH_INVITE: &str = "There is no such unused invite. If it was used, revoke its person instead. \
    `tandem invite --list` shows the unused ones.";

pub fn routes() -> Vec<Route> {
    vec![
        Route::post("/canvases/{canvas}/invites", Allow::Owner, "Make a link that lets one person join", invite)
            .body::<NewInvite>()
            .reply::<Invite>(),
        Route::delete("/canvases/{canvas}/invites", Allow::Owner, "Withdraw every unused invite", withdraw_all)
            .reply::<WithdrawnInvites>(),
        Route::get("/canvases/{canvas}/invites", Allow::Owner, "List the unused invites", list)
            .reply::<Vec<UnusedInvite>>(),
        Route::delete("/canvases/{canvas}/invites/{id}", Allow::Owner, "Withdraw one unused invite", withdraw)
            .reply::<WithdrawnInvites>(),
        Route::post("/invitation", Allow::Anyone, "Read an invite without using it up", invitation)
            .body_bytes(4096)
            .body::<InviteCode>()
            .reply::<Invitation>(),
        Route::post("/join", Allow::Anyone, "Trade an invite for a person's, an agent's and a worker's tokens", join)
            .body_bytes(4096)
            .body::<Join>()
            .reply::<Joined>(),
    ]
}

async fn invite(
    State(app): State<App>,
    canvas: CanvasHandle,
    caller: Caller,
    JsonBody(new): JsonBody<NewInvite>,
) -> ApiResult<Json<Invite>> {
    let rights = new.rights.unwrap_or(Rights::Member);
    if !rights.is_person() {
        return Err(Refusal::invalid(
            "An invite is for an owner, a member or a viewer. For a program, use `tandem token create`.",
        )
        .into());
    }
    let seconds = new.seconds.unwrap_or(SECONDS_DEFAULT);
    if !(1..=SECONDS_MAX).contains(&seconds) {
        return Err(Refusal::invalid("An invite lasts between one second and 30 days.").into());
    }
    let name = new.name.as_deref().unwrap_or_default().trim();
    if !name.is_empty() {
        limits::name("name", name)?;
    }
    let terms = Terms { canvas: Some(canvas.code().to_owned()), ..Terms::new(rights, name) };
    let page = format!("{}/join", app.addresses.best_url());
    let made = codes::invite(&app, &caller.actor, &page, terms, seconds.into()).await?;
    // Not `#code=`, which the board would trade at once, before the newcomer has chosen how to join.
    let link = format!("{page}#invite={}", made.code);
    let (qr_svg, shared) = (codes::qr_svg(&link)?, app.addresses.public_url().is_some());
    Ok(Json(Invite { link, expires_at: made.expires_at, shared, qr_svg }))
}

async fn list(State(app): State<App>, canvas: CanvasHandle) -> ApiResult<Json<Vec<UnusedInvite>>> {
    codes::unused_invites(&app, canvas.code()).await.map(Json)
}

async fn withdraw_all(State(app): State<App>, canvas: CanvasHandle) -> ApiResult<Json<WithdrawnInvites>> {
    Ok(Json(WithdrawnInvites { withdrawn: codes::withdraw_invites(&app, canvas.code(), None).await? }))
}

async fn withdraw(
    State(app): State<App>,
    canvas: CanvasHandle,
    Param(id): Param<String>,
) -> ApiResult<Json<WithdrawnInvites>> {
    match codes::withdraw_invites(&app, canvas.code(), Some(id)).await? {
        0 => Err(Refusal::not_found(NO_SUCH_INVITE).into()),
        withdrawn => Ok(Json(WithdrawnInvites { withdrawn })),
    }
}

pub(super) async fn read(app: &App, code: &str) -> ApiResult<Invitation> {
    let terms = codes::peek(app, code).await?;
    let may_join = terms.parent.is_none() || terms.account.is_some();
    let Some(canvas) = terms.canvas.as_deref().filter(|_| may_join) else {
        return Err(Refusal::invalid(
            "This link signs a browser in, and is no invite. Ask the owner to run `tandem invite`.",
        )
        .into());
    };
    let state = app.engine.canvas(canvas)?.state();
    Ok(Invitation {
        canvas: canvas.to_owned(),
        project: state.name.clone(),
        host: app.config.name.clone(),
        rights: terms.rights,
        name: Some(names::unused(app, &terms, NamedBy::Giver)).filter(|name| !name.is_empty()),
        platform: super::download::platform(),
    })
}

async fn invitation(State(app): State<App>, JsonBody(invite): JsonBody<InviteCode>) -> ApiResult<Json<Invitation>> {
    read(&app, &invite.code).await.map(Json)
}

async fn join(State(app): State<App>, JsonBody(join): JsonBody<Join>) -> ApiResult<Json<Joined>> {
    let canvas = app.engine.canvas(&read(&app, &join.code).await?.canvas)?;
    let first_commit = match Project::open(&app, &canvas.state()).await {
        Ok(project) => project.git.run(&["rev-list", "--first-parent", "--max-parents=0", "HEAD"]).await.ok(),
        Err(_) => None,
    };
    let person =
        codes::redeem(&app, SignIn { code: join.code, name: Some(join.name), device: Some(join.computer) }).await?;
    let (id, terms) = (&person.credential.id, &person.credential.terms);
    if !terms.rights.decides() {
        return Ok(Json(Joined { person, agent: None, worker: None, first_commit }));
    }
    let by = person.credential.actor();
    let for_their = |rights, name: &str| Terms {
        rights,
        name: name.to_owned(),
        person: Some(terms.name.clone()),
        parent: Some(id.clone()),
        ..terms.clone()
    };
    let agent = grants::issue(&app, &by, for_their(Rights::Agent, "agent")).await?;
    let worker = grants::issue(&app, &by, for_their(Rights::Worker, "worker")).await?;
    Ok(Json(Joined { person, agent: Some(agent), worker: Some(worker), first_commit }))
}
