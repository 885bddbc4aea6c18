//! Jobs, and reviews where there is only one model.

use serde_json::json;
use tandem_shared::api::fleet::{AccountState, AccountStatus, WorkerStatus};
use tandem_shared::view::Standing;
use tandem_shared::*;

use crate::board::*;

fn start_job(board: &mut Board, text: &str) {
    let goal = board.person(json!({ "kind": "new_job", "text": text }))["goal"].clone();
    board.start_branch(serde_json::from_value(goal).unwrap());
}

#[test]
fn jobs_start_at_once_and_no_lock_holds_them_up() {
    let mut board = Board::approved(json!([task("Held", &["a.rs"])]));
    let agent = board.agent("ada");
    board.claim(&agent, T1).unwrap();
    board.set("check", json!("make test"));
    assert_eq!(board.refused(&agent, json!({ "kind": "new_job", "text": "Mine" })).error, Code::Forbidden);
    assert!(board.refused(&owner(), json!({ "kind": "new_job", "text": " " })).message.contains("blank"));

    start_job(&mut board, "Fix the date\n\nIt is a day off.");
    start_job(&mut board, "Fix the time");
    assert_eq!(&*board.view(T2).spec.title, "Fix the date");
    let missions = [board.start(Step::Produce), board.start(Step::Produce)];
    assert_eq!(board.offer(&capacity("one", &["alpha"])), None, "a job's base gets no trial, and it has no planner");
    for mission in missions {
        let lock = json!({ "kind": "progress", "id": mission.grant.subject, "files": ["a.rs"] });
        board.ok(&mission.mission_actor(), lock);
        board.end(&mission, json!({ "kind": "finished", "summary": "Done", "work": board.work(&["a.rs"]) }));
    }
    assert_eq!([T2, TaskId(3)].map(|id| board.state(id)), [StateName::InReview; 2]);
    assert!(board.view(T2).extra_files.is_empty());
}

#[test]
fn a_review_by_the_same_model_is_labelled_and_never_counts_as_reviewed() {
    for (models, standing) in [(&["alpha"][..], Standing::Claimed), (&["alpha", "beta"], Standing::Reviewed)] {
        let mut board = Board::new();
        board.set("review", json!("same-model"));
        start_job(&mut board, "Fix the date");
        board.produce(&["a.rs"]);
        let start = Command::StartMission { capacity: capacity("one", models), ttl_seconds: None };
        let Ok(Reply::Started { lease }) = board.send(&worker(), start) else { panic!("no review is on offer") };
        let lease = (*board.canvas.leases[&lease]).clone();
        board.ok(&lease.mission_actor(), json!({ "kind": "submit_review", "review": passing() }));
        board.end(&lease, json!({ "kind": "finished" }));
        board.merge(Step::Integrate);

        let (view, is_same) = (board.view(T1), models.len() == 1);
        assert_eq!((view.standing, view.reviewed, view.same_model_pass), (Some(standing), !is_same, is_same));
        assert_eq!(board.closeout().markdown().contains("alpha (same model, fresh context)"), is_same);
    }
}

#[test]
fn the_review_setting_applies_when_a_goal_first_goes_to_the_workers() {
    let mut board = Board::approved(json!([task("Part", &["a.rs"])]));
    board.set("review", json!("none"));
    board.person(json!({ "kind": "run", "id": "G-1" }));
    board.person(json!({ "kind": "new_goal", "brief": { "intent": "Planned" }, "plan": true }));
    board.person(json!({ "kind": "new_goal", "brief": { "intent": "Chosen" }, "plan": true, "policy": {} }));
    board.person(json!({ "kind": "run", "id": "G-3" }));
    assert_eq!(board.canvas.goals.values().map(|goal| goal.policy.review).collect::<Vec<_>>(), [false, false, true]);
}

#[test]
fn a_missing_reviewer_is_one_inbox_item_and_waiving_the_goal_covers_its_later_tasks() {
    let tasks = json!([task("A", &["a.rs"]), task("B", &["Cargo.toml"]), after("C", &["A"])]);
    let mut board = Board::running(tasks, json!({}));
    board.produce(&["a.rs"]);
    let start = Command::StartMission { capacity: capacity("one", &["alpha"]), ttl_seconds: None };
    let Ok(Reply::Started { lease }) = board.send(&worker(), start) else { panic!("B is not on offer") };
    let lease = (*board.canvas.leases[&lease]).clone();
    board.end(&lease, json!({ "kind": "finished", "summary": "Done", "work": board.work(&["Cargo.toml"]) }));
    let inbox = board.canvas.inbox(&[capacity("one", &["alpha"])]);
    assert_eq!(inbox.iter().map(|item| item.subject).collect::<Vec<_>>(), [Subject::from(G1)]);

    board.person(json!({ "kind": "waive", "id": "G-1", "reason": "One model" }));
    board.merge(Step::Integrate);
    board.merge(Step::Integrate);
    board.produce(&["c.rs"]);
    board.merge(Step::Integrate);
    let closeout = board.closeout();
    assert!(closeout.conditions.iter().all(|condition| condition.standing == Standing::Claimed));
    assert!(closeout.markdown().contains("The reviews of the later tasks of G-1 were waived. Reason: One model"));
}

#[test]
fn a_review_gap_is_known_before_any_work() {
    let gap = |level, roles: &[Role], models: &[&str]| {
        let names = models.iter().map(ToString::to_string).collect();
        let account = AccountStatus { name: "it".into(), models: names, state: AccountState::Ready, headroom: None };
        let capacity = Capacity { roles: roles.to_vec(), ..capacity("one", models) };
        let worker = WorkerStatus { capacity, accounts: vec![account], ..WorkerStatus::default() };
        ReviewGap::of(&Policy::default().reviewed_at(level), &[&worker])
    };
    let aliases = ["sonnet", "claude-sonnet-5-6"];
    assert_eq!(gap(ReviewLevel::One, &Role::ALL, &aliases), Some(ReviewGap::OneModel("sonnet".into())));
    assert_eq!(gap(ReviewLevel::One, &Role::ALL, &[]), Some(ReviewGap::UnknownModel));
    assert_eq!(gap(ReviewLevel::SameModel, &[Role::Producer], &aliases), Some(ReviewGap::NoRole));
    assert_eq!(gap(ReviewLevel::One, &Role::ALL, &["sonnet", "opus"]), None);
    assert_eq!(gap(ReviewLevel::SameModel, &Role::ALL, &aliases), None);
    assert_eq!(gap(ReviewLevel::None, &[Role::Producer], &[]), None);
}
