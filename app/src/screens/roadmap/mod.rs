//! Goals over time, each opening into its graph.

use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::view::GoalView;
use shared::{GoalId, GoalState};

use crate::components::goal;
use crate::components::links::TitleLink;
use crate::components::{cost, words};
use crate::data;
use crate::ui::*;

const RANGES: [(&str, &str); 4] =
    [("30", "Last 30 days"), ("7", "Last 7 days"), ("90", "Last 90 days"), ("36500", "All time")];
const TICKS: i64 = 4;

/// The stretch of time that is drawn.
#[derive(Clone, Copy, PartialEq)]
struct Axis {
    from: i64,
    to: i64,
}

impl Axis {
    fn percent(self, at: i64) -> i64 {
        ((at - self.from) * 100 / (self.to - self.from)).clamp(0, 100)
    }
}

#[component]
pub fn RoadmapPage() -> impl IntoView {
    let store = data::store();
    // Offline, the synced goals are all there is to show.
    spawn_local(async move { drop(store.load_goals().await) });
    let range = RwSignal::new(RANGES[0].0.to_owned());
    let earliest = move || time::now() - range.read().parse().unwrap_or(0) * time::DAY;
    let goals = move || {
        let all = store.goal_ids().into_iter().rev().filter_map(move |id| store.goal(id));
        all.filter(move |goal| is_live(goal) || goal.finished_at.is_some_and(|at| at.0 >= earliest()))
    };
    let ids = Memo::new(move |_| {
        let (open, ended): (Vec<_>, Vec<_>) = goals().partition(|goal| is_live(goal));
        open.iter().chain(&ended).map(|goal| goal.id).collect::<Vec<_>>()
    });
    let axis = Memo::new(move |_| {
        let to = (time::now() / time::MINUTE + 1) * time::MINUTE;
        let first = goals().map(|goal| goal.created_at.0).min().unwrap_or(to).max(earliest());
        Axis { from: first.min(to - TICKS * time::MINUTE), to }
    });
    let ticks = move || {
        let Axis { from, to } = axis.get();
        let label = if to - from > TICKS * time::DAY { time::day } else { time::moment };
        let ticks = (0..TICKS).map(|tick| label(from + (to - from) * tick / TICKS)).chain(["now".to_owned()]);
        ticks.map(|tick| view! { <span>{tick}</span> }).collect_view()
    };
    let is_empty = move || ids.read().is_empty();
    let actions =
        move || view! { <div class="filters"><Select label="Period" value=range options=options(&RANGES) /></div> };
    view! {
        <Page title="Roadmap" actions wide=true>
            <div class="roadmap-row roadmap-axis" aria-hidden="true" hidden=is_empty><div class="ticks">{ticks}</div></div>
            <For each=move || ids.get() key=|id| *id let:id>
                <GoalRow id axis starts_open={ids.read_untracked().first() == Some(&id)} />
            </For>
            <Show when=is_empty>
                <Empty title="No goals in this period">
                    <p>"Each goal appears here as a bar in time."</p>
                    <Button decides=true on_press=goal::form::create>"Write a goal"</Button>
                </Empty>
            </Show>
        </Page>
    }
}

#[component]
fn GoalRow(id: GoalId, axis: Memo<Axis>, starts_open: bool) -> impl IntoView {
    let (store, expanded) = (data::store(), RwSignal::new(starts_open));
    view! {
        <section class="roadmap-goal" data-row tabindex="-1" aria-label=id.to_string()>
            <div class="roadmap-row">
                <Fold label=format!("Graph of {id}") expanded />
                {move || store.goal(id).map(|goal| view! { <Bar goal axis=axis.get() /> })}
            </div>
            <Show when=move || expanded.get()><WholeGraph id /></Show>
        </section>
    }
}

#[component]
fn WholeGraph(id: GoalId) -> impl IntoView {
    let store = data::store();
    spawn_local(async move { drop(store.load_goal(id).await) });
    view! { <div class="roadmap-graph"><goal::CriticalPath id /></div> }
}

fn is_live(goal: &GoalView) -> bool {
    goal.state == GoalState::Open && !goal.settled
}

#[component]
fn Bar(goal: Arc<GoalView>, axis: Axis) -> impl IntoView {
    let (done, total) = words::done_of(&goal);
    let (start, end) = (axis.percent(goal.created_at.0).min(99), goal.finished_at.map_or(100, |at| axis.percent(at.0)));
    let until = goal.finished_at.map_or("now".to_owned(), |at| time::moment(at.0));
    let period = format!("{} to {until}", time::moment(goal.created_at.0));
    view! {
        <div class="stack tight">
            <h2 class="truncate"><TitleLink subject=goal.id title=goal.title.to_string() /></h2>
            <div class="row">
                <span class="small muted">{format!("{done} of {total}")}</span>
                <cost::TotalCost cost=goal.cost />
                <words::GoalBadge id=goal.id />
            </div>
        </div>
        <div class="track">
            <div class="bar" title=period style:left=format!("{start}%") style:width=format!("{}%", (end - start).max(1))>
                <Progress done total />
            </div>
        </div>
    }
}
