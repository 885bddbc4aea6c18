use shared::Command;

use super::ruling::RulingArgs;
use crate::Context;

/// Resume a task or a goal that needs you
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    ruling: RulingArgs,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    args.ruling.send(context, Command::Retry).await
}
