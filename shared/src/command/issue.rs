//! What the server read on GitHub about an issue, or wrote there.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "that", rename_all = "snake_case")]
pub enum IssueSight {
    /// It is to become a goal. `later` are the parts that its brief lacks.
    Taken {
        issue: Issue,
        order: IssueOrder,
        later: Vec<IssuePart>,
    },
    /// Some parts may be new or changed, and those with the keys `gone` are no more.
    Changed {
        goal: GoalId,
        parts: Vec<IssuePart>,
        gone: Vec<String>,
    },
    Commented {
        goal: GoalId,
        comment: StatusComment,
    },
    /// All that now keeps issues from being taken or followed.
    Troubled {
        troubles: Vec<Text>,
    },
}

/// A `NewGoal` or a `NewJob`, with the issue's words in place of its address.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum IssueOrder {
    Goal { title: Text, brief: Brief, policy: Option<Box<Policy>>, plan: bool },
    Job { title: Text, job: JobOrder },
}

impl From<IssueSight> for Observation {
    fn from(sight: IssueSight) -> Self {
        Self::Issue(Box::new(sight))
    }
}
