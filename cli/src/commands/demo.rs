use std::time::Duration;

use client::daemon;
use futures::future::try_join_all;
use local::terminal::{self, note};
use serde_json::json;

use crate::demo::{Demo, script};
use crate::output::evidence;
use crate::{Context, browser};

/// Watch a sample goal go from its plan to its proofs
///
/// Scripts stand in for the models. The repository, commits, checks and proofs are real, and none of them is yours.
#[derive(clap::Args)]
pub struct Args {
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
    /// Keep waiting for your decisions, as it does at a terminal
    #[arg(long)]
    wait: bool,
    /// How long an agent takes over each step
    #[arg(long, value_name = "MS", default_value_t = 1_500)]
    pace: u16,
    /// Be the agent of one mission
    #[arg(long, hide = true)]
    play: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let pace = Duration::from_millis(args.pace.into());
    if args.play {
        return script::play(context, pace).await;
    }
    let server = daemon::ensure(&context.home).await?;
    let demo = Demo::set_up(&context.home, args.pace).await?;
    let code = &demo.canvas.code;
    let url = format!("{}/c/{code}", server.url);
    context.print(&json!({"code": code, "url": url}), || format!("The sample canvas is {code}, at {url}."))?;
    server::missing_board().into_iter().for_each(note);
    if terminal::has_terminal() && !args.no_open {
        note(browser::open(&browser::sign_in_link(&demo.canvas.client, Some(code)).await?.url));
    }

    let is_staying = args.wait || terminal::has_terminal();
    let mut work = std::pin::pin!(demo.work());
    tokio::select! {
        ended = &mut work => return ended,
        told = tell_story(&demo, pace) => told?,
    }
    note(format!("The rest is yours to decide, on the board or from `tandem inbox --canvas {code}`."));
    note("To try Tandem on a repository of your own, run `tandem do 'WHAT YOU WANT'` in it.");
    if is_staying {
        note("The agents go on with whatever you decide. Ctrl-C ends the demo.");
        work.await?;
    } else {
        note("The agents end here. `tandem demo --wait` keeps them at work.");
    }
    Ok(())
}

async fn tell_story(demo: &Demo, pace: Duration) -> anyhow::Result<()> {
    demo.until_goal_is_in_inbox().await?;
    tokio::time::sleep(pace).await;
    note(format!("The demo approves the plan of {} for you.", demo.goal));
    demo.approve_plan().await;
    demo.until_goal_is_in_inbox().await?;
    let closeout = demo.canvas.closeout(demo.goal).await?;
    let tasks = try_join_all(closeout.conditions.iter().map(|it| demo.canvas.task(it.task))).await?;
    note(format!("\n{}\n", evidence::sheets(&closeout, &tasks)));
    note(format!("`tandem closeout {} --canvas {}` has the receipts.", demo.goal, demo.canvas.code));
    Ok(())
}
