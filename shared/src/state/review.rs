use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReviewVerdict {
    Pass,
    Changes,
}

/// A reviewing role's report.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub verdict: ReviewVerdict,
    pub summary: Text,
    pub criteria: Vec<Criterion>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub findings: Vec<Objection>,
    /// With a pass: the proof on offer decides the done condition.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub accept_proof: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Criterion {
    pub criterion: Text,
    /// Its number in the mission, where 1 is the done condition. The rules fill this in.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub number: Option<u32>,
    pub met: bool,
    /// The reviewer could not tell, so it is not met. That alone does not send the work back.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub unverified: bool,
    /// May cite receipts by id, such as `RCP-4`. Each must exist.
    pub evidence: Text,
}

impl Criterion {
    pub fn outcome(&self) -> &'static str {
        match (self.met, self.unverified) {
            (_, true) => "not verified",
            (true, _) => "met",
            (false, _) => "not met",
        }
    }

    /// The receipts that the evidence cites.
    pub fn cited(&self) -> impl Iterator<Item = ReceiptId> {
        self.evidence.split("RCP-").skip(1).filter_map(|rest| {
            rest.split(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok()).map(ReceiptId)
        })
    }
}

/// A finding, as its reviewer words it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Objection {
    pub text: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub severity: Option<Text>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub file: Option<Text>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub line: Option<u32>,
}

/// A review on the record, bound to what it saw.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Judgement {
    pub step: Step,
    pub by: Arc<str>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub model: Option<String>,
    /// That model had, or may have had, a hand in the work. Only its context was fresh.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub same_model: bool,
    pub at: Timestamp,
    /// The event that granted its lease.
    pub seq: u64,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub revision: String,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub commit: Option<String>,
    pub verdict: ReviewVerdict,
    pub summary: Text,
    pub criteria: Vec<Criterion>,
}

impl Judgement {
    /// Who gave it, for a reader who weighs it.
    pub fn judge(&self) -> String {
        let name = self.model.as_deref().unwrap_or(&self.by);
        if self.same_model { format!("{name} (same model, fresh context)") } else { name.to_owned() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub id: FindingId,
    /// The step that raised it, whose next pass confirms it fixed.
    pub step: Step,
    #[serde(flatten)]
    pub objection: Objection,
    pub status: FindingStatus,
    /// What the producer said against it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub dispute: Option<Dispute>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FindingStatus {
    Open,
    /// The producer answered with a receipt, and the reviewer is to look again.
    Disputed,
    /// A person is to rule.
    Escalated,
    /// A person ruled that it must be corrected.
    Upheld,
    Fixed,
    Refuted,
    /// A person let it stand. It is a residual.
    Waived,
}

impl FindingStatus {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Open | Self::Disputed | Self::Escalated | Self::Upheld)
    }
}

/// A producer's answer to a finding that it holds to be wrong. Without a receipt it goes to a person.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dispute {
    pub finding: FindingId,
    pub reason: Text,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub receipt: Option<ReceiptId>,
}
