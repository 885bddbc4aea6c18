use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// A person's own agent completed the task with a commit, on which a worker runs its approved `check`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OwnCheck {
    /// The claim that the agent gets back if the check fails while it waits.
    pub lease: Grant,
    /// When it stops waiting.
    pub until: Timestamp,
}

/// Where work was found in the person's repository.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Landing {
    /// The work's own, or what a merge, a squash or a rebase made of it.
    pub commit: String,
    pub branch: String,
}

/// An edit that the hook let through because the server did not answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UncheckedEdit {
    /// Relative to the repository's root.
    pub file: String,
    pub at: Timestamp,
    /// Those that the agent's session had been seen to use.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub leases: Vec<LeaseId>,
    /// The task in whose worktree it was made.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub worktree_of: Option<TaskId>,
}
