use std::fmt::Write as _;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use indicatif::ProgressBar;
use server::transfer::is_export;
use shared::api::{EXPORT_BYTES, IMPORT_BYTES, ImportReport, ImportRequest};

use crate::client::{Method, Repeat};
use crate::output::one_line;
use crate::output::words::count;
use crate::{Access, Context, Failure, prompt};

/// Where tools keep their backlog, relative to a folder that someone might name for it.
const USUAL_FILES: [&str; 7] = [
    "issues.jsonl",
    ".beads/issues.jsonl",
    "tasks.json",
    "tasks/tasks.json",
    ".taskmaster/tasks/tasks.json",
    "tasks.md",
    "TODO.md",
];
const BACKLOG_MD_FOLDERS: [&str; 6] = ["", "tasks", "completed", "drafts", "milestones", "archive/tasks"];

/// Add another tool's backlog, or restore an export
///
/// It reads TODO.md, spec-kit's tasks.md, Beads JSONL, Task Master's tasks.json, a Backlog.md folder, `gh issue list
/// --json`, CSV or TSV with a title column, and what `tandem export` writes. Open items wait for your approval.
/// Importing again adds only what is new.
#[derive(clap::Args)]
pub struct Args {
    /// A file of up to 64 MB, a folder, or - for standard input
    path: PathBuf,
    /// Show what would be added, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let (request, body) = read(&args.path).map_err(|error| match error.downcast::<io::Error>() {
        Ok(error) => {
            Failure::new(format!("{} cannot be read: {error}.", args.path.display())).hint("check the path.").into()
        }
        Err(other) => other,
    })?;
    let mut request = ImportRequest { dry_run: args.dry_run, ..request };
    let (client, route) = if is_export(&body) {
        // An export brings approvals with it, so only a person takes one in.
        let client = context.own_client(Access::Person).await?;
        let here = context.repository.as_ref().filter(|_| client.is_local());
        request.repository = here.map(|repository| repository.main.to_string_lossy().into_owned());
        (client, "/import".to_owned())
    } else {
        // Anyone may import. At a terminal the record names the person.
        let at_terminal = prompt::has_terminal() && context.given_token()?.is_none();
        let canvas = context.canvas(if at_terminal { Access::Person } else { Access::Agent }).await?;
        (canvas.client.clone(), canvas.path("/import"))
    };
    let send = async |dry_run| {
        let query = ImportRequest { dry_run, ..request.clone() };
        let fill = |post: reqwest::RequestBuilder| post.query(&query).body(body.clone());
        anyhow::Ok(client.send(Method::POST, &route, Repeat::Never, fill).await?.json::<ImportReport>().await?)
    };
    let style = indicatif::ProgressStyle::with_template("{spinner} {msg} ({elapsed})")?;
    let progress = ProgressBar::new_spinner().with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    progress.set_message(format!(
        "Reading {} ({})",
        one_line(&request.name),
        indicatif::DecimalBytes(body.len() as u64)
    ));
    progress.enable_steady_tick(Duration::from_millis(100));
    if !progress.is_hidden() && !args.dry_run {
        // Reading is quick beside storing, and tells someone who is watching what they wait for.
        progress.set_message(format!("Adding {}", count(send(true).await?.new, "task")));
    }
    let report = send(args.dry_run).await?;
    progress.finish_and_clear();
    context.print(&report, || describe(&report))
}

fn read(path: &Path) -> anyhow::Result<(ImportRequest, Vec<u8>)> {
    if path == Path::new("-") {
        return Ok((ImportRequest { name: "input".into(), ..ImportRequest::default() }, bounded(io::stdin())?));
    }
    if !path.is_dir() {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        return Ok((ImportRequest { name, ..ImportRequest::default() }, bounded(fs::File::open(path)?)?));
    }
    let has_tasks = |folder: &PathBuf| {
        let lists = ["tasks", "completed"].into_iter().flat_map(|name| fs::read_dir(folder.join(name))).flatten();
        lists.flatten().any(|entry| entry.file_name().to_string_lossy().to_lowercase().ends_with(".md"))
    };
    let mut found: Vec<_> = USUAL_FILES.iter().map(|name| path.join(name)).filter(|file| file.is_file()).collect();
    found.extend([path.to_owned(), path.join("backlog"), path.join(".backlog")].into_iter().filter(has_tasks));
    match &found[..] {
        [] if holds_task_files(path) => read_folder(path),
        [] => {
            let hint = "name the file itself, such as specs/NAME/tasks.md. For Beads, run `bd export` first.";
            Err(Failure::new(format!("No backlog was found in {}.", path.display())).hint(hint).into())
        }
        [only] if only.is_dir() => read_folder(only),
        [only] => read(only),
        several => {
            let hint = format!("name one: {}.", crate::output::words::joined(several.iter().map(|it| it.display())));
            Err(Failure::new("This folder holds more than one backlog.").hint(hint).into())
        }
    }
}

/// Backlog.md's own files, which start with front matter in whatever encoding, and not a README.
fn holds_task_files(folder: &Path) -> bool {
    let has_front_matter = |file: &PathBuf| {
        let mut start = Vec::new();
        let _ = fs::File::open(file).and_then(|file| file.take(64).read_to_end(&mut start));
        start.iter().filter(|byte| byte.is_ascii_graphic()).take(3).eq(b"---")
    };
    let entries = BACKLOG_MD_FOLDERS.into_iter().flat_map(|part| fs::read_dir(folder.join(part))).flatten().flatten();
    let is_page = |file: &PathBuf| file.is_file() && file.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"));
    entries.map(|entry| entry.path()).filter(is_page).any(|file| has_front_matter(&file))
}

fn read_folder(folder: &Path) -> anyhow::Result<(ImportRequest, Vec<u8>)> {
    let name = folder.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let (mut listing, mut bytes) = (Vec::new(), Vec::new());
    for part in BACKLOG_MD_FOLDERS.into_iter().filter(|part| folder.join(part).is_dir()) {
        let mut files: Vec<_> =
            fs::read_dir(folder.join(part))?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
        files.sort();
        for file in files.iter().filter(|file| file.is_file() && ImportRequest::reads(&file.to_string_lossy())) {
            let path = Path::new(&name).join(part).join(file.file_name().unwrap_or_default());
            listing.push((path.to_string_lossy().into_owned(), fs::File::open(file)?.read_to_end(&mut bytes)?));
            anyhow::ensure!(bytes.len() <= IMPORT_BYTES, too_large(IMPORT_BYTES));
        }
    }
    let body = [ImportRequest::listing(&listing).as_bytes(), &bytes].concat();
    Ok((ImportRequest { name, folder: true, ..ImportRequest::default() }, body))
}

fn bounded(mut source: impl Read) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.by_ref().take(1024).read_to_end(&mut bytes)?;
    let limit = if is_export(&bytes) { EXPORT_BYTES } else { IMPORT_BYTES };
    source.take(limit as u64).read_to_end(&mut bytes)?;
    anyhow::ensure!(bytes.len() <= limit, too_large(limit));
    Ok(bytes)
}

fn too_large(limit: usize) -> Failure {
    Failure::new(format!("An import holds {} MB at most.", limit >> 20)).code("too_large").hint("split it into parts.")
}

fn describe(report: &ImportReport) -> String {
    let ImportReport { open, done, dropped, dependencies, skipped, new, code, .. } = report;
    let (source, tasks) = (report.source(), count(report.tasks, "task"));
    let mut text = format!("{source}: {tasks} ({open} open, {done} done, {dropped} dropped)");
    let _ = writeln!(text, "; dependencies: {dependencies}; skipped: {skipped}");
    for goal in &report.goals {
        let _ = writeln!(text, "  {} ({})", goal.title, goal.tasks);
        goal.sample.iter().filter(|_| report.dry_run).for_each(|title| _ = writeln!(text, "    {title}"));
    }
    report.warnings.iter().for_each(|warning| _ = writeln!(text, "warning: {warning}"));
    if report.without_done_when > 0 {
        let lacking = count(report.without_done_when, "open task");
        let _ = writeln!(text, "No done condition: {lacking}. `tandem amend ID --done-when TEXT` adds one.");
    }
    let added = count(*new, "task");
    text + &match (report.dry_run, report.format.as_str()) {
        (_, "tandem") if *new == 0 && report.tasks > 0 => format!("The canvas {code} already has all of it."),
        (false, "tandem") => format!("Restored the canvas {code}."),
        (true, _) => format!("This would add {added}. Nothing was changed."),
        _ if *new == 0 => "Nothing in it is new.".to_owned(),
        _ => format!("Added {added}. `tandem inbox` shows what waits for your approval."),
    }
}
