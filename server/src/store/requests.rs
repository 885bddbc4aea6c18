//! The first answer to each request that changed something, so that a retry changes nothing.

use rusqlite::{Connection, OptionalExtension, ToSql, params};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use shared::api::Renewal;
use shared::{Actor, Refusal, Reply, Timestamp};

use super::Store;
use crate::ApiResult;

const KEPT_SECONDS: i64 = 14 * 86_400;

pub type Answer = Result<CarriedOut, Refusal>;

#[derive(Serialize, Deserialize)]
pub struct CarriedOut {
    #[serde(flatten)]
    pub reply: Reply,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub renewed: Vec<Renewal>,
}

/// Names a request. One credential's ids never meet another's.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct RequestKey([u8; 16]);

impl RequestKey {
    pub fn new(canvas: &str, actor: &Actor, request: &str) -> Self {
        let agent = actor.agent.map_or(0, |agent| agent.0);
        let digest = Sha256::digest(format!("{canvas}\0{}\0{agent}\0{request}", actor.credential));
        Self(std::array::from_fn(|index| digest[index]))
    }

    /// How the record names it.
    pub fn cause(self) -> String {
        hex::encode(&self.0[..8])
    }
}

/// An answer, ready to be inserted.
pub struct AnswerRow {
    pub key: RequestKey,
    at: Timestamp,
    json: String,
}

impl AnswerRow {
    pub fn new(key: RequestKey, at: Timestamp, answer: &Answer) -> ApiResult<Self> {
        Ok(Self { key, at, json: serde_json::to_string(answer)? })
    }

    pub fn answer(&self) -> ApiResult<Answer> {
        Ok(serde_json::from_str(&self.json)?)
    }
}

impl Store {
    /// The stored answer to each request that has an id. The connection that writes has these pages at hand, whereas a
    /// reader's cache is stale after every commit.
    pub(crate) fn first_answers(&self, keys: &[Option<RequestKey>]) -> ApiResult<Vec<Option<Answer>>> {
        if keys.iter().all(Option::is_none) {
            return Ok(keys.iter().map(|_| None).collect());
        }
        self.with_writer(|writing| {
            keys.iter().map(|key| key.map_or(Ok(None), |key| answer(&writing.db, key))).collect()
        })
    }

    pub(crate) fn forget_old_answers(&self, now: Timestamp) -> ApiResult<()> {
        let old = self.read_blocking(|db| keys_where(db, "at < ?", now.plus_seconds(-KEPT_SECONDS).0))?;
        self.write_each(old, |db, key| {
            db.prepare_cached("DELETE FROM requests WHERE key = ?")?.execute([key.0])?;
            Ok(())
        })
    }
}

pub fn answer(db: &Connection, key: RequestKey) -> ApiResult<Option<Answer>> {
    let mut select = db.prepare_cached("SELECT answer FROM requests WHERE key = ?")?;
    let json: Option<String> = select.query_row([key.0], |row| row.get(0)).optional()?;
    Ok(json.map(|json| serde_json::from_str(&json)).transpose()?)
}

pub fn remember(db: &Connection, AnswerRow { key, at, json }: &AnswerRow) -> ApiResult<()> {
    db.prepare_cached("INSERT INTO requests VALUES (?, ?, ?)")?.execute(params![key.0, at.0, json])?;
    Ok(())
}

/// Gives the request's answer if it has one, and otherwise refuses it for when it arrives.
pub fn call_off(db: &Connection, key: RequestKey, at: Timestamp) -> ApiResult<Option<Answer>> {
    let first = answer(db, key)?;
    if first.is_none() {
        let refusal = Refusal::conflict("This request was called off. Send a new one.");
        remember(db, &AnswerRow::new(key, at, &Err(refusal))?)?;
    }
    Ok(first)
}

/// The requests whose answers quote a secret.
pub fn quoting(db: &Connection, secret: &str) -> ApiResult<Vec<RequestKey>> {
    keys_where(db, "instr(answer, ?)", super::events::as_in_json(secret)?)
}

/// Replaces an answer. Its request still counts as done.
pub fn blank(db: &Connection, key: RequestKey) -> ApiResult<()> {
    let blanked: Answer = Err(Refusal::conflict("This request was carried out, and its answer was later redacted."));
    let mut update = db.prepare_cached("UPDATE requests SET answer = ? WHERE key = ?")?;
    update.execute(params![serde_json::to_string(&blanked)?, key.0])?;
    Ok(())
}

fn keys_where(db: &Connection, condition: &str, value: impl ToSql) -> ApiResult<Vec<RequestKey>> {
    let mut select = db.prepare(&format!("SELECT key FROM requests WHERE {condition}"))?;
    Ok(select.query_map([value], |row| row.get(0).map(RequestKey))?.collect::<Result<_, _>>()?)
}
