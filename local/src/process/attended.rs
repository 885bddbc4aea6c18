//! Runs a confined program for a person who is watching it.
//!
//! It gets a terminal of its own, which is relayed. With the person's, it could type commands for their shell to run.

use std::fs::File;
use std::io::{self, IsTerminal, Read, stderr, stdin, stdout};
use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;

use nix::libc;
use nix::pty::{Winsize, openpty};
use nix::sys::termios::{SetArg, SpecialCharacterIndices, Termios, cfmakeraw, tcgetattr, tcsetattr};
use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncWriteExt, Interest};
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

use super::platform::Family;

/// As a shell reports a command that Ctrl-C ended.
const INTERRUPTED: i32 = 130;
/// More than a terminal holds, so that one read takes all that was typed.
const TYPED_BYTES_MAX: usize = 16 << 10;
const LAST_OUTPUT_LIMIT: Duration = Duration::from_secs(5);

/// Gives its exit code. Nothing that it started outlives it.
pub(super) async fn run(command: Command) -> io::Result<i32> {
    if stdin().is_terminal() && stdout().is_terminal() {
        return on_own_terminal(command).await;
    }
    let mut family = Family::spawn(command).await?;
    let code = tokio::select! {
        code = family.wait() => code,
        _ = tokio::signal::ctrl_c() => Ok(INTERRUPTED),
    };
    family.end().await;
    code
}

async fn on_own_terminal(mut command: Command) -> io::Result<i32> {
    let usual = tcgetattr(stdin())?;
    let pty = openpty(&window_size(), &usual)?;
    // The copies are closed when a program starts, as the originals are not.
    let terminal = File::from(pty.master.try_clone()?);
    command.stdin(pty.slave.try_clone()?).stdout(pty.slave.try_clone()?);
    if stderr().is_terminal() {
        command.stderr(pty.slave.try_clone()?);
    }
    drop(pty);

    let _raw = RawMode::enter(usual)?;
    let mut family = Family::spawn_with(command, take_terminal).await?;
    let mut output = tokio::fs::File::from_std(terminal.try_clone()?);
    let showing = tokio::spawn(async move {
        let mut screen = tokio::io::stdout();
        // Reading fails once nothing has the other end.
        tokio::io::copy(&mut output, &mut screen).await.ok();
        screen.flush().await
    });
    let code = tokio::select! {
        code = family.wait() => code,
        Err(error) = pass_keys(&terminal) => Err(error),
        Err(error) = pass_window_size(&terminal) => Err(error),
    };
    family.end().await;
    tokio::time::timeout(LAST_OUTPUT_LIMIT, showing).await.ok();
    code
}

/// It never waits in a read, which would take the first key that is meant for whatever comes next.
async fn pass_keys(terminal: &File) -> io::Result<()> {
    let keyboard = File::from(stdin().as_fd().try_clone_to_owned()?);
    // SAFETY: the file owns its descriptor, which so stays open and the same.
    let keyboard = unsafe { AsyncFd::register_with_interest(keyboard, Interest::READABLE) }?;
    let (mut input, mut typed) = (tokio::fs::File::from_std(terminal.try_clone()?), vec![0; TYPED_BYTES_MAX]);
    loop {
        let mut ready = keyboard.readable().await?;
        if ready.ready().is_read_closed() {
            return Err(io::Error::other("the terminal was closed"));
        }
        match keyboard.get_ref().read(&mut typed)? {
            0 => ready.clear_ready(),
            // A program that has just ended takes no keys.
            count if input.write_all(&typed[..count]).await.is_err() => return Ok(()),
            _ => {}
        }
    }
}

async fn pass_window_size(terminal: &File) -> io::Result<()> {
    let mut changes = signal(SignalKind::window_change())?;
    while changes.recv().await.is_some() {
        // SAFETY: the request reads one `Winsize`, which outlives the call.
        unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCSWINSZ, &window_size()) };
    }
    Ok(())
}

fn window_size() -> Winsize {
    let mut size = Winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the request writes one `Winsize`, which outlives the call.
    unsafe { libc::ioctl(libc::STDOUT_FILENO, libc::TIOCGWINSZ, &mut size) };
    size
}

/// In the child, which leads a new session.
fn take_terminal() -> io::Result<()> {
    // SAFETY: the request touches no memory, and ioctl is async-signal-safe.
    let result = unsafe { libc::ioctl(libc::STDIN_FILENO, libc::TIOCSCTTY as _, 0) };
    Ok(nix::errno::Errno::result(result).map(drop)?)
}

/// Passes every key on as it is, Ctrl-C included, until it is dropped.
struct RawMode {
    usual: Termios,
}

impl RawMode {
    fn enter(usual: Termios) -> io::Result<Self> {
        let mut raw = usual.clone();
        cfmakeraw(&mut raw);
        raw.control_chars[SpecialCharacterIndices::VMIN as usize] = 0;
        tcsetattr(stdin(), SetArg::TCSANOW, &raw)?;
        Ok(Self { usual })
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        tcsetattr(stdin(), SetArg::TCSADRAIN, &self.usual).ok();
    }
}
