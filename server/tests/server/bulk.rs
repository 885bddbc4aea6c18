//! Work that takes many transactions: others write meanwhile, and it is all or nothing. Triggers break it half way.

use reqwest::Method;
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::harness::{Answer, Client, Site, outcome, text};

const TASKS: usize = 400;
const SECRET: &str = "hunter2xyzzy0042";
/// What fails under this leaves what a kill would.
const NO_CLEARING_UP: &str = "CREATE TRIGGER kept BEFORE DELETE ON events BEGIN SELECT RAISE(FAIL, 'cut off'); END";

fn database(site: &Site) -> Connection {
    let db = Connection::open(site.home.database()).unwrap();
    db.execute_batch("PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 0").unwrap();
    db
}

fn number(site: &Site, select: &str) -> i64 {
    database(site).query_row(select, [], |row| row.get(0)).unwrap()
}

/// Makes the write of one event fail, and each one before it slow enough to fill several slices.
fn break_at(site: &Site, change: &str, seq: usize) {
    let fail = format!("SELECT RAISE(FAIL, 'cut off') WHERE NEW.seq = {seq}");
    let trigger =
        format!("CREATE TRIGGER broken BEFORE {change} ON events BEGIN {fail}; SELECT randomblob(300000); END");
    database(site).execute_batch(&format!("{trigger}; {NO_CLEARING_UP}")).unwrap();
}

fn mend(site: &Site) {
    database(site).execute_batch("DROP TRIGGER broken; DROP TRIGGER kept").unwrap();
}

async fn import(owner: &Client, path: &str, file: &str) -> Answer {
    outcome(owner.request(Method::POST, path).query(&[("name", "backlog.csv")]).body(file.to_owned())).await
}

async fn import_backlog(owner: &Client) -> Answer {
    let rows: String = (0..TASKS).map(|n| format!("Task {n},Use {SECRET}. {}\n", "Go on. ".repeat(60))).collect();
    import(owner, "import", &format!("title,body\n{rows}")).await
}

async fn export(owner: &Client) -> String {
    owner.request(Method::GET, "export").send().await.unwrap().text().await.unwrap()
}

async fn remember(owner: &Client) -> Answer {
    owner.command(json!({ "kind": "remember", "key": hex::encode(local::random::<4>()), "text": "A fact" })).await
}

async fn neighbour(site: &Site) -> Client {
    let code = text(&site.owner().post("/canvases", json!({ "name": "Neighbour" })).await.unwrap()["code"]);
    Client { code, ..site.owner() }
}

async fn beside_writes(neighbour: &Client, work: impl Future<Output = Answer>) -> Value {
    let writes = async {
        loop {
            remember(neighbour).await.unwrap();
        }
    };
    tokio::select! {
        answer = work => answer.unwrap(),
        never = writes => never,
    }
}

async fn assert_verifies(owner: &Client) {
    let verified = owner.get("verify").await.unwrap();
    assert_eq!(verified["ok"], true, "{verified}");
}

#[tokio::test(flavor = "multi_thread")]
async fn another_canvas_commits_in_the_middle_of_an_import() {
    let site = Site::start().await;
    let (neighbour, code) = (neighbour(&site).await, &site.code);
    let begun = format!("SELECT rowid FROM events WHERE canvas = '{code}' AND seq = 10");
    let came_between = format!("SELECT count(*) FROM events WHERE canvas != '{code}' AND rowid > ({begun})");
    // The import crawls until that has happened, and cannot end without it.
    let trigger = format!(
        "CREATE TRIGGER waits BEFORE INSERT ON events WHEN NEW.canvas = '{code}' AND NEW.seq > 10 AND ({came_between}) = 0
         BEGIN SELECT randomblob(20000000); SELECT RAISE(FAIL, 'nobody came between') WHERE NEW.seq = {TASKS}; END"
    );
    database(&site).execute_batch(&trigger).unwrap();
    assert_eq!(beside_writes(&neighbour, import_backlog(&site.owner())).await["new"], TASKS);
    assert_verifies(&site.owner()).await;
    assert_verifies(&neighbour).await;
}

#[tokio::test]
async fn an_interrupted_import_shows_nowhere_and_can_be_repeated() {
    let mut site = Site::start().await;
    for restarts in [false, true] {
        let (owner, before) = (site.owner(), export(&site.owner()).await);
        break_at(&site, "INSERT", 100);
        import_backlog(&owner).await.unwrap_err();
        assert!(number(&site, "SELECT count(*) FROM events") > 10, "no slice was committed");
        assert_eq!(export(&owner).await, before);
        assert_eq!(owner.get("events?kind=task_proposed").await.unwrap()["events"], json!([]));
        assert_eq!(
            owner.post("redactions", json!({ "secret": SECRET, "dry_run": true })).await.unwrap()["events"],
            json!([])
        );
        assert_verifies(&owner).await;
        mend(&site);
        match restarts {
            true => site.restart().await,
            false => drop(remember(&owner).await.unwrap()),
        }
        assert_eq!(number(&site, "SELECT count(*) FROM events"), 2);
    }
    assert_eq!(import_backlog(&site.owner()).await.unwrap()["new"], TASKS);
    site.agent("ada").await.call("doc_write", json!({ "name": "briefing", "text": "Read me" })).await.unwrap();
    let whole = export(&site.owner()).await;

    let mut other = Site::start().await;
    let all_but_the_end = "CREATE TRIGGER broken BEFORE INSERT ON canvases BEGIN SELECT RAISE(FAIL, 'cut off'); END";
    database(&other).execute_batch(&format!("{all_but_the_end}; {NO_CLEARING_UP}")).unwrap();
    import(&other.owner(), "/import", &whole).await.unwrap_err();
    assert_eq!(number(&other, "SELECT count(*) FROM search_items"), 1);
    mend(&other);
    other.restart().await;
    assert_eq!(other.app().engine.canvases().len(), 1);
    let tables = ["events", "document_chunks", "document_edits", "search_items"];
    assert_eq!(tables.map(|table| number(&other, &format!("SELECT count(*) FROM {table}"))), [1, 0, 0, 0]);

    let owner = other.owner();
    let (first, second) = tokio::join!(import(&owner, "/import", &whole), import(&owner, "/import", &whole));
    assert_eq!(first.unwrap()["new"].as_u64().unwrap() + second.unwrap()["new"].as_u64().unwrap(), TASKS as u64);
    assert!(export(&Client { code: site.code.clone(), ..owner }).await == whole);
}

#[tokio::test]
async fn an_interrupted_redaction_is_finished_without_being_asked() {
    let mut site = Site::start().await;
    import_backlog(&site.owner()).await.unwrap();
    site.owner().get("search?query=task").await.unwrap();
    break_at(&site, "UPDATE", 100);
    let refusal = site.owner().post("redactions", json!({ "secret": SECRET })).await.unwrap_err();
    assert!(refusal.message.contains("not finished"), "{refusal}");
    assert_eq!(site.owner().get("tasks/1").await.unwrap()["body"], "[redacted]");
    assert_verifies(&site.owner()).await;
    site.stop().await;
    mend(&site);

    site.serve().await;
    assert!(!site.owner().get("tasks").await.unwrap().to_string().contains(SECRET));
    crate::harness::eventually(|| number(&site, "SELECT count(*) FROM blobs WHERE kind = 'unscrubbed'") == 0).await;
    assert_eq!(site.files_with(SECRET), [""; 0]);
    assert_eq!(site.owner().get("search?query=task 399").await.unwrap()["results"][0]["id"], "TDM-400");
    assert_verifies(&site.owner()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_redaction_wipes_the_copies_that_moved_rows_left_behind() {
    wipes_moved_rows(Site::start().await).await;
}

/// The `sqlite3` of some systems makes files whose pages keep bytes back, which moves the pointer maps.
#[tokio::test(flavor = "multi_thread")]
async fn a_redaction_wipes_a_file_whose_pages_are_laid_out_otherwise() {
    const RESERVED_AT: usize = 20;
    let mut site = Site::start().await;
    site.stop().await;
    let empty = site.root.path().join("empty.db");
    Connection::open(&empty).unwrap().execute_batch("PRAGMA page_size = 2048; VACUUM").unwrap();
    let mut page = std::fs::read(&empty).unwrap();
    page[RESERVED_AT] = 32;
    // Where the cells of its one page begin.
    page[105..107].copy_from_slice(&2016_u16.to_be_bytes());
    for name in ["tandem.db", "tandem.db-wal", "tandem.db-shm"] {
        let _ = std::fs::remove_file(site.home.join(name));
    }
    std::fs::write(site.home.database(), page).unwrap();
    site.serve().await;
    site.code = neighbour(&site).await.code;
    assert_eq!(std::fs::read(site.home.database()).unwrap()[RESERVED_AT], 32);
    wipes_moved_rows(site).await;
}

async fn wipes_moved_rows(site: Site) {
    let neighbour = neighbour(&site).await;
    site.owner().command(json!({ "kind": "remember", "key": "deploy", "text": SECRET })).await.unwrap();
    // Answers arrive in no order, so their pages are rebalanced all the time. This is more than one pointer map covers.
    let fill = format!(
        "WITH RECURSIVE counted (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < 30000)
         INSERT INTO requests SELECT randomblob(16), unixepoch() * 1000,
             iif(n % 10, 'public', '{SECRET}') || hex(zeroblob(abs(random() % 100))) FROM counted;
         UPDATE requests SET answer = 'gone' WHERE instr(answer, '{SECRET}');
         PRAGMA wal_checkpoint(TRUNCATE)"
    );
    database(&site).execute_batch(&fill).unwrap();
    let file = std::fs::read(site.home.database()).unwrap();
    assert!(String::from_utf8_lossy(&file).matches(SECRET).count() > 1, "SQLite left no copy, so this shows nothing");
    let answers = "SELECT sum(length(answer)) FROM requests";
    let before = number(&site, answers);

    beside_writes(&neighbour, site.owner().post("redactions", json!({ "secret": SECRET }))).await;
    assert_eq!(site.files_with(SECRET), [""; 0]);
    assert_eq!(number(&site, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
    assert_eq!(number(&site, answers), before);
    assert_verifies(&neighbour).await;
}

#[tokio::test]
async fn a_redaction_leaves_the_secret_only_in_copies_that_it_names() {
    let mut site = Site::start().await;
    site.stop().await;
    let (upgraded, replaced) = ("tandem.db.before-schema-3", "tandem.db.replaced-1700000000");
    std::fs::create_dir_all(site.home.join("unfinished-backups/killed")).unwrap();
    for name in [upgraded, replaced, "unfinished-backups/killed/tandem.db"] {
        std::fs::write(site.home.join(name), SECRET).unwrap();
    }
    site.serve().await;
    break_at(&site, "INSERT", 100);
    import_backlog(&site.owner()).await.unwrap_err();
    mend(&site);

    let planned = site.owner().post("redactions", json!({ "secret": SECRET, "dry_run": true })).await.unwrap();
    assert_eq!((&planned["deleted_copies"], &planned["kept_copies"]), (&json!([upgraded]), &json!([replaced])));
    assert!(site.home.join(upgraded).exists());
    assert_eq!(site.owner().post("redactions", json!({ "secret": SECRET })).await.unwrap(), planned);
    assert_eq!(site.files_with(SECRET), [replaced]);
}
