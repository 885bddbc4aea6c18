use client::Access;
use shared::Subject;

use crate::Context;
use crate::output::{goal, stall, task};

/// Show a task or a goal, with its history
#[derive(clap::Args)]
pub struct Args {
    /// A task such as TDM-7, or a goal such as G-3
    id: Subject,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let canvas = context.canvas(Access::Agent).await?;
    let (mut stalls, code) = (canvas.stalls().await.unwrap_or_default(), context.code.as_deref());
    match args.id {
        Subject::Task(id) => {
            let task = canvas.task(id).await?;
            let waits = stall::after(stall::of(&task, &stalls), code);
            context.print(&stall::explained(&task, &stalls), || format!("{}{waits}", task::details(&task)))
        }
        Subject::Goal(id) => {
            let goal = canvas.goal(id).await?;
            let tasks = if context.json { Vec::new() } else { canvas.tasks(None, Some(id)).await? };
            stalls.retain(|stall| stall.goal == id);
            let (mut json, waits) = (serde_json::to_value(&goal)?, stall::after(&stalls, code));
            if !stalls.is_empty() {
                json["stalls"] = serde_json::to_value(&stalls)?;
            }
            context.print(&json, || format!("{}{waits}\n\n{}", goal::details(&goal), task::table(&tasks, &stalls)))
        }
    }
}
