use shared::{Command, GoalId};

use super::ruling::rule;
use crate::Context;

/// Let a paused goal go on
#[derive(clap::Args)]
pub struct Args {
    /// A goal such as G-3
    goal: GoalId,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    rule(context, args.goal, Command::Resume { id: args.goal }).await
}
