//! Goals that recur, each with its next runs.

mod form;

use leptos::prelude::*;
use serde_json::Value;
use shared::{Cost, ScheduleAction, ScheduleId, Subject};

use crate::components::links::IdLink;
use crate::components::remote::{self, Fetched, follow};
use crate::components::schedule::ScheduleButton;
use crate::data;
use crate::ui::*;

#[component]
pub fn SchedulesPage() -> impl IntoView {
    let store = data::store();
    let seq = Memo::new(move |_| store.canvas().map(|canvas| canvas.seq));
    // Read as plain JSON: a type of its own would cost the first load more than this whole screen.
    let remote = remote::fetch::<Value>(move || {
        follow(seq);
        "/schedules".to_owned()
    });
    let actions = || view! { <Button class="primary" decides=true on_press=form::create>"New schedule"</Button> };
    let cards = |schedules: Value| match schedules.as_array().filter(|all| !all.is_empty()) {
        Some(schedules) => schedules.iter().filter_map(card).collect_view().into_any(),
        None => view! {
            <Empty title="No schedules">
                <p>"A schedule starts a goal by itself, such as an update of the dependencies each Monday."</p>
            </Empty>
        }
        .into_any(),
    };
    view! { <Page title="Schedules" actions><Fetched remote children=cards /></Page> }
}

fn words(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn next_runs(timing: &Value) -> String {
    joined(timing["next"].as_array().into_iter().flatten().map(|due| words(&due["local"])), "\n")
}

fn card(schedule: &Value) -> Option<AnyView> {
    let id: ScheduleId = words(&schedule["id"]).parse().ok()?;
    let budget = schedule["policy"]["budget_cents"].as_u64().map(|cents| Cost::of_cents(cents).to_string());
    let facts = [
        ("When", format!("{}: {}", words(&schedule["when"]), words(&schedule["cron"]))),
        ("Next runs", next_runs(schedule)),
        (
            "Brief",
            if schedule["brief"]["intent"] == schedule["title"] {
                String::new()
            } else {
                words(&schedule["brief"]["intent"])
            },
        ),
        ("Gate", words(&schedule["policy"]["gate"])),
        ("Budget of a run", budget.unwrap_or_default()),
        ("Added by", words(&schedule["by"])),
        ("State", words(&schedule["standing"])),
    ];
    let fact = |(name, text): (&'static str, String)| view! { <Fact name><span class="verbatim">{text}</span></Fact> };
    let facts = facts.into_iter().filter(|(_, text)| !text.is_empty()).map(fact).collect_view();
    let last = words(&schedule["last"]["goal"]).parse::<Subject>().ok();
    let toggle = if schedule["paused"].is_null() { ScheduleAction::Pause } else { ScheduleAction::Resume };
    let actions = [ScheduleAction::Run, toggle, ScheduleAction::Remove];
    let title = format!("{id} {}", words(&schedule["title"]));
    let card = view! {
        <section class="card stack" aria-label=id.to_string()>
            <h2>{title}</h2>
            <dl class="facts">{facts}{last.map(|subject| view! { <Fact name="Last run"><IdLink subject /></Fact> })}</dl>
            <div class="row">{actions.map(|action| view! { <ScheduleButton id action /> }).into_iter().collect_view()}</div>
        </section>
    };
    Some(card.into_any())
}
