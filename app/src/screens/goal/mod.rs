//! A goal's page: its brief, its tasks and how they hang together, and how it is run.

mod closeout;
mod timeline;

use leptos::prelude::*;
use shared::view::GoalView;
use shared::{Control, GoalId, Subject, TaskId};

pub use self::closeout::CloseoutPage;
pub use self::timeline::TimelinePage;
use crate::components::controls::Offered;
use crate::components::cost::{CompactCost, CostByModel};
use crate::components::evidence::When;
use crate::components::findings::{OpenFindings, open_findings};
use crate::components::goal::actions::MoreGoalActions;
use crate::components::goal::policy::PolicySummary;
use crate::components::goal::{CriticalPath, GoalBranch, GoalBrief, GoalFrame};
use crate::components::links::{TitleLink, path_of};
use crate::components::needs::AskedOf;
use crate::components::proof::StandingBadge;
use crate::components::thread::Thread;
use crate::components::trail::Holder;
use crate::components::words::StateBadge;
use crate::components::{remote, task, words};
use crate::data;
use crate::ui::*;

#[component]
pub fn GoalPage(id: GoalId) -> impl IntoView {
    let (store, subject) = (data::store(), Subject::from(id));
    let fetched = remote::fetch::<GoalView>(move || {
        drop(store.goal(id));
        format!("/{}", path_of(subject))
    });
    let detail = Memo::new(move |_| fetched.get());
    let policy = Memo::new(move |_| store.goal(id).map(|goal| (goal.policy.clone(), goal.running)));
    view! {
        <GoalFrame id shows_needs=true>
            <div class="split">
                <div class="padded stack loose">
                    <AskedOf subject />
                    <GoalBrief id />
                    <Show when=move || !open_findings(subject).is_empty()>
                        <Section title="Open findings"><OpenFindings subject /></Section>
                    </Show>
                    <CriticalPath id />
                    <TaskList id />
                    <Thread subject />
                </div>
                <div class="aside">
                    <GoalFacts id />
                    {move || detail.get().map(|goal| view! { <CostByModel total=goal.cost models=goal.cost_by_model /> })}
                    {move || policy.get().map(|(policy, running)| view! { <PolicySummary policy running /> })}
                    <MoreGoalActions id />
                </div>
            </div>
        </GoalFrame>
    }
}

#[component]
fn GoalFacts(id: GoalId) -> impl IntoView {
    let store = data::store();
    move || {
        let goal = store.goal(id)?;
        let (done, total) = words::done_of(&goal);
        let (tone, status) = words::goal_status(&goal).unwrap_or((Tone::Plain, "open".into()));
        let tally = match goal.counts.cancelled.saturating_sub(goal.counts.withdrawn) {
            0 => format!("{done} of {total}"),
            cancelled => format!("{done} of {total}, {cancelled} cancelled"),
        };
        let run_by = if goal.running { "workers" } else { "your own agents" };
        let (by, at) = (goal.created_by.to_string(), goal.created_at);
        let has_branch = goal.branch.is_some() || goal.pull_request.is_some();
        Some(view! {
            <dl class="facts">
                <Fact name="State"><Badge tone>{status}</Badge></Fact>
                <Fact name="Done"><div class="row"><Progress done total /><span>{tally}</span></div></Fact>
                <Fact name="Run by">{run_by}</Fact>
                <Fact name="Created"><div class="row"><span>{by}</span><When at /></div></Fact>
                {goal.hold.clone().map(|hold| view! { <Fact name="Now"><Holder subject=id hold /></Fact> })}
                {goal.issue.clone().map(|url| view! { <Fact name="Issue"><OutsideLink url>"On GitHub"</OutsideLink></Fact> })}
                {has_branch.then(|| view! { <Fact name="Branch"><GoalBranch id /></Fact> })}
            </dl>
        })
    }
}

#[component]
fn TaskList(id: GoalId) -> impl IntoView {
    let store = data::store();
    view! {
        <Section title="Tasks">
            <ul class="list">
                <For each=move || store.tasks_of(id) key=|id| *id let:id><TaskLine id /></For>
            </ul>
            <Offered subject=id control=Control::AddTask>
                <div class="row">
                    <Button decides=true shortcut="C" on_press=move || task::form::add(Some(id))>"Add a task"</Button>
                </div>
            </Offered>
        </Section>
    }
}

#[component]
fn TaskLine(id: TaskId) -> impl IntoView {
    let store = data::store();
    let title = Memo::new(move |_| store.task(id).map(|task| task.spec.title.to_string()).unwrap_or_default());
    let marks = move || {
        let task = store.task(id)?;
        let (state, standing) = (task.state, task.standing.filter(|_| !task.result.is_empty()));
        Some(view! {
            <CompactCost cost=task.cost />
            {standing.map(|standing| view! { <StandingBadge standing /> })}
            <StateBadge state />
        })
    };
    view! {
        <li class="line" data-row tabindex="-1">
            <div class="grow"><TitleLink subject=id title /></div>
            {marks}
        </li>
    }
}
