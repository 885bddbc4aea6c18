//! The way in for a command that a caller sent: its turn, a look at the world, and then the engine.

mod admit;
mod turn;

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use shared::api::{CommandReply, CommandRequest};
use shared::{Actor, Command, Refusal};
use turn::{Senders, Turn};

use crate::access::{Allow, Caller};
use crate::engine::{Answered, CanvasHandle, Order, PerCanvas};
use crate::forge::{self, Holds};
use crate::http::{JsonBody, Room, Route};
use crate::{ApiResult, App, diffs, missions, schedules};

pub struct Commands {
    senders: PerCanvas<Senders>,
    holds: Arc<Holds>,
}

impl Commands {
    pub fn new(holds: Arc<Holds>) -> Self {
        Self { senders: PerCanvas::default(), holds }
    }

    pub fn take_turn(&self, canvas: &CanvasHandle, actor: &Actor, command: &Command) -> Result<Turn, Refusal> {
        turn::take(self.senders.of(canvas), actor, command)
    }

    /// Decides a command that a caller sent, after the rooms have had their look at it.
    pub async fn submit(
        &self,
        app: &App,
        canvas: &CanvasHandle,
        caller: &Caller,
        sent: CommandRequest,
    ) -> ApiResult<Answered> {
        let CommandRequest { mut command, request, agent } = sent;
        let actor = caller.acting_as(&canvas.peek(), agent)?;
        let _turn = self.take_turn(canvas, &actor, &command)?;
        let wants_worker = matches!(&command, Command::NewJob(job) if job.start_worker);
        // A retry gets its first answer, whatever the rooms would make of it by now.
        if let Err(refusal) = self.look_first(app, canvas, &actor, &mut command).await {
            return canvas.first_answer(&app.store, &actor, request.as_deref()).await?.unwrap_or(Err(refusal));
        }
        let answered = canvas.order_here(Order { request, ..Order::new(actor, command) }).await?;
        if wants_worker {
            missions::start_for_job(app, canvas, caller);
        }
        Ok(answered)
    }

    /// It may add what it saw to the command, or refuse it.
    async fn look_first(
        &self,
        app: &App,
        canvas: &CanvasHandle,
        actor: &Actor,
        command: &mut Command,
    ) -> ApiResult<()> {
        schedules::admit(canvas, command)?;
        admit::admit(app, canvas, actor, command).await?;
        diffs::change::look_at_work(app, canvas, actor, command).await?;
        forge::issues::read_if_named(app, &self.holds, canvas, actor.rights, command).await?;
        if let Command::StartMission { capacity, .. } = command {
            capacity.spoken_for = canvas.fleet().spoken_for();
        }
        Ok(())
    }
}

pub fn routes() -> Vec<Route<Commands>> {
    vec![
        Route::post("/canvases/{canvas}/commands", Allow::Contributor, "Send a command", command)
            .body::<CommandRequest>()
            .reply::<CommandReply>(),
    ]
}

async fn command(
    State(app): State<App>,
    Room(commands): Room<Commands>,
    caller: Caller,
    canvas: CanvasHandle,
    JsonBody(sent): JsonBody<CommandRequest>,
) -> ApiResult<Json<CommandReply>> {
    Ok(Json(commands.submit(&app, &canvas, &caller, sent).await?.into()))
}
