use shared::api::fleet::WorkerView;
use shared::view::{Ask, GoalView, InboxItem};
use shared::{Cause, GoalState, LeaseId, Role, StackWait, Step};

use crate::components::words;
use crate::data;

/// Why a plan is not there yet, or may still change.
#[derive(Clone, PartialEq)]
pub struct PlannerStatus {
    pub headline: String,
    pub detail: String,
    /// The planner's running mission.
    pub mission: Option<LeaseId>,
}

impl PlannerStatus {
    pub(super) fn of(goal: &GoalView) -> Option<Self> {
        let says =
            |headline: &str, detail: &str| Self { headline: headline.into(), detail: detail.into(), mission: None };
        if goal.state != GoalState::Open {
            return Some(says(
                &format!("This goal is {}", words::name_of(&goal.state)),
                "Its plan can no longer change.",
            ));
        }
        if let Some(hold) = goal.hold.as_ref().filter(|hold| hold.step == Step::Plan) {
            let detail = "Its tasks appear here as soon as it proposes them.";
            return Some(Self { mission: hold.mission, ..says("The planner is at work", detail) });
        }
        let can_plan = |worker: &WorkerView| worker.is_ready() && worker.status.capacity.roles.contains(&Role::Planner);
        let (store, held_up) = (data::store(), "Planning goes on once you have dealt with that.");
        let lacks_model = |item: &InboxItem| matches!(item.ask, Ask::NoModel { .. } | Ask::NoPrice { .. });
        let is_asked = || store.inbox().iter().any(|item| item.goal == goal.id && lacks_model(item));
        Some(match goal.need.as_ref().map(|need| need.cause) {
            _ if !goal.planning => return None,
            Some(Cause::Question) => says("The planner has a question", held_up),
            Some(Cause::Failures | Cause::Expiries) => says("The planner has failed", held_up),
            None if goal.paused.is_some() => says("The goal is paused", "No planner starts until it goes on."),
            need if need.is_some() || is_asked() => says("Planning is held up", held_up),
            _ if let Some(wait @ (StackWait::Run(_) | StackWait::Built(_))) = goal.waits_for => {
                says(&format!("This goal {wait}"), "Its planner needs that code.")
            }
            _ if !store.fleet().iter().any(can_plan) => {
                says("No worker is ready to plan", "Planning begins once one is. Start one with: tandem worker")
            }
            _ => match &goal.planner_failure {
                Some(failure) => says("The planner has failed, and is tried again", failure),
                None => says("It waits for a planner", "A worker plans it as soon as one is free."),
            },
        })
    }
}
