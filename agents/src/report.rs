//! How a run ended and what it used.

use jiff::Timestamp;

use crate::SessionFate;

#[derive(Clone, Debug, PartialEq)]
pub struct RunReport {
    pub ending: RunEnd,
    pub usage: Usage,
    /// The model that answered, where the agent names it.
    pub model: Option<String>,
    pub headroom: Option<PlanUsage>,
    pub session: SessionFate,
}

impl From<RunEnd> for RunReport {
    fn from(ending: RunEnd) -> Self {
        Self { ending, usage: Usage::default(), model: None, headroom: None, session: SessionFate::Untouched }
    }
}

impl RunReport {
    pub(crate) fn never_started(ending: RunEnd) -> Self {
        Self { usage: Usage::NONE, ..ending.into() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunEnd {
    /// A clean exit and a final answer with no error in it.
    Finished {
        text: String,
    },
    Failed {
        reason: String,
    },
    /// The account is spent or throttled, which is no fault of the task.
    UsageLimit {
        message: String,
        resets_at: Option<Timestamp>,
    },
    /// The account cannot run until its owner acts: a refused or missing key, a lapsed login, no credit, no program.
    AuthError {
        message: String,
    },
    /// The provider has no such model for this account, so every other task would fare the same.
    NoSuchModel {
        message: String,
    },
    /// The provider drops part of the conversation without a word, as it would for every other task.
    SmallContext {
        message: String,
    },
    /// It failed before its model had answered at all, in words that say nothing of whose fault that is.
    Unanswered {
        message: String,
    },
    /// The network or the provider is down.
    Unreachable {
        message: String,
    },
    /// This computer cannot run the agent now, as when a program is missing.
    CannotStart {
        message: String,
    },
    TimedOut,
    Cancelled,
}

impl RunEnd {
    pub(crate) fn failed(reason: impl Into<String>) -> Self {
        Self::Failed { reason: reason.into() }
    }
}

/// Zero tokens means that the agent reported none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// All input, cached or not.
    pub input_tokens: u64,
    /// The part of the input that was read from a cache.
    pub cached_tokens: u64,
    pub output_tokens: u64,
    pub cost: Charge,
}

impl Usage {
    /// Of a run that no model answered.
    pub const NONE: Self = Self { input_tokens: 0, cached_tokens: 0, output_tokens: 0, cost: Charge::Observed(0) };
}

/// Money, in millionths of a US dollar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Charge {
    /// What the agent reports for a metered key.
    Observed(u64),
    /// At the account's price or the list price, even where a subscription covers it.
    Estimated(u64),
    /// The same, less some replies that could not be priced.
    AtLeast(u64),
    #[default]
    Unknown,
}

/// The fullest of a subscription's usage windows.
#[derive(Clone, Debug, PartialEq)]
pub struct PlanUsage {
    /// The provider's name for the window, such as `five_hour`.
    pub window: String,
    /// From 0 (untouched) to 1 (spent).
    pub used: f64,
    pub resets_at: Option<Timestamp>,
}
