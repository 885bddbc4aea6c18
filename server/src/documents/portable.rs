//! A document as an export carries it: its text for anyone, and its Automerge history for Tandem.

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use shared::api::DocumentEdit;

use super::text::SharedText;
use crate::ApiResult;
use crate::store::{DocumentKey, StoreView, WholeDocument};

#[derive(Serialize, Deserialize)]
pub struct Portable {
    pub name: String,
    pub text: String,
    /// The oldest first.
    edits: Vec<DocumentEdit>,
    /// In base64.
    automerge: String,
}

impl Portable {
    pub fn all(reader: &StoreView, canvas: &str) -> ApiResult<Vec<Self>> {
        let read = |name: String| {
            let key = DocumentKey { canvas: canvas.to_owned(), name };
            let bytes = reader.chunks(&key)?.concat();
            let edits = reader.document_history(&key, usize::MAX)?.into_iter().rev().collect();
            let (text, automerge) = (SharedText::load(&bytes)?.text(), BASE64_STANDARD.encode(bytes));
            Ok(Self { name: key.name, text, edits, automerge })
        };
        reader.document_names(canvas)?.into_iter().map(read).collect()
    }

    pub fn check(&self) -> anyhow::Result<()> {
        let history = SharedText::load(&self.bytes()?).context("a document's history does not load")?;
        ensure!(history.text() == self.text, "a document's text does not match its history");
        Ok(())
    }

    pub fn into_whole(self, canvas: &str) -> ApiResult<WholeDocument> {
        let automerge = self.bytes()?;
        let key = DocumentKey { canvas: canvas.to_owned(), name: self.name };
        Ok(WholeDocument { key, automerge, edits: self.edits, text: self.text })
    }

    fn bytes(&self) -> anyhow::Result<Vec<u8>> {
        BASE64_STANDARD.decode(&self.automerge).context("a document's history is not base64")
    }
}
