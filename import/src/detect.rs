//! Which format a file is in. Its content decides; its extension only settles a doubt.

use crate::formats::{
    backlog_md, beads, cursor, exported, github, github_project, kiro, spec_kit, table, task_master, todo,
};
use crate::item::ParsedBacklog;
use crate::syntax::json::{self, Object};
use crate::syntax::outline::Outline;
use crate::text::{self, LineNumbers};
use crate::{ImportError, Options, SourceFile, decoding};

pub fn read_file(file: &SourceFile, options: &Options) -> Result<ParsedBacklog, ImportError> {
    let text = without_fence(decoding::read(file.bytes, options)?);
    if text.trim().is_empty() {
        return Err(ImportError::new("The file is empty. Export it again."));
    }
    let name = file.name.rsplit(['/', '\\']).next().unwrap_or_default();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    match extension.to_lowercase().as_str() {
        _ if json::starts(&text) => read_json(&text, options),
        "json" | "jsonl" | "ndjson" => read_json(&text, options),
        "csv" | "tsv" | "tab" => table::read(&text, stem, options),
        _ if backlog_md::is_task(&text) => backlog_md::read(&[*file], options),
        "md" | "markdown" => read_markdown(&text, stem, options),
        _ if !options.columns.is_empty() || table::has_clear_header(&text, options)? => {
            table::read(&text, stem, options)
        }
        _ => read_markdown(&text, stem, options),
    }
}

/// Text copied from a chat comes inside a code fence. Line numbers stay as they were.
fn without_fence(text: String) -> String {
    let inside = text.strip_prefix("```").and_then(|rest| rest[rest.find('\n')?..].trim_end().strip_suffix("\n```"));
    match inside {
        Some(inside) if !inside.contains("\n```") => inside.to_owned(),
        _ => text,
    }
}

fn read_markdown(text: &str, stem: &str, options: &Options) -> Result<ParsedBacklog, ImportError> {
    if let Some(reading) = cursor::read(text, stem, options)? {
        return Ok(reading);
    }
    let outline = Outline::parse(text, &options.gauge)?;
    if exported::recognises(&outline) {
        return exported::read(&outline, stem, options);
    }
    let left_out = outline.in_quotes.first().map(|first| {
        let (count, first) = (outline.in_quotes.len(), text::quoted(first));
        format!("Checkboxes left out for being in a quote: {count}, such as {first}. Remove the `>` before each task.")
    });
    if outline.entries.is_empty() {
        let advice =
            "Write each as a list item, such as `- [ ] Add the login page`, or use a CSV file with a `title` column.";
        return Err(ImportError::new(format!("No tasks found. {}", left_out.as_deref().unwrap_or(advice))));
    }
    let mut reading = if spec_kit::recognises(&outline) {
        spec_kit::read(&outline, options)?
    } else if kiro::recognises(&outline, options) {
        kiro::read(&outline, stem, options)?
    } else {
        todo::read(&outline, stem, options)?
    };
    reading.warnings.extend(left_out);
    Ok(reading)
}

fn read_json(text: &str, options: &Options) -> Result<ParsedBacklog, ImportError> {
    let lines = LineNumbers::new(text);
    let records = json::records(text, &lines, &options.gauge)?;
    if let [only] = records.as_slice() {
        if let Some(tags) = task_master::tags(only).filter(|_| !only.has("title")) {
            return task_master::read(only, &tags, options);
        }
        // An API's reply, saved whole.
        if let Some(list) = ["issues", "items"].into_iter().find(|list| only.has_array(list)) {
            let records = only.objects(list)?;
            let mut reading = read_records(&records, options)?;
            reading.notes[0] = only.rest_as_text(&[list, "totalcount"]);
            if let Some(total) = only.text("totalcount")?.parse().ok().filter(|total: &usize| *total > records.len()) {
                let listed = records.len();
                reading
                    .warnings
                    .push(format!("This lists {listed} of {total} items. List them with `--limit {total}`."));
            }
            return Ok(reading);
        }
    }
    read_records(&records, options)
}

fn read_records(records: &[Object], options: &Options) -> Result<ParsedBacklog, ImportError> {
    let any_has = |fields: &[&str]| records.iter().any(|record| fields.iter().any(|field| record.has(field)));
    options.gauge.expect(records.len());
    if records.is_empty() {
        Err(ImportError::new("No tasks found: the list is empty. Check that this is the right file."))
    } else if records.iter().any(github_project::is_item) {
        github_project::read(records, options)
    } else if any_has(&["number", "state"]) {
        github::read(records, options)
    } else if any_has(&["subtasks", "teststrategy"]) {
        task_master::read_list(records, options)
    } else if any_has(&["issuetype", "status", "dependencies", "description", "acceptancecriteria", "priority"]) {
        beads::read(records, options)
    } else if any_has(&["title"]) {
        github::read(records, options)
    } else {
        Err(ImportError::new(
            "No tasks found. JSON must come from `bd export`, Task Master, `gh issue list --json`, \
             `gh project item-list --format json` or `tandem export`.",
        ))
    }
}
