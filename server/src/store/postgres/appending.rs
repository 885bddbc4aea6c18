//! Adds events to a record: a few in one statement, which is one round trip, and many in one transaction.

use local::locked;
use tokio_postgres::Error;
use tokio_postgres::error::DbError;

use super::Postgres;
use super::session::Session;
use crate::ApiResult;
use crate::store::requests::RequestRows;
use crate::store::{AnswerRow, EventRow};

const STATEMENT_EVENTS: usize = 1_000;
const ONE_ANSWER_EACH: &str = "requests_pkey";

/// Nothing is inserted unless the fence holds, and the head is where the server believes it to be. Every command waits
/// for this, so it spells the function `fence` out, and has `unnest` where its rows need no table of their own.
const APPEND: &str = "
    WITH moved AS (
        UPDATE canvases SET seq = $4
        WHERE code = $2 AND seq = $3 AND EXISTS (SELECT FROM server_lease WHERE epoch = $1 FOR KEY SHARE)
        RETURNING code
    ), added AS (
        INSERT INTO events (canvas, seq, subject, body, texts, hash)
        SELECT code, unnest($5::bigint[]), unnest($6::text[]), unnest($7::text[]), unnest($8::text[]), unnest($9::bytea[])
        FROM moved
    ), answered AS (
        INSERT INTO requests (key, at, answer)
        SELECT unnest($10::bytea[]), unnest($11::bigint[]), unnest($12::text[]) FROM moved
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
        Ok(self.try_add(session, canvas, events, answers)??)
    }

    pub(super) fn add_if_new(
        &self,
        session: &Session,
        canvas: &str,
        events: &[EventRow],
        answer: &AnswerRow,
    ) -> ApiResult<bool> {
        match self.try_add(session, canvas, events, std::slice::from_ref(answer))? {
            Err(error) if error.as_db_error().and_then(DbError::constraint) == Some(ONE_ANSWER_EACH) => Ok(false),
            added => Ok(added.map(|()| true)?),
        }
    }

    /// The inner error is the database's refusal, after which nothing is stored.
    fn try_add(
        &self,
        session: &Session,
        canvas: &str,
        events: &[EventRow],
        answers: &[AnswerRow],
    ) -> ApiResult<Result<(), Error>> {
        let (Some(first), Some(last)) = (events.first(), events.last()) else { return Ok(Ok(())) };
        let moved = session.try_query(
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
        if moved.as_ref().is_ok_and(Vec::is_empty) {
            session.execute("SELECT fence($1)", &[&session.epoch()])?;
            return Err(self.fence.end(format!("the database has another record of {canvas} than it knows")));
        }
        Ok(moved.map(drop))
    }
}
