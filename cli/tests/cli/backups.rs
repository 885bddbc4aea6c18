use std::fs;
use std::path::Path;

use nix::sys::signal::Signal;
use rusqlite::Connection;
use serde_json::json;

use crate::site::{Ran, Site, signal, task, until};

fn site_with_tasks() -> Site {
    let site = Site::new().serve();
    site.approved(&[task("Table", json!({})), task("Page", json!({}))]);
    site
}

fn number(database: &Path, query: &str) -> i64 {
    Connection::open(database).unwrap().query_row(query, [], |row| row.get(0)).unwrap()
}

#[test]
fn a_running_servers_backup_comes_back_with_its_documents_and_no_old_lease() {
    let site = site_with_tasks();
    let call = |tool: &str, arguments: serde_json::Value| site.run(&["call", tool, &arguments.to_string()]);
    let lease = call("task_claim", json!({"id": 1})).json()["lease"].clone();
    call("doc_write", json!({"name": "briefing", "text": "Ship the cart."})).ok();
    site.run(&["backup", "../saved.db"]).ok();
    site.run(&["stop"]).ok();
    fs::remove_dir_all(&site.home).unwrap();

    site.run(&["restore", "../saved.db"]).ok();
    assert_eq!(site.state("1"), "approved");
    assert!(call("doc_read", json!({})).ok().contains("Ship the cart."));
    assert_ne!(call("task_claim", json!({"id": 1})).json()["lease"], lease);
    let late = call("task_complete", json!({"id": 1, "lease": lease, "result": "Late."}));
    assert!((late.stdout + &late.stderr).contains("lease_lost"));
    site.owner(&["verify"]);
}

#[test]
fn unmerged_commits_are_in_the_backup() {
    let site = Site::new().serve();
    let (goal, _) = site.approved(&[task("Page", json!({"files": ["page.txt"]}))]);
    site.owner(&["run", &goal, "--review", "none"]);
    site.run(&["worker", "--command", "echo cart > page.txt", "--until-idle"]).ok();
    crate::remote::await_branch(&site);
    site.run(&["backup", "../saved.db"]).ok();
    site.run(&["stop"]).ok();
    fs::remove_dir_all(&site.home).unwrap();
    site.git(&["update-ref", "-d", "refs/remotes/tandem/G-1"]);
    site.git(&["gc", "--quiet", "--prune=now"]);

    site.run(&["restore", "../saved.db"]).ok();
    site.owner(&["merge", &goal]);
    assert_eq!(fs::read_to_string(site.repo.join("page.txt")).unwrap(), "cart\n");
}

#[test]
fn restore_replaces_work_only_when_a_person_says_so_and_keeps_it() {
    let site = site_with_tasks();
    site.run(&["backup", "../saved.db"]).ok();
    site.owner(&["cancel", "1"]);
    assert!(site.run(&["restore", "../saved.db"]).refusal().contains("is not empty"));
    assert!(site.run(&["restore", "../saved.db", "--replace"]).refusal().contains("a person's decision"));

    let replaced = site.owner(&["restore", "../saved.db", "--replace"])["replaced"].clone();
    assert!(!site.server().is_null(), "a server that was running runs again");
    assert_eq!(site.state("1"), "approved");
    let fresh = Site::new().serve().with("TANDEM_CANVAS", &site.code);
    fresh.run(&["restore", replaced.as_str().unwrap()]).ok();
    assert_eq!(fresh.state("1"), "cancelled");
}

/// A new credential's id and token.
fn token(site: &Site, role: &str, name: &str) -> [String; 2] {
    let issued = site.owner(&["token", "create", "--role", role, "--name", name]);
    ["id", "token"].map(|field| issued[field].as_str().unwrap().to_owned())
}

fn list_as(site: &Site, token: &str) -> Ran {
    Ran::of(site.tandem(&["list"]).env("TANDEM_TOKEN", token), "")
}

#[test]
fn restoring_over_a_home_brings_back_no_access_that_has_ended() {
    let site = site_with_tasks();
    let ([ada, adas], [_, bos]) = (token(&site, "member", "Ada"), token(&site, "member", "Bo"));
    let runner = Ran::of(site.tandem(&["token", "create"]).env("TANDEM_TOKEN", &adas), "").ok();
    let link = site.owner(&["invite"])["link"].as_str().unwrap().to_owned();
    let channel = site.owner(&["notify", "webhook", "https://hooks.example.test/old"])["id"].clone();
    site.run(&["backup", "../saved.db"]).ok();
    site.owner(&["token", "revoke", &ada]);
    site.owner(&["invite", "--withdraw"]);
    site.owner(&["notify", "remove", channel.as_str().unwrap()]);

    for _ in 0..2 {
        assert_eq!(site.owner(&["restore", "../saved.db", "--replace"])["suspended"], json!([]));
        for ended in [&adas, runner.trim()] {
            assert!(list_as(&site, ended).refusal().contains("revoked"));
        }
        list_as(&site, &bos).ok();
    }
    assert_eq!(site.owner(&["notify", "list"]), json!([]));
    let link = format!("{}/join#{}", site.url(), link.split_once('#').unwrap().1);
    assert!(Site::new().run(&["join", &link, "--yes", "--no-worker"]).refusal().contains("withdrawn"));
}

#[test]
fn restoring_into_an_empty_home_suspends_everyone_until_a_person_says_otherwise() {
    let site = site_with_tasks();
    let ([ada, adas], [_, runner]) = (token(&site, "member", "Ada"), token(&site, "agent", "ci"));
    let hers = Ran::of(site.tandem(&["token", "create"]).env("TANDEM_TOKEN", &adas), "").ok();
    site.run(&["backup", "../saved.db"]).ok();
    site.run(&["stop"]).ok();
    fs::remove_dir_all(&site.home).unwrap();

    let said = site.run(&["restore", "../saved.db"]).ok();
    assert!(["Ada", "ci", "tandem token resume"].iter().all(|it| said.contains(it)), "{said}");
    for waiting in [&adas, hers.trim(), &runner] {
        assert!(list_as(&site, waiting).refusal().contains("suspended"));
    }
    site.run(&["token", "resume", "--all"]).refusal();
    assert_eq!(site.owner(&["token", "resume", &ada]).as_array().unwrap().len(), 2);
    list_as(&site, hers.trim()).ok();
    assert_eq!(site.owner(&["restore", "../saved.db", "--replace"])["suspended"][0]["name"], "ci");
    site.owner(&["token", "resume", "--all"]);
    list_as(&site, &runner).ok();

    site.run(&["stop"]).ok();
    fs::remove_dir_all(&site.home).unwrap();
    let (restored, shown) = crate::deciding::at_terminal(&site, &["restore", "../saved.db"], || {}, "y\nn\n");
    assert!(restored && shown.contains("Give Ada this access"), "{shown}");
    list_as(&site, &adas).ok();
    assert!(list_as(&site, &runner).refusal().contains("suspended"));
}

#[test]
fn a_file_that_is_no_backup_is_neither_restored_nor_overwritten() {
    let site = site_with_tasks();
    site.run(&["backup", "saved.db"]).ok();
    site.run(&["backup", "saved.db"]).ok();
    let whole = fs::read(site.repo.join("saved.db")).unwrap();
    fs::write(site.repo.join("half.db"), &whole[..whole.len() / 2]).unwrap();
    for name in ["half.db", "README.md", "nowhere.db"] {
        assert!(site.as_owner(&["restore", name, "--replace"]).refusal().contains("cannot be restored"), "{name}");
    }
    for name in ["README.md", "../data/tandem.db"] {
        assert!(site.run(&["backup", name]).refusal().contains("is no earlier backup"), "{name}");
    }
    Ran::of(site.tandem(&["backup", "agents.db"]).env("TANDEM_TOKEN", site.token("agent")), "").refusal();
    assert_eq!(site.git(&["status", "--porcelain"]), "?? half.db\n?? saved.db");
    assert_eq!(site.state("1"), "approved");
}

#[test]
fn a_plain_copy_of_an_idle_servers_database_is_complete() {
    let site = site_with_tasks();
    until("a copy of the one file has every task", || {
        let other = Site::new().with("TANDEM_CANVAS", &site.code);
        fs::copy(site.home.join("tandem.db"), other.repo.join("copy.db")).unwrap();
        let is_whole =
            other.run(&["restore", "copy.db"]).code == 0 && other.run(&["show", "2"]).stdout.contains("approved");
        is_whole.then_some(())
    });
}

#[test]
fn a_newer_database_is_refused_untouched() {
    let site = site_with_tasks();
    site.end_server(Signal::SIGTERM);
    let database = site.home.join("tandem.db");
    Connection::open(&database).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = fs::read(&database).unwrap();
    assert!(site.run(&["list"]).refusal().contains("a newer Tandem wrote it"));
    assert!(site.run(&["doctor"]).stdout.contains("a newer Tandem wrote it"));
    assert!(Site::new().run(&["restore", database.to_str().unwrap()]).refusal().contains("a newer Tandem wrote it"));
    assert!(fs::read(&database).unwrap() == before);
}

/// The SQL of each migration, in the order that the server lists them.
fn migrations() -> Vec<String> {
    let store = Path::new(env!("CARGO_MANIFEST_DIR")).join("../server/src/store/sqlite");
    let listing = fs::read_to_string(store.join("migrations.rs")).unwrap();
    listing
        .split('"')
        .filter(|part| part.ends_with(".sql"))
        .map(|name| fs::read_to_string(store.join(name)).unwrap())
        .collect()
}

#[test]
fn every_earlier_schema_is_backed_up_and_migrated_even_after_a_kill() {
    let steps = migrations();
    assert!(steps.len() > 1);
    for version in 1..steps.len() {
        let site = site_with_tasks();
        let tasks = site.owner(&["list"]);
        site.end_server(Signal::SIGTERM);
        let (database, today) = (site.home.join("tandem.db"), site.root.join("today.db"));
        fs::rename(&database, &today).unwrap();
        let old = Connection::open(&database).unwrap();
        old.execute_batch(&format!("{}; PRAGMA user_version = {version}", steps[..version].concat())).unwrap();
        old.execute("ATTACH ? AS today", [today.to_str()]).unwrap();
        old.execute_batch(
            "INSERT INTO canvases SELECT * FROM today.canvases; INSERT INTO events SELECT * FROM today.events;
             DETACH today; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE",
        )
        .unwrap();

        // The open transaction holds the server between its backup and its migration's commit.
        let backup = site.home.join(format!("tandem.db.before-schema-{}", steps.len()));
        let pid = site.spawn(site.tandem(&["serve", "--port", "0"]));
        until("the backup is begun", || backup.exists().then_some(()));
        signal(pid, Signal::SIGKILL);
        until("the server is gone", || site.has_ended(pid).then_some(()));
        drop(old);

        assert_eq!(site.owner(&["list"]), tasks);
        assert_eq!(number(&backup, "PRAGMA user_version"), version as i64);
        assert_eq!(number(&backup, "SELECT count(*) FROM events"), number(&today, "SELECT count(*) FROM events"));
        site.owner(&["verify"]);
    }
}
