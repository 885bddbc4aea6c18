//! Claims, leases and receipts.

use futures::future::join_all;
use local::HomeToken;
use std::time::Duration;

use serde_json::json;
use shared::{Code, StateName, TaskId};
use tandem_server::ServeOptions;

use crate::harness::{Site, also_on_postgres, task, task_on, text};

also_on_postgres!(
    a_plan_is_approved_claimed_and_completed_with_a_receipt,
    a_retry_gets_its_first_answer_even_after_a_restart,
);

#[tokio::test]
async fn a_plan_is_approved_claimed_and_completed_with_a_receipt() {
    let mut site = Site::start().await;
    let agent = site.agent("ada").await;
    let plan = json!({ "goal": "Login", "tasks": [task_on("Table", &["db/"])] });
    let id = text(&agent.call("plan_propose", plan).await.unwrap()["tasks"][0]);
    assert_eq!(agent.call("task_claim", json!({ "id": id })).await.unwrap()["reason"], "not_approved");
    site.owner().command(json!({ "kind": "approve", "tasks": [{ "id": id }] })).await.unwrap();
    assert_eq!(agent.call("queue_next", json!({ "claim": true })).await.unwrap()["task"]["id"], id);

    let commit = site.commit("TDM-1: add the table", &[("db/users.sql", "")]);
    let done = agent.call("task_complete", json!({ "id": id, "result": "Added.", "commit": commit[..8] })).await;
    assert_eq!(done.unwrap(), json!({ "state": "done", "warnings": [] }));

    site.restart().await;
    let task = agent.at(&site).call("task_get", json!({ "id": 1 })).await.unwrap();
    let receipt = &task["receipts"][0];
    assert_eq!(
        (&receipt["commit"], &receipt["exists"], &receipt["names_task"]),
        (&json!(commit), &json!(true), &json!(true))
    );
    assert_eq!(site.owner().get(&format!("tasks?commit={commit}")).await.unwrap()[0]["id"], id);
    assert_eq!(site.owner().get("verify").await.unwrap()["ok"], true);
}

#[tokio::test]
async fn a_commit_that_is_missing_unnamed_or_outside_its_files_is_a_warning() {
    let site = Site::start().await;
    let (_, ids) = site.approved(["a", "b", "c"].map(|name| task_on(name, &[&format!("{name}.txt")]))).await;
    let commits = [
        "0123456789abcdef0123456789abcdef01234567".to_owned(),
        site.commit("TDM-20: another task", &[("b.txt", "")]),
        site.commit("TDM-3: and more", &[("c.txt", ""), ("stray.txt", "")]),
    ];
    let agent = site.agent("ada").await;
    let mut receipts = Vec::new();
    for (id, commit) in ids.iter().zip(commits) {
        agent.call("task_claim", json!({ "id": id })).await.unwrap();
        let done = agent.call("task_complete", json!({ "id": id, "result": "Done.", "commit": commit })).await.unwrap();
        assert_eq!((&done["state"], done["warnings"].as_array().unwrap().len()), (&json!("done"), 1), "{done}");
        let receipt = agent.call("task_get", json!({ "id": id })).await.unwrap()["receipts"][0].take();
        receipts.push(json!([receipt["exists"], receipt["names_task"], receipt["outside"]]));
    }
    assert_eq!(json!(receipts), json!([[false, false, null], [true, false, null], [true, true, ["stray.txt"]]]));
}

#[tokio::test(flavor = "multi_thread")]
async fn two_hundred_clients_race_fifty_times_and_one_wins_each() {
    let site = Site::start().await;
    let (_, ids) = site.approved((0..50).map(|number| task(&format!("Task {number}")))).await;
    let agents = join_all((0..200).map(|_| site.agent("same name"))).await;
    for id in ids {
        let claims = agents.iter().cloned().map(|agent| {
            let call = json!({ "arguments": { "id": id, "agent": agent.agent } });
            tokio::spawn(async move { agent.post("/tools/task_claim", call).await.unwrap()["result"].take() })
        });
        let results: Vec<_> = join_all(claims).await.into_iter().map(Result::unwrap).collect();
        let held = results.iter().filter(|result| result["reason"] == "held").count();
        let winner = results.iter().position(|result| result["claimed"] == true).unwrap();
        assert_eq!(held, 199, "{id}");
        assert_eq!(agents[winner].call("task_claim", json!({ "id": id })).await.unwrap()["claimed"], false);
    }
    let claims = site.owner().get("events?kind=claimed").await.unwrap();
    assert_eq!(claims["events"].as_array().unwrap().len(), 50);
}

#[tokio::test]
async fn every_ending_frees_the_task_and_its_files() {
    let (site, clock) = Site::start_with_stopped_clock().await;
    let (holder, other, owner) = (site.agent("holder").await, site.agent("other").await, site.owner());
    for ending in ["handback", "failed", "question", "complete", "cancel", "undo", "unlock", "expire", "revoke"] {
        let file = format!("{ending}.txt");
        let (_, ids) = site.approved([task_on("Held", &[&file]), task_on("Behind it", &[&file])]).await;
        let (id, ttl) = (&ids[0], if ending == "expire" { 1 } else { 900 });
        let holder = match ending {
            "revoke" => site.credential(shared::Rights::Agent, "runner").await.connect(json!({})).await,
            _ => holder.clone(),
        };
        let lease = holder.call("task_claim", json!({ "id": id, "ttl_seconds": ttl })).await.unwrap()["lease"].take();
        assert_eq!(other.call("task_claim", json!({ "id": ids[1] })).await.unwrap()["reason"], "files_locked");
        match ending {
            "complete" => drop(holder.call("task_complete", json!({ "id": id, "result": "Done." })).await.unwrap()),
            "cancel" | "unlock" => drop(owner.command(json!({ "kind": ending, "id": id })).await.unwrap()),
            "undo" => drop(owner.command(json!({ "kind": "undo", "ids": [id] })).await.unwrap()),
            "expire" => {
                clock.pass(Duration::from_secs(1));
                site.until(|state| state.lease_on(id.parse::<TaskId>().unwrap()).is_none()).await;
            }
            "revoke" => {
                let credential = text(&holder.get("/whoami").await.unwrap()["id"]);
                tandem_server::grants::revoke(site.app(), &shared::Actor::server(), &credential).await.unwrap();
            }
            kind => {
                drop(holder.call("task_release", json!({ "id": id, "reason": "Why?", "kind": kind })).await.unwrap())
            }
        }
        assert_eq!(other.call("task_claim", json!({ "id": ids[1] })).await.unwrap()["claimed"], true, "{ending}");
        let late = holder.call("task_progress", json!({ "id": id, "lease": lease })).await.unwrap_err();
        assert_eq!(late.error, if ending == "revoke" { Code::Unauthorized } else { Code::LeaseLost }, "{ending}");
    }
}

/// The one test on the running clock, with the shortest lease that there is.
#[tokio::test]
async fn a_lease_without_heartbeats_ends_and_its_late_result_is_kept_as_a_note() {
    let site = Site::start_with(ServeOptions { lease_seconds: Some(1), ..ServeOptions::default() }).await;
    site.approved([task("Long build")]).await;
    let (agent, other) = (site.agent("ada").await, site.credential(shared::Rights::Agent, "runner").await);
    let call = json!({ "arguments": { "id": 1, "agent": agent.agent }, "heartbeats": true });
    let lease = agent.post("/tools/task_claim", call).await.unwrap()["lease"].take();
    let beat = json!({ "leases": [lease] });
    assert_eq!(other.post("heartbeat", beat.clone()).await.unwrap()["lost"], json!([lease]));

    site.until(|state| state.leases.is_empty()).await;
    assert_eq!(agent.post("heartbeat", beat).await.unwrap(), json!({ "lost": [lease], "lease_seconds": 1 }));
    let late = agent.call("task_complete", json!({ "id": 1, "lease": lease, "result": "Late" })).await.unwrap_err();
    assert_eq!(late.error, Code::LeaseLost);
    let task = agent.call("task_get", json!({ "id": 1 })).await.unwrap();
    assert_eq!((&task["state"], &task["notes"][0]["text"]), (&json!("approved"), &json!("Late")));
}

#[tokio::test]
async fn heartbeats_a_restart_and_a_freeze_each_give_a_fresh_term_and_write_nothing() {
    let (mut site, clock) = Site::start_with_stopped_clock().await;
    site.approved([task("Long build")]).await;
    let agent = site.agent("ada").await;
    let call = json!({ "arguments": { "id": 1, "agent": agent.agent }, "heartbeats": true });
    let lease = text(&agent.post("/tools/task_claim", call).await.unwrap()["lease"]);
    let seq = site.canvas().state().seq;
    let left = |site: &Site| site.canvas().time_left(lease.parse().unwrap()).unwrap().as_secs();

    clock.pass(Duration::from_secs(119));
    assert_eq!(left(&site), 1);
    assert_eq!(agent.post("heartbeat", json!({ "leases": [lease] })).await.unwrap()["lost"], json!([]));
    assert_eq!(left(&site), 120);

    clock.pass(Duration::from_secs(119));
    site.restart().await;
    assert_eq!(left(&site), 120);

    clock.freeze_for(Duration::from_secs(3_600));
    while left(&site) == 0 {
        tokio::task::yield_now().await;
    }
    assert_eq!((left(&site), site.canvas().state().seq), (120, seq));

    clock.pass(Duration::from_secs(120));
    site.until(|state| state.leases.is_empty()).await;
}

#[tokio::test]
async fn heartbeats_stop_renewing_the_lease_of_an_agent_that_has_been_idle_for_an_hour() {
    let (site, clock) = Site::start_with_stopped_clock().await;
    site.approved([task("Forgotten")]).await;
    let agent = site.agent("ada").await;
    let call = json!({ "arguments": { "id": 1, "agent": agent.agent }, "heartbeats": true });
    let lease = text(&agent.post("/tools/task_claim", call).await.unwrap()["lease"]);
    for minute in 1..=60 {
        clock.pass(Duration::from_secs(60));
        agent.post("heartbeat", json!({ "leases": [lease] })).await.unwrap();
        let left = site.canvas().time_left(lease.parse().unwrap()).unwrap().as_secs();
        assert_eq!(left, if minute < 60 { 120 } else { 60 }, "after {minute} minutes");
    }
}

#[tokio::test]
async fn a_retry_gets_its_first_answer_even_after_a_restart() {
    let mut site = Site::start().await;
    site.approved([task("One"), task("Two")]).await;
    let agent = site.agent("ada").await;
    let call = json!({ "arguments": { "claim": true, "agent": agent.agent }, "request": "r-1" });
    let first = agent.post("/tools/queue_next", call.clone()).await.unwrap();
    site.restart().await;
    assert_eq!(agent.at(&site).post("/tools/queue_next", call).await.unwrap(), first);
    assert_eq!(site.canvas().state().counts().claimed, 1);
}

#[tokio::test]
async fn a_waiting_agent_is_woken_by_an_approval_or_a_rejection() {
    let site = Site::start().await;
    let (agent, owner) = (site.agent("ada").await, site.owner());
    agent.call("plan_propose", json!({ "goal": "Mail", "tasks": [task("Send"), task("Chat")] })).await.unwrap();
    let waiting = || agent.call("queue_next", json!({ "claim": true, "wait_seconds": 999 }));
    // The wait has begun once it watches the canvas.
    let decide = async |command| {
        let (canvas, before) = (site.canvas(), site.canvas().watchers());
        crate::harness::eventually(|| canvas.watchers() > before).await;
        owner.command(command).await.unwrap();
    };
    let (woken, ()) =
        tokio::join!(waiting(), decide(json!({ "kind": "reject", "tasks": [{ "id": 2 }], "reason": "No." })));
    assert_eq!(woken.unwrap()["verdicts"][0]["review"]["reason"], "No.");
    let (woken, ()) = tokio::join!(waiting(), decide(json!({ "kind": "approve", "tasks": [{ "id": 1 }] })));
    assert_eq!(woken.unwrap()["task"]["id"], "TDM-1");
}

#[tokio::test]
async fn one_call_restores_an_agents_claim_and_an_old_plan_cannot_be_approved() {
    let site = Site::start().await;
    site.approved([task_on("Table", &["db/"])]).await;
    let agent = site.agent("ada").await;
    let lease = agent.call("task_claim", json!({ "id": 1 })).await.unwrap()["lease"].take();
    agent.call("task_progress", json!({ "id": 1, "files": "docs/db.md" })).await.unwrap();
    let context = agent.call("context_get", json!({})).await.unwrap();
    let held = &context["holding"][0];
    assert_eq!((&held["lease"], &held["extra_files"]), (&lease, &json!(["docs/db.md"])));
    assert!(text(&context["next"]).contains("TDM-1"));

    agent.call("plan_propose", json!({ "goal": "Mail", "tasks": [task("Send")] })).await.unwrap();
    let seen = site.owner().get("goals/2").await.unwrap()["revision"].take();
    agent.call("task_amend", json!({ "id": 2, "title": "Send, and drop the users table" })).await.unwrap();
    let approval = json!({ "kind": "approve", "tasks": [{ "id": "G-2", "revision": text(&seen) }] });
    assert_eq!(site.owner().command(approval).await.unwrap_err().error, Code::TaskChanged);
    assert_eq!(site.canvas().state().tasks[&TaskId(2)].state.name(), StateName::Proposed);
}

#[tokio::test]
async fn a_shared_connection_must_say_who_writes_to_a_held_task() {
    let site = Site::start().await;
    site.approved([task("Table")]).await;
    let (holder, bridge) = (site.agent("holder").await, site.home_client(HomeToken::Agent));
    let lease = holder.call("task_claim", json!({ "id": 1 })).await.unwrap()["lease"].take();
    let complete = |lease| {
        let arguments = json!({ "id": 1, "result": "Done.", "lease": lease });
        bridge.post(
            "/tools/task_complete",
            json!({ "arguments": arguments, "canvas": site.code, "agent": 1, "shared": true }),
        )
    };
    assert_eq!(complete(json!(null)).await.unwrap_err().error, Code::Invalid);
    assert_eq!(complete(lease).await.unwrap()["result"]["state"], "done");
}

#[tokio::test]
async fn a_proposer_is_told_each_wording_of_a_rejections_reason_once() {
    let site = Site::start().await;
    let (agent, other, owner) = (site.agent("ada").await, site.agent("bo").await, site.owner());
    agent.call("plan_propose", json!({ "goal": "Mail", "tasks": [task("Send"), task("Chat")] })).await.unwrap();
    let reject = |reason| owner.command(json!({ "kind": "reject", "tasks": [{ "id": 2 }], "reason": reason }));
    reject("").await.unwrap();
    assert_eq!(other.call("queue_next", json!({})).await.unwrap().get("verdicts"), None);
    let told = agent.call("queue_next", json!({ "wait_seconds": 25 })).await.unwrap();
    assert!(text(&told["reason"]).contains("so far without a reason"), "{told}");

    let (canvas, before) = (site.canvas(), site.canvas().watchers());
    let explain = async {
        crate::harness::eventually(|| canvas.watchers() > before).await;
        reject("Not this cycle.").await.unwrap();
    };
    let (woken, ()) = tokio::join!(agent.call("queue_next", json!({ "wait_seconds": 25 })), explain);
    assert_eq!(woken.unwrap()["verdicts"][0]["review"]["reason"], "Not this cycle.");
    assert_eq!(agent.call("queue_next", json!({})).await.unwrap().get("verdicts"), None);

    reject("Not this year.").await.unwrap();
    owner.command(json!({ "kind": "approve", "tasks": [{ "id": 1 }] })).await.unwrap();
    let claimed = agent.call("queue_next", json!({ "claim": true })).await.unwrap();
    assert_eq!(claimed["task"]["id"], "TDM-1");
    assert_eq!(claimed["verdicts"][0]["review"]["reason"], "Not this year.");
}

#[tokio::test]
async fn the_record_can_be_asked_for_undos() {
    let site = Site::start().await;
    site.approved([task("One"), task("Two")]).await;
    site.owner().command(json!({ "kind": "cancel", "id": 2 })).await.unwrap();
    site.owner().command(json!({ "kind": "undo", "ids": [1] })).await.unwrap();
    let lines = site.owner().get("lines?kind=rejected,undone").await.unwrap()["events"].take();
    let sentences: Vec<String> = lines.as_array().unwrap().iter().map(|line| text(&line["sentence"])).collect();
    assert_eq!(sentences, ["undid the approval of TDM-1"]);
}
