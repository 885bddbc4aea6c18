//! Says of a goal that no worker will take why that is.
//!
//! These notices follow a command that has succeeded, and so cannot fail it.

use std::collections::BTreeSet;

use client::CanvasClient;
use local::terminal::note;
use local::words;
use shared::api::fleet::WorkerView;
use shared::view::StallKind;
use shared::{Policy, model};

use crate::Context;
use crate::output::stall;

pub(super) const START_ONE: &str =
    "Start one with `tandem worker`, or in the background with `tandem start --workers 1`.";

pub(super) async fn mention(context: &Context, canvas: &CanvasClient) {
    mention_those(context, canvas, |kind| kind != StallKind::Chosen).await;
}

async fn mention_those(context: &Context, canvas: &CanvasClient, is_news: fn(StallKind) -> bool) {
    let stalls = if context.json { Vec::new() } else { canvas.stalls().await.unwrap_or_default() };
    let lines = stall::lines(stalls.iter().filter(|stall| is_news(stall.kind)), context.code.as_deref());
    if !lines.is_empty() {
        note(lines);
    }
}

/// For a goal that was just handed to the workers. It also names each model of the policy that none of them offers,
/// and each that its budget rules out, before any step waits for it.
pub(super) async fn mention_with_models(context: &Context, canvas: &CanvasClient, policy: &Policy) {
    mention_those(context, canvas, |kind| kind == StallKind::Unattended).await;
    let workers: Vec<WorkerView> = canvas.get("/workers").await.unwrap_or_default();
    if workers.is_empty() {
        return;
    }
    let capacities = workers.iter().map(|worker| &worker.status.capacity).filter(|_| policy.budget_cents.is_some());
    let unpriced = capacities.flat_map(|capacity| {
        let models = capacity.models.iter().filter(|offer| offer.unpriced).map(|offer| offer.model.as_str());
        models.chain(capacity.unpriced.then_some("the agent")).map(|model| format!("{model} on {}", capacity.computer))
    });
    let unpriced = words::joined(unpriced.collect::<BTreeSet<_>>());
    if !unpriced.is_empty() {
        note(format!("warning: Under a budget, no mission starts on what has no price: {unpriced}."));
    }
    let accounts = workers.iter().flat_map(|worker| &worker.status.accounts);
    let offered: BTreeSet<&String> = accounts.flat_map(|account| &account.models).collect();
    for (role, wanted) in &policy.models {
        if !offered.iter().any(|model| model::same(model, wanted)) {
            let others = if offered.is_empty() { "no named model".to_owned() } else { words::joined(&offered) };
            note(format!("warning: No connected worker offers {wanted}, so the {role} waits. They offer {others}."));
        }
    }
}
