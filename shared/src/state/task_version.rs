//! The two versions of an approved task that a mission has amended. One is the task's, and the other is set aside.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// All of a task that an amendment changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskVersion {
    pub spec: Spec,
    pub revision: String,
    pub routing: Routing,
    pub proposed_by: Arc<Actor>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub approval: Option<Approval>,
    /// Where the task stood when this was set aside.
    pub state: StateName,
}

impl Task {
    pub(crate) fn version(&self) -> Box<TaskVersion> {
        Box::new(TaskVersion {
            spec: self.spec.clone(),
            revision: self.revision.clone(),
            routing: self.routing.clone(),
            proposed_by: self.proposed_by.clone(),
            approval: self.approval.clone(),
            state: self.state.name(),
        })
    }

    /// What stands again if the amendment that waits at the gate is rejected.
    pub(crate) fn approved_version(&self) -> Option<&TaskVersion> {
        self.set_aside.as_deref().filter(|version| version.approval.is_some() && self.state == State::Proposed)
    }

    /// The amendment that was rejected, for as long as that can be undone.
    pub(crate) fn rejected_amendment(&self) -> Option<&TaskVersion> {
        let is_last = self.trail.decisions.last().is_some_and(|last| last.kind == DecisionKind::Rejected);
        self.set_aside.as_deref().filter(|_| is_last && self.approval.is_some() && self.state.name().is_open())
    }
}
