use leptos::prelude::*;

use crate::ui::*;

const GROUPS: [(&str, &[(&str, &str)]); 3] = [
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
            ("Enter", "Open"),
            ("A", "Approve, accept or answer"),
            ("R", "Reject or send back"),
            ("E", "Amend"),
            ("U", "Undo"),
            ("Shift A", "Approve the whole plan"),
        ],
    ),
    (
        "Go to",
        &[
            ("G I", "Inbox"),
            ("G B", "Board"),
            ("G M", "Roadmap"),
            ("G L", "Since you left"),
            ("G F", "Briefing"),
            ("G D", "Documents"),
            ("G R", "Record"),
            ("G W", "Workers"),
            ("G T", "Team"),
            ("G S", "Settings"),
        ],
    ),
];

pub fn shortcuts() -> AnyView {
    let shortcut = |&(keys, action): &(&'static str, &'static str)| {
        let keys = keys.split(' ').map(|key| view! { <kbd>{key}</kbd> }).collect_view();
        group("row small", vec![span("grow", &action), keys.into_any()])
    };
    let groups = GROUPS.map(|(title, keys)| titled(title, group("shortcuts", keys.iter().map(shortcut).collect())));
    view! { <Dialog title="Keyboard shortcuts" on_close=modal::close light=true>{Vec::from(groups)}</Dialog> }
        .into_any()
}
