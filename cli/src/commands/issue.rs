use client::Access;
use shared::{Command, GoalId, Reply};

use super::ruling::view_and_line;
use crate::Context;

/// Rule on an edit, a comment or the closing of a goal's GitHub issue
///
/// `tandem inbox` shows each with its number. None reaches a mission until you let it in.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Pass an edit or a comment on to the goal's missions, or close the goal as its issue was
    LetIn(News),
    /// Go on without it
    Dismiss(News),
}

#[derive(clap::Args)]
struct News {
    /// A goal such as G-3
    id: GoalId,
    /// As the inbox gives it
    #[arg(required = true, value_name = "NUMBER")]
    numbers: Vec<u32>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let let_in = matches!(args.action, Action::LetIn(_));
    let (Action::LetIn(News { id, numbers }) | Action::Dismiss(News { id, numbers })) = args.action;
    let canvas = context.canvas(Access::Person).await?;
    let reply = canvas.command(Command::RuleOnIssue { id, news: numbers, let_in }).await?;
    let (view, line) = view_and_line(&canvas, id.into()).await?;
    context.print(&view, || match reply {
        Reply::Told { prospect, .. } => format!("Sent to {id}. {}", local::terminal::one_line(&prospect)),
        _ => line,
    })
}
