//! One person at the provider: what it last said of them, and the access that follows from that.

use local::config::OidcSettings;
use local::now;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use shared::api::{Credential, Terms};
use shared::{Actor, Code, Refusal, Rights, Timestamp};
use tokio::sync::{Mutex, watch};

use super::identity::VerifiedIdentity;
use crate::store::SERVER;
use crate::{ApiResult, App, grants};

/// The kinds of two blobs, both under an account's id. Backups leave the second out.
pub const ACCOUNT: &str = "account";
const REFRESH_TOKEN: &str = "refresh token";

const UNCONFIRMED: &str = "The identity provider has not confirmed this access in time, so it is paused. It comes \
    back by itself once the provider answers.";
const LAPSED: &str = "This sign-in has run out. Sign in again on the host's board, and your agents and workers go on.";

#[derive(Serialize, Deserialize)]
pub struct VerifiedAccount {
    pub issuer: String,
    pub identity: VerifiedIdentity,
    pub confirmed_at: Timestamp,
}

#[derive(Serialize, Deserialize)]
pub struct StoredRefreshToken {
    pub token: String,
    /// It was sent and no answer is known, so the provider may have replaced it.
    pub unanswered: bool,
}

pub struct Person {
    pub id: String,
    /// Held while their account changes. Above all, a refresh token that rotates is never sent twice at once.
    pub turn: Mutex<()>,
    pub vouching: watch::Sender<Vouching>,
}

#[derive(Clone, Copy)]
pub struct Vouching {
    pub confirmed_at: Timestamp,
    /// The provider can be asked again without the person.
    pub is_renewable: bool,
}

const NOT_VOUCHED_FOR: Vouching = Vouching { confirmed_at: Timestamp(0), is_renewable: false };

impl VerifiedAccount {
    pub fn id(&self) -> String {
        hex::encode(&Sha256::digest(format!("{} {}", self.issuer, self.identity.subject))[..12])
    }

    /// The code of each canvas on which it has a role.
    pub fn roles(&self, app: &App, settings: &OidcSettings) -> Vec<(String, Rights)> {
        let codes = app.engine.canvases().into_iter().map(|canvas| canvas.code().to_owned());
        codes.filter_map(|code| self.identity.role_on(settings, &code).map(|role| (code, role))).collect()
    }
}

impl Vouching {
    pub fn ends_at(self, settings: &OidcSettings) -> Timestamp {
        Timestamp(self.confirmed_at.0 + settings.recheck.as_millis() as i64)
    }
}

impl Person {
    pub fn new(id: &str) -> Self {
        Self { id: id.to_owned(), turn: Mutex::default(), vouching: watch::Sender::new(NOT_VOUCHED_FOR) }
    }

    pub async fn account(&self, app: &App) -> ApiResult<Option<VerifiedAccount>> {
        app.store.blob_json(SERVER, ACCOUNT, &self.id).await
    }

    pub async fn renewal(&self, app: &App) -> ApiResult<Option<StoredRefreshToken>> {
        app.store.blob_json(SERVER, REFRESH_TOKEN, &self.id).await
    }

    pub async fn keep_renewal(&self, app: &App, token: &str, unanswered: bool) -> ApiResult<()> {
        app.store
            .put_blob_json(SERVER, REFRESH_TOKEN, &self.id, &StoredRefreshToken { token: token.to_owned(), unanswered })
            .await
    }

    /// Takes the provider's latest word.
    pub async fn confirm(&self, app: &App, settings: &OidcSettings, account: &VerifiedAccount) -> ApiResult<()> {
        app.store.put_blob_json(SERVER, ACCOUNT, &self.id, account).await?;
        self.resume(app, settings, account).await
    }

    /// Revokes what a stored account has no role for, and lets the rest work for as long as it is vouched for.
    pub async fn resume(&self, app: &App, settings: &OidcSettings, account: &VerifiedAccount) -> ApiResult<()> {
        let roles = account.roles(app, settings);
        if roles.is_empty() {
            return self.remove(app, settings).await;
        }
        // The greater a role, the earlier it sorts.
        let is_due = |Terms { canvas, rights, .. }: &Terms| {
            roles.iter().any(|(code, role)| canvas.as_ref() == Some(code) && role <= rights)
        };
        self.revoke_unless(app, is_due).await?;
        let is_renewable = self.renewal(app).await?.is_some();
        self.vouch(app, settings, Vouching { confirmed_at: account.confirmed_at, is_renewable });
        Ok(())
    }

    /// Ends all of their access for good.
    pub async fn remove(&self, app: &App, settings: &OidcSettings) -> ApiResult<()> {
        self.revoke_unless(app, |_| false).await?;
        app.store.remove_blob(SERVER, ACCOUNT, &self.id).await?;
        self.lapse(app, settings).await
    }

    /// Pauses all of it until they sign in again.
    pub async fn lapse(&self, app: &App, settings: &OidcSettings) -> ApiResult<()> {
        // Without it, the next start would take their credentials for those of another provider.
        if let Some(account) = self.account(app).await? {
            let account = VerifiedAccount { confirmed_at: NOT_VOUCHED_FOR.confirmed_at, ..account };
            app.store.put_blob_json(SERVER, ACCOUNT, &self.id, &account).await?;
        }
        app.store.remove_blob(SERVER, REFRESH_TOKEN, &self.id).await?;
        self.vouch(app, settings, NOT_VOUCHED_FOR);
        Ok(())
    }

    /// Their own credential on a canvas, which is made at their first sign-in there.
    pub async fn standing_on(
        &self,
        app: &App,
        account: &VerifiedAccount,
        canvas: &str,
        role: Rights,
    ) -> ApiResult<Credential> {
        let fits =
            |it: &Credential| it.terms.canvas.as_deref() == Some(canvas) && it.terms.rights == role && !it.suspended;
        if let Some(known) = app.credentials.roots_of(&self.id).into_iter().find(fits) {
            return Ok(known);
        }
        let (name, canvas) = (&account.identity.name, Some(canvas.to_owned()));
        let terms = Terms { account: Some(self.id.clone()), canvas, ..Terms::new(role, name) };
        Ok(grants::issue(app, &Actor::server(), terms).await?.credential)
    }

    /// Pauses or frees their credentials, as the clock has it.
    pub fn enforce(&self, app: &App, settings: &OidcSettings) {
        // Borrowed throughout, so that an older verdict cannot overwrite a newer one.
        let vouching = self.vouching.borrow();
        let has_ended = vouching.ends_at(settings) <= now();
        let why = |it: &Credential| match (vouching.is_renewable, it.terms.rights.is_person()) {
            _ if !has_ended => None,
            (true, _) => Some(Refusal::new(Code::Unavailable, UNCONFIRMED)),
            (false, true) => Some(Refusal::new(Code::Unauthorized, LAPSED)),
            // A worker waits this out, where it would give up on the other.
            (false, false) => Some(Refusal::new(Code::Unavailable, LAPSED)),
        };
        app.credentials.pause(|it| it.terms.account.as_ref() == Some(&self.id), why);
    }

    fn vouch(&self, app: &App, settings: &OidcSettings, vouching: Vouching) {
        self.vouching.send_replace(vouching);
        self.enforce(app, settings);
    }

    async fn revoke_unless(&self, app: &App, is_due: impl Fn(&Terms) -> bool) -> ApiResult<()> {
        for root in app.credentials.roots_of(&self.id) {
            if !is_due(&root.terms) {
                grants::revoke(app, &Actor::server(), &root.id).await?;
            }
        }
        Ok(())
    }
}
