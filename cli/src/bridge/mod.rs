//! `tandem mcp`: an MCP server on stdio that forwards each tool call to Tandem's server.
//!
//! It answers discovery by itself, so a client that only starts it costs no server.

mod commit;
mod connected;
mod heartbeats;
mod lines;
mod start_from;
mod stdio;
mod unpublished;
pub mod worktree;

use std::sync::Mutex;
use std::time::Duration;

use client::{Access, Client, request_id};
use connected::{ConnectedAgents, Identity};
use heartbeats::Heartbeats;
use local::Failure;
use rmcp::model::{CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams, ServerConfig};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Map, Value};
use server::tools::{self, Audience};
use shared::api::{Credential, ToolCall, ToolReply};
use shared::{Code, Refusal, Rights};
use tokio::sync::OnceCell;

use crate::Context;
use crate::context::NO_CANVAS;

const CONNECT: &str = "canvas_connect";
/// The least patient agent CLI gives a call a minute.
const CALL_TIME: Duration = Duration::from_secs(50);
/// A claim is answered by then, though `setup` may go on in its worktree.
const WORKTREE_TIME: Duration = Duration::from_secs(45);
/// Codex gives a server 10 seconds to start.
const INTRODUCTION_TIME: Duration = Duration::from_secs(5);

struct Bridge {
    context: Context,
    /// Found on first use. A failure is not kept, so the next call tries again.
    upstream: OnceCell<Upstream>,
    agents: Mutex<ConnectedAgents>,
    /// Held while an agent connects, so that calls that arrive together share one.
    connecting: tokio::sync::Mutex<()>,
}

struct Upstream {
    client: Client,
    rights: Rights,
    heartbeats: Heartbeats,
}

/// Serves until the input ends.
pub async fn serve(context: Context) -> anyhow::Result<()> {
    let bridge =
        Bridge { context, upstream: OnceCell::new(), agents: Mutex::default(), connecting: Default::default() };
    // Only a credential that was handed in can be a mission's or a reviewer's, whose instructions differ.
    if matches!(bridge.context.given_token(), Ok(Some(_))) {
        let _ = tokio::time::timeout(INTRODUCTION_TIME, bridge.upstream()).await;
    }
    match bridge.serve(lines::RpcLines::new(stdio::streams())).await {
        Ok(service) => Ok(service.waiting().await.map(drop)?),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Sends one tool call. Its request id makes a retry safe.
pub async fn send(context: &Context, client: &Client, tool: &str, call: ToolCall) -> anyhow::Result<ToolReply> {
    if tool.is_empty() || !tool.chars().all(|character| character.is_ascii_alphanumeric() || character == '_') {
        let failure = Failure::new(format!("There is no tool {tool:?}.")).code("not_found");
        return Err(failure.hint("name one such as context_get or queue_next.").into());
    }
    let checkout = context.repository.as_ref().map(|repository| repository.checkout.to_string_lossy().into_owned());
    let mut call = ToolCall { request: Some(request_id()), checkout, computer: local::computer_name(), ..call };
    worktree::shorten_paths(&context.home, &mut call.arguments);
    if tool == "task_complete" {
        let repository = context.repository.as_ref();
        call.unchecked_edits =
            repository.map(|it| local::unchecked_edits::latest(&context.home, &it.main)).unwrap_or_default();
        commit::push(context, client, &call).await?;
    }
    let mut reply = client.call_tool(tool, &call).await?;
    if let Some(repository) = context.repository.as_ref().filter(|_| reply.lease.is_some()) {
        crate::hook::mark_used(&context.home, repository).ok();
    }
    worktree::name_held(&context.home, &mut reply);
    start_from::fetch(context, client, &reply).await;
    Ok(reply)
}

/// The canvas that a call names, or else the one that the shell means.
pub async fn canvas_of(context: &Context, tool: &str, arguments: &Map<String, Value>) -> anyhow::Result<String> {
    match text(arguments, "code").filter(|_| tool == CONNECT) {
        Some(code) => Ok(code),
        None => Ok(context.canvas(Access::Agent).await?.code),
    }
}

/// A refusal as a model is given it.
pub fn refusal(error: &anyhow::Error) -> Refusal {
    let Failure { code, message, hint, .. } = Failure::of(error);
    let otherwise = if code == NO_CANVAS { Code::NotFound } else { Code::Unavailable };
    let message = hint.map_or_else(|| message.clone(), |hint| format!("{message} Next: {hint}"));
    Refusal::new(serde_json::from_value(code.into()).unwrap_or(otherwise), message)
}

fn text(arguments: &Map<String, Value>, name: &str) -> Option<String> {
    Some(tools::argument(arguments, name)?.as_str()?.trim().to_owned()).filter(|text| !text.is_empty())
}

impl Bridge {
    async fn upstream(&self) -> anyhow::Result<&Upstream> {
        let find = || async {
            let client = self.context.client(Access::Agent).await?.timeout(Some(CALL_TIME)).patient();
            let rights = match self.context.given_token()? {
                Some(_) => client.get::<Credential>("/whoami").await?.terms.rights,
                None => Rights::Agent,
            };
            Ok(Upstream { heartbeats: Heartbeats::start(client.clone()), client, rights })
        };
        self.upstream.get_or_try_init(find).await
    }

    fn agents(&self) -> std::sync::MutexGuard<'_, ConnectedAgents> {
        local::locked(&self.agents)
    }

    async fn call(&self, tool: &str, arguments: Map<String, Value>, client_name: String) -> anyhow::Result<Value> {
        let upstream = self.upstream().await?;
        // A mission's credential names its agent and its lease, and its worker sends the heartbeats.
        if matches!(upstream.rights, Rights::Mission(_)) {
            let call = ToolCall { arguments, ..ToolCall::default() };
            return Ok(send(&self.context, &upstream.client, tool, call).await?.result);
        }
        if tool == CONNECT {
            let _turn = self.connecting.lock().await;
            return self.connect(upstream, arguments, client_name).await;
        }
        // A handle from an earlier connection names its canvas too.
        if self.agents().is_empty() && text(&arguments, "agent").is_none_or(|agent| !agent.contains('@')) {
            let _turn = self.connecting.lock().await;
            if self.agents().is_empty() {
                self.connect(upstream, Map::new(), client_name).await?;
            }
        }
        let (wants_worktree, began) = (worktree::is_wanted(&arguments), tokio::time::Instant::now());
        let call = ToolCall { heartbeats: true, ..self.agents().address(arguments) };
        let mut reply = send(&self.context, &upstream.client, tool, call).await?;
        if let Some(lease) = reply.lease {
            self.agents().note_claim(&reply);
            upstream.heartbeats.keep(&reply.canvas, lease, reply.lease_seconds);
        }
        if wants_worktree {
            worktree::add(&self.context, &upstream.client, &mut reply, Some(began + WORKTREE_TIME)).await?;
        }
        Ok(reply.result)
    }

    async fn connect(
        &self,
        upstream: &Upstream,
        mut arguments: Map<String, Value>,
        client_name: String,
    ) -> anyhow::Result<Value> {
        let current = self.agents().canvas().filter(|_| text(&arguments, "code").is_none());
        let canvas = match current {
            Some(code) => code,
            None => canvas_of(&self.context, CONNECT, &arguments).await?,
        };
        let identity = Identity { canvas, name: text(&arguments, "name"), model: text(&arguments, "model") };
        if let Some(result) = self.agents().reconnect(&identity) {
            return Ok(result);
        }
        if identity.name.is_none() && arguments.get("name").is_none_or(|name| name.is_null() || name.is_string()) {
            arguments.insert("name".into(), client_name.into());
        }
        arguments.remove("agent");
        let call =
            ToolCall { arguments, canvas: Some(identity.canvas.clone()), heartbeats: true, ..ToolCall::default() };
        let reply = send(&self.context, &upstream.client, CONNECT, call).await?;
        self.agents().admit(identity, &reply);
        Ok(reply.result)
    }
}

impl ServerHandler for Bridge {
    fn get_info(&self) -> ServerConfig {
        tools::server_config(self.upstream.get().map_or(Rights::Agent, |upstream| upstream.rights))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let offered = match self.context.given_token() {
            Ok(Some(_)) => match self.upstream().await {
                Ok(upstream) => upstream.client.get("/tools").await.ok(),
                Err(_) => None,
            },
            _ => None,
        };
        Ok(ListToolsResult::with_all_items(offered.unwrap_or_else(|| tools::list(Audience::Agent))))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let client_name = context.client_info().map(|client| local::terminal::one_line(&client.name));
        let client_name = client_name.filter(|name| shared::limits::name("name", name).is_ok());
        // Boxed, since the library moves this future from wrapper to wrapper, and it is large.
        let call = Box::pin(self.call(
            &request.name,
            request.arguments.unwrap_or_default(),
            client_name.unwrap_or_else(|| "agent".into()),
        ));
        // Dropping the call closes its HTTP request, which ends a wait on the server.
        let outcome = context.ct.run_until_cancelled(call).await;
        let outcome = outcome.ok_or_else(|| ErrorData::internal_error("The call was cancelled.", None))?;
        Ok(tools::tool_result(outcome.map_err(|error| refusal(&error))).into())
    }
}
