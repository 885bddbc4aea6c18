use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// Tasks that failed a check as one batch, among which the cause is still to be found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Suspects {
    pub tasks: Vec<TaskId>,
    pub check: Text,
}

/// Other work reached the goal's branch first, and clashes with the task's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LostRace {
    /// The head that it clashed with.
    pub head: String,
    /// The shared files that it changes. Its fix takes a turn at them.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub files: Vec<String>,
}
