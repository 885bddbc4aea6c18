//! Removes a pasted secret from everywhere that the server keeps or sends it.

mod fingerprints;
mod routes;

use std::sync::Arc;

pub(crate) use routes::routes;
use shared::api::{Redaction, RedactionReport};
use shared::record::REDACTED;
use shared::{Actor, Command, Observation, Refusal, limits};

use crate::documents::{self, Shelves};
use crate::engine::{CanvasHandle, Order};
use crate::search::{self, Indexes};
use crate::store::{Alongside, Blanking, Store};
use crate::sync::Boards;
use crate::{ApiResult, App};

/// Anything shorter would blank much that is no secret.
const SECRET_CHARS_MIN: usize = 4;
/// A command that comes between the search and the blanking can copy the secret, so the search is repeated.
const ROUNDS_MAX: usize = 3;
/// The kind of the blob that stands from a redaction's first change until its last trace is gone.
const UNSCRUBBED: &str = "unscrubbed";

pub struct Redactions {
    /// All canvases share the search index and the file, so redactions take turns.
    turn: tokio::sync::Mutex<()>,
    shelves: Arc<Shelves>,
    indexes: Arc<Indexes>,
    boards: Arc<Boards>,
}

impl Redactions {
    pub fn new(shelves: Arc<Shelves>, indexes: Arc<Indexes>, boards: Arc<Boards>) -> Self {
        Self { turn: Default::default(), shelves, indexes, boards }
    }
}

/// Safe to repeat, so one that was interrupted is finished by running it again.
pub async fn redact(
    app: App,
    room: Arc<Redactions>,
    canvas: CanvasHandle,
    by: Actor,
    redaction: Redaction,
) -> ApiResult<RedactionReport> {
    let secret = redaction.secret.trim().to_owned();
    limits::fits("secret", &secret, limits::TEXT_BYTES)?;
    if secret.chars().count() < SECRET_CHARS_MIN || REDACTED.contains(&secret) {
        return Err(Refusal::invalid("That is too short to be a secret. Pass the whole of it.").into());
    }
    let _turn = room.turn.lock().await;
    let (mut blanking, kept) = search_record(&app, &canvas, &secret).await?;
    let copies = app.store.run(|store| Ok(store.old_copies()?)).await?;
    let mut report = RedactionReport {
        events: blanking.events.clone(),
        kept,
        deleted_copies: copies.of_upgrades,
        kept_copies: copies.others,
        database_keeps_traces: app.store.keeps_traces(),
        ..Default::default()
    };
    if !redaction.dry_run {
        // First, since a browser asks about its drafts as soon as it sees anything change.
        fingerprints::keep(&app, canvas.code(), &secret).await?;
        app.store.put_blob(canvas.code(), UNSCRUBBED, "", Vec::new()).await?;
    }
    let (code, in_papers) = (canvas.code().to_owned(), secret.clone());
    report.logs = app.store.run(move |store| store.redact_papers(&code, &in_papers, redaction.dry_run)).await?;
    report.documents = documents::holding(&app, &room.shelves, &canvas, &secret).await?;
    if redaction.dry_run {
        return Ok(report);
    }
    documents::purge(&app, &room.shelves, &canvas, &report.documents, &secret).await?;

    if !report.events.is_empty() || !report.documents.is_empty() || report.logs > 0 {
        for round in 1..=ROUNDS_MAX {
            let redacted = Command::Observe(Observation::Redacted { texts: blanking.texts.clone() });
            canvas.order(Order::new(by.clone(), redacted).alongside(Alongside::Blanking(blanking))).await?;
            blanking = search_record(&app, &canvas, &secret).await?.0;
            if blanking.events.is_empty() {
                break;
            }
            if round == ROUNDS_MAX {
                remove_traces(&app, &room, &canvas).await?;
                let advice = "It is blanked, but someone keeps writing it again. Stop them, and run this again.";
                return Err(Refusal::conflict(advice).into());
            }
            report.events.extend(blanking.events.iter().copied());
        }
        let answers = blanking.requests;
        app.store.run(move |store| store.blank_answers(answers)).await?;
    }
    remove_traces(&app, &room, &canvas).await?;
    Ok(report)
}

/// At a start, finishes a redaction that a kill cut short.
pub(crate) async fn resume(app: App, room: Arc<Redactions>, canvas: CanvasHandle) {
    let finish = async {
        if app.store.blob(canvas.code(), UNSCRUBBED, "").await?.is_none() {
            return Ok(());
        }
        let _turn = room.turn.lock().await;
        remove_traces(&app, &room, &canvas).await
    };
    if let Err(error) = finish.await {
        tracing::warn!("a redaction in {} is not finished, so run it again: {error}", canvas.code());
    }
}

async fn remove_traces(app: &App, room: &Redactions, canvas: &CanvasHandle) -> ApiResult<()> {
    canvas.finish_redaction().await?;
    room.boards.rebuild(canvas);
    search::rebuild(app, &room.indexes, canvas).await?;
    app.store.run(Store::scrub).await?;
    app.store.remove_blob(canvas.code(), UNSCRUBBED, "").await
}

/// Also gives the events in which it cannot be blanked.
async fn search_record(app: &App, canvas: &CanvasHandle, secret: &str) -> ApiResult<(Blanking, Vec<u64>)> {
    let (code, secret) = (canvas.code().to_owned(), secret.to_owned());
    app.store.read(move |store| store.find_secret(&code, &secret)).await
}
