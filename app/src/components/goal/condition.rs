//! A done condition with its evidence.

use leptos::prelude::*;
use shared::view::{Condition, Standing};
use shared::{Judgement, Text};

use crate::components::evidence::{ReceiptRow, ReviewRow, standing_mark};
use crate::components::links::TitleLink;
use crate::components::proof::ProofReceipts;
use crate::components::words;
use crate::ui::*;

/// The task's own page has the rest.
const EXCERPT_MAX: usize = 600;

#[component]
pub fn DoneCondition(condition: Condition) -> impl IntoView {
    let Condition { task, title, state, standing, done_when, result, proof, receipts, reviews, .. } = condition;
    let (tone, word) = match (standing, standing_mark(standing)) {
        (Standing::NotDone, _) => (words::state_tone(state), words::state(state)),
        (_, (tone, word)) => (tone, word.to_owned()),
    };
    let labelled = |label, text: Text| (!text.is_blank()).then(|| format!("{label} {}", text.excerpt(EXCERPT_MAX)));
    let receipt_rows =
        |receipts: Vec<_>| receipts.into_iter().map(|receipt| view! { <ReceiptRow receipt /> }).collect_view();
    let review = |review: Judgement| {
        let by = format!("Passed by {}", review.judge());
        view! { <details><summary>{by}</summary><ReviewRow review /></details> }
    };
    view! {
        <div class="stack tight">
            <div class="line">
                <div class="grow"><TitleLink subject=task title=title.to_string() /></div>
                <Badge tone>{word}</Badge>
            </div>
            {labelled("Done when", done_when).map(|text| view! { <p class="small soft">{text}</p> })}
            {labelled("Claimed:", result).map(|text| view! { <p class="small muted">{text}</p> })}
            {proof.map(|proof| view! { <ProofReceipts proof /> })}
            {(!receipts.is_empty()).then(|| view! { <div class="stack tight small">{receipt_rows(receipts)}</div> })}
            {reviews.into_iter().map(review).collect_view()}
        </div>
    }
}
