//! TODO.md, and plans that agents write: headings group the items, and indentation nests them.

use shared::ImportedStatus;

use crate::item::{Item, ParsedBacklog};
use crate::syntax::outline::{Outline, OutlineEntry};
use crate::syntax::sections::split_done_condition;
use crate::text::{folded, quoted};
use crate::{Format, ImportError, Options, words};

pub fn read(outline: &Outline, file_stem: &str, options: &Options) -> Result<ParsedBacklog, ImportError> {
    let mut reading = begin(Format::Todo, outline, options);
    outline.title.unwrap_or(file_stem).clone_into(&mut reading.default_goal);
    for position in 0..outline.entries.len() {
        reading.add(listed_item(outline, position))?;
    }
    let mut dashed = outline.entries.iter().filter(|entry| entry.tick() == Some("-"));
    if let Some(first) = dashed.next() {
        let (count, first) = (dashed.count() + 1, quoted(first.text));
        reading
            .warnings
            .push(format!("Dropped for being marked `[-]`: {count}, such as {first}. Write `[/]` for started."));
    }
    if let Some(first) = outline.unboxed.first() {
        let (count, first) = (outline.unboxed.len(), quoted(first));
        reading.warnings.push(format!(
            "List items kept only as text for having no checkbox: {count}, such as {first}. Start each that is a task with `[ ]`."
        ));
    }
    Ok(reading)
}

/// A reading of any Markdown file, with the text that stands outside its tasks.
pub fn begin(format: Format, outline: &Outline, options: &Options) -> ParsedBacklog {
    let mut reading = ParsedBacklog::new(format, options);
    outline.title.unwrap_or_default().clone_into(&mut reading.title);
    reading.notes = outline.notes();
    options.gauge.expect(outline.entries.len());
    reading
}

/// A list item in its place among the others.
pub fn listed_item(outline: &Outline, position: usize) -> Item {
    let entry = &outline.entries[position];
    let mut item = item(outline, entry);
    // "In progress" and "Done" are columns that an item passes through, and no goals.
    let (columns, groups): (Vec<_>, Vec<_>) = entry.sections(outline).partition(|name| column(name).is_some());
    if entry.mark.is_none() && item.outcome == ImportedStatus::Open {
        item.outcome = columns.last().and_then(|name| column(name)).unwrap_or_default();
    }
    item.group = groups.iter().map(|name| name.trim_end_matches(':')).collect::<Vec<_>>().join(" / ");
    item.id = Some(position.to_string());
    item.parent = entry.parent.map(|parent| parent.to_string());
    let written = std::mem::take(&mut item.title);
    let (title, tags) = split_tags(&written);
    item.keep("Tags", tags);
    let starless = ["* ", "\\* "].into_iter().find_map(|star| title.strip_prefix(star));
    item.keep("Optional", starless.map_or("", |_| "yes"));
    item.title = without_bold(starless.unwrap_or(title)).to_owned();
    item.marked_up_title = (item.title != title).then(|| title.to_owned());
    item
}

/// What any Markdown list item says by itself.
pub fn item(outline: &Outline, entry: &OutlineEntry) -> Item {
    let text = [entry.text, &entry.wrapped].concat();
    let struck = text.strip_prefix("~~").and_then(|text| text.strip_suffix("~~"));
    let struck = struck.filter(|text| !text.contains("~~") && !text.trim().is_empty());
    let outcome = match entry.mark.unwrap_or_default() {
        ImportedStatus::Open if struck.is_some() => ImportedStatus::Dropped,
        marked => marked,
    };
    let (body, done_when) = split_done_condition(&entry.details);
    let (title, notes) = (struck.unwrap_or(&text).to_owned(), outline.sections_above(entry).collect());
    Item { line: entry.line, title, body, done_when, outcome, notes, ..Item::default() }
}

pub fn without_bold(title: &str) -> &str {
    let inside = title.strip_prefix("**").and_then(|title| title.strip_suffix("**"));
    inside.filter(|inside| !inside.contains("**") && !inside.trim().is_empty()).unwrap_or(title)
}

fn column(heading: &str) -> Option<ImportedStatus> {
    let is_column = words::is_among(
        &folded(heading),
        "todo backlog open doing inprogress blocked done completed finished cancelled canceled wontdo dropped",
    );
    if is_column { words::outcome(heading) } else { heading.ends_with(['✓', '✔']).then_some(ImportedStatus::Done) }
}

/// Splits off the trailing `~3d #tag @name 2026-03-20`. A name or a date alone is part of the sentence.
fn split_tags(text: &str) -> (&str, &str) {
    let follows =
        |word: &str, mark, is: fn(char) -> bool| word.strip_prefix(mark).is_some_and(|rest: &str| rest.starts_with(is));
    let is_tag = |word: &str| follows(word, '#', char::is_alphabetic) || follows(word, '~', char::is_numeric);
    let is_date = |word: &str| word.len() == 10 && word.split('-').map(str::len).eq([4, 2, 2]);
    let mut title = text;
    while let Some((rest, word)) = title.rsplit_once(char::is_whitespace)
        && (is_tag(word) || is_date(word) || follows(word, '@', char::is_alphabetic))
    {
        title = rest.trim_end();
    }
    let tags = &text[title.len()..];
    if tags.split_whitespace().any(is_tag) { (title, tags) } else { (text, "") }
}
