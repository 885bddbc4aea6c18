//! What stands behind finished work.

use local::process::shell_quote;
use local::words::{joined, optional};
use shared::view::{Closeout, Condition, TaskView};
use shared::{Judgement, Step};

use super::Sheet;

pub fn sheets(closeout: &Closeout, tasks: &[TaskView]) -> String {
    let sheet =
        |condition: &Condition| Some(sheet(closeout, condition, tasks.iter().find(|it| it.id == condition.task)?));
    let sheets: Vec<String> = closeout.conditions.iter().filter_map(sheet).map(|sheet| sheet.to_string()).collect();
    let unconfined = (!closeout.unconfined.is_empty()).then_some("\nIt ran with no sandbox.");
    format!("{}{}", sheets.join("\n"), optional(unconfined))
}

fn sheet(closeout: &Closeout, condition: &Condition, task: &TaskView) -> Sheet {
    let Condition { standing, proof, receipts, reviews, .. } = condition;
    let mut checks: Vec<String> = receipts.iter().map(|receipt| receipt.fact.to_string()).collect();
    checks.dedup();
    if checks.is_empty() && proof.as_ref().is_none_or(|proof| proof.receipts.is_empty()) {
        checks.push("none passed on this work".into());
    }
    let review = |review: &Judgement| {
        let kind = if review.step == Step::Secure { "security: " } else { "" };
        let unverified = joined(review.criteria.iter().filter(|it| it.unverified).map(|it| &it.criterion));
        let doubt = if unverified.is_empty() { unverified } else { format!("\nNot verified: {unverified}") };
        format!("{kind}passed by {}: {}{doubt}", review.judge(), review.summary)
    };
    let held = task.surprises.left_out.iter().find(|left_out| left_out.reason.can_be_let_in());
    let none = reviews.is_empty().then(|| "none".to_owned());
    let residuals = closeout.residuals.iter().filter(|it| it.subject == task.id.into());
    Sheet::new(format!("{}  {}", task.id, task.spec.title))
        .field("Standing", format!("{standing}: {}", standing.meaning()))
        .field("Agent says", &task.result)
        .field("Proof", optional(proof.as_ref().map(|it| format!("{}\n{}", it.command, it.state.sentence()))))
        .list("Checks", checks)
        .list("Review", reviews.iter().map(review).chain(none))
        .list("Weaker tests", &task.weakened_tests)
        .list("Left out", task.surprises.left_out.iter().filter(|it| !it.reason.is_routine()))
        .field("To let in", optional(held.map(|it| format!("tandem let-in {} {}", task.id, shell_quote(&it.path)))))
        .list("Left open", residuals.map(|it| &it.residual.text))
        .field("Cost", if shared::is_default(&task.cost) { String::new() } else { task.cost.to_string() })
}
