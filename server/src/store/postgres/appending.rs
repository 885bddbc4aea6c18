//! Adds events to a record: a few in one statement, which is one round trip, and many in one transaction.

use local::locked;

use super::Postgres;
use super::session::Session;
use crate::ApiResult;
use crate::store::requests::RequestRows;
use crate::store::{AnswerRow, EventRow};

const STATEMENT_EVENTS: usize = 1_000;

/// Nothing is inserted unless the fence holds, and the head is where the server believes it to be.
const APPEND: &str = "
    WITH moved AS (
        UPDATE canvases SET seq = $4 WHERE code = $2 AND seq = $3 AND fence($1) RETURNING code
    ), added AS (
        INSERT INTO events (canvas, seq, subject, body, texts, hash)
        SELECT * FROM moved, unnest($5::bigint[], $6::text[], $7::text[], $8::text[], $9::bytea[])
    ), answered AS (
        INSERT INTO requests (key, at, answer)
        SELECT answers.* FROM moved, unnest($10::bytea[], $11::bigint[], $12::text[]) AS answers
    ) SELECT FROM moved";

/// A canvas's first event needs its row too.
pub(super) fn fits_one_statement(events: &[EventRow]) -> bool {
    events.len() <= STATEMENT_EVENTS && events.first().is_some_and(|first| first.seq > 1)
}

impl Postgres {
    pub(super) fn append_with(
        &self,
        canvas: &str,
        events: &[EventRow],
        answers: &[AnswerRow],
        more: impl FnOnce(&Session) -> ApiResult<()>,
    ) -> ApiResult<()> {
        let appended = self.writers.lend()?.transact(|session| {
            if events.first().is_some_and(|first| first.seq == 1) {
                session.execute("INSERT INTO canvases (code, seq) VALUES ($1, 0)", &[&canvas])?;
            }
            for (number, some) in events.chunks(STATEMENT_EVENTS).enumerate() {
                if events.len() > STATEMENT_EVENTS {
                    locked(&self.progress).insert(canvas.to_owned(), (number * STATEMENT_EVENTS, events.len()));
                }
                self.add(session, canvas, some, &[])?;
            }
            answers.iter().try_for_each(|answer| session.remember(answer))?;
            more(session)
        });
        locked(&self.progress).remove(canvas);
        appended
    }

    pub(super) fn add(
        &self,
        session: &Session,
        canvas: &str,
        events: &[EventRow],
        answers: &[AnswerRow],
    ) -> ApiResult<()> {
        let (Some(first), Some(last)) = (events.first(), events.last()) else { return Ok(()) };
        let moved = session.execute(
            APPEND,
            &[
                &session.epoch(),
                &canvas,
                &(first.seq as i64 - 1),
                &(last.seq as i64),
                &Vec::from_iter(events.iter().map(|event| event.seq as i64)),
                &Vec::from_iter(events.iter().map(|event| &event.subject)),
                &Vec::from_iter(events.iter().map(|event| &event.body)),
                &Vec::from_iter(events.iter().map(|event| &event.texts)),
                &Vec::from_iter(events.iter().map(|event| &event.hash[..])),
                &Vec::from_iter(answers.iter().map(|answer| &answer.key.0[..])),
                &Vec::from_iter(answers.iter().map(|answer| answer.at.0)),
                &Vec::from_iter(answers.iter().map(|answer| &answer.json)),
            ],
        )?;
        if moved == 0 {
            return Err(self.fence.end(format!("the database has another record of {canvas} than it knows")));
        }
        Ok(())
    }
}
