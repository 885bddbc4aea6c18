//! From an address to a connection.

use std::error::Error as _;
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Context;
use tokio_postgres::config::{Host, TargetSessionAttrs};
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::Unusable;
use super::tls::TlsOptions;

/// For each host, unless the address has a `connect_timeout`.
const CONNECT_WAIT: Duration = Duration::from_secs(5);
/// Within the few minutes after which a firewall forgets a silent connection.
const KEEPALIVE: Duration = Duration::from_secs(60);
/// What the store relies on, whatever the database's defaults are. A commit waits for the disk and for any synchronous
/// standby.
const SETTINGS: &str = "SET standard_conforming_strings = on; SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') <> 'remote_apply'";

/// Connects to whichever host of an address takes writes. Cloning is cheap.
#[derive(Clone)]
pub struct Connector(Arc<Hosts>);

struct Hosts {
    /// One for each, since tokio-postgres would wait for ever on a host that accepts a connection and stays silent.
    configs: Vec<Config>,
    last_good: AtomicUsize,
    tls: MakeRustlsConnect,
    tls_advice: &'static str,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot connect to the database: {why}")]
struct NoConnection {
    why: String,
    refused: bool,
}

/// Whether an error is one that only a person can mend, such as a wrong password.
pub fn lasts(error: &anyhow::Error) -> bool {
    error.is::<Unusable>()
        || error.downcast_ref().is_some_and(|error: &NoConnection| error.refused)
        || error.downcast_ref().is_some_and(is_refusal)
}

/// Whether an error is the database's, and may pass by itself.
pub fn is_away(error: &anyhow::Error) -> bool {
    (error.is::<NoConnection>() || error.is::<tokio_postgres::Error>()) && !lasts(error)
}

fn is_refusal(error: &tokio_postgres::Error) -> bool {
    let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
    match (error.code(), cause) {
        // The classes of a wrong user or password, of a missing database, and of a missing right.
        (Some(code), _) => ["28", "3D", "42"].iter().any(|class| code.code().starts_with(class)),
        // That is how a certificate is refused.
        (None, Some(cause)) => cause.kind() == io::ErrorKind::InvalidData,
        // No password where one is wanted, or no TLS.
        (None, None) => !error.is_closed(),
    }
}

impl Connector {
    /// Takes a `postgres://` address as libpq does.
    pub fn new(address: &str) -> anyhow::Result<Self> {
        let after_user = address.find('@').map(|at| at + 1).or_else(|| address.find("://").map(|at| at + 3));
        let (user, rest) = address.split_at(after_user.context("a database's address begins with postgres://")?);
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, name) = rest.split_once('/').unwrap_or((rest, ""));
        let (options, query) = TlsOptions::take_from(query);
        let parse = |host| format!("{user}{host}/{name}?{query}").parse::<Config>();
        let configs = hosts.split(',').map(parse).collect::<Result<Vec<_>, _>>();
        let mut configs = configs.context("the database's address cannot be read")?;
        let tls = options.settle(configs.iter().all(is_on_this_computer))?;
        for config in &mut configs {
            config.ssl_mode(tls.mode).target_session_attrs(TargetSessionAttrs::ReadWrite);
            config.keepalives_idle(config.get_keepalives_idle().min(KEEPALIVE));
            if config.get_application_name().is_none() {
                config.application_name("tandem");
            }
        }
        let (tls, tls_advice) = (MakeRustlsConnect::new(tls.config), tls.advice);
        Ok(Self(Arc::new(Hosts { configs, last_good: AtomicUsize::new(0), tls, tls_advice })))
    }

    /// The connection is a task of the current runtime, and ends with the client.
    pub async fn connect(&self) -> anyhow::Result<Client> {
        let Hosts { configs, last_good, .. } = &*self.0;
        let (first, mut failures) = (last_good.load(Ordering::Relaxed), Vec::new());
        let mut refused = false;
        for index in (first..configs.len()).chain(0..first) {
            let wait = configs[index].get_connect_timeout().copied().unwrap_or(CONNECT_WAIT);
            match tokio::time::timeout(wait, self.connect_to(&configs[index])).await {
                Ok(Ok(client)) => {
                    last_good.store(index, Ordering::Relaxed);
                    return Ok(client);
                }
                Ok(Err(error)) => {
                    refused |= is_refusal(&error);
                    failures.push(self.explain(error));
                }
                Err(_) => failures.push(format!("no answer in {} s", wait.as_secs())),
            }
        }
        Err(NoConnection { why: failures.join("; "), refused }.into())
    }

    pub(super) fn is_on_this_computer(&self) -> bool {
        self.0.configs.iter().all(is_on_this_computer)
    }

    async fn connect_to(&self, config: &Config) -> Result<Client, tokio_postgres::Error> {
        let (client, connection) = config.connect(self.0.tls.clone()).await?;
        tokio::spawn(connection);
        client.batch_execute(SETTINGS).await?;
        Ok(client)
    }

    fn explain(&self, error: tokio_postgres::Error) -> String {
        let words = super::session::words(&error);
        if error.to_string().contains("TLS") { format!("{words}. {}", self.0.tls_advice) } else { words }
    }
}

fn is_on_this_computer(config: &Config) -> bool {
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}
