//! Which runs may stand for later ones, and that no slot waits while a step could run.

use serde_json::{Value, json};
use tandem_shared::api::missions::PassQuery;
use tandem_shared::*;

use crate::board::*;

fn checking() -> (Board, Lease) {
    let mut board = Board::running(json!([task("A", &["a.rs"])]), json!({ "review": false }));
    board.check_with("make test");
    board.produce(&["a.rs"]);
    let lease = board.start(Step::Integrate);
    (board, lease)
}

fn run_on(kind: &str, digest: &str, exit_code: i32) -> Value {
    let basis = json!({ "digest": digest, "place": "here" });
    json!({ "kind": kind, "command": "make test", "commit": commit(9), "exit_code": exit_code, "duration_ms": 7, "basis": basis })
}

fn post(board: &mut Board, lease: &Lease, fact: Value) -> Result<Reply, Code> {
    let command = json!({ "kind": "post_receipt", "lease": lease.grant.id, "fact": fact });
    board.send(&worker(), serde_json::from_value(command).unwrap()).map_err(|refusal| refusal.error)
}

fn pass(board: &Board, query: Value) -> Option<Run> {
    let query: PassQuery = serde_json::from_value(query).unwrap();
    board.canvas.pass_for(&board.canvas.goals[&G1], &query).map(|run| Run::clone(run))
}

#[test]
fn a_pass_stands_for_the_same_basis_until_a_run_on_that_fails() {
    let (mut board, lease) = checking();
    for fact in [run_on("check", "green", 0), run_on("check", "red", 1), run_on("evidence", "models", 0)] {
        post(&mut board, &lease, fact).unwrap();
    }
    for (query, is_met) in [
        (json!({ "digest": "green", "place": "here" }), true),
        (json!({ "digest": "green", "place": "there" }), false),
        (json!({ "digest": "green", "cold": true }), false),
        (json!({ "digest": "red" }), false),
        (json!({ "digest": "models" }), false),
    ] {
        assert_eq!(pass(&board, query.clone()).is_some(), is_met, "{query}");
    }

    let reused = Run { commit: commit(1 << 60), ..pass(&board, json!({ "digest": "green" })).unwrap() };
    assert_eq!(
        reused.to_string(),
        r#""make test" passed earlier (reused from RCP-2 of TDM-1) on the files of 00000000"#
    );
    let receipt = json!(Fact::Check(reused.clone()));
    post(&mut board, &lease, receipt.clone()).unwrap();
    assert_eq!(pass(&board, json!({ "digest": "green" })).unwrap().reused, reused.reused, "it names the real run");
    assert_eq!(post(&mut board, &lease, json!(Fact::Check(Run { exit_code: Some(1), ..reused }))), Err(Code::Invalid));
    let mut elsewhere = receipt.clone();
    elsewhere["basis"]["digest"] = "red".into();
    assert_eq!(post(&mut board, &lease, elsewhere), Err(Code::TaskChanged));

    let restarted: Canvas = serde_json::from_value(json!(board.canvas)).unwrap();
    assert_eq!(restarted, board.canvas);
    post(&mut board, &lease, run_on("check", "green", 1)).unwrap();
    assert_eq!(pass(&board, json!({ "digest": "green" })), None);
    assert_eq!(post(&mut board, &lease, receipt), Err(Code::TaskChanged));
}

#[test]
fn a_person_who_asks_gets_new_runs_and_those_are_reused_in_turn() {
    for ask in [json!({ "kind": "recheck", "id": "G-1" }), json!({ "kind": "retry", "id": 1 })] {
        let (mut board, lease) = checking();
        post(&mut board, &lease, run_on("check", "green", 0)).unwrap();
        let receipt = board.run(&lease, "check", "make test", &commit(9), 1);
        board.end(&lease, json!({ "kind": "red", "receipt": receipt, "on_base": true }));
        assert!(pass(&board, json!({ "digest": "green" })).is_some());
        board.person(ask);
        assert_eq!(pass(&board, json!({ "digest": "green" })), None);

        if board.state(T1) == StateName::NeedsYou {
            board.person(json!({ "kind": "waive", "id": 1 }));
            let lease = board.start(Step::Integrate);
            post(&mut board, &lease, run_on("check", "green", 0)).unwrap();
            assert!(pass(&board, json!({ "digest": "green" })).is_some());
        }
    }
}

#[test]
fn a_review_runs_beside_other_work_and_never_before_its_own_checks_pass() {
    let checked = |title: &str| json!({ "title": title, "done_when": "Done", "files": [title], "check": "make own" });
    let mut board = Board::running(json!([checked("a"), checked("b")]), json!({}));
    for (lease, file) in [(board.start(Step::Produce), "a"), (board.start(Step::Produce), "b")] {
        board.end(&lease, json!({ "kind": "finished", "summary": "Done", "work": board.work(&[file]) }));
    }
    let (first, _second) = (board.start(Step::Check), board.start(Step::Check));
    assert_eq!(board.offer(&capacity("one", &["alpha", "beta"])), None);
    board.run(&first, "check", "make own", first.commit.as_ref().unwrap(), 0);
    board.end(&first, json!({ "kind": "finished" }));
    assert_eq!(board.start(Step::Review).grant.subject, T1.into());
}

#[test]
fn a_trial_gives_way_to_any_other_step_of_its_goal() {
    let mut board = Board::running(json!([task("A", &["a.rs"])]), json!({ "review": false }));
    board.set("check", json!("make test"));
    let (producer, trial) = (board.start(Step::Produce), board.start(Step::Trial));
    board.end(&producer, json!({ "kind": "finished", "summary": "Done", "work": board.work(&["a.rs"]) }));
    board.merge(Step::Integrate);
    assert_eq!(board.canvas.interruption(&trial), None, "nothing waits for it");
    board.person(json!({ "kind": "merge", "id": "G-1" }));
    assert!(board.canvas.interruption(&trial).is_some());
    board.end(&trial, json!({ "kind": "handed_back", "reason": "Stopped." }));
    board.start(Step::Deliver);

    let mut board = Board::new();
    board.set("check", json!("make test"));
    let policy = json!({ "gate": "reviewer" });
    board.person(json!({ "kind": "new_goal", "brief": { "intent": "Add login" }, "plan": true, "policy": policy }));
    board.start_branch(G1);
    let planner = board.start(Step::Plan);
    board.ok(&planner.mission_actor(), json!({ "kind": "propose", "tasks": [task("A", &["a.rs"])] }));
    board.end(&planner, json!({ "kind": "finished" }));
    board.start(Step::JudgePlan);
}

#[test]
fn a_spent_budget_holds_back_only_the_steps_that_cost() {
    let tasks = json!([task("A", &["a.rs"]), task("B", &["b.rs"])]);
    let mut board = Board::running(tasks, json!({ "review": false, "budget_cents": 10 }));
    let lease = board.start(Step::Produce);
    let outcome = json!({ "kind": "finished", "summary": "Done", "work": board.work(&["a.rs"]) });
    let trace = json!({ "cost": Cost::of_cents(10) });
    board.ok(
        &worker(),
        json!({ "kind": "finish_mission", "lease": lease.grant.id, "outcome": outcome, "trace": trace }),
    );
    assert_eq!(board.canvas.goals[&G1].paused, Some(Pause::Budget));
    board.merge(Step::Integrate);
    assert_eq!((board.state(T1), board.offer(&capacity("one", &["alpha"]))), (StateName::Done, None));
}
