//! One server's API: sending, trying again, and reading its refusals.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use local::{Failure, Home, ServerSighting, VERSION, locked};
use reqwest::header::RETRY_AFTER;
use reqwest::{Method, RequestBuilder, Response};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use shared::api::{PREFIX, STANDBY_HEADER, ToolCall, ToolReply, VERSION_HEADER};
use shared::{Code, Refusal};

use crate::daemon;
use crate::endpoint::Endpoint;

/// The code of a [`Failure`] to get any answer.
pub const UNREACHABLE: &str = "unreachable";
/// How long a request is tried again while its server restarts or another takes over: twice what a takeover may last.
pub const PATIENCE: Duration = Duration::from_secs(30);
/// An address where nothing listens is more often wrong than on its way back.
const PATIENCE_TO_CONNECT: Duration = Duration::from_secs(2);
const PAUSE_FIRST: Duration = Duration::from_millis(20);
const PAUSE_MAX: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Client {
    server: Server,
    /// The servers' public address, while the one on this computer stands by.
    detour: Arc<Mutex<Option<Endpoint>>>,
    token: Arc<str>,
    patience: Duration,
    patience_to_connect: Duration,
    timeout: Option<Duration>,
    /// Its requests stand for minutes while nothing happens, so their silence says nothing.
    idles: bool,
    relies_on_terminal: bool,
}

#[derive(Clone)]
enum Server {
    /// Looked up for each request, since a restart may change its port.
    Home {
        home: Home,
        http: reqwest::Client,
        starts: bool,
        /// Its address, for as long as that same server runs.
        known: Arc<Mutex<Option<(ServerSighting, String)>>>,
    },
    At(Endpoint),
}

/// One try that failed.
struct Setback {
    failure: Failure,
    kind: SetbackKind,
}

#[derive(PartialEq)]
enum SetbackKind {
    NoConnection,
    /// The server did nothing, as it is stopping or stands by. A standby may name the servers' public address.
    TurnedAway(Option<String>),
    /// The request may have been carried out.
    AnswerLost,
    Final,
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
        let http = crate::endpoint::http(false, true)?;
        Ok(Self::new(Server::Home { home: home.clone(), http, starts: true, known: Arc::default() }, token).patient())
    }

    /// For the server at an address. An empty token sends no credential.
    pub fn at(url: &str, token: &str) -> anyhow::Result<Self> {
        Ok(Self::new(Server::At(Endpoint::at(url)?), token))
    }

    fn new(server: Server, token: &str) -> Self {
        Self {
            server,
            detour: Arc::default(),
            token: token.into(),
            patience: PATIENCE,
            patience_to_connect: PATIENCE_TO_CONNECT,
            timeout: Some(Duration::from_secs(300)),
            idles: false,
            relies_on_terminal: false,
        }
    }

    /// Leaves a stopped server stopped.
    pub fn without_starting(mut self) -> Self {
        if let Server::Home { starts, .. } = &mut self.server {
            *starts = false;
        }
        self
    }

    /// Has the whole [`PATIENCE`] even with an address where nothing listens.
    pub fn patient(self) -> Self {
        Self { patience: PATIENCE, patience_to_connect: PATIENCE, ..self }
    }

    pub fn once(self) -> Self {
        Self { patience: Duration::ZERO, patience_to_connect: Duration::ZERO, ..self }
    }

    /// Never asks whether a silent server was replaced, so that waiting for work costs nothing.
    pub fn idling(self) -> Self {
        Self { idles: true, ..self }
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
        matches!(self.server, Server::Home { .. }) && locked(&self.detour).is_none()
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    /// Where the server is now.
    pub async fn url(&self) -> anyhow::Result<String> {
        Ok(self.endpoint().await?.url)
    }

    async fn endpoint(&self) -> anyhow::Result<Endpoint> {
        if let Some(detour) = locked(&self.detour).clone() {
            return Ok(detour);
        }
        let stopped = || Failure::new("The server is not running.").code(UNREACHABLE).hint("run `tandem start`.");
        let (home, http, starts, known) = match &self.server {
            Server::At(endpoint) => return Ok(endpoint.clone()),
            Server::Home { home, http, starts, known } => (home, http.clone(), *starts, known),
        };
        if let Some((_, url)) = locked(known).as_ref().filter(|(server, _)| server.still_runs()) {
            return Ok(Endpoint { http, url: url.clone(), is_here: true });
        }
        // First, so that a restart in between makes it stale and not wrong.
        let sighting = home.sight_server();
        let server =
            if starts { Box::pin(daemon::ensure(home)).await? } else { home.running_server().ok_or_else(stopped)? };
        // One of an older release is to be restarted by the first client that may.
        *locked(known) = sighting.filter(|_| !daemon::is_older(&server.version)).map(|it| (it, server.url.clone()));
        Ok(Endpoint { http, url: server.url, is_here: true })
    }

    /// Runs a fetch or a push against the URL of a canvas's repository, and again if a takeover or a restart may be why it failed.
    pub async fn transfer<T, Call: Future<Output = anyhow::Result<T>>>(
        &self,
        canvas: &str,
        git: impl Fn(String) -> Call,
    ) -> anyhow::Result<T> {
        let mut first_failure = None;
        loop {
            let (endpoint, began) = (self.endpoint().await?, Instant::now());
            let error = match git(format!("{}/git/{canvas}", endpoint.url)).await {
                Err(error) => error,
                done => return done,
            };
            let is_late = first_failure.get_or_insert_with(Instant::now).elapsed() >= PATIENCE;
            if is_late || endpoint.was_steady_since(began).await {
                return Err(error);
            }
            tokio::time::sleep(PAUSE_MAX).await;
            self.get::<IgnoredAny>("/whoami").await?;
        }
    }

    /// Calls an MCP tool. A call that changes anything needs a request id, since it may be sent again.
    pub async fn call_tool(&self, tool: &str, call: &ToolCall) -> anyhow::Result<ToolReply> {
        self.json(Method::POST, &format!("/tools/{tool}"), Repeat::Safe, call).await
    }

    /// `path` follows `/api/v1`.
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.persist(Method::GET, path, Repeat::Safe, |request| request, read).await
    }

    pub async fn query<T: DeserializeOwned>(&self, path: &str, query: &impl Serialize) -> anyhow::Result<T> {
        self.persist(Method::GET, path, Repeat::Safe, |request| request.query(query), read).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> anyhow::Result<T> {
        self.json(Method::POST, path, Repeat::Never, body).await
    }

    pub async fn delete<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.persist(Method::DELETE, path, Repeat::Never, |request| request, read).await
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
        self.persist(method, path, repeat, fill, read).await
    }

    /// Sends a request, riding out a restart or a takeover. A refusal becomes a [`Failure`] with its code.
    pub async fn send(
        &self,
        method: Method,
        path: &str,
        repeat: Repeat,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> anyhow::Result<Response> {
        self.persist(method, path, repeat, fill, |response| std::future::ready(Ok(response))).await
    }

    async fn persist<T, Taken: Future<Output = Result<T, Setback>>>(
        &self,
        method: Method,
        path: &str,
        repeat: Repeat,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
        take: fn(Response) -> Taken,
    ) -> anyhow::Result<T> {
        let (mut first_failure, mut pause, mut patience) = (None, PAUSE_FIRST, self.patience_to_connect);
        let mut has_turned = false;
        loop {
            let endpoint = self.endpoint().await?;
            let request = fill(self.request(&endpoint, method.clone(), path)).build()?;
            let exchange = async {
                match endpoint.http.execute(request).await {
                    Ok(response) if response.status().is_success() => take(response).await,
                    Ok(response) => Err(refusal(response).await),
                    Err(error) => Err(self.unreachable(&endpoint.url, error)),
                }
            };
            let answer = tokio::select! {
                biased;
                answer = exchange => answer,
                () = Box::pin(endpoint.replaced()), if !self.idles && !self.is_local() => Err(replaced(&endpoint.url)),
            };
            let Setback { failure, kind } = match answer {
                Ok(answer) => return Ok(answer),
                Err(setback) => setback,
            };
            // Where file times are coarse, a quick restart can pass for the same server.
            if let Server::Home { known, .. } = &self.server {
                locked(known).take();
            }
            if kind != SetbackKind::NoConnection {
                patience = self.patience;
            }
            let turns = match kind {
                SetbackKind::Final => return Err(failure.into()),
                SetbackKind::AnswerLost if repeat == Repeat::Never => {
                    return Err(failure.hint("it may have been carried out. Look before you try again.").into());
                }
                SetbackKind::TurnedAway(public_url) => self.turn(&endpoint, public_url),
                _ => self.turn(&endpoint, None),
            };
            if turns && !std::mem::replace(&mut has_turned, true) {
                continue;
            }
            if first_failure.get_or_insert_with(Instant::now).elapsed() >= patience {
                return Err(failure.into());
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(PAUSE_MAX);
        }
    }

    fn request(&self, endpoint: &Endpoint, method: Method, path: &str) -> RequestBuilder {
        let mut request = endpoint.http.request(method, format!("{}{PREFIX}{path}", endpoint.url));
        if !self.token.is_empty() {
            request = request.bearer_auth(&self.token);
        }
        self.timeout.into_iter().fold(request, RequestBuilder::timeout)
    }

    /// After a failure, goes on from a standby on this computer to the public address, or back. Says whether it did.
    fn turn(&self, from: &Endpoint, public_url: Option<String>) -> bool {
        let mut detour = locked(&self.detour);
        if detour.take_if(|detour| detour.url == from.url).is_some() {
            return true;
        }
        let Some(url) = public_url.filter(|url| from.is_here && *url != from.url) else { return false };
        *detour = Endpoint::at(&url).ok();
        detour.is_some()
    }

    fn unreachable(&self, url: &str, error: reqwest::Error) -> Setback {
        let kind = match () {
            () if error.is_connect() => SetbackKind::NoConnection,
            () if error.is_timeout() => SetbackKind::Final,
            () => SetbackKind::AnswerLost,
        };
        let cause = anyhow::Error::new(error).root_cause().to_string();
        let hint = match &self.server {
            Server::Home { home, .. } if self.is_local() => {
                format!("try again, or read {}.", home.join(daemon::LOG).display())
            }
            _ if cause.contains("certificate") => {
                "check the proxy's certificate. If a private authority signed it, have this computer trust that.".into()
            }
            _ => "check that its computer is awake and that the address is right, then try again.".into(),
        };
        let failure = Failure::new(format!("The server at {url} did not answer: {cause}."));
        Setback { failure: failure.code(UNREACHABLE).hint(hint), kind }
    }
}

fn replaced(url: &str) -> Setback {
    let failure = Failure::new(format!("The server at {url} did not answer, and another has taken over."));
    Setback { failure: failure.code(UNREACHABLE).hint("try again."), kind: SetbackKind::AnswerLost }
}

/// Why the server, or a proxy in front of it, said no.
async fn refusal(response: Response) -> Setback {
    let (status, origin, skew) = (response.status(), response.url().origin().ascii_serialization(), skew(&response));
    let standby = response.headers().get(STANDBY_HEADER).and_then(|url| url.to_str().ok()).map(str::to_owned);
    let passes = response.headers().contains_key(RETRY_AFTER);
    match response.json::<Refusal>().await {
        Ok(refusal) => {
            let kind = match standby {
                Some(url) => SetbackKind::TurnedAway(Some(url).filter(|url| !url.is_empty())),
                None if refusal == Refusal::stopping() => SetbackKind::TurnedAway(None),
                None if refusal.error == Code::Unavailable && passes => SetbackKind::AnswerLost,
                None => SetbackKind::Final,
            };
            Setback { failure: Failure::from(refusal).or_hint(skew), kind }
        }
        Err(_) => {
            let failure = Failure::new(format!("{origin} answered {status}, and not as Tandem does."));
            let failure =
                failure.hint(skew.unwrap_or_else(|| "check the address, and any proxy in front of it.".into()));
            match status.is_server_error() {
                true => Setback { failure: failure.code(UNREACHABLE), kind: SetbackKind::AnswerLost },
                false => Setback { failure, kind: SetbackKind::Final },
            }
        }
    }
}

async fn read<T: DeserializeOwned>(response: Response) -> Result<T, Setback> {
    let skew = skew(&response);
    let cut = |error: reqwest::Error| Setback {
        failure: Failure::new(format!("The server's answer was cut short: {error}."))
            .code(UNREACHABLE)
            .hint("try again."),
        kind: if error.is_timeout() { SetbackKind::Final } else { SetbackKind::AnswerLost },
    };
    let bytes = response.bytes().await.map_err(cut)?;
    serde_json::from_slice(if bytes.is_empty() { b"null" } else { &bytes }).map_err(|error| Setback {
        failure: Failure::new(format!("The server's answer is not readable: {error}.")).or_hint(skew),
        kind: SetbackKind::Final,
    })
}

/// A hint, if the server is of another release.
fn skew(response: &Response) -> Option<String> {
    let version = response.headers().get(VERSION_HEADER)?.to_str().ok().filter(|version| *version != VERSION)?;
    let older = if daemon::is_older(version) { "the server" } else { "this computer" };
    Some(format!("the server is Tandem {version} and this is {VERSION}. Update {older}."))
}
