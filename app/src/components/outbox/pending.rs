//! Queued decisions, shown where they were made.

use std::sync::Arc;

use leptos::prelude::*;
use shared::Subject;

use crate::data::{self, Decision};
use crate::ui::*;

/// The decisions about a task or a goal that wait for the server. Without a `subject`, those that name none.
#[component]
pub fn Pending(
    #[prop(optional, into)] subject: Option<Subject>,
    /// The messages, which wait beside their box, in place of the other decisions.
    #[prop(optional)]
    of_messages: bool,
) -> impl IntoView {
    let store = data::store();
    let is_own = move |decision: &Arc<Decision>| match subject {
        Some(subject) => decision.is_message() == of_messages && decision.concerns().contains(&subject),
        None => decision.subjects().is_empty() && decision.withdrawn.is_none(),
    };
    view! {
        <For each=move || store.queued().into_iter().filter(is_own) key=|it| (it.id.clone(), it.label(), it.typed()) let:decision>
            <PendingDecision decision subject />
        </For>
    }
}

#[component]
fn PendingDecision(decision: Arc<Decision>, subject: Option<Subject>) -> impl IntoView {
    // The task or the goal itself shows an amendment's new words, and a rejection's reason.
    let words = match decision.kind() {
        "amend" => decision.command["reason"].as_str().map(str::to_owned).into_iter().collect(),
        "amend_goal" | "reject" => Vec::new(),
        _ => decision.typed(),
    };
    let part = match subject {
        Some(Subject::Task(id)) if decision.tasks.len() > 1 => Some(id),
        _ => None,
    };
    let (id, label) = (decision.id.clone(), decision.label());
    let queued = decision.is_message().then(|| view! { " "<Badge tone=Tone::Warn>"queued"</Badge> });
    view! {
        <div class="pending row nowrap">
            <div class="grow">
                <p class="small">"Waiting to send: "<strong>{label}</strong>{queued}</p>
                {words.into_iter().map(|text| view! { <p class="small verbatim">{text}</p> }).collect_view()}
            </div>
            <Button class="quiet" decides=true on_press=move || data::withdraw(&id, part)>"Withdraw"</Button>
        </div>
    }
}
