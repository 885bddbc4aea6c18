//! What an import yields: tasks in goals, with dependencies that have no cycle.

use std::collections::HashMap;

use shared::ImportedStatus;

use crate::identity::{Marks, Recognition};
use crate::item::{Item, ParsedBacklog};
use crate::text::{one_line, paragraphs, quoted};
use crate::{Columns, ImportError, links};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Todo,
    Kiro,
    SpecKit,
    Beads,
    TaskMaster,
    BacklogMd,
    GitHub,
    GitHubProject,
    Table,
}

impl Format {
    /// Its name in a report.
    pub fn name(self) -> &'static str {
        match self {
            Self::Todo => "todo",
            Self::Kiro => "kiro",
            Self::SpecKit => "spec-kit",
            Self::Beads => "beads",
            Self::TaskMaster => "task-master",
            Self::BacklogMd => "backlog-md",
            Self::GitHub => "github",
            Self::GitHubProject => "github-project",
            Self::Table => "csv",
        }
    }

    /// The goal for tasks that are in no group.
    pub(crate) fn default_goal(self) -> &'static str {
        match self {
            Self::Beads => "Beads backlog",
            Self::TaskMaster => "Task Master backlog",
            Self::BacklogMd => "Backlog.md tasks",
            Self::GitHub => "GitHub issues",
            Self::GitHubProject => "GitHub project",
            Self::Todo | Self::Kiro | Self::SpecKit | Self::Table => "Imported tasks",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Backlog {
    pub format: Format,
    pub tasks: Vec<BacklogTask>,
    /// The distinct blocking links that the source states between these tasks.
    pub dependencies: usize,
    /// Records that are not tasks, such as deleted ones and pull requests.
    pub skipped: usize,
    /// The first of those, each as a sentence.
    pub skipped_names: Vec<String>,
    pub warnings: Vec<String>,
    /// How a table was read.
    pub columns: Option<Columns>,
    pub(crate) title: String,
    pub(crate) default_goal: String,
    pub(crate) notes: Vec<String>,
    /// The serial number of this source, and then those of the earlier ones that it continues.
    pub(crate) serials: Vec<Option<usize>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BacklogTask {
    /// Names this task in the canvas, once [`Backlog::identify`] has run.
    pub key: String,
    pub recognition: Recognition,
    /// Its id in the source, if that lasts.
    pub id: Option<String>,
    pub goal: String,
    pub title: String,
    /// Empty where the source gives none.
    pub done_when: String,
    pub body: String,
    pub files: Vec<String>,
    pub priority: Option<u8>,
    pub outcome: ImportedStatus,
    /// Positions in [`Backlog::tasks`].
    pub depends_on: Vec<usize>,
    pub(crate) notes: Vec<usize>,
    pub(crate) marks: Marks,
}

impl Backlog {
    pub(crate) fn assemble(mut reading: ParsedBacklog) -> Result<Self, ImportError> {
        let items = distinct(&mut reading)?;
        let ParsedBacklog { format, title, default_goal, notes, columns, skipped, skipped_names, mut warnings, .. } =
            reading;
        if items.is_empty() {
            let cause = if skipped == 0 { "it lists none" } else { "all that it lists is deleted or no task" };
            return Err(ImportError::new(format!("No tasks found: {cause}. Check that this is the right file.")));
        }
        let default_goal = Some(one_line(&default_goal)).filter(|goal| !goal.is_empty());
        let default_goal = default_goal.unwrap_or_else(|| format.default_goal().to_owned());
        let (title, notes) = (one_line(&title), notes.into_iter().map(|note| paragraphs(&note)).collect());
        let links = links::resolve(&items, &mut warnings);
        let ungrouped = items.iter().filter(|item| item.group.trim().is_empty()).count();
        reading.gauge.take(ungrouped * default_goal.len())?;
        let to_task = |(item, depends_on)| BacklogTask::new(item, depends_on, &default_goal);
        let tasks = items.into_iter().zip(links.waits_for).map(to_task).collect();
        let (dependencies, serials) = (links.stated, Vec::new());
        Ok(Self {
            format,
            tasks,
            dependencies,
            skipped,
            skipped_names,
            warnings,
            columns,
            title,
            default_goal,
            notes,
            serials,
        })
    }

    pub fn count(&self, outcome: ImportedStatus) -> usize {
        self.tasks.iter().filter(|task| task.outcome == outcome).count()
    }
}

impl BacklogTask {
    fn new(item: Item, depends_on: Vec<usize>, default_goal: &str) -> Self {
        let goal = Some(one_line(&item.group)).filter(|group| !group.is_empty());
        let facts: String = item.facts.iter().flat_map(|fact| ["\n- ", fact]).collect();
        Self {
            key: String::new(),
            recognition: Recognition::New,
            marks: Marks::of(&item),
            id: item.id.filter(|_| item.id_lasts),
            goal: goal.unwrap_or_else(|| default_goal.to_owned()),
            title: item.title,
            done_when: paragraphs(&item.done_when),
            body: format!("{}\n{facts}", paragraphs(&item.body)).trim().to_owned(),
            files: item.files,
            priority: item.priority,
            outcome: item.outcome,
            depends_on,
            notes: item.notes,
        }
    }

    /// How a report names it.
    pub fn name(&self) -> String {
        quoted(&self.title)
    }
}

/// The items, each with a title and an id of its own. An exact repeat, as overlapping pages give, is skipped.
fn distinct(reading: &mut ParsedBacklog) -> Result<Vec<Item>, ImportError> {
    let mut items: Vec<Item> = Vec::with_capacity(reading.items.len());
    let mut positions = HashMap::new();
    for mut item in std::mem::take(&mut reading.items) {
        item.title = one_line(&item.title);
        let refuse = |cause: String| ImportError { file: item.file.clone(), ..ImportError::at(item.line, cause) };
        if item.title.is_empty() {
            return Err(refuse("This task has no title. Give it one, or remove it.".into()));
        }
        let position = item.id.clone().map(|id| *positions.entry(id).or_insert(items.len()));
        match position.and_then(|position| items.get(position)) {
            None => items.push(item),
            Some(first) if (&first.title, first.outcome) == (&item.title, item.outcome) => {
                reading.skip(&item.title, "listed twice");
            }
            Some(first) => {
                let id = quoted(item.id.as_deref().unwrap_or_default());
                let place = first.file.as_deref().map_or_else(|| format!("line {}", first.line), one_line);
                return Err(refuse(format!("The id {id} is also used in {place}. Keep one, or give one another id.")));
            }
        }
    }
    Ok(items)
}
