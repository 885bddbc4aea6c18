//! The parts of a mission's input that belong to its goal and its canvas.

use local::words::joined;
use shared::api::missions::Assignment;
use shared::view::{MissionView, Precedent, TaskView};
use shared::{StateName, Step};

use super::page::{Page, opening};

const BRIEFING_BYTES_MAX: usize = 16_000;

pub(super) fn brief(page: &mut Page, view: &MissionView) {
    let mission = match view.step {
        Step::Plan if view.plan_account.revising => revision(view),
        Step::JudgePlan => "Judge the proposed plan.",
        Step::Frame => "Put this task's dispute to the person.",
        Step::Assess => "Judge whether this finished goal is adequate to its brief.",
        _ => "",
    };
    page.heading("Your mission").paragraph(mission);
    page.heading(format!("The brief of {}", view.goal)).field("Goal", &view.goal_title);
    if view.brief.intent != view.goal_title {
        page.field("Intent", &view.brief.intent);
    }
    page.field("Expected outcome", &view.brief.outcome).list("Constraints:", &view.brief.constraints);
    page.list("It is specified in these files:", &view.policy.specs);
    if let Some(folder) = &view.policy.folder {
        page.paragraph(&format!("The work is in `{folder}`. Paths in tasks and tools are from the repository's root."));
    }
}

/// What to do with a person's reply, which stands with all else that they said.
fn revision(view: &MissionView) -> &'static str {
    if view.plan.iter().any(|task| task.state == StateName::Proposed) {
        "A person read the plan below and replied to it. Revise it to meet their latest words: amend, withdraw and add \
         tasks, and change nothing that they did not ask about."
    } else {
        "A person sent this goal back. Its finished work, if any, is in the folder. Turn their latest words into tasks, \
         with each comment on a line of the diff. Put what they said in the `body` of the task that answers it."
    }
}

pub(super) fn knowledge(page: &mut Page, assignment: &Assignment) {
    let view = &assignment.view;
    page.heading("The briefing")
        .quote("", &opening(&assignment.briefing, BRIEFING_BYTES_MAX, "`doc_read` has it all."));
    let rules = view.rules.iter().map(|rule| match joined(rule.paths.iter().map(|path| path.as_str())) {
        paths if paths.is_empty() => rule.text.to_string(),
        paths => format!("In {paths}: {}", rule.text),
    });
    page.heading("Rules").list("A person made these rules, and they bind you:", rules);
    let memory = view.memory.iter().map(|memory| format!("{}: {}", memory.key, memory.text));
    page.heading("Memory").quote("Other agents left these notes:", &memory.collect::<Vec<_>>().join("\n"));
}

pub(super) fn plan(page: &mut Page, view: &MissionView) {
    if view.step == Step::Plan {
        page.heading("The project's check")
            .quote("Every task must pass it:", view.settings.check.as_deref().unwrap_or_default());
    }
    page.heading("The plan so far").list("Done:", view.done.iter().map(|task| format!("{} {}", task.id, task.title)));
    view.plan.iter().for_each(|task| planned(page, task));
    let assumptions: Vec<String> = view.plan_account.assumptions.iter().map(|it| format!("- {it}")).collect();
    page.quote("The plan assumes:", &assumptions.join("\n"));
    page.heading("Similar tasks in the past").list("", view.precedents.iter().map(precedent));
}

fn planned(page: &mut Page, task: &TaskView) {
    page.paragraph(&format!("## {} ({}): {}", task.id, task.state, task.spec.title));
    super::task::specification(page, task);
    page.field("Depends on", &joined(&task.spec.depends_on));
    super::task::verdict(page, task);
}

fn precedent(task: &Precedent) -> String {
    let Precedent { id, title, difficulty, state, attempts, cost, setbacks } = task;
    let setbacks = if setbacks.is_empty() { String::new() } else { format!(" What went wrong: {}", joined(setbacks)) };
    format!("{id} {title}: {difficulty:?}, {state}, {attempts} attempts, cost {cost}.{setbacks}")
}
