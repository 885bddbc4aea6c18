//! Where the record is kept, if not in the home: a PostgreSQL address, whose password nothing may show or inherit.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::str::FromStr;
use std::sync::OnceLock;
use std::{env, fmt};

use serde::{Deserialize, Serialize};

use crate::Home;

const VARIABLE: &str = "TANDEM_DATABASE";
pub(super) const AN_ADDRESS: &str = "an address like \"postgres://tandem:PASSWORD@db.example.com/tandem\", with \
    only PostgreSQL's own parameters, and any / ? & or @ in a password or a parameter percent-encoded";
/// These say which database is meant.
const SHOWN_PARAMETERS: [&str; 5] = ["host", "hostaddr", "port", "dbname", "user"];
/// With any of `ssl…` and `keepalives…`. Another is more likely the rest of a password that has an ampersand.
const OTHER_PARAMETERS: [&str; 8] = [
    "password",
    "options",
    "application_name",
    "connect_timeout",
    "tcp_user_timeout",
    "target_session_attrs",
    "channel_binding",
    "load_balance_hosts",
];

/// The variable's value, and the home that it was set for.
static INHERITED: OnceLock<(Home, OsString)> = OnceLock::new();

/// A `postgres://` address. It is displayed, debugged and serialized without its password.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PostgresAddress {
    whole: String,
    shown: String,
    /// As written and as meant.
    passwords: Vec<String>,
}

/// It holds nothing of the text, in which the password could be anywhere.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("must be {AN_ADDRESS}")]
pub struct BadAddress;

impl PostgresAddress {
    /// With the password. For connecting, and nothing else.
    pub fn expose(&self) -> &str {
        &self.whole
    }

    pub(crate) fn passwords(&self) -> &[String] {
        &self.passwords
    }

    /// The key of the client's certificate.
    pub(super) fn key_file(&self) -> Option<PathBuf> {
        let (_, query) = self.whole.split_once('?')?;
        query.rsplit('&').find_map(|pair| pair.strip_prefix("sslkey=")).map(|path| PathBuf::from(decoded(path)))
    }
}

/// Refuses whatever could put part of a password where a host, a user or a database is named, since errors quote those.
impl FromStr for PostgresAddress {
    type Err = BadAddress;

    fn from_str(text: &str) -> Result<Self, BadAddress> {
        let (scheme, rest) = text.trim().split_once("://").ok_or(BadAddress)?;
        let (authority, tail) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let (login, hosts) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (path, query) = tail.split_once('?').unwrap_or((tail, ""));
        let parameters = query.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('='));
        let parameters: Vec<_> = parameters.collect::<Option<_>>().ok_or(BadAddress)?;

        let is_name = |name: &str| !decoded(name).contains([':', '=']);
        let is_valid = matches!(scheme, "postgres" | "postgresql")
            && !tail.contains('@')
            && is_name(user)
            && is_name(path)
            && hosts.split(',').all(is_host)
            && parameters.iter().all(|(key, value)| is_parameter(key, value));
        if !is_valid {
            return Err(BadAddress);
        }

        let at = |login: &str| if login.is_empty() { String::new() } else { format!("{}@", login.replace('@', "%40")) };
        let shown = parameters.iter().filter(|(key, _)| SHOWN_PARAMETERS.contains(key));
        let shown = shown.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join("&");
        let passwords = parameters.iter().filter(|(key, _)| key.ends_with("password")).map(|(_, value)| *value);
        let passwords = passwords.chain([password]).filter(|password| !password.is_empty());
        Ok(Self {
            whole: format!("{scheme}://{}{hosts}{tail}", at(login)),
            shown: format!("{scheme}://{}{hosts}{path}{}{shown}", at(user), if shown.is_empty() { "" } else { "?" }),
            passwords: passwords.flat_map(|password| [password.to_owned(), decoded(password)]).collect(),
        })
    }
}

fn is_host(host: &str) -> bool {
    let after_ipv6 = host.rsplit(']').next().unwrap_or(host);
    !decoded(host).contains('=') && after_ipv6.split_once(':').is_none_or(|(_, port)| port.parse::<u16>().is_ok())
}

fn is_parameter(key: &str, value: &str) -> bool {
    let is_known = SHOWN_PARAMETERS.iter().chain(&OTHER_PARAMETERS).any(|known| *known == key)
        || ["ssl", "keepalives"].iter().any(|start| key.starts_with(start));
    is_known && (key.ends_with("password") || !decoded(value).to_lowercase().contains("password="))
}

fn decoded(part: &str) -> String {
    let pair = format!("={}", part.replace('+', "%2B").replace('&', "%26"));
    url::form_urlencoded::parse(pair.as_bytes()).map(|(_, value)| value).collect()
}

impl TryFrom<String> for PostgresAddress {
    type Error = BadAddress;

    fn try_from(text: String) -> Result<Self, BadAddress> {
        text.parse()
    }
}

impl From<PostgresAddress> for String {
    fn from(address: PostgresAddress) -> Self {
        address.shown
    }
}

impl fmt::Display for PostgresAddress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.shown)
    }
}

impl fmt::Debug for PostgresAddress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.shown)
    }
}

/// Takes `TANDEM_DATABASE` out of this process's environment, so that nothing which it starts inherits it. From then
/// on it holds for the environment's home, and for no scratch one.
///
/// # Safety
///
/// No other thread may be running.
pub unsafe fn take_database_variable() {
    let Some(value) = env::var_os(VARIABLE) else { return };
    // SAFETY: nothing reads the environment meanwhile, as the caller promises.
    unsafe { env::remove_var(VARIABLE) };
    if let Some(home) = Home::from_env().ok().filter(|_| !value.is_empty()) {
        INHERITED.get_or_init(|| (home, value));
    }
}

fn inherited(home: &Home) -> Option<&'static OsString> {
    INHERITED.get().filter(|(own, _)| own == home).map(|(_, value)| value)
}

pub(crate) fn from_variable(home: &Home) -> anyhow::Result<Option<PostgresAddress>> {
    let address = inherited(home).map(|value| value.to_str().ok_or(BadAddress).and_then(str::parse));
    address.transpose().map_err(|problem: BadAddress| anyhow::anyhow!("{VARIABLE} {problem}."))
}

/// For Tandem's own program, which may have to start the home's server.
pub(crate) fn pass_on(home: &Home, command: &mut Command) {
    command.envs(inherited(home).map(|value| (VARIABLE, value)));
}
