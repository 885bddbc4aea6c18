//! A person steps in: the producer's mission, with their own agent or shell at this terminal.

use std::process::Stdio;

use adapters::{Ending, Launch};
use anyhow::{Context as _, Result};
use server::HomeToken;
use server::git::Git;
use shared::api::fleet::WorkerStatus;
use shared::api::missions::Watch;
use shared::{Capacity, Command, ModelOffer, Reply, Role, TaskId};
use tokio_util::sync::CancellationToken;

use super::config::Config;
use super::launch::Player;
use super::link::Link;
use super::mission::Mission;
use super::own_agent::OwnAgent;
use super::pull::Worker;
use super::roster::Roster;
use super::workshop::Workshop;
use crate::client::{Canvas, Joined};
use crate::output::note;
use crate::{Context, Failure, prompt};

#[derive(Clone)]
pub struct Session {
    agent: OwnAgent,
    shutdown: CancellationToken,
}

/// The same canvas with this computer's worker credential, which is what prepares worktrees and reports on them.
pub fn as_worker(context: &Context, canvas: &Canvas) -> Result<Canvas> {
    let token = match canvas.client.is_local() {
        true => context.home.token(HomeToken::Worker).ok(),
        false => Joined::load(&context.home)?
            .filter(|joined| joined.canvas == canvas.code)
            .and_then(|joined| joined.worker_token),
    };
    let missing = || {
        Failure::new("This computer has no worker credential for that canvas.")
            .hint("run `tandem join` with an invite.")
    };
    Ok(Canvas { client: canvas.client.clone().with_token(&token.ok_or_else(missing)?), code: canvas.code.clone() })
}

/// Takes the task as soon as it is free for this person, and holds it until their session ends.
pub async fn step_in(context: &Context, canvas: Canvas, id: TaskId, agent: OwnAgent) -> Result<()> {
    let config = Config::read(context.home.path())?;
    let models = agent.model.iter().map(ModelOffer::new);
    let identity = super::options::identity(&config);
    let capacity =
        Capacity { roles: vec![Role::Producer], models: models.collect(), only_task: Some(id), ..identity.clone() };
    let link = Link::new(canvas.clone(), &context.home);

    let status = WorkerStatus { capacity: capacity.clone(), slots: 1, ..WorkerStatus::default() };
    let watch = Watch { status, missions: Vec::new(), wants_offer: true, wants_idle: true, wants_tidy: false };
    let lease = loop {
        let news = link.watch(&watch).await?;
        if news.idle {
            return Err(super::own_worktree::unavailable(&canvas, id).await?.into());
        }
        let start = Command::StartMission { capacity: capacity.clone(), ttl_seconds: None };
        if news.offer
            && let Reply::Started { lease } = link.command(start).await?
        {
            break lease;
        }
    };

    let (folder, shutdown) = (super::folder(&context.home), super::on_signals(false)?);
    let roster = Roster::new(Vec::new(), config.clone(), folder.join("accounts.json"), identity, 1);
    let player = Player::Person(Session { agent, shutdown: shutdown.clone() });
    let outcome = Worker::new(Workshop::new(folder, link, config, roster)).attend(lease, player, shutdown).await?;
    outcome.map(drop).ok_or_else(|| {
        let hint = "your work is kept under refs/unfinished, and a new session on this computer continues from it.";
        Failure::new(format!("The server did not take the end of your session on {id}.")).hint(hint).into()
    })
}

impl Session {
    /// A person is never cut off in mid-sentence: an amendment or a lost lease is told, and counts when they leave.
    pub(super) async fn run(&self, mission: &Mission, launch: Launch) -> Result<Ending> {
        let (id, file) = (mission.view().subject, launch.scratch.join("mission.md"));
        std::fs::write(&file, &launch.prompt)?;
        let line = self.agent.command_line(&launch, &file);
        note(format!("{id} is yours, in {}. The mission is in $TANDEM_MISSION.", launch.worktree.display()));
        let mut command = tokio::process::Command::new(&line[0]);
        command.args(&line[1..]).current_dir(&launch.worktree).envs(launch.env).env("TANDEM_MISSION", file);
        let spawned = command.stdin(Stdio::inherit()).kill_on_drop(true).spawn();
        let mut child = spawned.with_context(|| format!("Cannot open {}", line[0].display()))?;

        // Agents quit on Ctrl-C twice, and a third must not break the commit that follows.
        Git::ignore_ctrl_c();
        let warn = async {
            launch.cancel.cancelled().await;
            note(format!(
                "\n{id}: {} Leave this session to save your work.",
                mission.halt.reason().unwrap_or_default()
            ));
            self.shutdown.cancelled().await;
        };
        tokio::select! {
            status = child.wait() => drop(status?),
            () = warn => return Ok(Ending::Cancelled),
        }
        let has_reported = mission.workshop.link.lease(mission.lease()).await.is_ok_and(|lease| lease.report.is_some());
        let question = format!("Hand {id} in as finished? If not, the workers continue from your work.");
        if has_reported || !launch.cancel.is_cancelled() && confirm(question).await? {
            return Ok(Ending::Finished { text: "A person finished it at their terminal.".into() });
        }
        mission.halt.because("A person worked on it and handed it back.");
        Ok(Ending::Cancelled)
    }
}

/// Ctrl-C, which no longer ends this process, is a no. The process does not wait for the thread that still reads.
async fn confirm(question: String) -> Result<bool> {
    let (answer, answered) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || drop(answer.send(prompt::confirm(&question))));
    tokio::select! {
        answer = answered => answer?,
        _ = tokio::signal::ctrl_c() => Ok(false),
    }
}
