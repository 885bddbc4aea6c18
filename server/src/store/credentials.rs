//! Credentials and single-use codes, both under the hash of their secret.

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};
use shared::api::{Credential, Terms};
use shared::{Actor, Timestamp};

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

/// Oldest first, so each follows its parent.
pub fn all(db: &Connection) -> ApiResult<Vec<(TokenHash, Credential)>> {
    let mut select = db.prepare("SELECT token_hash, credential FROM credentials ORDER BY rowid")?;
    let rows = select.query_and_then([], |row| Ok((row.get(0)?, serde_json::from_str(&row.get::<_, String>(1)?)?)))?;
    rows.collect()
}

pub fn insert(db: &Connection, token: &TokenHash, credential: &Credential) -> ApiResult<()> {
    let json = serde_json::to_string(credential)?;
    db.execute("INSERT INTO credentials VALUES (?, ?, ?)", params![credential.id, token, json])?;
    Ok(())
}

/// A revocation is final, whatever raced with it.
pub fn update(db: &Connection, credential: &Credential) -> ApiResult<()> {
    let json = serde_json::to_string(credential)?;
    let update = "UPDATE credentials SET credential = ? WHERE id = ? AND credential ->> '$.revoked_at' IS NULL";
    db.execute(update, params![json, credential.id])?;
    Ok(())
}

pub fn insert_code(db: &Connection, code: &TokenHash, offer: &CodeOffer, expires_at: Timestamp) -> ApiResult<()> {
    db.execute("DELETE FROM codes WHERE expires_at < ?", [local::now().plus_seconds(-CODES_KEPT_SECONDS).0])?;
    db.execute("INSERT INTO codes VALUES (?, ?, ?, 0)", params![code, serde_json::to_string(offer)?, expires_at.0])?;
    Ok(())
}

pub fn code(db: &Connection, code: &TokenHash) -> ApiResult<Option<StoredCode>> {
    let select = "SELECT terms, expires_at, used FROM codes WHERE code_hash = ?";
    let row = db.query_row(select, [code], |row| <(String, i64, bool)>::try_from(row)).optional()?;
    let Some((terms, expires_at, used)) = row else { return Ok(None) };
    Ok(Some(StoredCode { offer: serde_json::from_str(&terms)?, expires_at: Timestamp(expires_at), used }))
}

/// Whether this call was the one that used it up.
pub fn use_code(db: &Connection, code: &TokenHash) -> ApiResult<bool> {
    Ok(db.execute("UPDATE codes SET used = 1 WHERE code_hash = ? AND NOT used", [code])? == 1)
}

/// Those of a canvas that are neither used nor expired. A sign-in or pairing link has a parent.
const OPEN_INVITES: &str =
    "NOT used AND expires_at > ?1 AND terms ->> '$.canvas' = ?2 AND terms ->> '$.parent' IS NULL";
/// Names an invite, and says nothing of its code.
const INVITE_ID: &str = "lower(hex(substr(code_hash, 1, 5)))";

/// Each with its id, the first to expire first.
pub fn invites(db: &Connection, canvas: &str, now: Timestamp) -> ApiResult<Vec<(String, StoredCode)>> {
    let select = format!("SELECT {INVITE_ID}, terms, expires_at FROM codes WHERE {OPEN_INVITES} ORDER BY expires_at");
    let mut select = db.prepare(&select)?;
    let rows = select.query_and_then(params![now.0, canvas], |row| {
        let (id, terms, expires_at) = <(String, String, i64)>::try_from(row)?;
        Ok((id, StoredCode { offer: serde_json::from_str(&terms)?, expires_at: Timestamp(expires_at), used: false }))
    })?;
    rows.collect()
}

/// Deletes one of them, or with no `id` all, and counts them.
pub fn withdraw_invites(db: &Connection, canvas: &str, id: Option<&str>, now: Timestamp) -> ApiResult<usize> {
    let delete = format!("DELETE FROM codes WHERE {OPEN_INVITES} AND (?3 IS NULL OR {INVITE_ID} = ?3)");
    Ok(db.execute(&delete, params![now.0, canvas, id])?)
}

/// Deletes the unused links that a credential made, and the invites that it may have made.
pub fn withdraw_codes_of(db: &Connection, maker: &Credential) -> ApiResult<()> {
    let delete = "DELETE FROM codes WHERE NOT used
        AND coalesce(terms ->> '$.inviter.credential', terms ->> '$.parent', ?1) = ?1
        AND (?2 IS NULL OR terms ->> '$.canvas' = ?2)";
    db.execute(delete, params![maker.id, maker.terms.canvas])?;
    Ok(())
}

pub fn withdraw_all_codes(db: &Connection) -> ApiResult<()> {
    db.execute("DELETE FROM codes WHERE NOT used", [])?;
    Ok(())
}
