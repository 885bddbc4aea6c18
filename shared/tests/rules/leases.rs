use insta::assert_snapshot;
use serde_json::json;
use tandem_shared::*;

use crate::board::*;

#[test]
fn a_held_task_is_never_granted_again_even_to_its_holder() {
    let mut board = Board::approved(json!([task("A", &[])]));
    let ada = board.agent("ada");
    board.claim(&ada, T1).unwrap();
    assert_eq!(board.claim(&ada, T1), Err(NotClaimed::Held));
}

#[test]
fn a_late_completion_is_refused_and_kept_as_a_note() {
    let mut board = Board::approved(json!([task("A", &[])]));
    let (ada, bo) = (board.agent("ada"), board.agent("bo"));
    let lease = board.claim(&ada, T1).unwrap();
    board.observe(Observation::Expired { lease });
    board.claim(&bo, T1).unwrap();
    let refusal = board.refused(&ada, json!({ "kind": "complete", "id": 1, "lease": lease, "result": "Late" }));
    assert_snapshot!(refusal, @"You do not hold TDM-1. bo holds it. Stop working on it, and call queue_next. Your result is kept as a note.");
    assert_eq!((board.state(T1), &*board.view(T1).notes[0].text), (StateName::Claimed, "Late"));
}

#[test]
fn after_a_second_claim_the_lease_must_be_named() {
    let mut board = Board::approved(json!([task("A", &[])]));
    let ada = board.agent("ada");
    let first = board.claim(&ada, T1).unwrap();
    board.observe(Observation::Expired { lease: first });
    let second = board.claim(&ada, T1).unwrap();
    assert_eq!(board.refused(&ada, json!({ "kind": "progress", "id": 1 })).error, Code::Invalid);
    assert_eq!(board.refused(&ada, json!({ "kind": "progress", "id": 1, "lease": first })).error, Code::LeaseLost);
    board.ok(&ada, json!({ "kind": "progress", "id": 1, "lease": second }));
}

#[test]
fn a_lease_or_a_handle_is_no_use_to_another_credential() {
    let mut board = Board::approved(json!([task("A", &[])]));
    let ada = board.agent("ada");
    let lease = board.claim(&ada, T1).unwrap();
    let stranger = Actor::new(Rights::Agent, "other", "other");
    let progress = json!({ "kind": "progress", "id": 1, "lease": lease });
    assert_eq!(board.refused(&stranger, progress.clone()).error, Code::LeaseLost);
    assert_eq!(board.refused(&Actor { agent: ada.agent, ..stranger }, progress).error, Code::Forbidden);
}

#[test]
fn two_failures_three_expiries_or_a_question_need_a_person() {
    let mut board = Board::approved(json!([task("A", &[])]));
    let ada = board.agent("ada");
    for (how, times, cause) in
        [("failed", 2, Cause::Failures), ("expired", 3, Cause::Expiries), ("question", 1, Cause::Question)]
    {
        for _ in 0..times {
            let lease = board.claim(&ada, T1).unwrap();
            match how {
                "expired" => board.observe(Observation::Expired { lease }),
                _ => drop(
                    board.ok(&ada, json!({ "kind": "release", "id": 1, "lease": lease, "how": how, "reason": "Why" })),
                ),
            }
        }
        assert_eq!((board.cause(T1), board.inbox(&[])), (Some(cause), vec!["need".to_owned()]));
        board.person(json!({ "kind": "retry", "id": 1, "reason": "Use SQLite" }));
    }
    assert_eq!((board.state(T1), &*board.view(T1).answers[0].reason), (StateName::Approved, "Use SQLite"));
}

#[test]
fn a_restore_ends_every_lease_and_no_old_number_matches_again() {
    let mut board = Board::approved(json!([task("A", &[])]));
    let (ada, backup) = (board.agent("ada"), board.canvas.clone());
    let lost = board.claim(&ada, T1).unwrap();
    board.canvas = backup;
    board.observe(Observation::Restored { epoch: 7 });
    assert_eq!(board.claim(&ada, T1).unwrap().number, lost.number);
    assert_eq!(board.refused(&ada, json!({ "kind": "progress", "id": 1, "lease": lost })).error, Code::LeaseLost);
    board.observe(Observation::Restored { epoch: 8 });
    assert_eq!(board.state(T1), StateName::Approved);
}

#[test]
fn pausing_stops_new_claims_only() {
    let mut board = Board::approved(json!([task("A", &[]), task("B", &[])]));
    let ada = board.agent("ada");
    board.claim(&ada, T1).unwrap();
    board.person(json!({ "kind": "pause", "id": "G-1" }));
    assert_eq!(board.claim(&ada, T2), Err(NotClaimed::Paused));
    assert_eq!(board.ok(&ada, json!({ "kind": "complete", "id": 1, "result": "Done" }))["state"], "done");
}

#[test]
fn a_commit_that_misses_is_a_warning_and_a_receipt() {
    let mut board = Board::approved(json!([task("A", &["src"])]));
    let ada = board.agent("ada");
    board.claim(&ada, T1).unwrap();
    let files = ["src/a.rs", "Cargo.lock", "b.rs"].map(String::from).into();
    let observed = Some(CommitFacts { commit: commit(1), exists: true, files, ..CommitFacts::default() });
    let completion = Completion { result: "Done".into(), commit: Some("0000".into()), ..Completion::default() };
    let Ok(Reply::Moved { state, warnings }) =
        board.send(&ada, Command::Complete { id: T1, lease: None, completion, observed })
    else {
        panic!()
    };
    assert_eq!((state, warnings.len(), board.view(T1).commit), (StateName::Done, 2, Some(commit(1))));
    assert_snapshot!(board.view(T1).receipts[0], @"RCP-1: commit 00000000 exists, does not name the task and also changes b.rs");
}
