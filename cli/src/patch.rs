//! A task's or a goal's change, as git prints it.

use std::io::{IsTerminal, stdout};

use anyhow::Result;
use client::{CanvasClient, Method, Repeat};
use local::terminal;
use shared::Subject;
use shared::api::git::{Diff, DiffLook, DiffQuery, PatchQuery};

pub async fn fetch(canvas: &CanvasClient, id: Subject, query: &PatchQuery) -> Result<Vec<u8>> {
    let path = canvas.path(&format!("/patch/{id}"));
    let response = canvas.client.send(Method::GET, &path, Repeat::Safe, |request| request.query(query)).await?;
    Ok(response.bytes().await?.into())
}

/// A diff without its files.
pub async fn outline(canvas: &CanvasClient, id: Subject, since: bool) -> Result<Diff> {
    canvas.query(&format!("/diff/{id}"), &DiffQuery { path: Some("/".into()), since, ..DiffQuery::default() }).await
}

/// A terminal gets what is safe to show, and anything else the bytes that `git apply` needs. False if nothing changes.
pub async fn print(canvas: &CanvasClient, id: Subject) -> Result<bool> {
    print_part(canvas, id, false).await
}

/// As [`print`], or with `since`, only what is new to this person. What a terminal shows them, they have looked at.
pub async fn print_part(canvas: &CanvasClient, id: Subject, since: bool) -> Result<bool> {
    let is_shown = stdout().is_terminal();
    let commit = if is_shown { outline(canvas, id, false).await?.commit } else { None };
    let patch = fetch(canvas, id, &PatchQuery { binary: !is_shown, since }).await?;
    if let Some(commit) = commit {
        // An agent's credential is refused, and has no looks to keep.
        _ = canvas.post::<()>(&format!("/diff/{id}/looks"), &DiffLook { commit }).await;
    }
    if is_shown {
        let has_colour =
            std::env::var_os("NO_COLOR").is_none() && std::env::var_os("TERM").is_some_and(|it| it != "dumb");
        terminal::say_bytes(for_terminal(&String::from_utf8_lossy(&patch), has_colour).as_bytes());
    } else {
        terminal::say_bytes(&patch);
    }
    Ok(!patch.is_empty())
}

fn for_terminal(patch: &str, has_colour: bool) -> String {
    let (mut shown, mut is_heading) = (String::new(), false);
    for line in patch.split_terminator('\n') {
        is_heading = line.starts_with("diff --git ") || is_heading && !line.starts_with("@@");
        let style = match line.chars().next() {
            _ if !has_colour => None,
            _ if is_heading => Some(1),
            Some('@') => Some(36),
            Some('+') => Some(32),
            Some('-') => Some(31),
            _ => None,
        };
        let line = terminal::spelled_out(line);
        shown += &style.map_or_else(|| format!("{line}\n"), |style| format!("\u{1b}[{style}m{line}\u{1b}[m\n"));
    }
    shown
}
