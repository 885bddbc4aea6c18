//! Task Master's tasks.json: `{tasks}`, or `{tag: {tasks}}`. Ids count from 1 in each tag and under each task.

use crate::item::{Item, ParsedBacklog};
use crate::syntax::json::Object;
use crate::text::folded;
use crate::{Format, ImportError, Options};

const DEFAULT_TAG: &str = "master";
const PLACED: [&str; 9] = [
    "title",
    "description",
    "details",
    "acceptancecriteria",
    "teststrategy",
    "priority",
    "status",
    "dependencies",
    "parenttaskid",
];

/// Each tag's name and content, if this is a Task Master file.
pub fn tags<'a>(root: &Object<'a>) -> Option<Vec<(String, Object<'a>)>> {
    if root.has_array("tasks") {
        return Some(vec![(DEFAULT_TAG.to_owned(), root.clone())]);
    }
    let tags = root.children().filter(|(_, tag)| tag.has_array("tasks")).map(|(name, tag)| (name.to_owned(), tag));
    Some(tags.collect::<Vec<_>>()).filter(|tags| !tags.is_empty())
}

pub fn read(root: &Object, tags: &[(String, Object)], options: &Options) -> Result<ParsedBacklog, ImportError> {
    let mut reading = ParsedBacklog::new(Format::TaskMaster, options);
    if !root.has_array("tasks") {
        let names: Vec<String> = tags.iter().map(|(tag, _)| folded(tag)).collect();
        reading.notes[0] = root.rest_as_text(&names.iter().map(String::as_str).collect::<Vec<_>>());
    }
    for (tag, content) in tags {
        let (tasks, first) = (content.objects("tasks")?, reading.items.len());
        options.gauge.expect(tasks.len());
        add_all(&mut reading, &tasks, tag)?;
        let note = reading.note(&content.rest_as_text(&["tasks"]));
        reading.items[first..].iter_mut().for_each(|item| item.notes.extend(note));
    }
    Ok(reading)
}

/// The tasks alone, as `jq .tasks` leaves them.
pub fn read_list(tasks: &[Object], options: &Options) -> Result<ParsedBacklog, ImportError> {
    let mut reading = ParsedBacklog::new(Format::TaskMaster, options);
    add_all(&mut reading, tasks, DEFAULT_TAG).map(|()| reading)
}

fn add_all(reading: &mut ParsedBacklog, tasks: &[Object], tag: &str) -> Result<(), ImportError> {
    for task in tasks {
        let (position, subtasks) = (reading.items.len(), task.objects("subtasks")?);
        let number = add(reading, task, tag, None)?;
        reading.gauge.expect(subtasks.len());
        for subtask in subtasks {
            add(reading, &subtask, tag, Some((&number, position)))?;
        }
    }
    Ok(())
}

/// Adds a task, or a subtask of the one with that number and position, and gives its number, such as `3` or `3.1`.
fn add(
    reading: &mut ParsedBacklog,
    task: &Object,
    tag: &str,
    above: Option<(&str, usize)>,
) -> Result<String, ImportError> {
    let parent = above.map(|(number, _)| number);
    let in_full = |written: &str| {
        let written = written.trim().trim_end_matches(".0");
        parent.filter(|_| !written.contains('.')).map_or_else(|| written.to_owned(), |it| format!("{it}.{written}"))
    };
    let id = |number: &str| if tag == DEFAULT_TAG { number.to_owned() } else { format!("{tag} {number}") };
    let written = task.text("id")?;
    if written.trim().is_empty() {
        return Err(ImportError::at(task.line, "This task has no `id`. Give it one that no other task has."));
    }
    let number = in_full(&written);
    let mut item = Item {
        line: task.line,
        id: Some(id(&number)),
        id_lasts: true,
        title: task.text("title")?,
        body: task.text("description")?,
        done_when: task.text("acceptancecriteria")?,
        outcome: reading.outcome(&task.text("status")?),
        group: if tag == DEFAULT_TAG { String::new() } else { tag.to_owned() },
        depends_on: task.texts("dependencies", &["id"])?.iter().map(|written| id(&in_full(written))).collect(),
        parent: parent.map(id),
        ..Item::default()
    };
    item.add_section("Details", &task.text("details")?);
    match task.text("teststrategy")? {
        strategy if item.done_when.trim().is_empty() => item.done_when = strategy,
        strategy => item.add_section("Test strategy", &strategy),
    }
    item.keep("Task Master", &id(&number));
    item.set_priority(&task.text("priority")?);
    // Subtasks have one level. Any deeper ones stay as text.
    let taken = [&PLACED[..], &[if parent.is_none() { "subtasks" } else { "parentid" }]].concat();
    task.rest(&taken).for_each(|(name, text)| item.keep(name, &text));
    // A subtask cannot start before its task could.
    if let Some(above) = above.map(|(_, position)| &reading.items[position]) {
        item.follows.clone_from(&above.depends_on);
        item.priority = item.priority.or(above.priority);
    }
    reading.add(item)?;
    Ok(number)
}
