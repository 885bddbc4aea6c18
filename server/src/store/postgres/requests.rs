use shared::Timestamp;
use tokio_postgres::Row;

use super::session::Session;
use crate::store::requests::{AnswerRow, RequestKey, RequestRows};
use crate::{ApiError, ApiResult};

impl Session {
    pub(super) fn request_answers(&self, keys: &[RequestKey]) -> ApiResult<Vec<(RequestKey, String)>> {
        let rows = self.query("SELECT key, answer FROM requests WHERE key = ANY($1)", &[&bytes_of(keys)])?;
        rows.iter().map(|row| Ok((key_in(row)?, row.try_get(1)?))).collect()
    }
}

impl RequestRows for Session {
    fn request_answer(&self, key: RequestKey) -> ApiResult<Option<String>> {
        Ok(self.request_answers(&[key])?.pop().map(|(_, json)| json))
    }

    fn remember(&self, AnswerRow { key, at, json }: &AnswerRow) -> ApiResult<()> {
        self.execute("INSERT INTO requests (key, at, answer) VALUES ($1, $2, $3)", &[&&key.0[..], &at.0, json])
            .map(drop)
    }

    fn replace_answer(&self, key: RequestKey, json: &str) -> ApiResult<()> {
        self.execute("UPDATE requests SET answer = $2 WHERE key = $1", &[&&key.0[..], &json]).map(drop)
    }

    fn forget(&self, keys: &[RequestKey]) -> ApiResult<()> {
        self.execute("DELETE FROM requests WHERE key = ANY($1)", &[&bytes_of(keys)]).map(drop)
    }

    fn forget_all(&self) -> ApiResult<()> {
        self.batch("DELETE FROM requests")
    }

    fn requests_before(&self, time: Timestamp) -> ApiResult<Vec<RequestKey>> {
        self.query("SELECT key FROM requests WHERE at < $1", &[&time.0])?.iter().map(key_in).collect()
    }

    fn requests_quoting(&self, json: &str) -> ApiResult<Vec<RequestKey>> {
        self.query("SELECT key FROM requests WHERE strpos(answer, $1) > 0", &[&json])?.iter().map(key_in).collect()
    }
}

fn bytes_of(keys: &[RequestKey]) -> Vec<&[u8]> {
    keys.iter().map(|key| &key.0[..]).collect()
}

fn key_in(row: &Row) -> ApiResult<RequestKey> {
    row.try_get::<_, &[u8]>(0)?.try_into().map(RequestKey).map_err(ApiError::internal)
}
