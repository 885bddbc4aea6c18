use client::Access;
use local::terminal::note;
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
}

pub async fn run(Args { id }: Args, context: &Context) -> anyhow::Result<()> {
    let canvas = context.canvas(Access::Agent).await?;
    if context.json {
        let Diff { commit, files, .. } = canvas.get(&format!("/diff/{id}")).await?;
        let patch = patch::fetch(&canvas, id, &PatchQuery { binary: true }).await?;
        let files: Vec<String> = files.into_iter().map(|file| file.path).collect();
        let diff = json!({"id": id, "commit": commit, "files": files, "patch": String::from_utf8_lossy(&patch)});
        return context.print(&diff, String::new);
    }
    if !patch::print(&canvas, id).await? {
        note(format!("{id} changes nothing so far."));
    }
    Ok(())
}
