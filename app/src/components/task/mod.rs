//! What several screens show of a task, and what a person can do to one.

pub mod actions;
mod fields;
pub mod form;
pub mod proposal;

use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::{Difficulty, Routing, TaskId};

use self::actions::HeaderActions;
pub use self::fields::priority_name;
use super::links::{Tabs, href_of, tab_of};
use super::outbox::Pending;
use super::stall::StallsOf;
use super::words;
use crate::data::{self, Connection};
use crate::ui::*;

#[component]
pub fn RoutingBadges(routing: Routing) -> impl IntoView {
    let Routing { priority, difficulty, security, .. } = routing;
    let usual = Routing::default().priority;
    let tone = if priority < usual { Tone::Info } else { Tone::Plain };
    view! {
        {(priority != usual).then(|| view! { <Badge tone>{format!("P{priority}")}</Badge> })}
        {(difficulty != Difficulty::Normal).then(|| view! { <Badge>{words::name_of(&difficulty)}</Badge> })}
        {security.then(|| view! { <Badge>"security review"</Badge> })}
    }
}

/// The header and tabs that a task's pages share.
#[component]
pub fn TaskFrame(id: TaskId, children: Children) -> impl IntoView {
    let store = data::store();
    let title = Memo::new(move |_| store.task(id).map(|task| task.spec.title.to_string()).unwrap_or_default());
    // The board leaves out an old goal, without which the task has no controls.
    let absent_goal =
        Memo::new(move |_| store.task(id).map(|task| task.goal).filter(|goal| store.goal(*goal).is_none()));
    Effect::new(move || {
        if let Some(goal) = absent_goal.get().filter(|_| store.connection() != Connection::Offline) {
            spawn_local(async move { _ = store.load_goal(goal).await });
        }
    });
    view! {
        <Page id=id.to_string() title actions=move || view! { <HeaderActions id /> } wide=true>
            <Tabs tabs=vec![("Overview", href_of(id)), ("Diff", tab_of(id, "diff"))] />
            <div class="page-notices stack"><Pending subject=id /><StallsOf subject=id /></div>
            {children()}
        </Page>
    }
}
