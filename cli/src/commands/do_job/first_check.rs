//! A canvas's first job suggests a check from the repository's manifest, and tries it before keeping it.

use anyhow::Result;
use client::CanvasClient;
use local::Repository;
use local::terminal::{note, prompt};
use local::words::tail;
use shared::api::Credential;
use shared::{Command, Rights, Settings, Text};
use worker::{Rehearsal, Rehearsed};

use super::keyboard::Keyboard;
use super::{Args, OUTPUT_BYTES_MAX};
use crate::Context;
use crate::connect::manifest;

/// Gives the check if it fails and the job is to make it pass, so that it can prove the job.
pub async fn offer(
    context: &Context,
    canvas: &CanvasClient,
    repository: &Repository,
    stored: &Settings,
    args: &Args,
    keyboard: &mut Keyboard,
) -> Result<Option<String>> {
    let suggested = manifest::suggest(&repository.checkout);
    let Some(mut check) = suggested.check.filter(|_| stored.full_checks().is_empty()) else { return Ok(None) };
    if canvas.goals().await?.iter().any(|goal| goal.job)
        || canvas.client.get::<Credential>("/whoami").await?.terms.rights != Rights::Owner
    {
        return Ok(None);
    }
    let setup = stored.setup.clone().or(suggested.setup.map(Text::from));
    let after = setup.as_ref().map(|setup| format!(", after `{setup}`")).unwrap_or_default();
    let asks = keyboard.is_there() && !args.yes;
    let say = |text: String| (!context.json).then(|| note(text));
    if asks {
        prompt(&format!("Check all work with `{check}`{after}? [Y/n, or another command]"));
        match keyboard.line().await.unwrap_or_else(|| "n".into()) {
            typed if is_one_of(&typed, &["", "y", "yes"]) => {}
            typed if is_one_of(&typed, &["n", "no"]) => return Ok(None),
            typed => check = typed,
        }
    }
    loop {
        let wanted = Settings { setup: setup.clone(), check: Some(check.as_str().into()), ..stored.clone() };
        say(format!("Trying `{check}`{after}, before any agent is paid to pass it…"));
        let rehearsal = Rehearsal { home: &context.home, canvas: &canvas.code, settings: &wanted };
        let Rehearsed { base, failure } = rehearsal.run(&repository.checkout).await?;
        let Some((failed, output)) = failure else {
            say(format!("It passes on {base}, and is kept as the setting `check`."));
            return keep(canvas, stored, &wanted).await.map(|()| None);
        };
        let output: String =
            tail(output.trim_end(), OUTPUT_BYTES_MAX).lines().map(|it| format!("\n  │ {it}")).collect();
        say(format!("`{failed}` fails on {base}, in a worker's folder.{output}"));
        let is_set_up = failed == check;
        if asks && is_set_up {
            prompt("Is this job to make it pass? [y/N, or another command]");
            match keyboard.line().await.unwrap_or_default() {
                typed if is_one_of(&typed, &["y", "yes"]) => {
                    return keep(canvas, stored, &wanted).await.map(|()| Some(check));
                }
                typed if is_one_of(&typed, &["", "n", "no"]) => {}
                typed => {
                    check = typed;
                    continue;
                }
            }
        }
        // Where nobody is asked, a job that may merge by itself must not lose the one check that it would have had.
        if args.yes && args.check.is_none() {
            let failure = local::Failure::new(format!("`{failed}` fails on {base}, so nothing was started."));
            let hint = format!("if the job is to make `{check}` pass, give that as --check. Or leave out --yes.");
            return Err(failure.code("needs_you").hint(hint).into());
        }
        say("The job goes on without it. `tandem config set check CMD` sets one.".into());
        let setup = if is_set_up { setup } else { stored.setup.clone() };
        return keep(canvas, stored, &Settings { setup, ..stored.clone() }).await.map(|()| None);
    }
}

fn is_one_of(typed: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(typed))
}

async fn keep(canvas: &CanvasClient, stored: &Settings, wanted: &Settings) -> Result<()> {
    for key in ["setup", "check"].into_iter().filter(|key| stored.value_of(key) != wanted.value_of(key)) {
        canvas.command(Command::Configure { key: key.to_owned(), value: wanted.value_of(key) }).await?;
    }
    Ok(())
}
