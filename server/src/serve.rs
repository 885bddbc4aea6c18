//! Starting and stopping, and on a shared database standing by in between.

mod term;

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
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

use self::term::{ActiveTerm, GRACE, Premises};
use crate::App;
use crate::access::Addresses;
use crate::app::{BringWorker, StartWorker};
use crate::engine::LeaseClock;
use crate::http::{Reception, Standby, bind};
use crate::rooms::Rooms;
use crate::store::Fence;
use crate::store::postgres::{self, Connector, ServerLease};

/// How often a standby asks whether the lease is free.
const LOOK_EVERY: Duration = Duration::from_millis(250);
/// After a term that could not begin, so that another server gets its turn.
const YIELD_FOR: Duration = Duration::from_secs(2);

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

/// A home's server from its start to its stop: on SQLite one term, and on PostgreSQL as many as it wins the lease for.
pub struct Serving {
    pub info: ServerInfo,
    premises: Arc<Premises>,
    reception: Reception,
    lease: Option<ServerLease>,
    term: Option<ActiveTerm>,
    /// It has found nothing that would keep it from taking over.
    is_fit: bool,
    /// What the log last said of why it stands by.
    told: String,
    port_open: Option<DropGuard>,
    connections: TaskTracker,
    _lock: File,
}

/// A server for one term, which accepts requests.
pub struct Server {
    pub app: App,
    pub rooms: Arc<Rooms>,
    pub info: ServerInfo,
    serving: Serving,
}

/// Why a server did not become active, when no other is in its way.
struct Hindrance {
    error: anyhow::Error,
    /// Waiting will not help.
    lasts: bool,
}

/// Serves until SIGTERM, Ctrl-C, `POST /shutdown` or the loss of its SQLite file. `started` is called once it is active or stands by.
pub async fn serve(home: Home, options: ServeOptions, started: impl FnOnce(&Serving)) -> Result<(), StartError> {
    let interrupted = interrupted().context("cannot listen for signals")?;
    let serving = Serving::start(home, options).await?;
    started(&serving);
    serving.run(interrupted).await
}

impl Server {
    /// Waits for as long as another server is active.
    pub async fn start(home: Home, options: ServeOptions) -> Result<Self, StartError> {
        let mut serving = Serving::start(home, options).await?;
        loop {
            if let Some(ActiveTerm { app, rooms }) = &serving.term {
                return Ok(Self { app: app.clone(), rooms: rooms.clone(), info: serving.info.clone(), serving });
            }
            serving.stand_by().await;
        }
    }

    /// Lets requests finish, commits what is queued and frees the home.
    pub async fn stop(self) {
        self.serving.stop().await;
    }
}

impl Serving {
    /// A database that is away is waited for later. One that refuses this server is an error.
    pub async fn start(home: Home, options: ServeOptions) -> Result<Self, StartError> {
        let unusable = || format!("cannot use {}; set TANDEM_HOME to a folder of yours", home.path().display());
        home.create().with_context(unusable)?;
        let lock = home.try_lock().with_context(unusable)?.ok_or(StartError::AlreadyRunning)?;
        crate::transfer::backup::discard_drafts(&home);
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
        let addresses = Addresses::new(address, config.public_url.as_deref()).map_err(anyhow::Error::new)?;
        let term = Duration::from_secs(config.takeover_seconds.into());
        let lease = config.database.as_ref().map(|it| ServerLease::new(Connector::new(it.expose())?, &home, term));
        let lease = lease.transpose()?;

        let reception = Reception::new(&home, addresses.public_url());
        let (closed, connections) = (CancellationToken::new(), TaskTracker::new());
        let mut listening = Some(reception.clone().listen(listener, config.connections, closed.clone()));
        // On SQLite an early caller waits for its answer, since no other server could give one.
        if let Some(listening) = listening.take_if(|_| lease.is_some()) {
            connections.spawn(listening);
        }
        let mut serving = Self {
            info: addresses.server_info(),
            premises: Arc::new(Premises { home, config, address, options }),
            reception,
            lease,
            term: None,
            is_fit: false,
            told: String::new(),
            port_open: Some(closed.drop_guard()),
            connections,
            _lock: lock,
        };
        let announced = match serving.try_to_take_over().await {
            Err(Hindrance { error, lasts: true }) => Err(error),
            outcome => {
                serving.tell(outcome.err());
                serving.premises.home.announce_server(&serving.info).context("cannot write server.json")
            }
        };
        if let Err(error) = announced {
            serving.stop().await;
            return Err(error.into());
        }
        if let Some(listening) = listening {
            serving.connections.spawn(listening);
        }
        Ok(serving)
    }

    /// Nothing while it stands by.
    pub fn app(&self) -> Option<&App> {
        self.term.as_ref().map(|term| &term.app)
    }

    /// Takes its turns at being active until `interrupted` ends or it is told to stop.
    pub async fn run(mut self, interrupted: impl Future<Output = ()>) -> Result<(), StartError> {
        let reception = self.reception.clone();
        tokio::select! {
            () = interrupted => {}
            () = reception.dismissed() => {}
            () = self.take_turns() => {}
        }
        let store = self.app().map(|app| app.store.clone());
        self.stop().await;
        store.and_then(|store| store.loss()).map_or(Ok(()), |why| Err(anyhow::Error::msg(why).into()))
    }

    async fn take_turns(&mut self) {
        loop {
            let Some(app) = self.app().cloned() else {
                self.stand_by().await;
                continue;
            };
            tokio::select! {
                biased;
                () = app.stopping.cancelled() => return,
                () = app.store.fence().ended() => {}
            }
            tracing::warn!(
                "this server is no longer active, since {}",
                app.store.fence().why_ended().unwrap_or_default()
            );
            self.reception.stand_by(Standby::Deposed);
            self.told.clear();
            self.end_term().await;
        }
    }

    /// One wait, and one try for the lease.
    async fn stand_by(&mut self) {
        tokio::time::sleep(LOOK_EVERY).await;
        let hindrance = self.try_to_take_over().await.err();
        let yields = hindrance.as_ref().is_some_and(|hindrance| hindrance.lasts);
        self.tell(hindrance);
        if yields {
            tokio::time::sleep(YIELD_FOR).await;
        }
    }

    async fn try_to_take_over(&mut self) -> Result<(), Hindrance> {
        let tenure = match &mut self.lease {
            None => None,
            Some(lease) => match lease.take().await {
                Ok(None) if self.is_fit => return Ok(()),
                Ok(None) => {
                    let Some(codes) = lease.canvases().await else { return Ok(()) };
                    let checked = self.premises.check_as_standby(&codes);
                    self.is_fit = checked.is_ok();
                    return checked.map_err(|error| Hindrance { error, lasts: true });
                }
                Ok(tenure) => tenure,
                Err(error) => return Err(Hindrance { lasts: postgres::lasts(&error), error }),
            },
        };
        self.reception.stand_by(Standby::TakingOver);
        let fence = tenure.as_ref().map(|tenure| tenure.fence.clone());
        match ActiveTerm::begin(self.premises.clone(), tenure).await {
            Ok(term) => {
                self.reception.admit_to(&term.app, term.rooms.router(&term.app));
                self.term = Some(term);
                Ok(())
            }
            Err(error) => {
                let is_away = |fence: Fence| fence.check().is_err() || postgres::is_away(&error);
                let lasts = !fence.is_some_and(is_away);
                self.end_term().await;
                Err(Hindrance { error, lasts })
            }
        }
    }

    /// Tells callers how things stand, and the log whenever that changes.
    fn tell(&mut self, hindrance: Option<Hindrance>) {
        let words = match &hindrance {
            Some(Hindrance { error, lasts }) => {
                self.reception.stand_by(if *lasts { Standby::Unfit } else { Standby::WithoutDatabase });
                format!("this server stands by, and tries again: {error:#}")
            }
            None if self.term.is_some() => "this server is the active one".to_owned(),
            None => {
                self.reception.stand_by(Standby::ForAnother);
                "this server stands by, since another is active".to_owned()
            }
        };
        if self.lease.is_some() && words != self.told {
            match hindrance {
                Some(_) => tracing::warn!("{words}"),
                None => tracing::info!("{words}"),
            }
            self.told = words;
        }
    }

    async fn end_term(&mut self) {
        if let Some(term) = self.term.take() {
            term.end().await;
        }
        if let Some(lease) = &mut self.lease {
            lease.release().await;
        }
    }

    async fn stop(mut self) {
        if let Some(app) = self.app() {
            app.stopping.cancel();
        }
        self.port_open = None;
        self.connections.close();
        let _ = tokio::time::timeout(GRACE, self.connections.wait()).await;
        self.end_term().await;
        // If the home was deleted, another server may have made it anew.
        let home = &self.premises.home;
        if home.server_info().is_some_and(|named| named.pid == self.info.pid) {
            home.forget_server();
        }
    }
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
