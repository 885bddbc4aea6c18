use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// What a person and a planner have said about a goal's plan. It is forgotten once the whole plan is under way.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Planning {
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub assumptions: Vec<Text>,
    /// What the last planner to speak told the person.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub notes: Vec<Text>,
    /// That planner's mission. An agent of the person's own has none.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub noted_in: Option<LeaseId>,
    /// The words in which a person last sent the plan, or the finished goal, back.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reply: Option<Text>,
    /// The open tasks with their revisions, when a revision was last asked for.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub seen: Vec<(TaskId, String)>,
}

impl Planning {
    /// The hash of the assumptions. It is empty if there are none.
    pub(crate) fn assumed(&self) -> String {
        if self.assumptions.is_empty() { String::new() } else { text::fingerprint(&self.assumptions) }
    }

    pub(crate) fn revision_seen(&self, task: TaskId) -> Option<&String> {
        self.seen.binary_search_by_key(&task, |(id, _)| *id).ok().map(|place| &self.seen[place].1)
    }
}

impl Goal {
    /// A planner has yet to answer a person's words.
    pub fn is_being_revised(&self) -> bool {
        self.plan_wanted.is_some() && self.planning.reply.is_some()
    }
}
