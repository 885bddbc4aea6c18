use std::fs;
use std::path::{Path, PathBuf};

use shared::ImportedStatus;
use tandem_import::{Backlog, ImportError, Options, SourceFile};

/// One fixture for each format that is a single file.
pub const FILES: [&str; 8] =
    ["TODO.md", "tasks.md", "issues.jsonl", "tasks.json", "issues.json", "sheet.csv", "kiro.md", "project.json"];

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

pub fn fixture(name: &str) -> String {
    fs::read_to_string(fixtures().join(name)).unwrap().replace("\r\n", "\n")
}

/// Each file's path in the Backlog.md fixture, and its text.
pub fn backlog_folder() -> Vec<(String, String)> {
    let (mut files, mut paths) = (Vec::new(), vec!["backlog".to_owned()]);
    while let Some(path) = paths.pop() {
        match fs::read_dir(fixtures().join(&path)) {
            Ok(entries) => {
                paths.extend(entries.map(|entry| format!("{path}/{}", entry.unwrap().file_name().display())))
            }
            Err(_) => files.push((path.clone(), fixture(&path))),
        }
    }
    files
}

pub fn attempt_folder(files: &[(String, impl AsRef<[u8]>)]) -> Result<Backlog, ImportError> {
    tandem_import::read(
        &files.iter().map(|(name, bytes)| SourceFile { name, bytes: bytes.as_ref() }).collect::<Vec<_>>(),
        &Options::default(),
    )
}

pub fn attempt(name: &str, bytes: impl AsRef<[u8]>) -> Result<Backlog, ImportError> {
    attempt_with(name, bytes, &Options::default())
}

pub fn attempt_with(name: &str, bytes: impl AsRef<[u8]>, options: &Options) -> Result<Backlog, ImportError> {
    tandem_import::read(&[SourceFile { name, bytes: bytes.as_ref() }], options)
}

/// Each goal's brief.
pub fn briefs(backlog: &Backlog) -> Vec<String> {
    backlog.clone().goals([]).iter().map(|goal| goal.brief.to_string()).collect()
}

#[track_caller]
pub fn read(name: &str, bytes: impl AsRef<[u8]>) -> Backlog {
    attempt(name, bytes).unwrap()
}

/// A line for each task: `goal: [x] title <- what it waits for`.
pub fn outline(backlog: &Backlog) -> Vec<String> {
    let line = |task: &tandem_import::BacklogTask| {
        let mark = match task.outcome {
            ImportedStatus::Open => ' ',
            ImportedStatus::Done => 'x',
            ImportedStatus::Dropped => '~',
        };
        let waits: String = task.depends_on.iter().flat_map(|at| [" <- ", &backlog.tasks[*at].title]).collect();
        format!("{}: [{mark}] {}{waits}", task.goal, task.title)
    };
    backlog.tasks.iter().map(line).collect()
}

pub fn has_cycle(backlog: &Backlog) -> bool {
    let mut placed = vec![false; backlog.tasks.len()];
    let is_next = |placed: &[bool], at: usize| !placed[at] && backlog.tasks[at].depends_on.iter().all(|it| placed[*it]);
    while let Some(next) = (0..placed.len()).find(|at| is_next(&placed, *at)) {
        placed[next] = true;
    }
    placed.contains(&false)
}
