//! Runs an account's agent, and keeps its keys out of what comes back.

use super::{Account, AgentKind, OwnProvider};
use crate::cli::{self, AgentCli};
use crate::log::Log;
use crate::price::Tariff;
use crate::tally::Tally;
use crate::{Launch, Meter, RunEnd, RunReport, api, command};

impl Account {
    /// Whether its agent takes letters from a launch's mailbox as it runs.
    pub fn listens(&self) -> bool {
        !matches!(self.agent, AgentKind::Gemini | AgentKind::Kimi | AgentKind::Command)
    }

    /// Whether its agent can resume a session in another worktree than the one where it began.
    pub fn resumes_elsewhere(&self) -> bool {
        !matches!(self.agent, AgentKind::Kimi | AgentKind::OpenCode | AgentKind::Qwen | AgentKind::Acp)
    }

    /// Whether only the sandbox could keep its agent from writing, in a role that just reads.
    pub fn reads_only_in_a_sandbox(&self) -> bool {
        self.agent == AgentKind::Acp
    }

    /// Whether its agent asks Tandem before each edit.
    pub fn has_edit_hook(&self) -> bool {
        !matches!(self.agent, AgentKind::Command | AgentKind::Acp)
    }

    /// Runs the agent to its end. Once this returns, or its future is dropped, no process of the run is left.
    pub async fn run(&self, launch: Launch, meter: &dyn Meter) -> RunReport {
        let key = match self.readiness().and_then(|()| self.key()) {
            Ok(key) => key,
            Err(message) => return RunReport::never_started(RunEnd::AuthError { message }),
        };
        self.teach(&launch.redactor);
        launch.redactor.learn_variables(launch.env.iter().cloned());
        let log = Log::new(launch.sink.clone(), launch.redactor.clone(), &launch.worktree);

        let mut outcome = self.dispatch(&launch, key.as_deref(), &log, meter).await;
        if !launch.mailbox.is_briefed() {
            outcome.ending = match outcome.ending {
                RunEnd::Failed { reason } => RunEnd::Unanswered { message: reason },
                RunEnd::TimedOut => RunEnd::Unanswered { message: "The mission's time ran out.".into() },
                ending => ending,
            };
        }
        match &mut outcome.ending {
            RunEnd::Finished { text }
            | RunEnd::Failed { reason: text }
            | RunEnd::CannotStart { message: text }
            | RunEnd::Unreachable { message: text }
            | RunEnd::Unanswered { message: text }
            | RunEnd::SmallContext { message: text }
            | RunEnd::UsageLimit { message: text, .. } => {
                *text = log.redact(text);
            }
            RunEnd::AuthError { message } => {
                *message = format!("{}. {}", log.redact(message).trim_end_matches('.'), self.advice(key.is_some()));
            }
            RunEnd::NoSuchModel { message } => {
                let advice = "Check --model, or the account's `model` and `base_url`, then start the worker again.";
                *message = format!("{}. {advice}", log.redact(message).trim_end_matches('.'));
            }
            RunEnd::TimedOut | RunEnd::Cancelled => {}
        }
        outcome
    }

    async fn dispatch(&self, launch: &Launch, key: Option<&str>, log: &Log, meter: &dyn Meter) -> RunReport {
        let tally = Tally::new(Tariff::of(self, launch.model.as_deref()));
        if self.price_per_mission.is_some() {
            // It is owed from the start, so there is nothing to save by stopping.
            meter.allows(tally.so_far(), None).await;
        }
        let client = match self.agent {
            AgentKind::Claude | AgentKind::Glm => AgentCli::Claude,
            AgentKind::Codex => AgentCli::Codex,
            AgentKind::Gemini => AgentCli::Gemini,
            AgentKind::Kimi => AgentCli::Kimi,
            AgentKind::OpenCode => AgentCli::OpenCode,
            AgentKind::Qwen => AgentCli::Qwen,
            AgentKind::Copilot => AgentCli::Copilot,
            AgentKind::Acp => AgentCli::Acp,
            AgentKind::Command => {
                let RunReport { ending, .. } = command::run(self, launch, log).await;
                return RunReport { usage: tally.close(&ending), ..ending.into() };
            }
            _ => return api::run(self, key, launch, log, tally, meter).await,
        };
        cli::run(client, self, key, launch, log, tally, meter).await
    }

    fn advice(&self, has_key: bool) -> &'static str {
        match self.agent {
            _ if has_key => "Check the account's API key and credit, then start the worker again.",
            _ if OwnProvider::of(self).is_ok_and(|own| own.replaces_login) => {
                "Renew the credential of the provider that its CLI is set to, then start the worker again."
            }
            AgentKind::Claude => {
                "Run `claude` and sign in with /login, or give the account a `key_env`. Then start the worker again."
            }
            AgentKind::Codex => "Run `codex login`, or give the account a `key_env`. Then start the worker again.",
            AgentKind::Gemini => {
                "Run `gemini` and sign in with a Google Cloud project, or give the account a `key_env`. Then start the worker again."
            }
            AgentKind::Kimi => {
                "Run `kimi` and sign in with /login, or give the account a `key_env`. Then start the worker again."
            }
            AgentKind::OpenCode => {
                "Run `opencode auth login`, or give the account a `key_env`. Then start the worker again."
            }
            AgentKind::Qwen => {
                "Run `qwen` and choose a provider with /auth, or give the account a `key_env`. Then start the worker again."
            }
            AgentKind::Copilot => {
                "Run `copilot login`. If that keeps its token in a keyring, which the sandbox hides, give the account a `key_env` \
                with a GitHub token. Then start the worker again."
            }
            AgentKind::Acp => {
                "Check that the agent is signed in, and that the account's `login` names its login's files. Then start the worker again."
            }
            _ => "Set the account's `key_env` in config.toml, then start the worker again.",
        }
    }
}
