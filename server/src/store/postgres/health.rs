//! A look at a database from outside any server. It changes nothing, and needs no lease.

use std::time::Duration;

use anyhow::{Context, anyhow};
use tokio_postgres::Client;

use super::papers::paper_bytes_query;
use super::session::words;
use super::{Connector, check_schema};
use crate::store::copies::Contents;

const ANSWER_TIME: Duration = Duration::from_secs(20);

#[derive(Debug, Clone)]
pub struct PostgresHealth {
    pub version: String,
    /// The protocol's version, if the connection is encrypted.
    pub tls: Option<String>,
    pub is_on_this_computer: bool,
    pub bytes: u64,
    pub contents: Contents,
    /// The settings that are off, without which a crash loses what was acknowledged.
    pub unsafe_settings: Vec<String>,
    /// It has standbys, and a commit waits for none of them.
    pub has_lagging_standbys: bool,
}

/// An error that is [`Unusable`](super::Unusable) is of a database that answered.
pub async fn examine(connector: &Connector) -> anyhow::Result<PostgresHealth> {
    let client = connector.connect().await?;
    let look = async {
        let has_tables = check_schema(&client).await? > 0;
        ask(&client, connector, has_tables).await.map_err(|error| anyhow!(words(&error)))
    };
    tokio::time::timeout(ANSWER_TIME, look).await.context("the database stopped answering")?
}

async fn ask(
    client: &Client,
    connector: &Connector,
    has_tables: bool,
) -> Result<PostgresHealth, tokio_postgres::Error> {
    // `synchronous_commit` is not among them, since each of Tandem's connections sets its own.
    let select = "SELECT split_part(current_setting('server_version'), ' ', 1),
        (SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()),
        pg_database_size(current_database()),
        ARRAY(SELECT name FROM unnest('{fsync, full_page_writes}'::text[]) AS name WHERE current_setting(name) = 'off'),
        current_setting('synchronous_standby_names') = '' AND EXISTS (SELECT FROM pg_stat_replication)";
    let row = client.query_one(select, &[]).await?;
    let (mut canvases, mut events, mut log_bytes) = (0, 0, 0_i64);
    if has_tables {
        let count = format!("SELECT count(*), coalesce(sum(seq), 0)::bigint, ({}) FROM canvases", paper_bytes_query());
        let counted = client.query_one(&count, &[]).await?;
        (canvases, events, log_bytes) = (counted.try_get(0)?, counted.try_get(1)?, counted.try_get(2)?);
    }
    Ok(PostgresHealth {
        version: row.try_get(0)?,
        tls: row.try_get(1)?,
        is_on_this_computer: connector.is_on_this_computer(),
        bytes: row.try_get::<_, i64>(2)? as u64,
        contents: Contents { canvases, events, log_bytes: log_bytes as u64, is_copy: false },
        unsafe_settings: row.try_get(3)?,
        has_lagging_standbys: row.try_get(4)?,
    })
}
