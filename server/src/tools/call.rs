//! Who is calling a tool, and on which canvas.

use std::sync::Arc;

use serde_json::{Value, json};
use shared::api::{CommandRequest, ToolCall, ToolReply};
use shared::{Actor, AgentId, Canvas, Command, Connection, LeaseId, Refusal, Reply, Subject, TaskId};

use super::catalog::{Audience, Tool};
use super::shape::Arguments;
use super::{Tools, Transport};
use crate::access::Caller;
use crate::engine::{Answered, CanvasHandle};
use crate::{ApiError, ApiResult, App};

/// How long a claim lasts without `task_progress`, for a caller that sends no heartbeats.
const TTL_SECONDS: u32 = 900;

pub struct Call {
    pub app: App,
    pub tools: Arc<Tools>,
    pub caller: Caller,
    pub canvas: CanvasHandle,
    pub audience: Audience,
    pub arguments: Arguments,
    pub sent: ToolCall,
    pub(super) transport: Transport,
    /// A lease that this call obtained.
    pub obtained: Option<LeaseId>,
    agent: Option<AgentId>,
}

impl Call {
    pub async fn open(
        app: App,
        tools: Arc<Tools>,
        caller: Caller,
        tool: &Tool,
        audience: Audience,
        mut sent: ToolCall,
        transport: Transport,
    ) -> ApiResult<Self> {
        let arguments = Arguments::read(tool.fields(audience), std::mem::take(&mut sent.arguments))?;
        let handle: Option<String> = arguments.get("agent")?;
        let (named, code) = match handle.as_deref().map(|handle| split_handle(&app, handle)) {
            Some((named, code)) => (Some(named), code.map(str::to_owned)),
            None => (None, arguments.get("code")?),
        };
        let needs_agent = matches!(audience, Audience::Agent | Audience::Reviewer) && tool.name != "canvas_connect";
        if needs_agent && named.is_none() && transport == Transport::Direct {
            return Err(
                Refusal::invalid("`agent` is missing. Call canvas_connect, and pass the one it returns.").into()
            );
        }
        let canvas = match code.as_deref().or(caller.scope()).or(sent.canvas.as_deref()) {
            Some(code) => caller.canvas(&app.engine, code)?,
            None => only_canvas(&app, transport)?,
        };
        let is_default_canvas = sent.canvas.as_deref().is_none_or(|code| code.eq_ignore_ascii_case(canvas.code()));
        let agent = sent.agent.filter(|_| needs_agent && is_default_canvas);
        let mut call = Self { app, tools, caller, canvas, audience, arguments, sent, transport, obtained: None, agent };
        if needs_agent {
            call.identify(tool, named).await?;
        }
        Ok(call)
    }

    async fn identify(&mut self, tool: &Tool, named: Option<&str>) -> ApiResult<()> {
        let state = self.canvas.peek();
        let lease: Option<LeaseId> = self.arguments.get("lease")?;
        if let Some(named) = named {
            self.agent = Some(self.agent_called(&state, named)?);
        } else if let Some(lease) = lease {
            self.agent = self.holder_of(&state, lease).or(self.agent);
        } else if self.sent.shared && self.writes_to_held_task(tool, &state) {
            let how = "Several agents share this connection, so say which you are: pass your `agent` or your `lease`.";
            return Err(Refusal::invalid(how).into());
        }
        if self.agent.is_none() && (!tool.reads_only || tool.name == "context_get") {
            self.agent = Some(self.register(Connection { standing: true, ..Connection::default() }, None).await?);
        }
        self.canvas.note_activity(&self.actor()?);
        Ok(())
    }

    fn writes_to_held_task(&self, tool: &Tool, state: &Canvas) -> bool {
        let is_held = |id: TaskId| state.lease_on(id).is_some();
        !tool.reads_only && tool.name != "task_claim" && self.arguments.need("id").is_ok_and(is_held)
    }

    /// A handle, or a name that only one of this credential's agents has.
    fn agent_called(&self, state: &Canvas, named: &str) -> Result<AgentId, Refusal> {
        named.parse().or_else(|_| {
            let own = state.agents.values().filter(|agent| agent.actor.credential == self.caller.actor.credential);
            match own.filter(|agent| *agent.actor.name == *named).take(2).collect::<Vec<_>>()[..] {
                [agent] => Ok(agent.id),
                _ => Err(Refusal::not_found("`agent` is not a handle. Pass the one that canvas_connect returns.")),
            }
        })
    }

    /// A lease stands for its holder, within one credential. It does so after it has ended too, for a retry.
    fn holder_of(&self, state: &Canvas, lease: LeaseId) -> Option<AgentId> {
        let holder: &Arc<Actor> = state.leases.get(&lease).map(|open| &open.holder).or_else(|| {
            let missions = &state.trail(self.arguments.need::<Subject>("id").ok()?).ok()?.missions;
            missions.iter().find(|mission| mission.lease == lease).map(|mission| &mission.holder)
        })?;
        holder.agent.filter(|_| holder.credential == self.caller.actor.credential)
    }

    async fn register(&self, connection: Connection, request: Option<String>) -> ApiResult<AgentId> {
        let (checkout, computer) = (self.sent.checkout.clone(), self.sent.computer.clone());
        let command = Command::Connect(Connection { checkout, computer, ..connection });
        match self.send(CommandRequest { command, request, agent: None }).await?.reply {
            Reply::Connected { agent } => Ok(agent),
            other => Err(unexpected(&other)),
        }
    }

    pub async fn connect(&mut self) -> ApiResult<Value> {
        let code = self.canvas.code();
        let handle = if matches!(self.audience, Audience::Agent | Audience::Reviewer) {
            let (name, model) = (self.arguments.get("name")?, self.arguments.get("model")?);
            let agent =
                self.register(Connection { name, model, ..Connection::default() }, self.sent.request.clone()).await?;
            self.agent = Some(agent);
            format!("{agent}@{code}")
        } else {
            self.caller.actor.credential.to_string()
        };
        Ok(json!({ "canvas": { "code": code, "name": self.canvas.state().name }, "agent": handle }))
    }

    pub fn actor(&self) -> Result<Actor, Refusal> {
        self.caller.acting_as(&self.canvas.peek(), self.agent)
    }

    pub async fn submit(&self, command: Command) -> ApiResult<Answered> {
        self.send(CommandRequest { command, request: self.sent.request.clone(), agent: self.agent }).await
    }

    pub async fn send(&self, sent: CommandRequest) -> ApiResult<Answered> {
        // Boxed, or every call's future would be as large as this, and is copied from layer to layer.
        Box::pin(self.tools.commands.submit(&self.app, &self.canvas, &self.caller, sent)).await
    }

    /// The request id of a further command that this call makes.
    pub fn request_for(&self, part: &str) -> Option<String> {
        self.sent.request.as_ref().map(|request| format!("{request}/{part}"))
    }

    /// The task or goal that `id` names. A mission may leave out its own.
    pub fn subject(&self) -> Result<Subject, Refusal> {
        let own = || Some(self.canvas.peek().leases_of(&self.caller.actor).next()?.grant.subject);
        let subject = self.arguments.get("id")?.or_else(own);
        subject.ok_or_else(|| Refusal::invalid("`id` is blank. Pass a task's id, such as TDM-7."))
    }

    pub fn task(&self) -> Result<TaskId, Refusal> {
        match self.subject()? {
            Subject::Task(id) => Ok(id),
            Subject::Goal(id) => Err(Refusal::invalid(format!("{id} is a goal. Pass a task's `id`, such as TDM-7."))),
        }
    }

    /// Nothing for a caller whose heartbeats keep its leases alive.
    pub fn ttl_seconds(&self) -> Result<Option<u32>, Refusal> {
        Ok(self.arguments.get("ttl_seconds")?.or(Some(TTL_SECONDS)).filter(|_| !self.sent.heartbeats))
    }

    pub fn reply(self, result: Value) -> ToolReply {
        let (canvas, lease_seconds) = (self.canvas.code().to_owned(), self.app.config.lease_seconds);
        ToolReply { result, canvas, agent: self.agent, lease: self.obtained, lease_seconds }
    }
}

/// A handle is `A-7@CODE`, so that it says which canvas too.
fn split_handle<'a>(app: &App, handle: &'a str) -> (&'a str, Option<&'a str>) {
    let is_handle = |(agent, code): &(&str, &str)| agent.parse::<AgentId>().is_ok() || app.engine.canvas(code).is_ok();
    handle.trim().rsplit_once('@').filter(is_handle).map_or((handle.trim(), None), |(agent, code)| (agent, Some(code)))
}

fn only_canvas(app: &App, transport: Transport) -> Result<CanvasHandle, Refusal> {
    match &app.engine.canvases()[..] {
        [only] if transport == Transport::Direct => Ok(only.clone()),
        _ => Err(Refusal::invalid(
            "No canvas is chosen. Call canvas_connect with the `code` that `tandem init` prints in the repository.",
        )),
    }
}

pub fn unexpected(reply: &Reply) -> ApiError {
    Refusal::conflict(format!("This request id was already used for another call, which was answered {reply:?}."))
        .into()
}
