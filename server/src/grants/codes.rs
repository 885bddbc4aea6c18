//! Single-use codes that are traded for a credential: `tandem open`, pairing and invites.

use std::time::Duration;

use local::now;
use qrcode::QrCode;
use qrcode::render::svg;
use shared::api::team::{CodeFate, UnusedInvite};
use shared::api::{IssuedCredential, SignIn, SignInLink, Terms};
use shared::{Actor, Code, Refusal};

use super::issuing::refuse_unverified;
use super::names::{self, NamedBy};
use crate::access::hash;
use crate::store::{CodeOffer, StoredCode};
use crate::{ApiError, ApiResult, App};

/// How long a browser stays signed in.
pub const BROWSER_SECONDS: i64 = 90 * 86_400;
/// A proxy may cut a request that is silent for longer.
const WAIT_MAX: Duration = Duration::from_secs(25);

/// Makes a link to `page` that gives a credential on these terms. A blank name is left for the newcomer to choose.
/// The code travels in the fragment, which browsers send to no server.
pub async fn link(app: &App, page: &str, terms: Terms, seconds: i64) -> ApiResult<SignInLink> {
    make(app, page, CodeOffer { terms, inviter: None }, seconds).await
}

/// The same for another person. It is recorded as the inviter's doing, and ends when their access does.
pub async fn invite(app: &App, by: &Actor, page: &str, terms: Terms, seconds: i64) -> ApiResult<SignInLink> {
    make(app, page, CodeOffer { terms, inviter: Some(by.clone()) }, seconds).await
}

async fn make(app: &App, page: &str, offer: CodeOffer, seconds: i64) -> ApiResult<SignInLink> {
    refuse_unverified(app, &offer.terms)?;
    app.limits.links.0.spend(offer.terms.name.clone(), 1)?;
    let code = hex::encode(local::random::<16>());
    let (stored, expires_at) = (hash(&code), now().plus_seconds(seconds));
    app.store.add_code(stored, offer, expires_at).await?;
    Ok(SignInLink { url: format!("{page}#code={code}"), code, expires_at })
}

/// What a code would give, without using it up.
pub async fn peek(app: &App, code: &str) -> ApiResult<Terms> {
    Ok(offer(app, code).await?.terms)
}

async fn offer(app: &App, code: &str) -> ApiResult<CodeOffer> {
    let stored = hash(code.trim());
    let problem = match app.store.code(stored).await? {
        None => "is not one of this server's, or was withdrawn",
        Some(code) if code.used => USED,
        Some(code) if code.expires_at <= now() => "has expired",
        Some(code) if inviter_has_left(app, &code) => "ended with the access of whoever made it",
        Some(code) => return Ok(refuse_unverified(app, &code.offer.terms).map(|()| code.offer)?),
    };
    Err(refuse(problem).into())
}

fn inviter_has_left(app: &App, code: &StoredCode) -> bool {
    code.offer.inviter.as_ref().is_some_and(|inviter| app.credentials.get_or_successor(&inviter.credential).is_none())
}

/// Answers once the code no longer works, or after a while that it still does.
pub async fn wait_for_fate(app: &App, code: &str) -> ApiResult<CodeFate> {
    let stored = hash(code.trim());
    let patience = tokio::time::Instant::now() + WAIT_MAX;
    loop {
        let another_ended = app.code_ended.notified();
        let left = match app.store.code(stored).await? {
            Some(code) if code.used => return Ok(CodeFate::Used),
            Some(code) if code.expires_at <= now() => return Ok(CodeFate::Expired),
            Some(code) if !inviter_has_left(app, &code) => code.expires_at.0 - now().0,
            _ => return Ok(CodeFate::Withdrawn),
        };
        tokio::select! {
            () = another_ended => {}
            () = tokio::time::sleep(Duration::from_millis(left.max(1) as u64)) => {}
            () = tokio::time::sleep_until(patience) => return Ok(CodeFate::Unused),
            () = app.stopping.cancelled() => return Ok(CodeFate::Unused),
        }
    }
}

pub async fn unused_invites(app: &App, canvas: &str) -> ApiResult<Vec<UnusedInvite>> {
    let stored = app.store.invites(canvas, now()).await?;
    let listed = |(id, StoredCode { offer, expires_at, .. })| UnusedInvite {
        id,
        name: Some(offer.terms.name).filter(|name| !name.is_empty()),
        rights: offer.terms.rights,
        invited_by: offer.inviter.map(|inviter| inviter.name.to_string()),
        expires_at,
    };
    Ok(stored.into_iter().filter(|(_, code)| !inviter_has_left(app, code)).map(listed).collect())
}

/// Ends one unused invite, or with no `id` all of a canvas's, and counts them.
pub async fn withdraw_invites(app: &App, canvas: &str, id: Option<String>) -> ApiResult<usize> {
    let count = app.store.withdraw_invites(canvas, id, now()).await?;
    app.code_ended.notify_waiters();
    Ok(count)
}

const USED: &str = "was already used, and works only once";

fn refuse(problem: &str) -> Refusal {
    Refusal::new(Code::Unauthorized, format!("This link {problem}. Ask for a new one, or run `tandem open` again."))
}

/// Uses a code up. A bad name leaves it unused.
pub async fn redeem(app: &App, sign_in: SignIn) -> ApiResult<IssuedCredential> {
    let _turn = app.naming.lock().await;
    let CodeOffer { mut terms, inviter } = offer(app, &sign_in.code).await?;
    let named_by = if terms.name.is_empty() { NamedBy::Newcomer } else { NamedBy::Giver };
    if named_by == NamedBy::Newcomer {
        terms.name = sign_in.name.as_deref().unwrap_or("guest").trim().to_owned();
    }
    terms.name = names::unused(app, &terms, named_by);
    terms.device = sign_in.device.or(terms.device);
    let issued = app.credentials.mint(terms)?;
    if !app.store.redeem_code(hash(sign_in.code.trim()), hash(&issued.token), issued.credential.clone()).await? {
        return Err(refuse(USED).into());
    }
    app.credentials.admit(&issued);
    app.code_ended.notify_waiters();
    let credential = &issued.credential;
    super::issuing::record(app, &inviter.unwrap_or_else(|| credential.actor()), credential, true).await;
    Ok(issued)
}

/// Dark on light in either theme, as cameras expect.
pub fn qr_svg(link: &str) -> ApiResult<String> {
    Ok(QrCode::new(link).map_err(ApiError::internal)?.render::<svg::Color>().module_dimensions(1, 1).build())
}
