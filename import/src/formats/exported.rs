//! What `tandem export` writes as Markdown: a heading for each goal, and under each task its fields and its quoted body.

use super::todo;
use crate::item::{ENTRY_BYTES, Item, ParsedBacklog};
use crate::syntax::outline::{Outline, OutlineEntry, OutlineSection};
use crate::syntax::sections::list;
use crate::text::{folded, quoted};
use crate::{Format, ImportError, Options};

const DOCUMENT: &str = "Document: ";

pub fn recognises(outline: &Outline) -> bool {
    let has_only_documents = outline.entries.is_empty() && outline.sections.iter().any(|it| document(it).is_some());
    has_only_documents || outline.entries.iter().any(|entry| id(entry).is_some())
}

pub fn read(outline: &Outline, file_stem: &str, options: &Options) -> Result<ParsedBacklog, ImportError> {
    let mut reading = todo::begin(Format::Todo, outline, options);
    unescaped(outline.title.unwrap_or(file_stem)).clone_into(&mut reading.default_goal);
    reading.notes = outline.sections.iter().map(|section| unquoted(&section.text)).collect();
    for OutlineSection { heading: (_, name), has_tasks, .. } in outline.sections.iter().skip(1) {
        if !has_tasks && !name.starts_with(DOCUMENT) && Some(*name) != outline.title {
            reading.skip(name, "a goal with no tasks");
        }
    }
    let documents: Vec<_> = outline.sections.iter().filter_map(document).map(quoted).collect();
    if !documents.is_empty() {
        let names = documents.join(", ");
        let loss = format!("Documents are not imported from Markdown: {names}. An export as JSON lines brings them.");
        if outline.entries.is_empty() {
            return Err(ImportError::new(format!("No tasks found. {loss}")));
        }
        reading.warnings.push(loss);
    }
    let id_at = |position: usize| id(&outline.entries[position]).unwrap_or_else(|| position.to_string());
    for (position, entry) in outline.entries.iter().enumerate() {
        let mut item = todo::listed_item(outline, position);
        item.place = Some(std::mem::take(&mut item.group));
        item.group = unescaped(&entry.sections(outline).collect::<Vec<_>>().join(" / "));
        (item.id, item.parent) = (Some(id_at(position)), entry.parent.map(id_at));
        if id(entry).is_some() {
            let title = std::mem::replace(&mut item.title, unescaped(entry.text));
            item.marked_up_title.get_or_insert(title);
            item.facts.clear();
            (item.id_lasts, item.outcome) = (true, entry.mark.unwrap_or_default());
        }
        read_fields(&mut item, &entry.details, &reading)?;
        reading.add(item)?;
    }
    Ok(reading)
}

fn document<'a>(section: &OutlineSection<'a>) -> Option<&'a str> {
    section.heading.1.strip_prefix(DOCUMENT).filter(|_| !section.has_tasks)
}

/// From a task's first field, such as `- TDM-7: approved`.
fn id(entry: &OutlineEntry) -> Option<String> {
    let (number, _) = entry.details.lines().next()?.strip_prefix("- TDM-")?.split_once(": ")?;
    Some(format!("tdm-{}", number.parse::<u32>().ok()?))
}

/// A field is `- Label: value`, and goes on in a quote within that list item.
fn read_fields(item: &mut Item, details: &str, reading: &ParsedBacklog) -> Result<(), ImportError> {
    let (mut fields, mut body) = (Vec::<(&str, String)>::new(), String::new());
    for line in details.lines() {
        match (line.strip_prefix("- ").and_then(|field| field.split_once(": ")), fields.last_mut()) {
            (Some((label, value)), _) => fields.push((label, unescaped(value))),
            (None, Some((_, value))) if line.starts_with("  >") => {
                value.extend(["\n", unquoted(line.trim_start()).trim_end()])
            }
            _ => body.extend([line, "\n"]),
        }
    }
    (item.body, item.done_when) = (unquoted(&body), String::new());
    for (label, value) in fields {
        let entries = || {
            reading.gauge.take_for_each(&[',', ';', '\n'], &value, ENTRY_BYTES)?;
            Ok::<_, ImportError>(list(&value).into_iter())
        };
        match folded(label).as_str() {
            "donewhen" => item.done_when = value,
            "dependson" => item.depends_on = entries()?.map(str::to_lowercase).collect(),
            "files" => item.files = entries()?.map(str::to_owned).collect(),
            "priority" => item.set_priority(&value),
            _ => item.keep(label, &value),
        }
    }
    if !item.id_lasts {
        item.find_done_condition();
    }
    Ok(())
}

fn unquoted(text: &str) -> String {
    let lines = text.lines().map(|line| line.strip_prefix("> ").or(line.strip_prefix('>')).unwrap_or(line));
    unescaped(&lines.collect::<Vec<_>>().join("\n"))
}

fn unescaped(text: &str) -> String {
    text.replace("\\<", "<")
}
