//! FTS5's way with words, on an index in memory. PostgreSQL's search uses it, so that both stores find the same.

use rusqlite::{Connection, params};

use crate::ApiResult;
use crate::store::SearchQuery;

pub(in crate::store) struct Stemmer(Connection);

impl Stemmer {
    pub fn new() -> ApiResult<Self> {
        let db = Connection::open_in_memory()?;
        db.execute_batch(
            "CREATE VIRTUAL TABLE search_text USING fts5 (title, body, tokenize = 'porter unicode61 remove_diacritics 2');
             CREATE VIRTUAL TABLE stems USING fts5vocab (search_text, instance);
             PRAGMA temp_store = MEMORY",
        )?;
        Ok(Self(db))
    }

    /// The stems of each text in its order, each after a space.
    pub fn stems<'a>(&self, texts: impl IntoIterator<Item = &'a str>) -> ApiResult<Vec<String>> {
        let scratch = self.0.unchecked_transaction()?;
        let mut insert = scratch.prepare_cached("INSERT INTO search_text (rowid, body) VALUES (?, ?)")?;
        let mut stems = Vec::new();
        for text in texts {
            insert.execute(params![stems.len() as i64, text])?;
            stems.push(String::new());
        }
        let mut select = scratch.prepare_cached("SELECT doc, term FROM stems ORDER BY doc, offset")?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            // The stemmer works on bytes, and can cut a letter in two.
            let stem = String::from_utf8_lossy(row.get_ref(1)?.as_bytes().unwrap_or_default());
            stems[row.get::<_, u32>(0)? as usize].extend([" ", &*stem]);
        }
        Ok(stems)
    }

    /// A few words of `body` around the match.
    pub fn snippet(&self, query: &SearchQuery, title: &str, body: &str) -> ApiResult<String> {
        let scratch = self.0.unchecked_transaction()?;
        scratch.execute("INSERT INTO search_text (rowid, title, body) VALUES (1, ?, ?)", [title, body])?;
        super::search::snippet(&scratch, query, 1)
    }
}
