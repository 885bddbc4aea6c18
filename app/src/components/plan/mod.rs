//! A plan at the gate. Everything that an approval covers is on screen, and it binds to the revisions shown.

mod account;
mod buttons;
mod forecast;
mod row;
mod status;

use std::sync::Arc;

pub use account::{AboutThePlan, ReplyButton};
pub use buttons::PlanButtons;
pub use forecast::PlanForecast;
use leptos::prelude::*;
pub use row::PlanRows;
use shared::view::{Forecast, TaskView, provable};
use shared::{GoalId, StateName, TaskId};
pub use status::PlannerStatus;

use super::graph::forecast_of;
use crate::components::task::proposal::has_unsent_reason;
use crate::data;
use crate::ui::*;

/// One goal's plan while a person looks at it.
#[derive(Clone, Copy)]
pub struct PlanReview {
    pub goal: GoalId,
    /// A decided task keeps its place, so that nothing moves under the pointer and it can be undone.
    pub rows: Memo<Vec<TaskId>>,
    /// What is going on, if the plan waits for something other than a decision.
    pub planner: Memo<Option<PlannerStatus>>,
    undecided: Memo<Vec<Arc<TaskView>>>,
    arrivals: Arrivals,
    /// All that is still to run, approved or not.
    open: Memo<Vec<Arc<TaskView>>>,
    forecast: Memo<Forecast>,
}

impl PlanReview {
    /// A plan `has_arrived` if it came to a screen that was already open, so that none of it has been read.
    pub fn of(goal: GoalId, has_arrived: bool) -> Self {
        let store = data::store();
        let tasks = move || store.tasks_of(goal).into_iter().filter_map(move |id| store.task(id));
        let rows = Memo::new(move |shown: Option<&Vec<TaskId>>| {
            let proposed_at = tasks().filter(|task| task.state == StateName::Proposed).map(|task| task.since).min();
            let belongs = |task: &Arc<TaskView>| match task.state {
                StateName::Proposed => true,
                StateName::Rejected if shown.is_none() && has_unsent_reason(task.id) => true,
                StateName::Approved | StateName::Rejected if shown.is_none() => Some(task.since) >= proposed_at,
                _ => shown.is_some_and(|shown| shown.binary_search(&task.id).is_ok()),
            };
            tasks().filter(belongs).map(|task| task.id).collect()
        });
        let undecided =
            Memo::new(move |_| tasks().filter(|task| task.state == StateName::Proposed).collect::<Vec<_>>());
        let is_shown = RwSignal::new(!has_arrived);
        let arrivals = Arrivals::among(move || {
            let shown = if is_shown.get() { undecided.get() } else { Vec::new() };
            let assumed = store.goal(goal).filter(|_| is_shown.get()).map(|goal| goal.plan.assumptions.clone());
            let tasks = shown.iter().map(|task| format!("{} {}", task.id, task.revision));
            tasks.chain(assumed.iter().flatten().map(ToString::to_string)).collect()
        });
        Effect::new(move || is_shown.set(true));
        let open = Memo::new(move |_| tasks().filter(|task| task.state.is_open()).collect::<Vec<_>>());
        let forecast = Memo::new(move |_| forecast_of(&open.read()));
        let planner = Memo::new(move |_| PlannerStatus::of(&*store.goal(goal)?));
        Self { goal, rows, planner, undecided, arrivals, open, forecast }
    }

    /// A person has replied, and the planner has yet to answer.
    fn is_being_revised(self) -> bool {
        let store = data::store();
        let is_reply = |it: &Arc<data::Decision>| it.kind() == "send_back" && it.concerns().contains(&self.goal.into());
        store.goal(self.goal).is_some_and(|goal| goal.plan.revising) || store.queued().iter().any(is_reply)
    }

    pub fn summary(self) -> String {
        let undecided = self.undecided.read();
        let Some(first) = undecided.first().filter(|_| self.planner.read().is_none() || !self.is_being_revised())
        else {
            return self
                .planner
                .get()
                .map_or_else(|| "Nothing left to decide.".into(), |status| format!("{}.", status.headline));
        };
        let (count, ago) = (plural(undecided.len(), "task"), time::ago(first.since.0));
        let others =
            if undecided.iter().all(|task| task.proposed_by == first.proposed_by) { "" } else { " and others" };
        let has_checks = undecided.iter().any(|task| task.spec.check.is_some());
        let provable = match has_checks && data::store().canvas().is_some_and(|canvas| canvas.project().is_none()) {
            true => "No check can run, because this canvas has no git repository.".to_owned(),
            false => provable(undecided.iter().map(|task| &task.spec)),
        };
        format!("{count} to decide, proposed by {}{others} {ago}. {provable}", first.proposed_by)
    }

    /// The forecast in a sentence.
    pub fn pace(self) -> String {
        let forecast = self.forecast.read();
        let chain = plural(forecast.longest_chain.len(), "task");
        match forecast.width {
            0 => String::new(),
            1 => format!("It keeps one agent busy. The longest chain is {chain}."),
            width => format!("It keeps up to {width} agents busy. The longest chain is {chain}."),
        }
    }
}
