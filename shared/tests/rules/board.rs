//! A canvas with a person, a worker and a clock. Commands are written as the JSON that the API takes.

use serde_json::{Value, json};
use tandem_shared::*;

pub const T1: TaskId = TaskId(1);
pub const T2: TaskId = TaskId(2);
pub const G1: GoalId = GoalId(1);

pub fn owner() -> Actor {
    Actor::new(Rights::Owner, "owner", "owner")
}

pub fn worker() -> Actor {
    Actor::new(Rights::Worker, "worker", "laptop")
}

pub fn commit(n: u64) -> String {
    format!("{n:040x}")
}

pub fn task(title: &str, files: &[&str]) -> Value {
    json!({ "title": title, "done_when": "It has a test", "key": title, "files": files })
}

pub fn after(title: &str, depends_on: &[&str]) -> Value {
    json!({ "title": title, "done_when": "It has a test", "key": title, "depends_on": depends_on })
}

pub fn passing() -> Value {
    json!({ "verdict": "pass", "summary": "Good.", "criteria": [{ "criterion": "1", "met": true, "evidence": "Read it." }] })
}

pub fn objecting(finding: &str) -> Value {
    let criteria = json!([{ "criterion": "It has a test", "met": false, "evidence": "Read it." }]);
    json!({ "verdict": "changes", "summary": "No.", "criteria": criteria, "findings": [{ "text": finding, "file": "a.rs" }] })
}

pub fn capacity(name: &str, models: &[&str]) -> Capacity {
    let models = models.iter().map(|model| ModelOffer::new(*model)).collect();
    Capacity { worker: name.into(), computer: "laptop".into(), roles: Role::ALL.into(), models, ..Capacity::default() }
}

pub struct Board {
    pub canvas: Canvas,
    pub record: Vec<Entry>,
    pub now: Timestamp,
}

impl Board {
    pub fn new() -> Self {
        let mut board = Self { canvas: Canvas::default(), record: vec![], now: Timestamp(1_000_000) };
        board.observe(Observation::Created {
            name: "Shop".into(),
            repository: Some("/repo".into()),
            remote: None,
            sample: false,
        });
        board
    }

    /// `G-1` with these tasks, proposed by an agent.
    pub fn proposed(tasks: Value) -> Self {
        let mut board = Self::new();
        let planner = board.agent("planner");
        board.ok(&planner, json!({ "kind": "propose", "goal": "Login", "tasks": tasks }));
        board
    }

    pub fn approved(tasks: Value) -> Self {
        let mut board = Self::proposed(tasks);
        board.person(json!({ "kind": "approve", "tasks": [{ "id": "G-1" }] }));
        board
    }

    /// `G-1`, approved and handed to the workers under this policy.
    pub fn running(tasks: Value, policy: Value) -> Self {
        let mut board = Self::approved(tasks);
        board.person(json!({ "kind": "amend_goal", "id": "G-1", "policy": policy }));
        board.person(json!({ "kind": "run", "id": "G-1" }));
        board.start_branch(G1);
        board
    }

    /// Sets the canvas's check, and has it pass on the base of `G-1`.
    pub fn check_with(&mut self, check: &str) {
        self.set("check", json!(check));
        let command =
            Command::StartMission { capacity: Capacity { roles: vec![], ..capacity("one", &[]) }, ttl_seconds: None };
        let Ok(Reply::Started { lease }) = self.send(&worker(), command) else { panic!("no trial is on offer") };
        let trial = (*self.canvas.leases[&lease]).clone();
        self.run(&trial, "check", check, &commit(0), 0);
        self.end(&trial, json!({ "kind": "finished" }));
    }

    pub fn start_branch(&mut self, goal: GoalId) {
        self.observe(Observation::BranchStarted { goal, base: "main".into(), commit: commit(0) });
    }

    pub fn send(&mut self, actor: &Actor, command: Command) -> Result<Reply, Refusal> {
        let decided = decide(&self.canvas, actor, command, self.now);
        self.canvas = decided.canvas;
        self.record.extend(decided.events);
        decided.answer
    }

    #[track_caller]
    pub fn ok(&mut self, actor: &Actor, command: Value) -> Value {
        let reply = self.send(actor, serde_json::from_value(command).unwrap()).unwrap();
        serde_json::to_value(reply).unwrap()
    }

    #[track_caller]
    pub fn refused(&mut self, actor: &Actor, command: Value) -> Refusal {
        self.send(actor, serde_json::from_value(command).unwrap()).unwrap_err()
    }

    #[track_caller]
    pub fn person(&mut self, command: Value) -> Value {
        self.ok(&owner(), command)
    }

    #[track_caller]
    pub fn observe(&mut self, observation: Observation) {
        self.send(&Actor::server(), Command::Observe(observation)).unwrap();
    }

    pub fn set(&mut self, key: &str, value: Value) {
        self.person(json!({ "kind": "configure", "key": key, "value": value }));
    }

    pub fn agent(&mut self, name: &str) -> Actor {
        self.connect(Actor::new(Rights::Agent, "agents", "agents"), name, "alpha")
    }

    pub fn connect(&mut self, credential: Actor, name: &str, model: &str) -> Actor {
        let reply = self.ok(&credential, json!({ "kind": "connect", "name": name, "model": model }));
        let agent = serde_json::from_value(reply["agent"].clone()).unwrap();
        (*self.canvas.identify(&Actor { agent: Some(agent), ..credential }).unwrap()).clone()
    }

    /// The lease, or the reason why there is none.
    pub fn claim(&mut self, agent: &Actor, id: TaskId) -> Result<LeaseId, NotClaimed> {
        match self.send(agent, Command::Claim { id, ttl_seconds: None }).unwrap() {
            Reply::Claimed { lease, .. } => Ok(lease),
            Reply::NotClaimed { reason, .. } => Err(reason),
            other => panic!("{other:?}"),
        }
    }

    pub fn finish(&mut self, agent: &Actor, id: TaskId) {
        let lease = self.claim(agent, id).unwrap();
        self.ok(agent, json!({ "kind": "complete", "id": id, "lease": lease, "result": "Done" }));
    }

    pub fn state(&self, id: TaskId) -> StateName {
        self.canvas.tasks[&id].state.name()
    }

    pub fn cause(&self, id: TaskId) -> Option<Cause> {
        self.view(id).need.map(|need| need.cause)
    }

    pub fn view(&self, id: TaskId) -> view::TaskView {
        self.canvas.task_view(&self.canvas.tasks[&id])
    }

    pub fn closeout(&self) -> view::Closeout {
        self.canvas.closeout(&self.canvas.goals[&G1])
    }

    /// The kinds of the inbox's items, with a worker of these models connected.
    pub fn inbox(&self, models: &[&str]) -> Vec<String> {
        let items = self.canvas.inbox(&[capacity("one", models)]);
        items.iter().map(|item| serde_json::to_value(item).unwrap()["kind"].as_str().unwrap().to_owned()).collect()
    }

    pub fn offer(&self, capacity: &Capacity) -> Option<Step> {
        self.canvas.outlook(&worker(), capacity, self.now).offer.map(|offer| offer.step)
    }

    /// Starts the next mission for a worker with the models alpha and beta, which must be this step.
    #[track_caller]
    pub fn start(&mut self, step: Step) -> Lease {
        self.now = self.now.plus_seconds(60);
        let command = Command::StartMission { capacity: capacity("one", &["alpha", "beta"]), ttl_seconds: None };
        let Ok(Reply::Started { lease }) = self.send(&worker(), command) else { panic!("no {step} is on offer") };
        let lease = (*self.canvas.leases[&lease]).clone();
        assert_eq!(lease.grant.step, step);
        lease
    }

    #[track_caller]
    pub fn end(&mut self, lease: &Lease, outcome: Value) {
        self.ok(&worker(), json!({ "kind": "finish_mission", "lease": lease.grant.id, "outcome": outcome }));
    }

    /// New work on these files.
    pub fn work(&self, files: &[&str]) -> Value {
        json!({ "commit": commit(self.canvas.seq), "base": commit(0), "files": files })
    }

    #[track_caller]
    pub fn produce(&mut self, files: &[&str]) {
        let lease = self.start(Step::Produce);
        self.end(&lease, json!({ "kind": "finished", "summary": "Done", "work": self.work(files) }));
    }

    #[track_caller]
    pub fn judge(&mut self, step: Step, review: Value) {
        let lease = self.start(step);
        self.ok(&lease.mission_actor(), json!({ "kind": "submit_review", "review": review }));
        self.end(&lease, json!({ "kind": "finished" }));
    }

    pub fn run(&mut self, lease: &Lease, kind: &str, command: &str, commit: &str, exit_code: i32) -> Value {
        let fact = json!({ "kind": kind, "command": command, "commit": commit, "exit_code": exit_code, "duration_ms": 1, "output": "1 failed" });
        self.ok(&worker(), json!({ "kind": "post_receipt", "lease": lease.grant.id, "fact": fact }))["receipt"].clone()
    }

    /// Posts a run of a task's proof, which passes unless `fields` say otherwise.
    #[track_caller]
    pub fn run_proof(&mut self, lease: &Lease, task: TaskId, commit: &str, fields: Value) {
        let command = self.canvas.tasks[&task].proof_command();
        let mut fact = json!({ "kind": "proof", "task": task, "command": command, "commit": commit, "exit_code": 0, "duration_ms": 1 });
        fields.as_object().unwrap().iter().for_each(|(name, value)| fact[name] = value.clone());
        self.ok(&worker(), json!({ "kind": "post_receipt", "lease": lease.grant.id, "fact": fact }));
    }

    /// Runs the mission's proofs on `commit`, and finds that each holds.
    #[track_caller]
    pub fn run_proofs(&mut self, lease: &Lease, commit: &str) {
        for order in self.canvas.mission_view(lease).unwrap().proofs {
            let is_of_goal = matches!(lease.grant.subject, Subject::Goal(_));
            let own = order.merges.last().filter(|_| is_of_goal).map_or(commit, |merge| &merge.to);
            if order.state == ProofState::Untried {
                for (stage, exit_code) in [("without_work", 1), ("without_work", 1), ("with_work", 0)] {
                    self.run_proof(lease, order.task, own, json!({ "stage": stage, "exit_code": exit_code }));
                }
            }
            if is_of_goal {
                self.run_proof(lease, order.task, commit, json!({ "stage": "whole_goal" }));
            }
        }
    }

    /// Takes a step that moves a branch, with passing receipts for its checks and proofs.
    #[track_caller]
    pub fn merge(&mut self, step: Step) {
        let lease = self.start(step);
        let (mission, to) = (self.canvas.mission_view(&lease).unwrap(), commit(self.canvas.seq));
        for check in &mission.checks {
            self.run(&lease, "check", check, &to, 0);
        }
        self.run_proofs(&lease, &to);
        self.end(&lease, json!({ "kind": "merged", "from": mission.branch.unwrap().head, "to": to }));
    }
}
