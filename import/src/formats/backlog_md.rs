//! A Backlog.md folder: one Markdown file a task, with its fields in front matter.

use std::collections::HashMap;

use shared::ImportedStatus;

use crate::item::{ENTRY_BYTES, Item, ParsedBacklog};
use crate::syntax::front_matter::{self, Fields};
use crate::text::{folded, quoted};
use crate::{Format, ImportError, Options, SourceFile, decoding, words};

const PLACED: &str = "id title status priority milestone dependencies parenttaskid subtasks modifiedfiles labels \
    assignee references createddate updateddate ordinal onstatuschange";
const FILES_NAMED: usize = 10;

pub fn is_task(text: &str) -> bool {
    let fields = front_matter::split(text).map(|(yaml, _)| Fields::parse(yaml));
    fields.is_some_and(|fields| ["id", "title", "status"].iter().all(|key| !fields.text(key).is_empty()))
}

/// What the folder's other files say about its tasks.
#[derive(Default)]
struct Project {
    /// The last of the configured statuses, which Backlog.md takes for finished.
    final_status: Option<String>,
    /// Each one's title and the note that describes it, by id.
    milestones: HashMap<String, (String, Option<usize>)>,
}

pub fn read(files: &[SourceFile], options: &Options) -> Result<ParsedBacklog, ImportError> {
    let mut reading = ParsedBacklog::new(Format::BacklogMd, options);
    let mut project = Project::default();
    let (mut tasks, mut unread) = (Vec::new(), Vec::new());
    for file in files {
        let path = file.name.to_lowercase();
        let mut parts = path.rsplit(['/', '\\']);
        let (name, folder) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let is_page = name.ends_with(".md") && name != "readme.md" && !name.starts_with('.');
        let text = || decoding::read(file.bytes, options).map_err(|error| error.in_file(file.name));
        if matches!(name, "config.yml" | "config.yaml") {
            project.final_status = Fields::parse(&text()?).list("statuses").last().map(|status| folded(status));
        } else if files.len() > 1 && (!is_page || matches!(folder, "docs" | "decisions")) {
            unread.extend((!name.starts_with('.')).then_some(file.name));
        } else if folder == "milestones" {
            let text = text()?;
            let (yaml, description) = front_matter::split(&text).unwrap_or_default();
            let fields = Fields::parse(yaml);
            project
                .milestones
                .insert(fields.text("id").to_lowercase(), (fields.text("title"), reading.note(description)));
        } else if parts.next() == Some("archive") {
            // An archived task is a deleted one, and its id may have been given out again.
            reading.skip(file.name.rsplit(['/', '\\']).next().unwrap_or_default(), "archived");
        } else {
            tasks.push((file.name, text()?, folder == "completed"));
        }
    }
    // Files that were dropped together are no folder, whose other files would be expected.
    let is_loose = files.len() > 1 && files.iter().all(|file| !file.name.contains(['/', '\\']));
    if !tasks.iter().any(|(_, text, _)| front_matter::split(text).is_some()) || (is_loose && !unread.is_empty()) {
        let names = listed(&files.iter().map(|file| file.name).collect::<Vec<_>>());
        return Err(ImportError::new(format!(
            "Several files are read together only as a Backlog.md folder with `tasks/` in it. Import these one at a time: {names}."
        )));
    }
    if !unread.is_empty() {
        reading.warnings.push(format!("Not read, for being no Backlog.md tasks: {}.", listed(&unread)));
    }
    options.gauge.expect(tasks.len());
    for (name, text, is_completed) in &tasks {
        let mut item = item(text, &project, &mut reading).map_err(|error| error.in_file(name))?;
        if *is_completed && item.outcome == ImportedStatus::Open {
            item.outcome = ImportedStatus::Done;
        }
        reading.add(Item { file: Some((*name).to_owned()), ..item })?;
    }
    reading.items.sort_by_cached_key(|item| {
        item.id.iter().flat_map(|id| id.split('.')).map(|part| part.parse().unwrap_or(u64::MAX)).collect::<Vec<_>>()
    });
    Ok(reading)
}

fn listed(names: &[&str]) -> String {
    let named: Vec<_> = names.iter().take(FILES_NAMED).map(|name| quoted(name)).collect();
    let more = Some(names.len() - named.len()).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    named.join(", ") + &more.unwrap_or_default()
}

fn item(text: &str, project: &Project, reading: &mut ParsedBacklog) -> Result<Item, ImportError> {
    let no_fields = "A Backlog.md task starts with its fields between two `---` lines. Import other files one by one.";
    let (yaml, body) = front_matter::split(text).ok_or_else(|| ImportError::at(1, no_fields))?;
    reading.gauge.take_for_each(&[',', '\n'], yaml, ENTRY_BYTES)?;
    let fields = Fields::parse(yaml);
    let (status, milestone) = (fields.text("status"), fields.text("milestone"));
    let (group, note) = project.milestones.get(&milestone.to_lowercase()).cloned().unwrap_or((milestone, None));
    let is_final = words::outcome(&status).is_none() && project.final_status == Some(folded(&status));
    let is_marker = |line: &&str| line.starts_with("<!--") && (line.contains(":BEGIN") || line.contains(":END"));
    let mut item = Item {
        line: 1,
        id: id(&fields.text("id")),
        id_lasts: true,
        title: fields.text("title"),
        body: body.lines().filter(|line| !is_marker(line)).collect::<Vec<_>>().join("\n"),
        files: fields.list("modifiedfiles"),
        outcome: if is_final { ImportedStatus::Done } else { reading.outcome(&status) },
        group,
        notes: note.into_iter().collect(),
        depends_on: fields.list("dependencies").iter().filter_map(|written| id(written)).collect(),
        parent: id(&fields.text("parenttaskid")),
        ..Item::default()
    };
    item.find_done_condition();
    for (key, label) in [("id", "Backlog.md"), ("labels", "Labels"), ("assignee", "Assignee"), ("references", "See")] {
        item.keep(label, &fields.list(key).join(", "));
    }
    item.set_priority(&fields.text("priority"));
    fields.rest(PLACED).for_each(|(name, text)| item.keep(name, &text));
    Ok(item)
}

/// `BACK-355.01` as `355.1`: references keep an old prefix, and case and padding vary. Drafts count by themselves.
fn id(written: &str) -> Option<String> {
    let written = written.trim().to_lowercase();
    let number = written.rsplit('-').next().unwrap_or_default();
    let parts: Option<Vec<String>> =
        number.split('.').map(|part| Some(part.parse::<u64>().ok()?.to_string())).collect();
    match parts {
        Some(parts) if written.starts_with("draft") => Some(format!("draft-{}", parts.join("."))),
        Some(parts) => Some(parts.join(".")),
        None => Some(written).filter(|written| !written.is_empty()),
    }
}
