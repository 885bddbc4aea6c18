//! A person who works the inbox on a screen that may be stale, and meddles.

use serde_json::{Value, json};
use tandem_shared::view::{Ask, InboxItem};
use tandem_shared::*;

use super::World;
use crate::board::{capacity, commit, owner};

impl World {
    pub(super) fn configure(&mut self) {
        for (key, value) in
            [("check", json!("make test")), ("gate_rules", json!([{ "name": "docs", "paths": ["docs"] }]))]
        {
            self.host.commit(&owner(), Command::Configure { key: key.into(), value }).unwrap();
        }
    }

    pub(super) fn person_acts(&mut self) {
        if !self.dice.one_in(3) {
            self.screen = self.canvas().clone();
        }
        let item =
            self.dice.pick(self.screen.inbox(&[capacity("one", &["alpha", "beta"])])).filter(|_| !self.dice.one_in(4));
        for command in item.map(|item| self.answer(item)).unwrap_or_else(|| vec![self.meddle()]) {
            self.send(&owner(), command);
        }
    }

    fn answer(&mut self, item: InboxItem) -> Vec<Value> {
        let id = item.subject;
        let ruling = |kind: &str| json!({ "kind": kind, "id": id, "reason": "Because" });
        let finding = self.screen.trail(id).unwrap().open_findings().next().map(|finding| finding.id);
        vec![match item.ask {
            Ask::Plan { .. } | Ask::Merge if self.dice.one_in(12) => ruling("send_back"),
            Ask::NothingToDo { .. } => ruling(if self.dice.one_in(2) { "close" } else { "send_back" }),
            Ask::Plan { .. } => {
                let proposed = self.screen.tasks_of(item.goal).filter(|task| task.state == State::Proposed);
                let tasks: Vec<Value> =
                    proposed.map(|task| json!({ "id": task.id, "revision": task.revision })).collect();
                let decide = json!({ "kind": if self.dice.one_in(8) { "reject" } else { "approve" }, "tasks": tasks, "reason": "No" });
                if self.canvas().goals[&item.goal].running || self.dice.one_in(4) {
                    return vec![decide];
                }
                let policy = json!({ "kind": "amend_goal", "id": id, "policy": self.policy() });
                return vec![decide, policy, json!({ "kind": "run", "id": id })];
            }
            Ask::Need { .. } | Ask::Findings if finding.is_some() && self.dice.one_in(2) => {
                json!({ "kind": "settle", "id": id, "finding": finding, "uphold": self.dice.one_in(2) })
            }
            Ask::Need { .. } => ruling(if self.dice.one_in(4) { "waive" } else { "retry" }),
            Ask::Accept => ruling("accept"),
            Ask::NoReviewer { .. } | Ask::Findings => ruling("waive"),
            Ask::BrokenDependency { .. } => ruling("cancel"),
            Ask::Flag { .. } => ruling("dismiss"),
            Ask::BrokenProof { .. } => ruling(self.dice.pick(["send_back", "waive", "retry", "dismiss"]).unwrap()),
            Ask::WorkerTrouble { .. } | Ask::Budget | Ask::NoModel { .. } | Ask::NoPrice { .. } => ruling("close"),
            Ask::SchedulePaused { schedule } => json!({ "kind": "steer_schedule", "id": schedule, "action": "resume" }),
            Ask::Issue { news, .. } => json!({ "kind": "rule_on_issue", "id": id, "news": [news], "let_in": true }),
            Ask::Merge => ruling("merge"),
            Ask::Rule { rule } => json!({ "kind": "drop_rule", "id": rule.id }),
        }]
    }

    fn meddle(&mut self) -> Value {
        let id = self.any_task();
        let goal = self.canvas().tasks.get(&id).map_or(GoalId(1), |task| task.goal);
        match self.dice.below(16) {
            0..=1 => {
                json!({ "kind": "amend", "id": id, "body": self.dice.roll().to_string(), "files": self.dice.files(true) })
            }
            2 => json!({ "kind": "undo", "ids": [id] }),
            3 => {
                let decision = ["approved", "rejected", "amended", "sent_back", "cancelled"][id.0 as usize % 5];
                json!({ "kind": "undo", "ids": [id], "decision": decision })
            }
            4 if self.dice.one_in(3) => json!({ "kind": "pause", "id": goal }),
            4..=6 => json!({ "kind": "resume", "id": goal }),
            7 => {
                json!({ "kind": "new_goal", "brief": { "intent": "Build it" }, "policy": self.policy(), "plan": true })
            }
            8 => {
                json!({ "kind": self.dice.pick(["close", "cancel", "merge", "waive"]), "id": goal, "reason": "Enough" })
            }
            _ => {
                json!({ "kind": self.dice.pick(["send_back", "cancel", "unlock", "take_over", "revert", "waive", "accept", "accept_proof", "retry"]), "id": id, "reason": "Why" })
            }
        }
    }

    fn policy(&mut self) -> Value {
        let gate = self.dice.pick(["human", "human", "reviewer", "policy"]);
        let [no_review, audit, orchestrate, accept] = [(); 4].map(|()| self.dice.one_in(3));
        json!({ "gate": gate, "review": !no_review, "audit": audit, "orchestrate": orchestrate, "accept": accept })
    }

    /// What the server does in git: starting branches and landing deliveries.
    pub(super) fn observe_git(&mut self) {
        for goal in self.canvas().clone().open_goals() {
            let observation = match (&goal.delivery, self.dice.below(6)) {
                _ if goal.needs_branch() => {
                    Observation::BranchStarted { goal: goal.id, base: "main".into(), commit: commit(0) }
                }
                (Some(Delivery::Prepared { .. }), 0) => Observation::BaseMoved { goal: goal.id },
                (Some(Delivery::Prepared { .. }), 1) => {
                    Observation::Refused { goal: goal.id, detail: "Protected".into() }
                }
                (Some(Delivery::Prepared { .. }), 2) => Observation::Published { goal: goal.id },
                (Some(Delivery::Prepared { commit, .. } | Delivery::Published { commit, .. }), _) => {
                    Observation::Landed { goal: goal.id, commit: commit.clone() }
                }
                _ => continue,
            };
            self.host.observe(observation);
        }
    }
}
