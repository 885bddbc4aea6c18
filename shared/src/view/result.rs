//! What came of a task: all that its producers said of it, and how far its work got.

use std::sync::Arc;

use super::task::latest;
use crate::*;

/// Where a done task's work is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Whereabouts {
    /// Its goal was merged with it, or has no branch to merge.
    Landed,
    /// It waits on its goal's branch.
    Unmerged,
    /// Its goal ended without it.
    Dropped,
}

impl Task {
    /// What its producer first said, and then each fix. A fix builds on that work, and often speaks only of itself.
    pub fn result(&self) -> Text {
        let results = self.results();
        let Some((first, fixes)) = results.split_first() else { return Text::default() };
        if fixes.is_empty() {
            return first.text.clone();
        }
        let fixes = latest(fixes).iter().map(|fix| format!("\n\nThen a fix by {}: {}", fix.by, fix.text));
        fixes.fold(first.text.to_string(), |told, fix| told + &fix).into()
    }

    /// Whose words [`Self::result`] is, whoever holds the task now.
    pub fn result_authors(&self) -> Vec<Arc<str>> {
        let mut authors = Vec::new();
        for HandedIn { by, .. } in self.results() {
            if !authors.contains(&by) {
                authors.push(by);
            }
        }
        authors
    }

    fn results(&self) -> Vec<HandedIn> {
        let mut results: Vec<_> = self.earlier_results.iter().cloned().chain(self.handed_in()).collect();
        results.dedup_by(|later, earlier| later.text == earlier.text);
        results
    }
}

impl Canvas {
    pub(super) fn fate(&self, task: &Task) -> Whereabouts {
        let goal = &self.goals[&task.goal];
        match goal.state {
            GoalState::Cancelled => Whereabouts::Dropped,
            _ if task.landed.is_some() || self.is_settled(goal) => Whereabouts::Landed,
            _ if goal.branch.is_none() => Whereabouts::Landed,
            GoalState::Open => Whereabouts::Unmerged,
            GoalState::Merged if !self.missed_delivery(goal, task) => Whereabouts::Landed,
            GoalState::Merged | GoalState::Closed => Whereabouts::Dropped,
        }
    }

    /// Whether it reached the goal's branch only after the head that was delivered.
    fn missed_delivery(&self, goal: &Goal, task: &Task) -> bool {
        let (Some(delivered), Some(branch)) = (&goal.delivered_head, &goal.branch) else { return false };
        let merges = || self.tasks_of(goal.id).flat_map(|task| &task.merges).filter(|merge| merge.from != merge.to);
        let after = |head: &String| merges().find(|merge| merge.from == *head);
        *delivered != branch.head
            && std::iter::successors(after(delivered), |merge| after(&merge.to))
                .take(merges().count())
                .any(|merge| task.merges.contains(merge))
    }
}
