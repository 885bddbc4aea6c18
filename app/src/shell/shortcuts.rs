use leptos::prelude::*;

use super::navigation::PLACES;
use crate::ui::*;

const GROUPS: [(&str, &[(&str, &str)]); 2] = [
    (
        "Anywhere",
        &[
            ("Ctrl K", "Search or jump"),
            ("/", "Filter this screen"),
            ("N", "New goal"),
            ("C", "New task"),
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

pub fn shortcuts() -> AnyView {
    let listed = |title, rows| titled(title, group("shortcuts", rows));
    let mut groups = Vec::from(
        GROUPS.map(|(title, keys)| listed(title, keys.iter().map(|(keys, action)| shortcut(keys, action)).collect())),
    );
    let places = PLACES.iter().map(|place| shortcut(&format!("G {}", place.key.to_uppercase()), place.name));
    groups.push(listed("Go to", places.collect()));
    view! { <Dialog title="Keyboard shortcuts" light=true>{groups}</Dialog> }.into_any()
}

fn shortcut(keys: &str, action: &str) -> AnyView {
    let keys = keys.split(' ').map(|key| view! { <kbd>{key.to_owned()}</kbd> }).collect_view();
    group("row small", vec![span("grow", &action), keys.into_any()])
}
