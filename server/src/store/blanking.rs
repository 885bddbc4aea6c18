//! Blanks a secret in the record, which may hold it in too many events for one transaction.
//!
//! The commit of a `Redacted` event also stores what is to be blanked. From then on it is carried out: at once, or
//! after a failure before the canvas's next commit, or after a kill at the next start.

use std::collections::HashSet;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::requests::{self, RequestKey};
use super::{Store, blobs, events, snapshots};
use crate::ApiResult;

const BLANKING: &str = "blanking";

/// Where a secret is. It does not hold the secret.
#[derive(Default, Serialize, Deserialize)]
pub struct Blanking {
    pub events: Vec<u64>,
    /// The hashes of the texts.
    pub texts: Vec<String>,
    pub requests: Vec<RequestKey>,
}

impl Blanking {
    /// The work that stores it, for the transaction of its event.
    pub fn storing(&self, canvas: &str) -> ApiResult<impl FnOnce(&Connection) -> ApiResult<()> + Send + use<>> {
        let (canvas, json) = (canvas.to_owned(), serde_json::to_vec(self)?);
        Ok(move |db: &Connection| blobs::put(db, &canvas, BLANKING, "", &json))
    }
}

impl Store {
    /// Carries out a canvas's stored blanking, and says whether it had one.
    pub(crate) fn finish_blanking(&self, canvas: &str) -> ApiResult<bool> {
        let stored = self.read_blocking(|db| blobs::get_json::<Blanking>(db, canvas, BLANKING, ""))?;
        let Some(blanking) = stored else { return Ok(false) };
        let hashes: HashSet<String> = blanking.texts.into_iter().collect();
        self.write_each(blanking.events, |db, seq| events::blank_texts(db, canvas, seq, &hashes))?;
        self.write_each(blanking.requests, requests::blank)?;
        snapshots::discard(self, canvas)?;
        self.write_blocking(|db| blobs::remove(db, canvas, BLANKING, ""))?;
        Ok(true)
    }
}
