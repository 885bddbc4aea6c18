use shared::Command;

use super::ruling::RulingArgs;
use crate::Context;

/// Cancel a task, or a goal and its open tasks
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    ruling: RulingArgs,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    args.ruling.send(context, Command::Cancel).await
}
