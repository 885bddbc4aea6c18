//! Starting a job, and changing a goal without writing over what somebody else changed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// One task in a person's words, approved and handed to the workers at once, on a goal of its own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JobOrder {
    pub text: Text,
    /// The task's own check, and so its proof.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub check: Option<Text>,
    /// By default the canvas's `review`.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub review: Option<ReviewLevel>,
    /// The branch to start from and deliver to. By default the canvas's.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub base: Option<String>,
    /// Has the server start the home's background worker, if no worker has an agent. Only the home's owner is obeyed.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub start_worker: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GoalAmendment {
    pub id: GoalId,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub title: Option<Text>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub brief: Option<Brief>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub policy: Option<Policy>,
    /// What the sender saw. Only the fields that differ from it are changed, and none is if one of them has been
    /// changed since. Without it, `brief` and `policy` replace the goal's whole.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub seen: Option<Box<GoalTerms>>,
}

/// All of a goal that a person edits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GoalTerms {
    pub title: Text,
    pub brief: Brief,
    pub policy: Policy,
}

impl GoalAmendment {
    /// The edit that turned `seen` into `wanted`.
    pub fn between(id: GoalId, seen: GoalTerms, wanted: GoalTerms) -> Self {
        Self {
            id,
            title: Some(wanted.title).filter(|title| *title != seen.title),
            brief: Some(wanted.brief).filter(|brief| *brief != seen.brief),
            policy: Some(wanted.policy).filter(|policy| *policy != seen.policy),
            seen: Some(Box::new(seen)),
        }
    }

    pub fn of_policy(goal: &view::GoalView, policy: Policy) -> Self {
        Self::between(goal.id, goal.terms(), GoalTerms { policy, ..goal.terms() })
    }

    pub fn is_empty(&self) -> bool {
        self.title.is_none() && self.brief.is_none() && self.policy.is_none()
    }

    /// What a goal's terms become.
    pub fn applied_to(&self, now: &GoalTerms) -> Result<GoalTerms, Refusal> {
        let (seen, mut terms) = (self.seen.as_deref().unwrap_or(now), now.clone());
        let mut edits = FieldEdits::default();
        if let Some(title) = &self.title {
            edits.carry("title", &seen.title, title, &mut terms.title);
        }
        if let Some(brief) = &self.brief {
            edits.carry_brief(&seen.brief, brief, &mut terms.brief);
        }
        if let Some(policy) = &self.policy {
            edits.carry_policy(&seen.policy, policy, &mut terms.policy);
        }
        if edits.clashes.is_empty() {
            return Ok(terms);
        }
        let (id, fields) = (self.id, edits.clashes.join(" and the "));
        let message = format!("Somebody changed the {fields} of {id} meanwhile, so nothing was saved. Read it again.");
        Err(Refusal::new(Code::TaskChanged, message))
    }
}

#[derive(Default)]
struct FieldEdits {
    /// The fields that both sides changed, each in its own way.
    clashes: Vec<String>,
}

impl FieldEdits {
    fn carry<T: PartialEq + Clone>(&mut self, name: &str, seen: &T, wanted: &T, now: &mut T) {
        if wanted == seen || wanted == now {
            return;
        }
        if now != seen {
            self.clashes.push(name.to_owned());
        }
        now.clone_from(wanted);
    }

    fn carry_brief(&mut self, seen: &Brief, wanted: &Brief, now: &mut Brief) {
        let Brief { intent, outcome, constraints } = now;
        self.carry("intent", &seen.intent, &wanted.intent, intent);
        self.carry("expected outcome", &seen.outcome, &wanted.outcome, outcome);
        self.carry("constraints", &seen.constraints, &wanted.constraints, constraints);
    }

    fn carry_policy(&mut self, seen: &Policy, wanted: &Policy, now: &mut Policy) {
        let Policy {
            gate,
            review,
            same_model,
            security,
            audit,
            orchestrate,
            accept,
            budget_cents,
            models,
            base,
            after,
            folder,
            specs,
        } = now;
        self.carry("gate", &seen.gate, &wanted.gate, gate);
        self.carry("review", &seen.review, &wanted.review, review);
        self.carry("same-model review", &seen.same_model, &wanted.same_model, same_model);
        self.carry("security review", &seen.security, &wanted.security, security);
        self.carry("audit", &seen.audit, &wanted.audit, audit);
        self.carry("orchestrator", &seen.orchestrate, &wanted.orchestrate, orchestrate);
        self.carry("acceptance", &seen.accept, &wanted.accept, accept);
        self.carry("budget", &seen.budget_cents, &wanted.budget_cents, budget_cents);
        self.carry("base branch", &seen.base, &wanted.base, base);
        self.carry("parent goal", &seen.after, &wanted.after, after);
        self.carry("working folder", &seen.folder, &wanted.folder, folder);
        self.carry("spec files", &seen.specs, &wanted.specs, specs);
        for role in Role::ALL {
            let (before, after) = (seen.models.get(&role).cloned(), wanted.models.get(&role).cloned());
            let mut model = models.remove(&role);
            self.carry(&format!("{role}'s model"), &before, &after, &mut model);
            models.extend(model.map(|model| (role, model)));
        }
    }
}
