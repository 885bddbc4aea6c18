use client::Access;
use shared::api::{JointInbox, SeenInbox};
use shared::view::{Stall, StallKind};

use crate::Context;
use crate::everywhere::{self, OnCanvas};
use crate::output::{inbox, stall};

const EMPTY: &str = "Nothing waits for you.";

/// List what waits for a person, the most blocking first
#[derive(clap::Args)]
pub struct Args {
    /// For every canvas of this home [default: outside a repository]
    #[arg(long)]
    all: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    if context.means_all(args.all, Access::Agent).await? {
        return of_all(context).await;
    }
    let (canvas, code) = (context.canvas(Access::Agent).await?, context.code.as_deref());
    let items = canvas.inbox().await?;
    context.print(&items, || if items.is_empty() { EMPTY.into() } else { inbox::items(&items, code) })?;
    if !context.json {
        mention(&canvas.stalls().await.unwrap_or_default(), "", code);
        inbox::issue_troubles(&canvas.view().await?.issue_troubles).for_each(local::terminal::note);
    }
    Ok(())
}

async fn of_all(context: &Context) -> anyhow::Result<()> {
    let answers: Vec<JointInbox> = context.ask_everywhere("/inbox", &SeenInbox::default()).await?;
    let joint = JointInbox::new(answers.into_iter().flat_map(|answer| answer.canvases).collect());
    let items = joint.items();
    let json: Vec<_> = items.iter().map(|(canvas, item)| OnCanvas::new(canvas, *item)).collect();
    context.print(&json, || match &joint.canvases[..] {
        [] => "There is no canvas yet. Run `tandem` in a repository.".into(),
        _ if items.is_empty() => EMPTY.into(),
        _ => inbox::of_canvases(&items),
    })?;
    for inbox in joint.canvases.iter().filter(|_| !context.json) {
        mention(&inbox.stalls, &format!("On {}:\n", everywhere::name(&inbox.canvas)), Some(&inbox.canvas.code));
        for trouble in inbox::issue_troubles(&inbox.issue_troubles) {
            local::terminal::note(format!("On {}, {trouble}", everywhere::name(&inbox.canvas)));
        }
    }
    Ok(())
}

/// What the person chose, or has just been asked about, needs no reminder.
fn mention(stalls: &[Stall], heading: &str, canvas: Option<&str>) {
    let lines = stall::lines(stalls.iter().filter(|stall| stall.kind == StallKind::Unattended), canvas);
    if !lines.is_empty() {
        local::terminal::note(format!("{heading}{lines}"));
    }
}
