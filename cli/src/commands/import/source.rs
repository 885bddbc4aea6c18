//! Finds the backlog at a path, and reads it into the body of a request.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{fs, io};

use local::Failure;
use server::transfer::is_export;
use shared::api::{EXPORT_BYTES, IMPORT_BYTES, ImportRequest, PIPED};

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

pub fn read(path: &Path) -> anyhow::Result<(ImportRequest, Vec<u8>)> {
    read_any(path).map_err(|error| match error.downcast::<io::Error>() {
        Ok(error) => {
            Failure::new(format!("{} cannot be read: {error}.", path.display())).hint("check the path.").into()
        }
        Err(other) => other,
    })
}

fn read_any(path: &Path) -> anyhow::Result<(ImportRequest, Vec<u8>)> {
    if path == Path::new("-") {
        return Ok((ImportRequest { name: PIPED.into(), ..ImportRequest::default() }, bounded(io::stdin())?));
    }
    if !path.is_dir() {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        return Ok((
            ImportRequest { name, path: kept_at(path), ..ImportRequest::default() },
            bounded(fs::File::open(path)?)?,
        ));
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
        [only] => {
            local::terminal::note(format!("Only {} is read. Import any other file by its name.", only.display()));
            read_any(only)
        }
        several => {
            let hint = format!("name one: {}.", local::words::joined(several.iter().map(|it| it.display())));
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
        for file in files.iter().filter(|file| file.is_file()) {
            let path = Path::new(&name).join(part).join(file.file_name().unwrap_or_default());
            let path = path.to_string_lossy().into_owned();
            let length = if ImportRequest::reads(&path) { fs::File::open(file)?.read_to_end(&mut bytes)? } else { 0 };
            listing.push((path, length));
            anyhow::ensure!(bytes.len() <= IMPORT_BYTES, too_large(IMPORT_BYTES));
        }
    }
    let body = [ImportRequest::listing(&listing).as_bytes(), &bytes].concat();
    Ok((ImportRequest { name, path: kept_at(folder), folder: true, ..ImportRequest::default() }, body))
}

/// Nothing for a pipe that a shell gave a name, such as `/dev/stdin`.
fn kept_at(path: &Path) -> Option<String> {
    let real = path.canonicalize().ok().filter(|real| real.is_file() || real.is_dir())?;
    Some(real.to_string_lossy().into_owned())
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
