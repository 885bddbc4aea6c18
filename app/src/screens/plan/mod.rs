//! A goal's plan, beside its brief and a forecast.

use leptos::prelude::*;
use shared::GoalId;

use crate::components::goal::{self, GoalBrief, GoalTabs};
use crate::components::links::{href_of, log_of};
use crate::components::needs::AskedOf;
use crate::components::outbox::Pending;
use crate::components::plan::{AboutThePlan, PlanButtons, PlanForecast, PlanReview, PlanRows, PlannerStatus};
use crate::data;
use crate::ui::*;

#[component]
pub fn PlanPage(id: GoalId) -> impl IntoView {
    let (store, review) = (data::store(), PlanReview::of(id, false));
    let has_rows = Memo::new(move |_| !review.rows.read().is_empty());
    // Whatever the planner has to say is read first, so the buttons then stand below it.
    let has_account =
        Memo::new(move |_| store.goal(id).is_some_and(|goal| goal.plan != Default::default() && !goal.nothing_to_do));
    let buttons = move || view! { <PlanButtons review shortcut="Shift+A" /> };
    let status = move || match (review.planner.get(), has_rows.get()) {
        (None, true) => None,
        (status, _) => Some(view! { <PlanStatus id status /> }),
    };
    view! {
        <Page
            id=id.to_string()
            title=goal::title(id)
            subtitle=Signal::derive(move || review.summary())
            actions=move || view! { <Show when=move || !has_account.get()>{buttons}</Show> }
            wide=true
        >
            <GoalTabs id />
            <div class="split">
                <div class="flush">
                    <div class="stack plan-needs"><AskedOf subject=id but_plan=true /><Pending subject=id /></div>
                    <Show when=move || has_account.get()>
                        <div class="stack plan-needs"><AboutThePlan id />{buttons}</div>
                    </Show>
                    <PlanRows review />
                    {status}
                </div>
                <div class="aside"><GoalBrief id /><PlanForecast review /></div>
            </div>
        </Page>
    }
}

#[component]
fn PlanStatus(id: GoalId, status: Option<PlannerStatus>) -> impl IntoView {
    let PlannerStatus { headline, detail, mission } = status.unwrap_or_else(|| PlannerStatus {
        headline: "No plan to review".into(),
        detail: "No task of this goal waits for a decision.".into(),
        mission: None,
    });
    let (href, text) = match mission {
        Some(mission) => (log_of(id.into(), mission), "Watch the planner"),
        None => (href_of(id), "Open the goal"),
    };
    view! { <Empty title=headline><p class="verbatim">{detail}</p><LinkButton href>{text}</LinkButton></Empty> }
}
