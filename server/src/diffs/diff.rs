//! A change between two commits, parsed for the board and bounded in size.

use local::{Git, GitError};
use shared::api::git::{Diff, DiffLine, FileChange, FileDiff, Hunk};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

const FILES_MAX: usize = 1_000;
/// How much of a patch is read, so that one huge file costs no more than this.
const READ_BYTES_MAX: u64 = 32 << 20;
const SHOWN_BYTES_MAX: usize = 1 << 20;
/// A generated file must not crowd out the ones that a person wrote.
const SHOWN_BYTES_PER_FILE: usize = 100 << 10;

/// What changed from one commit or tree to another, in all files or `only` in some.
pub async fn between(git: &Git, from: &str, to: &str, only: Option<&[String]>) -> Result<Diff, GitError> {
    let compare = |more: &[&'static str]| {
        [&["diff-tree", "-r", "--find-renames"], more, &["--end-of-options", from, to, "--"]].concat()
    };
    let mut files = summarize(&git.list(&compare(&["-z", "--raw", "--numstat"])).await?);
    files.retain(|file| only.is_none_or(|paths| paths.contains(&file.path)));
    let files_omitted = files.len().saturating_sub(FILES_MAX);
    files.truncate(FILES_MAX);

    let per_file = if files.len() == 1 { SHOWN_BYTES_MAX } else { SHOWN_BYTES_PER_FILE };
    let mut command = git.command(compare(&["--patch"]));
    if only.is_some() {
        command.args(files.iter().flat_map(|file| file.renamed_from.iter().chain([&file.path])));
    }
    let read = async {
        let mut child = command.env("GIT_LITERAL_PATHSPECS", "1").spawn()?;
        let Some(stdout) = child.stdout.take() else { return Ok(()) };
        let mut lines = BufReader::new(stdout.take(READ_BYTES_MAX)).split(b'\n');
        let mut parser = Parser { files: &mut files, per_file, room: SHOWN_BYTES_MAX, at: Position::default() };
        while let Some(line) = lines.next_segment().await? {
            if parser.add(&String::from_utf8_lossy(&line)).is_none() {
                break;
            }
        }
        Ok(())
    };
    read.await.map_err(|source| GitError::Launch { dir: git.dir().into(), source })?;
    for file in &mut files {
        let shown = file.hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| line.old.and(line.new).is_none());
        file.truncated = shown.count() < (file.added as usize + file.removed as usize);
    }
    Ok(Diff { commit: Some(to.to_owned()), files, files_omitted, ..Diff::default() })
}

/// Reads `--raw` records, which are followed by one `--numstat` record each, in the same order.
fn summarize(fields: &[String]) -> Vec<FileDiff> {
    let mut fields = fields.iter().cloned().peekable();
    let mut files = Vec::new();
    while let Some(raw) = fields.next_if(|field| field.starts_with(':')) {
        let change = match raw.rsplit(' ').next().and_then(|status| status.chars().next()) {
            Some('A') => FileChange::Added,
            Some('D') => FileChange::Deleted,
            Some('R') => FileChange::Renamed,
            _ => FileChange::Modified,
        };
        let renamed_from = if change == FileChange::Renamed { fields.next() } else { None };
        files.push(FileDiff { path: fields.next().unwrap_or_default(), renamed_from, change, ..FileDiff::default() });
    }
    for file in &mut files {
        let counts = fields.next().unwrap_or_default();
        let mut numbers = counts.split('\t').map(|number| number.parse().unwrap_or(0));
        (file.added, file.removed) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
        file.binary = counts.starts_with('-');
        if file.renamed_from.is_some() {
            fields.nth(1);
        }
    }
    files
}

/// Fills in the hunks of files that are in the patch's order.
struct Parser<'a> {
    files: &'a mut [FileDiff],
    per_file: usize,
    room: usize,
    at: Position,
}

#[derive(Default)]
struct Position {
    /// How many files have begun.
    files: usize,
    heading: String,
    bytes: usize,
    /// The next old and new line numbers, within a hunk.
    lines: Option<(u32, u32)>,
}

impl Parser<'_> {
    /// Nothing once there is no point in reading on.
    fn add(&mut self, line: &str) -> Option<()> {
        if line.starts_with("diff --git ") {
            // A file that became a link is two patches under one heading.
            let files = self.at.files + usize::from(line != self.at.heading);
            self.at = Position { files, heading: line.to_owned(), ..Position::default() };
            return Some(());
        }
        let file = self.files.get_mut(self.at.files.checked_sub(1)?)?;
        self.at.bytes += line.len() + 1;
        if self.at.bytes > self.per_file {
            return Some(());
        }
        self.room = self.room.checked_sub(line.len() + 1)?;
        if let Some(ranges) = line.strip_prefix("@@ -") {
            let mut starts = ranges.split(" +").map(|range| range.split([',', ' ']).next()?.parse().ok());
            self.at.lines = starts.next().flatten().zip(starts.next().flatten());
            file.hunks.push(Hunk { header: line.to_owned(), lines: Vec::new() });
        } else if let (Some((old, new)), Some(hunk)) = (&mut self.at.lines, file.hunks.last_mut()) {
            let next = |number: &mut u32| Some(std::mem::replace(number, *number + 1));
            let (old, new) = match line.bytes().next() {
                Some(b'+') => (None, next(new)),
                Some(b'-') => (next(old), None),
                Some(b' ') | None => (next(old), next(new)),
                Some(_) => return Some(()),
            };
            hunk.lines.push(DiffLine {
                old,
                new,
                text: line.get(1..).unwrap_or_default().trim_end_matches('\r').to_owned(),
                syntax: Vec::new(),
            });
        }
        Some(())
    }
}
