use leptos::prelude::*;

use super::places::PLACES;
use crate::ui::*;

const GROUPS: [(&str, &[(&str, &str)]); 2] = [
    (
        "Anywhere",
        &[
            ("Ctrl K", "Search or jump"),
            ("/", "Filter this screen"),
            ("N", "New goal"),
            ("C", "New task"),
            ("M", "Write to this task or goal"),
            ("Z", "Undo the last decision"),
            ("Ctrl Enter", "Submit a form"),
        ],
    ),
    (
        "In a list",
        &[
            ("J K", "Next, previous"),
            ("← →", "Previous, next column"),
            ("Enter", "Open"),
            ("A", "Approve, accept or answer"),
            ("R", "Reject or send back"),
            ("E", "Amend"),
            ("P", "Set priority or assignee"),
            ("U", "Undo"),
            ("Shift A", "Approve the whole plan"),
        ],
    ),
];

#[component]
pub fn Shortcuts() -> impl IntoView {
    let group = |(title, rows): (&'static str, &'static [(&str, &str)])| {
        let rows = rows.iter().map(|&(keys, action)| view! { <Shortcut keys action /> });
        view! { <Section title><div class="shortcuts">{rows.collect_view()}</div></Section> }
    };
    let places = PLACES
        .iter()
        .map(|place| view! { <Shortcut keys=format!("G {}", place.key.to_uppercase()) action=place.name /> });
    view! {
        <Dialog title="Keyboard shortcuts" light=true>
            {GROUPS.map(group)}
            <Section title="Go to"><div class="shortcuts">{places.collect_view()}</div></Section>
        </Dialog>
    }
}

#[component]
fn Shortcut(#[prop(into)] keys: String, action: &'static str) -> impl IntoView {
    let keys = keys.split(' ').map(|key| view! { <kbd>{key.to_owned()}</kbd> }).collect_view();
    view! { <div class="row small"><span class="grow">{action}</span>{keys}</div> }
}
