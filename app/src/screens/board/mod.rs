//! One lane for each goal with something left to do or merge, across five columns.

mod card;
mod cards;
mod filter;
mod first_step;
mod lane;

use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::view::{Column, OpenTotals};

use self::cards::{COLUMNS, LaneCards};
use self::filter::{DoneCounts, Filters};
use self::first_step::NoOpenGoal;
use self::lane::Lane;
use crate::components::goal::job::JobForm;
use crate::components::{goal, task};
use crate::data;
use crate::ui::*;

#[component]
pub fn BoardPage() -> impl IntoView {
    let store = data::store();
    let (text, show) = (query_field("filter"), query_field("show"));
    let filter = Memo::new(move |_| filter::filter_of(text, show));
    let is_filtered = Memo::new(move |_| !filter.read().is_empty());
    let counts = filter::done_counts(store, filter);
    let lanes = Memo::new(move |_| {
        let (filter, counts) = (filter.get(), counts.get());
        store.goal_ids().into_iter().filter_map(|id| LaneCards::of(store, id, &filter, &counts)).collect::<Vec<_>>()
    });
    let goals = Memo::new(move |_| lanes.read().iter().map(|lane| lane.goal).collect::<Vec<_>>());
    let is_new = Memo::new(move |_| goals.read().is_empty() && !is_filtered.get() && store.open_totals().goals == 0);
    let count = move |column| {
        let in_lanes = lanes.read().iter().map(|lane| lane.count(column)).sum::<usize>();
        match (column, counts.get()) {
            (Column::Done, _) if !is_filtered.get() => in_lanes.max(store.open_totals().done),
            (Column::Done, DoneCounts::Known { earlier, .. }) => in_lanes + earlier,
            _ => in_lanes,
        }
    };
    let head = move |(column, name): (Column, &'static str)| {
        view! { <div>{name}" "<span class="muted">{move || count(column)}</span></div> }
    };
    let actions = || {
        view! {
            <Button decides=true shortcut="C" on_press=|| task::form::add(None)>"New task"</Button>
            <Button decides=true shortcut="N" class="primary" on_press=goal::form::create>"New goal"</Button>
        }
    };
    let shown = Signal::derive(move || goals.read().len());
    view! {
        <Page title="Board" subtitle=Signal::derive(move || summary(store.open_totals())) actions wide=true>
            <JobForm />
            <div class="board-top" hidden=is_new>
                <Filters text show />
                <div class="columns column-heads" aria-hidden="true">{COLUMNS.map(head)}</div>
            </div>
            <For each=move || goals.get() key=|id| *id let:id><Lane id lanes is_filtered /></For>
            <Show when=move || is_filtered.get() fallback=move || view! { <EarlierGoals shown /> }>
                <FilterOutcome counts shown />
            </Show>
            <Show when=move || is_new.get()><NoOpenGoal /></Show>
        </Page>
    }
}

/// Open goals whose tasks were all finished long ago are not synced.
#[component]
fn EarlierGoals(shown: Signal<usize>) -> impl IntoView {
    let store = data::store();
    let missing = move || store.open_totals().goals.saturating_sub(shown.get());
    let load = move || {
        spawn_local(async move { store.load_goals().await.unwrap_or_else(|error| toast_error(error.message)) });
    };
    view! {
        <Show when=move || missing() != 0>
            <div class="board-foot">
                <Button on_press=load>{move || format!("Show {} with no open task", plural(missing(), "earlier goal"))}</Button>
            </div>
        </Show>
    }
}

/// Says that nothing matches only once every task has been looked at.
#[component]
fn FilterOutcome(counts: Memo<DoneCounts>, shown: Signal<usize>) -> impl IntoView {
    let remark = |text: String| view! { <p class="board-foot muted" role="status">{text}</p> }.into_any();
    move || {
        match (counts.get(), shown.get()) {
        (DoneCounts::Asking, 0) => Some(remark("Looking through the finished tasks…".to_owned())),
        (DoneCounts::Unknown, _) => {
            Some(remark("Tandem cannot be reached, so older finished tasks were not searched.".to_owned()))
        }
        (DoneCounts::Known { earlier: earlier @ 1.., .. }, _) => {
            Some(remark(format!("Earlier goals have {} more. Narrow the filter to see them.", plural(earlier, "task"))))
        }
        (DoneCounts::Known { .. }, 0) => Some(
            view! { <Empty title="No task matches">"Ctrl K also searches finished goals, and rejected and cancelled tasks."</Empty> }
                .into_any(),
        ),
        _ => None,
    }
    }
}

fn summary(OpenTotals { goals, cost, .. }: OpenTotals) -> String {
    match (goals, cost.micros) {
        (0, _) => String::new(),
        (_, 0) => plural(goals, "open goal"),
        _ => format!("{} · {cost} so far", plural(goals, "open goal")),
    }
}
