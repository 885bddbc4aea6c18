//! What an import would do, or did.

use leptos::prelude::*;
use shared::api::{ImportReport, ImportedGroup};

use super::Import;
use crate::components::links::href;
use crate::ui::*;

/// More warnings than this are folded away.
const WARNINGS_OPEN: usize = 3;

#[component]
pub(super) fn Report(report: ImportReport, import: Import) -> impl IntoView {
    let counts = [
        (Tone::Info, report.open, "open"),
        (Tone::Plain, report.done, "done"),
        (Tone::Plain, report.dropped, "dropped"),
        (Tone::Plain, report.skipped, "skipped"),
    ];
    let counts = counts
        .into_iter()
        .filter(|(_, count, _)| *count > 0)
        .map(|(tone, count, what)| view! { <Badge tone>{format!("{count} {what}")}</Badge> });
    let goals: Vec<_> = report.goals.iter().filter(|_| report.dry_run).cloned().collect();
    let goals = (!goals.is_empty()).then(|| {
        view! {
            <Section title="Goals">
                <div class="list">{goals.into_iter().map(|goal| view! { <Goal goal /> }).collect_view()}</div>
            </Section>
        }
    });
    let left_out = report.tasks - report.new + report.skipped;
    let not_added =
        (!report.not_added.is_empty()).then(|| folded(format!("Not added: {left_out}"), report.not_added.clone()));
    view! {
        <div class="import-report stack loose">
            <div class="card stack">
                <div class="row">
                    <h2>{format!("{}: {}", report.source(), plural(report.tasks, "task"))}</h2>
                    {counts.collect_view()}
                </div>
                <p>{outcome(&report)}</p>
                <Warnings warnings=warnings(&report) />
                {not_added}
                <NextSteps report import />
            </div>
            {goals}
        </div>
    }
}

fn outcome(report: &ImportReport) -> String {
    let new = plural(report.new, "task");
    match (report.dry_run, report.tasks - report.new) {
        (true, _) if report.restores.is_some() => "It becomes a canvas of its own, with its whole record.".to_owned(),
        (false, _) if report.restores.is_some() => {
            format!("Restored {}.", report.restores.as_deref().unwrap_or_default())
        }
        _ if report.new == 0 => "Nothing in it is new.".to_owned(),
        (true, 0) => "Open tasks will wait for your approval.".to_owned(),
        (true, known) => format!("New: {new}. Already here, and left unchanged: {known}."),
        (false, _) => format!("Added {new}."),
    }
}

fn warnings(report: &ImportReport) -> Vec<String> {
    let lacking = Some(report.without_done_when).filter(|count| *count > 0);
    let lacking =
        lacking.map(|count| format!("No done condition: {}. Add one before you approve.", plural(count, "open task")));
    lacking.into_iter().chain(report.warnings.clone()).collect()
}

#[component]
fn Warnings(mut warnings: Vec<String>) -> impl IntoView {
    let rest = (warnings.len() > WARNINGS_OPEN + 1).then(|| warnings.split_off(WARNINGS_OPEN));
    let rest = rest.map(|rest| folded(plural(rest.len(), "more warning"), rest));
    (!warnings.is_empty()).then(|| view! { <div class="notice warn stack">{paragraphs(warnings)}{rest}</div> })
}

fn paragraphs(texts: Vec<String>) -> impl IntoView {
    texts.into_iter().map(|text| view! { <p>{text}</p> }).collect_view()
}

fn folded(summary: String, texts: Vec<String>) -> impl IntoView {
    view! { <details><summary>{summary}</summary><div class="stack">{paragraphs(texts)}</div></details> }
}

#[component]
fn NextSteps(report: ImportReport, import: Import) -> impl IntoView {
    let (new, is_canvas) = (report.new, report.format == "tandem");
    let what = report.restores.clone().unwrap_or_else(|| plural(new, "task"));
    let buttons = match report.dry_run {
        true if new == 0 && report.restores.is_none() => return None,
        true => view! {
            <Button decides=true class="primary" on_press=move || import.send(false)>"Import "{what}</Button>
            <Button on_press=move || import.cancel()>"Cancel"</Button>
        }
        .into_any(),
        // A page load, so that the list of canvases has the new one.
        false if is_canvas => {
            let address = format!("/c/{}/board", report.code);
            view! { <a class="btn primary" rel="external" href=address>"Open the canvas"</a> }.into_any()
        }
        false => view! {
            <LinkButton class="primary" href=href("inbox")>"Go to the inbox"</LinkButton>
            <LinkButton href=href("board")>"See the board"</LinkButton>
        }
        .into_any(),
    };
    Some(view! { <div class="row">{buttons}</div> })
}

#[component]
fn Goal(goal: ImportedGroup) -> impl IntoView {
    let more = goal.tasks.saturating_sub(goal.sample.len());
    view! {
        <div class="import-goal">
            <div class="row"><strong class="grow">{goal.title}</strong><span class="muted">{plural(goal.tasks, "task")}</span></div>
            {goal.sample.into_iter().map(|title| view! { <p class="truncate">{title}</p> }).collect_view()}
            {(more > 0).then(|| view! { <p class="muted">"and "{more}" more"</p> })}
        </div>
    }
}
