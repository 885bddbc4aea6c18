//! Waiting tasks are passed over in whole lines. That must never change an answer.

use std::cmp::Reverse;

use proptest::prelude::*;
use serde_json::json;
use tandem_shared::*;

use crate::board::*;

const PATH: &str = r"(a|ab|A|\*|\*\*|a\*)(/(a|b|\*\*|a\.rs|b\.rs|\*\.rs)){0,2}/?";

pub fn ready_one_by_one(canvas: &Canvas) -> Vec<TaskId> {
    let approved = canvas.tasks_in(StateName::Approved);
    let mut ready: Vec<_> = approved.filter(|task| canvas.waiting_on(task).next().is_none()).collect();
    ready.sort_by_key(|task| (task.routing.priority, Reverse(task.chain), task.id));
    ready.into_iter().map(|task| task.id).collect()
}

fn clash_one_by_one(canvas: &Canvas, task: &Task) -> Option<(TaskId, LockPath)> {
    let is_locked = |path: &&LockPath| !canvas.settings.is_shared(path);
    task.locks().filter(is_locked).find_map(|file| {
        let holds = |other: &Task| other.locks().filter(is_locked).any(|lock| lock.overlaps(file));
        Some((canvas.tasks_in(StateName::Claimed).find(|other| holds(other))?.id, file.clone()))
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(40))]

    #[test]
    fn whatever_is_held_the_queue_answers_as_a_look_at_each_task_would(
        drafts in prop::collection::vec((prop::collection::vec(PATH, 0..3), 0..3u8, any::<bool>()), 12),
        moves in prop::collection::vec((0..10u8, 1..=12u32), 40),
    ) {
        let mut board = Board::new();
        for (number, drafts) in drafts.chunks(4).enumerate() {
            let draft = |(files, priority, is_assigned): &(Vec<String>, u8, bool)| {
                let assignee = is_assigned.then_some("bo");
                json!({ "title": "A", "done_when": "x", "files": files, "priority": priority, "assignee": assignee })
            };
            let tasks: Vec<_> = drafts.iter().map(draft).collect();
            board.person(json!({ "kind": "propose", "goal": format!("Goal {number}"), "tasks": tasks }));
        }
        let ada = board.agent("ada");
        for (kind, id) in moves {
            let (before, goal) = (board.canvas.clone(), GoalId(id % 3 + 1));
            let holder = id.checked_rem(before.counts().claimed).unwrap_or(0) as usize;
let held = before.tasks_in(StateName::Claimed).nth(holder).map_or(T1, |task| task.id);
            let (actor, command) = match kind {
                0..4 => (&ada, json!({ "kind": "claim", "id": id })),
                4 | 5 => (&ada, json!({ "kind": "release", "id": held, "reason": "Later" })),
                6 => (&ada, json!({ "kind": "complete", "id": held, "result": "Done" })),
                7 => (&owner(), json!({ "kind": "pause", "id": goal })),
                8 => (&owner(), json!({ "kind": "resume", "id": goal })),
                _ => (&owner(), json!({ "kind": "configure", "key": "shared_paths", "value": [if id % 2 == 0 { "a/" } else { "z" }] })),
            };
            let _ = board.send(actor, serde_json::from_value(command).unwrap());

            let (canvas, changed) = (&board.canvas, board.canvas.changed_since(&before));
            for task in canvas.tasks_in(StateName::Approved) {
                prop_assert_eq!(canvas.clash(Some(task.id), task.locks()), clash_one_by_one(canvas, task));
                let is_same = canvas.waiting_on(task).eq(before.waiting_on(task));
                prop_assert!(is_same || changed.tasks.contains(&task.id), "the view of {} is not renewed", task.id);
            }
            let ready = ready_one_by_one(canvas);
            prop_assert_eq!(&canvas.ready().map(|task| task.id).collect::<Vec<_>>(), &ready);
            for goal in [None, Some(goal)] {
                let suits = |task: &Task| task.routing.assignee.is_none() && goal.is_none_or(|goal| goal == task.goal);
                let first = ready.iter().copied().find(|id| suits(&canvas.tasks[id]));
                prop_assert_eq!(canvas.next_for(&ada, goal).map(|task| task.id), first);
            }
        }
    }
}
