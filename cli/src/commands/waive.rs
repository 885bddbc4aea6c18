use shared::Command;

use super::ruling::RulingArgs;
use crate::Context;

/// Excuse a failing check, a missing review, open findings or a broken proof
///
/// A goal stands for each of its tasks that waits for a waiver or a review. If reviews are all that they lack, its
/// later tasks go without too. The waiver and its reason appear in the closeout.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    ruling: RulingArgs,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    args.ruling.send(context, Command::Waive).await
}
