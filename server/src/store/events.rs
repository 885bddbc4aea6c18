//! The record: events under their chained hashes, and the free text beside them.

use std::collections::HashSet;
use std::ops::ControlFlow;

use rusqlite::types::{Type, Value};
use rusqlite::{Connection, OptionalExtension, Row, params, params_from_iter};
use shared::api::EventFilter;
use shared::record::{self, Hash, Sealed, StoredText};
use shared::{Entry, Subject};

use super::staging::last_visible;
use crate::{ApiError, ApiResult};

/// A page ends early once it holds this much.
const PAGE_BYTES: usize = 4 << 20;
/// How many events [`of_kind`] looks through in one read.
const STRETCH: u64 = 10_000;

/// A sealed event, ready to be inserted.
pub struct EventRow {
    pub seq: u64,
    subject: Option<String>,
    body: String,
    texts: Option<String>,
    pub hash: Hash,
}

impl EventRow {
    pub fn new(entry: &Entry, Sealed { body, hash, texts }: Sealed) -> serde_json::Result<Self> {
        let subject = entry.event.subject().map(|subject| subject.to_string());
        let texts = (!texts.is_empty()).then(|| serde_json::to_string(&texts)).transpose()?;
        Ok(Self { seq: entry.seq, subject, body, texts, hash })
    }

    pub(super) fn bytes(&self) -> usize {
        self.body.len() + self.texts.as_ref().map_or(0, String::len)
    }
}

/// Every canvas's code, oldest first.
pub fn canvases(db: &Connection) -> ApiResult<Vec<String>> {
    let first_event = "SELECT rowid FROM events WHERE canvas = code AND events.seq = 1";
    let mut select = db.prepare(&format!("SELECT code FROM canvases ORDER BY ({first_event})"))?;
    Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// The number of the last event that was committed.
pub fn head(db: &Connection, canvas: &str) -> ApiResult<u64> {
    let mut select = db.prepare_cached("SELECT seq FROM canvases WHERE code = ?")?;
    Ok(select.query_row([canvas], |row| row.get::<_, i64>(0)).optional()?.unwrap_or(0) as u64)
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

pub fn hash_at(db: &Connection, canvas: &str, seq: u64) -> ApiResult<Option<Hash>> {
    let select = "SELECT hash FROM events WHERE canvas = ? AND seq = ? AND seq <= ?";
    Ok(db.query_row(select, params![canvas, seq as i64, last_visible(db, canvas)?], |row| row.get(0)).optional()?)
}

/// Hands over each stored event after `after`, in order and unchecked, until `visit` has had enough.
pub fn scan<B>(
    db: &Connection,
    canvas: &str,
    after: u64,
    mut visit: impl FnMut(u64, Sealed) -> ControlFlow<B>,
) -> rusqlite::Result<Option<B>> {
    let select = "SELECT seq, body, texts, hash FROM events WHERE canvas = ? AND seq > ? AND seq <= ? ORDER BY seq";
    let mut select = db.prepare_cached(select)?;
    let mut rows = select.query(params![canvas, after as i64, last_visible(db, canvas)?])?;
    while let Some(row) = rows.next()? {
        let (seq, sealed) = stored(row)?;
        if let ControlFlow::Break(reason) = visit(seq, sealed) {
            return Ok(Some(reason));
        }
    }
    Ok(None)
}

fn stored(row: &Row) -> rusqlite::Result<(u64, Sealed)> {
    let texts = row.get_ref(2)?.as_str_or_null()?.map(serde_json::from_str).transpose();
    let texts = texts.map_err(|error| rusqlite::Error::FromSqlConversionFailure(2, Type::Text, error.into()))?;
    let sealed = Sealed { body: row.get(1)?, texts: texts.unwrap_or_default(), hash: row.get(3)? };
    Ok((row.get::<_, i64>(0)? as u64, sealed))
}

/// Up to `limit` matching events, and whether there are more. `subjects` stands for the filter's own.
pub fn page(
    db: &Connection,
    canvas: &str,
    filter: &EventFilter,
    subjects: Option<&[Subject]>,
    limit: usize,
) -> ApiResult<(Vec<Entry>, bool)> {
    let number = |seq: u64| Value::from(i64::try_from(seq).unwrap_or(i64::MAX));
    let kinds = filter.kind.as_ref().map(|kinds| kinds.split(',').map(str::trim).collect::<Vec<_>>());
    let kinds = kinds.map(|kinds| serde_json::to_string(&kinds)).transpose()?;
    let subjects = subjects.map(serde_json::to_string).transpose()?;
    // Without statistics the planner would walk the whole record in order.
    let index = if subjects.is_some() { "INDEXED BY events_by_subject" } else { "" };
    let conditions = [
        ("canvas = ?", Some(Value::from(canvas.to_owned()))),
        ("seq > ?", filter.after.map(number)),
        ("seq < ?", Some(number(filter.before.unwrap_or(u64::MAX).min(last_visible(db, canvas)? as u64 + 1)))),
        ("subject IS NOT NULL AND subject IN (SELECT value FROM json_each(?))", subjects.map(Value::from)),
        (
            "EXISTS (SELECT 1 FROM json_each(?) WHERE value IN (body ->> '$.entry.kind', body ->> '$.entry.decision'))",
            kinds.map(Value::from),
        ),
        (
            "EXISTS (SELECT 1 FROM (SELECT ? AS wanted)
                WHERE body ->> '$.entry.actor.name' GLOB wanted OR body ->> '$.entry.actor.person' GLOB wanted)",
            filter.actor.as_deref().map(in_any_case).map(Value::from),
        ),
        ("body ->> '$.entry.at' >= ?", filter.since.map(|since| since.0.into())),
    ];
    let (tests, values): (Vec<_>, Vec<_>) =
        conditions.into_iter().filter_map(|(test, value)| Some((test, value?))).unzip();
    let (tests, order) = (tests.join(" AND "), if filter.newest_first { "DESC" } else { "ASC" });
    let select = format!("SELECT seq, body, texts, hash FROM events {index} WHERE {tests} ORDER BY seq {order}");
    let mut select = db.prepare_cached(&select)?;
    let mut rows = select.query(params_from_iter(values))?;
    let (mut entries, mut bytes) = (Vec::new(), 0);
    while let Some(row) = rows.next()? {
        if entries.len() >= limit || bytes > PAGE_BYTES {
            return Ok((entries, true));
        }
        let (seq, sealed) = stored(row)?;
        bytes += sealed.body.len() + sealed.texts.iter().map(|stored| stored.text.len()).sum::<usize>();
        let unreadable = |error| ApiError::internal(format!("event {seq} cannot be read, as {error}"));
        entries.push(record::open(&sealed.body, &sealed.texts).map_err(unreadable)?);
    }
    Ok((entries, false))
}

/// The events of one kind in a stretch of `(after, until]`, and where that stretch ended.
pub fn of_kind(db: &Connection, canvas: &str, kind: &str, after: u64, until: u64) -> ApiResult<(Vec<Entry>, u64)> {
    let end = until.min(after + STRETCH);
    let filter =
        EventFilter { kind: Some(kind.into()), after: Some(after), before: Some(end + 1), ..EventFilter::default() };
    let (entries, has_more) = page(db, canvas, &filter, None, usize::MAX)?;
    let end = entries.last().filter(|_| has_more).map_or(end, |last| last.seq);
    Ok((entries, end))
}

/// A text as it appears inside a JSON string.
pub fn as_in_json(text: &str) -> serde_json::Result<String> {
    serde_json::to_string(text).map(|quoted| quoted[1..quoted.len() - 1].to_owned())
}

/// The events whose stored bytes contain this, in their texts or in their body.
pub fn containing(db: &Connection, canvas: &str, secret: &str) -> ApiResult<Vec<(u64, Sealed)>> {
    let mut select = db.prepare(
        "SELECT seq, body, texts, hash FROM events
         WHERE canvas = ?1 AND seq <= ?3 AND (instr(texts, ?2) OR instr(body, ?2)) ORDER BY seq",
    )?;
    let wanted = params![canvas, as_in_json(secret)?, last_visible(db, canvas)?];
    Ok(select.query_map(wanted, stored)?.collect::<Result<_, _>>()?)
}

/// The one change that a stored event allows.
pub(super) fn blank_texts(db: &Connection, canvas: &str, seq: u64, hashes: &HashSet<String>) -> ApiResult<()> {
    let mut select = db.prepare_cached("SELECT texts FROM events WHERE canvas = ? AND seq = ?")?;
    let json: String = select.query_row(params![canvas, seq as i64], |row| row.get(0))?;
    let mut texts: Vec<StoredText> = serde_json::from_str(&json)?;
    texts.iter_mut().filter(|text| hashes.contains(&text.hash)).for_each(StoredText::blank);
    let mut update = db.prepare_cached("UPDATE events SET texts = ? WHERE canvas = ? AND seq = ?")?;
    update.execute(params![serde_json::to_string(&texts)?, canvas, seq as i64])?;
    Ok(())
}

/// The tasks and goals that the events in `(after, until]` are about.
pub fn subjects_between(db: &Connection, canvas: &str, after: u64, until: u64) -> ApiResult<Vec<Subject>> {
    let select = "SELECT DISTINCT +subject FROM events WHERE canvas = ? AND seq > ? AND seq <= ? AND +subject NOT NULL";
    let mut select = db.prepare_cached(select)?;
    let names = select.query_map(params![canvas, after as i64, until as i64], |row| row.get::<_, String>(0))?;
    Ok(names.collect::<Result<Vec<_>, _>>()?.iter().filter_map(|name| name.parse().ok()).collect())
}

/// What SQLite finds wrong with the file's own structure.
pub fn structural_damage(db: &Connection) -> Option<String> {
    let found = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0));
    Some(found.unwrap_or_else(|error| error.to_string())).filter(|found: &String| found != "ok")
}

/// A `GLOB` pattern for exactly this name. SQLite's own `NOCASE` knows only ASCII.
fn in_any_case(name: &str) -> String {
    const LETTERS_MAX: usize = 1_000;
    let pattern = |letter: char| match letter {
        '*' | '?' | '[' => format!("[{letter}]"),
        _ if letter.is_alphabetic() => format!("[{letter}{}{}]", letter.to_lowercase(), letter.to_uppercase()),
        _ => letter.to_string(),
    };
    name.trim().chars().take(LETTERS_MAX).map(pattern).collect()
}
