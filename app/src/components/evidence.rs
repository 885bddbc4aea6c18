//! Receipts and reviews. What Tandem observed is green; what an agent says never is.

use std::sync::Arc;

use leptos::prelude::*;
use shared::view::{Standing, TaskView};
use shared::*;

use super::words;
use crate::ui::*;

/// A task's evidence at a glance, for its card.
#[component]
pub fn Marks(task: Arc<TaskView>) -> impl IntoView {
    marks(&task).into_iter().map(|(tone, text)| view! { <Badge tone>{text}</Badge> }).collect_view()
}

pub fn marks(task: &TaskView) -> Vec<(Tone, &'static str)> {
    let standing = task.standing.filter(|_| !(task.imported && task.result.is_empty()));
    let mut marks = Vec::from_iter(standing.map(standing_mark));
    let mut mark = |tone, text| marks.push((tone, text));
    let facts = || task.receipts.iter().rev().map(|receipt| &receipt.fact);
    let finished = matches!(task.state, StateName::InReview | StateName::Merging | StateName::Done);
    let check = facts().find_map(|fact| if let shared::Fact::Check(run) = fact { Some(run) } else { None });
    let commit = facts().find_map(|fact| if let shared::Fact::Commit(commit) = fact { Some(commit) } else { None });
    match commit.filter(|_| finished) {
        Some(commit) if !commit.exists => mark(Tone::Bad, "commit not found"),
        Some(commit) => {
            mark(Tone::Good, "✓ commit found");
            if !commit.names_task {
                mark(Tone::Warn, "commit lacks the id");
            }
            if !commit.outside.is_empty() {
                mark(Tone::Warn, "outside its files");
            }
        }
        None => {}
    }
    match (task.standing, check) {
        (Some(_), _) if task.imported && task.result.is_empty() => mark(Tone::Plain, "imported"),
        (_, Some(run)) if !run.passed() => mark(Tone::Bad, "check failed"),
        (_, Some(run)) if finished && run.flaky => mark(Tone::Warn, "passed, flaky"),
        (None, Some(_)) if finished => mark(Tone::Plain, "checks pass"),
        _ => {}
    }
    if task.reviewed && finished && task.standing != Some(Standing::Reviewed) {
        mark(Tone::Info, "reviewed");
    }
    if task.same_model_pass && finished {
        mark(Tone::Plain, "same-model review");
    }
    if !task.weakened_tests.is_empty() {
        mark(Tone::Warn, "weakens tests");
    }
    let unsaid = task.flags.iter().filter(|flag| flag.kind != FlagKind::ProofBroken || standing.is_none());
    unsaid.for_each(|flag| mark(Tone::Warn, words::flag(flag.kind)));
    marks
}

pub fn standing_mark(standing: Standing) -> (Tone, &'static str) {
    match standing {
        Standing::Broken => (Tone::Bad, "broken"),
        Standing::Proven => (Tone::Good, "✓ proven"),
        Standing::Reviewed | Standing::Checked => (Tone::Info, standing.word()),
        Standing::Claimed => (Tone::Plain, "claimed"),
        Standing::NotDone => (Tone::Warn, "not done"),
    }
}

#[component]
pub fn ReceiptRow(receipt: Receipt) -> impl IntoView {
    let run = receipt.fact.run();
    let (tone, outcome) = match &receipt.fact {
        shared::Fact::Proof(it) => proof_mark(it),
        _ if run.is_some_and(|run| run.flaky) => (Tone::Warn, "flaky"),
        _ if run.is_some_and(|run| run.reused.is_some()) => (Tone::Good, "✓ reused"),
        fact if fact.passed() => (Tone::Good, "✓ observed"),
        shared::Fact::Commit(commit) if commit.exists => (Tone::Warn, "observed"),
        _ => (Tone::Bad, "failed"),
    };
    let ran = run.filter(|run| run.reused.is_none());
    let took = ran.map(|run| format!(" in {}", time::span(run.duration_ms as i64))).unwrap_or_default();
    let printed = run.filter(|run| !run.output.is_empty()).map(|run| run.output.to_string());
    view! {
        <div class="stack tight">
            <div class="line">
                <Badge tone>{outcome}</Badge>
                <span class="grow">{format!("{}{took}", receipt.fact)}</span>
                <span class="id">{receipt.id.to_string()}</span>
            </div>
            {printed.map(|text| view! { <details><summary>"Output"</summary><Output text /></details> })}
        </div>
    }
}

/// Failing is what a proof is meant to do without the work.
fn proof_mark(it: &ProofRun) -> (Tone, &'static str) {
    match (it.stage, it.run.passed()) {
        (ProofStage::WithoutWork, true) => (Tone::Warn, "passes without"),
        (ProofStage::WithoutWork, false) if !it.run.failed_ordinarily() => (Tone::Warn, "did not finish"),
        (ProofStage::WithoutWork, false) if it.doubt.is_some() => (Tone::Warn, "fails to load"),
        (ProofStage::WithoutWork, false) => (Tone::Good, "✓ fails without"),
        (_, false) => (Tone::Bad, "failed"),
        _ if it.doubt.is_some() => (Tone::Warn, "ran no test"),
        _ if it.run.flaky => (Tone::Warn, "flaky"),
        (ProofStage::WithWork, true) => (Tone::Good, "✓ passes with"),
        _ => (Tone::Good, "✓ still passes"),
    }
}

#[component]
pub fn ReviewRow(review: Judgement) -> impl IntoView {
    let (tone, verdict) = match review.verdict {
        ReviewVerdict::Pass => (Tone::Good, "✓ pass"),
        ReviewVerdict::Changes => (Tone::Warn, "changes"),
    };
    let role = review.step.role().map(|role| words::name_of(&role));
    let commit = review.commit.as_deref().map(|commit| format!("at {}", words::short(commit)));
    let about = joined(
        [role, (review.model.is_some() || review.same_model).then(|| review.judge()), commit].into_iter().flatten(),
        " · ",
    );
    let criterion = |criterion: &Criterion| {
        let (tone, outcome) = (if criterion.met { Tone::Plain } else { Tone::Warn }, criterion.outcome());
        view! {
            <div class="line small">
                <Badge tone>{outcome}</Badge>
                <div class="grow">
                    <p>{criterion.criterion.to_string()}</p>
                    <p class="muted verbatim">{criterion.evidence.to_string()}</p>
                </div>
            </div>
        }
    };
    view! {
        <div class="stack">
            <div class="line">
                <Badge tone>{verdict}</Badge>
                <span class="grow muted small">{about}</span>
                <When at=review.at />
            </div>
            <Markdown text=review.summary.to_string() />
            {review.criteria.iter().map(criterion).collect_view()}
        </div>
    }
}

#[component]
pub fn NoteRow(note: Note) -> impl IntoView {
    let kind = match note.kind {
        NoteKind::Progress => "",
        NoteKind::Summary => " · a model's summary",
        NoteKind::Late => " · a late result, not counted",
        NoteKind::Fix => " · why it came back for a fix",
    };
    let text = note.text.to_string();
    view! {
        <div class="stack tight">
            <div class="line">
                <span class="grow small muted">{format!("{}{kind}", note.by)}</span>
                <When at=note.at />
            </div>
            {match note.kind {
                NoteKind::Fix => view! { <Output text /> }.into_any(),
                _ => view! { <Markdown text /> }.into_any(),
            }}
        </div>
    }
}

#[component]
pub fn When(at: Timestamp) -> impl IntoView {
    view! { <span class="when"><Ago at=at.0 /></span> }
}
