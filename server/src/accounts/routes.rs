//! A browser's way through a sign-in: to the provider, back from it, and on to a canvas with a single-use code.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Redirect, Response};
use local::now;
use schemars::JsonSchema;
use serde::Deserialize;
use shared::api::{OIDC_START, PREFIX, Terms};

use super::attempt::{LIFETIME_SECONDS, SignInAttempt};
use super::pages::{CanvasChoice, SignInPage};
use super::person::VerifiedAccount;
use super::provider::Expected;
use super::{People, settings};
use crate::App;
use crate::access::Allow;
use crate::grants::codes::{self, BROWSER_SECONDS};
use crate::http::{Query, Room, Route};

const CALLBACK: &str = "/oidc/callback";
const ENTER: &str = "/oidc/enter";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Wanted {
    /// The board's page to end on, such as /c/CODE/inbox.
    path: String,
    /// End on a code for `tandem join`.
    terminal: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Returned {
    state: String,
    code: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Chosen {
    state: String,
    canvas: Option<String>,
}

pub fn routes() -> Vec<Route<People>> {
    vec![
        Route::get("/oidc", Allow::Anyone, "Where a browser signs in, if this host has an identity provider", offer)
            .reply::<Option<String>>(),
        Route::get(OIDC_START, Allow::Anyone, "Send a browser to the identity provider", start).query::<Wanted>(),
        Route::get(CALLBACK, Allow::Anyone, "Take a browser back from the identity provider", callback)
            .query::<Returned>(),
        Route::get(ENTER, Allow::Anyone, "Finish a browser's sign-in on one canvas", enter).query::<Chosen>(),
    ]
}

fn address(app: &App, route: &str) -> String {
    format!("{}{PREFIX}{route}", app.addresses.best_url())
}

async fn offer(State(app): State<App>) -> Json<Option<String>> {
    Json(app.config.oidc.as_ref().map(|_| address(&app, OIDC_START)))
}

async fn start(
    State(app): State<App>,
    Room(people): Room<People>,
    Query(wanted): Query<Wanted>,
) -> Result<Response, SignInPage> {
    let attempt = SignInAttempt::begin(wanted.terminal, &wanted.path);
    let url = people.provider.sign_in_url(settings(&app)?, &attempt, address(&app, CALLBACK)).await;
    let url = url.map_err(|error| SignInPage::of_provider(&app, &error).with_way_back(Some(&attempt)))?;
    Ok(([(header::SET_COOKIE, attempt.cookie(&app, LIFETIME_SECONDS))], Redirect::to(&url)).into_response())
}

async fn callback(
    State(app): State<App>,
    Room(people): Room<People>,
    headers: HeaderMap,
    Query(returned): Query<Returned>,
) -> Result<Redirect, SignInPage> {
    let attempt = attempt_of(&app, &headers, &returned.state)?;
    verify(&app, &people, &attempt, returned).await.map_err(|page| page.with_way_back(Some(&attempt)))?;
    Ok(Redirect::to(&format!("{PREFIX}{ENTER}?state={}", attempt.state())))
}

async fn enter(
    State(app): State<App>,
    Room(people): Room<People>,
    headers: HeaderMap,
    Query(chosen): Query<Chosen>,
) -> Result<Response, SignInPage> {
    let attempt = attempt_of(&app, &headers, &chosen.state)?;
    let finished = finish(&app, &people, &attempt, chosen.canvas.as_deref()).await;
    finished.map_err(|page| page.with_way_back(Some(&attempt)))
}

fn attempt_of(app: &App, headers: &HeaderMap, state: &str) -> Result<SignInAttempt, SignInPage> {
    settings(app)?;
    SignInAttempt::of(app, headers, state).ok_or_else(|| SignInPage::unknown_attempt().with_way_back(None))
}

/// Finds out who came back.
async fn verify(
    app: &App,
    people: &Arc<People>,
    attempt: &SignInAttempt,
    returned: Returned,
) -> Result<(), SignInPage> {
    let (settings, provider) = (settings(app)?, &people.provider);
    let Some(code) = returned.code else {
        return Err(SignInPage::denied(
            app,
            returned.error_description.or(returned.error).as_deref().unwrap_or("nothing"),
        ));
    };
    SignInAttempt::forget_old_ones(app).await?;
    // A provider that sees a code twice takes back the tokens that it gave for it.
    if !attempt.takes(app, "return").await? {
        return Err(SignInPage::used_attempt());
    }
    let failed = |error| SignInPage::of_provider(app, &error);
    let tokens = provider.redeem(settings, attempt, address(app, CALLBACK), code).await.map_err(failed)?;
    let identity = provider.identify(settings, &tokens, Expected::SignIn(attempt)).await.map_err(failed)?;
    let account = VerifiedAccount { issuer: settings.issuer.clone(), identity, confirmed_at: now() };

    let person = people.person(app, account.id());
    let _turn = person.turn.lock().await;
    if account.roles(app, settings).is_empty() {
        person.remove(app, settings).await?;
        return Err(SignInPage::no_role(app, &account.identity));
    }
    if let Some(token) = tokens.refresh_token() {
        person.keep_renewal(app, &token, false).await?;
    } else if person.renewal(app).await?.is_none() {
        let (name, seconds) = (&account.identity.name, settings.recheck.as_secs());
        tracing::warn!("the identity provider gave no refresh token, so {name} must sign in again in {seconds} s");
    }
    person.confirm(app, settings, &account).await?;
    Ok(attempt.keep_account(app, &person.id).await?)
}

async fn finish(
    app: &App,
    people: &Arc<People>,
    attempt: &SignInAttempt,
    chosen: Option<&str>,
) -> Result<Response, SignInPage> {
    let settings = settings(app)?;
    let person = people.person(app, attempt.account(app).await?.ok_or_else(SignInPage::unknown_attempt)?);
    let _turn = person.turn.lock().await;
    let account = person.account(app).await?.filter(|account| account.issuer == settings.issuer);
    let account = account.ok_or_else(SignInPage::used_attempt)?;
    let (roles, wanted) = (account.roles(app, settings), chosen.or(attempt.canvas()));
    let name_of = |code: &str| app.engine.canvas(code).map(|it| it.state().name.to_string()).unwrap_or_default();
    let found = match wanted {
        Some(wanted) => roles.iter().find(|(code, _)| code.eq_ignore_ascii_case(wanted)),
        None => roles.first().filter(|_| roles.len() == 1),
    };
    let Some((canvas, role)) = found else {
        let link = |code: &str| format!("{PREFIX}{ENTER}?state={}&canvas={code}", attempt.state());
        let choices: Vec<_> = roles
            .iter()
            .map(|(code, role)| CanvasChoice { name: name_of(code), role: *role, link: link(code) })
            .collect();
        return Ok(SignInPage::choices(app, &choices, wanted).into_response());
    };
    let vouching = *person.vouching.borrow();
    if !vouching.is_renewable && vouching.ends_at(settings) <= now() {
        return Err(SignInPage::lapsed_attempt());
    }
    if !attempt.takes(app, "enter").await? {
        return Err(SignInPage::used_attempt());
    }

    let own = person.standing_on(app, &account, canvas, *role).await?;
    // The provider's word may have run out while they chose, and a new credential has missed that pause.
    person.enforce(app, settings);
    let (name, forget) = (own.terms.name.clone(), [(header::SET_COOKIE, attempt.cookie(app, 0))]);
    let terms = Terms { parent: Some(own.id), device: Some("browser".to_owned()), ..own.terms };
    if attempt.is_for_terminal {
        let link = codes::link(app, "", terms, LIFETIME_SECONDS).await?;
        return Ok((forget, SignInPage::code_for_terminal(&name, &name_of(canvas), &link.code)).into_response());
    }
    // Without a refresh token it soon gives way to another sign-in, and would only lengthen the list of devices.
    let expires_at =
        if vouching.is_renewable { now().plus_seconds(BROWSER_SECONDS) } else { vouching.ends_at(settings) };
    let is_wanted = attempt.canvas().is_some_and(|code| code.eq_ignore_ascii_case(canvas));
    let path = if is_wanted { attempt.path.clone() } else { format!("/c/{canvas}/board") };
    let page = format!("{}{path}", app.addresses.best_url());
    let link = codes::link(app, &page, Terms { expires_at: Some(expires_at), ..terms }, LIFETIME_SECONDS).await?;
    Ok((forget, Redirect::to(&link.url)).into_response())
}
