//! What missions leave beside the record: their logs, inputs and transcripts, all blobs.

use std::collections::BTreeSet;

use shared::api::missions::LOG_BYTES;
use shared::record::REDACTED;
use shared::{LeaseId, Refusal, Timestamp};

use super::Store;
use super::events::as_in_json;
use crate::ApiResult;

pub const INPUT: &str = "input";
pub const TRANSCRIPT: &str = "transcript";
/// Stands in for all three, with the time.
const PRUNED: &str = "pruned";

#[derive(Debug, PartialEq)]
pub enum StoredLog {
    Lines(Vec<String>),
    Pruned(Timestamp),
}

pub(super) trait PaperRows {
    /// Of every canvas.
    fn paper_bytes(&self) -> ApiResult<u64>;
    /// The kind and key of each of a canvas's papers in which these bytes occur.
    fn papers_containing(&self, canvas: &str, bytes: &[u8]) -> ApiResult<Vec<(String, String)>>;
    /// Whether there is a log of this kind, or an input or a transcript under this key.
    fn papers_exist(&self, canvas: &str, log_kind: &str, key: &str) -> ApiResult<bool>;
}

/// The kind of a log's batches.
fn log_kind(lease: LeaseId) -> String {
    format!("log/{lease}")
}

/// A batch is stored under the number of lines and bytes that the log has with it, so that keys sort in order.
#[derive(Default)]
struct Extent {
    lines: u64,
    bytes: usize,
}

impl Extent {
    fn key(&self) -> String {
        format!("{:010}-{}", self.lines, self.bytes)
    }

    fn of(key: &str) -> Option<Self> {
        let (lines, bytes) = key.split_once('-')?;
        Some(Self { lines: lines.parse().ok()?, bytes: bytes.parse().ok()? })
    }
}

impl Store {
    /// Adds those of `lines` that a log lacks. The first of them is its line number `from`, and none has a line break.
    pub async fn append_log(&self, canvas: &str, lease: LeaseId, from: u64, lines: Vec<String>) -> ApiResult<()> {
        let (canvas, kind) = (canvas.to_owned(), log_kind(lease));
        self.run(move |store| {
            store.write(&canvas, |tables| {
                let known =
                    tables.blob_keys(&canvas, &kind)?.last().and_then(|key| Extent::of(key)).unwrap_or_default();
                let fresh = lines.get(known.lines.saturating_sub(from) as usize..).unwrap_or_default();
                let text = fresh.join("\n");
                let extent = Extent { lines: known.lines + fresh.len() as u64, bytes: known.bytes + text.len() + 1 };
                if extent.bytes > LOG_BYTES {
                    return Err(Refusal::too_large("This mission's log is full. Send no more of it.").into());
                }
                if fresh.is_empty() { Ok(()) } else { tables.put_blob(&canvas, &kind, &extent.key(), text.as_bytes()) }
            })
        })
        .await
    }

    /// From the line of this number on.
    pub async fn log(&self, canvas: &str, lease: LeaseId, from: u64) -> ApiResult<StoredLog> {
        let (canvas, first) = (canvas.to_owned(), Extent { lines: from, bytes: 0 }.key());
        self.read(move |store| {
            store.look(|tables| {
                // In this order, a log that is pruned meanwhile is never taken for an empty one.
                let batches = tables.blobs_from(&canvas, &log_kind(lease), &first)?;
                if let Some(at) = tables.json(&canvas, PRUNED, &lease.to_string())? {
                    return Ok(StoredLog::Pruned(at));
                }
                let mut lines = Vec::new();
                for (key, text) in batches {
                    let wanted = Extent::of(&key).map_or(0, |extent| extent.lines.saturating_sub(from));
                    let batch: Vec<String> = String::from_utf8_lossy(&text).split('\n').map(str::to_owned).collect();
                    let seen = batch.len().saturating_sub(wanted as usize);
                    lines.extend(batch.into_iter().skip(seen));
                }
                Ok(StoredLog::Lines(lines))
            })
        })
        .await
    }

    pub async fn pruned_at(&self, canvas: &str, lease: LeaseId) -> ApiResult<Option<Timestamp>> {
        self.blob_json(canvas, PRUNED, &lease.to_string()).await
    }

    /// Whether a mission has any.
    pub fn has_papers(&self, canvas: &str, lease: LeaseId) -> ApiResult<bool> {
        self.look(|tables| tables.papers_exist(canvas, &log_kind(lease), &lease.to_string()))
    }

    /// Of every canvas.
    pub fn paper_bytes(&self) -> ApiResult<u64> {
        self.look(|tables| tables.paper_bytes())
    }

    /// Deletes these missions' papers, each mission's at once, and gives their space back.
    pub fn prune(&self, canvas: &str, leases: &[LeaseId], now: Timestamp) -> ApiResult<()> {
        // A long list of free pages makes each one slow to give back.
        for some in leases.chunks(64) {
            self.write_each(canvas, some, |tables, lease| {
                let key = lease.to_string();
                tables.remove_blobs(canvas, &log_kind(*lease))?;
                [INPUT, TRANSCRIPT].into_iter().try_for_each(|kind| tables.remove_blob(canvas, kind, &key))?;
                tables.put_json(canvas, PRUNED, &key, &now)
            })?;
            self.0.backend.shrink()?;
        }
        Ok(())
    }

    /// How many inputs, transcripts and batches of log lines hold a secret. It is blanked there unless this is a dry run.
    pub fn redact_papers(&self, canvas: &str, secret: &str, dry_run: bool) -> ApiResult<usize> {
        // Transcripts are JSON, which spells some characters differently.
        let (spellings, mut found) = ([as_in_json(secret)?, secret.to_owned()], BTreeSet::new());
        for spelling in BTreeSet::from_iter(&spellings) {
            found.extend(self.look(|tables| tables.papers_containing(canvas, spelling.as_bytes()))?);
        }
        self.write_each(canvas, found.iter().filter(|_| !dry_run), |tables, (kind, key)| {
            // It may have been pruned since.
            let Some(bytes) = tables.blob(canvas, kind, key)? else { return Ok(()) };
            let text = String::from_utf8_lossy(&bytes).into_owned();
            let text = spellings.iter().fold(text, |text, spelling| text.replace(spelling, REDACTED));
            tables.put_blob(canvas, kind, key, text.as_bytes())
        })?;
        Ok(found.len())
    }
}
