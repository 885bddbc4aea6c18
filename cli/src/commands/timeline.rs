use client::Access;
use shared::GoalId;
use shared::view::Timeline;

use crate::Context;

/// Show where a goal's time went
///
/// The goal has a row, and so has each slot that worked on it: when a model or a check ran, and otherwise what the work
/// waited for.
#[derive(clap::Args)]
pub struct Args {
    /// A goal such as G-3
    goal: GoalId,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let canvas = context.canvas(Access::Agent).await?;
    let timeline: Timeline = canvas.get(&format!("/goals/{}/timeline", args.goal)).await?;
    context.print(&timeline, || crate::output::timeline::chart(&timeline))
}
