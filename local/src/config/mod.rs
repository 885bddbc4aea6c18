//! `config.toml`: this computer's settings. It is read here and nowhere else, whole and strictly.
//!
//! People paste API keys into it, so a [`ConfigError`] gives a line's number and never its text.

mod account;
pub(crate) mod database;
mod error;
mod file;
mod mcp_server;
mod oidc;
mod reader;
mod sandbox;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;
use std::{env, io};

use shared::limits;
use url::Url;

pub use self::account::{AccountEntry, Models, Price};
pub use self::database::{BadAddress, PostgresAddress, take_database_variable};
pub use self::error::ConfigError;
pub use self::mcp_server::McpServerEntry;
pub use self::oidc::{CLIENT_SECRET_VARIABLE, OidcSecret, OidcSettings, RoleEntry};
use self::reader::{ConfigReader, Section};
pub use self::sandbox::SandboxSettings;
use crate::Home;

const FILE: &str = "config.toml";
const TEMPLATE: &str = "\
# Tandem's settings for this computer. Restart the server after a change.
# host = \"127.0.0.1\"
# port = 4747
# public_url = \"https://tandem.example.com\"
# database = \"postgres://tandem:PASSWORD@db.example.com/tandem\"
# lease_seconds = 120
# connections = 900
# keep_logs_days = 90
# name = \"Ada\"
";
const A_NAME: &str = "a short name in quotes";
const A_COUNT: &str = "a whole number, 1 or more";

#[derive(Debug, Clone, PartialEq)]
pub struct Config {
    pub host: IpAddr,
    pub port: u16,
    /// The address that others use, behind a proxy or a tunnel.
    pub public_url: Option<String>,
    /// Every request comes through a proxy, whose `X-Forwarded-For` is believed.
    pub behind_proxy: bool,
    /// One more address to listen on, which `tandem share` sets.
    pub share: Option<SocketAddr>,
    /// Where the record is kept. By default in SQLite, in the home.
    pub database: Option<PostgresAddress>,
    /// How long a lease outlives its last heartbeat. Too low, and a busy computer loses its claims; too high, and a
    /// dead agent holds its task for that long.
    pub lease_seconds: u32,
    /// How long the active server's lease on a shared database outlives its last renewal. Too low, and a slow moment
    /// costs a takeover; too high, and nobody is served for that long after a crash.
    pub takeover_seconds: u32,
    /// Open connections. Keep it under the process's limit on open files, which is often 1,024.
    pub connections: usize,
    /// How long a finished goal's missions keep their logs, inputs and transcripts. By default for ever.
    pub keep_logs: Option<Duration>,
    /// What the owner's decisions are recorded under. By default the login name.
    pub name: String,
    /// With it, people come in only through an identity provider.
    pub oidc: Option<OidcSettings>,
    pub worker: WorkerLimits,
    pub sandbox: SandboxSettings,
    /// In the order that they are tried. What each kind of agent needs of its entry is for `agents` to say.
    pub accounts: Vec<AccountEntry>,
}

/// The `[worker]` table: what this computer's owner lets its workers use.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct WorkerLimits {
    /// What the board calls this computer. Default: its host name.
    pub name: Option<String>,
    /// How many missions a worker runs at once, and the most that `--slots` may ask for.
    pub slots: Option<u16>,
    /// The only models that may be launched. Default: all that the accounts offer.
    pub models: Option<Vec<String>>,
    /// US dollars a day, after which no model is launched until midnight.
    pub daily_spend: Option<f64>,
    /// Where the slots' port ranges begin.
    pub first_port: Option<u16>,
}

impl Default for Config {
    fn default() -> Self {
        let login = ["USER", "USERNAME"].into_iter().filter_map(|key| env::var(key).ok()).find(|name| !name.is_empty());
        Self {
            host: Ipv4Addr::LOCALHOST.into(),
            port: 4747,
            public_url: None,
            behind_proxy: false,
            share: None,
            database: None,
            lease_seconds: 120,
            takeover_seconds: 10,
            connections: 900,
            keep_logs: None,
            name: login.unwrap_or_else(|| "owner".to_owned()),
            oidc: None,
            worker: WorkerLimits::default(),
            sandbox: SandboxSettings::default(),
            accounts: Vec::new(),
        }
    }
}

impl Config {
    pub fn load(home: &Home) -> anyhow::Result<Self> {
        let path = home.join(FILE);
        let read = file::text(&path).and_then(|text| Self::parse(&text));
        let mut config = read.map_err(|error| error.in_file(&path))?;
        if let Some(seconds) = env::var("TANDEM_LEASE_SECONDS").ok().filter(|seconds| !seconds.is_empty()) {
            let seconds = seconds.trim().parse().ok().filter(|seconds| *seconds > 0);
            config.lease_seconds = seconds.ok_or_else(|| anyhow::anyhow!("TANDEM_LEASE_SECONDS must be {A_COUNT}."))?;
        }
        config.database = database::from_variable(home)?.or(config.database);
        config.sandbox.apply_environment()?;
        config.oidc.iter_mut().for_each(OidcSettings::apply_environment);
        Ok(config)
    }

    /// The files outside the home that open its database. On a host they are often under `/etc`.
    pub(crate) fn secret_files(home: &Home) -> Vec<std::path::PathBuf> {
        let key = Self::load(home).ok().and_then(|config| config.database?.key_file());
        let linked = Some(home.join(FILE)).filter(|path| path.is_symlink());
        key.into_iter().chain(linked).collect()
    }

    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        let read = |top: &mut Section| (Self::read(top), top.tables("mcp_servers", McpServerEntry::read));
        let ((mut config, servers), mut mistakes) = ConfigReader::read(&file::document(text)?, read)?;
        let servers: Vec<_> = servers.into_iter().zip(mistakes.split_off(config.accounts.len())).collect();
        for (entry, mistakes) in config.accounts.iter_mut().zip(mistakes) {
            entry.mistakes = mistakes;
            entry.take_servers(&servers);
        }
        Ok(config)
    }

    fn read(top: &mut Section) -> Self {
        let default = Self::default();
        let an_address = "an address like \"https://tandem.example.com\", with no path";
        Self {
            host: top.get("host", "an IP address like \"127.0.0.1\"").unwrap_or(default.host),
            port: top.get("port", "a whole number from 0 to 65535").unwrap_or(default.port),
            public_url: top.get_if("public_url", an_address, |url: &String| public_url(url).is_some()),
            behind_proxy: top.get("behind_proxy", "true or false").unwrap_or(default.behind_proxy),
            share: top.get("share", "an IP address and a port, like \"192.168.1.5:4747\""),
            database: top.get("database", database::AN_ADDRESS),
            lease_seconds: top.get_if("lease_seconds", A_COUNT, |n| *n > 0).unwrap_or(default.lease_seconds),
            takeover_seconds: top
                .get_if("takeover_seconds", "a whole number from 2 to 3600", |n| (2..=3_600).contains(n))
                .unwrap_or(default.takeover_seconds),
            connections: top.get_if("connections", A_COUNT, |n| *n > 0).unwrap_or(default.connections),
            keep_logs: top
                .get_if("keep_logs_days", "a number of days above 0, up to 36500", |days| {
                    *days > 0.0 && *days <= 36_500.0
                })
                .map(|days: f64| Duration::from_secs_f64(days * 86_400.0)),
            name: top.get_if("name", A_NAME, |name: &String| is_name(name)).unwrap_or(default.name),
            oidc: top.table("oidc", OidcSettings::read),
            worker: top.table("worker", WorkerLimits::read).unwrap_or_default(),
            sandbox: top.table("sandbox", SandboxSettings::read).unwrap_or_default(),
            accounts: top.tables("accounts", AccountEntry::read),
        }
    }

    /// Sets or removes one key at the top, and keeps the rest of the file as it is.
    pub fn set(home: &Home, key: &str, value: Option<toml_edit::Value>) -> anyhow::Result<()> {
        Self::edit(home, |document| match value {
            Some(value) => drop(document.insert(key, value.into())),
            None => drop(document.remove(key)),
        })
    }

    /// Gives the account of this name a `review_model`. An agent that was only found on PATH gets an entry for that.
    pub fn set_review_model(home: &Home, account: &str, model: &str) -> anyhow::Result<()> {
        let is_named =
            |entry: &AccountEntry| entry.name.as_ref().unwrap_or(&entry.agent_name).eq_ignore_ascii_case(account);
        let place = Self::load(home)?.accounts.iter().position(is_named);
        Self::edit(home, |document| match place {
            Some(place) => document["accounts"][place]["review_model"] = toml_edit::value(model),
            None => {
                let entry = toml_edit::Table::from_iter([("agent", account), ("review_model", model)]);
                match document.get_mut("accounts").and_then(toml_edit::Item::as_array_of_tables_mut) {
                    Some(accounts) => accounts.push(entry),
                    None => document["accounts"] = toml_edit::Item::ArrayOfTables([entry].into_iter().collect()),
                }
            }
        })
    }

    pub(crate) fn turn_sandbox_off(home: &Home) -> anyhow::Result<()> {
        Self::edit(home, |document| {
            document.entry("sandbox").or_insert_with(toml_edit::table)["enabled"] = false.into()
        })
    }

    fn edit(home: &Home, change: impl FnOnce(&mut toml_edit::DocumentMut)) -> anyhow::Result<()> {
        let path = home.join(FILE);
        let read = file::text(&path).and_then(|text| Ok(file::document(&text)?.into_mut()));
        let mut document = read.map_err(|error| error.in_file(&path))?;
        change(&mut document);
        // It may be a link into the owner's dotfiles.
        Ok(home.write(crate::real_path(&path), document.to_string())?)
    }

    pub fn write_template(home: &Home) -> io::Result<()> {
        if home.join(FILE).exists() { Ok(()) } else { home.write(FILE, TEMPLATE) }
    }
}

impl WorkerLimits {
    fn read(table: &mut Section) -> Self {
        Self {
            name: table.get_if("name", A_NAME, |name: &String| is_name(name)),
            slots: table.get_if("slots", A_COUNT, |slots| *slots > 0),
            models: table.get("models", "a list like [\"haiku\", \"sonnet\"]"),
            daily_spend: table.get_if("daily_spend", "a number of US dollars, like 20", is_amount),
            first_port: table
                .get_if("first_port", "a whole number from 1 to 65436", |port| (1..=65_436).contains(port)),
        }
    }
}

/// An address that a server can be shared at.
pub fn public_url(text: &str) -> Option<Url> {
    web_url(text).filter(|url| url.path() == "/")
}

fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

fn is_variable(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

fn is_name(name: &str) -> bool {
    limits::name("name", name).is_ok()
}

fn is_amount(dollars: &f64) -> bool {
    dollars.is_finite() && *dollars >= 0.0
}
