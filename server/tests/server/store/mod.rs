//! The typed store by itself: what both databases promise, and what only PostgreSQL has to.

mod contract;
mod postgres;
mod search;

use std::time::Duration;

use local::Home;
use shared::record::{self, GENESIS, Hash};
use shared::{Actor, Entry, Event, Rights, Timestamp};
use tandem_server::store::postgres::{Connector, ServerLease};
use tandem_server::store::{EventRow, Store};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

use crate::postgres::Database;

const CANVAS: &str = "AAAA2222";
const OTHER: &str = "BBBB3333";
/// No test lasts that long.
const TERM: Duration = Duration::from_secs(3_600);

/// An empty store. Its blocking operations run on the test's own thread, and the others through [`Rig::wait`].
struct Rig {
    store: Store,
    lease: Option<ServerLease>,
    runtime: Runtime,
    home: Home,
    root: TempDir,
}

impl Rig {
    fn new(database: Option<&Database>) -> Self {
        let (runtime, root) = (runtime(), tempfile::tempdir().unwrap());
        let home = Home::at(root.path().join("home"));
        home.create().unwrap();
        let mut lease = database.map(|it| ServerLease::new(Connector::new(&it.url()).unwrap(), &home, TERM).unwrap());
        let store = match &mut lease {
            None => Store::open(&home),
            Some(lease) => {
                let tenure = runtime.block_on(lease.take()).unwrap().unwrap();
                Store::open_postgres(&home, &tenure.connector, tenure.fence)
            }
        };
        Self { store: store.unwrap(), lease, runtime, home, root }
    }

    #[track_caller]
    fn wait<T, E: std::fmt::Debug>(&self, operation: impl Future<Output = Result<T, E>>) -> T {
        self.runtime.block_on(operation).unwrap()
    }
}

fn runtime() -> Runtime {
    Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()
}

/// Seals one event after another. Each happens at the millisecond of its number.
struct Record {
    entries: Vec<Entry>,
    hash: Hash,
}

impl Record {
    fn new() -> Self {
        Self { entries: Vec::new(), hash: GENESIS }
    }

    fn add(&mut self, by: &str, event: Event) -> EventRow {
        let (seq, actor) = (self.entries.len() as u64 + 1, Actor::new(Rights::Member, "id", by).into());
        let entry = Entry { seq, at: Timestamp(seq as i64), actor, event };
        let sealed = record::seal(&entry, "", &self.hash, [7; 16]).unwrap();
        self.hash = sealed.hash;
        let row = EventRow::new(&entry, sealed).unwrap();
        self.entries.push(entry);
        row
    }

    fn rename(&mut self, name: &str) -> EventRow {
        self.add("ada", Event::CanvasRenamed { name: name.into() })
    }
}

/// Longer than an entry of PostgreSQL's indexes can be, even compressed.
fn long_key() -> String {
    (0..300).map(|_| hex::encode(local::random::<16>())).collect()
}
