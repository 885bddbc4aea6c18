//! Finished work leaves memory. The simulator shelves too, and holds that to the record.

use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tandem_shared::*;

use crate::board::*;

#[derive(Default)]
struct MemoryShelf {
    bytes: Mutex<Vec<u8>>,
    at_hand: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
    reads: AtomicUsize,
    losses: AtomicUsize,
}

impl Shelf for MemoryShelf {
    fn write(&self, page: &[u8]) -> io::Result<u64> {
        let mut bytes = self.bytes.lock().unwrap();
        bytes.extend(page);
        Ok((bytes.len() - page.len()) as u64)
    }

    fn read(&self, offset: u64, bytes: usize) -> io::Result<Vec<u8>> {
        self.reads.fetch_add(1, Ordering::Relaxed);
        Ok(self.bytes.lock().unwrap()[offset as usize..][..bytes].to_vec())
    }

    fn keep_at_hand(&self, page: Arc<dyn Any + Send + Sync>) {
        self.at_hand.lock().unwrap().push(page);
    }

    fn give_up(&self, _: &io::Error) {
        self.losses.fetch_add(1, Ordering::Relaxed);
    }

    fn page_bytes(&self) -> usize {
        100
    }
}

pub fn new_shelf() -> Arc<dyn Shelf> {
    Arc::new(MemoryShelf::default())
}

/// Every way of walking the tasks, and the views that sum them up.
pub fn answers_of(canvas: &Canvas) -> Value {
    let ids = |tasks: &mut dyn Iterator<Item = &Arc<Task>>| tasks.map(|task| task.id).collect::<Vec<_>>();
    let of_goal = |goal: &Arc<Goal>| {
        let done = ids(&mut canvas.tasks_of_in(goal.id, StateName::Done));
        json!([ids(&mut canvas.tasks_of(goal.id).rev()), done, canvas.goal_detail(goal), canvas.closeout(goal)])
    };
    let of_task = |task: Arc<Task>| {
        let ended = task.trail.missions.iter().map(|mission| canvas.past_mission(mission.lease).unwrap().0);
        json!([canvas.task_for_person(&task), ids(&mut canvas.dependents(task.id)), ended.collect::<Vec<_>>()])
    };
    json!([
        canvas.goals.values().map(of_goal).collect::<Vec<_>>(),
        canvas.tasks.scan().map(of_task).collect::<Vec<_>>(),
        StateName::ALL.map(|state| ids(&mut canvas.tasks_in(state))),
        [ids(&mut canvas.tasks.values().rev()), ids(&mut canvas.recently_finished())],
        canvas.digest(Timestamp(0), &[]),
    ])
}

/// Twelve goals of ten finished tasks, and one that is open and builds on the first of them.
fn with_history() -> (Board, Arc<MemoryShelf>) {
    let mut board = Board::new();
    let ada = board.agent("ada");
    for goal in 0..12 {
        let tasks: Vec<_> = (0..10).map(|number| task(&format!("Old {goal}.{number}"), &["src/a.rs"])).collect();
        board.person(json!({ "kind": "propose", "goal": format!("Goal {goal}"), "tasks": tasks }));
        (1..=10).for_each(|number| board.finish(&ada, TaskId(goal * 10 + number)));
    }
    board.person(json!({ "kind": "propose", "goal": "Now", "tasks": [after("New", &["TDM-1"]), task("Other", &[])] }));
    (board, Arc::default())
}

fn reopened(board: &Board, shelf: &Arc<MemoryShelf>) -> (Canvas, String) {
    let shelf: Arc<dyn Shelf> = shelf.clone();
    let snapshot = serde_json::to_string(&board.canvas.shelved(&shelf).unwrap()).unwrap();
    (serde_json::from_str::<ClosedCanvas>(&snapshot).unwrap().open(&shelf), snapshot)
}

#[test]
fn a_start_and_the_work_in_hand_read_no_finished_task() {
    let (mut board, shelf) = with_history();
    let (whole, (canvas, snapshot)) = (board.canvas.clone(), reopened(&board, &shelf));
    assert!(snapshot.contains("Old 0.0") && !snapshot.contains("Old 0.1") && !snapshot.contains("Goal 1"));
    assert_eq!(shelf.reads.load(Ordering::Relaxed), 0);

    board.canvas = canvas.clone();
    let bo = board.agent("bo");
    assert_eq!(board.canvas.next_for(&bo, None).unwrap().id, TaskId(121));
    board.finish(&bo, TaskId(121));
    assert!(board.inbox(&[]).is_empty() && board.offer(&capacity("one", &[])).is_none());
    assert_eq!((board.canvas.stalls(&[]).len(), board.canvas.open_totals().goals), (1, 1));
    let pages = shelf.at_hand.lock().unwrap().clone();
    assert!(!pages.iter().any(|page| page.is::<Vec<(TaskId, Arc<Task>)>>() || page.is::<Vec<(GoalId, Arc<Goal>)>>()));

    assert_eq!(canvas.changed_since(&whole), Changed::default());
    assert_eq!(board.canvas.changed_since(&whole).tasks, [TaskId(121)]);
    assert_eq!(answers_of(&canvas), answers_of(&whole));
}

#[test]
fn a_shelved_task_is_sent_back_and_its_goal_wakes() {
    let (mut board, shelf) = with_history();
    board.canvas = reopened(&board, &shelf).0;
    let active = |board: &Board| board.canvas.active_goals().map(|goal| goal.id.0).collect::<Vec<_>>();
    board.person(json!({ "kind": "send_back", "id": 45, "reason": "It fails at night" }));
    assert_eq!((board.state(TaskId(45)), active(&board)), (StateName::Approved, vec![5, 13]));
    board.canvas = reopened(&board, &shelf).0;
    board.person(json!({ "kind": "undo", "ids": [45] }));
    assert_eq!((board.state(TaskId(45)), active(&board)), (StateName::Done, vec![13]));

    let mut replayed = Canvas::default();
    board.record.iter().for_each(|entry| apply(&mut replayed, entry));
    assert!(replayed == reopened(&board, &shelf).0);
}

#[test]
fn an_altered_page_gives_no_answer() {
    let (board, shelf) = with_history();
    let canvas = reopened(&board, &shelf).0;
    let mut bytes = shelf.bytes.lock().unwrap();
    let at = bytes.windows(7).position(|window| window == b"Old 4.4").unwrap();
    bytes[at] = b'A';
    drop(bytes);
    let read = catch_unwind(AssertUnwindSafe(|| canvas.tasks.get(&TaskId(45)).is_some()));
    assert!(read.unwrap_err().is::<UnreadablePage>());
    assert_eq!((shelf.losses.load(Ordering::Relaxed), &*canvas.tasks[&TaskId(99)].spec.title), (1, "Old 9.8"));
}

/// Open tasks stay in memory, so a part that few of them have belongs in a `Box`.
#[test]
fn a_task_takes_under_a_kilobyte_beside_its_texts_and_lists() {
    assert!(size_of::<Task>() < 1_000, "{} bytes", size_of::<Task>());
}
