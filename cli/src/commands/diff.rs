use client::Access;
use local::terminal::{has_terminal, note};
use local::words::joined;
use serde_json::json;
use shared::Subject;
use shared::api::git::{Diff, PatchQuery};

use crate::{Context, patch};

/// Print what a task or a goal changes
///
/// In a pipe or a file it is git's own patch, binary files included, for `git apply`. A terminal is shown control
/// characters by name.
#[derive(clap::Args)]
pub struct Args {
    /// A task or a goal, such as TDM-7 or G-3
    id: Subject,
    /// Only what has changed since you last looked, on the board or in a terminal
    #[arg(long)]
    since: bool,
}

pub async fn run(Args { id, since }: Args, context: &Context) -> anyhow::Result<()> {
    let is_person = since || has_terminal() && context.given_token()?.is_none();
    let canvas = context.canvas(if is_person { Access::Person } else { Access::Agent }).await?;
    if context.json {
        let Diff { commit, files, files_omitted, .. } = canvas.get(&format!("/diff/{id}?since={since}")).await?;
        let patch = patch::fetch(&canvas, id, &PatchQuery { binary: true, since }).await?;
        let files: Vec<String> = files.into_iter().map(|file| file.path).collect();
        let patch = String::from_utf8_lossy(&patch);
        let diff = json!({"id": id, "commit": commit, "files": files, "files_omitted": files_omitted, "patch": patch});
        return context.print(&diff, String::new);
    }
    let outline = if since { patch::outline(&canvas, id, true).await? } else { Diff::default() };
    if since && !outline.since {
        note(format!("There is no earlier version of {id} that you have looked at, so this is all of it."));
    }
    if !outline.shown_whole.is_empty() {
        note(format!("The base changed the same lines of {}, so all of that is shown.", joined(&outline.shown_whole)));
    }
    if !patch::print_part(&canvas, id, since).await? {
        let nothing =
            if outline.since { "makes the same changes as when you last looked" } else { "changes nothing so far" };
        note(format!("{id} {nothing}."));
    }
    Ok(())
}
