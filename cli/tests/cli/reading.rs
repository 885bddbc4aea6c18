//! The commands that only look.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::site::{Site, task, until};

#[test]
fn the_list_lines_up_and_says_what_a_task_waits_for() {
    let site = Site::new().serve();
    assert!(site.run(&["list"]).ok().contains("propose a plan"));
    site.approved(&[
        task("登录页面", json!({"key": "page"})),
        task(&"long ".repeat(30), json!({"depends_on": ["page"]})),
    ]);
    insta::assert_snapshot!(site.run(&["list"]).ok(), @r"
    ID     GOAL  STATE     TITLE                                                             NOW
    TDM-1  G-1   approved  登录页面                                                          it is left to your own agents, and workers do not take it
    TDM-2  G-1   approved  long long long long long long long long long long long long lon…  waits for TDM-1
    ");
    assert!(site.run(&["list", "--goals"]).ok().contains("2 approved"));
    assert_eq!(site.owner(&["list", "--state", "done"]), json!([]));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let site = Site::new().serve();
    let hostile = "needle \u{1b}]0;title\u{7}\u{1b}[2J\u{9b}31m\r\u{202e}\u{7f}\nTDM-9  G-1  done";
    let mut agent = site.agent("ada");
    let fields = json!({"done_when": hostile, "body": hostile});
    agent.call(
        "plan_propose",
        json!({"goal": hostile, "brief": hostile, "tasks": [task(hostile, fields), task("Next", json!({}))]}),
    );
    site.owner(&["approve", "1"]);
    agent.call("task_claim", json!({"id": 1}));
    agent.call("task_complete", json!({"id": 1, "result": hostile}));

    for command in
        ["list", "list --goals", "show 1", "show G-1", "log", "inbox", "digest", "search needle", "closeout 1"]
    {
        let args: Vec<_> = command.split(' ').collect();
        for printed in [site.run(&args).ok(), site.run(&[&args[..], &["--json"]].concat()).ok()] {
            assert!(printed.contains("needle"), "{command}: {printed}");
            assert!(
                !printed.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'),
                "{command}: {printed:?}"
            );
            assert!(!printed.contains("\nTDM-9"), "{command} shows a forged row: {printed}");
        }
    }
    assert_eq!(site.owner(&["show", "1"])["body"], hostile);
}

#[test]
fn the_log_pages_filters_and_follows() {
    let site = Site::new().serve();
    let many: Vec<_> = (0..600).map(|number| task(&format!("Task {number}"), json!({}))).collect();
    site.approved(&many);
    let log = |args: &[&str]| -> Vec<Value> {
        let lines = site.run(&[&["log", "--json"], args].concat()).ok();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let all = log(&[]);
    assert!(all.len() > 1_000 && all.iter().zip(1..).all(|(event, seq)| event["seq"] == seq));
    assert!(["at", "actor", "kind"].iter().all(|field| all[0].get(field).is_some()));
    assert_eq!(log(&["-n", "3"]), all[all.len() - 3..]);
    assert_eq!(log(&["TDM-7"]).len(), 2);

    let follower = site.spawn(site.tandem(&["log", "--follow", "-n", "1"]));
    until("the follower has caught up", || site.log().contains("TDM-600").then_some(()));
    site.owner(&["cancel", "7"]);
    until("the follower prints the new event", || site.log().contains("TDM-7 to cancelled").then_some(()));
    site.end_server(Signal::SIGTERM);
    until("the follower ends with the server", || site.has_ended(follower).then_some(()));
    assert_eq!(site.server(), Value::Null);
}

#[test]
fn verify_names_an_event_that_was_edited() {
    let site = Site::new().serve();
    site.approved(&[task("Send", json!({}))]);
    assert_eq!(site.owner(&["verify"])["ok"], true);
    site.end_server(Signal::SIGTERM);
    let database = rusqlite::Connection::open(site.home.join("tandem.db")).unwrap();
    assert_eq!(
        database.execute("UPDATE events SET body = replace(body, 'planner', 'mallory') WHERE seq = 3", []),
        Ok(1)
    );
    drop(database);
    assert!(site.run(&["verify"]).refusal().contains("Event 3 of"));
}

#[test]
fn the_digest_and_the_closeout_keep_claims_apart_from_proof() {
    let site = Site::new().serve();
    site.approved(&[task("Send", json!({}))]);
    let mut agent = site.agent("ada");
    agent.call("queue_next", json!({"claim": true}));
    agent.call("task_complete", json!({"id": 1, "result": "All tests pass"}));
    assert!(site.run(&["digest", "--since", "2h"]).ok().contains("1 task: 0 proven, 1 claimed"));
    assert_eq!(site.owner(&["digest", "--since", "2999-01-01"])["done"], 0);
    assert!(site.run(&["closeout", "G-1"]).ok().starts_with("# G-1: Login page"));
    assert_eq!(site.owner(&["closeout", "G-1"])["conditions"][0]["standing"], "claimed");
}
