//! A diff since a person last looked.

use serde_json::{Value, json};
use shared::Rights;

use crate::harness::{Client, Site, task_on, text};

/// Far enough apart that a change to one is no change to its neighbours.
fn list(first: &str, last: &str) -> String {
    format!("{first}\n{}{last}\n", "same\n".repeat(10))
}

async fn look(person: &Client, id: &str) {
    let commit = person.get(&format!("diff/{id}")).await.unwrap()["commit"].clone();
    person.post(&format!("diff/{id}/looks"), json!({ "commit": commit })).await.unwrap();
}

/// The added and removed lines, each after its file's name.
async fn news(person: &Client, id: &str) -> (Vec<String>, Value) {
    let diff = person.get(&format!("diff/{id}?since=true")).await.unwrap();
    let mut lines = Vec::new();
    for file in diff["files"].as_array().unwrap() {
        for line in file["hunks"].as_array().unwrap().iter().flat_map(|hunk| hunk["lines"].as_array().unwrap()) {
            match (line["old"].is_null(), line["new"].is_null()) {
                (true, _) => lines.push(format!("{} +{}", text(&file["path"]), text(&line["text"]))),
                (_, true) => lines.push(format!("{} -{}", text(&file["path"]), text(&line["text"]))),
                _ => {}
            }
        }
    }
    (lines, diff)
}

#[tokio::test]
async fn only_what_the_work_changed_since_is_shown_through_rebases_and_conflicts() {
    let mut site = Site::start().await;
    site.commit("List", &[("list.txt", &list("top", "bottom"))]);
    site.approved([task_on("List", &["list.txt", "extra.txt"])]).await;
    let owner = site.owner();
    let bo = site.credential(Rights::Viewer, "bo").await;
    // Each round is done anew on a branch from main, after main has moved on.
    let redo = async |round: u32, base: &[(&str, &str)], work: &[(&str, &str)]| {
        if round > 1 {
            owner.command(json!({ "kind": "send_back", "id": "TDM-1", "reason": "Again" })).await.unwrap();
        }
        site.git(&["checkout", "-q", "main"]);
        site.commit("Others' work", base);
        site.git(&["checkout", "-q", "-B", "work"]);
        let agent = site.agent(&format!("agent-{round}")).await;
        agent.call("task_claim", json!({ "id": "TDM-1" })).await.unwrap();
        let commit = site.commit("TDM-1: List", work);
        agent.call("task_complete", json!({ "id": "TDM-1", "result": "Done", "commit": commit })).await.unwrap();
        commit
    };

    let first = redo(1, &[], &[("list.txt", &list("stars", "bottom")), ("extra.txt", "extra\n")]).await;
    look(&owner, "TDM-1").await;
    look(&owner, "G-1").await;
    assert_eq!(news(&owner, "TDM-1").await.1["looked_at"], Value::Null, "there is no other version yet");

    let base = [("list.txt", &*list("top", "theirs")), ("other.txt", "other\n")];
    redo(2, &base, &[("list.txt", &list("stars", "theirs")), ("extra.txt", "extra\n")]).await;
    let (lines, diff) = news(&owner, "TDM-1").await;
    assert_eq!((lines, &diff["since"]), (vec![], &json!(true)), "a rebase alone is no news");

    redo(3, &[("other.txt", "more\n")], &[("list.txt", &list("dashes", "theirs"))]).await;
    let expected = ["extra.txt -extra", "list.txt -stars", "list.txt +dashes"];
    assert_eq!(news(&owner, "G-1").await.0, expected);
    bo.post("diff/TDM-1/looks", json!({ "commit": first })).await.unwrap();
    assert_eq!(news(&bo, "TDM-1").await.0, ["list.txt -top", "list.txt +dashes"], "bo has seen none of it");
    look(&owner, "TDM-1").await;
    assert_eq!(news(&owner, "TDM-1").await.0, expected, "looking at the news does not make it old");

    // The work is the same file as before, but now it undoes what the base did.
    redo(4, &[("list.txt", &list("numbers", "theirs"))], &[("list.txt", &list("dashes", "theirs"))]).await;
    site.restart().await;
    let objects = site.git(&["count-objects"]);
    let (lines, diff) = news(&crate::access::sign_in(&site, &site.owner()).await, "TDM-1").await;
    assert_eq!(lines, ["list.txt -numbers", "list.txt +dashes"]);
    assert_eq!((&diff["shown_whole"], site.git(&["count-objects"])), (&json!(["list.txt"]), objects));

    site.git(&["reflog", "expire", "--expire=now", "--all"]);
    site.git(&["gc", "-q", "--prune=now"]);
    assert_eq!(news(&site.owner(), "TDM-1").await.0, lines, "a version that is gone is no error");
}
