//! Who is at work on a task or a goal, and what was left open.

use leptos::prelude::*;
use shared::view::Hold;
use shared::*;

use super::act::press;
use super::links::{IdLink, log_of};
use super::words;
use crate::ui::*;

/// Who holds a task or a goal, with the way to the live log.
#[component]
pub fn Holder(#[prop(into)] subject: Subject, hold: Hold) -> impl IntoView {
    view! {
        <div class="row">
            <span>{format!("{}, {}", words::holder(&hold), words::doing(&hold))}</span>
            {hold.mission.map(|lease| view! { <a class="link" href=log_of(subject, lease)>"Live log"</a> })}
        </div>
    }
}

/// It can be made a task after its goal has ended, too.
#[component]
pub fn ResidualRow(subject: Subject, residual: Residual) -> impl IntoView {
    let id = residual.id;
    let follow_up = move || press(Command::FollowUp { id: subject, residual: id }, "Added as a task");
    view! {
        <div class="line">
            <div class="grow">
                <p class="verbatim">{residual.text.to_string()}</p>
                <p class="small muted">{format!("{subject} · {}", residual.by)}</p>
            </div>
            {match residual.task {
                Some(task) => view! { <div class="line"><span class="small muted">"became"</span><IdLink subject=task /></div> }.into_any(),
                None => view! { <DecideButton on_press=follow_up>"Make a task"</DecideButton> }.into_any(),
            }}
        </div>
    }
}
