use rusqlite::{Connection, OptionalExtension, params};

use crate::ApiResult;
use crate::store::blobs::BlobRows;

impl BlobRows for Connection {
    fn blob(&self, canvas: &str, kind: &str, key: &str) -> ApiResult<Option<Vec<u8>>> {
        let mut select = self.prepare_cached("SELECT value FROM blobs WHERE canvas = ? AND kind = ? AND key = ?")?;
        Ok(select.query_row([canvas, kind, key], |row| row.get(0)).optional()?)
    }

    fn put_blob(&self, canvas: &str, kind: &str, key: &str, value: &[u8]) -> ApiResult<()> {
        let mut insert = self.prepare_cached("INSERT OR REPLACE INTO blobs VALUES (?, ?, ?, ?)")?;
        insert.execute(params![canvas, kind, key, value])?;
        Ok(())
    }

    fn remove_blob(&self, canvas: &str, kind: &str, key: &str) -> ApiResult<()> {
        let mut delete = self.prepare_cached("DELETE FROM blobs WHERE canvas = ? AND kind = ? AND key = ?")?;
        delete.execute([canvas, kind, key])?;
        Ok(())
    }

    fn remove_blobs(&self, canvas: &str, kind: &str) -> ApiResult<()> {
        self.prepare_cached("DELETE FROM blobs WHERE canvas = ? AND kind = ?")?.execute([canvas, kind])?;
        Ok(())
    }

    fn blob_keys(&self, canvas: &str, kind: &str) -> ApiResult<Vec<String>> {
        let mut select = self.prepare_cached("SELECT key FROM blobs WHERE canvas = ? AND kind = ? ORDER BY key")?;
        Ok(select.query_map([canvas, kind], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    fn blobs_from(&self, canvas: &str, kind: &str, first: &str) -> ApiResult<Vec<(String, Vec<u8>)>> {
        let select = "SELECT key, value FROM blobs WHERE canvas = ? AND kind = ? AND key >= ? ORDER BY key";
        let mut select = self.prepare_cached(select)?;
        Ok(select.query_map([canvas, kind, first], |row| row.try_into())?.collect::<Result<_, _>>()?)
    }
}

/// The canvases that have a value of this kind. It skips from one canvas to the next, and does not read every key.
pub(super) fn canvases_with(db: &Connection, kind: &str) -> ApiResult<Vec<String>> {
    let mut select = db.prepare(
        "WITH RECURSIVE known (code) AS (
             SELECT min(canvas) FROM blobs
             UNION ALL SELECT (SELECT min(canvas) FROM blobs WHERE canvas > code) FROM known WHERE code NOT NULL
         ) SELECT code FROM known WHERE EXISTS (SELECT 1 FROM blobs WHERE canvas = code AND kind = ?)",
    )?;
    Ok(select.query_map([kind], |row| row.get(0))?.collect::<Result<_, _>>()?)
}
