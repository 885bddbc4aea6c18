//! A task at the gate: what it asks for, how that has changed, and the ways to decide it.

use leptos::html;
use leptos::prelude::*;
use shared::view::TaskView;
use shared::{Command, DecisionKind, Seen, Spec, StateName, TaskId, Text, VerdictOutcome};

use super::form::amend;
use crate::components::act::{can_decide, press_undoable, submit, undo};
use crate::components::words::{self, StateBadge};
use crate::data;
use crate::ui::*;

pub fn seen(task: &TaskView) -> Seen {
    let assumed = untrack(|| data::store().goal(task.goal)).map(|goal| goal.plan.assumed.clone());
    Seen { id: task.id.into(), revision: Some(task.revision.clone()), assumed }
}

fn seen_now(id: TaskId) -> Vec<Seen> {
    untrack(|| data::store().task(id)).iter().map(|task| seen(task)).collect()
}

fn state_of(id: TaskId) -> Memo<Option<StateName>> {
    let store = data::store();
    Memo::new(move |_| store.task(id).map(|task| task.state))
}

/// Someone else changed the task a moment ago, so it is yet to be read.
fn just_changed(id: TaskId) -> Signal<bool> {
    let store = data::store();
    let is_own = move || untrack(data::outbox::unsent).iter().any(|it| it.is_amendment() && it.tasks.contains(&id));
    // The revision on screen, and the last that was another's doing.
    let revisions = Memo::new(move |last: Option<&Option<(String, String)>>| {
        let now = store.task(id)?.revision.clone();
        let same = last.cloned().flatten().filter(|(shown, _)| *shown == now || is_own());
        Some((now.clone(), same.map_or(now, |(_, others)| others)))
    });
    let arrivals = Arrivals::among(move || revisions.get().map(|(_, others)| others).into_iter().collect());
    Signal::derive(move || arrivals.any())
}

#[component]
pub fn DoneWhen(#[prop(into)] text: Signal<String>) -> impl IntoView {
    view! {
        <Show when=move || !text.read().trim().is_empty() fallback=|| view! { <p class="muted">"No done condition."</p> }>
            <p class="soft verbatim"><span class="muted">"Done when "</span>{text}</p>
        </Show>
    }
}

/// How a task that was proposed again differs from what a person last saw.
#[component]
pub fn WhatChanged(task: TaskId) -> impl IntoView {
    let store = data::store();
    let specs = Memo::new(move |_| store.task(task).and_then(|task| Some((task.previous.clone()?, task.spec.clone()))));
    move || {
        let (before, after) = specs.get()?;
        Some(view! { <SpecChanges title="Changed since it was last seen" before=*before after /> })
    }
}

#[component]
pub fn SpecChanges(title: &'static str, before: Spec, after: Spec) -> impl IntoView {
    let fields = |spec: Spec| {
        [
            ("Title", spec.title.to_string()),
            ("Done when", spec.done_when.to_string()),
            ("Details", spec.body.to_string()),
            ("Files", joined(&spec.files, " ")),
            ("After", joined(&spec.depends_on, " ")),
            ("Runs", joined(&spec.check, "")),
        ]
    };
    let changes: Vec<_> = std::iter::zip(fields(before), fields(after))
        .filter(|(before, after)| before != after)
        .map(|((name, before), (_, after))| view! { <Fact name><WordDiff before after /></Fact> })
        .collect();
    (!changes.is_empty()).then(|| {
        view! { <div class="changes"><p class="small muted">{title}</p><dl class="facts">{changes}</dl></div> }
    })
}

/// Approve, Reject and Amend or, once decided, the decision and Undo.
#[component]
pub fn GateButtons(task: TaskId) -> impl IntoView {
    let (state, unread) = (state_of(task), just_changed(task));
    let may = Memo::new(move |_| can_decide(task));
    let approve = move || {
        let command = Command::Approve { tasks: seen_now(task), run: None };
        press_undoable(command, &format!("Approved {task}"), DecisionKind::Approved)
    };
    let reject = move || {
        let command = Command::Reject { tasks: seen_now(task), reason: Text::default() };
        press_undoable(command, &format!("Rejected {task}"), DecisionKind::Rejected)
    };
    let decided = move || state.get().filter(|state| *state != StateName::Proposed || !may.get());
    view! {
        <Show when=move || decided().is_none()>
            <div class="row decide">
                <DecideButton shortcut="A" advance=true disabled=unread on_press=approve>"Approve"</DecideButton>
                <DecideButton shortcut="R" disabled=unread on_press=reject>"Reject"</DecideButton>
                <Button decides=true shortcut="E" on_press=move || amend(task)>"Amend"</Button>
            </div>
        </Show>
        {move || decided().map(|state| view! { <GateOutcome task state may_undo=may.get() /> })}
    }
}

#[component]
fn GateOutcome(task: TaskId, state: StateName, may_undo: bool) -> impl IntoView {
    let is_kept = untrack(|| data::store().task(task).is_some_and(|task| task.amendment_rejected));
    let decision = match state {
        _ if is_kept => Some(DecisionKind::Rejected),
        StateName::Approved => Some(DecisionKind::Approved),
        StateName::Rejected => Some(DecisionKind::Rejected),
        _ => None,
    };
    let undo = decision.filter(|_| may_undo).map(|decision| {
        view! { <DecideButton shortcut="U" on_press=move || undo(vec![task.into()], decision)>"Undo"</DecideButton> }
    });
    view! {
        <div class="row decided">
            <Show when=move || state == StateName::Approved fallback=move || view! { <StateBadge state /> }>
                <Badge tone=Tone::Good>{if is_kept { "kept as it was approved" } else { "✓ approved" }}</Badge>
            </Show>
            {undo}
        </div>
    }
}

fn reason_draft(task: TaskId) -> FieldDraft {
    FieldDraft::new(format!("rejection.{task}"))
}

pub fn has_unsent_reason(task: TaskId) -> bool {
    untrack(|| data::DraftSlot::open(&data::store().code(), &format!("rejection.{task}")).get()).is_some()
}

/// Sends what is typed as the reason for a task's rejection, if anything is. It stays a draft if that is refused.
pub fn save_reason(task: &TaskView) -> Option<impl Future<Output = ()> + use<>> {
    let draft = (task.state == StateName::Rejected).then(|| reason_draft(task.id))?;
    let command = Command::Reject { tasks: vec![seen(task)], reason: draft.filled()?.into() };
    let (clear, sent) = (FormDraft::from(draft).sending(), submit(command, ""));
    Some(async move { sent.await.map_or_else(|error| toast_error(error.message), |()| clear()) })
}

/// Rejecting is one tap, and the reason can follow or be edited. Once begun, its field stays whatever the task does.
#[component]
pub fn RejectionReason(task: TaskId) -> impl IntoView {
    let (store, state, draft) = (data::store(), state_of(task), reason_draft(task));
    let saved = Memo::new(move |_| {
        let verdict = store.task(task)?.review.clone().filter(|verdict| verdict.outcome == VerdictOutcome::Rejected)?;
        (!verdict.reason.is_blank()).then(|| verdict.reason.to_string())
    });
    let is_rejected = move || state.get() == Some(StateName::Rejected);
    let may_explain = move || is_rejected() && can_decide(task);
    let (in_use, input) = (RwSignal::new(false), NodeRef::<html::Input>::new());
    let is_open =
        Memo::new(move |_| in_use.get() || draft.edited().is_some() || may_explain() && saved.read().is_none());
    let edit = move || {
        draft.set(saved.get_untracked().unwrap_or_default());
        in_use.set(true);
    };
    Effect::new(move || _ = input.get().filter(|_| in_use.get_untracked()).map(|input| input.focus()));
    view! {
        <Show when=move || saved.read().is_some() && !(is_rejected() && is_open.get())>
            <div class="row saved-reason">
                <p class="quote small verbatim">{move || (!is_rejected()).then_some("Rejected before: ")}{saved}</p>
                <Show when=may_explain>
                    <Button class="quiet" decides=true shortcut="R" on_press=edit>"Edit reason"</Button>
                </Show>
            </div>
        </Show>
        <Show when=move || is_open.get()>
            <ReasonForm task state draft in_use input />
        </Show>
    }
}

#[component]
fn ReasonForm(
    task: TaskId,
    state: Memo<Option<StateName>>,
    draft: FieldDraft,
    /// The person is in the field, which may still be empty.
    in_use: RwSignal<bool>,
    input: NodeRef<html::Input>,
) -> impl IntoView {
    let unread = just_changed(task);
    let is = move |name| state.get() == Some(name);
    let is_too_late = move || !(can_decide(task) && (is(StateName::Rejected) || is(StateName::Proposed)));
    let action = move || {
        let command = Command::Reject { tasks: seen_now(task), reason: draft.get().trim().into() };
        let sent = (!unread.get()).then(|| submit(command, ""));
        async move {
            let sent = sent.ok_or_else(|| format!("{task} has just changed. Read it, then send your reason again."))?;
            sent.await.map_err(|error| error.message)?;
            in_use.try_set(false);
            Ok::<(), String>(())
        }
    };
    let discard = move || {
        draft.clear();
        in_use.set(false);
    };
    let beside = move || {
        view! {
            <Show when=move || draft.edited().is_some()>
                <Button class="quiet" on_press=discard>"Discard"</Button>
            </Show>
        }
    };
    let overtaken = move || {
        let state = state.get().filter(|state| *state != StateName::Rejected)?;
        Some(
            view! { <p class="small muted">{format!("It is {} now, and this reason has not been sent.", words::state(state))}</p> },
        )
    };
    let verb = Signal::derive(move || {
        if is(StateName::Proposed) { "Reject with this reason" } else { "Save reason" }.to_owned()
    });
    view! {
        <div
            class="stack tight reason"
            class:too-late=is_too_late
            on:focusin=move |_| in_use.set(true)
            on:focusout=move |_| _ = in_use.try_set(false)
        >
            <Form submit=verb action draft beside class="" inline=true>
                <TextInput
                    label=format!("Reason for rejecting {task}")
                    hide_label=true
                    value=draft
                    required=true
                    shortcut="R"
                    placeholder="Tell the proposer why (optional)"
                    node_ref=input
                />
            </Form>
            {overtaken}
        </div>
    }
}
