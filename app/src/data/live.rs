//! One canvas in this tab: read from the device first, then kept in step with the server.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BinaryHeap};
use std::rc::Rc;
use std::time::Duration;

use futures::StreamExt;
use futures::channel::mpsc::{UnboundedSender, unbounded};
use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::BRIEFING;
use shared::api::sync::{BoardPart, Down, Frame, Up};

use super::document::{self, Document};
use super::mirror::Mirror;
use super::socket::{Connection, Listener, Socket};
use super::sweep::sweep;
use super::views::Views;
use super::{author, disk, identity, relay, release, unsent_edits};

/// The device's copy of the board is written at once after a quiet spell, and otherwise this often.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);
/// The latest documents are fetched once the board has had time to draw, so that they open offline.
const PREFETCH_DELAY: Duration = Duration::from_secs(2);
const PREFETCH_MAX: usize = 20;
const CATCH_UP_TIME_MAX: Duration = Duration::from_secs(2);

thread_local! {
    /// Kept for the life of the tab, so that going back to a canvas is instant.
    static CANVASES: RefCell<Vec<Rc<Live>>> = RefCell::default();
}

/// Where this tab keeps a canvas. The place is good for the life of the tab.
pub fn place_of(code: &str) -> usize {
    CANVASES.with_borrow_mut(|canvases| {
        canvases.iter().position(|live| live.code == code).unwrap_or_else(|| {
            canvases.push(Live::new(code));
            canvases.len() - 1
        })
    })
}

/// Nothing that was held for one person is left for the next.
pub fn at(place: usize) -> Rc<Live> {
    CANVASES.with_borrow_mut(|canvases| {
        let live = &mut canvases[place];
        if live.turn != identity::turn() {
            *live = Live::new(&live.code);
        }
        live.clone()
    })
}

#[derive(Default)]
pub struct Live {
    turn: u32,
    pub code: String,
    pub views: Views,
    pub socket: Rc<Socket>,
    /// Fires when `texts` gains one.
    opened_text: ArcTrigger,
    texts: RefCell<BTreeMap<String, Rc<Document>>>,
    mirror: RefCell<Mirror>,
    saving: Cell<bool>,
    /// Told `true` after each batch, for as long as they listen.
    waiting: RefCell<Vec<UnboundedSender<bool>>>,
}

impl Live {
    fn new(code: &str) -> Rc<Self> {
        Rc::new(Self { code: code.to_owned(), turn: identity::turn(), ..Self::default() })
    }

    pub async fn run(self: Rc<Self>) {
        if self.mirror.borrow().heads().is_empty() {
            for (key, bytes) in disk::read(&disk::key(&[disk::BOARD, &self.code])).await {
                self.views.apply(self.mirror.borrow_mut().restore(disk::part(&key, 2), &bytes));
            }
        }
        document::offer_unclaimed(&self.code).await;
        unsent_edits::look().await;
        self.document(BRIEFING);
        for kind in [disk::UNSENT, disk::DRAFT] {
            for (key, _) in disk::read(&disk::key(&[&format!("{kind}{}", author::suffix()), &self.code])).await {
                self.document(disk::part(&key, 2));
            }
        }
        futures::join!(self.socket.run(&self.code, &self), self.send_stranded_edits());
    }

    /// Sends the edits that another tab left on the device, in any canvas.
    async fn send_stranded_edits(&self) {
        let (mut changes, _following) = unsent_edits::changes(self.socket.connection.clone());
        while changes.next().await.is_some() {
            while self.socket.connection.get_untracked() == Connection::Live {
                let Some(lingering) = unsent_edits::lingering().await else { break };
                for (canvas, mut names) in lingering {
                    let here = |name: &str| self.texts.borrow().get(name).filter(|_| canvas == self.code).cloned();
                    names.retain(|name| !here(name).is_some_and(|document| document.unsent.get_untracked()));
                    for (name, drafts) in relay::send(&canvas, names).await {
                        here(&name).into_iter().for_each(|document| document.drafts.set(drafts.clone()));
                    }
                }
            }
        }
    }

    pub async fn shows(&self, seq: u64) {
        let is_behind = || self.views.canvas.get_untracked().is_some_and(|canvas| canvas.seq < seq);
        if self.socket.connection.get_untracked() == Connection::Live && is_behind() {
            let (sender, mut batches) = unbounded();
            self.waiting.borrow_mut().push(sender.clone());
            set_timeout(move || _ = sender.unbounded_send(false), CATCH_UP_TIME_MAX);
            while batches.next().await == Some(true) && is_behind() {}
        }
    }

    pub fn document(&self, name: &str) -> Rc<Document> {
        if let Some(document) = self.texts.borrow().get(name) {
            return document.clone();
        }
        let document = Document::open(&self.code, name, self.socket.clone());
        self.texts.borrow_mut().insert(name.to_owned(), document.clone());
        self.opened_text.notify();
        document
    }

    /// Looks among the documents that this tab has open, which include all with unsent edits or drafts.
    pub fn documents_where(&self, wanted: impl Fn(&Document) -> bool) -> Vec<String> {
        self.opened_text.track();
        self.texts.borrow().iter().filter(|(_, document)| wanted(document)).map(|(name, _)| name.clone()).collect()
    }

    fn follow_board(self: &Rc<Self>, parts: Vec<BoardPart>, chunks: Vec<Vec<u8>>, gone: Vec<String>) -> bool {
        // A redaction has the board built afresh.
        if parts.iter().any(|part| part.whole) {
            self.texts.borrow().values().for_each(Document::blank_drafts);
            spawn_local(sweep(self.code.clone(), self.socket.clone()));
        }
        let mut mirror = self.mirror.borrow_mut();
        let mut whole = true;
        for (part, chunk) in parts.iter().zip(chunks) {
            match mirror.receive(part, &chunk) {
                Some(updates) => self.views.apply(updates),
                None => whole = false,
            }
        }
        gone.iter().for_each(|name| self.views.apply(mirror.remove(name)));
        self.waiting.borrow_mut().retain(|waiting| waiting.unbounded_send(true).is_ok());
        if !self.saving.replace(true) {
            let live = self.clone();
            set_timeout(move || live.save(), Duration::ZERO);
        }
        whole
    }

    fn save(self: Rc<Self>) {
        let writes = self.mirror.borrow_mut().take_unsaved(&self.code);
        self.saving.set(!writes.is_empty());
        if !writes.is_empty() {
            disk::write(writes);
            set_timeout(move || self.save(), SAVE_INTERVAL);
        }
    }

    fn prefetch(&self) {
        let documents = self.views.documents.get_untracked();
        let mut latest: BinaryHeap<_> = documents.iter().map(|(name, stamp)| (stamp.at, name)).collect();
        for (_, name) in std::iter::from_fn(|| latest.pop()).take(PREFETCH_MAX) {
            self.document(name);
        }
    }
}

impl Listener for Rc<Live> {
    fn opened(&self) {
        self.socket.send(&Frame::bare(Up::Board { have: self.mirror.borrow().heads() }));
        self.texts.borrow().values().for_each(|document| document.follow());
        spawn_local(sweep(self.code.clone(), self.socket.clone()));
        release::check();
        let live = self.clone();
        set_timeout(move || live.prefetch(), PREFETCH_DELAY);
    }

    fn received(&self, frame: Frame<Down>) -> bool {
        match frame.message {
            Down::Board { parts, gone } => self.follow_board(parts, frame.chunks, gone),
            _ => relay::hand_over(frame, |name| Some(self.document(name))),
        }
    }
}
