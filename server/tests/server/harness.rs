//! A server in a scratch home, with one canvas on a scratch repository.

#![allow(dead_code, reason = "each test uses some of it")]

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;

use local::{Home, HomeToken};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use shared::api::{PREFIX, Terms};
use shared::{Actor, Canvas, GoalId, LeaseId, Refusal, Reply, Rights};
use tandem_server::engine::{CanvasHandle, LeaseClock, StoppedClock};
use tandem_server::rooms::Rooms;
use tandem_server::{App, ServeOptions, Server, StartError, grants};
use tempfile::TempDir;

use crate::postgres::Database;

/// Far above any real wait. It only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub type Answer = Result<Value, Refusal>;

thread_local!(pub static ON_POSTGRES: Cell<bool> = const { Cell::new(false) });

/// Runs these tests of a file once more, with each of their sites on PostgreSQL.
macro_rules! also_on_postgres {
    ($($test:ident),+ $(,)?) => {
        mod on_postgres {
            $(#[test]
            fn $test() {
                crate::harness::ON_POSTGRES.set(true);
                super::$test();
                crate::harness::ON_POSTGRES.set(false);
            })+
        }
    };
}
pub(crate) use also_on_postgres;

/// A new database, if this test runs on PostgreSQL.
pub fn chosen_database() -> Option<Database> {
    ON_POSTGRES.get().then(Database::new)
}

pub struct Site {
    server: Option<Server>,
    options: ServeOptions,
    pub home: Home,
    pub repository: PathBuf,
    pub code: String,
    pub root: TempDir,
    /// Empty on SQLite.
    pub database: Option<Database>,
}

impl Site {
    pub async fn start() -> Self {
        Self::start_with(ServeOptions::default()).await
    }

    /// No lease runs out until the test moves the clock.
    pub async fn start_with_stopped_clock() -> (Self, StoppedClock) {
        let clock = StoppedClock::default();
        (
            Self::start_with(ServeOptions { clock: LeaseClock::Stopped(clock.clone()), ..ServeOptions::default() })
                .await,
            clock,
        )
    }

    pub async fn start_with(options: ServeOptions) -> Self {
        let root = tempfile::tempdir().unwrap();
        let repository = root.path().canonicalize().unwrap().join("my repo");
        std::fs::create_dir(&repository).unwrap();
        let (home, options) = (Home::at(root.path().join("home")), ServeOptions { port: Some(0), ..options });
        let (code, database) = (String::new(), chosen_database());
        let mut site = Self { server: None, options, home, repository, code, root, database };
        if site.database.is_some() {
            site.home.create().unwrap();
            site.configure("");
        }
        site.git(&["init", "-q", "-b", "main"]);
        site.commit("Start", &[("README.md", "# Shop\n")]);
        site.serve().await;
        let canvas = site.owner().post("/canvases", json!({ "repository": site.repository })).await.unwrap();
        site.code = text(&canvas["code"]);
        site
    }

    /// Takes effect at the next start.
    pub fn configure(&self, settings: &str) {
        // No wait for a busy computer ends its term.
        let shared = |it: &Database| format!("database = {:?}\ntakeover_seconds = 3600\n", it.url());
        let database = self.database.as_ref().map(shared).unwrap_or_default();
        self.home.write("config.toml", database + settings).unwrap();
    }

    /// Runs SQL behind the server's back, and gives the first value of each row as text.
    pub fn sql(&self, sql: &str) -> String {
        if let Some(database) = &self.database {
            return database.sql(sql);
        }
        let db = rusqlite::Connection::open(self.home.database()).unwrap();
        let mut statement = db.prepare(sql).unwrap();
        let rows = statement.query_map([], |row| row.get::<_, String>(0)).unwrap();
        rows.map(Result::unwrap).collect::<Vec<_>>().join("\n")
    }

    pub async fn stop(&mut self) {
        self.server.take().unwrap().stop().await;
    }

    /// Starts a stopped server again, on another port.
    pub async fn serve(&mut self) {
        self.try_serve().await.unwrap();
    }

    pub async fn try_serve(&mut self) -> Result<(), StartError> {
        let start = async {
            loop {
                match Server::start(self.home.clone(), self.options.clone()).await {
                    // A child that another test is starting shares the old lock until it has executed its program.
                    Err(StartError::AlreadyRunning) => tokio::task::yield_now().await,
                    started => break started,
                }
            }
        };
        self.server = Some(tokio::time::timeout(PATIENCE, start).await.unwrap()?);
        Ok(())
    }

    pub async fn restart(&mut self) {
        self.stop().await;
        self.serve().await;
    }

    pub fn app(&self) -> &App {
        &self.server.as_ref().unwrap().app
    }

    pub fn rooms(&self) -> &Rooms {
        &self.server.as_ref().unwrap().rooms
    }

    pub fn url(&self) -> String {
        self.app().addresses.local_url()
    }

    pub fn canvas(&self) -> CanvasHandle {
        self.app().engine.canvas(&self.code).unwrap()
    }

    /// Waits for a commit that makes this true.
    pub async fn until(&self, holds: impl Fn(&Canvas) -> bool) {
        let mut states = self.canvas().watch();
        tokio::time::timeout(PATIENCE, states.wait_for(|state| holds(state))).await.unwrap().unwrap();
    }

    pub fn client(&self, token: &str) -> Client {
        Client::new(&self.url(), token, &self.code)
    }

    pub fn home_client(&self, which: HomeToken) -> Client {
        self.client(&self.home.token(which).unwrap())
    }

    pub fn owner(&self) -> Client {
        self.home_client(HomeToken::Owner)
    }

    pub fn worker(&self) -> Client {
        self.home_client(HomeToken::Worker)
    }

    /// A new credential for this canvas.
    pub async fn credential(&self, rights: Rights, name: &str) -> Client {
        self.issue(Terms { canvas: Some(self.code.clone()), ..Terms::new(rights, name) }).await
    }

    pub async fn issue(&self, terms: Terms) -> Client {
        self.client(&grants::issue(self.app(), &Actor::server(), terms).await.unwrap().token)
    }

    pub async fn agent(&self, name: &str) -> Client {
        self.home_client(HomeToken::Agent).connect(json!({ "name": name })).await
    }

    /// Proposes and approves a goal, and gives its id and its tasks' ids.
    pub async fn approved(&self, tasks: impl IntoIterator<Item = Value>) -> (String, Vec<String>) {
        let tasks: Vec<Value> = tasks.into_iter().collect();
        let plan =
            self.agent("planner").await.call("plan_propose", json!({ "goal": "Login page", "tasks": tasks })).await;
        let plan = plan.unwrap();
        self.owner().command(json!({ "kind": "approve", "tasks": [{ "id": plan["goal"] }] })).await.unwrap();
        (text(&plan["goal"]), plan["tasks"].as_array().unwrap().iter().map(text).collect())
    }

    /// Runs a goal and starts a producer's mission in it, on the model `alpha`. Gives the launched model's client.
    pub async fn mission(&self, goal: &str) -> (Client, LeaseId) {
        self.owner().command(json!({ "kind": "run", "id": goal })).await.unwrap();
        self.until(|state| state.goals[&goal.parse::<GoalId>().unwrap()].branch.is_some()).await;
        let capacity =
            json!({ "worker": "w", "computer": "c", "roles": ["producer"], "models": [{ "model": "alpha" }] });
        let started = self.as_worker(json!({ "kind": "start_mission", "capacity": capacity })).await;
        let Reply::Started { lease } = started else { panic!("{started:?}") };
        (self.client(&self.app().credentials.mission_token(&self.code, lease)), lease)
    }

    /// Sends a worker's command straight to the engine, so a commit that it names need not have been pushed.
    pub async fn as_worker(&self, command: Value) -> Reply {
        let worker = self.app().credentials.get(HomeToken::Worker.id()).unwrap().actor;
        self.canvas().send(worker, serde_json::from_value(command).unwrap()).await.unwrap().reply
    }

    /// The files of the home whose bytes contain this, and on PostgreSQL the tables whose rows do.
    pub fn files_with(&self, needle: &str) -> Vec<String> {
        let (mut paths, mut found) = (vec![self.home.path().to_owned()], Vec::new());
        while let Some(path) = paths.pop() {
            if let Ok(entries) = std::fs::read_dir(&path) {
                paths.extend(entries.map(|entry| entry.unwrap().path()));
            } else if std::fs::read(&path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(needle)) {
                found.push(path.strip_prefix(self.home.path()).unwrap().display().to_string());
            }
        }
        if let Some(database) = &self.database {
            let holding = format!(
                "SELECT 'table ' || tablename FROM pg_tables, query_to_xml(
                     format('SELECT whole::text FROM %I whole', tablename), false, false, '') AS dumped
                 WHERE schemaname = 'public'
                 AND (strpos(dumped::text, convert_from('\\x{0}', 'UTF8')) > 0 OR strpos(dumped::text, '{0}') > 0)",
                hex::encode(needle)
            );
            found.extend(database.sql(&holding).lines().map(str::to_owned));
        }
        found.sort();
        found
    }

    pub fn git(&self, args: &[&str]) -> String {
        let mut git = std::process::Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]).args(args);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").current_dir(&self.repository);
        let output = git.output().unwrap();
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// Writes and commits files, and gives the commit's hash.
    pub fn commit(&self, message: &str, files: &[(&str, &str)]) -> String {
        for (name, contents) in files {
            let path = self.repository.join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, contents).unwrap();
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self.git(&["rev-parse", "HEAD"])
    }
}

/// One credential, and the agent that it has connected, if any.
#[derive(Clone)]
pub struct Client {
    pub http: reqwest::Client,
    pub url: String,
    /// Empty for no credential.
    pub token: String,
    pub code: String,
    pub agent: Option<String>,
}

impl Client {
    pub fn new(url: &str, token: &str, code: &str) -> Self {
        #[allow(deprecated, reason = "no test uses TLS")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build().unwrap();
        Self { http, url: url.to_owned(), token: token.to_owned(), code: code.to_owned(), agent: None }
    }

    /// The same caller, after a restart.
    pub fn at(&self, site: &Site) -> Self {
        Self { url: site.url(), ..self.clone() }
    }

    /// A path that starts with `/` is under `/api/v1`. Any other is under this canvas.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let canvas = if path.starts_with('/') { String::new() } else { format!("/canvases/{}/", self.code) };
        self.raw(method, &format!("{PREFIX}{canvas}{path}"))
    }

    pub fn raw(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.url));
        if self.token.is_empty() { request } else { request.bearer_auth(&self.token) }
    }

    pub async fn get(&self, path: &str) -> Answer {
        outcome(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        outcome(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn command(&self, command: Value) -> Answer {
        self.post("commands", json!({ "command": command })).await
    }

    pub async fn connect(&self, mut arguments: Value) -> Self {
        arguments["code"] = self.code.clone().into();
        Self { agent: Some(text(&self.call("canvas_connect", arguments).await.unwrap()["agent"])), ..self.clone() }
    }

    /// One JSON-RPC request over Streamable HTTP, and its whole reply.
    pub async fn rpc(&self, method: &str, params: Value) -> Answer {
        let request = self.raw(Method::POST, "/mcp").header("accept", "application/json, text/event-stream");
        outcome(request.json(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))).await
    }

    /// One MCP tool, as this client's agent.
    pub async fn call(&self, tool: &str, mut arguments: Value) -> Answer {
        if let Some(agent) = self.agent.as_deref().filter(|_| arguments.get("agent").is_none()) {
            arguments["agent"] = agent.into();
        }
        let reply = self.rpc("tools/call", json!({ "name": tool, "arguments": arguments })).await?;
        let body = reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{tool}: {reply}"));
        match reply["result"]["isError"].as_bool() {
            Some(true) => Err(serde_json::from_str(body).unwrap()),
            _ => Ok(serde_json::from_str(body).unwrap()),
        }
    }
}

pub async fn outcome(request: RequestBuilder) -> Answer {
    let response = request.send().await.unwrap();
    let (status, body) = (response.status(), response.text().await.unwrap());
    let json: Value = serde_json::from_str(&body).unwrap_or_else(|_| panic!("{status} is not JSON: {body}"));
    if status.is_success() { Ok(json) } else { Err(serde_json::from_value(json).unwrap()) }
}

pub fn task(title: &str) -> Value {
    json!({ "title": title, "done_when": format!("{title} has a passing test") })
}

pub fn task_on(title: &str, files: &[&str]) -> Value {
    let mut task = task(title);
    task["files"] = json!(files);
    task
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string")).to_owned()
}

/// For what no event announces.
pub async fn eventually(holds: impl Fn() -> bool) {
    let poll = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(PATIENCE, poll).await.unwrap();
}
