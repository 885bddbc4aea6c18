//! Blanks a secret in what missions left behind. A paper that held it no longer matches its hash on the record.

use std::collections::BTreeSet;

use shared::record::REDACTED;

use crate::engine::CanvasHandle;
use crate::store::{Store, blobs, events, papers};
use crate::{ApiResult, App};

/// How many inputs, transcripts and batches of log lines hold the secret.
pub async fn redact(app: &App, canvas: &CanvasHandle, secret: &str, dry_run: bool) -> ApiResult<usize> {
    // Transcripts are JSON, which spells some characters differently.
    let (code, spellings) = (canvas.code().to_owned(), [events::as_in_json(secret)?, secret.to_owned()]);
    let blank = move |store: &Store| {
        let mut found = BTreeSet::new();
        for spelling in BTreeSet::from_iter(&spellings) {
            found.extend(store.read_blocking(|db| papers::containing(db, &code, spelling.as_bytes()))?);
        }
        store.write_each(found.iter().filter(|_| !dry_run), |db, (kind, key)| {
            // It may have been pruned since.
            let Some(bytes) = blobs::get(db, &code, kind, key)? else { return Ok(()) };
            let text = String::from_utf8_lossy(&bytes).into_owned();
            let text = spellings.iter().fold(text, |text, spelling| text.replace(spelling, REDACTED));
            blobs::put(db, &code, kind, key, text.as_bytes())
        })?;
        Ok(found.len())
    };
    app.store.run(blank).await
}
