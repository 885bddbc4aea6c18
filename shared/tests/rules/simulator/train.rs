//! Batches: goals with enough tasks to make them, workers that merge them or lie about it, and the books on both.

use std::collections::HashMap;

use serde_json::{Value, json};
use tandem_shared::view::MissionView;
use tandem_shared::*;

use super::World;
use crate::board::{commit, owner};

impl World {
    /// Keeps a goal of many independent tasks running, and takes a rider out of its batch.
    pub(super) fn crowd_the_train(&mut self) {
        let riders: Vec<TaskId> = self.canvas().leases.values().flat_map(|lease| lease.grant.riders.clone()).collect();
        if let Some(id) = self.dice.pick(riders) {
            let kind = self.dice.pick(["cancel", "send_back", "unlock"]);
            self.send(&owner(), json!({ "kind": kind, "id": id, "reason": "Not this" }));
        }
        let canvas = self.canvas();
        if canvas
            .open_goals()
            .any(|goal| goal.running && goal.paused.is_none() && canvas.counts_of(goal.id).approved > 2)
        {
            return;
        }
        let task = |n| json!({ "title": "Part", "done_when": "Done", "priority": 0, "check": (n % 3 == 0).then_some("test part") });
        let plan = json!({ "kind": "propose", "goal": "Crowd", "tasks": (0..10).map(task).collect::<Vec<_>>() });
        let Some(Ok(Reply::Planned { goal, .. })) = self.send(&owner(), plan) else { return };
        let policy = json!({ "review": self.dice.one_in(4), "security": false });
        self.send(&owner(), json!({ "kind": "approve", "tasks": [{ "id": goal }] }));
        self.send(&owner(), json!({ "kind": "amend_goal", "id": goal, "policy": policy }));
        self.send(&owner(), json!({ "kind": "run", "id": goal }));
    }

    /// Gives nothing if it left every rider off.
    pub(super) fn run_batch(&mut self, worker: &Actor, mission: &MissionView, head: &str) -> Option<Value> {
        let mut cars: Vec<&Car> = mission.batch.iter().collect();
        cars.retain(|car| mission.subject == car.task.into() || !self.dice.one_in(6));
        if cars.len() < 2 {
            return None;
        }
        let (mut tip, mut merges) = (head.to_owned(), Vec::new());
        for car in &cars {
            let to = commit(self.dice.roll());
            if let Some(check) = car.own_check.as_ref().filter(|_| !self.dice.one_in(10)) {
                let fact = json!({ "kind": "check", "command": check, "commit": to, "exit_code": 0, "duration_ms": 1 });
                let rider = Some(car.task).filter(|&task| mission.subject != task.into());
                self.send(
                    worker,
                    json!({ "kind": "post_receipt", "lease": mission.lease, "fact": fact, "rider": rider }),
                );
            }
            car.proof.iter().for_each(|order| self.run_proof(worker, mission, order, &to));
            merges.push(TaskMerge { task: car.task, from: std::mem::replace(&mut tip, to.clone()), to });
        }
        match self.dice.below(12) {
            0..=2 => {
                let receipt = self.post(worker, mission, "check", "make test", &tip, 1).unwrap_or(ReceiptId(0));
                let tasks: Vec<TaskId> = cars.iter().map(|car| car.task).collect();
                return Some(json!({ "kind": "batch_red", "tasks": tasks, "receipt": receipt }));
            }
            3..=4 => tip.clone_from(&merges[0].to),
            5..=6 => merges[1].from = head.to_owned(),
            7 => merges[1].task = self.any_task(),
            _ => {}
        }
        self.post(worker, mission, "check", "make test", &tip, 0);
        Some(json!({ "kind": "batch_merged", "merges": merges }))
    }
}

#[derive(Default)]
pub struct Train {
    /// The tasks that each open lease was given to merge, with their work.
    cargo: HashMap<LeaseId, Vec<Cargo>>,
    /// The shared files of each task that has lost a race.
    races: HashMap<TaskId, Vec<String>>,
}

type Cargo = (TaskId, Option<Box<Work>>);
type Kept = Result<(), &'static str>;

fn keep(holds: bool, promise: &'static str) -> Kept {
    holds.then_some(()).ok_or(promise)
}

impl Train {
    pub fn check(&mut self, before: &Canvas, command: &Command, decided: &Decided) -> Kept {
        let after = &decided.canvas;
        let mut cargo = Vec::new();
        for entry in &decided.events {
            match &entry.event {
                Event::Claimed { lease: Grant { id, subject: Subject::Task(first), step, riders, .. } } => {
                    if matches!(step, Step::Integrate | Step::Revert) {
                        let tasks = [first].into_iter().chain(riders).map(|id| (*id, after.tasks[id].work.clone()));
                        self.cargo.insert(*id, tasks.collect());
                    }
                    keep(*step != Step::Produce || self.has_turn(after, *first), "fixes for one file take turns")?;
                }
                Event::LeaseEnded { lease, .. } => cargo.extend(self.cargo.remove(lease).unwrap_or_default()),
                Event::RaceLost { task, race } => drop(self.races.insert(*task, race.files.clone())),
                Event::Integrated { task, .. } => {
                    let given = cargo.extract_if(.., |(id, work)| id == task && *work == before.tasks[task].work);
                    keep(given.count() == 1, "what lands is what was checked, and it lands once")?;
                    self.races.remove(task);
                }
                Event::FixWanted { .. } => {
                    let is_batch = matches!(command, Command::FinishMission { outcome: Outcome::BatchRed { .. }, .. });
                    keep(!is_batch, "a red batch costs nobody a round")?;
                }
                _ => {}
            }
        }
        let is_carried = |(id, _): &(TaskId, _)| after.tasks[id].state == State::Merging;
        keep(self.cargo.values().flatten().all(is_carried), "one holder of a task")
    }

    fn has_turn(&self, canvas: &Canvas, id: TaskId) -> bool {
        let Some(own) = self.races.get(&id) else { return true };
        let is_ahead = |(other, files): (&TaskId, &Vec<String>)| {
            let task = &canvas.tasks[other];
            let is_beside = *other != id && task.goal == canvas.tasks[&id].goal && task.state.name().holds_locks();
            is_beside && files.iter().any(|file| own.contains(file))
        };
        !self.races.iter().any(is_ahead)
    }
}
