//! Blanks a secret in the record, which may hold it in too many events for one transaction.
//!
//! The commit of a `Redacted` event also stores what is to be blanked. From then on it is carried out: at once, or
//! after a failure before the canvas's next commit, or after a kill at the next start.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use shared::record::StoredText;

use super::backend::Tables;
use super::events::as_in_json;
use super::{RequestKey, Store, snapshots};
use crate::ApiResult;

const BLANKING: &str = "blanking";

/// Where a secret is. It does not hold the secret.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Blanking {
    pub events: Vec<u64>,
    /// The hashes of the texts.
    pub texts: Vec<String>,
    pub requests: Vec<RequestKey>,
}

impl Blanking {
    pub(super) fn write(&self, tables: &dyn Tables, canvas: &str) -> ApiResult<()> {
        tables.put_json(canvas, BLANKING, "", self)
    }
}

impl Store {
    /// Also gives the events in which it cannot be blanked.
    pub fn find_secret(&self, canvas: &str, secret: &str) -> ApiResult<(Blanking, Vec<u64>)> {
        let (reader, in_json, mut kept) = (self.reader()?, as_in_json(secret)?, Vec::new());
        let tables = reader.0.tables();
        let mut blanking = Blanking { requests: tables.requests_quoting(&in_json)?, ..Blanking::default() };
        for (seq, sealed) in tables.events_containing(canvas, &in_json)? {
            if sealed.body.contains(&in_json) {
                kept.push(seq);
            }
            let known = blanking.texts.len();
            blanking.texts.extend(sealed.texts.into_iter().filter(|it| it.text.contains(secret)).map(|it| it.hash));
            if blanking.texts.len() > known {
                blanking.events.push(seq);
            }
        }
        Ok((blanking, kept))
    }

    /// Carries out a canvas's stored blanking, and says whether it had one.
    pub fn finish_blanking(&self, canvas: &str) -> ApiResult<bool> {
        let stored = self.look(|tables| tables.json::<Blanking>(canvas, BLANKING, ""))?;
        let Some(blanking) = stored else { return Ok(false) };
        let hashes: HashSet<String> = blanking.texts.into_iter().collect();
        self.write_each(canvas, blanking.events, |tables, seq| {
            let Some(json) = tables.texts(canvas, seq)? else { return Ok(()) };
            let mut texts: Vec<StoredText> = serde_json::from_str(&json)?;
            texts.iter_mut().filter(|text| hashes.contains(&text.hash)).for_each(StoredText::blank);
            tables.set_texts(canvas, seq, &serde_json::to_string(&texts)?)
        })?;
        self.blank_answers(blanking.requests)?;
        snapshots::discard(self, canvas)?;
        self.write(canvas, |tables| tables.remove_blob(canvas, BLANKING, ""))?;
        Ok(true)
    }

    /// Removes what is left of blanked texts: in the search index, in the database's files, and in copies of upgrades.
    pub fn scrub(&self) -> ApiResult<()> {
        self.delete_copies_of_upgrades()?;
        self.0.backend.scrub()
    }

    /// Whether the database's own files may hold a blanked text even after that.
    pub fn keeps_traces(&self) -> bool {
        self.0.backend.keeps_traces()
    }
}
