//! A stand-in for GitHub's API, with the one repository shop/web, on a socket that `gh` is set to use.

use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const TOKEN: &str = "made-up-token";
pub const PULL: &str = "https://github.com/shop/web/pull/900";

pub struct Mock {
    hub: Arc<Mutex<Hub>>,
    folder: TempDir,
    dead_end: TcpListener,
    _runtime: tokio::runtime::Runtime,
}

#[derive(Default)]
pub struct Hub {
    /// Each request, as `STATUS METHOD ROUTE`, or with a query's name.
    pub log: Vec<String>,
    /// What the pull request was made with, or null.
    pub pull: Value,
    pub checks: Vec<Value>,
    pub merged_as: Option<String>,
}

impl Mock {
    pub fn start() -> Self {
        let (hub, folder) = (Arc::<Mutex<Hub>>::default(), tempfile::tempdir().unwrap());
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(async { tokio::net::UnixListener::bind(folder.path().join("api")).unwrap() });
        let routes = Router::new().fallback(answer).with_state(hub.clone());
        runtime.spawn(async { axum::serve(listener, routes).await });
        Self { hub, folder, dead_end: TcpListener::bind("127.0.0.1:0").unwrap(), _runtime: runtime }
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.path().join("api")
    }

    pub fn dead_end(&self) -> String {
        format!("http://{}", self.dead_end.local_addr().unwrap())
    }

    pub fn hub(&self) -> MutexGuard<'_, Hub> {
        self.hub.lock().unwrap()
    }
}

async fn answer(
    State(hub): State<Arc<Mutex<Hub>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> Response {
    let body: Value = serde_json::from_str(&body).unwrap_or_default();
    let query = body["query"].as_str().unwrap_or_default();
    let mut words = query.split([' ', '\t', '\n', '(']).skip_while(|word| !matches!(*word, "query" | "mutation"));
    let request = format!("{method} {uri} {}", words.nth(1).unwrap_or_default());
    let mut hub = hub.lock().unwrap();
    let response = match request.split_whitespace().collect::<Vec<_>>()[..] {
        _ if headers.get("authorization").is_none_or(|it| it != &format!("token {TOKEN}")) => {
            refusal(401, "Bad credentials")
        }
        ["POST", "/graphql", name] => Json(hub.graphql(name, &body["variables"])).into_response(),
        ["GET", route] if route.starts_with("/repos/shop/web/pulls/900/comments") => Json(json!([])).into_response(),
        _ => refusal(404, "Not Found"),
    };
    hub.log.push(format!("{} {request}", response.status().as_u16()));
    response
}

fn refusal(status: u16, message: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(json!({"message": message}))).into_response()
}

impl Hub {
    pub fn count(&self, request: &str) -> usize {
        self.log.iter().filter(|line| line.contains(request)).count()
    }

    fn graphql(&mut self, name: &str, variables: &Value) -> Value {
        if variables["owner"].as_str().is_some_and(|owner| owner != "shop") {
            return json!({"errors": [{"type": "NOT_FOUND", "message": "Could not resolve to a Repository."}]});
        }
        let data = match name {
            "RepositoryInfo" => json!({"repository": {
                "id": "R_1", "name": "web", "owner": {"login": "shop"}, "defaultBranchRef": {"name": "main"},
            }}),
            "PullRequestList" => {
                let forked = |url: &str, by: &str| json!({"url": url, "isCrossRepository": true, "headRepositoryOwner": {"login": by}});
                let mut open = vec![forked("https://github.com/shop/web/pull/899", "sam")];
                open.extend(self.pull["headRefName"].as_str().map(|head| match head.split_once(':') {
                    Some((owner, _)) => forked(PULL, owner),
                    None => json!({"url": PULL, "isCrossRepository": false}),
                }));
                json!({"repository": {"pullRequests": {"totalCount": open.len(), "nodes": open}}})
            }
            "PullRequestCreate" => {
                self.pull = variables["input"].clone();
                json!({"createPullRequest": {"pullRequest": {"id": "PR_1", "url": PULL}}})
            }
            "PullRequestByNumber" => json!({"repository": {"pullRequest": {
                "id": "PR_1", "number": 900, "url": PULL, "headRefOid": "a1b2c3d", "reviews": {"nodes": []},
                "state": if self.merged_as.is_some() { "MERGED" } else { "OPEN" },
                "mergeCommit": self.merged_as.as_ref().map(|oid| json!({"oid": oid})),
                "statusCheckRollup": {"nodes": [{"commit": {"statusCheckRollup": {"contexts": {"nodes": self.checks}}}}]},
            }}}),
            _ => json!({}),
        };
        json!({"data": data})
    }
}
