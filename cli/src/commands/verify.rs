use client::{Access, CanvasClient};
use local::{Failure, words};
use shared::api::{CanvasInfo, Verification};

use crate::Context;
use crate::context::NO_CANVAS;

/// Check the record's hash chain, and replay it
///
/// Where no canvas is meant, it checks them all. It exits with 1 and names the event if one is not in order.
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> anyhow::Result<()> {
    let mut damaged = Vec::new();
    for CanvasClient { client, code } in canvases(context).await? {
        let verification: Verification = client.timeout(None).get(&format!("/canvases/{code}/verify")).await?;
        let events = words::count(verification.events as usize, "event");
        context.print(&verification, || match verification.damage {
            None => format!("{code}: {events} in order, up to hash {}.", verification.hash),
            Some(_) => format!("{code}: only the first {events} in order."),
        })?;
        damaged.extend(
            verification.damage.map(|it| format!("Event {} of {code} is not in order: {}", it.seq, it.problem)),
        );
    }
    let hint = "keep this database as it is, and `tandem restore` a backup into an empty home or database.";
    anyhow::ensure!(damaged.is_empty(), Failure::new(damaged.join("\n")).code("damaged").hint(hint));
    Ok(())
}

async fn canvases(context: &Context) -> anyhow::Result<Vec<CanvasClient>> {
    match context.canvas(Access::Agent).await {
        Err(error) if Failure::is(&error, NO_CANVAS) => {
            let client = context.client(Access::Agent).await?;
            let all: Vec<CanvasInfo> = client.get("/canvases").await?;
            if all.is_empty() {
                return Err(error);
            }
            Ok(all.into_iter().map(|canvas| CanvasClient { client: client.clone(), code: canvas.code }).collect())
        }
        canvas => Ok(vec![canvas?]),
    }
}
