use std::ffi::OsString;

use client::Access;
use serde_json::json;
use shared::Subject;

use crate::{Context, trying};

/// Open a shell, or run a command, in a checkout of a task or a goal
///
/// `setup` and `copy` have prepared the checkout, and yours stays as it is. What runs there is in the sandbox, and its
/// exit code is passed on. The next try brings the checkout up to date and carries your changes over. It goes with its
/// goal. With --json and no command, it is only prepared.
#[derive(clap::Args)]
pub struct Args {
    /// A task or a goal, such as TDM-7 or G-3
    id: Subject,
    /// Let it reach all that you can, as Docker or a window needs. Read the diff first
    #[arg(long)]
    no_sandbox: bool,
    /// What to run [default: your shell]
    #[arg(last = true, value_name = "COMMAND")]
    program: Vec<OsString>,
}

pub async fn run(Args { id, no_sandbox, program }: Args, context: &Context) -> anyhow::Result<()> {
    let canvas = context.canvas(Access::Person).await?;
    if !context.json {
        std::process::exit(trying::run(context, &canvas, id, &program, !no_sandbox).await?);
    }
    let tryout = trying::prepare(context, &canvas, id).await?;
    let code = if program.is_empty() { None } else { Some(trying::run_in(&tryout, id, &program, !no_sandbox).await?) };
    context
        .print(&json!({"id": id, "path": tryout.path(), "commit": tryout.commit, "exit_code": code}), String::new)?;
    std::process::exit(code.unwrap_or(0))
}
