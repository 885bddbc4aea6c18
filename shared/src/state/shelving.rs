//! Which part of a canvas leaves memory: all that only a look at finished work reads.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use serde::Deserialize;

use crate::paged::AnyPaged;
use crate::*;

/// The rules for a goal that workers run, or that awaits its merge, read all its tasks at every turn. A larger one's
/// leave memory even so.
const FINISHED_HELD_MAX: u32 = 1_000;
/// The latest are the likeliest to call again.
const AGENTS_HELD: usize = 256;

/// A canvas as read from its snapshot, which names pages but not where they are.
#[derive(Deserialize)]
pub struct ClosedCanvas(#[serde(deserialize_with = "Canvas::deserialize")] Canvas);

impl ClosedCanvas {
    pub fn open(self, shelf: &Arc<dyn Shelf>) -> Canvas {
        let Self(mut canvas) = self;
        canvas.maps().for_each(|map| map.open(shelf));
        canvas.sort_waiters();
        canvas
    }
}

impl Canvas {
    /// An equal state whose finished work is on this shelf. Its JSON has the rest.
    pub fn shelved(&self, shelf: &Arc<dyn Shelf>) -> io::Result<Self> {
        let tasks = self.tasks_in_use();
        let beneath = self.active_goals().flat_map(|goal| self.goals_beneath(goal).chain([&**goal]));
        let goals: BTreeSet<GoalId> =
            beneath.map(|goal| goal.id).chain(tasks.iter().map(|id| self.tasks[id].goal)).collect();

        let mut canvas = self.clone();
        tasks.iter().for_each(|id| canvas.tasks.hold(id));
        goals.iter().for_each(|id| canvas.goals.hold(id));
        canvas.tasks.shelve(shelf, |id, task| !task.state.name().is_open() && !tasks.contains(id))?;
        canvas.goals.shelve(shelf, |id, _| !goals.contains(id))?;
        let earlier = self.agents.len().saturating_sub(AGENTS_HELD);
        canvas.agents.shelve(shelf, |id, agent| !agent.standing && id.0 as usize <= earlier)?;
        canvas.index.shelve(shelf, &goals)?;
        Ok(canvas)
    }

    pub fn shelf(&self) -> Option<&Arc<dyn Shelf>> {
        self.tasks.shelf()
    }

    /// How much of its shelf it still uses.
    pub fn shelved_bytes(&self) -> u64 {
        self.clone().maps().map(|map| map.shelved_bytes()).sum()
    }

    /// Besides the open ones, those that the queue, the inbox or a worker's outlook read.
    fn tasks_in_use(&self) -> BTreeSet<TaskId> {
        let mut tasks: BTreeSet<TaskId> = self.index.flagged.iter().copied().collect();
        tasks.extend(self.recently_rejected().map(|task| task.id));
        for goal in self.active_goals() {
            let counts = self.counts_of(goal.id);
            if (goal.running || counts.open() == 0)
                && counts.done + counts.cancelled + counts.rejected <= FINISHED_HELD_MAX
            {
                tasks.extend(self.index.of_goal(goal.id));
            }
            for task in self.open_tasks_of(goal.id).map(|task| &**task).chain(self.loose_tasks(goal)) {
                tasks.extend(task.spec.depends_on.iter().copied().chain(task.is_loose().then_some(task.id)));
            }
        }
        tasks
    }

    fn maps(&mut self) -> impl Iterator<Item = &mut dyn AnyPaged> {
        let own: [&mut dyn AnyPaged; 3] = [&mut self.tasks, &mut self.goals, &mut self.agents];
        own.into_iter().chain(self.index.maps())
    }
}
