use super::session::Session;
use crate::ApiResult;
use crate::store::documents::{ChunkRows, DocumentKey};

impl ChunkRows for Session {
    fn document_names(&self, canvas: &str) -> ApiResult<Vec<String>> {
        self.names("SELECT DISTINCT name FROM document_chunks WHERE canvas = $1 ORDER BY name", &[&canvas])
    }

    fn chunks(&self, key: &DocumentKey) -> ApiResult<Vec<Vec<u8>>> {
        let select = "SELECT bytes FROM document_chunks WHERE canvas = $1 AND sha256(name) = sha256($2) ORDER BY id";
        self.column(select, &[&key.canvas, &key.name.as_bytes()])
    }

    fn append_chunk(&self, key: &DocumentKey, bytes: &[u8]) -> ApiResult<()> {
        let insert = "INSERT INTO document_chunks (canvas, name, bytes) VALUES ($1, $2, $3)";
        self.execute(insert, &[&key.canvas, &key.name.as_bytes(), &bytes]).map(drop)
    }

    fn delete_chunks(&self, key: &DocumentKey) -> ApiResult<()> {
        let delete = "DELETE FROM document_chunks WHERE canvas = $1 AND sha256(name) = sha256($2)";
        self.execute(delete, &[&key.canvas, &key.name.as_bytes()]).map(drop)
    }
}
