use shared::Command;

use super::ruling::RulingArgs;
use crate::Context;

/// End a goal without merging it
///
/// A goal with open work needs a reason.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    ruling: RulingArgs,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    args.ruling.send(context, Command::Close).await
}
