//! What every room is given. It knows none of them.

pub(crate) mod reactors;

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::future::BoxFuture;
use local::{Config, Home, RemoteAddress};
use shared::api::NewCanvas;
use shared::{Actor, Command, Observation, Subject, limits};
use tokio::runtime::Handle;
use tokio::sync::{Mutex, Notify, Semaphore, watch};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::ApiResult;
use crate::access::{Addresses, Credentials, Failures, LinkRate};
use crate::engine::{CanvasHandle, Engine, Order};
use crate::git_cache::GitCaches;
use crate::remotes::{RemoteClone, Remotes};
use crate::store::Store;

const CANVASES_MAX: usize = 1_000;
const LARGE_BODIES_MAX: usize = 4;
/// Far fewer than the runtime has, since a handler on one of those threads may wait for another.
const BLOCKING_HANDLERS_MAX: usize = 64;

/// Runs a worker until it has prepared a goal's delivery or checked a task, given the home, the canvas's code and the
/// folder to run in. Dropping the future ends that worker.
pub type BringWorker = fn(&Home, &str, &Path, Subject) -> BoxFuture<'static, anyhow::Result<()>>;

/// Makes sure that the home's background worker runs.
pub type StartWorker = fn(Home) -> BoxFuture<'static, anyhow::Result<()>>;

/// The server's ways to run a worker itself. [`App`] hands them out, for a canvas whose code may run here.
pub(crate) struct OwnWorkers {
    bring: Option<BringWorker>,
    start: Option<StartWorker>,
}

impl OwnWorkers {
    pub fn new(bring: Option<BringWorker>, start: Option<StartWorker>) -> Self {
        Self { bring, start }
    }
}

/// The running server, as handlers and reactors see it. Cloning is cheap.
#[derive(Clone)]
pub struct App(pub(crate) Arc<Services>);

pub struct Services {
    pub home: Home,
    pub config: Config,
    pub store: Store,
    /// Only where the store holds the commits.
    pub(crate) git_caches: Option<GitCaches>,
    pub engine: Engine,
    pub credentials: Credentials,
    pub addresses: Addresses,
    /// Cancelled when the server begins to stop. Whatever waits must also wait for this.
    pub stopping: CancellationToken,
    pub(crate) program: Option<PathBuf>,
    pub(crate) own_workers: OwnWorkers,
    /// After a takeover, when the workers of the server before have had time to find this one.
    pub(crate) workers_back_at: Option<Instant>,
    pub(crate) tasks: TaskTracker,
    pub(crate) reactors: Handle,
    /// How many of the engine's canvases have their reactors.
    pub(crate) attended: watch::Sender<usize>,
    pub(crate) limits: Limits,
    pub(crate) remotes: Remotes,
    /// Held while a canvas is found or made, so that a repository never gets two.
    pub(crate) creating: Mutex<()>,
    /// Held from choosing a name until its credential is known.
    pub(crate) naming: Mutex<()>,
    /// Wakes whoever waits for a code's fate.
    pub(crate) code_ended: Notify,
}

/// What all callers share, on whichever address they arrive.
pub(crate) struct Limits {
    pub failures: Failures,
    pub links: LinkRate,
    pub large_bodies: Semaphore,
    pub blocking_handlers: Arc<Semaphore>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            failures: Failures::default(),
            links: LinkRate::default(),
            large_bodies: Semaphore::new(LARGE_BODIES_MAX),
            blocking_handlers: Arc::new(Semaphore::new(BLOCKING_HANDLERS_MAX)),
        }
    }
}

impl Deref for App {
    type Target = Services;

    fn deref(&self) -> &Services {
        &self.0
    }
}

impl App {
    /// Runs a reactor until it ends or the server stops. It takes no step once another server may be active.
    pub fn spawn(&self, reactor: impl Future<Output = ()> + Send + 'static) {
        let (fence, reactor) = (self.store.fence().clone(), Box::pin(reactor));
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(async move { fence.within(reactor).await }));
    }

    pub(crate) fn bring_worker(&self, canvas: &CanvasHandle) -> Option<BringWorker> {
        self.own_workers.bring.filter(|_| self.may_run_code_of(canvas))
    }

    pub(crate) fn start_worker(&self, canvas: &CanvasHandle) -> Option<StartWorker> {
        self.own_workers.start.filter(|_| self.may_run_code_of(canvas))
    }

    /// A shared host runs no code of a project that has no checkout there, since it holds every project's credentials.
    fn may_run_code_of(&self, canvas: &CanvasHandle) -> bool {
        self.config.database.is_none() || canvas.peek().remote.is_none()
    }

    /// Ends once a worker that is not connected can be taken to be gone.
    pub(crate) async fn workers_are_back(&self) {
        if let Some(at) = self.workers_back_at {
            sleep_until(at).await;
        }
    }

    pub(crate) fn clone_of(&self, remote: RemoteAddress) -> Arc<RemoteClone> {
        self.remotes.clone_of(remote, &self.home, &self.stopping)
    }

    /// The canvas of a checkout or a remote, which is made if there is none. With neither it is always a new one.
    pub async fn find_or_create_canvas(&self, actor: Actor, new: NewCanvas) -> ApiResult<CanvasHandle> {
        let app = self.clone();
        // A task of its own, so that a caller who hangs up never leaves a canvas half made.
        tokio::spawn(async move {
            let _creating = app.creating.lock().await;
            let remote = new.remote.as_deref().map(RemoteAddress::parse).transpose()?;
            let found = new.repository.as_deref().and_then(|path| app.engine.bound_to(path));
            if let Some(found) = found.or_else(|| app.engine.bound_to_remote(remote.as_ref()?)) {
                return Ok(found);
            }
            limits::few("canvases", app.engine.canvases().len() + 1, CANVASES_MAX)?;
            let folder = new.repository.as_deref().and_then(|path| Path::new(path).file_name()?.to_str());
            let name = new
                .name
                .as_deref()
                .or(folder)
                .or(remote.as_ref().map(RemoteAddress::name))
                .unwrap_or("Untitled")
                .into();
            let remote = remote.map(|remote| remote.to_string());
            let created = Observation::Created { name, repository: new.repository, remote, sample: new.sample };
            let canvas = app.engine.create(Order::new(actor, Command::Observe(created))).await?;
            app.all_attended().await;
            Ok(canvas)
        })
        .await?
    }

    /// Takes in a canvas whose record was just written to the store. It blocks.
    pub fn adopt_canvas(&self, code: &str) -> ApiResult<CanvasHandle> {
        self.engine.load(code).inspect(|_| Handle::current().block_on(self.all_attended()))
    }

    async fn all_attended(&self) {
        let (count, mut attended) = (self.engine.canvases().len(), self.attended.subscribe());
        self.stopping.run_until_cancelled(attended.wait_for(|attended| *attended >= count)).await;
    }
}
