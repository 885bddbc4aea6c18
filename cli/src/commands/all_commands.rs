use serde_json::{Value, json};

use crate::{Context, cli};

/// List every command
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> anyhow::Result<()> {
    let tandem = cli::command();
    let groups = cli::every_command(&tandem);
    let described = groups.iter().flat_map(|(group, commands)| {
        commands.iter().map(move |it| json!({"name": it.get_name(), "about": cli::about(it), "group": group}))
    });
    context.print(&described.collect::<Vec<Value>>(), || {
        format!("{}`tandem COMMAND --help` explains one.", cli::listing(&groups, &Default::default()))
    })
}
