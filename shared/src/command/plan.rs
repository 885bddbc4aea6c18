use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    /// A new goal's title, or the id of an existing one. A mission's plan always goes to its own goal.
    #[serde(default)]
    pub goal: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub brief: Text,
    /// A planner's mission may give none, with a `note`.
    #[serde(default)]
    pub tasks: Vec<TaskDraft>,
    /// For the person: why the plan has this shape, or why there is nothing to do.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub note: Text,
    /// What the plan takes for granted. Those of a planner's mission replace the goal's earlier ones.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub assumptions: Option<Vec<Text>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskDraft {
    #[serde(default)]
    pub title: Text,
    #[serde(default)]
    pub done_when: Text,
    /// A name by which other tasks of this plan can depend on it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub key: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub body: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub files: Vec<String>,
    /// Task ids, or keys of this plan.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub depends_on: Vec<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub priority: Option<u8>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub difficulty: Option<Difficulty>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub check: Option<Text>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub assignee: Option<String>,
    /// Asks for a security review.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub security: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Amendment {
    pub id: TaskId,
    #[serde(flatten)]
    pub edit: TaskEdit,
    /// Cancels the task.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub withdraw: bool,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reason: Text,
    /// The revision that the sender saw.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub revision: Option<String>,
}

impl Amendment {
    pub fn new(id: TaskId, edit: TaskEdit) -> Self {
        Self { id, edit, withdraw: false, reason: Text::default(), revision: None }
    }
}

/// The fields to change. A blank `check` or `assignee` removes it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskEdit {
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub title: Option<Text>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub done_when: Option<Text>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub body: Option<Text>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub files: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub depends_on: Option<Vec<TaskId>>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub check: Option<Text>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub priority: Option<u8>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub difficulty: Option<Difficulty>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub assignee: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub security: Option<bool>,
}

/// A new task is an edit of an empty one.
impl From<TaskEdit> for TaskDraft {
    fn from(edit: TaskEdit) -> Self {
        Self {
            title: edit.title.unwrap_or_default(),
            done_when: edit.done_when.unwrap_or_default(),
            key: None,
            body: edit.body.unwrap_or_default(),
            files: edit.files.unwrap_or_default(),
            depends_on: edit.depends_on.iter().flatten().map(TaskId::to_string).collect(),
            priority: edit.priority,
            difficulty: edit.difficulty,
            check: edit.check.filter(|check| !check.is_blank()),
            assignee: edit.assignee.filter(|name| !name.is_empty()),
            security: edit.security.unwrap_or_default(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImportedGoal {
    /// An existing goal to add to. Otherwise it is the open one with this `source`, or a new one.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub id: Option<GoalId>,
    pub source: String,
    pub title: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub brief: Text,
    pub tasks: Vec<ImportedTask>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImportedTask {
    /// Its stable key, such as `beads:bd-12`. One that was imported before is skipped.
    pub source: String,
    pub status: ImportedStatus,
    /// `done_when` may be blank. `depends_on` holds sources, of this import or an earlier one, or task ids.
    pub draft: TaskDraft,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ImportedStatus {
    #[default]
    Open,
    Done,
    Dropped,
}

/// A producer's report.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Completion {
    #[serde(default)]
    pub result: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub commit: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub pr: Option<Text>,
    /// The files that it says it changed.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub files: Vec<String>,
    /// The name of a document that it delivers.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub document: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub residuals: Vec<Text>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub disputes: Vec<Dispute>,
    /// A command that fails without the work and passes with it. A blank one withdraws an earlier offer.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub proof: Option<Text>,
    /// The latest in the agent's repository. The rules pick those that were made for this task.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub unchecked_edits: Box<[UncheckedEdit]>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReleaseKind {
    #[default]
    Handback,
    Failed,
    Question,
}
