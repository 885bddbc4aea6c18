use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::GoalId;
use shared::view::{Column, DONE_CARDS, GoalView};

use super::card::Card;
use super::cards::{COLUMNS, LaneCards};
use crate::components::links::{TitleLink, tab_of};
use crate::components::outbox::Pending;
use crate::components::stall::StallsOf;
use crate::components::{cost, goal, words};
use crate::data;
use crate::ui::*;

const OPEN_CARDS: usize = 6;
const MORE_CARDS: usize = 50;

#[component]
pub fn Lane(id: GoalId, lanes: Memo<Vec<LaneCards>>, is_filtered: Memo<bool>) -> impl IntoView {
    let store = data::store();
    let lane = Memo::new(move |_| lanes.read().iter().find(|lane| lane.goal == id).cloned());
    let is_finished = store.goal(id).is_some_and(|goal| goal.finished_at.is_some());
    let expanded = RwSignal::new(!is_finished || is_filtered.get());
    Effect::watch(move || is_filtered.get(), move |filtered, _, _| expanded.set(*filtered || !is_finished), false);
    let column = move |(column, name)| view! { <Cards goal=id column name lane /> };
    view! {
        <section class="lane" aria-label=format!("Lane of {id}")>
            <header class="row">
                <Fold label=format!("Cards of {id}") expanded />
                {move || store.goal(id).map(|goal| view! { <Heading goal /> })}
                <div class="row push">
                    <goal::GoalBranch id />
                    <goal::actions::LaneActions id />
                </div>
            </header>
            <Pending subject=id />
            <StallsOf subject=id />
            <Show when=move || expanded.get()><div class="columns">{COLUMNS.map(column)}</div></Show>
        </section>
    }
}

#[component]
fn Heading(goal: Arc<GoalView>) -> impl IntoView {
    let (done, total) = words::done_of(&goal);
    let to_decide = (goal.counts.proposed > 0).then(|| {
        view! { <a class="badge warn" href=tab_of(goal.id, "plan")>{format!("{} to decide", goal.counts.proposed)}</a> }
    });
    view! {
        <h2 class="truncate"><TitleLink subject=goal.id title=goal.title.to_string() /></h2>
        <div class="row">
            <Progress done total />
            <span class="small muted">{format!("{done} of {total}")}</span>
            <cost::TotalCost cost=goal.cost />
            <words::GoalBadge id=goal.id />
            {to_decide}
        </div>
    }
}

/// Only the first few are drawn, so that a large board costs little more than a small one.
#[component]
fn Cards(goal: GoalId, column: Column, name: &'static str, lane: Memo<Option<LaneCards>>) -> impl IntoView {
    let store = data::store();
    let limit = RwSignal::new(if column == Column::Done { DONE_CARDS } else { OPEN_CARDS });
    let shown = Memo::new(move |_| {
        lane.read().iter().flat_map(|lane| lane.loaded(column)).copied().take(limit.get()).collect::<Vec<_>>()
    });
    let hidden = Memo::new(move |_| {
        let all = lane.read().as_ref().map_or(0, |lane| lane.count(column));
        all.saturating_sub(shown.read().len())
    });
    let show_more = move || {
        limit.update(|limit| *limit += MORE_CARDS);
        if column == Column::Done && lane.read_untracked().as_ref().is_some_and(|lane| lane.unloaded > 0) {
            spawn_local(async move { store.load_goal(goal).await.unwrap_or_else(|error| toast_error(error.message)) });
        }
    };
    view! {
        <div class="column" class:vacant=move || shown.read().is_empty() && hidden.get() == 0 role="group" aria-label=name>
            <h3>{name}</h3>
            <For each=move || shown.get() key=|id| *id let:id><Card id /></For>
            <Show when=move || hidden.get() != 0>
                <Button class="quiet" on_press=show_more>{move || format!("{} more", hidden.get())}</Button>
            </Show>
        </div>
    }
}
