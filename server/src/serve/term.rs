//! One term as the active server: from opening the store to closing it. Nothing of it outlives that.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use local::{Config, Home};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::ServeOptions;
use crate::App;
use crate::access::{Addresses, Credentials};
use crate::app::{OwnWorkers, Services};
use crate::engine::{Engine, LeaseTiming};
use crate::git_cache::GitCaches;
use crate::rooms::Rooms;
use crate::store::Store;
use crate::store::postgres::Tenure;
use crate::transfer::whereabouts;

/// How long requests in flight get to finish.
pub(super) const GRACE: Duration = Duration::from_secs(3);
/// How long workers take to find the server that has taken over.
const WORKERS_RETURN: Duration = Duration::from_secs(5);

/// What is the same in each term.
pub(super) struct Premises {
    pub home: Home,
    pub config: Config,
    pub address: SocketAddr,
    pub options: ServeOptions,
}

impl Premises {
    /// What a term would refuse to begin with shows now, and not when this server is needed.
    pub fn check_as_standby(&self, codes: &[String]) -> anyhow::Result<()> {
        let Self { home, config, .. } = self;
        let Some(address) = &config.database else { return Ok(()) };
        if codes.is_empty() {
            whereabouts::may_begin_empty(home, address)?;
        }
        if let Some(oidc) = &config.oidc {
            let exists = |code: &str| codes.iter().any(|known| known.eq_ignore_ascii_case(code.trim()));
            crate::accounts::check_canvases(oidc, exists)?;
        }
        Ok(whereabouts::remember(home, Some(address))?)
    }
}

pub(super) struct ActiveTerm {
    pub app: App,
    pub rooms: Arc<Rooms>,
}

impl ActiveTerm {
    /// Without a tenure, on the home's SQLite.
    pub async fn begin(premises: Arc<Premises>, tenure: Option<Tenure>) -> anyhow::Result<Self> {
        let opening =
            tokio::task::spawn_blocking(move || open(&premises, tenure).map(|app| Self { app, rooms: Rooms::new() }));
        let term = opening.await.context("cannot open the database")??;
        let Self { app, rooms } = &term;

        crate::transfer::backup::finish_restore(app).await.context("cannot finish restoring the backup")?;
        crate::grants::end_replaced_tokens(app).await.context("cannot end what came of a replaced token")?;
        rooms.people.start(app).await?;
        rooms.attend(app);
        app.spawn(stop_without_database(app.clone()));
        rooms.resume_sharing(app);
        Ok(term)
    }

    pub async fn end(self) {
        self.app.stopping.cancel();
        self.app.tasks.close();
        let _ = tokio::time::timeout(GRACE, self.app.tasks.wait()).await;
        self.app.engine.stop().await;
    }
}

impl Drop for ActiveTerm {
    fn drop(&mut self) {
        self.app.stopping.cancel();
    }
}

async fn stop_without_database(app: App) {
    app.store.lost().await;
    app.stopping.cancel();
}

fn open(premises: &Premises, tenure: Option<Tenure>) -> anyhow::Result<App> {
    let (home, config) = (premises.home.clone(), premises.config.clone());
    let ServeOptions { clock, program, bring_worker, start_worker, .. } = premises.options.clone();
    let addresses = Addresses::new(premises.address, config.public_url.as_deref())?;
    crate::transfer::backup::discard_drafts(&home);
    let store = match &tenure {
        Some(tenure) => Store::open_postgres(&home, &tenure.connector, tenure.fence.clone())?,
        None => {
            whereabouts::may_use_sqlite(&home)?;
            Store::open(&home)?
        }
    };
    if let Some(address) = &config.database {
        if store.canvases()?.is_empty() {
            whereabouts::may_begin_empty(&home, address)?;
        }
        whereabouts::remember(&home, Some(address))?;
    }
    let credentials = Credentials::load(&home, &config, &store, tenure)?;
    let default_term = Duration::from_secs(config.lease_seconds.into());
    let engine = Engine::start(store.clone(), LeaseTiming { default_term, clock })?;
    let takes_over = config.database.is_some() && !engine.canvases().is_empty();
    let stopping = CancellationToken::new();
    let reactors = crate::app::reactors::start(stopping.clone())?;
    Ok(App(Arc::new(Services {
        git_caches: GitCaches::of(&home, &store),
        home,
        config,
        store,
        engine,
        credentials,
        addresses,
        stopping,
        program,
        own_workers: OwnWorkers::new(bring_worker, start_worker),
        reactors,
        workers_back_at: takes_over.then(|| Instant::now() + WORKERS_RETURN),
        tasks: Default::default(),
        attended: Default::default(),
        limits: Default::default(),
        remotes: Default::default(),
        creating: Default::default(),
        naming: Default::default(),
        code_ended: Default::default(),
    })))
}
