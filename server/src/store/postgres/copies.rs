//! From PostgreSQL to a backup and back, row by row. Both have the same tables, so SQLite's schema says what is copied.

use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::{ToSqlOutput, ValueRef};
use tokio_postgres::Row;
use tokio_postgres::types::{ToSql, Type};

use super::search;
use super::session::Session;
use crate::ApiResult;
use crate::store::events::EventRows;
use crate::store::search::SearchRows;
use crate::store::sqlite::copies;
use crate::store::sqlite::schema::{self, ColumnKind, CopiedColumn, CopiedTable};

const BATCH_ROWS: usize = 2_000;
const BATCH_BYTES: usize = 4 << 20;

impl Session {
    /// Writes what this transaction sees to a new backup.
    pub(super) fn copy_to(&self, target: &Path) -> ApiResult<()> {
        // A table is one statement, which lasts until its last row is on this disk.
        self.batch("SET LOCAL statement_timeout = 0")?;
        copies::make(target, |copy| {
            for CopiedTable { name, columns } in schema::tables()? {
                let (names, places) = (list(&columns, CopiedColumn::quoted), list(&columns, |_| "?".into()));
                let mut insert = copy.prepare(&format!("INSERT INTO {name} ({names}) VALUES ({places})"))?;
                for rows in parts_in_postgres(&name) {
                    self.each_row(&format!("SELECT {names} FROM {name} {rows}"), |row| {
                        for (index, column) in columns.iter().enumerate() {
                            insert.raw_bind_parameter(index + 1, ToSqlOutput::Borrowed(value(row, index, column)?))?;
                        }
                        Ok(insert.raw_execute().map(drop)?)
                    })?;
                }
            }
            for canvas in self.canvases()? {
                self.search_items(&canvas)?.iter().try_for_each(|item| copy.put_search(&canvas, item))?;
            }
            Ok(())
        })
    }

    /// Replaces all that a backup has a table for. The commits stay, as a home's repositories do.
    pub(super) fn fill_from(&self, backup: &Connection) -> ApiResult<()> {
        let tables = schema::tables()?;
        let names = list(&tables, |table| table.name.clone());
        self.batch(&format!("TRUNCATE {names}, search_items"))?;
        tables.iter().try_for_each(|table| self.fill_table(backup, table))?;
        for canvas in backup.canvases()? {
            let mut items = backup.search_items(&canvas)?.into_iter();
            while let Some(batch) = search::next_batch(&mut items) {
                self.put_stemmed(&canvas, &self.stem(batch.iter().collect())?)?;
            }
        }
        self.batch(&format!("UPDATE snapshot_stamp SET stamp = DEFAULT; ANALYZE {names}, search_items"))
    }

    fn fill_table(&self, backup: &Connection, CopiedTable { name, columns }: &CopiedTable) -> ApiResult<()> {
        let (names, mut arrays, mut values) = (list(columns, CopiedColumn::quoted), Vec::new(), Vec::new());
        for (number, column) in (1..).zip(columns) {
            let select = "SELECT format_type(atttypid, NULL) FROM pg_attribute
                WHERE attrelid = $1::text::regclass AND attname = $2::text";
            let (kind, quoted) = (self.value::<String>(select, &[name, &column.name])?, column.quoted());
            arrays
                .push(format!("${number}::{}[]", if column.kind == ColumnKind::Integer { "bigint" } else { "bytea" }));
            values.push(match kind.as_deref() {
                Some("text") => format!("convert_from({quoted}, 'UTF8')"),
                Some("boolean") => format!("{quoted} <> 0"),
                _ => quoted,
            });
        }
        let (arrays, values) = (arrays.join(", "), values.join(", "));
        let insert = format!("INSERT INTO {name} ({names}) SELECT {values} FROM unnest({arrays}) AS batch ({names})");

        let mut select = backup.prepare(&format!("SELECT {names} FROM {name} {}", order_in_sqlite(name)))?;
        let (mut rows, mut is_at_end) = (select.query([])?, false);
        while !is_at_end {
            let (mut batch, mut bytes) = (Vec::from_iter(columns.iter().map(Values::of)), 0);
            for _ in 0..BATCH_ROWS {
                let Some(row) = rows.next()? else {
                    is_at_end = true;
                    break;
                };
                for (index, values) in batch.iter_mut().enumerate() {
                    bytes += values.push(row.get_ref(index)?)?;
                }
                if bytes >= BATCH_BYTES {
                    break;
                }
            }
            self.execute(&insert, &Vec::from_iter(batch.iter().map(Values::as_array)))?;
        }

        if columns.iter().any(|column| column.name == "id" && column.kind == ColumnKind::Integer) {
            let next = self.value::<i64>(&format!("SELECT coalesce(max(id), 0) + 1 FROM {name}"), &[])?.unwrap_or(1);
            // Unlike `setval`, this is undone with the transaction.
            self.batch(&format!("ALTER TABLE {name} ALTER id RESTART WITH {next}"))?;
        }
        Ok(())
    }
}

/// SQLite knows which canvas and which credential came first by the order of its rows.
fn parts_in_postgres(table: &str) -> &'static [&'static str] {
    match table {
        "events" => &[
            "WHERE seq = 1 ORDER BY (SELECT position FROM canvases WHERE code = canvas)",
            "WHERE seq <> 1 ORDER BY canvas, seq",
        ],
        "credentials" => &["ORDER BY position"],
        _ => &[""],
    }
}

fn order_in_sqlite(table: &str) -> &'static str {
    match table {
        "canvases" => "ORDER BY (SELECT rowid FROM events WHERE canvas = code AND events.seq = 1)",
        "credentials" => "ORDER BY rowid",
        _ => "",
    }
}

fn list<T>(items: &[T], word: impl Fn(&T) -> String) -> String {
    Vec::from_iter(items.iter().map(word)).join(", ")
}

fn value<'a>(row: &'a Row, index: usize, column: &CopiedColumn) -> ApiResult<ValueRef<'a>> {
    let bytes = if column.kind == ColumnKind::Text { ValueRef::Text } else { ValueRef::Blob };
    let value = match *row.columns()[index].type_() {
        Type::BOOL => row.try_get::<_, Option<bool>>(index)?.map(|flag| ValueRef::Integer(flag.into())),
        Type::INT8 => row.try_get::<_, Option<i64>>(index)?.map(ValueRef::Integer),
        Type::TEXT => row.try_get::<_, Option<&str>>(index)?.map(str::as_bytes).map(bytes),
        _ => row.try_get::<_, Option<&[u8]>>(index)?.map(bytes),
    };
    Ok(value.unwrap_or(ValueRef::Null))
}

/// One column of a batch of rows.
enum Values {
    Numbers(Vec<Option<i64>>),
    Bytes(Vec<Option<Vec<u8>>>),
}

impl Values {
    fn of(column: &CopiedColumn) -> Self {
        if column.kind == ColumnKind::Integer { Self::Numbers(Vec::new()) } else { Self::Bytes(Vec::new()) }
    }

    /// Gives the value's length.
    fn push(&mut self, value: ValueRef) -> rusqlite::Result<usize> {
        match self {
            Self::Numbers(numbers) => numbers.push(value.as_i64_or_null()?),
            Self::Bytes(all) => all.push(value.as_bytes_or_null()?.map(<[u8]>::to_vec)),
        }
        Ok(value.as_bytes().map_or(size_of::<i64>(), <[u8]>::len))
    }

    fn as_array(&self) -> &(dyn ToSql + Sync) {
        match self {
            Self::Numbers(numbers) => numbers,
            Self::Bytes(all) => all,
        }
    }
}
