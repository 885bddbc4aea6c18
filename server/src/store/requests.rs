//! The first answer to each request that changed something, so that a retry changes nothing.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use shared::api::Renewal;
use shared::{Actor, Refusal, Reply, Timestamp};

use super::{SERVER, Store};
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
pub struct RequestKey(pub(super) [u8; 16]);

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
    pub(super) at: Timestamp,
    pub(super) json: String,
}

impl AnswerRow {
    pub fn new(key: RequestKey, at: Timestamp, answer: &Answer) -> ApiResult<Self> {
        Ok(Self { key, at, json: serde_json::to_string(answer)? })
    }

    pub fn answer(&self) -> ApiResult<Answer> {
        Ok(serde_json::from_str(&self.json)?)
    }
}

pub(super) trait RequestRows {
    fn request_answer(&self, key: RequestKey) -> ApiResult<Option<String>>;
    fn remember(&self, answer: &AnswerRow) -> ApiResult<()>;
    fn replace_answer(&self, key: RequestKey, json: &str) -> ApiResult<()>;
    fn forget(&self, keys: &[RequestKey]) -> ApiResult<()>;
    fn forget_all(&self) -> ApiResult<()>;
    fn requests_before(&self, time: Timestamp) -> ApiResult<Vec<RequestKey>>;
    /// Those whose answers contain this.
    fn requests_quoting(&self, json: &str) -> ApiResult<Vec<RequestKey>>;
}

impl Store {
    /// The stored answer to each request that has an id.
    pub fn first_answers(&self, keys: &[Option<RequestKey>]) -> ApiResult<Vec<Option<Answer>>> {
        let named: Vec<_> = keys.iter().flatten().copied().collect();
        let stored = if named.is_empty() { Vec::new() } else { self.0.backend.answers(&named)? };
        let json = |key: &Option<RequestKey>| stored.iter().find(|(known, _)| Some(*known) == *key);
        keys.iter().map(|key| parse(json(key).map(|(_, json)| json.as_str()))).collect()
    }

    pub fn first_answer(&self, key: RequestKey) -> ApiResult<Option<Answer>> {
        Ok(self.first_answers(&[Some(key)])?.pop().flatten())
    }

    pub async fn answer(&self, key: RequestKey) -> ApiResult<Option<Answer>> {
        parse(self.read(move |store| store.look(|tables| tables.request_answer(key))).await?.as_deref())
    }

    /// Gives the request's answer if it has one, and otherwise refuses it for when it arrives.
    pub fn call_off(&self, canvas: &str, key: RequestKey, at: Timestamp) -> ApiResult<Option<Answer>> {
        self.write(canvas, |tables| {
            let first = parse(tables.request_answer(key)?.as_deref())?;
            if first.is_none() {
                let refusal = Refusal::conflict("This request was called off. Send a new one.");
                tables.remember(&AnswerRow::new(key, at, &Err(refusal))?)?;
            }
            Ok(first)
        })
    }

    /// Replaces these answers. Their requests still count as done.
    pub fn blank_answers(&self, keys: Vec<RequestKey>) -> ApiResult<()> {
        let blanked: Answer =
            Err(Refusal::conflict("This request was carried out, and its answer was later redacted."));
        let json = serde_json::to_string(&blanked)?;
        self.write_each(SERVER, keys, |tables, key| tables.replace_answer(key, &json))
    }

    pub fn forget_old_answers(&self, now: Timestamp) -> ApiResult<()> {
        let old = self.look(|tables| tables.requests_before(now.plus_seconds(-KEPT_SECONDS)))?;
        self.write_each(SERVER, old.chunks(32), |tables, keys| tables.forget(keys))
    }
}

fn parse(json: Option<&str>) -> ApiResult<Option<Answer>> {
    Ok(json.map(serde_json::from_str).transpose()?)
}
