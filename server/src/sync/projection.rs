//! Which views are on the board, and keeping its documents in step with the state.
//!
//! The board holds open work and a little that is finished, so its size follows the work in hand and not the history.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use automerge::AutomergeError;
use serde::Serialize;
use shared::api::fleet::WorkerView;
use shared::api::sync::BoardKey;
use shared::view::{Ask, InboxItem};
use shared::{Canvas, Changed, GoalId, StateName, Subject, TaskId};

use super::document::{BoardDocument, ChunkLog, Updates};

const FINISHED_TASKS_MAX: usize = 60;
const FINISHED_GOALS_MAX: usize = 20;

/// Every board document of a canvas, by name, as of one batch.
pub type Logs = BTreeMap<String, Arc<ChunkLog>>;

#[derive(Default)]
pub struct Projection {
    /// The state that the documents show.
    shown: Option<Arc<Canvas>>,
    finished_tasks: BTreeSet<TaskId>,
    goals: BTreeSet<GoalId>,
    documents: BTreeMap<String, BoardDocument>,
}

#[derive(Default)]
struct Batch(BTreeMap<String, Updates>);

impl Batch {
    fn put(&mut self, key: BoardKey, view: Option<impl Serialize>) {
        let json = view.and_then(|view| serde_json::to_string(&view).ok());
        self.0.entry(key.document()).or_default().insert(key.to_string(), json);
    }
}

impl Projection {
    pub fn follow(&mut self, canvas: Arc<Canvas>, fleet: &[WorkerView]) -> Result<Logs, AutomergeError> {
        let old = self.shown.replace(canvas.clone());
        let changed = match &old {
            Some(old) => canvas.changed_since(old),
            None => Changed { tasks: open_tasks(&canvas).collect(), goals: Vec::new() },
        };
        let capacities: Vec<_> = fleet.iter().map(|worker| worker.status.capacity.clone()).collect();
        let inbox = canvas.inbox(&capacities);
        let mut batch = Batch::default();
        self.follow_tasks(&canvas, changed.tasks, &inbox, &mut batch);
        self.follow_goals(&canvas, changed.goals, &mut batch);
        follow_knowledge(&canvas, old.as_deref().unwrap_or(&Canvas::default()), &mut batch);
        batch.put(BoardKey::Canvas, Some(canvas.view()));
        batch.put(BoardKey::Totals, Some(canvas.open_totals()));
        batch.put(BoardKey::Fleet, Some(fleet));
        batch.put(BoardKey::Stalls, Some(canvas.stalls(fleet)));
        batch.put(BoardKey::Inbox, Some(inbox));

        for (name, updates) in batch.0 {
            self.documents.entry(name).or_default().update(updates)?;
        }
        self.documents.retain(|_, document| !document.is_empty());
        Ok(self.documents.iter().map(|(name, document)| (name.clone(), document.log())).collect())
    }

    fn follow_tasks(&mut self, canvas: &Canvas, mut changed: Vec<TaskId>, inbox: &[InboxItem], batch: &mut Batch) {
        let recent = canvas.recently_finished().take(FINISHED_TASKS_MAX).map(|task| task.id);
        // A decision must be readable offline, also when it is about old work.
        let asked_about = inbox.iter().filter_map(|item| match (&item.ask, item.subject) {
            (Ask::BrokenDependency { dependency, .. }, _) => Some(*dependency),
            (_, Subject::Task(id)) => Some(id),
            (_, Subject::Goal(_)) => None,
        });
        let finished = recent.chain(asked_about).collect();
        changed.extend(self.finished_tasks.symmetric_difference(&finished));
        self.finished_tasks = finished;
        for id in changed {
            let task = canvas.tasks.get(&id);
            let shown = task.filter(|task| task.state.name().is_open() || self.finished_tasks.contains(&id));
            batch.put(BoardKey::Task(id), shown.map(|task| canvas.task_for_person(task)));
        }
    }

    fn follow_goals(&mut self, canvas: &Canvas, mut changed: Vec<GoalId>, batch: &mut Batch) {
        let in_hand = canvas.active_goals().filter(|goal| {
            let counts = canvas.counts_of(goal.id);
            let awaits_merge = canvas.loose_tasks(goal).next().is_some();
            goal.running || awaits_merge || goal.need.is_some() || counts.open() > 0 || counts == Default::default()
        });
        let latest = canvas.goals.keys().rev().take(FINISHED_GOALS_MAX).copied();
        let of_tasks = self.finished_tasks.iter().filter_map(|id| Some(canvas.tasks.get(id)?.goal));
        let goals = in_hand.map(|goal| goal.id).chain(latest).chain(of_tasks).collect();
        changed.extend(self.goals.symmetric_difference(&goals));
        self.goals = goals;
        for id in changed {
            let shown = canvas.goals.get(&id).filter(|_| self.goals.contains(&id));
            batch.put(BoardKey::Goal(id), shown.map(|goal| canvas.goal_view(goal)));
        }
    }
}

fn open_tasks(canvas: &Canvas) -> impl Iterator<Item = TaskId> {
    let states = StateName::ALL.into_iter().filter(|state| state.is_open());
    states.flat_map(|state| canvas.tasks_in(state)).map(|task| task.id)
}

fn follow_knowledge(canvas: &Canvas, old: &Canvas, batch: &mut Batch) {
    if !canvas.documents.ptr_eq(&old.documents) {
        for (name, stamp) in canvas.documents.iter().filter(|(name, stamp)| old.documents.get(*name) != Some(stamp)) {
            batch.put(BoardKey::Document(name.clone()), Some(stamp));
        }
    }
    if !canvas.memory.ptr_eq(&old.memory) {
        batch.put(BoardKey::Memory, Some((canvas.memory.len(), canvas.memory.values().map(|memory| memory.at).max())));
    }
}
