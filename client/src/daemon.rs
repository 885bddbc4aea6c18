//! This home's server as a background process: finding it, starting it once, and stopping it.

use std::fs::{self, File, TryLockError};
use std::time::Instant;

use anyhow::Context as _;
use local::own_process::{Detached, PATIENCE, POLL};
use local::{Config, Failure, Home, HomeToken, VERSION, terminal};
use semver::Version;
use shared::api::{PREFIX, ServerInfo};

pub const LOG: &str = "server.log";
/// How `tandem serve` exits when another server has the home.
pub const EXIT_ALREADY_RUNNING: u8 = 3;
/// Names the last server that was started here, as opposed to by a person with flags of their own.
const BACKGROUND_PID: &str = "background.pid";
/// Held by whoever is starting or stopping the server.
const TURN_LOCK: &str = "start.lock";

/// The server, started if none runs and restarted if it is of an older release. Leases outlive a restart.
pub async fn ensure(home: &Home) -> anyhow::Result<ServerInfo> {
    if let Some(server) = home.running_server().filter(|server| !is_older(&server.version)) {
        return Ok(server);
    }
    let _turn = take_turn(home).await?;
    match home.running_server() {
        Some(server) if !is_older(&server.version) => return Ok(server),
        Some(server) => retire(home, &server).await?,
        None => {}
    }
    start(home).await
}

/// Stops the server, and says whether there was one. One that is still starting is waited for, or it would run on.
pub async fn stop(home: &Home) -> anyhow::Result<bool> {
    let _turn = if home.join(TURN_LOCK).exists() { Some(take_turn(home).await?) } else { None };
    let began = Instant::now();
    while home.is_locked() {
        if let Some(server) = home.server_info() {
            return shut_down(home, &server).await.map(|()| true);
        }
        anyhow::ensure!(began.elapsed() < PATIENCE, slow_start(home));
        tokio::time::sleep(POLL).await;
    }
    Ok(false)
}

async fn shut_down(home: &Home, server: &ServerInfo) -> anyhow::Result<()> {
    let stuck = || Failure::new("The server did not stop.").hint(format!("end process {} yourself.", server.pid));
    let request = crate::endpoint::http(false, true)?.post(format!("{}{PREFIX}/shutdown", server.url));
    // With no answer it may be on its way down already.
    if let Ok(response) = request.bearer_auth(home.token(HomeToken::Owner)?).timeout(PATIENCE / 4).send().await {
        response.error_for_status().with_context(stuck)?;
    }
    let began = Instant::now();
    // Another client may start a new one at once.
    while home.is_locked() && home.server_info().is_none_or(|now| now.pid == server.pid) {
        anyhow::ensure!(began.elapsed() < PATIENCE, stuck());
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}

/// Whether a release comes before this one. So does whatever is no version at all.
pub fn is_older(version: &str) -> bool {
    match (Version::parse(version), Version::parse(VERSION)) {
        (Ok(other), Ok(own)) => other.cmp_precedence(&own).is_lt(),
        _ => true,
    }
}

async fn retire(home: &Home, server: &ServerInfo) -> anyhow::Result<()> {
    let mismatch = format!("The running server is Tandem {}, and this is {VERSION}.", server.version);
    if fs::read_to_string(home.join(BACKGROUND_PID)).ok() != Some(server.pid.to_string()) {
        let hint = "run `tandem stop`, then start it again as you did before. Claims survive a restart.";
        return Err(Failure::new(mismatch).code("version").hint(hint).into());
    }
    // This release may refuse a file that the running one took.
    Config::load(home)?;
    terminal::note(format!("{mismatch} Restarting it."));
    shut_down(home, server).await
}

/// Of many clients that find no server, one starts it and the others wait here.
async fn take_turn(home: &Home) -> anyhow::Result<File> {
    let open = || home.create().and_then(|()| File::create(home.join(TURN_LOCK)));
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
    let (began, mut launch) = (Instant::now(), None::<Detached>);
    while began.elapsed() < PATIENCE {
        if let Some(server) = home.running_server() {
            if let Some(launch) = launch {
                launch.release();
            }
            return Ok(server);
        }
        match &mut launch {
            // A lock without `server.json` is a server on its way up or down.
            None if home.is_locked() => {}
            None => {
                let started = Detached::spawn(home, &["serve", "--on-demand"], LOG)?;
                fs::write(home.join(BACKGROUND_PID), started.pid().to_string())?;
                launch = Some(started);
            }
            Some(started) => match started.ended()? {
                Some(status) if status.code() == Some(EXIT_ALREADY_RUNNING.into()) => launch = None,
                Some(_) => return Err(started.failure("server").into()),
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
