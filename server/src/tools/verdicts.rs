//! Telling a proposer what became of its proposals. A rejection's reason often follows it, and may be edited.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use local::locked;
use serde_json::{Value, json};
use shared::{Actor, Canvas, StateName, Task, TaskId};

use super::queue::without_nulls;

const SHOWN: usize = 10;

/// How many decisions each rejected task had when its proposer was last told. After a restart it is told once more.
#[derive(Default)]
pub(super) struct ToldRejections(Mutex<HashMap<TaskId, usize>>);

/// What one call has to tell its caller.
pub(super) struct VerdictWatch {
    proposer: Actor,
    /// What was undecided when the call began to wait.
    awaited: Vec<TaskId>,
    told: Arc<ToldRejections>,
}

impl VerdictWatch {
    pub fn new(told: Arc<ToldRejections>, state: &Canvas, proposer: &Actor, waits: bool) -> Self {
        let proposed = state.tasks_in(StateName::Proposed).take_while(|_| waits);
        let awaited = proposed.filter(|task| task.proposed_by.is(proposer)).map(|task| task.id).collect();
        Self { proposer: proposer.clone(), awaited, told }
    }

    pub fn has_news(&self, state: &Canvas) -> bool {
        !self.untold_rejections(state).is_empty() || self.admitted(state).next().is_some()
    }

    /// Adds `verdicts` to a reply. One that hands out a task needs no word of approvals.
    pub fn tell(&self, state: &Canvas, mut reply: Value) -> Value {
        let rejected = self.untold_rejections(state);
        locked(&self.told.0).extend(rejected.iter().map(|task| (task.id, task.trail.decisions.len())));
        let is_unexplained = rejected.iter().any(|task| task.verdict.as_ref().is_none_or(|it| it.reason.is_blank()));
        let admitted = self.admitted(state).take_while(|_| reply["task"].is_null());
        let verdict = |task: &Arc<Task>| {
            without_nulls(json!({ "id": task.id, "state": task.state.name(), "review": task.verdict }))
        };
        let verdicts: Vec<Value> = rejected.into_iter().chain(admitted).take(SHOWN).map(verdict).collect();
        if verdicts.is_empty() {
            return reply;
        }
        if let Some(Value::String(reason)) = reply.get_mut("reason") {
            *reason = match is_unexplained {
                true => "A proposal of yours was rejected, so far without a reason: see `verdicts`. The person may be \
                    writing one. Call again with wait_seconds before you propose anew."
                    .to_owned(),
                false => format!("A proposal of yours was decided: see `verdicts`. {reason}"),
            };
        }
        reply["verdicts"] = verdicts.into();
        reply
    }

    fn untold_rejections<'a>(&self, state: &'a Canvas) -> Vec<&'a Arc<Task>> {
        let told = locked(&self.told.0);
        let is_news = |task: &&Arc<Task>| {
            task.proposed_by.is(&self.proposer)
                && state.goals[&task.goal].is_open()
                && told.get(&task.id) != Some(&task.trail.decisions.len())
        };
        let mut untold: Vec<_> = state.recently_rejected().filter(is_news).collect();
        untold.reverse();
        untold.truncate(SHOWN);
        untold
    }

    /// The awaited tasks that have gone any other way.
    fn admitted<'a>(&'a self, state: &'a Canvas) -> impl Iterator<Item = &'a Arc<Task>> {
        let awaited = self.awaited.iter().map(|id| &state.tasks[id]);
        awaited.filter(|task| !matches!(task.state.name(), StateName::Proposed | StateName::Rejected))
    }
}
