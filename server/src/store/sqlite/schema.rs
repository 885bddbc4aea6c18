//! The tables and columns of today's schema, which are what a backup holds.

use std::path::Path;

use rusqlite::Connection;

use super::migrations;
use crate::ApiResult;

pub(in crate::store) struct CopiedTable {
    pub name: String,
    pub columns: Vec<CopiedColumn>,
}

pub(in crate::store) struct CopiedColumn {
    pub name: String,
    pub kind: ColumnKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::store) enum ColumnKind {
    Integer,
    Text,
    Blob,
}

impl CopiedColumn {
    pub fn quoted(&self) -> String {
        format!("\"{}\"", self.name)
    }
}

/// All but those of the search index, which each database keeps in its own way.
pub(in crate::store) fn tables() -> ApiResult<Vec<CopiedTable>> {
    let mut db = Connection::open_in_memory()?;
    migrations::run(&mut db, Path::new(""), 0)?;
    let mut names = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'search_*'")?;
    let mut columns = db.prepare("SELECT name, type FROM pragma_table_info(?)")?;
    let column = |row: &rusqlite::Row| {
        let kind = match row.get_ref(1)?.as_str()? {
            "INTEGER" => ColumnKind::Integer,
            "TEXT" => ColumnKind::Text,
            _ => ColumnKind::Blob,
        };
        Ok(CopiedColumn { name: row.get(0)?, kind })
    };
    let mut tables = Vec::new();
    for name in names.query_map([], |row| row.get::<_, String>(0))? {
        let name = name?;
        let columns = columns.query_map([&name], column)?.collect::<Result<_, _>>()?;
        tables.push(CopiedTable { name, columns });
    }
    Ok(tables)
}
