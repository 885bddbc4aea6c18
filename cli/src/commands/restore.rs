use std::path::PathBuf;

use anyhow::Context as _;
use client::{Client, daemon};
use local::words::count;
use local::{Config, Failure, HomeToken, real_path, terminal};
use server::transfer::restore::{self, Staged};
use shared::api::Credential;

use super::token;
use crate::Context;

/// Bring a backup back into an empty home, or into the empty PostgreSQL database that it is set to use
///
/// Every claim that was open in the backup ends, and its task is offered again. This home's own token files work
/// afterwards. Access that has ended in this home stays ended. About anyone else in the backup it asks, and with no
/// terminal it leaves them suspended until `tandem token resume`.
#[derive(clap::Args)]
pub struct Args {
    /// What `tandem backup` wrote, or a copy of tandem.db
    file: PathBuf,
    /// Also over canvases that have work. The database that was there is kept in the home
    #[arg(long)]
    replace: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    if let Some(url) = context.other_homes_url() {
        let failure =
            Failure::new(format!("TANDEM_URL names {url}, and a backup is restored only in a server's own home."));
        return Err(failure.hint("run this there, or unset TANDEM_URL to restore into this computer's.").into());
    }
    let (home, config) = (&context.home, Config::load(&context.home)?);
    let place = config.database.as_ref().map_or(home.path().display().to_string(), ToString::to_string);
    let has_work = restore::has_work(home, &config).await.with_context(|| format!("{place} was not restored"))?;
    // Its server would go on to store what the copy lacks.
    let is_moving =
        config.database.is_some() && real_path(&std::path::absolute(&args.file)?) == real_path(&home.database());
    let was_running = is_moving && (!has_work || args.replace) && daemon::stop(home).await?;
    let staged = Staged::new(home, &args.file).map_err(|error| {
        let hint = "give a file that `tandem backup` wrote. For one from `tandem export`, use `tandem import`.";
        Failure::new(format!("{} cannot be restored: {error:#}.", args.file.display())).hint(hint)
    })?;
    if has_work {
        let empty =
            if config.database.is_some() { "name an empty database" } else { "set TANDEM_HOME to an empty folder" };
        let hint = format!("{empty}, or pass --replace, which keeps the present database.");
        anyhow::ensure!(args.replace, Failure::new(format!("{place} is not empty.")).hint(hint));
        let hint = "ask the person to run it in their terminal.";
        let failure = Failure::new("Replacing a database is a person's decision.").code("forbidden").hint(hint);
        let is_owner = context.given_token()?.is_some_and(|token| home.token(HomeToken::Owner).ok() == Some(token));
        anyhow::ensure!(is_owner || terminal::has_terminal(), failure);
    }

    let (contents, was_running) = (staged.contents, daemon::stop(home).await? || was_running);
    let kept = staged.install(home, &config, has_work).await?;
    // The first start finishes the restore and writes the token files.
    let finished = async {
        daemon::ensure(home).await?;
        ask_about_access(&Client::of_home(home, &home.token(HomeToken::Owner)?)?).await
    };
    let suspended = finished.await.context("The backup is in place, but this home's server did not go on from it")?;
    if !was_running {
        daemon::stop(home).await?;
    }
    let report = serde_json::json!({
        "canvases": contents.canvases, "events": contents.events, "replaced": kept, "suspended": suspended
    });
    context.print(&report, || {
        let kept = kept.as_ref().map(|kept| format!(" The database that was here is now {}.", kept.display()));
        let restored = format!("Restored {}.{}", count(contents.events as usize, "event"), kept.unwrap_or_default());
        if suspended.is_empty() {
            return restored;
        }
        let how = "Their access is suspended. `tandem token resume ID`, or `--all`, gives it back.";
        format!("{restored}\n\n{}\n\n{how}", token::table(&suspended).or("").trim_end())
    })
}

/// Returns who stays suspended. They all are until the answer, so an interrupted restore lets nobody in.
async fn ask_about_access(owner: &Client) -> anyhow::Result<Vec<Credential>> {
    let suspended: Vec<Credential> = owner.get("/suspended").await?;
    if suspended.is_empty() || !terminal::has_terminal() {
        return Ok(suspended);
    }
    terminal::note("These had access when the backup was made. It cannot say whom you have revoked since.");
    for family in token::families(&suspended) {
        let Credential { id, terms, .. } = &family[0];
        terminal::note(format!("\n{}", token::table(&family).or("").trim_end()));
        let canvas = terms.canvas.as_ref().map_or("every canvas".to_owned(), |code| format!("canvas {code}"));
        if terminal::confirm(&format!("Give {} this access to {canvas} again?", terms.name))? {
            token::resume(owner, id).await?;
        }
    }
    owner.get("/suspended").await
}
