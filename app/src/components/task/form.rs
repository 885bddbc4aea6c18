//! Adding a task, amending one, and changing when and to whom it goes out.

use std::sync::Arc;

use leptos::prelude::*;
use shared::view::TaskView;
use shared::{Amendment, Command, Control, GoalId, Plan, Routing, Spec, TaskEdit, TaskId};

use super::fields::{RoutingDrafts, RoutingFields, SpecDrafts, SpecFields, with_labels};
use super::proposal::SpecChanges;
use crate::components::act::{submit, submit_for_reply};
use crate::components::controls::offers;
use crate::data;
use crate::ui::*;

/// Where a task goes when no goal is open.
const LOOSE_GOAL: &str = "Tasks";

pub fn add(goal: Option<GoalId>) {
    if untrack(data::may_decide) {
        modal::open(move || view! { <NewTaskDialog goal /> });
    }
}

pub fn amend(id: TaskId) {
    if let Some(opened) = amendable(id) {
        modal::open(move || view! { <AmendDialog opened=opened.clone() /> });
    }
}

/// Priority, difficulty and assignee, which need no new approval.
pub fn route(id: TaskId) {
    if let Some(opened) = amendable(id) {
        modal::open(move || view! { <RouteDialog opened=opened.clone() /> });
    }
}

fn amendable(id: TaskId) -> Option<Arc<TaskView>> {
    untrack(|| data::store().task(id).filter(|_| offers(id, Control::Amend)))
}

#[component]
fn NewTaskDialog(goal: Option<GoalId>) -> impl IntoView {
    let (store, form) = (data::store(), FormDraft::new(format!("new_task{}", joined(goal, ""))));
    let (spec, routing) =
        (SpecDrafts::over(form, Spec::default().into()), RoutingDrafts::over(form, Routing::default().into()));
    // As they were when the dialog opened, so that the chosen goal does not change under the person.
    let mut goals: Vec<_> = untrack(|| {
        let open = store.goal_ids().into_iter().rev().filter(|id| offers(*id, Control::AddTask));
        open.filter_map(|id| Some((id.to_string(), format!("{id} {}", store.goal(id)?.title.excerpt(60))))).collect()
    });
    if goals.is_empty() {
        goals.push((LOOSE_GOAL.into(), format!("A new goal, “{LOOSE_GOAL}”")));
    }
    let usual = goal.map_or_else(|| goals[0].0.clone(), |goal| goal.to_string());
    let chosen = form.over("goal", move || usual.clone());
    if untrack(|| goals.iter().all(|(id, _)| *id != chosen.get())) {
        chosen.clear();
    }
    let action = move || {
        let plan =
            |edit| Plan { goal: chosen.get().into(), tasks: vec![shared::TaskDraft::from(edit)], ..Plan::default() };
        let sent = spec.edit(routing.edit()).map(|edit| submit_for_reply(Command::Propose(plan(edit)), ""));
        async move {
            if let Some(reply) = sent?.await.map_err(|error| with_labels(error.message))? {
                toast(format!("Added {}", joined(reply.tasks, ", ")));
            }
            Ok::<(), String>(())
        }
    };
    view! {
        <FormDialog title="New task" submit="Add task" draft=form action>
            <SpecFields drafts=spec needs_done_when=true />
            <Select label="Goal" value=chosen options=goals hint="A task that you add is approved at once." />
            <RoutingFields drafts=routing />
        </FormDialog>
    }
}

/// The task as it is now, or as it last was if it has left the board.
fn follow(opened: Arc<TaskView>) -> Memo<Arc<TaskView>> {
    let store = data::store();
    Memo::new(move |last: Option<&Arc<TaskView>>| {
        store.task(opened.id).unwrap_or_else(|| last.unwrap_or(&opened).clone())
    })
}

fn save(amendment: Result<Amendment, String>) -> impl Future<Output = Result<(), String>> {
    let says_something = |it: &Amendment| it.edit != TaskEdit::default() || !it.reason.is_blank();
    let sent = amendment.map(|it| says_something(&it).then(|| submit(Command::Amend(it), "")));
    async move {
        match sent? {
            Some(sent) => sent.await.map_err(|error| with_labels(error.message)),
            None => Ok(()),
        }
    }
}

#[component]
fn AmendDialog(opened: Arc<TaskView>) -> impl IntoView {
    let (id, needs_done_when, task) = (opened.id, !opened.spec.done_when.is_blank(), follow(opened.clone()));
    let form = FormDraft::new(format!("amend.{id}"));
    let spec = SpecDrafts::over(form, Signal::derive(move || task.read().spec.clone()));
    let routing = RoutingDrafts::over(form, Signal::derive(move || task.read().routing.clone()));
    let reason = form.blank::<String>("why");
    let action = move || {
        // The form shows every change since it opened, so the present revision is the one that was seen.
        let revision = Some(task.read().revision.clone());
        save(spec.edit(routing.edit()).map(|edit| Amendment {
            reason: reason.get().into(),
            revision,
            ..Amendment::new(id, edit)
        }))
    };
    view! {
        <FormDialog title=format!("Amend {id}") submit="Save" draft=form action>
            <SpecFields drafts=spec needs_done_when />
            <RoutingFields drafts=routing />
            <TextInput label="Why (optional)" value=reason hint="Its proposer and its holder are told." />
            {move || view! { <SpecChanges title="Changed while you were editing" before=opened.spec.clone() after=task.read().spec.clone() /> }}
        </FormDialog>
    }
}

#[component]
fn RouteDialog(opened: Arc<TaskView>) -> impl IntoView {
    let (id, task) = (opened.id, follow(opened));
    let form = FormDraft::new(format!("route.{id}"));
    let drafts = RoutingDrafts::over(form, Signal::derive(move || task.read().routing.clone()));
    let action = move || save(Ok(Amendment::new(id, drafts.edit())));
    view! {
        <FormDialog title=format!("Route {id}") submit="Save" draft=form action>
            <RoutingFields drafts />
        </FormDialog>
    }
}
