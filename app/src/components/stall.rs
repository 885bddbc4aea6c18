//! Work that no worker will take, with the command that puts that right.

use leptos::prelude::*;
use shared::Subject;
use shared::view::{Stall, StallKind};

use crate::data;
use crate::ui::*;

/// What holds up a task, or any work of a goal.
#[component]
pub fn StallsOf(#[prop(into)] subject: Subject) -> impl IntoView {
    let store = data::store();
    let is_own = move |stall: &&Stall| match subject {
        Subject::Goal(id) => stall.goal == id,
        Subject::Task(id) => store.task(id).is_some_and(|task| stall.holds_up(&task)),
    };
    let stalls = Memo::new(move |_| store.stalls().iter().filter(is_own).cloned().collect::<Vec<_>>());
    move || stalls.read().iter().map(|stall| notice(stall, "", &store.code())).collect_view()
}

/// What keeps GitHub's issues from being taken or followed. `place` goes before it.
pub fn issue_trouble(trouble: &str, place: &str) -> AnyView {
    view! { <p class="notice warn small">{format!("{place}GitHub issues: {trouble}")}</p> }.into_any()
}

#[component]
pub fn IssueTroubles() -> impl IntoView {
    let store = data::store();
    move || {
        store.canvas().iter().flat_map(|canvas| &canvas.issue_troubles).map(|it| issue_trouble(it, "")).collect_view()
    }
}

/// `place` goes before it.
pub fn notice(stall: &Stall, place: &str, canvas: &str) -> AnyView {
    let until = stall.until.map(|at| format!(" It is tried again at {}.", time::moment(at.0))).unwrap_or_default();
    let (text, fix) = (format!("{place}{stall}{until}"), stall.fix_on(canvas));
    // What a person chose is no alarm, and has its button nearby.
    match stall.kind {
        StallKind::Chosen => {
            view! { <p class="stall small muted">{text}" "<code>{stall.fix.clone()}</code></p> }.into_any()
        }
        _ => view! { <div class="stall notice warn small"><p>{text}</p><Copyable text=fix /></div> }.into_any(),
    }
}
