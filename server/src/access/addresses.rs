//! The names under which this server answers. Any other is a page that has pointed its own name at us.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Mutex;

use axum::http::uri::Authority;
use local::locked;
use reqwest::Url;
use shared::Refusal;
use shared::api::ServerInfo;

pub struct Addresses {
    own: SocketAddr,
    public: Mutex<Option<Url>>,
}

impl Addresses {
    pub(crate) fn new(mut own: SocketAddr, public_url: Option<&str>) -> Result<Self, Refusal> {
        if own.ip().is_unspecified() {
            own.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let addresses = Self { own, public: Mutex::default() };
        addresses.set_public_url(public_url)?;
        Ok(addresses)
    }

    pub fn port(&self) -> u16 {
        self.own.port()
    }

    /// How this computer reaches the server.
    pub fn local_url(&self) -> String {
        format!("http://{}", self.own)
    }

    /// How others reach it, once it is shared. It has no final slash.
    pub fn public_url(&self) -> Option<String> {
        locked(&self.public).as_ref().map(|url| url.origin().ascii_serialization())
    }

    /// The address for a link that someone else will open.
    pub fn best_url(&self) -> String {
        self.public_url().unwrap_or_else(|| self.local_url())
    }

    pub fn set_public_url(&self, url: Option<&str>) -> Result<(), Refusal> {
        let parse = |url| {
            let wrong = || Refusal::invalid("The public URL must look like https://tandem.example.com, with no path.");
            local::config::public_url(url).ok_or_else(wrong)
        };
        *locked(&self.public) = url.map(parse).transpose()?;
        Ok(())
    }

    pub fn server_info(&self) -> ServerInfo {
        ServerInfo { url: self.local_url(), pid: std::process::id(), version: local::VERSION.to_owned() }
    }

    /// Loopback, the address that the connection arrived at, or the public name. A tunnel may change the port.
    pub(crate) fn accepts_host(&self, host: &str, arrived_at: Option<IpAddr>) -> bool {
        let Some(authority) = host.parse::<Authority>().ok().filter(|_| !host.contains('@')) else { return false };
        let name = authority.host();
        let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
        name.eq_ignore_ascii_case("localhost")
            || address.is_ok_and(|address| address.is_loopback() || Some(address) == arrived_at)
            || locked(&self.public).as_ref().and_then(Url::host_str).is_some_and(|own| own.eq_ignore_ascii_case(name))
    }

    /// Only our own pages, port included. `host` has been accepted.
    pub(crate) fn accepts_origin(&self, origin: &str, host: &str) -> bool {
        let on_loopback = |authority: &str| {
            ["localhost", "127.0.0.1"].iter().any(|name| authority == format!("{name}:{}", self.port()))
        };
        let is_direct = |authority: &str| {
            // A public name that has TLS must not be trusted without it.
            authority.eq_ignore_ascii_case(host) && !self.is_secure_name(host) || on_loopback(authority)
        };
        origin.strip_prefix("http://").is_some_and(is_direct) || self.public_url().is_some_and(|url| url == origin)
    }

    fn is_secure_name(&self, host: &str) -> bool {
        locked(&self.public).as_ref().is_some_and(|url| url.scheme() == "https" && url.host_str() == Some(host))
    }
}
