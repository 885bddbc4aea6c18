//! Values that are not events, by canvas, kind and key. [`SERVER`] stands for no canvas.

use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::ApiResult;

pub const SERVER: &str = "";

pub fn get(db: &Connection, canvas: &str, kind: &str, key: &str) -> ApiResult<Option<Vec<u8>>> {
    let mut select = db.prepare_cached("SELECT value FROM blobs WHERE canvas = ? AND kind = ? AND key = ?")?;
    Ok(select.query_row([canvas, kind, key], |row| row.get(0)).optional()?)
}

pub fn put(db: &Connection, canvas: &str, kind: &str, key: &str, value: &[u8]) -> ApiResult<()> {
    db.prepare_cached("INSERT OR REPLACE INTO blobs VALUES (?, ?, ?, ?)")?
        .execute(params![canvas, kind, key, value])?;
    Ok(())
}

pub fn remove(db: &Connection, canvas: &str, kind: &str, key: &str) -> ApiResult<()> {
    db.prepare_cached("DELETE FROM blobs WHERE canvas = ? AND kind = ? AND key = ?")?.execute([canvas, kind, key])?;
    Ok(())
}

pub fn keys(db: &Connection, canvas: &str, kind: &str) -> ApiResult<Vec<String>> {
    let mut select = db.prepare_cached("SELECT key FROM blobs WHERE canvas = ? AND kind = ? ORDER BY key")?;
    Ok(select.query_map([canvas, kind], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

pub fn get_json<T: DeserializeOwned>(db: &Connection, canvas: &str, kind: &str, key: &str) -> ApiResult<Option<T>> {
    Ok(get(db, canvas, kind, key)?.map(|json| serde_json::from_slice(&json)).transpose()?)
}

pub fn put_json(db: &Connection, canvas: &str, kind: &str, key: &str, value: &impl Serialize) -> ApiResult<()> {
    put(db, canvas, kind, key, &serde_json::to_vec(value)?)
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
