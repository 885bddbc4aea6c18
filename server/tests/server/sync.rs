//! The board documents, as a browser receives them.

use automerge::transaction::Transactable;
use automerge::{ROOT, ReadDoc};
use serde_json::{Value, json};
use shared::Rights;
use shared::api::sync::{CLOSE_REVOKED, Down, Up};
use tandem_server::grants;

use crate::browser::Browser;
use crate::harness::{Client, Site, task, task_on, text};

async fn caught_up(site: &Site) -> Browser {
    let mut browser = Browser::open(&site.owner(), Default::default()).await;
    browser.catch_up(site.canvas().state().seq).await;
    browser
}

async fn finish(agent: &Client, id: &str) {
    agent.call("task_claim", json!({ "id": id })).await.unwrap();
    agent.call("task_complete", json!({ "id": id, "result": "Done" })).await.unwrap();
}

fn keys(browser: &Browser) -> Vec<String> {
    browser.board.values().flat_map(|document| document.keys(ROOT)).collect()
}

#[tokio::test]
async fn a_board_that_follows_each_change_equals_one_that_opens_afterwards() {
    let site = Site::start().await;
    let mut follower = caught_up(&site).await;
    let (mut first, mut after) = (task_on("First", &["a.rs"]), task("Second"));
    (first["key"], after["depends_on"]) = (json!("first"), json!(["first"]));
    let (_, tasks) = site.approved([first, after, task_on("Third", &["a.rs"])]).await;
    let agent = site.agent("ada").await;
    for (tool, arguments) in [
        ("task_claim", json!({ "id": tasks[0] })),
        ("task_complete", json!({ "id": tasks[0], "result": "Done" })),
        ("task_claim", json!({ "id": tasks[1] })),
        ("task_release", json!({ "id": tasks[1], "kind": "question", "reason": "Which?" })),
        ("doc_write", json!({ "name": "notes", "text": "Hello" })),
        ("memory_write", json!({ "key": "slow", "text": "The suite" })),
    ] {
        agent.call(tool, arguments).await.unwrap();
        let state = site.canvas().state();
        follower.catch_up(state.seq).await;
        for task in state.tasks.values() {
            assert_eq!(follower.view(&format!("task/{}", task.id)), json!(state.task_for_person(task)), "after {tool}");
        }
    }
    assert_eq!(follower.view("inbox")[0]["subject"], tasks[1]);

    site.rooms().boards.rebuild(&site.canvas());
    let followed: Vec<_> = keys(&follower).into_iter().map(|key| (follower.view(&key), key)).collect();
    follower.take_batch().await;
    assert_eq!(keys(&follower).into_iter().map(|key| (follower.view(&key), key)).collect::<Vec<_>>(), followed);
    assert!(follower.board.values().all(|document| document.stats().num_changes == 1), "a rebuild leaves history");
}

#[tokio::test]
async fn finished_work_leaves_the_board() {
    let site = Site::start().await;
    let (_, tasks) = site.approved((0..71).map(|number| task(&format!("Part {number}")))).await;
    let (mut browser, agent) = (caught_up(&site).await, site.agent("ada").await);
    for id in &tasks[..70] {
        finish(&agent, id).await;
    }
    browser.catch_up(site.canvas().state().seq).await;

    assert_eq!(keys(&browser).iter().filter(|key| key.starts_with("task/")).count(), 61);
    assert_eq!(browser.view("task/TDM-1"), Value::Null);
    assert_eq!(browser.view("task/TDM-71")["state"], "approved");
    assert_eq!(browser.view("goal/G-1")["counts"]["done"], 70);
    assert_eq!((&browser.view("totals")["goals"], &browser.view("totals")["done"]), (&json!(1), &json!(70)));

    let found = site.owner().get("done?filter=PART+0+tdm-1").await.unwrap();
    assert_eq!((&found["lanes"][0]["count"], &found["earlier"]), (&json!(3), &json!(0)), "TDM-1, TDM-10 and TDM-11");
    assert_eq!(site.owner().get("done?show=assigned").await.unwrap()["lanes"], json!([]));
    let all = site.owner().get("done?show=unchecked").await.unwrap();
    assert_eq!((&all["lanes"][0]["count"], all["lanes"][0]["latest"].as_array().unwrap().len()), (&json!(70), 3));
}

#[tokio::test]
async fn a_kept_copy_is_sent_only_what_it_lacks_also_after_a_restart() {
    let mut site = Site::start().await;
    site.approved([task("First")]).await;
    let kept = caught_up(&site).await.board;
    site.restart().await;
    site.agent("ada").await;

    let mut browser = Browser::open(&site.owner(), kept).await;
    browser.catch_up(site.canvas().state().seq).await;

    assert_eq!(browser.parts.iter().map(|part| &*part.name).collect::<Vec<_>>(), ["canvas"]);
}

#[tokio::test]
async fn a_browser_that_writes_to_its_board_changes_nobody_and_is_corrected() {
    let site = Site::start().await;
    site.agent("ada").await.call("plan_propose", json!({ "goal": "Login", "tasks": [task("First")] })).await.unwrap();
    let mut forger = caught_up(&site).await;
    let copy = forger.board.get_mut("tasks/0").unwrap();
    copy.transact(|edit| edit.put(ROOT, "task/TDM-1", r#"{"state":"approved"}"#)).unwrap();
    let change = copy.get_last_local_change().unwrap().raw_bytes().to_vec();
    forger.send(Up::Edit { name: "tasks/0".into(), more: false }, vec![change]).await;
    forger.next().await.unwrap_err();

    assert_eq!(caught_up(&site).await.view("task/TDM-1")["state"], "proposed");
    let mut returned = Browser::open(&site.owner(), forger.board).await;
    returned.take_batch().await;
    assert_eq!(returned.view("task/TDM-1")["state"], "proposed");
}

#[tokio::test]
async fn history_stays_bounded_and_a_board_that_reads_nothing_holds_up_nobody() {
    let site = Site::start().await;
    let (_, tasks) = site.approved([task("Chatty")]).await;
    let (mut stalled, mut browser) = (caught_up(&site).await, caught_up(&site).await);
    let agent = site.agent("ada").await;
    agent.call("task_claim", json!({ "id": tasks[0] })).await.unwrap();
    // Together far more than the sockets' buffers hold.
    for number in 0..60 {
        let note = format!("{number} {}", "word ".repeat(12_000));
        agent.call("task_progress", json!({ "id": tasks[0], "note": note })).await.unwrap();
        browser.catch_up(site.canvas().state().seq).await;
        assert!(browser.board["tasks/0"].stats().num_changes < 10);
    }
    stalled.catch_up(site.canvas().state().seq).await;
    assert_eq!(stalled.view("task/TDM-1"), browser.view("task/TDM-1"));
}

#[tokio::test]
async fn revoking_a_credential_closes_its_socket() {
    let site = Site::start().await;
    let member = site.credential(Rights::Member, "mo").await;
    let mut browser = Browser::connect(&member).await;
    browser.open_text("briefing").await;

    let id = text(&member.get("/whoami").await.unwrap()["id"]);
    grants::revoke(site.app(), &shared::Actor::server(), &id).await.unwrap();

    assert_eq!(browser.next().await.unwrap_err(), Some(CLOSE_REVOKED));
}

#[tokio::test]
async fn a_ping_is_answered() {
    let site = Site::start().await;
    let mut browser = caught_up(&site).await;
    browser.send(Up::Ping, Vec::new()).await;
    assert_eq!(browser.next().await.unwrap().message, Down::Pong);
}
