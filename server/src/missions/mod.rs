//! The server's side of workers: who is connected, what each should do next, and what their missions leave behind.
//!
//! Starting and finishing a mission are commands like any other. All that is here stays off the record, except that an
//! answered request for evidence becomes a receipt.

mod assignment;
mod awake;
mod check_worker;
pub(crate) mod evidence;
mod git_context;
mod job_worker;
mod log;
mod messages;
mod other_work;
mod papers;
mod passes;
mod retention;
mod watch;

use std::sync::Arc;

use shared::api::fleet::WorkerView;
use shared::api::missions::{
    Assignment, EvidenceAnswer, Kept, LogLines, LogQuery, News, PAPER_BYTES, Paper, PassQuery, Relay, Watch,
};
use shared::{Canvas, Code, Lease, LeaseId, Refusal, Reply, Run};
use tokio::sync::Semaphore;
use tokio::sync::watch::Sender;

use self::evidence::Desk;
pub(crate) use self::job_worker::start_for_job;
use crate::App;
use crate::access::{Allow, Caller};
use crate::app::reactors::{keep_running, keep_running_in};
use crate::documents::Shelves;
use crate::engine::{CanvasHandle, PerCanvas};
use crate::hosting::GivenTags;
use crate::http::Route;

const WATCH_BYTES: usize = 128 << 10;
/// JSON can spell one byte with six.
const PAPER_JSON_BYTES: usize = 6 * PAPER_BYTES + 1024;

pub struct Missions {
    desks: PerCanvas<Desk>,
    /// Wakes the readers of a canvas's logs.
    appended: PerCanvas<Sender<()>>,
    /// For the workers that own agents' checks bring: many agents may complete at once.
    check_places: Semaphore,
    shelves: Arc<Shelves>,
    tags: Arc<GivenTags>,
}

impl Missions {
    pub fn new(shelves: Arc<Shelves>, tags: Arc<GivenTags>) -> Self {
        let check_places = Semaphore::new(check_worker::WORKERS_MAX);
        Self { desks: PerCanvas::default(), appended: PerCanvas::default(), check_places, shelves, tags }
    }

    pub fn start_reactors(self: &Arc<Self>, app: &App, canvas: &CanvasHandle) {
        app.spawn(awake::follow(canvas.clone()));
        keep_running(app, canvas, retention::prune);
        keep_running_in(self, app, canvas, check_worker::follow);
    }
}

pub fn routes() -> Vec<Route<Missions>> {
    let at = |rest: &str| format!("/canvases/{{canvas}}/missions/{{lease}}{rest}");
    vec![
        Route::get("/canvases/{canvas}/workers", Allow::Reader, "List the connected workers", watch::workers)
            .reply::<Vec<WorkerView>>(),
        Route::post("/canvases/{canvas}/workers/watch", Allow::Worker, "Wait for news, as a worker", watch::watch)
            .body::<Watch>()
            .body_bytes(WATCH_BYTES)
            .reply::<News>(),
        Route::get(&at(""), Allow::Worker, "Read a lease that you hold", assignment::lease).reply::<Lease>(),
        Route::get(&at("/assignment"), Allow::Worker, "Read all that your mission needs", assignment::read)
            .reply::<Assignment>(),
        Route::get(&at("/messages"), Allow::Worker, "Wait for messages to your mission", messages::wait)
            .reply::<Vec<Relay>>(),
        Route::get(&at("/pass"), Allow::Worker, "Find a run that your mission need not repeat", passes::find)
            .query::<PassQuery>()
            .reply::<Option<Run>>(),
        Route::post(&at("/evidence"), Allow::Worker, "Answer your mission's request for evidence", evidence::answer)
            .body::<EvidenceAnswer>()
            .reply::<Reply>(),
        Route::post(&at("/log"), Allow::Worker, "Add to your mission's log", log::append).body::<LogLines>(),
        Route::get(&at("/log"), Allow::Person, "Read a mission's log, or wait for more of it", log::read)
            .query::<LogQuery>()
            .reply::<LogLines>(),
        Route::post(&at("/input"), Allow::Worker, "Keep your mission's input", papers::keep_input)
            .body::<Paper>()
            .reply::<Kept>(),
        Route::get(&at("/input"), Allow::Person, "Read a mission's exact input", papers::input).reply::<Paper>(),
        Route::post(&at("/transcript"), Allow::Worker, "Keep your mission's transcript", papers::keep_transcript)
            .body::<Paper>()
            .body_bytes(PAPER_JSON_BYTES)
            .reply::<Kept>(),
        Route::get(&at("/transcript"), Allow::Person, "Read a mission's transcript", papers::transcript)
            .reply::<Paper>(),
    ]
}

/// An open lease of this caller's.
fn held(canvas: &Canvas, caller: &Caller, id: LeaseId) -> Result<Arc<Lease>, Refusal> {
    match canvas.leases.get(&id) {
        Some(lease) if lease.holder.credential == caller.actor.credential => Ok(lease.clone()),
        Some(_) => Err(Refusal::forbidden(format!("{id} is another credential's lease."))),
        None => {
            Err(Refusal::new(Code::LeaseLost, format!("The lease {id} has ended. Its mission changes nothing more.")))
        }
    }
}

/// A mission that was stopped still hands in its last lines and its transcript.
fn once_held(canvas: &Canvas, caller: &Caller, id: LeaseId) -> Result<(), Refusal> {
    held(canvas, caller, id).map(drop).or_else(|refusal| {
        let mission = canvas.past_mission(id).map(|(_, mission)| mission);
        mission.filter(|mission| mission.holder.credential == caller.actor.credential).map(drop).ok_or(refusal)
    })
}
