use client::{Access, daemon};
use futures::future::OptionFuture;
use local::Failure;
use local::terminal::{note, say};
use serde_json::json;
use shared::api::CanvasInfo;
use worker::Duty;

use super::init;
use crate::{Context, browser, connect, trial};

/// Start Tandem in the background, and open this repository's board
#[derive(clap::Args)]
pub struct Args {
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
    /// Also run this many missions at once in the background, for all of this home's canvases
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=64))]
    workers: Option<u16>,
    /// Run the canvas's `setup` and check on its base, as a worker would. At a terminal this is offered until it has passed
    #[arg(long)]
    trial: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    if context.joined_project()?.is_some() {
        return start_as_teammate(&args, context).await;
    }
    let server = daemon::ensure(&context.home).await?;
    let client = context.own_client(Access::Agent).await?;
    let mut is_first = false;
    let (code, mut place) = match (&context.code, &context.repository) {
        (Some(code), _) => {
            if context.joined_host().await?.is_none() {
                context.canvas(Access::Agent).await?.view().await?;
            }
            (Some(code.clone()), String::new())
        }
        (None, Some(_)) => {
            let (canvas, is_new) = init::find_or_create(context, &client, None).await?;
            is_first = is_new;
            (Some(canvas.code.clone()), init::describe(&canvas, is_new))
        }
        (None, None) => {
            (None, "This folder is in no git repository. Run `tandem start` in one to make its canvas.".into())
        }
    };
    let mut started = json!({"url": server.url, "pid": server.pid, "version": server.version, "code": code});
    if let Some(slots) = args.workers {
        let named =
            OptionFuture::from(context.code.as_ref().map(|_| context.canvas(Access::Agent))).await.transpose()?;
        started["worker"] = worker::ensure_background(&context.home, named.as_ref(), Duty::Slots(slots)).await?.into();
        let reach = if named.is_none_or(|canvas| canvas.client.is_local()) { "every canvas" } else { "it" };
        place += &format!("\nA worker serves {reach}, and logs to {}.", context.home.join(worker::LOG).display());
    }
    context.print(&started, || format!("Tandem is running at {}.\n{place}", server.url))?;
    server::missing_board().into_iter().for_each(note);
    if let Some((code, repository)) = code.as_ref().zip(context.repository.as_ref()).filter(|_| is_first) {
        connect::welcome(context, code, &repository.checkout).await?;
    }
    open_board(&args, context, code.as_deref()).await?;
    offer_trial(&args, context).await
}

/// In a teammate's clone the host has the server and the canvas, so only the worker and the board are started.
async fn start_as_teammate(args: &Args, context: &Context) -> anyhow::Result<()> {
    let canvas = context.canvas(Access::Agent).await?;
    let (url, info): (_, CanvasInfo) = (canvas.client.url().await?, canvas.get("").await?);
    let mut started = json!({"url": url, "code": info.code});
    let mut said = format!("{} is hosted at {url}, which you joined.", info.name);
    if let Some(slots) = args.workers {
        started["worker"] = worker::ensure_background(&context.home, &canvas, Duty::Slots(slots)).await?.into();
        said += &format!("\nA worker is running, and logs to {}.", context.home.join(worker::LOG).display());
    }
    context.print(&started, || said)?;
    open_board(args, context, Some(&canvas.code)).await?;
    offer_trial(args, context).await
}

/// Tandem has started by now, so a failure fails the command only if the trial was asked for.
async fn offer_trial(args: &Args, context: &Context) -> anyhow::Result<()> {
    let Some(repository) = &context.repository else { return Ok(()) };
    let tried =
        async { trial::offer(context, &context.canvas(Access::Agent).await?, &repository.checkout, args.trial).await };
    match tried.await {
        Err(error) if !args.trial => _ = Failure::of(&error).report(false),
        tried => tried?,
    }
    Ok(())
}

async fn open_board(args: &Args, context: &Context, code: Option<&str>) -> anyhow::Result<()> {
    let tell: fn(String) = if context.json { note } else { say };
    if args.no_open || !context.may_be_person() {
        tell("`tandem open`, in a terminal, signs you in to the board.".into());
    } else {
        let client = match context.joined_project()? {
            Some(_) => context.client(Access::Person).await?,
            None => context.own_client(Access::Person).await?,
        };
        let link = browser::sign_in_link(&client, code).await?;
        tell(browser::open(&link.url));
    }
    Ok(())
}
