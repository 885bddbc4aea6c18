use std::ops::Deref;
use std::sync::Arc;

use local::{Config, Home};
use shared::api::{CommandRequest, NewCanvas};
use shared::{Actor, Command, Observation, limits};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::access::{Addresses, Caller, Credentials};
use crate::engine::{Answered, CanvasHandle, Engine, Order};
use crate::parts::Parts;
use crate::store::Store;
use crate::{ApiResult, modules};

const CANVASES_MAX: usize = 1_000;

/// The running server, as handlers and reactors see it. Cloning is cheap.
#[derive(Clone)]
pub struct App(pub(crate) Arc<Services>);

pub struct Services {
    pub home: Home,
    pub config: Config,
    pub store: Store,
    pub engine: Engine,
    pub credentials: Credentials,
    pub addresses: Addresses,
    /// Cancelled when the server begins to stop. Whatever waits must also wait for this.
    pub stopping: CancellationToken,
    pub(crate) program: Option<std::path::PathBuf>,
    pub(crate) bring_worker: Option<crate::git::BringWorker>,
    pub(crate) start_worker: Option<crate::missions::StartWorker>,
    pub(crate) tasks: TaskTracker,
    pub(crate) reactors: tokio::runtime::Handle,
    pub(crate) parts: Parts,
}

impl Deref for App {
    type Target = Services;

    fn deref(&self) -> &Services {
        &self.0
    }
}

/// Held while a canvas is found or made, so that a repository never gets two.
#[derive(Default)]
struct Creating(tokio::sync::Mutex<()>);

impl App {
    /// A module's own state, shared by the whole server.
    pub fn part<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.parts.get()
    }

    /// Runs a reactor until it ends or the server stops.
    pub fn spawn(&self, reactor: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(reactor));
    }

    /// Decides a command that a caller sent, after the modules have had their look at it.
    pub async fn submit(&self, canvas: &CanvasHandle, caller: &Caller, sent: CommandRequest) -> ApiResult<Answered> {
        let CommandRequest { mut command, request, agent } = sent;
        let actor = caller.acting_as(&canvas.state(), agent)?;
        let _turn = crate::access::take_turn(canvas, &actor, &command)?;
        let wants_worker = matches!(&command, Command::NewJob(job) if job.start_worker);
        // A retry gets its first answer, whatever the modules would make of it by now.
        if let Err(refusal) = modules::before_command(self, canvas, &actor, &mut command).await {
            return canvas.first_answer(&self.store, &actor, request.as_deref()).await?.unwrap_or(Err(refusal));
        }
        let answered = canvas.order_here(Order { request, ..Order::new(actor, command) }).await?;
        if wants_worker {
            crate::missions::start_for_job(self, canvas, caller);
        }
        Ok(answered)
    }

    /// The canvas of a repository, which is made if there is none. Without a repository it is always a new one.
    pub async fn find_or_create_canvas(&self, actor: Actor, new: NewCanvas) -> ApiResult<CanvasHandle> {
        let app = self.clone();
        // A task of its own, so that a caller who hangs up never leaves a canvas without its reactors.
        tokio::spawn(async move {
            let creating = app.part::<Creating>();
            let _creating = creating.0.lock().await;
            if let Some(found) = new.repository.as_deref().and_then(|path| app.engine.bound_to(path)) {
                return Ok(found);
            }
            limits::few("canvases", app.engine.canvases().len() + 1, CANVASES_MAX)?;
            let folder = new.repository.as_deref().and_then(|path| std::path::Path::new(path).file_name()?.to_str());
            let name = new.name.as_deref().or(folder).unwrap_or("Untitled").into();
            let created = Observation::Created { name, repository: new.repository, sample: new.sample };
            let canvas = app.engine.create(Order::new(actor, Command::Observe(created))).await?;
            modules::start_reactors(&app, &canvas);
            Ok(canvas)
        })
        .await?
    }

    /// Takes in a canvas whose record was just written to the store. It blocks.
    pub fn adopt_canvas(&self, code: &str) -> ApiResult<CanvasHandle> {
        self.engine.load(code).inspect(|canvas| modules::start_reactors(self, canvas))
    }
}
