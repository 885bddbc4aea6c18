//! What this computer's owner lets its workers use.

use agents::Accounts;
use anyhow::Result;
use local::Home;
use local::config::{SandboxSettings, WorkerLimits};

#[derive(Clone, Debug, Default)]
pub struct Allowance {
    pub limits: WorkerLimits,
    pub sandbox: SandboxSettings,
    /// All of `config.toml`'s, whether or not this worker launches them.
    pub accounts: Accounts,
}

impl Allowance {
    pub fn read(home: &Home) -> Result<Self> {
        let config = local::Config::load(home)?;
        Ok(Self { accounts: Accounts::of(&config), limits: config.worker, sandbox: config.sandbox })
    }

    pub fn allows(&self, model: &str) -> bool {
        self.limits
            .models
            .as_ref()
            .is_none_or(|models| models.iter().any(|allowed| shared::model::same(allowed, model)))
    }

    pub fn daily_cap_cents(&self) -> Option<u64> {
        self.limits.daily_spend.map(|dollars| (dollars * 100.0).round() as u64)
    }

    pub fn first_port(&self) -> u16 {
        // Below the range from which Linux picks ports for outgoing connections.
        self.limits.first_port.unwrap_or(21_000)
    }
}
