use shared::Command;

use super::ruling::RulingArgs;
use crate::Context;

/// Clear a task's flags
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    ruling: RulingArgs,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    args.ruling.send(context, Command::Dismiss).await
}
