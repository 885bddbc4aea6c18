use client::Client;
use local::{VERSION, words};
use serde_json::json;
use shared::api::{CanvasInfo, JointInbox, ServerInfo};

use crate::everywhere::{self, OnCanvas};
use crate::output::inbox::issue_troubles;
use crate::output::{Table, stall};
use crate::{Context, running_server};

/// Say whether Tandem is running, list its canvases, and say why any work stands still
#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, context: &Context) -> anyhow::Result<()> {
    let question = async |client: Client| {
        let (was_local, active) = (client.is_local(), client.get::<ServerInfo>("/status").await?);
        let (server, stands_by) = (ServerInfo { url: client.url().await?, ..active }, was_local && !client.is_local());
        let canvases: Vec<CanvasInfo> = client.get("/canvases").await?;
        // A mission's credential reads no inbox.
        let joint: JointInbox = client.get("/inbox").await.unwrap_or_default();
        anyhow::Ok((server, stands_by, canvases, joint.canvases))
    };
    let Some((server, stands_by, canvases, inboxes)) = running_server::ask(context, question).await? else {
        return context.print(&json!({"running": false}), || "Tandem is not running. `tandem start` starts it.");
    };
    let here = context.repository.as_ref().map(|repository| repository.main.to_string_lossy());
    let is_current = |canvas: &&CanvasInfo| match &context.code {
        Some(code) => code.eq_ignore_ascii_case(&canvas.code),
        None => here.is_some() && canvas.repository.as_deref() == here.as_deref(),
    };
    let of_clone = context.canvas_of_clone(&canvases).await.filter(|_| context.code.is_none());
    let current = canvases.iter().find(is_current).or(of_clone).map(|canvas| &canvas.code);
    let ServerInfo { url, pid, version } = &server;
    let stalls = inboxes.iter().flat_map(|inbox| inbox.stalls.iter().map(|stall| OnCanvas::new(&inbox.canvas, stall)));
    let troubles = inboxes.iter().filter(|inbox| !inbox.issue_troubles.is_empty());
    let status = json!({
        "running": true, "url": url, "pid": pid, "version": version, "code": current, "canvases": canvases,
        "stands_by": stands_by, "stalls": stalls.collect::<Vec<_>>(),
        "issue_troubles": troubles.clone().map(|it| json!({"canvas": it.canvas.code, "troubles": it.issue_troubles})).collect::<Vec<_>>(),
    });
    context.print(&status, || {
        let skew = if version == VERSION { String::new() } else { format!(" This command is {VERSION}.") };
        let table = Table::new(["", "CANVAS", "NAME", "REPOSITORY", "TASKS"]).rows(canvases.iter().map(|canvas| {
            let mark = if current == Some(&canvas.code) { "*" } else { "" };
            let place = if canvas.sample {
                "(a sample)".into()
            } else {
                words::optional(canvas.repository.as_ref().or(canvas.remote.as_ref()))
            };
            let damage = canvas.damage.as_ref().map(|damage| format!("damaged at event {}", damage.seq));
            let tasks = damage.unwrap_or_else(|| words::counts(canvas.counts));
            [mark.into(), canvas.code.clone(), canvas.name.to_string(), place, tasks]
        }));
        let table = table.or("It has no canvas yet. Run `tandem init` in a repository.");
        let own = if stands_by { ". This computer's server stands by".to_owned() } else { format!(" (process {pid})") };
        let mut text = format!("Tandem {version} is running at {url}{own}.{skew}\n\n{}", table.trim_end());
        for inbox in inboxes.iter().filter(|inbox| !inbox.stalls.is_empty()) {
            let lines = stall::lines(&inbox.stalls, Some(&inbox.canvas.code));
            text += &format!("\n\nOn {}:\n{lines}", everywhere::name(&inbox.canvas));
        }
        for inbox in troubles {
            let lines: Vec<String> = issue_troubles(&inbox.issue_troubles).collect();
            text += &format!("\n\nOn {}:\n{}", everywhere::name(&inbox.canvas), lines.join("\n"));
        }
        text
    })
}
