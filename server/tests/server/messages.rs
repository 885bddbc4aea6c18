//! A person's messages on their way to agents and workers, and in the store.

use serde_json::{Value, json};
use shared::Code;

use crate::harness::{Site, also_on_postgres, task};

also_on_postgres!(
    an_agent_gets_each_message_once_and_a_lost_reply_is_repeated_after_a_restart,
    messages_are_found_exported_and_redacted,
);

async fn tell(site: &Site, id: &str, text: &str) {
    site.owner().command(json!({ "kind": "tell", "id": id, "text": text })).await.unwrap();
}

fn texts(result: &Value) -> Vec<&str> {
    result["messages"].as_array().into_iter().flatten().map(|message| message["text"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn an_agent_gets_each_message_once_and_a_lost_reply_is_repeated_after_a_restart() {
    let mut site = Site::start().await;
    let (goal, _) = site.approved([task("One"), task("Two")]).await;
    let ada = site.agent("ada").await;
    tell(&site, &goal, "Be brief.").await;
    assert_eq!(texts(&ada.call("task_claim", json!({ "id": 1 })).await.unwrap()), ["Be brief."]);

    tell(&site, "TDM-1", "Use tabs.").await;
    let look_up = json!({ "arguments": { "agent": ada.agent } });
    assert!(texts(&ada.post("/tools/context_get", look_up).await.unwrap()["result"]).is_empty(), "no model reads it");
    let progress = json!({ "arguments": { "agent": ada.agent, "id": 1 }, "request": "first" });
    assert_eq!(texts(&ada.post("/tools/task_progress", progress.clone()).await.unwrap()["result"]), ["Use tabs."]);
    tell(&site, "TDM-1", "No, spaces.").await;
    site.restart().await;
    let ada = ada.at(&site);
    assert_eq!(texts(&ada.post("/tools/task_progress", progress).await.unwrap()["result"]), ["Use tabs."]);

    let completion = json!({ "arguments": { "agent": ada.agent, "id": 1, "result": "Tabs" }, "request": "second" });
    for _ in 0..2 {
        let refusal = ada.post("/tools/task_complete", completion.clone()).await.unwrap_err();
        assert!(refusal.error == Code::TaskChanged && refusal.message.ends_with(": No, spaces."), "{refusal}");
    }
    assert_eq!(ada.call("task_progress", json!({ "id": 1, "reply": "Spaces." })).await.unwrap(), json!({ "ok": true }));
    assert_eq!(site.owner().get("tasks/TDM-1").await.unwrap()["told"][1]["responses"][0]["text"], "Spaces.");

    tell(&site, "TDM-1", "Two of them.").await;
    let found = ada.call("search", json!({})).await.unwrap();
    assert_eq!((texts(&found), &found["messages_about"]), (vec!["Two of them."], &json!("TDM-1")));
    ada.call("task_claim", json!({ "id": 2 })).await.unwrap();
    tell(&site, "TDM-2", "Yours too.").await;
    let first = ada.call("task_get", json!({ "id": 1 })).await.unwrap();
    assert!(texts(&first).is_empty() && first["said"].as_array().unwrap().len() == 4, "{first}");
    assert_eq!(texts(&ada.call("task_get", json!({ "id": 2 })).await.unwrap()), ["Yours too."]);
    assert_eq!(ada.call("task_complete", json!({ "id": 1, "result": "Spaces" })).await.unwrap()["state"], "done");
}

#[tokio::test]
async fn a_waiting_worker_is_woken_and_what_it_takes_comes_in_no_reply() {
    let site = Site::start().await;
    let (goal, _) = site.approved([task("One")]).await;
    let (model, lease) = site.mission(&goal).await;
    let (worker, route) = (site.worker(), format!("missions/{lease}/messages"));
    let (waiting, ()) = tokio::join!(worker.get(&route), tell(&site, &goal, "Use tabs."));
    assert_eq!(waiting.unwrap()[0]["text"], "Use tabs.");

    tell(&site, "TDM-1", "And sort them.").await;
    worker.command(json!({ "kind": "listen", "lease": lease, "through": "M-1" })).await.unwrap();
    assert_eq!(texts(&model.call("task_progress", json!({})).await.unwrap()), ["And sort them."]);
    let canvas = site.canvas();
    let (ended, _) = tokio::join!(worker.get(&route), canvas.observe(shared::Observation::Expired { lease }));
    assert_eq!(ended.unwrap_err().error, Code::LeaseLost);
}

#[tokio::test]
async fn messages_are_found_exported_and_redacted() {
    let mut site = Site::start().await;
    let (goal, _) = site.approved([task("One")]).await;
    let ada = site.agent("ada").await;
    ada.call("task_claim", json!({ "id": 1 })).await.unwrap();
    tell(&site, "TDM-1", "The key is hunter2222.").await;
    tell(&site, &goal, "For all of you: hunter2222.").await;
    let completion = json!({ "arguments": { "agent": ada.agent, "id": 1, "result": "Done" }, "request": "first" });
    ada.post("/tools/task_complete", completion).await.unwrap_err();
    ada.call("task_progress", json!({ "id": 1, "reply": "Got hunter2222, marmalade." })).await.unwrap();

    for (query, expected) in [("hunter2222", vec!["G-1", "TDM-1"]), ("marmalade", vec!["G-1"])] {
        let found = ada.call("search", json!({ "query": query })).await.unwrap();
        let mut ids: Vec<_> =
            found["results"].as_array().unwrap().iter().map(|hit| hit["id"].as_str().unwrap()).collect();
        ids.sort_unstable();
        assert_eq!(ids, expected);
    }
    let export = site.owner().request(reqwest::Method::GET, "export?format=markdown").send().await.unwrap();
    let page = export.text().await.unwrap();
    assert_eq!(page.matches("hunter2222").count(), 3, "{page}");

    site.owner().post("redactions", json!({ "secret": "hunter2222" })).await.unwrap();
    site.restart().await;
    assert_eq!(site.files_with("hunter2222"), [""; 0]);
    let message = &site.owner().get("tasks/TDM-1").await.unwrap()["told"][0];
    assert_eq!(message["hearings"][0]["by"], "ada", "it is still delivered");
}
