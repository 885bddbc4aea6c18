//! Puts the rooms together: their state, their routes and their reactors.

mod share;
mod system;

use std::sync::Arc;

use axum::Router;

use crate::accounts::{self, People};
use crate::app::reactors::{self, keep_running, keep_running_in};
use crate::commands::{self, Commands};
use crate::delivery::{self, Deliveries};
use crate::documents::{self, Shelves};
use crate::engine::{self, CanvasHandle};
use crate::forge::{self, Holds};
use crate::hosting::{self, GivenTags};
use crate::http::{self, Route};
use crate::metrics::{self, ActiveSince};
use crate::missions::{self, Missions};
use crate::redaction::{self, Redactions};
use crate::search::{self, Indexes};
use crate::sync::{self, Boards};
use crate::tools::{self, Tools};
use crate::transfer::{self, Imports};
use crate::{App, canvases, diffs, notify, schedules, team};

/// What each room keeps in memory. None of it holds an [`App`], so all is freed when the server stops.
pub struct Rooms {
    shelves: Arc<Shelves>,
    indexes: Arc<Indexes>,
    tags: Arc<GivenTags>,
    holds: Arc<Holds>,
    deliveries: Arc<Deliveries>,
    missions: Arc<Missions>,
    commands: Arc<Commands>,
    pub boards: Arc<Boards>,
    redactions: Arc<Redactions>,
    tools: Arc<Tools>,
    imports: Arc<Imports>,
    active_since: Arc<ActiveSince>,
    pub(crate) people: Arc<People>,
    extra: share::Extra,
}

/// Every route. Access checks, the OpenAPI document and the access tests are all driven by this table.
pub fn routes() -> Vec<Route<Rooms>> {
    fn of<R: Send + Sync + 'static>(routes: Vec<Route<R>>, room: fn(&Rooms) -> Arc<R>) -> Vec<Route<Rooms>> {
        routes.into_iter().map(|route| route.within(room)).collect()
    }
    let stateless = |routes: Vec<Route>| of(routes, |_| Arc::default());
    let all = [
        stateless(system::routes()),
        stateless(canvases::routes()),
        of(commands::routes(), |rooms| rooms.commands.clone()),
        of(search::routes(), |rooms| rooms.indexes.clone()),
        of(redaction::routes(), |rooms| rooms.redactions.clone()),
        of(tools::routes(), |rooms| rooms.tools.clone()),
        of(documents::routes(), |rooms| rooms.shelves.clone()),
        of(sync::routes(), |rooms| rooms.boards.clone()),
        of(notify::routes(), |rooms| rooms.commands.clone()),
        stateless(hosting::routes()),
        stateless(delivery::routes()),
        of(diffs::routes(), |rooms| rooms.tags.clone()),
        of(missions::routes(), |rooms| rooms.missions.clone()),
        stateless(schedules::routes()),
        stateless(team::routes()),
        of(accounts::routes(), |rooms| rooms.people.clone()),
        share::routes(),
        of(metrics::routes(), |rooms| rooms.active_since.clone()),
        of(transfer::routes(), |rooms| rooms.imports.clone()),
    ];
    all.into_iter().flatten().collect()
}

pub fn openapi() -> serde_json::Value {
    http::describe(routes())
}

impl Rooms {
    pub(crate) fn new() -> Arc<Self> {
        let (shelves, indexes) = (Arc::<Shelves>::default(), Arc::<Indexes>::default());
        let (tags, holds) = (Arc::<GivenTags>::default(), Arc::<Holds>::default());
        let missions = Arc::new(Missions::new(shelves.clone(), tags.clone()));
        let commands = Arc::new(Commands::new(holds.clone()));
        let boards = Arc::new(Boards::new(shelves.clone()));
        Arc::new(Self {
            deliveries: Arc::new(Deliveries::new(holds.clone())),
            redactions: Arc::new(Redactions::new(shelves.clone(), indexes.clone(), boards.clone())),
            tools: Arc::new(Tools::new(commands.clone(), shelves.clone(), indexes.clone(), missions.clone())),
            imports: Arc::new(Imports::new(commands.clone())),
            active_since: Arc::new(ActiveSince(local::now())),
            people: Arc::default(),
            extra: share::Extra::default(),
            shelves,
            indexes,
            tags,
            holds,
            missions,
            commands,
            boards,
        })
    }

    pub(crate) fn router(self: &Arc<Self>, app: &App) -> Router {
        http::router(app, self, routes())
    }

    /// Starts the reactors of every canvas, and of each that is made or adopted later.
    pub(crate) fn attend(self: &Arc<Self>, app: &App) {
        let (rooms, own, mut made) = (self.clone(), app.clone(), app.engine.watch_canvases());
        self.attend_new(app);
        app.spawn(async move {
            while made.changed().await.is_ok() {
                rooms.attend_new(&own);
            }
        });
    }

    fn attend_new(&self, app: &App) {
        let (canvases, attended) = (app.engine.canvases(), *app.attended.borrow());
        canvases[attended..].iter().for_each(|canvas| self.start_reactors(app, canvas));
        app.attended.send_replace(canvases.len());
    }

    fn start_reactors(&self, app: &App, canvas: &CanvasHandle) {
        app.spawn(engine::expire_leases(canvas.clone()));
        app.spawn(engine::follow_missions(canvas.clone()));
        // Those two are brief, and a caller can tell at once if they lag. The rest run apart from requests.
        let _apart = app.reactors.enter();
        app.spawn(reactors::pace(canvas.clone()));
        app.spawn(app.engine.verify_skipped(canvas.clone(), app.stopping.clone()));
        app.spawn(engine::keep_up(app.store.clone(), canvas.clone()));
        app.spawn(redaction::resume(app.clone(), self.redactions.clone(), canvas.clone()));
        self.missions.start_reactors(app, canvas);
        keep_running(app, canvas, |_, canvas| schedules::follow(canvas));
        app.spawn(sync::project(self.boards.clone(), canvas.clone()));
        keep_running(app, canvas, notify::watch);
        keep_running_in(&self.holds, app, canvas, forge::issues::watch);
        hosting::start_reactors(app, canvas);
        keep_running_in(&self.deliveries, app, canvas, delivery::follow);
    }
}
