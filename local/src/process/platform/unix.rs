//! Linux and macOS: a watchdog process ends the family, so that it ends even if we are killed.
//!
//! process-wrap would end only the group, and only while we live.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::io::AsyncWriteExt;
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

const SHELL: &str = "/bin/sh";

/// A child and every process that it starts. Dropping it ends them all.
pub struct Family {
    leader: Child,
    /// Acts when its stdin closes.
    watchdog: Child,
}

impl Family {
    pub async fn spawn(command: Command) -> io::Result<Self> {
        Self::spawn_with(command, || Ok(())).await
    }

    /// `in_session` runs in the child before its program does, and must be async-signal-safe.
    pub async fn spawn_with(mut command: Command, in_session: fn() -> io::Result<()>) -> io::Result<Self> {
        let mark = fresh_mark();
        // Started first and in a group of its own: there is no moment, and no signal to our group, that it misses.
        let mut watchdog = Command::new(SHELL)
            .args(["-c", include_str!("watchdog.sh"), "tandem-watchdog", &mark])
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        // A session of its own, in which it cannot type at the person's terminal.
        // SAFETY: setsid is async-signal-safe and touches no memory.
        unsafe { command.pre_exec(move || nix::unistd::setsid().map_err(io::Error::from).and_then(|_| in_session())) };
        let leader = command.env(&mark, "1").spawn()?;
        if let Some((orders, pid)) = watchdog.stdin.as_mut().zip(leader.id()) {
            orders.write_all(format!("{pid}\n").as_bytes()).await?;
        }
        Ok(Self { leader, watchdog })
    }

    pub fn pipes(&mut self) -> io::Result<(ChildStdin, ChildStdout, ChildStderr)> {
        match (self.leader.stdin.take(), self.leader.stdout.take(), self.leader.stderr.take()) {
            (Some(stdin), Some(stdout), Some(stderr)) => Ok((stdin, stdout, stderr)),
            _ => Err(io::Error::other("the child has no pipes")),
        }
    }

    /// Waits for the child itself, and not for what it left running.
    pub async fn wait(&mut self) -> io::Result<i32> {
        let status = self.leader.wait().await?;
        Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default()))
    }

    /// Leaves them hundredths of a second to end by themselves, and not two seconds.
    pub async fn end_in_haste(mut self) {
        if let Some(orders) = self.watchdog.stdin.as_mut() {
            orders.write_all(b"haste\n").await.ok();
        }
        self.end().await;
    }

    pub async fn end(mut self) {
        // Waiting closes the watchdog's stdin.
        self.watchdog.wait().await.ok();
        self.leader.start_kill().ok();
        self.leader.wait().await.ok();
    }
}

/// A variable name that no other run has. It is a name and not a value, so that runs inside runs keep every mark.
fn fresh_mark() -> String {
    static RUNS: AtomicU64 = AtomicU64::new(0);
    let (run, now) = (RUNS.fetch_add(1, Ordering::Relaxed), jiff::Timestamp::now().as_nanosecond());
    format!("TANDEM_RUN_{}_{run}_{now}", std::process::id())
}

pub fn shell(line: &str) -> Command {
    let mut command = Command::new(SHELL);
    command.args(["-c", line]);
    command
}

/// One word of a command line for the platform's shell.
pub fn shell_quote(word: &str) -> String {
    let plain = |letter: char| letter.is_ascii_alphanumeric() || "/._-".contains(letter);
    if !word.is_empty() && word.chars().all(plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// Linux takes 128 KiB in one argument.
pub fn fits_an_argument(text: &str) -> bool {
    text.len() < 100_000 && !text.contains('\0')
}

pub fn link(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}
