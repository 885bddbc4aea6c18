use shared::Command;

use super::ruling::RulingArgs;
use crate::Context;

/// Return finished work to be fixed
///
/// The task goes out again with your reason, under its first approval.
#[derive(clap::Args)]
#[command(mut_arg("reason", |reason| reason.required(true)))]
pub struct Args {
    #[command(flatten)]
    ruling: RulingArgs,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    args.ruling.send(context, Command::SendBack).await
}
