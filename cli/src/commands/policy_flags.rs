//! The flags that `goal`, `run` and `schedule add` share.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use local::words::variant;
use shared::{Gate, GoalId, Policy, ReviewLevel, Role};

#[derive(clap::Args)]
#[command(next_help_heading = "Policy")]
pub struct PolicyFlags {
    /// Who approves its tasks: human, reviewer or policy
    #[arg(long, value_parser = variant::<Gate>)]
    gate: Option<Gate>,
    /// Who passes the work [default: the `review` setting, or else one, and for a goal that a model plans the orchestrator too]
    #[arg(long, value_name = "LEVEL", value_parser = review_level())]
    pub review: Option<ReviewLevel>,
    /// Each result waits for your acceptance
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    accept: Option<bool>,
    /// Stop its missions once it has cost this much; 0 removes the budget
    #[arg(long, value_name = "DOLLARS", value_parser = cents)]
    budget: Option<u64>,
    /// The model for a role; with no model, a worker chooses
    #[arg(long, value_name = "ROLE=MODEL", value_parser = binding)]
    model: Vec<(Role, String)>,
    /// The branch to start from and deliver to. A goal that has started moves there
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// Build on this goal's branch once its tasks are done, follow it, and merge after it
    #[arg(long, value_name = "GOAL", conflicts_with = "base")]
    after: Option<GoalId>,
    /// The folder of the repository that missions start in
    #[arg(long, value_name = "PATH")]
    folder: Option<String>,
    /// A file that specifies the goal. A change to it flags the open tasks
    #[arg(long, value_name = "PATH")]
    spec: Vec<String>,
}

pub fn review_level() -> impl TypedValueParser<Value = ReviewLevel> {
    let levels = [
        ("none", "No role but the producer"),
        ("same-model", "As `one`; with no other model, the same one in a fresh context, which is never `reviewed`"),
        ("one", "Another model reviews each task, and risky changes get a security review"),
        ("full", "An auditor and the orchestrator also judge the goal as a whole"),
    ];
    PossibleValuesParser::new(levels.map(|(name, help)| PossibleValue::new(name).help(help)))
        .try_map(|name| name.parse())
}

impl PolicyFlags {
    pub fn applied_to(&self, mut policy: Policy) -> Policy {
        if let Some(level) = self.review {
            policy = policy.reviewed_at(level);
        }
        policy.models.extend(self.model.iter().cloned());
        policy.models.retain(|_, model| !model.is_empty());
        Policy {
            gate: self.gate.unwrap_or(policy.gate),
            accept: self.accept.unwrap_or(policy.accept),
            budget_cents: self.budget.or(policy.budget_cents).filter(|&cents| cents > 0),
            base: self.base.clone().or(policy.base).filter(|_| self.after.is_none()),
            after: self.after.or(policy.after).filter(|_| self.base.is_none()),
            folder: self.folder.clone().or(policy.folder),
            specs: if self.spec.is_empty() { policy.specs } else { self.spec.clone() },
            ..policy
        }
    }
}

fn cents(text: &str) -> Result<u64, &'static str> {
    let dollars = text.trim_start_matches('$').parse::<f64>().ok().filter(|dollars| (0.0..1e12).contains(dollars));
    // Less than a cent must not round to zero, which means no budget.
    let cents = dollars.map(|dollars| ((dollars * 100.0).round() as u64).max(u64::from(dollars > 0.0)));
    cents.ok_or("give an amount such as 5 or 2.50")
}

fn binding(text: &str) -> Result<(Role, String), String> {
    let (role, model) = text.split_once('=').ok_or("write it like reviewer=gpt-5")?;
    Ok((role.parse::<Role>().map_err(|refusal| refusal.message)?, model.trim().into()))
}
