//! What the first `tandem start` in a repository offers. Each offer is shown, and nothing happens without a yes.

use std::path::Path;

use anyhow::Result;
use client::{Access, CanvasClient};
use local::terminal::{confirm, has_terminal, note};
use local::{Failure, words};
use serde::de::IgnoredAny;
use shared::api::DocumentWrite;
use shared::{BRIEFING, Command};

use super::{ConnectPlan, briefing, manifest};
use crate::Context;

/// An offer that fails is reported, and the start goes on.
pub async fn welcome(context: &Context, code: &str, checkout: &Path) -> Result<()> {
    if context.json || !has_terminal() {
        note("`tandem connect` registers Tandem with your agents.");
        return Ok(());
    }
    let canvas = CanvasClient { client: context.own_client(Access::Person).await?, code: code.to_owned() };
    let report = |error| _ = Failure::of(&error).report(false);
    offer_clients(context).unwrap_or_else(report);
    let commands = manifest::suggest(checkout);
    offer_briefing(&canvas, briefing::draft(checkout, &commands)).await.unwrap_or_else(report);
    offer_commands(&canvas, commands).await.unwrap_or_else(report);
    note("");
    Ok(())
}

fn offer_clients(context: &Context) -> Result<()> {
    let clients = super::installed();
    let plan = ConnectPlan::to_connect(context, &clients)?;
    let mut wanting: Vec<_> = plan.changes.iter().filter_map(|change| change.client).collect();
    wanting.dedup();
    if wanting.is_empty() {
        return plan.finish();
    }
    note(format!("\n{}", plan.describe('+')));
    if !confirm(&format!("Connect {}? `tandem disconnect` takes it back.", words::joined(&wanting)))? {
        note("`tandem connect` does it later.");
        return Ok(());
    }
    super::connect(context, &clients)?.finish()?;
    note("Connected. Restart any agent that is running.");
    Ok(())
}

async fn offer_briefing(canvas: &CanvasClient, draft: Option<String>) -> Result<()> {
    let Some(text) = draft else { return Ok(()) };
    note(format!("\n{}", text.lines().map(|line| format!("  │ {line}\n")).collect::<String>()));
    if confirm("Start the briefing, which every agent reads first, from this draft?")? {
        let write = DocumentWrite { text, base: None, request: None };
        canvas.post::<IgnoredAny>(&format!("/documents/{BRIEFING}"), &write).await?;
    }
    Ok(())
}

async fn offer_commands(canvas: &CanvasClient, commands: manifest::ProjectCommands) -> Result<()> {
    let purposes = [("setup", commands.setup, "prepare each worktree"), ("check", commands.check, "test each task")];
    for (key, command, purpose) in purposes {
        let Some(command) = command else { continue };
        if confirm(&format!("Have workers {purpose} with `{command}`? It is the setting `{key}`."))? {
            canvas.command(Command::Configure { key: key.to_owned(), value: command.into() }).await?;
        }
    }
    Ok(())
}
