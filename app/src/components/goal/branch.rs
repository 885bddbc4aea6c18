//! A goal's branch, and its pull request with the checks.

use leptos::prelude::*;
use shared::{Fact, GoalId, PullRequest, StackWait};

use crate::components::links::tab_of;
use crate::components::words;
use crate::data;
use crate::ui::{Badge, Copyable, OutsideLink, Tone, plural};

#[component]
pub fn GoalBranch(id: GoalId) -> impl IntoView {
    let store = data::store();
    let head = Memo::new(move |_| Some(store.goal(id)?.branch.as_ref()?.head.clone()));
    let request = Memo::new(move |_| store.goal(id)?.pull_request.clone());
    let wait = move || {
        let wait = store.goal(id)?.waits_for.filter(|wait| matches!(wait, StackWait::Merged(_)))?;
        Some(view! { <Badge tone=Tone::Plain>{wait.to_string()}</Badge> })
    };
    let checked = Memo::new(move |_| {
        head.get().filter(|head| is_checked(id, head)).map(|head| format!("✓ checks pass at {}", words::short(&head)))
    });
    view! {
        <Show when=move || head.read().is_some() || request.read().is_some()>
            <div class="row small">
                <Show when=move || head.read().is_some()>
                    <a class="id" href=tab_of(id, "diff")>{id.branch()}</a>
                </Show>
                {move || checked.get().map(|text| view! { <Badge tone=Tone::Good>{text}</Badge> })}
                {wait}
                {move || request.get().map(|request| view! { <PullRequestLink request /> })}
            </div>
        </Show>
    }
}

/// It names the canvas, so that it works in whichever folder it is pasted.
#[component]
pub fn TryCommand(id: GoalId) -> impl IntoView {
    let text = format!("tandem try {id} --canvas {}", data::store().code());
    view! {
        <Show when=data::may_decide>
            <div class="stack tight"><p class="small muted">"Try it first, in a checkout of its own:"</p><Copyable text=text.clone() /></div>
        </Show>
    }
}

#[component]
fn PullRequestLink(request: PullRequest) -> impl IntoView {
    let name = format!("Pull request #{}{}", request.number, if request.open { "" } else { " (closed)" });
    let with = |passed| request.checks.iter().filter(move |check| check.passed == passed);
    let mut marks: Vec<_> = with(Some(false)).map(|check| (Tone::Bad, format!("{} failed", check.name))).collect();
    let (passed, running) = (with(Some(true)).count(), with(None).count());
    marks.extend((passed > 0).then(|| (Tone::Good, format!("✓ {} passed", plural(passed, "check")))));
    marks.extend((running > 0).then(|| (Tone::Info, format!("{running} running"))));
    view! {
        <OutsideLink url=request.url.to_string()>{name}</OutsideLink>
        {marks.into_iter().map(|(tone, text)| view! { <Badge tone>{text}</Badge> }).collect_view()}
    }
}

/// The task that moved the branch to `head` has receipts for it, and all of them passed.
fn is_checked(goal: GoalId, head: &str) -> bool {
    let store = data::store();
    let tasks: Vec<_> = store.tasks_of(goal).into_iter().filter_map(|id| store.task(id)).collect();
    let facts = tasks.iter().flat_map(|task| &task.receipts).map(|receipt| &receipt.fact);
    let mut checks = facts.filter(|fact| matches!(fact, Fact::Check(run) if run.commit == head)).peekable();
    checks.peek().is_some() && checks.all(Fact::passed)
}
