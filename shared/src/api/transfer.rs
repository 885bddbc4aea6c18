//! Imports and exports.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a whole canvas's export starts.
pub const EXPORT_START: &str = r#"{"tandem_export":"#;
/// The most that another tool's backlog may hold, in all its files.
pub const IMPORT_BYTES: usize = 64 << 20;
/// The most that Tandem's own export may hold when it is imported.
pub const EXPORT_BYTES: usize = 1 << 30;
/// The name of a backlog that came through a pipe.
pub const PIPED: &str = "input";
/// The name of the [`ImportChoice`] that is no column.
pub const ENCODING_CHOICE: &str = "encoding";

/// The query of an import. Its body is the file itself, or else a folder.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ImportRequest {
    /// The file's or the folder's name.
    pub name: String,
    /// Where it is kept, which tells it from another of the same name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The encoding of a file that is neither UTF-8 nor marked, such as `windows-1250`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// What a table's columns hold: a line such as `title=Summary` or `status=#3` for each.
    pub columns: String,
    /// Answer with `choices`, and with `problem` in place of a refusal that a choice could mend.
    pub offer_choices: bool,
    /// A random name under which the import's progress can be asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticket: Option<String>,
    /// The body is one line of JSON, a list of `[path, length]`, and then those files' bytes.
    pub folder: bool,
    /// Report what would happen, and store nothing.
    pub dry_run: bool,
    /// For Tandem's own export: the main checkout on the host to bind the canvas to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
}

impl ImportRequest {
    /// The line that opens a folder's body.
    pub fn listing(files: &[(String, usize)]) -> String {
        serde_json::to_string(files).unwrap_or_default() + "\n"
    }

    /// Whether a file among several is read. Only Backlog.md comes as a folder, and others are listed with no bytes.
    pub fn reads(path: &str) -> bool {
        [".md", "config.yml", "config.yaml"].iter().any(|ending| path.to_lowercase().ends_with(ending))
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImportReport {
    pub format: String,
    /// The canvas that has the tasks.
    pub code: String,
    pub dry_run: bool,
    /// Those in the source: `open`, `done` and `dropped`.
    pub tasks: usize,
    pub open: usize,
    pub done: usize,
    pub dropped: usize,
    /// The distinct blocking links that the source states between its tasks.
    pub dependencies: usize,
    /// Records that are not tasks, such as deleted ones.
    pub skipped: usize,
    /// Tasks that the canvas did not have.
    pub new: usize,
    /// New open tasks with no done condition.
    pub without_done_when: usize,
    /// The first of the goals that get tasks.
    pub goals: Vec<ImportedGroup>,
    pub warnings: Vec<String>,
    /// A sentence for each of the first tasks that are not new, and of the first records that were skipped.
    #[serde(default)]
    pub not_added: Vec<String>,
    /// The columns that a table was read by, such as `title=Summary`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// What Tandem's own export holds, if its canvas is not here yet: `5 tasks and 2 documents`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restores: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<ImportChoice>,
    /// Why nothing could be read with the present choices.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

/// A setting of the reading that a person can change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImportChoice {
    /// `encoding`, or a field of `columns`.
    pub name: String,
    pub label: String,
    pub chosen: String,
    /// Each one's value and text.
    pub options: Vec<(String, String)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImportProgress {
    pub step: String,
    /// Of this step, where that is known.
    pub percent: Option<u8>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ImportedGroup {
    pub title: String,
    pub tasks: usize,
    /// The first titles, open tasks before finished ones.
    pub sample: Vec<String>,
}

impl ImportReport {
    /// The format as a person knows it.
    pub fn source(&self) -> &str {
        match self.format.as_str() {
            "todo" => "Markdown list",
            "beads" => "Beads",
            "task-master" => "Task Master",
            "backlog-md" => "Backlog.md",
            "github" => "GitHub issues",
            "github-project" => "GitHub project",
            "kiro" => "Kiro",
            "csv" => "Table",
            "tandem" => "Tandem export",
            other => other,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    /// The whole canvas, which an import restores.
    #[default]
    #[serde(alias = "json")]
    Jsonl,
    #[serde(alias = "md")]
    Markdown,
    Csv,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExportRequest {
    pub format: ExportFormat,
}
