//! What a task or a goal asks of a person, with the material to decide and the ways to answer.
//! The inbox and the subject's own page show the same thing.

mod answer;
mod choices;
mod material;

use leptos::prelude::*;
use shared::view::{Ask, InboxItem};
use shared::{Cause, Hurdle, Subject};

use self::answer::UnsentAnswer;
use self::choices::AskChoices;
use self::material::AskMaterial;
use super::words;
use crate::data;
use crate::ui::*;

/// What tells one item from another, and from its own earlier wording.
pub fn key(item: &InboxItem) -> String {
    let detail = match &item.ask {
        Ask::Need { need } => format!("{} {}", need.detail, joined(need.asked, "")),
        Ask::NothingToDo { why } => joined(why, " "),
        Ask::Flag { flag } => flag.detail.to_string(),
        Ask::BrokenProof { detail } => detail.to_string(),
        Ask::Issue { news, .. } => news.to_string(),
        Ask::Rule { rule } => format!("{}{}", rule.id, rule.text),
        Ask::SchedulePaused { schedule } => schedule.to_string(),
        Ask::BrokenDependency { dependency, .. } => dependency.to_string(),
        Ask::NoReviewer { hurdle, untaken, .. } => format!("{} {}", words::hurdle(*hurdle), untaken.is_some()),
        Ask::WorkerTrouble { computer, message } => format!("{computer} {message}"),
        Ask::NoModel { role, model } => format!("{role} {model}"),
        Ask::NoPrice { computer, model } => format!("{computer} {}", model.as_deref().unwrap_or_default()),
        Ask::Plan { .. } | Ask::Accept | Ask::Findings | Ask::Budget | Ask::Merge => String::new(),
    };
    format!("{} {} {detail}", item.subject, label(&item.ask).1)
}

pub fn label(ask: &Ask) -> (Tone, &'static str) {
    match ask {
        Ask::Plan { .. } => (Tone::Warn, "plan"),
        Ask::Need { need } => (Tone::Warn, words::cause(need.cause)),
        Ask::Accept => (Tone::Info, "result to accept"),
        Ask::NoReviewer { hurdle: Hurdle::Assessment, .. } => (Tone::Warn, "no orchestrator"),
        Ask::NoReviewer { hurdle: Hurdle::Audit, .. } => (Tone::Warn, "no auditor"),
        Ask::NoReviewer { .. } => (Tone::Warn, "no reviewer"),
        Ask::NoModel { .. } => (Tone::Warn, "model not offered"),
        Ask::NoPrice { .. } => (Tone::Warn, "price needed"),
        Ask::BrokenDependency { .. } => (Tone::Warn, "broken dependency"),
        Ask::Flag { flag } => (Tone::Warn, words::flag(flag.kind)),
        Ask::BrokenProof { .. } => (Tone::Bad, "proof broken"),
        Ask::Findings => (Tone::Warn, "open findings"),
        Ask::WorkerTrouble { .. } => (Tone::Warn, "worker rests"),
        Ask::Budget => (Tone::Warn, "budget reached"),
        Ask::SchedulePaused { .. } => (Tone::Warn, "schedule paused"),
        Ask::Merge => (Tone::Good, "ready to merge"),
        Ask::NothingToDo { .. } => (Tone::Info, "nothing to do"),
        Ask::Issue { .. } => (Tone::Info, "issue changed"),
        Ask::Rule { .. } => (Tone::Plain, "suggested rule"),
    }
}

/// The inbox's items about one task or goal, for the top of its page.
#[component]
pub fn AskedOf(
    #[prop(into)] subject: Subject,
    /// The page shows the plan itself.
    #[prop(optional)]
    but_plan: bool,
    /// The page has no Merge of its own.
    #[prop(optional)]
    with_merge: bool,
) -> impl IntoView {
    let store = data::store();
    let is_own = move |item: &&InboxItem| {
        item.subject == subject
            && (with_merge || item.ask != Ask::Merge)
            && !(but_plan && matches!(item.ask, Ask::Plan { .. }))
    };
    let items = move || store.inbox().iter().filter(is_own).cloned().collect::<Vec<_>>();
    let card = |item: InboxItem| {
        let (tone, label) = label(&item.ask);
        view! {
            <div class="card stack attention">
                <div class="row"><Badge tone>{label}</Badge></div>
                <AskBody item whole=false />
            </div>
        }
    };
    let is_question = |item: &InboxItem| matches!(&item.ask, Ask::Need { need } if need.cause == Cause::Question);
    view! {
        <For each=items key=key children=card />
        <Show when=move || !items().iter().any(is_question)><UnsentAnswer subject /></Show>
    }
}

#[component]
pub fn AskBody(
    item: InboxItem,
    /// Adds what the subject's own page already has.
    whole: bool,
) -> impl IntoView {
    let (store, subject) = (data::store(), item.subject);
    // A ruling that waits in the outbox has answered all but these.
    let stands = matches!(
        item.ask,
        Ask::Plan { .. }
            | Ask::Issue { .. }
            | Ask::Rule { .. }
            | Ask::WorkerTrouble { .. }
            | Ask::SchedulePaused { .. }
    );
    let ask = item.ask.clone();
    let goal = item.goal;
    view! {
        <div class="stack">
            <AskMaterial item whole />
            <Show when=move || stands || !store.is_answered(subject)>
                <AskChoices ask=ask.clone() subject goal whole />
            </Show>
        </div>
    }
}
