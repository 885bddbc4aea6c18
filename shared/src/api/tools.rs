use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AgentId, LeaseId, UncheckedEdit};

/// One MCP tool call, as the stdio bridge and `tandem call` forward it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolCall {
    /// As the model sent them.
    #[serde(default)]
    pub arguments: serde_json::Map<String, serde_json::Value>,
    /// The canvas to use unless the arguments or the credential name one.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub canvas: Option<String>,
    /// The agent to use unless the arguments name one. With neither, it is this credential's standing agent.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub agent: Option<AgentId>,
    /// Several names share this connection, so a write to a held task must name its `agent` or `lease`.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub shared: bool,
    /// Any unique string. Sending it again gives the first answer and changes nothing.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub request: Option<String>,
    /// No model reads the reply, so it is to carry no messages.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub aside: bool,
    /// The sender keeps its leases alive with heartbeats.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub heartbeats: bool,
    /// The root of the checkout that the agent works in.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub checkout: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub computer: Option<String>,
    /// With `task_complete`: what the edit hook could not ask about, in the sender's repository.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub unchecked_edits: Vec<UncheckedEdit>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToolReply {
    /// What the model is given. A refusal is an HTTP error instead.
    pub result: serde_json::Value,
    pub canvas: String,
    /// The agent that it was done as.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub agent: Option<AgentId>,
    /// A lease that this call obtained.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub lease: Option<LeaseId>,
    /// How long a lease outlives its last heartbeat.
    pub lease_seconds: u32,
}
