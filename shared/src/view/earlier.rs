//! A step's past missions, as far as a worker needs them to choose between resuming a session and starting afresh.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

const SHOWN_MAX: usize = 20;

/// A past mission of the same step on the same task or goal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EarlierMission {
    pub lease: LeaseId,
    pub since: Timestamp,
    pub ending: Ending,
    /// It failed, or what it handed in then failed a check or a review. A conflict or a person's words is no failure.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub has_failed: bool,
    /// The messages that reached it.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub heard: Vec<MessageId>,
}

impl Canvas {
    /// Oldest first. Only a producer and a planner have any, since every judge looks with fresh eyes.
    pub(super) fn earlier_missions(&self, grant: &Grant, trail: &Trail) -> Vec<EarlierMission> {
        if !matches!(grant.step, Step::Produce | Step::Plan) {
            return Vec::new();
        }
        let messages = self.messages_for(grant.subject);
        let heard_by = |lease| messages.iter().filter(move |(_, message)| message.was_heard_by(lease));
        let describe = |mission: &PastMission, after: &[PastMission]| EarlierMission {
            lease: mission.lease,
            since: mission.since,
            ending: mission.ending,
            has_failed: mission.ending == Ending::Failed || after.iter().any(|later| found_fault(trail, later)),
            heard: heard_by(mission.lease).map(|(_, message)| message.id).collect(),
        };
        let rounds = trail.missions.chunk_by(|_, next| next.step != grant.step).filter(|it| it[0].step == grant.step);
        let mut earlier: Vec<_> = rounds.rev().take(SHOWN_MAX).map(|round| describe(&round[0], &round[1..])).collect();
        earlier.reverse();
        earlier
    }
}

fn found_fault(trail: &Trail, mission: &PastMission) -> bool {
    let is_red = |receipt: &Receipt| receipt.lease == Some(mission.lease) && !receipt.fact.passed();
    let objects = |review: &Judgement| {
        review.step == mission.step
            && (mission.since..=mission.until).contains(&review.at)
            && review.verdict == ReviewVerdict::Changes
    };
    mission.ending == Ending::Blocked && trail.receipts.iter().any(is_red) || trail.reviews.iter().any(objects)
}
