use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{LeaseId, TaskId};

/// What the edit hook asks before an agent changes files.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EditQuestion {
    /// Relative to the repository's root.
    pub files: Vec<String>,
    /// The leases that the agent's session has been seen to use. A mission's credential names its own.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub leases: Vec<LeaseId>,
    /// The task whose own worktree the files are in.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub worktree_of: Option<TaskId>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EditAnswer {
    /// Why the edit must not happen, and what to do next. Nothing means that it may.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub denial: Option<String>,
}
