//! The real server process when it is killed, out of disk or short of memory. `TANDEM_KILLS` lengthens the
//! first test.

use std::collections::BTreeSet;
use std::fs;

use futures::future::join_all;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::site::{PATIENCE, Ran, Site, task, until};

const WRITERS: usize = 50;
/// Then a new home is taken, so that a debug build does not spend the run on replaying.
const KILLS_PER_HOME: usize = 25;

/// The owner's view of one run of the server.
struct Api {
    http: reqwest::Client,
    url: String,
    token: String,
    code: String,
}

impl Api {
    fn of(site: &Site) -> Self {
        #[allow(deprecated, reason = "no test uses TLS")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build().unwrap();
        Self { http, url: format!("{}/api/v1", site.url()), token: site.token("owner"), code: site.code.clone() }
    }

    fn post(&self, path: &str) -> reqwest::RequestBuilder {
        self.http.post(format!("{}/{path}", self.url)).bearer_auth(&self.token)
    }

    /// A reply or a refusal, or nothing if the server never answered.
    async fn send(&self, path: &str, body: &Value) -> Option<Value> {
        self.post(path).json(body).send().await.ok()?.json().await.ok()
    }

    async fn command(&self, command: Value) -> Value {
        self.send(&format!("canvases/{}/commands", self.code), &json!({ "command": command })).await.unwrap()
    }

    async fn get(&self, path: &str) -> Value {
        let request = self.http.get(format!("{}/canvases/{}/{path}", self.url, self.code));
        request.bearer_auth(&self.token).send().await.unwrap().json().await.unwrap()
    }
}

/// Goes round adding a task, claiming it, completing it and adding a line to a shared document.
#[derive(Default)]
struct Writer {
    name: String,
    /// How many of its writes were acknowledged. The next is sent again, under the same id, until it is too.
    step: usize,
    tasks: Vec<Value>,
}

impl Writer {
    fn label(&self, round: usize) -> String {
        format!("{} round {round}.", self.name)
    }

    /// Whether the server answered.
    async fn write(&mut self, api: &Api) -> bool {
        let (label, id) = (self.label(self.step / 4), self.tasks.last());
        let request = format!("{} {}", self.name, self.step);
        let command =
            |command| (format!("canvases/{}/commands", api.code), json!({ "command": command, "request": request }));
        let (path, body) = match self.step % 4 {
            0 => command(json!({ "kind": "propose", "goal": label, "tasks": [task(&label, json!({}))] })),
            1 => command(json!({ "kind": "claim", "id": id, "ttl_seconds": 86_400 })),
            2 => command(json!({ "kind": "complete", "id": id, "result": label })),
            _ => {
                let arguments = json!({ "name": "journal", "text": format!("{label}\n") });
                ("tools/doc_write".into(), json!({ "arguments": arguments, "canvas": api.code, "request": request }))
            }
        };
        let Some(reply) = api.send(&path, &body).await else { return false };
        assert!(reply.get("error").is_none() && reply["kind"] != "not_claimed", "{request}: {reply}");
        self.tasks.extend(reply["tasks"].get(0).cloned());
        self.step += 1;
        true
    }

    /// Each acknowledged write is there, once.
    fn check(&self, tasks: &[Value], journal: &str) {
        for (round, id) in self.tasks.iter().enumerate() {
            let (label, acknowledged) = (self.label(round), self.step - 4 * round);
            let found: Vec<_> = tasks.iter().filter(|task| task["title"] == label).collect();
            assert!(found.len() == 1 && found[0]["id"] == *id, "{label} {found:?}");
            assert!(acknowledged < 2 || found[0]["claimed_by"].is_string(), "the claim of {label} was lost");
            assert!(acknowledged < 3 || found[0]["result"] == label, "the completion of {label} was lost");
            let lines = journal.matches(&label).count();
            assert!(lines == 1 || lines == 0 && acknowledged < 4, "{label} is in the journal {lines} times");
        }
    }
}

#[tokio::test]
async fn nothing_acknowledged_is_lost_or_doubled_when_the_server_is_killed() {
    let kills: usize = std::env::var("TANDEM_KILLS").map_or(8, |kills| kills.parse().unwrap());
    let mut acknowledged = 0;
    for first in (0..kills).step_by(KILLS_PER_HOME) {
        let site = Site::new().serve();
        let mut writers: Vec<_> =
            (0..WRITERS).map(|n| Writer { name: format!("Writer {n}"), ..Writer::default() }).collect();
        for kill in first..kills.min(first + KILLS_PER_HOME) {
            let (api, answers) = (Api::of(&site), Semaphore::new(0));
            let load = writers.iter_mut().map(async |writer| {
                while writer.write(&api).await {
                    answers.add_permits(1);
                }
            });
            let strike = async {
                let _ = answers.acquire_many(1 + kill as u32 * 37 % 120).await;
                site.end_server(Signal::SIGKILL);
            };
            tokio::time::timeout(PATIENCE, async { tokio::join!(join_all(load), strike) }).await.unwrap();

            site.start_server();
            let api = Api::of(&site);
            let (tasks, journal) = (api.get("tasks").await, api.get("documents/journal").await);
            for writer in &writers {
                writer.check(tasks.as_array().unwrap(), journal["text"].as_str().unwrap_or_default());
            }
            assert_eq!(api.get("verify").await["ok"], true, "after kill {kill}");
        }
        let ids: Vec<_> = writers.iter().flat_map(|writer| &writer.tasks).map(Value::to_string).collect();
        assert_eq!(ids.iter().collect::<BTreeSet<_>>().len(), ids.len());
        acknowledged += writers.iter().map(|writer| writer.step).sum::<usize>();
    }
    println!("{kills} kills, {acknowledged} acknowledged writes, none lost or doubled");
}

/// Starts the server from a shell script, which ends by executing it.
#[cfg(target_os = "linux")]
fn serve_after(site: &Site, shell: &[&str], script: &str) -> u32 {
    let mut command = site.program(shell[0]);
    command.args(&shell[1..]).args(["-c", &format!("{script} && exec tandem serve --port 0")]);
    site.spawn(command)
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_refuses_clearly_and_recovers_without_a_restart() {
    if !crate::site::can_run("to mount a small disk", &["unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", "/tmp"]) {
        return;
    }
    let mut site = Site::new();
    ["unshare", "mount"].into_iter().for_each(|program| site.allow(program));
    fs::create_dir(&site.home).unwrap();
    let pid = serve_after(&site, &["unshare", "-rm", "sh"], "mount -t tmpfs -o size=4m tmpfs \"$TANDEM_HOME\"");
    site.home = format!("/proc/{pid}/root{}", site.home.display()).into();
    until("the server starts", || site.server()["pid"].as_u64());
    let mut api = Api::of(&site);
    api.code = api.send("canvases", &json!({})).await.unwrap()["code"].as_str().unwrap().into();
    let remember = |n: usize| json!({ "kind": "remember", "key": format!("fact {n}"), "text": "x".repeat(30_000) });
    assert_eq!(api.command(remember(0)).await["kind"], "done");

    fs::write(site.home.join("ballast"), vec![1; 4 << 20]).unwrap_err();
    let mut stored = 1;
    let refusal = loop {
        match api.command(remember(stored)).await {
            reply if reply["kind"] == "done" => stored += 1,
            refusal => break refusal,
        }
    };
    assert!(
        refusal["error"] == "unavailable" && refusal["message"].to_string().contains("Free some space"),
        "{refusal}"
    );
    let edit = json!({ "arguments": { "name": "briefing", "text": "Once. ".repeat(5_000) }, "canvas": api.code });
    assert_eq!(api.send("tools/doc_write", &edit).await.unwrap()["error"], "unavailable");
    assert_eq!(api.get("memory").await.as_array().unwrap().len(), stored);

    fs::remove_file(site.home.join("ballast")).unwrap();
    // This one has room to begin, and then fills the disk by itself.
    let tasks: Vec<_> = (0..33).map(|n| task(&format!("Part {n}"), json!({ "body": "x".repeat(50_000) }))).collect();
    let refusal = api.command(json!({ "kind": "propose", "goal": "Large", "tasks": tasks })).await;
    assert!(refusal["message"].to_string().contains("Free some space"), "{refusal}");
    assert_eq!(api.get("tasks").await, json!([]));
    assert_eq!(api.command(remember(stored)).await["kind"], "done");
    api.send("tools/doc_write", &edit).await.unwrap();
    assert_eq!(api.get("documents/briefing").await["text"].as_str().unwrap().matches("Once.").count(), 5_000);
    assert_eq!(api.get("memory").await.as_array().unwrap().len(), stored + 1);
    assert_eq!(api.get("verify").await["ok"], true);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_gigabyte_of_oversized_requests_is_refused_under_a_memory_cap() {
    let site = Site::new().with("TOKIO_WORKER_THREADS", "4");
    let pid = serve_after(&site, &["sh"], "ulimit -d 262144");
    until("the server starts", || site.server()["pid"].as_u64());
    let api = Api::of(&site);
    let bodies = [" ".repeat(40 << 20), "[".repeat(4 << 20), format!("[{}0]", "0,".repeat(500_000))];
    let bodies = bodies.map(axum::body::Bytes::from);
    let flood = bodies.iter().cycle().take(75).map(|body| api.post("tools/search").body(body.clone()).send());
    // The server stops reading a refused body after a few seconds, which a slow client sees as a broken connection.
    let statuses: BTreeSet<_> =
        join_all(flood).await.into_iter().flatten().map(|reply| reply.status().as_u16()).collect();
    assert_eq!(statuses, [413].into());
    assert!(!site.has_ended(pid));
    assert!(api.send("canvases", &json!({})).await.unwrap()["code"].is_string());
}

#[tokio::test]
async fn a_server_whose_home_was_deleted_ends_and_says_why() {
    let site = Site::new().serve();
    assert!(site.run(&["doctor"]).stdout.contains("transcripts take 0.0 MB; all are kept"));
    let (api, pid) = (Api::of(&site), site.server()["pid"].as_u64().unwrap() as u32);
    fs::remove_dir_all(&site.home).unwrap();
    let command = json!({ "command": { "kind": "remember", "key": "fact", "text": "Lost" } });
    // It may have noticed by itself.
    let reply = api.send(&format!("canvases/{}/commands", api.code), &command).await;
    assert!(reply.as_ref().is_none_or(|reply| reply["error"] == "unavailable"), "{reply:?}");
    until("the server ends", || site.has_ended(pid).then_some(()));
    assert!(site.log().contains("tandem.db was deleted or moved while the server ran"), "{}", site.log());
    assert!(!site.home.exists());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_import_that_would_not_fit_under_a_memory_cap_is_refused() {
    let site = Site::new().with("TOKIO_WORKER_THREADS", "4");
    let pid = serve_after(&site, &["sh"], "ulimit -d 262144");
    until("the server starts", || site.server()["pid"].as_u64());
    let api = Api::of(&site);
    let code = api.send("canvases", &json!({})).await.unwrap()["code"].as_str().unwrap().to_owned();
    let import = async |text: String| {
        api.post(&format!("canvases/{code}/import?name=a.md")).body(text).send().await.unwrap().status().as_u16()
    };
    // Too large to receive, as a backlog and as an export; to read; and to store.
    let export = format!("{{\"tandem_export\":1{}", " ".repeat(40 << 20));
    for text in ["- A task\n".repeat(5_000_000), export, "- A\n".repeat(1_000_000), "- A\n".repeat(40_000)] {
        assert_eq!(import(text).await, 413);
    }
    assert_eq!(import("- A\n".repeat(100)).await, 200);
    assert!(!site.has_ended(pid));
}

#[test]
fn verify_names_an_edited_event() {
    let site = Site::new().serve();
    site.approved(&[task("Add the table", json!({}))]);
    site.end_server(Signal::SIGTERM);
    let database = site.home.join("tandem.db");
    let mut bytes = fs::read(&database).unwrap();
    while let Some(at) = bytes.windows(9).position(|window| window == b"the table") {
        bytes[at + 4] = b'c';
    }
    fs::write(&database, bytes).unwrap();
    let refusal = site.run(&["verify"]).refusal();
    assert!(refusal.contains("Event 4 of") && refusal.contains("does not match its hash"), "{refusal}");
}

#[test]
fn redact_blanks_a_secret_for_the_owner_alone() {
    let site = Site::new().serve();
    site.approved(&[task("Deploy", json!({ "body": "Use the key made-up-0042." }))]);
    site.run(&["redact", "made-up-0042"]).refusal();
    assert_eq!(site.as_owner(&["redact", "made-up-0042", "--dry-run"]).ok(), "It is in 1 event.\n");
    let said = Ran::of(site.tandem(&["redact"]).env("TANDEM_TOKEN", site.token("owner")), "made-up-0042\n").ok();
    assert!(said.starts_with("Blanked it in 1 event."), "{said}");
    assert_eq!(site.owner(&["show", "TDM-1"])["body"], "[redacted]");
    site.run(&["verify"]).ok();
}
