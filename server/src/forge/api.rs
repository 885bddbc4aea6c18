//! GitHub's API through `gh api`, as GitHub asks of those who poll: one request at a time, conditional, by its own
//! links from page to page, and none while a rate limit holds.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use shared::Refusal;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::gh::{Gh, NEEDS_LOGIN, unreadable};
use crate::{ApiError, App};

const PAGE_ITEMS: usize = 100;
const PAGES_MAX: usize = 50;
/// For a secondary limit that names no time. It doubles while the limit holds.
const HOLD_MIN_SECONDS: u64 = 60;
const HOLD_MAX_SECONDS: u64 = 2 * 3_600;

/// Why GitHub gave no answer that can be used.
#[derive(Debug, Clone, PartialEq)]
pub struct ApiTrouble {
    pub kind: ApiTroubleKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ApiTroubleKind {
    Limited,
    /// Any other request would fail too: there is no `gh`, no login or no network.
    General,
    /// It is not there, or not for this login.
    Missing,
    Refused,
}

/// The limits are the person's, so every canvas shares them. Its lock is held for the length of a request.
#[derive(Default)]
pub struct Holds(Mutex<HashMap<String, Hold>>);

#[derive(Default)]
struct Hold {
    until: Option<(Instant, ApiTrouble)>,
    /// Refusals for a limit, in a row.
    strikes: u32,
}

pub struct Api {
    app: App,
    holds: Arc<Holds>,
    pub host: String,
    /// The last answer for each route that has been asked since [`Self::forget_unused`], and for those before that.
    used: HashMap<String, Arc<Answer>>,
    earlier: HashMap<String, Arc<Answer>>,
}

/// What `gh api --include` prints.
struct Answer {
    status: u16,
    head: String,
    body: String,
}

impl Api {
    pub fn new(app: &App, holds: &Arc<Holds>, host: &str) -> Self {
        Self {
            app: app.clone(),
            holds: holds.clone(),
            host: host.into(),
            used: HashMap::new(),
            earlier: HashMap::new(),
        }
    }

    pub fn forget_unused(&mut self) {
        self.earlier = std::mem::take(&mut self.used);
    }

    pub async fn is_limited(&self) -> bool {
        let holds = self.holds.0.lock().await;
        holds.get(&self.host).is_some_and(|hold| hold.at(self.app.engine.clock().now()).is_some())
    }

    pub async fn get<T: DeserializeOwned>(&mut self, route: &str) -> Result<T, ApiTrouble> {
        self.fetch(route).await?.read()
    }

    pub async fn list<T: DeserializeOwned>(&mut self, route: &str) -> Result<Vec<T>, ApiTrouble> {
        let mut items = Vec::new();
        let mut page = format!("{route}{}per_page={PAGE_ITEMS}", if route.contains('?') { '&' } else { '?' });
        for _ in 0..PAGES_MAX {
            let answer = self.fetch(&page).await?;
            let found: Vec<T> = answer.read()?;
            let is_full = found.len() == PAGE_ITEMS;
            items.extend(found);
            let Some(next) = answer.next_page() else {
                // It would stay "not modified" when another page came to follow it.
                if is_full {
                    self.used.remove(&page);
                }
                return Ok(items);
            };
            page = next.to_owned();
        }
        let message =
            format!("GitHub has more than {} entries under {route}, which is the limit.", PAGES_MAX * PAGE_ITEMS);
        Err(ApiTrouble { kind: ApiTroubleKind::Refused, message })
    }

    pub async fn send<T: DeserializeOwned>(&self, method: &str, route: &str, body: Value) -> Result<T, ApiTrouble> {
        self.call(route, &["--method", method, "--input", "-"], &body.to_string()).await?.read()
    }

    async fn fetch(&mut self, route: &str) -> Result<Arc<Answer>, ApiTrouble> {
        let known = self.used.get(route).or(self.earlier.get(route)).cloned();
        let condition = known.as_ref().and_then(|it| it.header("etag")).map(|tag| format!("If-None-Match: {tag}"));
        let flags: Vec<&str> = condition.iter().flat_map(|condition| ["--header", condition]).collect();
        let answer = self.call(route, &flags, "").await?;
        let answer = known.filter(|_| answer.status == 304).unwrap_or_else(|| Arc::new(answer));
        self.earlier.remove(route);
        self.used.insert(route.into(), answer.clone());
        Ok(answer)
    }

    async fn call(&self, route: &str, flags: &[&str], input: &str) -> Result<Answer, ApiTrouble> {
        let (clock, host) = (self.app.engine.clock(), &self.host);
        let mut holds = self.holds.0.lock().await;
        let hold = holds.entry(host.clone()).or_default();
        if let Some(trouble) = hold.at(clock.now()) {
            return Err(trouble);
        }
        let args = [&["api", "--hostname", host, "--include"], flags, &["--", route]].concat();
        let output = Gh::new(&self.app, self.app.home.path()).output(&args, input).await?;
        let general = |message| ApiTrouble { kind: ApiTroubleKind::General, message };
        let signed_out = || general(format!("gh is not signed in to {host}. Run `gh auth login` on the host."));
        let Some(answer) = Answer::of(&String::from_utf8_lossy(&output.stdout)) else {
            if output.status.code() == Some(NEEDS_LOGIN) {
                return Err(signed_out());
            }
            // Its words name a new port each time.
            tracing::warn!("gh api {route}: {}", String::from_utf8_lossy(&output.stderr).trim());
            return Err(general(format!(
                "gh cannot reach {host}. Check the network, or run `gh auth status` on the host."
            )));
        };
        let is_refused_for_limit = answer.is_refused_for_limit();
        let seconds = answer.seconds_to_hold(local::now().0 / 1_000);
        let seconds = seconds.or(is_refused_for_limit.then(|| HOLD_MIN_SECONDS << hold.strikes.min(6)));
        hold.strikes = if is_refused_for_limit { hold.strikes + 1 } else { 0 };
        if let Some(seconds) = seconds.map(|seconds| seconds.clamp(1, HOLD_MAX_SECONDS)) {
            let end = local::words::date_time(local::now().plus_seconds(seconds as i64));
            let message = format!("GitHub's rate limit is reached, so nothing is asked there until {end}.");
            let trouble = ApiTrouble { kind: ApiTroubleKind::Limited, message };
            hold.until = Some((clock.now() + Duration::from_secs(seconds), trouble.clone()));
            if is_refused_for_limit {
                return Err(trouble);
            }
        }
        let kind = match answer.status {
            200..300 | 304 => return Ok(answer),
            401 => return Err(signed_out()),
            404 | 410 => ApiTroubleKind::Missing,
            400..500 => ApiTroubleKind::Refused,
            _ => ApiTroubleKind::General,
        };
        Err(ApiTrouble { kind, message: format!("GitHub answered {}: {}.", answer.status, answer.message()) })
    }
}

impl Hold {
    fn at(&self, now: Instant) -> Option<ApiTrouble> {
        self.until.as_ref().filter(|(until, _)| now < *until).map(|(_, trouble)| trouble.clone())
    }
}

impl Answer {
    fn of(printed: &str) -> Option<Self> {
        let (head, body) = printed.split_once("\r\n\r\n")?;
        let status = head.strip_prefix("HTTP/")?.split_whitespace().nth(1)?.parse().ok()?;
        Some(Self { status, head: head.into(), body: body.into() })
    }

    fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(':'));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    fn next_page(&self) -> Option<&str> {
        let link = self.header("link")?.split('<').find(|link| link.contains("rel=\"next\""))?;
        Some(link.split_once('>')?.0)
    }

    fn read<T: DeserializeOwned>(&self) -> Result<T, ApiTrouble> {
        Ok(serde_json::from_str(&self.body).map_err(unreadable)?)
    }

    fn message(&self) -> String {
        let body: Value = serde_json::from_str(&self.body).unwrap_or_default();
        let message = shared::Text::from(body["message"].as_str().unwrap_or("no reason given"));
        message.excerpt(300).trim_end_matches('.').to_owned()
    }

    fn is_refused_for_limit(&self) -> bool {
        let names_limit =
            || self.header("retry-after").is_some() || self.message().to_lowercase().contains("rate limit");
        // GraphQL says so with a 200.
        self.status == 429
            || self.status == 403 && names_limit()
            || self.body.starts_with(r#"{"errors":[{"type":"RATE_LIMIT"#)
    }

    /// The last request that a quota allows says so too.
    fn seconds_to_hold(&self, now_seconds: i64) -> Option<u64> {
        let number = |name| self.header(name)?.parse::<i64>().ok();
        let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
        let seconds = number("retry-after").max(reset.map(|reset| reset - now_seconds + 1))?;
        Some(seconds.max(0) as u64)
    }
}

impl ApiTrouble {
    pub fn refused(message: String) -> Self {
        Self { kind: ApiTroubleKind::Refused, message }
    }

    /// Whether other issues can be read all the same.
    pub fn is_local(&self) -> bool {
        matches!(self.kind, ApiTroubleKind::Missing | ApiTroubleKind::Refused)
    }

    /// Says what could not be done, unless nothing can be.
    pub fn of(self, what: &str) -> Self {
        if self.is_local() { Self { message: format!("{what} {}", self.message), ..self } } else { self }
    }
}

impl From<Refusal> for ApiTrouble {
    fn from(refusal: Refusal) -> Self {
        Self { kind: ApiTroubleKind::General, message: refusal.message }
    }
}

/// The rules' refusal is about one issue.
impl From<ApiError> for ApiTrouble {
    fn from(error: ApiError) -> Self {
        Self::refused(error.0.message)
    }
}
