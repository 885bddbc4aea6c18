//! This tab's read-only copies of the board documents. It turns Automerge chunks into the keys that changed.

use std::collections::{BTreeMap, HashMap, HashSet};

use automerge::{Automerge, PatchAction, PatchLog, ROOT, ReadDoc};
use shared::api::sync::BoardPart;

use super::disk::{self, Write};

/// A key and its new JSON, or `None` if it left the board.
pub type Entry = (String, Option<String>);

#[derive(Default)]
pub struct Mirror {
    documents: HashMap<String, Automerge>,
    /// Documents that the device's copy lags behind.
    unsaved: HashSet<String>,
}

impl Mirror {
    pub fn heads(&self) -> BTreeMap<String, String> {
        let mut heads = BTreeMap::new();
        heads.extend(self.documents.iter().filter_map(|(name, document)| Some((name.clone(), head(document)?))));
        heads
    }

    /// Takes a document from the device. One that does not load is simply fetched again.
    pub fn restore(&mut self, name: &str, bytes: &[u8]) -> Vec<Entry> {
        let Ok(document) = Automerge::load(bytes) else { return Vec::new() };
        let updates = updates(document.current_state());
        self.documents.insert(name.to_owned(), document);
        updates
    }

    /// `None` means that the chunk did not lead to the head that the server named. The document is then dropped.
    pub fn receive(&mut self, part: &BoardPart, bytes: &[u8]) -> Option<Vec<Entry>> {
        self.unsaved.insert(part.name.clone());
        let old = self.documents.remove(&part.name).unwrap_or_default();
        let (document, updates) = if part.whole {
            let document = Automerge::load(bytes).ok()?;
            let left = old.keys(ROOT).filter(|key| !matches!(document.get(ROOT, key), Ok(Some(_))));
            let updates = left.map(|key| (key, None)).chain(updates(document.current_state())).collect();
            (document, updates)
        } else {
            let (mut document, mut log) = (old, PatchLog::active());
            document.load_incremental_log_patches(bytes, &mut log).ok()?;
            let updates = updates(document.make_patches(&mut log));
            (document, updates)
        };
        (head(&document)? == part.head).then(|| {
            self.documents.insert(part.name.clone(), document);
            updates
        })
    }

    pub fn remove(&mut self, name: &str) -> Vec<Entry> {
        self.unsaved.insert(name.to_owned());
        self.documents.remove(name).unwrap_or_default().keys(ROOT).map(|key| (key, None)).collect()
    }

    /// Each document is written whole, so tabs that write in turn cannot mix their copies.
    pub fn take_unsaved(&mut self, canvas: &str) -> Vec<Write> {
        let write = |name: String| {
            let key = disk::key(&[disk::BOARD, canvas, &name]);
            match self.documents.get(&name) {
                Some(document) => Write::Put(key, document.save_nocompress()),
                None => Write::Remove(key),
            }
        };
        std::mem::take(&mut self.unsaved).into_iter().map(write).collect()
    }
}

fn head(document: &Automerge) -> Option<String> {
    document.get_heads().first().map(ToString::to_string)
}

fn updates(patches: Vec<automerge::Patch>) -> Vec<Entry> {
    let update = |patch: automerge::Patch| match patch.action {
        PatchAction::PutMap { key, value: (value, _), .. } => Some((key, Some(value.into_string().ok()?))),
        PatchAction::DeleteMap { key } => Some((key, None)),
        _ => None,
    };
    patches.into_iter().filter_map(update).collect()
}
