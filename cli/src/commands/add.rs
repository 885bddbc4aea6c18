use anyhow::{Context as _, bail};
use client::{Access, CanvasClient};
use local::terminal::note;
use shared::view::GoalView;
use shared::{Command, GoalId, GoalState, Plan, Reply, TaskDraft};

use super::task_fields::TaskFields;
use crate::Context;
use crate::output::stall;

/// Add a task of your own, already approved
#[derive(clap::Args)]
#[command(mut_arg("done_when", |done_when| done_when.required(true)))]
pub struct Args {
    /// What to do, in a line
    title: String,
    /// A goal such as G-3, or the title of an open or a new one [default: a new goal named after the task]
    #[arg(long)]
    goal: Option<String>,
    #[command(flatten)]
    fields: TaskFields,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let draft = TaskDraft::from(args.fields.edit(Some(args.title.clone())));
    let canvas = context.canvas(Access::Person).await?;
    let goal = match args.goal {
        Some(named) if GoalId::unless_title(&named).is_none() => {
            let is_meant =
                |goal: &GoalView| goal.state == GoalState::Open && goal.title.eq_ignore_ascii_case(named.trim());
            canvas.goals().await?.into_iter().rfind(is_meant).map_or(named, |goal| goal.id.to_string())
        }
        Some(id) => id,
        // A task that is called "G7" is not meant for that goal.
        None if GoalId::unless_title(&args.title).is_some() => format!("“{}”", args.title),
        None => args.title,
    };
    let plan = Plan { goal: goal.into(), tasks: vec![draft], ..Plan::default() };
    print_added(context, &canvas, canvas.command(Command::Propose(plan)).await?).await
}

pub(super) async fn print_added(context: &Context, canvas: &CanvasClient, reply: Reply) -> anyhow::Result<()> {
    let Reply::Planned { goal, tasks, warnings } = reply else { bail!("The server answered {reply:?}, not a plan.") };
    let task = canvas.task(*tasks.first().context("The server added no task.")?).await?;
    // The rules word their warnings for an agent.
    warnings.iter().for_each(|warning| note(format!("warning: {}", warning.replace("task_amend", "`tandem amend`"))));
    let stalls = canvas.stalls().await.unwrap_or_default();
    context.print(&stall::explained(&task, &stalls), || {
        let own = stall::of(&task, &stalls);
        let waits =
            task.waiting_on.first().filter(|_| own.is_none()).map(|waiting| format!(" It is not ready: {waiting}."));
        let why = own.map(|stall| format!("\n{}", stall::lines([stall], context.code.as_deref())));
        format!("Added {} to {goal}.{}", task.id, why.or(waits).unwrap_or_default())
    })
}
