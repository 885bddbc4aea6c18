//! The MCP tools. Streamable HTTP, the stdio bridge and `tandem call` all end in [`answer`].

mod call;
mod catalog;
mod knowledge;
mod mcp;
mod messages;
mod own_check;
mod queue;
mod shape;
mod spelling;
mod tasks;
mod verdicts;
mod wording;

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use call::Call;
pub use catalog::{Audience, list};
pub use mcp::{server_config, tool_result};
use serde_json::Value;
use shared::api::{ToolCall, ToolReply};
use shared::{Refusal, Rights};
pub use spelling::{argument, keep_spelling};
use verdicts::ToldRejections;
pub use wording::instructions;

use crate::access::{Allow, Caller};
use crate::commands::Commands;
use crate::documents::Shelves;
use crate::engine::PerCanvas;
use crate::http::{JsonBody, Param, Room, Route};
use crate::missions::{Missions, evidence};
use crate::search::Indexes;
use crate::{ApiResult, App};

pub struct Tools {
    told: PerCanvas<ToldRejections>,
    commands: Arc<Commands>,
    shelves: Arc<Shelves>,
    indexes: Arc<Indexes>,
    missions: Arc<Missions>,
}

impl Tools {
    pub(crate) fn new(
        commands: Arc<Commands>,
        shelves: Arc<Shelves>,
        indexes: Arc<Indexes>,
        missions: Arc<Missions>,
    ) -> Self {
        Self { told: PerCanvas::default(), commands, shelves, indexes, missions }
    }
}

pub fn routes() -> Vec<Route<Tools>> {
    vec![
        Route::post("/mcp", Allow::Credential, "MCP over Streamable HTTP", mcp::serve).at_root(),
        Route::get("/tools", Allow::Credential, "List this credential's MCP tools", offered),
        Route::post("/tools/{tool}", Allow::Credential, "Call one MCP tool", forwarded)
            .body::<ToolCall>()
            .reply::<ToolReply>(),
    ]
}

/// How a call arrived.
#[derive(Clone, Copy, PartialEq)]
enum Transport {
    /// Through `tandem`, which knows the repository and the connection.
    Forwarded,
    /// Straight from an MCP client. Nothing but its arguments says who is calling.
    Direct,
}

async fn offered(State(app): State<App>, caller: Caller) -> Json<Vec<rmcp::model::Tool>> {
    Json(list(audience(&app, &caller)))
}

async fn forwarded(
    State(app): State<App>,
    Room(tools): Room<Tools>,
    caller: Caller,
    Param(tool): Param<String>,
    JsonBody(sent): JsonBody<ToolCall>,
) -> ApiResult<Json<ToolReply>> {
    Ok(Json(answer(app, tools, caller, &tool, sent, Transport::Forwarded).await?))
}

fn audience(app: &App, caller: &Caller) -> Audience {
    match caller.rights() {
        Rights::Mission(lease) => {
            let step = || Some(app.engine.canvas(caller.scope()?).ok()?.peek().leases.get(&lease)?.grant.step);
            step().filter(|step| step.role().is_some()).map_or(Audience::Viewer, Audience::Mission)
        }
        Rights::Reviewer => Audience::Reviewer,
        Rights::Viewer | Rights::Monitor => Audience::Viewer,
        Rights::Owner | Rights::Member | Rights::Agent | Rights::Worker | Rights::Server => Audience::Agent,
    }
}

async fn answer(
    app: App,
    tools: Arc<Tools>,
    caller: Caller,
    name: &str,
    sent: ToolCall,
    transport: Transport,
) -> ApiResult<ToolReply> {
    let audience = audience(&app, &caller);
    let yours = || list(audience).iter().map(|tool| &*tool.name).collect::<Vec<_>>().join(", ");
    let Some(tool) = catalog::TOOLS.iter().find(|tool| tool.name == name) else {
        return Err(Refusal::not_found(format!("There is no such tool. Yours are {}.", yours())).into());
    };
    // Instruction files tell every agent to connect first, so a mission that does is answered.
    if !(tool.offered)(audience) && name != "canvas_connect" {
        return Err(Refusal::forbidden(format!("This credential may not call {name}. It has {}.", yours())).into());
    }
    let mut call = Call::open(app, tools, caller, tool, audience, sent, transport).await?;
    let mut result = run(name, &mut call).await?;
    messages::attach(&call, name, transport, &mut result).await;
    Ok(call.reply(result))
}

async fn run(name: &str, call: &mut Call) -> ApiResult<Value> {
    match name {
        "canvas_connect" => call.connect().await,
        "context_get" => knowledge::context(call).await,
        "plan_propose" => tasks::propose(call).await,
        "queue_next" => queue::next(call).await,
        "task_claim" => queue::claim(call).await,
        "task_progress" => tasks::progress(call).await,
        "task_complete" => tasks::complete(call).await,
        "task_release" => tasks::release(call).await,
        "task_get" => tasks::get(call),
        "task_amend" => tasks::amend(call).await,
        "review_submit" => tasks::review(call).await,
        "evidence_run" => {
            evidence::run(
                &call.tools.missions,
                &call.canvas,
                &call.actor()?,
                &call.arguments.need::<String>("command")?,
            )
            .await
        }
        "search" => knowledge::search(call).await,
        "doc_read" => knowledge::read(call).await,
        "doc_write" => knowledge::write(call).await,
        "memory_write" => knowledge::remember(call).await,
        _ => Err(crate::ApiError::internal(format!("{name} is listed but has no handler"))),
    }
}
