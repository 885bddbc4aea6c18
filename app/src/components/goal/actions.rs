//! A goal's buttons. The rules say which can be offered; this says which are worth the room.

use leptos::prelude::*;
use shared::view::GoalView;
use shared::{Command, Control, Cost, DeliveryRoute, GoalId, Pause, Subject};

use super::form;
use super::job::review_gap;
use crate::components::act::{Question, RulingButton, press, ruling_now};
use crate::components::controls::{Offered, offers};
use crate::components::line_comments::{SendBackButton, can_send_back};
use crate::components::links::{href_of, tab_of};
use crate::data;
use crate::ui::*;

const CLOSE: Question = Question {
    verb: "Close goal",
    effect: "It ends without a merge. Whatever is still open stays listed in its closeout, and needs a reason.",
    needs_reason: false,
    done: "Goal closed",
};
const CANCEL: Question = Question {
    verb: "Cancel goal",
    effect: "Its open tasks are cancelled and its missions stop. Its branch is kept.",
    needs_reason: false,
    done: "Goal cancelled",
};

fn offers_if(id: GoalId, control: Control, is_apt: fn(&GoalView) -> bool) -> bool {
    offers(id, control) && data::store().goal(id).is_some_and(|goal| is_apt(&goal))
}

/// One's own agents have finished it, and nothing is left to merge.
fn only_awaits_closing(goal: &GoalView) -> bool {
    !goal.running && goal.settled
}

fn is_under_way(goal: &GoalView) -> bool {
    goal.paused.is_none() && goal.finished_at.is_none() && !goal.nothing_to_do
}

/// A goal that a person paused can pass its budget too, as its last missions end.
fn awaits_budget(goal: &GoalView) -> bool {
    goal.paused.is_some()
        && goal.policy.budget_cents.is_some_and(|cents| Cost::of_cents(cents).micros <= goal.cost.micros)
}

#[component]
pub fn RunButton(id: GoalId) -> impl IntoView {
    let run = move || {
        let store = data::store();
        let setting = store.canvas().and_then(|canvas| canvas.settings.review);
        let gap = store.goal(id).and_then(|goal| review_gap(&goal.policy.clone().or_reviewed_at(setting)));
        let done = match store.fleet().is_empty() {
            true => "No worker is connected yet. Start one with: tandem worker",
            false if gap.is_some() => {
                "Handed to the workers, but nobody can review it. The goal's page has the choices"
            }
            false => "Handed to the workers",
        };
        press(Command::Run { id, review: None }, done)
    };
    view! { <Offered subject=id control=Control::Run><DecideButton on_press=run>"Run with workers"</DecideButton></Offered> }
}

/// The next step of a goal, for its lane and the inbox.
#[component]
pub fn LaneActions(
    id: GoalId,
    /// The page's header has Send back already.
    #[prop(optional)]
    but_send_back: bool,
) -> impl IntoView {
    let store = data::store();
    view! {
        <div class="row">
            <Show when=move || store.goal(id).is_some_and(|goal| goal.finished_at.is_some())>
                <LinkButton href=tab_of(id, "closeout")>"Read closeout"</LinkButton>
            </Show>
            <NextSteps id but_send_back />
        </div>
    }
}

#[component]
pub(super) fn HeaderActions(id: GoalId) -> impl IntoView {
    view! {
        <Offered subject=id control=Control::Amend>
            <Button decides=true shortcut="E" on_press=move || form::edit(id)>"Edit"</Button>
        </Offered>
        <NextSteps id but_send_back=false />
    }
}

#[component]
fn NextSteps(id: GoalId, but_send_back: bool) -> impl IntoView {
    let close = move || press(Command::Close(ruling_now(id.into())), CLOSE.done);
    view! {
        <Show when=move || offers_if(id, Control::Run, |goal| goal.counts.approved > 0)><RunButton id /></Show>
        <Show when=move || offers_if(id, Control::Amend, awaits_budget)>
            <Button decides=true on_press=move || form::raise_budget(id)>"Raise the budget"</Button>
        </Show>
        <Show when=move || offers_if(id, Control::Resume, |goal| goal.paused == Some(Pause::Person))>
            <DecideButton on_press=move || press(Command::Resume { id }, "")>"Resume"</DecideButton>
        </Show>
        <Show when=move || offers_if(id, Control::Pause, |goal| goal.running && is_under_way(goal))>
            <PauseButton id />
        </Show>
        <Show when=move || !but_send_back && can_send_back(id)><SendBackButton subject=id /></Show>
        <Show when=move || offers_if(id, Control::Merge, |goal| !goal.published)><MergeButton id /></Show>
        <Show when=move || offers_if(id, Control::Close, only_awaits_closing)>
            <DecideButton on_press=close>{CLOSE.verb}</DecideButton>
        </Show>
    }
}

/// The rarer ones, for the sidebar.
#[component]
pub fn MoreGoalActions(id: GoalId) -> impl IntoView {
    let subject = Subject::from(id);
    view! {
        <Offered subject control=Control::Cancel>
            <div class="row">
                <Show when=move || offers_if(id, Control::Pause, |goal| !goal.running && is_under_way(goal))>
                    <PauseButton id />
                </Show>
                <Show when=move || offers_if(id, Control::Close, |goal| !only_awaits_closing(goal))>
                    <RulingButton question=&CLOSE subject command=Command::Close />
                </Show>
                <RulingButton question=&CANCEL subject command=Command::Cancel />
            </div>
        </Offered>
    }
}

#[component]
fn PauseButton(id: GoalId) -> impl IntoView {
    let pause = move || press(Command::Pause { id }, "Paused. Running missions finish, and no new one starts.");
    view! { <DecideButton on_press=pause>"Pause"</DecideButton> }
}

#[component]
fn MergeButton(id: GoalId) -> impl IntoView {
    let store = data::store();
    let label = move || {
        let goal = store.goal(id)?;
        Some(match (store.canvas()?.settings.delivery, &goal.branch) {
            (DeliveryRoute::Local, Some(branch)) => format!("Merge into {}", branch.base),
            (DeliveryRoute::Local, None) => "Merge".to_owned(),
            (DeliveryRoute::Push, _) => "Push the branch".to_owned(),
            (DeliveryRoute::PullRequest, _) if goal.pull_request.is_some() => "Update the pull request".to_owned(),
            (DeliveryRoute::PullRequest, _) => "Open a pull request".to_owned(),
        })
    };
    let merge = move || press(Command::Merge(ruling_now(id.into())), "Checking it against the base first");
    view! { <DecideButton class="primary" on_press=merge>{label}</DecideButton> }
}

/// A merge is refused by git or by its checks some time after the press, on whichever tab that was.
#[component]
pub(super) fn MergeObstacle(id: GoalId, shows_needs: bool) -> impl IntoView {
    let store = data::store();
    let obstacle = Memo::new(move |_| {
        let goal = store.goal(id).filter(|goal| !shows_needs || goal.need.is_none())?;
        goal.merge_obstacle.as_ref().map(ToString::to_string)
    });
    view! {
        <Show when=move || obstacle.read().is_some()>
            <div class="notice warn stack tight" role="alert">
                <strong>"It was not merged"</strong>
                <p class="verbatim">{move || obstacle.get()}</p>
                {(!shows_needs).then(|| view! { <p><a class="link" href=href_of(id)>"See what the goal waits for"</a></p> })}
            </div>
        </Show>
    }
}
