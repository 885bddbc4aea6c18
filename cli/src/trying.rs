//! Trying a task or a goal at this terminal.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use client::CanvasClient;
use local::find_program;
use local::terminal::{has_terminal, note};
use shared::Subject;
use worker::Tryout;

use crate::Context;

pub async fn prepare(context: &Context, canvas: &CanvasClient, id: Subject) -> Result<Tryout> {
    let tryout = Tryout::prepare(&context.home, canvas, id).await?;
    sweep(context, canvas).await;
    Ok(tryout)
}

/// Runs `program`, or else a shell, in a prepared checkout, and gives its exit code.
pub async fn run(
    context: &Context,
    canvas: &CanvasClient,
    id: Subject,
    program: &[OsString],
    confined: bool,
) -> Result<i32> {
    run_in(&prepare(context, canvas, id).await?, id, program, confined).await
}

pub async fn run_in(tryout: &Tryout, id: Subject, program: &[OsString], confined: bool) -> Result<i32> {
    let confined = confined && tryout.can_confine();
    let (is_shell, (program, args)) = match program.split_first() {
        Some((program, args)) => (false, (PathBuf::from(program), args.to_vec())),
        None => (true, shell(confined)),
    };
    if is_shell && has_terminal() {
        note(format!("{id} is in {}. Leave with `exit`.", tryout.path().display()));
    }
    if !confined {
        note("This is not in the sandbox: the agent's code can reach all that you can.");
    } else if is_shell && has_terminal() {
        note("This shell is in the sandbox, without your files and keys. `tandem try --no-sandbox` opens your own.");
    }
    tryout.run(&program, &args, confined).await
}

/// Removes the checkouts of goals that have ended.
pub async fn sweep(context: &Context, canvas: &CanvasClient) {
    worker::sweep_tryouts(&context.home, canvas).await;
}

fn shell(confined: bool) -> (PathBuf, Vec<OsString>) {
    let own = ["SHELL", "COMSPEC"].into_iter().filter_map(std::env::var_os).find(|shell| !shell.is_empty());
    let own = PathBuf::from(own.unwrap_or_else(|| "sh".into()));
    match own.file_name().and_then(|name| name.to_str()).filter(|_| confined) {
        // In a home without settings it would open its wizard.
        Some("zsh") => (own, vec!["-f".into()]),
        // Among processes of its own, dash cannot give the terminal back, and exits with an error.
        Some("sh" | "dash") => (find_program("bash").unwrap_or(own), Vec::new()),
        _ => (own, Vec::new()),
    }
}
