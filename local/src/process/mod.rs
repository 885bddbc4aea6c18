//! Runs a program so that nothing of it outlives the run: not a cancel, a timeout, or the death of this process.

#[cfg(unix)]
mod attended;
mod door;
mod lines;
mod platform;

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::sync::CancellationToken;

pub use self::door::Door;
use self::lines::{Excerpt, Lines};
use self::platform::Family;
pub use self::platform::{find_program, fits_an_argument, link, shell_quote};
use crate::sandbox::Cell;
use crate::terminal::without_escapes;

/// How long to keep reading pipes that something out of our reach still holds open.
const DRAIN_LIMIT: Duration = Duration::from_secs(2);

/// A program to run under supervision. It reads nothing and has no time limit, unless it is given them.
pub struct Process {
    command: Command,
    cell: Option<Cell>,
    stdin: String,
    later_stdin: Option<UnboundedReceiver<String>>,
    time_limit: Duration,
    cancel: CancellationToken,
    dismissal: CancellationToken,
    output_bytes_max: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// A death by signal is 128 plus the signal, as in a shell.
    Code(i32),
    TimedOut,
    Cancelled,
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub exit: Exit,
    pub duration: Duration,
    /// Both streams as they arrived. The middle of a long output is left out.
    pub output: String,
    /// If it failed and that looks like the sandbox's doing: what it was kept from, and the setting that allows it.
    pub refusal: Option<String>,
}

impl Process {
    fn from_command(mut command: Command, folder: &Path, cell: Option<Cell>) -> Self {
        command.current_dir(folder);
        let (stdin, later_stdin, cancel, dismissal) = Default::default();
        let (time_limit, output_bytes_max) = (Duration::MAX, 32 * 1024);
        Self { command, cell, stdin, later_stdin, time_limit, cancel, dismissal, output_bytes_max }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn envs(mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        self.command.envs(variables);
        self
    }

    pub fn without_envs(mut self, names: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        for name in names {
            self.command.env_remove(name);
        }
        self
    }

    pub fn stdin(self, text: impl Into<String>) -> Self {
        Self { stdin: text.into(), ..self }
    }

    /// Keeps its stdin open for what is sent, until the sender is dropped.
    pub fn later_stdin(self, later_stdin: Option<UnboundedReceiver<String>>) -> Self {
        Self { later_stdin, ..self }
    }

    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    pub fn cancel(self, cancel: CancellationToken) -> Self {
        Self { cancel, ..self }
    }

    /// About how much of the output to keep in [`Finished::output`]. Default 32 KiB.
    pub fn output_bytes_max(self, output_bytes_max: usize) -> Self {
        Self { output_bytes_max, ..self }
    }

    /// For a program that lingers after its work. Once this is cancelled, it is ended with next to no time to tidy up,
    /// and counts as having exited with 0.
    pub fn dismissal(self, dismissal: CancellationToken) -> Self {
        Self { dismissal, ..self }
    }

    /// Runs to the end, passing on each line of output without its colours. Fails only if the program cannot
    /// be started or waited for.
    pub async fn run(mut self, mut on_line: impl FnMut(Stream, &str) + Send) -> io::Result<Finished> {
        let started = Instant::now();
        if self.cancel.is_cancelled() {
            return Ok(Finished {
                exit: Exit::Cancelled,
                duration: Duration::ZERO,
                output: String::new(),
                refusal: None,
            });
        }
        let mut enclosed = None;
        if let Some(cell) = &self.cell {
            let (command, enclosure) = cell.enclose(self.command.as_std())?;
            (self.command, enclosed) = (command.into(), Some(enclosure));
        }
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut family = Family::spawn(self.command).await?;
        let (mut stdin, stdout, stderr) = family.pipes()?;
        // A program is free to leave its input unread.
        let feeding = tokio::spawn(async move {
            stdin.write_all(self.stdin.as_bytes()).await.ok()?;
            let mut later = self.later_stdin?;
            while let Some(text) = later.recv().await {
                stdin.write_all(text.as_bytes()).await.ok()?;
                stdin.flush().await.ok()?;
            }
            Some(())
        });

        let ending = async {
            let exit = tokio::select! {
                code = family.wait() => code.map(Exit::Code),
                () = tokio::time::sleep(self.time_limit) => Ok(Exit::TimedOut),
                () = self.cancel.cancelled() => Ok(Exit::Cancelled),
                () = self.dismissal.cancelled() => Ok(Exit::Code(0)),
            };
            let duration = started.elapsed();
            if self.dismissal.is_cancelled() {
                family.end_in_haste().await;
            } else {
                family.end().await;
            }
            exit.map(|exit| (exit, duration))
        };
        let mut excerpt = Excerpt::new(self.output_bytes_max);
        let ended = {
            let reading = async {
                let mut lines = Lines::new(stdout, stderr);
                while let Some((stream, line)) = lines.next().await {
                    let line = without_escapes(&line);
                    excerpt.push(&line);
                    on_line(stream, &line);
                }
            };
            tokio::pin!(ending, reading);
            tokio::select! {
                ended = &mut ending => {
                    tokio::time::timeout(DRAIN_LIMIT, reading).await.ok();
                    ended
                }
                () = &mut reading => ending.await,
            }
        };
        feeding.abort();
        let (exit, duration) = ended?;
        let (output, has_failed) = (excerpt.into_text(), matches!(exit, Exit::Code(1..)));
        let refusal = enclosed.filter(|_| has_failed).and_then(|enclosed| enclosed.refusal_in(&output));
        Ok(Finished { exit, duration, output, refusal })
    }
}
