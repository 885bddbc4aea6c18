use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Hold;
use crate::*;

/// A canvas apart from its tasks, goals and documents.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CanvasView {
    pub name: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub repository: Option<Arc<str>>,
    /// The git remote that it works from, in place of a checkout on the host.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub remote: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub sample: bool,
    pub epoch: u32,
    pub seq: u64,
    pub settings: Arc<Settings>,
    pub counts: Counts,
    /// Who is working now.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub working: Vec<Working>,
    /// Accepted rules and offered ones.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub rules: Vec<Arc<Rule>>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub briefing: Option<BriefingAge>,
    /// What keeps GitHub's issues from being taken or followed.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub issue_troubles: Vec<Text>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Working {
    pub subject: Subject,
    pub title: Text,
    #[serde(flatten)]
    pub hold: Hold,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Freshness {
    Fresh,
    Aging,
    Stale,
}

/// How long ago a briefing that is not empty was edited or called still true.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BriefingAge {
    pub edited_at: Timestamp,
    pub tasks_done_since: u64,
}

impl Freshness {
    pub fn of(briefing: Option<BriefingAge>, now: Timestamp) -> Self {
        const DAY: u64 = 86_400;
        match briefing.map(|age| (now.seconds_since(age.edited_at), age.tasks_done_since)) {
            Some((..DAY, ..10)) => Self::Fresh,
            Some((seconds, ..=30)) if seconds <= 7 * DAY => Self::Aging,
            _ => Self::Stale,
        }
    }
}

impl Canvas {
    pub fn view(&self) -> CanvasView {
        CanvasView {
            name: self.name.clone(),
            repository: self.repository.clone(),
            remote: self.remote.clone(),
            sample: self.sample,
            epoch: self.epoch,
            seq: self.seq,
            settings: self.settings.clone(),
            counts: self.counts(),
            working: self.working().collect(),
            rules: self.rules.values().cloned().collect(),
            briefing: self.briefing_age(),
            issue_troubles: self.issues.troubles.clone(),
        }
    }

    pub fn briefing_age(&self) -> Option<BriefingAge> {
        let stamp = self.documents.get(BRIEFING).filter(|stamp| !stamp.empty)?;
        Some(BriefingAge { edited_at: stamp.at, tasks_done_since: self.issued.completions - stamp.completions })
    }

    pub fn title_of(&self, subject: Subject) -> Text {
        match subject {
            Subject::Task(id) => self.tasks.get(&id).map(|task| task.spec.title.clone()),
            Subject::Goal(id) => self.goals.get(&id).map(|goal| goal.title.clone()),
        }
        .unwrap_or_default()
    }

    pub(super) fn working(&self) -> impl Iterator<Item = Working> {
        self.leases.values().map(|lease| {
            let subject = lease.grant.subject;
            Working { subject, title: self.title_of(subject).excerpt(120), hold: Hold::from(&**lease) }
        })
    }
}

impl CanvasView {
    /// Its checkout's path or its remote's address.
    pub fn project(&self) -> Option<Arc<str>> {
        self.repository.clone().or_else(|| self.remote.clone())
    }
}
