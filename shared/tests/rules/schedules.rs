//! Goals that recur. When they are due is the server's to say.

use serde_json::{Value, json};
use tandem_shared::*;

use crate::board::*;

const S1: ScheduleId = ScheduleId(1);

fn weekly(policy: Value) -> Value {
    let brief = json!({ "intent": "Update the dependencies" });
    json!({ "kind": "add_schedule", "cron": "0 6 * * 1", "zone": "UTC", "brief": brief, "policy": policy })
}

fn steer(action: &str) -> Value {
    json!({ "kind": "steer_schedule", "id": "S-1", "action": action })
}

fn scheduled(policy: Value) -> Board {
    let mut board = Board::new();
    assert_eq!(board.person(weekly(policy))["schedule"], "S-1");
    board
}

/// The goal that starts, if one does.
fn due(board: &mut Board) -> Option<GoalId> {
    let (since, goals) = (board.canvas.schedules[&S1].since, board.canvas.goals.len());
    board.now = board.now.plus_seconds(7 * 86_400);
    board.observe(Observation::ScheduleDue { schedule: S1, since });
    let new = (board.canvas.goals.len() > goals).then_some(GoalId(goals as u32 + 1))?;
    board.start_branch(new);
    Some(new)
}

fn plan(board: &mut Board, proposal: Value) {
    let lease = board.start(Step::Plan);
    board.ok(&lease.mission_actor(), proposal);
    board.end(&lease, json!({ "kind": "finished" }));
}

fn one_task() -> Value {
    json!({ "kind": "propose", "tasks": [task("Bump", &[])] })
}

fn nothing() -> Value {
    json!({ "kind": "propose", "note": "All is current." })
}

fn fail(board: &mut Board, step: Step) {
    for _ in 0..limits::FAILURES {
        board.now = board.now.plus_seconds(600);
        let lease = board.start(step);
        board.end(&lease, json!({ "kind": "failed", "reason": "It crashed." }));
    }
}

#[test]
fn a_run_has_the_schedules_policy_waits_at_the_gate_and_keeps_the_next_from_starting() {
    let mut board = scheduled(json!({ "review": false, "budget_cents": 500 }));
    let since = board.canvas.schedules[&S1].since;
    assert_eq!(due(&mut board), Some(G1));
    plan(&mut board, one_task());
    assert_eq!((board.state(T1), board.canvas.goals[&G1].policy.budget_cents), (StateName::Proposed, Some(500)));
    assert_eq!(due(&mut board), None);
    assert!(board.refused(&owner(), steer("run")).message.starts_with("G-1, the last run of S-1, is still open."));

    board.person(json!({ "kind": "close", "id": "G-1", "reason": "Not this week." }));
    board.observe(Observation::ScheduleDue { schedule: S1, since });
    assert_eq!(board.canvas.goals.len(), 1, "what fell due while it was open is not made up for");
    assert_eq!(due(&mut board), Some(GoalId(2)));
}

#[test]
fn a_run_with_nothing_to_do_ends_quietly_unless_a_person_has_spoken() {
    let mut board = scheduled(json!({ "review": false }));
    due(&mut board);
    plan(&mut board, nothing());
    let digest = board.canvas.digest(Timestamp(0), &[]);
    assert_eq!(
        (board.canvas.goals[&G1].state, digest.stuck, digest.dropped_goals),
        (GoalState::Closed, vec![], vec![])
    );
    assert_eq!(board.record.last().unwrap().actor.rights, Rights::Server);

    due(&mut board);
    plan(&mut board, one_task());
    board.person(json!({ "kind": "approve", "tasks": [{ "id": "G-2" }] }));
    let lease = board.start(Step::Produce);
    board.ok(&lease.mission_actor(), json!({ "kind": "complete", "id": 1, "result": "It is current." }));
    board.end(&lease, json!({ "kind": "finished" }));
    assert_eq!((board.canvas.goals[&GoalId(2)].state, board.inbox(&[])), (GoalState::Closed, vec![]));

    due(&mut board);
    board.person(json!({ "kind": "tell", "id": "G-3", "text": "Mind the parser." }));
    let lease = board.start(Step::Plan);
    board.ok(&worker(), json!({ "kind": "confirm_messages", "lease": lease.grant.id, "messages": ["M-1"] }));
    board.ok(&lease.mission_actor(), nothing());
    board.end(&lease, json!({ "kind": "finished" }));
    assert_eq!(board.inbox(&[]), ["nothing_to_do"]);
}

#[test]
fn a_failed_run_gives_way_to_the_next_and_the_third_in_a_row_pauses_and_asks() {
    let mut board = scheduled(json!({}));
    for fails in [true, true, false, true, true, true] {
        assert!(due(&mut board).is_some());
        if fails {
            fail(&mut board, Step::Plan)
        } else {
            plan(&mut board, nothing())
        }
        assert_eq!(board.canvas.open_goals().count(), usize::from(fails));
    }
    assert_eq!(board.inbox(&[]), ["need", "schedule_paused"]);
    assert_eq!(due(&mut board), None);

    board.person(steer("resume"));
    assert_eq!((board.inbox(&[]), board.canvas.schedules[&S1].failures), (vec!["need".to_owned()], 0));
    assert_eq!(due(&mut board), Some(GoalId(7)));

    let mut replayed = Canvas::default();
    board.record.iter().for_each(|entry| apply(&mut replayed, entry));
    assert!(replayed == board.canvas);
}

#[test]
fn a_plan_that_a_person_turns_down_ends_a_row_of_failures() {
    let mut board = scheduled(json!({ "review": false }));
    for fails in [true, true, false, true] {
        let goal = due(&mut board).unwrap();
        if fails {
            fail(&mut board, Step::Plan);
        } else {
            plan(&mut board, one_task());
            board.person(json!({ "kind": "close", "id": goal, "reason": "Not this week." }));
        }
    }
    let schedule = &board.canvas.schedules[&S1];
    assert_eq!((schedule.failures, schedule.paused), (1, None));
}

#[test]
fn a_failed_run_that_a_person_approved_is_theirs_to_end() {
    let mut board = scheduled(json!({ "review": false }));
    due(&mut board);
    plan(&mut board, one_task());
    board.person(json!({ "kind": "approve", "tasks": [{ "id": "G-1" }] }));
    fail(&mut board, Step::Produce);
    assert_eq!((due(&mut board), board.canvas.schedules[&S1].failures), (None, 1));
}

#[test]
fn a_schedule_is_added_once_paused_run_by_hand_and_removed() {
    let mut board = scheduled(json!({}));
    assert_eq!(board.refused(&owner(), weekly(json!({}))).error, Code::Conflict);
    board.person(steer("pause"));
    assert_eq!(due(&mut board), None);
    assert_eq!(board.person(steer("run"))["goal"], "G-1");
    board.person(steer("remove"));
    assert!(board.canvas.goals[&G1].is_open());
    assert_eq!(board.refused(&owner(), steer("resume")).error, Code::NotFound);
    assert!(board.refused(&owner(), weekly(json!({ "after": "G-1" }))).message.contains("outlives G-1"));
    assert_eq!(board.person(weekly(json!({})))["schedule"], "S-2");
}
