//! One server's API: sending, trying again, and reading its refusals.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use local::{Failure, Home, ServerSighting, VERSION};
use reqwest::{Method, RequestBuilder, Response, Url};
use serde::Serialize;
use serde::de::DeserializeOwned;
use shared::Refusal;
use shared::api::{PREFIX, ToolCall, ToolReply, VERSION_HEADER};

use crate::daemon;

/// The code of a [`Failure`] to get any answer.
pub const UNREACHABLE: &str = "unreachable";

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    server: Server,
    token: Arc<str>,
    /// How long to keep trying a server that is not there.
    patience: Duration,
    timeout: Option<Duration>,
    relies_on_terminal: bool,
}

#[derive(Clone)]
enum Server {
    /// Looked up for each request, since a restart may change its port.
    Home {
        home: Home,
        starts: bool,
        /// Its address, for as long as that same server runs.
        known: Arc<Mutex<Option<(ServerSighting, String)>>>,
    },
    At(Arc<str>),
}

/// Whether a request may be sent again when its answer was lost.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeat {
    Safe,
    Never,
}

/// For a request's `request` field, so that a retry gets the first answer.
pub fn request_id() -> String {
    hex::encode(local::random::<12>())
}

impl Client {
    /// For this home's server, which it starts when none runs.
    pub fn of_home(home: &Home, token: &str) -> anyhow::Result<Self> {
        let server = Server::Home { home: home.clone(), starts: true, known: Arc::default() };
        Ok(Self { patience: Duration::from_secs(20), ..Self::new(server, token, false, true)? })
    }

    /// For the server at an address. An empty token sends no credential.
    pub fn at(url: &str, token: &str) -> anyhow::Result<Self> {
        let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            Failure::usage(format!("{url:?} is not a server's address.")).hint("write it like http://127.0.0.1:4747.")
        })?;
        let host = parsed.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let loopback = host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback());
        Self::new(Server::At(url.trim_end_matches('/').into()), token, parsed.scheme() == "https", loopback)
    }

    fn new(server: Server, token: &str, tls: bool, loopback: bool) -> anyhow::Result<Self> {
        let http = http(tls, loopback)?;
        let (patience, timeout) = (Duration::from_secs(2), Some(Duration::from_secs(300)));
        Ok(Self { http, server, token: token.into(), patience, timeout, relies_on_terminal: false })
    }

    /// Leaves a stopped server stopped.
    pub fn without_starting(mut self) -> Self {
        if let Server::Home { starts, .. } = &mut self.server {
            *starts = false;
        }
        self
    }

    /// Keeps trying a server that is not there for this long.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub fn once(self) -> Self {
        self.patience(Duration::ZERO)
    }

    /// How long one request may take. Five minutes by default.
    pub fn timeout(self, timeout: Option<Duration>) -> Self {
        Self { timeout, ..self }
    }

    pub fn with_token(self, token: &str) -> Self {
        Self { token: token.into(), relies_on_terminal: false, ..self }
    }

    pub fn by_terminal(self) -> Self {
        Self { relies_on_terminal: true, ..self }
    }

    /// It has a person's credential only because a terminal is attached.
    pub fn relies_on_terminal(&self) -> bool {
        self.relies_on_terminal
    }

    /// The server is this home's own, so its paths are this computer's.
    pub fn is_local(&self) -> bool {
        matches!(self.server, Server::Home { .. })
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    /// Where the server is now.
    pub async fn url(&self) -> anyhow::Result<String> {
        let stopped = || Failure::new("The server is not running.").code(UNREACHABLE).hint("run `tandem start`.");
        let (home, starts, known) = match &self.server {
            Server::At(url) => return Ok(url.to_string()),
            Server::Home { home, starts, known } => (home, *starts, known),
        };
        let known = || known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, url)) = known().as_ref().filter(|(server, _)| server.still_runs()) {
            return Ok(url.clone());
        }
        // First, so that a restart in between makes it stale and not wrong.
        let sighting = home.sight_server();
        let server =
            if starts { Box::pin(daemon::ensure(home)).await? } else { home.running_server().ok_or_else(stopped)? };
        // One of an older release is to be restarted by the first client that may.
        *known() = sighting.filter(|_| !daemon::is_older(&server.version)).map(|it| (it, server.url.clone()));
        Ok(server.url)
    }

    /// Where the server hosts a canvas's repository.
    pub async fn git_url(&self, canvas: &str) -> anyhow::Result<String> {
        Ok(format!("{}/git/{canvas}", self.url().await?))
    }

    /// Calls an MCP tool. A call that changes anything needs a request id, since it may be sent again.
    pub async fn call_tool(&self, tool: &str, call: &ToolCall) -> anyhow::Result<ToolReply> {
        self.json(Method::POST, &format!("/tools/{tool}"), Repeat::Safe, call).await
    }

    /// `path` follows `/api/v1`.
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        read(self.send(Method::GET, path, Repeat::Safe, |request| request).await?).await
    }

    pub async fn query<T: DeserializeOwned>(&self, path: &str, query: &impl Serialize) -> anyhow::Result<T> {
        read(self.send(Method::GET, path, Repeat::Safe, |request| request.query(query)).await?).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> anyhow::Result<T> {
        self.json(Method::POST, path, Repeat::Never, body).await
    }

    pub async fn delete<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        read(self.send(Method::DELETE, path, Repeat::Never, |request| request).await?).await
    }

    pub async fn json<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        repeat: Repeat,
        body: &impl Serialize,
    ) -> anyhow::Result<T> {
        let body = Some(serde_json::to_vec(body)?).filter(|body| body != b"null").unwrap_or_default();
        let fill = |request: RequestBuilder| request.header("content-type", "application/json").body(body.clone());
        read(self.send(method, path, repeat, fill).await?).await
    }

    /// Sends a request, riding out a restart of the server. A refusal becomes a [`Failure`] with its code.
    pub async fn send(
        &self,
        method: Method,
        path: &str,
        repeat: Repeat,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> anyhow::Result<Response> {
        let (mut first_failure, mut pause) = (None, Duration::from_millis(20));
        loop {
            let url = self.url().await?;
            let mut request = self.http.request(method.clone(), format!("{url}{PREFIX}{path}"));
            if !self.token.is_empty() {
                request = request.bearer_auth(&self.token);
            }
            if let Some(timeout) = self.timeout {
                request = request.timeout(timeout);
            }
            let (failure, passing) = match fill(request).send().await {
                Ok(response) if response.status().is_success() => return Ok(response),
                Ok(response) => refusal(response, repeat).await,
                Err(error) if error.is_builder() => return Err(error.into()),
                Err(error) => {
                    let passing = error.is_connect() || repeat == Repeat::Safe && !error.is_timeout();
                    (self.unreachable(&url, error), passing)
                }
            };
            // Where file times are coarse, a quick restart can pass for the same server.
            if let Server::Home { known, .. } = &self.server {
                known.lock().unwrap_or_else(PoisonError::into_inner).take();
            }
            if !passing || first_failure.get_or_insert_with(Instant::now).elapsed() >= self.patience {
                return Err(failure.into());
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(500));
        }
    }

    fn unreachable(&self, url: &str, error: reqwest::Error) -> Failure {
        let cause = anyhow::Error::new(error).root_cause().to_string();
        let hint = match &self.server {
            Server::Home { home, .. } => format!("try again, or read {}.", home.join(daemon::LOG).display()),
            Server::At(_) if cause.contains("certificate") => {
                "check the proxy's certificate. If a private authority signed it, have this computer trust that.".into()
            }
            Server::At(_) => "check that its computer is awake and that the address is right, then try again.".into(),
        };
        Failure::new(format!("The server at {url} did not answer: {cause}.")).code(UNREACHABLE).hint(hint)
    }
}

pub(crate) fn http(tls: bool, loopback: bool) -> reqwest::Result<reqwest::Client> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds without CMake")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut http = reqwest::Client::builder().connect_timeout(Duration::from_secs(5));
    if !tls {
        // Reading the system's certificates takes longer than the rest of a command.
        http = http.tls_certs_only([]);
    }
    if loopback {
        http = http.no_proxy();
    }
    http.redirect(reqwest::redirect::Policy::none()).build()
}

/// Why the server said no, and whether that passes by itself.
async fn refusal(response: Response, repeat: Repeat) -> (Failure, bool) {
    let (status, origin, skew) = (response.status(), response.url().origin().ascii_serialization(), skew(&response));
    match response.json::<Refusal>().await {
        Ok(refusal) => {
            let stopping = refusal == Refusal::stopping();
            (Failure::from(refusal).or_hint(skew), stopping)
        }
        Err(_) => {
            let failure = Failure::new(format!("{origin} answered {status}, and not as Tandem does."));
            let failure = if status.is_server_error() { failure.code(UNREACHABLE) } else { failure };
            let hint = skew.unwrap_or_else(|| "check the address, and any proxy in front of it.".into());
            (failure.hint(hint), status.is_server_error() && repeat == Repeat::Safe)
        }
    }
}

async fn read<T: DeserializeOwned>(response: Response) -> anyhow::Result<T> {
    let skew = skew(&response);
    let cut =
        |error: reqwest::Error| Failure::new(format!("The server's answer was cut short: {error}.")).code(UNREACHABLE);
    let bytes = response.bytes().await.map_err(|error| cut(error).hint("try again."))?;
    let value = serde_json::from_slice(if bytes.is_empty() { b"null" } else { &bytes });
    Ok(value.map_err(|error| Failure::new(format!("The server's answer is not readable: {error}.")).or_hint(skew))?)
}

/// A hint, if the server is of another release.
fn skew(response: &Response) -> Option<String> {
    let version = response.headers().get(VERSION_HEADER)?.to_str().ok().filter(|version| *version != VERSION)?;
    let older = if daemon::is_older(version) { "the server" } else { "this computer" };
    Some(format!("the server is Tandem {version} and this is {VERSION}. Update {older}."))
}
