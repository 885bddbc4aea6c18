use shared::Timestamp;

use super::session::{Session, text};
use crate::ApiResult;
use crate::store::DocumentKey;
use crate::store::document_history::{HistoryRows, KeptVersion, VisitVersion, WholeWrite};

/// A keystroke needs only the latest few, and an export all.
const FIRST_BATCH: i64 = 8;
const BATCH: i64 = 1_000;
const OF_DOCUMENT: &str = "canvas = $1 AND sha256(name) = sha256($2)";

impl HistoryRows for Session {
    fn versions(&self, key: &DocumentKey, visit: VisitVersion) -> ApiResult<()> {
        let select = format!(
            "SELECT id, author, others, at, version, typed, deleted_next FROM document_edits
             WHERE {OF_DOCUMENT} AND id < $3 ORDER BY id DESC LIMIT $4"
        );
        let (mut before, mut count) = (i64::MAX, FIRST_BATCH);
        loop {
            let rows = self.query(&select, &[&key.canvas, &key.name.as_bytes(), &before, &count])?;
            for row in &rows {
                before = row.try_get(0)?;
                let kept = KeptVersion {
                    author: text(row, 1)?,
                    others: serde_json::from_str(row.try_get(2)?).unwrap_or_default(),
                    at: Timestamp(row.try_get(3)?),
                    version: text(row, 4)?,
                    typed: row.try_get(5)?,
                    deleted_next: row.try_get::<_, Option<i64>>(6)?.map(|chars| chars.try_into().unwrap_or(u32::MAX)),
                };
                if visit(before, kept).is_break() {
                    return Ok(());
                }
            }
            if (rows.len() as i64) < count {
                return Ok(());
            }
            count = BATCH;
        }
    }

    fn insert_version(&self, key: &DocumentKey, kept: &KeptVersion, write: Option<&WholeWrite>) -> ApiResult<()> {
        self.execute(
            "INSERT INTO document_edits
                 (canvas, name, author, others, at, version, typed, deleted_next, writer, base, answer, request)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
            &[
                &key.canvas,
                &key.name.as_bytes(),
                &kept.author.as_bytes(),
                &serde_json::to_string(&kept.others)?,
                &kept.at.0,
                &kept.version.as_bytes(),
                &kept.typed,
                &kept.deleted_next.map(i64::from),
                &write.map(|write| write.writer.as_bytes()),
                &write.map(|write| write.base.as_bytes()),
                &write.map(|write| write.answer.as_bytes()),
                &write.and_then(|write| write.request.as_ref()).map(String::as_bytes),
            ],
        )?;
        Ok(())
    }

    fn update_version(&self, id: i64, kept: &KeptVersion) -> ApiResult<()> {
        let update = "UPDATE document_edits SET others = $2, at = $3, version = $4, deleted_next = $5 WHERE id = $1";
        let (others, deleted_next) = (serde_json::to_string(&kept.others)?, kept.deleted_next.map(i64::from));
        self.execute(update, &[&id, &others, &kept.at.0, &kept.version.as_bytes(), &deleted_next]).map(drop)
    }

    fn count_deleted_before(&self, key: &DocumentKey, id: i64, deleted: u32) -> ApiResult<()> {
        let update = format!(
            "UPDATE document_edits SET deleted_next = deleted_next + $4
             WHERE id = (SELECT max(id) FROM document_edits WHERE {OF_DOCUMENT} AND id < $3)"
        );
        self.execute(&update, &[&key.canvas, &key.name.as_bytes(), &id, &i64::from(deleted)]).map(drop)
    }

    fn delete_versions(&self, key: &DocumentKey) -> ApiResult<()> {
        let delete = format!("DELETE FROM document_edits WHERE {OF_DOCUMENT}");
        self.execute(&delete, &[&key.canvas, &key.name.as_bytes()]).map(drop)
    }

    fn write_answer(&self, key: &DocumentKey, request: &str) -> ApiResult<Option<String>> {
        let select = format!("SELECT answer FROM document_edits WHERE {OF_DOCUMENT} AND request = $3 ORDER BY id");
        Ok(self.names(&select, &[&key.canvas, &key.name.as_bytes(), &request.as_bytes()])?.into_iter().next())
    }

    fn written_from(&self, key: &DocumentKey, writer: &str, base: &str, count: u32) -> ApiResult<Vec<String>> {
        let select = format!(
            "WITH RECURSIVE own (id, answer) AS (
                 SELECT 0::bigint, $4::bytea
                 UNION SELECT later.id, later.answer FROM own JOIN document_edits later ON later.base = own.answer
                 WHERE {OF_DOCUMENT} AND writer = $3
             ) SELECT answer FROM own WHERE id > 0 ORDER BY id DESC LIMIT $5"
        );
        let count = i64::from(count);
        self.names(&select, &[&key.canvas, &key.name.as_bytes(), &writer.as_bytes(), &base.as_bytes(), &count])
    }
}
