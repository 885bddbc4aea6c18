//! Starting, finding and stopping the server.

use std::collections::BTreeSet;
use std::fs;
use std::net::TcpListener;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::remote::script;
use crate::site::{Ran, Site, task, until};

/// Makes the running server look like one of another release.
fn pose_as(site: &Site, version: &str) {
    let mut server = site.server();
    server["version"] = json!(version);
    fs::write(site.home.join("server.json"), server.to_string()).unwrap();
}

#[test]
fn start_makes_the_canvas_and_stop_ends_the_server() {
    let site = Site::new();
    assert_eq!(site.run(&["status", "--json"]).json(), json!({"running": false}));
    let started = site.run(&["start", "--no-open", "--json"]).json();
    assert_eq!(site.run(&["start", "--json"]).json(), started);
    assert_eq!(site.run(&["init", "--json"]).json()["code"], started["code"]);
    assert!(site.run(&["status"]).ok().contains(started["code"].as_str().unwrap()));
    assert!(site.run(&["serve", "--port", "0"]).refusal().contains("tandem stop"));

    assert_eq!(site.run(&["stop"]).ok(), "Stopped.\n");
    assert_eq!(site.server(), Value::Null);
    assert_eq!(site.run(&["stop"]).ok(), "Tandem is not running.\n");
}

#[test]
fn stop_waits_for_a_server_that_another_command_is_starting() {
    let site = Site::new();
    fs::create_dir(&site.home).unwrap();
    let turn = fs::File::create(site.home.join("start.lock")).unwrap();
    turn.lock().unwrap();
    let stop = site.spawn(site.tandem(&["stop"]));
    site.start_server();
    turn.unlock().unwrap();
    until("the command ends", || site.has_ended(stop).then_some(()));
    assert_eq!(site.server(), Value::Null, "{}", site.log());
}

#[test]
fn stop_right_after_start_leaves_neither_worker_nor_server() {
    let site = Site::new();
    script(&site.root.join("bin/claude"), "exit 1");
    let started = site.run(&["start", "--workers", "1", "--json"]).json();
    site.run(&["stop"]).ok();
    until("the worker ends", || site.has_ended(started["worker"].as_u64().unwrap() as u32).then_some(()));
    assert_eq!(site.server(), Value::Null);
}

#[test]
fn a_background_worker_that_cannot_start_says_why() {
    let site = Site::new().serve();
    script(&site.root.join("bin/claude"), "exit 1");
    fs::write(site.home.join("worker.token"), "").unwrap();
    let refusal = site.run(&["start", "--workers", "1"]).refusal();
    assert!(refusal.contains("The worker did not start: There is no token"), "{refusal}");
}

#[test]
fn twenty_bridges_start_one_server_despite_a_stale_file_and_a_taken_port() {
    let site = Site::new().serve();
    site.end_server(Signal::SIGKILL);
    let squatter = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = squatter.local_addr().unwrap();
    let stale = json!({"url": format!("http://{address}"), "pid": std::process::id(), "version": local::VERSION});
    fs::write(site.home.join("server.json"), stale.to_string()).unwrap();
    fs::write(site.home.join("config.toml"), format!("port = {}\n", address.port())).unwrap();

    let mut agents: Vec<_> = (0..20).map(|_| Agent::start(&mut site.tandem(&["mcp"]))).collect();
    let calls: Vec<_> = agents.iter_mut().map(|agent| agent.begin("canvas_connect", json!({}))).collect();
    let handles =
        agents.iter_mut().zip(calls).map(|(agent, call)| agent.finish(call)["agent"].as_str().unwrap().to_owned());
    assert_eq!(handles.collect::<BTreeSet<_>>().len(), 20);

    let read = || fs::read_to_string(site.home.join("server.log")).ok();
    let log = until("the server says where it is", || read().filter(|log| log.contains(" is at http")));
    assert_eq!(log.matches(" is at http").count(), 1, "{log}");
    squatter.set_nonblocking(true).unwrap();
    assert!(squatter.accept().is_err(), "a token was sent to the program that took the old port");
    drop(agents);
    assert_eq!(site.run(&["status", "--json"]).json()["running"], true, "the server died with its bridge");
}

#[test]
fn serve_drops_a_killed_servers_address_before_it_takes_the_lock_and_waits_for_whoever_looks_at_it() {
    let site = Site::new().serve();
    site.end_server(Signal::SIGKILL);
    let looking = fs::File::open(site.home.join("server.lock")).unwrap();
    looking.lock_shared().unwrap();

    let server = site.spawn(site.tandem(&["serve", "--port", "0"]));
    until("the old address is gone", || site.server().is_null().then_some(()));
    looking.unlock().unwrap();
    until("the new server runs", || (site.server()["pid"] == server).then_some(()));
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let site = Site::new();
    fs::create_dir(&site.home).unwrap();
    fs::write(site.home.join("config.toml"), "port = 'eighty'\n").unwrap();
    assert!(site.run(&["start"]).refusal().contains("config.toml is not valid"));
    let refused = Agent::start(&mut site.tandem(&["mcp"])).attempt("context_get", json!({}));
    assert!(refused["message"].as_str().unwrap().contains("config.toml is not valid"), "{refused}");
}

#[test]
fn a_mistake_in_the_config_is_found_and_leaves_a_way_to_stop() {
    let site = Site::new().serve();
    site.owner(&["share", "--url", "https://tandem.example.com"]);
    let file = site.home.join("config.toml");
    for (mistake, said) in [
        ("[workers]\ndaily_spend = 1", "Did you mean `worker`?"),
        ("[[accounts]]\nagent = 'sk-pasted'\nslots = 2", "belongs under [worker]"),
        ("key = sk-pasted", "Line 1: it is not TOML"),
        ("public_url = 'https://tandem.example.com'\ndaily_spend = 'sk-pasted'", "belongs under [worker]"),
    ] {
        fs::write(&file, mistake).unwrap();
        for command in [&["doctor"][..], &["worker", "--command", "true"]] {
            let ran = site.run(command);
            let printed = format!("{}{}", ran.stdout, ran.stderr);
            assert!(ran.code == 1 && printed.contains(said) && !printed.contains("sk-pasted"), "{ran:?}");
        }
    }
    site.owner(&["share", "--off"]);
    assert!(!fs::read_to_string(&file).unwrap().contains("public_url"));
    assert_eq!(site.run(&["stop", "--json"]).json()["stopped"], true);
    assert!(site.run(&["start"]).refusal().contains("belongs under [worker]"));
    assert!(!fs::read_to_string(site.home.join("server.log")).unwrap().contains("sk-pasted"));
}

#[test]
fn an_older_background_server_is_restarted_and_claims_survive() {
    let site = Site::new();
    site.run(&["start"]).ok();
    let (_, ids) = site.approved(&[task("Long build", json!({}))]);
    let mut agent = site.agent("ada");
    agent.call("task_claim", json!({"id": ids[0]}));
    let old = site.server()["pid"].clone();
    pose_as(&site, "0.0.1");
    assert!(site.run(&[]).ok().contains("An older Tandem, 0.0.1, is running."));
    assert_eq!(site.server()["pid"], old);

    let listed = site.run(&["list"]);
    assert!(listed.stderr.contains("Tandem 0.0.1") && listed.stdout.contains("claimed"), "{listed:?}");
    assert_ne!(site.server()["pid"], old);
    assert_eq!(agent.call("task_complete", json!({"id": ids[0], "result": "Built"}))["state"], "done");
}

#[test]
fn an_older_foreground_server_is_refused_and_a_newer_one_is_used() {
    let site = Site::new().serve();
    let pid = site.server()["pid"].clone();
    pose_as(&site, "0.0.1");
    let refusal = site.run(&["list"]).refusal();
    assert!(refusal.contains("Tandem 0.0.1") && refusal.contains("tandem stop"), "{refusal}");
    pose_as(&site, "99.0.0");
    site.run(&["list"]).ok();
    assert_eq!(site.server()["pid"], pid);
}

#[test]
fn subfolders_and_worktrees_share_one_canvas_and_stay_clean() {
    let site = Site::new().serve();
    site.commit("Add a folder", &[("src/deep/main.rs", "fn main() {}\n")]);
    let mut folders = vec![site.repo.clone(), site.repo.join("src/deep")];
    for name in ["one", "two", "three"] {
        site.git(&["worktree", "add", "-q", &format!("../{name}")]);
        folders.push(site.root.join(name).join("src"));
    }
    for folder in &folders {
        let mut agent = Agent::start(site.tandem(&["mcp"]).current_dir(folder));
        assert_eq!(agent.call("canvas_connect", json!({}))["canvas"]["code"], site.code);
        assert_eq!(Ran::of(site.tandem(&["init", "--json"]).current_dir(folder), "").json()["code"], site.code);
        assert_eq!(Ran::of(site.program("git").args(["status", "--porcelain"]).current_dir(folder), "").ok(), "");
    }

    let mut agent = Agent::start(site.tandem(&["mcp"]).current_dir(&folders[2]));
    let absolute = task("Edit", json!({"files": [folders[2].join("deep/main.rs")]}));
    agent.call("plan_propose", json!({"goal": "Paths", "tasks": [absolute]}));
    assert_eq!(site.owner(&["show", "1"])["files"], json!(["src/deep/main.rs"]));
}

#[test]
fn another_server_needs_its_own_credential() {
    let host = Site::new().serve();
    host.approved(&[task("Remote", json!({}))]);
    let guest = Site::new().with("TANDEM_URL", &host.url());
    assert!(guest.run(&["list"]).refusal().contains("TANDEM_TOKEN"));
    let guest = guest.with("TANDEM_TOKEN", &host.token("agent"));
    assert!(guest.run(&["list"]).ok().contains("Remote"));
    assert!(!guest.home.exists());

    host.fall_silent();
    assert!(guest.run(&["list"]).refusal().contains("did not answer"));
}
