use rusqlite::{Connection, params};

use crate::ApiResult;
use crate::store::documents::{ChunkRows, DocumentKey};

impl ChunkRows for Connection {
    fn document_names(&self, canvas: &str) -> ApiResult<Vec<String>> {
        let select = "SELECT DISTINCT name FROM document_chunks WHERE canvas = ? ORDER BY name";
        Ok(self.prepare_cached(select)?.query_map([canvas], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    fn chunks(&self, key: &DocumentKey) -> ApiResult<Vec<Vec<u8>>> {
        let mut select =
            self.prepare_cached("SELECT bytes FROM document_chunks WHERE canvas = ? AND name = ? ORDER BY id")?;
        Ok(select.query_map([&key.canvas, &key.name], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    fn append_chunk(&self, key: &DocumentKey, bytes: &[u8]) -> ApiResult<()> {
        let mut insert = self.prepare_cached("INSERT INTO document_chunks (canvas, name, bytes) VALUES (?, ?, ?)")?;
        insert.execute(params![key.canvas, key.name, bytes])?;
        Ok(())
    }

    fn delete_chunks(&self, key: &DocumentKey) -> ApiResult<()> {
        self.execute("DELETE FROM document_chunks WHERE canvas = ? AND name = ?", [&key.canvas, &key.name])?;
        Ok(())
    }
}
