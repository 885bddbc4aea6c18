//! A task's or a goal's thread: what was said, found and decided, in order and ready to show.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{LeaseId, Receipt, Residual, Subject, Text, Timestamp};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ThreadQuery {
    /// Only what came before this, which is the `older` of another page.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub before: Option<u64>,
}

/// The latest posts, oldest first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ThreadPage {
    pub posts: Vec<Post>,
    /// The `before` of the page that precedes this one, if there may be one.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub older: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Post {
    /// Its first event in the record.
    pub seq: u64,
    pub at: Timestamp,
    pub kind: PostKind,
    /// The thread's own, or one of its goal's tasks, or its task's goal.
    pub subject: Subject,
    pub by: Arc<str>,
    /// What they did, to follow their name.
    pub did: String,
    /// Their words, whole.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub text: Text,
    /// A question's options, a review's criteria, or a plan's tasks or assumptions.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub points: Vec<String>,
    /// Where it stands now, such as `sent`, `delivered` or `fixed`.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub status: Option<PostStatus>,
    /// Small print: who has had a message, or a mission's model and cost.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub aside: String,
    /// The mission whose log tells more.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub log: Option<LeaseId>,
    /// What one mission saw in a row.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub receipts: Vec<Receipt>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub residual: Option<Residual>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PostKind {
    /// A person's message.
    Message,
    /// An agent's words back.
    Reply,
    Question,
    Answer,
    Plan,
    Result,
    Review,
    Finding,
    Decision,
    /// Why work stopped or came back. Its text may be what a command printed.
    Trouble,
    Note,
    Receipt,
    /// A model was launched, or an agent claimed the task.
    Mission,
    /// Anything else that happened.
    Event,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PostStatus {
    pub word: String,
    /// True for what went well, false for what wants a look, and nothing for neither.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub good: Option<bool>,
}
