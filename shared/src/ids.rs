//! Ids, each a type of its own, written like `TDM-7` and read generously.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Refusal;

/// Reads `TDM-7`, `tdm7`, `#7` and `7` alike.
fn number_after(prefix: &str, text: &str) -> Option<u32> {
    let text = text.trim().trim_start_matches('#');
    let digits = match text.split_at_checked(prefix.len()) {
        Some((head, rest)) if head.eq_ignore_ascii_case(prefix) => rest.trim_start_matches(['-', '_', ' ']),
        _ => text,
    };
    digits.parse().ok()
}

/// Reads any id from a JSON string or number.
struct IdVisitor<T>(std::marker::PhantomData<T>);

impl<T: FromStr<Err = Refusal>> de::Visitor<'_> for IdVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an id such as TDM-7 or G-3")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}

macro_rules! as_json_string {
    ($name:ident) => {
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(IdVisitor(std::marker::PhantomData))
            }
        }

        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string" })
            }
        }
    };
}

macro_rules! numbered_id {
    ($name:ident, $prefix:literal, $noun:literal) => {
        #[doc = concat!("Names ", $noun, " within its canvas: `", $prefix, "-7`.")]
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, concat!($prefix, "-{}"), self.0)
            }
        }

        impl FromStr for $name {
            type Err = Refusal;

            fn from_str(text: &str) -> Result<Self, Refusal> {
                number_after($prefix, text).map(Self).ok_or_else(|| {
                    let text = crate::text::excerpt(text, 40);
                    Refusal::invalid(format!("{text:?} is not the id of {}. Write it like {}-7.", $noun, $prefix))
                })
            }
        }

        as_json_string!($name);
    };
}

numbered_id!(TaskId, "TDM", "a task");
numbered_id!(GoalId, "G", "a goal");
numbered_id!(AgentId, "A", "an agent");
numbered_id!(ReceiptId, "RCP", "a receipt");
numbered_id!(FindingId, "F", "a finding");
numbered_id!(ResidualId, "RES", "a residual");
numbered_id!(RuleId, "RULE", "a rule");
numbered_id!(ScheduleId, "S", "a schedule");
numbered_id!(MessageId, "M", "a message");

impl GoalId {
    /// For a place that takes a goal's id or a title. `G-3` is an id there, and `3` or `#3` only if that goal is open.
    pub fn unless_title(text: &str, is_open: impl FnOnce(Self) -> bool) -> Option<Self> {
        text.parse().ok().filter(|id| text.trim_start().starts_with(['G', 'g']) || is_open(*id))
    }
}

/// A lease's fence: `L0-12`. The epoch changes on restore, so a number from before it never matches again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LeaseId {
    pub epoch: u32,
    pub number: u64,
}

impl fmt::Display for LeaseId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "L{}-{}", self.epoch, self.number)
    }
}

impl FromStr for LeaseId {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let parts = text.trim().strip_prefix(['L', 'l']).and_then(|rest| rest.split_once('-'));
        parts
            .and_then(|(epoch, number)| Some(Self { epoch: epoch.parse().ok()?, number: number.parse().ok()? }))
            .ok_or_else(|| Refusal::invalid("That is not a lease. Pass the `lease` that your claim returned."))
    }
}

as_json_string!(LeaseId);

/// A task or a goal. A bare number means a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Task(TaskId),
    Goal(GoalId),
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Task(id) => id.fmt(f),
            Self::Goal(id) => id.fmt(f),
        }
    }
}

impl FromStr for Subject {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        text.parse().map(Self::Task).or_else(|_| text.parse().map(Self::Goal)).map_err(|_| {
            let text = crate::text::excerpt(text, 40);
            Refusal::invalid(format!("{text:?} is not an id. Write a task like TDM-7, or a goal like G-3."))
        })
    }
}

as_json_string!(Subject);

impl From<TaskId> for Subject {
    fn from(id: TaskId) -> Self {
        Self::Task(id)
    }
}

impl From<GoalId> for Subject {
    fn from(id: GoalId) -> Self {
        Self::Goal(id)
    }
}

impl GoalId {
    /// The name of this goal's git branch.
    pub fn branch(self) -> String {
        format!("tandem/{self}")
    }
}

impl LeaseId {
    /// The only git ref that this lease's holder may push.
    pub fn git_ref(self) -> String {
        format!("refs/leases/{self}")
    }
}
