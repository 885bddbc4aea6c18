//! Servers that share one PostgreSQL. Kills, freezes and a proxy are in end2end/failover/.

use local::{Home, HomeToken};
use reqwest::Method;
use serde_json::json;
use shared::Code;
use tandem_server::{ServeOptions, Serving, StartError};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::harness::{Client, PATIENCE, Site, outcome, text};
use crate::postgres::Database;

/// No lease runs out during a test, so each takeover shows that it was given up.
async fn start(home: &Home, database: &str) -> Result<Serving, StartError> {
    start_with(home, database, "").await
}

async fn start_with(home: &Home, database: &str, settings: &str) -> Result<Serving, StartError> {
    home.create().unwrap();
    home.write("config.toml", format!("database = \"{database}\"\ntakeover_seconds = 3600\n{settings}")).unwrap();
    let starting = async {
        loop {
            match Serving::start(home.clone(), ServeOptions { port: Some(0), ..ServeOptions::default() }).await {
                // A child that another test is starting shares the old lock until it has executed its program.
                Err(StartError::AlreadyRunning) => tokio::task::yield_now().await,
                started => break started,
            }
        }
    };
    timeout(PATIENCE, starting).await.unwrap()
}

struct Running {
    url: String,
    interrupt: CancellationToken,
    ended: JoinHandle<Result<(), StartError>>,
}

impl Running {
    fn of(serving: Serving) -> Self {
        let (url, interrupt) = (serving.info.url.clone(), CancellationToken::new());
        Self { url, ended: tokio::spawn(serving.run(interrupt.clone().cancelled_owned())), interrupt }
    }

    fn client(&self, token: &str) -> Client {
        Client::new(&self.url, token, "")
    }

    async fn until_active(&self) {
        poll(async || readiness(&self.url).await == 200).await;
    }

    async fn stop(self) {
        self.interrupt.cancel();
        self.ended.await.unwrap().unwrap();
    }
}

async fn poll(holds: impl AsyncFn() -> bool) {
    let looking = async {
        while !holds().await {
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
    };
    timeout(PATIENCE, looking).await.unwrap();
}

async fn readiness(url: &str) -> u16 {
    let probe = Client::new(url, "", "").raw(Method::GET, "/readyz").header("host", "tandem-1.cluster.test");
    probe.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn a_server_by_itself_is_ready() {
    let site = Site::start().await;
    assert_eq!(readiness(&site.url()).await, 200);
}

#[tokio::test]
async fn one_is_active_and_takes_every_homes_tokens_until_they_are_replaced() {
    let (database, root) = (Database::new(), tempfile::tempdir().unwrap());
    let homes = ["one", "two"].map(|name| Home::at(root.path().join(name)));
    let one = Running::of(start(&homes[0], &database.url()).await.unwrap());
    let two = Running::of(start(&homes[1], &database.url()).await.unwrap());
    let tokens = homes.each_ref().map(|home| home.token(HomeToken::Owner).unwrap());
    assert_eq!([readiness(&one.url).await, readiness(&two.url).await], [200, 503]);

    let refused = two.client(&tokens[1]).get("/whoami").await.unwrap_err();
    assert!(refused.error == Code::Unavailable && refused.message.contains("stands by"), "{refused}");
    let page = two.client("").raw(Method::GET, "/").header("accept", "text/html").send().await.unwrap();
    assert!(page.status() == 503 && page.headers()["retry-after"] == "1");
    assert!(page.text().await.unwrap().contains("<p>This server stands by"));
    assert_eq!(two.client(&tokens[0]).post("/shutdown", json!({})).await.unwrap_err().error, Code::Unavailable);

    let link = one.client(&tokens[1]).post("/sign-in-links", json!({})).await.unwrap();
    one.stop().await;
    two.until_active().await;
    let browser = two.client("").post("/sign-in", json!({ "code": link["code"] })).await.unwrap();
    let browser = two.client(&text(&browser["token"]));

    // An emptied disk ends nothing, and its owner can stop it while it stands by.
    std::fs::remove_dir_all(homes[0].path()).unwrap();
    let one = Running::of(start(&homes[0], &database.url()).await.unwrap());
    let replaced = homes[0].token(HomeToken::Owner).unwrap();
    for client in [&two.client(&replaced), &two.client(&tokens[0]), &browser] {
        assert_eq!(client.get("/whoami").await.unwrap()["rights"], "owner");
    }
    assert_eq!(one.client(&replaced).request(Method::POST, "/shutdown").send().await.unwrap().status(), 204);
    timeout(PATIENCE, one.ended).await.unwrap().unwrap().unwrap();

    std::fs::remove_file(homes[0].token_file(HomeToken::Owner)).unwrap();
    let one = Running::of(start(&homes[0], &database.url()).await.unwrap());
    for ended in [&two.client(&replaced), &browser] {
        poll(async || ended.get("/whoami").await.is_err_and(|refusal| refusal.error == Code::Unauthorized)).await;
    }
    two.client(&tokens[1]).get("/whoami").await.unwrap();
    one.stop().await;
    two.stop().await;
}

#[tokio::test]
async fn a_server_that_was_fenced_off_frees_its_term_and_begins_another() {
    let (database, root) = (Database::new(), tempfile::tempdir().unwrap());
    let home = Home::at(root.path());
    let serving = start(&home, &database.url()).await.unwrap();
    let mut owner = Client::new(&serving.info.url, &home.token(HomeToken::Owner).unwrap(), "");
    owner.code = text(&owner.post("/canvases", json!({ "name": "Shop" })).await.unwrap()["code"]);
    let mut canvases = serving.app().unwrap().engine.watch_canvases();
    let mut states = serving.app().unwrap().engine.canvas(&owner.code).unwrap().watch();
    let server = Running::of(serving);
    let write =
        |text: &str| owner.request(Method::POST, "documents/Notes").json(&json!({ "text": text, "request": text }));
    let first = outcome(write("First")).await.unwrap();

    // As another server does, of which this one has heard nothing.
    database.sql("UPDATE server_lease SET epoch = epoch + 1, holder = 'another'");
    let refused = write("Lost").send().await.unwrap();
    assert!(refused.status() == 503 && refused.headers().contains_key("retry-after"));
    assert_eq!(outcome(write("First")).await.unwrap_err().error, Code::Unavailable);
    assert_eq!(owner.get("tasks").await.unwrap_err().error, Code::Unavailable);
    let freed = async move {
        while canvases.changed().await.is_ok() {}
        // It holds the last list of them.
        drop(canvases);
        while states.changed().await.is_ok() {}
    };
    timeout(PATIENCE, freed).await.unwrap();

    // That one freezes inside a write.
    let address = format!("{}?application_name=tandem", database.url());
    let (frozen, connection) = tokio_postgres::connect(&address, tokio_postgres::NoTls).await.unwrap();
    let connection = tokio::spawn(connection);
    frozen.batch_execute("BEGIN; DELETE FROM blobs").await.unwrap();
    database.sql("UPDATE server_lease SET expires_at = now()");
    server.until_active().await;
    let _ended = timeout(PATIENCE, connection).await.unwrap();
    assert_eq!(outcome(write("First")).await.unwrap(), first);
    assert_eq!(text(&owner.get("documents/Notes").await.unwrap()["text"]).trim(), "First");
    server.stop().await;
}

#[tokio::test]
async fn a_start_waits_for_a_database_that_is_away_but_not_for_one_that_refuses() {
    let (database, root) = (Database::new(), tempfile::tempdir().unwrap());
    let (home, url) = (Home::at(root.path()), database.url());
    for (wrong, why) in
        [(url.replace(database.password(), "guess"), "password"), (format!("{url}_x"), "does not exist")]
    {
        let error = format!("{:#}", anyhow::Error::new(start(&home, &wrong).await.err().unwrap()));
        assert!(error.contains(why) && !error.contains("guess") && !error.contains(database.password()), "{error}");
    }

    let name = url.rsplit('/').next().unwrap();
    database.sql_from_outside(&format!("ALTER DATABASE {name} CONNECTION LIMIT 0"));
    let server = Running::of(start(&home, &url).await.unwrap());
    let refused = server.client("").get("/whoami").await.unwrap_err();
    assert!(refused.message.contains("cannot reach its database"), "{refused}");
    database.sql_from_outside(&format!("ALTER DATABASE {name} CONNECTION LIMIT -1"));
    server.until_active().await;
    server.stop().await;
}

#[tokio::test]
async fn a_standby_does_not_start_with_a_role_that_would_keep_it_from_taking_over() {
    let (database, root) = (Database::new(), tempfile::tempdir().unwrap());
    let [own, other] = ["one", "two"].map(|name| Home::at(root.path().join(name)));
    let active = Running::of(start(&own, &database.url()).await.unwrap());
    let made = active.client(&own.token(HomeToken::Owner).unwrap()).post("/canvases", json!({ "name": "Shop" })).await;
    let role_on = |code: &str| {
        format!(
            "public_url = 'https://tandem.test'\n[oidc]\nissuer = 'https://login.test'\nclient_id = 'tandem'\n\
             [[oidc.roles]]\nrole = 'member'\ncanvases = ['{code}']\ngroups = ['shop']\n"
        )
    };
    let left_by_a_kill = other.join("unfinished-backups/killed");
    std::fs::create_dir_all(&left_by_a_kill).unwrap();
    let error = start_with(&other, &database.url(), &role_on("AAAA2222")).await.err().unwrap().to_string();
    assert!(error.contains("a role on AAAA2222"), "{error}");
    assert!(!left_by_a_kill.exists(), "a standby kept a copy that no redaction reaches");

    let standby =
        Running::of(start_with(&other, &database.url(), &role_on(&text(&made.unwrap()["code"]))).await.unwrap());
    active.stop().await;
    standby.until_active().await;
    standby.stop().await;
}
