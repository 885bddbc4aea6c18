use leptos::prelude::*;
use shared::GoalId;

use crate::components::goal::{self, BriefText};
use crate::components::links::{TitleLink, tab_of};
use crate::components::outbox::Pending;
use crate::components::plan::{AboutThePlan, PlanButtons, PlanForecast, PlanReview, PlanRows};
use crate::data;
use crate::ui::*;

/// A longer plan is decided on its own page.
const INLINE_MAX: usize = 12;

#[component]
pub fn InboxPlan(id: GoalId, has_arrived: bool) -> impl IntoView {
    let (store, review) = (data::store(), PlanReview::of(id, has_arrived));
    // A plan that grows while it is being decided keeps its rows, and any field in them.
    let is_inline = Memo::new(move |was: Option<&bool>| was == Some(&true) || review.rows.read().len() <= INLINE_MAX);
    let brief = Memo::new(move |_| store.goal(id).map(|goal| goal.brief.clone()).unwrap_or_default());
    let to_page = move || view! { <LinkButton class="primary" href=tab_of(id, "plan")>"Review the plan"</LinkButton> };
    view! {
        <section class="card inline-plan" aria-label=format!("Plan of {id}")>
            <div class="row plan-head">
                <div class="grow">
                    <h2><TitleLink subject=id title=goal::title(id) /></h2>
                    <p class="small muted">{move || review.summary()}</p>
                </div>
                <AboutThePlan id />
                <Show when=move || is_inline.get() fallback=to_page><PlanButtons review /></Show>
            </div>
            <div class="stack tight plan-context">
                <Pending subject=id />
                <BriefText brief />
                <div class="row forecast-line">
                    <p class="small muted">{move || review.pace()}</p>
                    <a class="link small" href=tab_of(id, "plan")>"Graph and cost"</a>
                </div>
            </div>
            <Show when=move || is_inline.get()>
                <div class="plan-tasks"><PlanRows review /><div class="aside"><PlanForecast review /></div></div>
            </Show>
        </section>
    }
}
