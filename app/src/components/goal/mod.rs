//! What several screens show of a goal, and what a person can do to one.

pub mod actions;
mod branch;
pub mod condition;
pub mod form;
pub mod job;
pub mod policy;

use std::sync::Arc;

use leptos::prelude::*;
use shared::view::TaskView;
use shared::{Brief, GoalId, StateName, Text};

use self::actions::{HeaderActions, MergeObstacle};
pub use self::branch::{GoalBranch, TryCommand};
use self::job::ReviewChoicesOf;
use super::graph::{Flow, Graph, forecast_of};
use super::links::{Tabs, href_of, tab_of};
use super::outbox::Pending;
use super::stall::StallsOf;
use crate::data;
use crate::ui::*;

/// A longer chain is named by its ends.
const CHAIN_NAMED_MAX: usize = 8;

pub fn title(id: GoalId) -> Signal<String> {
    let store = data::store();
    Memo::new(move |_| store.goal(id).map(|goal| goal.title.to_string()).unwrap_or_default()).into()
}

#[component]
pub fn GoalTabs(id: GoalId) -> impl IntoView {
    let tab = move |text, path| (text, tab_of(id, path));
    let tabs = vec![
        ("Overview", href_of(id)),
        tab("Plan", "plan"),
        tab("Diff", "diff"),
        tab("Closeout", "closeout"),
        tab("Time", "timeline"),
    ];
    view! { <Tabs tabs /> }
}

/// The header and tabs that a goal's pages share.
#[component]
pub fn GoalFrame(
    id: GoalId,
    /// The page itself shows what the goal needs of a person.
    #[prop(optional)]
    shows_needs: bool,
    children: Children,
) -> impl IntoView {
    view! {
        <Page id=id.to_string() title=title(id) actions=move || view! { <HeaderActions id /> } wide=true>
            <GoalTabs id />
            <div class="page-notices stack">
                <Pending subject=id />
                <StallsOf subject=id />
                <ReviewChoicesOf id />
                <MergeObstacle id shows_needs />
            </div>
            {children()}
        </Page>
    }
}

#[component]
pub fn GoalBrief(id: GoalId) -> impl IntoView {
    let store = data::store();
    let brief = Memo::new(move |_| store.goal(id).map(|goal| goal.brief.clone()).unwrap_or_default());
    view! {
        <Show when=move || *brief.read() != Brief::default()>
            <div class="brief"><Section title="Brief"><BriefText brief /></Section></div>
        </Show>
    }
}

#[component]
pub fn BriefText(#[prop(into)] brief: Signal<Brief>) -> impl IntoView {
    let labelled = |label: &'static str, text: &Text| {
        view! { <p class="verbatim"><span class="muted">{label}</span>{text.to_string()}</p> }
    };
    move || {
        let brief = brief.get();
        (brief != Brief::default()).then(|| {
            view! {
                <div class="stack tight soft">
                    <Markdown text=brief.intent.to_string() />
                    {(!brief.outcome.is_empty()).then(|| labelled("Outcome: ", &brief.outcome))}
                    {brief.constraints.iter().map(|constraint| labelled("Constraint: ", constraint)).collect_view()}
                </div>
            }
        })
    }
}

/// The graph of all that the goal does, with its longest chain.
#[component]
pub fn CriticalPath(id: GoalId) -> impl IntoView {
    let store = data::store();
    move || {
        let counts = |task: &Arc<TaskView>| task.state.is_open() || task.state == StateName::Done;
        let tasks: Vec<_> = store.tasks_of(id).into_iter().filter_map(|id| store.task(id)).filter(counts).collect();
        let forecast = forecast_of(&tasks);
        let chain = match &forecast.longest_chain[..] {
            [] | [_] => None,
            chain @ [first, .., last] if chain.len() > CHAIN_NAMED_MAX => {
                Some(format!("{} tasks, from {first} to {last}", chain.len()))
            }
            chain => Some(joined(chain, " → ")),
        };
        (!tasks.is_empty()).then(|| {
            view! {
                <div class="stack tight">
                    <Graph tasks forecast flow=Flow::Right />
                    {chain.map(|chain| view! { <p class="small muted">{format!("Critical path: {chain}")}</p> })}
                </div>
            }
        })
    }
}
