//! The server itself, and signing in to it.

use axum::Json;
use axum::extract::State;
use shared::Refusal;
use shared::api::{Credential, IssuedCredential, NewSignInLink, ServerInfo, SignIn, SignInLink, Terms};

use crate::access::{self, Allow, Caller, codes};
use crate::routing::{JsonBody, Route};
use crate::{ApiResult, App};

const LINK_SECONDS: i64 = 300;
const BROWSER_SECONDS: i64 = 90 * 86_400;

pub fn routes() -> Vec<Route> {
    vec![
        Route::get("/status", Allow::Credential, "Describe this server", status).reply::<ServerInfo>(),
        Route::get("/whoami", Allow::Credential, "Describe this credential", whoami).reply::<Credential>(),
        Route::get("/openapi.json", Allow::Credential, "This document", async || Json(crate::openapi())),
        Route::post("/sign-in-links", Allow::Person, "Make a link that signs a browser in as you", sign_in_link)
            .body::<NewSignInLink>()
            .reply::<SignInLink>(),
        Route::post("/sign-in", Allow::Anyone, "Trade a single-use code for a credential", sign_in)
            .body_bytes(4096)
            .body::<SignIn>()
            .reply::<IssuedCredential>(),
        Route::post("/sign-out", Allow::Person, "Revoke this credential", sign_out).reply::<Credential>(),
        Route::post("/shutdown", Allow::HostOwner, "Stop the server", shutdown).reply::<ServerInfo>(),
    ]
}

async fn status(State(app): State<App>) -> Json<ServerInfo> {
    Json(app.addresses.server_info())
}

async fn whoami(caller: Caller) -> Json<Credential> {
    Json(Credential::clone(&caller.credential))
}

async fn sign_in_link(
    State(app): State<App>,
    caller: Caller,
    JsonBody(new): JsonBody<NewSignInLink>,
) -> ApiResult<Json<SignInLink>> {
    let path = new.path.unwrap_or_else(|| "/".to_owned());
    if !path.starts_with('/') || path.contains(|c: char| c == '#' || !c.is_ascii_graphic()) {
        return Err(Refusal::invalid("`path` must be a page of the board, such as /.").into());
    }
    let terms = Terms {
        parent: Some(caller.credential.id.clone()),
        device: Some("browser".to_owned()),
        expires_at: Some(crate::now().plus_seconds(BROWSER_SECONDS)),
        ..caller.credential.terms.clone()
    };
    // Only the home's own token is known to be used on this computer.
    let is_here = caller.credential.id == crate::HomeToken::Owner.id();
    let server = if is_here { app.addresses.local_url() } else { app.addresses.best_url() };
    Ok(Json(codes::link(&app, &format!("{server}{path}"), terms, LINK_SECONDS).await?))
}

async fn sign_in(State(app): State<App>, JsonBody(sign_in): JsonBody<SignIn>) -> ApiResult<Json<IssuedCredential>> {
    Ok(Json(codes::redeem(&app, sign_in).await?))
}

async fn sign_out(State(app): State<App>, caller: Caller) -> ApiResult<Json<Credential>> {
    Ok(Json(access::revoke(&app, &caller.actor, &caller.credential.id).await?))
}

async fn shutdown(State(app): State<App>) -> Json<ServerInfo> {
    app.stopping.cancel();
    Json(app.addresses.server_info())
}
