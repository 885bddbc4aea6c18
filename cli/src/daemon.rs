//! This home's server as a background process: finding it, starting it once, and stopping it.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Context as _;
use server::{Home, HomeToken};
use shared::api::{PREFIX, ServerInfo};

use crate::{Failure, VERSION, client, output};

pub const LOG: &str = "server.log";
/// How `tandem serve` exits when another server has the home.
pub const EXIT_ALREADY_RUNNING: u8 = 3;
/// Names the last server that was started here, as opposed to by a person with flags of their own.
const BACKGROUND_PID: &str = "background.pid";
const LOG_BYTES_MAX: u64 = 4 << 20;
/// A start replays the end of the record, and a stop waits for the disk.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(10);

/// The server, if one runs. Its lock decides that: a killed server leaves `server.json`, and its port may now be
/// another program's.
pub fn running(home: &Home) -> Option<ServerInfo> {
    home.server_info().filter(|_| is_locked(home))
}

/// Shared, so that two who ask at once do not take each other for a server.
fn is_locked(home: &Home) -> bool {
    File::open(home.join("server.lock"))
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// The server, started if none runs and restarted if it is of an older release. Leases outlive a restart.
pub async fn ensure(home: &Home) -> anyhow::Result<ServerInfo> {
    if let Some(server) = running(home).filter(|server| !is_older(&server.version)) {
        return Ok(server);
    }
    let _turn = take_turn(home).await?;
    match running(home) {
        Some(server) if !is_older(&server.version) => return Ok(server),
        Some(server) => retire(home, &server).await?,
        None => {}
    }
    start(home).await
}

/// Stops the server, and says which it was.
pub async fn stop(home: &Home) -> anyhow::Result<Option<ServerInfo>> {
    let Some(server) = running(home) else { return Ok(None) };
    let stuck = || Failure::new("The server did not stop.").hint(format!("end process {} yourself.", server.pid));
    let request = client::http(false, true)?.post(format!("{}{PREFIX}/shutdown", server.url));
    // With no answer it may be on its way down already.
    if let Ok(response) = request.bearer_auth(home.token(HomeToken::Owner)?).timeout(PATIENCE / 4).send().await {
        response.error_for_status().with_context(stuck)?;
    }
    let began = Instant::now();
    // Another client may start a new one at once.
    while is_locked(home) && home.server_info().is_none_or(|now| now.pid == server.pid) {
        anyhow::ensure!(began.elapsed() < PATIENCE, stuck());
        tokio::time::sleep(POLL).await;
    }
    Ok(Some(server))
}

/// Whether a release comes before this one.
pub fn is_older(version: &str) -> bool {
    let order = |version: &str| {
        let (release, preview) = version.split_once('-').unwrap_or((version, ""));
        (release.split('.').map(|part| part.parse().unwrap_or(0)).collect::<Vec<u64>>(), preview.is_empty())
    };
    order(version) < order(VERSION)
}

async fn retire(home: &Home, server: &ServerInfo) -> anyhow::Result<()> {
    let mismatch = format!("The running server is Tandem {}, and this is {VERSION}.", server.version);
    if fs::read_to_string(home.join(BACKGROUND_PID)).ok() != Some(server.pid.to_string()) {
        let hint = "run `tandem stop`, then start it again as you did before. Claims survive a restart.";
        return Err(Failure::new(mismatch).code("version").hint(hint).into());
    }
    output::note(format!("{mismatch} Restarting it."));
    stop(home).await.map(drop)
}

/// Of many clients that find no server, one starts it and the others wait here.
async fn take_turn(home: &Home) -> anyhow::Result<File> {
    let open = || home.create().and_then(|()| File::create(home.join("start.lock")));
    let lock = open().map_err(|error| {
        let message = format!("Tandem cannot use {}: {error}.", home.path().display());
        Failure::new(message).hint("set TANDEM_HOME to a folder that you can write to.")
    })?;
    let began = Instant::now();
    while let Err(TryLockError::WouldBlock) = lock.try_lock() {
        anyhow::ensure!(began.elapsed() < PATIENCE, slow_start(home));
        tokio::time::sleep(POLL).await;
    }
    Ok(lock)
}

async fn start(home: &Home) -> anyhow::Result<ServerInfo> {
    let (began, mut launch) = (Instant::now(), None::<Launch>);
    while began.elapsed() < PATIENCE {
        if let Some(server) = running(home) {
            if let Some(launch) = launch {
                reap(launch.child);
            }
            return Ok(server);
        }
        match &mut launch {
            // A lock without `server.json` is a server on its way up or down.
            None if is_locked(home) => {}
            None => {
                let started = Launch::new(home, &["serve", "--on-demand"], LOG)?;
                fs::write(home.join(BACKGROUND_PID), started.child.id().to_string())?;
                launch = Some(started);
            }
            Some(started) => match started.child.try_wait()? {
                Some(status) if status.code() == Some(EXIT_ALREADY_RUNNING.into()) => launch = None,
                Some(_) => return Err(started.failure().into()),
                None => {}
            },
        }
        tokio::time::sleep(POLL).await;
    }
    Err(slow_start(home).into())
}

fn slow_start(home: &Home) -> Failure {
    Failure::new("The server has not started after a minute.").hint(format!("read {}.", home.join(LOG).display()))
}

/// Runs `tandem ARGS` in the background, with its output in a log of the home, and gives its process id.
pub fn spawn_detached(home: &Home, args: &[&str], log: &str) -> anyhow::Result<u32> {
    Ok(reap(Launch::new(home, args, log)?.child))
}

/// A long-lived parent, such as a bridge, would otherwise keep a zombie.
fn reap(mut child: Child) -> u32 {
    let pid = child.id();
    std::thread::spawn(move || child.wait());
    pid
}

struct Launch {
    child: Child,
    log: PathBuf,
    log_start: u64,
}

impl Launch {
    fn new(home: &Home, args: &[&str], log: &str) -> anyhow::Result<Self> {
        let log = home.join(log);
        if fs::metadata(&log).is_ok_and(|log| log.len() > LOG_BYTES_MAX) {
            fs::rename(&log, log.with_added_extension("old"))?;
        }
        let output = File::options().create(true).append(true).open(&log)?;
        let log_start = output.metadata()?.len();
        let mut command = own_command(home)?;
        command.args(args);
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        detach(&mut command);
        Ok(Self { child: command.spawn().context("Tandem could not start itself in the background")?, log, log_start })
    }

    /// Quotes what the process printed before it ended.
    fn failure(&self) -> Failure {
        let mut printed = String::new();
        let _ = File::open(&self.log).and_then(|mut log| {
            log.seek(std::io::SeekFrom::Start(self.log_start))?;
            log.take(4_096).read_to_string(&mut printed)
        });
        let message = format!("The server did not start: {}", printed.trim().trim_start_matches("error: "));
        Failure::new(message).hint(format!("its log is {}.", self.log.display()))
    }
}

/// This program at work for the home, and not for whatever server, credential or folder the caller had.
pub fn own_command(home: &Home) -> anyhow::Result<Command> {
    let mut command = Command::new(program()?);
    command.current_dir(home.path()).env("TANDEM_HOME", home.path());
    for name in ["TANDEM_URL", "TANDEM_TOKEN", "TANDEM_TOKEN_FILE", "TANDEM_CANVAS"] {
        command.env_remove(name);
    }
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
