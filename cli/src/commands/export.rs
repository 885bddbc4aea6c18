use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use client::{Access, Method, Repeat};
use local::{Failure, terminal, words};
use shared::api::{ExportFormat, ExportRequest};

use super::backup::save;
use crate::Context;

/// Write the canvas out: all of it, or its tasks as Markdown or CSV
///
/// The default, JSON lines, holds the whole record and the documents, and `tandem import` restores it.
#[derive(clap::Args)]
pub struct Args {
    /// A file to write [default: standard output]
    file: Option<PathBuf>,
    /// jsonl, markdown or csv [default: by the file's extension, or else jsonl]
    #[arg(long, value_parser = words::variant::<ExportFormat>)]
    format: Option<ExportFormat>,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let file = args.file.filter(|file| file.as_os_str() != "-");
    let extension = file.as_ref().and_then(|file| Some(file.extension()?.to_str()?.to_lowercase())).unwrap_or_default();
    if matches!(extension.as_str(), "xlsx" | "xls" | "ods" | "tsv") {
        let hint = "name a .csv file, which every spreadsheet opens.";
        return Err(Failure::usage(format!("Tandem writes no .{extension} files.")).hint(hint).into());
    }
    // `tandem export TODO.md` is one slip away from `tandem import TODO.md`.
    if let Some(file) = file.as_ref().filter(|file| !args.force && file.metadata().is_ok_and(|found| found.len() > 0)) {
        return Err(Failure::new(format!("{} exists.", file.display()))
            .hint("name a new file, or pass --force.")
            .into());
    }
    let request = ExportRequest { format: args.format.or_else(|| words::variant(&extension).ok()).unwrap_or_default() };
    let canvas = context.canvas(Access::Agent).await?;
    let response =
        canvas.client.send(Method::GET, &canvas.path("/export"), Repeat::Safe, |get| get.query(&request)).await?;
    let mut warnings: Vec<String> = Vec::new();
    if request.format == ExportFormat::Jsonl {
        warnings = canvas.get("/export/warnings").await?;
        warnings.iter().for_each(|warning| terminal::note(format!("warning: {warning}")));
    }
    if let Some(file) = file {
        let bytes = save(response, &file, |_| Ok(())).await?;
        let report = serde_json::json!({"file": file, "format": request.format, "bytes": bytes, "warnings": warnings});
        return context.print(&report, || format!("Wrote {}.", file.display()));
    }
    let bytes = response.bytes().await?;
    if io::stdout().is_terminal() {
        terminal::say(String::from_utf8_lossy(&bytes));
        return Ok(());
    }
    // A file or a pipe gets every byte, since hashes cover them.
    match io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
