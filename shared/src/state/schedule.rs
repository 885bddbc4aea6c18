use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// When a goal recurs, and what it is. The server reads `cron` and `zone`; the rules only keep them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScheduleTerms {
    /// Five fields, such as `0 6 * * 1`, or a name such as `@daily`.
    pub cron: String,
    /// An IANA time zone, such as `Europe/Berlin`.
    pub zone: String,
    /// By default the start of the intent.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub title: Text,
    pub brief: Brief,
    /// By default that of a new goal.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub policy: Option<Policy>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub id: ScheduleId,
    pub terms: ScheduleTerms,
    pub by: Arc<str>,
    /// Its next run is the first after this.
    pub since: Timestamp,
    pub paused: Option<SchedulePause>,
    pub last: Option<ScheduledRun>,
    /// Failed runs in a row.
    pub failures: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScheduledRun {
    pub goal: GoalId,
    pub open: bool,
    pub failed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SchedulePause {
    Person,
    Failures,
}

/// What a person does to a schedule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScheduleAction {
    Pause,
    Resume,
    /// Starts a run now.
    Run,
    Remove,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScheduleChange {
    Paused(SchedulePause),
    Resumed,
    Removed,
    RunStarted(GoalId),
    RunFailed,
    RunMerged,
    RunHadNothingToDo,
    RunDropped,
}

impl Schedule {
    /// A redaction has blanked what its runs were to do.
    pub fn was_redacted(&self) -> bool {
        &*self.terms.brief.intent == crate::record::REDACTED
    }

    pub fn open_run(&self) -> Option<ScheduledRun> {
        self.last.filter(|run| run.open)
    }
}
