//! The runs that passed, kept so that none has to be made twice.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api::missions::PassQuery;
use crate::*;

/// All that a run's result rests on, as its worker saw it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunBasis {
    /// Of the tree, the command, `setup`, the `copy` files and the platform.
    pub digest: String,
    /// Tells one computer and `PATH` from another.
    pub place: String,
    /// Nothing had been built in its folder from another commit.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub cold: bool,
}

/// The run that a reused receipt stands on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunOrigin {
    /// This and the next two are missing for a person's own trial of the base, which is off the record.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub receipt: Option<ReceiptId>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub subject: Option<Subject>,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub lease: Option<LeaseId>,
    pub at: Timestamp,
}

impl fmt::Display for RunOrigin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.receipt.zip(self.subject) {
            Some((receipt, subject)) => write!(f, "reused from {receipt} of {subject}"),
            None => f.write_str("reused from a trial at the terminal"),
        }
    }
}

impl Run {
    /// This run, as a later receipt gives it.
    pub fn reused_from(self, origin: RunOrigin) -> Self {
        Self { duration_ms: 0, reused: Some(origin.into()), ..self }
    }
}

impl PassQuery {
    pub fn is_met_by(&self, run: &Run) -> bool {
        run.passed()
            && run.basis.as_ref().is_some_and(|basis| {
                basis.digest == self.digest
                    && (basis.cold || !self.cold)
                    && self.place.as_ref().is_none_or(|place| *place == basis.place)
            })
    }
}

impl Canvas {
    /// The latest pass that a mission of this goal may reuse.
    pub fn pass_for(&self, goal: &Goal, query: &PassQuery) -> Option<&Arc<Run>> {
        let fresh = self.passes.iter().rev().take_while(|(id, _)| Some(**id) > goal.rechecks_after);
        fresh.map(|(_, run)| run).find(|run| query.is_met_by(run))
    }
}
