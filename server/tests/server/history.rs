//! Finished work lies in a file beside the snapshot, and is as usable as any other.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};
use shared::Code;

use crate::harness::{Site, text};

const TASKS: usize = 1_100;

/// All are done but the last, which keeps their goal open.
fn import() -> Value {
    let task = |number: usize| {
        let status = if number < TASKS { "done" } else { "open" };
        let draft = json!({ "title": format!("Chore{number}x"), "done_when": "It is swept" });
        json!({ "source": format!("old:{number}"), "status": status, "draft": draft })
    };
    let tasks: Vec<_> = (1..=TASKS).map(task).collect();
    json!({ "kind": "import", "goals": [{ "source": "old", "title": "Chores", "tasks": tasks }] })
}

async fn with_history() -> Site {
    let site = Site::start().await;
    site.owner().command(import()).await.unwrap();
    site.until(|state| state.shelved_bytes() > 0).await;
    site
}

fn page_file(site: &Site) -> PathBuf {
    let [name] =
        &site.files_with("Chore7x").into_iter().filter(|it| it.starts_with("snapshots")).collect::<Vec<_>>()[..]
    else {
        panic!("a finished task is not in exactly one file of the snapshot")
    };
    assert!(name.contains("pages-"), "{name}");
    site.home.join(name)
}

#[tokio::test]
async fn a_shelved_task_is_shown_listed_found_and_built_on_before_and_after_its_file_is_deleted() {
    let mut site = with_history().await;
    site.restart().await;
    std::fs::remove_dir_all(page_file(&site).parent().unwrap()).unwrap();
    let owner = site.owner();
    let ids = |tasks: &Value| tasks.as_array().unwrap().iter().map(|task| text(&task["id"])).collect::<Vec<_>>();
    assert_eq!(owner.get("tasks/7").await.unwrap()["title"], "Chore7x");
    assert_eq!(ids(&owner.get("tasks?state=done&goal=G-1&after=500&limit=2").await.unwrap()), ["TDM-501", "TDM-502"]);
    assert_eq!(ids(&owner.get("search?query=Chore7x&state=done").await.unwrap()["results"]), ["TDM-7"]);
    assert_eq!(owner.get("goals/G-1/closeout").await.unwrap()["conditions"].as_array().unwrap().len(), TASKS);
    owner.command(import()).await.unwrap();
    assert_eq!(site.canvas().state().tasks.len(), TASKS);

    site.approved([json!({ "title": "Next", "done_when": "It shines", "depends_on": ["TDM-7"] })]).await;
    assert_eq!(ids(&owner.get("tasks?depends_on=7").await.unwrap()), ["TDM-1101"]);
    owner.command(json!({ "kind": "send_back", "id": 7, "reason": "Dusty" })).await.unwrap();
    assert_eq!(owner.get("tasks/1101").await.unwrap()["waiting_on"][0]["task"], "TDM-7");
    assert_eq!(owner.get("verify").await.unwrap()["ok"], true);
}

#[tokio::test]
async fn a_damaged_page_is_an_error_until_the_state_has_been_made_anew() {
    let mut site = with_history().await;
    site.stop().await;
    let file = page_file(&site);
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace("Chore7x", "Wrong7x")).unwrap();
    site.serve().await;
    let damaged = site.canvas().state().shelf().unwrap().clone();
    let refusal = site.agent("ada").await.call("task_get", json!({ "id": 7 })).await.unwrap_err();
    assert!(refusal.error == Code::Unavailable && refusal.message.contains("being made anew"), "{refusal}");

    site.until(|state| state.shelf().is_none_or(|shelf| !Arc::ptr_eq(shelf, &damaged))).await;
    site.owner().command(json!({ "kind": "send_back", "id": 7, "reason": "Dusty" })).await.unwrap();
    assert_eq!(site.owner().get("tasks/7").await.unwrap()["title"], "Chore7x");
}
