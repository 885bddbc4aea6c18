//! Kiro's tasks.md: `- [-] 2.1 Add the page`, with `_Requirements: 1.2_` beneath. `[-]` is started, `[~]` is queued,
//! and a star after the box makes a task optional.

use std::collections::HashMap;

use shared::ImportedStatus;

use super::todo;
use crate::item::ParsedBacklog;
use crate::syntax::outline::{Outline, OutlineEntry};
use crate::text::folded;
use crate::{Format, ImportError, Options, words};

/// Other plans number their tasks too, so it takes one more sign.
pub fn recognises(outline: &Outline, options: &Options) -> bool {
    let numbered = outline.entries.iter().filter(|entry| entry.tick().is_some() && split(entry.text).is_some()).count();
    let is_subtask = |entry: &OutlineEntry| {
        let parent = entry.parent.and_then(|at| split(outline.entries[at].text));
        parent
            .zip(split(entry.text))
            .is_some_and(|(parent, task)| task.number.rsplit_once('.').is_some_and(|(above, _)| above == parent.number))
    };
    let has_sign = |entry: &OutlineEntry| {
        split(entry.text).is_some_and(|task| task.is_optional)
            || is_subtask(entry)
            || entry.details.lines().any(cites_requirements)
    };
    let is_plan = folded(outline.title.unwrap_or_default()).starts_with("implementationplan");
    feature_in_path(options).is_some()
        || (numbered * 2 >= outline.entries.len() && (is_plan || outline.entries.iter().any(has_sign)))
}

pub fn read(outline: &Outline, file_stem: &str, options: &Options) -> Result<ParsedBacklog, ImportError> {
    let mut reading = todo::begin(Format::Kiro, outline, options);
    outline.title.unwrap_or(file_stem).clone_into(&mut reading.default_goal);
    let named = outline.title.and_then(|title| title.split_once([':', '：'])).map(|(_, feature)| feature.trim());
    let feature = named.filter(|name| !name.is_empty()).or(feature_in_path(options)).or(outline.title);
    let mut ids: HashMap<String, String> = HashMap::new();
    for (position, entry) in outline.entries.iter().enumerate() {
        let mut item = todo::listed_item(outline, position);
        let written = item.marked_up_title.get_or_insert_with(|| item.title.clone()).clone();
        if let Some(Numbered { number, is_optional, title }) = split(todo::without_bold(&written)) {
            todo::without_bold(title).clone_into(&mut item.title);
            item.facts.retain(|fact| !fact.starts_with("Optional:"));
            item.keep("Kiro", &format!("{number}{}", if is_optional { ", optional" } else { "" }));
            // Subtasks are not always indented.
            item.parent = item.parent.take().or_else(|| ids.get(number.rsplit_once('.')?.0).cloned());
            ids.insert(number.to_owned(), position.to_string());
        }
        if matches!(entry.tick(), Some("-" | "~" | "*")) && !entry.text.contains("~~") {
            item.outcome = ImportedStatus::Open;
        }
        let place = std::mem::take(&mut item.group);
        let phases =
            place.split(" / ").filter(|name| !name.is_empty() && !words::is_among(&folded(name), "tasks tasklist"));
        item.group = feature.into_iter().chain(phases).collect::<Vec<_>>().join(" / ");
        item.place = Some(place);
        reading.add(item)?;
    }
    Ok(reading)
}

fn feature_in_path(options: &Options) -> Option<&str> {
    let mut parts = options.path.as_deref()?.rsplit(['/', '\\']).skip(1);
    parts.next().filter(|_| parts.take(2).eq(["specs", ".kiro"]))
}

/// `- _Requirements: 1.1, 2.3_`, in any language.
fn cites_requirements(line: &str) -> bool {
    let cited = line.trim_start_matches(['-', '*', ' ']).strip_prefix('_').and_then(|line| line.strip_suffix('_'));
    let (label, list) = cited.and_then(|cited| cited.split_once([':', '：'])).unwrap_or_default();
    folded(label) == "requirements" || list.trim_start().starts_with(|char: char| char.is_ascii_digit())
}

struct Numbered<'a> {
    number: &'a str,
    is_optional: bool,
    title: &'a str,
}

/// Reads `2. Title`, and `2.1 Title` with a star before or after its number.
fn split(text: &str) -> Option<Numbered<'_>> {
    fn after_star(text: &str) -> Option<&str> {
        text.strip_prefix("\\*").or_else(|| text.strip_prefix('*').filter(|rest| !rest.starts_with('*')))
    }
    let (word, title) = after_star(text).unwrap_or(text).trim_start().split_once(char::is_whitespace)?;
    let number = word.trim_end_matches(['*', '\\']);
    let is_optional = after_star(text).is_some() || number != word;
    let is_part = |part: &str| part.starts_with(|char: char| char.is_ascii_digit()) && part.len() <= 4;
    // A bare `3` is a count, as in "3 buttons are missing".
    let is_number = number.contains('.') && number.trim_end_matches('.').split('.').all(is_part);
    is_number.then(|| Numbered { number: number.trim_end_matches('.'), is_optional, title: title.trim_start() })
}
