//! The one door between a run and its sink.

use std::path::{MAIN_SEPARATOR, Path};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use local::Redactor;
use local::terminal::without_escapes;
use serde_json::Value;
use shared::{LogStep, LogStepKind};

use crate::Sink;

const LINE_CHARS_MAX: usize = 400;
/// Caps what a runaway agent can make the worker store.
const LOG_BYTES_MAX: usize = 1 << 20;
const TRANSCRIPT_BYTES_MAX: usize = 32 << 20;

pub(crate) struct Log {
    sink: Arc<dyn Sink>,
    redactor: Redactor,
    /// How a path in the worktree begins, which a reader can do without.
    folder: String,
    log_bytes: AtomicUsize,
    transcript_bytes: AtomicUsize,
}

impl Log {
    pub fn new(sink: Arc<dyn Sink>, redactor: Redactor, worktree: &Path) -> Self {
        let folder = format!("{}{MAIN_SEPARATOR}", worktree.display());
        Self { sink, redactor, folder, log_bytes: AtomicUsize::new(0), transcript_bytes: AtomicUsize::new(0) }
    }

    pub fn redact(&self, text: &str) -> String {
        self.redactor.redact(text)
    }

    /// Shows a person what the agent did or printed, which cannot pass for a person's message or for Tandem's own run.
    pub fn say(&self, text: &str) {
        let text = self.redact(&without_escapes(text));
        let text = if text.starts_with(LogStep::CALL) { text.replace(&self.folder, "") } else { text };
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let line = printable(line);
            match LogStep::of(&line).kind {
                LogStepKind::Told | LogStepKind::Checked | LogStepKind::Output => self.write(&LogStep::unsigned(&line)),
                _ => self.write(&line),
            }
        }
    }

    /// A person's message, once it has gone in.
    pub fn told(&self, text: &str) {
        self.redact(&signed(LogStep::MESSAGE, text)).lines().for_each(|line| self.write(&printable(line)));
    }

    fn write(&self, line: &str) {
        within(&self.log_bytes, LOG_BYTES_MAX, line, |line| self.sink.log(line));
    }

    pub fn record(&self, line: &str) {
        within(&self.transcript_bytes, TRANSCRIPT_BYTES_MAX, &self.redact(line), |line| self.sink.transcript(line));
    }
}

/// Keys are to be blanked before a line is cut here, or half a key could get through.
fn printable(line: &str) -> String {
    let mut letters = line.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let mut line: String = letters.by_ref().take(LINE_CHARS_MAX).collect();
    line.extend(letters.next().map(|_| '…'));
    line
}

fn within(used: &AtomicUsize, bytes_max: usize, line: &str, send: impl Fn(&str)) {
    match used.fetch_add(line.len() + 1, Ordering::Relaxed) {
        before if before + line.len() < bytes_max => send(line),
        before if before <= bytes_max => send("[Tandem keeps no more of this run's output.]"),
        _ => {}
    }
}

/// A tool call as a person would skim it: `→ Write src/cart.rs`.
pub(crate) fn tool_call(name: &str, arguments: &Value) -> String {
    let name = first_line(name).trim_start_matches("mcp__tandem__").trim_start_matches("mcp_tandem_");
    let telling = ["command", "pattern", "file_path", "path", "query", "verdict", "note", "result", "goal", "name"];
    let subject = telling.iter().find_map(|key| arguments[key].as_str()).unwrap_or_default();
    format!("{}{name} {}", LogStep::CALL, first_line(subject)).trim_end().to_owned()
}

pub(crate) fn tool_error(text: &str) -> String {
    format!("{}{}", LogStep::ERROR, first_line(text))
}

/// What the model said. Each line is signed, so that none can pose as something that it did.
pub(crate) fn words(text: &str) -> String {
    signed(LogStep::WORDS, text)
}

fn signed(sign: &str, text: &str) -> String {
    let text = without_escapes(text);
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines.map(|line| format!("{sign}{line}")).collect::<Vec<_>>().join("\n")
}

fn first_line(text: &str) -> &str {
    text.trim().lines().next().unwrap_or_default()
}
