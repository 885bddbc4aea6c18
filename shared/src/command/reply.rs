use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// The answer to a command. It is small, since it is stored for retries; views come from the state.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Reply {
    Done,
    Connected {
        agent: AgentId,
    },
    /// A plan, a new goal or a follow-up.
    Planned {
        goal: GoalId,
        tasks: Vec<TaskId>,
        warnings: Vec<String>,
    },
    Scheduled {
        schedule: ScheduleId,
    },
    /// The tasks that a decision or an import applied to.
    Affected {
        tasks: Vec<TaskId>,
        /// What an undo did, in words.
        #[serde(default, skip_serializing_if = "crate::is_default")]
        summary: Option<String>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        warnings: Vec<String>,
    },
    Claimed {
        id: TaskId,
        lease: LeaseId,
    },
    /// Losing a race is an ordinary answer.
    NotClaimed {
        reason: NotClaimed,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        holder: Option<Arc<str>>,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        next: Option<TaskId>,
    },
    /// `ClaimNext` or `StartMission` found nothing.
    Nothing {
        reason: String,
    },
    Progressed {
        lease: LeaseId,
        #[serde(default, skip_serializing_if = "crate::is_default")]
        changed: Option<Change>,
    },
    /// Where a task stands after a completion, a release or an amendment.
    Moved {
        state: StateName,
        warnings: Vec<String>,
    },
    /// `prospect` says who will read the message, or that nobody will.
    Told {
        message: MessageId,
        prospect: String,
    },
    /// Those that `Listen` took.
    Messages {
        messages: Vec<MessageId>,
    },
    Started {
        lease: LeaseId,
    },
    Receipted {
        receipt: ReceiptId,
    },
    /// The cost, in millionths of a dollar, at which a mission is to stop. Its goal may have no budget.
    Allowance {
        #[serde(default, skip_serializing_if = "crate::is_default")]
        micros: Option<u64>,
    },
    /// How the rules took a mission's outcome. A clean exit with no report, for one, is a failure.
    Ended {
        ending: Ending,
        needs_you: bool,
    },
}

impl Reply {
    pub(crate) fn affected(tasks: Vec<TaskId>) -> Self {
        Self::Affected { tasks, summary: None, warnings: Vec::new() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NotClaimed {
    Held,
    NotApproved,
    Waiting,
    FilesLocked,
    Finished,
    Paused,
}

/// What a person changed while the task was held.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub fields: Vec<String>,
    /// Every reason given since the holder was last told, oldest first.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reason: Text,
    /// About dependencies that were added unfinished, or sent back.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub warnings: Vec<String>,
    /// The task as it is now.
    #[serde(flatten)]
    pub spec: Spec,
}
