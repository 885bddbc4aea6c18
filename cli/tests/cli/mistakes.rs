//! A newcomer's ordinary mistakes each get a message that says what to do next.

use std::fs;
use std::net::TcpListener;

use serde_json::{Value, json};
use tandem::instructions::{with_block, without_block};

use crate::agent::Agent;
use crate::deciding::at_terminal;
use crate::site::{Ran, Site, task, until};

#[test]
fn the_wrong_folder_names_the_canvases_and_makes_none() {
    let site = Site::new().serve();
    let elsewhere = |args: &[&str]| Ran::of(site.tandem(args).current_dir(&site.root), "");
    let refusal = elsewhere(&["list"]).refusal();
    assert!(refusal.contains("no git repository") && refusal.contains(&site.code), "{refusal}");
    assert!(elsewhere(&["init"]).refusal().contains("git init"));
    assert!(elsewhere(&["start"]).ok().contains("no git repository"));
    elsewhere(&["list", "--canvas", &site.code]).ok();
    assert_eq!(elsewhere(&["status", "--json"]).json()["canvases"].as_array().unwrap().len(), 1);
}

#[test]
fn a_canvas_needs_no_repository() {
    let site = Site::new();
    fs::remove_dir_all(site.repo.join(".git")).unwrap();
    let code = site.run(&["init", "--name", "Research", "--json"]).json()["code"].clone();
    assert_eq!(site.run(&["init", "--json"]).json()["code"], code);
    assert_eq!(site.agent("ada").call("canvas_connect", json!({}))["canvas"]["code"], code);
}

#[test]
fn an_agent_in_a_repository_without_a_canvas_is_told_how_to_make_one() {
    let site = Site::new();
    let mut agent = Agent::start(&mut site.tandem(&["mcp"]));
    let refused = agent.attempt("canvas_connect", json!({}));
    assert!(
        refused["error"] == "not_found" && refused["message"].as_str().unwrap().contains("tandem init"),
        "{refused}"
    );
    let code = site.run(&["init", "--json"]).json()["code"].clone();
    assert_eq!(agent.call("canvas_connect", json!({}))["canvas"]["code"], code);
}

#[test]
fn a_moved_repository_gets_its_canvas_back() {
    let mut site = Site::new().serve();
    site.approved(&[task("Kept", json!({}))]);
    fs::rename(&site.repo, site.root.join("renamed")).unwrap();
    site.repo = site.root.join("renamed");
    assert!(site.run(&["list"]).refusal().contains(&format!("tandem init --bind {}", site.code)));
    // Out of habit, which makes a new canvas.
    assert!(site.run(&["start"]).stderr.contains(&format!("tandem init --bind {}", site.code)));
    site.owner(&["add", "New", "--done-when", "It works"]);
    assert!(site.as_owner(&["init", "--bind", &site.code]).refusal().contains("Close or cancel"));
    site.owner(&["cancel", "G-1"]);
    site.owner(&["init", "--bind", &site.code]);
    assert!(site.run(&["list"]).ok().contains("Kept"));
}

#[test]
fn the_queue_works_with_no_commits_no_git_identity_and_no_browser() {
    let site = Site::new();
    fs::remove_file(site.root.join(".gitconfig")).unwrap();
    fs::remove_dir_all(site.repo.join(".git")).unwrap();
    site.git(&["init", "-q"]);
    assert!(!site.run(&["start"]).ok().contains("#code="));
    assert!(site.as_owner(&["start"]).ok().contains("#code="));
    let (_, ids) = site.approved(&[task("First", json!({}))]);
    let mut agent = site.agent("ada");
    agent.call("task_claim", json!({"id": ids[0]}));
    assert_eq!(agent.call("task_complete", json!({"id": ids[0], "result": "Done"}))["state"], "done");
    assert!(site.run(&["why", "README.md"]).refusal().contains("commit it first"));
}

#[test]
fn workers_need_a_first_commit_and_an_agent_cli() {
    let site = Site::new();
    fs::remove_dir_all(site.repo.join(".git")).unwrap();
    site.git(&["init", "-q"]);
    let refusal = site.run(&["start", "--workers", "1"]).refusal();
    assert!(refusal.contains("--command") && refusal.contains("hint:"), "{refusal}");
    let (goal, _) = site.approved(&[task("First", json!({}))]);
    for args in [["run", &goal], ["goal", "Add a page"]] {
        let refusal = site.as_owner(&args).refusal();
        assert!(refusal.contains("commit"), "{refusal}");
    }
}

#[test]
fn a_goal_with_no_worker_says_so_wherever_one_looks() {
    let site = Site::new().serve();
    let advice = "Start one with `tandem worker`, or in the background with `tandem start --workers 1`.\n";
    let notice = "G-1 waits: no worker is connected.\n  Next: tandem start --workers 1\n";
    for args in [&["goal", "Add a page"][..], &["inbox"], &["list"]] {
        assert_eq!(site.as_owner(args).stderr, notice, "{args:?}");
    }
    assert!(site.run(&["workers"]).ok().ends_with(advice));
    let (approved, shown) = at_terminal(&site, &["approve", "G-1"], || {}, "y\n");
    assert!(!approved && shown.contains("It is being planned"), "{shown}");
    until("the goal has a branch", || site.owner(&["show", "G-1"])["branch"].is_object().then_some(()));
    assert!(site.as_owner(&["merge", "G-1"]).refusal().contains("still being planned"));
    assert!(site.as_owner(&["mission", "G-1"]).refusal().contains("`tandem show G-1` says what it waits for"));
    site.owner(&["pause", "G-1"]);
    assert_eq!(site.as_owner(&["inbox"]).stderr, "");
}

#[test]
fn a_slip_makes_no_second_goal_and_overwrites_no_file() {
    let site = Site::new().serve();
    for title in ["Form", "Page"] {
        assert_eq!(site.owner(&["add", title, "--done-when", "It works", "--goal", "Login"])["goal"], "G-1");
    }
    assert!(site.as_owner(&["goal", "G-1"]).stderr.contains("tandem show"));
    assert!(site.as_owner(&["goal", "Add", "a", "page"]).stderr.contains("put quotes around"));
    assert_eq!(site.owner(&["list", "--goals"]).as_array().unwrap().len(), 1);

    assert!(site.run(&["export", "README.md"]).refusal().contains("--force"));
    assert_eq!(site.run(&["export", "tasks.xlsx"]).code, 2);
    assert_eq!(site.git(&["status", "--porcelain"]), "");
    site.run(&["export", "README.md", "--force"]).ok();
    site.run(&["backup", "not/yet/there.db"]).ok();
    assert!(site.run(&["start", "--canvas", "NOPE1234"]).refusal().contains("no canvas"));
}

#[test]
fn a_taken_port_and_an_unusable_home_are_named() {
    let site = Site::new();
    let squatter = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = squatter.local_addr().unwrap().port().to_string();
    let refusal = site.run(&["serve", "--port", &port]).refusal();
    assert!(refusal.contains(&port) && refusal.contains("--port 0"), "{refusal}");
    let home = site.repo.join("README.md/home");
    assert!(Ran::of(site.tandem(&["list"]).env("TANDEM_HOME", home), "").refusal().contains("set TANDEM_HOME"));
}

#[test]
fn bad_usage_exits_with_two_and_a_refusal_with_one() {
    let site = Site::new().serve();
    let usages: [&[&str]; 7] = [
        &["aprove", "1"],
        &["show", "banana"],
        &["list", "--state", "finished"],
        &["amend", "1"],
        &["add", "No condition"],
        &["approve", "1", "2", "--revision", "abc"],
        &["list", "--canvas", "../status"],
    ];
    for args in usages {
        assert_eq!(site.as_owner(args).code, 2, "{args:?}");
    }
    let refusal: Value = serde_json::from_str(&site.run(&["show", "7", "--json"]).refusal()).unwrap();
    assert_eq!(refusal["error"], "not_found");
    assert!(site.run(&["config", "get", "chek"]).refusal().contains("check"));
    assert!(site.run(&["call", "queue-next"]).refusal().contains("such as context_get or queue_next"));
}

#[test]
fn init_writes_one_replaceable_block_and_keeps_the_rest() {
    let site = Site::new();
    let stale = "Be kind.\n<!-- tandem:begin -->\nOld advice\n<!-- tandem:end -->\nBe brief.\n";
    fs::write(site.repo.join("CLAUDE.md"), stale).unwrap();
    assert_eq!(site.run(&["init", "--write", "--json"]).json()["written"].as_array().unwrap().len(), 2);
    assert_eq!(site.run(&["init", "--write", "--json"]).json()["written"], json!([]));
    let text = fs::read_to_string(site.repo.join("CLAUDE.md")).unwrap();
    assert!(text.contains("plan_propose") && !text.contains("Old advice"));
    assert_eq!(without_block(&text), "Be kind.\nBe brief.\n");

    fs::write(site.repo.join("AGENTS.md"), "<!-- tandem:begin -->\nMine\n").unwrap();
    assert!(site.run(&["init", "--write"]).refusal().contains("missing a marker"));
    for text in ["", "No line break", "One\n", "Two\n\n", "Windows\r\n"] {
        assert_eq!(without_block(&with_block(text).unwrap()), text);
    }
}
