use serde_json::{Value, json};
use tandem_shared::*;

use crate::board::*;

/// One more device of an owner.
fn person(name: &str, device: &str) -> Actor {
    Actor { account: Some(format!("account of {name}").into()), ..Actor::new(Rights::Owner, device, name) }
}

fn program(rights: Rights, of: &str) -> Actor {
    Actor { rights, name: "program".into(), person: Some(of.into()), ..person(of, &format!("{of}'s {rights:?}")) }
}

fn approve(id: impl Into<Value>) -> Value {
    json!({ "kind": "approve", "tasks": [{ "id": id.into() }] })
}

fn amend(title: &str) -> Value {
    json!({ "kind": "amend", "id": 1, "title": title })
}

/// Ada's agent has proposed `TDM-1`.
fn proposed() -> (Board, [Actor; 3]) {
    let mut board = Board::new();
    board.set("second_approver", json!(true));
    board.set("gate", json!("policy"));
    board.set("gate_rules", json!([{ "name": "all", "paths": ["**"] }]));
    let agent = board.connect(program(Rights::Agent, "Ada"), "Bo", "alpha");
    board.ok(&agent, json!({ "kind": "propose", "goal": "Login", "tasks": [task("A", &["a.rs"])] }));
    (board, ["Ada", "Bo", "Cy"].map(|name| person(name, name)))
}

#[test]
fn nobody_approves_their_agents_plan_on_any_device_or_by_any_gate() {
    let (mut board, [ada, bo, _]) = proposed();
    assert_eq!(board.state(T1), StateName::Proposed);
    let and_run = json!({ "kind": "approve", "tasks": [{ "id": 1 }], "run": "G-1" });
    let invited = Actor::new(Rights::Member, "from before sign-in", "Ada");
    for (by, command) in [(&ada, approve(1)), (&person("Ada", "phone"), approve("G-1")), (&invited, and_run)] {
        assert!(board.refused(by, command).message.contains("Any owner or member but Ada can approve it"));
    }

    board.ok(&ada, json!({ "kind": "amend_goal", "id": "G-1", "policy": { "gate": "reviewer" } }));
    let reviewer = board.connect(program(Rights::Reviewer, "Bo"), "rev", "beta");
    assert_eq!(board.refused(&reviewer, approve(1)).error, Code::Forbidden);
    assert_eq!(board.canvas.step_of_goal(&board.canvas.goals[&G1]), None);
    board.ok(&bo, approve("G-1"));
    assert_eq!(board.view(T1).approved_by.as_deref(), Some("Bo"));
}

#[test]
fn a_persons_own_tasks_and_their_workers_plans_wait_too() {
    let (mut board, [ada, bo, _]) = proposed();
    let added = board.ok(&bo, json!({ "kind": "propose", "goal": "G-1", "tasks": [task("B", &["b.rs"])] }));
    assert!(added["warnings"][0].as_str().unwrap().contains("someone else has to approve TDM-2"));
    assert!(board.refused(&bo, approve("G-1")).message.contains("proposed TDM-2"));
    board.ok(&bo, json!({ "kind": "new_job", "text": "Fix the date test" }));
    assert_eq!(board.canvas.counts().proposed, 3);

    let goal =
        board.ok(&bo, json!({ "kind": "new_goal", "brief": { "intent": "Search" }, "plan": true }))["goal"].take();
    board.start_branch(GoalId(3));
    let start = Command::StartMission { capacity: capacity("one", &["alpha"]), ttl_seconds: None };
    let Ok(Reply::Started { lease }) = board.send(&program(Rights::Worker, "Ada"), start) else { panic!("no planner") };
    let planner = board.canvas.leases[&lease].mission_actor();
    board.ok(&planner, json!({ "kind": "propose", "goal": goal, "tasks": [task("C", &["c.rs"])] }));
    assert_eq!(board.refused(&ada, approve(4)).error, Code::Forbidden);
    board.ok(&bo, approve(4));
}

#[test]
fn an_edit_frees_nobody_and_binds_its_maker_until_it_is_undone() {
    let (mut board, [ada, bo, cy]) = proposed();
    let undo = json!({ "kind": "undo", "ids": [1], "decision": "amended" });
    board.ok(&bo, amend("Bo's words"));
    assert!(board.refused(&bo, approve(1)).message.contains("edited TDM-1"));
    board.ok(&bo, undo.clone());
    board.ok(&bo, approve(1));

    board.ok(&ada, amend("What Ada meant all along"));
    assert_eq!(board.state(T1), StateName::Proposed);
    board.ok(&bo, approve(1));
    board.ok(&ada, undo);
    assert_eq!(board.state(T1), StateName::Proposed);

    board.ok(&program(Rights::Agent, "Bo"), amend("Another agent's words"));
    for writer in [&ada, &bo] {
        assert!(board.refused(writer, approve(1)).message.contains("but Ada, Bo can"));
    }
    board.ok(&cy, approve(1));
}

#[test]
fn what_was_written_before_it_was_switched_on_binds_too() {
    let mut board = Board::new();
    let [ada, bo, cy] = ["Ada", "Bo", "Cy"].map(|name| person(name, name));
    let agent = board.connect(program(Rights::Agent, "Ada"), "coder", "alpha");
    board.ok(&agent, json!({ "kind": "propose", "goal": "Login", "tasks": [task("A", &["a.rs"])] }));
    board.ok(&bo, amend("Bo's words"));
    board.set("second_approver", json!(true));
    for writer in [&ada, &bo] {
        assert!(board.refused(writer, approve(1)).message.contains("but Ada, Bo can"));
    }
    board.ok(&cy, approve(1));
}

#[test]
fn switching_it_off_takes_two_owners_within_a_day() {
    let (mut board, [ada, bo, _]) = proposed();
    let off = |value: Value| json!({ "kind": "configure", "key": "second-approver", "value": value });
    let changes = json!([
        { "key": "squash", "value": true, "seen": false },
        { "key": "second_approver", "value": false, "seen": true },
    ]);
    for command in [off(json!(false)), off(json!("")), json!({ "kind": "change_settings", "changes": changes })] {
        assert!(board.refused(&ada, command.clone()).message.contains("takes two people"));
        assert_eq!(board.refused(&person("Ada", "phone"), command).error, Code::Forbidden);
    }
    assert!(!board.canvas.settings.squash);
    board.now = board.now.plus_seconds(86_401);
    board.refused(&bo, off(json!(false)));
    board.ok(&ada, off(json!(false)));
    board.ok(&ada, approve(1));

    board.set("second_approver", json!(true));
    board.refused(&ada, off(json!(false)));
}
