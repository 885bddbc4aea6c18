//! The rules' terms, as the board words them.

use leptos::prelude::*;
use shared::view::{GoalView, Hold, StallKind, TaskView};
use shared::*;

use crate::ui::*;

pub fn short(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

/// A unit variant in words: "sent back".
pub fn name_of(variant: &dyn std::fmt::Debug) -> String {
    let mut words = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_ascii_uppercase() && !words.is_empty() {
            words.push(' ');
        }
        words.push(letter.to_ascii_lowercase());
    }
    words
}

pub fn state_tone(state: StateName) -> Tone {
    match state {
        StateName::Claimed | StateName::InReview | StateName::Merging => Tone::Info,
        StateName::Done => Tone::Good,
        StateName::Proposed | StateName::NeedsYou => Tone::Warn,
        StateName::Approved | StateName::Rejected | StateName::Cancelled => Tone::Plain,
    }
}

pub fn state(state: StateName) -> String {
    if state == StateName::Claimed { "in progress".into() } else { name_of(&state) }
}

#[component]
pub fn StateBadge(#[prop(into)] state: Signal<StateName>) -> impl IntoView {
    view! { <Badge tone=Signal::derive(move || state_tone(state.get()))>{move || self::state(state.get())}</Badge> }
}

pub fn step(step: Step) -> &'static str {
    match step {
        Step::Produce => "producing",
        Step::Check => "checking",
        Step::Review => "reviewing",
        Step::Secure => "reviewing security",
        Step::Frame => "framing a dispute",
        Step::Integrate => "merging",
        Step::Revert => "reverting",
        Step::Trial => "trying its base",
        Step::Plan => "planning",
        Step::JudgePlan => "judging the plan",
        Step::Prove => "running its proofs again",
        Step::Audit => "auditing",
        Step::Assess => "assessing",
        Step::Deliver => "delivering",
    }
}

pub fn hurdle(hurdle: Hurdle) -> &'static str {
    match hurdle {
        Hurdle::Check | Hurdle::GreenChecks => "its checks",
        Hurdle::Proof => "its proof",
        Hurdle::Review => "a review",
        Hurdle::Security => "a security review",
        Hurdle::Acceptance => "your acceptance",
        Hurdle::Audit => "an audit",
        Hurdle::Assessment => "an assessment",
    }
}

pub fn cause(cause: Cause) -> &'static str {
    match cause {
        Cause::Question => "question",
        Cause::Failures => "keeps failing",
        Cause::Expiries => "keeps losing its holder",
        Cause::Rounds => "out of fix rounds",
        Cause::Locks => "waits for files",
        Cause::Dispute => "dispute",
        Cause::RedBase => "the base is red",
        Cause::Refused => "refused by git",
    }
}

/// A task that waits only for files goes on by itself.
pub fn needs_you(task: &TaskView) -> bool {
    task.need.as_ref().is_some_and(|need| need.cause != Cause::Locks)
}

pub fn flag(kind: FlagKind) -> &'static str {
    match kind {
        FlagKind::SpecChanged => "spec changed",
        FlagKind::ProofBroken => "proof broken",
        FlagKind::DependencyReverted => "dependency reverted",
    }
}

/// "merging in a batch of 8".
pub fn doing(hold: &Hold) -> String {
    match hold.batch.len() {
        0 => step(hold.step).to_owned(),
        tasks => format!("merging in a batch of {tasks}"),
    }
}

pub fn holder(hold: &Hold) -> String {
    hold.model.as_ref().map_or_else(|| hold.by.to_string(), |model| format!("{} · {model}", hold.by))
}

/// "After TDM-3, TDM-4 · TDM-9 holds src/jobs.rs".
pub fn waiting(task: &TaskView) -> String {
    let (mut after, mut reasons) = (Vec::new(), Vec::new());
    for waiting in &task.waiting_on {
        match waiting {
            Waiting::Dependency { task, state } if state.is_open() => after.push(*task),
            Waiting::Dependency { task, state } => reasons.push(format!("{task} was {}", name_of(state))),
            Waiting::Unmerged { goal, .. } => reasons.push(format!("After {goal} is merged")),
            Waiting::After { goal } => reasons.push(format!("After {goal} is built")),
            Waiting::Lock { task, file } => reasons.push(format!("{task} holds {file}")),
            Waiting::Turn { task, file } => reasons.push(format!("{task} goes first at {file}")),
            Waiting::Paused => reasons.push("Its goal is paused".into()),
            Waiting::Reserved { by } => reasons.push(format!("{by} is taking it over")),
        }
    }
    if !after.is_empty() {
        reasons.insert(0, format!("After {}", joined(after, ", ")));
    }
    reasons.join(" · ")
}

/// How many of a goal's tasks are done, and how many were planned.
pub fn done_of(goal: &GoalView) -> (usize, usize) {
    (goal.counts.done as usize, goal.counts.planned() as usize)
}

/// What is special about a goal now, if anything.
pub fn goal_status(goal: &GoalView) -> Option<(Tone, String)> {
    let (tone, text) = match (goal.state, goal.paused, &goal.delivery) {
        (GoalState::Merged, ..) => (Tone::Good, "✓ merged"),
        (GoalState::Closed, ..) => (Tone::Plain, "closed"),
        (GoalState::Cancelled, ..) => (Tone::Plain, "cancelled"),
        _ if goal.settled => (Tone::Good, "✓ finished"),
        (_, Some(Pause::Budget), _) => (Tone::Warn, "budget reached"),
        (_, Some(Pause::Person), _) => (Tone::Warn, "paused"),
        _ if goal.need.is_some() || !goal.broken.is_empty() => (Tone::Warn, "needs you"),
        _ if goal.nothing_to_do => (Tone::Warn, "nothing to do"),
        (.., Some(Delivery::Published { .. })) => (Tone::Info, "pushed"),
        (.., Some(_)) => (Tone::Info, "merging"),
        _ if let Some(wait @ (StackWait::Run(_) | StackWait::Built(_))) = goal.waits_for => {
            return Some((Tone::Info, wait.to_string()));
        }
        _ if stands_still(goal.id) => (Tone::Warn, "stands still"),
        _ if goal.planning && goal.hold.is_none() => (Tone::Info, "waits for a planner"),
        _ => {
            let waits = goal.hurdle.map(|next| format!("waits for {}", hurdle(next)));
            return Some((Tone::Info, goal.hold.as_ref().map(|hold| step(hold.step).to_owned()).or(waits)?));
        }
    };
    Some((tone, text.to_owned()))
}

fn stands_still(goal: GoalId) -> bool {
    crate::data::store().stalls().iter().any(|stall| stall.goal == goal && stall.kind != StallKind::Chosen)
}

/// What is special about a goal now, if anything is.
#[component]
pub fn GoalBadge(id: GoalId) -> impl IntoView {
    let store = crate::data::store();
    let status = Memo::new(move |_| goal_status(&*store.goal(id)?));
    move || status.get().map(|(tone, text)| view! { <Badge tone>{text}</Badge> })
}

pub const GATES: [(&str, &str); 3] =
    [("human", "A person"), ("reviewer", "A reviewer of another model"), ("policy", "My gate rules, else a person")];

/// The gate that one of [`GATES`] names.
pub fn gate_named(name: &str) -> Gate {
    [Gate::Reviewer, Gate::Policy].into_iter().find(|gate| name_of(gate) == name).unwrap_or_default()
}
