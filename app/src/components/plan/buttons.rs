use futures::FutureExt;
use leptos::prelude::*;
use leptos::task::spawn_local;
use shared::{Command, Control, DecisionKind, GoalId, Seen, StateName, TaskId};

use super::{PlanReview, ReplyButton};
use crate::components::act::{ReasonDialog, can_decide, press, press_undoable, submit};
use crate::components::controls::Offered;
use crate::components::goal::actions::RunButton;
use crate::components::links::href;
use crate::components::task::proposal::{save_reason, seen};
use crate::data;
use crate::ui::*;

impl PlanReview {
    fn seen(self) -> Vec<Seen> {
        self.undecided.read_untracked().iter().map(|task| seen(task)).collect()
    }

    /// Deciding the rest is how a person leaves a plan, so the reasons that they typed go first.
    fn save_reasons(self) {
        let rows = self.rows.get_untracked().into_iter().filter_map(|id| untrack(|| data::store().task(id)));
        rows.filter_map(|task| untrack(|| save_reason(&task))).for_each(spawn_local);
    }
}

/// What decides all the undecided tasks at once. It waits while one of them has only just appeared.
#[component]
pub fn PlanButtons(review: PlanReview, #[prop(optional)] shortcut: Option<&'static str>) -> impl IntoView {
    let goal = review.goal;
    let left = move || review.undecided.read().len();
    let store = data::store();
    let is_dropped = move |id: TaskId| store.task(id).is_some_and(|task| task.state == StateName::Cancelled);
    let is_whole = move || left() == review.rows.read().iter().filter(|id| !is_dropped(**id)).count();
    let (disabled, in_flight) = (Signal::derive(move || review.arrivals.any()), InFlight::default());
    let approve = move || {
        let tasks = review.seen();
        let done = format!("Approved {}", plural(tasks.len(), "task"));
        review.save_reasons();
        press_undoable(Command::Approve { tasks, run: None }, &done, DecisionKind::Approved)
    };
    let approve_and_run = move || {
        let tasks = review.seen();
        review.save_reasons();
        press(Command::Approve { tasks, run: Some(goal) }, "Approved and handed to the workers")
    };
    let reject = move || {
        let tasks = review.seen();
        review.save_reasons();
        modal::open(move || view! { <RejectAllDialog goal tasks=tasks.clone() /> });
    };
    let onward = move || {
        let has_work = move || !review.open.read().is_empty();
        view! {
            <div class="row">
                <Show when=has_work><RunButton id=goal /></Show>
                <Show when=move || review.is_being_revised()><ReplyButton goal /></Show>
                <LinkButton href=href("board")>"Go to the board"</LinkButton>
            </div>
        }
    };
    view! {
        <Show when=move || left() != 0 && can_decide(goal) && !review.is_being_revised() fallback=onward>
            <div class="row plan-buttons">
                <Button decides=true disabled on_press=reject>
                    {move || if is_whole() { "Reject all" } else { "Reject the rest" }}
                </Button>
                <ReplyButton goal />
                <Offered subject=goal control=Control::Run>
                    <DecideButton disabled in_flight on_press=approve_and_run>"Approve and run"</DecideButton>
                </Offered>
                <DecideButton class="primary" nostrip:shortcut=shortcut disabled in_flight on_press=approve>
                    {move || if is_whole() { "Approve all".to_owned() } else { format!("Approve the other {}", left()) }}
                </DecideButton>
            </div>
        </Show>
    }
}

#[component]
fn RejectAllDialog(goal: GoalId, tasks: Vec<Seen>) -> impl IntoView {
    let title = format!("Reject {}", plural(tasks.len(), "task"));
    let reason = FieldDraft::<String>::new(format!("rejection.{goal}"));
    let send = Callback::new(move |reason: String| {
        submit(Command::Reject { tasks: tasks.clone(), reason: reason.into() }, "").boxed_local()
    });
    view! {
        <ReasonDialog title verb="Reject" reason send>
            <TextArea label="Reason (optional)" value=reason hint="The proposer reads it word for word." />
        </ReasonDialog>
    }
}
