//! Blanks a secret in what missions left behind. A paper that held it no longer matches its hash on the record.

use std::collections::BTreeSet;

use rusqlite::Connection;
use shared::record::REDACTED;

use super::{log, papers};
use crate::engine::CanvasHandle;
use crate::store::{blobs, events};
use crate::{ApiResult, App};

/// How many inputs, transcripts and batches of log lines hold the secret.
pub async fn redact(app: &App, canvas: &CanvasHandle, secret: &str, dry_run: bool) -> ApiResult<usize> {
    // Transcripts are JSON, which spells some characters differently.
    let (code, spellings) = (canvas.code().to_owned(), [events::as_in_json(secret)?, secret.to_owned()]);
    let blank = move |db: &Connection| {
        let mut found = BTreeSet::new();
        for spelling in &spellings {
            found.extend(blobs::containing(db, &code, spelling.as_bytes())?);
        }
        found.retain(|(kind, _)| {
            [papers::INPUT, papers::TRANSCRIPT].contains(&&**kind) || kind.starts_with(log::KIND_PREFIX)
        });
        for (kind, key) in found.iter().filter(|_| !dry_run) {
            let text = String::from_utf8_lossy(&blobs::get(db, &code, kind, key)?.unwrap_or_default()).into_owned();
            let text = spellings.iter().fold(text, |text, spelling| text.replace(spelling, REDACTED));
            blobs::put(db, &code, kind, key, text.as_bytes())?;
        }
        Ok(found.len())
    };
    app.store.write(blank).await
}
