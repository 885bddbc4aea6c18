use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Hold;
use super::task::latest;
use crate::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GoalView {
    pub id: GoalId,
    pub title: Text,
    pub brief: Brief,
    pub policy: Policy,
    pub state: GoalState,
    pub counts: Counts,
    pub created_by: Arc<str>,
    pub created_at: Timestamp,
    /// When it ended, or its last task did.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub finished_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub running: bool,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub governed: bool,
    /// One task in a person's words, as `tandem do` makes it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub job: bool,
    /// A planner is to plan it, or is doing so.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub planning: bool,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub plan: super::PlanAccount,
    /// It has come to an end with nothing to merge, and waits to be closed or sent back.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub nothing_to_do: bool,
    /// How the last planner failed, until another starts.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub planner_failure: Option<Text>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub paused: Option<Pause>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub need: Option<Need>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub hold: Option<Hold>,
    /// The judgement that it waits for, once its tasks are done.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub hurdle: Option<Hurdle>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub branch: Option<Branch>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub waits_for: Option<StackWait>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub delivery: Option<Delivery>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub pull_request: Option<PullRequest>,
    /// The address of the GitHub issue that it was made of.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub issue: Option<String>,
    /// The remote has its branch as it is now, and has yet to merge it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub published: bool,
    /// Nothing is left to do or to merge, so it has no lane until a send-back or a new task.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub settled: bool,
    /// It has work to merge, and Merge would be accepted now.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub mergeable: bool,
    /// Why the merge that a person asked for has not happened.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub merge_obstacle: Option<Text>,
    /// The tasks whose broken proofs hold the merge up.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub broken: Vec<TaskId>,
    /// The open ones, on the goal itself.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub findings: Vec<Finding>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub notes: Vec<Note>,
    /// Its latest messages.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub told: Vec<Message>,
    /// Who will read a message that has reached nobody yet.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub prospect: Option<String>,
    /// What a model said of the finished goal, unless that has changed since.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub summary: Option<Note>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub cost: Cost,
    /// For approving all its proposed tasks.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub revision: Option<String>,
    /// For a ruling's `shown`.
    pub digest: String,
    /// What a person can do to it now.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub controls: Vec<Control>,
    /// This and the next two are in [`Canvas::goal_detail`] only.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub tasks: Vec<TaskId>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub cost_by_model: BTreeMap<String, Cost>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    // The board reads the thread instead, and its first load is smaller without the code that reads this.
    #[cfg_attr(target_arch = "wasm32", serde(skip))]
    pub history: Option<Box<Trail>>,
}

impl GoalView {
    pub fn terms(&self) -> GoalTerms {
        GoalTerms { title: self.title.clone(), brief: self.brief.clone(), policy: self.policy.clone() }
    }
}

impl Canvas {
    pub fn goal_view(&self, goal: &Goal) -> GoalView {
        let counts = self.counts_of(goal.id);
        let finished = counts.open() == 0 && counts.done > 0;
        GoalView {
            id: goal.id,
            title: goal.title.clone(),
            brief: goal.brief.clone(),
            policy: goal.policy.clone(),
            state: goal.state,
            counts,
            created_by: goal.created_by.name.clone(),
            created_at: goal.created_at,
            finished_at: goal.ended_at.or_else(|| finished.then(|| self.index.tally(goal.id).last_finish)),
            running: goal.running,
            governed: goal.governed,
            job: goal.job,
            planning: goal.is_open() && goal.plan_wanted.is_some(),
            plan: self.plan_account(goal),
            nothing_to_do: self.has_nothing_to_do(goal),
            planner_failure: goal
                .trail
                .missions
                .iter()
                .rfind(|mission| mission.step == Step::Plan)
                .filter(|mission| matches!(mission.ending, Ending::Failed | Ending::Expired))
                .filter(|_| goal.plan_wanted.is_some() && goal.trail.lease.is_none())
                .map(|mission| mission.reason.excerpt(500)),
            paused: goal.paused,
            need: goal.need.clone(),
            hold: self.lease_on(goal.id).map(|lease| Hold::from(&**lease)),
            hurdle: self.hurdle_of_goal(goal).filter(|_| finished && goal.running && goal.is_open()),
            branch: goal.branch.clone(),
            waits_for: self.stack_wait(goal),
            delivery: goal.delivery.clone(),
            pull_request: goal.pull_request.clone(),
            issue: goal.issue.as_ref().map(|issue| issue.url.clone()),
            published: matches!(goal.delivery, Some(Delivery::Published { .. })) && !goal.is_undelivered(),
            settled: self.is_settled(goal),
            mergeable: finished && self.is_mergeable(goal),
            merge_obstacle: self.merge_obstacle(goal),
            broken: self.broken_proofs(goal.id).filter(|_| goal.is_open()).collect(),
            findings: goal.trail.open_findings().cloned().collect(),
            notes: latest(&goal.trail.notes).to_vec(),
            told: super::prospect::told(&goal.trail),
            prospect: self.prospect_if_undelivered(goal.id.into()),
            summary: goal.summing_up().map(|review| Note {
                kind: NoteKind::Summary,
                at: review.at,
                by: review.by.clone(),
                text: review.summary.clone(),
            }),
            cost: self.cost_of_goal(goal),
            revision: (counts.proposed > 0).then(|| self.plan_revision(goal)),
            digest: goal.digest(),
            controls: self.controls_of_goal(goal),
            tasks: Vec::new(),
            cost_by_model: BTreeMap::new(),
            history: None,
        }
    }

    fn merge_obstacle(&self, goal: &Goal) -> Option<Text> {
        let asked = goal.trail.decisions.iter().rfind(|decision| decision.kind == DecisionKind::Merge)?;
        let last = goal.trail.missions.last().filter(|last| last.step == Step::Deliver && last.until >= asked.at);
        match &goal.need {
            _ if !goal.is_open() => None,
            Some(need) => (need.cause == Cause::Refused || last.is_some()).then(|| need.detail.clone()),
            None if goal.delivery.is_some() || self.may_merge(goal).is_ok() => None,
            None => last.map(|last| last.reason.clone()).filter(|reason| !reason.is_blank()),
        }
    }

    pub fn goal_detail(&self, goal: &Goal) -> GoalView {
        GoalView {
            tasks: self.index.of_goal(goal.id).collect(),
            cost_by_model: self.cost_by_model(goal),
            history: Some(Box::new(Trail { lease: None, ..goal.trail.clone() })),
            ..self.goal_view(goal)
        }
    }

    pub(super) fn cost_by_model(&self, goal: &Goal) -> BTreeMap<String, Cost> {
        let mut costs = BTreeMap::<String, Cost>::new();
        let missions = self.trails_of(goal).flat_map(|(_, trail)| &trail.missions);
        let ended = missions.map(|mission| (mission.model.as_ref(), mission.cost));
        let running =
            self.spending(goal).map(|lease| (lease.observed_model.as_ref().or(lease.grant.model.as_ref()), lease.cost));
        for (model, cost) in ended.chain(running).filter(|(_, cost)| !is_default(cost)) {
            *costs.entry(model.map_or("unknown", String::as_str).to_owned()).or_default() += cost;
        }
        costs
    }
}
