use shared::{Command, GoalId};

use super::ruling::rule;
use crate::Context;

/// Start no new missions for a goal
#[derive(clap::Args)]
pub struct Args {
    /// A goal such as G-3
    goal: GoalId,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    rule(context, args.goal, Command::Pause { id: args.goal }).await
}
