//! Cursor's `NAME.plan.md`, whose tasks are the `todos` of its front matter. The page below is their brief.

use crate::item::{ENTRY_BYTES, Item, ParsedBacklog};
use crate::syntax::front_matter::{self, Fields};
use crate::{Format, ImportError, Options, words};

const KEYS: &str = "id content status dependencies";

/// Nothing if the text is no such plan.
pub fn read(text: &str, file_stem: &str, options: &Options) -> Result<Option<ParsedBacklog>, ImportError> {
    let (yaml, page) = front_matter::split(text).unwrap_or_default();
    options.gauge.take_for_each(&[',', '\n'], yaml, ENTRY_BYTES)?;
    let plan = Fields::parse(yaml);
    let todos = entries(plan.lines("todos"));
    if !todos.iter().any(|todo| !Fields::parse(todo).text("content").is_empty()) {
        return Ok(None);
    }
    let mut reading = ParsedBacklog::new(Format::Todo, options);
    reading.title = plan.text("name");
    reading.default_goal = if reading.title.is_empty() { file_stem.to_owned() } else { reading.title.clone() };
    reading.notes[0] = plan.rest("name todos isproject").map(|(name, text)| format!("{name}: {text}\n\n")).collect();
    reading.notes[0] += page;
    for todo in &todos {
        let fields = Fields::parse(todo);
        let item = Item {
            line: 1,
            id: Some(fields.text("id")).filter(|id| !id.is_empty()),
            title: fields.text("content"),
            outcome: reading.outcome(&fields.text("status")),
            depends_on: fields.list("dependencies"),
            ..Item::default()
        };
        reading.add(item)?;
    }
    Ok(Some(reading))
}

/// Each entry of a list of mappings, as a mapping of its own. What is under no known key continues the line above.
fn entries(lines: &[&str]) -> Vec<String> {
    let has_key = |line: &str| line.split_once(':').is_some_and(|(key, _)| words::is_among(key, KEYS));
    let mut entries: Vec<String> = Vec::new();
    for line in lines {
        match (line.strip_prefix("- ").filter(|first| has_key(first)), entries.last_mut()) {
            (Some(first), _) => entries.push(first.to_owned()),
            (None, Some(entry)) => entry.extend([if has_key(line) { "\n" } else { "\n " }, line]),
            (None, None) => {}
        }
    }
    entries
}
