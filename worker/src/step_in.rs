//! A person steps in: the producer's mission, with their own agent or shell at this terminal.

use std::process::Stdio;

use agents::{Launch, RunEnd};
use anyhow::{Context as _, Result};
use client::CanvasClient;
use local::sandbox::Sandbox;
use local::terminal::note;
use local::{Failure, Git, Home, terminal};
use shared::api::fleet::WorkerStatus;
use shared::api::missions::Watch;
use shared::{Capacity, Command, ModelOffer, Reply, Role, TaskId};
use tokio_util::sync::CancellationToken;

use super::allowance::Allowance;
use super::link::Link;
use super::mission::{Mission, Player};
use super::own_agent::OwnAgent;
use super::pull::Worker;
use super::roster::Roster;
use super::workshop::Workshop;

#[derive(Clone)]
pub struct TerminalSession {
    agent: OwnAgent,
    shutdown: CancellationToken,
}

#[must_use]
pub enum SteppedIn {
    Worked,
    /// The task is not free for this person, and nothing under way will free it.
    Unavailable,
}

/// Takes the task as soon as it is free for this person, and holds it until their session ends.
pub async fn step_in(home: &Home, canvas: CanvasClient, id: TaskId, agent: OwnAgent) -> Result<SteppedIn> {
    let allowance = Allowance::read(home)?;
    let models = agent.model.iter().map(ModelOffer::new);
    let identity = super::options::identity(&allowance);
    let capacity = Capacity {
        roles: vec![Role::Producer],
        models: models.collect(),
        only_task: Some(id),
        sandbox: Some(shared::Confinement::None),
        ..identity.clone()
    };
    let link = Link::new(canvas, home);

    let status = WorkerStatus { capacity: capacity.clone(), slots: 1, ..WorkerStatus::default() };
    let watch = Watch {
        status,
        missions: Vec::new(),
        wants_offer: true,
        wants_idle: true,
        wants_tidy: false,
        unpriced: None,
        sessions: Vec::new(),
    };
    let lease = loop {
        let news = link.watch(&watch).await?;
        if news.idle {
            return Ok(SteppedIn::Unavailable);
        }
        let start = Command::StartMission { capacity: capacity.clone(), ttl_seconds: None };
        if news.offer
            && let Reply::Started { lease } = link.command(start).await?
        {
            break lease;
        }
    };

    let (folder, shutdown) = (super::folder(home), super::on_signals(false)?);
    let roster = Roster::new(Vec::new(), allowance.clone(), folder.join("accounts.json"), identity, 1);
    let player = Player::Person(TerminalSession { agent, shutdown: shutdown.clone() });
    // For `setup` and hooks. Where there is none, they run as the person's own session does.
    let sandbox = Sandbox::find(home, &allowance.sandbox).unwrap_or_default();
    let outcome = Worker::new(Workshop::new(home, link, allowance, roster.into(), sandbox))
        .attend(lease, player, shutdown)
        .await?;
    outcome.map(|_| SteppedIn::Worked).ok_or_else(|| {
        let hint = "your work is kept under refs/unfinished, and a new session on this computer continues from it.";
        Failure::new(format!("The server did not take the end of your session on {id}.")).hint(hint).into()
    })
}

impl TerminalSession {
    /// A person is never cut off in mid-sentence: an amendment or a lost lease is told, and counts when they leave.
    pub(super) async fn run(&self, mission: &Mission, launch: Launch) -> Result<RunEnd> {
        let (id, file) = (mission.view().subject, launch.scratch.join("mission.md"));
        std::fs::write(&file, &launch.prompt)?;
        let line = self.agent.command_line(&launch, &file);
        note(format!("{id} is yours, in {}. The mission is in $TANDEM_MISSION.", launch.worktree.display()));
        note("This session is not in the sandbox: it can reach all that you can.");
        let mut command = launch.door.at_terminal(&line[0], &launch.worktree);
        command.args(&line[1..]).envs(launch.env).env("TANDEM_MISSION", file);
        let spawned = command.stdin(Stdio::inherit()).spawn();
        let mut child = spawned.with_context(|| format!("Cannot open {}", line[0].display()))?;

        // Agents quit on Ctrl-C twice, and a third must not break the commit that follows.
        Git::ignore_ctrl_c();
        let warn = async {
            launch.cancel.cancelled().await;
            note(format!(
                "\n{id}: {} Leave this session to save your work.",
                mission.halt().reason().unwrap_or_default()
            ));
            self.shutdown.cancelled().await;
        };
        tokio::select! {
            status = child.wait() => drop(status?),
            () = warn => return Ok(RunEnd::Cancelled),
        }
        let has_reported = mission.link().lease(mission.lease()).await.is_ok_and(|lease| lease.report.is_some());
        let question = format!("Hand {id} in as finished? If not, the workers continue from your work.");
        if has_reported || !launch.cancel.is_cancelled() && confirm(question).await? {
            return Ok(RunEnd::Finished { text: "A person finished it at their terminal.".into() });
        }
        mission.halt().because("A person worked on it and handed it back.");
        Ok(RunEnd::Cancelled)
    }
}

/// Ctrl-C, which no longer ends this process, is a no. The process does not wait for the thread that still reads.
async fn confirm(question: String) -> Result<bool> {
    let (answer, answered) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || drop(answer.send(terminal::confirm(&question))));
    tokio::select! {
        answer = answered => answer?,
        _ = tokio::signal::ctrl_c() => Ok(false),
    }
}
