//! `/metrics`: who sees what, and that its figures are the record's.

use std::collections::BTreeMap;

use reqwest::Method;
use serde_json::json;
use shared::Code;

use crate::harness::{Client, Site, task, task_on, text};

/// Each series' value, by its name without `tandem_` and its labels without this canvas.
async fn scrape(client: &Client) -> BTreeMap<String, f64> {
    let response = client.raw(Method::GET, "/metrics").send().await.unwrap();
    assert_eq!(response.headers()["content-type"], "text/plain; version=0.0.4; charset=utf-8");
    let canvas = format!("canvas=\"{}\"", client.code);
    let page = response.text().await.unwrap().replace(&format!("{{{canvas}}}"), "").replace(&format!("{canvas},"), "");
    let series = page.lines().filter(|line| !line.starts_with('#')).map(|line| line.rsplit_once(' ').unwrap());
    series.map(|(name, value)| (name.strip_prefix("tandem_").unwrap().to_owned(), value.parse().unwrap())).collect()
}

#[tokio::test]
async fn the_figures_are_the_records_and_outlast_a_restart_with_or_without_a_snapshot() {
    let mut site = Site::start().await;
    let (goal, _) = site.approved(["1 a", "2 b", "3 c", "4 d", "5 d"].map(|it| task_on(it, &[&it[2..]]))).await;
    let agent = site.agent("ada").await;
    for (tool, arguments) in [
        ("task_claim", json!({ "id": 1 })),
        ("task_complete", json!({ "id": 1, "result": "Done." })),
        ("task_claim", json!({ "id": 2 })),
        ("task_release", json!({ "id": 2, "kind": "question", "reason": "Which?" })),
        ("task_claim", json!({ "id": 4 })),
    ] {
        agent.call(tool, arguments).await.unwrap();
    }
    assert_eq!(scrape(&site.owner()).await["queue_depth"], 1.0, "the fifth waits for a lock");
    let (_, lease) = site.mission(&goal).await;
    let cost = json!({ "micros": 250_000, "input_tokens": 900, "unknown": true });
    site.as_worker(json!({ "kind": "report_cost", "lease": lease, "cost": cost })).await;

    let expected = [
        ("queue_depth", 0.0),
        (r#"tasks{state="approved"}"#, 1.0),
        (r#"tasks{state="done"}"#, 1.0),
        (r#"task_wait_seconds_count{state="proposed"}"#, 5.0),
        (r#"task_wait_seconds_bucket{state="approved",le="86400"}"#, 4.0),
        (r#"task_wait_seconds_count{state="needs_you"}"#, 0.0),
        ("inbox_items", 1.0),
        ("missions_running", 2.0),
        (r#"mission_endings_total{ending="finished"}"#, 1.0),
        (r#"mission_endings_total{ending="question"}"#, 1.0),
        (r#"mission_endings_total{ending="failed"}"#, 0.0),
        ("spend_dollars", 0.25),
        (r#"spend_tokens{kind="input"}"#, 900.0),
        ("spend_unknown_missions", 1.0),
    ];
    let assert_expected = |figures: &BTreeMap<String, f64>| {
        assert_eq!(
            expected.map(|(name, _)| (name, figures.get(name).copied())),
            expected.map(|(it, is)| (it, Some(is)))
        );
    };
    let before = scrape(&site.owner()).await;
    assert_expected(&before);
    assert!(before[r#"commit_seconds_bucket{le="+Inf"}"#] >= 10.0 && before["commit_failures_total"] == 0.0);
    for has_snapshot in [true, false] {
        site.stop().await;
        if !has_snapshot {
            let _ = std::fs::remove_dir_all(site.home.join("snapshots"));
        }
        site.serve().await;
        let after = scrape(&site.owner()).await;
        assert_expected(&after);
        let waited = r#"task_wait_seconds_sum{state="approved"}"#;
        assert_eq!(after[waited], before[waited]);
    }
}

#[tokio::test]
async fn a_monitor_sees_its_own_canvas_or_as_the_hosts_all_of_them() {
    let site = Site::start().await;
    site.approved([task("Secret plan")]).await;
    let other = site.owner().post("/canvases", json!({ "name": "A \"b\\} 1" })).await.unwrap();
    let monitor = async |route| site.owner().post(route, json!({ "rights": "monitor" })).await.unwrap();
    let (of_one, of_all) = (monitor("tokens").await, monitor("/tokens").await);
    let series = async |issued: &serde_json::Value| {
        scrape(&site.client(&text(&issued["token"]))).await.into_keys().collect::<Vec<_>>().join("\n")
    };
    let (one, all) = (series(&of_one).await, series(&of_all).await);
    assert!(one.contains(r#"canvas_info{name="my repo"}"#) && !one.contains(&text(&other["code"])), "{one}");
    assert!(all.contains(r#"name="A \"b\\} 1"}"#) && !all.contains("Secret"), "{all}");

    let refused = site.owner().post("/tokens", json!({ "rights": "agent" })).await;
    assert_eq!(refused.unwrap_err().error, Code::Invalid);
    let revoke = async |by: Client| {
        by.request(Method::DELETE, &format!("tokens/{}", text(&of_all["id"]))).send().await.unwrap().status()
    };
    assert_eq!(revoke(site.credential(shared::Rights::Owner, "Bo").await).await, 404);
    assert_eq!(revoke(site.owner()).await, 200);
    let scraped = site.client(&text(&of_all["token"])).raw(Method::GET, "/metrics").send().await;
    assert_eq!(scraped.unwrap().status(), 401);
}
