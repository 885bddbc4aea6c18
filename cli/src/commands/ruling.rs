//! What the commands that rule on one task or goal have in common.

use client::{Access, CanvasClient};
use local::words;
use shared::{Command, Ruling, Subject};

use crate::Context;
use crate::output::{goal, task};

#[derive(clap::Args)]
pub struct RulingArgs {
    /// A task such as TDM-7, or a goal such as G-3
    id: Subject,
    /// Why, for the record and for the agents
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Refuse unless this is still the `digest` of `show --json`
    #[arg(long, value_name = "DIGEST")]
    shown: Option<String>,
}

impl RulingArgs {
    pub async fn send(self, context: &Context, command: impl FnOnce(Ruling) -> Command) -> anyhow::Result<()> {
        let ruling = Ruling { id: self.id, reason: self.reason.unwrap_or_default().into(), shown: self.shown };
        rule(context, self.id, command(ruling)).await
    }
}

/// Sends a person's command, and prints where its subject then stands.
pub async fn rule(context: &Context, subject: impl Into<Subject>, command: Command) -> anyhow::Result<()> {
    let canvas = context.canvas(Access::Person).await?;
    let may_end_goal = matches!(command, Command::Close(_) | Command::Cancel(_));
    canvas.command(command).await?;
    if may_end_goal {
        crate::trying::sweep(context, &canvas).await;
    }
    print_standing(context, &canvas, subject.into()).await
}

pub async fn print_standing(context: &Context, canvas: &CanvasClient, subject: Subject) -> anyhow::Result<()> {
    let (view, line) = view_and_line(canvas, subject).await?;
    context.print(&view, || line)
}

/// A task's or a goal's view, and where it stands in one line.
pub async fn view_and_line(canvas: &CanvasClient, subject: Subject) -> anyhow::Result<(serde_json::Value, String)> {
    Ok(match subject {
        Subject::Task(id) => {
            let view = canvas.task(id).await?;
            (serde_json::to_value(&view)?, format!("{id}: {}", task::status(&view)))
        }
        Subject::Goal(id) => {
            let view = canvas.goal(id).await?;
            (serde_json::to_value(&view)?, format!("{id}: {} ({})", goal::situation(&view), words::counts(view.counts)))
        }
    })
}
