//! What a judging role is shown of the work: claims and observations, kept apart.

use local::terminal::without_escapes;
use local::words::tail;
use shared::view::MissionView;
use shared::{Fact, ProofStage, Receipt, Step};

use super::Situation;
use super::page::{Page, opening};

pub(super) const DIFF_BYTES_MAX: usize = 48_000;
const CLOSEOUT_BYTES_MAX: usize = 32_000;
const OUTPUT_BYTES_MAX: usize = 2_000;

pub(super) fn show(page: &mut Page, view: &MissionView, situation: &Situation) {
    if matches!(view.step, Step::Produce | Step::Plan | Step::JudgePlan) {
        return;
    }
    if let Some(task) = &view.task {
        page.heading("What the producer claims").quote("", &task.result);
        page.heading("Weakened tests")
            .list("The change removes or skips tests, or changes assertions, in:", &task.weakened_tests);
    }
    if let Some(closeout) = &view.closeout {
        let record = opening(&closeout.markdown(), CLOSEOUT_BYTES_MAX, "`task_get` shows any task.");
        page.heading("The goal's record").quote("", &record);
    }
    page.heading("Receipts");
    for observed in &view.receipts {
        receipt(page, observed, situation.commit.as_deref());
    }
    if let Some(diff) = &situation.diff {
        page.heading("The change").field("Commit", situation.commit.as_deref().unwrap_or_default());
        if diff.len() > DIFF_BYTES_MAX {
            let files = diff.lines().filter_map(|line| line.strip_prefix("diff --git ")?.rsplit(" b/").next());
            page.list("It is too long to show whole. It changes these files:", files.take(500));
        }
        page.quote("", &opening(diff, DIFF_BYTES_MAX, "Read the other files in the folder."));
    }
}

fn receipt(page: &mut Page, receipt: &Receipt, judged: Option<&str>) {
    let Some(run) = receipt.fact.run() else { return };
    let ending = run.exit_code.map_or("did not finish".to_owned(), |code| format!("exited with {code}"));
    let flaky = if run.flaky { " at the second try" } else { "" };
    let place = if Some(run.commit.as_str()) == judged { "this commit" } else { "another commit" };
    let is_without = matches!(&receipt.fact, Fact::Proof(it) if it.stage == ProofStage::WithoutWork);
    let place = if is_without { format!("{place} with all but its test files put back") } else { place.to_owned() };
    let place = run.reused.as_ref().map_or(place.clone(), |origin| format!("the same files as {place} ({origin})"));
    let text = format!("$ {}\n{}", run.command, tail(&without_escapes(&run.output), OUTPUT_BYTES_MAX));
    page.quote(&format!("{} {ending}{flaky}, on {place}:", receipt.id), &text);
}
