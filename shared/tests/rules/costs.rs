//! What is spent is kept as it is spent, and a budget holds.

use serde_json::{Value, json};
use tandem_shared::view::Ask;
use tandem_shared::*;

use crate::board::*;

fn two_tasks(policy: Value) -> Board {
    Board::running(json!([task("A", &["a.rs"]), task("B", &["b.rs"])]), policy)
}

fn cents(cents: u64) -> Cost {
    Cost { input_tokens: cents, ..Cost::of_cents(cents) }
}

fn at_least(amount: u64) -> Cost {
    Cost { unknown: true, ..cents(amount) }
}

impl Board {
    fn spend(&mut self, lease: &Lease, cost: Cost) -> Result<Reply, Code> {
        let command = Command::ReportCost { lease: lease.grant.id, cost, model: None };
        self.send(&worker(), command).map_err(|refusal| refusal.error)
    }

    fn hand_back(&mut self, lease: &Lease, cost: Cost) -> Result<(), Code> {
        let (outcome, trace) = (Outcome::HandedBack { reason: "Stopped".into() }, Trace { cost, ..Trace::default() });
        let command = Command::FinishMission { lease: lease.grant.id, outcome, trace };
        self.send(&worker(), command).map(drop).map_err(|refusal| refusal.error)
    }

    /// The one figure that every view gives.
    #[track_caller]
    fn bill(&self) -> Cost {
        let goal = self.canvas.goal_detail(&self.canvas.goals[&G1]);
        let others = [
            [T1, T2].into_iter().map(|id| self.view(id).cost).sum(),
            goal.cost_by_model.into_values().sum(),
            self.closeout().cost,
            self.canvas.digest(Timestamp(0), &[]).cost,
        ];
        assert_eq!(others, [goal.cost; 4]);
        let Spending { micros, input_tokens, unknown, .. } = self.canvas.spending_in_all();
        assert_eq!((micros, input_tokens, unknown > 0), (goal.cost.micros, goal.cost.input_tokens, goal.cost.unknown));
        goal.cost
    }
}

#[test]
fn a_running_mission_is_on_the_bill_once_however_its_reports_arrive() {
    let mut board = two_tasks(json!({}));
    let lease = board.start(Step::Produce);
    for amount in [10, 30, 30, 20] {
        assert_eq!(
            board.spend(&lease, Cost { estimated: true, ..cents(amount) }),
            Ok(Reply::Allowance { micros: None })
        );
    }
    assert_eq!(board.bill(), Cost { estimated: true, ..cents(30) });
    let observed = Cost { micros: 280_000, ..cents(30) };
    board.hand_back(&lease, observed).unwrap();
    assert_eq!(board.spend(&lease, cents(40)), Err(Code::LeaseLost));
    assert_eq!(board.bill(), observed, "the provider's own figure has the last word");
}

#[test]
fn a_mission_that_loses_its_lease_keeps_its_cost_and_may_complete_it() {
    let stops = [
        json!({ "kind": "cancel", "id": 1 }),
        json!({ "kind": "unlock", "id": 1 }),
        json!({ "kind": "cancel", "id": "G-1" }),
    ];
    for stop in stops.into_iter().map(Some).chain([None]) {
        let mut board = two_tasks(json!({}));
        let lease = board.start(Step::Produce);
        board.spend(&lease, cents(47)).unwrap();
        match stop {
            Some(stop) => drop(board.person(stop)),
            None => board.observe(Observation::Expired { lease: lease.grant.id }),
        }
        assert_eq!(board.bill(), at_least(47));

        let stranger = Actor::new(Rights::Worker, "other", "other");
        board.refused(&stranger, json!({ "kind": "report_cost", "lease": lease.grant.id, "cost": cents(900) }));
        assert_eq!((board.spend(&lease, cents(100)), board.bill()), (Err(Code::LeaseLost), at_least(100)));
        assert_eq!((board.hand_back(&lease, cents(164)), board.bill()), (Err(Code::LeaseLost), cents(164)));
        assert_eq!((board.hand_back(&lease, cents(999)), board.bill()), (Err(Code::LeaseLost), cents(164)));
    }
}

#[test]
fn an_end_that_names_no_cost_does_not_wipe_out_what_was_reported() {
    let mut board = two_tasks(json!({}));
    let lease = board.start(Step::Produce);
    board.spend(&lease, cents(47)).unwrap();
    board.hand_back(&lease, Cost::default()).unwrap();
    assert_eq!(board.bill(), at_least(47));
}

#[test]
fn a_price_per_mission_is_not_owed_for_an_agent_that_could_not_start() {
    let mut board = two_tasks(json!({ "budget_cents": 25 }));
    let lease = board.start(Step::Produce);
    board.spend(&lease, Cost::of_cents(25)).unwrap();
    board.hand_back(&lease, Cost::default()).unwrap();
    assert_eq!((board.bill(), board.canvas.goals[&G1].paused), (Cost::default(), None));
}

#[test]
fn missions_that_run_at_once_share_the_budget_which_pauses_the_goal_until_it_is_raised() {
    let mut board = two_tasks(json!({ "budget_cents": 100 }));
    let (one, two) = (board.start(Step::Produce), board.start(Step::Produce));
    let up_to = |cents: u64| Ok(Reply::Allowance { micros: Some(cents * 10_000) });
    assert_eq!(board.spend(&one, cents(30)), up_to(100));
    assert_eq!(board.spend(&two, cents(60)), up_to(70));
    assert_eq!(board.spend(&one, cents(45)), up_to(45));
    assert_eq!(board.inbox(&[]), ["budget"]);
    board.hand_back(&one, cents(45)).unwrap();
    assert_eq!(board.offer(&capacity("one", &[])), None);
    assert!(board.refused(&owner(), json!({ "kind": "resume", "id": "G-1" })).message.contains("$1.05"));
    let budget = |cents: u64| json!({ "kind": "amend_goal", "id": "G-1", "policy": { "budget_cents": cents } });
    for too_little in [50, 101, 105] {
        assert!(board.refused(&owner(), budget(too_little)).message.starts_with("G-1 has cost $1.05 already"));
    }
    // The budget that it has passed does not stand in the way of other changes.
    board.person(json!({ "kind": "amend_goal", "id": "G-1", "policy": { "budget_cents": 100, "audit": true } }));
    board.person(budget(500));
    board.start(Step::Produce);
}

#[test]
fn a_late_bill_counts_against_the_budget() {
    let mut board = two_tasks(json!({ "budget_cents": 100 }));
    let lease = board.start(Step::Produce);
    board.person(json!({ "kind": "cancel", "id": 1 }));
    board.hand_back(&lease, cents(120)).unwrap_err();
    assert_eq!(board.inbox(&[]), ["budget"]);
}

#[test]
fn a_budget_asks_for_a_price_and_launches_nothing_without_one() {
    let mut named = capacity("one", &["alpha", "beta"]);
    named.models[0].unpriced = true;
    let nameless = Capacity { unpriced: true, ..capacity("one", &[]) };
    for (blind, model) in [(named, Some("alpha".to_owned())), (nameless, None)] {
        let mut board = two_tasks(json!({ "budget_cents": 100 }));
        let outlook = board.canvas.outlook(&worker(), &blind, board.now);
        assert_eq!((outlook.offer, outlook.unpriced), (None, Some(G1)));
        let asks =
            |fleet: &[Capacity]| -> Vec<Ask> { board.canvas.inbox(fleet).into_iter().map(|item| item.ask).collect() };
        assert_eq!(asks(std::slice::from_ref(&blind)), [Ask::NoPrice { computer: "laptop".into(), model }]);
        assert_eq!(asks(&[blind.clone(), capacity("two", &["beta"])]), [], "another worker can do it");

        board.person(json!({ "kind": "amend_goal", "id": "G-1", "policy": {} }));
        assert_eq!(board.offer(&blind), Some(Step::Produce));
    }
}
