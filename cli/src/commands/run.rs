use client::Access;
use shared::{Command, GoalAmendment, GoalId};

use super::policy_flags::PolicyFlags;
use super::ruling::print_standing;
use super::{no_reviewer, no_worker};
use crate::Context;

/// Hand a planned goal to the workers
///
/// They build its approved tasks on the goal's own branch. Your checkout changes only when you merge.
#[derive(clap::Args)]
pub struct Args {
    /// A goal such as G-3
    goal: GoalId,
    #[command(flatten)]
    policy: PolicyFlags,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let (canvas, id) = (context.canvas(Access::Person).await?, args.goal);
    let goal = canvas.goal(id).await?;
    let setting = canvas.view().await?.settings.review;
    let policy = args.policy.applied_to(goal.policy.clone().or_reviewed_at(setting.filter(|_| !goal.running)));
    let policy = no_reviewer::settle(context, &canvas, policy, args.policy.review.or(setting)).await?;
    if policy != goal.policy {
        canvas.command(Command::AmendGoal(GoalAmendment::of_policy(&goal, policy.clone()))).await?;
    }
    canvas.command(Command::Run { id, review: Some(policy.review) }).await?;
    print_standing(context, &canvas, id.into()).await?;
    no_worker::mention_with_models(context, &canvas, &policy).await;
    Ok(())
}
