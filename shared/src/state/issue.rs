//! The GitHub issue that a goal was made of.

use std::collections::BTreeMap;

use imbl::{OrdMap, OrdSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// The keys of an issue's parts. A comment's is its own.
pub const ISSUE_TEXT: &str = "text";
pub const ISSUE_CLOSED: &str = "closed";

/// What a canvas knows of all its issues.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Issues {
    /// The latest goal that was made of each, by the issue's id.
    pub goals: OrdMap<String, GoalId>,
    /// The goals of the project's own issues, until their comment is final.
    pub followed: OrdSet<GoalId>,
    /// What keeps issues from being taken or followed.
    pub troubles: Vec<Text>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Issue {
    /// GitHub's own, which outlasts a renaming.
    pub id: String,
    pub url: String,
    /// It is in another repository than the project's, and so is neither followed nor written to.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub foreign: bool,
    /// Missions are given a stranger's words, so only a person approves.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub untrusted: bool,
    /// Its text changed after it was labelled. Nothing is planned until a person has let that in.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub withheld: bool,
    /// The version of each part that is in the brief, or has been put to a person.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub seen: BTreeMap<String, String>,
    /// What waits for a person.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub news: Vec<IssueNews>,
    /// The number of the latest news.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub numbered: u32,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub comment: StatusComment,
}

/// An issue's text, one of its comments, or its being closed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IssuePart {
    pub key: String,
    pub version: String,
    /// What happened, in one of Tandem's sentences.
    pub about: Text,
    /// As missions would get it, with a stranger's words marked.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub text: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub untrusted: bool,
}

/// A number stands for one version of a part, so a ruling on it binds to what was read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IssueNews {
    pub number: u32,
    pub at: Timestamp,
    pub part: IssuePart,
}

/// How far Tandem's one comment on an issue has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StatusComment {
    #[default]
    Unwritten,
    /// Recorded before it is sent, so it may or may not be there.
    Begun,
    Written,
    /// The goal has ended, and GitHub is asked no more about it.
    Final,
}

impl Goal {
    pub fn has_untrusted_words(&self) -> bool {
        self.issue.as_ref().is_some_and(|issue| issue.untrusted)
    }
}
