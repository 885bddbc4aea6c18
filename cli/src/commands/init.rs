use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use client::{Access, Client, Method, Repeat};
use local::terminal::note;
use local::{Failure, Git, RemoteAddress};
use serde_json::json;
use shared::api::{CanvasFilter, CanvasInfo, NewCanvas};

use crate::{Context, connect, instructions};

const NO_REPOSITORY: &str = "This folder is in no git repository.";

/// Create or find this repository's canvas
#[derive(clap::Args)]
pub struct Args {
    /// Teach agents the loop, with a marked block in AGENTS.md, and in CLAUDE.md and GEMINI.md if they exist
    #[arg(long)]
    write: bool,
    /// A new canvas's name [default: the repository's folder]. Outside a repository, it makes a canvas with none
    #[arg(long)]
    name: Option<String>,
    /// Give this repository an existing canvas, as after moving its folder
    #[arg(long, value_name = "CODE", conflicts_with = "name")]
    bind: Option<String>,
    /// Work from a git remote, with no checkout on the host. With --bind, for that canvas [default: this repository's origin]
    #[arg(long, value_name = "ADDRESS")]
    #[allow(clippy::option_option, reason = "clap's form for a flag whose value may be left out")]
    remote: Option<Option<String>>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let (canvas, is_new) = match (args.remote, args.bind) {
        (Some(given), Some(code)) => {
            let to = CanvasFilter { repository: None, remote: Some(remote_address(context, given).await?) };
            (bind(context, code, &to).await?, false)
        }
        (Some(given), None) => of_remote(context, remote_address(context, given).await?, args.name).await?,
        (None, Some(code)) => {
            let here = context.repository.as_ref();
            let here = here.ok_or_else(|| Failure::new(NO_REPOSITORY).hint("run this in your project."))?;
            let to = CanvasFilter { repository: Some(here.main.to_string_lossy().into()), remote: None };
            (bind(context, code, &to).await?, false)
        }
        (None, None) if context.joined_project()?.is_some() => {
            (context.canvas(Access::Agent).await?.get("").await?, false)
        }
        (None, None) => find_or_create(context, &context.own_client(Access::Agent).await?, args.name).await?,
    };
    // A clone that is behind its remote would not be recognized, and commits would lack its hooks.
    if let (Some(_), Some(here)) = (context.canvas_of_clone(std::slice::from_ref(&canvas)).await, &context.repository) {
        context.home.create()?;
        worker::remember_checkout(&context.home, &canvas.code, &here.main)?;
    }
    let folder = context.repository.as_ref().map_or_else(|| PathBuf::from("."), |it| it.checkout.clone());
    let mut written = Vec::new();
    for file in instructions::files(&folder).into_iter().filter(|_| args.write) {
        if teach(context, &file).with_context(|| format!("{} was not changed", file.display()))? {
            written.push(file);
        }
    }
    let CanvasInfo { code, name, repository, remote, .. } = &canvas;
    let report = json!({"code": code, "name": name, "repository": repository, "remote": remote, "created": is_new, "written": written});
    context.print(&report, || {
        let written = written.iter().map(|file| format!("\nWrote the loop into {}.", file.display()));
        describe(&canvas, is_new) + &written.collect::<String>()
    })
}

async fn bind(context: &Context, code: String, to: &CanvasFilter) -> anyhow::Result<CanvasInfo> {
    let canvas = Context::new(context.json, Some(code))?.canvas(Access::Person).await?;
    canvas.client.json(Method::PUT, &canvas.path("/repository"), Repeat::Safe, to).await
}

/// Credentials in it never leave this computer.
async fn remote_address(context: &Context, given: Option<String>) -> anyhow::Result<String> {
    let origin = match context.repository.as_ref().filter(|_| given.is_none()) {
        Some(here) => Git::at(&here.main).ask(&["config", "--get", "remote.origin.url"]).await?,
        None => None,
    };
    let missing = || Failure::usage("There is no `origin` here.").hint("give the address: `--remote ADDRESS`.");
    let given = given.or(origin).ok_or_else(missing)?;
    let address = RemoteAddress::parse(&given).map_err(Failure::from)?.to_string();
    if given.contains('@') && address != given.trim() {
        note("The credentials in that address are not kept. The host reaches the remote with its own.");
    }
    Ok(address)
}

/// The canvas, and whether it is new.
async fn of_remote(context: &Context, remote: String, name: Option<String>) -> anyhow::Result<(CanvasInfo, bool)> {
    let client = match context.joined_project()? {
        Some(_) => context.client(Access::Person).await?,
        None => context.own_client(Access::Person).await?,
    };
    let filter = CanvasFilter { repository: None, remote: Some(remote) };
    if let Some(found) = client.query::<Vec<CanvasInfo>>("/canvases", &filter).await?.pop() {
        return Ok((found, false));
    }
    Ok((client.post("/canvases", &NewCanvas { name, remote: filter.remote, ..NewCanvas::default() }).await?, true))
}

/// The canvas, and whether it is new.
pub(super) async fn find_or_create(
    context: &Context,
    client: &Client,
    name: Option<String>,
) -> anyhow::Result<(CanvasInfo, bool)> {
    let repository = context.repository.as_ref().map(|repository| repository.main.to_string_lossy().into_owned());
    let mut found: Vec<CanvasInfo> =
        client.query("/canvases", &CanvasFilter { repository: repository.clone(), remote: None }).await?;
    if repository.is_none() {
        let is_named = |canvas: &CanvasInfo| name.as_deref().is_none_or(|name| name == &*canvas.name);
        found.retain(|canvas| {
            canvas.repository.is_none() && canvas.remote.is_none() && !canvas.sample && is_named(canvas)
        });
    }
    if let [only] = &found[..] {
        return Ok((only.clone(), false));
    }
    if repository.is_none() && name.is_none() {
        let hint =
            "run this in your project, or `git init` first. `tandem init --name NAME` makes a canvas without one.";
        return Err(Failure::new(NO_REPOSITORY).hint(hint).into());
    }
    let all: Vec<CanvasInfo> = client.get("/canvases").await?;
    if let Some(found) = context.canvas_of_clone(&all).await {
        return Ok((found.clone(), false));
    }
    context.if_moved(&all).into_iter().for_each(note);
    Ok((client.post("/canvases", &NewCanvas { name, repository, ..NewCanvas::default() }).await?, true))
}

pub(super) fn describe(canvas: &CanvasInfo, is_new: bool) -> String {
    let canvas_is = match is_new {
        true => format!("Made the canvas {} for {}.", canvas.code, canvas.name),
        false => format!("The canvas of {} is {}.", canvas.name, canvas.code),
    };
    match &canvas.remote {
        Some(remote) => format!("{canvas_is} It works from {remote}, and delivers there."),
        None => canvas_is,
    }
}

/// Whether the file changed.
fn teach(context: &Context, file: &Path) -> anyhow::Result<bool> {
    let before = match std::fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read?,
    };
    let after = instructions::with_block(&before)?;
    if after != before {
        connect::note_instructions(context, file)?;
        std::fs::write(file, &after)?;
    }
    Ok(after != before)
}
