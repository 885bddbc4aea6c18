//! The documents of a canvas that are in memory.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use local::locked;

use super::Document;
use crate::engine::{CanvasHandle, PerCanvas};
use crate::store::DocumentKey;

/// Beyond this many, those that nobody is using are dropped. The disk has them.
const KEPT: usize = 32;

#[derive(Default)]
pub struct Shelves(PerCanvas<Shelf>);

#[derive(Default)]
struct Shelf(Mutex<HashMap<String, Arc<Document>>>);

/// The one handle of a document, whether or not anything has been written to it.
pub fn open(shelves: &Shelves, canvas: &CanvasHandle, name: &str) -> Arc<Document> {
    let shelf = shelves.0.of(canvas);
    let mut documents = locked(&shelf.0);
    if documents.len() >= KEPT && !documents.contains_key(name) {
        documents.retain(|_, document| Arc::strong_count(document) > 1);
    }
    let new = || Arc::new(Document::new(DocumentKey { canvas: canvas.code().to_owned(), name: name.to_owned() }));
    documents.entry(name.to_owned()).or_insert_with(new).clone()
}
