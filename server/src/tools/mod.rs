//! The MCP tools. Streamable HTTP, the stdio bridge and `tandem call` all end in [`call`].

mod catalog;
mod knowledge;
mod mcp;
mod queue;
mod session;
mod shape;
mod spelling;
mod tasks;

use axum::Json;
use axum::extract::State;
pub use catalog::{Audience, INSTRUCTIONS, list};
pub use mcp::{server_config, tool_result};
use serde_json::Value;
use session::Session;
use shared::api::{ToolCall, ToolReply};
use shared::{Refusal, Rights, Role};
pub use spelling::argument;

use crate::access::{Allow, Caller};
use crate::missions::evidence;
use crate::routing::{JsonBody, Param, Route};
use crate::{ApiResult, App};

pub fn routes() -> Vec<Route> {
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
    caller: Caller,
    Param(tool): Param<String>,
    JsonBody(sent): JsonBody<ToolCall>,
) -> ApiResult<Json<ToolReply>> {
    Ok(Json(call(app, caller, &tool, sent, Transport::Forwarded).await?))
}

fn audience(app: &App, caller: &Caller) -> Audience {
    match caller.rights() {
        Rights::Mission(lease) => {
            let role = || -> Option<Role> {
                app.engine.canvas(caller.scope()?).ok()?.state().leases.get(&lease)?.grant.step.role()
            };
            role().map_or(Audience::Viewer, Audience::Mission)
        }
        Rights::Reviewer => Audience::Reviewer,
        Rights::Viewer => Audience::Viewer,
        Rights::Owner | Rights::Member | Rights::Agent | Rights::Worker | Rights::Server => Audience::Agent,
    }
}

async fn call(app: App, caller: Caller, name: &str, sent: ToolCall, transport: Transport) -> ApiResult<ToolReply> {
    let audience = audience(&app, &caller);
    let yours = || list(audience).iter().map(|tool| &*tool.name).collect::<Vec<_>>().join(", ");
    let Some(tool) = catalog::TOOLS.iter().find(|tool| tool.name == name) else {
        return Err(Refusal::not_found(format!("There is no such tool. Yours are {}.", yours())).into());
    };
    // Instruction files tell every agent to connect first, so a mission that does is answered.
    if !(tool.offered)(audience) && name != "canvas_connect" {
        return Err(Refusal::forbidden(format!("This credential may not call {name}. It has {}.", yours())).into());
    }
    let mut session = Session::open(app, caller, tool, audience, sent, transport).await?;
    let result = run(name, &mut session).await?;
    Ok(session.reply(result))
}

async fn run(name: &str, session: &mut Session) -> ApiResult<Value> {
    match name {
        "canvas_connect" => session.connect().await,
        "context_get" => knowledge::context(session).await,
        "plan_propose" => tasks::propose(session).await,
        "queue_next" => queue::next(session).await,
        "task_claim" => queue::claim(session).await,
        "task_progress" => tasks::progress(session).await,
        "task_complete" => tasks::complete(session).await,
        "task_release" => tasks::release(session).await,
        "task_get" => tasks::get(session),
        "task_amend" => tasks::amend(session).await,
        "review_submit" => tasks::review(session).await,
        "evidence_run" => {
            evidence::run(&session.canvas, &session.actor()?, &session.arguments.need::<String>("command")?).await
        }
        "search" => knowledge::search(session).await,
        "doc_read" => knowledge::read(session).await,
        "doc_write" => knowledge::write(session).await,
        "memory_write" => knowledge::remember(session).await,
        _ => Err(crate::ApiError::internal(format!("{name} is listed but has no handler"))),
    }
}
