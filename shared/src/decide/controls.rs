//! What a person can do to a task or a goal now. Each answer comes from the test that the command's own rule applies.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::*;

/// A command that a person who decides could send about a task or a goal, and that its state would not refuse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    Amend,
    Cancel,
    /// Uphold or waive one of its open findings.
    Settle,
    SendBack,
    Unlock,
    Waive,
    Revert,
    AcceptProof,
    LetIn,
    AddTask,
    Run,
    Pause,
    Resume,
    Merge,
    Close,
}

impl Canvas {
    pub fn controls_of_task(&self, task: &Task) -> Vec<Control> {
        if !self.goals[&task.goal].is_open() {
            return Vec::new();
        }
        applying([
            (Control::Amend, task.may_be_amended().is_ok()),
            (Control::Cancel, task.may_be_cancelled().is_ok() && task.state.name().is_open()),
            (Control::Settle, task.trail.open_findings().next().is_some()),
            (Control::SendBack, task.may_be_sent_back().is_ok()),
            (Control::Unlock, task.state.name().holds_locks()),
            (Control::Waive, self.waiver_of(task).is_ok()),
            (Control::Revert, task.may_be_reverted().is_ok()),
            (Control::AcceptProof, self.may_accept_proof(task).is_ok()),
            (Control::LetIn, task.may_let_in().is_ok() && task.held_back().next().is_some()),
        ])
    }

    /// Own agents' work that is all on the base would only be called merged.
    pub(crate) fn is_mergeable(&self, goal: &Goal) -> bool {
        (goal.running || self.loose_tasks(goal).next().is_some()) && self.may_merge(goal).is_ok()
    }

    /// Leaves out what would be accepted and change nothing, such as pausing a paused goal.
    pub fn controls_of_goal(&self, goal: &Goal) -> Vec<Control> {
        if !goal.is_open() {
            return Vec::new();
        }
        let is_merging = matches!(goal.delivery, Some(Delivery::Requested | Delivery::Prepared { .. }));
        applying([
            (Control::Amend, true),
            (Control::Cancel, true),
            (Control::Close, true),
            (Control::AddTask, true),
            (Control::Settle, goal.trail.open_findings().next().is_some()),
            (Control::SendBack, self.may_send_back(goal).is_ok()),
            (Control::Run, self.may_run().is_ok() && !goal.running),
            (Control::Pause, goal.paused.is_none()),
            (Control::Resume, self.may_resume(goal).is_ok() && goal.paused.is_some()),
            (Control::Merge, self.counts_of(goal.id).open() == 0 && !is_merging && self.is_mergeable(goal)),
        ])
    }
}

fn applying(controls: impl IntoIterator<Item = (Control, bool)>) -> Vec<Control> {
    controls.into_iter().filter_map(|(control, applies)| applies.then_some(control)).collect()
}
