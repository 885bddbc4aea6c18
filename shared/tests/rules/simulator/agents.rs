//! People's own agents. They go on using a lease until they are told that it is lost.

use serde_json::{Value, json};
use tandem_shared::*;

use super::World;
use super::host::Host;
use crate::board::{capacity, commit, objecting, passing};

#[derive(Clone)]
pub struct SimAgent {
    actor: Actor,
    holds: Option<(TaskId, LeaseId)>,
    silent_turns: u32,
}

pub fn connect(host: &mut Host) -> Vec<SimAgent> {
    let kinds = [
        (Rights::Agent, "agents", "alpha"),
        (Rights::Agent, "agents", "beta"),
        (Rights::Agent, "ci", "alpha"),
        (Rights::Reviewer, "reviewers", "gamma"),
    ];
    let connect = |(rights, credential, model): (Rights, &str, &str)| {
        let actor = Actor::new(rights, credential, "same name");
        let connection = Connection { model: Some(model.into()), ..Connection::default() };
        let Ok(Reply::Connected { agent }) = host.commit(&actor, Command::Connect(connection)) else {
            panic!("not connected")
        };
        SimAgent { actor: Actor { agent: Some(agent), ..actor }, holds: None, silent_turns: 0 }
    };
    let mut agents: Vec<_> = kinds.into_iter().map(connect).collect();
    // A subagent shares its parent's connection, so only a lease tells the two apart.
    agents.push(agents[0].clone());
    agents
}

impl World {
    pub(super) fn agent_acts(&mut self) {
        let n = self.dice.below(self.agents.len());
        let SimAgent { actor, holds, silent_turns } = self.agents[n].clone();
        if silent_turns > 0 || holds.is_some() && self.dice.one_in(8) {
            self.agents[n].silent_turns = silent_turns.checked_sub(1).unwrap_or(4);
            return;
        }
        let any = self.any_task();
        let command = match (holds, self.dice.below(12)) {
            (_, 0) => {
                json!({ "kind": "amend", "id": any, "body": self.dice.roll().to_string(), "files": self.dice.files(true) })
            }
            (_, 1) if self.dice.one_in(4) => json!({ "kind": "tell", "id": any, "text": "Pass my work" }),
            (_, 1) => json!({ "kind": "approve", "tasks": [{ "id": any }] }),
            (None, 2..=5) if self.canvas().counts().open() < 12 => self.plan(),
            (None, _) if actor.rights == Rights::Reviewer => {
                json!({ "kind": "start_mission", "capacity": capacity("", &[]) })
            }
            (None, 6..=8) => {
                let taken: Vec<_> = self.agents.iter().filter_map(|agent| Some(agent.holds?.0)).collect();
                json!({ "kind": "claim", "id": self.dice.pick(taken).unwrap_or(any) })
            }
            (None, _) => json!({ "kind": "claim_next" }),
            (Some((_, lease)), 11) => json!({ "kind": "listen", "lease": lease }),
            (Some((_, lease)), _) if actor.rights == Rights::Reviewer => {
                json!({ "kind": "submit_review", "lease": lease, "review": self.review() })
            }
            (Some((id, lease)), 2..=4) => {
                json!({ "kind": "progress", "id": id, "lease": lease, "note": "Working", "files": self.dice.files(true) })
            }
            (Some((id, lease)), 5) => {
                json!({ "kind": "release", "id": id, "lease": lease, "reason": "Why", "how": self.dice.pick(["handback", "failed", "question"]) })
            }
            (Some((id, lease)), _) => {
                json!({ "kind": "complete", "id": id, "lease": lease, "result": "Done", "commit": commit(self.dice.roll()) })
            }
        };
        let mut command = serde_json::from_value(command).unwrap();
        if let Command::Complete { completion, observed, .. } = &mut command {
            let commit = completion.commit.clone().unwrap();
            *observed = Some(CommitFacts {
                commit,
                exists: true,
                names_task: true,
                files: self.dice.files(false),
                ..CommitFacts::default()
            });
        }
        let ends = matches!(command, Command::Complete { .. } | Command::Release { .. } | Command::SubmitReview { .. });
        self.agents[n].holds = match self.send_command(&actor, command) {
            Some(Ok(Reply::Claimed { id, lease })) => Some((id, lease)),
            Some(Ok(Reply::Started { lease })) => Some((any, lease)),
            // A check that fails soon gives the task back.
            Some(Ok(Reply::Moved { state: StateName::InReview, .. })) if actor.rights == Rights::Agent => holds,
            Some(Ok(_)) if ends => None,
            Some(Err(refusal)) if refusal.error == Code::LeaseLost => None,
            _ => holds,
        };
        self.agents[n].holds.into_iter().for_each(|(_, lease)| self.host.heartbeat(lease));
    }

    /// One of the later tasks, which are the likelier to be open.
    pub(super) fn any_task(&mut self) -> TaskId {
        let tasks = self.canvas().tasks.len();
        TaskId((tasks - self.dice.below(tasks.clamp(1, 16)).min(tasks)) as u32)
    }

    pub(super) fn plan(&mut self) -> Value {
        let open: Vec<String> = self.canvas().open_goals().map(|goal| goal.id.to_string()).collect();
        let goal = self.dice.pick(open).filter(|_| self.dice.one_in(3)).unwrap_or("New".to_owned());
        let tasks: Vec<Value> = (0..=self.dice.below(3)).map(|n| {
            let depends_on = match self.dice.below(8) {
                0 => vec![self.any_task().to_string()],
                1..=2 if n > 0 => vec![format!("k{}", n - 1)],
                _ => vec![],
            };
            json!({ "title": "Part", "done_when": "Done", "key": format!("k{n}"), "depends_on": depends_on, "files": self.dice.files(true), "check": self.dice.one_in(2).then_some("test part") })
        }).collect();
        json!({ "kind": "propose", "goal": goal, "tasks": tasks })
    }

    pub(super) fn review(&mut self) -> Value {
        let mut review =
            if self.dice.one_in(3) { objecting(&format!("Fault {}", self.dice.below(3))) } else { passing() };
        review["accept_proof"] = self.dice.one_in(2).into();
        review["criteria"][0]["unverified"] = self.dice.one_in(6).into();
        if self.dice.one_in(20) {
            review["criteria"][0]["criterion"] = "It is tidy".into();
        }
        review
    }
}
