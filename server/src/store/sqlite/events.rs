use rusqlite::types::{Type, Value};
use rusqlite::{Connection, OptionalExtension, Row, Rows, params, params_from_iter};
use shared::record::{Hash, Sealed};

use super::staging::last_visible;
use crate::ApiResult;
use crate::store::events::{EventRow, EventRows, Scanned, Selection, VisitEvent};

impl EventRows for Connection {
    fn canvases(&self) -> ApiResult<Vec<String>> {
        let first_event = "SELECT rowid FROM events WHERE canvas = code AND events.seq = 1";
        let mut select = self.prepare(&format!("SELECT code FROM canvases ORDER BY ({first_event})"))?;
        Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    fn head(&self, canvas: &str) -> ApiResult<u64> {
        let mut select = self.prepare_cached("SELECT seq FROM canvases WHERE code = ?")?;
        Ok(select.query_row([canvas], |row| row.get::<_, i64>(0)).optional()?.unwrap_or(0) as u64)
    }

    fn hash_at(&self, canvas: &str, seq: u64) -> ApiResult<Option<Hash>> {
        let select = "SELECT hash FROM events WHERE canvas = ? AND seq = ? AND seq <= ?";
        let wanted = params![canvas, seq as i64, last_visible(self, canvas)?];
        Ok(self.query_row(select, wanted, |row| row.get(0)).optional()?)
    }

    fn scan(&self, canvas: &str, after: u64, visit: VisitEvent) -> ApiResult<Scanned> {
        let select = "SELECT seq, body, texts, hash FROM events WHERE canvas = ? AND seq > ? AND seq <= ? ORDER BY seq";
        let scanned = self.prepare_cached(select).and_then(|mut select| {
            visit_each(select.query(params![canvas, after as i64, last_visible(self, canvas)?])?, visit)
        });
        Ok(scanned.unwrap_or_else(|error| Scanned::Unreadable(error.to_string())))
    }

    fn select_events(&self, canvas: &str, selection: &Selection, visit: VisitEvent) -> ApiResult<()> {
        let kinds = selection.kinds.as_ref().map(serde_json::to_string).transpose()?;
        let subjects = selection.subjects.map(serde_json::to_string).transpose()?;
        // Without statistics the planner would walk the whole record in order.
        let index = if subjects.is_some() { "INDEXED BY events_by_subject" } else { "" };
        let conditions = [
            ("canvas = ?", Some(Value::from(canvas.to_owned()))),
            ("seq > ?", Some(selection.after.into())),
            ("seq < ?", Some(selection.before.min(last_visible(self, canvas)?.saturating_add(1)).into())),
            ("subject IS NOT NULL AND subject IN (SELECT value FROM json_each(?))", subjects.map(Value::from)),
            (
                "EXISTS (SELECT 1 FROM json_each(?) WHERE value IN (body ->> '$.entry.kind', body ->> '$.entry.decision'))",
                kinds.map(Value::from),
            ),
            (
                "EXISTS (SELECT 1 FROM (SELECT ? AS wanted)
                WHERE body ->> '$.entry.actor.name' GLOB wanted OR body ->> '$.entry.actor.person' GLOB wanted)",
                selection.actor.as_deref().map(in_any_case).map(Value::from),
            ),
            ("body ->> '$.entry.at' >= ?", selection.since.map(|since| since.0.into())),
        ];
        let (tests, values): (Vec<_>, Vec<_>) =
            conditions.into_iter().filter_map(|(test, value)| Some((test, value?))).unzip();
        let (tests, order) = (tests.join(" AND "), if selection.newest_first { "DESC" } else { "ASC" });
        let select = format!("SELECT seq, body, texts, hash FROM events {index} WHERE {tests} ORDER BY seq {order}");
        let mut select = self.prepare_cached(&select)?;
        visit_each(select.query(params_from_iter(values))?, visit)?;
        Ok(())
    }

    fn events_containing(&self, canvas: &str, json: &str) -> ApiResult<Vec<(u64, Sealed)>> {
        let mut select = self.prepare(
            "SELECT seq, body, texts, hash FROM events
             WHERE canvas = ?1 AND seq <= ?3 AND (instr(texts, ?2) OR instr(body, ?2)) ORDER BY seq",
        )?;
        Ok(select.query_map(params![canvas, json, last_visible(self, canvas)?], stored)?.collect::<Result<_, _>>()?)
    }

    fn texts(&self, canvas: &str, seq: u64) -> ApiResult<Option<String>> {
        let mut select = self.prepare_cached("SELECT texts FROM events WHERE canvas = ? AND seq = ?")?;
        Ok(select.query_row(params![canvas, seq as i64], |row| row.get(0))?)
    }

    fn set_texts(&self, canvas: &str, seq: u64, json: &str) -> ApiResult<()> {
        let mut update = self.prepare_cached("UPDATE events SET texts = ? WHERE canvas = ? AND seq = ?")?;
        update.execute(params![json, canvas, seq as i64])?;
        Ok(())
    }

    fn subjects_between(&self, canvas: &str, after: u64, until: u64) -> ApiResult<Vec<String>> {
        let mut select = self.prepare_cached(
            "SELECT DISTINCT +subject FROM events WHERE canvas = ? AND seq > ? AND seq <= ? AND +subject NOT NULL",
        )?;
        let names = select.query_map(params![canvas, after as i64, until as i64], |row| row.get(0))?;
        Ok(names.collect::<Result<_, _>>()?)
    }
}

/// Call it in the transaction that appends, with the last event's number. It also makes a new canvas known.
pub(super) fn set_head(db: &Connection, canvas: &str, seq: u64) -> ApiResult<()> {
    let upsert = "INSERT INTO canvases VALUES (?, ?) ON CONFLICT DO UPDATE SET seq = excluded.seq";
    db.prepare_cached(upsert)?.execute(params![canvas, seq as i64])?;
    Ok(())
}

pub(super) fn insert(db: &Connection, canvas: &str, row: &EventRow) -> ApiResult<()> {
    let mut insert = db.prepare_cached("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)")?;
    insert.execute(params![canvas, row.seq as i64, row.subject, row.body, row.texts, row.hash])?;
    Ok(())
}

fn visit_each(mut rows: Rows, visit: VisitEvent) -> rusqlite::Result<Scanned> {
    while let Some(row) = rows.next()? {
        let (seq, sealed) = stored(row)?;
        if visit(seq, sealed).is_break() {
            return Ok(Scanned::Stopped(()));
        }
    }
    Ok(Scanned::ToTheEnd)
}

fn stored(row: &Row) -> rusqlite::Result<(u64, Sealed)> {
    let texts = row.get_ref(2)?.as_str_or_null()?.map(serde_json::from_str).transpose();
    let texts = texts.map_err(|error| rusqlite::Error::FromSqlConversionFailure(2, Type::Text, error.into()))?;
    let sealed = Sealed { body: row.get(1)?, texts: texts.unwrap_or_default(), hash: row.get(3)? };
    Ok((row.get::<_, i64>(0)? as u64, sealed))
}

/// What SQLite finds wrong with the file's own structure.
pub(super) fn structural_damage(db: &Connection) -> Option<String> {
    let found = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0));
    Some(found.unwrap_or_else(|error| error.to_string())).filter(|found: &String| found != "ok")
}

/// A `GLOB` pattern for exactly this name. SQLite's own `NOCASE` knows only ASCII.
fn in_any_case(name: &str) -> String {
    let pattern = |letter: char| match letter {
        '*' | '?' | '[' => format!("[{letter}]"),
        _ if letter.is_alphabetic() => format!("[{letter}{}{}]", letter.to_lowercase(), letter.to_uppercase()),
        _ => letter.to_string(),
    };
    name.chars().map(pattern).collect()
}
