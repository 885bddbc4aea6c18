//! Finding one's way: the help, `tandem` alone, and work that stands still.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::site::{Ran, Site, signal, task, until};

#[test]
fn the_help_is_short_and_leads_to_every_command() {
    let site = Site::new();
    let (help, all) = (site.run(&["--help"]).ok(), site.run(&["commands"]).ok());
    let listed = help.lines().take_while(|line| *line != "Options:").filter(|line| line.starts_with("  "));
    let listed: Vec<_> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(
        listed.join(" "),
        "do tell diff try merge goal approve inbox answer list show digest start connect stop"
    );
    assert!(help.contains("`tandem commands`"));
    let completions = site.run(&["completions", "fish"]).ok();
    for name in tandem::cli::command().get_subcommands().filter(|it| !it.is_hide_set()).map(|it| it.get_name()) {
        assert!(all.contains(&format!("\n  {name} ")) && completions.contains(&format!("-a \"{name}\"")), "{name}");
    }
}

#[test]
fn tandem_alone_says_where_things_stand_and_starts_nothing() {
    let site = Site::new();
    let stands = |site: &Site, state: &str, next: &str| {
        let (json, text) = (site.run(&["--json"]).json(), site.run(&[]).ok());
        assert!(json["state"] == state && text.contains(next), "{json}\n{text}");
    };
    stands(&site, "new", "tandem do 'TEXT'");
    assert!(!site.home.exists());
    site.start_server();
    stands(&site, "no_canvas", "tandem start");
    assert_eq!(site.run(&["status", "--json"]).json()["canvases"], json!([]));
    site.owner(&["init"]);
    stands(&site, "idle", "tandem do 'TEXT'");
    site.proposed(&[task("Form", json!({}))]);
    stands(&site, "needs_you", "tandem approve G-1");
    assert!(Ran::of(site.tandem(&[]).current_dir(&site.root), "").ok().contains("1 thing waits for you"));
    site.owner(&["approve", "G-1"]);
    stands(&site, "stalled", "tandem run G-1");
    site.run(&["call", "task_claim", r#"{"id": "TDM-1"}"#]).ok();
    stands(&site, "working", "TDM-1 Form");
    site.run(&["call", "task_release", r#"{"id": "TDM-1", "kind": "question", "reason": "Which?"}"#]).ok();
    stands(&site, "needs_you", "tandem answer TDM-1");
    site.end_server(Signal::SIGTERM);
    stands(&site, "stopped", "tandem start");
    assert!(site.server().is_null());
}

#[test]
fn a_task_that_no_worker_will_take_says_why_wherever_one_looks() {
    let site = Site::new().serve();
    let says = |why: &str, fix: &str| {
        for args in [&["list"][..], &["list", "--goals"], &["show", "TDM-1"], &["show", "G-1"], &["status"], &[]] {
            let Ran { stdout, stderr, .. } = site.run(args);
            let said = stdout + &stderr;
            assert!(said.contains(why) && said.contains(fix), "{args:?}: {said}");
        }
        assert!(site.owner(&["show", "TDM-1"])["stall"]["fix"].as_str().unwrap().ends_with(fix));
    };
    let added = site.as_owner(&["add", "Form", "--done-when", "It works"]).ok();
    assert!(added.starts_with("Added TDM-1 to G-1.\n") && added.ends_with("Next: tandem run G-1\n"), "{added}");
    says("workers do not take it", "run G-1");
    site.owner(&["run", "G-1", "--model", "producer=beta"]);
    says("no worker is connected", "start --workers 1");
    site.spawn(site.tandem(&["worker", "--command", "true", "--model", "alpha"]));
    until("the worker is connected", || (site.owner(&["workers"])[0]["state"] == "idle").then_some(()));
    says("the connected workers offer alpha", "goal --amend G-1 --model producer=MODEL");
    site.owner(&["pause", "G-1"]);
    says("is paused", "resume G-1");
}

#[test]
fn status_gives_up_on_a_frozen_server() {
    let site = Site::new().serve();
    let pid = site.server()["pid"].as_u64().unwrap() as u32;
    signal(pid, Signal::SIGSTOP);
    let refusals = std::thread::scope(|scope| {
        let site = &site;
        [&["status"][..], &[]].map(|args| scope.spawn(move || site.run(args))).map(|asked| asked.join().unwrap())
    });
    signal(pid, Signal::SIGCONT);
    for refusal in refusals.map(Ran::refusal) {
        assert!(refusal.contains("has not answered in 5 seconds") && refusal.contains(&pid.to_string()), "{refusal}");
    }
}

#[test]
fn a_title_that_looks_like_something_else_is_a_title() {
    let site = Site::new().serve();
    site.proposed(&[task("Form", json!({}))]);
    for written in [
        r#""404""#,
        "404",
        r#""90""#,
        r##""#90""##,
        "true",
        "1.10",
        r#""1.10""#,
        r#""null""#,
        "12345678901234567890123",
    ] {
        let plan = format!(
            r#"{{"goal": {written}, "tasks": [{{"title": {written}, "done_when": "\"1.10\"", "priority": 1.00}}]}}"#
        );
        let planned = site.run(&["call", "plan_propose", &plan]).json();
        for id in [&planned["goal"], &planned["tasks"][0]] {
            assert_eq!(site.owner(&["show", id.as_str().unwrap()])["title"], written.trim_matches('"'));
        }
    }
    let goal = |args: &[&str]| site.owner(&[&["add", "--done-when", "It works"], args].concat())["goal"].clone();
    assert_eq!(
        [goal(&["500"]), goal(&["Page", "--goal", "500"]), goal(&["Page", "--goal", "g1"])],
        ["G-11", "G-11", "G-1"]
    );
    // As in 0.1.0, an open goal can be named by its number.
    let plan = r#"{"goal": 2, "tasks": [{"title": "Page", "done_when": "It works"}]}"#;
    assert_eq!(site.run(&["call", "plan_propose", plan]).json()["goal"], "G-2");
    assert_eq!([goal(&["Page", "--goal", "1"]), goal(&["1"])], ["G-1", "G-12"]);
    site.owner(&["cancel", "G-2"]);
    assert_eq!(site.run(&["call", "plan_propose", plan]).json()["goal"], "G-13");
    assert_eq!(site.owner(&["goal", "404", "--no-plan"])["title"], "404");
}
