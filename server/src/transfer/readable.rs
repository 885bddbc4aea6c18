//! A canvas for people and spreadsheets. `import` reads the tasks of both forms back.

use std::fmt::{Display, Write as _};

use shared::{Canvas, StateName, Task, Trail};

use crate::ApiResult;
use crate::documents::Portable;
use crate::store::StoreView;

const COLUMNS: [&str; 10] =
    ["id", "title", "state", "goal", "priority", "depends_on", "files", "done_when", "body", "result"];

pub(super) fn markdown(reader: &StoreView, code: &str, canvas: &Canvas) -> ApiResult<String> {
    let mut page = format!("# {}\n", inline(&canvas.name));
    for goal in canvas.goals.values() {
        let _ = writeln!(page, "\n## {}\n", inline(&goal.title));
        if !goal.brief.intent.is_blank() {
            let _ = writeln!(page, "{}", quote(&goal.brief.intent, ""));
        }
        for (label, words) in conversation(&goal.trail) {
            let _ = writeln!(page, "{}", quote(&format!("{label}: {words}"), ""));
        }
        canvas.tasks_of(goal.id).for_each(|task| page += &list_item(task));
    }
    for document in Portable::all(reader, code)? {
        let _ = write!(page, "\n## Document: {}\n\n{}", inline(&document.name), quote(&document.text, ""));
    }
    Ok(page)
}

fn list_item(task: &Task) -> String {
    let mark = match task.state.name() {
        StateName::Done => 'x',
        StateName::Rejected | StateName::Cancelled => '~',
        _ => ' ',
    };
    let facts = [
        (task.id.to_string(), task.state.name().to_string()),
        ("Done when".to_owned(), task.spec.done_when.to_string()),
        ("Depends on".to_owned(), joined(&task.spec.depends_on)),
        ("Files".to_owned(), files(task)),
        ("Priority".to_owned(), task.routing.priority.to_string()),
        ("Result".to_owned(), task.result().to_string()),
    ];
    let facts = facts.into_iter().chain(conversation(&task.trail)).filter(|(_, value)| !value.trim().is_empty());
    let fact = |(label, value): (String, String)| {
        let (first, rest) = value.trim().split_once('\n').unwrap_or((&value, ""));
        format!("  - {label}: {}\n{}", inline(first), quote(rest, "    "))
    };
    let facts: String = facts.map(fact).collect();
    format!("- [{mark}] {}\n{facts}{}", inline(&task.spec.title), quote(&task.spec.body, "  "))
}

/// Each message, and what agents said back.
fn conversation(trail: &Trail) -> Vec<(String, String)> {
    let mut lines = Vec::new();
    for message in trail.messages.iter().filter(|message| !message.of_brief) {
        lines.push(("Message".to_owned(), format!("{}: {}", message.by, message.text)));
        lines.extend(message.responses.iter().map(|it| ("Reply".to_owned(), format!("{}: {}", it.by, it.text))));
    }
    lines
}

/// On one line, and with no HTML.
fn inline(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace('<', "\\<")
}

/// Quoted, so that its own headings and checkboxes stay inside it.
fn quote(text: &str, indent: &str) -> String {
    let line = |line: &str| format!("{}\n", format!("{indent}> {}", line.replace('<', "\\<")).trim_end());
    text.trim_end().replace("\r\n", "\n").split_terminator(['\n', '\r']).map(line).collect()
}

/// With a byte-order mark, without which Excel takes UTF-8 for a legacy encoding.
pub(super) fn csv(canvas: &Canvas) -> String {
    let mut table = format!("\u{feff}{}\r\n", COLUMNS.join(","));
    for task in canvas.tasks.scan() {
        let task = &*task;
        let cells: [&str; COLUMNS.len()] = [
            &task.id.to_string(),
            &task.spec.title,
            &task.state.name().to_string(),
            &canvas.title_of(task.goal.into()),
            &task.routing.priority.to_string(),
            &joined(&task.spec.depends_on),
            &files(task),
            &task.spec.done_when,
            &task.spec.body,
            &task.result(),
        ];
        let _ = write!(table, "{}\r\n", cells.map(cell).join(","));
    }
    table
}

/// An apostrophe keeps a spreadsheet from running the text as a formula.
fn cell(text: &str) -> String {
    let text = text.trim();
    let guard = if text.starts_with(import::FORMULA_STARTS) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

/// A path that holds a mark which parts paths is in backticks.
fn files(task: &Task) -> String {
    let paths = task.spec.files.iter().map(|file| file.as_str());
    joined(paths.map(|path| if path.contains([',', ';']) { format!("`{path}`") } else { path.to_owned() }))
}

fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
