use serde_json::json;

use crate::{Context, daemon};

/// Stop this home's server
///
/// Claims survive: each gets a fresh term when the server next starts.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> anyhow::Result<()> {
    let stopped = daemon::stop(&context.home).await?.is_some();
    context.print(&json!({"stopped": stopped}), || if stopped { "Stopped." } else { "Tandem is not running." })
}
