//! What missions leave beside the record: their logs, inputs and transcripts, all blobs.

use rusqlite::{Connection, params};
use shared::{LeaseId, Timestamp};

use super::{Store, blobs};
use crate::ApiResult;

pub const INPUT: &str = "input";
pub const TRANSCRIPT: &str = "transcript";
const LOG_PREFIX: &str = "log/";
/// Stands in for all three, with the time.
const PRUNED: &str = "pruned";
const ANY_PAPER: &str = "(kind IN ('input', 'transcript') OR kind GLOB 'log/*')";

/// The kind of a log's batches.
pub fn log_kind(lease: LeaseId) -> String {
    format!("{LOG_PREFIX}{lease}")
}

/// Of every canvas.
pub fn bytes(db: &Connection) -> ApiResult<u64> {
    let sum = format!("SELECT coalesce(sum(length(value)), 0) FROM blobs WHERE {ANY_PAPER}");
    Ok(db.query_row(&sum, [], |row| row.get::<_, i64>(0))? as u64)
}

/// The kind and key of each of a canvas's papers in which these bytes occur.
pub fn containing(db: &Connection, canvas: &str, bytes: &[u8]) -> ApiResult<Vec<(String, String)>> {
    let select = format!("SELECT kind, key FROM blobs WHERE canvas = ? AND {ANY_PAPER} AND instr(value, ?)");
    let mut select = db.prepare_cached(&select)?;
    Ok(select.query_map(params![canvas, bytes], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?)
}

/// Whether a mission has any.
pub fn exist(db: &Connection, canvas: &str, lease: LeaseId) -> ApiResult<bool> {
    let mut select = db.prepare_cached(
        "SELECT 1 FROM blobs WHERE canvas = ?1 AND kind = ?2
         UNION ALL SELECT 1 FROM blobs WHERE canvas = ?1 AND kind IN (?3, ?4) AND key = ?5",
    )?;
    Ok(select.exists([canvas, &log_kind(lease), INPUT, TRANSCRIPT, &lease.to_string()])?)
}

pub fn pruned_at(db: &Connection, canvas: &str, lease: LeaseId) -> ApiResult<Option<Timestamp>> {
    blobs::get_json(db, canvas, PRUNED, &lease.to_string())
}

impl Store {
    /// Deletes these missions' papers, each mission's at once, and gives their space back.
    pub(crate) fn prune(&self, canvas: &str, leases: &[LeaseId], now: Timestamp) -> ApiResult<()> {
        // A long list of free pages makes each one slow to give back.
        for some in leases.chunks(64) {
            self.write_each(some, |db, lease| {
                let key = lease.to_string();
                db.prepare_cached("DELETE FROM blobs WHERE canvas = ? AND kind = ?")?
                    .execute([canvas, &log_kind(*lease)])?;
                [INPUT, TRANSCRIPT].into_iter().try_for_each(|kind| blobs::remove(db, canvas, kind, &key))?;
                blobs::put_json(db, canvas, PRUNED, &key, &now)
            })?;
            self.shrink()?;
        }
        Ok(())
    }
}
