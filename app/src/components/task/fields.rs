//! The fields of a task, and what they come to.

use leptos::prelude::*;
use shared::{Difficulty, Routing, Spec, TaskEdit, TaskId, Text};

use crate::components::words::name_of;
use crate::ui::*;

const PRIORITIES: [(&str, &str); 5] =
    [("0", "P0, first"), ("1", "P1, high"), ("2", "P2, normal"), ("3", "P3, low"), ("4", "P4, last")];
const DIFFICULTIES: [(&str, &str); 3] = [("easy", "Easy"), ("normal", "Normal"), ("hard", "Hard")];

pub fn priority_name(priority: u8) -> &'static str {
    PRIORITIES[usize::from(priority).min(PRIORITIES.len() - 1)].1
}

#[derive(Clone, Copy)]
pub struct SpecDrafts {
    title: FieldDraft,
    done_when: FieldDraft,
    body: FieldDraft,
    files: FieldDraft,
    after: FieldDraft,
    check: FieldDraft,
}

impl SpecDrafts {
    pub fn over(form: FormDraft, stored: Signal<Spec>) -> Self {
        let text = |name, read: fn(&Spec) -> String| form.over(name, move || read(&stored.read()));
        Self {
            title: text("title", |spec| spec.title.to_string()),
            done_when: text("done_when", |spec| spec.done_when.to_string()),
            body: text("body", |spec| spec.body.to_string()),
            files: text("files", |spec| joined(&spec.files, "\n")),
            after: text("after", |spec| joined(&spec.depends_on, ", ")),
            check: text("check", |spec| joined(&spec.check, "")),
        }
    }

    /// Adds the fields that were edited, so that an untouched one is never written over.
    pub fn edit(self, rest: TaskEdit) -> Result<TaskEdit, String> {
        let given = |label: &str, field: FieldDraft| match field.edited() {
            Some(text) if text.trim().is_empty() => Err(format!("Fill in “{label}”.")),
            text => Ok(text.map(Text::from)),
        };
        Ok(TaskEdit {
            title: given("Title", self.title)?,
            done_when: given("Done when", self.done_when)?,
            body: self.body.edited().map(Text::from),
            files: self.files.edited().map(|files| lines(&files)),
            depends_on: self.after.edited().map(|after| task_ids(&after)).transpose()?,
            check: self.check.edited().map(|check| check.trim().into()),
            ..rest
        })
    }
}

fn task_ids(text: &str) -> Result<Vec<TaskId>, String> {
    let unreadable = |id: &str| format!("“{id}” is not a task. Under “Comes after”, write ids such as TDM-3.");
    lines(&text.replace([',', ' '], "\n")).iter().map(|id| id.parse().map_err(|_| unreadable(id))).collect()
}

#[component]
pub fn SpecFields(drafts: SpecDrafts, needs_done_when: bool) -> impl IntoView {
    view! {
        <TextInput label="Title" value=drafts.title required=true />
        <TextArea label="Done when" value=drafts.done_when required=needs_done_when placeholder="Something that can be checked" />
        <TextArea label="Details" value=drafts.body placeholder="Markdown" />
        <TextArea label="Files" value=drafts.files mono=true placeholder="One path a line. They are locked while it runs." />
        <div class="fields">
            <TextInput label="Comes after" value=drafts.after mono=true placeholder="TDM-3, TDM-4" />
            <TextInput label="Check command" value=drafts.check mono=true />
        </div>
    }
}

#[derive(Clone, Copy)]
pub struct RoutingDrafts {
    priority: FieldDraft,
    difficulty: FieldDraft,
    assignee: FieldDraft,
    security: FieldDraft<bool>,
}

impl RoutingDrafts {
    pub fn over(form: FormDraft, stored: Signal<Routing>) -> Self {
        let text = |name, read: fn(&Routing) -> String| form.over(name, move || read(&stored.read()));
        Self {
            priority: text("priority", |routing| routing.priority.to_string()),
            difficulty: text("difficulty", |routing| name_of(&routing.difficulty)),
            assignee: text("assignee", |routing| joined(&routing.assignee, "")),
            security: form.over("security", move || stored.read().security),
        }
    }

    /// Only the fields that were edited.
    pub fn edit(self) -> TaskEdit {
        let difficulties = [Difficulty::Easy, Difficulty::Normal, Difficulty::Hard];
        TaskEdit {
            priority: self.priority.edited().and_then(|priority| priority.parse().ok()),
            difficulty: self
                .difficulty
                .edited()
                .and_then(|name| difficulties.into_iter().find(|it| name_of(it) == name)),
            assignee: self.assignee.edited().map(|name| name.trim().to_owned()),
            security: self.security.edited(),
            ..TaskEdit::default()
        }
    }
}

#[component]
pub fn RoutingFields(drafts: RoutingDrafts) -> impl IntoView {
    view! {
        <div class="fields">
            <Select label="Priority" value=drafts.priority options=options(&PRIORITIES) />
            <Select label="Difficulty" value=drafts.difficulty options=options(&DIFFICULTIES) />
            <TextInput label="Assignee" value=drafts.assignee placeholder="Person, agent or model" />
        </div>
        <Checkbox label="Ask for a security review" value=drafts.security />
    }
}

/// A refusal names a field as the API does. This names it as the form does.
pub fn with_labels(refusal: String) -> String {
    let labels = [
        ("title", "Title"),
        ("done_when", "Done when"),
        ("body", "Details"),
        ("files", "Files"),
        ("depends_on", "Comes after"),
        ("check", "Check command"),
        ("assignee", "Assignee"),
        ("reason", "Why"),
    ];
    labels.iter().fold(refusal, |text, (field, label)| text.replace(&format!("`{field}`"), &format!("“{label}”")))
}
