//! The one look at the database that bypasses the server, since it may be why no server starts.

use indicatif::DecimalBytes;
use local::config::PostgresAddress;
use local::words::{count, joined};
use local::{Config, Home};
use server::store::postgres::{Connector, PostgresHealth, Unusable, examine};
use server::transfer::{backup, whereabouts};

use super::Check;
use crate::Context;

/// A mistake in `config.toml` has a check of its own, and leaves it open which database is meant.
pub(super) async fn checks(context: &Context) -> Vec<Check> {
    if let Some(url) = context.other_homes_url() {
        let fix = "run `tandem doctor` in that server's home, without TANDEM_URL.";
        return vec![Check::note("database", format!("that of {url} is not checked from here"), fix)];
    }
    let home = &context.home;
    let Ok(config) = Config::load(home) else { return Vec::new() };
    let found = match &config.database {
        Some(address) => postgres(home, address).await,
        None => sqlite(home),
    };
    match found {
        Ok((mut checks, log_bytes)) => {
            checks.push(logs(&config, log_bytes));
            checks
        }
        Err(check) => vec![check],
    }
}

/// The checks, and what logs take. Otherwise why there is nothing to look at.
type Found = Result<(Vec<Check>, u64), Check>;

fn sqlite(home: &Home) -> Found {
    whereabouts::may_use_sqlite(home).map_err(misplaced)?;
    let path = home.database();
    if !path.exists() {
        return Err(Check::note("database", "none yet", "run `tandem start` in a repository."));
    }
    let contents = backup::inspect(&path).map_err(|error| {
        let fix = "if a newer Tandem wrote it, upgrade. Otherwise run `tandem restore --replace BACKUP`.";
        Check::problem("database", format!("{}: {error:#}", path.display()), fix)
    })?;
    let detail = format!("whole, with {}", count(contents.events as usize, "event"));
    Ok((vec![Check::ok("database", detail)], contents.log_bytes))
}

async fn postgres(home: &Home, address: &PostgresAddress) -> Found {
    let health = async { examine(&Connector::new(address.expose())?).await }.await.map_err(|error| {
        let fix = match error.is::<Unusable>() {
            true => "do as it says, or name another in `database` or TANDEM_DATABASE.",
            false => "check that PostgreSQL runs, and the address in `database` or TANDEM_DATABASE.",
        };
        Check::problem("database", format!("{address}: {error:#}"), fix)
    })?;
    if health.contents.canvases == 0 {
        whereabouts::may_begin_empty(home, address).map_err(misplaced)?;
    }
    let (events, size) = (count(health.contents.events as usize, "event"), DecimalBytes(health.bytes));
    let detail = format!("PostgreSQL {} at {address}, with {events} in {size}", health.version);
    Ok((vec![Check::ok("database", detail), tls(&health), durability(&health)], health.contents.log_bytes))
}

fn misplaced(whereabouts::Misplaced { problem, fix }: whereabouts::Misplaced) -> Check {
    Check::problem("database", problem, fix)
}

fn tls(health: &PostgresHealth) -> Check {
    match &health.tls {
        Some(version) => Check::ok("tls", format!("the connection to the database uses {version}")),
        None if health.is_on_this_computer => Check::ok("tls", "none, to a database on this computer"),
        None => Check::note(
            "tls",
            "none, so the network between here and the database can read all that is stored",
            "unless that network is private, give PostgreSQL a certificate and set `sslmode=verify-full`.",
        ),
    }
}

fn durability(health: &PostgresHealth) -> Check {
    if !health.unsafe_settings.is_empty() {
        let settings = joined(health.unsafe_settings.iter().map(|name| format!("`{name} = off`")));
        let detail = format!("PostgreSQL runs with {settings}, so a power cut can lose what was acknowledged");
        return Check::problem("commits", detail, "remove that from PostgreSQL's settings, and reload them.");
    }
    match health.has_lagging_standbys {
        true => Check::note(
            "commits",
            "they wait for none of PostgreSQL's replicas, so promoting one can lose what was acknowledged",
            "if you would promote one, set `synchronous_standby_names`.",
        ),
        false => Check::ok("commits", "each waits for the database's disk"),
    }
}

fn logs(config: &Config, bytes: u64) -> Check {
    let size = format!("missions' logs, inputs and transcripts take {:.1} MB", bytes as f64 / f64::from(1 << 20));
    let kept = match config.keep_logs {
        Some(time) => {
            format!("those of finished goals are pruned at `keep_logs_days = {}`", time.as_secs_f64() / 86_400.0)
        }
        None => "all are kept until you set `keep_logs_days` in config.toml".into(),
    };
    Check::ok("logs", format!("{size}; {kept}"))
}
