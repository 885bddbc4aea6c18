//! Where a goal's time went.

use serde_json::json;
use tandem_shared::view::Activity::{self, *};
use tandem_shared::view::{Stretch, Timeline, TimelineReplay};
use tandem_shared::{GoalId, Lease, Step, TaskId};

use crate::board::*;

/// As the server makes it. Every row of every timeline must add up.
fn timeline(board: &Board, goal: GoalId) -> Timeline {
    let mut replay = TimelineReplay::of(&board.canvas, &board.canvas.goals[&goal]);
    let subjects = replay.subjects().to_vec();
    let wanted = board.record.iter().filter(|entry| entry.event.subject().is_some_and(|it| subjects.contains(&it)));
    wanted.for_each(|entry| replay.take(entry));
    let timeline = replay.finish(Some(board.now));
    let sum = |parts: &[Stretch]| parts.iter().map(|it| it.ms as i64).sum::<i64>();
    for row in &timeline.rows {
        assert_eq!([sum(&row.totals), sum(&row.stretches)], [timeline.until.0 - timeline.since.0; 2], "{}", row.name);
    }
    timeline
}

fn seconds(parts: &[Stretch]) -> Vec<(Activity, u64)> {
    parts.iter().map(|it| (it.activity, it.ms / 1_000)).collect()
}

impl Board {
    fn wait(&mut self, seconds: i64) {
        self.now = self.now.plus_seconds(seconds);
    }

    fn start_at_once(&mut self, step: Step) -> Lease {
        self.wait(-60);
        self.start(step)
    }

    fn hand_in(&mut self, lease: &Lease, file: &str) {
        self.end(lease, json!({ "kind": "finished", "summary": "Done", "work": self.work(&[file]) }));
    }

    fn land(&mut self, lease: &Lease) {
        let from = self.canvas.goals[&G1].branch.clone().unwrap().head;
        self.end(lease, json!({ "kind": "merged", "from": from, "to": commit(self.canvas.seq) }));
    }
}

#[test]
fn each_slot_shows_its_missions_and_between_them_what_the_work_waited_for() {
    let mut board = Board::proposed(json!([task("A", &["a.rs"]), task("B", &["b.rs"]), task("C", &["b.rs"])]));
    board.wait(100);
    board.person(json!({ "kind": "approve", "tasks": [{ "id": "G-1" }] }));
    board.person(json!({ "kind": "run", "id": "G-1", "review": false }));
    board.start_branch(G1);
    board.wait(2);
    let (a, b) = (board.start_at_once(Step::Produce), board.start_at_once(Step::Produce));
    board.wait(10);
    board.hand_in(&b, "b.rs");
    let merging = board.start_at_once(Step::Integrate);
    board.wait(3);
    board.hand_in(&a, "a.rs");
    board.wait(4);
    board.person(json!({ "kind": "cancel", "id": 3 }));
    board.wait(5);
    board.land(&merging);
    let merging = board.start_at_once(Step::Integrate);
    board.wait(6);
    board.land(&merging);
    board.wait(70);
    assert_eq!(timeline(&board, G1).notes, ["3 min 20 s from its start to now."]);
    board.person(json!({ "kind": "close", "id": "G-1" }));
    board.wait(1_000);

    let Timeline { rows, notes, .. } = timeline(&board, G1);
    assert_eq!(notes, ["3 min 20 s from its start to its end."]);
    assert_eq!(rows.iter().map(|row| &row.name).collect::<Vec<_>>(), ["The goal", "laptop, slot 1", "laptop, slot 2"]);
    assert_eq!(seconds(&rows[0].totals), [(Model, 13), (Check, 15), (Untaken, 2), (Person, 170)]);
    assert_eq!(
        seconds(&rows[1].stretches),
        [(Person, 100), (Untaken, 2), (Model, 13), (Lock, 4), (Train, 5), (Check, 6), (Person, 70)]
    );
    assert_eq!(seconds(&rows[2].stretches)[2..5], [(Model, 10), (Check, 12), (Idle, 6)]);
    assert_eq!(rows[2].stretches[2].words, "Model (TDM-2 produce): 10.0 s");
}

#[test]
fn another_goals_lock_counts_and_neither_a_settled_goal_nor_a_clock_set_back_adds_time() {
    let mut board = Board::approved(json!([task("A", &["a.rs"])]));
    let ada = board.agent("ada");
    let lease = board.claim(&ada, T1).unwrap();
    board.ok(&ada, json!({ "kind": "propose", "goal": "Mail", "tasks": [task("B", &["a.rs"])] }));
    board.person(json!({ "kind": "approve", "tasks": [{ "id": "G-2" }] }));
    board.wait(30);
    board.ok(&ada, json!({ "kind": "complete", "id": 1, "lease": lease, "result": "Done" }));
    board.wait(-10);
    let lease = board.claim(&ada, T2).unwrap();
    board.wait(15);
    board.ok(&ada, json!({ "kind": "complete", "id": 2, "lease": lease, "result": "Done" }));
    board.wait(1_000);
    let rows = timeline(&board, GoalId(2)).rows;
    assert_eq!((rows[1].name.as_str(), seconds(&rows[1].stretches)), ("ada", vec![(Lock, 30), (Model, 5)]));
}

#[test]
fn a_long_goal_with_many_hands_is_drawn_within_bounds_and_summed_exactly() {
    let tasks: Vec<_> = (1..=120).map(|number| task(&format!("Part {number}"), &[])).collect();
    let mut board = Board::approved(json!(tasks));
    let agents: Vec<_> = (0..30).map(|number| board.agent(&format!("agent {number}"))).collect();
    for number in 1..=120 {
        let (agent, id) = (&agents[number as usize % 30], TaskId(number));
        board.wait(1);
        let lease = board.claim(agent, id).unwrap();
        board.wait(3);
        board.ok(agent, json!({ "kind": "complete", "id": id, "lease": lease, "result": "Done" }));
    }
    let Timeline { rows, notes, .. } = timeline(&board, G1);
    assert_eq!((rows.len(), seconds(&rows[0].totals)), (25, vec![(Model, 360), (Untaken, 120)]));
    assert!(rows.iter().all(|row| row.stretches.len() <= 200));
    assert!(notes[1].ends_with("Missions in the others: 24.") && notes[2].contains("totals are exact"), "{notes:?}");
}
