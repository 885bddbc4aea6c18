//! Workers that act on the mission as it was given, however long ago, and that sometimes freeze, die or lie.

use serde_json::{Value, json};
use tandem_shared::view::MissionView;
use tandem_shared::*;

use super::World;
use crate::board::{capacity, commit};

pub struct SimWorker {
    actor: Actor,
    capacity: Capacity,
    mission: Option<(Actor, MissionView)>,
    frozen_turns: u32,
}

pub fn fleet() -> Vec<SimWorker> {
    let machines: [(&str, &[&str]); 3] =
        [("one", &["alpha", "beta"]), ("two", &["beta"]), ("three", &["alpha-latest"])];
    let worker = |(name, models)| SimWorker {
        actor: Actor::new(Rights::Worker, name, name),
        capacity: capacity(name, models),
        mission: None,
        frozen_turns: 0,
    };
    machines.into_iter().map(worker).collect()
}

impl World {
    pub(super) fn worker_acts(&mut self) {
        let n = self.dice.below(self.workers.len());
        let worker = &mut self.workers[n];
        let actor = worker.actor.clone();
        if worker.frozen_turns > 0 || self.dice.one_in(80) {
            worker.frozen_turns = worker.frozen_turns.checked_sub(1).unwrap_or(20);
            return;
        }
        let Some((model, mission)) = worker.mission.take() else {
            let start = json!({ "kind": "start_mission", "capacity": worker.capacity });
            if let Some(Ok(Reply::Started { lease })) = self.send(&actor, start) {
                let lease = &self.host.canvas.leases[&lease];
                self.workers[n].mission = Some((lease.mission_actor(), self.host.canvas.mission_view(lease).unwrap()));
            }
            return;
        };
        self.host.heartbeat(mission.lease);
        if self.is_crowded && mission.step == Step::Integrate && !self.dice.one_in(3) {
            return self.workers[n].mission = Some((model, mission));
        }
        let tokens = if mission.step.role().is_some() { 1 + self.dice.below(9) as u64 } else { 0 };
        let cost = |replies: u64| json!({ "input_tokens": replies * tokens, "micros": replies * tokens * 1_000 });
        if self.dice.one_in(3) {
            self.send(&actor, json!({ "kind": "report_cost", "lease": mission.lease, "cost": cost(1) }));
        }
        if mission.step.role().is_some() {
            self.mission_listens(&actor, &model, &mission);
        }
        let outcome = match self.dice.below(40) {
            0 => return,
            1..=2 => json!({ "kind": "failed", "reason": "It crashed" }),
            3 => json!({ "kind": "finished" }),
            4..=5 => {
                let save = json!({ "kind": "save_work", "lease": mission.lease, "work": self.work() });
                self.send(&actor, save);
                json!({ "kind": "handed_back", "reason": "Usage limit" })
            }
            _ if mission.step.role().is_some() => self.run_model(&actor, &model, &mission),
            _ => self.run_checks(&actor, &mission),
        };
        let trace = json!({ "cost": cost(2) });
        self.send(
            &actor,
            json!({ "kind": "finish_mission", "lease": mission.lease, "outcome": outcome, "trace": trace }),
        );
    }

    fn work(&mut self) -> Value {
        let files = match self.is_crowded {
            true => Vec::from_iter(self.dice.one_in(2).then(|| "Cargo.lock".to_owned())),
            false => self.dice.files(false),
        };
        json!({ "commit": commit(self.dice.roll()), "base": commit(0), "files": files })
    }

    fn run_model(&mut self, worker: &Actor, model: &Actor, mission: &MissionView) -> Value {
        let report = match (mission.step, &mission.task) {
            (Step::Produce, Some(task)) => {
                let disputed = task.findings.first().filter(|_| self.dice.one_in(3));
                let receipt = disputed
                    .filter(|_| self.dice.one_in(2))
                    .and_then(|_| self.post(worker, mission, "evidence", "make test", &commit(1), 0));
                let disputes: Vec<Value> = disputed
                    .iter()
                    .map(|finding| json!({ "finding": finding.id, "reason": "No", "receipt": receipt }))
                    .collect();
                json!({ "kind": "complete", "id": task.id, "result": "Done", "disputes": disputes, "proof": self.dice.one_in(3).then_some("test mine") })
            }
            (Step::Plan, _) => {
                let approved =
                    mission.plan.iter().filter(|task| task.state.is_open() && task.state != StateName::Proposed);
                if let Some(id) = self.dice.pick(approved.map(|task| task.id).collect::<Vec<_>>()) {
                    let amendment =
                        json!({ "kind": "amend", "id": id, "body": self.dice.roll().to_string(), "check": "test new" });
                    self.send(model, amendment);
                    if self.dice.one_in(2) {
                        self.send(&crate::board::owner(), json!({ "kind": "reject", "tasks": [{ "id": id }] }));
                    }
                }
                json!({ "kind": "propose", "tasks": self.plan()["tasks"] })
            }
            _ => json!({ "kind": "submit_review", "review": self.review() }),
        };
        if let Some(Err(Refusal { error: Code::TaskChanged, .. })) = self.send(model, report.clone()) {
            self.send(model, report);
        }
        if self.dice.one_in(20) {
            self.tell(mission.subject);
        }
        json!({ "kind": "finished", "summary": "Done", "work": (mission.step == Step::Produce && !self.dice.one_in(8)).then(|| self.work()) })
    }

    fn run_checks(&mut self, worker: &Actor, mission: &MissionView) -> Value {
        let head = mission.branch.as_ref().map_or(commit(0), |branch| branch.head.clone());
        if let Some(outcome) = self.run_batch(worker, mission, &head) {
            return outcome;
        }
        let in_place = match mission.step {
            Step::Check => mission.work.as_ref().map(|work| work.commit.clone()),
            Step::Trial | Step::Prove => Some(head.clone()),
            _ => None,
        };
        let result = in_place.clone().unwrap_or(commit(self.dice.roll()));
        match self.dice.below(16) {
            roll @ (0 | 4..=6) if in_place.is_none() && (roll == 0 || self.is_crowded) => {
                return json!({ "kind": "conflict", "files": ["src/1.rs"], "against": commit(3) });
            }
            1..=2 if mission.step != Step::Prove => {
                let receipt = self.post(worker, mission, "check", "make test", &result, 1).unwrap_or(ReceiptId(0));
                if let Some(rival) = mission.rivals.last().filter(|_| self.dice.one_in(2)) {
                    self.post(worker, mission, "check", "make test", &commit(5), 0);
                    return json!({ "kind": "clash", "receipt": receipt, "rival": rival.task });
                }
                return json!({ "kind": "red", "receipt": receipt, "on_base": self.dice.one_in(3) });
            }
            // It says that the checks passed without having run them.
            3 => {}
            _ => {
                mission.checks.iter().for_each(|check| _ = self.post(worker, mission, "check", check, &result, 0));
                mission.proofs.iter().for_each(|order| self.run_proof(worker, mission, order, &result));
            }
        }
        match in_place {
            Some(_) => json!({ "kind": "finished" }),
            None => {
                json!({ "kind": "merged", "from": if self.dice.one_in(20) { commit(0) } else { head }, "to": result })
            }
        }
    }

    /// Mostly as a real proof would end. Any run may end otherwise, be left out or be made on the wrong commit.
    pub(super) fn run_proof(&mut self, worker: &Actor, mission: &MissionView, order: &ProofOrder, result: &str) {
        let is_of_goal = mission.task.is_none();
        let own = order.merges.last().filter(|_| is_of_goal).map_or(result, |merge| &merge.to);
        let both_ways = [("without_work", own, 1), ("without_work", own, 1), ("with_work", own, 0)];
        let again = is_of_goal.then(|| ("whole_goal", result, i32::from(self.dice.one_in(3))));
        for (stage, place, exit_code) in
            both_ways.into_iter().filter(|_| order.state == ProofState::Untried).chain(again)
        {
            let mut fact = json!({ "kind": "proof", "task": order.task, "stage": stage, "command": order.command, "commit": place, "exit_code": exit_code, "duration_ms": 1 });
            match self.dice.below(30) {
                0 => continue,
                1..=2 => fact["exit_code"] = json!(1 - exit_code),
                3 => fact["exit_code"] = json!(self.dice.pick([None, Some(137)])),
                4 => fact["doubt"] = json!("no_test_ran"),
                5 => fact["commit"] = json!(commit(7)),
                6 => fact["command"] = json!("test other"),
                _ => {}
            }
            self.send(worker, json!({ "kind": "post_receipt", "lease": mission.lease, "fact": fact }));
        }
    }

    pub(super) fn post(
        &mut self,
        worker: &Actor,
        mission: &MissionView,
        kind: &str,
        command: &str,
        commit: &str,
        exit_code: i32,
    ) -> Option<ReceiptId> {
        let fact =
            json!({ "kind": kind, "command": command, "commit": commit, "exit_code": exit_code, "duration_ms": 1 });
        match self.send(worker, json!({ "kind": "post_receipt", "lease": mission.lease, "fact": fact })) {
            Some(Ok(Reply::Receipted { receipt })) => Some(receipt),
            _ => None,
        }
    }
}
