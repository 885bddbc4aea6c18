//! The briefing, other documents and the agents' memory.

mod drafts;
mod editor;
mod history;
mod list;
mod memory;
mod page;

pub use list::Documents;
pub use page::{Briefing, DocumentPage};

use crate::data::{self, Store};

pub fn document_path(store: Store, name: &str) -> String {
    match name {
        shared::BRIEFING => format!("/c/{}/briefing", store.code()),
        name => format!("/c/{}/documents/{}", store.code(), data::encode(name)),
    }
}
