//! A database of a test's own, in a real PostgreSQL that lasts as long as the test binary. The CLI's tests use it too.

#![allow(dead_code, reason = "each test binary uses some of it")]

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use local::config::PostgresAddress;

static PLAIN: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(&[]));
static WITH_TLS: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(&["--tls"]));

struct Cluster {
    port: String,
    password: String,
    psql: String,
    folder: PathBuf,
    /// It removes the cluster when its stdin closes, which happens however this process ends.
    _keeper: Child,
}

impl Cluster {
    fn start(flags: &[&str]) -> Self {
        let mut script = Command::new("bash");
        script.args(["-c", include_str!("../../../scripts/scratch-postgres"), "scratch-postgres"]).args(flags);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut script, 0);
        #[allow(clippy::zombie_processes, reason = "it outlives this process")]
        let mut keeper = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(keeper.stdout.take().unwrap()).lines();
        let mut line = || lines.next().expect("PostgreSQL did not start").unwrap();
        Self { port: line(), password: line(), psql: line(), folder: line().into(), _keeper: keeper }
    }

    fn psql(&self, database: &str, sql: &str) -> Output {
        let mut psql = Command::new(&self.psql);
        psql.env_clear().env("PGPASSWORD", &self.password).env("PGCLIENTENCODING", "UTF8");
        psql.args(["-XqAt", "-h", "127.0.0.1", "-p", &self.port, "-U", "postgres", "-d", database, "-c", sql]);
        psql.output().unwrap()
    }

    #[track_caller]
    fn sql(&self, database: &str, sql: &str) -> String {
        let output = self.psql(database, sql);
        assert!(output.status.success(), "{sql}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }
}

/// An empty database. Its address is that of its owner, who is no superuser.
pub struct Database {
    pub name: String,
    cluster: &'static Cluster,
}

impl Database {
    #[allow(clippy::new_without_default, reason = "it starts PostgreSQL")]
    pub fn new() -> Self {
        Self::within(&PLAIN)
    }

    /// In a cluster that offers TLS, with a [`certificate`](Self::certificate) for 127.0.0.1 alone.
    pub fn with_tls() -> Self {
        Self::within(&WITH_TLS)
    }

    fn within(cluster: &'static Cluster) -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let name = format!("test_{}", MADE.fetch_add(1, Ordering::Relaxed));
        cluster.sql("postgres", &format!("CREATE DATABASE {name} OWNER tandem"));
        Self { name, cluster }
    }

    pub fn url(&self) -> String {
        format!("postgres://tandem:{}@127.0.0.1:{}/{}", self.password(), self.cluster.port, self.name)
    }

    pub fn address(&self) -> PostgresAddress {
        self.url().parse().unwrap()
    }

    pub fn password(&self) -> &str {
        &self.cluster.password
    }

    pub fn certificate(&self) -> PathBuf {
        self.cluster.folder.join("server.crt")
    }

    /// Runs SQL as the superuser, and gives a line for each row, with `|` between its values.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        self.cluster.sql(&self.name, sql)
    }

    /// The same from another database, as closing this one to connections needs.
    #[track_caller]
    pub fn sql_from_outside(&self, sql: &str) -> String {
        self.cluster.sql("postgres", sql)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.cluster.psql("postgres", &format!("DROP DATABASE IF EXISTS {} WITH (FORCE)", self.name));
    }
}
