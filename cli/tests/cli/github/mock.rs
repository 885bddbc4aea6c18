//! A stand-in for GitHub's API, with the one repository shop/web, on a socket that `gh` is set to use.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::oneshot;

use super::tracker::Tracker;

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
    pub tracker: Tracker,
    /// The requests that the primary limit still allows, if they are counted.
    pub remaining: Option<u32>,
    /// The status that a secondary limit answers with, and its `retry-after`.
    pub secondary_limit: Option<(u16, Option<u32>)>,
    trap: Option<(String, oneshot::Receiver<()>)>,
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
    let name = words.nth(1).unwrap_or_default();
    let request = format!("{method} {uri} {name}");
    // A task of its own, since GitHub also carries out a request whose sender has gone.
    let name = name.to_owned();
    let answering = tokio::spawn(async move {
        let trap = hub.lock().unwrap().trap.take_if(|(wanted, _)| request.contains(wanted.as_str()));
        if let Some((_, released)) = trap {
            let _ = released.await;
        }
        let mut hub = hub.lock().unwrap();
        let response = hub.answer(&method, &uri, &headers, &name, &body);
        hub.log.push(format!("{} {request}", response.status().as_u16()));
        response
    });
    answering.await.unwrap()
}

fn refusal(status: u16, message: &str) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(json!({"message": message}))).into_response()
}

/// One page of a list, or all of anything else, unless the asker has it already.
fn page(mut found: Value, uri: &Uri, headers: &HeaderMap) -> Response {
    let query = uri.query().unwrap_or_default();
    let number = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)?.parse::<usize>().ok());
    let (size, page) = (number("per_page=").unwrap_or(30).min(100), number("page=").unwrap_or(1));
    let mut link = None;
    if let Value::Array(items) = &mut found {
        let (path, query) =
            (uri.path().replace("/repos/shop/web", "/repositories/1"), query.split("&page=").next().unwrap());
        let to =
            |page: usize, relation| format!("<https://api.github.com{path}?{query}&page={page}>; rel=\"{relation}\"");
        let last = items.len().div_ceil(size);
        link = (page < last).then(|| ("link", format!("{}, {}", to(page + 1, "next"), to(last, "last"))));
        *items = items.iter().skip((page - 1) * size).take(size).cloned().collect();
    }
    let tag = format!("W/\"{:x}\"", BuildHasherDefault::<DefaultHasher>::default().hash_one(found.to_string()));
    match headers.get("if-none-match").is_some_and(|known| known == &tag) {
        true => (StatusCode::NOT_MODIFIED, [("etag", tag)]).into_response(),
        false => (AppendHeaders(link), [("etag", tag)], Json(found)).into_response(),
    }
}

impl Hub {
    pub fn count(&self, request: &str) -> usize {
        self.log.iter().filter(|line| line.contains(request)).count()
    }

    /// The next such request waits, and is carried out once the result is dropped.
    pub fn hold(&mut self, request: &str) -> oneshot::Sender<()> {
        let (release, released) = oneshot::channel();
        self.trap = Some((request.into(), released));
        release
    }

    pub fn has_caught(&self) -> bool {
        self.trap.is_none()
    }

    fn answer(&mut self, method: &Method, uri: &Uri, headers: &HeaderMap, name: &str, body: &Value) -> Response {
        if headers.get("authorization").is_none_or(|it| it != &format!("token {TOKEN}")) {
            return refusal(401, "Bad credentials");
        }
        let mut response = match self.secondary_limit {
            _ if self.remaining == Some(0) => refusal(403, "API rate limit exceeded for user ID 1."),
            Some((status, seconds)) => {
                let retry = AppendHeaders(seconds.map(|seconds| ("retry-after", seconds.to_string())));
                (retry, refusal(status, "You have exceeded a secondary rate limit.")).into_response()
            }
            None if uri.path() == "/graphql" => Json(self.graphql(name, &body["variables"])).into_response(),
            None => match self.tracker.answer(method.as_str(), uri.path(), uri.query().unwrap_or_default(), body) {
                Ok(found) if method == Method::GET => page(found, uri, headers),
                Ok(found) => Json(found).into_response(),
                Err((status, message)) => refusal(status, message),
            },
        };
        if let Some(remaining) = &mut self.remaining {
            *remaining = remaining.saturating_sub(u32::from(response.status() != 304));
            response.headers_mut().insert("x-ratelimit-remaining", (*remaining).into());
            response.headers_mut().insert("x-ratelimit-reset", (jiff::Timestamp::now().as_second() + 3_600).into());
        }
        response
    }

    fn graphql(&mut self, name: &str, variables: &Value) -> Value {
        if variables["owner"].as_str().is_some_and(|owner| owner != "shop") {
            return json!({"errors": [{"type": "NOT_FOUND", "message": "Could not resolve to a Repository."}]});
        }
        let data = match name {
            "LastEdit" => json!({"node": self.tracker.last_edit(&variables["id"])}),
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
