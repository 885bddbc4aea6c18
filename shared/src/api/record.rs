use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Damage;
use crate::*;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EventFilter {
    /// Only events with a higher `seq`.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub after: Option<u64>,
    /// Only events with a lower `seq`.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub before: Option<u64>,
    /// A task, or a goal with its tasks.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub subject: Option<Subject>,
    /// Kinds of event, or of ruling such as `undone`, separated by commas.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub kind: Option<String>,
    /// An actor's name, or the name of the person behind it, in any case.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub actor: Option<String>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub since: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub newest_first: bool,
    /// 200 by default, 1,000 at most.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub limit: Option<usize>,
    /// Waits up to this many seconds (60 at most) for a first match.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub wait: Option<u32>,
    /// The `epoch` of an earlier page. If the record has been restored since, the request is refused.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub epoch: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EventPage<T = Entry> {
    pub events: Vec<T>,
    /// More events match beyond these.
    pub more: bool,
    /// The record's last event. Follow from here once `more` is false.
    pub seq: u64,
    pub epoch: u32,
}

/// The result of checking a record's hashes and replaying it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    pub ok: bool,
    /// How many events are in order.
    pub events: u64,
    /// The hash of the last of them, which covers all before it.
    pub hash: String,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub damage: Option<Damage>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Redaction {
    /// Every stored text that contains this is blanked.
    pub secret: String,
    /// Only says what would be blanked.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub dry_run: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RedactionReport {
    /// The events that held it.
    pub events: Vec<u64>,
    pub documents: Vec<String>,
    /// Mission logs and inputs.
    pub logs: usize,
    /// Events that hold it in a name, a path or a key. The hash chain covers those, so they stay.
    pub kept: Vec<u64>,
    /// The copies of the database from before upgrades, by their names in the home. A redaction deletes them.
    #[serde(default)]
    pub deleted_copies: Vec<String>,
    /// Other copies there, such as one that a restore replaced. They may hold the secret, and work that is nowhere else.
    #[serde(default)]
    pub kept_copies: Vec<String>,
    /// The database is PostgreSQL, whose dead rows, write-ahead log, standbys and backups no redaction reaches.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub database_keeps_traces: bool,
}

/// What a browser keeps unsent. It comes back with every redacted secret blanked, in each string at any depth.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UnsentWork {
    pub values: Vec<serde_json::Value>,
}

/// An event in words.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Line {
    pub seq: u64,
    pub at: Timestamp,
    pub actor: std::sync::Arc<Actor>,
    pub kind: String,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub subject: Option<Subject>,
    /// What the actor did, to follow their name.
    pub sentence: String,
    /// The whole of the words that `sentence` cuts short.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub uncut: Option<Text>,
}

impl From<Entry> for Line {
    fn from(Entry { seq, at, actor, event }: Entry) -> Self {
        let json = serde_json::to_value(&event).unwrap_or_default();
        let kind = json["kind"].as_str().unwrap_or_default().to_owned();
        Self {
            uncut: event.uncut_words().cloned(),
            seq,
            at,
            kind,
            subject: event.subject(),
            sentence: event.sentence(&actor),
            actor,
        }
    }
}
