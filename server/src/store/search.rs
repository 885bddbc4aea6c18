//! The full-text index.

use shared::api::SearchKind;

use super::{Store, StoreView};
use crate::ApiResult;

const WORDS_MAX: usize = 32;
const KINDS: [(SearchKind, &str); 4] = [
    (SearchKind::Task, "task"),
    (SearchKind::Goal, "goal"),
    (SearchKind::Memory, "memory"),
    (SearchKind::Document, "document"),
];

pub(super) fn kind_name(kind: SearchKind) -> &'static str {
    KINDS.iter().find(|(known, _)| *known == kind).map_or("", |(_, name)| name)
}

pub(super) fn kind_named(stored: &str) -> SearchKind {
    KINDS.iter().find(|(_, name)| *name == stored).map_or(SearchKind::Task, |(kind, _)| *kind)
}

pub struct SearchItem {
    pub kind: SearchKind,
    pub key: String,
    pub title: String,
    pub body: String,
}

/// Words, each of which must begin a word of an item. None is read as syntax.
pub struct SearchQuery(pub(super) Vec<String>);

impl SearchQuery {
    /// Nothing if it has no word.
    pub fn of(typed: &str) -> Option<Self> {
        let words = typed.split(|c: char| c.is_whitespace() || c.is_control());
        let words = words.filter(|word| word.contains(char::is_alphanumeric)).take(WORDS_MAX);
        Some(Self(words.map(str::to_owned).collect())).filter(|query| !query.0.is_empty())
    }

    /// As FTS5 takes it: each word as a quoted prefix.
    pub(super) fn expression(&self) -> String {
        self.0.iter().map(|word| format!("\"{}\"*", word.replace('"', "\"\""))).collect::<Vec<_>>().join(" ")
    }
}

pub struct Found {
    pub(super) row: i64,
    pub kind: SearchKind,
    pub key: String,
}

pub(super) trait SearchRows {
    /// Adds or replaces an item. One that has not changed is left alone.
    fn put_search(&self, canvas: &str, item: &SearchItem) -> ApiResult<()>;
    fn remove_search(&self, canvas: &str, kind: SearchKind, key: &str) -> ApiResult<()>;
    fn search_keys(&self, canvas: &str, kind: SearchKind) -> ApiResult<Vec<String>>;
    /// In the order in which they were first added.
    fn search_items(&self, canvas: &str) -> ApiResult<Vec<SearchItem>>;
    /// The best `count` matches that `wanted` keeps, best first.
    fn find(
        &self,
        canvas: &str,
        query: &SearchQuery,
        wanted: &dyn Fn(&Found) -> bool,
        count: usize,
    ) -> ApiResult<Vec<Found>>;
    fn snippet(&self, query: &SearchQuery, row: i64) -> ApiResult<String>;
}

impl Store {
    /// Adds or replaces items. A failure leaves the earlier ones written.
    pub fn index(&self, canvas: &str, mut items: impl Iterator<Item = SearchItem>) -> ApiResult<()> {
        self.0.backend.index(canvas, &mut items)
    }

    /// Removes the items of a kind whose keys `is_gone` picks.
    pub fn unindex(&self, canvas: &str, kind: SearchKind, is_gone: impl Fn(&str) -> bool) -> ApiResult<()> {
        let keys = self.look(|tables| tables.search_keys(canvas, kind))?;
        let gone = keys.iter().filter(|key| is_gone(key));
        self.write_each(canvas, gone, |tables, key| tables.remove_search(canvas, kind, key))
    }
}

impl StoreView<'_> {
    /// The matches that `wanted` keeps, best first and from `skip` on, each with a few words around the match.
    pub fn search(
        &self,
        canvas: &str,
        query: &SearchQuery,
        wanted: impl Fn(&Found) -> bool,
        (skip, count): (usize, usize),
    ) -> ApiResult<Vec<(Found, String)>> {
        let tables = self.0.tables();
        let found = tables.find(canvas, query, &wanted, skip + count)?.into_iter().skip(skip);
        found.map(|found| tables.snippet(query, found.row).map(|snippet| (found, snippet))).collect()
    }
}
