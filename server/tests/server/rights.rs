//! Every route and every command, tried with every kind of credential.

use std::collections::BTreeSet;

use local::HomeToken;
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use shared::api::Terms;
use shared::{Actor, Code, Command, Rights};
use tandem_server::access::Allow;
use tandem_server::grants;
use tandem_server::http::Route;
use tandem_server::rooms::{self, Rooms};

use crate::harness::{Client, Site, task, text};

/// `host` is the home's owner, and `owner` an owner of one canvas. A `mission` is a producer's.
const PEOPLE: &str = "host owner member";
const AUTHORS: &str = "host owner member reviewer agent";
const PRODUCERS: &str = "host owner member agent";

fn admitted(allow: Allow) -> &'static str {
    match allow {
        Allow::Anyone | Allow::Credential => "host owner member viewer reviewer agent worker mission",
        Allow::Reader => "host owner member viewer reviewer agent worker",
        Allow::Scraper => "host owner member viewer reviewer agent worker monitor",
        Allow::Contributor => "host owner member reviewer agent worker mission",
        Allow::Worker => "worker",
        Allow::Person => "host owner member viewer",
        Allow::Decider => PEOPLE,
        Allow::Owner => "host owner",
        Allow::HostOwner => "host",
    }
}

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

struct Cast {
    site: Site,
    good: Vec<(&'static str, Client)>,
    bad: Vec<(&'static str, Client)>,
    /// An owner of another canvas.
    foreign: Client,
}

async fn cast() -> Cast {
    let site = Site::start().await;
    let (goal, _) = site.approved([task("One"), task("Two")]).await;
    let (mission, _) = site.mission(&goal).await;
    let (ended, lease) = site.mission(&goal).await;
    site.canvas().observe(shared::Observation::Expired { lease }).await.unwrap();
    let mut good = vec![("host", site.owner()), ("mission", mission.clone())];
    for name in ["owner", "member", "viewer", "reviewer", "agent", "worker", "monitor"] {
        good.push((name, site.credential(serde_json::from_value(json!(name)).unwrap(), name).await));
    }
    let revoked = site.credential(Rights::Owner, "revoked").await;
    grants::revoke(site.app(), &Actor::server(), &text(&revoked.get("/whoami").await.unwrap()["id"])).await.unwrap();
    let expired = Terms { expires_at: Some(local::now()), ..Terms::new(Rights::Owner, "expired") };
    let bad = vec![
        ("none", site.client("")),
        ("revoked", revoked),
        ("expired", site.issue(expired).await),
        ("ended mission", ended),
    ];
    let other = text(&site.owner().post("/canvases", json!({ "name": "Other" })).await.unwrap()["code"]);
    let foreign = site.issue(Terms { canvas: Some(other), ..Terms::new(Rights::Owner, "foreign") }).await;
    Cast { site, good, bad, foreign }
}

/// The body is broken and the ids name nothing, so an admitted call stops short of doing anything.
async fn probe(client: &Client, route: &Route<Rooms>, header: Option<(&str, &str)>) -> (StatusCode, String) {
    let fill = |segment| match segment {
        "{canvas}" => client.code.as_str(),
        _ if segment.starts_with('{') => "0",
        _ => segment,
    };
    let path = route.path.split('/').map(fill).collect::<Vec<_>>().join("/");
    let mut request = client.raw(route.method.clone(), &path);
    if route.method != Method::GET {
        request = request.body("{");
    }
    if let Some((name, value)) = header {
        request = request.header(name, value);
    }
    let response = request.send().await.unwrap();
    let status = response.status();
    (status, if status.is_client_error() { response.text().await.unwrap() } else { String::new() })
}

#[tokio::test]
async fn every_route_admits_exactly_whom_it_names() {
    let Cast { site, good, bad, foreign } = cast().await;
    for route in rooms::routes() {
        let label = format!("{} {}", route.method, route.path);
        for header in [("host", "other.test"), ("origin", "https://other.test")] {
            assert_eq!(probe(&site.owner(), &route, Some(header)).await.0, 403, "{label} with a foreign {}", header.0);
        }
        if route.allow == Allow::Anyone {
            continue;
        }
        for (name, client) in &bad {
            assert_eq!(probe(client, &route, None).await.0, 401, "{label} as {name}");
        }
        if route.path.contains("{canvas}") {
            assert_eq!(probe(&foreign, &route, None).await.0, 403, "{label} from another canvas");
        }
        let ends_the_test = route.path.ends_with("/shutdown") || route.path.ends_with("/sign-out");
        for (name, client) in &good {
            let is_admitted = lists(admitted(route.allow), name);
            if !(is_admitted && ends_the_test) {
                let (status, body) = probe(client, &route, None).await;
                let was_admitted = status != 401 && !(status == 403 && body.contains("is open only to"));
                assert_eq!(was_admitted, is_admitted, "{label} as {name}: {status} {body}");
            }
        }
    }
}

/// Each command, and who may send it. Most name a task that does not exist, which only an admitted sender learns.
fn commands() -> Vec<(String, Value)> {
    let with_mission = |names| format!("{names} mission");
    let review = json!({ "verdict": "pass", "summary": "Fine.", "criteria": [] });
    let capacity = json!({ "worker": "w", "computer": "c", "roles": [], "models": [] });
    let fact = json!({ "kind": "check", "command": "true", "commit": "abcd", "duration_ms": 1 });
    let (lease, seen) = ("L0-99", json!([{ "id": 99 }]));
    let mut commands = vec![
        (AUTHORS.into(), json!({ "kind": "connect" })),
        (AUTHORS.into(), json!({ "kind": "propose", "goal": "G-99", "tasks": [task("More")] })),
        (AUTHORS.into(), json!({ "kind": "amend", "id": 99, "title": "Other" })),
        (PRODUCERS.into(), json!({ "kind": "import", "goals": [] })),
        (PRODUCERS.into(), json!({ "kind": "claim", "id": 99 })),
        (PRODUCERS.into(), json!({ "kind": "claim_next", "goal": 99 })),
        (with_mission(AUTHORS), json!({ "kind": "progress", "id": 99 })),
        (with_mission(AUTHORS), json!({ "kind": "release", "id": 99, "reason": "No." })),
        (with_mission(PRODUCERS), json!({ "kind": "complete", "id": 99, "result": "Done." })),
        (with_mission(AUTHORS), json!({ "kind": "remember", "key": "k", "text": "t" })),
        (PEOPLE.into(), json!({ "kind": "tell", "id": 99, "text": "Tabs." })),
        (format!("{AUTHORS} mission worker"), json!({ "kind": "listen", "lease": lease })),
        (format!("{AUTHORS} mission worker"), json!({ "kind": "respond", "lease": lease, "text": "Yes." })),
        ("worker".into(), json!({ "kind": "confirm_messages", "lease": lease, "messages": [] })),
        ("reviewer".into(), json!({ "kind": "submit_review", "lease": lease, "review": review })),
        ("worker reviewer".into(), json!({ "kind": "start_mission", "capacity": capacity })),
        ("worker".into(), json!({ "kind": "post_receipt", "lease": lease, "fact": fact })),
        ("worker".into(), json!({ "kind": "report_cost", "lease": lease, "cost": {} })),
        ("worker".into(), json!({ "kind": "finish_mission", "lease": lease, "outcome": { "kind": "finished" } })),
        ("worker".into(), json!({ "kind": "save_work", "lease": lease, "work": { "commit": "abcd" } })),
        (format!("{PEOPLE} reviewer"), json!({ "kind": "approve", "tasks": seen })),
        (format!("{PEOPLE} reviewer"), json!({ "kind": "reject", "tasks": seen })),
        ("worker".into(), json!({ "kind": "leave_out", "lease": lease, "paths": [] })),
        (PEOPLE.into(), json!({ "kind": "let_in", "id": 99, "paths": [] })),
        (PEOPLE.into(), json!({ "kind": "undo", "ids": [99] })),
        (PEOPLE.into(), json!({ "kind": "settle", "id": 99, "finding": 1, "uphold": true })),
        (PEOPLE.into(), json!({ "kind": "follow_up", "id": 99, "residual": 1 })),
        (PEOPLE.into(), json!({ "kind": "new_goal", "brief": { "intent": "Mail" } })),
        (PEOPLE.into(), json!({ "kind": "add_schedule", "cron": "@yearly", "zone": "UTC", "brief": {} })),
        (PEOPLE.into(), json!({ "kind": "steer_schedule", "id": 99, "action": "run" })),
        (PEOPLE.into(), json!({ "kind": "rule_on_issue", "id": 99, "news": [1], "let_in": true })),
        (PEOPLE.into(), json!({ "kind": "new_job", "text": " " })),
        (PEOPLE.into(), json!({ "kind": "confirm_document", "name": "none" })),
        (PEOPLE.into(), json!({ "kind": "dismiss_overlaps", "name": "none", "versions": [] })),
        (PEOPLE.into(), json!({ "kind": "accept_rule", "text": "No ORM." })),
        ("host owner".into(), json!({ "kind": "configure", "key": "check", "value": "true" })),
        ("host owner".into(), json!({ "kind": "change_settings", "changes": [] })),
    ];
    let by_id = "send_back retry cancel accept accept_proof waive unlock take_over revert dismiss amend_goal run pause resume merge \
        recheck close drop_rule";
    commands.extend(by_id.split(' ').map(|kind| (PEOPLE.into(), json!({ "kind": kind, "id": 99 }))));
    commands
}

#[tokio::test]
async fn every_command_is_refused_to_all_but_those_who_may_send_it() {
    let schema = schemars::schema_for!(Command).to_value();
    let kinds = schema["oneOf"].as_array().unwrap().iter().map(|variant| text(&variant["properties"]["kind"]["const"]));
    let tried: BTreeSet<_> = commands().iter().map(|(_, command)| text(&command["kind"])).collect();
    assert_eq!(tried, kinds.collect(), "add each new command to this table");

    let Cast { site, good, bad, foreign } = cast().await;
    for (senders, command) in commands() {
        for (name, client) in &good {
            let sent = client.command(command.clone()).await;
            let forbidden = sent.as_ref().is_err_and(|refusal| refusal.error == Code::Forbidden);
            assert_eq!(forbidden, !lists(&senders, name), "{command} as {name}: {sent:?}");
        }
        for (name, client) in &bad {
            assert_eq!(client.command(command.clone()).await.unwrap_err().error, Code::Unauthorized, "{name}");
        }
        assert_eq!(foreign.command(command.clone()).await.unwrap_err().error, Code::Forbidden);
    }
    let observed = json!({ "kind": "observe", "saw": "landed", "goal": 1, "commit": "abcd" });
    for command in [observed, json!({ "kind": "edit_document", "name": "briefing", "version": "", "empty": false })] {
        assert_eq!(site.owner().command(command).await.unwrap_err().error, Code::Invalid);
    }
}

#[tokio::test]
async fn a_credential_reaches_no_other_canvas_by_any_road() {
    let Cast { site, good, foreign, .. } = cast().await;
    let listed = foreign.get("/canvases").await.unwrap();
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["name"]), (1, &json!("Other")));
    let handle = site.agent("ada").await.agent;
    let refusals = [
        foreign.call("canvas_connect", json!({ "code": site.code })).await,
        foreign.call("task_get", json!({ "id": 1, "agent": handle })).await,
        foreign.post("/canvases", json!({ "repository": site.repository })).await,
    ];
    assert!(refusals.into_iter().all(|refusal| refusal.unwrap_err().error == Code::Forbidden));
    let by_default = foreign.post("/tools/task_get", json!({ "arguments": { "id": 1 }, "canvas": site.code })).await;
    assert_eq!(by_default.unwrap_err().error, Code::NotFound);

    let (_, mission) = good.iter().find(|(name, _)| *name == "mission").unwrap();
    let forged = site.client(&mission.token.replace("L0-1", "L0-2"));
    assert!(forged.get("/whoami").await.unwrap_err().message.contains("does not know"));
    let under_human_gate = site.home_client(HomeToken::Agent).connect(json!({})).await;
    under_human_gate.call("plan_propose", json!({ "goal": "Mail", "tasks": [task("Send")] })).await.unwrap();
    let (_, reviewer) = good.iter().find(|(name, _)| *name == "reviewer").unwrap();
    let approval = reviewer.command(json!({ "kind": "approve", "tasks": [{ "id": 3 }] })).await;
    assert_eq!(approval.unwrap_err().error, Code::Forbidden);
}

#[test]
fn the_openapi_document_has_every_route_and_no_dangling_reference() {
    let document = tandem_server::openapi();
    for route in rooms::routes() {
        let operation = &document["paths"][route.path.replace("{*", "{")][route.method.as_str().to_lowercase()];
        assert_eq!(operation["summary"], route.summary, "{}", route.path);
    }
    for reference in document.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(document.pointer(pointer).is_some(), "{pointer}");
    }
}
