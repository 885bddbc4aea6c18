use shared::Command;

use super::ruling::RulingArgs;
use crate::Context;

/// End a task's lease and free its files
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    ruling: RulingArgs,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    args.ruling.send(context, Command::Unlock).await
}
