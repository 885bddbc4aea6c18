//! The board as signals: one for each task and goal, so that a change redraws one card.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use leptos::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::Value;
use shared::api::fleet::WorkerView;
use shared::api::sync::BoardKey;
use shared::view::{CanvasView, GoalView, InboxItem, OpenTotals, Stall, TaskView};
use shared::{DocumentStamp, GoalId, Subject, TaskId};

use super::expected;
use super::mirror::Entry;

pub type Slot<T> = ArcRwSignal<Option<Arc<T>>>;

/// The commands in the outbox about each task and goal, the oldest first.
pub type Unsent = HashMap<Subject, Vec<Arc<Value>>>;

#[derive(Default)]
pub struct Views {
    pub loaded: ArcRwSignal<bool>,
    pub canvas: Slot<CanvasView>,
    pub inbox: Slot<Vec<InboxItem>>,
    pub stalls: Slot<Vec<Stall>>,
    pub totals: Slot<OpenTotals>,
    pub fleet: Slot<Vec<WorkerView>>,
    /// Changes whenever the memory does.
    pub memory_stamp: Slot<String>,
    pub documents: ArcRwSignal<HashMap<String, DocumentStamp>>,
    pub goals: Signals<GoalId, Option<Arc<GoalView>>>,
    pub goal_ids: ArcRwSignal<Vec<GoalId>>,
    pub tasks: Signals<TaskId, Option<Arc<TaskView>>>,
    pub task_ids: ArcRwSignal<Vec<TaskId>>,
    pub tasks_of: Signals<GoalId, Vec<TaskId>>,
    /// What the server said. The signals show it with `unsent` applied.
    confirmed_goals: RefCell<HashMap<GoalId, Arc<GoalView>>>,
    confirmed_tasks: RefCell<HashMap<TaskId, Arc<TaskView>>>,
    unsent: RefCell<Unsent>,
    /// What the board documents hold. A fetched view never replaces one of these, which may be newer.
    synced: RefCell<HashSet<Subject>>,
    /// What a screen asked for by name, and so stays when it leaves the board documents.
    wanted: RefCell<HashSet<Subject>>,
}

/// A signal for each key, made when it is first asked for.
pub struct Signals<K, V>(RefCell<HashMap<K, ArcRwSignal<V>>>);

impl<K, V> Default for Signals<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Default> Signals<K, V> {
    pub fn of(&self, key: K) -> ArcRwSignal<V> {
        self.0.borrow_mut().entry(key).or_default().clone()
    }
}

impl Views {
    pub fn task(&self, id: TaskId) -> Option<Arc<TaskView>> {
        self.tasks.of(id).get()
    }

    pub fn goal(&self, id: GoalId) -> Option<Arc<GoalView>> {
        self.goals.of(id).get()
    }

    pub fn apply(&self, updates: Vec<Entry>) {
        for (key, json) in updates {
            let json = json.as_deref();
            match BoardKey::parse(&key) {
                Some(BoardKey::Canvas) => fill(&self.canvas, parse(json).map(Arc::new)),
                Some(BoardKey::Inbox) => fill(&self.inbox, parse(json).map(Arc::new)),
                Some(BoardKey::Stalls) => fill(&self.stalls, parse(json).map(Arc::new)),
                Some(BoardKey::Fleet) => fill(&self.fleet, parse(json).map(Arc::new)),
                Some(BoardKey::Totals) => fill(&self.totals, parse(json).map(Arc::new)),
                Some(BoardKey::Memory) => fill(&self.memory_stamp, json.map(str::to_owned).map(Arc::new)),
                Some(BoardKey::Document(name)) => self.documents.update(|documents| {
                    match parse(json) {
                        Some(stamp) => documents.insert(name, stamp),
                        None => documents.remove(&name),
                    };
                }),
                Some(BoardKey::Goal(id)) if self.follows(id.into(), json) => self.put_goal(id, parse(json)),
                Some(BoardKey::Task(id)) if self.follows(id.into(), json) => self.put_task(id, parse(json)),
                _ => {}
            }
        }
        if !self.loaded.get_untracked() && self.canvas.with_untracked(Option::is_some) {
            self.loaded.set(true);
        }
    }

    pub fn fetched_goal(&self, goal: GoalView) {
        if self.wants(goal.id.into()) {
            self.put_goal(goal.id, Some(goal));
        }
    }

    pub fn fetched_task(&self, task: TaskView) {
        if self.wants(task.id.into()) {
            self.put_task(task.id, Some(task));
        }
    }

    /// Whether a change to the board documents should show.
    fn follows(&self, subject: Subject, json: Option<&str>) -> bool {
        let mut synced = self.synced.borrow_mut();
        _ = if json.is_some() { synced.insert(subject) } else { synced.remove(&subject) };
        json.is_some() || !self.wanted.borrow().contains(&subject)
    }

    fn wants(&self, subject: Subject) -> bool {
        self.wanted.borrow_mut().insert(subject);
        !self.synced.borrow().contains(&subject)
    }

    /// Shows these commands as if the server had them, in place of those given before.
    pub fn expect(&self, unsent: Unsent) {
        let before = self.unsent.replace(unsent);
        let subjects: HashSet<Subject> = before.into_keys().chain(self.unsent.borrow().keys().copied()).collect();
        let mut goals = HashSet::new();
        for subject in subjects {
            goals.extend(match subject {
                Subject::Task(id) => self.draw_task(id),
                Subject::Goal(id) => Some(id),
            });
        }
        goals.into_iter().for_each(|id| self.draw_goal(id));
    }

    fn confirmed_task(&self, id: TaskId) -> Option<Arc<TaskView>> {
        self.confirmed_tasks.borrow().get(&id).cloned()
    }

    fn put_goal(&self, id: GoalId, goal: Option<GoalView>) {
        self.goal_ids.maybe_update(|ids| include(ids, id, goal.is_some()));
        keep(&self.confirmed_goals, id, goal);
        self.draw_goal(id);
    }

    fn put_task(&self, id: TaskId, task: Option<TaskView>) {
        if let Some(goal) = task.as_ref().map(|task| task.goal).or_else(|| Some(self.confirmed_task(id)?.goal)) {
            self.tasks_of.of(goal).maybe_update(|ids| include(ids, id, task.is_some()));
        }
        self.task_ids.maybe_update(|ids| include(ids, id, task.is_some()));
        keep(&self.confirmed_tasks, id, task);
        if let Some(goal) = self.draw_task(id).filter(|_| self.unsent.borrow().contains_key(&id.into())) {
            self.draw_goal(goal);
        }
    }

    /// Returns its goal.
    fn draw_task(&self, id: TaskId) -> Option<GoalId> {
        let mut task = self.confirmed_task(id);
        if let (Some(task), Some(commands)) = (&mut task, self.unsent.borrow().get(&id.into())) {
            commands.iter().for_each(|command| expected::on_task(Arc::make_mut(task), command));
        }
        let goal = task.as_ref().map(|task| task.goal);
        fill(&self.tasks.of(id), task);
        goal
    }

    fn draw_goal(&self, id: GoalId) {
        let mut shown = self.confirmed_goals.borrow().get(&id).cloned();
        for (subject, commands) in &*self.unsent.borrow() {
            let Some(goal) = shown.as_mut().map(Arc::make_mut) else { break };
            match *subject {
                Subject::Goal(own) if own == id => commands.iter().for_each(|it| expected::on_goal(goal, it)),
                Subject::Task(task) => {
                    let both = self.confirmed_task(task).zip(self.tasks.of(task).get_untracked());
                    if let Some((before, after)) = both.filter(|(task, _)| task.goal == id) {
                        goal.counts.shift(before.state, after.state);
                    }
                }
                Subject::Goal(_) => {}
            }
        }
        fill(&self.goals.of(id), shown);
    }
}

fn keep<K: Eq + Hash, V>(confirmed: &RefCell<HashMap<K, Arc<V>>>, id: K, view: Option<V>) {
    match view {
        Some(view) => confirmed.borrow_mut().insert(id, Arc::new(view)),
        None => confirmed.borrow_mut().remove(&id),
    };
}

/// A view of another release may not parse. It shows once the page has reloaded.
fn parse<T: DeserializeOwned>(json: Option<&str>) -> Option<T> {
    serde_json::from_str(json?).ok()
}

fn fill<T: PartialEq + 'static>(slot: &Slot<T>, value: Option<Arc<T>>) {
    if slot.with_untracked(|old| *old != value) {
        slot.set(value);
    }
}

/// Keeps the list sorted, and returns whether it changed.
fn include<T: Ord>(list: &mut Vec<T>, item: T, included: bool) -> bool {
    match (list.binary_search(&item), included) {
        (Err(at), true) => list.insert(at, item),
        (Ok(at), false) => drop(list.remove(at)),
        _ => return false,
    }
    true
}
