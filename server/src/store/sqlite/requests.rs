use rusqlite::{Connection, OptionalExtension, ToSql, params};
use shared::Timestamp;

use crate::ApiResult;
use crate::store::requests::{AnswerRow, RequestKey, RequestRows};

impl RequestRows for Connection {
    fn request_answer(&self, key: RequestKey) -> ApiResult<Option<String>> {
        let mut select = self.prepare_cached("SELECT answer FROM requests WHERE key = ?")?;
        Ok(select.query_row([key.0], |row| row.get(0)).optional()?)
    }

    fn remember(&self, AnswerRow { key, at, json }: &AnswerRow) -> ApiResult<()> {
        self.prepare_cached("INSERT INTO requests VALUES (?, ?, ?)")?.execute(params![key.0, at.0, json])?;
        Ok(())
    }

    fn replace_answer(&self, key: RequestKey, json: &str) -> ApiResult<()> {
        self.prepare_cached("UPDATE requests SET answer = ? WHERE key = ?")?.execute(params![json, key.0])?;
        Ok(())
    }

    fn forget(&self, keys: &[RequestKey]) -> ApiResult<()> {
        let mut delete = self.prepare_cached("DELETE FROM requests WHERE key = ?")?;
        Ok(keys.iter().try_for_each(|key| delete.execute([key.0]).map(drop))?)
    }

    fn forget_all(&self) -> ApiResult<()> {
        Ok(self.execute_batch("DELETE FROM requests")?)
    }

    fn requests_before(&self, time: Timestamp) -> ApiResult<Vec<RequestKey>> {
        keys_where(self, "at < ?", time.0)
    }

    fn requests_quoting(&self, json: &str) -> ApiResult<Vec<RequestKey>> {
        keys_where(self, "instr(answer, ?)", json)
    }
}

fn keys_where(db: &Connection, condition: &str, value: impl ToSql) -> ApiResult<Vec<RequestKey>> {
    let mut select = db.prepare(&format!("SELECT key FROM requests WHERE {condition}"))?;
    Ok(select.query_map([value], |row| row.get(0).map(RequestKey))?.collect::<Result<_, _>>()?)
}
