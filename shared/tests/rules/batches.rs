//! The train: batches, their halving, and races for shared files.

use serde_json::{Value, json};
use tandem_shared::*;

use crate::board::*;

const CHECK: &str = "make test";
const T3: TaskId = TaskId(3);

/// A goal of `count` tasks, each with its producer.
fn producing(count: u32, policy: Value) -> (Board, Vec<Lease>) {
    let tasks: Vec<Value> = (1..=count).map(|n| task(&format!("Part {n}"), &[&format!("{n}.rs")])).collect();
    let mut board = Board::running(json!(tasks), policy);
    board.check_with(CHECK);
    let leases = (0..count).map(|_| board.start(Step::Produce)).collect();
    (board, leases)
}

fn hand_in(board: &mut Board, lease: &Lease, files: &[&str]) {
    let mut work = board.work(files);
    work["base"] = head(board).into();
    board.end(lease, json!({ "kind": "finished", "work": work }));
}

/// The same, with all of them waiting to merge these files.
fn merging(count: u32, files: &[&str]) -> Board {
    let (mut board, leases) = producing(count, json!({ "review": false }));
    leases.iter().for_each(|lease| hand_in(&mut board, lease, files));
    board
}

fn head(board: &Board) -> String {
    board.canvas.goals[&G1].branch.clone().unwrap().head
}

fn numbers(lease: &Lease) -> Vec<u32> {
    let Subject::Task(first) = lease.grant.subject else { panic!("no task") };
    [first].iter().chain(&lease.grant.riders).map(|id| id.0).collect()
}

fn chain(board: &Board, tasks: &[u32]) -> Vec<TaskMerge> {
    let mut tip = head(board);
    let merge = |&n: &u32| {
        let to = commit(board.canvas.seq * 1_000 + u64::from(n));
        TaskMerge { task: TaskId(n), from: std::mem::replace(&mut tip, to.clone()), to }
    };
    tasks.iter().map(merge).collect()
}

/// Takes the train's next mission, with one run of the check. Gives its tasks.
fn ride(board: &mut Board, fails: impl FnOnce(&[u32]) -> bool) -> Vec<u32> {
    let lease = board.start(Step::Integrate);
    let tasks = numbers(&lease);
    let (merges, fails) = (chain(board, &tasks), fails(&tasks));
    let last = merges.last().unwrap();
    let receipt = board.run(&lease, "check", CHECK, &last.to, fails.into());
    let outcome = match (fails, tasks.len()) {
        (false, 1) => json!({ "kind": "merged", "from": last.from, "to": last.to }),
        (false, _) => json!({ "kind": "batch_merged", "merges": merges }),
        (true, 1) => json!({ "kind": "red", "receipt": receipt }),
        (true, _) => json!({ "kind": "batch_red", "tasks": lease.grant.batch(), "receipt": receipt }),
    };
    board.end(&lease, outcome);
    tasks
}

fn conflict(board: &mut Board) -> u32 {
    let lease = board.start(Step::Integrate);
    board.end(&lease, json!({ "kind": "conflict", "files": ["Cargo.lock"] }));
    numbers(&lease)[0]
}

fn last_note(board: &Board, id: TaskId) -> String {
    board.view(id).notes.last().unwrap().text.to_string()
}

#[test]
fn a_batch_is_checked_once_and_each_task_keeps_its_commit_receipt_and_revert() {
    let mut board = merging(3, &[]);
    let (before, lease) = (board.canvas.clone(), board.start(Step::Integrate));
    assert_eq!(board.view(T3).hold.unwrap().batch, [T1, T2, T3]);
    assert!(board.canvas.changed_since(&before).tasks.contains(&T3));
    let merges = chain(&board, &[1, 2, 3]);
    board.run(&lease, "check", CHECK, &merges[2].to, 0);
    board.end(&lease, json!({ "kind": "batch_merged", "merges": merges }));
    assert_eq!(head(&board), merges[2].to);
    assert_eq!([T1, T2, T3].map(|id| board.view(id).standing), [Some(view::Standing::Checked); 3]);

    board.person(json!({ "kind": "revert", "id": 2 }));
    let revert = board.start(Step::Revert);
    let undone = board.canvas.mission_view(&revert).unwrap().merges;
    assert_eq!((undone.len(), &undone[0].from, &undone[0].to), (1, &merges[1].from, &merges[1].to));
}

#[test]
fn a_batch_lands_only_whole_in_order_and_checked_at_its_end() {
    let mut board = merging(3, &[]);
    let lease = board.start(Step::Integrate);
    for tasks in [&[2, 3][..], &[1, 3, 2], &[1, 2, 2], &[1, 9], &[1]] {
        let outcome = json!({ "kind": "batch_merged", "merges": chain(&board, tasks) });
        let finish = json!({ "kind": "finish_mission", "lease": lease.grant.id, "outcome": outcome });
        assert_eq!(board.refused(&worker(), finish).error, Code::Invalid, "{tasks:?}");
    }
    let merges = chain(&board, &[1, 3]);
    board.run(&lease, "check", CHECK, &merges[0].to, 0);
    board.end(&lease, json!({ "kind": "batch_merged", "merges": merges }));
    assert_eq!((head(&board), board.canvas.counts().merging), (commit(0), 3));
}

#[test]
fn a_red_batch_is_halved_until_one_task_is_left_and_the_others_land() {
    let mut board = merging(8, &[]);
    let rides: Vec<Vec<u32>> = (0..6).map(|_| ride(&mut board, |tasks| tasks.contains(&6))).collect();
    assert_eq!(rides, [&[1, 2, 3, 4, 5, 6, 7, 8][..], &[1, 2, 3, 4], &[5, 6], &[5], &[6], &[7, 8]]);
    let fixes: Vec<u8> = (1..=8).map(|n| board.view(TaskId(n)).fixes).collect();
    assert_eq!((fixes, board.canvas.counts().done), (vec![0, 0, 0, 0, 0, 1, 0, 0], 7));
}

#[test]
fn a_batch_that_was_red_by_chance_costs_no_round_and_the_check_is_called_flaky() {
    let mut board = merging(4, &[]);
    ride(&mut board, |_| true);
    assert_eq!([(); 3].map(|()| ride(&mut board, |_| false)), [&[1, 2][..], &[3], &[4]]);
    assert!(!board.record.iter().any(|entry| matches!(entry.event, Event::FixWanted { .. })));
    assert!(last_note(&board, TaskId(4)).contains("\"make test\" is flaky"));
}

#[test]
fn a_lost_worker_loses_neither_the_batch_nor_the_search() {
    let mut board = merging(4, &[]);
    ride(&mut board, |_| true);
    let lost = board.start(Step::Integrate);
    let merges = chain(&board, &numbers(&lost));
    board.observe(Observation::Expired { lease: lost.grant.id });
    assert_eq!(ride(&mut board, |_| false), [1, 2]);
    let outcome = json!({ "kind": "batch_merged", "merges": merges });
    let late = json!({ "kind": "finish_mission", "lease": lost.grant.id, "outcome": outcome });
    assert_eq!((board.refused(&worker(), late).error, board.canvas.tasks[&T2].merges.len()), (Code::LeaseLost, 1));
}

#[test]
fn whatever_a_person_does_to_a_rider_stops_its_batch() {
    let ruling = |kind| json!({ "kind": kind, "id": 2, "reason": "No" });
    let rulings = ["cancel", "send_back", "take_over", "unlock"].map(|kind| (ruling(kind), vec![1, 3]));
    let words = [
        (json!({ "kind": "tell", "id": 2, "text": "Mind the cache" }), vec![1, 3]),
        (json!({ "kind": "amend", "id": 2, "body": "More" }), vec![1, 2, 3]),
    ];
    for (command, next) in rulings.into_iter().chain(words) {
        let mut board = merging(3, &[]);
        board.start(Step::Integrate);
        board.person(command.clone());
        assert_eq!(ride(&mut board, |_| false), next, "{command}");
    }
}

#[test]
fn the_batch_size_is_a_setting_and_the_fix_of_a_failed_check_goes_alone() {
    let mut board = merging(5, &[]);
    let none = json!({ "kind": "configure", "key": "batch_size", "value": 0 });
    assert!(board.refused(&owner(), none).message.contains("from 1 to 200"));
    board.set("batch_size", json!(1));
    assert_eq!(ride(&mut board, |_| true), [1]);
    board.set("batch_size", json!(3));
    let (second, fix) = (board.start(Step::Integrate), board.start(Step::Produce));
    assert_eq!(numbers(&second), [2, 3, 4]);
    hand_in(&mut board, &fix, &[]);
    board.set("batch_size", json!(50));
    board.end(&second, json!({ "kind": "handed_back", "reason": "Stopped" }));
    assert_eq!([(); 2].map(|()| ride(&mut board, |_| false)), [&[2, 3, 4, 5][..], &[1]]);
}

#[test]
fn two_tasks_that_fail_together_are_both_told_and_neither_loses_a_round() {
    let mut board = merging(2, &[]);
    ride(&mut board, |_| true);
    ride(&mut board, |_| false);
    let lease = board.start(Step::Integrate);
    assert_eq!(board.canvas.mission_view(&lease).unwrap().rivals[0].task, T1);
    let receipt = board.run(&lease, "check", CHECK, &commit(900), 1);
    let clash = json!({ "kind": "clash", "receipt": receipt, "rival": 1 });
    board.refused(&worker(), json!({ "kind": "finish_mission", "lease": lease.grant.id, "outcome": clash }));
    board.run(&lease, "check", CHECK, lease.commit.as_ref().unwrap(), 0);
    board.end(&lease, clash);
    for id in [T1, T2] {
        assert!(last_note(&board, id).starts_with("TDM-2 and TDM-1 fail the check \"make test\" together"));
    }
    assert_eq!((board.state(T2), board.view(T2).fixes), (StateName::Approved, 0));
}

#[test]
fn fixes_for_a_shared_file_take_turns_and_other_work_on_it_waits() {
    let (mut board, leases) = producing(5, json!({ "review": false }));
    leases[..3].iter().for_each(|lease| hand_in(&mut board, lease, &["Cargo.lock"]));
    board.merge(Step::Integrate);
    let second = board.start(Step::Integrate);
    board.end(&second, json!({ "kind": "conflict", "files": ["Cargo.lock"] }));
    let (third, turn) = (board.start(Step::Integrate), |task| Waiting::Turn { task, file: "Cargo.lock".into() });
    assert_eq!(board.view(T2).waiting_on, [turn(T3)], "that merge may yet change the file");
    board.end(&third, json!({ "kind": "conflict", "files": ["Cargo.lock"] }));

    let fix = board.start(Step::Produce);
    hand_in(&mut board, &leases[3], &["Cargo.lock"]);
    hand_in(&mut board, &leases[4], &["5.rs"]);
    assert_eq!([T3, TaskId(4)].map(|id| board.view(id).waiting_on), [[turn(T2)], [turn(T2)]]);
    assert_eq!((ride(&mut board, |_| false), board.offer(&capacity("one", &["alpha"]))), (vec![5], None));
    hand_in(&mut board, &fix, &["Cargo.lock"]);
    assert_eq!((ride(&mut board, |_| false), conflict(&mut board)), (vec![2], 4));
    for task in [3, 4] {
        board.produce(&["Cargo.lock"]);
        assert_eq!((ride(&mut board, |_| false), board.view(TaskId(task)).fixes), (vec![task], 0));
    }
}

#[test]
fn a_conflict_with_a_head_that_the_fix_was_given_is_a_round() {
    let mut board = merging(1, &["Cargo.lock"]);
    for _ in 0..=limits::ROUNDS {
        conflict(&mut board);
        board.produce(&["Cargo.lock"]);
    }
    conflict(&mut board);
    assert_eq!(board.cause(T1), Some(Cause::Rounds));
}

#[test]
fn among_many_tasks_the_canvas_check_waits_for_the_batch_until_one_has_failed_it() {
    let (mut board, leases) = producing(4, json!({}));
    hand_in(&mut board, &leases[0], &["1.rs"]);
    board.judge(Step::Review, passing());
    ride(&mut board, |_| true);
    board.produce(&["1.rs"]);
    let check = board.start(Step::Check);
    assert_eq!(board.canvas.mission_view(&check).unwrap().checks, [Text::from(CHECK)]);

    for (count, policy) in [(3, json!({})), (4, json!({ "accept": true }))] {
        let (mut board, leases) = producing(count, policy);
        hand_in(&mut board, &leases[0], &["1.rs"]);
        board.start(Step::Check);
    }
}
