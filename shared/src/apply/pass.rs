use std::sync::Arc;

use crate::*;

pub(super) fn apply(canvas: &mut Canvas, entry: &Entry) -> Option<()> {
    let asked_for = match &entry.event {
        Event::Receipted { subject, receipt, lease, fact } => {
            let origin = RunOrigin { receipt: Some(*receipt), subject: Some(*subject), lease: *lease, at: entry.at };
            return keep(canvas, fact.run()?, origin);
        }
        Event::RecheckWanted { goal } => *goal,
        Event::Decided { subject, decision: DecisionKind::Retried | DecisionKind::Answered, .. } => {
            let goal = canvas.goal_of(*subject).ok()?;
            let need = match subject {
                Subject::Task(id) => canvas.tasks.get(id)?.state.need(),
                Subject::Goal(_) => goal.need.as_ref(),
            };
            // Whoever tries again what a check held up may have changed something that no digest shows.
            matches!(need?.cause, Cause::RedBase | Cause::Rounds).then_some(goal.id)?
        }
        _ => return None,
    };
    let latest = ReceiptId(canvas.issued.receipts);
    canvas.goal_mut(asked_for)?.rechecks_after = Some(latest);
    Some(())
}

/// A failure ends every pass on the same basis, since those no longer say what a run would.
fn keep(canvas: &mut Canvas, run: &Run, origin: RunOrigin) -> Option<()> {
    let digest = &run.basis.as_ref()?.digest;
    if !run.passed() {
        let is_belied = |pass: &Run| pass.basis.as_ref().is_some_and(|basis| basis.digest == *digest);
        let belied: Vec<ReceiptId> = canvas.passes.iter().filter(|(_, it)| is_belied(it)).map(|(id, _)| *id).collect();
        for id in belied {
            canvas.passes.remove(&id);
        }
    } else if run.reused.as_ref().is_none_or(|earlier| earlier.receipt.is_none()) {
        canvas.passes.insert(origin.receipt?, Arc::new(run.clone().reused_from(origin)));
        if canvas.passes.len() > limits::PASSES_KEPT {
            let oldest = canvas.passes.get_min()?.0;
            canvas.passes.remove(&oldest);
        }
    }
    Some(())
}
