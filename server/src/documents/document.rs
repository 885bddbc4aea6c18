//! One document on the running server. Edits take turns, and nobody sees one before it is on disk.

use std::sync::Arc;
use std::time::{Duration, Instant};

use local::now;
use shared::{Actor, Command, Overlap, Refusal, limits};
use tokio::runtime::Handle;
use tokio::sync::{Mutex, watch};

use super::purge;
use super::text::SharedText;
use super::typing::Unkept;
use super::weight::WeighedChanges;
use crate::engine::{CanvasHandle, Order};
use crate::store::{Alongside, Chunk, DocumentKey, DocumentSave, MadeBy, WholeWrite};
use crate::{ApiResult, App};

const CHUNKS_MAX: usize = 500;
/// How many of its own earlier writes from one base a write is compared with.
const OWN_WRITES_MAX: u32 = 8;
/// Every keystroke is stored at once, but the record notes one person's typing only this often, and when it ends.
const NOTE_INTERVAL: Duration = Duration::from_secs(30);

pub struct Document {
    pub key: DocumentKey,
    /// Empty until it is needed, and after any edit that failed.
    loaded: Mutex<Option<OpenDocument>>,
    changed: watch::Sender<()>,
}

pub(super) struct OpenDocument {
    pub text: SharedText,
    chunks: usize,
    unkept: Unkept,
    /// Whose typing the record has noted lately, and when.
    noted: Vec<(Actor, Instant)>,
    /// Who made the latest version, if the record does not have it yet.
    unnoted: Option<Actor>,
}

impl OpenDocument {
    pub fn new(text: SharedText, chunks: usize) -> Self {
        Self { text, chunks, unkept: Unkept::default(), noted: Vec::new(), unnoted: None }
    }
}

/// What the server is asked to write.
pub(super) enum Writing {
    Append(String),
    Rewrite { base: String, text: String },
    Restore(String),
}

pub struct Written {
    /// Exactly what was written, and so the next `base`.
    pub version: String,
    /// It changed words that someone else had changed since its base.
    pub overlapped: bool,
}

/// An edit that is in memory and not yet on disk.
struct Unsaved {
    actor: Actor,
    chunk: Vec<u8>,
    made_by: MadeBy,
    overlaps: Vec<Overlap>,
}

impl Document {
    pub(super) fn new(key: DocumentKey) -> Self {
        Self { key, loaded: Mutex::default(), changed: watch::Sender::default() }
    }

    /// Wakes after each edit.
    pub fn watch(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub async fn inspect<T: Send + 'static>(
        self: Arc<Self>,
        app: &App,
        look: impl FnOnce(&SharedText) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        self.with(app, |_, _, loaded| Ok(look(&loaded.text))).await?
    }

    /// Takes a browser's changes.
    pub async fn merge(
        self: Arc<Self>,
        app: &App,
        canvas: &CanvasHandle,
        actor: Actor,
        changes: WeighedChanges,
    ) -> ApiResult<()> {
        let canvas = canvas.clone();
        let merge = self.with(app, move |document, app, loaded| {
            let before = loaded.text.heads();
            let new = loaded.text.merge(changes)?;
            let chunk = loaded.text.after(&before).unwrap_or_default();
            let overlaps = loaded.text.overlaps(&before, &new, &actor.name);
            let made_by = MadeBy::Typing(loaded.unkept.follow(before, &new));
            document.commit(app, &canvas, loaded, Unsaved { actor, chunk, made_by, overlaps })
        });
        merge.await
    }

    /// Makes an edit on the server.
    pub(super) async fn write(
        self: Arc<Self>,
        app: &App,
        canvas: &CanvasHandle,
        actor: Actor,
        request: Option<String>,
        writing: Writing,
    ) -> ApiResult<Written> {
        let canvas = canvas.clone();
        let write = self.with(app, move |document, app, loaded| {
            let (key, shared) = (&document.key, &mut loaded.text);
            if let Some(request) = &request
                && let Some(version) = app.store.write_answer(key, request)?
            {
                return Ok(Written { version, overlapped: false });
            }
            let (before, earlier) = (shared.heads(), shared.version());
            // Two sessions of one client share a credential and a name.
            let agent = actor.agent.map(|agent| agent.to_string()).unwrap_or_default();
            let writer = format!("{} {} {agent}", actor.credential, actor.name);
            let mut overlaps = Vec::new();
            let (base, version) = match writing {
                Writing::Append(text) => (earlier, shared.append(&text)?),
                Writing::Restore(old) => (earlier.clone(), shared.rewrite(&earlier, &shared.text_at(&old)?)?),
                Writing::Rewrite { base, text } => {
                    let own = app.store.written_from(key, &writer, &base, OWN_WRITES_MAX)?;
                    let from = shared.true_base(&base, own, &text)?;
                    let later = shared.rewrite(&from, &text)?;
                    let overlap = Overlap { base: from, earlier, later: later.clone(), by: actor.name.clone() };
                    if overlap.base != overlap.earlier && !shared.passages(&overlap)?.is_empty() {
                        overlaps.push(overlap);
                    }
                    (base, later)
                }
            };
            let (chunk, overlapped) = (shared.after(&before).unwrap_or_default(), !overlaps.is_empty());
            let made_by = MadeBy::Write(WholeWrite { writer, base, answer: version.clone(), request });
            document.commit(app, &canvas, loaded, Unsaved { actor, chunk, made_by, overlaps })?;
            Ok(Written { version, overlapped })
        });
        write.await
    }

    /// Runs `work` off the async threads and to its end, even if the caller hangs up. If it fails or panics, what is
    /// in memory is dropped, so the next caller starts from the disk.
    pub(super) async fn with<T: Send + 'static>(
        self: Arc<Self>,
        app: &App,
        work: impl FnOnce(&Arc<Self>, &App, &mut OpenDocument) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let app = app.clone();
        let turn = async move {
            let mut slot = self.loaded.lock().await;
            let (kept, document) = (slot.take(), self.clone());
            let (value, loaded) = tokio::task::spawn_blocking(move || {
                let mut loaded = kept.map_or_else(|| document.load(&app), Ok)?;
                let before = loaded.text.heads();
                let value = work(&document, &app, &mut loaded)?;
                if loaded.text.heads() != before {
                    document.changed.send_replace(());
                }
                ApiResult::Ok((value, loaded))
            })
            .await??;
            *slot = Some(loaded);
            Ok(value)
        };
        tokio::spawn(turn).await?
    }

    fn load(&self, app: &App) -> ApiResult<OpenDocument> {
        let chunks = app.store.reader()?.chunks(&self.key)?;
        let text = if chunks.is_empty() { SharedText::blank() } else { SharedText::load(&chunks.concat()) };
        Ok(OpenDocument::new(text?, chunks.len()))
    }

    fn commit(
        self: &Arc<Self>,
        app: &App,
        canvas: &CanvasHandle,
        loaded: &mut OpenDocument,
        Unsaved { actor, chunk, made_by, overlaps }: Unsaved,
    ) -> ApiResult<()> {
        if chunk.is_empty() {
            return Ok(());
        }
        let text = loaded.text.text();
        if text.len() > limits::DOCUMENT_BYTES {
            return Err(Refusal::too_large("A document holds 1 MB. Shorten it, or split it into several.").into());
        }
        let (typed, empty) = (matches!(made_by, MadeBy::Typing(_)), text.trim().is_empty());
        if !typed {
            loaded.unkept = Unkept::none();
        }
        let save = self.saving(loaded, chunk, actor.name.clone(), made_by, text);
        let was_empty = canvas.state().documents.get(&self.key.name).map(|stamp| stamp.empty);
        let is_news = !typed || !overlaps.is_empty() || was_empty != Some(empty);
        loaded.noted.retain(|(_, at)| at.elapsed() < NOTE_INTERVAL);
        if !is_news && loaded.noted.iter().any(|(typist, _)| *typist == actor) {
            app.store.save_document(&save)?;
            if loaded.unnoted.replace(actor).is_none() {
                app.spawn(self.clone().note_later(app.clone(), canvas.clone()));
            }
        } else {
            let save = Alongside::Document(Box::new(save));
            let order = Order::new(actor.clone(), self.note(&loaded.text, empty, overlaps)).alongside(save);
            Handle::current().block_on(canvas.order(order))?;
            loaded.noted.extend(typed.then(|| (actor, Instant::now())));
            loaded.unnoted = None;
        }
        purge::thin_if_long(app, &self.key, loaded)
    }

    /// What is stored of an edit, in whichever transaction it joins.
    fn saving(
        &self,
        loaded: &mut OpenDocument,
        chunk: Vec<u8>,
        author: Arc<str>,
        made_by: MadeBy,
        text: String,
    ) -> DocumentSave {
        // The chunks are given up only for a save that is known to load.
        let due = loaded.chunks.is_multiple_of(CHUNKS_MAX);
        let whole = due.then(|| loaded.text.save()).filter(|whole| SharedText::load(whole).is_ok());
        let chunk = if loaded.chunks == 0 { [shared::api::sync::GENESIS, &chunk].concat() } else { chunk };
        loaded.chunks = if whole.is_some() { 1 } else { loaded.chunks + 1 };
        let chunk = whole.map_or(Chunk::Next(chunk), Chunk::Whole);
        DocumentSave { key: self.key.clone(), chunk, author, at: now(), made_by, version: loaded.text.version(), text }
    }

    fn note(&self, text: &SharedText, empty: bool, overlaps: Vec<Overlap>) -> Command {
        Command::EditDocument { name: self.key.name.clone(), version: text.version(), empty, overlaps }
    }

    /// Notes where the typing has led, unless a later edit has been noted by then.
    async fn note_later(self: Arc<Self>, app: App, canvas: CanvasHandle) {
        tokio::time::sleep(NOTE_INTERVAL).await;
        let note = self.with(&app, move |document, _, loaded| {
            let Some(typist) = loaded.unnoted.take() else { return Ok(()) };
            let note = document.note(&loaded.text, loaded.text.text().trim().is_empty(), Vec::new());
            Handle::current().block_on(canvas.send(typist, note)).map(drop)
        });
        if let Err(error) = note.await {
            tracing::warn!("an edit is stored, but the record does not note its end: {error}");
        }
    }
}
