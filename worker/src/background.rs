//! Workers that run without a terminal, until `tandem stop`: one for all of the home's canvases, and one for a host's
//! that this computer has joined.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use client::CanvasClient;
use local::own_process::{Detached, PATIENCE, POLL};
use local::{Failure, Home};

use super::WorkerOptions;
use super::allowance::Allowance;

pub const LOG: &str = "worker.log";
const EXTENSION: &str = "worker";
/// Held by whoever is starting or stopping one.
const TURN_LOCK: &str = "background.turn";
/// Unless `config.toml` says otherwise. Jobs from several terminals should not wait for each other.
const SLOTS_UNASKED: u16 = 4;

/// What a background worker is wanted for.
#[derive(Clone, Copy, PartialEq)]
pub enum Duty {
    /// Any will do.
    Agents,
    /// One with this many slots, or with as many as `config.toml` allows.
    Slots(u16),
}

/// Makes sure that a background worker serves the canvas, or without one the home's own, and gives its process id. Of
/// many commands that find none, one starts it. One that does not meet the duty hands its work back and is replaced.
pub async fn ensure_background<'a>(
    home: &Home,
    canvas: impl Into<Option<&'a CanvasClient>>,
    duty: Duty,
) -> Result<u32> {
    let joined = canvas.into().filter(|canvas| !canvas.client.is_local()).map(|canvas| canvas.code.as_str());
    let (_turn, file) = (take_turn(home).await?, lock_file(home, joined));
    let running = holder(&file);
    let slots = match (duty, running) {
        (Duty::Slots(slots), _) => slots,
        (Duty::Agents, Some((pid, _))) => return Ok(pid),
        (Duty::Agents, None) => Allowance::read(home)?.limits.slots.unwrap_or(SLOTS_UNASKED),
    };
    // What would stop it from starting is said here, and not only in its log.
    let slots = WorkerOptions { slots: Some(slots), ..WorkerOptions::default() }.settle(home)?.slots;
    match running {
        Some((pid, running)) if running == slots => return Ok(pid),
        Some((pid, _)) => stop(&file, pid).await?,
        None => {}
    }
    let (reach, slots) = (joined.map_or("--all".into(), |code| format!("--canvas={code}")), format!("--slots={slots}"));
    let mut worker = Detached::spawn(home, &["worker", "--background", &reach, &slots], LOG)?;
    // Until it has registered, `tandem stop` would miss it, and it would start the server again.
    let (pid, began) = (worker.pid(), Instant::now());
    while registered(&file).is_none_or(|(registered, _)| registered != pid) {
        ensure!(worker.ended()?.is_none(), worker.failure("worker"));
        let slow = Failure::new("The worker has not started after a minute.");
        ensure!(began.elapsed() < PATIENCE, slow.hint(format!("read {}.", home.join(LOG).display())));
        tokio::time::sleep(POLL).await;
    }
    worker.release();
    Ok(pid)
}

/// Has the canvas's background worker read `config.toml` again and retry its accounts, and says whether there was one.
pub async fn restart_background(home: &Home, canvas: &CanvasClient) -> Result<bool> {
    let file = lock_file(home, Some(canvas.code.as_str()).filter(|_| !canvas.client.is_local()));
    let turn = take_turn(home).await?;
    let Some((pid, slots)) = holder(&file) else { return Ok(false) };
    stop(&file, pid).await?;
    drop(turn);
    ensure_background(home, canvas, Duty::Slots(slots)).await.map(|_| true)
}

/// Lets each save its work and hand it back, and says how many there were.
pub async fn stop_background(home: &Home) -> Result<usize> {
    let _turn = if super::locks(home).join(TURN_LOCK).exists() { Some(take_turn(home).await?) } else { None };
    let files = fs::read_dir(super::locks(home)).into_iter().flatten().flatten().map(|entry| entry.path());
    let files = files.filter(|file| file.extension().is_some_and(|extension| extension == EXTENSION));
    let running: Vec<(PathBuf, u32)> = files.filter_map(|file| holder(&file).map(|(pid, _)| (file, pid))).collect();
    futures::future::try_join_all(running.iter().map(|(file, pid)| stop(file, *pid))).await.map(|stopped| stopped.len())
}

/// The same for a joined host's.
pub async fn stop_background_of(home: &Home, canvas: &str) -> Result<()> {
    let (_turn, file) = (take_turn(home).await?, lock_file(home, Some(canvas)));
    match holder(&file) {
        Some((pid, _)) => stop(&file, pid).await,
        None => Ok(()),
    }
}

/// Makes this process the background worker of one canvas or of all, for as long as the file stays open.
pub(super) fn register(home: &Home, canvas: Option<&str>, slots: u16) -> Result<File> {
    fs::create_dir_all(super::locks(home))?;
    let mut file = File::options().create(true).write(true).truncate(false).open(lock_file(home, canvas))?;
    let taken = Failure::new("There is a background worker already.");
    ensure!(file.try_lock().is_ok(), taken.hint("`tandem workers` shows it, and `tandem stop` ends it."));
    file.set_len(0)?;
    write!(file, "{} {slots}", std::process::id())?;
    Ok(file)
}

async fn take_turn(home: &Home) -> Result<File> {
    home.create()?;
    fs::create_dir_all(super::locks(home))?;
    let (lock, began) = (File::create(super::locks(home).join(TURN_LOCK))?, Instant::now());
    while let Err(TryLockError::WouldBlock) = lock.try_lock() {
        let slow = Failure::new("Another command has been starting or stopping the worker for two minutes.");
        ensure!(began.elapsed() < 2 * PATIENCE, slow.hint(format!("read {}.", home.join(LOG).display())));
        tokio::time::sleep(POLL).await;
    }
    Ok(lock)
}

fn lock_file(home: &Home, canvas: Option<&str>) -> PathBuf {
    super::locks(home).join(format!("{}.{EXTENSION}", canvas.map_or("all".into(), str::to_ascii_uppercase)))
}

/// The process and its slots. The lock proves that the id is still that process's.
fn holder(file: &Path) -> Option<(u32, u16)> {
    let is_held = matches!(File::open(file).ok()?.try_lock_shared(), Err(TryLockError::WouldBlock));
    registered(file).filter(|_| is_held)
}

/// The last process that registered, and its slots. It leaves the lock alone, which a worker may be about to take.
fn registered(file: &Path) -> Option<(u32, u16)> {
    let text = fs::read_to_string(file).ok()?;
    let (pid, slots) = text.split_once(' ')?;
    Some((pid.parse().ok()?, slots.parse().ok()?))
}

async fn stop(file: &Path, pid: u32) -> Result<()> {
    #[cfg(unix)]
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid.try_into()?), nix::sys::signal::Signal::SIGTERM)?;
    #[cfg(windows)]
    std::process::Command::new("taskkill").args(["/F", "/PID", &pid.to_string()]).output()?;
    let file = File::open(file)?;
    Ok(tokio::task::spawn_blocking(move || file.lock_shared()).await??)
}
