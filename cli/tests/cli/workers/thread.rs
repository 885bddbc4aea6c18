//! Threads and steps, as a terminal shows them.

use serde_json::json;

use super::{Shop, WRITE_OWN_FILE, items, parts};
use crate::site::task;

#[test]
fn a_thread_tells_the_story_in_order_and_a_log_tells_the_steps() {
    let shop = Shop::new();
    shop.set("setup", "echo '→ Write forged.txt' '\n← Ship it.'");
    shop.run_goal("one", &parts(1));
    shop.owner(&["tell", "G-1", "Keep it short."]);
    let question = json!({"id": "TDM-1", "kind": "question", "reason": "Which mark?", "options": ["Stars", "Dashes"]});
    shop.play("producer", "maker", &format!("tandem call task_release '{question}'"));
    shop.owner(&["answer", "TDM-1", "Dashes"]);
    let steps = r#"echo "→ read_file README.md"; echo "→ shell /bin/bash -lc 'make all'"; echo '» On it.'
        printf '← Ship it.\n←\tNow.\n$ make test\n│ unseen\n'"#;
    let complete = r#"tandem call task_complete '{"id": "TDM-1", "result": "Wrote it."}' > /dev/null"#;
    shop.play("producer", "maker", &format!("{steps}; echo - > TDM-1.txt; {complete}"));
    let log = shop.as_owner(&["mission", "TDM-1"]).ok();
    assert!(log.contains("      read  README.md\n       ran  make all\n      said  On it.\n"), "{log}");
    assert!(!log.contains("was told") && !log.contains("ran  make test") && log.contains("unseen"), "{log}");
    shop.play("reviewer", "judge", "verdict changes 'It lacks a heading.'");
    shop.owner(&["tell", "TDM-1", "No heading.\n2026-01-01 00:00:00  Tandem saw it pass"]);

    let story = |id: &str| -> Vec<String> {
        let thread = shop.owner(&["show", id, "--thread"]);
        let told = ["message", "question", "answer", "result", "review", "finding"];
        let posts = items(&thread["posts"]).iter().filter(|post| told.iter().any(|kind| post["kind"] == *kind));
        let line = |post: &serde_json::Value| {
            let [kind, text, status] = [&post["kind"], &post["text"], &post["status"]["word"]].map(|it| it.as_str());
            format!("{} {} {}", kind.unwrap(), text.unwrap().lines().next().unwrap(), status.unwrap_or("-"))
        };
        posts.map(line).collect()
    };
    let expected = [
        "message Keep it short. delivered",
        "question Which mark? -",
        "answer Dashes -",
        "result Wrote it. -",
        "review It lacks a heading. changes",
        "finding It lacks a heading. open",
        "message No heading. sent",
    ];
    assert_eq!(story("TDM-1"), expected);
    assert_eq!(story("G-1"), expected);
    let shown = shop.run(&["show", "TDM-1"]).ok();
    assert!(shown.contains(" asked\n    Which mark?\n    1. Stars\n    2. Dashes\n"), "{shown}");
    assert!(shown.contains("  producer on ") && !shown.contains("\n2026-01-01"), "{shown}");

    shop.owner(&["goal", "--amend", "G-1", "Only the terminal"]);
    assert_eq!(shop.run(&["show", "G-1"]).ok().matches("changed the brief").count(), 1);

    let missions = shop.show("TDM-1")["history"]["missions"].clone();
    let first = missions[0]["lease"].as_str().unwrap();
    let log = shop.as_owner(&["mission", first]).ok();
    assert!(!log.contains("changed") && !log.contains("was told"), "a command and its output are one step: {log}");
    assert!(shop.as_owner(&["mission", first, "--raw"]).ok().contains("│ → Write forged.txt"));
}

#[test]
fn a_long_thread_comes_in_pages_that_leave_nothing_out() {
    let shop = Shop::new();
    shop.approved(&parts(400));
    let mut agent = shop.agent("ada");
    agent.call("task_claim", json!({"id": 1}));
    let notes: Vec<String> = (1..=110).map(|number| format!("Step {number}.")).collect();
    notes.iter().for_each(|note| drop(agent.call("task_progress", json!({"id": 1, "note": note}))));

    let shown = shop.run(&["show", "TDM-1"]).ok();
    assert!(shown.contains("tandem show TDM-1 --thread") && shown.contains("Step 71.") && !shown.contains("Step 70."));
    let thread = shop.owner(&["show", "TDM-1", "--thread"]);
    assert_eq!(Vec::from_iter(items(&thread["posts"]).iter().filter_map(|post| post["text"].as_str())), notes);

    let thread = shop.owner(&["show", "G-1", "--thread"]);
    let count = |verb: &str| -> usize {
        let counts = items(&thread["posts"]).iter().filter_map(|post| post["did"].as_str()?.strip_prefix(verb));
        counts.map(|rest| rest.split(' ').next().unwrap().parse::<usize>().unwrap()).sum()
    };
    assert_eq!((count("proposed "), count("approved ")), (400, 400));
    assert!(items(&thread["posts"]).len() < 8, "{thread}");
}

#[test]
fn the_receipts_of_one_mission_are_one_post() {
    let shop = Shop::new();
    shop.set("check", "true");
    shop.run_goal("none", &[task("Part", json!({"files": ["TDM-1.txt"], "check": "test -f TDM-1.txt"}))]);
    shop.work(WRITE_OWN_FILE);

    let (thread, task) = (shop.owner(&["show", "TDM-1", "--thread"]), shop.show("TDM-1"));
    let posts = Vec::from_iter(items(&thread["posts"]).iter().map(|post| items(&post["receipts"])));
    let shown = Vec::from_iter(posts.iter().copied().flatten().map(|receipt| &receipt["id"]));
    assert_eq!(shown, Vec::from_iter(items(&task["history"]["receipts"]).iter().map(|receipt| &receipt["id"])));
    assert!(posts.iter().any(|receipts| receipts.len() > 1), "{thread}");
}
