//! The Agent Client Protocol. It has no way to steer a turn, so a message breaks one off between two tool calls, and
//! begins the next. Only a model's own answer shows that it has arrived.

use std::collections::BTreeSet;
use std::path::PathBuf;

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES as METHODS, CancelNotification, Error, Implementation, InitializeRequest, InitializeResponse,
    LoadSessionRequest, McpServer, NewSessionRequest, PermissionOptionKind, PromptRequest, PromptResponse,
    RequestPermissionOutcome, RequestPermissionRequest, RequestPermissionResponse, ResumeSessionRequest,
    SelectedPermissionOutcome, SessionConfigSelect, SetSessionConfigOptionRequest, StopReason, ToolKind,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use shared::model;

use super::{Cue, Dialogue};
use crate::cli::AgentCli;
use crate::cli::acp::{self, AcpMessage, INITIALIZE, MODEL, PROMPT, SESSION, Update};
use crate::{Letter, RunEnd};

const GO_ON: &str = "Heed that, and go on with your mission from where you were.";
const REMINDER: &str = "You ended your turn with no report to Tandem. If your mission is not done, go on with it. \
    If it is, and it names a tool to report with, call that.";
const MODELS_SHOWN_MAX: usize = 12;

pub(in crate::cli) struct AcpMission {
    pub client: AgentCli,
    pub prompt: String,
    pub folder: PathBuf,
    pub resumed: Option<String>,
    pub read_only: bool,
    pub servers: Vec<McpServer>,
    /// To be chosen in the session.
    pub model: Option<String>,
    /// So an agent that offers no choice would review its own work under another name.
    pub has_other_models: bool,
}

pub(in crate::cli) struct AcpDialogue {
    mission: AcpMission,
    session: String,
    /// Nothing before the first turn and between two.
    turn: Option<AcpTurn>,
    /// The id of every call so far. News of an old one is no answer to a new turn.
    calls: BTreeSet<String>,
    unsent: Vec<Letter>,
    awaits_report: bool,
    was_reminded: bool,
}

#[derive(Default)]
struct AcpTurn {
    /// In its prompt, and not yet answered.
    letters: Vec<Letter>,
    /// Since the last tool call.
    words: String,
    has_called: bool,
    open_calls: BTreeSet<String>,
    is_cancelled: bool,
    has_failed: bool,
}

impl AcpDialogue {
    pub fn new(mission: AcpMission) -> Self {
        let session = mission.resumed.clone().unwrap_or_default();
        Self {
            mission,
            session,
            turn: None,
            calls: BTreeSet::new(),
            unsent: Vec::new(),
            awaits_report: false,
            was_reminded: false,
        }
    }

    fn open_session(&mut self, greeting: &Value) -> Cue {
        let (client, folder) = (self.mission.client, self.mission.folder.clone());
        let unfit = |message: String| Cue::GiveUp(RunEnd::AuthError { message });
        let greeting = InitializeResponse::deserialize(greeting).ok();
        let Some(greeting) = greeting.filter(|greeting| greeting.protocol_version == ProtocolVersion::V1) else {
            return unfit(format!("{client} does not speak version 1 of the Agent Client Protocol."));
        };
        let (can, servers) = (greeting.agent_capabilities, std::mem::take(&mut self.mission.servers));
        let out_of_reach = servers.iter().find_map(|server| match server {
            McpServer::Http(server) if !can.mcp_capabilities.http => Some(&server.name),
            _ => None,
        });
        if let Some(name) = out_of_reach {
            return unfit(format!("{client} takes no MCP server by `url`, so it cannot have {name}."));
        }
        match self.mission.resumed.clone() {
            None => request(SESSION, METHODS.session_new, NewSessionRequest::new(folder).mcp_servers(servers)),
            Some(id) if can.session_capabilities.resume.is_some() => {
                request(SESSION, METHODS.session_resume, ResumeSessionRequest::new(id, folder).mcp_servers(servers))
            }
            Some(id) => {
                request(SESSION, METHODS.session_load, LoadSessionRequest::new(id, folder).mcp_servers(servers))
            }
        }
    }

    fn choose_model(&mut self, session: &Value) -> Cue {
        let client = self.mission.client;
        let lacking = |message: String| Cue::GiveUp(RunEnd::NoSuchModel { message });
        match (self.mission.model.clone(), acp::model_option(session)) {
            (Some(wanted), Some((option, choice))) => match offered_as(&wanted, &choice) {
                Some(value) if *value == *choice.current_value.0 => self.begin(),
                Some(value) => {
                    let choose = SetSessionConfigOptionRequest::new(self.session.clone(), option, value.as_str());
                    request(MODEL, METHODS.session_set_config_option, choose)
                }
                None => {
                    let offered: Vec<&str> =
                        acp::models(&choice).iter().take(MODELS_SHOWN_MAX).map(|it| &*it.value.0).collect();
                    let offered = if offered.is_empty() { "none".into() } else { offered.join(", ") };
                    lacking(format!("{client} has no model {wanted}, or no login for it. It offers {offered}."))
                }
            },
            (Some(wanted), None) if client == AgentCli::OpenCode => {
                lacking(format!("{client} has no model {wanted}, or no login for it."))
            }
            (Some(_), None) if self.mission.has_other_models => {
                lacking(format!("{client} offers no choice of models, so its account can name only one."))
            }
            _ => self.begin(),
        }
    }

    fn begin(&mut self) -> Cue {
        let prompt = std::mem::take(&mut self.mission.prompt);
        self.start_turn(Some(prompt), None)
    }

    /// The letters that wait go between the two texts.
    fn start_turn(&mut self, before: Option<String>, after: Option<&str>) -> Cue {
        let letters = std::mem::take(&mut self.unsent);
        let parts: Vec<&str> =
            before.as_deref().into_iter().chain(letters.iter().map(|it| it.text.as_str())).chain(after).collect();
        let prompt = PromptRequest::new(self.session.clone(), vec![parts.join("\n\n").into()]);
        self.turn = Some(AcpTurn { letters, ..AcpTurn::default() });
        request(PROMPT, METHODS.session_prompt, prompt)
    }

    fn updated(&mut self, update: Update) -> Vec<Cue> {
        // Before a turn, it is the history of a session that is being loaded.
        let Some(turn) = &mut self.turn else { return Vec::new() };
        let mut cues = Vec::new();
        match update {
            Update::Words(words) => {
                turn.has_failed = false;
                turn.words.push_str(&words);
            }
            Update::Notice(notice) => turn.has_failed = notice.starts_with("Error"),
            Update::Call(call) => {
                let id = call.tool_call_id.to_string();
                if self.calls.insert(id.clone()) {
                    (turn.has_called, turn.has_failed) = (true, false);
                    turn.open_calls.insert(id.clone());
                    cues = turn.acknowledge();
                }
                if acp::has_ended(&call) {
                    turn.open_calls.remove(&id);
                }
            }
            Update::Thought(_) | Update::Other(_) => {}
        }
        cues.extend(self.interrupt());
        cues
    }

    /// Not while a tool runs, which would be cut short, nor before the model has answered what it was last sent.
    fn interrupt(&mut self) -> Option<Cue> {
        let turn = self.turn.as_mut().filter(|turn| turn.has_called && turn.open_calls.is_empty())?;
        if self.unsent.is_empty() || std::mem::replace(&mut turn.is_cancelled, true) {
            return None;
        }
        let params = CancelNotification::new(self.session.clone());
        Some(Cue::Send(json!({"jsonrpc": "2.0", "method": METHODS.session_cancel, "params": params})))
    }

    fn end_turn(&mut self, result: Result<&Value, Error>) -> Vec<Cue> {
        let Some(mut turn) = self.turn.take() else { return Vec::new() };
        let stop = result.ok().and_then(|result| PromptResponse::deserialize(result).ok()).map(|it| it.stop_reason);
        let has_finished = stop == Some(StopReason::EndTurn) && !turn.has_failed;
        let is_a_reply = has_finished && !turn.words.trim().is_empty() && acp::trouble_in(&turn.words).is_none();
        let mut cues = if is_a_reply { turn.acknowledge() } else { Vec::new() };
        // Some answer a cancellation with an error. If it was a real one, the next turn meets it too.
        if turn.is_cancelled || has_finished && !self.unsent.is_empty() {
            cues.push(self.start_turn(None, Some(GO_ON)));
        } else if has_finished {
            self.awaits_report = true;
        } else {
            cues.push(Cue::HangUp);
        }
        cues
    }

    /// The sandbox is what holds an agent, since many never ask.
    fn permit(&self, request: &RequestPermissionRequest) -> RequestPermissionOutcome {
        use PermissionOptionKind::{AllowAlways, AllowOnce, RejectAlways, RejectOnce};
        let writes = match request.tool_call.fields.kind {
            Some(ToolKind::Edit | ToolKind::Delete | ToolKind::Move) => true,
            // An agent that Tandem does not know may have no other way to read, and never runs outside the sandbox.
            Some(ToolKind::Execute) => self.mission.client != AgentCli::Acp,
            _ => false,
        };
        let kinds =
            if self.mission.read_only && writes { [RejectOnce, RejectAlways] } else { [AllowOnce, AllowAlways] };
        let option = kinds.iter().find_map(|kind| request.options.iter().find(|option| option.kind == *kind));
        match option.filter(|_| !self.turn.as_ref().is_some_and(|turn| turn.is_cancelled)) {
            Some(option) => {
                RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()))
            }
            None => RequestPermissionOutcome::Cancelled,
        }
    }
}

impl AcpTurn {
    fn acknowledge(&mut self) -> Vec<Cue> {
        let words = Some(std::mem::take(&mut self.words)).filter(|words| !words.is_empty());
        self.letters.drain(..).map(Cue::Taken).chain(words.map(Cue::Said)).collect()
    }
}

impl Dialogue for AcpDialogue {
    fn open(&mut self) -> Vec<Cue> {
        // It is offered no files or terminals, and so uses its own, inside the sandbox.
        let greeting =
            InitializeRequest::new(ProtocolVersion::V1).client_info(Implementation::new("tandem", local::VERSION));
        vec![request(INITIALIZE, METHODS.initialize, greeting)]
    }

    fn tell(&mut self, letter: Letter) -> Vec<Cue> {
        self.unsent.push(letter);
        self.interrupt().into_iter().collect()
    }

    fn hear(&mut self, event: &Value) -> Vec<Cue> {
        match AcpMessage::of(self.mission.client, event) {
            AcpMessage::Answer { id: PROMPT, result } => self.end_turn(result),
            AcpMessage::Answer { result: Err(_), .. } => vec![Cue::HangUp],
            AcpMessage::Answer { id: INITIALIZE, result: Ok(greeting) } => vec![self.open_session(greeting)],
            AcpMessage::Answer { id: SESSION, result: Ok(session) } => {
                session["sessionId"].as_str().into_iter().for_each(|id| id.clone_into(&mut self.session));
                vec![self.choose_model(session)]
            }
            AcpMessage::Answer { id: MODEL, .. } => vec![self.begin()],
            // Subagents have sessions of their own.
            AcpMessage::Update { session, update } if session == self.session => self.updated(*update),
            AcpMessage::Permission { id, request } => {
                let result = RequestPermissionResponse::new(self.permit(&request));
                vec![Cue::Send(json!({"jsonrpc": "2.0", "id": id, "result": result}))]
            }
            AcpMessage::OtherRequest { id } => {
                vec![Cue::Send(json!({"jsonrpc": "2.0", "id": id, "error": Error::method_not_found()}))]
            }
            _ => Vec::new(),
        }
    }

    fn awaits_report(&self) -> bool {
        self.awaits_report
    }

    /// A model that forgot its report makes it now. An account that is in trouble says the same again, or nothing.
    fn after_report(&mut self, has_reported: bool) -> Vec<Cue> {
        self.awaits_report = false;
        vec![if !self.unsent.is_empty() {
            self.start_turn(None, Some(GO_ON))
        } else if has_reported || std::mem::replace(&mut self.was_reminded, true) {
            Cue::HangUp
        } else {
            self.start_turn(None, Some(REMINDER))
        }]
    }
}

fn request(id: &str, method: &str, params: impl Serialize) -> Cue {
    let params = serde_json::to_value(params).unwrap_or_default();
    Cue::Send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
}

/// The agent's id for a model. Another spelling counts only if no second model has it too.
fn offered_as(wanted: &str, choice: &SessionConfigSelect) -> Option<String> {
    let models = acp::models(choice);
    let is_alike = |name: &str| model::canonical(name) == model::canonical(wanted);
    let alike: Vec<_> = models.iter().filter(|it| is_alike(&it.value.0) || is_alike(&it.name)).collect();
    let exact = models.iter().find(|it| &*it.value.0 == wanted);
    exact.or(alike.first().copied().filter(|_| alike.len() == 1)).map(|it| it.value.to_string())
}
