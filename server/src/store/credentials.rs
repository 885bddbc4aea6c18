//! Credentials and single-use codes, both under the hash of their secret.

use serde::{Deserialize, Serialize};
use shared::api::{Credential, Terms};
use shared::{Actor, Timestamp};

use super::backend::Tables;
use super::{SERVER, Store};
use crate::ApiResult;

/// What is stored of a token or a code. Both are random, so a fast hash is enough.
pub type TokenHash = [u8; 32];

/// How long a dead code is kept, so that its holder is told why it fails.
const CODES_KEPT_SECONDS: i64 = 30 * 86_400;

/// The kind of the blobs by which a start knows whether a token file was replaced.
pub const HOME_TOKEN: &str = "home token";

/// What a code gives.
#[derive(Serialize, Deserialize)]
pub struct CodeOffer {
    #[serde(flatten)]
    pub terms: Terms,
    /// An invite from 0.1.0 names none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inviter: Option<Actor>,
}

pub struct StoredCode {
    pub offer: CodeOffer,
    pub expires_at: Timestamp,
    pub used: bool,
}

pub(super) trait CredentialRows {
    /// Oldest first, so each follows its parent.
    fn credentials(&self) -> ApiResult<Vec<(TokenHash, Credential)>>;
    fn credential(&self, id: &str) -> ApiResult<Option<Credential>>;
    fn insert_credential(&self, token: &TokenHash, credential: &Credential) -> ApiResult<()>;
    fn replace_credential(&self, credential: &Credential) -> ApiResult<()>;
    fn code(&self, code: &TokenHash) -> ApiResult<Option<StoredCode>>;
    /// The first to expire first.
    fn unused_codes(&self) -> ApiResult<Vec<(TokenHash, StoredCode)>>;
    fn insert_code(&self, code: &TokenHash, offer: &CodeOffer, expires_at: Timestamp) -> ApiResult<()>;
    /// Whether this call was the one that used it up.
    fn use_code(&self, code: &TokenHash) -> ApiResult<bool>;
    fn delete_code(&self, code: &TokenHash) -> ApiResult<()>;
    fn delete_codes_expired_before(&self, time: Timestamp) -> ApiResult<()>;
}

impl dyn Tables + '_ {
    /// A revocation is final, whatever raced with it.
    pub(super) fn update_credential(&self, credential: &Credential) -> ApiResult<()> {
        match self.credential(&credential.id)? {
            Some(stored) if stored.revoked_at.is_none() => self.replace_credential(credential),
            _ => Ok(()),
        }
    }

    /// Deletes the unused codes that `pick` picks, and counts them.
    pub(super) fn withdraw_codes(&self, pick: impl Fn(&TokenHash, &StoredCode) -> bool) -> ApiResult<usize> {
        let mut codes = self.unused_codes()?;
        codes.retain(|(hash, code)| pick(hash, code));
        codes.iter().try_for_each(|(hash, _)| self.delete_code(hash))?;
        Ok(codes.len())
    }
}

impl StoredCode {
    /// A sign-in or pairing link has a parent.
    fn invites_to(&self, canvas: &str, now: Timestamp) -> bool {
        let terms = &self.offer.terms;
        self.expires_at > now && terms.canvas.as_deref() == Some(canvas) && terms.parent.is_none()
    }
}

/// Names an invite, and says nothing of its code.
fn invite_id(code: &TokenHash) -> String {
    hex::encode(&code[..5])
}

impl Store {
    /// Oldest first, so each follows its parent.
    pub fn credentials(&self) -> ApiResult<Vec<(TokenHash, Credential)>> {
        self.look(|tables| tables.credentials())
    }

    pub async fn add_credential(&self, token: TokenHash, credential: Credential) -> ApiResult<()> {
        self.change_access(move |tables| tables.insert_credential(&token, &credential)).await
    }

    /// One that is revoked stays as it is.
    pub async fn update_credentials(&self, changed: Vec<Credential>) -> ApiResult<()> {
        self.change_access(move |tables| changed.iter().try_for_each(|it| tables.update_credential(it))).await
    }

    pub async fn add_code(&self, code: TokenHash, offer: CodeOffer, expires_at: Timestamp) -> ApiResult<()> {
        self.change_access(move |tables| {
            tables.delete_codes_expired_before(local::now().plus_seconds(-CODES_KEPT_SECONDS))?;
            tables.insert_code(&code, &offer, expires_at)
        })
        .await
    }

    pub async fn code(&self, code: TokenHash) -> ApiResult<Option<StoredCode>> {
        self.read(move |store| store.look(|tables| tables.code(&code))).await
    }

    /// Trades a code for a credential. If the code is used or gone, it stores nothing and says so.
    pub async fn redeem_code(&self, code: TokenHash, token: TokenHash, credential: Credential) -> ApiResult<bool> {
        self.change_access(move |tables| {
            Ok(tables.use_code(&code)? && tables.insert_credential(&token, &credential).map(|()| true)?)
        })
        .await
    }

    /// Those of a canvas that are neither used nor expired, each with its id, the first to expire first.
    pub async fn invites(&self, canvas: &str, now: Timestamp) -> ApiResult<Vec<(String, StoredCode)>> {
        let codes = self.read(|store| store.look(|tables| tables.unused_codes())).await?;
        let invites = codes.into_iter().filter(|(_, code)| code.invites_to(canvas, now));
        Ok(invites.map(|(hash, code)| (invite_id(&hash), code)).collect())
    }

    /// Deletes one of them, or with no `id` all, and counts them.
    pub async fn withdraw_invites(&self, canvas: &str, id: Option<String>, now: Timestamp) -> ApiResult<usize> {
        let canvas = canvas.to_owned();
        let is_meant = move |hash: &TokenHash, code: &StoredCode| {
            code.invites_to(&canvas, now) && id.as_ref().is_none_or(|id| *id == invite_id(hash))
        };
        self.change_access(move |tables| tables.withdraw_codes(is_meant)).await
    }

    /// Deletes the unused links that a credential made, and the invites that it may have made.
    pub async fn withdraw_codes_of(&self, maker: &Credential) -> ApiResult<()> {
        let (id, canvas) = (maker.id.clone(), maker.terms.canvas.clone());
        let is_theirs = move |_: &TokenHash, code: &StoredCode| {
            let CodeOffer { terms, inviter } = &code.offer;
            let made_by = inviter.as_ref().map(|inviter| &*inviter.credential).or(terms.parent.as_deref());
            made_by.is_none_or(|made_by| made_by == id) && (canvas.is_none() || terms.canvas == canvas)
        };
        self.change_access(move |tables| tables.withdraw_codes(is_theirs).map(drop)).await
    }

    async fn change_access<T: Send + 'static>(
        &self,
        work: impl FnOnce(&dyn Tables) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        self.run(move |store| store.write(SERVER, work)).await
    }
}
