//! Pairing, and a person's own list of browsers and phones.

use axum::Json;
use axum::extract::State;
use qrcode::QrCode;
use qrcode::render::svg;
use shared::Refusal;
use shared::api::{Credential, NewSignInLink, PLAIN_HTTP_COSTS, Pairing, Terms};

use crate::access::{self, Allow, Caller, codes};
use crate::routing::{JsonBody, Param, Route};
use crate::{ApiError, ApiResult, App};

const PAIRING_SECONDS: i64 = 5 * 60;
const UNREACHABLE: &str = "A phone cannot reach this server, which listens only on this computer. Run `tandem share`, \
    or put an HTTPS proxy before it and pass that address as --public-url.";

pub(crate) fn routes() -> Vec<Route> {
    vec![
        Route::post("/pairings", Allow::Person, "Make a single-use link that signs a phone in as you", pair)
            .body::<NewSignInLink>()
            .reply::<Pairing>(),
        Route::get("/devices", Allow::Person, "List your browsers and phones", list).reply::<Vec<Credential>>(),
        Route::delete("/devices/{id}", Allow::Person, "Sign a device out, with those that it paired", revoke)
            .reply::<Credential>(),
    ]
}

/// Dark on light in either theme, as cameras expect.
pub fn qr_svg(link: &str) -> ApiResult<String> {
    Ok(QrCode::new(link).map_err(ApiError::internal)?.render::<svg::Color>().module_dimensions(1, 1).build())
}

/// The credential that all of a person's devices descend from. Names alone would let one guest pose as another.
pub(crate) fn person_behind(app: &App, credential: &Credential) -> String {
    let Terms { name, rights, parent, .. } = &credential.terms;
    let same_person = |parent: &Caller| parent.credential.terms.name == *name && parent.rights() == *rights;
    let parent = parent.as_deref().and_then(|id| app.credentials.get(id)).filter(same_person);
    parent.map_or_else(|| credential.id.clone(), |parent| person_behind(app, &parent.credential))
}

fn devices(app: &App, caller: &Caller) -> Vec<Credential> {
    let person = person_behind(app, &caller.credential);
    let own = |it: &Credential| it.terms.device.is_some() && person_behind(app, it) == person;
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
    let path = new.path.unwrap_or_else(|| "/".to_owned());
    if !path.starts_with('/')
        || path.len() > 200
        || !path.chars().all(|it| it.is_ascii_alphanumeric() || "/-".contains(it))
    {
        return Err(Refusal::invalid("`path` must be one of the board's pages, such as /c/CODE/inbox.").into());
    }
    let own = &caller.credential;
    let terms = Terms { device: Some("Phone".to_owned()), parent: Some(own.id.clone()), ..own.terms.clone() };
    let link = codes::link(&app, &format!("{address}{path}"), terms, PAIRING_SECONDS).await?;
    let warning = address.starts_with("http:").then(|| PLAIN_HTTP_COSTS.to_owned());
    Ok(Json(Pairing { qr: qr_svg(&link.url)?, link, warning }))
}

async fn list(State(app): State<App>, caller: Caller) -> Json<Vec<Credential>> {
    Json(devices(&app, &caller))
}

async fn revoke(State(app): State<App>, caller: Caller, Param(id): Param<String>) -> ApiResult<Json<Credential>> {
    if !devices(&app, &caller).iter().any(|device| device.id == id) {
        return Err(Refusal::not_found("You have no such device. `tandem pair --list` shows yours.").into());
    }
    access::revoke(&app, &caller.actor, &id).await.map(Json)
}
