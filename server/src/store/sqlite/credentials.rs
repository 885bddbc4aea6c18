use rusqlite::{Connection, OptionalExtension, Row, params};
use shared::Timestamp;
use shared::api::Credential;

use crate::ApiResult;
use crate::store::credentials::{CodeOffer, CredentialRows, StoredCode, TokenHash};

impl CredentialRows for Connection {
    fn credentials(&self) -> ApiResult<Vec<(TokenHash, Credential)>> {
        let mut select = self.prepare("SELECT token_hash, credential FROM credentials ORDER BY rowid")?;
        select.query_and_then([], |row| Ok((row.get(0)?, serde_json::from_str(&row.get::<_, String>(1)?)?)))?.collect()
    }

    fn credential(&self, id: &str) -> ApiResult<Option<Credential>> {
        let select = "SELECT credential FROM credentials WHERE id = ?";
        let json: Option<String> = self.query_row(select, [id], |row| row.get(0)).optional()?;
        Ok(json.map(|json| serde_json::from_str(&json)).transpose()?)
    }

    fn insert_credential(&self, token: &TokenHash, credential: &Credential) -> ApiResult<()> {
        let json = serde_json::to_string(credential)?;
        self.execute("INSERT INTO credentials VALUES (?, ?, ?)", params![credential.id, token, json])?;
        Ok(())
    }

    fn replace_credential(&self, credential: &Credential) -> ApiResult<()> {
        let json = serde_json::to_string(credential)?;
        self.execute("UPDATE credentials SET credential = ? WHERE id = ?", params![json, credential.id])?;
        Ok(())
    }

    fn code(&self, code: &TokenHash) -> ApiResult<Option<StoredCode>> {
        let mut select = self.prepare("SELECT terms, expires_at, used FROM codes WHERE code_hash = ?")?;
        select.query_and_then([code], stored_code)?.next().transpose()
    }

    fn unused_codes(&self) -> ApiResult<Vec<(TokenHash, StoredCode)>> {
        let select =
            "SELECT terms, expires_at, used, code_hash FROM codes WHERE NOT used ORDER BY expires_at, code_hash";
        self.prepare(select)?.query_and_then([], |row| Ok((row.get(3)?, stored_code(row)?)))?.collect()
    }

    fn insert_code(&self, code: &TokenHash, offer: &CodeOffer, expires_at: Timestamp) -> ApiResult<()> {
        let json = serde_json::to_string(offer)?;
        self.execute("INSERT INTO codes VALUES (?, ?, ?, 0)", params![code, json, expires_at.0])?;
        Ok(())
    }

    fn use_code(&self, code: &TokenHash) -> ApiResult<bool> {
        Ok(self.execute("UPDATE codes SET used = 1 WHERE code_hash = ? AND NOT used", [code])? == 1)
    }

    fn delete_code(&self, code: &TokenHash) -> ApiResult<()> {
        self.execute("DELETE FROM codes WHERE code_hash = ?", [code])?;
        Ok(())
    }

    fn delete_codes_expired_before(&self, time: Timestamp) -> ApiResult<()> {
        self.execute("DELETE FROM codes WHERE expires_at < ?", [time.0])?;
        Ok(())
    }
}

fn stored_code(row: &Row) -> ApiResult<StoredCode> {
    let offer = serde_json::from_str(&row.get::<_, String>(0)?)?;
    Ok(StoredCode { offer, expires_at: Timestamp(row.get(1)?), used: row.get(2)? })
}
