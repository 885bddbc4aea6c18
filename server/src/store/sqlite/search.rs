//! The full-text index, in FTS5.

use rusqlite::{Connection, OptionalExtension, params};
use shared::api::SearchKind;

use super::Sqlite;
use crate::ApiResult;
use crate::store::search::{Found, SearchItem, SearchQuery, SearchRows, kind_name, kind_named};

/// The index that is being built afresh, and the one that it has replaced. Both exist only during a rebuild.
const FRESH: &str = "search_fresh";
const STALE: &str = "search_stale";
/// The endings of the tables in which FTS5 keeps most of an index.
const LARGE_PARTS: [&str; 3] = ["content", "data", "docsize"];

impl SearchRows for Connection {
    fn put_search(&self, canvas: &str, SearchItem { kind, key, title, body }: &SearchItem) -> ApiResult<()> {
        let item = [canvas, kind_name(*kind), key.as_str()];
        self.prepare_cached("INSERT OR IGNORE INTO search_items (canvas, kind, key) VALUES (?, ?, ?)")?
            .execute(item)?;
        let mut find = self.prepare_cached("SELECT id FROM search_items WHERE canvas = ? AND kind = ? AND key = ?")?;
        let row: i64 = find.query_row(item, |row| row.get(0))?;
        let text = params![row, title, body];
        if !self.prepare_cached("SELECT 1 FROM search_text WHERE rowid = ? AND title = ? AND body = ?")?.exists(text)? {
            indexes(self)?.iter().try_for_each(|index| put_text(self, index, row, title, body))?;
        }
        Ok(())
    }

    fn remove_search(&self, canvas: &str, kind: SearchKind, key: &str) -> ApiResult<()> {
        let mut delete =
            self.prepare_cached("DELETE FROM search_items WHERE canvas = ? AND kind = ? AND key = ? RETURNING id")?;
        let row: Option<i64> = delete.query_row([canvas, kind_name(kind), key], |row| row.get(0)).optional()?;
        for index in indexes(self)? {
            self.prepare_cached(&format!("DELETE FROM {index} WHERE rowid = ?"))?.execute([row])?;
        }
        Ok(())
    }

    fn search_keys(&self, canvas: &str, kind: SearchKind) -> ApiResult<Vec<String>> {
        let mut select = self.prepare_cached("SELECT key FROM search_items WHERE canvas = ? AND kind = ?")?;
        Ok(select.query_map([canvas, kind_name(kind)], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    fn search_items(&self, canvas: &str) -> ApiResult<Vec<SearchItem>> {
        let mut select = self.prepare(
            "SELECT kind, key, title, body FROM search_items CROSS JOIN search_text ON search_text.rowid = id
             WHERE canvas = ? ORDER BY id",
        )?;
        let items = select.query_map([canvas], |row| {
            let (kind, key, title, body) = <(String, _, _, _)>::try_from(row)?;
            Ok(SearchItem { kind: kind_named(&kind), key, title, body })
        })?;
        Ok(items.collect::<Result<_, _>>()?)
    }

    fn find(
        &self,
        canvas: &str,
        query: &SearchQuery,
        wanted: &dyn Fn(&Found) -> bool,
        count: usize,
    ) -> ApiResult<Vec<Found>> {
        let mut select = self.prepare_cached(
            "SELECT id, kind, key FROM search_text CROSS JOIN search_items ON id = search_text.rowid
             WHERE search_text MATCH ? AND canvas = ? ORDER BY bm25(search_text, 5.0, 1.0), id DESC",
        )?;
        let rows = select.query_map(params![query.expression(), canvas], |row| {
            Ok(Found { row: row.get(0)?, kind: kind_named(&row.get::<_, String>(1)?), key: row.get(2)? })
        })?;
        Ok(rows.filter(|found| found.as_ref().map_or(true, wanted)).take(count).collect::<Result<_, _>>()?)
    }

    fn snippet(&self, query: &SearchQuery, row: i64) -> ApiResult<String> {
        snippet(self, query, row)
    }
}

/// A few words around the match.
pub(super) fn snippet(db: &Connection, query: &SearchQuery, row: i64) -> ApiResult<String> {
    let select = "SELECT snippet(search_text, 1, '', '', '…', 24) FROM search_text(?) WHERE rowid = ?";
    Ok(db.prepare_cached(select)?.query_row(params![query.expression(), row], |row| row.get(0))?)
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

impl Sqlite {
    /// Builds the index afresh from its rows, beside the one in use. A deletion alone leaves the words in older
    /// segments, and FTS5's own `rebuild` is one long transaction.
    pub(super) fn rebuild_search(&self) -> ApiResult<()> {
        // A kill may have left either.
        self.drop_stale()?;
        if self.reading(|db| exists(db, FRESH))? {
            self.writing(|db| retire(db, FRESH))?;
            self.drop_stale()?;
        }
        self.writing(|db| {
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
        self.writing(|db| {
            retire(db, "search_text")?;
            Ok(db.execute_batch(&format!("ALTER TABLE {FRESH} RENAME TO search_text"))?)
        })?;
        self.drop_stale()
    }

    /// Empties them first, since dropping a full table zeroes all its pages in one transaction.
    fn drop_stale(&self) -> ApiResult<()> {
        for table in LARGE_PARTS.map(|part| format!("{STALE}_{part}")) {
            if self.reading(|db| exists(db, &table))? {
                let delete = format!("DELETE FROM {table} WHERE id = (SELECT max(id) FROM {table})");
                self.write_in_slices(|db| Ok(db.prepare_cached(&delete)?.execute([])? > 0))?;
                self.writing(|db| Ok(db.execute_batch(&format!("DROP TABLE {table}"))?))?;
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
