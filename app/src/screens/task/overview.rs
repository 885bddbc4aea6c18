//! A task's own page: what it asks for, where it stands, the evidence and its thread.

use std::sync::Arc;

use leptos::prelude::*;
use shared::view::{TaskSurprises, TaskView};
use shared::{Command, Control, LockPath, StateName, Subject, TaskId, Verdict, VerdictOutcome};

use super::sidebar::TaskSidebar;
use crate::components::act::{press, ruling_now};
use crate::components::controls::Offered;
use crate::components::findings::{OpenFindings, open_findings};
use crate::components::goal::job::ReviewChoicesOf;
use crate::components::links::{document_href, tab_of};
use crate::components::needs::AskedOf;
use crate::components::plan::AboutThePlan;
use crate::components::proof::{ProofReceipts, StandingLine};
use crate::components::surprises::BeyondThePlan;
use crate::components::task::TaskFrame;
use crate::components::task::proposal::{DoneWhen, RejectionReason, WhatChanged};
use crate::components::thread::Thread;
use crate::components::words;
use crate::data;
use crate::ui::*;

/// The header cuts a longer title short.
const HEADER_TITLE_BYTES: usize = 70;

#[component]
pub fn TaskPage(id: TaskId) -> impl IntoView {
    let (store, subject) = (data::store(), Subject::from(id));
    let surprises = Signal::derive(move || {
        Vec::from_iter(store.task(id).map(|task| TaskSurprises { task: id, surprises: task.surprises.clone() }))
    });
    let job = Memo::new(move |_| store.goal(store.task(id)?.goal).filter(|goal| goal.job).map(|goal| goal.id));
    let plan = Memo::new(move |_| store.task(id).filter(|it| it.state == StateName::Proposed).map(|it| it.goal));
    view! {
        <TaskFrame id>
            <div class="split">
                <div class="padded stack loose">
                    <AskedOf subject />
                    {move || job.get().map(|goal| view! { <ReviewChoicesOf id=goal /><AskedOf subject=goal with_merge=true /> })}
                    {move || plan.get().map(|id| view! { <AboutThePlan id /> })}
                    {move || store.task(id).map(|task| view! { <Specification task /> })}
                    <RejectionReason task=id />
                    {move || store.task(id).filter(|task| !task.result.is_empty()).map(|task| view! { <ClaimedResult task /> })}
                    <Evidence id />
                    <BeyondThePlan tasks=surprises of_one_task=true />
                    <Show when=move || !open_findings(subject).is_empty()>
                        <Section title="Open findings"><OpenFindings subject /></Section>
                    </Show>
                    <Thread subject />
                </div>
                <TaskSidebar id />
            </div>
        </TaskFrame>
    }
}

#[component]
fn Specification(task: Arc<TaskView>) -> impl IntoView {
    let (id, spec) = (task.id, &task.spec);
    // A rejection's reason has a place of its own, and so has one that the thread has as an answer.
    let is_unsaid = |verdict: &&Verdict| {
        let is_answer = task.answers.iter().any(|answer| answer.reason == verdict.reason);
        !verdict.reason.is_blank() && verdict.outcome != VerdictOutcome::Rejected && !is_answer
    };
    let verdict = task.review.as_ref().filter(is_unsaid).map(|verdict| {
        view! {
            <div class="quote">
                <p class="small muted">{format!("{} by {}", words::name_of(&verdict.outcome), verdict.by)}</p>
                <p class="verbatim">{verdict.reason.to_string()}</p>
            </div>
        }
    });
    let texts = |paths: &[LockPath]| paths.iter().map(ToString::to_string).collect::<Vec<_>>();
    let covers = [
        ("Files", texts(&spec.files)),
        ("Locked later", texts(&task.extra_files)),
        ("Runs", spec.check.iter().map(ToString::to_string).collect()),
    ];
    let fact = |(name, lines): (&'static str, Vec<String>)| {
        let lines = lines.into_iter().map(|line| view! { <span class="mono verbatim">{line}</span> }).collect_view();
        view! { <Fact name><div class="stack tight">{lines}</div></Fact> }
    };
    let covers: Vec<_> = covers.into_iter().filter(|(_, lines)| !lines.is_empty()).map(fact).collect();
    let weakened = (!task.weakened_tests.is_empty()).then(|| task.weakened_tests.join(", ")).map(|files| {
        view! {
            <Fact name="Tests">
                <Badge tone=Tone::Warn>"weakens tests"</Badge>" It removes or changes tests in "<span class="mono">{files}</span>
            </Fact>
        }
    });
    let has_facts = !covers.is_empty() || weakened.is_some();
    view! {
        <div class="stack">
            {(spec.title.len() > HEADER_TITLE_BYTES).then(|| view! { <p class="plan-title desktop-only">{spec.title.to_string()}</p> })}
            <DoneWhen text=spec.done_when.to_string() />
            <Markdown text=spec.body.to_string() />
            {has_facts.then(|| view! { <dl class="facts">{covers}{weakened}</dl> })}
            <WhatChanged task=id />
            {verdict}
        </div>
    }
}

#[component]
fn ClaimedResult(task: Arc<TaskView>) -> impl IntoView {
    let is_redone = matches!(task.state, StateName::Proposed | StateName::Approved | StateName::Claimed);
    let by = format!("claimed by {}", joined(&task.result_by, ", "));
    let commit = task.commit.as_deref().map(|commit| words::short(commit).to_owned());
    let request = task.pr.as_ref().map(ToString::to_string);
    let document = task.document.clone().map(|name| (document_href(&data::store().code(), &name), name));
    view! {
        <Section title=if is_redone { "Earlier result" } else { "Result" }>
            <div class="card stack">
                <Markdown text=task.result.to_string() />
                <div class="row small">
                    <Badge>{by}</Badge>
                    {commit.map(|commit| view! { <a class="id" href=tab_of(task.id, "diff")>{commit}</a> })}
                    {request.map(|url| view! { <OutsideLink url=url.clone()>{url}</OutsideLink> })}
                    {document.map(|(href, name)| view! { <a class="link" href=href>{name}</a> })}
                </div>
            </div>
        </Section>
    }
}

#[component]
fn Evidence(id: TaskId) -> impl IntoView {
    let store = data::store();
    let standing = Memo::new(move |_| store.task(id).filter(|task| !task.result.is_empty())?.standing);
    let proof = Memo::new(move |_| store.task(id)?.proof.clone());
    let accept = move || press(Command::AcceptProof(ruling_now(id.into())), "Accepted. A worker will run it");
    view! {
        <Show when=move || standing.read().is_some() || proof.read().is_some()>
            <Section title="Evidence">
                <div class="card stack">
                    {move || standing.get().map(|standing| view! { <StandingLine standing /> })}
                    {move || proof.get().map(|proof| view! { <ProofReceipts proof /> })}
                    <Offered subject=id control=Control::AcceptProof>
                        <div class="row"><DecideButton on_press=accept>"Accept this proof"</DecideButton></div>
                    </Offered>
                </div>
            </Section>
        </Show>
    }
}
