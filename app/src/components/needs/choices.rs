//! The ways to answer, each offered only while the rules would accept it.

use leptos::prelude::*;
use shared::view::Ask;
use shared::{
    Amendment, Cause, Command, Control, DecisionKind, GoalId, Ruling, ScheduleAction, StateName, Subject, TaskEdit,
    TaskId,
};

use super::answer::{AnswerForm, AnswerOptions};
use crate::components::act::{CANCEL_TASK, RulingButton, WAIVE, can_decide, press, ruling_now, undo};
use crate::components::controls::{Offered, offers};
use crate::components::goal::actions::LaneActions;
use crate::components::line_comments::SendBackButton;
use crate::components::links::{href, tab_of};
use crate::components::plan::ReplyButton;
use crate::components::proof::BrokenProofAnswers;
use crate::components::schedule::ScheduleButton;
use crate::components::{goal, task};
use crate::data;
use crate::ui::*;

#[component]
pub fn AskChoices(ask: Ask, subject: Subject, goal: GoalId, whole: bool) -> impl IntoView {
    let rule =
        move |command: fn(Ruling) -> Command, done: &'static str| move || press(command(ruling_now(subject)), done);
    let task = match subject {
        Subject::Task(id) => Some(id),
        Subject::Goal(_) => None,
    };
    // A task's own page has these in its header and sidebar.
    let amend = move || task.filter(|_| whole).map(|id| view! { <AmendButton id /> });
    let cancel = move || task.filter(|_| whole).map(|id| view! { <CancelButton id /> });
    let workers = || view! { <LinkButton href=href("workers")>"See the workers"</LinkButton> };
    let change_budget = move || goal::form::raise_budget(goal);
    let buttons = match ask {
        Ask::Need { need } if need.cause == Cause::Question => {
            let question = need.detail.to_string();
            return view! { <AnswerOptions subject need /><AnswerForm subject question /> }.into_any();
        }
        Ask::Need { need } if need.cause == Cause::Dispute => return ().into_any(),
        Ask::Rule { .. } => return ().into_any(),
        Ask::Plan { .. } => {
            view! { <LinkButton class="primary" href=tab_of(goal, "plan")>"Review the plan"</LinkButton> }.into_any()
        }
        Ask::Need { need } => view! {
            <DecideButton class="primary" shortcut="A" on_press=rule(Command::Retry, "Trying again")>"Try again"</DecideButton>
            {amend()}
            {matches!(need.cause, Cause::Rounds | Cause::RedBase).then(|| view! { <WaiveButton subject /> })}
            {cancel()}
        }
        .into_any(),
        Ask::Accept => view! {
            <DecideButton class="primary" shortcut="A" on_press=rule(Command::Accept, "Accepted")>"Accept"</DecideButton>
            <SendBackButton subject />
            <LinkButton href=tab_of(subject, "diff")>"Read the diff"</LinkButton>
        }
        .into_any(),
        Ask::NoReviewer { .. } => view! { {workers()}<WaiveButton subject /> }.into_any(),
        Ask::NoModel { role, .. } => view! {
            {workers()}
            <Button decides=true on_press=move || goal::form::choose_model(goal, role)>"Choose another"</Button>
        }
        .into_any(),
        Ask::NoPrice { .. } => {
            view! { {workers()}<Button decides=true on_press=change_budget>"Change the budget"</Button> }.into_any()
        }
        Ask::BrokenDependency { dependency, state } => {
            task.map(|id| view! { <DependencyChoices id dependency state /><CancelButton id /> }).into_any()
        }
        Ask::Flag { .. } => view! {
            <DecideButton shortcut="A" on_press=rule(Command::Dismiss, "Flag cleared")>"Still right"</DecideButton>
            {amend()}
        }
        .into_any(),
        Ask::Issue { news, text, .. } => {
            let (yes, no) = if text.is_empty() { ("Close the goal", "Go on") } else { ("Let it in", "Dismiss") };
            let answer = move |let_in| move || press(Command::RuleOnIssue { id: goal, news: vec![news], let_in }, "");
            view! { <DecideButton on_press=answer(true)>{yes}</DecideButton><DecideButton on_press=answer(false)>{no}</DecideButton> }.into_any()
        }
        Ask::BrokenProof { .. } => view! { <BrokenProofAnswers subject /> }.into_any(),
        Ask::Findings => {
            view! { <Button decides=true on_press=move || task::form::add(Some(goal))>"Add a task"</Button> }.into_any()
        }
        Ask::Budget => {
            view! { <Button class="primary" decides=true on_press=change_budget>"Raise the budget"</Button> }.into_any()
        }
        Ask::SchedulePaused { schedule: id } => view! {
            <ScheduleButton id action=ScheduleAction::Resume /><ScheduleButton id action=ScheduleAction::Remove />
        }
        .into_any(),
        Ask::WorkerTrouble { .. } => workers().into_any(),
        Ask::Merge => view! { <LaneActions id=goal but_send_back=!whole /> }.into_any(),
        Ask::NothingToDo { .. } => view! {
            <DecideButton class="primary" shortcut="A" on_press=rule(Command::Close, "Goal closed")>"Agree and close"</DecideButton>
            <ReplyButton goal />
        }
        .into_any(),
    };
    view! { <div class="row">{buttons}</div> }.into_any()
}

#[component]
fn AmendButton(id: TaskId) -> impl IntoView {
    view! {
        <Offered subject=id control=Control::Amend>
            <Button decides=true shortcut="E" on_press=move || task::form::amend(id)>"Amend"</Button>
        </Offered>
    }
}

#[component]
fn CancelButton(id: TaskId) -> impl IntoView {
    view! {
        <Offered subject=id control=Control::Cancel>
            <RulingButton question=&CANCEL_TASK subject=id command=Command::Cancel />
        </Offered>
    }
}

#[component]
fn WaiveButton(subject: Subject) -> impl IntoView {
    // A goal asks only about what can be waived.
    let applies = move || matches!(subject, Subject::Goal(_)) || offers(subject, Control::Waive);
    view! { <Show when=applies><RulingButton question=&WAIVE subject command=Command::Waive /></Show> }
}

#[component]
fn DependencyChoices(id: TaskId, dependency: TaskId, state: StateName) -> impl IntoView {
    let store = data::store();
    let go_on = move || {
        let task = store.task(id);
        let others = |all: &[TaskId]| all.iter().copied().filter(|other| *other != dependency).collect();
        let edit =
            TaskEdit { depends_on: task.as_ref().map(|task| others(&task.spec.depends_on)), ..TaskEdit::default() };
        let amendment = Amendment { revision: task.map(|task| task.revision.clone()), ..Amendment::new(id, edit) };
        press(Command::Amend(amendment), "Dependency removed")
    };
    let ended_by = if state == StateName::Rejected { DecisionKind::Rejected } else { DecisionKind::Cancelled };
    view! {
        <DecideButton class="primary" on_press=go_on>"Go on without it"</DecideButton>
        <Show when=move || can_decide(dependency)>
            <DecideButton on_press=move || undo(vec![dependency.into()], ended_by)>{format!("Restore {dependency}")}</DecideButton>
        </Show>
    }
}
