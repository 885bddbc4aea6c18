//! What a worker is asked to be, and what that comes to on this computer.

use std::sync::Arc;

use agents::{Account, Accounts};
use anyhow::Result;
use local::sandbox::Sandbox;
use local::terminal::note;
use local::{Failure, Home};
use shared::api::fleet::{AccountState, WorkerStatus};
use shared::{Capacity, Confinement, GoalId, Role};

use super::allowance::Allowance;
use super::roster::Roster;

pub const LEFTOVER_GEMINI: &str = "Gemini CLI is left out, since Google serves it only with a key or a Cloud project.";

#[derive(Default)]
pub struct WorkerOptions {
    pub agent: Option<String>,
    pub command: Option<String>,
    pub model: Option<String>,
    pub price_per_mission: Option<f64>,
    pub roles: Option<Vec<Role>>,
    pub slots: Option<u16>,
    pub deliver: Option<GoalId>,
    pub check: Option<shared::TaskId>,
}

pub(super) struct Settled {
    pub allowance: Allowance,
    pub roster: Arc<Roster>,
    pub slots: u16,
    pub sandbox: Option<Sandbox>,
}

impl WorkerOptions {
    /// Fails if the worker could launch nothing that it is meant to, or has no sandbox and no leave to do without.
    pub(super) fn settle(self, home: &Home) -> Result<Settled> {
        let allowance = Allowance::read(home)?;
        let usual = if self.command.is_some() { &[Role::Producer][..] } else { &Role::ALL };
        let roles = self.roles.clone().unwrap_or_else(|| usual.to_vec());
        let accounts = if roles.is_empty() { Vec::new() } else { self.accounts(&allowance.accounts)? };
        let wanted = self.slots.or(allowance.limits.slots).unwrap_or(1);
        let slots = wanted.min(allowance.limits.slots.unwrap_or(u16::MAX));
        if slots < wanted {
            note(format!("`slots` in config.toml allows {slots} at once, not {wanted}."));
        }

        std::fs::create_dir_all(super::folder(home))?;
        let sandbox = Sandbox::find_or_ask(home, &allowance.sandbox)?;
        let confinement = Some(sandbox.as_ref().map_or(Confinement::None, Sandbox::confinement));
        let capacity = Capacity {
            roles,
            only_deliver: self.deliver,
            only_check: self.check,
            sandbox: confinement,
            ..identity(&allowance)
        };
        let roster =
            Roster::new(accounts, allowance.clone(), super::folder(home).join("accounts.json"), capacity, slots);
        let stopped = |account: &shared::api::fleet::AccountStatus| match &account.state {
            AccountState::Stopped { message } => Some(format!("{}: {message}", account.name)),
            AccountState::Ready | AccountState::Resting { .. } => None,
        };
        match roster.status().accounts.iter().map(stopped).collect::<Option<Vec<_>>>() {
            Some(reasons) if !reasons.is_empty() => Err(Failure::new(reasons.join("\n")).into()),
            _ => Ok(Settled { sandbox, allowance, roster: roster.into(), slots }),
        }
    }

    fn accounts(&self, configured: &Accounts) -> Result<Vec<Account>> {
        let accounts = match (&self.command, &self.agent) {
            (Some(command), _) => vec![Account::command(command)],
            (None, Some(name)) => vec![configured.named(name)?],
            (None, None) => configured.clone().or_detected().into_vec(),
        };
        let mut accounts: Vec<_> = accounts.into_iter().map(Account::on_its_providers_model).collect();
        let Some(first) = accounts.first() else {
            let hint = "install Claude Code, Codex, Gemini CLI, Kimi Code, OpenCode, Qwen Code or Copilot CLI, add [[accounts]] to config.toml, or run `tandem worker --command CMD`.";
            let leftover = if configured.passes_over_gemini() { format!(" {LEFTOVER_GEMINI}") } else { String::new() };
            let lack = format!("There is no agent on this computer for a worker to launch.{leftover}");
            return Err(Failure::new(lack).hint(hint).into());
        };
        if let Some(model) = &self.model {
            shared::limits::name("--model", model).map_err(|refusal| Failure::usage(refusal.message))?;
            // A model belongs to one provider, so there is nothing to fall back on.
            let offering = accounts.iter().find(|account| account.offered_models().contains(&model.as_str()));
            accounts = vec![offering.unwrap_or(first).clone().with_model(model)];
        }
        if let Some(dollars) = self.price_per_mission {
            // What has a price is counted by it, and not by a guess that was meant for another account.
            let is_priced = |account: &Account| {
                let models = account.offered_models();
                account.has_price(None)
                    || !models.is_empty() && models.iter().all(|model| account.has_price(Some(model)))
            };
            let is_alone = accounts.len() == 1;
            for account in accounts.iter_mut().filter(|account| is_alone || !is_priced(account)) {
                account.price_per_mission = Some(dollars);
            }
        }
        Ok(accounts)
    }
}

/// The accounts of a worker that is given no flag.
pub fn usual_accounts(home: &Home) -> Result<Vec<Account>> {
    WorkerOptions::default().accounts(&Allowance::read(home)?.accounts)
}

/// What a worker would offer that started here now. It fails as that would where there is no agent.
pub fn foreseen_status(home: &Home) -> Result<WorkerStatus> {
    let allowance = Allowance::read(home)?;
    let accounts = WorkerOptions::default().accounts(&allowance.accounts)?;
    let capacity = Capacity { roles: Role::ALL.to_vec(), ..identity(&allowance) };
    Ok(Roster::new(accounts, allowance, super::folder(home).join("accounts.json"), capacity, 1).status())
}

/// A capacity for nothing yet, under a new id.
pub(super) fn identity(allowance: &Allowance) -> Capacity {
    let computer = allowance.limits.name.clone().or_else(local::computer_name).unwrap_or_else(|| "unnamed".to_owned());
    Capacity { worker: hex::encode(local::random::<4>()), computer, ..Capacity::default() }
}
