//! One text document and its history, as Automerge. It knows nothing of storage or of who is asking.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use automerge::legacy::{ObjectId, OpId, OpType};
use automerge::transaction::Transactable;
use automerge::{
    Automerge, Change, ChangeHash, LoadOptions, ObjId, ObjType, PatchLog, ROOT, ReadDoc, ScalarValue, TextEncoding,
};
use shared::Refusal;
use shared::api::sync::{FRAME_OPERATIONS_MAX, GENESIS, Splice, TEXT_KEY, utf16_len};
use similar::{DiffTag, TextDiff};

use super::weight;

/// How much of each head's hash a version has.
const VERSION_BYTES: usize = 6;
/// After this a diff gets coarser, which changes how edits merge but never the text that was written.
const DIFF_TIME_MAX: Duration = Duration::from_millis(500);

pub struct SharedText {
    automerge: Automerge,
    object: ObjId,
}

impl SharedText {
    /// A document that nobody has written to.
    pub fn blank() -> anyhow::Result<Self> {
        Self::load(GENESIS)
    }

    /// An empty document that shares no history with any other, so that no older copy can add to it.
    pub fn unrelated() -> anyhow::Result<Self> {
        let mut automerge = Automerge::new_with_encoding(TextEncoding::Utf16CodeUnit);
        let mut transaction = automerge.transaction();
        let object = transaction.put_object(ROOT, TEXT_KEY, ObjType::Text)?;
        transaction.commit();
        Ok(Self { automerge, object })
    }

    pub fn load(bytes: &[u8]) -> anyhow::Result<Self> {
        let options = LoadOptions::new().text_encoding(TextEncoding::Utf16CodeUnit);
        let automerge = Automerge::load_with_options(bytes, options)?;
        let (_, object) = automerge.get(ROOT, TEXT_KEY)?.ok_or_else(|| anyhow::anyhow!("the document has no text"))?;
        Ok(Self { automerge, object })
    }

    pub fn save(&self) -> Vec<u8> {
        self.automerge.save()
    }

    /// The changes that a copy at `heads` lacks, unless that copy has something that this one does not.
    pub fn after(&self, heads: &[ChangeHash]) -> Option<Vec<u8>> {
        let known = !heads.is_empty() && heads.iter().all(|head| self.has(head));
        known.then(|| self.automerge.save_after(heads))
    }

    pub fn heads(&self) -> Vec<ChangeHash> {
        self.automerge.get_heads()
    }

    pub fn operations(&self) -> u64 {
        self.automerge.stats().num_ops
    }

    pub fn version(&self) -> String {
        version_of(&self.heads())
    }

    pub fn text(&self) -> String {
        self.automerge.text(&self.object).unwrap_or_default()
    }

    pub fn text_at(&self, version: &str) -> Result<String, Refusal> {
        self.automerge.text_at(&self.object, &self.heads_of(version)?).map_err(refused)
    }

    /// Adds `text` at the end, on a line of its own.
    pub fn append(&mut self, text: &str) -> Result<String, Refusal> {
        let old = self.text();
        let gap = if old.is_empty() || old.ends_with('\n') || text.is_empty() { "" } else { "\n" };
        self.edit(self.heads(), vec![Splice { at: utf16_len(&old), delete: 0, insert: format!("{gap}{text}") }])
    }

    /// Makes the edits that lead from version `base` to `text`, and keeps whatever others did since `base`.
    ///
    /// Returns the version that is exactly `text`, so that its author can go on from there without reading again.
    pub fn rewrite(&mut self, base: &str, text: &str) -> Result<String, Refusal> {
        let heads = self.heads_of(base)?;
        let old = self.automerge.text_at(&self.object, &heads).map_err(refused)?;
        self.edit(heads, splices(&old, text))
    }

    /// Takes a browser's changes. After a refusal this copy may be half changed, and must be dropped.
    pub fn merge(&mut self, chunks: Vec<Vec<u8>>) -> Result<(), Refusal> {
        // Automerge can panic on a change that is well formed but makes no sense.
        catch_unwind(AssertUnwindSafe(|| self.check_and_apply(chunks)))
            .unwrap_or_else(|_| Err(refused("it is damaged")))
    }

    fn check_and_apply(&mut self, chunks: Vec<Vec<u8>>) -> Result<(), Refusal> {
        let weigh = |sum: u64, chunk: &Vec<u8>| sum.checked_add(weight::operations(chunk)?.max(1));
        if chunks.iter().try_fold(0, weigh).ok_or_else(|| refused("it is damaged"))? > FRAME_OPERATIONS_MAX {
            return Err(Refusal::too_large("That edit is too large to take at once. Add the text in parts."));
        }
        let mut earlier = HashSet::new();
        let mut changes = Vec::new();
        for chunk in chunks {
            let change = Change::from_bytes(chunk).map_err(refused)?;
            if change.deps().is_empty() || !change.deps().iter().all(|hash| earlier.contains(hash) || self.has(hash)) {
                return Err(refused("it was made to a version that the server no longer has"));
            }
            if !self.only_types(&change) {
                return Err(refused("it is not a plain edit of the text"));
            }
            earlier.insert(change.hash());
            changes.push(change);
        }
        self.automerge.apply_changes(changes).map_err(refused)
    }

    /// All that was ever inserted, in the order in which it was written.
    pub fn ever_written(&self) -> String {
        let operations = self.automerge.get_changes(&[]).into_iter().flat_map(|change| change.decode().operations);
        operations.filter_map(|operation| operation.primitive_value()?.into_string().ok()).collect()
    }

    /// The change inserts and deletes characters of this text, and is encoded as Automerge would encode it. Any other
    /// encoding would have another hash after a save.
    fn only_types(&self, change: &Change) -> bool {
        let ObjId::Id(counter, actor, _) = &self.object else { return false };
        let text = ObjectId::Id(OpId::new(*counter, actor));
        let decoded = change.decode();
        let types = decoded.operations.iter().all(|operation| {
            let plain = match &operation.action {
                OpType::Put(ScalarValue::Str(inserted)) => {
                    operation.insert && operation.pred.is_empty() && inserted != "\r" && inserted.chars().count() == 1
                }
                OpType::Delete => !operation.insert && !operation.pred.is_empty(),
                _ => false,
            };
            plain && operation.obj == text
        });
        types && Change::from(decoded).raw_bytes() == change.raw_bytes()
    }

    fn edit(&mut self, heads: Vec<ChangeHash>, splices: Vec<Splice>) -> Result<String, Refusal> {
        let mut transaction = if heads == self.heads() {
            self.automerge.transaction()
        } else {
            self.automerge.transaction_at(PatchLog::inactive(), &heads).map_err(refused)?
        };
        // From the end, so that each position still holds.
        for Splice { at, delete, insert } in splices.into_iter().rev() {
            transaction.splice_text(&self.object, at, delete.cast_signed(), &insert).map_err(refused)?;
        }
        Ok(version_of(&transaction.commit().0.map_or(heads, |hash| vec![hash])))
    }

    fn has(&self, hash: &ChangeHash) -> bool {
        self.automerge.get_change_meta_by_hash(hash).is_some()
    }

    fn heads_of(&self, version: &str) -> Result<Vec<ChangeHash>, Refusal> {
        if version.trim() == self.version() {
            return Ok(self.heads());
        }
        let changes = self.automerge.get_changes_meta(&[]);
        let find = |part| {
            let prefix = hex::decode(part).ok()?;
            changes.iter().map(|change| change.hash).find(|hash| hash.0[..VERSION_BYTES] == prefix)
        };
        version.trim().split('.').map(find).collect::<Option<_>>().ok_or_else(|| {
            Refusal::invalid("This document has no such version. Read it again, and pass that `version` as `base`.")
        })
    }
}

fn version_of(heads: &[ChangeHash]) -> String {
    heads.iter().map(|head| hex::encode(&head.0[..VERSION_BYTES])).collect::<Vec<_>>().join(".")
}

fn refused(reason: impl std::fmt::Display) -> Refusal {
    Refusal::invalid(format!("The server did not take this edit: {reason}."))
}

/// Compares by words, so that a rewritten sentence is not stitched together from the old one's letters.
fn splices(old: &str, new: &str) -> Vec<Splice> {
    let diff = TextDiff::configure().timeout(DIFF_TIME_MAX).diff_words(old, new);
    let mut position = 0;
    let mut splices = Vec::new();
    for operation in diff.ops() {
        let before = diff.old_slices()[operation.old_range()].concat();
        if operation.tag() != DiffTag::Equal {
            let splice = Splice::between(&before, &diff.new_slices()[operation.new_range()].concat(), 0);
            splices.push(Splice { at: position + splice.at, ..splice });
        }
        position += utf16_len(&before);
    }
    splices
}
