//! Which of the servers that share a database is the active one: whoever wrote the lease's row last, until the
//! database's own clock says that its time is up. Each takeover changes the row's epoch, which every write checks.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use local::Home;
use tokio::time::{sleep, timeout};
use tokio_postgres::Client;
use tokio_util::task::AbortOnDropHandle;

use super::homes::{self, HomeEntry, Homes};
use super::{Connector, check_schema, drop_stale_snapshots};
use crate::store::fence::{Deadline, Fence};

/// The server gives up a tenth before the database would, since their clocks do not run exactly alike.
const SURE_PART: f64 = 0.9;
const RENEWALS_IN_TERM: u32 = 5;
const ANSWER_TIME: Duration = Duration::from_secs(5);
const RELEASE_TIME: Duration = Duration::from_secs(1);

/// Before any migration, since only the lease's holder migrates. No backup holds these tables.
const PREPARE: &str = "
    SET lock_timeout = '3s';
    SELECT pg_advisory_xact_lock(hashtext('tandem lease'));
    CREATE TABLE IF NOT EXISTS server_lease (
        epoch bigint PRIMARY KEY, holder text NOT NULL, expires_at timestamptz NOT NULL, mission_key bytea NOT NULL);
    INSERT INTO server_lease SELECT 0, '', '-infinity', uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())
        WHERE NOT EXISTS (SELECT FROM server_lease);
    CREATE TABLE IF NOT EXISTS server_homes (
        id text PRIMARY KEY, computer text NOT NULL, path text NOT NULL, seen_at timestamptz NOT NULL,
        owner bytea NOT NULL, agent bytea NOT NULL, worker bytea NOT NULL)";

/// The lease is free once its time is up, or its holder is known to have ended: `$2` is this process's own last epoch,
/// and at its first look null, for the process that had this home before. An epoch comes from the clock, so that a
/// database that was rolled back gives none twice.
const TAKE: &str = "
    UPDATE server_lease SET holder = $1, expires_at = clock_timestamp() + make_interval(secs => $3),
        epoch = greatest(epoch + 1, (extract(epoch FROM clock_timestamp()) * 1000000)::bigint)
    WHERE expires_at <= clock_timestamp() OR holder = $1 AND epoch = coalesce($2, epoch)
    RETURNING epoch, mission_key";

/// A write of an earlier term can no longer commit, but one whose server is frozen still holds its rows.
const END_WRITERS: &str = "
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE EXISTS (SELECT FROM server_lease WHERE epoch = $1)
        AND datname = current_database() AND usename = current_user AND pid <> pg_backend_pid()
        AND application_name = current_setting('application_name')
        AND pid IN (SELECT pid FROM pg_locks JOIN pg_class ON pg_class.oid = relation
            WHERE mode = 'RowExclusiveLock' AND relnamespace = to_regnamespace(quote_ident(current_schema())))";

/// One process's claim to be the active server.
pub struct ServerLease {
    connector: Connector,
    home: Home,
    entry: HomeEntry,
    term: Duration,
    client: Option<Arc<Client>>,
    last_epoch: Option<i64>,
    held: Option<Renewing>,
}

/// What the lease's holder opens its term with.
pub struct Tenure {
    pub connector: Connector,
    pub fence: Fence,
    /// Signs missions' tokens on every server.
    pub mission_key: Vec<u8>,
    pub homes: Homes,
}

struct Renewing {
    fence: Fence,
    _task: AbortOnDropHandle<()>,
}

impl Drop for Renewing {
    fn drop(&mut self) {
        self.fence.end("it is stopping");
    }
}

impl ServerLease {
    pub fn new(connector: Connector, home: &Home, term: Duration) -> anyhow::Result<Self> {
        let entry = HomeEntry::of(home).context("cannot write the home's tokens")?;
        Ok(Self { connector, home: home.clone(), entry, term, client: None, last_epoch: None, held: None })
    }

    /// Takes the lease if it is free, and renews it until its fence ends. An earlier term must be over.
    pub async fn take(&mut self) -> anyhow::Result<Option<Tenure>> {
        // It is put back only if it works.
        let client = match self.client.take() {
            Some(client) => client,
            None => Arc::new(self.connect().await?),
        };
        let until = Deadline::after(self.term.mul_f64(SURE_PART));
        let taken = in_time(self.write_row(&client)).await?;
        self.client = Some(client.clone());
        self.last_epoch = taken.as_ref().map(|(epoch, _)| *epoch).or(self.last_epoch).or(Some(0));
        let Some((epoch, mission_key)) = taken else { return Ok(None) };
        let fence = Fence::new(epoch, Some(until));
        let task = tokio::spawn(renew(client.clone(), fence.clone(), self.term, until));
        self.held = Some(Renewing { fence: fence.clone(), _task: AbortOnDropHandle::new(task) });
        let homes = Homes { client, fence: fence.clone() };
        Ok(Some(Tenure { connector: self.connector.clone(), fence, mission_key, homes }))
    }

    /// The codes of the active server's canvases. Nothing while it has not made the tables, or without an answer.
    pub async fn canvases(&self) -> Option<Vec<String>> {
        let rows =
            timeout(ANSWER_TIME, self.client.as_ref()?.query("SELECT code FROM canvases", &[])).await.ok()?.ok()?;
        rows.iter().map(|row| row.try_get(0).ok()).collect()
    }

    /// Ends the term, and lets another take over at once. If the database does not hear of it, the lease runs out.
    pub async fn release(&mut self) {
        let epoch = self.held.take().map(|held| held.fence.epoch());
        let Some((client, epoch)) = self.client.take().zip(epoch) else { return };
        let release = "UPDATE server_lease SET expires_at = '-infinity' WHERE epoch = $1";
        let _ = timeout(RELEASE_TIME, client.execute(release, &[&epoch])).await;
    }

    async fn connect(&self) -> anyhow::Result<Client> {
        let client = self.connector.connect().await?;
        in_time(async {
            check_schema(&client).await?;
            client.batch_execute(PREPARE).await?;
            homes::enter(&client, &self.entry).await
        })
        .await?;
        Ok(client)
    }

    async fn write_row(&self, client: &Client) -> anyhow::Result<Option<(i64, Vec<u8>)>> {
        match client.query_opt(TAKE, &[&self.entry.holder(), &self.last_epoch, &self.term.as_secs_f64()]).await? {
            Some(row) => {
                let epoch: i64 = row.try_get(0)?;
                // Where the role may not do that, the database ends them after ten seconds.
                let _ = client.execute(END_WRITERS, &[&epoch]).await;
                Ok(Some((epoch, row.try_get(1)?)))
            }
            None => drop_stale_snapshots(client, &self.home).await.map(|()| None),
        }
    }
}

async fn in_time<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    timeout(ANSWER_TIME, work).await.context("the database does not answer")?
}

/// A lost connection ends the term, since the next one might lead to a replica that lacks the last commits.
async fn renew(client: Arc<Client>, fence: Fence, term: Duration, mut until: Deadline) {
    let renew = "UPDATE server_lease SET expires_at = clock_timestamp() + make_interval(secs => $2)
        WHERE epoch = $1 AND expires_at > clock_timestamp()";
    let (epoch, seconds) = (fence.epoch(), term.as_secs_f64());
    let why = loop {
        sleep((term / RENEWALS_IN_TERM).min(until.left())).await;
        if fence.check().is_err() {
            return;
        }
        let next = Deadline::after(term.mul_f64(SURE_PART));
        match timeout(until.left(), client.execute(renew, &[&epoch, &seconds])).await {
            Ok(Ok(0)) => break "its lease ran out",
            Ok(Ok(_)) => until = next,
            Ok(Err(_)) => break "it lost its database",
            Err(_) => break "its database did not answer in time",
        }
        fence.extend(until);
    };
    fence.end(why);
}
