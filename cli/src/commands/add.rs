use anyhow::{Context as _, bail};
use client::{Access, CanvasClient};
use local::terminal::note;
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
    let may_name_one = args.goal.is_some() || args.title.parse::<GoalId>().is_ok();
    let mut open = if may_name_one { canvas.goals().await? } else { Vec::new() };
    open.retain(|goal| goal.state == GoalState::Open);
    let is_id = |text: &str| GoalId::unless_title(text, |id| open.iter().any(|goal| goal.id == id)).is_some();
    let goal = match args.goal {
        Some(id) if is_id(&id) => id,
        Some(title) => {
            let known = open.iter().rfind(|goal| goal.title.eq_ignore_ascii_case(title.trim()));
            known.map_or(title, |goal| goal.id.to_string())
        }
        // A task that is called "G7" or "7" is not meant for that goal.
        None if is_id(&args.title) => format!("“{}”", args.title),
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
