//! This tab's copy of one text document: what the server confirmed, and the edits made on top of that.

use automerge::transaction::Transactable;
use automerge::{
    Automerge, Change, ChangeHash, LoadOptions, ObjId, PatchAction, PatchLog, ROOT, ReadDoc, TextEncoding,
};
use shared::api::sync::{FRAME_OPERATIONS_MAX, GENESIS, Splice, TEXT_KEY, utf16_len};

/// A long paste or deletion is cut into changes of this many UTF-16 units, so that each fits in a frame.
const CHANGE_UNITS_MAX: usize = 20_000;
/// Keystrokes are a hundred bytes each, and a frame has room for this many of them too.
const FRAME_CHANGES_MAX: usize = 4_000;

pub struct Replica {
    automerge: Automerge,
    object: ObjId,
    /// The heads that the server has on disk.
    confirmed: Vec<ChangeHash>,
}

impl Replica {
    /// A document that nobody has written to.
    pub fn blank() -> Self {
        Self::load(GENESIS).expect("the genesis is a document with a text")
    }

    /// From bytes that the server sent.
    pub fn load(bytes: &[u8]) -> Option<Self> {
        let options = LoadOptions::new().text_encoding(TextEncoding::Utf16CodeUnit);
        let automerge = Automerge::load_with_options(bytes, options).ok()?;
        let (_, object) = automerge.get(ROOT, TEXT_KEY).ok()??;
        Some(Self { confirmed: automerge.get_heads(), automerge, object })
    }

    pub fn save(&self) -> Vec<u8> {
        self.automerge.save()
    }

    pub fn text(&self) -> String {
        self.automerge.text(&self.object).unwrap_or_default()
    }

    pub fn heads(&self) -> Vec<ChangeHash> {
        self.automerge.get_heads()
    }

    pub fn confirmed(&self) -> &[ChangeHash] {
        &self.confirmed
    }

    pub fn has_unsent(&self) -> bool {
        self.heads() != self.confirmed
    }

    pub fn changes_after(&self, heads: &[ChangeHash]) -> Vec<Change> {
        self.automerge.get_changes(heads)
    }

    /// Adds edits that were made to another copy, if this one has all that they build on.
    pub fn adopt(&mut self, changes: Vec<Change>) -> bool {
        let mut trial = self.automerge.clone();
        let fits = trial.apply_changes(changes).is_ok() && trial.get_missing_deps(&[]).is_empty();
        if fits {
            self.automerge = trial;
        }
        fits
    }

    /// Takes what the server sent, and returns how the text changed. `None` means that it did not add up to `heads`.
    pub fn receive(&mut self, bytes: &[u8], heads: Vec<ChangeHash>) -> Option<Vec<Splice>> {
        let mut log = PatchLog::active();
        self.automerge.load_incremental_log_patches(bytes, &mut log).ok()?;
        // Automerge skips a damaged chunk without an error.
        heads.iter().all(|head| self.automerge.get_change_meta_by_hash(head).is_some()).then_some(())?;
        self.confirmed = heads;
        let splices = self.automerge.make_patches(&mut log).into_iter().filter_map(|patch| match patch.action {
            PatchAction::SpliceText { index, value, .. } => {
                Some(Splice { at: index, delete: 0, insert: value.make_string() })
            }
            PatchAction::DeleteSeq { index, length } => {
                Some(Splice { at: index, delete: length, insert: String::new() })
            }
            _ => None,
        });
        Some(splices.collect())
    }

    /// Applies an edit of `old`, which is this copy's text, and returns the changes that it made.
    pub fn edit(&mut self, old: &str, splice: &Splice) -> Vec<Change> {
        let before = self.heads();
        let deleted: Vec<u16> = old.encode_utf16().skip(splice.at).take(splice.delete).collect();
        for piece in pieces(&String::from_utf16_lossy(&deleted)) {
            self.commit(splice.at, utf16_len(piece), "");
        }
        let mut at = splice.at;
        for piece in pieces(&splice.insert) {
            self.commit(at, 0, piece);
            at += utf16_len(piece);
        }
        self.changes_after(&before)
    }

    fn commit(&mut self, at: usize, delete: usize, insert: &str) {
        let mut transaction = self.automerge.transaction();
        if transaction.splice_text(&self.object, at, delete.cast_signed(), insert).is_ok() {
            transaction.commit();
        }
    }
}

fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (piece, rest) = text.split_at(text.floor_char_boundary(CHANGE_UNITS_MAX));
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}

/// Groups changes into frames that the server takes.
pub fn in_frames(changes: &[Change]) -> Vec<Vec<Vec<u8>>> {
    let mut frames: Vec<Vec<Vec<u8>>> = Vec::new();
    let mut operations = 0;
    for change in changes {
        operations += change.len() as u64;
        match frames.last_mut() {
            Some(frame) if operations <= FRAME_OPERATIONS_MAX && frame.len() < FRAME_CHANGES_MAX => {
                frame.push(change.raw_bytes().to_vec());
            }
            _ => {
                operations = change.len() as u64;
                frames.push(vec![change.raw_bytes().to_vec()]);
            }
        }
    }
    frames
}
