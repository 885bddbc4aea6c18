//! Where a goal's time went. The server sums and words all of it, so it is read as plain JSON, which adds no code.

use leptos::prelude::*;
use serde_json::Value;
use shared::GoalId;

use crate::components::goal::GoalFrame;
use crate::components::remote::{self, Fetched};
use crate::data;
use crate::ui::*;

#[component]
pub fn TimelinePage(id: GoalId) -> impl IntoView {
    let store = data::store();
    let remote = remote::fetch::<Value>(move || {
        drop((store.goal(id), time::now()));
        format!("/goals/{id}/timeline")
    });
    view! { <GoalFrame id><Fetched remote children=chart /></GoalFrame> }
}

fn chart(timeline: Value) -> AnyView {
    let notes = each(&timeline["notes"], |note| view! { <p class="soft">{text(note)}</p> }.into_any());
    view! { <div class="page-body stack timeline">{notes}{each(&timeline["rows"], row)}</div> }.into_any()
}

/// The totals say in words what the bar shows, and are its legend.
fn row(row: &Value) -> AnyView {
    let stretch = |it: &Value| {
        let share = it["ms"].to_string();
        view! { <i data-activity=text(&it["activity"]) style:flex-grow=share title=text(&it["words"])></i> }.into_any()
    };
    let total = |it: &Value| view! { <li data-activity=text(&it["activity"])>{text(&it["words"])}</li> }.into_any();
    view! {
        <section>
            <h2>{text(&row["name"])}</h2>
            <div aria-hidden="true">{each(&row["stretches"], stretch)}</div>
            <ul>{each(&row["totals"], total)}</ul>
        </section>
    }
    .into_any()
}

fn each(list: &Value, draw: fn(&Value) -> AnyView) -> Vec<AnyView> {
    list.as_array().map_or(Vec::new(), |items| items.iter().map(draw).collect())
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
