//! What a table's columns mean, as a person chooses it and as it was read.

use std::str::FromStr;

use crate::ImportError;
use crate::text::{folded, one_line, quoted};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ColumnRole {
    Title,
    Id,
    Body,
    DoneWhen,
    Status,
    Resolution,
    Ticked,
    Priority,
    Goal,
    DependsOn,
    Parent,
    Files,
    /// Jira's "To Do", "In Progress" or "Done" for a status of any name.
    StatusCategory,
    /// The day on which Jira gave the issue a resolution.
    Resolved,
    /// Jira names a parent by this number, and all else by its key.
    IssueNumber,
}

impl ColumnRole {
    /// Those that a person can choose, with their name in `--column` and on the board.
    pub const CHOOSABLE: [(Self, &str, &str); 12] = [
        (Self::Title, "title", "Title"),
        (Self::Id, "id", "Id"),
        (Self::Body, "body", "Body"),
        (Self::DoneWhen, "done-when", "Done when"),
        (Self::Status, "status", "Status"),
        (Self::Resolution, "resolution", "Resolution"),
        (Self::Ticked, "done", "Done, yes or no"),
        (Self::Priority, "priority", "Priority"),
        (Self::Goal, "goal", "Goal"),
        (Self::DependsOn, "depends-on", "Depends on"),
        (Self::Parent, "parent", "Parent"),
        (Self::Files, "files", "Files"),
    ];
}

/// For each meaning that a person settled, the heading as they wrote it: a name, `#3`, or nothing for no column.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ColumnChoices(pub(crate) Vec<(ColumnRole, String)>);

impl ColumnChoices {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn of(&self, column: ColumnRole) -> Option<&str> {
        self.0.iter().rfind(|(chosen, _)| *chosen == column).map(|(_, heading)| heading.as_str())
    }
}

/// Reads lines such as `title=Résumé`. A later one replaces an earlier.
impl FromStr for ColumnChoices {
    type Err = ImportError;

    fn from_str(text: &str) -> Result<Self, ImportError> {
        let mut choices = Vec::new();
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let choice = line.split_once('=').and_then(|(field, heading)| {
                let (column, ..) =
                    ColumnRole::CHOOSABLE.into_iter().find(|(_, name, _)| folded(name) == folded(field))?;
                Some((column, one_line(heading)))
            });
            let (column, heading) = choice.ok_or_else(|| {
                let (line, fields) = (quoted(line), ColumnRole::CHOOSABLE.map(|(_, name, _)| name).join(", "));
                ImportError::new(format!("{line} chooses no column. Write FIELD=HEADING, with one of: {fields}."))
            })?;
            choices.retain(|(earlier, _)| *earlier != column);
            choices.push((column, heading));
        }
        Ok(Self(choices))
    }
}

/// A table's headings, and the positions of those that have a meaning, best first.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Columns {
    pub headings: Vec<String>,
    pub(crate) meanings: Vec<(ColumnRole, usize)>,
}

impl Columns {
    pub fn positions(&self, column: ColumnRole) -> impl Iterator<Item = usize> {
        self.meanings.iter().filter(move |(meaning, _)| *meaning == column).map(|(_, at)| *at)
    }

    pub fn position(&self, column: ColumnRole) -> Option<usize> {
        self.positions(column).next()
    }
}
