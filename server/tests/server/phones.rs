//! Pairing, devices and notifications. Every receiver here is the test's own, on loopback.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use axum::{Json, Router};
use reqwest::Method;
use serde_json::{Value, json};
use shared::{Code, Rights};
use tokio::sync::mpsc;

use crate::harness::{Client, PATIENCE, Site, also_on_postgres, eventually, outcome, task, text};

struct Receiver {
    url: String,
    posts: mpsc::UnboundedReceiver<Value>,
    /// How many more requests it answers with 503.
    failures: Arc<AtomicUsize>,
}

impl Receiver {
    async fn start(failures: usize) -> Self {
        let (sender, posts) = mpsc::unbounded_channel();
        let failures = Arc::new(AtomicUsize::new(failures));
        let left = failures.clone();
        let receive = async move |Json(body): Json<Value>| {
            if left.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1)).is_ok() {
                return StatusCode::SERVICE_UNAVAILABLE;
            }
            sender.send(body).unwrap();
            StatusCode::OK
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, Router::new().fallback(receive)).into_future());
        Self { url, posts, failures }
    }

    async fn of(site: &Site, failures: usize) -> Self {
        let receiver = Self::start(failures).await;
        site.owner().post("/channels", json!({ "kind": "webhook", "url": receiver.url })).await.unwrap();
        receiver
    }

    async fn post(&mut self) -> Value {
        tokio::time::timeout(PATIENCE, self.posts.recv()).await.unwrap().unwrap()
    }

    /// The next notification's kind, and its page within the canvas.
    async fn next(&mut self) -> String {
        let notice = self.post().await;
        format!("{} {}", text(&notice["kind"]), text(&notice["path"]).splitn(4, '/').last().unwrap())
    }
}

async fn pair(site: &Site, person: &Client) -> Client {
    let code = person.post("/pairings", json!({})).await.unwrap()["code"].clone();
    let sign_in = json!({ "code": code, "device": "Safari on iPhone" });
    let issued = site.client("").post("/sign-in", sign_in.clone()).await.unwrap();
    assert_eq!(site.client("").post("/sign-in", sign_in).await.unwrap_err().error, Code::Unauthorized);
    site.client(&text(&issued["token"]))
}

#[tokio::test]
async fn pairing_needs_an_address_that_a_phone_can_reach_and_says_what_plain_http_costs() {
    let site = Site::start().await;
    assert!(site.owner().post("/pairings", json!({})).await.unwrap_err().message.contains("tandem share"));
    for (address, warns) in [("http://desk.test:4747", true), ("https://desk.test", false)] {
        site.app().addresses.set_public_url(Some(address)).unwrap();
        let pairing = site.owner().post("/pairings", json!({ "path": "/c/AB/inbox" })).await.unwrap();
        assert_eq!(pairing["url"], format!("{address}/c/AB/inbox#code={}", text(&pairing["code"])));
        assert_eq!(pairing["warning"].is_string(), warns);
    }
}

#[tokio::test]
async fn a_phone_has_its_persons_rights_and_only_that_person_sees_it() {
    let site = Site::start().await;
    site.app().addresses.set_public_url(Some("https://desk.test")).unwrap();
    let (viewer, namesake) = (site.credential(Rights::Viewer, "vi").await, site.credential(Rights::Viewer, "vi").await);
    let phone = pair(&site, &viewer).await;
    let own = phone.get("/whoami").await.unwrap();
    assert_eq!((&own["rights"], &own["canvas"]), (&json!("viewer"), &json!(site.code)));
    assert_eq!(viewer.get("/devices").await.unwrap(), json!([own]));
    assert_eq!(namesake.get("/devices").await.unwrap(), json!([]));

    let (second, path) = (pair(&site, &phone).await, format!("/devices/{}", text(&own["id"])));
    assert_eq!(outcome(namesake.request(Method::DELETE, &path)).await.unwrap_err().error, Code::NotFound);
    outcome(viewer.request(Method::DELETE, &path)).await.unwrap();

    for device in [phone, second] {
        assert_eq!(device.get("/whoami").await.unwrap_err().error, Code::Unauthorized);
    }
}

#[tokio::test]
async fn each_plan_question_stall_and_finish_is_told_once_with_its_page() {
    let site = Site::start().await;
    let (mut receiver, agent, owner) = (Receiver::of(&site, 0).await, site.agent("ada").await, site.owner());
    agent.call("plan_propose", json!({ "goal": "Login", "tasks": [task("Form"), task("Route")] })).await.unwrap();
    assert_eq!(receiver.next().await, "plan goals/G-1/plan");

    agent.call("plan_propose", json!({ "goal": "G-1", "tasks": [task("Afterthought")] })).await.unwrap();
    agent.call("plan_propose", json!({ "goal": "Search", "tasks": [task("Index")] })).await.unwrap();
    assert_eq!(receiver.next().await, "plan goals/G-2/plan");

    owner.command(json!({ "kind": "approve", "tasks": [{ "id": "G-1" }, { "id": "G-2" }] })).await.unwrap();
    let end = async |id: &str, tool: &str, mut arguments: Value| {
        arguments["lease"] = agent.call("task_claim", json!({ "id": id })).await.unwrap()["lease"].clone();
        arguments["id"] = id.into();
        agent.call(tool, arguments).await.unwrap();
    };
    end("TDM-1", "task_release", json!({ "kind": "question", "reason": "Which?" })).await;
    assert_eq!(receiver.next().await, "question tasks/TDM-1");

    for _ in 0..2 {
        end("TDM-2", "task_release", json!({ "kind": "failed", "reason": "Red" })).await;
    }
    assert_eq!(receiver.next().await, "stalled tasks/TDM-2");

    end("TDM-4", "task_complete", json!({ "result": "Indexed" })).await;
    assert_eq!(receiver.next().await, "finished goals/G-2");
}

#[tokio::test]
async fn a_notification_answers_only_the_question_that_it_showed_and_only_where_that_was_asked_for() {
    let mut site = Site::start().await;
    let (_, tasks) = site.approved([task("Form")]).await;
    let mut plain = Receiver::of(&site, 0).await;
    let (mut hook, mut ntfy) = (Receiver::start(0).await, Receiver::start(0).await);
    let add = |kind: &str, url: &str| json!({ "kind": kind, "url": url, "questions": true });
    let channel = site.owner().post("/channels", add("webhook", &hook.url)).await.unwrap();
    let device = crate::access::sign_in(&site, &site.owner()).await;
    device.post("/channels", add("ntfy", &ntfy.url)).await.unwrap();
    let ask = async |site: &Site, name: &str| {
        let agent = site.agent(name).await;
        agent.call("task_claim", json!({ "id": tasks[0] })).await.unwrap();
        let question = json!({ "id": tasks[0], "reason": "Which?", "options": ["Tabs", "Spaces"] });
        agent.call("task_release", question).await.unwrap();
    };
    let tap = async |site: &Site, url: &str| {
        site.client("").post(url.split_once("/api/v1").unwrap().1, json!({})).await.map_err(|refusal| refusal.error)
    };

    ask(&site, "ada").await;
    assert!(!plain.post().await.to_string().contains("Which?"));
    let (first, buttons) = (hook.post().await, ntfy.post().await["actions"].clone());
    assert_eq!((&first["question"], &buttons[1]["label"]), (&json!("Which?"), &json!("Spaces")));
    site.restart().await;
    assert_eq!(tap(&site, &format!("{}A", text(&buttons[1]["url"]))).await, Err(Code::Unauthorized));
    tap(&site, &text(&buttons[1]["url"])).await.unwrap();
    let answered = site.owner().get(&format!("tasks/{}", tasks[0])).await.unwrap();
    assert_eq!((&answered["state"], &answered["answers"][0]["reason"]), (&json!("approved"), &json!("Spaces")));

    ask(&site, "bo").await;
    let second = hook.post().await;
    assert_eq!(tap(&site, &text(&first["options"][0]["url"])).await, Err(Code::Conflict));
    let on_lost_device = text(&ntfy.post().await["actions"][0]["url"]);
    let lost = text(&device.at(&site).get("/whoami").await.unwrap()["id"]);
    outcome(site.owner().request(Method::DELETE, &format!("/devices/{lost}"))).await.unwrap();
    assert_eq!(tap(&site, &on_lost_device).await, Err(Code::Unauthorized));
    outcome(site.owner().request(Method::DELETE, &format!("/channels/{}", text(&channel["id"])))).await.unwrap();
    assert_eq!(tap(&site, &text(&second["options"][0]["url"])).await, Err(Code::Unauthorized));
}

#[tokio::test]
async fn a_goal_whose_workers_have_lost_their_logins_is_told_as_stalled() {
    let site = Site::start().await;
    let (goal, _) = site.approved([task("Form")]).await;
    site.mission(&goal).await;
    let (mut receiver, worker) = (Receiver::of(&site, 0).await, site.credential(Rights::Worker, "laptop").await);
    let account = json!({ "name": "claude", "models": [], "state": "stopped", "message": "Not logged in" });
    let status = json!({ "worker": "w", "computer": "laptop", "roles": [], "models": [], "slots": 1,
        "accounts": [account], "spent_today": {} });
    let watch =
        json!({ "status": status, "missions": [], "wants_offer": true, "wants_idle": false, "wants_tidy": false });
    let notices = async { while receiver.next().await != "stalled workers" {} };
    tokio::select! {
        answer = worker.post("workers/watch", watch) => panic!("{answer:?}"),
        () = notices => {}
    }
}

#[tokio::test]
async fn a_channel_outlives_a_restart_and_a_failed_delivery_is_tried_again() {
    let mut site = Site::start().await;
    let mut receiver = Receiver::of(&site, 1).await;
    site.restart().await;
    site.agent("ada").await.call("plan_propose", json!({ "goal": "Login", "tasks": [task("Form")] })).await.unwrap();
    assert_eq!(receiver.next().await, "plan goals/G-1/plan");
}

#[tokio::test]
async fn what_a_server_still_owed_is_sent_by_the_next_and_what_arrived_is_not_repeated() {
    let mut site = Site::start().await;
    let (_, tasks) = site.approved([task("Form")]).await;
    let mut receiver = Receiver::of(&site, 0).await;
    let propose = async |site: &Site, goal: &str| {
        site.agent("ada").await.call("plan_propose", json!({ "goal": goal, "tasks": [task(goal)] })).await.unwrap();
    };
    let is_noted = |site: &Site, goal: &str| {
        let told = if site.database.is_some() { "convert_from(value, 'UTF8')" } else { "CAST(value AS TEXT)" };
        site.sql(&format!("SELECT {told} FROM blobs WHERE kind = 'told'")).contains(goal)
    };
    propose(&site, "Search").await;
    assert_eq!(receiver.next().await, "plan goals/G-2/plan");
    eventually(|| is_noted(&site, "G-2")).await;

    receiver.failures.store(usize::MAX, Ordering::SeqCst);
    propose(&site, "Export").await;
    let agent = site.agent("bo").await;
    agent.call("task_claim", json!({ "id": tasks[0] })).await.unwrap();
    agent.call("task_complete", json!({ "id": tasks[0], "result": "Built" })).await.unwrap();
    site.stop().await;
    receiver.failures.store(0, Ordering::SeqCst);
    site.serve().await;
    let owed = BTreeSet::from([receiver.next().await, receiver.next().await]);
    assert_eq!(Vec::from_iter(owed), ["finished goals/G-1", "plan goals/G-3/plan"]);
    eventually(|| is_noted(&site, "G-3")).await;

    site.restart().await;
    propose(&site, "Import").await;
    assert_eq!(receiver.next().await, "plan goals/G-4/plan");
}

also_on_postgres!(what_a_server_still_owed_is_sent_by_the_next_and_what_arrived_is_not_repeated);

#[tokio::test]
async fn a_failure_shows_in_the_list_and_the_secret_does_not() {
    let site = Site::start().await;
    let _receiver = Receiver::of(&site, 1).await;
    let id = text(&site.owner().get("/channels").await.unwrap()[0]["id"]);
    assert!(site.owner().post(&format!("/channels/{id}/test"), json!({})).await.unwrap_err().message.contains("503"));

    let listed = &site.owner().get("/channels").await.unwrap()[0];
    assert_eq!((&listed["failure"], &listed["secret"]), (&json!("it answered 503 Service Unavailable"), &Value::Null));
}

#[tokio::test]
async fn only_the_owner_can_aim_notifications_at_the_servers_own_network() {
    let site = Site::start().await;
    let (mut receiver, member) = (Receiver::start(0).await, site.credential(Rights::Member, "mo").await);
    let secure = receiver.url.replacen("http", "https", 1);
    for url in [&receiver.url, &secure] {
        let refusal = member.post("/channels", json!({ "kind": "webhook", "url": url })).await.unwrap_err();
        assert_eq!(refusal.error, Code::Forbidden);
        let push = json!({ "kind": "push", "endpoint": url, "p256dh": "", "auth": "" });
        assert_eq!(site.owner().post("/channels", push).await.unwrap_err().error, Code::Forbidden);
    }

    let by_name = json!({ "kind": "webhook", "url": secure.replace("127.0.0.1", "localhost") });
    let id = text(&member.post("/channels", by_name).await.unwrap()["id"]);
    let refusal = member.post(&format!("/channels/{id}/test"), json!({})).await.unwrap_err();
    assert!(refusal.message.contains("only to public HTTPS addresses"), "{refusal}");
    assert!(receiver.posts.try_recv().is_err());
    assert_eq!(site.owner().get("/channels").await.unwrap(), json!([]));
}
