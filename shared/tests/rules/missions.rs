use serde_json::json;
use tandem_shared::*;

use crate::board::*;

fn one_task(policy: serde_json::Value) -> Board {
    Board::running(json!([task("A", &["a.rs"])]), policy)
}

#[test]
fn work_is_checked_reviewed_and_accepted_before_it_merges() {
    let mut board = one_task(json!({ "accept": true }));
    board.check_with("make test");
    board.produce(&["a.rs"]);
    let check = board.start(Step::Check);
    board.run(&check, "check", "make test", check.commit.as_ref().unwrap(), 0);
    board.end(&check, json!({ "kind": "finished" }));
    board.judge(Step::Review, passing());
    assert_eq!(board.inbox(&["alpha", "beta"]), ["accept"]);
    board.person(json!({ "kind": "accept", "id": 1 }));
    board.merge(Step::Integrate);
    assert_eq!(
        (board.closeout().conditions[0].standing, board.inbox(&[])),
        (view::Standing::Reviewed, vec!["merge".to_owned()])
    );
}

#[test]
fn the_branch_does_not_move_without_a_passing_receipt_for_that_commit() {
    let mut board = one_task(json!({ "review": false }));
    board.check_with("make test");
    board.produce(&["a.rs"]);
    let lease = board.start(Step::Integrate);
    board.run(&lease, "check", "make test", &commit(98), 0);
    board.end(&lease, json!({ "kind": "merged", "from": commit(0), "to": commit(99) }));
    assert_eq!(
        (board.state(T1), board.canvas.goals[&G1].branch.clone().unwrap().head),
        (StateName::Merging, commit(0))
    );
}

#[test]
fn a_conflict_comes_back_as_a_fix_while_the_train_goes_on() {
    let mut board = Board::running(json!([task("A", &["a.rs"]), task("B", &["b.rs"])]), json!({ "review": false }));
    let (first, second) = (board.start(Step::Produce), board.start(Step::Produce));
    board.end(&first, json!({ "kind": "finished", "work": board.work(&["a.rs"]) }));
    board.end(&second, json!({ "kind": "finished", "work": board.work(&["b.rs"]) }));
    let merging = board.start(Step::Integrate);
    assert_eq!(board.offer(&capacity("two", &[])), None, "one at a time");
    board.end(&merging, json!({ "kind": "conflict", "files": ["a.rs"] }));
    board.merge(Step::Integrate);
    assert_eq!((board.state(T1), board.state(T2)), (StateName::Approved, StateName::Done));
    assert_eq!(&*board.view(T1).notes[0].text, "Merging conflicts in a.rs.");
}

#[test]
fn a_check_that_fails_on_the_base_goes_to_a_person_whose_waiver_is_a_residual() {
    let mut board = one_task(json!({ "review": false }));
    board.check_with("make test");
    board.produce(&["a.rs"]);
    let lease = board.start(Step::Integrate);
    let receipt = board.run(&lease, "check", "make test", &commit(9), 1);
    board.end(&lease, json!({ "kind": "red", "receipt": receipt, "on_base": true }));
    assert_eq!(board.cause(T1), Some(Cause::RedBase));
    board.person(json!({ "kind": "waive", "id": 1, "reason": "Known" }));
    board.merge(Step::Integrate);
    let closeout = board.closeout();
    assert_eq!((closeout.conditions[0].standing, closeout.residuals.len()), (view::Standing::Claimed, 1));
}

#[test]
fn a_failure_goes_to_another_worker_first_and_a_hand_back_is_no_failure() {
    let mut board = one_task(json!({}));
    for _ in 0..5 {
        let lease = board.start(Step::Produce);
        board.end(&lease, json!({ "kind": "handed_back", "reason": "Usage limit" }));
    }
    let lease = board.start(Step::Produce);
    board.end(&lease, json!({ "kind": "finished", "summary": "All done, trust me" }));
    let own = board.canvas.outlook(&worker(), &capacity("one", &[]), board.now);
    assert_eq!((own.offer, own.due), (None, Some(board.now.plus_seconds(2))));
    assert_eq!(board.offer(&capacity("two", &[])), Some(Step::Produce));
}

#[test]
fn the_model_follows_difficulty_and_the_reviewer_is_another_one() {
    let mut board = Board::running(json!([{ "title": "A", "done_when": "x", "difficulty": "normal" }]), json!({}));
    let offer = |model: &str, difficulty| ModelOffer { difficulties: vec![difficulty], ..ModelOffer::new(model) };
    let models =
        vec![offer("haiku", Difficulty::Easy), offer("sonnet", Difficulty::Normal), offer("opus", Difficulty::Hard)];
    let claude = Capacity { models, ..capacity("one", &[]) };
    let lease = board.ok(&worker(), json!({ "kind": "start_mission", "capacity": claude }))["lease"].clone();
    assert_eq!(board.view(T1).hold.unwrap().model.unwrap(), "sonnet");
    let outcome = json!({ "kind": "finished", "work": board.work(&["a.rs"]) });
    board.ok(&worker(), json!({ "kind": "finish_mission", "lease": lease, "outcome": outcome, "trace": { "model": "claude-sonnet-4-5-20250929" } }));
    assert_eq!(board.canvas.outlook(&worker(), &claude, board.now).offer.unwrap().model.unwrap(), "opus");
}

#[test]
fn an_amendment_interrupts_a_mission_which_resumes_from_its_saved_work() {
    let mut board = one_task(json!({}));
    let lease = board.start(Step::Produce);
    board.person(json!({ "kind": "amend", "id": 1, "body": "Also docs" }));
    assert!(board.canvas.interruption(&lease).is_some());
    let work = board.work(&["a.rs"]);
    board.end(&lease, json!({ "kind": "finished", "work": work }));
    let next = board.start(Step::Produce);
    assert_eq!(board.canvas.mission_view(&next).unwrap().start_from.last().unwrap(), &work["commit"]);
}

#[test]
fn a_task_taken_over_goes_to_that_person_only() {
    let mut board = one_task(json!({}));
    let lease = board.start(Step::Produce);
    board.person(json!({ "kind": "take_over", "id": 1 }));
    board.end(&lease, json!({ "kind": "handed_back", "reason": "Interrupted" }));
    let (other, own) = (board.agent("other"), board.connect(owner(), "claude", "alpha"));
    assert_eq!((board.offer(&capacity("one", &[])), board.claim(&other, T1)), (None, Err(NotClaimed::Held)));
    board.claim(&own, T1).unwrap();
}

#[test]
fn a_dependency_on_another_goals_branch_waits_for_its_merge() {
    let mut board = one_task(json!({ "review": false }));
    board.produce(&["a.rs"]);
    board.merge(Step::Integrate);
    board.person(json!({ "kind": "propose", "goal": "Next", "tasks": [after("B", &["TDM-1"])] }));
    assert_eq!(board.view(T2).waiting_on, [Waiting::Unmerged { task: T1, goal: G1 }]);
    board.observe(Observation::Landed { goal: G1, commit: commit(77) });
    assert_eq!(
        (board.view(T2).waiting_on, board.canvas.start_from(&board.canvas.tasks[&T2])),
        (vec![], vec![commit(77)])
    );
}

#[test]
fn the_hundredth_mission_is_as_small_as_the_first() {
    let tasks: Vec<_> = (0..100).map(|n| task(&format!("Part {n}"), &[&format!("{n}.rs")])).collect();
    let mut board = Board::running(json!(tasks), json!({ "review": false }));
    let mut sizes = vec![];
    for n in 0..100 {
        let lease = board.start(Step::Produce);
        sizes.push(serde_json::to_string(&board.canvas.mission_view(&lease).unwrap()).unwrap().len());
        board.end(&lease, json!({ "kind": "finished", "work": board.work(&[&format!("{n}.rs")]) }));
        board.merge(Step::Integrate);
    }
    assert!(sizes[99] * 100 <= sizes[0] * 105, "{sizes:?}");
}

#[test]
fn a_task_goes_on_when_its_review_was_switched_off_and_its_reviewer_went_silent() {
    let mut board = Board::running(json!([task("A", &[])]), json!({}));
    board.produce(&["a.rs"]);
    let lease = board.start(Step::Review).grant.id;
    board.person(json!({ "kind": "run", "id": "G-1", "review": false }));
    board.observe(Observation::Expired { lease });
    assert_eq!(board.state(T1), StateName::Merging);
}
