//! One connection, whose calls block. It has a runtime of its own, so the thread that asks is the one that sends and
//! receives: handing that to another thread and back would take longer than a commit.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::error::Error as _;
use std::pin::pin;
use std::time::{Duration, Instant};

use futures::TryStreamExt;
use shared::Code;
use tokio::runtime::Runtime;
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::types::{FromSqlOwned, ToSql};
use tokio_postgres::{Client, Error, Row, Statement};

use super::Connector;
use crate::store::Fence;
use crate::store::backend::Tables;
use crate::store::sqlite::stemmer::Stemmer;
use crate::{ApiError, ApiResult};

/// What the function `fence` raises.
const FENCED_OFF: &str = "TD001";
/// How much longer than the database's own limit on a statement its answer is waited for.
const GRACE: Duration = Duration::from_secs(10);
/// A connection that has rested this long is tried before it is trusted with a write, whose loss would end the term.
const RESTED: Duration = Duration::from_secs(1);
const PING_WAIT: Duration = Duration::from_secs(2);

pub(super) type Params<'a> = &'a [&'a (dyn ToSql + Sync)];

/// What a connection is for.
pub(super) struct Purpose {
    pub statement_time: Duration,
    pub settings: &'static str,
    pub writes: bool,
}

pub(super) struct Session {
    client: Client,
    /// Empty once dropped.
    runtime: Option<Runtime>,
    fence: Fence,
    patience: Duration,
    writes: bool,
    is_lost: Cell<bool>,
    statements: RefCell<HashMap<String, Statement>>,
    answered_at: Cell<Instant>,
    in_transaction: Cell<bool>,
    stemmer: OnceCell<Stemmer>,
}

impl Tables for Session {}

impl Session {
    pub fn open(connector: &Connector, fence: &Fence, purpose: &Purpose) -> anyhow::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let client = match runtime.block_on(async { fence.within(connector.connect()).await? }) {
            Ok(client) => client,
            Err(error) => {
                // A name that is still being looked up would hold up a plain drop.
                runtime.shutdown_background();
                return Err(error);
            }
        };
        let session = Self {
            client,
            runtime: Some(runtime),
            fence: fence.clone(),
            patience: purpose.statement_time + GRACE,
            writes: purpose.writes,
            is_lost: false.into(),
            statements: RefCell::default(),
            answered_at: Instant::now().into(),
            in_transaction: false.into(),
            stemmer: OnceCell::new(),
        };
        let millis = purpose.statement_time.as_millis();
        session.batch(&format!("SET statement_timeout = {millis}; SET jit = off; {}", purpose.settings))?;
        Ok(session)
    }

    pub fn execute(&self, sql: &str, params: Params) -> ApiResult<u64> {
        self.wait(self.client.execute(&self.prepared(sql)?, params))
    }

    pub fn query(&self, sql: &str, params: Params) -> ApiResult<Vec<Row>> {
        Ok(self.try_query(sql, params)??)
    }

    /// The inner error is the database's refusal of the statement.
    pub fn try_query(&self, sql: &str, params: Params) -> ApiResult<Result<Vec<Row>, Error>> {
        self.attempt(self.client.query(&self.prepared(sql)?, params))
    }

    /// For more rows than memory holds.
    pub fn each_row(&self, sql: &str, mut visit: impl FnMut(&Row) -> ApiResult<()>) -> ApiResult<()> {
        let mut rows = pin!(self.wait(self.client.query_raw(&self.prepared(sql)?, std::iter::empty::<i64>()))?);
        while let Some(row) = self.wait(rows.try_next())? {
            visit(&row)?;
        }
        Ok(())
    }

    /// The first value of each row.
    pub fn column<T: FromSqlOwned>(&self, sql: &str, params: Params) -> ApiResult<Vec<T>> {
        self.query(sql, params)?.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    /// The first value of the first row.
    pub fn value<T: FromSqlOwned>(&self, sql: &str, params: Params) -> ApiResult<Option<T>> {
        Ok(self.column(sql, params)?.into_iter().next())
    }

    /// The first value of each row, where that is text in a `bytea`.
    pub fn names(&self, sql: &str, params: Params) -> ApiResult<Vec<String>> {
        self.query(sql, params)?.iter().map(|row| text(row, 0)).collect()
    }

    /// Statements with no parameters, in one round trip.
    pub fn batch(&self, sql: &str) -> ApiResult<()> {
        self.wait(self.client.batch_execute(sql))
    }

    pub fn epoch(&self) -> i64 {
        self.fence.epoch()
    }

    /// Every write but the append of a few events goes through here, and commits only if the fence holds.
    pub fn transact<T>(&self, work: impl FnOnce(&Self) -> ApiResult<T>) -> ApiResult<T> {
        self.begin("BEGIN")?;
        let value = work(self)?;
        self.batch(&format!("SELECT fence({}); COMMIT", self.epoch()))?;
        self.in_transaction.set(false);
        Ok(value)
    }

    /// What is not committed is undone when the session goes back to its pool.
    pub fn begin(&self, sql: &str) -> ApiResult<()> {
        self.in_transaction.set(true);
        self.batch(sql)
    }

    /// Ends its transaction, and says whether it can be lent again.
    pub fn reset(&self) -> bool {
        self.fence.check().is_ok()
            && !self.is_lost.get()
            && (!self.in_transaction.replace(false) || self.batch("ROLLBACK").is_ok())
    }

    pub fn is_alive(&self) -> bool {
        let ping = async { tokio::time::timeout(PING_WAIT, self.fence.within(self.client.check_connection())).await };
        self.answered_at.get().elapsed() < RESTED || matches!(self.block_on(ping), Ok(Ok(Ok(()))))
    }

    pub fn stemmer(&self) -> ApiResult<&Stemmer> {
        match self.stemmer.get() {
            Some(stemmer) => Ok(stemmer),
            None => Stemmer::new().map(|made| self.stemmer.get_or_init(|| made)),
        }
    }

    fn prepared(&self, sql: &str) -> ApiResult<Statement> {
        if let Some(statement) = self.statements.borrow().get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.wait(self.client.prepare(sql))?;
        self.statements.borrow_mut().insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }

    fn wait<T>(&self, request: impl Future<Output = Result<T, Error>>) -> ApiResult<T> {
        Ok(self.attempt(request)??)
    }

    fn attempt<T>(&self, request: impl Future<Output = Result<T, Error>>) -> ApiResult<Result<T, Error>> {
        let answer = self.block_on(async { tokio::time::timeout(self.patience, self.fence.within(request)).await });
        let answer = answer.map_err(|_| self.lose("its database stopped answering"))??;
        self.answered_at.set(Instant::now());
        let Err(error) = &answer else { return Ok(answer) };
        let refusal = error.as_db_error().filter(|refusal| refusal.parsed_severity() == Some(Severity::Error));
        match refusal.map(|refusal| refusal.code()) {
            Some(code) if code.code() == FENCED_OFF => Err(self.fence.end("another server has taken over")),
            Some(&SqlState::READ_ONLY_SQL_TRANSACTION) => Err(self.fence.end("its database no longer takes writes")),
            Some(_) => Ok(answer),
            None => Err(self.lose(&format!("it lost its connection to the database ({})", words(error)))),
        }
    }

    /// Unless the database itself refuses a write, nobody knows what became of it. That ends the term, since memory may
    /// be behind the database from then on. A read just fails.
    fn lose(&self, why: &str) -> ApiError {
        if self.writes {
            return self.fence.end(why);
        }
        self.is_lost.set(true);
        tracing::warn!("a read failed, since {why}");
        ApiError::without_connection()
    }

    fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.as_ref().expect("it is taken only when dropped").block_on(work)
    }
}

impl Drop for Session {
    /// A plain drop of a runtime panics on an async thread.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// Text that is kept in a `bytea`.
pub(super) fn text(row: &Row, column: usize) -> ApiResult<String> {
    Ok(String::from_utf8_lossy(row.try_get(column)?).into_owned())
}

/// Without the database's details, which can quote a row.
pub(super) fn words(error: &Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        if error.code() != Some(&SqlState::DISK_FULL) {
            return Self::internal(format!("its database says: {}", words(&error)));
        }
        tracing::error!("{}", words(&error));
        let message = "The database's disk is full, so nothing was stored. Free some space there, then try again.";
        Self::new(Code::Unavailable, message)
    }
}
