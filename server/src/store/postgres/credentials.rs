use shared::Timestamp;
use shared::api::Credential;
use tokio_postgres::Row;

use super::session::Session;
use crate::store::credentials::{CodeOffer, CredentialRows, StoredCode, TokenHash};
use crate::{ApiError, ApiResult};

impl CredentialRows for Session {
    fn credentials(&self) -> ApiResult<Vec<(TokenHash, Credential)>> {
        let rows = self.query("SELECT token_hash, credential FROM credentials ORDER BY position", &[])?;
        rows.iter().map(|row| Ok((hash(row, 0)?, serde_json::from_str(row.try_get(1)?)?))).collect()
    }

    fn credential(&self, id: &str) -> ApiResult<Option<Credential>> {
        let json = self.value::<String>("SELECT credential FROM credentials WHERE id = $1", &[&id])?;
        Ok(json.map(|json| serde_json::from_str(&json)).transpose()?)
    }

    fn insert_credential(&self, token: &TokenHash, credential: &Credential) -> ApiResult<()> {
        let insert = "INSERT INTO credentials (id, token_hash, credential) VALUES ($1, $2, $3)";
        self.execute(insert, &[&credential.id, &&token[..], &serde_json::to_string(credential)?]).map(drop)
    }

    fn replace_credential(&self, credential: &Credential) -> ApiResult<()> {
        let update = "UPDATE credentials SET credential = $2 WHERE id = $1";
        self.execute(update, &[&credential.id, &serde_json::to_string(credential)?]).map(drop)
    }

    fn code(&self, code: &TokenHash) -> ApiResult<Option<StoredCode>> {
        let rows = self.query("SELECT terms, expires_at, used FROM codes WHERE code_hash = $1", &[&&code[..]])?;
        rows.first().map(stored_code).transpose()
    }

    fn unused_codes(&self) -> ApiResult<Vec<(TokenHash, StoredCode)>> {
        let select =
            "SELECT terms, expires_at, used, code_hash FROM codes WHERE NOT used ORDER BY expires_at, code_hash";
        self.query(select, &[])?.iter().map(|row| Ok((hash(row, 3)?, stored_code(row)?))).collect()
    }

    fn insert_code(&self, code: &TokenHash, offer: &CodeOffer, expires_at: Timestamp) -> ApiResult<()> {
        let insert = "INSERT INTO codes (code_hash, terms, expires_at) VALUES ($1, $2, $3)";
        self.execute(insert, &[&&code[..], &serde_json::to_string(offer)?, &expires_at.0]).map(drop)
    }

    fn use_code(&self, code: &TokenHash) -> ApiResult<bool> {
        Ok(self.execute("UPDATE codes SET used = true WHERE code_hash = $1 AND NOT used", &[&&code[..]])? == 1)
    }

    fn delete_code(&self, code: &TokenHash) -> ApiResult<()> {
        self.execute("DELETE FROM codes WHERE code_hash = $1", &[&&code[..]]).map(drop)
    }

    fn delete_codes_expired_before(&self, time: Timestamp) -> ApiResult<()> {
        self.execute("DELETE FROM codes WHERE expires_at < $1", &[&time.0]).map(drop)
    }
}

fn hash(row: &Row, column: usize) -> ApiResult<TokenHash> {
    row.try_get::<_, &[u8]>(column)?.try_into().map_err(ApiError::internal)
}

fn stored_code(row: &Row) -> ApiResult<StoredCode> {
    let offer = serde_json::from_str(row.try_get(0)?)?;
    Ok(StoredCode { offer, expires_at: Timestamp(row.try_get(1)?), used: row.try_get(2)? })
}
