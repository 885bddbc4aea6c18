use client::Access;
use shared::Command;

use super::no_worker;
use super::ruling::RulingArgs;
use crate::Context;

/// Return finished work to be fixed, or a plan to be revised
///
/// A task goes out again with your reason, under its first approval. For a goal, the planner revises the plan that
/// waits, or turns your words about the finished work into tasks. You approve the result.
#[derive(clap::Args)]
#[command(mut_arg("reason", |reason| reason.required(true)))]
pub struct Args {
    #[command(flatten)]
    ruling: RulingArgs,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    args.ruling.send(context, Command::SendBack).await?;
    no_worker::mention(context, &context.canvas(Access::Person).await?).await;
    Ok(())
}
