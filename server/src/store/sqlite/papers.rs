use rusqlite::{Connection, params};

use crate::ApiResult;
use crate::store::papers::{INPUT, PaperRows, TRANSCRIPT};

const ANY_PAPER: &str = "(kind IN ('input', 'transcript') OR kind GLOB 'log/*')";

impl PaperRows for Connection {
    fn paper_bytes(&self) -> ApiResult<u64> {
        let sum = format!("SELECT coalesce(sum(length(value)), 0) FROM blobs WHERE {ANY_PAPER}");
        Ok(self.query_row(&sum, [], |row| row.get::<_, i64>(0))? as u64)
    }

    fn papers_containing(&self, canvas: &str, bytes: &[u8]) -> ApiResult<Vec<(String, String)>> {
        let select = format!("SELECT kind, key FROM blobs WHERE canvas = ? AND {ANY_PAPER} AND instr(value, ?)");
        let mut select = self.prepare_cached(&select)?;
        Ok(select.query_map(params![canvas, bytes], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }

    fn papers_exist(&self, canvas: &str, log_kind: &str, key: &str) -> ApiResult<bool> {
        let mut select = self.prepare_cached(
            "SELECT 1 FROM blobs WHERE canvas = ?1 AND kind = ?2
             UNION ALL SELECT 1 FROM blobs WHERE canvas = ?1 AND kind IN (?3, ?4) AND key = ?5",
        )?;
        Ok(select.exists([canvas, log_kind, INPUT, TRANSCRIPT, key])?)
    }
}
