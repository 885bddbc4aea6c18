//! The MCP tools as models meet them: their list, their arguments and the size of their replies.

use local::HomeToken;
use serde_json::{Value, json};
use shared::{Code, Rights, Step};
use tandem_server::tools::{self, Audience};

use crate::harness::{Client, Site, also_on_postgres, task, text};

also_on_postgres!(search_finds_what_was_just_written_and_pages_through_it,);

async fn names(client: &Client) -> Vec<String> {
    let listed = client.rpc("tools/list", json!({})).await.unwrap();
    listed["result"]["tools"].as_array().unwrap().iter().map(|tool| text(&tool["name"])).collect()
}

/// Some clients drop every tool over a schema of `true`, or a root that is no object.
fn assert_plain(schema: &Value) {
    match schema["type"].as_str() {
        Some("object") => schema["properties"].as_object().unwrap().values().for_each(assert_plain),
        Some("array") => assert_plain(&schema["items"]),
        kind => assert!(matches!(kind, Some("string" | "integer" | "boolean")), "{schema}"),
    }
}

#[test]
fn every_list_fits_in_9000_bytes_with_plain_schemas() {
    let missions = Step::PLAYED.map(Audience::Mission);
    for audience in [Audience::Agent, Audience::Reviewer, Audience::Viewer].into_iter().chain(missions) {
        let list = json!({ "tools": tools::list(audience) });
        // Counted as a client that puts a space after each comma and colon would.
        let bytes = list.to_string().len() + list.to_string().matches([',', ':']).count();
        assert!(bytes <= 9_000, "{audience:?}: {bytes}");
        for tool in list["tools"].as_array().unwrap() {
            assert_eq!(tool["inputSchema"]["type"], "object");
            assert_plain(&tool["inputSchema"]);
        }
    }
}

#[tokio::test]
async fn nobody_is_told_to_call_a_tool_that_they_lack() {
    let site = Site::start().await;
    let audiences = [Audience::Agent, Audience::Reviewer, Audience::Mission(Step::Review)];
    let all: Vec<String> = audiences.into_iter().flat_map(tools::list).map(|tool| tool.name.into()).collect();
    for rights in [Rights::Agent, Rights::Reviewer, Rights::Viewer] {
        let mut client = site.credential(rights, "ada").await;
        if rights != Rights::Viewer {
            client = client.connect(json!({})).await;
        }
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "a", "version": "1" } });
        let instructions = text(&client.rpc("initialize", hello).await.unwrap()["result"]["instructions"]);
        let next = text(&client.call("context_get", json!({})).await.unwrap()["next"]);
        let told = format!("{instructions} {next} {}", client.rpc("tools/list", json!({})).await.unwrap());
        let own = names(&client).await;
        let lacking: Vec<_> = all.iter().filter(|tool| told.contains(*tool) && !own.contains(tool)).collect();
        assert!(lacking.is_empty(), "{rights:?}: {lacking:?}");
    }
}

#[tokio::test]
async fn each_protocol_era_is_spoken() {
    let site = Site::start().await;
    let client = site.home_client(HomeToken::Agent);
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let hello =
            json!({ "protocolVersion": version, "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } });
        assert_eq!(client.rpc("initialize", hello).await.unwrap()["result"]["protocolVersion"], version);
    }
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let request = (client.raw(reqwest::Method::POST, "/mcp"))
        .header("accept", "application/json, text/event-stream")
        .header("mcp-protocol-version", "2026-07-28")
        .header("mcp-method", "tools/call")
        .header("mcp-name", "canvas_connect")
        .json(&json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "canvas_connect", "_meta": meta } }));
    let reply = crate::harness::outcome(request).await.unwrap();
    assert!(text(&reply["result"]["content"][0]["text"]).contains(&site.code), "{reply}");
}

#[tokio::test]
async fn what_models_really_send_is_understood() {
    let site = Site::start().await;
    let agent = site.agent("ada").await;
    let tasks = json!([
        { "title": "Table", "doneWhen": ["It exists", "It is tested"], "files": site.repository.join("db/a.sql"), "priority": "1" },
        { "title": 2, "done_when": "x", "body": null, "files": "app/[id]/page.tsx", "depends_on": "TDM-1", "difficulty": "HARD" },
    ]);
    let first = json!({ "goal": "Login", "tasks": tasks[0], "wait_for_previous": true });
    agent.call("plan_propose", first).await.unwrap();
    agent.call("plan_propose", json!({ "goal": "g-1", "tasks": json!([tasks[1]]).to_string() })).await.unwrap();
    for id in [json!(1), json!("1"), json!("#1"), json!("tdm-1")] {
        let task = agent.call("task_get", json!({ "id": id, "agent": "ada" })).await.unwrap();
        let read = json!([task["done_when"], task["files"], task["priority"]]);
        assert_eq!(read, json!(["It exists\nIt is tested", ["db/a.sql"], 1]));
    }
    let task = agent
        .call("task_amend", json!({ "id": 2, "depends_on": [1], "priority": 0.0, "withdraw": "false" }))
        .await
        .unwrap();
    let read =
        json!([task["goal"], task["title"], task["files"], task["depends_on"], task["difficulty"], task["priority"]]);
    assert_eq!(read, json!(["G-1", "2", ["app/[id]/page.tsx"], ["TDM-1"], "hard", 0]));

    site.owner().command(json!({ "kind": "approve", "tasks": [{ "id": 1 }] })).await.unwrap();
    let claim = agent.call("queue_next", json!({ "claim": "true", "goal": "", "wait_seconds": "" })).await.unwrap();
    assert_eq!(claim["claimed"], true);
    let done = json!({ "id": 1, "result": "Done.", "lease": "", "commit": "", "pr": "", "residuals": "" });
    assert_eq!(agent.call("task_complete", done).await.unwrap()["state"], "done");
}

#[tokio::test]
async fn other_tools_habits_lose_no_body_link_or_lock() {
    let site = Site::start().await;
    let agent = site.agent("ada").await;
    site.approved([task("Earlier")]).await;
    let tasks = json!([
        { "id": 1, "title": "Table", "acceptance_criteria": "x", "file": "db/a.sql" },
        { "id": 2, "title": "Model", "done_when": "x", "files": ["db/a, b.sql", "{{name}}/x"] },
        { "title": "Page", "done_when": "x", "description": "Blue", "dependencies": "1, 2", "files": "a.rs,\nui/*.{ts,tsx}" },
    ]);
    agent.call("plan_propose", json!({ "goal": "Login", "tasks": tasks })).await.unwrap();
    let page = agent.call("task_get", json!({ "taskId": 4 })).await.unwrap();
    let read = json!([page["body"], page["depends_on"], page["files"]]);
    assert_eq!(read, json!(["Blue", ["TDM-2", "TDM-3"], ["a.rs", "ui/*.ts", "ui/*.tsx"]]));
    let model = agent.call("task_get", json!({ "id": 3 })).await.unwrap();
    assert_eq!(model["files"], json!(["db/a, b.sql", "{{name}}/x"]));

    let written = agent.call("doc_write", json!({ "name": "notes", "content": "Old" })).await.unwrap();
    agent.call("doc_write", json!({ "name": "notes", "text": "New", "version": written["version"] })).await.unwrap();
    assert_eq!(agent.call("doc_read", json!({ "name": "notes" })).await.unwrap()["text"], "New");
}

#[tokio::test]
async fn bad_arguments_are_refused_by_name_and_store_nothing() {
    let site = Site::start().await;
    let agent = site.agent("ada").await;
    let seq = site.canvas().state().seq;
    let plan = |field: &str, value: Value| {
        let mut bad = task("Bad");
        bad[field] = value;
        json!({ "goal": "Login", "tasks": [task("Good"), bad] })
    };
    let cases = [
        ("plan_propose", plan("priority", json!("high")), Code::Invalid, "tasks[1].priority"),
        ("plan_propose", plan("priority", json!(9)), Code::Invalid, "from 0 to 4"),
        ("plan_propose", plan("done_when", json!(null)), Code::Invalid, "tasks[1].done_when"),
        ("plan_propose", plan("title", json!(" ")), Code::Invalid, "title"),
        ("plan_propose", plan("body", json!("x".repeat(70_000))), Code::TooLarge, "body"),
        ("plan_propose", plan("files", json!("../outside")), Code::Invalid, "outside"),
        ("task_amend", json!({ "id": 7, "status": "done" }), Code::Invalid, "task_complete"),
        ("task_claim", json!({}), Code::Invalid, "`id`"),
        ("task_claim", json!({ "id": "seven" }), Code::Invalid, "TDM-7"),
        ("task_claim", json!({ "id": 7 }), Code::NotFound, "TDM-7"),
        ("task_claim", json!({ "id": 7, "agent": null }), Code::Invalid, "canvas_connect"),
        (
            "task_release",
            json!({ "id": 7, "reason": "r", "kind": "later" }),
            Code::Invalid,
            "handback, failed, question",
        ),
        ("search", json!({ "cursor": "next" }), Code::Invalid, "cursor"),
        ("task_approve", json!({}), Code::NotFound, "task_claim"),
        ("review_submit", json!({}), Code::Forbidden, "task_claim"),
    ];
    for (tool, arguments, code, hint) in cases {
        let refusal = agent.call(tool, arguments).await.unwrap_err();
        assert!(refusal.error == code && refusal.message.contains(hint), "{tool}, expecting {hint}: {refusal:?}");
    }
    assert_eq!(site.canvas().state().seq, seq);
}

#[tokio::test]
async fn no_reply_grows_with_a_board_of_ten_thousand_tasks() {
    let site = Site::start().await;
    let agent = site.agent("ada").await;
    let mut sizes = Vec::new();
    for plans in [1, 9] {
        for _ in 0..plans {
            site.approved((0..1_000).map(|number| task(&format!("Task {number}")))).await;
        }
        let mut bytes = Vec::new();
        for (tool, arguments) in [("context_get", json!({})), ("queue_next", json!({})), ("search", json!({}))] {
            bytes.push(agent.call(tool, arguments).await.unwrap().to_string().len());
        }
        sizes.push(bytes);
    }
    assert!(sizes[0].iter().zip(&sizes[1]).all(|(small, large)| *large < small + 100 && *large < 5_000), "{sizes:?}");
    assert_eq!(site.owner().get("tasks?after=9850").await.unwrap().as_array().unwrap().len(), 150);
}

#[tokio::test]
async fn a_mission_has_a_shorter_list_and_only_stages_its_report() {
    let mut site = Site::start().await;
    let (goal, _) = site.approved([task("Mine"), task("Another's")]).await;
    let (mission, _) = site.mission(&goal).await;
    let listed = names(&mission).await.join(" ");
    assert!(listed.contains("task_complete") && !listed.contains("task_claim") && !listed.contains("review_submit"));
    site.restart().await;
    let mission = mission.at(&site);
    assert_eq!(mission.call("task_get", json!({})).await.unwrap()["id"], "TDM-1");
    for tool in ["task_claim", "task_complete", "review_submit"] {
        assert_eq!(mission.call(tool, json!({ "id": 2, "result": "Done." })).await.unwrap_err().error, Code::Forbidden);
    }
    assert_eq!(mission.call("task_complete", json!({ "result": "Done." })).await.unwrap()["state"], "claimed");
}

#[tokio::test]
async fn a_reviewers_own_agent_takes_a_review_of_another_models_work() {
    let site = Site::start().await;
    let (goal, _) = site.approved([task("Page")]).await;
    let (mission, lease) = site.mission(&goal).await;
    mission.call("task_complete", json!({ "result": "Done." })).await.unwrap();
    let work = json!({ "commit": site.commit("TDM-1: page", &[("page.txt", "")]), "files": ["page.txt"] });
    site.as_worker(
        json!({ "kind": "finish_mission", "lease": lease, "outcome": { "kind": "finished", "work": work } }),
    )
    .await;

    let credential = site.credential(Rights::Reviewer, "bo").await;
    assert!(names(&credential).await.contains(&"review_submit".to_owned()));
    let same_model = credential.connect(json!({ "model": "alpha" })).await;
    assert_eq!(same_model.call("queue_next", json!({ "claim": true })).await.unwrap()["claimed"], false);
    let reviewer = credential.connect(json!({ "model": "beta" })).await;
    let taken = reviewer.call("queue_next", json!({ "claim": true })).await.unwrap();
    assert_eq!((&taken["task"]["id"], &taken["mission"]["work"]["commit"]), (&json!("TDM-1"), &work["commit"]));
    let criteria = json!({ "criterion": 1, "met": "no", "evidence": "Read page.txt." });
    let review =
        json!({ "verdict": "changes", "summary": "No.", "criteria": criteria, "findings": "The title is missing." });
    reviewer.call("review_submit", review).await.unwrap();
    let task = site.owner().get("tasks/1").await.unwrap();
    assert_eq!((&task["state"], &task["findings"][0]["text"]), (&json!("approved"), &json!("The title is missing.")));
}

#[tokio::test]
async fn search_finds_what_was_just_written_and_pages_through_it() {
    let site = Site::start().await;
    site.approved((0..25).map(|number| task(&format!("Caching layer {number}"))).chain([task("Café menu")])).await;
    let agent = site.agent("ada").await;
    let found = async |arguments| {
        let page = agent.call("search", arguments).await.unwrap();
        (
            page["results"].as_array().unwrap().iter().map(|hit| text(&hit["id"])).collect::<Vec<_>>(),
            page["cursor"].clone(),
        )
    };
    let (first, cursor) = found(json!({ "query": "cached" })).await;
    let (second, end) = found(json!({ "query": "cached", "cursor": cursor })).await;
    assert_eq!((first.len(), second.len(), end), (20, 5, Value::Null));
    assert!(second.iter().all(|id| !first.contains(id)));
    assert_eq!(found(json!({ "query": "CAFE" })).await.0, ["TDM-26"]);
    for syntax in ["\"", "title: AND (", "NEAR(a b) *", "\u{0}x"] {
        assert_eq!(found(json!({ "query": syntax })).await.0, [""; 0], "{syntax}");
    }

    agent.call("task_claim", json!({ "id": 3 })).await.unwrap();
    agent.call("task_complete", json!({ "id": 3, "result": "Used redis." })).await.unwrap();
    agent.call("memory_write", json!({ "key": "ports", "text": "Redis is on 6380." })).await.unwrap();
    assert_eq!(found(json!({ "query": "redis", "state": "done" })).await.0, ["TDM-3"]);
    assert_eq!(found(json!({ "query": "redis", "kind": "memory" })).await.0, ["ports"]);
    agent.call("memory_write", json!({ "key": "ports", "text": "" })).await.unwrap();
    assert_eq!(found(json!({ "query": "redis" })).await.0, ["TDM-3"]);
}
