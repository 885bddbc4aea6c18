use shared::Command;

use super::ruling::RulingArgs;
use crate::Context;

/// Take a merged task off its goal's branch
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    ruling: RulingArgs,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    args.ruling.send(context, Command::Revert).await
}
