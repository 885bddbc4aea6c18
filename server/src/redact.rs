//! Removes a pasted secret from everywhere that the server keeps or sends it.

use rusqlite::Connection;
use shared::api::{Redaction, RedactionReport};
use shared::record::REDACTED;
use shared::{Actor, Command, Observation, Refusal, limits};

use crate::engine::{CanvasHandle, Order};
use crate::store::blanking::Blanking;
use crate::store::{Store, blobs, events, requests};
use crate::{ApiResult, App, modules, search};

/// Anything shorter would blank much that is no secret.
const SECRET_CHARS_MIN: usize = 4;
/// The kind of the blob that stands from a redaction's first change until its last trace is gone.
const UNSCRUBBED: &str = "unscrubbed";

/// All canvases share the search index and the file, so redactions take turns.
#[derive(Default)]
struct Redacting(tokio::sync::Mutex<()>);

/// Safe to repeat, so one that was interrupted is finished by running it again.
pub async fn redact(app: App, canvas: CanvasHandle, by: Actor, redaction: Redaction) -> ApiResult<RedactionReport> {
    let secret = redaction.secret.trim().to_owned();
    limits::fits("secret", &secret, limits::TEXT_BYTES)?;
    if secret.chars().count() < SECRET_CHARS_MIN || REDACTED.contains(&secret) {
        return Err(Refusal::invalid("That is too short to be a secret. Pass the whole of it.").into());
    }
    let redacting = app.part::<Redacting>();
    let _turn = redacting.0.lock().await;
    let (code, wanted) = (canvas.code().to_owned(), secret.clone());
    let (blanking, kept) = app.store.read(move |db| find(db, &code, &wanted)).await?;
    let mut report = RedactionReport { events: blanking.events.clone(), kept, ..Default::default() };
    if !redaction.dry_run {
        // First, since a browser asks about its drafts as soon as it sees anything change.
        crate::fingerprints::keep(&app, canvas.code(), &secret).await?;
        let code = canvas.code().to_owned();
        app.store.write(move |db| blobs::put(db, &code, UNSCRUBBED, "", &[])).await?;
    }
    modules::redact(&app, &canvas, &secret, redaction.dry_run, &mut report).await?;
    if redaction.dry_run {
        return Ok(report);
    }

    if !report.events.is_empty() || !report.documents.is_empty() || report.logs > 0 {
        let storing = blanking.storing(canvas.code())?;
        let redacted = Command::Observe(Observation::Redacted { texts: blanking.texts });
        canvas.order(Order::new(by, redacted).alongside(storing)).await?;
        // Commands that came before that one may have quoted it since it was looked for.
        let blank_answers = move |store: &Store| {
            store.write_each(store.read_blocking(|db| requests::quoting(db, &secret))?, requests::blank)
        };
        app.store.run(blank_answers).await?;
    }
    remove_traces(&app, &canvas).await?;
    Ok(report)
}

/// At a start, finishes a redaction that a kill cut short.
pub(crate) async fn resume(app: App, canvas: CanvasHandle) {
    let finish = async {
        let code = canvas.code().to_owned();
        if app.store.read(move |db| blobs::get(db, &code, UNSCRUBBED, "")).await?.is_none() {
            return Ok(());
        }
        let redacting = app.part::<Redacting>();
        let _turn = redacting.0.lock().await;
        remove_traces(&app, &canvas).await
    };
    if let Err(error) = finish.await {
        tracing::warn!("a redaction in {} is not finished, so run it again: {error}", canvas.code());
    }
}

async fn remove_traces(app: &App, canvas: &CanvasHandle) -> ApiResult<()> {
    canvas.finish_redaction().await?;
    crate::sync::rebuild(canvas);
    search::rebuild(app, canvas).await?;
    app.store.run(Store::scrub).await?;
    let code = canvas.code().to_owned();
    app.store.write(move |db| blobs::remove(db, &code, UNSCRUBBED, "")).await
}

/// Also gives the events in which it cannot be blanked.
fn find(db: &Connection, code: &str, secret: &str) -> ApiResult<(Blanking, Vec<u64>)> {
    let mut blanking = Blanking { requests: requests::quoting(db, secret)?, ..Blanking::default() };
    let (in_json, mut kept) = (events::as_in_json(secret)?, Vec::new());
    for (seq, sealed) in events::containing(db, code, secret)? {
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
