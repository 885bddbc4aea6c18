use rusqlite::{Connection, OptionalExtension, params};
use shared::Timestamp;

use crate::ApiResult;
use crate::store::DocumentKey;
use crate::store::document_history::{HistoryRows, KeptVersion, VisitVersion, WholeWrite};

impl HistoryRows for Connection {
    fn versions(&self, key: &DocumentKey, visit: VisitVersion) -> ApiResult<()> {
        let mut select = self.prepare_cached(
            "SELECT id, author, others, at, version, typed, deleted_next FROM document_edits
             WHERE canvas = ? AND name = ? ORDER BY id DESC",
        )?;
        let mut rows = select.query([&key.canvas, &key.name])?;
        while let Some(row) = rows.next()? {
            let kept = KeptVersion {
                author: row.get(1)?,
                others: serde_json::from_str(&row.get::<_, String>(2)?).unwrap_or_default(),
                at: Timestamp(row.get(3)?),
                version: row.get(4)?,
                typed: row.get(5)?,
                deleted_next: row.get(6)?,
            };
            if visit(row.get(0)?, kept).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn insert_version(&self, key: &DocumentKey, kept: &KeptVersion, write: Option<&WholeWrite>) -> ApiResult<()> {
        let mut insert = self.prepare_cached(
            "INSERT INTO document_edits
                 (canvas, name, author, others, at, version, typed, deleted_next, writer, base, answer, request)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        )?;
        insert.execute(params![
            key.canvas,
            key.name,
            kept.author,
            serde_json::to_string(&kept.others)?,
            kept.at.0,
            kept.version,
            kept.typed,
            kept.deleted_next,
            write.map(|write| &write.writer),
            write.map(|write| &write.base),
            write.map(|write| &write.answer),
            write.and_then(|write| write.request.as_ref()),
        ])?;
        Ok(())
    }

    fn update_version(&self, id: i64, kept: &KeptVersion) -> ApiResult<()> {
        let update = "UPDATE document_edits SET others = ?, at = ?, version = ?, deleted_next = ? WHERE id = ?";
        let others = serde_json::to_string(&kept.others)?;
        self.prepare_cached(update)?.execute(params![others, kept.at.0, kept.version, kept.deleted_next, id])?;
        Ok(())
    }

    fn count_deleted_before(&self, key: &DocumentKey, id: i64, deleted: u32) -> ApiResult<()> {
        let mut count = self.prepare_cached(
            "UPDATE document_edits SET deleted_next = deleted_next + ?
             WHERE id = (SELECT max(id) FROM document_edits WHERE canvas = ? AND name = ? AND id < ?)",
        )?;
        count.execute(params![deleted, key.canvas, key.name, id])?;
        Ok(())
    }

    fn delete_versions(&self, key: &DocumentKey) -> ApiResult<()> {
        self.execute("DELETE FROM document_edits WHERE canvas = ? AND name = ?", [&key.canvas, &key.name])?;
        Ok(())
    }

    fn write_answer(&self, key: &DocumentKey, request: &str) -> ApiResult<Option<String>> {
        let mut select =
            self.prepare_cached("SELECT answer FROM document_edits WHERE canvas = ? AND name = ? AND request = ?")?;
        Ok(select.query_row([&key.canvas, &key.name, request], |row| row.get(0)).optional()?)
    }

    fn written_from(&self, key: &DocumentKey, writer: &str, base: &str, count: u32) -> ApiResult<Vec<String>> {
        let mut select = self.prepare_cached(
            "WITH RECURSIVE own (id, answer) AS (
                 SELECT 0, ?4
                 UNION SELECT next.id, next.answer FROM own JOIN document_edits next ON next.base = own.answer
                 WHERE canvas = ?1 AND name = ?2 AND writer = ?3
             ) SELECT answer FROM own WHERE id > 0 ORDER BY id DESC LIMIT ?5",
        )?;
        let answers = select.query_map(params![key.canvas, key.name, writer, base, count], |row| row.get(0))?;
        Ok(answers.collect::<Result<_, _>>()?)
    }
}
