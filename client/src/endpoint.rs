//! One address of a server, and what its `/readyz` tells of takeovers behind that address.

use std::time::{Duration, Instant};

use local::Failure;
use reqwest::Url;
use shared::api::{ACTIVE_HEADER, READY_PATH};

/// A request that has been silent for this long may hang on a frozen server.
const SILENCE: Duration = Duration::from_secs(5);
/// A proxy may send requests to the wrong server for this long after a takeover.
const SETTLING: Duration = Duration::from_secs(5);
/// Shorter than a takeover, so that no connection to a frozen server is used after one.
const IDLE_CONNECTION: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(crate) struct Endpoint {
    pub http: reqwest::Client,
    /// Without a final slash.
    pub url: String,
    /// On this computer.
    pub is_here: bool,
}

enum Readiness {
    ActiveFor(Duration),
    /// No other server shares its database.
    Alone,
    Away,
}

impl Endpoint {
    pub fn at(url: &str) -> anyhow::Result<Self> {
        let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
            Failure::usage(format!("{url:?} is not a server's address.")).hint("write it like http://127.0.0.1:4747.")
        })?;
        let host = parsed.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_here = host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_loopback());
        Ok(Self { http: http(parsed.scheme() == "https", is_here)?, url: url.trim_end_matches('/').into(), is_here })
    }

    /// Ends once the active server is one that took over after this began. Not every proxy ends the requests that it
    /// has sent to the one before.
    pub async fn replaced(&self) {
        let began = Instant::now();
        loop {
            tokio::time::sleep(SILENCE).await;
            let waited = began.elapsed();
            match self.readiness().await {
                Readiness::ActiveFor(time) if time < waited => return,
                Readiness::Alone => return std::future::pending().await,
                _ => {}
            }
        }
    }

    /// Whether one server has answered here for all of that time.
    pub async fn was_steady_since(&self, then: Instant) -> bool {
        match self.readiness().await {
            Readiness::ActiveFor(time) => time > then.elapsed() + SETTLING,
            Readiness::Alone => true,
            Readiness::Away => false,
        }
    }

    async fn readiness(&self) -> Readiness {
        match self.http.get(format!("{}{READY_PATH}", self.url)).timeout(SILENCE).send().await {
            Ok(response) if !response.status().is_server_error() => {
                let millis = response.headers().get(ACTIVE_HEADER).and_then(|it| it.to_str().ok()?.parse().ok());
                millis.map(Duration::from_millis).map_or(Readiness::Alone, Readiness::ActiveFor)
            }
            _ => Readiness::Away,
        }
    }
}

pub(crate) fn http(tls: bool, loopback: bool) -> reqwest::Result<reqwest::Client> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds without CMake")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut http =
        reqwest::Client::builder().connect_timeout(Duration::from_secs(5)).pool_idle_timeout(IDLE_CONNECTION);
    if !tls {
        // Reading the system's certificates takes longer than the rest of a command.
        http = http.tls_certs_only([]);
    }
    if loopback {
        http = http.no_proxy();
    }
    http.redirect(reqwest::redirect::Policy::none()).build()
}
