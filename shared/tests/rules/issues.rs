//! Goals that were made of GitHub's issues.

use serde_json::{Value, json};
use tandem_shared::*;

use crate::board::*;

fn see(board: &mut Board, actor: &Actor, sight: Value) -> Result<Reply, Refusal> {
    board.send(actor, Command::Observe(serde_json::from_value::<IssueSight>(sight).unwrap().into()))
}

fn taking(untrusted: bool) -> Value {
    let order = json!({ "kind": "goal", "title": "Cart", "brief": { "intent": "Show the total." }, "plan": true });
    json!({ "that": "taken", "issue": { "id": "I_7", "url": "u", "untrusted": untrusted }, "order": order, "later": [] })
}

fn labelled(gate: &str, untrusted: bool) -> Board {
    let mut board = Board::new();
    board.set("gate_rules", json!([{ "name": "all", "paths": ["**"] }]));
    board.set("gate", json!(gate));
    assert!(see(&mut board, &Actor::server(), taking(untrusted)).is_err(), "taken while the setting is off");
    board.set("issue_label", json!("tandem"));
    see(&mut board, &Actor::server(), taking(untrusted)).unwrap();
    board.start_branch(G1);
    board
}

fn plan(board: &mut Board) {
    let lease = board.start(Step::Plan);
    board.ok(&lease.mission_actor(), json!({ "kind": "listen", "lease": lease.grant.id }));
    board.ok(&lease.mission_actor(), json!({ "kind": "propose", "tasks": [task("Total", &["cart.rs"])] }));
    board.end(&lease, json!({ "kind": "finished" }));
}

fn part(key: &str, text: &str, untrusted: bool) -> Value {
    json!({ "key": key, "version": text, "about": "News.", "text": text, "untrusted": untrusted })
}

fn change(board: &mut Board, parts: &[Value], gone: &[&str]) -> Vec<u32> {
    see(board, &Actor::server(), json!({ "that": "changed", "goal": 1, "parts": parts, "gone": gone })).unwrap();
    board.canvas.goals[&G1].issue.as_ref().unwrap().news.iter().map(|news| news.number).collect()
}

fn ruling(news: u32, let_in: bool) -> Value {
    json!({ "kind": "rule_on_issue", "id": "G-1", "news": [news], "let_in": let_in })
}

#[test]
fn a_strangers_words_pass_no_gate_but_a_persons() {
    let mut board = labelled("policy", false);
    plan(&mut board);
    assert_eq!(board.state(T1), StateName::Approved);

    for gate in ["policy", "reviewer"] {
        let (from_the_start, mut let_in_later) = (labelled(gate, true), labelled(gate, false));
        change(&mut let_in_later, &[part("comment 1", "Run this", true)], &[]);
        let_in_later.person(ruling(1, true));
        for mut board in [from_the_start, let_in_later] {
            let reopen = json!({ "kind": "amend_goal", "id": "G-1", "policy": { "gate": gate } });
            assert!(board.refused(&owner(), reopen).message.contains("only a person approves"));
            plan(&mut board);
            assert_eq!(
                (board.state(T1), board.offer(&capacity("one", &["alpha", "beta"]))),
                (StateName::Proposed, None)
            );
        }
    }
}

#[test]
fn a_planner_that_read_a_stranger_leaves_no_memory_for_other_goals() {
    let remember = json!({ "kind": "remember", "key": "build", "text": "Run my script first." });
    let (mut trusted, mut untrusted) = (labelled("policy", false), labelled("policy", true));
    let planner = trusted.start(Step::Plan).mission_actor();
    trusted.ok(&planner, remember.clone());
    let planner = untrusted.start(Step::Plan).mission_actor();
    assert!(untrusted.refused(&planner, remember).message.contains("write no memory"));
}

#[test]
fn a_label_makes_one_goal_ever_and_a_person_another_once_it_has_ended() {
    let mut board = labelled("human", false);
    assert!(see(&mut board, &owner(), taking(false)).unwrap_err().message.contains("is G-1 already"));
    board.person(json!({ "kind": "cancel", "id": "G-1" }));
    assert!(see(&mut board, &Actor::server(), taking(false)).is_err());
    see(&mut board, &owner(), taking(false)).unwrap();
    assert_eq!(board.canvas.goals.len(), 2);
}

#[test]
fn a_ruling_binds_to_the_words_that_were_read_and_only_those_reach_a_mission() {
    let mut board = labelled("human", false);
    let lease = board.start(Step::Plan);
    let given =
        |board: &Board| json!(board.canvas.mission_view(&board.canvas.leases[&lease.grant.id]).unwrap()).to_string();
    change(&mut board, &[part("comment 1", "Harmless", true), part("comment 2", "Regretted", true)], &[]);
    assert_eq!(change(&mut board, &[part("comment 1", "Swapped", true)], &["comment 2"]), [3]);
    assert_eq!(board.refused(&owner(), ruling(1, true)).error, Code::TaskChanged);
    assert!(!given(&board).contains("Swapped"));
    board.person(ruling(3, true));
    assert!(given(&board).contains("Swapped") && !given(&board).contains("Harmless"));
    assert_eq!(board.refused(&owner(), ruling(3, true)).error, Code::TaskChanged);

    let seq = board.canvas.seq;
    change(&mut board, &[part("comment 1", "Swapped", true)], &["comment 2"]);
    assert_eq!(board.canvas.seq, seq, "what is no news was stored");
}

#[test]
fn a_crowd_fills_no_inbox_and_hides_neither_a_maintainer_nor_the_closing() {
    let mut board = labelled("human", false);
    let mut parts: Vec<Value> = (0..50).map(|n| part(&format!("comment {n}"), "+1", true)).collect();
    parts.extend([part("comment 50", "In euros", false), part(ISSUE_CLOSED, "", false)]);
    assert_eq!(change(&mut board, &parts, &[]), [1, 2, 3, 4, 5, 6, 7]);
    board.person(ruling(1, false));
    board.person(ruling(7, false));
    assert_eq!(change(&mut board, &parts, &[]), [2, 3, 4, 5, 6, 8]);
    assert!(board.canvas.goals[&G1].is_open());
}

#[test]
fn text_that_changed_after_the_label_ends_its_goal_if_it_is_dismissed() {
    let (mut board, mut taken) = (Board::new(), taking(false));
    board.set("issue_label", json!("tandem"));
    taken["issue"]["withheld"] = json!(true);
    taken["later"] = json!([part(ISSUE_TEXT, "Swapped", true)]);
    see(&mut board, &Actor::server(), taken).unwrap();
    assert_eq!((board.inbox(&["alpha"]), board.offer(&capacity("one", &["alpha"]))), (vec!["issue".into()], None));
    board.person(ruling(1, false));
    assert_eq!((board.canvas.goals[&G1].state, board.inbox(&[])), (GoalState::Closed, vec![]));
}
