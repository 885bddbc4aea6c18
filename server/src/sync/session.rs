//! What one browser follows and how far it has come. That is all the server keeps for it, however far behind it is.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use automerge::ChangeHash;
use futures::StreamExt;
use futures::stream::{self, BoxStream, SelectAll};
use shared::api::sync::{BoardPart, Down, Frame, Up};
use shared::{Actor, Code, Refusal, limits};
use tokio::sync::watch;

use super::projection::Logs;
use super::projector::{Boards, Published};
use crate::documents::{self, Document, WeighedChanges};
use crate::engine::CanvasHandle;
use crate::{ApiError, ApiResult, App};

const DOCUMENTS_MAX: usize = 1_000;

pub struct SyncSession {
    app: App,
    boards: Arc<Boards>,
    canvas: CanvasHandle,
    actor: Actor,
    board: Option<watch::Receiver<Published>>,
    /// The head of each board document that the browser has.
    heads: BTreeMap<String, String>,
    rebuilds_seen: u64,
    texts: HashMap<String, Followed>,
    /// The frames so far of an edit that goes on, or why it will be refused.
    unfinished: Option<Result<WeighedChanges, Refusal>>,
    news: SelectAll<BoxStream<'static, SyncNews>>,
}

struct Followed {
    document: Arc<Document>,
    heads: Vec<ChangeHash>,
}

#[derive(Clone)]
pub enum SyncNews {
    Board,
    Text(String),
}

type Frames = Vec<Frame<Down>>;

impl SyncSession {
    pub fn new(app: App, boards: Arc<Boards>, canvas: CanvasHandle, actor: Actor) -> Self {
        Self {
            rebuilds_seen: boards.rebuilds(&canvas),
            app,
            boards,
            canvas,
            actor,
            board: None,
            heads: BTreeMap::new(),
            texts: HashMap::new(),
            unfinished: None,
            news: SelectAll::new(),
        }
    }

    /// Waits until something that the browser follows has changed. Dropping it loses nothing.
    pub async fn news(&mut self) -> SyncNews {
        match self.news.next().await {
            Some(news) => news,
            None => std::future::pending().await,
        }
    }

    pub async fn tell(&mut self, news: SyncNews) -> ApiResult<Frames> {
        match news {
            SyncNews::Board => {
                let logs = self.board.as_ref().and_then(|board| board.borrow().clone());
                Ok(logs.and_then(|logs| self.board_frame(&logs)).into_iter().collect())
            }
            SyncNews::Text(name) => self.text_frame(name).await,
        }
    }

    /// An error ends the connection.
    pub async fn take(&mut self, frame: Frame<Up>) -> ApiResult<Frames> {
        match frame.message {
            Up::Board { have } => {
                if self.board.is_none() {
                    let board = self.boards.subscribe(&self.canvas);
                    self.listen(board.clone(), SyncNews::Board);
                    (self.board, self.heads) = (Some(board), have);
                }
                Ok(Vec::new())
            }
            Up::Ping => Ok(vec![Frame::bare(Down::Pong)]),
            Up::Open { name, heads } => {
                limits::few("documents", self.texts.len(), DOCUMENTS_MAX)?;
                limits::fits("name", &name, limits::TEXT_BYTES)?;
                let document = documents::open(&self.boards.shelves, &self.canvas, name.trim());
                if !self.texts.contains_key(&name) {
                    self.listen(document.watch(), SyncNews::Text(name.clone()));
                }
                let heads = heads.iter().map(|head| head.parse()).collect::<Result<_, _>>().unwrap_or_default();
                self.texts.insert(name.clone(), Followed { document, heads });
                self.text_frame(name).await
            }
            Up::Edit { name, more } => match self.edit(&name, frame.chunks, more).await {
                Ok(()) => Ok(Vec::new()),
                Err(error) if error.0.error == Code::Unavailable => Err(error),
                Err(ApiError(refusal)) => {
                    self.followed(&name)?.heads.clear();
                    let refused = Frame::bare(Down::Refused { name: name.clone(), message: refusal.message });
                    Ok([vec![refused], self.text_frame(name).await?].concat())
                }
            },
        }
    }

    async fn edit(&mut self, name: &str, chunks: Vec<Vec<u8>>, more: bool) -> ApiResult<()> {
        let document = self.followed(name)?.document.clone();
        let so_far = match self.unfinished.take() {
            Some(so_far) => so_far,
            None if self.actor.rights.decides() => Ok(WeighedChanges::default()),
            None => Err(Refusal::forbidden("A viewer can read documents but not edit them. Ask the owner.")),
        };
        let changes = so_far.and_then(|changes| changes.and_frame(chunks));
        if more {
            self.unfinished = Some(changes);
            return Ok(());
        }
        document.merge(&self.app, &self.canvas, self.actor.clone(), changes?).await
    }

    fn board_frame(&mut self, logs: &Logs) -> Option<Frame<Down>> {
        // A board that comes whole has the browser look through its drafts, which may be the only place with the secret.
        let rebuilds = self.boards.rebuilds(&self.canvas);
        if std::mem::replace(&mut self.rebuilds_seen, rebuilds) != rebuilds {
            self.heads.values_mut().for_each(String::clear);
        }
        let gone: Vec<_> =
            self.heads.extract_if(.., |name, _| !logs.contains_key(name)).map(|(name, _)| name).collect();
        let (mut parts, mut chunks) = (Vec::new(), Vec::new());
        for (name, log) in logs {
            let known = self.heads.entry(name.clone()).or_default();
            if known != log.head() {
                let missing = log.after(known);
                *known = log.head().to_owned();
                parts.push(BoardPart { name: name.clone(), head: known.clone(), whole: missing.is_none() });
                chunks.push(missing.unwrap_or_else(|| log.whole()));
            }
        }
        (!parts.is_empty() || !gone.is_empty()).then_some(Frame { message: Down::Board { parts, gone }, chunks })
    }

    async fn text_frame(&mut self, name: String) -> ApiResult<Frames> {
        let app = self.app.clone();
        let followed = self.followed(&name)?;
        let known = followed.heads.clone();
        let update = followed.document.clone().inspect(&app, move |text| {
            let missing = text.after(&known);
            Ok((text.heads(), missing.is_none(), missing.unwrap_or_else(|| text.save())))
        });
        let (heads, whole, chunk) = update.await?;
        let message = Down::Text { name, heads: heads.iter().map(ToString::to_string).collect(), whole };
        followed.heads = heads;
        Ok(vec![Frame { message, chunks: vec![chunk] }])
    }

    fn followed(&mut self, name: &str) -> Result<&mut Followed, Refusal> {
        self.texts.get_mut(name).ok_or_else(|| Refusal::invalid("Open a document before editing it."))
    }

    fn listen<T: Send + Sync + 'static>(&mut self, changes: watch::Receiver<T>, news: SyncNews) {
        let next = |(mut changes, news): (watch::Receiver<T>, SyncNews)| async move {
            changes.changed().await.ok()?;
            Some((news.clone(), (changes, news)))
        };
        self.news.push(stream::unfold((changes, news), next).boxed());
    }
}
