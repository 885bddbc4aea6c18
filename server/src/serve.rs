//! Starting and stopping.

use std::fs::File;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use local::{Config, Home};
use shared::api::ServerInfo;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::App;
use crate::access::{Addresses, Credentials};
use crate::app::{BringWorker, Services, StartWorker};
use crate::engine::{Engine, LeaseClock, LeaseTiming};
use crate::http::{accept, bind};
use crate::rooms::Rooms;
use crate::store::Store;

/// How long requests in flight get to finish.
const GRACE: Duration = Duration::from_secs(3);

/// Overrides of `config.toml`, and what only the program around the server can give it.
#[derive(Debug, Clone, Default)]
pub struct ServeOptions {
    pub host: Option<IpAddr>,
    /// 0 picks a free one.
    pub port: Option<u16>,
    /// Takes a free port if the chosen one is in use.
    pub any_port: bool,
    pub public_url: Option<String>,
    pub lease_seconds: Option<u32>,
    pub clock: LeaseClock,
    /// The `tandem` binary, for teammates to download.
    pub program: Option<PathBuf>,
    /// Without it, Merge waits for a worker to connect.
    pub bring_worker: Option<BringWorker>,
    /// Without it, so does a job from the board.
    pub start_worker: Option<StartWorker>,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("a server already runs for this home; `tandem status` shows it and `tandem stop` ends it")]
    AlreadyRunning,
    #[error("{0} is in use; choose another port with --port, or --port 0 for any")]
    PortTaken(SocketAddr),
    #[error(transparent)]
    Other(#[from] anyhow::Error),
}

/// A server that accepts requests.
pub struct Server {
    pub app: App,
    pub rooms: Arc<Rooms>,
    pub info: ServerInfo,
    _lock: File,
}

/// Serves until SIGTERM, Ctrl-C, `POST /shutdown` or the loss of its database. `started` is called once requests are accepted.
pub async fn serve(home: Home, options: ServeOptions, started: impl FnOnce(&Server)) -> Result<(), StartError> {
    let interrupted = interrupted().context("cannot listen for signals")?;
    let server = Server::start(home, options).await?;
    started(&server);
    server.app.stopping.run_until_cancelled(interrupted).await;
    let store = server.app.store.clone();
    server.stop().await;
    store.loss().map_or(Ok(()), |why| Err(anyhow::Error::msg(why).into()))
}

impl Server {
    pub async fn start(home: Home, options: ServeOptions) -> Result<Self, StartError> {
        let unusable = || format!("cannot use {}; set TANDEM_HOME to a folder of yours", home.path().display());
        home.create().with_context(unusable)?;
        let lock = home.try_lock().with_context(unusable)?.ok_or(StartError::AlreadyRunning)?;
        Config::write_template(&home).with_context(unusable)?;
        let stored = Config::load(&home)?;
        let config = Config {
            host: options.host.unwrap_or(stored.host),
            port: options.port.unwrap_or(stored.port),
            public_url: options.public_url.clone().or(stored.public_url),
            lease_seconds: options.lease_seconds.unwrap_or(stored.lease_seconds),
            ..stored
        };
        let listener = bind_own(SocketAddr::new(config.host, config.port), options.any_port)?;
        let address = listener.local_addr().context("cannot read the server's address")?;
        let opening = tokio::task::spawn_blocking(move || open(home, config, address, options));
        let app = opening.await.context("cannot open the database")??;

        crate::transfer::backup::finish_restore(&app).await.context("cannot finish restoring the backup")?;
        crate::grants::end_replaced_tokens(&app).await.context("cannot end what came of a replaced token")?;
        let rooms = Rooms::new();
        rooms.attend(&app);
        app.spawn(stop_without_database(app.clone()));
        accept(&app, rooms.router(&app), listener);
        rooms.resume_sharing(&app);
        let server = Self { info: app.addresses.server_info(), app, rooms, _lock: lock };
        if let Err(error) = server.app.home.announce_server(&server.info) {
            server.stop().await;
            return Err(anyhow::Error::new(error).context("cannot write server.json").into());
        }
        Ok(server)
    }

    /// Lets requests finish, commits what is queued and frees the home.
    pub async fn stop(self) {
        self.app.stopping.cancel();
        self.app.tasks.close();
        let _ = tokio::time::timeout(GRACE, self.app.tasks.wait()).await;
        self.app.engine.stop().await;
        // If the home was deleted, another server may have made it anew.
        if self.app.home.server_info().is_some_and(|named| named.pid == self.info.pid) {
            self.app.home.forget_server();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.app.stopping.cancel();
    }
}

async fn stop_without_database(app: App) {
    app.store.lost().await;
    app.stopping.cancel();
}

fn open(home: Home, config: Config, address: SocketAddr, options: ServeOptions) -> anyhow::Result<App> {
    let ServeOptions { clock, program, bring_worker, start_worker, .. } = options;
    let addresses = Addresses::new(address, config.public_url.as_deref())?;
    crate::transfer::backup::discard_drafts(&home);
    let store = Store::open(&home)?;
    let credentials = Credentials::load(&home, &config, &store)?;
    let default_term = Duration::from_secs(config.lease_seconds.into());
    let engine = Engine::start(store.clone(), LeaseTiming { default_term, clock })?;
    let stopping = CancellationToken::new();
    let reactors = crate::app::reactors::start(stopping.clone())?;
    Ok(App(Arc::new(Services {
        home,
        config,
        store,
        engine,
        credentials,
        addresses,
        stopping,
        program,
        bring_worker,
        start_worker,
        reactors,
        tasks: Default::default(),
        attended: Default::default(),
        limits: Default::default(),
        creating: Default::default(),
        naming: Default::default(),
        code_ended: Default::default(),
    })))
}

fn bind_own(address: SocketAddr, any_port: bool) -> Result<TcpListener, StartError> {
    match bind(address) {
        Err(error) if error.kind() == io::ErrorKind::AddrInUse && any_port => {
            bind_own(SocketAddr::new(address.ip(), 0), false)
        }
        Err(error) if error.kind() == io::ErrorKind::AddrInUse => Err(StartError::PortTaken(address)),
        bound => Ok(bound.with_context(|| format!("cannot listen on {address}"))?),
    }
}

#[cfg(unix)]
fn interrupted() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn interrupted() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
