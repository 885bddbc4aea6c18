mod source;

use std::convert::Infallible;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use client::{Access, Client, Method, Repeat};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use local::terminal;
use local::words::count;
use server::transfer::is_export;
use shared::api::{ImportProgress, ImportReport, ImportRequest};

use crate::Context;

/// Of the tasks and records that were not added, as many are named.
const NAMED: usize = 10;
const POLL: Duration = Duration::from_millis(200);

/// Add another tool's backlog, or restore an export
///
/// It reads TODO.md, agents' plans, spec-kit's and Kiro's tasks.md, Beads JSONL, Task Master's tasks.json, a Backlog.md
/// folder, `gh issue list --json`, `gh project item-list --format json`, CSV or TSV such as Jira's, and what `tandem
/// export` writes. Open items wait for your approval. Importing again adds only what is new.
#[derive(clap::Args)]
pub struct Args {
    /// A file of up to 64 MB, a folder, or - for standard input
    path: PathBuf,
    /// Show what would be added, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The encoding of a file that is not UTF-8 and has no byte-order mark, such as windows-1252
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    /// What a table's column holds, such as title=Summary or status=#3. Repeat it for each
    ///
    /// FIELD is title, id, body, done-when, status, resolution, done, priority, goal, depends-on, parent or files. With
    /// no HEADING, no column is read as that field.
    #[arg(long, value_name = "FIELD=HEADING")]
    column: Vec<String>,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let (request, body) = source::read(&args.path)?;
    let ticket = hex::encode(local::random::<16>());
    let mut request = ImportRequest {
        dry_run: args.dry_run,
        encoding: args.encoding,
        columns: args.column.join("\n"),
        ticket: Some(ticket.clone()),
        ..request
    };
    // Within the repository, a path is the same in every checkout.
    let root = context.repository.as_ref().and_then(|repository| repository.checkout.canonicalize().ok());
    if let Some(inside) =
        request.path.as_ref().zip(root).and_then(|(path, root)| Path::new(path).strip_prefix(root).ok())
    {
        request.path = Some(inside.to_string_lossy().replace('\\', "/"));
    }
    let (client, route) = if is_export(&body) {
        // An export brings approvals with it, so only a person takes one in.
        let client = context.own_client(Access::Person).await?;
        let here = context.repository.as_ref().filter(|_| client.is_local());
        request.repository = here.map(|repository| repository.main.to_string_lossy().into_owned());
        (client, "/import".to_owned())
    } else {
        // Anyone may import. At a terminal the record names the person.
        let at_terminal = terminal::has_terminal() && context.given_token()?.is_none();
        let canvas = context.canvas(if at_terminal { Access::Person } else { Access::Agent }).await?;
        (canvas.client.clone(), canvas.path("/import"))
    };
    let send = async {
        let fill = |post: reqwest::RequestBuilder| post.query(&request).body(body.clone());
        anyhow::Ok(client.send(Method::POST, &route, Repeat::Never, fill).await?.json::<ImportReport>().await?)
    };
    let report = tokio::select! {
        report = send => report?,
        never = show_progress(&client, &ticket) => match never {},
    };
    context.print(&report, || describe(&report))
}

/// Draws a bar on a terminal, until it is dropped.
async fn show_progress(client: &Client, ticket: &str) -> Infallible {
    let bar = ProgressBar::new(100).with_finish(ProgressFinish::AndClear);
    let mut ticks = tokio::time::interval(POLL);
    ticks.tick().await;
    while !bar.is_hidden() {
        ticks.tick().await;
        let asked = client.send(Method::GET, &format!("/imports/{ticket}"), Repeat::Never, |get| get).await;
        let Ok(answer) = asked else { continue };
        let Ok(ImportProgress { step, percent }) = answer.json().await else { continue };
        let template =
            if percent.is_some() { "{msg} {bar:30} {percent}% ({elapsed})" } else { "{msg} {spinner} ({elapsed})" };
        bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.set_message(terminal::one_line(&step));
        bar.set_position(percent.unwrap_or(0).into());
        bar.tick();
    }
    std::future::pending().await
}

fn describe(report: &ImportReport) -> String {
    let ImportReport { open, done, dropped, dependencies, skipped, new, code, .. } = report;
    let (source, tasks) = (report.source(), count(report.tasks, "task"));
    let mut text = format!("{source}: {tasks} ({open} open, {done} done, {dropped} dropped)");
    let _ = writeln!(text, "; dependencies: {dependencies}; skipped: {skipped}");
    if !report.columns.is_empty() {
        let _ = writeln!(text, "Columns: {}", report.columns.join(", "));
    }
    for goal in &report.goals {
        let _ = writeln!(text, "  {} ({})", goal.title, goal.tasks);
        goal.sample.iter().filter(|_| report.dry_run).for_each(|title| _ = writeln!(text, "    {title}"));
    }
    report.not_added.iter().take(NAMED).for_each(|line| _ = writeln!(text, "not added: {line}"));
    if report.not_added.len() > NAMED {
        let _ = writeln!(text, "not added: {} more. --json names more of them.", report.tasks - new + skipped - NAMED);
    }
    report.warnings.iter().for_each(|warning| _ = writeln!(text, "warning: {warning}"));
    if report.without_done_when > 0 {
        let lacking = count(report.without_done_when, "open task");
        let _ = writeln!(text, "No done condition: {lacking}. `tandem amend ID --done-when TEXT` adds one.");
    }
    let added = count(*new, "task");
    text + &match (report.dry_run, &report.restores) {
        (true, Some(all)) => format!("This would restore the canvas {code}, with {all}. Nothing was changed."),
        (false, Some(all)) => format!("Restored the canvas {code}, with {all}."),
        _ if report.format == "tandem" => format!("The canvas {code} already has all of it."),
        (true, _) => format!("This would add {added}. Nothing was changed."),
        _ if *new == 0 => "Nothing in it is new.".to_owned(),
        _ => format!("Added {added}. `tandem inbox` shows what waits for your approval."),
    }
}
