use shared::Command;

use super::ruling::RulingArgs;
use crate::Context;

/// Accept a result that waits for you
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    ruling: RulingArgs,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    args.ruling.send(context, Command::Accept).await
}
