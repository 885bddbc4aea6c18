//! Starts this program again, as a server, a worker or a bridge.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::Context as _;

use crate::{Failure, Home};

/// How long a start or a stop may take. A server's start replays the end of the record, and its stop waits for the disk.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const POLL: Duration = Duration::from_millis(10);
const LOG_BYTES_MAX: u64 = 4 << 20;

/// `tandem ARGS` in the background, with its output in a log of the home.
pub struct Detached {
    child: Child,
    log: PathBuf,
    log_start: u64,
}

impl Detached {
    pub fn spawn(home: &Home, args: &[&str], log: &str) -> anyhow::Result<Self> {
        let log = home.join(log);
        if fs::metadata(&log).is_ok_and(|log| log.len() > LOG_BYTES_MAX) {
            fs::rename(&log, log.with_added_extension("old"))?;
        }
        let output = File::options().create(true).append(true).open(&log)?;
        let log_start = output.metadata()?.len();
        let mut command = command(home)?;
        command.args(args);
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        detach(&mut command);
        Ok(Self { child: command.spawn().context("Tandem could not start itself in the background")?, log, log_start })
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn ended(&mut self) -> std::io::Result<Option<ExitStatus>> {
        self.child.try_wait()
    }

    /// Lets it run on. A long-lived parent, such as a bridge, would otherwise keep a zombie.
    pub fn release(self) {
        let mut child = self.child;
        std::thread::spawn(move || child.wait());
    }

    /// Quotes what the server or the worker printed before it ended.
    pub fn failure(&self, what: &str) -> Failure {
        let mut printed = Vec::new();
        let _ = File::open(&self.log).and_then(|mut log| {
            log.seek(std::io::SeekFrom::Start(self.log_start))?;
            log.take(4_096).read_to_end(&mut printed)
        });
        let printed = String::from_utf8_lossy(&printed);
        let message = format!("The {what} did not start: {}", printed.trim().trim_start_matches("error: "));
        Failure::new(message).hint(format!("its log is {}.", self.log.display()))
    }
}

/// This program at work for the home, and not for whatever server, credential or folder the caller had.
pub fn command(home: &Home) -> anyhow::Result<Command> {
    let mut command = Command::new(program()?);
    command.current_dir(home.path()).env("TANDEM_HOME", home.path());
    for name in ["TANDEM_URL", "TANDEM_TOKEN", "TANDEM_TOKEN_FILE", "TANDEM_CANVAS"] {
        command.env_remove(name);
    }
    crate::config::database::pass_on(home, &mut command);
    Ok(command)
}

/// This program, or the release that has replaced it since it started.
pub fn program() -> anyhow::Result<PathBuf> {
    let path = std::env::current_exe().context("Tandem cannot find its own program")?;
    Ok(path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from).unwrap_or(path))
}

/// A session of its own, so that it outlives the terminal or the agent that started it.
#[cfg(unix)]
fn detach(command: &mut Command) {
    use std::os::unix::process::CommandExt;
    // SAFETY: setsid is async-signal-safe and touches no memory.
    unsafe { command.pre_exec(|| Ok(nix::unistd::setsid().map(drop)?)) };
}

#[cfg(windows)]
fn detach(command: &mut Command) {
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP);
}
