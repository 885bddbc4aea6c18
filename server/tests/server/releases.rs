//! Every release leaves a database in `tests/releases/`, which all later ones must open. To add this release's, run
//! `cargo test --test server write_this_releases_database -- --ignored`. Never replace one that has shipped.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use shared::{Actor, AgentId, Command, Event, Rights, Role};
use tandem_server::engine::CanvasHandle;

use crate::harness::{Client, Site, eventually, task, text};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases")
}

/// What a user would miss if it changed.
async fn summary(owner: &Client) -> Value {
    let pick = |list: Value, fields: &[&str]| -> Vec<Value> {
        list.as_array().unwrap().iter().map(|item| fields.iter().map(|field| item[*field].clone()).collect()).collect()
    };
    let get = async |path| owner.get(path).await.unwrap();
    json!({
        "tasks": pick(get("tasks").await, &["id", "title", "state", "revision", "approved_by", "claimed_by", "result"]),
        "goals": pick(get("goals").await, &["id", "title", "state"]),
        "memory": pick(get("memory").await, &["key", "text"]),
        "documents": [get("documents/briefing").await["text"], get("documents/design").await["text"]],
        "found": pick(get("search?query=sessions").await["results"].take(), &["kind", "id"]),
        "hash": get("verify").await["hash"],
    })
}

async fn assert_thread_tells_history(owner: &Client, list: &str, id: &str) {
    let history = owner.get(&format!("{list}/{id}")).await.unwrap()["history"].take();
    let thread = owner.get(&format!("thread/{id}")).await.unwrap().to_string();
    let telling = [
        ("notes", "text"),
        ("receipts", "id"),
        ("reviews", "summary"),
        ("findings", "text"),
        ("residuals", "text"),
        ("decisions", "reason"),
    ];
    for (part, field) in telling {
        for words in history[part].as_array().into_iter().flatten().filter_map(|item| item.get(field)) {
            assert!(thread.contains(&words.to_string()), "{id} lacks {words} of its {part}: {thread}");
        }
    }
}

#[tokio::test]
async fn each_releases_database_opens_verifies_and_takes_new_work() {
    let files = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    let releases: Vec<_> = files.filter(|path| path.extension().is_some_and(|extension| extension == "json")).collect();
    assert!(!releases.is_empty());
    for release in releases {
        let expected: Value = serde_json::from_slice(&fs::read(&release).unwrap()).unwrap();
        let mut site = Site::start().await;
        site.stop().await;
        fs::remove_dir_all(site.home.path()).unwrap();
        site.home.create().unwrap();
        let mut database = GzDecoder::new(File::open(release.with_extension("db.gz")).unwrap());
        io::copy(&mut database, &mut File::create(site.home.database()).unwrap()).unwrap();
        site.serve().await;
        site.code = text(&expected["code"]);

        assert_eq!(summary(&site.owner()).await, expected["summary"], "{}", release.display());
        for goal in expected["summary"]["goals"].as_array().unwrap() {
            let closeout = site.owner().get(&format!("goals/{}/closeout", text(&goal[0]))).await.unwrap();
            let mut conditions = closeout["conditions"].as_array().unwrap().iter();
            assert!(conditions.all(|it| it["standing"] != "proven") || !release.ends_with("0.1.0.json"), "{closeout}");
        }
        let subjects = ["tasks", "goals"].into_iter().flat_map(|list| {
            expected["summary"][list].as_array().unwrap().iter().map(move |item| (list, text(&item[0])))
        });
        for (list, id) in subjects {
            assert_thread_tells_history(&site.owner(), list, &id).await;
        }
        assert_eq!(site.app().credentials.list()[0].terms.name, "Bo");
        let (_, ids) = site.approved([task("New work")]).await;
        let agent = site.agent("ada").await;
        assert_eq!(agent.call("task_claim", json!({ "id": ids[0] })).await.unwrap()["claimed"], true);
        agent.call("doc_write", json!({ "name": "briefing", "text": "More." })).await.unwrap();
        assert_eq!(site.owner().get("verify").await.unwrap()["ok"], true);
    }
}

#[tokio::test]
#[ignore = "it writes into the source tree, once for each release"]
async fn write_this_releases_database() {
    let mut site = Site::start().await;
    site.stop().await;
    fs::remove_file(site.home.database()).unwrap();
    local::Config::set(&site.home, "name", Some("Robin".into())).unwrap();
    site.serve().await;
    site.code = text(&site.owner().post("/canvases", json!({ "name": "Draft" })).await.unwrap()["code"]);
    site.credential(Rights::Member, "Bo").await;
    let agent = site.agent("ada").await;
    for (name, text) in
        [("briefing", "Goal: 🚀 ship.\n"), ("briefing", "Key: made-up-0042\n"), ("design", "Sessions last a day.")]
    {
        agent.call("doc_write", json!({ "name": name, "text": text })).await.unwrap();
    }
    let base = agent.call("doc_write", json!({ "name": "limits", "text": "30" })).await.unwrap()["version"].take();
    agent.call("doc_write", json!({ "name": "limits", "base": base, "text": "45" })).await.unwrap();
    let later = site.owner().post("documents/limits", json!({ "base": base, "text": "60" })).await.unwrap();
    let dismiss = json!({ "kind": "dismiss_overlaps", "name": "limits", "versions": [later["version"]] });
    site.owner().post("commands", json!({ "command": dismiss })).await.unwrap();
    agent.call("memory_write", json!({ "key": "deploy", "text": "Use made-up-0042." })).await.unwrap();
    site.owner().post("redactions", json!({ "secret": "made-up-0042" })).await.unwrap();

    // With the reactors stopped, the story can say what git and the workers saw.
    site.app().stopping.cancel();
    for line in fs::read_to_string(folder().join("story.jsonl")).unwrap().lines() {
        tell(&site.canvas(), line).await;
    }
    // An open goal's branch would be looked for in a repository that never was.
    assert!(site.canvas().state().open_goals().all(|goal| goal.branch.is_none()), "end those that have a branch");
    site.restart().await;

    let events = site.owner().get("events?limit=1000").await.unwrap();
    let written: BTreeSet<_> = events["events"].as_array().unwrap().iter().map(|event| text(&event["kind"])).collect();
    let schema = schemars::schema_for!(Event).to_value();
    let kinds = schema["oneOf"].as_array().unwrap().iter().map(|variant| text(&variant["properties"]["kind"]["const"]));
    assert_eq!(kinds.filter(|kind| !written.contains(kind)).collect::<Vec<_>>(), [""; 0], "add these to the story");

    let expected = json!({ "code": site.code, "summary": summary(&site.owner()).await });
    site.stop().await;
    let path = folder().join(format!("{}.json", local::VERSION));
    let mut database = GzEncoder::new(File::create(path.with_extension("db.gz")).unwrap(), flate2::Compression::best());
    io::copy(&mut File::open(site.home.database()).unwrap(), &mut database).unwrap();
    database.finish().unwrap();
    fs::write(path, format!("{expected:#}\n")).unwrap();
}

/// One line of `story.jsonl`, whose commands between them make every kind of event.
async fn tell(canvas: &CanvasHandle, line: &str) {
    let (by, mut command): (String, Value) = serde_json::from_str(line).unwrap();
    let (state, worker) = (canvas.state(), Actor::new(Rights::Worker, "worker", "laptop"));
    let mission = state.leases.values().find(|lease| lease.grant.worker.is_some());
    let actor = match by.as_str() {
        "server" => return drop(canvas.observe(serde_json::from_value(command).unwrap()).await.expect(line)),
        "person" => Actor::new(Rights::Owner, "owner", "Robin"),
        "colleague" => Actor::new(Rights::Owner, "colleague", "Bo"),
        "agent" => Actor::clone(&state.agents[&AgentId(1)].actor),
        "model" => mission.expect(line).mission_actor(),
        _ => worker,
    };
    if command["kind"] == "start_mission" {
        let models = json!([{ "model": "alpha" }, { "model": "beta" }]);
        command["capacity"] = json!({ "worker": "w", "computer": "laptop", "roles": Role::ALL, "models": models });
        let capacity = serde_json::from_value(command["capacity"].clone()).unwrap();
        eventually(|| state.outlook(&actor, &capacity, local::now()).due.is_none()).await;
    } else if by == "worker" {
        command["lease"] = json!(mission.expect(line).grant.id);
    }
    let facts = serde_json::from_value(command.as_object_mut().unwrap().remove("observed").into()).expect(line);
    let mut command = serde_json::from_value(command).expect(line);
    if let Command::Complete { observed, .. } = &mut command {
        *observed = facts;
    }
    // A refusal may leave an event too.
    let sent = canvas.send(actor, command).await;
    let reply = sent.map(|answered| answered.reply);
    assert!(canvas.state().seq > state.seq, "{line}: {reply:?}, with the lease {:?}", mission.map(|it| &it.grant));
}
