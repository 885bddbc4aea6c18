//! Prunes missions' logs, inputs and transcripts once they are older than the owner keeps them.
//!
//! The record is its list of missions. It reads on as far as they have expired, and the next one gives its deadline.

use std::collections::BTreeMap;
use std::time::Duration;

use shared::{Canvas, Event, GoalId, LeaseId, Timestamp};

use crate::engine::CanvasHandle;
use crate::store::Store;
use crate::{ApiResult, App};

/// Missions that expire within this time are pruned together, unless they are kept for less than ten times as long.
const BATCH_TIME: Duration = Duration::from_secs(3_600);

struct Pruning {
    canvas: CanvasHandle,
    kept_for: Duration,
    /// The last event that was dealt with.
    read_to: u64,
    /// Missions that have expired, but belong to a goal that is still open.
    spared: BTreeMap<GoalId, Vec<LeaseId>>,
    /// When the next mission expires. Nothing if none has ended since.
    due: Option<Timestamp>,
}

pub(crate) async fn prune(app: App, canvas: CanvasHandle) {
    let Some(kept_for) = app.config.keep_logs else { return };
    let mut states = canvas.follow();
    let mut pruning = Pruning { canvas: canvas.clone(), kept_for, read_to: 0, spared: BTreeMap::new(), due: None };
    loop {
        let (seq, store) = (canvas.state().seq, app.store.clone());
        let round = tokio::task::spawn_blocking(move || (pruning.round(&store), pruning));
        let Ok((outcome, pruned)) = round.await else { return };
        pruning = pruned;
        if let Err(error) = outcome {
            tracing::warn!("the logs of {} were not pruned: {error}", canvas.code());
            pruning.due = Some(local::now());
        }
        tokio::time::sleep(BATCH_TIME.min(kept_for / 10)).await;

        // A timer stands still while the computer sleeps, so each commit is a reason to look at the clock too.
        let has_news = |state: &Canvas| {
            pruning.due.map_or(state.seq > seq, |due| due <= local::now())
                || pruning.spared.keys().any(|goal| is_finished(state, *goal))
        };
        let left =
            pruning.due.map_or(Duration::MAX, |due| Duration::from_millis((due.0 - local::now().0).max(0) as u64));
        tokio::time::timeout(left, states.wait_for(|state| has_news(state))).await.map(drop).ok();
    }
}

fn is_finished(state: &Canvas, goal: GoalId) -> bool {
    state.goal(goal).is_ok_and(|goal| !goal.is_open() || state.is_settled(goal))
}

impl Pruning {
    fn round(&mut self, store: &Store) -> ApiResult<()> {
        let (canvas, kept_for) = (self.canvas.clone(), self.kept_for.as_millis() as i64);
        self.due = None;
        loop {
            let state = canvas.state();
            let (ended, read_to) = store.events_of_kind(canvas.code(), "lease_ended", self.read_to, state.seq)?;
            for entry in ended {
                let Event::LeaseEnded { lease, subject, .. } = entry.event else { continue };
                let due = Timestamp(entry.at.0.saturating_add(kept_for));
                if due > local::now() {
                    self.due = Some(due);
                    return self.prune_finished(store);
                }
                if store.has_papers(canvas.code(), lease)? {
                    self.spared.entry(state.goal_of(subject)?.id).or_default().push(lease);
                }
                self.read_to = entry.seq;
            }
            self.read_to = read_to;
            if read_to >= state.seq {
                return self.prune_finished(store);
            }
        }
    }

    fn prune_finished(&mut self, store: &Store) -> ApiResult<()> {
        for goal in Vec::from_iter(self.spared.keys().copied()) {
            if is_finished(&self.canvas.state(), goal) {
                store.prune(self.canvas.code(), &self.spared[&goal], local::now())?;
                self.spared.remove(&goal);
            }
        }
        Ok(())
    }
}

/// What is shown in place of something that was pruned.
pub(super) fn notice(what: &str, lease: LeaseId, at: Timestamp) -> String {
    let when = local::words::date_time(at);
    format!("The {what} of {lease} was pruned on {when}, being older than the server's `keep_logs_days`.")
}
