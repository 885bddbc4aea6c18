//! The session files in which the CLIs, but for Claude Code, note each reply's tokens. Their streams tell them only at a
//! clean end, if at all.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::{AgentCli, Reader};

/// The agent can write here, and the folder is searched after every line.
const ENTRIES_MAX: usize = 2_000;

pub(super) struct SessionFiles {
    client: AgentCli,
    folder: PathBuf,
    /// How many bytes of each file have been read.
    files: BTreeMap<PathBuf, u64>,
}

impl SessionFiles {
    pub fn new(client: AgentCli, folder: PathBuf) -> Self {
        Self { client, folder, files: BTreeMap::new() }
    }

    /// Gives the reader the lines that are new.
    pub fn catch_up(&mut self, reader: &mut Reader) {
        for path in self.find(reader.session()) {
            self.files.entry(path).or_default();
        }
        for (path, done) in &mut self.files {
            read_on(path, done, reader).ok();
        }
    }

    /// Kimi Code tells its session's id only at a clean end. It also names a folder after it.
    pub fn kimi_session(&self) -> Option<String> {
        let file = self.files.keys().next().filter(|_| self.client == AgentCli::Kimi)?;
        Some(file.strip_prefix(&self.folder).ok()?.iter().nth(1)?.to_str()?.to_owned())
    }

    fn find(&self, session: Option<&str>) -> Vec<PathBuf> {
        let (ending, most) = match (self.client, session) {
            (AgentCli::Codex, Some(session)) if self.files.is_empty() => (format!("-{session}.jsonl"), 1),
            (AgentCli::Gemini | AgentCli::Qwen | AgentCli::OpenCode | AgentCli::Acp, _) => {
                (".jsonl".to_owned(), usize::MAX)
            }
            (AgentCli::Kimi, _) => ("wire.jsonl".to_owned(), usize::MAX),
            (AgentCli::Copilot, _) => ("events.jsonl".to_owned(), usize::MAX),
            _ => return Vec::new(),
        };
        let walk = ignore::WalkBuilder::new(&self.folder).standard_filters(false).build();
        let entries = walk.take(ENTRIES_MAX).flatten();
        let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        files
            .map(ignore::DirEntry::into_path)
            .filter(|path| path.to_string_lossy().ends_with(&ending))
            .take(most)
            .collect()
    }
}

fn read_on(path: &Path, done: &mut u64, reader: &mut Reader) -> io::Result<()> {
    // The agent can write here, and opening a pipe would wait for ever.
    if !path.symlink_metadata()?.is_file() {
        return Ok(());
    }
    let (mut file, mut line) = (BufReader::new(File::open(path)?), Vec::new());
    file.seek(SeekFrom::Start(*done))?;
    while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        *done += line.len() as u64;
        reader.read_journal(&String::from_utf8_lossy(&line));
        line.clear();
    }
    Ok(())
}
