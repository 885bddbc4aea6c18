//! The store in PostgreSQL, for one term of the server's lease.
//!
//! Every write passes the fence in the database before it commits. One whose outcome is unknown ends the term.

mod appending;
mod blobs;
mod connect;
mod copies;
mod credentials;
mod document_history;
mod documents;
mod events;
mod git;
mod health;
mod homes;
mod lease;
mod migrations;
mod papers;
mod pool;
mod requests;
mod restoration;
mod search;
mod session;
mod tls;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

pub use connect::{Connector, is_away, lasts};
pub use health::{PostgresHealth, examine};
pub use homes::{Homes, home_mark};
pub use lease::{ServerLease, Tenure};
use local::{Home, locked};
pub use migrations::{Unusable, check_schema, migrate};
pub use restoration::Restoration;
use tokio_postgres::Client;

use self::pool::Pool;
use self::session::Purpose;
use super::backend::{Backend, Lent, Writes};
use super::git::GitRows;
use super::{Alongside, AnswerRow, EventRow, Fence, READERS_MAX, RequestKey, SearchItem, WholeDocument, snapshots};
use crate::ApiResult;

const WRITERS_MAX: usize = 8;
/// Beyond those that requests can take, so that the engine's own reads never wait for them.
const SPARE_READERS: usize = 4;
const TURNS: usize = 64;
const ONE_VIEW: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

/// Each of its statements has an index, which a plan that was made while a table was small must not pass over. A
/// server that freezes inside a transaction loses its locks soon.
const WRITING: Purpose = Purpose {
    statement_time: Duration::from_secs(30),
    settings: "SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off;
               SET idle_in_transaction_session_timeout = '10s'",
    writes: true,
};
const READING: Purpose = Purpose {
    statement_time: Duration::from_secs(300),
    settings: "SET plan_cache_mode = force_custom_plan; SET idle_in_transaction_session_timeout = '10min'",
    writes: false,
};

pub(super) struct Postgres {
    home: Home,
    fence: Fence,
    writers: Pool,
    readers: Pool,
    /// A canvas's transactions hold the one that its code picks. Under the fence no other process writes.
    turns: [tokio::sync::Mutex<()>; TURNS],
    hasher: RandomState,
    /// For each canvas with a large append under way, the events that are written and all of them.
    progress: Mutex<HashMap<String, (usize, usize)>>,
}

impl Postgres {
    pub fn open(home: &Home, connector: &Connector, fence: Fence) -> anyhow::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let prepared = runtime.block_on(fence.within(async {
            let mut client = connector.connect().await?;
            migrate(&mut client).await?;
            drop_stale_snapshots(&client, home).await
        }));
        runtime.shutdown_background();
        prepared??;
        Ok(Self {
            home: home.clone(),
            writers: Pool::open(connector, &fence, WRITING, WRITERS_MAX)?,
            readers: Pool::open(connector, &fence, READING, READERS_MAX + SPARE_READERS)?,
            fence,
            turns: std::array::from_fn(|_| Default::default()),
            hasher: RandomState::new(),
            progress: Mutex::default(),
        })
    }
}

/// Deletes a home's snapshots if they are of another database, or from before a redaction on another server.
pub async fn drop_stale_snapshots(client: &Client, home: &Home) -> anyhow::Result<()> {
    // The active server may not have made the tables yet.
    if client.query_one("SELECT to_regclass('snapshot_stamp') IS NULL", &[]).await?.try_get(0)? {
        return Ok(());
    }
    let stamp: String = client.query_one("SELECT stamp FROM snapshot_stamp", &[]).await?.try_get(0)?;
    Ok(snapshots::keep_only(home, Some(&stamp))?)
}

impl Backend for Postgres {
    fn view(&self) -> ApiResult<Lent<'_>> {
        let session = self.readers.lend()?;
        session.begin(ONE_VIEW)?;
        Ok(Box::new(session))
    }

    fn glance(&self) -> ApiResult<Lent<'_>> {
        Ok(Box::new(self.readers.lend()?))
    }

    fn write(&self, canvas: &str, work: Writes) -> ApiResult<()> {
        let _turn = self.turns[self.hasher.hash_one(canvas) as usize % TURNS].blocking_lock();
        self.writers.lend()?.transact(|session| work(session))
    }

    fn append(
        &self,
        canvas: &str,
        events: &[EventRow],
        answers: &[AnswerRow],
        alongside: Option<&Alongside>,
    ) -> ApiResult<()> {
        if alongside.is_none() && appending::fits_one_statement(events) {
            return self.add(&*self.writers.lend()?, canvas, events, answers);
        }
        self.append_with(canvas, events, answers, |session| alongside.map_or(Ok(()), |it| it.write(session, canvas)))
    }

    fn append_if_new(&self, canvas: &str, events: &[EventRow], answer: &AnswerRow) -> ApiResult<bool> {
        Ok(appending::fits_one_statement(events) && self.add_if_new(&*self.writers.lend()?, canvas, events, answer)?)
    }

    fn adopt(&self, canvas: &str, events: &[EventRow], documents: &[WholeDocument]) -> ApiResult<()> {
        self.append_with(canvas, events, &[], |session| documents.iter().try_for_each(|it| it.write(session)))
    }

    /// On a connection that writes, which no long read holds up.
    fn answers(&self, keys: &[RequestKey]) -> ApiResult<Vec<(RequestKey, String)>> {
        self.writers.lend()?.request_answers(keys)
    }

    fn index(&self, canvas: &str, items: &mut dyn Iterator<Item = SearchItem>) -> ApiResult<()> {
        while let Some(batch) = search::next_batch(items) {
            let session = self.writers.lend()?;
            // Before the transaction, which must not stand idle.
            let stemmed = session.stem(batch.iter().collect())?;
            session.transact(|session| session.put_stemmed(canvas, &stemmed))?;
        }
        Ok(())
    }

    fn staging(&self, wanted: &dyn Fn(&str) -> bool) -> Option<(usize, usize)> {
        locked(&self.progress).iter().find(|(canvas, _)| wanted(canvas)).map(|(_, progress)| *progress)
    }

    /// `VACUUM FULL` would hold up every write for as long as it takes, so that is left to whoever runs the database.
    fn scrub(&self) -> ApiResult<()> {
        let restamp = "UPDATE snapshot_stamp SET stamp = DEFAULT RETURNING stamp";
        let stamp = self.writers.lend()?.transact(|session| session.value::<String>(restamp, &[]))?;
        snapshots::restamp(&self.home, &stamp.unwrap_or_default())?;
        // The text is blanked either way, and the report says that traces stay.
        let vacuum = "VACUUM (SKIP_LOCKED, TRUNCATE false) events, requests, blobs, document_chunks, search_items";
        if let Err(error) = self.readers.lend()?.batch(vacuum) {
            tracing::warn!("the database was not vacuumed after a redaction: {error}");
        }
        Ok(())
    }

    fn git(&self) -> Option<&dyn GitRows> {
        Some(self)
    }

    fn keeps_traces(&self) -> bool {
        true
    }

    fn copy_to(&self, target: &Path) -> ApiResult<()> {
        let session = self.readers.lend()?;
        session.begin(ONE_VIEW)?;
        session.copy_to(target)
    }

    fn close(&self) {
        self.writers.close();
        self.readers.close();
    }
}
