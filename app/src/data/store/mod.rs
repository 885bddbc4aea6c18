//! What screens read and send. Every getter is a tracked read.

mod deciding;

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use futures::future::abortable;
use leptos::prelude::*;
use serde::Serialize;
use shared::api::fleet::WorkerView;
use shared::view::{CanvasView, GoalView, InboxItem, LaneMatches, OpenTotals, Stall, TaskView};
use shared::{DocumentStamp, GoalId, TaskId};

use super::document::Document;
use super::http::{self, Error, Request};
use super::live::{self, Live};
use super::socket::Connection;
use super::{identity, session, unsent_edits};

thread_local! {
    static OPEN: Cell<Store> = const { Cell::new(Store(0)) };
}

/// One canvas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Store(usize);

/// Follows a canvas for as long as the calling component lives, and makes it the [`store`].
pub fn open(code: &str) -> Store {
    let store = Store(live::place_of(&code.to_uppercase()));
    deciding::follow_outbox(store);
    // A browser is not told why a socket was refused. This finds out whether we were signed out.
    Effect::watch(move || store.live().socket.failed.track(), |(), _, _| session::refresh_session(), false);
    let (running, handle) = abortable(store.live().run());
    leptos::task::spawn_local(async { running.await.unwrap_or_default() });
    on_cleanup(move || {
        handle.abort();
        store.live().socket.reset();
    });
    OPEN.set(store);
    store
}

/// The canvas that was opened last. It needs no owner, so handlers and futures can call it too.
pub fn store() -> Store {
    OPEN.get()
}

impl Store {
    pub fn code(self) -> String {
        self.live().code.clone()
    }

    pub fn connection(self) -> Connection {
        self.live().socket.connection.get()
    }

    /// There is a board to show, if only the last one that this device saw.
    pub fn loaded(self) -> bool {
        self.live().views.loaded.get()
    }

    /// The server has no such canvas for this person.
    pub fn missing(self) -> bool {
        let code = self.code();
        self.connection() == Connection::Offline && !identity::canvases().iter().any(|canvas| *canvas.code == code)
    }

    pub fn canvas(self) -> Option<Arc<CanvasView>> {
        self.live().views.canvas.get()
    }

    /// The last event that the board shows. Track it to fetch something again after each change.
    pub fn seq(self) -> u64 {
        self.canvas().map_or(0, |canvas| canvas.seq)
    }

    pub fn inbox(self) -> Arc<Vec<InboxItem>> {
        self.live().views.inbox.get().unwrap_or_default()
    }

    pub fn stalls(self) -> Arc<Vec<Stall>> {
        self.live().views.stalls.get().unwrap_or_default()
    }

    /// Over all open goals, of which the board may hold only some.
    pub fn open_totals(self) -> OpenTotals {
        self.live().views.totals.get().map(|totals| *totals).unwrap_or_default()
    }

    pub fn fleet(self) -> Arc<Vec<WorkerView>> {
        self.live().views.fleet.get().unwrap_or_default()
    }

    pub fn goal_ids(self) -> Vec<GoalId> {
        self.live().views.goal_ids.get()
    }

    /// With the unsent amendments and pauses applied.
    pub fn goal(self, id: GoalId) -> Option<Arc<GoalView>> {
        self.live().views.goal(id)
    }

    /// Open tasks, recently finished ones and any that were loaded.
    pub fn task_ids(self) -> Vec<TaskId> {
        self.live().views.task_ids.get()
    }

    /// Lacks older finished tasks until [`Self::load_goal`].
    pub fn tasks_of(self, goal: GoalId) -> Vec<TaskId> {
        self.live().views.tasks_of.of(goal).get()
    }

    /// With the unsent amendments, approvals and rejections applied.
    pub fn task(self, id: TaskId) -> Option<Arc<TaskView>> {
        self.live().views.task(id)
    }

    pub async fn load_task(self, id: TaskId) -> Result<(), Error> {
        let task = self.get(&format!("/tasks/{id}")).send().await?;
        self.live().views.fetched_task(task);
        Ok(())
    }

    /// Loads a goal with all its tasks.
    pub async fn load_goal(self, id: GoalId) -> Result<(), Error> {
        let goal = self.get(&format!("/goals/{id}")).send().await?;
        self.live().views.fetched_goal(goal);
        let tasks: Vec<TaskView> = self.get(&format!("/tasks?goal={id}")).send().await?;
        tasks.into_iter().for_each(|task| self.live().views.fetched_task(task));
        Ok(())
    }

    /// Fetches the finished tasks that come directly before and after a task, for as long as the caller lives.
    pub fn want_relations(self, id: TaskId) {
        let needed = Memo::new(move |_| self.task(id).map(|task| task.spec.depends_on.clone()).unwrap_or_default());
        Effect::new(move || {
            let needed = needed.get();
            if self.connection() != Connection::Live {
                return;
            }
            leptos::task::spawn_local(async move {
                let after = self.get(&format!("/tasks?depends_on={id}")).send::<Vec<TaskView>>().await;
                after.into_iter().flatten().for_each(|task| self.live().views.fetched_task(task));
                for id in needed.into_iter().filter(|id| untrack(|| self.task(*id)).is_none()) {
                    let _ = self.load_task(id).await;
                }
            });
        });
    }

    /// Takes in what the server found of finished work.
    pub fn load_matches(self, LaneMatches { goal, latest, .. }: LaneMatches) {
        self.live().views.fetched_goal(goal);
        latest.into_iter().for_each(|task| self.live().views.fetched_task(task));
    }

    pub async fn load_goals(self) -> Result<(), Error> {
        let goals: Vec<GoalView> = self.get("/goals").send().await?;
        goals.into_iter().for_each(|goal| self.live().views.fetched_goal(goal));
        Ok(())
    }

    pub fn document_stamps(self) -> HashMap<String, DocumentStamp> {
        self.live().views.documents.get()
    }

    pub fn document(self, name: &str) -> Rc<Document> {
        self.live().document(name)
    }

    pub fn documents_where(self, wanted: impl Fn(&Document) -> bool) -> Vec<String> {
        self.live().documents_where(wanted)
    }

    /// The documents with edits that the server lacks, from any tab: each canvas's code and a name.
    pub fn unsent_documents(self) -> BTreeSet<(String, String)> {
        let mut all = unsent_edits::all();
        all.entry(self.code()).or_default().extend(self.documents_where(|document| document.unsent.get()));
        all.into_iter().flat_map(|(canvas, names)| names.into_iter().map(move |name| (canvas.clone(), name))).collect()
    }

    pub fn track_memory(self) {
        self.live().views.memory_stamp.track();
    }

    /// The API's path for one within the canvas, such as `/search?query=…`.
    pub fn path(self, within: &str) -> String {
        http::in_canvas(&self.code(), within)
    }

    pub fn get(self, within: &str) -> Request {
        Request::get(&self.path(within))
    }

    pub fn post(self, within: &str, body: &impl Serialize) -> Request {
        Request::post(&self.path(within), body)
    }

    fn live(self) -> Rc<Live> {
        live::at(self.0)
    }
}
