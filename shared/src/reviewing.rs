//! How much review a goal asks for, and whether the workers can give it.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::fleet::{AccountState, WorkerStatus};
use crate::*;

/// What `--review` and the `review` setting name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ReviewLevel {
    None,
    SameModel,
    One,
    Full,
}

impl FromStr for ReviewLevel {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let is_named = |level: &Self| level.to_string() == text.trim().to_lowercase().replace('_', "-");
        let level = [Self::None, Self::SameModel, Self::One, Self::Full].into_iter().find(is_named);
        level.ok_or_else(|| Refusal::invalid("Give none, same-model, one or full."))
    }
}

impl fmt::Display for ReviewLevel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::None => "none",
            Self::SameModel => "same-model",
            Self::One => "one",
            Self::Full => "full",
        })
    }
}

impl Policy {
    /// Where a model makes the plan, the orchestrator also judges whether the result meets the brief. Any other goal
    /// takes the `review` setting when it goes to the workers.
    pub fn of_new_goal(settings: &Settings, planned: bool) -> Self {
        let policy = Self { gate: settings.gate, orchestrate: planned, ..Self::default() };
        if planned { policy.or_reviewed_at(settings.review) } else { policy }
    }

    /// A job has no plan for an orchestrator to judge.
    pub fn of_job(settings: &Settings, review: Option<ReviewLevel>) -> Self {
        let level = review.or(settings.review).unwrap_or(ReviewLevel::One);
        Self { orchestrate: false, ..Self::of_new_goal(settings, false).reviewed_at(level) }
    }

    pub fn reviewed_at(self, level: ReviewLevel) -> Self {
        let (review, full) = (level != ReviewLevel::None, level == ReviewLevel::Full);
        let same_model = level == ReviewLevel::SameModel;
        Self { review, security: review, same_model, audit: full, orchestrate: full, ..self }
    }

    /// Under the `review` setting, unless a person has chosen other reviews than the usual ones.
    pub fn or_reviewed_at(self, setting: Option<ReviewLevel>) -> Self {
        match setting.filter(|_| self.review && self.security && !self.same_model && !self.audit) {
            None | Some(ReviewLevel::One) => self,
            Some(ReviewLevel::SameModel) => Self { same_model: true, ..self },
            Some(level) => self.reviewed_at(level),
        }
    }
}

/// Why no worker could review what the workers would produce.
#[derive(Debug, Clone, PartialEq)]
pub enum ReviewGap {
    OneModel(String),
    UnknownModel,
    NoRole,
}

impl ReviewGap {
    /// Nothing is said of workers that cannot produce, or that rest and so show no roles.
    pub fn of(policy: &Policy, fleet: &[&WorkerStatus]) -> Option<Self> {
        let taking = |role| fleet.iter().filter(move |worker| worker.capacity.roles.contains(&role));
        let is_resting = |worker: &&WorkerStatus| worker.capacity.roles.is_empty() && worker.resets_at().is_some();
        let first_choice = |worker: &&WorkerStatus| {
            let best = worker.capacity.models.iter().min_by_key(|offer| offer.rank(Difficulty::Normal));
            policy.models.get(&Role::Producer).or(best.map(|offer| &offer.model)).cloned()
        };
        let producers: Vec<Option<String>> = taking(Role::Producer).map(first_choice).collect();
        if !policy.review || producers.is_empty() || fleet.iter().any(is_resting) {
            return None;
        }
        if taking(Role::Reviewer).next().is_none() {
            return Some(Self::NoRole);
        }
        let accounts = taking(Role::Reviewer).flat_map(|worker| &worker.accounts);
        let usable = accounts.filter(|account| !matches!(account.state, AccountState::Stopped { .. }));
        let reviewers: Vec<&String> = usable.flat_map(|account| &account.models).collect();
        let has_reviewer = |producer: &String| reviewers.iter().any(|reviewer| !model::same(producer, reviewer));
        if policy.same_model || producers.iter().flatten().any(has_reviewer) {
            return None;
        }
        Some(producers.into_iter().flatten().next().map_or(Self::UnknownModel, Self::OneModel))
    }

    /// Whether a review by the same model would close it.
    pub fn allows_same_model(&self) -> bool {
        *self != Self::NoRole
    }
}

impl fmt::Display for ReviewGap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Nobody can review the work: ")?;
        match self {
            Self::OneModel(model) => write!(f, "{model} is the only model, and no model passes its own work."),
            Self::UnknownModel => f.write_str("the agent's model is unknown, so none can be shown to be another."),
            Self::NoRole => f.write_str("no connected worker takes the reviewer role."),
        }
    }
}
