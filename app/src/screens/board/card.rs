use std::sync::Arc;

use leptos::prelude::*;
use shared::view::TaskView;
use shared::{Cause, NoteKind, StateName, TaskId, VerdictOutcome};

use crate::components::links::href_of;
use crate::components::{cost, evidence, task, words};
use crate::data;
use crate::ui::*;

#[component]
pub fn Card(id: TaskId) -> impl IntoView {
    let store = data::store();
    let pending = move || {
        let last = store.queued().into_iter().rfind(|decision| decision.concerns().contains(&id.into()))?;
        Some(view! { <p class="pending small">"Waiting to send: "{last.label()}</p> })
    };
    view! {
        <a
            class="card task-card"
            class:attention=move || store.task(id).is_some_and(|task| words::needs_you(&task))
            href=href_of(id)
            data-row
            data-task=id.to_string()
        >
            {move || store.task(id).map(|task| view! { <CardFace task /> })}
            {pending}
        </a>
    }
}

#[component]
fn CardFace(task: Arc<TaskView>) -> impl IntoView {
    let who = match (&task.hold, &task.claimed_by, &task.routing.assignee) {
        (Some(hold), ..) => Some(words::holder(hold)),
        (_, Some(name), _) => Some(name.to_string()),
        (.., assignee) => assignee.as_ref().map(|name| format!("for {name}")),
    };
    let document = task.document.clone().map(|name| view! { <Badge tone=Tone::Info>"document: "{name}</Badge> });
    let (class, detail) = detail(&task);
    view! {
        <div class="row card-head"><span class="id grow">{task.id.to_string()}</span><Corner task=task.clone() /></div>
        <span class="card-title clamp">{task.spec.title.to_string()}</span>
        {(!detail.is_empty()).then(|| view! { <p class=class>{detail}</p> })}
        <div class="row marks"><evidence::Marks task=task.clone() />{document}</div>
        <div class="row nowrap small muted">
            {task.hold.is_some().then(|| view! { <Dot tone=Tone::Good /> })}
            {who.map(|who| view! { <span class="grow truncate">{who}</span> })}
            <cost::CompactCost cost=task.cost />
        </div>
    }
}

#[component]
fn Corner(task: Arc<TaskView>) -> impl IntoView {
    let round = u16::from(task.fixes) + 1;
    let round = (round > 1).then(|| view! { <Badge tone=Tone::Info>{format!("round {round}")}</Badge> });
    match (task.state, task.hold.as_ref().map(|hold| hold.since.0)) {
        (StateName::NeedsYou, _) if words::needs_you(&task) => {
            view! { <Badge tone=Tone::Warn>"needs you"</Badge> }.into_any()
        }
        (_, Some(since)) => {
            let elapsed = move || match time::now() - since {
                ..time::MINUTE => "just started".to_owned(),
                elapsed => time::span(elapsed),
            };
            view! { {round}<Badge tone=Tone::Info>{elapsed}</Badge> }.into_any()
        }
        (StateName::Done, _) => {
            task.commit.as_deref().map(|it| view! { <span class="id">{words::short(it).to_owned()}</span> }).into_any()
        }
        (StateName::Approved, _) => view! { {round}<task::RoutingBadges routing=task.routing.clone() /> }.into_any(),
        _ => round.into_any(),
    }
}

/// The class and the text of the one line that says where the task stands.
fn detail(task: &TaskView) -> (&'static str, String) {
    let last_note = |kind| task.notes.last().filter(|note| note.kind == kind);
    let sent_back = task.review.as_ref().filter(|verdict| verdict.outcome == VerdictOutcome::SentBack);
    let text = match (task.state, &task.need) {
        (_, Some(need)) if need.cause == Cause::Question => need.detail.excerpt(200).to_string(),
        (_, Some(need)) => format!("{}: {}", words::cause(need.cause), need.detail.excerpt(200)),
        (StateName::Claimed, _) => {
            last_note(NoteKind::Progress).map(|note| format!("“{}”", note.text.excerpt(200))).unwrap_or_default()
        }
        (StateName::InReview | StateName::Merging, _) => match (&task.hold, task.hurdle) {
            (Some(hold), _) => format!("Now {}", words::doing(hold)),
            (_, Some(hurdle)) => format!("Waits for {}", words::hurdle(hurdle)),
            _ if !task.waiting_on.is_empty() => words::waiting(task),
            _ => "Waits for its turn to merge".into(),
        },
        (StateName::Approved, _) if !task.waiting_on.is_empty() => words::waiting(task),
        (StateName::Approved, _) if !task.findings.is_empty() => {
            format!("Fix: {}", plural(task.findings.len(), "open finding"))
        }
        (StateName::Approved, _) => match (last_note(NoteKind::Fix), sent_back, &task.spec.files[..]) {
            (Some(note), ..) => format!("Fix: {}", note.text.excerpt(200)),
            (_, Some(verdict), _) => format!("Sent back: {}", verdict.reason.excerpt(200)),
            (.., []) => String::new(),
            (.., [file]) => return ("mono muted truncate", file.to_string()),
            (.., [file, rest @ ..]) => return ("mono muted truncate", format!("{file} +{}", rest.len())),
        },
        _ => String::new(),
    };
    ("small muted clamp", text)
}
