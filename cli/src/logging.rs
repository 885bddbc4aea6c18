//! What a server or a worker prints while it runs: text, or with `--json` one object a line. No secret is in either.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, IsTerminal, Write};
use std::panic::PanicHookInfo;

use local::{Redactor, terminal};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub fn start(as_json: bool) {
    let level = std::env::var("TANDEM_LOG").ok().and_then(|level| level.parse::<tracing::Level>().ok());
    let level = level.map_or(LevelFilter::INFO, LevelFilter::from_level);
    // Below warnings, libraries log whole requests and the values of queries.
    let filter = Targets::new().with_default(level.min(LevelFilter::WARN)).with_target("tandem", level);
    let secrets = Redactor::from_environment();
    let lines =
        tracing_subscriber::fmt::layer().with_writer(move || ScreenedStderr { secrets: secrets.clone(), as_json });
    let lines = match as_json {
        true => lines.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed(),
        false => lines.with_ansi(io::stderr().is_terminal()).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(filter).init();
    std::panic::set_hook(Box::new(log_panic));
    if as_json {
        terminal::log_remarks();
    }
}

fn log_panic(panic: &PanicHookInfo) {
    let backtrace = Some(Backtrace::capture()).filter(|trace| trace.status() == BacktraceStatus::Captured);
    tracing::error!(backtrace = backtrace.map(tracing::field::display), "{panic}");
}

/// Standard error. Each write is one whole entry.
struct ScreenedStderr {
    secrets: Redactor,
    as_json: bool,
}

impl Write for ScreenedStderr {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let text = self.secrets.redact_log(&String::from_utf8_lossy(entry));
        let text = if self.as_json { terminal::escape_json(&text) } else { text };
        // A log that nobody reads any more must not stop the work.
        let _ = io::stderr().write_all(text.as_bytes());
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
