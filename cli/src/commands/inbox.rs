use crate::output::inbox;
use crate::{Access, Context};

/// List what waits for a person, the most blocking first
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> anyhow::Result<()> {
    let items = context.canvas(Access::Agent).await?.inbox().await?;
    context.print(&items, || if items.is_empty() { "Nothing waits for you.".into() } else { inbox::items(&items) })
}
