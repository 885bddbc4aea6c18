//! A text document as the editor sees it. Each keystroke goes to the device's disk at once, and to the server when
//! there is one.
//!
//! The device keeps the server's chunks and its own unsent changes under separate keys, and only ever adds keys or
//! removes those that it has read. So several tabs can work on one document offline.

use std::cell::RefCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;
use std::time::Duration;

use automerge::{Change, ChangeHash};
use leptos::prelude::*;
use leptos::task::spawn_local;
use serde_json::Value;
use shared::api::sync::{Frame, Splice, Up};
use shared::limits::DOCUMENT_BYTES;

use super::disk::{self, Write};
use super::replica::{self, Replica};
use super::socket::{Connection, Socket};
use super::unique_id::unique_id;
use super::{author, redaction};

/// Keystrokes within this time share one write to the server's disk.
const SEND_DELAY: Duration = Duration::from_millis(150);
const CHUNKS_MAX: usize = 200;
/// Beside the unsent changes, the text that they lead to, in case they can no longer be applied.
pub(super) const PLAIN_TEXT: &str = "text";
const NO_LONGER_FITS: &str = "The server's history was restored or redacted, so your unsent edits no longer fit it.";
pub(super) const HELD_A_SECRET: &str = "It held a secret that has been redacted, so it was not sent.";
const UNCLAIMED: &str = "It was written in this browser before you signed in, and does not say by whom.";
const TOO_LARGE: &str = "It would take the document past the 1 MB that it can hold, so none of it was added.";
const ASK_AGAIN_DELAY: Duration = Duration::from_secs(5);

/// Text that the server did not take, kept until its author drops it.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct RefusedText {
    pub id: String,
    pub reason: String,
    pub text: String,
}

impl RefusedText {
    fn put(&self, key: String) -> Write {
        Write::Put(key, serde_json::to_vec(self).unwrap_or_default())
    }
}

/// Told of others' edits before [`Document::text`] changes.
type Watcher = Box<dyn Fn(&[Splice])>;

pub struct Document {
    pub text: ArcRwSignal<String>,
    /// The text came from the server, now or on an earlier visit.
    pub known: ArcRwSignal<bool>,
    pub unsent: ArcRwSignal<bool>,
    pub drafts: ArcRwSignal<Vec<RefusedText>>,
    canvas: String,
    name: String,
    /// Of the person for whom it was opened.
    suffix: String,
    socket: Rc<Socket>,
    watcher: RefCell<Option<Watcher>>,
    state: RefCell<State>,
}

struct State {
    replica: Replica,
    /// The device's copy has been read.
    restored: bool,
    /// The keys on the device that this replica contains.
    chunk_keys: Vec<String>,
    unsent_keys: Vec<String>,
    /// What has gone out on this connection. Nothing does before the server has said where it stands.
    sent: Option<Vec<ChangeHash>>,
    send_planned: bool,
    /// Why the next whole document replaces the unsent edits.
    refusal: Option<String>,
    /// What arrived while an input method was composing, which a change to the field would interrupt.
    held: Option<Vec<Arrival>>,
}

pub struct Arrival {
    pub heads: Vec<String>,
    pub whole: bool,
    pub bytes: Vec<u8>,
}

impl Document {
    pub(super) fn open(canvas: &str, name: &str, socket: Rc<Socket>) -> Rc<Self> {
        let state = State {
            replica: Replica::blank(),
            restored: false,
            chunk_keys: Vec::new(),
            unsent_keys: Vec::new(),
            sent: None,
            send_planned: false,
            refusal: None,
            held: None,
        };
        let document = Rc::new(Self {
            text: ArcRwSignal::default(),
            known: ArcRwSignal::default(),
            unsent: ArcRwSignal::default(),
            drafts: ArcRwSignal::default(),
            canvas: canvas.to_owned(),
            name: name.to_owned(),
            suffix: author::suffix(),
            socket,
            watcher: RefCell::default(),
            state: RefCell::new(state),
        });
        spawn_local(document.clone().restore());
        document
    }

    /// The device's copy has been read, so edits will build on it.
    pub fn is_ready(&self) -> bool {
        self.known.track();
        self.state.borrow().restored
    }

    /// Takes the field's new text. `caret` is where the typing ended.
    pub fn edit(self: &Rc<Self>, text: String, caret: usize) {
        if text.len() > DOCUMENT_BYTES {
            return self.turn_away(text);
        }
        let mut state = self.state.borrow_mut();
        let changes = self.text.with_untracked(|old| state.replica.edit(old, &Splice::between(old, &text, caret)));
        let mut writes = vec![Write::Put(self.key(disk::UNSENT, PLAIN_TEXT), text.clone().into_bytes())];
        if changes.is_empty() {
            return;
        }
        for change in changes {
            let key = self.key(disk::UNSENT, &unique_id());
            state.unsent_keys.push(key.clone());
            writes.push(Write::Put(key, change.raw_bytes().to_vec()));
        }
        disk::write(writes);
        if !std::mem::replace(&mut state.send_planned, true) {
            let document = self.clone();
            set_timeout(move || document.send(), SEND_DELAY);
        }
        self.text.set(text);
        self.unsent.set(true);
    }

    /// Puts the field back as it was, and keeps as a draft all that it held.
    fn turn_away(&self, text: String) {
        let back = Splice::between(&text, &self.text.read_untracked(), 0);
        // Typing on in a full document must not keep a megabyte for each letter.
        let told = self.drafts.read_untracked().iter().any(|draft| draft.reason == TOO_LARGE);
        if !told || back.delete > 1 {
            self.keep_draft(TOO_LARGE, text);
        }
        self.watcher.borrow().iter().for_each(|watcher| watcher(std::slice::from_ref(&back)));
    }

    /// Replaces the text from outside the field.
    pub fn fill(self: &Rc<Self>, text: &str) {
        let splice = Splice::between(&self.text.read_untracked(), text, 0);
        self.watcher.borrow().iter().for_each(|watcher| watcher(std::slice::from_ref(&splice)));
        self.edit(text.to_owned(), 0);
    }

    pub fn watch(&self, watcher: Option<Watcher>) {
        self.watcher.replace(watcher);
    }

    /// Holds others' edits back until [`Self::resume`].
    pub fn hold(&self) {
        self.state.borrow_mut().held.get_or_insert_default();
    }

    pub fn resume(self: &Rc<Self>) {
        let held = self.state.borrow_mut().held.take();
        if !held.into_iter().flatten().all(|arrival| self.receive(arrival)) {
            self.socket.reconnect();
        }
    }

    pub fn drop_draft(&self, id: &str) {
        disk::write(vec![Write::Remove(self.key(disk::DRAFT, id))]);
        self.drafts.update(|drafts| drafts.retain(|draft| draft.id != id));
    }

    /// Asks the server for what this copy lacks, and for every later edit.
    pub(super) fn follow(self: &Rc<Self>) {
        let mut state = self.state.borrow_mut();
        state.sent = None;
        if !state.restored || self.socket.connection.get_untracked() != Connection::Live {
            return;
        }
        let unsent = state.replica.changes_after(state.replica.confirmed());
        // A secret that was pasted and deleted again is still in the changes.
        let typed = unsent.iter().map(|change| String::from_utf8_lossy(change.raw_bytes())).collect();
        let texts =
            if unsent.is_empty() { Vec::new() } else { vec![Value::String(typed), state.replica.text().into()] };
        let document = self.clone();
        spawn_local(async move {
            match redaction::blank(&document.canvas, texts).await {
                Some(blanked) => document.ask(blanked.iter().any(Option::is_some)),
                None => set_timeout(move || document.follow(), ASK_AGAIN_DELAY),
            }
        });
        self.blank_drafts();
    }

    /// Edits that hold a redacted secret would bring it back, so the whole document is to replace them.
    fn ask(&self, holds_a_secret: bool) {
        let mut state = self.state.borrow_mut();
        if holds_a_secret {
            state.refusal = Some(HELD_A_SECRET.to_owned());
        }
        let heads = if holds_a_secret || state.chunk_keys.is_empty() { &[][..] } else { state.replica.confirmed() };
        let heads = heads.iter().map(ToString::to_string).collect();
        self.socket.send(&Frame::bare(Up::Open { name: self.name.clone(), heads }));
    }

    /// Takes redacted secrets out of the drafts, here and on the device.
    pub(super) fn blank_drafts(self: &Rc<Self>) {
        let document = self.clone();
        spawn_local(async move { redaction::until_answered(&document.socket, || document.try_blank_drafts()).await });
    }

    async fn try_blank_drafts(&self) -> Option<()> {
        let asked = self.drafts.get_untracked();
        let texts = asked.iter().map(|draft| Value::String(draft.text.clone())).collect();
        for (draft, text) in asked.into_iter().zip(redaction::blank(&self.canvas, texts).await?) {
            let Some(Value::String(text)) = text else { continue };
            let at = self.drafts.read_untracked().iter().position(|kept| kept.id == draft.id);
            if let Some(at) = at {
                let draft = RefusedText { text, ..draft };
                disk::write(vec![draft.put(self.key(disk::DRAFT, &draft.id))]);
                self.drafts.update(|drafts| drafts[at] = draft);
            }
        }
        Some(())
    }

    pub(super) fn refuse(&self, reason: String) {
        self.state.borrow_mut().refusal = Some(reason);
    }

    /// Whether it made sense. If not, the next connection asks for the whole document.
    pub(super) fn receive(self: &Rc<Self>, arrival: Arrival) -> bool {
        if let Some(held) = &mut self.state.borrow_mut().held {
            held.push(arrival);
            return true;
        }
        if arrival.whole {
            // It starts once this is over, and so sees a draft that is made here.
            self.blank_drafts();
        }
        let splices = if arrival.whole { self.replace(arrival.bytes) } else { self.extend(arrival) };
        let Some(splices) = splices else {
            self.state.borrow_mut().chunk_keys.clear();
            return false;
        };
        self.tidy();
        if !splices.is_empty() {
            self.watcher.borrow().iter().for_each(|watcher| watcher(&splices));
            self.text.set(self.state.borrow().replica.text());
        }
        if !self.known.get_untracked() {
            self.known.set(true);
        }
        let first = self.state.borrow().sent.is_none();
        if first {
            let mut state = self.state.borrow_mut();
            state.sent = Some(state.replica.confirmed().to_vec());
            drop(state);
            self.send();
        }
        true
    }

    fn extend(&self, Arrival { heads, bytes, .. }: Arrival) -> Option<Vec<Splice>> {
        let mut state = self.state.borrow_mut();
        let heads = heads.iter().map(|head| head.parse().ok()).collect::<Option<_>>()?;
        let splices = state.replica.receive(&bytes, heads)?;
        if !bytes.is_empty() {
            let key = self.key(disk::TEXT, &unique_id());
            state.chunk_keys.push(key.clone());
            disk::write(vec![Write::Put(key, bytes)]);
        }
        Some(splices)
    }

    /// Starts over from the server's document, and carries the unsent edits across if they still fit.
    fn replace(&self, bytes: Vec<u8>) -> Option<Vec<Splice>> {
        let mut replica = Replica::load(&bytes)?;
        let mut state = self.state.borrow_mut();
        let (old, refusal) = (state.replica.text(), state.refusal.take());
        let unsent = state.replica.changes_after(state.replica.confirmed());
        if !unsent.is_empty() && (refusal.is_some() || !replica.adopt(unsent)) {
            self.keep_draft(refusal.as_deref().unwrap_or(NO_LONGER_FITS), old.clone());
        }
        let key = self.key(disk::TEXT, &unique_id());
        disk::write(vec![Write::Remove(self.prefix(disk::TEXT)), Write::Put(key.clone(), bytes)]);
        let splice = Splice::between(&old, &replica.text(), 0);
        (state.replica, state.chunk_keys, state.sent) = (replica, vec![key], None);
        Some(vec![splice])
    }

    /// Once the server has everything, drops the unsent changes from the device and now and then joins the chunks.
    fn tidy(&self) {
        let mut state = self.state.borrow_mut();
        if state.replica.has_unsent() {
            return;
        }
        let mut writes: Vec<_> = state.unsent_keys.drain(..).map(Write::Remove).collect();
        if self.unsent.get_untracked() {
            writes.push(Write::Remove(self.key(disk::UNSENT, PLAIN_TEXT)));
            self.unsent.set(false);
        }
        if state.chunk_keys.len() > CHUNKS_MAX {
            let key = self.key(disk::TEXT, &unique_id());
            writes.extend(std::mem::replace(&mut state.chunk_keys, vec![key.clone()]).into_iter().map(Write::Remove));
            writes.push(Write::Put(key, state.replica.save()));
        }
        if !writes.is_empty() {
            disk::write(writes);
        }
    }

    fn send(&self) {
        let mut state = self.state.borrow_mut();
        state.send_planned = false;
        let Some(sent) = &state.sent else { return };
        let has = [&sent[..], state.replica.confirmed()].concat();
        let mut frames = replica::in_frames(&state.replica.changes_after(&has)).into_iter();
        while let Some(chunks) = frames.next() {
            let more = frames.len() > 0;
            self.socket.send(&Frame { message: Up::Edit { name: self.name.clone(), more }, chunks });
        }
        state.sent = Some(state.replica.heads());
    }

    async fn restore(self: Rc<Self>) {
        let drafts = disk::read(&self.prefix(disk::DRAFT)).await;
        self.drafts
            .set(drafts.iter().filter_map(|(_, json)| serde_json::from_str(str::from_utf8(json).ok()?).ok()).collect());
        let (chunk_keys, chunks): (Vec<_>, Vec<_>) = disk::read(&self.prefix(disk::TEXT)).await.into_iter().unzip();
        let unsent = disk::read(&self.prefix(disk::UNSENT)).await;
        let (plain, unsent): (Vec<_>, Vec<_>) =
            unsent.into_iter().partition(|(key, _)| disk::part(key, 3) == PLAIN_TEXT);
        let (unsent_keys, changes): (Vec<_>, Vec<_>) = unsent.into_iter().unzip();

        let mut state = self.state.borrow_mut();
        if let Some(replica) = Replica::load(&chunks.concat()) {
            (state.replica, state.chunk_keys) = (replica, chunk_keys);
        }
        let changes: Option<Vec<_>> = changes.into_iter().map(|bytes| Change::from_bytes(bytes).ok()).collect();
        if !changes.is_some_and(|changes| changes.is_empty() || state.replica.adopt(changes)) {
            for (_, text) in plain {
                self.keep_draft(NO_LONGER_FITS, String::from_utf8_lossy(&text).into_owned());
            }
        }
        self.text.set(state.replica.text());
        self.unsent.set(!unsent_keys.is_empty());
        self.known.set(!state.chunk_keys.is_empty());
        (state.unsent_keys, state.restored) = (unsent_keys, true);
        drop(state);
        self.tidy();
        self.follow();
    }

    fn keep_draft(&self, reason: &str, text: String) {
        let draft = RefusedText { id: unique_id(), reason: reason.to_owned(), text };
        disk::write(vec![draft.put(self.key(disk::DRAFT, &draft.id))]);
        self.drafts.update(|drafts| drafts.push(draft));
    }

    fn prefix(&self, kind: &str) -> String {
        disk::key(&[&format!("{kind}{}", self.suffix), &self.canvas, &self.name])
    }

    fn key(&self, kind: &str, id: &str) -> String {
        disk::key(&[&format!("{kind}{}", self.suffix), &self.canvas, &self.name, id])
    }
}

/// Replaces the unsent edits beside `key`, and the copy that they build on, by a draft for the author `suffix`.
pub(super) fn set_aside(key: &str, suffix: &str, reason: &str, text: String) -> Vec<Write> {
    let prefix = |kind, suffix| disk::key(&[&format!("{kind}{suffix}"), disk::part(key, 1), disk::part(key, 2)]);
    // Named by its text, so that two tabs or sweeps that do this at once leave one draft.
    let id = format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(&text));
    let draft = RefusedText { id, reason: reason.to_owned(), text };
    let removed = [disk::UNSENT, disk::TEXT].map(|kind| Write::Remove(prefix(kind, disk::suffix(key))));
    removed.into_iter().chain([draft.put(prefix(disk::DRAFT, suffix) + &disk::key(&[&draft.id]))]).collect()
}

/// Text that nobody is known to have written is offered as drafts, and not sent in this person's name.
pub(super) async fn offer_unclaimed(canvas: &str) {
    if author::first().is_some() {
        return;
    }
    let (suffix, mut writes) = (author::suffix(), Vec::new());
    for (key, text) in disk::read(&disk::key(&[disk::UNSENT, canvas])).await {
        if disk::part(&key, 3) == PLAIN_TEXT {
            writes.extend(set_aside(&key, &suffix, UNCLAIMED, String::from_utf8_lossy(&text).into_owned()));
        }
    }
    for (key, draft) in disk::read(&disk::key(&[disk::DRAFT, canvas])).await {
        let own = format!("{}{suffix}{}", disk::DRAFT, &key[disk::DRAFT.len()..]);
        writes.extend([Write::Put(own, draft), Write::Remove(key)]);
    }
    if !writes.is_empty() {
        disk::write_now(writes).await;
    }
}
