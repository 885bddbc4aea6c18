use client::Access;
use shared::{GoalId, StateName};

use crate::Context;
use crate::output::{goal, stall, task};

/// List the tasks, or the goals
#[derive(clap::Args)]
pub struct Args {
    /// Only proposed, rejected, approved, claimed, in_review, merging, done, needs_you or cancelled tasks
    #[arg(long)]
    state: Option<StateName>,
    /// Only this goal's tasks
    #[arg(long)]
    goal: Option<GoalId>,
    /// List the goals instead
    #[arg(long, conflicts_with_all = ["state", "goal"])]
    goals: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    const FIRST_STEP: &str = "Nothing is planned yet. Ask an agent to propose a plan, or run `tandem goal TEXT`.";
    let canvas = context.canvas(Access::Agent).await?;
    let mut stalls = canvas.stalls().await.unwrap_or_default();
    stalls.retain(|stall| args.goal.is_none_or(|goal| goal == stall.goal));
    let explain = || {
        let lines = stall::lines(&stalls, context.code.as_deref());
        if !context.json && !lines.is_empty() {
            local::terminal::note(lines);
        }
    };
    if args.goals {
        let goals = canvas.goals().await?;
        return context.print(&goals, || goal::table(&goals).or(FIRST_STEP)).map(|()| explain());
    }
    let tasks = canvas.tasks(args.state, args.goal).await?;
    let empty = if args.state.is_some() || args.goal.is_some() {
        "No task matches."
    } else if tasks.is_empty() && canvas.goals().await?.is_empty() {
        FIRST_STEP
    } else {
        "No goal has a task yet. `tandem list --goals` says where each stands."
    };
    let json: Vec<_> = tasks.iter().map(|task| stall::explained(task, &stalls)).collect();
    context.print(&json, || task::table(&tasks, &stalls).or(empty))?;
    explain();
    Ok(())
}
