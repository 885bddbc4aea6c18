//! Goals, for a person.

use local::words::{counts, joined, name, optional, short_commit};
use shared::view::{GoalView, PlanAccount};
use shared::{Cost, Delivery, GoalState, StackWait};

use super::task::{finding, holder, said};
use super::{Sheet, Table};

pub fn table(goals: &[GoalView]) -> Table {
    let row = |goal: &GoalView| [goal.id.to_string(), situation(goal), goal.title.to_string(), counts(goal.counts)];
    Table::new(["ID", "STATE", "TITLE", "TASKS"]).rows(goals.iter().map(row))
}

/// Where the goal stands, in a word or three.
pub fn situation(goal: &GoalView) -> String {
    let open = match (&goal.delivery, goal.state) {
        (_, GoalState::Merged | GoalState::Closed | GoalState::Cancelled) => return name(&goal.state),
        _ if goal.need.is_some() || !goal.broken.is_empty() => "waiting for you",
        _ if goal.settled => "finished",
        _ if goal.paused.is_some() => "paused",
        (Some(Delivery::Published { .. }), _) => "published",
        (Some(_), _) => "merging",
        _ if let Some(wait @ (StackWait::Run(_) | StackWait::Built(_))) = goal.waits_for => return wait.to_string(),
        _ if goal.planning => "being planned",
        _ if goal.nothing_to_do => "nothing to do",
        _ if let Some(wait) = goal.waits_for.filter(|_| goal.finished_at.is_some()) => return wait.to_string(),
        _ if goal.mergeable => "ready to merge",
        _ if goal.running => "running",
        _ => "open",
    };
    open.into()
}

pub fn brief(goal: &GoalView) -> Sheet {
    Sheet::new(format!("{}  {}", goal.id, goal.title))
        .field("Intent", &goal.brief.intent)
        .field("Outcome", &goal.brief.outcome)
        .list("Constraints", &goal.brief.constraints)
}

/// Adds what a person should know of a plan besides its tasks.
pub fn with_plan(sheet: Sheet, plan: &PlanAccount, waits: bool) -> Sheet {
    sheet
        .field("In reply to", optional(plan.reply.as_ref()))
        .field("Revising", if plan.revising { "The planner has yet to answer that." } else { "" })
        .list("Changes", if waits { plan.change_lines() } else { Vec::new() })
        .list("Planner says", &plan.notes)
        .list("Assumes", plan.assumptions.iter().map(|assumption| format!("- {assumption}")))
}

pub fn details(goal: &GoalView) -> Sheet {
    let policy = &goal.policy;
    let hurdles = [
        (policy.review, if policy.same_model { "review (by the same model if need be)" } else { "review" }),
        (policy.security, "security review if risky"),
        (policy.accept, "your acceptance"),
        (policy.audit, "audit"),
        (policy.orchestrate, "assessment"),
    ];
    let branch = goal.branch.as_ref();
    let branch = branch.map(|it| format!("{} at {}, from {}", goal.id.branch(), short_commit(&it.head), it.base));
    let by_model = goal.cost_by_model.iter().map(|(model, cost)| format!("{cost} on {model}"));
    brief(goal)
        .field("State", situation(goal))
        .field("Tasks", counts(goal.counts))
        .field("Gate", name(&policy.gate))
        .field("Asks for", joined(hurdles.iter().filter(|(asked, _)| *asked && goal.running).map(|(_, name)| name)))
        .field("Models", joined(policy.models.iter().map(|(role, model)| format!("{role} {model}"))))
        .field("Budget", optional(policy.budget_cents.map(Cost::of_cents)))
        .list("Specs", &policy.specs)
        .field("Builds on", optional(policy.after))
        .field("Branch", optional(branch))
        .field("Issue", optional(goal.issue.as_ref()))
        .field("Pull request", optional(goal.pull_request.as_ref().map(|request| &request.url)))
        .field("Revision", optional(goal.revision.as_ref()))
        .field("Now", optional(goal.hold.as_ref().map(holder)))
        .field("Awaits", optional(goal.hurdle.as_ref().map(name)))
        .field("Needs you", optional(goal.need.as_ref().map(|need| said(&name(&need.cause), &need.detail))))
        .list("Options", goal.need.iter().flat_map(super::inbox::options))
        .list("Assumes", &goal.plan.assumptions)
        .field("Broken", joined(&goal.broken))
        .list("Cost", by_model.chain((goal.cost_by_model.len() > 1).then(|| format!("{} in all", goal.cost))))
        .list("Open findings", goal.findings.iter().map(finding))
}
