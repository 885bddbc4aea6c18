//! Makes a backup the database of a home whose server is stopped. The first start on it then finishes the restore.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use local::config::PostgresAddress;
use local::{Config, Home, HomeToken};

use super::whereabouts;
use crate::hosting::Bare;
use crate::store::copies::{self, Contents};
use crate::store::postgres::{self, Connector, Restoration, ServerLease};

/// A backup that has been checked and copied next to where it will go.
pub struct Staged {
    folder: tempfile::TempDir,
    pub contents: Contents,
}

/// Whether a restore would replace work, or what may be.
pub async fn has_work(home: &Home, config: &Config) -> anyhow::Result<bool> {
    let Some(address) = &config.database else {
        return Ok(home.database().exists() && copies::inspect(&home.database()).ok().is_none_or(|it| it.has_work()));
    };
    Ok(postgres::examine(&Connector::new(address.expose())?).await?.contents.has_work())
}

impl Staged {
    pub fn new(home: &Home, backup: &Path) -> anyhow::Result<Self> {
        home.create()?;
        let folder = tempfile::Builder::new().prefix("backup-").tempdir_in(home.path())?;
        let contents = copies::stage(backup, &Home::at(folder.path()).database())?;
        Ok(Self { folder, contents })
    }

    /// Says where the database that was there is kept. `may_replace` is a person's yes to replacing work.
    pub async fn install(self, home: &Home, config: &Config, may_replace: bool) -> anyhow::Result<Option<PathBuf>> {
        let lock = home.try_lock()?;
        ensure!(lock.is_some(), "an agent or a worker started the server again. End them, and run this again");
        // Once the home has used PostgreSQL, its own file no longer knows whose access has ended.
        let witness = Some(home.database()).filter(|_| !home.postgres_note().exists());
        let mut names = (local::now().0 / 1000..).map(|time| home.join(format!("tandem.db.replaced-{time}")));
        let kept = names.find(|name| !name.exists()).unwrap_or_default();
        let restoration = Restoration { staged: Home::at(self.folder.path()), witness, kept, may_replace };
        let kept = restoration.kept.clone();
        match &config.database {
            Some(address) => self.fill_postgres(home, config, address, restoration).await?,
            None => replace_file(home, &restoration)?,
        }
        whereabouts::remember(home, config.database.as_ref())?;
        Ok(kept.exists().then_some(kept))
    }

    async fn fill_postgres(
        &self,
        home: &Home,
        config: &Config,
        address: &PostgresAddress,
        restoration: Restoration,
    ) -> anyhow::Result<()> {
        if !self.contents.is_copy {
            self.add_repositories(home, &restoration.staged.database()).await?;
        }
        let (connector, kept) = (Connector::new(address.expose())?, restoration.kept.clone());
        let mut lease = ServerLease::new(connector.clone(), home, Duration::from_secs(config.takeover_seconds.into()))?;
        let restored = restoration.carry_out(&connector, &mut lease).await;
        lease.release().await;
        restored.with_context(|| format!("{address} was not restored"))?;
        if kept.exists() { Ok(()) } else { set_aside(home, &kept) }
    }

    /// A plain `tandem.db` leaves its commits in the home's repositories, where a server on PostgreSQL does not look.
    async fn add_repositories(&self, home: &Home, copy: &Path) -> anyhow::Result<()> {
        for code in copies::canvases(copy)? {
            let Some(bare) = Bare::on_disk(home, &code) else { continue };
            let parts = tempfile::tempdir_in(self.folder.path())?;
            bare.pack_up(parts.path()).await?;
            copies::add_files(copy, &code, &Bare::PARTS, parts.path())?;
        }
        Ok(())
    }
}

fn replace_file(home: &Home, Restoration { staged, witness, kept, .. }: &Restoration) -> anyhow::Result<()> {
    if !copies::settle_access(&staged.database(), witness.as_deref())? {
        // Or the first start would take it for a replaced one, and revoke the browsers that wait to be resumed.
        home.ensure_token(HomeToken::Owner)?;
    }
    set_aside(home, kept)?;
    fs::rename(staged.database(), home.database()).context("cannot put the backup in place")
}

fn set_aside(home: &Home, kept: &Path) -> anyhow::Result<()> {
    let (database, exists) = (home.database(), home.database().exists());
    // A log that stayed behind would be replayed into the wrong database.
    for ending in ["", "-wal", "-shm"] {
        let named = |path: &Path| PathBuf::from(format!("{}{ending}", path.display()));
        match exists {
            _ if !named(&database).exists() => {}
            true => fs::rename(named(&database), named(kept))?,
            false => fs::remove_file(named(&database))?,
        }
    }
    Ok(())
}
