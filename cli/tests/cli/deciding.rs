//! A person's commands.

use std::io::{Read, Write};
use std::process::Stdio;

use serde_json::json;

use crate::site::{Site, task};

/// Runs a command at a terminal. Once it asks, `meanwhile` runs and `answer` is typed. Gives what the terminal showed.
pub fn at_terminal(site: &Site, args: &[&str], meanwhile: impl FnOnce(), answer: &str) -> (bool, String) {
    let terminal = nix::pty::openpty(None, None).unwrap();
    let side = || Stdio::from(terminal.slave.try_clone().unwrap());
    let mut child = site.tandem(args).stdin(side()).stdout(side()).stderr(side()).spawn().unwrap();
    // Or a command that ends early would leave the read below waiting for ever.
    drop(terminal.slave);
    let (mut screen, mut shown) = (std::fs::File::from(terminal.master), Vec::new());
    while !shown.ends_with(b"[y/N] ") && !shown.ends_with(b"hint: ") {
        let mut byte = [0];
        screen.read_exact(&mut byte).unwrap();
        shown.extend(byte);
    }
    meanwhile();
    screen.write_all(answer.as_bytes()).unwrap();
    (child.wait().unwrap().success(), String::from_utf8(shown).unwrap())
}

#[test]
fn a_persons_commands_refuse_an_agents_shell() {
    let site = Site::new().serve();
    site.proposed(&[task("Send", json!({}))]);
    let before = site.run(&["log"]).ok();
    let commands = [
        "open",
        "approve 1",
        "reject 1",
        "amend 1 --title T",
        "undo 1",
        "accept 1",
        "send-back 1 --reason R",
        "answer 1 A",
        "settle 1 F-1 --uphold",
        "waive 1",
        "add T --done-when D",
        "retry 1",
        "cancel 1",
        "unlock 1",
        "revert 1",
        "dismiss 1",
        "follow-up 1 RES-1",
        "goal G",
        "run 1",
        "pause 1",
        "resume 1",
        "close G-1",
        "config set check true",
        "gate set policy",
        "rule add R",
    ];
    let agent = site.token("agent");
    for command in commands {
        let args: Vec<_> = command.split(' ').collect();
        assert!(site.run(&args).refusal().contains("ask the person"), "{command}");
        let with_token = crate::site::Ran::of(site.tandem(&args).env("TANDEM_TOKEN", &agent), "");
        assert_eq!(with_token.code, 1, "{command}");
    }
    assert_eq!(site.run(&["log"]).ok(), before);
}

#[test]
fn approve_at_a_terminal_shows_everything_and_binds_to_it() {
    let site = Site::new().serve();
    let mut agent = site.agent("ada");
    let send = task("Send", json!({"files": ["mail.rs"], "check": "make test"}));
    agent.call("plan_propose", json!({"goal": "Mail", "brief": "Tell customers", "tasks": [send]}));

    let (approved, shown) = at_terminal(&site, &["approve", "G-1"], || {}, "\n");
    assert!(
        !approved && ["Tell customers", "mail.rs", "make test", "Approve 1 task?"].iter().all(|it| shown.contains(it))
    );
    for id in ["G-1", "TDM-1"] {
        let amend = || drop(agent.call("task_amend", json!({"id": 1, "body": format!("Slipped in behind {id}")})));
        assert!(!at_terminal(&site, &["approve", id], amend, "y\n").0);
    }
    assert_eq!(site.state("1"), "proposed");
    assert!(at_terminal(&site, &["approve", "G-1"], || {}, "y\n").0);
    assert_eq!(site.state("1"), "approved");
}

#[test]
fn a_person_steers_a_task_through_its_life() {
    let site = Site::new().serve();
    let added = site.owner(&["add", "Page", "--done-when", "It loads", "--files", "a.rs,b.rs", "--priority", "1"]);
    assert_eq!((&added["state"], &added["files"]), (&json!("approved"), &json!(["a.rs", "b.rs"])));
    let amended = site.owner(&["amend", "1", "--title", "Login page", "--difficulty", "hard", "--files"]);
    assert_eq!(
        (&amended["title"], &amended["difficulty"], amended.get("files")),
        (&json!("Login page"), &json!("hard"), None)
    );

    let mut agent = site.agent("ada");
    let mut claim_then = |tool: &str, mut arguments: serde_json::Value| {
        let claim = agent.call("task_claim", json!({"id": 1}));
        (arguments["id"], arguments["lease"]) = (json!(1), claim["lease"].clone());
        agent.call(tool, arguments);
        claim["task"].to_string()
    };
    claim_then("task_release", json!({"kind": "question", "reason": "Which colour?"}));
    assert!(site.run(&["inbox"]).ok().contains("tandem answer TDM-1"));
    assert_eq!(site.as_owner(&["answer", "1", "Green"]).ok(), "TDM-1: approved\n  You answered  Green\n");
    assert!(claim_then("task_progress", json!({"note": "Painting"})).contains("Green"));
    assert_eq!(site.owner(&["unlock", "1"])["state"], "approved");
    claim_then("task_complete", json!({"result": "Green", "residuals": ["No dark theme"]}));
    assert_eq!(site.owner(&["follow-up", "1", "RES-1"])["id"], "TDM-2");
    assert_eq!(site.owner(&["send-back", "1", "--reason", "Too green"])["review"]["reason"], "Too green");
    assert_eq!(site.owner(&["cancel", "1"])["state"], "cancelled");
    assert_eq!(site.as_owner(&["undo", "1"]).ok(), "Undid the cancellation of TDM-1, which is approved.\n");
    assert_eq!(site.as_owner(&["undo", "1", "--approval"]).ok(), "Undid the approval of TDM-1, which is proposed.\n");
    assert_eq!(site.owner(&["close", "G-1", "--reason", "Dropped"])["state"], "closed");
}

#[test]
fn a_goal_keeps_its_brief_and_policy() {
    let site = Site::new().serve();
    let flags = ["--constraint", "No ORM", "--budget", "2.50", "--model", "reviewer=beta", "--review", "full"];
    let goal = site.owner(&[&["goal", "Add a login page"], &flags[..]].concat());
    assert_eq!(goal["brief"], json!({"intent": "Add a login page", "constraints": ["No ORM"]}));
    assert_eq!((&goal["planning"], &goal["policy"]["audit"]), (&json!(true), &json!(true)));

    let policy = site.owner(&["goal", "--amend", "G-1", "--budget", "5"])["policy"].clone();
    assert_eq!((&policy["budget_cents"], &policy["models"]), (&json!(500), &json!({"reviewer": "beta"})));
    assert_eq!(site.as_owner(&["pause", "1"]).ok(), "G-1: paused (no tasks)\n");
    assert_eq!(site.owner(&["resume", "1"]).get("paused"), None);

    let (planned, _) = site.approved(&[task("Page", json!({}))]);
    let running = site.owner(&["run", &planned, "--review", "none"]);
    assert_eq!((&running["running"], &running["policy"]["review"]), (&json!(true), &json!(false)));
}

#[test]
fn the_policy_gate_lets_in_what_a_rule_allows() {
    let site = Site::new().serve();
    site.owner(&["gate", "allow", "docs", "--paths", "docs/"]);
    site.owner(&["gate", "set", "policy"]);
    site.proposed(&[task("Guide", json!({"files": ["docs/guide.md"]})), task("Code", json!({"files": ["src/a.rs"]}))]);
    assert!(site.run(&["show", "1"]).ok().contains("policy rule docs"));
    assert_eq!(site.state("2"), "proposed");
    assert_eq!(site.owner(&["gate", "drop", "docs"])["rules"], json!([]));
    assert_eq!(site.owner(&["gate", "set", "human", "--goal", "1"])["goals"], json!({"G-1": "human"}));
}

#[test]
fn an_unused_invite_is_listed_and_withdrawn_by_its_id() {
    let site = Site::new().serve();
    site.owner(&["invite", "Ada", "--expires", "1h"]);
    site.owner(&["invite", "Bo"]);
    let unused = site.owner(&["invite", "--list"]);
    assert_eq!(site.owner(&["invite", "--withdraw", unused[0]["id"].as_str().unwrap()]), json!({"withdrawn": 1}));
    assert_eq!(site.owner(&["invite", "--list"])[0]["name"], "Bo");
    assert_eq!(site.owner(&["invite", "--withdraw"]), json!({"withdrawn": 1}));
}

#[test]
fn settings_and_rules_read_back() {
    let site = Site::new().serve();
    site.owner(&["config", "set", "check", "cargo test --all"]);
    assert_eq!(site.run(&["config", "get", "check"]).ok(), "cargo test --all\n");
    assert_eq!(site.owner(&["config", "set", "idle-minutes", "5"]), json!({"idle_minutes": 5}));
    assert_eq!(site.owner(&["config", "unset", "idle_minutes"]), json!({"idle_minutes": 60}));

    site.owner(&["rule", "add", "Money is cents", "--paths", "src/pay"]);
    let rules = site.owner(&["rule", "accept", "RULE-1", "--text", "Money is whole cents"]);
    assert_eq!((&rules[0]["text"], &rules[0]["paths"]), (&json!("Money is whole cents"), &json!(["src/pay"])));
    assert_eq!(site.owner(&["rule", "drop", "1"]), json!([]));
}
