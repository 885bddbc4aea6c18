//! Tasks, for a person.

use local::process::shell_quote;
use local::words::{ago, joined, name, optional};
use shared::view::{Hold, Stall, TaskView};
use shared::{Finding, Gate, Proof, ProofState, Receipt, StateName};

use super::{Sheet, Table};

/// With why no worker takes each.
pub fn table<'a>(tasks: impl IntoIterator<Item = &'a TaskView>, stalls: &[Stall]) -> Table {
    Table::new(["ID", "GOAL", "STATE", "TITLE", "NOW"]).rows(tasks.into_iter().map(|task| {
        let now = super::stall::of(task, stalls).map_or_else(|| situation(task), |stall| stall.why.clone());
        [task.id.to_string(), task.goal.to_string(), name(&task.state), task.spec.title.to_string(), now]
    }))
}

/// Its state, with its situation in brackets if it has one.
pub fn status(task: &TaskView) -> String {
    let now = Some(situation(task)).filter(|now| !now.is_empty()).map(|now| format!(" ({now})"));
    format!("{}{}", name(&task.state), optional(now))
}

/// Who has the task, or what it waits for.
fn situation(task: &TaskView) -> String {
    match (&task.hold, &task.need, task.hurdle) {
        (Some(hold), ..) => holder(hold),
        (_, Some(need), _) => format!("{}: {}", name(&need.cause), need.detail.excerpt(80)),
        (.., Some(hurdle)) => format!("waits for its {}", name(&hurdle)),
        _ if let Some(standing) = task.standing => standing.to_string(),
        _ if task.state == StateName::Approved && task.waiting_on.is_empty() => {
            optional(task.routing.assignee.as_ref().map(|assignee| format!("only for {assignee}")))
        }
        _ => optional(task.waiting_on.first()),
    }
}

pub fn holder(hold: &Hold) -> String {
    let model = optional(hold.model.as_ref().map(|model| format!(" ({model})")));
    let batch = optional((!hold.batch.is_empty()).then(|| format!(" in a batch of {}", hold.batch.len())));
    format!("{}{model}: {}{batch}, started {}", hold.by, name(&hold.step), ago(hold.since))
}

/// All that an approval covers, uncut.
pub fn proposal(task: &TaskView) -> Sheet {
    let spec = &task.spec;
    Sheet::new(format!("{}  {}", task.id, spec.title))
        .field("Done when", &spec.done_when)
        .field("Body", &spec.body)
        .list("Files", &spec.files)
        .field("Depends on", joined(&spec.depends_on))
        .field("Check", optional(spec.check.as_ref()))
        .field("Changed", joined(task.previous.iter().flat_map(|previous| previous.differences(spec))))
        .field("Proposed by", &task.proposed_by)
}

/// Who let the task in, and through which gate.
pub fn approval(task: &TaskView) -> String {
    let gate = match (task.gate, &task.gate_rule) {
        (Gate::Human, _) => String::new(),
        (_, Some(rule)) => format!(" (policy rule {rule})"),
        (gate, None) => format!(" ({} gate)", name(&gate)),
    };
    optional(task.approved_by.as_ref().map(|by| format!("{by}{gate}")))
}

pub fn details(task: &TaskView) -> Sheet {
    let routing = &task.routing;
    let verdict = task.review.as_ref().map(|it| said(&format!("{} by {}", name(&it.outcome), it.by), &it.reason));
    let credits_another = task.result_by.iter().any(|by| Some(by) != task.claimed_by.as_ref());
    let held = task.surprises.left_out.iter().find(|left_out| left_out.reason.can_be_let_in());
    proposal(task)
        .field("Approved by", approval(task))
        .field("State", format!("{}, {}", name(&task.state), ago(task.since)))
        .field("Goal", task.goal)
        .field("Priority", format!("{}, {}", routing.priority, name(&routing.difficulty)))
        .field("Assignee", optional(routing.assignee.as_ref()))
        .field("Revision", &task.revision)
        .field("Now", optional(task.hold.as_ref().map(holder)))
        .field("Batch", joined(task.hold.iter().flat_map(|hold| &hold.batch)))
        .list("Waiting", &task.waiting_on)
        .field("Awaits", optional(task.hurdle.as_ref().map(name)))
        .field("Needs you", optional(task.need.as_ref().map(|need| said(&name(&need.cause), &need.detail))))
        .list("Options", task.need.iter().flat_map(super::inbox::options))
        .list("Flags", task.flags.iter().map(|flag| said(&name(&flag.kind), &flag.detail)))
        .list("Also locks", &task.extra_files)
        .field("Verdict", optional(verdict))
        .field("Claimed by", optional(task.claimed_by.as_ref()))
        .field("Result by", if credits_another { joined(&task.result_by) } else { String::new() })
        .field("Says", &task.result)
        .field(
            "Delivers",
            joined([task.commit.as_deref(), task.pr.as_deref(), task.document.as_deref()].iter().flatten()),
        )
        .field("Standing", optional(task.standing.map(|standing| format!("{standing}: {}", standing.meaning()))))
        .field("Review", if task.same_model_pass { "passed by the same model, in a fresh context" } else { "" })
        .field("Proof", optional(task.proof.as_ref().map(|it| proof(task, it))))
        .field("Also changes", task.surprises.unplanned_files())
        .list("Left out", &task.surprises.left_out)
        .field("To let in", optional(held.map(|it| format!("tandem let-in {} {}", task.id, shell_quote(&it.path)))))
        .list("Weaker tests", &task.weakened_tests)
        .field("Cost", if shared::is_default(&task.cost) { String::new() } else { task.cost.to_string() })
        .list("Open findings", task.findings.iter().map(finding))
}

fn proof(task: &TaskView, proof: &Proof) -> String {
    let mut lines = vec![proof.command.to_string(), proof.state.sentence().to_owned()];
    lines.extend(proof.accepted_by.as_ref().map(|by| format!("Accepted by {by}.")));
    lines.extend(
        (proof.state == ProofState::Offered).then(|| format!("To accept it: tandem accept {} --proof", task.id)),
    );
    lines.extend(proof.receipts.iter().map(Receipt::to_string));
    lines.join("\n")
}

pub(super) fn finding(finding: &Finding) -> String {
    let objection = &finding.objection;
    let line = optional(objection.line.map(|line| format!(":{line}")));
    let place = optional(objection.file.as_ref().map(|file| format!(" {file}{line}")));
    let dispute = optional(finding.dispute.as_ref().map(|dispute| format!("\nDisputed: {}", dispute.reason)));
    format!("{} ({}){place}: {}{dispute}", finding.id, name(&finding.status), objection.text)
}

pub(super) fn said(label: &str, words: &str) -> String {
    if words.trim().is_empty() { label.into() } else { format!("{label}: {words}") }
}
