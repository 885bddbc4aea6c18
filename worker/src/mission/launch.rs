//! Launches a mission's model, and turns how it ended into the mission's terms.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use agents::{Launch, Mailbox, RunEnd, RunReport};
use anyhow::{Context, Result};
use local::words::tail;
use shared::{Outcome, Step, Text, limits};

use super::Mission;
use super::session::MissionSession;
use super::tab::Tab;
use crate::fault::Fault;
use crate::prompt::Situation;
use crate::roster::{Casting, cost_of};
use crate::silences::Silence;
use crate::step_in::TerminalSession;
use crate::tools::WorkerTools;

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
    pub async fn launch(&mut self, situation: &Situation, commits: &[&str]) -> Result<Launched> {
        let handed_back = |reason: String| Err(Outcome::HandedBack { reason: reason.into() });
        let (link, worktree) = (self.workshop.link.clone(), self.worktree());
        let casting = self.workshop.roster.cast(self.view().model.as_deref()).filter(|_| !self.is_a_persons());
        if casting.is_none() && !self.is_a_persons() {
            return Ok(handed_back("The account for its model is no longer ready.".into()));
        }
        let session = casting.as_ref().and_then(|casting| self.session(casting, &worktree));
        let (prompt, sections) = match session.as_ref().and_then(|session| session.resumed.as_ref()) {
            Some(kept) => self.sequel(situation, kept, &worktree).await?,
            None => self.prompt(situation).await?,
        };
        self.trace.input = Some(link.keep_paper(self.lease(), "input", &prompt).await?);
        let (mailbox, acknowledgements) = Mailbox::open();
        let launch = self.settings_for(prompt, session.as_ref(), mailbox, link.url().await?)?;
        let requests = self.evidence.take();
        // Those in the prompt are not to come a second way while the model starts.
        if let Some(last) = self.view().message_ids().into_iter().max() {
            link.reserve_messages(self.lease(), last).await?;
        }
        let account = casting.as_ref().map(|casting| casting.account.name().to_owned()).unwrap_or_default();
        let began = self.workshop.roster.silences().mark();
        let (outcome, ()) = tokio::select! {
            played = async { tokio::join!(self.play(launch, casting), self.pass_back(acknowledgements)) } => played,
            never = self.serve_evidence(requests, commits) => match never {},
        };
        let outcome = outcome?;
        let mut unresumable = None;
        if let Some(session) = session {
            unresumable = session.drop_if_broken(&outcome)?;
            let kept = self.keep_session(session, outcome.session, sections);
            kept.unwrap_or_else(|error| self.log.say(&format!("Its session is not kept: {error:#}")));
        }
        (self.trace.cost, self.trace.model) = (cost_of(outcome.usage), outcome.model);
        let transcript = self.log.take_transcript();
        // Whatever became of the lease, the work is still to be saved.
        self.trace.transcript = link.keep_paper(self.lease(), "transcript", &transcript).await.ok();

        if matches!(outcome.ending, RunEnd::Finished { .. } | RunEnd::Failed { .. } | RunEnd::TimedOut) {
            self.workshop.roster.silences().clear(&self.step_name());
        }
        // A failure half-way may be where the account's trouble began.
        if let RunEnd::Finished { .. } = outcome.ending {
            self.workshop.roster.silences().finished(&account, began);
        }
        Ok(match outcome.ending {
            _ if let Some(reason) = self.halt.reason() => handed_back(reason.to_owned()),
            _ if let Some(why) = unresumable => {
                handed_back(format!("Its session could not be resumed, so it starts afresh. {why}"))
            }
            RunEnd::Finished { text } => Ok(tail(&text, limits::OUTPUT_BYTES).into()),
            RunEnd::Failed { reason } => Err(Outcome::Failed { reason: reason.into() }),
            RunEnd::TimedOut => {
                let minutes = self.view().settings.mission_minutes;
                Err(Outcome::Failed { reason: format!("It reached the time limit of {minutes} min.").into() })
            }
            RunEnd::UsageLimit { message, .. } => handed_back(format!("Usage limit: {message}")),
            RunEnd::Unreachable { message } => Err(self.cut_off(&account, &message)),
            RunEnd::AuthError { message } | RunEnd::NoSuchModel { message } | RunEnd::SmallContext { message } => {
                handed_back(format!("The account cannot be used: {message}"))
            }
            RunEnd::Unanswered { message } => Err(self.unanswered(&account, &message)),
            RunEnd::CannotStart { message } => return Err(Fault::of_account(account, message).into()),
            RunEnd::Cancelled => handed_back("It was stopped.".into()),
        })
    }

    /// What becomes of a mission whose agent failed before its model had answered.
    pub(super) fn unanswered(&self, account: &str, message: &str) -> Outcome {
        match self.workshop.roster.unanswered(account, self.step_name(), message) {
            Silence::StepsOwn => Outcome::Failed { reason: message.into() },
            Silence::First | Silence::Repeated => {
                Outcome::HandedBack { reason: format!("{account} failed before its model answered. {message}").into() }
            }
        }
    }

    /// The same where its provider is out of reach, for which the account rests already.
    fn cut_off(&self, account: &str, message: &str) -> Outcome {
        let silence = self.workshop.roster.silences().cut_off(account, self.step_name());
        match silence {
            Silence::StepsOwn => Outcome::Failed {
                reason: format!("The provider serves other work, and keeps failing on this: {message}").into(),
            },
            Silence::First | Silence::Repeated => {
                Outcome::HandedBack { reason: format!("The provider is out of reach: {message}").into() }
            }
        }
    }

    fn step_name(&self) -> String {
        format!("{} {} {}", self.link().code(), self.view().subject, self.view().step)
    }

    /// A person's own agent has no `casting`.
    async fn play(&self, launch: Launch, casting: Option<Casting>) -> Result<RunReport> {
        if let Player::Person(session) = &self.player {
            launch.mailbox.briefed();
            return session.run(self, launch).await.map(RunReport::from);
        }
        let Casting { account, model } = casting.context("No account was chosen for this mission.")?;
        let on_model = model.as_ref().map(|model| format!(" with {model}")).unwrap_or_default();
        let verb = if launch.resume.is_some() { "Resuming the session of" } else { "Launching" };
        self.log.say(&format!("{verb} {}{on_model}", account.name()));
        let tab = Tab::new(&self.workshop.link, &self.workshop.roster, &account, self.lease());
        let posting = self.post_messages(launch.mailbox.clone());
        tokio::select! {
            report = tab.run(Launch { model, ..launch }, &self.halt) => report,
            never = posting, if account.listens() => match never {},
        }
    }

    fn settings_for(
        &self,
        prompt: String,
        session: Option<&MissionSession>,
        mailbox: Mailbox,
        url: String,
    ) -> Result<Launch> {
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

        Ok(Launch {
            worktree: self.worktree(),
            door: self.workspace.agents_door(self.view().step != Step::Produce),
            redactor: self.log.redactor().clone(),
            prompt,
            resume: session.and_then(MissionSession::resumption),
            keep_in: session.map(MissionSession::keep_in),
            mailbox,
            read_only: self.view().step != Step::Produce,
            model: None,
            tandem: local::own_process::program()?,
            token_file,
            env,
            scratch,
            time_limit: self.time_limit(),
            cancel: self.halt.token.clone(),
            sink: self.log.clone(),
            tools: Arc::new(WorkerTools::new(link.as_mission(&token), self.inner_folder())),
        })
    }

    /// Where the agent starts.
    pub(super) fn worktree(&self) -> PathBuf {
        self.inner_folder().iter().fold(self.workspace.agent().path().to_owned(), |root, folder| root.join(folder))
    }

    fn inner_folder(&self) -> Option<String> {
        self.view().policy.folder.clone().filter(|folder| self.is_inner_folder(folder))
    }

    fn is_inner_folder(&self, folder: &str) -> bool {
        let real = |path: &std::path::Path| path.canonicalize().ok();
        let found = real(&self.workspace.agent().path().join(folder)).zip(real(self.workspace.agent().path()));
        found.is_some_and(|(folder, root)| folder.is_dir() && folder.starts_with(root))
    }
}
