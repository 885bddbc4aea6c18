//! Schedules as they are listed. Times are worded by the server, in the schedule's own zone.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScheduleView {
    pub id: ScheduleId,
    #[serde(flatten)]
    pub terms: ScheduleTerms,
    pub by: Arc<str>,
    pub paused: Option<SchedulePause>,
    /// Failed runs in a row.
    pub failures: u8,
    pub last: Option<ScheduledRun>,
    /// How its last run went, and whatever keeps the next from starting.
    pub standing: String,
    /// `cron` and `zone` in words.
    pub when: String,
    /// The next few times at which it is due. It has none while it is paused.
    pub next: Vec<DueTime>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DueTime {
    pub at: Timestamp,
    /// Such as `Mon 6 Jan 2031, 06:00 CET`.
    pub local: String,
}

/// The `cron` and `zone` of [`ScheduleTerms`], to be tried out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TimingQuery {
    pub cron: String,
    pub zone: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TimingPreview {
    pub when: String,
    pub next: Vec<DueTime>,
}
