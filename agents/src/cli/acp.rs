//! The Agent Client Protocol's messages, as the dialogue and the reader both see them.

use agent_client_protocol_schema::v1::{
    CLIENT_METHOD_NAMES, ContentBlock, ContentChunk, Error, RequestPermissionRequest, SessionConfigKind,
    SessionConfigOption, SessionConfigOptionCategory, SessionConfigSelect, SessionConfigSelectOption,
    SessionConfigSelectOptions, SessionNotification, SessionUpdate, ToolCallStatus, ToolCallUpdate,
};
use jiff::{Timestamp, tz::TimeZone};
use serde::Deserialize;
use serde_json::Value;

use super::AgentCli;
use crate::RunEnd;
use crate::diagnosis::ProviderError;

/// The ids of Tandem's requests, of which only one is open at a time.
pub(super) const INITIALIZE: &str = "initialize";
pub(super) const SESSION: &str = "session";
pub(super) const MODEL: &str = "model";
pub(super) const PROMPT: &str = "prompt";

/// Longer last words are a model's, whatever they mention.
const ERROR_BYTES_MAX: usize = 600;
/// How what Copilot CLI itself has to say begins, which comes as if its model had said it.
const COPILOT_NOTICES: [&str; 3] = ["Info: ", "Warning: ", "Error: "];

/// What an agent sends.
pub(super) enum AcpMessage<'a> {
    Answer {
        id: &'a str,
        result: Result<&'a Value, Error>,
    },
    Update {
        session: String,
        update: Box<Update>,
    },
    Permission {
        id: &'a Value,
        request: Box<RequestPermissionRequest>,
    },
    /// A request for something that Tandem does not offer.
    OtherRequest {
        id: &'a Value,
    },
    Unknown,
}

pub(super) enum Update {
    /// A piece of the model's words.
    Words(String),
    /// Chat text that is known not to be the model's.
    Notice(String),
    Thought(String),
    /// A tool call that begins, goes on or ends.
    Call(ToolCallUpdate),
    Other(SessionUpdate),
}

impl<'a> AcpMessage<'a> {
    pub fn of(client: AgentCli, event: &'a Value) -> Self {
        let (names, id, params) = (CLIENT_METHOD_NAMES, &event["id"], &event["params"]);
        match (event["method"].as_str(), id.as_str()) {
            (Some(method), _) if id.is_null() => match SessionNotification::deserialize(params) {
                Ok(news) if method == names.session_update => Self::Update {
                    session: news.session_id.to_string(),
                    update: Update::of(client, news.update).into(),
                },
                _ => Self::Unknown,
            },
            (Some(method), _) => match RequestPermissionRequest::deserialize(params) {
                Ok(request) if method == names.session_request_permission => {
                    Self::Permission { id, request: request.into() }
                }
                _ => Self::OtherRequest { id },
            },
            (None, Some(id)) if event["error"].is_null() => Self::Answer { id, result: Ok(&event["result"]) },
            (None, Some(id)) => {
                let error = Error::deserialize(&event["error"]).unwrap_or_else(|_| Error::internal_error());
                Self::Answer { id, result: Err(error) }
            }
            (None, None) => Self::Unknown,
        }
    }
}

impl Update {
    fn of(client: AgentCli, update: SessionUpdate) -> Self {
        let words = |chunk: ContentChunk| block_text(&chunk.content).to_owned();
        let is_notice = |text: &str| match client {
            AgentCli::Copilot => COPILOT_NOTICES.iter().any(|start| text.starts_with(start)),
            AgentCli::Qwen => text.starts_with("✗ **"),
            _ => false,
        };
        match update {
            SessionUpdate::AgentMessageChunk(chunk) if is_notice(block_text(&chunk.content)) => {
                Self::Notice(words(chunk))
            }
            SessionUpdate::AgentMessageChunk(chunk) => Self::Words(words(chunk)),
            SessionUpdate::AgentThoughtChunk(chunk) => Self::Thought(words(chunk)),
            SessionUpdate::ToolCall(call) => Self::Call(call.into()),
            SessionUpdate::ToolCallUpdate(call) => Self::Call(call),
            other => Self::Other(other),
        }
    }
}

pub(super) fn block_text(block: &ContentBlock) -> &str {
    if let ContentBlock::Text(block) = block { &block.text } else { "" }
}

pub(super) fn has_ended(call: &ToolCallUpdate) -> bool {
    matches!(call.fields.status, Some(ToolCallStatus::Completed | ToolCallStatus::Failed))
}

/// The session's choice of models, among the options that come with an answer or an update.
pub(super) fn model_option(holder: &Value) -> Option<(String, SessionConfigSelect)> {
    let options = holder["configOptions"].as_array()?.iter();
    options.filter_map(|option| SessionConfigOption::deserialize(option).ok()).find_map(|option| {
        let is_model = option.category == Some(SessionConfigOptionCategory::Model) || &*option.id.0 == "model";
        match option.kind {
            SessionConfigKind::Select(choice) if is_model => Some((option.id.to_string(), choice)),
            _ => None,
        }
    })
}

pub(super) fn models(choice: &SessionConfigSelect) -> Vec<&SessionConfigSelectOption> {
    match &choice.options {
        SessionConfigSelectOptions::Ungrouped(models) => models.iter().collect(),
        SessionConfigSelectOptions::Grouped(groups) => groups.iter().flat_map(|group| &group.options).collect(),
        _ => Vec::new(),
    }
}

/// The account's trouble that a turn's last words tell of, if they do. Some agents have no other way to tell it.
pub(super) fn trouble_in(words: &str) -> Option<ProviderError> {
    let error = ProviderError::quoted(words.trim());
    let ending = error.clone().ending(&Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC));
    (words.len() <= ERROR_BYTES_MAX && !matches!(ending, RunEnd::Failed { .. })).then_some(error)
}
