use client::daemon;
use serde_json::json;

use crate::Context;

/// Stop this home's server and its background workers
///
/// Claims survive: each gets a fresh term when the server next starts.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> anyhow::Result<()> {
    let other = context.other_homes_url();
    // Workers first, since they hand their work to the server.
    let workers = worker::stop_background(&context.home).await?;
    let stopped = daemon::stop(&context.home).await? || workers > 0;
    if let Some(url) = other {
        local::terminal::note(format!("This concerns this computer alone. The server at {url} was not stopped."));
    }
    context.print(&json!({"stopped": stopped}), || if stopped { "Stopped." } else { "Tandem is not running." })
}
