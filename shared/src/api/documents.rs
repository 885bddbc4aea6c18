//! Text documents over HTTP.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Timestamp;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DocumentText {
    pub name: String,
    pub text: String,
    pub version: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DocumentWrite {
    pub text: String,
    /// The version that `text` was made from. Without it, `text` is appended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// A write that repeats an earlier one's id changes nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DocumentVersion {
    pub version: String,
}

/// One author's edits in one sitting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DocumentEdit {
    pub by: String,
    pub at: Timestamp,
    /// The version that they led to.
    pub version: String,
    /// The version before them, unless they began the document.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous: Option<String>,
}
