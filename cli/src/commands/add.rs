use anyhow::{Context as _, bail};
use shared::{Command, Plan, Reply, TaskDraft, TaskId};

use super::task_fields::TaskFields;
use crate::client::Canvas;
use crate::output::note;
use crate::{Access, Context};

/// Add a task of your own, already approved
#[derive(clap::Args)]
#[command(mut_arg("done_when", |done_when| done_when.required(true)))]
pub struct Args {
    /// What to do, in a line
    title: String,
    /// A goal such as G-3, or the title of a new one [default: a new goal named after the task]
    #[arg(long)]
    goal: Option<String>,
    #[command(flatten)]
    fields: TaskFields,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let edit = args.fields.edit(None);
    let draft = TaskDraft {
        title: args.title.as_str().into(),
        done_when: edit.done_when.unwrap_or_default(),
        key: None,
        body: edit.body.unwrap_or_default(),
        files: edit.files.unwrap_or_default(),
        depends_on: edit.depends_on.iter().flatten().map(TaskId::to_string).collect(),
        priority: edit.priority,
        difficulty: edit.difficulty,
        check: edit.check,
        assignee: edit.assignee,
        security: edit.security.unwrap_or_default(),
    };
    let plan = Plan { goal: args.goal.unwrap_or(args.title).into(), tasks: vec![draft], ..Plan::default() };
    let canvas = context.canvas(Access::Person).await?;
    print_added(context, &canvas, canvas.command(Command::Propose(plan)).await?).await
}

pub(super) async fn print_added(context: &Context, canvas: &Canvas, reply: Reply) -> anyhow::Result<()> {
    let Reply::Planned { goal, tasks, warnings } = reply else { bail!("The server answered {reply:?}, not a plan.") };
    let task = canvas.task(*tasks.first().context("The server added no task.")?).await?;
    warnings.iter().for_each(|warning| note(format!("warning: {warning}")));
    context.print(&task, || format!("Added {} to {goal}.", task.id))
}
