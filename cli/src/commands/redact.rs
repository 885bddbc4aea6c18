use std::io::{IsTerminal, stdin};

use client::Access;
use local::{Failure, terminal, words};
use shared::api::{Redaction, RedactionReport};

use crate::Context;

/// Remove a pasted secret from everywhere that it is stored
///
/// Each title, note or result that contains it is blanked whole. In documents and logs only the secret is. The record
/// says that this was done, and still verifies. The database's copies from before upgrades are deleted. It cannot be
/// undone.
#[derive(clap::Args)]
pub struct Args {
    /// The secret. Without it, it is read from standard input, which keeps it out of your shell's history
    #[arg(allow_hyphen_values = true)]
    secret: Option<String>,
    /// Only say where it is
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let mut canvas = context.canvas(Access::Person).await?;
    canvas.client = canvas.client.timeout(None);
    let secret = args.secret.map_or_else(read_secret, Ok)?;
    let send = async |dry_run| {
        canvas.post::<RedactionReport>("/redactions", &Redaction { secret: secret.clone(), dry_run }).await
    };
    if !args.dry_run && canvas.client.relies_on_terminal() {
        let planned = send(true).await?;
        let (places, copies) = (places(&planned), planned.deleted_copies.join(", "));
        let question = match (places.is_empty(), copies.is_empty()) {
            (true, true) => None,
            (false, true) => Some(format!("It is in {places}. Blank it for good?")),
            (false, false) => Some(format!("It is in {places}. Blank it for good, and delete {copies}?")),
            (true, false) => Some(format!("No text contains it now, but {copies} may. Delete that for good?")),
        };
        if let Some(question) = question
            && !terminal::confirm(&question)?
        {
            return Err(Failure::new("Nothing was changed.").into());
        }
    }
    let report = send(args.dry_run).await?;
    context.print(&report, || match places(&report) {
        places if places.is_empty() => "No text of this canvas contains it.".to_owned(),
        places if args.dry_run => format!("It is in {places}."),
        places => format!("Blanked it in {places}. Replace the secret too: agents, git and backups may have copies."),
    })?;
    if !report.kept.is_empty() {
        let events = words::joined(&report.kept);
        terminal::note(format!("It stays in a name, key or path that the hash chain covers, in event {events}."));
    }
    let deleted = if args.dry_run { "A redaction deletes" } else { "Deleted" };
    for copy in &report.deleted_copies {
        terminal::note(format!("{deleted} {copy}, the database as it was before an upgrade."));
    }
    for copy in &report.kept_copies {
        terminal::note(format!("{copy} in the server's home may hold it too. Delete that unless you need its work."));
    }
    if report.database_keeps_traces {
        terminal::note(
            "PostgreSQL keeps old text in dead rows, in its write-ahead log, on standbys and in its own backups. \
             `VACUUM FULL` rewrites the tables without it; the rest is up to whoever runs the database. \
             Other servers' homes may hold it in a `tandem.db.*` copy.",
        );
    }
    Ok(())
}

fn read_secret() -> std::io::Result<String> {
    if !stdin().is_terminal() {
        return std::io::read_to_string(stdin());
    }
    eprint!("The secret: ");
    stdin().lines().next().unwrap_or_else(|| Ok(String::new()))
}

fn places(report: &RedactionReport) -> String {
    let counts = [(report.events.len(), "event"), (report.documents.len(), "document"), (report.logs, "log")];
    words::joined(counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| words::count(count, noun)))
}
