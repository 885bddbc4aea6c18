//! Backups into PostgreSQL and out of it.

use std::path::Path;
use std::process::Command;
use std::{fs, thread};

use nix::sys::signal::Signal;
use rusqlite::Connection;
use rusqlite::types::Value;
use serde_json::json;

use crate::postgres::Database;
use crate::site::{Ran, Site, signal, task, until};

const SLEEPERS: &str = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";

/// All that a restore leaves as it is, but for the events that it adds.
const TABLES: [&str; 7] = [
    "SELECT * FROM events ORDER BY seq, canvas",
    "SELECT code FROM canvases ORDER BY (SELECT rowid FROM events WHERE canvas = code AND events.seq = 1)",
    "SELECT id, token_hash FROM credentials ORDER BY rowid",
    "SELECT * FROM document_chunks ORDER BY id",
    "SELECT * FROM document_edits ORDER BY id",
    "SELECT canvas, kind, key, title, body FROM search_items JOIN search_text ON search_text.rowid = id ORDER BY 1, 2, 3",
    "SELECT * FROM blobs WHERE kind NOT IN ('search', 'home token', 'copied file') ORDER BY 1, 2, 3",
];

fn rows(backup: &Path, select: &str) -> Vec<Vec<Value>> {
    let db = Connection::open(backup).unwrap();
    let mut select = db.prepare(select).unwrap();
    let columns = select.column_count();
    select.query_map([], |row| (0..columns).map(|it| row.get(it)).collect()).unwrap().map(Result::unwrap).collect()
}

fn write_document(site: &Site, name: &str, text: &str) {
    site.run(&["call", "doc_write", &json!({"name": name, "text": text}).to_string()]).ok();
}

fn lose_home(site: &Site) {
    site.run(&["stop"]).ok();
    fs::remove_dir_all(&site.home).unwrap();
}

fn await_count(database: &Database, rows: &str) {
    until(rows, || (database.sql(&format!("SELECT count(*) {rows}")) != "0").then_some(()));
}

#[test]
fn everything_moves_to_postgresql_and_back_with_no_disk_in_between() {
    let (site, database) = (Site::new().serve(), Database::new());
    site.allow("git-lfs");
    site.git(&["lfs", "install", "--local"]);
    site.commit("Track", &[(".gitattributes", "*.bin filter=lfs -text\n")]);
    site.approved(&[task("Logo", json!({"files": ["logo.bin"]}))]);
    site.owner(&["run", "G-1", "--review", "none"]);
    site.run(&["worker", "--command", "echo drawing; echo logo > logo.bin", "--until-idle"]).ok();
    crate::remote::await_branch(&site);
    write_document(&site, "briefing", "Ship the 🛒.");
    write_document(&site, "briefing", "Sessions \\ last 'a' day.");
    let adas = site.owner(&["token", "create", "--role", "member", "--name", "Ada"])["token"].take();
    let list_as_ada = |site: &Site| Ran::of(site.tandem(&["list"]).env("TANDEM_TOKEN", adas.as_str().unwrap()), "");
    let owner = client::Client::at(&site.url(), &site.token("owner")).unwrap();
    tokio::runtime::Runtime::new().unwrap().block_on(owner.get::<serde_json::Value>("/push-key")).unwrap();
    site.run(&["search", "logo"]).ok();
    site.run(&["backup", "../first.db"]).ok();
    site.run(&["stop"]).ok();

    let site = site.with("TANDEM_DATABASE", &database.url());
    let new_host = Site::new().with("TANDEM_DATABASE", &database.url());
    new_host.start_server();
    assert!(site.run(&["list"]).refusal().contains("tandem restore"), "it stood by for an empty database");
    new_host.run(&["stop"]).ok();
    let advice = site.run(&["list"]).refusal();
    let command = advice.split('`').find(|it| it.starts_with("tandem restore")).expect(&advice);
    assert!(site.run(&["doctor"]).stdout.contains(command));
    Ran::of(site.program("sh").args(["-c", command]), "").ok();
    list_as_ada(&site).ok();
    assert!(site.run(&["search", "session"]).ok().contains("briefing"));
    assert!(!site.home.join("tandem.db").exists());

    // The backup is held up between the events and the documents, while both change.
    lose_home(&site);
    site.run(&["list"]).ok();
    let hold = "DO $$ BEGIN LOCK codes; PERFORM pg_sleep(90); EXCEPTION WHEN query_canceled THEN END $$";
    thread::scope(|threads| {
        threads.spawn(|| database.sql(hold));
        await_count(&database, SLEEPERS);
        threads.spawn(|| site.run(&["backup", "../second.db"]).ok());
        await_count(
            &database,
            "FROM pg_stat_activity WHERE datname = current_database() AND query ~ '^SELECT \"code_hash'",
        );
        write_document(&site, "briefing", "Too late.");
        database.sql(&format!("SELECT pg_cancel_backend(pid) {SLEEPERS}"));
    });
    let (first, second) = (site.root.join("first.db"), site.root.join("second.db"));
    for (index, select) in TABLES.into_iter().enumerate() {
        let (before, mut after) = (rows(&first, select), rows(&second, select));
        if index == 0 {
            let added = format!("{:?}", after.split_off(before.len()));
            assert!(added.contains("restored") && !added.contains("document_edited"), "{added}");
        }
        assert!(!before.is_empty());
        assert_eq!(before, after, "{select}");
    }

    lose_home(&site);
    let site = site.with("TANDEM_DATABASE", "");
    site.git(&["update-ref", "-d", "refs/remotes/tandem/G-1"]);
    site.git(&["gc", "--quiet", "--prune=now"]);
    let _ = fs::remove_dir_all(site.repo.join(".git/lfs"));
    site.run(&["restore", "../second.db"]).ok();
    site.owner(&["token", "resume", "--all"]);
    list_as_ada(&site).ok();
    assert!(site.run(&["search", "session"]).ok().contains("briefing"));
    site.owner(&["merge", "G-1"]);
    assert_eq!(fs::read_to_string(site.repo.join("logo.bin")).unwrap(), "logo\n");
    site.owner(&["verify"]);
}

#[test]
fn a_restore_mends_damaged_commits_and_is_refused_in_a_shell_that_means_another_host() {
    let database = Database::new();
    let site = Site::new().with("TANDEM_DATABASE", &database.url()).serve();
    crate::remote::finish_goal(&site);
    site.run(&["backup", "../backup.db"]).ok();

    let laptop = Site::new().with("TANDEM_URL", &site.url()).with("TANDEM_TOKEN", &site.token("owner"));
    let backup = site.root.join("backup.db");
    assert!(laptop.run(&["restore", "--replace", backup.to_str().unwrap()]).refusal().contains("unset TANDEM_URL"));
    assert!(laptop.run(&["doctor"]).stdout.contains("is not checked from here"));
    assert!(!laptop.home.join("tandem.db").exists());

    let stopped = Ran::of(site.tandem(&["stop"]).env("TANDEM_URL", site.url()), "");
    assert_eq!((stopped.stdout.trim(), &stopped.stderr[..]), ("Stopped.", ""));
    fs::remove_dir_all(site.home.join("repo-cache")).unwrap();
    database.sql("UPDATE git_chunks SET data = 'rot' WHERE file = (SELECT id FROM git_files WHERE in_use ORDER BY bytes DESC LIMIT 1)");
    assert!(site.as_owner(&["diff", "G-1"]).refusal().contains("Restore a backup"));
    // As the manual does it in a container.
    let mut restore = site.tandem(&["restore", "--replace", "../backup.db"]);
    Ran::of(restore.env("TANDEM_TOKEN_FILE", site.home.join("owner.token")), "").ok();
    assert!(site.as_owner(&["diff", "G-1"]).ok().contains("TDM-2 was written by a worker"));
    assert_eq!(database.sql("SELECT count(*) FROM blobs WHERE kind IN ('copy', 'copied file')"), "0");
}

#[test]
fn each_releases_database_is_restored_whole_or_not_at_all_and_over_nobodys_work() {
    let releases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../server/tests/releases");
    let unpack = |site: &Site, version: &str| {
        let mut gunzip = Command::new("gzip");
        gunzip.arg("-dc").arg(releases.join(format!("{version}.db.gz")));
        fs::write(site.repo.join(format!("{version}.db")), gunzip.output().unwrap().stdout).unwrap();
        let facts = fs::read(releases.join(format!("{version}.json"))).unwrap();
        serde_json::from_slice::<serde_json::Value>(&facts).unwrap()
    };
    let database = Database::new();
    let host = Site::new().with("TANDEM_DATABASE", &database.url()).serve();
    let site = Site::new().with("TANDEM_DATABASE", &database.url());
    let (oldest, newest) = (unpack(&site, "0.1.0"), unpack(&site, "0.2.0"));
    assert!(site.run(&["restore", "0.1.0.db"]).refusal().contains("is in use"));
    let stray = site.run(&["serve", &database.url()]).stderr;
    assert!(stray.contains("Set TANDEM_DATABASE") && !stray.contains('@'), "{stray}");
    assert_eq!(host.owner(&["verify"])["events"], 1);
    host.run(&["stop"]).ok();

    // The search index is filled last.
    database.sql(
        "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(90); RETURN NULL; END';
         CREATE TRIGGER hold AFTER INSERT ON search_items EXECUTE FUNCTION hold()",
    );
    let restoring = site.spawn(site.tandem(&["restore", "0.1.0.db"]));
    await_count(&database, SLEEPERS);
    signal(restoring, Signal::SIGKILL);
    database.sql(&format!("SELECT pg_terminate_backend(pid) {SLEEPERS}; DROP FUNCTION hold CASCADE"));
    assert_eq!(database.sql("SELECT canvas FROM events"), host.code);

    let is_whole = |release: &serde_json::Value| {
        let code = release["code"].as_str().unwrap();
        site.owner(&["verify", "--canvas", code]);
        let hashes = database.sql(&format!("SELECT encode(hash, 'hex') FROM events WHERE canvas = '{code}'"));
        assert!(hashes.contains(release["summary"]["hash"].as_str().unwrap()));
        assert!(site.run(&["call", "doc_read", r#"{"name": "design"}"#, "--canvas", code]).ok().contains("last a day"));
        site.run(&["call", "doc_write", r#"{"name": "design", "text": "More."}"#, "--canvas", code]).ok();
        assert_eq!(database.sql("SELECT code FROM canvases"), code);
    };
    site.run(&["restore", "0.1.0.db"]).ok();
    is_whole(&oldest);
    assert!(site.run(&["restore", "0.2.0.db"]).refusal().contains("is not empty"));
    assert!(site.run(&["restore", "0.2.0.db", "--replace"]).refusal().contains("a person's decision"));
    let kept = site.owner(&["restore", "0.2.0.db", "--replace"])["replaced"].take();
    is_whole(&newest);
    let other = Site::new().with("TANDEM_CANVAS", oldest["code"].as_str().unwrap());
    other.run(&["restore", kept.as_str().unwrap()]).ok();
    assert!(other.run(&["call", "doc_read", r#"{"name": "design"}"#]).ok().contains("More."));

    // An export of the one is the same file once it has been through the other.
    let exported = other.run(&["export"]).ok();
    fs::write(site.root.join("canvas.jsonl"), &exported).unwrap();
    Ran::of(
        site.tandem(&["import", "canvas.jsonl"]).current_dir(&site.root).env("TANDEM_TOKEN", site.token("owner")),
        "",
    )
    .ok();
    assert_eq!(site.run(&["export", "--canvas", oldest["code"].as_str().unwrap()]).ok(), exported);
}
