//! Which workers are connected to a canvas. A worker is connected for as long as its request for news stands.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use local::locked;
use shared::api::fleet::{RunningMission, WorkerStatus, WorkerView};
use shared::{Actor, Canvas, Capacity, GoalId, Lease, Refusal, limits};
use tokio::sync::watch;

use super::CanvasHandle;

/// How long a worker may take between two requests. Shorter makes a busy one flicker; longer hides a dead one.
const GRACE: Duration = Duration::from_secs(3);
const WORKERS_MAX: usize = 1_000;

/// The credential, and the id that the worker gave itself.
type Key = (Arc<str>, String);

#[derive(Default)]
pub struct Fleet {
    present: Mutex<BTreeMap<Key, Present>>,
    views: watch::Sender<Vec<WorkerView>>,
}

struct Present {
    status: WorkerStatus,
    person: Option<String>,
    /// Counts its requests, so that the end of an old one does not remove it.
    visit: u64,
}

/// Keeps a worker in the fleet.
pub struct Visit {
    canvas: CanvasHandle,
    key: Key,
    number: u64,
}

impl Fleet {
    /// Wakes when a worker comes, goes or changes.
    pub fn subscribe(&self) -> watch::Receiver<Vec<WorkerView>> {
        self.views.subscribe()
    }

    pub fn workers(&self) -> Vec<WorkerView> {
        self.views.borrow().clone()
    }

    /// What the connected workers offer, for [`Canvas::inbox`].
    pub fn capacities(&self) -> Vec<Capacity> {
        self.views.borrow().iter().map(|worker| worker.status.capacity.clone()).collect()
    }

    /// The goals that have a worker of their own for their delivery, as `tandem merge` is.
    pub fn spoken_for(&self) -> Vec<GoalId> {
        self.views.borrow().iter().filter_map(|worker| worker.status.capacity.only_deliver).collect()
    }

    /// Whether another worker could take over one of this worker's roles.
    pub fn has_peers(&self, own: &Capacity) -> bool {
        let shares_a_role = |other: &Capacity| other.roles.iter().any(|role| own.roles.contains(role));
        self.capacities().iter().any(|other| other.worker != own.worker && shares_a_role(other))
    }

    fn publish(&self, canvas: &Canvas) {
        let present = locked(&self.present);
        let views: Vec<WorkerView> = present.iter().map(|(key, worker)| view(canvas, key, worker)).collect();
        self.views.send_if_modified(|published| std::mem::replace(published, views) != *published);
    }
}

fn view(canvas: &Canvas, (credential, id): &Key, worker: &Present) -> WorkerView {
    let is_own =
        |lease: &&Arc<Lease>| lease.grant.worker.as_ref() == Some(id) && lease.holder.credential == *credential;
    let running = |lease: &Arc<Lease>| RunningMission {
        lease: lease.grant.id,
        subject: lease.grant.subject,
        step: lease.grant.step,
        model: lease.grant.model.clone(),
        since: lease.since,
    };
    let missions: Vec<RunningMission> = canvas.leases.values().filter(is_own).map(running).collect();
    let state = worker.status.state(!missions.is_empty());
    WorkerView { status: worker.status.clone(), person: worker.person.clone(), state, missions }
}

impl Visit {
    pub fn begin(canvas: &CanvasHandle, actor: &Actor, status: &WorkerStatus) -> Result<Self, Refusal> {
        limits::name("worker", &status.capacity.worker)?;
        limits::name("computer", &status.capacity.computer)?;
        status.capacity.trouble.iter().try_for_each(|it| limits::fits("trouble", &it.message, limits::TEXT_BYTES))?;
        let (fleet, key) = (canvas.fleet(), (actor.credential.clone(), status.capacity.worker.clone()));
        let number = {
            let mut present = locked(&fleet.present);
            limits::few("workers", present.len() + usize::from(!present.contains_key(&key)), WORKERS_MAX)?;
            let visit = present.get(&key).map_or(0, |earlier| earlier.visit + 1);
            let person = actor.person.as_deref().map(str::to_owned);
            // An idle worker says nothing for minutes, while another on its computer spends.
            let neighbours = present.iter_mut().filter(|((credential, _), _)| *credential == key.0).map(|(_, it)| it);
            for neighbour in neighbours.filter(|it| it.status.capacity.computer == status.capacity.computer) {
                neighbour.status.computer_spent_today = status.computer_spent_today;
            }
            present.insert(key.clone(), Present { status: status.clone(), person, visit });
            visit
        };
        fleet.publish(&canvas.state());
        Ok(Self { canvas: canvas.clone(), key, number })
    }

    /// The worker is about to exit, so nobody should count on it for even a moment.
    pub fn leave(&self) {
        depart(&self.canvas, &self.key, self.number);
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        let (canvas, key, number) = (self.canvas.clone(), self.key.clone(), self.number);
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move {
                tokio::time::sleep(GRACE).await;
                depart(&canvas, &key, number);
            });
        }
    }
}

fn depart(canvas: &CanvasHandle, key: &Key, visit: u64) {
    let fleet = canvas.fleet();
    locked(&fleet.present).retain(|other, worker| other != key || worker.visit != visit);
    fleet.publish(&canvas.state());
}

/// Keeps each worker's missions up to date.
pub async fn follow_missions(canvas: CanvasHandle) {
    let (fleet, mut changes) = (canvas.fleet(), canvas.watch());
    // A worker that comes publishes itself, so without any no commit needs to wake this.
    let mut workers = fleet.subscribe();
    while workers.wait_for(|workers| !workers.is_empty()).await.is_ok() && changes.changed().await.is_ok() {
        fleet.publish(&canvas.state());
    }
}
