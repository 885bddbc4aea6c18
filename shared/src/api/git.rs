//! What the server tells of a canvas's repository.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Branch, GoalId, GoalState, Text, Timestamp};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BaseRequest {
    pub goal: GoalId,
}

/// The branch that work is delivered to, as it is now. The commit can be fetched from `/git/CODE`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Base {
    pub branch: String,
    pub commit: String,
    /// What others have added to the goal's pushed branch, which a later delivery must keep.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub added: Option<String>,
    /// Where the base no longer has all that the goal was built on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<Replay>,
}

/// A goal's own commits, made again on a base that was rewritten.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Replay {
    /// What a fix merges in place of the base: its files, on top of both its old history and its new.
    pub against: String,
    /// Oldest first, with what others added. They are unsigned, and no hook has seen them.
    pub commits: Vec<String>,
    /// The files that keep the goal from being replayed.
    pub conflicts: Vec<String>,
    /// The conflicts are with what others added, and not with the base.
    pub added: bool,
}

/// A goal's done tasks, by id and title, and whether the branch that is being planned has their code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OtherWork {
    pub goal: GoalId,
    pub title: Text,
    pub state: GoalState,
    pub present: Vec<String>,
    pub absent: Vec<String>,
    /// Absent too, and not on their own goal's branch either: people's own agents committed them elsewhere.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub loose: Vec<String>,
}

/// A file that two lines of work changed in ways that git could not join.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Conflict {
    pub path: String,
    /// The task's or the goal's own, then the one that came in.
    pub sides: Vec<ConflictSide>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConflictSide {
    /// Such as `main`.
    pub name: String,
    pub commit: String,
    /// Of its latest commits that change the file.
    pub messages: Vec<String>,
    pub change: SideChange,
    /// What became of that change in the work under review.
    pub fate: Option<Fate>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum SideChange {
    Text { patch: String },
    Binary { bytes: u64 },
    Removed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Fate {
    Kept,
    /// The lines that this side added and the result lacks, and those that it removed and the result has.
    Altered {
        missing: Vec<String>,
        restored: Vec<String>,
    },
    /// The result is the other side's file, or lacks this side's binary file or its removal.
    Dropped,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DiffQuery {
    /// Only this file, which then has the whole size limit to itself.
    #[serde(default)]
    pub path: Option<String>,
    /// Give each line its `syntax`, which takes longer.
    #[serde(default)]
    pub syntax: bool,
    /// Only what has changed since the caller last looked. All of it, where the reply has no `looked_at`.
    #[serde(default)]
    pub since: bool,
}

/// The caller has looked at a diff. It counts only while this is still the diff's `commit`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DiffLook {
    pub commit: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PatchQuery {
    /// With the contents of binary files, as `git apply` needs them.
    #[serde(default)]
    pub binary: bool,
    /// As for a diff.
    #[serde(default)]
    pub since: bool,
}

/// The commit in which a task or a goal can be tried. All of this can be fetched from `/git/CODE`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Triable {
    pub goal: GoalId,
    pub commit: String,
    pub branch: Option<Branch>,
    /// The object of each tag on its history, by the tag's full name.
    pub tags: BTreeMap<String, String>,
}

/// What a task or a goal changes. It has no commit and no files while there is no work.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    pub commit: Option<String>,
    pub files: Vec<FileDiff>,
    /// How many more files changed than are listed.
    pub files_omitted: usize,
    /// When the caller last looked at another version of it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub looked_at: Option<Timestamp>,
    /// It has only what changed since then.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub since: bool,
    /// The files of which it has all the change even so, since the base changed the same lines.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub shown_whole: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileDiff {
    pub path: String,
    pub renamed_from: Option<String>,
    pub change: FileChange,
    pub added: u32,
    pub removed: u32,
    pub binary: bool,
    /// Some or all of its lines are left out for size. Ask for it by `path` to get more.
    pub truncated: bool,
    pub hunks: Vec<Hunk>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileChange {
    Added,
    Deleted,
    Renamed,
    #[default]
    Modified,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hunk {
    /// `@@ -1,4 +1,5 @@ fn main()`
    pub header: String,
    pub lines: Vec<DiffLine>,
}

/// An added line has only a `new` number, a removed one only an `old` number, and context has both.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DiffLine {
    pub old: Option<u32>,
    pub new: Option<u32>,
    pub text: String,
    /// From the start of `text`, the length of each stretch in bytes, and what it is. The rest is plain.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub syntax: Vec<(usize, Syntax)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Syntax {
    Plain,
    Comment,
    String,
    Constant,
    Keyword,
    Name,
}
