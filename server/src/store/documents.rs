//! Text documents, as chunks of Automerge.

use std::sync::Arc;

use shared::Timestamp;
use shared::api::{DocumentEdit, SearchKind};

use super::backend::Tables;
use super::{MadeBy, SearchItem, Store, StoreView, document_history};
use crate::ApiResult;

/// A document's canvas and name.
#[derive(Clone)]
pub struct DocumentKey {
    pub canvas: String,
    pub name: String,
}

pub enum Chunk {
    Next(Vec<u8>),
    /// It takes the place of all before it.
    Whole(Vec<u8>),
}

/// An edit, with all that is stored of it.
pub struct DocumentSave {
    pub key: DocumentKey,
    pub chunk: Chunk,
    pub author: Arc<str>,
    pub at: Timestamp,
    pub made_by: MadeBy,
    /// The version and the text that it led to.
    pub version: String,
    pub text: String,
}

/// A document and its history, to be stored in place of whatever has its name.
pub struct WholeDocument {
    pub key: DocumentKey,
    pub automerge: Vec<u8>,
    /// The oldest first.
    pub edits: Vec<DocumentEdit>,
    pub text: String,
}

pub(super) trait ChunkRows {
    /// In the order of their bytes.
    fn document_names(&self, canvas: &str) -> ApiResult<Vec<String>>;
    fn chunks(&self, key: &DocumentKey) -> ApiResult<Vec<Vec<u8>>>;
    fn append_chunk(&self, key: &DocumentKey, bytes: &[u8]) -> ApiResult<()>;
    fn delete_chunks(&self, key: &DocumentKey) -> ApiResult<()>;
}

impl DocumentSave {
    pub(super) fn write(&self, tables: &dyn Tables) -> ApiResult<()> {
        let Self { key, chunk, author, at, made_by, version, text } = self;
        if matches!(chunk, Chunk::Whole(_)) {
            tables.delete_chunks(key)?;
        }
        let (Chunk::Next(bytes) | Chunk::Whole(bytes)) = chunk;
        tables.append_chunk(key, bytes)?;
        document_history::add(tables, key, author, *at, version, made_by)?;
        index(tables, key, text)
    }
}

impl WholeDocument {
    pub(super) fn write(&self, tables: &dyn Tables) -> ApiResult<()> {
        tables.delete_chunks(&self.key)?;
        tables.append_chunk(&self.key, &self.automerge)?;
        document_history::replace(tables, &self.key, &self.edits)?;
        index(tables, &self.key, &self.text)
    }
}

fn index(tables: &dyn Tables, DocumentKey { canvas, name }: &DocumentKey, text: &str) -> ApiResult<()> {
    let kind = SearchKind::Document;
    if text.trim().is_empty() {
        tables.remove_search(canvas, kind, name)
    } else {
        tables.put_search(canvas, &SearchItem { kind, key: name.clone(), title: name.clone(), body: text.to_owned() })
    }
}

impl Store {
    pub fn save_document(&self, save: &DocumentSave) -> ApiResult<()> {
        self.write(&save.key.canvas, |tables| save.write(tables))
    }

    pub fn replace_document(&self, whole: &WholeDocument) -> ApiResult<()> {
        self.write(&whole.key.canvas, |tables| whole.write(tables))
    }
}

impl StoreView<'_> {
    pub fn document_names(&self, canvas: &str) -> ApiResult<Vec<String>> {
        self.0.tables().document_names(canvas)
    }

    /// Joined, they load as one Automerge document.
    pub fn chunks(&self, key: &DocumentKey) -> ApiResult<Vec<Vec<u8>>> {
        self.0.tables().chunks(key)
    }
}
