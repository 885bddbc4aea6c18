//! Offering a control only where the server's rules would accept its command.

use leptos::prelude::*;
use shared::{Control, Subject};

use super::act::can_decide;
use crate::data;

/// A tracked read. A viewer is offered nothing.
pub fn offers(subject: impl Into<Subject>, control: Control) -> bool {
    let (store, subject) = (data::store(), subject.into());
    let applies = match subject {
        Subject::Task(id) => store.task(id).is_some_and(|task| task.controls.contains(&control)),
        Subject::Goal(id) => store.goal(id).is_some_and(|goal| goal.controls.contains(&control)),
    };
    applies && can_decide(subject) && !is_forestalled(subject, control)
}

/// A decision that waits in the outbox has made it moot, which the server does not know yet.
fn is_forestalled(subject: Subject, control: Control) -> bool {
    let store = data::store();
    let is_queued =
        |kinds: &[&str]| store.queued().iter().any(|it| kinds.contains(&it.kind()) && it.concerns().contains(&subject));
    match (subject, control) {
        (_, Control::Amend | Control::Settle | Control::LetIn) => is_queued(&["cancel", "close"]),
        (Subject::Task(_), _) => store.is_answered(subject),
        (Subject::Goal(_), Control::Run) => is_queued(&["cancel", "close", "run"]),
        (Subject::Goal(_), Control::Merge) => is_queued(&["cancel", "close", "merge", "send_back"]),
        (Subject::Goal(_), _) => is_queued(&["cancel", "close"]),
    }
}

#[component]
pub fn Offered(#[prop(into)] subject: Subject, control: Control, children: ChildrenFn) -> impl IntoView {
    view! { <Show when=move || offers(subject, control)>{children()}</Show> }
}
