use axum::extract::{ConnectInfo, FromRequestParts, RawPathParams, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use shared::api::VERSION_HEADER;
use shared::{Code, Refusal, Rights};

use super::listener::Peer;
use super::{Admission, assets};
use crate::access::{Allow, Caller};
use crate::{ApiError, ApiResult, App};

const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
    style-src-attr 'unsafe-inline'; img-src 'self' data:; font-src 'self'; connect-src 'self'; manifest-src 'self'; \
    worker-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
    (VERSION_HEADER, local::VERSION),
];

/// Stands before everything, the page included.
pub async fn guard(
    State(app): State<App>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
    next: Next,
) -> Response {
    peer.sent_a_request();
    let is_git = text(request.headers(), header::USER_AGENT).is_some_and(|agent| agent.starts_with("git/"));
    let mut response = match check_names(&app, &peer, request.headers()) {
        Ok(()) => crate::error::answering_panics(next.run(request)).await.into_response(),
        Err(refusal) => ApiError(refusal).into_response(),
    };
    // Git waits for this challenge. A browser would answer it with a password dialog.
    if is_git && response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Basic realm=\"Tandem\""));
    }
    for (name, value) in HEADERS {
        response.headers_mut().entry(HeaderName::from_static(name)).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn check_names(app: &App, peer: &Peer, headers: &HeaderMap) -> Result<(), Refusal> {
    let advice = "If that address is yours, start the server with --public-url set to it.";
    let host = text(headers, header::HOST).unwrap_or_default();
    if !app.addresses.accepts_host(host, peer.local) {
        return Err(Refusal::forbidden(format!("This server does not answer to the Host {host:?}. {advice}")));
    }
    let mut origins = headers.get_all(header::ORIGIN).iter().map(|origin| origin.to_str().unwrap_or_default());
    match origins.find(|origin| !app.addresses.accepts_origin(origin, host)) {
        Some(origin) => Err(Refusal::forbidden(format!("Pages from the Origin {origin:?} may not call it. {advice}"))),
        None => Ok(()),
    }
}

/// Stands before each route: the credential, its rights, and the canvas that the path names.
pub async fn admit(
    State((app, admission)): State<(App, Admission)>,
    request: Request,
    next: Next,
) -> ApiResult<Response> {
    let (mut parts, body) = request.into_parts();
    parts.extensions.insert(admission);
    if admission.allow == Allow::Anyone {
        return admit_stranger(&app, Request::from_parts(parts, body), next).await;
    }
    let caller = authenticate(&app, &parts).await?;
    if !admission.allow.admits(&caller) {
        let who = match caller.rights() {
            Rights::Monitor => "other credentials, since a monitor's reads /metrics and nothing else",
            _ => admission.allow.who(),
        };
        return Err(Refusal::forbidden(format!("This is open only to {who}. Ask a person who has the right.")).into());
    }
    let params = RawPathParams::from_request_parts(&mut parts, &app).await;
    let params = params.map_err(|_| Refusal::invalid("The path is not valid UTF-8."))?;
    if let Some((_, code)) = params.iter().find(|(name, _)| *name == "canvas") {
        parts.extensions.insert(caller.canvas(&app.engine, code)?);
    }
    parts.extensions.insert(caller.clone());
    super::tether::run(caller, Request::from_parts(parts, body), next).await
}

/// An open route takes a code in place of a credential, so its failures are counted and guessing is cut off.
async fn admit_stranger(app: &App, request: Request, next: Next) -> ApiResult<Response> {
    let (failures, from) = (&app.limits.failures, remote(app, request.headers(), request.extensions()));
    failures.codes.check(&from)?;
    let response = next.run(request).await;
    if response.status() == StatusCode::UNAUTHORIZED {
        failures.codes.spend(from, 1)?;
    }
    Ok(response)
}

async fn authenticate(app: &App, parts: &Parts) -> ApiResult<Caller> {
    let refuse = |problem| {
        let how = "Send `Authorization: Bearer TOKEN`, or sign a browser in with `tandem open`.";
        Refusal::new(Code::Unauthorized, format!("{problem} {how}"))
    };
    let token = presented(&parts.headers).ok_or_else(|| refuse("This needs a credential."))?;
    if let Some(known) = app.credentials.identify(&app.engine, &token) {
        return Ok(known?);
    }
    if let Some(homes) = &app.credentials.homes
        && let Some(caller) = homes.identify(&app.credentials, &token).await?
    {
        return Ok(caller);
    }
    // Many may share one address, so a good token is never refused for others' failures.
    app.limits.failures.tokens.spend(remote(app, &parts.headers, &parts.extensions), 1)?;
    Err(refuse("This server does not know that token.").into())
}

/// The token of a bearer header, of git's Basic header, or of a browser's WebSocket, which can set no header.
fn presented(headers: &HeaderMap) -> Option<String> {
    let Some(authorization) = text(headers, header::AUTHORIZATION) else {
        let mut protocols = text(headers, header::SEC_WEBSOCKET_PROTOCOL)?.split(',');
        return protocols.find_map(|protocol| protocol.trim().strip_prefix("bearer.")).map(str::to_owned);
    };
    let (scheme, value) = authorization.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("basic") {
        let pair = String::from_utf8(STANDARD.decode(value.trim()).ok()?).ok()?;
        return pair.split_once(':').map(|(_, password)| password.to_owned());
    }
    scheme.eq_ignore_ascii_case("bearer").then(|| value.trim().to_owned())
}

/// The board's files, or else a refusal that tells a stranger nothing about which routes exist.
pub async fn unrouted(State(app): State<App>, parts: Parts) -> ApiResult<Response> {
    let path = parts.uri.path();
    if matches!(parts.method, Method::GET | Method::HEAD)
        && !path.starts_with("/api/")
        && let Some(response) = assets::serve(path, &parts.headers)
    {
        return Ok(response);
    }
    authenticate(&app, &parts).await?;
    Err(Refusal::not_found("There is no such route. /api/v1/openapi.json lists them.").into())
}

pub async fn wrong_method(State(app): State<App>, parts: Parts) -> ApiResult<Response> {
    authenticate(&app, &parts).await?;
    let refusal = Refusal::invalid(format!("This route does not take {}. See /api/v1/openapi.json.", parts.method));
    Ok((StatusCode::METHOD_NOT_ALLOWED, axum::Json(refusal)).into_response())
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// A proxy puts the address that it saw last. Any before that is the client's own word.
fn remote(app: &App, headers: &HeaderMap, extensions: &axum::http::Extensions) -> Option<std::net::IpAddr> {
    let last = headers.get_all("x-forwarded-for").iter().next_back().filter(|_| app.config.behind_proxy);
    let forwarded = last.and_then(|list| list.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
    forwarded.or_else(|| extensions.get::<ConnectInfo<Peer>>().map(|peer| peer.remote))
}
