//! Which cards a goal has in each column.

use shared::view::{BoardFilter, Column};
use shared::{GoalId, GoalState, StateName, TaskId};

use super::filter::DoneCounts;
use crate::data::Store;

pub const COLUMNS: [(Column, &str); 5] = [
    (Column::Waiting, "Waiting"),
    (Column::ToDo, "To do"),
    (Column::InProgress, "In progress"),
    (Column::InReview, "In review"),
    (Column::Done, "Done"),
];

/// A goal's cards that pass the filter.
#[derive(Clone, PartialEq)]
pub struct LaneCards {
    pub goal: GoalId,
    cards: [Vec<TaskId>; 5],
    /// Done tasks that this device has not fetched.
    pub unloaded: usize,
}

impl LaneCards {
    /// Nothing if the goal gets no lane.
    pub fn of(store: Store, id: GoalId, filter: &BoardFilter, counts: &DoneCounts) -> Option<Self> {
        let goal =
            store.goal(id).filter(|goal| goal.state == GoalState::Open && !(goal.settled && filter.is_empty()))?;
        let (mut ranked, mut has_proposal) = (Vec::new(), false);
        let tasks = store.tasks_of(id).into_iter().filter_map(|id| store.task(id));
        for task in tasks.filter(|task| filter.admits(&goal.title, task)) {
            has_proposal |= task.state == StateName::Proposed;
            let Some(column) = task.column() else { continue };
            let rank = match column {
                Column::Done => -task.since.0,
                _ if task.need.is_some() => -1,
                _ => task.routing.priority.into(),
            };
            ranked.push((column, rank, task.id));
        }
        ranked.sort_unstable();
        let cards: [Vec<TaskId>; 5] =
            COLUMNS.map(|(column, _)| ranked.iter().filter(|card| card.0 == column).map(|card| card.2).collect());
        let done = match counts {
            _ if filter.is_empty() => goal.counts.done as usize,
            DoneCounts::Known { by_goal, .. } => by_goal.get(&id).copied().unwrap_or(0),
            DoneCounts::Asking | DoneCounts::Unknown => 0,
        };
        let unloaded = done.saturating_sub(cards[Column::Done as usize].len());
        (filter.is_empty() || has_proposal || !ranked.is_empty()).then_some(Self { goal: id, cards, unloaded })
    }

    pub fn loaded(&self, column: Column) -> &[TaskId] {
        &self.cards[column as usize]
    }

    pub fn count(&self, column: Column) -> usize {
        self.loaded(column).len() + if column == Column::Done { self.unloaded } else { 0 }
    }
}
