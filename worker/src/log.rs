//! A mission's log, sent to the server as it is written, and its transcript, sent when it ends.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use agents::Sink;
use local::Redactor;
use local::terminal::{clean, without_escapes};
use shared::api::missions::{LOG_BYTES, LogLines, PAPER_BYTES};
use shared::{LeaseId, LogStep};
use tokio::sync::Notify;

use super::link::Link;

/// Lines that come this close together travel together.
const BATCH: Duration = Duration::from_millis(500);
const LINE_CHARS_MAX: usize = 2_000;

pub struct MissionLog {
    pages: Mutex<Pages>,
    written: Notify,
    redactor: Redactor,
}

#[derive(Default)]
struct Pages {
    unsent: LogLines,
    log_bytes: usize,
    transcript: String,
}

impl MissionLog {
    pub fn new(redactor: Redactor) -> Arc<Self> {
        Arc::new(Self { pages: Mutex::default(), written: Notify::new(), redactor })
    }

    /// Only its first line can be a step. The rest may quote an agent's command, or what one printed.
    pub fn say(&self, text: &str) {
        for (index, line) in clean(&self.redact(&without_escapes(text))).lines().enumerate() {
            let line = if index == 0 { line.to_owned() } else { LogStep::unsigned(line) };
            self.log(&line[..line.floor_char_boundary(LINE_CHARS_MAX)]);
        }
    }

    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    pub fn redact(&self, text: &str) -> String {
        self.redactor.redact(text)
    }

    pub fn take_transcript(&self) -> String {
        std::mem::take(&mut self.pages().transcript)
    }

    /// Sends lines for as long as it is polled.
    pub async fn stream(&self, link: &Link, lease: LeaseId) -> std::convert::Infallible {
        loop {
            self.written.notified().await;
            tokio::time::sleep(BATCH).await;
            self.flush(link, lease).await;
        }
    }

    /// Prints lines for as long as it is polled, where there is a person and no mission.
    pub async fn echo(&self) -> std::convert::Infallible {
        loop {
            self.written.notified().await;
            self.echo_unsent();
        }
    }

    pub fn echo_unsent(&self) {
        std::mem::take(&mut self.pages().unsent.lines).into_iter().for_each(local::terminal::note);
    }

    /// Lines are numbered, so sending one twice does no harm.
    pub async fn flush(&self, link: &Link, lease: LeaseId) {
        let batch = self.pages().unsent.clone();
        if !batch.lines.is_empty() && link.append_log(lease, &batch).await.is_ok() {
            let unsent = &mut self.pages().unsent;
            let sent = (batch.from + batch.lines.len() as u64).saturating_sub(unsent.from);
            unsent.lines.drain(..sent as usize);
            unsent.from += sent;
        }
    }

    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.pages.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sink for MissionLog {
    fn log(&self, line: &str) {
        let mut pages = self.pages();
        let before = pages.log_bytes;
        pages.log_bytes += line.len() + 1;
        if let Some(line) = within(LOG_BYTES, before, line, "The log is full. The mission goes on.") {
            pages.unsent.lines.push(line.to_owned());
            self.written.notify_one();
        }
    }

    fn transcript(&self, line: &str) {
        const CUT: &str = "[The rest of the transcript was too long to keep.]";
        let transcript = &mut self.pages().transcript;
        if !transcript.trim_end().ends_with(CUT) {
            transcript
                .extend(within(PAPER_BYTES, transcript.len(), line, CUT).into_iter().flat_map(|line| [line, "\n"]));
        }
    }
}

/// The line if it fits, the notice for the first that does not, and nothing after that.
fn within<'a>(limit: usize, used: usize, line: &'a str, notice: &'a str) -> Option<&'a str> {
    let room = (limit - notice.len() - 1).checked_sub(used)?;
    Some(if line.len() < room { line } else { notice })
}
