//! A person's browsers and phones: signing one in, listing them and signing one out.

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use shared::Refusal;
use shared::api::team::{CodeFate, InviteCode};
use shared::api::{Credential, IssuedCredential, NewSignInLink, PLAIN_HTTP_COSTS, Pairing, SignIn, SignInLink, Terms};

use crate::access::{Allow, Caller};
use crate::grants::{self, codes};
use crate::http::{JsonBody, Param, Route};
use crate::{ApiResult, App};

const LINK_SECONDS: i64 = 300;
const UNREACHABLE: &str = "A phone cannot reach this server, which listens only on this computer. Run `tandem share`, \
    or put an HTTPS proxy before it and pass that address as --public-url.";

pub fn routes() -> Vec<Route> {
    vec![
        Route::post("/sign-in-links", Allow::Person, "Make a link that signs a browser in as you", sign_in_link)
            .body::<NewSignInLink>()
            .reply::<SignInLink>(),
        Route::post("/sign-in", Allow::Anyone, "Trade a single-use code for a credential", sign_in)
            .body_bytes(4096)
            .body::<SignIn>()
            .reply::<IssuedCredential>(),
        Route::post("/sign-out", Allow::Person, "Sign this device out, and no other", sign_out).reply::<Credential>(),
        Route::post("/pairings", Allow::Person, "Make a single-use link that signs a phone in as you", pair)
            .body::<NewSignInLink>()
            .reply::<Pairing>(),
        Route::post("/codes/wait", Allow::Person, "Wait up to 25 s for a single-use code to be used", wait_for_code)
            .body_bytes(4096)
            .body::<InviteCode>()
            .reply::<CodeFate>(),
        Route::get("/devices", Allow::Person, "List your browsers and phones", list).reply::<Vec<Credential>>(),
        Route::delete("/devices/{id}", Allow::Person, "Revoke a device, and what it gave out", revoke)
            .reply::<Credential>(),
    ]
}

fn page(new: NewSignInLink) -> Result<String, Refusal> {
    let path = new.path.unwrap_or_else(|| "/".to_owned());
    let is_plain = path.chars().all(|it| it.is_ascii_alphanumeric() || "/-".contains(it));
    if path.starts_with('/') && path.len() <= 200 && is_plain {
        return Ok(path);
    }
    Err(Refusal::invalid("`path` must be one of the board's pages, such as /c/CODE/inbox."))
}

async fn sign_in_link(
    State(app): State<App>,
    caller: Caller,
    headers: HeaderMap,
    JsonBody(new): JsonBody<NewSignInLink>,
) -> ApiResult<Json<SignInLink>> {
    let path = page(new)?;
    let terms = Terms {
        parent: Some(caller.credential.id.clone()),
        device: Some("browser".to_owned()),
        expires_at: Some(local::now().plus_seconds(codes::BROWSER_SECONDS)),
        ..caller.credential.terms.clone()
    };
    // Only the home's own token, at the server's own address, is known to be used on this computer.
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let is_direct = host == app.addresses.local_url().strip_prefix("http://") && !app.config.behind_proxy;
    let is_here = is_direct && caller.credential.id == local::HomeToken::Owner.id();
    let server = if is_here { app.addresses.local_url() } else { app.addresses.best_url() };
    Ok(Json(codes::link(&app, &format!("{server}{path}"), terms, LINK_SECONDS).await?))
}

async fn sign_in(State(app): State<App>, JsonBody(sign_in): JsonBody<SignIn>) -> ApiResult<Json<IssuedCredential>> {
    Ok(Json(codes::redeem(&app, sign_in).await?))
}

async fn sign_out(State(app): State<App>, caller: Caller) -> ApiResult<Json<Credential>> {
    Ok(Json(grants::sign_out(&app, &caller).await?))
}

fn devices(app: &App, caller: &Caller) -> Vec<Credential> {
    let person = app.credentials.person_behind(&caller.credential);
    let own =
        |it: &Credential| it.terms.device.is_some() && !it.signed_out && app.credentials.person_behind(it) == person;
    app.credentials.list().into_iter().filter(own).collect()
}

async fn pair(
    State(app): State<App>,
    caller: Caller,
    JsonBody(new): JsonBody<NewSignInLink>,
) -> ApiResult<Json<Pairing>> {
    let address = app.addresses.best_url();
    if app.addresses.public_url().is_none() && ["http://127.", "http://[::1]"].iter().any(|it| address.starts_with(it))
    {
        return Err(Refusal::conflict(UNREACHABLE).into());
    }
    let path = page(new)?;
    let own = &caller.credential;
    let terms = Terms { device: Some("Phone".to_owned()), parent: Some(own.id.clone()), ..own.terms.clone() };
    let link = codes::link(&app, &format!("{address}{path}"), terms, LINK_SECONDS).await?;
    let warning = address.starts_with("http:").then(|| PLAIN_HTTP_COSTS.to_owned());
    Ok(Json(Pairing { qr: codes::qr_svg(&link.url)?, link, warning }))
}

async fn wait_for_code(State(app): State<App>, JsonBody(asked): JsonBody<InviteCode>) -> ApiResult<Json<CodeFate>> {
    codes::wait_for_fate(&app, &asked.code).await.map(Json)
}

async fn list(State(app): State<App>, caller: Caller) -> Json<Vec<Credential>> {
    Json(devices(&app, &caller))
}

async fn revoke(State(app): State<App>, caller: Caller, Param(id): Param<String>) -> ApiResult<Json<Credential>> {
    if !devices(&app, &caller).iter().any(|device| device.id == id) {
        return Err(Refusal::not_found("You have no such device. `tandem pair --list` shows yours.").into());
    }
    grants::revoke_device(&app, &caller, &id).await.map(Json)
}
