//! What a person needs to read before they answer.

use leptos::prelude::*;
use shared::view::{Ask, InboxItem};
use shared::{Cause, Cost, FlagKind, GoalId, Hurdle, Note, NoteKind, Role, Subject, TaskId};

use crate::components::evidence::{Marks, NoteRow};
use crate::components::findings::OpenFindings;
use crate::components::goal::TryCommand;
use crate::components::patch::Patch;
use crate::components::plan::AboutThePlan;
use crate::components::rule::OfferedRule;
use crate::components::surprises::BeyondThePlan;
use crate::components::task::proposal::DoneWhen;
use crate::components::words;
use crate::data;
use crate::ui::*;

const PRICE_EXAMPLE: &str = "price = { input = 2, output = 10 }\n# or\nprice_per_mission = 0.25";

#[component]
pub fn AskMaterial(item: InboxItem, whole: bool) -> impl IntoView {
    let (store, InboxItem { subject, goal, ask, surprises, .. }) = (data::store(), item);
    let task = match subject {
        Subject::Task(id) if whole => Some(id),
        _ => None,
    };
    let findings = move || whole.then(|| view! { <OpenFindings subject /> });
    match ask {
        Ask::Plan { .. } => {
            let proposed = move || store.goal(goal).map_or(0, |goal| goal.counts.proposed as usize);
            view! { <p>{move || plural(proposed(), "task")}" to decide."</p> }.into_any()
        }
        Ask::Need { need } => {
            let text = need.detail.to_string();
            match need.cause {
                Cause::Question => view! { <Markdown text /> }.into_any(),
                Cause::Dispute => {
                    view! { <Markdown text />{task.map(|id| view! { <Framing id /> })}{findings()} }.into_any()
                }
                _ => view! { <Explained text />{findings()} }.into_any(),
            }
        }
        Ask::Accept => match task {
            Some(id) => view! { <TaskCondition id /><OfferedResult id /> }.into_any(),
            None => view! { <p>"This result waits for you before it merges."</p> }.into_any(),
        },
        Ask::NoReviewer { hurdle, unknown_producer, untaken } => {
            view! { <p>{why_unjudged(hurdle, unknown_producer, untaken)}</p> }.into_any()
        }
        Ask::NoModel { role, model } => {
            view! { <p>{format!("Its {role} waits for {model}, which no connected worker offers.")}</p> }.into_any()
        }
        Ask::NoPrice { computer, model } => {
            let why = format!(
                "Its budget cannot be kept: {} has no price on {computer}. Set one under that account in config.toml, \
                in dollars per million tokens or for each mission, and start its worker again. \
                A worker with --command takes --price-per-mission.",
                model.as_deref().unwrap_or("the agent")
            );
            view! { <p>{why}</p><Output text=PRICE_EXAMPLE /> }.into_any()
        }
        Ask::BrokenDependency { dependency, state } => {
            view! { <p>{format!("It depends on {dependency}, which was {}.", words::name_of(&state))}</p> }.into_any()
        }
        Ask::Flag { flag } if flag.kind == FlagKind::SpecChanged => {
            view! { <Patch text=flag.detail.to_string() /> }.into_any()
        }
        Ask::Flag { flag } => view! { <p>{flag.detail.to_string()}</p> }.into_any(),
        Ask::BrokenProof { detail } => {
            view! { {task.map(|id| view! { <TaskCondition id /> })}<Explained text=detail.to_string() /> }.into_any()
        }
        Ask::Findings => view! {
            <p>"Its tasks are done, but findings are open. Add a task that corrects them, or waive them."</p>
            {findings()}
        }
        .into_any(),
        Ask::SchedulePaused { schedule } => {
            view! { <p>{format!("{schedule} is paused: this run of it failed, and so did the two before.")}</p> }
                .into_any()
        }
        Ask::Budget => view! { <p>{move || spent(goal)}</p> }.into_any(),
        Ask::WorkerTrouble { computer, message } => view! {
            <p>{format!("The worker on {computer} rests, and tries again by itself.")}</p>
            <Output text=message />
        }
        .into_any(),
        Ask::Merge => {
            view! { <GoalOutcome id=goal /><AboutThePlan id=goal /><BeyondThePlan tasks=surprises /> }.into_any()
        }
        Ask::NothingToDo { why } => {
            view! { <p>"Nothing is left to do, and nothing to merge."</p><Markdown text=joined(why, "\n\n") /> }
                .into_any()
        }
        Ask::Issue { about, text, .. } => {
            view! { <Explained text=if text.is_empty() { about.to_string() } else { format!("{about}\n\n{text}") } /> }
                .into_any()
        }
        Ask::Rule { rule } => view! { <OfferedRule rule /> }.into_any(),
    }
}

fn why_unjudged(hurdle: Hurdle, unknown_producer: bool, untaken: Option<Role>) -> String {
    let why = match (unknown_producer, untaken) {
        (true, _) => "its producer's model is unknown, so no reviewer can be shown to differ from it".to_owned(),
        (_, Some(role)) => format!("no connected worker takes the {role} role"),
        _ => "no connected worker offers a model other than the producer's".to_owned(),
    };
    format!("It waits for {}, but {why}.", words::hurdle(hurdle))
}

fn spent(id: GoalId) -> Option<String> {
    let goal = data::store().goal(id)?;
    let budget = Cost::of_cents(goal.policy.budget_cents.unwrap_or(0));
    Some(format!("It has cost {} of its {budget} budget, so its missions stop.", goal.cost))
}

/// A sentence, and below it whatever a command printed.
#[component]
fn Explained(text: String) -> impl IntoView {
    let (said, printed) = match text.split_once("\n\n") {
        Some((said, printed)) if !said.contains('\n') => (Some(said), Some(printed)),
        _ if text.contains('\n') => (None, Some(&*text)),
        _ => (Some(&*text), None),
    };
    let (said, printed) = (said.map(str::to_owned), printed.map(str::to_owned));
    view! {
        {said.map(|said| view! { <p>{said}</p> })}
        {printed.map(|text| view! { <Output text /> })}
    }
}

#[component]
fn TaskCondition(id: TaskId) -> impl IntoView {
    let store = data::store();
    let text = Memo::new(move |_| store.task(id).map(|task| task.spec.done_when.to_string()).unwrap_or_default());
    view! { <DoneWhen text /> }
}

#[component]
fn OfferedResult(id: TaskId) -> impl IntoView {
    let store = data::store();
    let text = Memo::new(move |_| store.task(id).map(|task| task.result.to_string()).unwrap_or_default());
    view! {
        <div class="quote"><p class="small muted">"The producer claims:"</p><Markdown text /></div>
        <div class="row">{move || store.task(id).map(|task| view! { <Marks task /> })}</div>
    }
}

/// How the orchestrator put this dispute, and not an earlier one.
#[component]
fn Framing(id: TaskId) -> impl IntoView {
    let store = data::store();
    move || {
        let task = store.task(id)?;
        let frames = |note: &&Note| note.kind == NoteKind::Summary && note.at >= task.since;
        task.notes.iter().rfind(frames).cloned().map(|note| view! { <NoteRow note /> })
    }
}

/// What a finished goal came to. What its planner set out to do is no summary of that.
#[component]
fn GoalOutcome(id: GoalId) -> impl IntoView {
    let store = data::store();
    move || {
        let goal = store.goal(id)?;
        let (done, total) = words::done_of(&goal);
        Some(view! {
            <p>{format!("{done} of {} done.", plural(total, "task"))}</p>
            {goal.summary.clone().map(|note| view! { <NoteRow note /> })}
            <TryCommand id />
        })
    }
}
