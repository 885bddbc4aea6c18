//! The task in a mission's input, and what earlier missions said about it.

use local::terminal::without_escapes;
use local::words::joined;
use shared::api::missions::Assignment;
use shared::view::{MissionView, TaskView};
use shared::{Finding, FindingStatus, NoteKind, Step, VerdictOutcome};

use super::Situation;
use super::page::{Page, opening};

const DOCUMENT_BYTES_MAX: usize = 16_000;

pub(super) fn describe(page: &mut Page, task: &TaskView, assignment: &Assignment) {
    let view = &assignment.view;
    page.heading(format!("Task {}", task.id)).field("Title", &task.spec.title);
    specification(page, task);
    if view.step == Step::Produce {
        page.field("The project's check", view.settings.check.as_deref().unwrap_or_default());
    }

    page.heading("What it builds on");
    for dependency in &view.dependencies {
        let lead = format!("{} {}", dependency.id, dependency.title);
        page.paragraph(&lead).quote("", &dependency.result);
    }
    page.heading("Documents");
    for (name, text) in &assignment.documents {
        page.quote(&format!("`{name}`:"), &opening(text, DOCUMENT_BYTES_MAX, "`doc_read` has it all."));
    }
}

pub(super) fn specification(page: &mut Page, task: &TaskView) {
    let files = task.spec.files.iter().chain(&task.extra_files).map(|path| path.as_str());
    page.field("Done when", &task.spec.done_when).paragraph(&task.spec.body).field("Files", &joined(files));
    page.field("Its check", task.spec.check.as_deref().unwrap_or_default());
}

pub(super) fn verdict(page: &mut Page, task: &TaskView) {
    let Some(verdict) = &task.review else { return };
    let act = match verdict.outcome {
        VerdictOutcome::Rejected => "rejected it",
        VerdictOutcome::Amended => "amended it",
        VerdictOutcome::SentBack => "sent it back",
    };
    page.field(
        &format!("{} {act}", verdict.by),
        if verdict.reason.is_blank() { "(no reason given)" } else { &verdict.reason },
    );
}

pub(super) fn feedback(page: &mut Page, view: &MissionView, situation: &Situation) {
    let task = view.task.as_ref();
    page.heading("Open findings");
    task.map_or(&view.findings, |task| &task.findings).iter().for_each(|open| finding(page, open));
    page.heading("Findings that a person let stand, and that are not to be raised again");
    view.findings.iter().filter(|_| task.is_some()).for_each(|waived| finding(page, waived));

    page.heading("Where it stands");
    for flag in task.iter().flat_map(|task| &task.flags) {
        page.quote("Since it was approved, this changed:", &flag.detail);
    }
    if situation.is_resumed {
        page.paragraph("Earlier work on this task is in the folder. `git diff HEAD` shows it. Continue from there.");
    }
    let left_out = task.iter().flat_map(|task| &task.surprises.left_out).filter(|it| !it.reason.is_routine());
    let left_out: Vec<String> = left_out.map(ToString::to_string).collect();
    let advice = " If the work needs a deletion, lock that file with `task_progress`. If it needs an ignored file, \
        correct `.gitignore`. For the rest, ask the person.";
    let advice = if view.step == Step::Produce { advice } else { "" };
    page.quote(
        &format!("These changes were left out of the commit, and no check sees them.{advice}"),
        &left_out.join("\n"),
    );
    page.list(
        "These files conflict with newer work. Keep the intent of both sides, and leave no marker:",
        &situation.conflicts,
    );
    page.quote("The project's setup command fails here:", situation.failed_setup.as_deref().unwrap_or_default());
    let notes = task.iter().flat_map(|task| &task.notes);
    let fix = notes.clone().rfind(|note| note.kind == NoteKind::Fix).map_or("", |note| &note.text);
    if view.step == Step::Produce {
        page.quote("It came back for a fix:", &without_escapes(fix));
        for note in notes.filter(|note| matches!(note.kind, NoteKind::Progress | NoteKind::Late)) {
            page.quote(&format!("{} noted:", note.by), &note.text);
        }
    }
    if matches!(view.step, Step::Produce | Step::Plan) {
        for setback in view.setbacks.iter().filter(|setback| !fix.starts_with(&***setback)) {
            page.quote("An earlier attempt ended so:", &without_escapes(setback));
        }
    }
}

fn finding(page: &mut Page, finding: &Finding) {
    let objection = &finding.objection;
    let place =
        objection.file.as_ref().map(|file| objection.line.map_or(file.to_string(), |line| format!("{file}:{line}")));
    let upheld =
        (finding.status == FindingStatus::Upheld).then(|| "a person ruled that it must be corrected".to_owned());
    let about = joined(objection.severity.as_ref().map(ToString::to_string).into_iter().chain(place).chain(upheld));
    let lead = if about.is_empty() { format!("{}:", finding.id) } else { format!("{} ({about}):", finding.id) };
    page.quote(&lead, &objection.text);
    if let Some(dispute) = &finding.dispute {
        let backing = dispute.receipt.map_or("with no receipt".to_owned(), |receipt| format!("citing {receipt}"));
        page.quote(&format!("The producer disputed it, {backing}:"), &dispute.reason);
    }
}
