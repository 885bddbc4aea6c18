//! The check, the merge and the end of what people's own agents do.

use serde_json::{Value, json};
use tandem_shared::*;

use crate::board::*;

fn checked() -> Value {
    json!([{ "title": "Part", "done_when": "It works", "files": ["a.rs"], "check": "test part" }])
}

fn facts(n: u64) -> CommitFacts {
    let (base, files) = (Some(commit(0)), vec!["a.rs".to_owned()]);
    CommitFacts { commit: commit(n), exists: true, names_task: true, base, files, ..CommitFacts::default() }
}

fn complete(board: &mut Board, agent: &Actor, lease: LeaseId, facts: Option<CommitFacts>) -> Value {
    let commit = facts.as_ref().map(|facts| facts.commit.clone());
    let completion = Completion { result: "Done".into(), commit, ..Completion::default() };
    let command = Command::Complete { id: T1, lease: Some(lease), completion, observed: facts };
    serde_json::to_value(board.send(agent, command).unwrap()).unwrap()
}

/// A worker that was brought for it runs the check, which ends after `seconds`.
fn check(board: &mut Board, exit_code: i32, seconds: i64) {
    let capacity = Capacity { roles: vec![], only_check: Some(T1), ..capacity("one", &[]) };
    let started = board.send(&worker(), Command::StartMission { capacity, ttl_seconds: None });
    let Ok(Reply::Started { lease }) = started else { panic!("no check is on offer") };
    let lease = (*board.canvas.leases[&lease]).clone();
    let commit = lease.commit.clone().unwrap();
    let view = board.canvas.mission_view(&lease).unwrap();
    assert!(view.setbacks.is_empty() && view.awaited_until.is_some());
    assert!(view.receipts.iter().all(|it| it.fact.run().unwrap().commit == commit), "shown runs on earlier work");
    let receipt = board.run(&lease, "check", "test part", &commit, exit_code);
    board.now = board.now.plus_seconds(seconds);
    if exit_code != 0 {
        return board.end(&lease, json!({ "kind": "red", "receipt": receipt }));
    }
    assert!(board.canvas.tasks[&T1].check_report().unwrap().contains("passed"), "the output need not await the proof");
    board.run_proofs(&lease, &commit);
    board.end(&lease, json!({ "kind": "finished" }));
}

fn is_settled(board: &Board) -> bool {
    board.canvas.goal_view(&board.canvas.goals[&G1]).settled
}

#[test]
fn a_failed_check_returns_to_the_agent_while_it_waits_and_to_the_queue_afterwards() {
    for mut board in [Board::approved(checked()), Board::running(checked(), json!({ "review": false }))] {
        let (ada, bo) = (board.agent("ada"), board.agent("bo"));
        let lease = board.claim(&ada, T1).unwrap();
        // Its rounds are its own business, and leaving the commit out is no way around the check.
        for facts in [Some(facts(1)), None, Some(facts(2)), Some(facts(3)), Some(facts(4))] {
            assert_eq!(complete(&mut board, &ada, lease, facts)["state"], "in_review");
            check(&mut board, 1, 5);
            assert_eq!(board.canvas.lease_on(T1).map(|lease| lease.grant.id), Some(lease));
            assert!(board.canvas.tasks[&T1].check_report().unwrap().contains("1 failed"));
            assert_eq!(board.claim(&bo, T1), Err(NotClaimed::Held));
        }
        complete(&mut board, &ada, lease, Some(facts(5)));
        check(&mut board, 1, 30);
        assert_eq!(board.state(T1), StateName::Approved);
        assert!(board.view(T1).notes.last().unwrap().text.contains("1 failed"));
        assert!(
            board.claim(&bo, T1).unwrap().number > board.canvas.tasks[&T1].trail.missions.last().unwrap().lease.number
        );
    }
}

#[test]
fn an_agent_does_not_get_its_task_back_under_a_brief_that_it_has_not_seen() {
    let mut board = Board::approved(checked());
    let ada = board.agent("ada");
    let lease = board.claim(&ada, T1).unwrap();
    complete(&mut board, &ada, lease, Some(facts(1)));
    board.person(json!({ "kind": "amend_goal", "id": G1, "brief": { "intent": "Tables" } }));
    check(&mut board, 1, 5);
    assert_eq!(board.state(T1), StateName::Approved);
}

#[test]
fn a_check_that_cannot_run_is_said_not_to_have() {
    let shallow = CommitFacts { out_of_reach: Some("It is shallow.".into()), ..facts(1) };
    let unknown = CommitFacts { exists: false, ..facts(1) };
    for (facts, why) in [(None, "no `commit` was given"), (Some(shallow), "shallow"), (Some(unknown), "not in the")] {
        let mut board = Board::approved(checked());
        let ada = board.agent("ada");
        let lease = board.claim(&ada, T1).unwrap();
        let reply = complete(&mut board, &ada, lease, facts);
        let said = board.view(T1).notes.last().unwrap().text.to_string();
        assert!(said.starts_with("The check \"test part\" did not run") && said.contains(why), "{said}");
        assert!(reply["state"] == "done" && reply["warnings"].as_array().unwrap().contains(&json!(said)), "{reply}");
        assert_eq!(board.view(T1).standing, Some(view::Standing::Claimed));
    }

    let mut board = Board::approved(checked());
    let ada = board.agent("ada");
    let lease = board.claim(&ada, T1).unwrap();
    complete(&mut board, &ada, lease, Some(facts(1)));
    board.observe(Observation::CheckNotRun { task: T1, detail: "There is no sandbox.".into() });
    assert_eq!(board.inbox(&[]), ["need"]);
    board.person(json!({ "kind": "waive", "id": T1 }));
    assert_eq!(board.view(T1).standing, Some(view::Standing::Claimed));
}

#[test]
fn a_goal_is_settled_once_its_work_is_on_the_base_until_there_is_more() {
    let mut board = Board::approved(checked());
    let ada = board.agent("ada");
    let lease = board.claim(&ada, T1).unwrap();
    complete(&mut board, &ada, lease, Some(facts(1)));
    check(&mut board, 0, 1);
    assert_eq!(board.view(T1).standing, Some(view::Standing::Proven));
    assert_eq!((is_settled(&board), board.inbox(&[])), (false, vec!["merge".to_owned()]));

    let found = |work| Observation::FoundOnBase {
        subject: T1.into(),
        work: commit(work),
        landing: Landing { commit: commit(9), branch: "main".into() },
    };
    board.observe(found(1));
    assert_eq!((is_settled(&board), board.inbox(&[]).len(), board.canvas.open_totals().goals), (true, 0, 0));

    board.person(json!({ "kind": "send_back", "id": T1, "reason": "Again" }));
    assert!(!is_settled(&board));
    let lease = board.claim(&ada, T1).unwrap();
    complete(&mut board, &ada, lease, Some(facts(2)));
    check(&mut board, 0, 1);
    board.observe(found(1));
    assert!(!is_settled(&board), "what was seen of earlier work says nothing of this");
    board.observe(found(2));
    assert!(is_settled(&board));

    board.ok(&ada, json!({ "kind": "propose", "goal": "G-1", "tasks": [task("More", &[])] }));
    assert!(!is_settled(&board));
    board.person(json!({ "kind": "reject", "tasks": [{ "id": T2 }] }));
    board.person(json!({ "kind": "merge", "id": G1 }));
    assert_eq!(board.canvas.goals[&G1].state, GoalState::Merged);
}
