use super::session::{Session, text};
use crate::ApiResult;
use crate::store::blobs::BlobRows;

impl BlobRows for Session {
    fn blob(&self, canvas: &str, kind: &str, key: &str) -> ApiResult<Option<Vec<u8>>> {
        let select = "SELECT value FROM blobs WHERE canvas = $1 AND kind = $2 AND sha256(key) = sha256($3)";
        self.value(select, &[&canvas, &kind.as_bytes(), &key.as_bytes()])
    }

    fn put_blob(&self, canvas: &str, kind: &str, key: &str, value: &[u8]) -> ApiResult<()> {
        let upsert = "INSERT INTO blobs (canvas, kind, key, value) VALUES ($1, $2, $3, $4)
                      ON CONFLICT (canvas, kind, sha256(key)) DO UPDATE SET value = excluded.value";
        self.execute(upsert, &[&canvas, &kind.as_bytes(), &key.as_bytes(), &value]).map(drop)
    }

    fn remove_blob(&self, canvas: &str, kind: &str, key: &str) -> ApiResult<()> {
        let delete = "DELETE FROM blobs WHERE canvas = $1 AND kind = $2 AND sha256(key) = sha256($3)";
        self.execute(delete, &[&canvas, &kind.as_bytes(), &key.as_bytes()]).map(drop)
    }

    fn remove_blobs(&self, canvas: &str, kind: &str) -> ApiResult<()> {
        self.execute("DELETE FROM blobs WHERE canvas = $1 AND kind = $2", &[&canvas, &kind.as_bytes()]).map(drop)
    }

    fn blob_keys(&self, canvas: &str, kind: &str) -> ApiResult<Vec<String>> {
        self.names("SELECT key FROM blobs WHERE canvas = $1 AND kind = $2 ORDER BY key", &[&canvas, &kind.as_bytes()])
    }

    fn blobs_from(&self, canvas: &str, kind: &str, first: &str) -> ApiResult<Vec<(String, Vec<u8>)>> {
        let select = "SELECT key, value FROM blobs WHERE canvas = $1 AND kind = $2 AND key >= $3 ORDER BY key";
        let rows = self.query(select, &[&canvas, &kind.as_bytes(), &first.as_bytes()])?;
        rows.iter().map(|row| Ok((text(row, 0)?, row.try_get(1)?))).collect()
    }
}
