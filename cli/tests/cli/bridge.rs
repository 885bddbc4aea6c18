//! `tandem mcp`: leases, restarts, shared connections and cancellation.

use std::collections::BTreeSet;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::site::{Site, signal, task, until};

fn tasks(count: usize) -> Vec<Value> {
    (0..count).map(|number| task(&format!("Task {number}"), json!({}))).collect()
}

fn events(site: &Site, kind: &str) -> Vec<Value> {
    let lines = site.run(&["log", "--json", "--kind", kind]).ok();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn discovery_needs_no_server_and_the_end_of_input_ends_the_bridge() {
    let site = Site::new();
    let mut agent = Agent::start(&mut site.tandem(&["mcp"]));
    assert!(agent.request("tools/list", json!({})).to_string().contains("queue_next"));
    drop(agent.process.stdin.take());
    assert!(agent.process.wait().unwrap().success());
    assert!(!site.home.exists());
    assert_eq!(site.run(&["mcp"]).ok(), "");
}

#[test]
fn a_client_of_the_stateless_revision_needs_no_handshake() {
    let site = Site::new().serve();
    site.approved(&tasks(1));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "modern", "version": "1"},
    });
    let mut agent = Agent::launch(&mut site.tandem(&["mcp"]));
    assert!(agent.request("server/discover", json!({"_meta": meta})).to_string().contains("2026-07-28"));
    let result =
        agent.request("tools/call", json!({"_meta": meta, "name": "queue_next", "arguments": {"claim": true}}));
    assert_eq!(result["resultType"], "complete");
    assert_eq!(site.owner(&["show", "1"])["claimed_by"], "modern");
}

#[test]
fn twenty_agents_drain_five_hundred_tasks_once_each() {
    let site = Site::new().serve();
    let (_, ids) = site.approved(&tasks(500));
    let drain = |mut agent: Agent| {
        let claim_and_complete = move || {
            let id = agent.call("queue_next", json!({"claim": true}))["task"]["id"].as_str()?.to_owned();
            assert_eq!(agent.call("task_complete", json!({"id": id, "result": "Done"}))["state"], "done");
            Some(id)
        };
        std::thread::spawn(|| std::iter::from_fn(claim_and_complete).collect::<Vec<_>>())
    };
    let agents: Vec<_> = (0..20).map(|_| site.agent("same name")).collect();
    let drains: Vec<_> = agents.into_iter().map(drain).collect();
    let done: Vec<String> = drains.into_iter().flat_map(|drain| drain.join().unwrap()).collect();

    assert_eq!(done.len(), 500);
    assert_eq!(BTreeSet::from_iter(done), BTreeSet::from_iter(ids));
    assert_eq!(events(&site, "claimed").len(), 500);
    site.owner(&["verify"]);
}

#[test]
fn a_silent_agent_keeps_its_lease_and_a_frozen_one_loses_it() {
    let site = Site::new().with("TANDEM_LEASE_SECONDS", "1").serve_with_stopped_clock();
    let (_, ids) = site.approved(&tasks(2));
    let (mut silent, mut frozen, mut other) = (site.agent("silent"), site.agent("frozen"), site.agent("other"));
    let lease = silent.call("task_claim", json!({"id": ids[0]}))["lease"].as_str().unwrap().to_owned();
    frozen.call("task_claim", json!({"id": ids[1]}));
    signal(frozen.process.id(), Signal::SIGSTOP);

    // Three terms without a call.
    for _ in 0..4 {
        site.clock().pass(0.75);
        until("the bridge renews the lease", || (site.clock().left()[&lease] == 1.0).then_some(()));
    }
    assert_eq!(other.call("task_claim", json!({"id": ids[0]}))["reason"], "held");
    until("the frozen agent's task returns", || {
        (other.call("task_claim", json!({"id": ids[1]}))["claimed"] == true).then_some(())
    });
    signal(frozen.process.id(), Signal::SIGCONT);
    assert_eq!(frozen.attempt("task_complete", json!({"id": ids[1], "result": "Late"}))["error"], "lease_lost");
    assert_eq!(silent.call("task_complete", json!({"id": ids[0], "result": "Built"}))["state"], "done");
}

#[test]
fn a_claim_survives_a_computer_that_sleeps() {
    let site = Site::new().serve_with_stopped_clock();
    let (_, ids) = site.approved(&tasks(1));
    let mut agent = site.agent("ada");
    agent.call("task_claim", json!({"id": ids[0]}));
    signal(agent.process.id(), Signal::SIGSTOP);
    site.clock().freeze_for(3_600.0);
    until("the lease has a fresh term", || site.clock().left().into_values().eq([120.0]).then_some(()));
    signal(agent.process.id(), Signal::SIGCONT);
    assert_eq!(agent.call("task_complete", json!({"id": ids[0], "result": "After lunch"}))["state"], "done");
}

#[test]
fn a_wait_rides_out_a_crash_of_the_server() {
    let site = Site::new().serve();
    let (goal, ids) = site.proposed(&tasks(1));
    let mut agent = site.agent("ada");
    let waiting = agent.begin("queue_next", json!({"claim": true, "wait_seconds": 25}));
    agent.call("context_get", json!({}));
    site.end_server(Signal::SIGKILL);
    site.owner(&["approve", &goal]);
    assert_eq!(agent.finish(waiting)["task"]["id"], ids[0]);
    assert_eq!(agent.call("task_complete", json!({"id": ids[0], "result": "Done"}))["state"], "done");
}

#[test]
fn a_cancelled_wait_claims_nothing_and_a_late_cancellation_undoes_nothing() {
    let site = Site::new().serve();
    let (goal, ids) = site.proposed(&tasks(1));
    let mut agent = site.agent("ada");
    let waiting = agent.begin("queue_next", json!({"claim": true, "wait_seconds": 25}));
    agent.call("context_get", json!({}));
    agent.write(json!({"method": "notifications/cancelled", "params": {"requestId": waiting}}));
    agent.call("context_get", json!({}));
    site.owner(&["approve", &goal]);

    let claiming = agent.begin("task_claim", json!({"id": ids[0]}));
    assert_eq!(agent.finish(claiming)["claimed"], true);
    agent.write(json!({"method": "notifications/cancelled", "params": {"requestId": claiming}}));
    assert_eq!(agent.call("context_get", json!({}))["holding"][0]["id"], ids[0]);
}

#[test]
fn subagents_on_one_connection_must_say_who_writes() {
    let site = Site::new().serve();
    let (_, ids) = site.approved(&tasks(2));
    let mut connection = site.agent("lead");
    let lease = connection.call("task_claim", json!({"id": ids[0]}))["lease"].clone();
    let helper = connection.call("canvas_connect", json!({"name": "helper"}))["agent"].clone();
    assert_eq!(connection.call("task_claim", json!({"id": ids[0], "agent": helper}))["reason"], "held");
    connection.call("task_claim", json!({"id": ids[1], "agent": helper}));

    assert_eq!(connection.attempt("task_complete", json!({"id": ids[0], "result": "Whose?"}))["error"], "invalid");
    connection.call("task_complete", json!({"id": ids[0], "lease": lease, "result": "Mine"}));
    connection.call("task_complete", json!({"id": ids[1], "agent": helper, "result": "Mine"}));
    let holders = ids.iter().map(|id| site.owner(&["show", id])["claimed_by"].clone());
    assert_eq!(holders.collect::<Vec<_>>(), ["lead", "helper"]);
}

#[test]
fn connecting_again_keeps_the_claims_and_connecting_at_all_is_optional() {
    let site = Site::new().serve();
    let (_, ids) = site.approved(&tasks(2));
    let mut forgetful = site.agent("ada");
    forgetful.call("task_claim", json!({"id": ids[0]}));
    forgetful.call("canvas_connect", json!({"name": "ada"}));
    assert_eq!(forgetful.call("context_get", json!({}))["holding"][0]["id"], ids[0]);

    let mut hasty = Agent::start(&mut site.tandem(&["mcp"]));
    assert_eq!(hasty.call("queue_next", json!({"claim": true}))["task"]["claimed_by"], "tests");
}

#[test]
fn a_token_file_never_falls_back_to_another_credential() {
    let site = Site::new().serve();
    assert!(site.as_owner(&["mcp", "--token-file", "gone.token"]).refusal().contains("gone.token"));
    std::fs::write(site.root.join("revoked.token"), "not-a-token").unwrap();
    let mut agent = Agent::start(&mut site.tandem(&["mcp", "--token-file", "../revoked.token"]));
    assert_eq!(agent.attempt("context_get", json!({}))["error"], "unauthorized");
}

#[test]
fn a_shell_runs_the_loop_with_call() {
    let site = Site::new().serve();
    site.approved(&tasks(1));
    assert_eq!(site.run(&["call", "queue_next", r#"{"claim": true}"#]).json()["claimed"], true);
    assert_eq!(site.run(&["call", "task_complete", r#"{"id": 1, "result": "Done"}"#]).json()["state"], "done");

    let refused = site.run(&["call", "task_get", r#"{"id": 9}"#]);
    assert!(refused.stdout.starts_with(r#"{"error":"not_found""#), "{refused:?}");
    assert_eq!(refused.code, 1);
    assert_eq!(site.run(&["call", "task_get", "TDM-1"]).code, 2);
    assert!(site.run(&["call", "task_approve"]).refusal().contains("queue_next"));
}

#[test]
fn a_line_that_cannot_be_read_is_answered_and_the_next_is_served() {
    let site = Site::new();
    let long =
        format!(r#"{{"jsonrpc": "2.0", "id": 5, "method": "ping", "params": {{"a": "{}"}}}}"#, "a".repeat(17 << 20));
    let lines = [
        "not json",
        "",
        r#"{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "#,
        r#"{"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "\ud83d"}, "id": "three"}"#,
        r#"{"id": 4}"#,
        &long,
        r#"{"jsonrpc": "2.0", "id": 6, "result": {}}"#,
        r#"{"jsonrpc": "2.0", "id": 7, "method": "ping"}"#,
    ];
    let said = crate::site::Ran::of(&mut site.tandem(&["mcp"]), &lines.join("\n")).ok();
    let answers = said.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(
        json!(answers.map(|answer| json!([answer["id"], answer["error"]["code"]])).collect::<Vec<_>>()),
        json!([[null, -32700], [2, -32700], ["three", -32700], [4, -32600], [5, -32600], [7, null]])
    );
}
