//! Reading the record, and what happens when it is damaged, restored or redacted.

use serde_json::{Value, json};
use shared::{Code, Observation};
use tandem_server::{ServeOptions, Server};

use crate::harness::{ON_POSTGRES, Site, also_on_postgres, eventually, task, text};

also_on_postgres!(
    the_record_is_filtered_paged_and_followed,
    an_edited_record_is_reported_at_its_first_bad_event_and_takes_no_more,
    an_edit_behind_a_snapshot_is_found_without_being_asked,
    a_redacted_secret_is_in_no_file_and_the_record_still_verifies,
    a_redaction_says_what_it_cannot_blank,
    a_redacted_secret_is_found_again_in_unsent_work,
    the_record_is_filtered_by_a_name_in_any_case,
);

const SECRET: &str = "hunter2xyzzy0042";

fn seqs(page: &Value) -> Vec<u64> {
    page["events"].as_array().unwrap().iter().map(|event| event["seq"].as_u64().unwrap()).collect()
}

/// Enough events that a clean stop leaves a snapshot.
async fn with_snapshot() -> Site {
    let mut site = Site::start().await;
    site.approved((0..500).map(|number| task(&format!("Task {number}")))).await;
    site.stop().await;
    assert!(snapshot(&site).exists());
    site
}

fn snapshot(site: &Site) -> std::path::PathBuf {
    site.home.join(format!("snapshots/{}/state", site.code))
}

#[tokio::test]
async fn the_record_is_filtered_paged_and_followed() {
    let site = Site::start().await;
    site.approved([task("One"), task("Two")]).await;
    site.approved([task("Three")]).await;
    let owner = site.owner();
    let proposed = owner.get("events?kind=task_proposed&actor=planner").await.unwrap();
    let all = seqs(&proposed);
    assert_eq!((all.len(), &proposed["events"][0]["spec"]["title"]), (3, &json!("One")));
    assert_eq!(seqs(&owner.get("events?kind=task_proposed&subject=G-1").await.unwrap()), all[..2]);
    let newest = owner.get("lines?kind=task_proposed&newest_first=true&limit=1").await.unwrap();
    assert_eq!(
        (seqs(&newest), &newest["more"], &newest["events"][0]["subject"]),
        (vec![all[2]], &json!(true), &json!("TDM-3"))
    );

    let (canvas, follow) = (site.canvas(), format!("events?subject=TDM-2&after={}&wait=60", proposed["seq"]));
    let watchers = canvas.watchers();
    let cancel = async {
        eventually(|| canvas.watchers() > watchers).await;
        for id in [1, 2] {
            owner.command(json!({ "kind": "cancel", "id": id })).await.unwrap();
        }
    };
    let (followed, ()) = tokio::join!(owner.get(&follow), cancel);
    assert!(followed.unwrap()["events"][0].to_string().contains("TDM-2"));
}

#[tokio::test]
async fn an_edited_record_is_reported_at_its_first_bad_event_and_takes_no_more() {
    // A text is stored as its hash of 32 letters, its salt of 24, and itself.
    const BLANK_A_TEXT: &str = r#"UPDATE events SET texts = substr(texts, 1, 52) || '","text":"[redacted]'
        || substr(texts, 90) WHERE seq = 4 AND substr(texts, 87, 3) = 'One'"#;
    let edits = [
        ("UPDATE events SET body = replace(body, 'TDM-1', 'TDM-9') WHERE seq >= 4", 4),
        ("UPDATE events SET texts = replace(texts, 'Two', 'Too')", 5),
        (BLANK_A_TEXT, 4),
        ("UPDATE events SET texts = NULL WHERE seq = 4", 4),
        ("UPDATE events SET texts = 'not json' WHERE seq = 4", 4),
        ("UPDATE events SET hash = substr(hash, 1, 1) WHERE seq = 3", 3),
        ("DELETE FROM events WHERE seq = 5", 5),
        ("DELETE FROM events WHERE seq > 6", 7),
    ];
    for (sql, seq) in edits {
        let mut site = Site::start().await;
        site.approved([task("One"), task("Two")]).await;
        site.stop().await;
        site.sql(sql);
        let dump = |site: &Site| {
            let hash = if site.database.is_some() { "encode(hash, 'hex')" } else { "hex(hash)" };
            site.sql(&format!("SELECT seq || body || coalesce(texts, '') || {hash} FROM events ORDER BY seq"))
        };
        let before = dump(&site);
        site.serve().await;
        let owner = site.owner();
        let refusal = owner.command(json!({ "kind": "remember", "key": "k", "text": "t" })).await.unwrap_err();
        assert!(refusal.message.contains(&format!("damaged at event {seq}:")), "{sql}: {refusal}");
        let verified = owner.get("verify").await.unwrap();
        assert_eq!((&verified["ok"], &verified["damage"]["seq"]), (&json!(false), &json!(seq)), "{sql}");
        owner.get("tasks").await.unwrap();
        site.stop().await;
        assert_eq!(dump(&site), before);
    }
}

#[tokio::test]
async fn an_edit_behind_a_snapshot_is_found_without_being_asked() {
    let mut site = with_snapshot().await;
    site.sql("UPDATE events SET texts = replace(texts, 'Task 0', 'Task O') WHERE seq = 4");
    site.serve().await;
    eventually(|| site.canvas().info().damage.is_some_and(|damage| damage.seq == 4)).await;
}

#[tokio::test]
async fn a_snapshot_is_only_a_cache() {
    let mut site = with_snapshot().await;
    site.serve().await;
    site.agent("after the snapshot").await;
    let state = site.canvas().state();
    let spoilers: [fn(Vec<u8>) -> Vec<u8>; 3] = [
        |whole| whole,
        |whole| whole[..whole.len() / 2].to_vec(),
        |mut whole| {
            let at = whole.windows(6).position(|window| window == b"Task 7").unwrap();
            whole[at] = b'M';
            whole
        },
    ];
    for spoil in spoilers {
        site.stop().await;
        std::fs::write(snapshot(&site), spoil(std::fs::read(snapshot(&site)).unwrap())).unwrap();
        site.serve().await;
        assert!(site.canvas().state() == state);
    }
    assert_eq!(site.owner().get("verify").await.unwrap()["ok"], true);
}

#[tokio::test]
async fn a_file_that_is_broken_foreign_or_newer_is_refused_and_left_as_it_is() {
    type Spoil = fn(&Site);
    let cases: [(Spoil, &str); 4] = [
        (|site| std::fs::write(site.home.database(), "This is not SQLite. ".repeat(500)).unwrap(), "not a database"),
        (
            |site| std::fs::File::options().write(true).open(site.home.database()).unwrap().set_len(5_000).unwrap(),
            "malformed",
        ),
        (|site| drop(site.sql("PRAGMA user_version = 0")), "another program's"),
        (|site| drop(site.sql("PRAGMA user_version = 9999")), "newer Tandem"),
    ];
    for (spoil, reason) in cases {
        let mut site = Site::start().await;
        site.stop().await;
        spoil(&site);
        let before = std::fs::read(site.home.database()).unwrap();
        let error = format!("{:#}", anyhow::Error::new(site.try_serve().await.unwrap_err()));
        assert!(error.contains(reason) && error.contains("tandem.db"), "{error}");
        assert!(std::fs::read(site.home.database()).unwrap() == before);
    }
}

#[tokio::test]
async fn a_taken_port_is_named_or_stepped_around() {
    let site = Site::start().await;
    let home = local::Home::at(site.root.path().join("second"));
    let options = ServeOptions { port: Some(site.app().addresses.port()), ..ServeOptions::default() };
    let refused = Server::start(home, options.clone()).await.err().unwrap();
    assert!(refused.to_string().contains("--port"), "{refused}");
    let home = local::Home::at(site.root.path().join("third"));
    let server = Server::start(home, ServeOptions { any_port: true, ..options }).await.unwrap();
    assert_ne!(server.info.url, site.url());
    server.stop().await;
}

#[tokio::test]
async fn a_lease_or_a_cursor_from_before_a_restore_never_matches_again() {
    let mut site = Site::start().await;
    site.approved([task("One")]).await;
    let agent = site.agent("ada").await;
    site.stop().await;
    let backup = std::fs::read(site.home.database()).unwrap();
    site.serve().await;
    let lost = agent.at(&site).call("task_claim", json!({ "id": 1 })).await.unwrap()["lease"].take();
    site.stop().await;

    std::fs::write(site.home.database(), backup).unwrap();
    site.serve().await;
    site.canvas().observe(Observation::Restored { epoch: 7 }).await.unwrap();
    let agent = agent.at(&site);
    let fresh = agent.call("task_claim", json!({ "id": 1 })).await.unwrap()["lease"].take();
    assert!(site.canvas().time_left(text(&fresh).parse().unwrap()).is_some());
    let late = agent.call("task_complete", json!({ "id": 1, "lease": lost, "result": "Old" })).await;
    assert_eq!(late.unwrap_err().error, Code::LeaseLost);
    assert_eq!(site.owner().get("events?after=3&epoch=0").await.unwrap_err().error, Code::Conflict);
}

#[tokio::test]
async fn a_redacted_secret_is_in_no_file_and_the_record_still_verifies() {
    let mut site = with_snapshot().await;
    site.serve().await;
    let (agent, leak) = (site.agent("ada").await, format!("The key is {SECRET}, \"quoted\"."));
    agent.call("task_claim", json!({ "id": 1 })).await.unwrap();
    site.owner().command(json!({ "kind": "amend", "id": 1, "body": leak })).await.unwrap();
    // The stored answer to this request quotes the amendment.
    let progress = json!({ "arguments": { "id": 1, "note": leak, "agent": agent.agent }, "request": "r-1" });
    assert!(agent.post("/tools/task_progress", progress).await.unwrap().to_string().contains(SECRET));
    agent.call("task_complete", json!({ "id": 1, "result": leak, "residuals": ["Nothing secret"] })).await.unwrap();
    agent.call("memory_write", json!({ "key": "deploy", "text": leak })).await.unwrap();
    agent.call("doc_write", json!({ "name": "briefing", "text": format!("Keep this.\n{leak}") })).await.unwrap();
    let hits = async |site: &Site| site.owner().get(&format!("search?query={SECRET}")).await.unwrap()["results"].take();
    assert_eq!(hits(&site).await.as_array().unwrap().len(), 3);
    site.approved((0..500).map(|number| task(&format!("More {number}")))).await;
    site.restart().await;
    let holding: Vec<_> =
        site.files_with(SECRET).iter().map(|name| name.split('-').next().unwrap().to_owned()).collect();
    let in_snapshot = |name: &str| format!("snapshots/{}/{name}", site.code);
    assert_eq!(holding[..2], [in_snapshot("pages"), in_snapshot("state")]);
    match site.database {
        Some(_) => {
            assert_eq!(holding[2..], ["table document_chunks", "table events", "table requests", "table search_items"])
        }
        None => assert_eq!(holding[2..], ["tandem.db"]),
    }

    let planned = site.owner().post("redactions", json!({ "secret": SECRET, "dry_run": true })).await.unwrap();
    assert!(site.owner().get("tasks/1").await.unwrap().to_string().contains(SECRET));
    assert_eq!(site.owner().post("redactions", json!({ "secret": SECRET })).await.unwrap(), planned);
    assert_eq!(planned["documents"], json!(["briefing"]));
    assert_eq!(planned["database_keeps_traces"] == true, site.database.is_some());
    for _ in 0..2 {
        assert_eq!(site.files_with(SECRET), [""; 0]);
        assert_eq!(hits(&site).await, json!([]));
        let task = site.owner().get("tasks/1").await.unwrap();
        assert_eq!((&task["state"], &task["result"]), (&json!("done"), &json!("[redacted]")));
        assert_eq!(task["history"]["residuals"][0]["text"], "Nothing secret");
        let context = agent.at(&site).call("context_get", json!({})).await.unwrap().to_string();
        assert!(context.contains("Keep this.") && !context.contains(SECRET));
        assert_eq!(seqs(&site.owner().get("events?kind=redacted").await.unwrap()).len(), 1);
        assert_eq!(site.owner().get("verify").await.unwrap()["ok"], true);
        site.restart().await;
    }
}

#[tokio::test]
async fn a_redaction_is_not_called_done_while_memory_has_the_secret() {
    ON_POSTGRES.set(true);
    let site = Site::start().await;
    ON_POSTGRES.set(false);
    site.approved([task(&format!("Rotate {SECRET}"))]).await;
    // From the moment when the texts are blanked, the record cannot be read.
    site.sql(
        "CREATE FUNCTION hide() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN ALTER TABLE events RENAME hash TO hidden; RETURN NULL; END';
        CREATE TRIGGER hide AFTER DELETE ON blobs FOR EACH ROW WHEN (OLD.kind = 'blanking') EXECUTE FUNCTION hide()",
    );
    let redact = async || site.owner().post("redactions", json!({ "secret": SECRET })).await;
    assert_eq!(redact().await.unwrap_err().error, Code::Unavailable);

    site.sql("DROP TRIGGER hide ON blobs; ALTER TABLE events RENAME hidden TO hash");
    redact().await.unwrap();
    assert_eq!(site.owner().get("tasks/1").await.unwrap()["title"], "[redacted]");
    assert_eq!(site.owner().get("verify").await.unwrap()["ok"], true);
}

#[tokio::test]
async fn a_redaction_says_what_it_cannot_blank() {
    let site = Site::start().await;
    site.agent(SECRET).await;
    let report = site.owner().post("redactions", json!({ "secret": SECRET })).await.unwrap();
    assert_eq!((&report["events"], &report["kept"]), (&json!([]), &json!([2])));
    assert_eq!(site.owner().post("redactions", json!({ "secret": "e" })).await.unwrap_err().error, Code::Invalid);
}

#[tokio::test]
async fn a_redacted_secret_is_found_again_in_unsent_work() {
    let mut site = Site::start().await;
    let work =
        json!({ "values": ["é pass\"wörd\" pass\"wörd\"", { "a": [1, "pass\"wörd\"-2", "pass\"word\" kept"] }, ""] });
    site.owner().post("redactions", json!({ "secret": "kept", "dry_run": true })).await.unwrap();
    for secret in ["pass\"wörd\"", "pass\"wörd\"-2"] {
        site.owner().post("redactions", json!({ "secret": secret })).await.unwrap();
    }
    site.restart().await;
    let blanked = json!(["é [redacted] [redacted]", { "a": [1, "[redacted]", "pass\"word\" kept"] }, ""]);
    assert_eq!(site.owner().post("redactions/apply", work).await.unwrap()["values"], blanked);
    assert_eq!(site.files_with("wörd"), [""; 0]);
}

#[tokio::test]
async fn the_record_is_filtered_by_a_name_in_any_case() {
    let site = Site::start().await;
    let (_, tasks) = site.approved([task("First")]).await;
    let member = site.credential(shared::Rights::Member, "Émile").await;
    member.command(json!({ "kind": "undo", "ids": tasks })).await.unwrap();

    for (query, count) in [("actor=éMILE&kind=decided", 1), ("actor=é*", 0)] {
        let page = site.owner().get(&format!("events?{query}")).await.unwrap();
        assert_eq!(page["events"].as_array().unwrap().len(), count, "{query}");
    }
}
