//! Talking with the planner: what it assumed and changed, and a reply in words.

use futures::FutureExt;
use leptos::prelude::*;
use shared::{Command, Control, GoalId, Ruling};

use crate::components::act::{ReasonDialog, ruling_now, submit};
use crate::components::controls::Offered;
use crate::data;
use crate::ui::*;

/// What to read before approving.
#[component]
pub fn AboutThePlan(id: GoalId) -> impl IntoView {
    let store = data::store();
    let account = Memo::new(move |_| store.goal(id).map(|goal| (goal.plan.clone(), goal.counts.proposed > 0)));
    move || {
        let (plan, waits) = account.get().filter(|(plan, _)| *plan != Default::default())?;
        let since = if plan.reply.is_some() { "Since your reply" } else { "Since the last plan" };
        let changes = if waits { plan.change_lines() } else { Vec::new() };
        let parts = [
            labelled("In reply to", plan.reply.iter().map(ToString::to_string).collect()),
            labelled(since, changes),
            labelled("The planner says", plan.notes.iter().map(ToString::to_string).collect()),
            labelled("Assumptions", plan.assumptions.iter().map(ToString::to_string).collect()),
        ];
        Some(view! { <div class="stack plan-account">{parts.into_iter().collect_view()}</div> })
    }
}

fn labelled(label: &'static str, lines: Vec<String>) -> Option<impl IntoView> {
    let item = |line: String| view! { <li class="verbatim">{line}</li> };
    (!lines.is_empty()).then(|| {
        view! {
            <div>
                <p class="small muted" aria-hidden="true">{label}</p>
                <ul aria-label=label>{lines.into_iter().map(item).collect_view()}</ul>
            </div>
        }
    })
}

#[component]
pub fn ReplyButton(goal: GoalId) -> impl IntoView {
    let open = move || {
        let ruling = ruling_now(goal.into());
        modal::open(move || view! { <ReplyDialog goal ruling=ruling.clone() /> });
    };
    view! { <Offered subject=goal control=Control::SendBack><Button decides=true on_press=open>"Reply"</Button></Offered> }
}

#[component]
fn ReplyDialog(goal: GoalId, ruling: Ruling) -> impl IntoView {
    let reason = FieldDraft::<String>::new(format!("reply.{goal}"));
    let hint = match untrack(|| data::store().goal(goal)) {
        Some(goal) if !goal.running => "Its tasks are turned down with these words, for their proposer to revise.",
        Some(goal) if goal.governed || goal.counts.proposed > 0 => {
            "The planner answers with a plan for you to approve."
        }
        _ => "The work goes on with these words.",
    };
    let send = Callback::new(move |words: String| {
        submit(Command::SendBack(ruling.clone().because(&words)), "Reply sent").boxed_local()
    });
    view! {
        <ReasonDialog title=format!("{goal}: Reply") verb="Send reply" reason send>
            <TextArea label="What should change?" value=reason required=true hint />
        </ReasonDialog>
    }
}
