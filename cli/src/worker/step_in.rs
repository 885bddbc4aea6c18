//! A person steps in: the producer's mission, with their own agent or shell at this terminal.

use std::ffi::OsString;
use std::path::Path;
use std::process::Stdio;

use adapters::{Ending, Launch, find_program};
use anyhow::{Context as _, Result};
use serde_json::{Value, json};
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
use super::pull::Crew;
use super::roster::Roster;
use super::workshop::Workshop;
use crate::client::{Canvas, Joined};
use crate::output::note;
use crate::{Context, Failure, prompt};

/// What to open in the task's worktree.
#[derive(clap::Args, Clone)]
pub struct OwnAgent {
    /// The agent to open. Otherwise a session opens the first of these that is installed
    #[arg(long, value_parser = ["claude", "codex", "shell"])]
    agent: Option<String>,
    /// The model that you work with, so that another one can review the work
    #[arg(long)]
    model: Option<String>,
    /// Any other program to open. TANDEM_MISSION names the file that holds the mission
    #[arg(last = true, conflicts_with = "agent", value_name = "COMMAND")]
    program: Vec<OsString>,
}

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
    let (config, _) = Config::read(context.home.path())?;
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
    let outcome = Crew::new(Workshop::new(folder, link, config, roster)).attend(lease, player, shutdown).await?;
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

impl OwnAgent {
    /// Whether any of its flags was given.
    pub fn is_chosen(&self) -> bool {
        self.agent.is_some() || self.model.is_some() || !self.program.is_empty()
    }

    /// Nothing is stopped or claimed for a program that cannot be opened.
    pub fn check_installed(&self) -> Result<(), Failure> {
        let named = self.agent.as_deref().filter(|agent| *agent != "shell").map(Path::new);
        // A path is relative to the worktree, which is not there yet.
        let given = self.program.first().map(Path::new).filter(|program| program.components().count() == 1);
        match named.or(given).filter(|program| find_program(program).is_none()) {
            Some(program) => Err(Failure::new(format!("{} is not installed here.", program.display()))
                .hint("install it, or pass --agent shell.")),
            None => Ok(()),
        }
    }

    fn command_line(&self, launch: &Launch, mission: &Path) -> Vec<OsString> {
        if !self.program.is_empty() {
            return self.program.clone();
        }
        let installed = || ["claude", "codex"].into_iter().find(|name| find_program(name).is_some());
        let (tandem, bridge) =
            (launch.tandem.to_string_lossy(), json!(["mcp", "--token-file", launch.token_file.to_string_lossy()]));
        // Codex passes a server none of its environment. The credential stays in its file.
        let whereabouts: Vec<(&str, Value)> = (launch.env.iter())
            .filter(|(name, _)| ["TANDEM_URL", "TANDEM_CANVAS"].contains(&name.as_str()))
            .map(|(name, value)| (name.as_str(), json!(value)))
            .collect();
        // One argument holds 128 kB at most.
        let opening = match launch.prompt.len() < 100_000 {
            true => launch.prompt.clone(),
            false => format!("Read your mission in {}, and begin.", mission.display()),
        };
        let (program, server) = match self.agent.as_deref().or_else(installed) {
            Some("claude") => {
                let env: Value = whereabouts.into_iter().collect();
                let server = json!({"command": tandem, "args": bridge, "env": env});
                ("claude", format!("--mcp-config={}", json!({"mcpServers": {"tandem": server}})))
            }
            Some("codex") => {
                let env: String = whereabouts.iter().map(|(name, value)| format!(",env.{name}={value}")).collect();
                // Unless it is required, the first turn may begin without Tandem's tools.
                let server = format!("command={},args={bridge},required=true,startup_timeout_sec=60", json!(tandem));
                ("codex", format!("--config=mcp_servers.tandem={{{server}{env}}}"))
            }
            _ => {
                let shell = ["SHELL", "COMSPEC"].into_iter().find_map(std::env::var_os);
                return vec![shell.unwrap_or_else(|| "sh".into())];
            }
        };
        let model = self.model.iter().map(|model| format!("--model={model}"));
        [program.to_owned(), server].into_iter().chain(model).chain([opening]).map(OsString::from).collect()
    }
}
