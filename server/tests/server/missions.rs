//! What a person reads of a mission.

use serde_json::json;
use tandem_server::store::Store;

use crate::harness::{Site, also_on_postgres, eventually, task, text};

also_on_postgres!(
    a_running_missions_log_has_no_colour_codes_and_its_transcript_is_said_to_be_on_its_way,
    old_papers_are_pruned_once_their_goal_is_finished_and_say_so,
);

#[tokio::test]
async fn a_running_missions_log_has_no_colour_codes_and_its_transcript_is_said_to_be_on_its_way() {
    let site = Site::start().await;
    let (goal, _) = site.approved([task("First")]).await;
    let (_, lease) = site.mission(&goal).await;
    let lines = json!({ "from": 0, "lines": ["\u{1b}[1;31mFAILED\u{1b}[0m\tcart[0]"] });
    site.worker().post(&format!("missions/{lease}/log"), lines).await.unwrap();

    let log = site.owner().get(&format!("missions/{lease}/log?from=0")).await.unwrap();
    assert_eq!(log["lines"], json!(["FAILED\tcart[0]"]));
    let refusal = site.owner().get(&format!("missions/{lease}/transcript")).await.unwrap_err();
    assert!(refusal.message.contains("still running"), "{}", refusal.message);
}

#[tokio::test]
async fn old_papers_are_pruned_once_their_goal_is_finished_and_say_so() {
    let mut site = Site::start().await;
    let mut missions = Vec::new();
    for title in ["Still open", "Finished"] {
        let (goal, tasks) = site.approved([task(title), task("More to do")]).await;
        let (_, lease) = site.mission(&goal).await;
        let (worker, paper) = (site.worker(), json!({ "text": "x".repeat(1 << 20) }));
        worker.post(&format!("missions/{lease}/log"), json!({ "from": 0, "lines": ["One", "Two"] })).await.unwrap();
        worker.post(&format!("missions/{lease}/input"), json!({ "text": "Do it" })).await.unwrap();
        worker.post(&format!("missions/{lease}/transcript"), paper).await.unwrap();
        site.owner().command(json!({ "kind": "cancel", "id": tasks[0] })).await.unwrap();
        site.owner().command(json!({ "kind": "pause", "id": goal })).await.unwrap();
        missions.push((goal, lease));
    }
    let close = async |site: &Site, goal: &str| {
        site.owner().command(json!({ "kind": "close", "id": goal, "reason": "Enough" })).await.unwrap();
    };
    let log =
        async |site: &Site, lease| site.owner().get(&format!("missions/{lease}/log")).await.unwrap()["lines"].take();
    // PostgreSQL gives space back in its own time.
    let megabytes = |site: &Site| match &site.database {
        Some(database) => database.sql("SELECT sum(length(value)) >> 20 FROM blobs").parse::<u64>().unwrap(),
        None => site.home.database().metadata().unwrap().len() >> 20,
    };
    let [(open, spared), (finished, pruned)] = &missions[..] else { unreachable!() };
    close(&site, finished).await;
    site.restart().await;
    assert_eq!((log(&site, *pruned).await, megabytes(&site)), (json!(["One", "Two"]), 2));

    site.configure("keep_logs_days = 0.00002");
    site.restart().await;
    eventually(|| megabytes(&site) == 1).await;
    assert!(text(&log(&site, *pruned).await[0]).starts_with(&format!("The log of {pruned} was pruned on ")));
    for paper in ["input", "transcript"] {
        let refusal = site.owner().get(&format!("missions/{pruned}/{paper}")).await.unwrap_err();
        assert!(refusal.message.starts_with(&format!("The {paper} of {pruned} was pruned on ")), "{refusal}");
    }
    assert_eq!(log(&site, *spared).await, json!(["One", "Two"]));
    assert_eq!(site.app().store.read(Store::paper_bytes).await.unwrap(), (1 << 20) + 12);

    close(&site, open).await;
    eventually(|| megabytes(&site) == 0).await;
    assert_eq!(site.owner().get("verify").await.unwrap()["ok"], true);
}
