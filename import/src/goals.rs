//! A backlog as the goals of `Command::Import`, within the limits that the rules enforce.

use std::collections::{HashMap, HashSet};

use shared::{ImportedGoal, ImportedTask, LockPath, TaskDraft, Text, limits};

use crate::identity::key;
use crate::text::{quoted, shortened};
use crate::{Backlog, BacklogTask};

/// Text that concerns several goals is in the brief of each, until this much has been repeated.
const REPEATED_BYTES_MAX: usize = 1 << 20;

impl Backlog {
    /// The new tasks, by goal, in their order. `open` are the keys of the canvas's open goals. What had to be cut is
    /// added to the warnings.
    pub fn goals<'a>(&mut self, open: impl IntoIterator<Item = &'a str>) -> Vec<ImportedGoal> {
        let (mut groups, mut positions) = (Vec::<Vec<&BacklogTask>>::new(), HashMap::new());
        for task in self.tasks.iter().filter(|task| task.recognition.is_new()) {
            let position = *positions.entry(task.goal.to_lowercase()).or_insert(groups.len());
            groups.resize_with(groups.len().max(position + 1), Vec::new);
            groups[position].push(task);
        }
        let open: HashSet<&str> = open.into_iter().collect();
        let mut namesakes: Vec<&str> = open.iter().copied().collect();
        namesakes.sort_unstable();
        let mut briefs = Briefs::of(&self.notes);
        let mut goals = Vec::new();
        for tasks in groups {
            let (title, brief) = (&tasks[0].goal, briefs.next(&tasks));
            if brief.len() > limits::TEXT_BYTES {
                let (title, most) = (quoted(title), limits::TEXT_BYTES / 1000);
                self.warnings
                    .push(format!("The goal {title} has more than {most} kB of text, and keeps only that much."));
            }
            let stem = key::goal_stem(self.format, title);
            let mut own = self.serials.iter().map(|serial| key::goal(&stem, *serial));
            // Another source's goal of this title takes the tasks too, unless their brief would be lost there.
            let namesake = namesakes.get(namesakes.partition_point(|key| *key < stem.as_str()));
            let namesake = namesake.filter(|key| brief.is_empty() && key.starts_with(&stem)).map(|key| key.to_string());
            let source = own.clone().find(|key| open.contains(key.as_str())).or(namesake).or_else(|| own.next());
            let task = |task: &&BacklogTask| {
                let draft = draft(task, &self.tasks, &mut self.warnings);
                ImportedTask { source: task.key.clone(), status: task.outcome, draft }
            };
            goals.push(ImportedGoal {
                id: None,
                source: source.unwrap_or_else(|| stem.clone()),
                title: Text::from(&*shortened(title, limits::TITLE_BYTES)),
                brief: Text::from(&*shortened(&brief, limits::TEXT_BYTES)),
                tasks: tasks.iter().map(task).collect(),
            });
        }
        goals
    }
}

/// Shares out the text that belongs to no task.
struct Briefs<'a> {
    /// Each note, and whether a goal has it yet.
    notes: Vec<(&'a str, bool)>,
    repeated_bytes: usize,
}

impl<'a> Briefs<'a> {
    fn of(notes: &'a [String]) -> Self {
        Self { notes: notes.iter().map(|note| (note.as_str(), false)).collect(), repeated_bytes: 0 }
    }

    fn next(&mut self, tasks: &[&BacklogTask]) -> String {
        let (mut seen, mut brief) = (HashSet::from([0]), String::new());
        for at in tasks.iter().flat_map(|task| &task.notes).filter(|at| seen.insert(**at)).chain(&[0]) {
            let (note, is_given) = &mut self.notes[*at];
            let is_repeat = std::mem::replace(is_given, true);
            self.repeated_bytes += if is_repeat { note.len() } else { 0 };
            if !note.is_empty() && (!is_repeat || self.repeated_bytes <= REPEATED_BYTES_MAX) {
                brief.extend([if brief.is_empty() { "" } else { "\n\n" }, *note]);
            }
        }
        brief
    }
}

fn draft(task: &BacklogTask, all: &[BacklogTask], warnings: &mut Vec<String>) -> TaskDraft {
    let mut warn = |what: &str| warnings.push(format!("{} {what}.", quoted(&task.title)));
    // A title that is really a paragraph goes on in the body.
    let is_long = task.title.len() > limits::TITLE_BYTES;
    let body = if is_long { format!("{}\n\n{}", task.title, task.body) } else { task.body.clone() };
    if body.len().max(task.done_when.len()) > limits::TEXT_BYTES {
        warn(&format!("has more than {} kB of text, and keeps only that much", limits::TEXT_BYTES / 1000));
    }
    if task.depends_on.len().max(task.files.len()) > limits::LIST_ITEMS {
        warn(&format!("has more than {} dependencies or files, and keeps only that many", limits::LIST_ITEMS));
    }
    let (files, foreign): (Vec<_>, Vec<_>) = task.files.iter().partition(|path| LockPath::parse(path, &[]).is_ok());
    if let Some(path) = foreign.first() {
        warn(&format!("names {}, which is no path in the repository and is left out", quoted(path)));
    }
    TaskDraft {
        title: Text::from(&*shortened(&task.title, limits::TITLE_BYTES)),
        done_when: Text::from(&*shortened(&task.done_when, limits::TEXT_BYTES)),
        body: Text::from(&*shortened(&body, limits::TEXT_BYTES)),
        files: files.into_iter().take(limits::LIST_ITEMS).cloned().collect(),
        depends_on: task.depends_on.iter().take(limits::LIST_ITEMS).map(|at| all[*at].key.clone()).collect(),
        priority: task.priority,
        ..TaskDraft::default()
    }
}
