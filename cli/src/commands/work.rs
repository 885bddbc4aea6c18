use shared::TaskId;

use super::ruling::print_standing;
use crate::worker::{OwnAgent, as_worker, step_in};
use crate::{Access, Context};

/// Claim a task and open its worktree in your own agent
///
/// The task is yours until you leave the agent. Then it goes on to its checks if it was completed, and otherwise back to
/// the queue with your work.
#[derive(clap::Args)]
pub struct Args {
    /// A task such as TDM-7
    id: TaskId,
    #[command(flatten)]
    agent: OwnAgent,
}

pub async fn run(Args { id, agent }: Args, context: &Context) -> anyhow::Result<()> {
    let canvas = context.canvas(Access::Agent).await?;
    step_in(context, as_worker(context, &canvas)?, id, agent).await?;
    print_standing(context, &canvas, id.into()).await
}
