//! Launches a mission's model, and turns how it ended into the mission's terms.

use std::fs;
use std::sync::Arc;

use agents::{Launch, RunEnd};
use anyhow::{Context, Result};
use local::words::tail;
use shared::{Outcome, Step, Text, limits};

use super::Mission;
use super::tab::Tab;
use crate::fault::Fault;
use crate::roster::cost_of;
use crate::step_in::TerminalSession;
use crate::tools::Tools;

/// Who plays a mission's role.
#[derive(Clone)]
pub enum Player {
    /// One of the worker's accounts, headless.
    Account,
    /// A person, at this terminal.
    Person(TerminalSession),
}

/// A launch's last words if it ended cleanly, or else the mission's outcome.
pub type Launched = Result<Text, Outcome>;

impl Mission {
    /// `commits` are those that the agent's files may equal, the one that it stands on first.
    pub async fn launch(&mut self, prompt: String, commits: &[&str]) -> Result<Launched> {
        let link = self.workshop.link.clone();
        self.trace.input = Some(link.keep_paper(self.lease(), "input", &prompt).await?);
        let (launch, requests) = (self.settings_for(prompt, link.url().await?)?, self.evidence.take());
        link.confirm_messages(self.lease(), self.view().message_ids()).await?;
        let outcome = tokio::select! {
            outcome = self.play(launch) => outcome?,
            never = self.serve_evidence(requests, commits) => match never {},
        };
        let Some(outcome) = outcome else {
            return Ok(Err(Outcome::HandedBack { reason: "The account for its model is no longer ready.".into() }));
        };
        (self.trace.cost, self.trace.model) = (cost_of(outcome.usage), outcome.model);
        let transcript = self.log.take_transcript();
        // Whatever became of the lease, the work is still to be saved.
        self.trace.transcript = link.keep_paper(self.lease(), "transcript", &transcript).await.ok();

        let handed_back = |reason: String| Err(Outcome::HandedBack { reason: reason.into() });
        Ok(match outcome.ending {
            _ if let Some(reason) = self.halt.reason() => handed_back(reason.to_owned()),
            RunEnd::Finished { text } => Ok(tail(&text, limits::OUTPUT_BYTES).into()),
            RunEnd::Failed { reason } => Err(Outcome::Failed { reason: reason.into() }),
            RunEnd::TimedOut => {
                let minutes = self.view().settings.mission_minutes;
                Err(Outcome::Failed { reason: format!("It reached the time limit of {minutes} min.").into() })
            }
            RunEnd::UsageLimit { message, .. } => handed_back(format!("Usage limit: {message}")),
            RunEnd::Unreachable { message } => handed_back(format!("The provider is out of reach: {message}")),
            RunEnd::AuthError { message } | RunEnd::NoSuchModel { message } => {
                handed_back(format!("The account cannot be used: {message}"))
            }
            RunEnd::CannotStart { message } => return Err(Fault::new(message).into()),
            RunEnd::Cancelled => handed_back("It was stopped.".into()),
        })
    }

    async fn play(&self, launch: Launch) -> Result<Option<agents::RunReport>> {
        if let Player::Person(session) = &self.player {
            return session.run(self, launch).await.map(|ending| Some(ending.into()));
        }
        let roster = &self.workshop.roster;
        let Some(casting) = roster.cast(self.view().model.as_deref()) else { return Ok(None) };
        let on_model = casting.model.as_ref().map(|model| format!(" with {model}")).unwrap_or_default();
        self.log.say(&format!("Launching {}{on_model}", casting.account.name()));
        let tab = Tab::new(&self.workshop.link, roster, &casting.account, self.lease());
        tab.run(Launch { model: casting.model, ..launch }, &self.halt).await.map(Some)
    }

    fn settings_for(&self, prompt: String, url: String) -> Result<Launch> {
        let (link, scratch) = (&self.workshop.link, self.workspace.scratch());
        let token = self.assignment.token.clone().context("The server gave this mission no credential.")?;
        let token_file = scratch.join("mission.token");
        fs::write(&token_file, &token)?;
        let mut env = self.workspace.variables().to_vec();
        let access = [
            ("TANDEM_URL", url),
            ("TANDEM_CANVAS", link.code().to_owned()),
            ("TANDEM_TOKEN", token.clone()),
            ("TANDEM_TOKEN_FILE", token_file.to_string_lossy().into_owned()),
        ];
        env.extend(access.map(|(name, value)| (name.to_owned(), value)));

        let folder = self.view().policy.folder.clone().filter(|folder| self.is_inner_folder(folder));
        Ok(Launch {
            worktree: folder.iter().fold(self.workspace.agent().path().to_owned(), |root, folder| root.join(folder)),
            door: self.workspace.agents_door(self.view().step != Step::Produce),
            redactor: self.log.redactor().clone(),
            prompt,
            read_only: self.view().step != Step::Produce,
            model: None,
            tandem: local::own_process::program()?,
            token_file,
            env,
            scratch,
            time_limit: self.time_limit(),
            cancel: self.halt.token.clone(),
            sink: self.log.clone(),
            tools: Arc::new(Tools::new(link.as_mission(&token), folder)),
        })
    }

    fn is_inner_folder(&self, folder: &str) -> bool {
        let real = |path: &std::path::Path| path.canonicalize().ok();
        let found = real(&self.workspace.agent().path().join(folder)).zip(real(self.workspace.agent().path()));
        found.is_some_and(|(folder, root)| folder.is_dir() && folder.starts_with(root))
    }
}
