//! The full-text index.

use rusqlite::{Connection, OptionalExtension, params};
use shared::api::SearchKind;

use super::Store;
use crate::ApiResult;

/// The index that is being built afresh, and the one that it has replaced. Both exist only during a rebuild.
const FRESH: &str = "search_fresh";
const STALE: &str = "search_stale";
/// The endings of the tables in which FTS5 keeps most of an index.
const LARGE_PARTS: [&str; 3] = ["content", "data", "docsize"];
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
        indexes(db)?.iter().try_for_each(|index| put_text(db, index, row, title, body))?;
    }
    Ok(())
}

fn put_text(db: &Connection, index: &str, row: i64, title: &str, body: &str) -> ApiResult<()> {
    let insert = format!("INSERT OR REPLACE INTO {index} (rowid, title, body) VALUES (?, ?, ?)");
    db.prepare_cached(&insert)?.execute(params![row, title, body])?;
    Ok(())
}

/// Those that a change must reach.
fn indexes(db: &Connection) -> ApiResult<&'static [&'static str]> {
    Ok(if exists(db, FRESH)? { &["search_text", FRESH] } else { &["search_text"] })
}

fn exists(db: &Connection, table: &str) -> ApiResult<bool> {
    Ok(db.prepare_cached("SELECT 1 FROM sqlite_schema WHERE name = ?")?.exists([table])?)
}

pub fn remove(db: &Connection, canvas: &str, kind: SearchKind, key: &str) -> ApiResult<()> {
    let mut delete =
        db.prepare_cached("DELETE FROM search_items WHERE canvas = ? AND kind = ? AND key = ? RETURNING id")?;
    let row: Option<i64> = delete.query_row([canvas, name(kind), key], |row| row.get(0)).optional()?;
    for index in indexes(db)? {
        db.prepare_cached(&format!("DELETE FROM {index} WHERE rowid = ?"))?.execute([row])?;
    }
    Ok(())
}

pub fn keys(db: &Connection, canvas: &str, kind: SearchKind) -> ApiResult<Vec<String>> {
    let mut select = db.prepare_cached("SELECT key FROM search_items WHERE canvas = ? AND kind = ?")?;
    Ok(select.query_map([canvas, name(kind)], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

impl Store {
    /// Builds the index afresh from its rows, beside the one in use. A deletion alone leaves the words in older
    /// segments, and FTS5's own `rebuild` is one long transaction.
    pub(crate) fn rebuild_search(&self) -> ApiResult<()> {
        // A kill may have left either.
        self.drop_stale()?;
        if self.read_blocking(|db| exists(db, FRESH))? {
            self.write_blocking(|db| retire(db, FRESH))?;
            self.drop_stale()?;
        }
        self.write_blocking(|db| {
            let select = "SELECT substr(sql, instr(sql, 'USING')) FROM sqlite_schema WHERE name = 'search_text'";
            let definition: String = db.query_row(select, [], |row| row.get(0))?;
            Ok(db.execute_batch(&format!("CREATE VIRTUAL TABLE {FRESH} {definition}"))?)
        })?;
        let mut last = 0;
        self.write_in_slices(|db| {
            let mut select =
                db.prepare_cached("SELECT rowid, title, body FROM search_text WHERE rowid > ? ORDER BY rowid LIMIT 1")?;
            let next = select.query_row([last], |row| <(i64, String, String)>::try_from(row)).optional()?;
            let Some((row, title, body)) = next else { return Ok(false) };
            last = row;
            put_text(db, FRESH, row, &title, &body).map(|()| true)
        })?;
        self.write_blocking(|db| {
            retire(db, "search_text")?;
            Ok(db.execute_batch(&format!("ALTER TABLE {FRESH} RENAME TO search_text"))?)
        })?;
        self.drop_stale()
    }

    /// Empties them first, since dropping a full table zeroes all its pages in one transaction.
    fn drop_stale(&self) -> ApiResult<()> {
        for table in LARGE_PARTS.map(|part| format!("{STALE}_{part}")) {
            if self.read_blocking(|db| exists(db, &table))? {
                let delete = format!("DELETE FROM {table} WHERE id = (SELECT max(id) FROM {table})");
                self.write_in_slices(|db| Ok(db.prepare_cached(&delete)?.execute([])? > 0))?;
                self.write_blocking(|db| Ok(db.execute_batch(&format!("DROP TABLE {table}"))?))?;
            }
        }
        Ok(())
    }
}

/// Drops an index, but leaves its large tables behind as ordinary ones.
fn retire(db: &Connection, index: &str) -> ApiResult<()> {
    for part in LARGE_PARTS {
        db.execute_batch(&format!("ALTER TABLE {index}_{part} RENAME TO {STALE}_{part}"))?;
    }
    Ok(db.execute_batch(&format!("DROP TABLE {index}"))?)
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
