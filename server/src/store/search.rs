//! The full-text index.

use rusqlite::{Connection, OptionalExtension, params};
use shared::api::SearchKind;

use crate::ApiResult;

const WORDS_MAX: usize = 32;
const KINDS: [(SearchKind, &str); 4] = [
    (SearchKind::Task, "task"),
    (SearchKind::Goal, "goal"),
    (SearchKind::Memory, "memory"),
    (SearchKind::Document, "document"),
];

fn name(kind: SearchKind) -> &'static str {
    KINDS.iter().find(|(known, _)| *known == kind).map_or("", |(_, name)| name)
}

pub struct Match {
    pub row: i64,
    pub kind: SearchKind,
    pub key: String,
}

/// Adds or replaces an item. One that has not changed is left alone.
pub fn put(db: &Connection, canvas: &str, kind: SearchKind, key: &str, title: &str, body: &str) -> ApiResult<()> {
    let item = [canvas, name(kind), key];
    db.prepare_cached("INSERT OR IGNORE INTO search_items (canvas, kind, key) VALUES (?, ?, ?)")?.execute(item)?;
    let mut find = db.prepare_cached("SELECT id FROM search_items WHERE canvas = ? AND kind = ? AND key = ?")?;
    let row: i64 = find.query_row(item, |row| row.get(0))?;
    let text = params![row, title, body];
    if !db.prepare_cached("SELECT 1 FROM search_text WHERE rowid = ? AND title = ? AND body = ?")?.exists(text)? {
        db.prepare_cached("INSERT OR REPLACE INTO search_text (rowid, title, body) VALUES (?, ?, ?)")?.execute(text)?;
    }
    Ok(())
}

pub fn remove(db: &Connection, canvas: &str, kind: SearchKind, key: &str) -> ApiResult<()> {
    let mut delete =
        db.prepare_cached("DELETE FROM search_items WHERE canvas = ? AND kind = ? AND key = ? RETURNING id")?;
    let row: Option<i64> = delete.query_row([canvas, name(kind), key], |row| row.get(0)).optional()?;
    db.prepare_cached("DELETE FROM search_text WHERE rowid = ?")?.execute([row])?;
    Ok(())
}

pub fn keys(db: &Connection, canvas: &str, kind: SearchKind) -> ApiResult<Vec<String>> {
    let mut select = db.prepare_cached("SELECT key FROM search_items WHERE canvas = ? AND kind = ?")?;
    Ok(select.query_map([canvas, name(kind)], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// Builds the index afresh from its rows. A deletion alone leaves the words in older segments.
pub fn rebuild(db: &Connection) -> ApiResult<()> {
    db.execute("INSERT INTO search_text (search_text) VALUES ('rebuild')", [])?;
    Ok(())
}

/// Each word as a quoted prefix, so that nothing a caller types is read as FTS5 syntax.
pub fn expression(query: &str) -> Option<String> {
    let words = query.split(|c: char| c.is_whitespace() || c.is_control());
    let words = words.filter(|word| word.contains(char::is_alphanumeric)).take(WORDS_MAX);
    let quoted: Vec<_> = words.map(|word| format!("\"{}\"*", word.replace('"', "\"\""))).collect();
    (!quoted.is_empty()).then(|| quoted.join(" "))
}

/// The matches that `wanted` keeps, best first, from `skip` on.
pub fn find(
    db: &Connection,
    canvas: &str,
    expression: &str,
    wanted: impl Fn(&Match) -> bool,
    (skip, count): (usize, usize),
) -> ApiResult<Vec<Match>> {
    let mut select = db.prepare_cached(
        "SELECT id, kind, key FROM search_text CROSS JOIN search_items ON id = search_text.rowid
         WHERE search_text MATCH ? AND canvas = ? ORDER BY bm25(search_text, 5.0, 1.0), id DESC",
    )?;
    let rows = select.query_map([expression, canvas], |row| {
        let stored: String = row.get(1)?;
        let kind = KINDS.iter().find(|(_, name)| *name == stored).map_or(SearchKind::Task, |(kind, _)| *kind);
        Ok(Match { row: row.get(0)?, kind, key: row.get(2)? })
    })?;
    let kept = rows.filter(|found| found.as_ref().map_or(true, &wanted));
    Ok(kept.skip(skip).take(count).collect::<Result<_, _>>()?)
}

/// A few words around the match.
pub fn snippet(db: &Connection, expression: &str, row: i64) -> ApiResult<String> {
    let select = "SELECT snippet(search_text, 1, '', '', '…', 24) FROM search_text(?) WHERE rowid = ?";
    Ok(db.prepare_cached(select)?.query_row(params![expression, row], |row| row.get(0))?)
}
