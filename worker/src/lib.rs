//! `tandem worker`: pulls missions, runs each in a workspace of its own, and reports what it observed.
//!
//! The server's rules say what comes next. [`pull`] waits for that, [`mission`] carries one lease to its outcome through
//! one of the [`steps`], and [`report`] hands that in. All that it runs goes through a [`workspace`]. A person who steps in
//! runs the same producer's mission with their own agent in place of an account. [`canvases`] runs one such loop for each
//! canvas, and [`turns`] shares the slots among them.

mod allowance;
mod audition;
mod background;
mod canvases;
mod fault;
mod ledger;
mod link;
mod log;
mod mission;
mod options;
mod own_agent;
mod prompt;
mod pull;
mod rehearsal;
mod report;
mod roster;
mod sessions;
mod silences;
mod step_in;
mod steps;
mod tools;
mod tryout;
mod turns;
mod workshop;
mod workspace;

use std::fs::File;
use std::path::PathBuf;

use anyhow::Result;
use client::{CanvasClient, Client};
use local::Home;
use local::terminal::note;
use shared::GoalId;
use tokio_util::sync::CancellationToken;

pub use self::audition::{Audition, Auditioned};
pub use self::background::{Duty, LOG, ensure_background, restart_background, stop_background, stop_background_of};
use self::canvases::AllCanvases;
use self::link::Link;
use self::options::Settled;
pub use self::options::{LEFTOVER_GEMINI, WorkerOptions, foreseen_status, usual_accounts};
pub use self::own_agent::OwnAgent;
use self::pull::Worker;
pub use self::rehearsal::{Rehearsal, Rehearsed};
pub use self::silences::{Silence, SilenceMark, Silences};
pub use self::step_in::{SteppedIn, step_in};
pub use self::tryout::{Tryout, sweep_tryouts};
use self::turns::Turns;
use self::workshop::Workshop;
pub use self::workshop::remember_checkout;
pub use self::workspace::{copy_untracked, update_submodules};

/// How long a worker stays.
#[derive(Clone, Copy, PartialEq)]
pub enum Stay {
    UntilSignalled,
    UntilIdle,
    /// Until `tandem stop`.
    InBackground,
}

/// Works on one canvas.
pub async fn run(home: &Home, canvas: CanvasClient, options: WorkerOptions, stay: Stay) -> Result<()> {
    let shutdown = on_signals(true)?;
    let (Settled { allowance, roster, sandbox, .. }, _registered) = set_up(home, Some(&canvas.code), options, stay)?;
    let workshop = Workshop::new(home, Link::new(canvas, home), allowance, roster, sandbox);
    Worker::new(workshop).pull(stay == Stay::UntilIdle, shutdown).await
}

/// Works on every canvas that the client reaches, now or later, but for samples.
pub async fn run_all(home: &Home, client: Client, options: WorkerOptions, stay: Stay) -> Result<()> {
    let shutdown = on_signals(true)?;
    let (settled, _registered) = set_up(home, None, options, stay)?;
    let all = AllCanvases { home, client, turns: Turns::new(settled.slots), settled, shutdown };
    if stay == Stay::UntilIdle { all.drain().await } else { all.serve().await }
}

/// Settles what the worker is, and says so. A background worker is registered for as long as the file stays open.
fn set_up(home: &Home, canvas: Option<&str>, options: WorkerOptions, stay: Stay) -> Result<(Settled, Option<File>)> {
    home.create()?;
    let settled = options.settle(home)?;
    let Settled { roster, slots, sandbox, .. } = &settled;
    let accounts: Vec<String> = roster.status().accounts.into_iter().map(|account| account.name).collect();
    let registered = (stay == Stay::InBackground).then(|| background::register(home, canvas, *slots)).transpose()?;

    let launching = if accounts.is_empty() { "no model".to_owned() } else { accounts.join(", then ") };
    note(format!("Working on {}, {slots} at a time, with {launching}.", canvas.unwrap_or("every canvas")));
    roster.credentials().for_each(note);
    note(match sandbox {
        Some(sandbox) => format!("Missions are confined by {}.", sandbox.confinement()),
        None => "The sandbox is off: missions can read and change all that you can.".to_owned(),
    });
    Ok((settled, registered))
}

/// The variables that hold this computer's accounts' keys.
pub fn key_variables(home: &Home) -> Result<Vec<String>> {
    Ok(allowance::Allowance::read(home)?.accounts.iter().flat_map(agents::Account::hidden_variables).collect())
}

/// Says which slots and background workers are in use. It is apart from [`folder`], which can be deleted at any time.
fn locks(home: &Home) -> PathBuf {
    home.join("locks")
}

/// Prepares one goal's deliveries in this process, and so in its environment, for as long as `waiting` takes. Gives
/// nothing if a signal came first.
pub async fn deliver_during<T>(
    home: &Home,
    canvas: CanvasClient,
    goal: GoalId,
    waiting: impl Future<Output = Result<T>>,
) -> Result<Option<T>> {
    home.create()?;
    let worker = || -> Result<Worker> {
        let options =
            WorkerOptions { roles: Some(Vec::new()), slots: Some(1), deliver: Some(goal), ..WorkerOptions::default() };
        let Settled { allowance, roster, sandbox, .. } = options.settle(home)?;
        Ok(Worker::new(Workshop::new(home, Link::new(canvas.clone(), home), allowance, roster, sandbox)))
    };
    let shutdown = on_signals(true)?;
    let done = shutdown.child_token();
    let wait = async {
        let waited = done.run_until_cancelled(waiting).await;
        done.cancel();
        Ok(waited)
    };
    let ((), waited) = tokio::try_join!(worker()?.pull(false, done.clone()), wait)?;
    let waited = waited.transpose()?;
    if waited.is_some() {
        // Its folders go once no goal is running. The delivery stands whatever becomes of that.
        worker()?.pull(true, shutdown).await.ok();
    }
    Ok(waited)
}

/// Holds the mirrors, the slots' folders and the ledger.
pub fn folder(home: &Home) -> PathBuf {
    home.join("work")
}

/// Cancelled when the process is asked to end. Ctrl-C is a person's own agent's business while that has the terminal.
#[cfg(unix)]
pub fn on_signals(heeds_interrupt: bool) -> Result<CancellationToken> {
    use tokio::signal::unix::{SignalKind, signal};
    let asked = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signals, asked) = (signal(kind)?, asked.clone());
        if heeds_interrupt || kind != SignalKind::interrupt() {
            tokio::spawn(async move {
                signals.recv().await;
                asked.cancel();
                // Whoever asks twice will not wait. The next worker here saves what is left.
                signals.recv().await;
                std::process::exit(130);
            });
        }
    }
    Ok(asked)
}

#[cfg(windows)]
pub fn on_signals(heeds_interrupt: bool) -> Result<CancellationToken> {
    let (asked, mut signals) = (CancellationToken::new(), tokio::signal::windows::ctrl_c()?);
    let token = asked.clone();
    tokio::spawn(async move {
        while signals.recv().await.is_some() {
            heeds_interrupt.then(|| token.cancel());
        }
    });
    Ok(asked)
}
