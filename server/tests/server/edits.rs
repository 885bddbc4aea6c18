//! The edit hook's question.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use shared::{Code, LeaseId, Rights};

use crate::harness::{Client, Site, task_on, text};

async fn claimed(site: &Site) -> (Client, Value) {
    site.approved([task_on("Cart", &["src/cart.rs"])]).await;
    let ada = site.agent("ada").await;
    let claim = ada.call("task_claim", json!({"id": "TDM-1", "ttl_seconds": 900})).await.unwrap();
    (ada, claim["lease"].clone())
}

#[tokio::test]
async fn a_lease_counts_only_with_the_credential_that_holds_it() {
    let site = Site::start().await;
    let (ada, lease) = claimed(&site).await;
    let question = json!({"files": ["free.rs", "src/cart.rs"], "leases": [lease]});
    assert_eq!(ada.post("edits", question.clone()).await.unwrap(), json!({}));

    let answer = site.credential(Rights::Agent, "bo").await.post("edits", question).await.unwrap();
    assert_eq!(
        answer["denial"],
        "src/cart.rs is locked by TDM-1 (Cart), which ada holds. So leave the file alone, in the shell too. \
         If your task cannot do without it, call task_release and say why."
    );
    assert_eq!(ada.post("edits", json!({"files": ["../a"]})).await.unwrap_err().error, Code::Invalid);
}

#[tokio::test]
async fn the_holders_edit_keeps_its_lease_alive_and_nobody_elses_does() {
    let site = Site::start().await;
    let (ada, lease) = claimed(&site).await;
    let id: LeaseId = text(&lease).parse().unwrap();
    let time_left = || site.canvas().time_left(id).unwrap();
    let if_renewed = Instant::now() + Duration::from_secs(900);

    ada.post("edits", json!({"files": ["free.rs"]})).await.unwrap();
    assert!(Instant::now() + time_left() < if_renewed);

    ada.post("edits", json!({"files": ["free.rs"], "leases": [lease]})).await.unwrap();
    let left = time_left();
    assert!(Instant::now() + left >= if_renewed);
}
