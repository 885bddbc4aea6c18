use shared::record::{Hash, Sealed};
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use super::session::{Session, words};
use crate::store::events::{EventRows, Scanned, Selection, VisitEvent};
use crate::{ApiError, ApiResult};

/// How many are fetched at once.
const BATCH: usize = 500;
/// The class of PostgreSQL's errors for damaged data.
const DAMAGE: &str = "XX";
/// PostgreSQL reads no JSON that spells a NUL, so that is read as another letter here, and in what it is compared with.
const BODY: &str = r"replace(body, '\u0000', '\ufffd')::json";

impl EventRows for Session {
    fn canvases(&self) -> ApiResult<Vec<String>> {
        self.column("SELECT code FROM canvases ORDER BY position", &[])
    }

    fn head(&self, canvas: &str) -> ApiResult<u64> {
        Ok(self.value::<i64>("SELECT seq FROM canvases WHERE code = $1", &[&canvas])?.unwrap_or(0) as u64)
    }

    fn hash_at(&self, canvas: &str, seq: u64) -> ApiResult<Option<Hash>> {
        let select = "SELECT hash FROM events WHERE canvas = $1 AND seq = $2";
        Ok(self.value::<Vec<u8>>(select, &[&canvas, &(seq as i64)])?.and_then(|hash| hash.try_into().ok()))
    }

    fn scan(&self, canvas: &str, mut after: u64, visit: VisitEvent) -> ApiResult<Scanned> {
        let select = "SELECT seq, body, texts, hash FROM events WHERE canvas = $1 AND seq > $2 ORDER BY seq LIMIT $3";
        loop {
            let rows = match self.try_query(select, &[&canvas, &(after as i64), &(BATCH as i64)])? {
                Err(error) if error.code().is_some_and(|code| code.code().starts_with(DAMAGE)) => {
                    return Ok(Scanned::Unreadable(words(&error)));
                }
                rows => rows?,
            };
            for row in &rows {
                let (seq, sealed) = match stored(row) {
                    Ok(stored) => stored,
                    Err(problem) => return Ok(Scanned::Unreadable(problem.to_string())),
                };
                if visit(seq, sealed).is_break() {
                    return Ok(Scanned::Stopped(()));
                }
                after = seq;
            }
            if rows.len() < BATCH {
                return Ok(Scanned::ToTheEnd);
            }
        }
    }

    fn select_events(&self, canvas: &str, selection: &Selection, visit: VisitEvent) -> ApiResult<()> {
        let subjects = selection.subjects.map(|subjects| Vec::from_iter(subjects.iter().map(ToString::to_string)));
        let kinds = selection.kinds.as_ref().map(|kinds| Vec::from_iter(kinds.iter().copied().map(without_nul)));
        let actor = selection.actor.as_deref().map(|name| in_any_case(&without_nul(name)));
        let (since, order) =
            (selection.since.map(|since| since.0), if selection.newest_first { "DESC" } else { "ASC" });
        // Each plan is made for its parameters, so a test that is not given costs nothing.
        let select = format!(
            "SELECT seq, body, texts, hash FROM events WHERE canvas = $1 AND seq > $2 AND seq < $3
             AND ($4::text[] IS NULL OR subject = ANY($4))
             AND ($5::text[] IS NULL OR EXISTS (SELECT FROM unnest($5) AS kind
                  WHERE strpos(body, kind) > 0 AND kind IN ({BODY} #>> '{{entry,kind}}', {BODY} #>> '{{entry,decision}}')))
             AND ($6::text IS NULL OR {BODY} #>> '{{entry,actor,name}}' ~ $6 OR {BODY} #>> '{{entry,actor,person}}' ~ $6)
             AND ($7::bigint IS NULL OR ({BODY} #>> '{{entry,at}}')::bigint >= $7)
             ORDER BY seq {order} LIMIT $8"
        );
        let (mut after, mut before, mut left) = (selection.after, selection.before, selection.count);
        while left > 0 {
            let count = left.min(BATCH);
            let params: [&(dyn ToSql + Sync); 8] =
                [&canvas, &after, &before, &subjects, &kinds, &actor, &since, &(count as i64)];
            let rows = self.query(&select, &params)?;
            for row in &rows {
                let (seq, sealed) = stored(row).map_err(ApiError::internal)?;
                if visit(seq, sealed).is_break() {
                    return Ok(());
                }
                *(if selection.newest_first { &mut before } else { &mut after }) = seq as i64;
            }
            left = if rows.len() < count { 0 } else { left - count };
        }
        Ok(())
    }

    fn events_containing(&self, canvas: &str, json: &str) -> ApiResult<Vec<(u64, Sealed)>> {
        let select = "SELECT seq, body, texts, hash FROM events
                      WHERE canvas = $1 AND (strpos(texts, $2) > 0 OR strpos(body, $2) > 0) ORDER BY seq";
        self.query(select, &[&canvas, &json])?.iter().map(|row| stored(row).map_err(ApiError::internal)).collect()
    }

    fn texts(&self, canvas: &str, seq: u64) -> ApiResult<Option<String>> {
        let select = "SELECT texts FROM events WHERE canvas = $1 AND seq = $2";
        Ok(self.value::<Option<String>>(select, &[&canvas, &(seq as i64)])?.flatten())
    }

    fn set_texts(&self, canvas: &str, seq: u64, json: &str) -> ApiResult<()> {
        let update = "UPDATE events SET texts = $3 WHERE canvas = $1 AND seq = $2";
        self.execute(update, &[&canvas, &(seq as i64), &json]).map(drop)
    }

    fn subjects_between(&self, canvas: &str, after: u64, until: u64) -> ApiResult<Vec<String>> {
        let select = "SELECT subject FROM events WHERE canvas = $1 AND seq > $2 AND seq <= $3 AND subject IS NOT NULL
                      GROUP BY subject ORDER BY min(seq)";
        self.column(select, &[&canvas, &(after as i64), &(until as i64)])
    }
}

fn stored(row: &Row) -> anyhow::Result<(u64, Sealed)> {
    let texts = row.try_get::<_, Option<&str>>(2)?.map(serde_json::from_str).transpose()?.unwrap_or_default();
    let sealed = Sealed { body: row.try_get(1)?, texts, hash: row.try_get::<_, &[u8]>(3)?.try_into()? };
    Ok((row.try_get::<_, i64>(0)? as u64, sealed))
}

fn without_nul(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// A regular expression for exactly this name. What PostgreSQL takes for another case depends on the database's locale.
fn in_any_case(name: &str) -> String {
    let pattern = |letter: char| match letter {
        _ if letter.is_alphabetic() => format!("[{letter}{}{}]", letter.to_lowercase(), letter.to_uppercase()),
        _ => format!("\\U{:08x}", u32::from(letter)),
    };
    format!("^{}$", name.chars().map(pattern).collect::<String>())
}
