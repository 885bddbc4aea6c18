use shared::{Command, FindingId};

use super::ruling::RulingArgs;
use crate::Context;

/// Rule on one finding of a review
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("verdict").required(true))]
pub struct Args {
    #[command(flatten)]
    ruling: RulingArgs,
    /// A finding such as F-2, as `show` lists it
    finding: FindingId,
    /// It must be corrected
    #[arg(long, group = "verdict")]
    uphold: bool,
    /// It stays, as a residual
    #[arg(long, group = "verdict")]
    waive: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    args.ruling.send(context, |ruling| Command::Settle { ruling, finding: args.finding, uphold: args.uphold }).await
}
