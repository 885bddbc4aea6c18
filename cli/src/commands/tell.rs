use anyhow::bail;
use client::Access;
use serde_json::json;
use shared::{Command, Reply, Subject};

use crate::Context;

/// Send a message to the agents on a task or a goal
///
/// A running agent gets it without a restart, and every later one gets it too. It changes no files, check or approval.
/// `tandem show` says whether it was delivered, and what the agent said back.
#[derive(clap::Args)]
pub struct Args {
    /// A task such as TDM-7, or a goal such as G-3
    id: Subject,
    /// Your words, which the agents get verbatim
    #[arg(allow_hyphen_values = true)]
    text: String,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let (id, canvas) = (args.id, context.canvas(Access::Person).await?);
    let Reply::Told { message, prospect } = canvas.command(Command::Tell { id, text: args.text.into() }).await? else {
        bail!("The server did not take the message. Use the same release of Tandem as the host.");
    };
    let sent = json!({ "id": id, "message": message, "prospect": prospect });
    context.print(&sent, || format!("Sent to {id}. {}", local::terminal::one_line(&prospect)))?;
    super::no_worker::mention(context, &canvas).await;
    Ok(())
}
