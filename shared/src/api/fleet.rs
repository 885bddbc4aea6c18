//! The workers that are connected to a canvas. None of this is on the record: it is gone when they are.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Capacity, Cost, LeaseId, Step, Subject, Timestamp};

/// What a worker says of itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorkerStatus {
    #[serde(flatten)]
    pub capacity: Capacity,
    pub slots: u32,
    /// In the order in which it falls back on them.
    pub accounts: Vec<AccountStatus>,
    /// By this worker, since its computer's midnight.
    pub spent_today: Cost,
    /// By all workers of its Tandem home, on any canvas, those that have exited included.
    #[serde(default)]
    pub computer_spent_today: Cost,
    /// Its owner's limit on `computer_spent_today`, in US cents.
    pub daily_cap_cents: Option<u64>,
    /// It would take a mission here, but every slot is in use, some of them for other canvases.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub waits_for_slot: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AccountStatus {
    pub name: String,
    pub models: Vec<String>,
    #[serde(flatten)]
    pub state: AccountState,
    /// Where the agent reports it.
    pub headroom: Option<Headroom>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum AccountState {
    Ready,
    /// It reached a usage limit, or could not reach its provider.
    Resting {
        until: Timestamp,
        message: String,
    },
    /// Its owner has to act, as the message says.
    Stopped {
        message: String,
    },
}

/// The fullest of a subscription's usage windows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Headroom {
    /// The provider's name for it, such as `five_hour`.
    pub window: String,
    pub used_percent: u8,
    pub resets_at: Option<Timestamp>,
}

/// A connected worker, as the board shows it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorkerView {
    #[serde(flatten)]
    pub status: WorkerStatus,
    /// Whose credential it uses.
    pub person: Option<String>,
    pub state: WorkerState,
    pub missions: Vec<RunningMission>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WorkerState {
    Idle,
    Working,
    /// No account is ready and one will be, or its computer has failed it and it will try again.
    Resting,
    /// It reached its owner's daily cap.
    Capped,
    /// Every account waits for its owner.
    Stopped,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunningMission {
    pub lease: LeaseId,
    pub subject: Subject,
    pub step: Step,
    pub model: Option<String>,
    pub since: Timestamp,
}

impl WorkerView {
    /// Whether it has a mission, or would launch a model for one.
    pub fn is_ready(&self) -> bool {
        self.state == WorkerState::Working || self.state == WorkerState::Idle && !self.status.capacity.roles.is_empty()
    }
}

impl WorkerStatus {
    pub fn is_capped(&self) -> bool {
        self.daily_cap_cents.is_some_and(|cents| self.computer_spent_today.micros >= Cost::of_cents(cents).micros)
    }

    /// "$1.20 of $20.00".
    pub fn computer_spend(&self) -> String {
        let cap = self.daily_cap_cents.map(|cents| format!(" of {}", Cost::of_cents(cents))).unwrap_or_default();
        format!("{}{cap}", self.computer_spent_today)
    }

    /// When the first of its resting accounts is ready again.
    pub fn resets_at(&self) -> Option<Timestamp> {
        let rest = |account: &AccountStatus| match account.state {
            AccountState::Resting { until, .. } => Some(until),
            AccountState::Ready | AccountState::Stopped { .. } => None,
        };
        self.accounts.iter().filter_map(rest).min()
    }

    pub fn state(&self, is_working: bool) -> WorkerState {
        let is_ready = |account: &AccountStatus| account.state == AccountState::Ready;
        match self.resets_at() {
            _ if is_working => WorkerState::Working,
            _ if self.capacity.trouble.is_some() => WorkerState::Resting,
            _ if self.is_capped() => WorkerState::Capped,
            _ if self.accounts.is_empty() || self.accounts.iter().any(is_ready) => WorkerState::Idle,
            Some(_) => WorkerState::Resting,
            None => WorkerState::Stopped,
        }
    }
}
