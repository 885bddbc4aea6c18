//! The versions of a document that its history names, and who made them.

use std::ops::ControlFlow;

use shared::Timestamp;
use shared::api::DocumentEdit;

use super::backend::Tables;
use super::{DocumentKey, Store, StoreView};
use crate::ApiResult;

/// A pause in typing after which the history gets a new entry.
const SITTING_MILLIS: i64 = 5 * 60_000;
/// A version that was kept for the sake of no more characters than this is a correction, and no entry of its own.
const CORRECTION_CHARS_MAX: u32 = 8;

pub enum MadeBy {
    Typing(Vec<Keystrokes>),
    Write(WholeWrite),
}

/// Keystrokes that arrived together.
pub struct Keystrokes {
    /// The version that they led to.
    pub version: String,
    /// How many characters they delete.
    pub deleted: u32,
    /// They begin by deleting what only the version before them holds, which must therefore stay.
    pub keeps_previous: bool,
}

/// A write by an agent, a command or a restore.
pub struct WholeWrite {
    /// Tells one author from another of the same name.
    pub writer: String,
    pub base: String,
    /// The version that is exactly what was written.
    pub answer: String,
    pub request: Option<String>,
}

#[derive(Clone)]
pub(super) struct KeptVersion {
    pub author: String,
    /// Who else typed in this sitting.
    pub others: Vec<String>,
    pub at: Timestamp,
    pub version: String,
    pub typed: bool,
    pub deleted_next: Option<u32>,
}

impl KeptVersion {
    fn new(author: &str, at: Timestamp, version: &str) -> Self {
        let (author, version) = (author.to_owned(), version.to_owned());
        Self { author, others: Vec::new(), at, version, typed: false, deleted_next: None }
    }

    fn is_by(&self, author: &str) -> bool {
        self.author == author || self.others.iter().any(|other| other == author)
    }
}

pub(super) type VisitVersion<'a> = &'a mut dyn FnMut(i64, KeptVersion) -> ControlFlow<()>;

pub(super) trait HistoryRows {
    /// Each with its id, the latest first.
    fn versions(&self, key: &DocumentKey, visit: VisitVersion) -> ApiResult<()>;
    fn insert_version(&self, key: &DocumentKey, kept: &KeptVersion, write: Option<&WholeWrite>) -> ApiResult<()>;
    /// All but its author and whether it was typed.
    fn update_version(&self, id: i64, kept: &KeptVersion) -> ApiResult<()>;
    /// Adds to `deleted_next` of the version before this one, if that has any.
    fn count_deleted_before(&self, key: &DocumentKey, id: i64, deleted: u32) -> ApiResult<()>;
    fn delete_versions(&self, key: &DocumentKey) -> ApiResult<()>;
    fn write_answer(&self, key: &DocumentKey, request: &str) -> ApiResult<Option<String>>;
    fn written_from(&self, key: &DocumentKey, writer: &str, base: &str, count: u32) -> ApiResult<Vec<String>>;
}

impl Store {
    /// The latest first.
    pub fn document_history(&self, key: &DocumentKey, count: usize) -> ApiResult<Vec<DocumentEdit>> {
        self.reader()?.document_history(key, count)
    }

    /// What a write was answered, if it has been carried out.
    pub fn write_answer(&self, key: &DocumentKey, request: &str) -> ApiResult<Option<String>> {
        self.look(|tables| tables.write_answer(key, request))
    }

    /// The latest versions that this writer made from `base`, in one write or several, with nobody else's edits in them.
    pub fn written_from(&self, key: &DocumentKey, writer: &str, base: &str, count: u32) -> ApiResult<Vec<String>> {
        self.look(|tables| tables.written_from(key, writer, base, count))
    }
}

impl StoreView<'_> {
    /// The latest first.
    pub fn document_history(&self, key: &DocumentKey, count: usize) -> ApiResult<Vec<DocumentEdit>> {
        let mut entries: Vec<DocumentEdit> = Vec::new();
        self.0.tables().versions(key, &mut |_, KeptVersion { author, others, at, version, deleted_next, .. }| {
            if let Some(later) = entries.last_mut() {
                if deleted_next.is_some_and(|chars| chars <= CORRECTION_CHARS_MAX) {
                    later.corrections.insert(0, version);
                    later.credit([author].into_iter().chain(others));
                    return ControlFlow::Continue(());
                }
                later.previous = Some(version.clone());
            }
            if entries.len() == count {
                return ControlFlow::Break(());
            }
            entries.push(DocumentEdit {
                by: author,
                with: others,
                at,
                version,
                previous: None,
                corrections: Vec::new(),
            });
            ControlFlow::Continue(())
        })?;
        Ok(entries)
    }
}

/// `version` is what the edit led to.
pub(super) fn add(
    tables: &dyn Tables,
    key: &DocumentKey,
    by: &str,
    at: Timestamp,
    version: &str,
    made_by: &MadeBy,
) -> ApiResult<()> {
    match made_by {
        MadeBy::Typing(all) => all.iter().try_for_each(|typed| add_typing(tables, key, by, at, typed)),
        MadeBy::Write(write) => tables.insert_version(key, &KeptVersion::new(by, at, version), Some(write)),
    }
}

/// Someone who sits down begins an entry. From then on they add to the latest, whoever began it.
fn add_typing(tables: &dyn Tables, key: &DocumentKey, by: &str, at: Timestamp, typed: &Keystrokes) -> ApiResult<()> {
    let Keystrokes { version, deleted, keeps_previous } = typed;
    if let Some((id, mut latest)) = sitting_of(tables, key, by, at)? {
        if !keeps_previous {
            if !latest.is_by(by) {
                latest.others.push(by.to_owned());
            }
            tables.update_version(id, &KeptVersion { at, version: version.clone(), ..latest })?;
            return tables.count_deleted_before(key, id, *deleted);
        }
        tables.update_version(id, &KeptVersion { deleted_next: Some(*deleted), ..latest })?;
    }
    tables.insert_version(key, &KeptVersion { typed: true, ..KeptVersion::new(by, at, version) }, None)
}

/// The latest version, if it was typed and this author has not paused for long.
fn sitting_of(
    tables: &dyn Tables,
    key: &DocumentKey,
    author: &str,
    now: Timestamp,
) -> ApiResult<Option<(i64, KeptVersion)>> {
    let (mut latest, mut is_theirs) = (None, false);
    tables.versions(key, &mut |id, kept| {
        if kept.at.0 <= now.0 - SITTING_MILLIS || latest.is_none() && !kept.typed {
            return ControlFlow::Break(());
        }
        is_theirs = kept.typed && kept.is_by(author);
        latest.get_or_insert((id, kept));
        if is_theirs { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(latest.filter(|_| is_theirs))
}

/// Puts these entries, the oldest first, in place of the history.
pub(super) fn replace(tables: &dyn Tables, key: &DocumentKey, entries: &[DocumentEdit]) -> ApiResult<()> {
    tables.delete_versions(key)?;
    for DocumentEdit { by, with, at, version, corrections, .. } in entries {
        for (version, deleted_next) in corrections.iter().map(|kept| (kept, Some(1))).chain([(version, None)]) {
            let kept = KeptVersion { others: with.clone(), deleted_next, ..KeptVersion::new(by, *at, version) };
            tables.insert_version(key, &kept, None)?;
        }
    }
    Ok(())
}
