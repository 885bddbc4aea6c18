//! Work that no worker will take says why, and what to run.

use serde_json::json;
use tandem_shared::api::fleet::{AccountState, AccountStatus, WorkerStatus, WorkerView};
use tandem_shared::*;

use crate::board::*;

/// A worker with one ready account that offers `alpha`, after `change`.
fn fleet(change: impl FnOnce(&mut WorkerStatus)) -> Vec<WorkerView> {
    let account = AccountStatus {
        name: "claude".into(),
        models: vec!["alpha".into()],
        state: AccountState::Ready,
        headroom: None,
    };
    let mut status =
        WorkerStatus { capacity: capacity("w", &["alpha"]), slots: 1, accounts: vec![account], ..Default::default() };
    change(&mut status);
    vec![WorkerView { state: status.state(false), status, person: Some("Robin".into()), missions: Vec::new() }]
}

fn unready(state: AccountState, daily_cap_cents: Option<u64>) -> Vec<WorkerView> {
    fleet(|status| {
        (status.capacity.roles, status.capacity.models) = Default::default();
        (status.accounts[0].state, status.daily_cap_cents) = (state, daily_cap_cents);
    })
}

fn said(board: &Board, fleet: &[WorkerView]) -> String {
    let stalls = board.canvas.stalls(fleet);
    stalls.iter().map(|stall| format!("{stall} {}", stall.fix)).collect::<Vec<_>>().join("\n")
}

#[test]
fn each_reason_for_which_no_worker_takes_a_task_is_named_with_its_fix() {
    let tasks = || json!([task("Page", &["page.txt"]), after("Link", &["TDM-1"])]);
    let running = |policy| {
        let mut board = Board::running(json!([task("Page", &["page.txt"])]), policy);
        board.person(json!({"kind": "propose", "goal": "G-1", "tasks": [tasks()[1]]}));
        board
    };
    let (plain, ready) = (running(json!({})), fleet(|_| ()));
    let mut paused = running(json!({}));
    paused.person(json!({"kind": "pause", "id": "G-1"}));
    let mut sample = running(json!({}));
    sample.canvas.sample = true;
    let trouble = Trouble { message: "No disk.".into(), since: plain.now, until: plain.now };
    let rest = AccountState::Resting { until: plain.now, message: "Usage limit.".into() };
    let cases = [
        (&Board::approved(json!([tasks()[0]])), ready.clone(), "left to your own agents", "tandem run G-1"),
        (&paused, ready.clone(), "is paused", "tandem resume G-1"),
        (&sample, vec![], "is a sample", "tandem demo --wait"),
        (&plain, vec![], "no worker is connected", "tandem start --workers 1"),
        (&plain, fleet(|it| it.capacity.only_deliver = Some(G1)), "no worker is connected", "--workers 1"),
        (
            &plain,
            fleet(|it| (it.accounts, it.capacity.roles) = Default::default()),
            "only check and merge",
            "--workers 1",
        ),
        (&plain, fleet(|it| it.capacity.roles = vec![Role::Reviewer]), "takes the producer role", "--roles producer"),
        (
            &running(json!({"models": {"producer": "beta"}})),
            ready.clone(),
            "beta, and the connected workers offer alpha",
            "--model producer=MODEL",
        ),
        (
            &running(json!({"budget_cents": 100})),
            fleet(|it| it.capacity.models[0].unpriced = true),
            "alpha has no price",
            "--budget 0",
        ),
        (&plain, unready(AccountState::Ready, Some(0)), "`daily_spend`", "tandem stop && tandem start --workers 1"),
        (&plain, unready(rest.clone(), None), "claude on laptop rests (Usage limit)", "--agent ANOTHER"),
        (
            &running(json!({"models": {"producer": "alpha"}})),
            unready(rest, None),
            "claude on laptop rests",
            "--agent ANOTHER",
        ),
        (
            &plain,
            unready(AccountState::Stopped { message: "Bad key".into() }, None),
            "is stopped (Bad key)",
            "--workers 1",
        ),
        (&plain, fleet(|it| it.capacity.trouble = Some(trouble)), "(No disk)", "tandem doctor"),
        (&plain, fleet(|it| it.waits_for_slot = true), "in line for a slot", "--slots 1"),
    ];
    for (board, fleet, why, fix) in cases {
        let said = said(board, &fleet);
        assert!(said.starts_with("G-1 waits: ") && said.contains(why) && said.ends_with(fix), "{why}: {said}");
        let [stall] = &board.canvas.stalls(&fleet)[..] else { panic!("{said}") };
        let held_up = board.canvas.tasks.keys().filter(|id| stall.holds_up(&board.view(**id)));
        assert_eq!(held_up.collect::<Vec<_>>(), [&T1], "{said}");
    }
    assert_eq!(said(&plain, &ready), "");
    assert_eq!(said(&plain, &[unready(AccountState::Ready, Some(0)), ready].concat()), "");
    assert_eq!(said(&Board::proposed(json!([tasks()[0]])), &[]), "");
}

#[test]
fn a_reason_of_one_task_is_said_of_that_task_alone() {
    let only_for = |name: &str| json!({"title": name, "done_when": "It works", "assignee": name});
    let tasks = json!([task("Page", &["page.txt"]), only_for("Bo"), only_for("robin"), only_for("alpha")]);
    let mut board = Board::running(tasks, json!({"review": true}));
    let assigned = "TDM-2 waits: it is only for Bo, which is no connected worker's owner, computer or model. \
        tandem amend TDM-2 --assignee ''";
    assert_eq!(said(&board, &fleet(|_| ())), assigned);

    board.produce(&["page.txt"]);
    let unreviewed = "TDM-1 waits: its reviewer must be a model that had no hand in it";
    assert!(said(&board, &fleet(|_| ())).contains(unreviewed));
    assert_eq!(said(&board, &fleet(|it| it.capacity.models.push(ModelOffer::new("beta")))), assigned);
}
