use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Standing, SubjectDecision};
use crate::*;

/// What a goal came to, assembled from the record by code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Closeout {
    pub goal: GoalId,
    pub title: Text,
    pub brief: Brief,
    pub state: GoalState,
    /// One sentence of counts.
    pub outcome: String,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub branch: Option<Branch>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub delivery: Option<Delivery>,
    /// A model's own words, which are no evidence.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub model_summary: Option<Judgement>,
    pub conditions: Vec<Condition>,
    /// Checks and the merge of the goal as a whole.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub receipts: Vec<Receipt>,
    /// Files that land though no task planned them, and changes that do not.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub surprises: Vec<super::TaskSurprises>,
    /// The missions that ran with no sandbox.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub unconfined: Vec<SubjectStep>,
    pub decisions: Vec<SubjectDecision>,
    pub findings: Vec<SubjectFinding>,
    pub residuals: Vec<SubjectResidual>,
    pub cost: Cost,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub cost_by_model: BTreeMap<String, Cost>,
}

/// A task's done condition and what stands behind it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Condition {
    pub task: TaskId,
    pub title: Text,
    pub done_when: Text,
    pub state: StateName,
    pub standing: Standing,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub proof: Option<Proof>,
    /// The producer's claim.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub result: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub commit: Option<String>,
    /// Passing checks, and the commit's look-up, for the final work.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub receipts: Vec<Receipt>,
    /// The passes that the final work was given.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub reviews: Vec<Judgement>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SubjectFinding {
    pub subject: Subject,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SubjectResidual {
    pub subject: Subject,
    #[serde(flatten)]
    pub residual: Residual,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SubjectStep {
    pub subject: Subject,
    pub step: Step,
}

impl Condition {
    pub fn of(task: &Task) -> Self {
        let (claim, proof) = (task.claim.as_deref().cloned().unwrap_or_default(), task.proof());
        let is_of_claim = |receipt: &&Receipt| matches!(&receipt.fact, Fact::Commit(facts) if claim.commit.as_ref() == Some(&facts.commit));
        // A proof's own receipts say more than its pass as a check does.
        let told = proof.as_ref().filter(|proof| proof.receipts.len() > 1).map(|proof| &proof.command);
        let checks = task.passing_checks().filter(|receipt| receipt.fact.run().map(|run| &run.command) != told);
        let receipts = task.trail.receipts.iter().filter(is_of_claim).chain(checks).map(Receipt::brief).collect();
        let Spec { title, done_when, .. } = task.spec.clone();
        Self {
            task: task.id,
            title,
            done_when,
            state: task.state.name(),
            result: task.result(),
            standing: task.standing(),
            proof,
            commit: claim.commit,
            receipts,
            reviews: task.passes().cloned().collect(),
        }
    }
}

impl Canvas {
    pub fn closeout(&self, goal: &Goal) -> Closeout {
        let conditions: Vec<Condition> = self.tasks_of(goal.id).map(|task| Condition::of(task)).collect();
        let (mut decisions, mut findings, mut residuals) = (Vec::new(), Vec::new(), Vec::new());
        let mut unconfined = Vec::new();
        for (subject, trail) in self.trails_of(goal) {
            let bare = trail.missions.iter().filter(|mission| mission.sandbox == Some(Confinement::None));
            unconfined.extend(bare.map(|mission| SubjectStep { subject, step: mission.step }));
            decisions.extend(
                trail.decisions.iter().map(|decision| SubjectDecision { id: subject, decision: decision.clone() }),
            );
            findings.extend(trail.findings.iter().map(|finding| SubjectFinding { subject, finding: finding.clone() }));
            residuals
                .extend(trail.residuals.iter().map(|residual| SubjectResidual { subject, residual: residual.clone() }));
        }
        decisions.sort_by_key(|decided| decided.decision.at);
        let with = |standing| conditions.iter().filter(|condition| condition.standing == standing).count();
        // A trial ran without any of the work, so it says nothing of that.
        let is_of_base = |receipt: &Receipt| {
            let past = goal.trail.missions.iter().map(|mission| (mission.lease, mission.step));
            let mut missions = past.chain(self.lease_on(goal.id).map(|it| (it.grant.id, it.grant.step)));
            missions.any(|(lease, step)| step == Step::Trial && receipt.lease == Some(lease))
        };
        let counts = self.counts_of(goal.id);
        let mut outcome = format!(
            "{}. Tasks done: {} of {} ({}). Open findings: {}. Residuals: {}.",
            match goal.state {
                GoalState::Open if self.is_settled(goal) => "Finished, with nothing left to merge",
                GoalState::Open => "Not merged yet",
                GoalState::Merged => "Merged",
                GoalState::Closed => "Closed without a merge",
                GoalState::Cancelled => "Cancelled",
            },
            counts.done,
            counts.planned(),
            Standing::tally(with),
            findings.iter().filter(|found| found.finding.status.is_open()).count(),
            residuals.len(),
        );
        let surprises = self.surprises_of(goal.id);
        let unchanged = surprises.iter().filter(|it| it.surprises.unchanged.is_some()).count();
        if unchanged > 0 {
            outcome += &format!(" Tasks done with no change: {unchanged}.");
        }
        if !unconfined.is_empty() {
            outcome += &format!(" Missions with no sandbox: {}.", unconfined.len());
        }
        Closeout {
            goal: goal.id,
            title: goal.title.clone(),
            brief: goal.brief.clone(),
            surprises,
            state: goal.state,
            outcome,
            branch: goal.branch.clone(),
            delivery: goal.delivery.clone(),
            model_summary: goal.summing_up().cloned(),
            conditions,
            receipts: goal.trail.receipts.iter().filter(|it| !is_of_base(it)).map(Receipt::brief).collect(),
            unconfined,
            decisions,
            findings,
            residuals,
            cost: self.cost_of_goal(goal),
            cost_by_model: self.cost_by_model(goal),
        }
    }
}
