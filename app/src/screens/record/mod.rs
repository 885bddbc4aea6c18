//! The record, filtered: who did what, and who let a task in.

use leptos::html::Input;
use leptos::prelude::*;
use shared::Subject;

use crate::components::history::History;
use crate::data;
use crate::ui::*;

/// Kinds of event, grouped as a person would ask for them.
const GROUPS: [(&str, &str); 8] = [
    ("", "Everything"),
    ("task_proposed,approved,rejected,amended,undone", "Who let it in"),
    ("approved,rejected,amended,decided,goal_run,goal_paused,goal_resumed,goal_ended", "Decisions"),
    ("claimed,completed,lease_ended,locked,noted", "Work"),
    ("receipted,integrated,delivery_moved", "Receipts and merges"),
    ("reviewed,finding_raised,finding_moved,residual_left", "Reviews and findings"),
    (
        "document_edited,document_confirmed,overlaps_dismissed,remembered,forgotten,rule_written,rule_dropped",
        "Documents, memory and rules",
    ),
    (
        "settings_changed,switch_off_asked,policy_set,schedule_added,schedule_changed,access_changed,redacted,restored",
        "Settings and access",
    ),
];

#[component]
pub fn RecordPage() -> impl IntoView {
    let store = data::store();
    let (subject, actor, kinds) = (query_field("subject"), query_field("actor"), query_field("kind"));
    let query = Memo::new(move |_| {
        let filled = |field: RwSignal<String>| Some(field.read().trim().to_owned()).filter(|text| !text.is_empty());
        let subject = filled(subject).map(|text| text.parse::<Subject>().map(|subject| subject.to_string()));
        let filters = [("subject", subject.transpose().ok()?), ("actor", filled(actor)), ("kind", filled(kinds))];
        let given = filters.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", data::encode(&value?))));
        Some(joined(given, "&"))
    });
    let events = move || match query.get() {
        Some(query) => view! { <History query follow=move || drop(store.canvas()) /> }.into_any(),
        None => view! { <p class="muted">"Write a task like TDM-7, or a goal like G-3."</p> }.into_any(),
    };
    let first = NodeRef::<Input>::new();
    // The `/` key goes to a page's search field.
    first.on_load(|input| input.set_type("search"));
    let subtitle = Signal::derive(move || format!("{}, in a hash chain", plural(store.seq() as usize, "event")));
    view! {
        <Page title="Record" subtitle>
            <div class="fields">
                <TextInput label="Task or goal" value=subject placeholder="TDM-7 or G-3" node_ref=first />
                <TextInput label="Person or agent" value=actor placeholder="The whole name" />
                <Select label="Events" value=kinds options=options(&GROUPS) />
            </div>
            <div>{events}</div>
        </Page>
    }
}
