//! Every bound on requests refuses with its reason, and leaves the server working for others.

use local::Config;
use reqwest::Method;
use serde_json::json;
use shared::Code;
use tandem_server::http::BODY_BYTES;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::harness::{PATIENCE, Site, outcome, task};

#[tokio::test]
async fn a_body_that_is_too_long_deep_or_wide_is_refused() {
    let site = Site::start().await;
    let agent = site.agent("ada").await;
    let bodies = [
        (format!("\"{}\"", "x".repeat(BODY_BYTES)), "bytes"),
        ("[".repeat(100_000), "nests"),
        (format!("[{}0]", "0,".repeat(300_000)), "values"),
    ];
    for (body, reason) in bodies {
        for path in ["/mcp", "/api/v1/tools/search", &format!("/api/v1/canvases/{}/commands", site.code)] {
            let refusal = outcome(agent.raw(Method::POST, path).body(body.clone())).await.unwrap_err();
            assert!(refusal.error == Code::TooLarge && refusal.message.contains(reason), "{path}: {refusal}");
        }
    }
    let unmeasured = futures::stream::iter((0..=BODY_BYTES >> 16).map(|_| std::io::Result::Ok(vec![b' '; 1 << 16])));
    let request = agent.raw(Method::POST, "/mcp").body(reqwest::Body::wrap_stream(unmeasured));
    assert_eq!(outcome(request).await.unwrap_err().error, Code::TooLarge);

    let brackets = "[{\\\"".repeat(1_000);
    agent.call("memory_write", json!({ "key": "brackets in a text are text", "text": brackets })).await.unwrap();
}

#[tokio::test]
async fn a_looping_agent_is_stopped_and_the_others_go_on() {
    let site = Site::start().await;
    site.approved([task("One"), task("Two")]).await;
    let (looping, other) = (site.agent("looping").await, site.agent("other").await);
    looping.call("task_claim", json!({ "id": 1 })).await.unwrap();
    let until_refused = async |tool, arguments: serde_json::Value| {
        let repeat = async {
            loop {
                if let Err(refusal) = looping.call(tool, arguments.clone()).await {
                    break refusal;
                }
            }
        };
        tokio::time::timeout(PATIENCE, repeat).await.unwrap()
    };
    let chatter = until_refused("task_progress", json!({ "id": 1, "note": "x".repeat(65_000) })).await;
    assert_eq!(chatter.error, Code::RateLimited);
    until_refused("plan_propose", json!({ "goal": "Again", "tasks": [task("Again")] })).await;
    assert_eq!(
        site.owner().get("inbox").await.unwrap().as_array().unwrap().len(),
        shared::limits::PENDING_PLANS_PER_AGENT
    );

    other.call("task_claim", json!({ "id": 2 })).await.unwrap();
    other.call("task_progress", json!({ "id": 2, "note": "Fine." })).await.unwrap();
    other.call("plan_propose", json!({ "goal": "Mail", "tasks": [task("Send")] })).await.unwrap();
    assert_eq!(looping.call("task_complete", json!({ "id": 1, "result": "Done." })).await.unwrap()["state"], "done");
}

#[tokio::test]
async fn a_connection_over_the_limit_is_told_so_until_one_closes() {
    let mut site = Site::start().await;
    Config::set(&site.home, "connections", Some(2.into())).unwrap();
    site.restart().await;
    let open = async || {
        let mut stream = TcpStream::connect(("127.0.0.1", site.app().addresses.port())).await.unwrap();
        stream.write_all(b"GET /api/v1/status HTTP/1.1\r\nhost: localhost\r\n\r\n").await.unwrap();
        let mut line = [0; 12];
        // A loaded machine may miss the short moment in which a refusal is sent.
        let _ = stream.read_exact(&mut line).await;
        (stream, String::from_utf8_lossy(&line[9..]).into_owned())
    };
    let (first, _second) = (open().await, open().await);
    assert_eq!(first.1, "401");
    let told = async { while open().await.1 != "429" {} };
    tokio::time::timeout(PATIENCE, told).await.unwrap();
    drop(first);
    let admitted = async { while open().await.1 != "401" {} };
    tokio::time::timeout(PATIENCE, admitted).await.unwrap();
}

#[tokio::test]
async fn a_value_of_the_wrong_kind_is_refused_in_plain_words() {
    let site = Site::start().await;
    let (owner, canvas) = (site.owner(), format!("/api/v1/canvases/{}", site.code));
    let claim = json!({ "command": { "kind": "claim", "id": 1, "ttl_seconds": -5 } });
    let requests = [
        (owner.raw(Method::POST, &format!("{canvas}/commands")).json(&claim), "-5 is not a whole number"),
        (owner.raw(Method::GET, &format!("{canvas}/events?limit=many")), "right: limit: it must be a whole number"),
    ];
    for (request, plain) in requests {
        let refusal = outcome(request).await.unwrap_err();
        assert!(refusal.error == Code::Invalid && refusal.message.contains(plain), "{refusal}");
    }
}
