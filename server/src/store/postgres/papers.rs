use super::session::{Session, text};
use crate::ApiResult;
use crate::store::papers::PaperRows;

const ANY_PAPER: &str = "(kind IN ('input', 'transcript') OR kind LIKE 'log/%')";

pub(super) fn paper_bytes_query() -> String {
    format!("SELECT coalesce(sum(length(value)), 0) FROM blobs WHERE {ANY_PAPER}")
}

impl PaperRows for Session {
    fn paper_bytes(&self) -> ApiResult<u64> {
        Ok(self.value::<i64>(&paper_bytes_query(), &[])?.unwrap_or(0) as u64)
    }

    fn papers_containing(&self, canvas: &str, bytes: &[u8]) -> ApiResult<Vec<(String, String)>> {
        let select =
            format!("SELECT kind, key FROM blobs WHERE canvas = $1 AND {ANY_PAPER} AND position($2 IN value) > 0");
        self.query(&select, &[&canvas, &bytes])?.iter().map(|row| Ok((text(row, 0)?, text(row, 1)?))).collect()
    }

    fn papers_exist(&self, canvas: &str, log_kind: &str, key: &str) -> ApiResult<bool> {
        let select = "SELECT FROM blobs WHERE canvas = $1 AND kind = $2 UNION ALL
            SELECT FROM blobs WHERE canvas = $1 AND kind IN ('input', 'transcript') AND sha256(key) = sha256($3) LIMIT 1";
        Ok(self.execute(select, &[&canvas, &log_kind.as_bytes(), &key.as_bytes()])? > 0)
    }
}
