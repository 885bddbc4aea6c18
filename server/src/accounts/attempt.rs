//! One sign-in, from the Sign in button to a canvas.
//!
//! Its browser holds a random secret in a cookie, of which the state, the nonce and the PKCE verifier are hashes. So
//! only that browser can finish it, on any server, and a stranger who only begins sign-ins has nothing stored.

use axum::http::{HeaderMap, header};
use local::{now, random};
use sha2::{Digest, Sha256};
use shared::Timestamp;

use crate::store::SERVER;
use crate::{ApiResult, App};

/// The kind of the blobs that say how far each attempt has come.
const KIND: &str = "sign-in";
pub const LIFETIME_SECONDS: i64 = 600;
const PATH_BYTES_MAX: usize = 200;

pub struct SignInAttempt {
    started_at: Timestamp,
    secret: String,
    /// It ends in a code for `tandem join`, and signs the browser in to nothing.
    pub is_for_terminal: bool,
    /// The board's page that was wanted.
    pub path: String,
}

impl SignInAttempt {
    pub fn begin(is_for_terminal: bool, path: &str) -> Self {
        Self { started_at: now(), secret: hex::encode(random::<32>()), is_for_terminal, path: plain_part(path) }
    }

    /// The one that this browser began with this state, unless its time is up.
    pub fn of(app: &App, headers: &HeaderMap, state: &str) -> Option<Self> {
        let start = format!("{}=", cookie_name(app, state));
        let lists = headers.get_all(header::COOKIE).iter().filter_map(|list| list.to_str().ok());
        let value = lists.flat_map(|list| list.split(';')).find_map(|cookie| cookie.trim().strip_prefix(&start))?;
        let [started_at, secret, is_for_terminal, path] = value.split('.').collect::<Vec<_>>().try_into().ok()?;
        let attempt = Self {
            started_at: Timestamp(started_at.parse().ok()?),
            secret: secret.to_owned(),
            is_for_terminal: is_for_terminal.parse().ok()?,
            path: plain_part(path),
        };
        (is_recent(attempt.started_at) && attempt.state() == state).then_some(attempt)
    }

    /// For `Set-Cookie`. With no seconds, it removes the cookie.
    pub fn cookie(&self, app: &App, seconds: i64) -> String {
        let (name, secure) = (cookie_name(app, &self.state()), if is_secure(app) { "; Secure" } else { "" });
        format!("{name}={}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", self.value())
    }

    pub fn state(&self) -> String {
        self.derived("state")
    }

    pub fn nonce(&self) -> String {
        self.derived("nonce")
    }

    pub fn verifier(&self) -> String {
        self.derived("verifier")
    }

    /// The code of the canvas that `path` is a page of.
    pub fn canvas(&self) -> Option<&str> {
        self.path.strip_prefix("/c/")?.split('/').next()
    }

    /// Whether this is the first time that it takes this step.
    pub async fn takes(&self, app: &App, step: &str) -> ApiResult<bool> {
        let mark = random::<16>().to_vec();
        Ok(app.store.blob_or_put(SERVER, KIND, &self.key(step), mark.clone()).await? == mark)
    }

    pub async fn keep_account(&self, app: &App, id: &str) -> ApiResult<()> {
        app.store.put_blob_json(SERVER, KIND, &self.key("account"), &id).await
    }

    /// Whom the provider found it to be.
    pub async fn account(&self, app: &App) -> ApiResult<Option<String>> {
        app.store.blob_json(SERVER, KIND, &self.key("account")).await
    }

    pub async fn forget_old_ones(app: &App) -> ApiResult<()> {
        for key in app.store.blob_keys(SERVER, KIND).await? {
            if !key.split('.').next().and_then(|at| at.parse().ok()).map(Timestamp).is_some_and(is_recent) {
                app.store.remove_blob(SERVER, KIND, &key).await?;
            }
        }
        Ok(())
    }

    fn key(&self, step: &str) -> String {
        format!("{}.{}.{step}", self.started_at.0, self.state())
    }

    fn value(&self) -> String {
        format!("{}.{}.{}.{}", self.started_at.0, self.secret, self.is_for_terminal, self.path)
    }

    fn derived(&self, purpose: &str) -> String {
        hex::encode(Sha256::digest(format!("{purpose} {}", self.value())))
    }
}

/// In either direction, since another server's clock may be ahead.
fn is_recent(at: Timestamp) -> bool {
    at.0.abs_diff(now().0) < LIFETIME_SECONDS.unsigned_abs() * 1000
}

fn is_secure(app: &App) -> bool {
    app.addresses.best_url().starts_with("https:")
}

/// Each tab has its own. The prefix keeps a neighbouring host from setting one.
fn cookie_name(app: &App, state: &str) -> String {
    let prefix = if is_secure(app) { "__Host-" } else { "" };
    format!("{prefix}tandem-sign-in-{}", state.get(..8).unwrap_or_default())
}

/// A canvas's page, up to the first part that would need escaping. Anything else is the first page.
fn plain_part(path: &str) -> String {
    let Some(rest) = path.strip_prefix("/c/").filter(|rest| rest.len() <= PATH_BYTES_MAX) else { return "/".into() };
    let is_plain = |part: &&str| !part.is_empty() && part.chars().all(|it| it.is_ascii_alphanumeric() || it == '-');
    match rest.split('/').take_while(is_plain).collect::<Vec<_>>().join("/") {
        page if page.is_empty() => "/".into(),
        page => format!("/c/{page}"),
    }
}
