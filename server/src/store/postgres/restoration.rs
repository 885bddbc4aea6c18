//! Puts a backup in place of what a database holds: under the servers' lease, and in one transaction.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::ensure;
use local::Home;

use super::session::{Purpose, Session};
use super::{Connector, ServerLease, migrate};
use crate::store::events::EventRows;
use crate::store::sqlite::copies;
use crate::store::{Fence, restored_access};

const LOOK_EVERY: Duration = Duration::from_millis(200);
/// For the lease of a server that was killed to run out.
const LEASE_WAIT: Duration = Duration::from_secs(60);
/// A restore that freezes must not keep its locks for long.
const RESTORING: Purpose = Purpose {
    statement_time: Duration::from_secs(300),
    settings: "SET idle_in_transaction_session_timeout = '5min'",
    writes: true,
};

pub struct Restoration {
    /// A scratch home, whose database is a copy of the backup.
    pub staged: Home,
    /// An SQLite database that says who has access, if the one that is replaced has no work.
    pub witness: Option<PathBuf>,
    /// Where that one is written first, if it has.
    pub kept: PathBuf,
    pub may_replace: bool,
}

impl Restoration {
    /// The caller releases the lease.
    pub async fn carry_out(self, connector: &Connector, lease: &mut ServerLease) -> anyhow::Result<()> {
        let fence = take_unless_renewed(connector, lease).await?;
        migrate(&mut connector.connect().await?).await?;
        let connector = connector.clone();
        tokio::task::spawn_blocking(move || self.write(&Session::open(&connector, &fence, &RESTORING)?)).await?
    }

    fn write(&self, session: &Session) -> anyhow::Result<()> {
        let backup = copies::upgraded(&self.staged)?;
        let heads = session.canvases()?.iter().map(|canvas| session.head(canvas)).collect::<Result<Vec<_>, _>>()?;
        if heads.iter().any(|head| *head > 1) {
            ensure!(self.may_replace, "it is no longer empty");
            let draft = self.staged.join("replaced.db");
            session.transact(|session| session.copy_to(&draft))?;
            local::private_file().open(&draft)?.sync_all()?;
            std::fs::rename(draft, &self.kept)?;
            restored_access::settle(&backup, Some(session))?;
        } else {
            let witness = self.witness.as_deref().and_then(copies::open_whole);
            restored_access::settle(&backup, witness.as_ref().map(|db| db as _))?;
        }
        Ok(session.transact(|session| session.fill_from(&backup))?)
    }
}

async fn take_unless_renewed(connector: &Connector, lease: &mut ServerLease) -> anyhow::Result<Fence> {
    let (client, began, mut first_end) = (connector.connect().await?, Instant::now(), None::<String>);
    loop {
        if let Some(tenure) = lease.take().await? {
            return Ok(tenure.fence);
        }
        let row = client.query_one("SELECT expires_at::text FROM server_lease", &[]).await?;
        let end: String = row.try_get(0)?;
        let is_renewed = *first_end.get_or_insert_with(|| end.clone()) != end && end != "-infinity";
        ensure!(
            !is_renewed && began.elapsed() < LEASE_WAIT,
            "it is in use by another server. Stop every server on it, standbys too, and run this again"
        );
        tokio::time::sleep(LOOK_EVERY).await;
    }
}
