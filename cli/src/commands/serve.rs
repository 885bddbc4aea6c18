use std::net::IpAddr;
use std::path::Path;
use std::process::Stdio;

use client::daemon::EXIT_ALREADY_RUNNING;
use futures::future::BoxFuture;
use local::{Failure, Home, own_process, terminal};
use server::engine::LeaseClock;
use server::{ServeOptions, StartError};
use shared::Subject;

use crate::{Context, stopped_clock};

/// Run the server in the foreground
#[derive(clap::Args)]
pub struct Args {
    /// 0 picks a free one [default: 4747, or as config.toml says]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The address to listen on [default: 127.0.0.1]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    host: Option<IpAddr>,
    /// The address that others use, behind a proxy or a tunnel
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// Another command started it, and nobody is there to choose another port
    #[arg(long, hide = true)]
    on_demand: bool,
    /// For tests: leases run on a clock that only this process's stdin moves
    #[arg(long, hide = true)]
    stopped_clock: bool,
}

pub async fn run(args: Args, context: &Context) -> anyhow::Result<()> {
    let Args { port, host, public_url, on_demand, .. } = args;
    let stopped = args.stopped_clock.then(|| stopped_clock::for_new_home(&context.home)).transpose()?;
    let clock = stopped.clone().map_or(LeaseClock::Running, LeaseClock::Stopped);
    let options = ServeOptions {
        host,
        port,
        public_url,
        any_port: on_demand,
        program: own_process::program().ok(),
        bring_worker: Some(bring_worker),
        start_worker: Some(start_worker),
        clock,
        ..ServeOptions::default()
    };
    let served = server::serve(context.home.clone(), options, |server| {
        let info = &server.info;
        let next = if server.app().is_some() { "`tandem open` signs you in." } else { "It stands by." };
        let _ = context.print(info, || format!("Tandem {} is at {}. {next}", info.version, info.url));
        server::missing_board().into_iter().for_each(terminal::note);
        if let Some((clock, app)) = stopped.zip(server.app()) {
            stopped_clock::obey_stdin(clock, app.clone());
        }
    });
    match served.await {
        Err(error @ StartError::AlreadyRunning) if on_demand => {
            Err(Failure::new(error.to_string()).exit(EXIT_ALREADY_RUNNING).into())
        }
        served => Ok(served?),
    }
}

/// The worker for an own agent's check, or for a Merge that nobody waits for in a terminal, as from the board.
fn bring_worker(home: &Home, canvas: &str, repository: &Path, only: Subject) -> BoxFuture<'static, anyhow::Result<()>> {
    let worker = own_process::command(home).map(|mut worker| {
        let errand = if matches!(only, Subject::Goal(_)) { "--deliver" } else { "--check" };
        worker.args(["worker", "--roles", "none", errand, &only.to_string(), "--until-idle"]);
        worker.env("TANDEM_CANVAS", canvas).current_dir(repository).stdin(Stdio::null());
        tokio::process::Command::from(worker)
    });
    Box::pin(async move {
        let output = worker?.kill_on_drop(true).output().await?;
        let said = String::from_utf8_lossy(&output.stderr);
        // What comes before its error is its account of an ordinary start.
        let problem = said.rsplit_once("\nerror: ").map_or(&*said, |(_, error)| error);
        anyhow::ensure!(output.status.success(), "{}", problem.trim().trim_start_matches("error: "));
        Ok(())
    })
}

fn start_worker(home: Home) -> BoxFuture<'static, anyhow::Result<()>> {
    Box::pin(async move { worker::ensure_background(&home, None, worker::Duty::Agents).await.map(drop) })
}

fn address(text: &str) -> Result<IpAddr, std::net::AddrParseError> {
    if text == "localhost" { "127.0.0.1" } else { text }.parse()
}
