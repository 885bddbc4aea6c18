//! A task's buttons. The rules say which can be offered; this says which are worth the room.

use leptos::prelude::*;
use shared::StateName::{self, *};
use shared::{Command, Control, DecisionKind, Subject, TaskId};

use super::form;
use super::proposal::GateButtons;
use crate::components::act::{CANCEL_TASK, Question, RulingButton, WAIVE, can_decide, undo};
use crate::components::controls::{Offered, offers};
use crate::components::line_comments::{SendBackButton, can_send_back};
use crate::data;
use crate::ui::*;

const UNLOCK: Question = Question {
    verb: "Break the lock",
    effect: "Its lease ends and its files are freed. The task returns to the queue, and its holder can change nothing more.",
    needs_reason: false,
    done: "Lock broken",
};
const REVERT: Question = Question {
    verb: "Revert",
    effect: "A worker takes its commits off the goal's branch and checks the result. Tasks that depend on it are flagged.",
    needs_reason: false,
    done: "Reverting",
};

fn is_in(id: TaskId, states: &[StateName]) -> bool {
    data::store().task(id).is_some_and(|task| states.contains(&task.state))
}

/// The likely next steps.
#[component]
pub(super) fn HeaderActions(id: TaskId) -> impl IntoView {
    let subject = Subject::from(id);
    let is_at_gate = move || is_in(id, &[Proposed, Rejected]);
    view! {
        <Show when=move || is_at_gate() && can_decide(id)>
            <GateButtons task=id />
        </Show>
        <Show when=move || offers(id, Control::Amend) && !is_at_gate()>
            <Button decides=true shortcut="E" on_press=move || form::amend(id)>"Amend"</Button>
        </Show>
        <Show when=move || can_send_back(id)>
            <SendBackButton subject=id />
        </Show>
        <Show when=move || can_decide(id) && is_in(id, &[Cancelled]) && !data::store().is_answered(subject)>
            <DecideButton shortcut="U" on_press=move || undo(vec![subject], DecisionKind::Cancelled)>"Restore"</DecideButton>
        </Show>
    }
}

/// The rarer ones, for the sidebar.
#[component]
pub fn MoreTaskActions(id: TaskId) -> impl IntoView {
    let subject = Subject::from(id);
    view! {
        <Show when=move || can_decide(id) && !data::store().is_answered(subject)>
            <div class="row">
                <Show when=move || is_in(id, &[Approved, Claimed])>
                    <DecideButton on_press=move || undo(vec![subject], DecisionKind::Approved)>"Undo approval"</DecideButton>
                </Show>
                <Offered subject control=Control::Unlock>
                    <RulingButton question=&UNLOCK subject command=Command::Unlock />
                </Offered>
                <Show when=move || offers(id, Control::Waive) && is_in(id, &[InReview])>
                    <RulingButton question=&WAIVE subject command=Command::Waive />
                </Show>
                <Offered subject control=Control::Revert>
                    <RulingButton question=&REVERT subject command=Command::Revert />
                </Offered>
                <Offered subject control=Control::Cancel>
                    <RulingButton question=&CANCEL_TASK subject command=Command::Cancel />
                </Offered>
            </div>
        </Show>
    }
}
