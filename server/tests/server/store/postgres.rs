//! What only PostgreSQL asks of the store: the fence, lost connections, its schema, TLS and several hosts.

use std::fs;
use std::process::Command;

use axum::response::IntoResponse;
use shared::{Code, Timestamp};
use tandem_server::ApiResult;
use tandem_server::store::postgres::{Connector, Unusable, drop_stale_snapshots, migrate};
use tandem_server::store::{EventRow, Fence, SearchItem, Store};

use super::{CANVAS, OTHER, Record, Rig, runtime};
use crate::harness::eventually;
use crate::postgres::Database;

const EVERYTHING: &str = "SELECT (SELECT count(*) FROM events), (SELECT sum(seq) FROM canvases),
    (SELECT count(*) FROM blobs), (SELECT count(*) FROM search_items), (SELECT stamp FROM snapshot_stamp)";

/// A store whose canvas has one event, and the event after that.
fn begun(database: &Database) -> (Rig, EventRow) {
    let (rig, mut record) = (Rig::new(Some(database)), Record::new());
    rig.store.append(CANVAS, &[record.rename("One")], &[], None).unwrap();
    (rig, record.rename("Two"))
}

fn free_lease(database: &Database) {
    database.sql("UPDATE server_lease SET expires_at = '-infinity'");
}

#[test]
fn no_kind_of_write_passes_the_fence_after_a_takeover() {
    let database = Database::new();
    let (_first, next) = begun(&database);
    let item =
        || SearchItem { kind: shared::api::SearchKind::Task, key: "k".into(), title: "t".into(), body: "b".into() };
    let lease = shared::LeaseId { epoch: 0, number: 1 };
    type Write<'a> = &'a dyn Fn(&Store) -> ApiResult<()>;
    let writes: [Write; 5] = [
        &|store| store.append(CANVAS, std::slice::from_ref(&next), &[], None),
        &|store| store.adopt(OTHER, &[Record::new().rename("One")], &[]),
        &|store| store.prune(CANVAS, &[lease], Timestamp(0)),
        &|store| store.index(CANVAS, [item()].into_iter()),
        &Store::scrub,
    ];
    let before = database.sql(EVERYTHING);
    for write in writes {
        free_lease(&database);
        let rig = Rig::new(Some(&database));
        // Behind its back, so that only the database can refuse it.
        database.sql("UPDATE server_lease SET epoch = epoch + 1");
        assert_eq!(write(&rig.store).unwrap_err().0.error, Code::Unavailable);
        assert_eq!(rig.store.fence().why_ended().unwrap(), "another server has taken over");
        assert!(rig.store.canvases().is_err());
    }
    assert_eq!(database.sql(EVERYTHING), before);
}

#[test]
fn a_write_of_unknown_outcome_ends_the_term_and_one_that_is_refused_does_not() {
    let database = Database::new();
    database.sql(&format!("ALTER DATABASE {} SET synchronous_commit = off", database.name));
    let (rig, next) = begun(&database);
    let append = |store: &Store| store.append(CANVAS, std::slice::from_ref(&next), &[], None);
    let at_commit = |sql: &str| {
        database.sql(&format!(
            "CREATE OR REPLACE FUNCTION trap() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS
             $$ BEGIN {sql}; RETURN NULL; END $$"
        ))
    };
    at_commit("RAISE 'commits are %', current_setting('synchronous_commit') USING DETAIL = NEW.texts");
    database.sql(
        "CREATE CONSTRAINT TRIGGER trap AFTER INSERT ON events INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION trap()",
    );
    let refusal = append(&rig.store).unwrap_err().0.message;
    assert!(refusal.contains("commits are on") && !refusal.contains("Two"), "{refusal}");
    assert_eq!(rig.store.fence().why_ended(), None);

    at_commit("PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60)");
    let refusal = append(&rig.store).unwrap_err().0;
    assert!(refusal.error == Code::Unavailable && refusal.message.contains("may have been carried out"), "{refusal}");
    assert!(rig.store.fence().why_ended().unwrap().contains("lost its connection"));

    // As after a failover of the database to a standby that lacks the last commit.
    database.sql("DROP TRIGGER trap ON events; UPDATE canvases SET seq = 0; DELETE FROM events");
    free_lease(&database);
    let rig = Rig::new(Some(&database));
    append(&rig.store).unwrap_err();
    assert!(rig.store.fence().why_ended().unwrap().contains("another record"));
    assert_eq!(database.sql("SELECT count(*) FROM events"), "0");
}

#[test]
fn a_refused_connection_a_lost_read_and_a_blocked_vacuum_leave_the_term_standing() {
    let database = Database::new();
    let (rig, next) = begun(&database);
    let (store, name) = (&rig.store, &database.name);
    let connect = |limit: i32| database.sql_from_outside(&format!("ALTER DATABASE {name} CONNECTION LIMIT {limit}"));

    connect(0);
    let only_reader = store.reader().unwrap();
    let refusal = store.canvases().unwrap_err();
    assert_eq!(refusal.into_response().headers()["retry-after"], "1");
    std::thread::scope(|threads| {
        let waiting = threads.spawn(|| store.canvases());
        store.append(CANVAS, &[next], &[], None).unwrap();
        drop(only_reader);
        assert_eq!(waiting.join().unwrap().unwrap(), [CANVAS]);
    });
    connect(-1);

    let reader = store.reader().unwrap();
    database.sql(&format!(
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = '{name}' AND state = 'idle in transaction'"
    ));
    assert_eq!(reader.head(CANVAS).unwrap_err().into_response().headers()["retry-after"], "1");
    drop(reader);
    assert_eq!(store.reader().unwrap().head(CANVAS), Ok(2));

    let other = rig.wait(Connector::new(&database.url()).unwrap().connect());
    rig.wait(other.batch_execute("BEGIN; LOCK events IN SHARE UPDATE EXCLUSIVE MODE"));
    store.scrub().unwrap();
    assert_eq!(store.fence().why_ended(), None);
}

#[tokio::test]
async fn two_servers_may_migrate_at_once_and_a_foreign_or_newer_schema_is_left_as_it_is() {
    let database = Database::new();
    let connector = Connector::new(&database.url()).unwrap();
    let (mut one, mut other) = (connector.connect().await.unwrap(), connector.connect().await.unwrap());
    let tables = || database.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'");
    database.sql("CREATE TABLE orders (id int)");
    let foreign = migrate(&mut one).await.unwrap_err();
    assert!(foreign.is::<Unusable>() && foreign.to_string().contains("public.orders"), "{foreign}");
    assert_eq!(tables(), "1");

    database.sql("DROP TABLE orders");
    tokio::try_join!(migrate(&mut one), migrate(&mut other)).unwrap();
    database.sql("UPDATE tandem_schema SET version = 999");
    let newer = migrate(&mut one).await.unwrap_err();
    assert!(newer.is::<Unusable>() && newer.to_string().contains("newer Tandem"), "{newer}");
    assert_eq!(database.sql("SELECT version FROM tandem_schema"), "999");
}

#[test]
fn snapshots_are_kept_only_for_their_own_database_and_until_another_server_redacts() {
    let (database, elsewhere) = (Database::new(), Database::new());
    let (mut rig, connector) = (Rig::new(Some(&database)), Connector::new(&database.url()).unwrap());
    let (client, snapshot) = (rig.wait(connector.connect()), rig.home.join("snapshots").join(CANVAS));
    let survives = |rig: &Rig, what: &dyn Fn()| {
        fs::create_dir_all(&snapshot).unwrap();
        what();
        rig.wait(drop_stale_snapshots(&client, &rig.home));
        snapshot.exists()
    };
    assert!(survives(&rig, &|| rig.store.scrub().unwrap()));

    rig.runtime.block_on(rig.lease.as_mut().unwrap().release());
    let successor = Rig::new(Some(&database));
    assert!(survives(&rig, &|| ()));
    assert!(!survives(&rig, &|| successor.store.scrub().unwrap()));
    let other = Connector::new(&elsewhere.url()).unwrap();
    assert!(!survives(&rig, &|| drop(Store::open_postgres(&rig.home, &other, Fence::unopposed()).unwrap())));
    assert!(!survives(&rig, &|| Store::open(&rig.home).unwrap().close()));
}

#[test]
fn tls_is_as_strict_as_the_address_asks_and_strict_by_default_for_another_computer() {
    let (secure, plain, rig) = (Database::with_tls(), Database::new(), Rig::new(None));
    let (own, stranger) = (secure.certificate().display().to_string(), rig.root.path().join("a stranger+.crt"));
    let mut openssl = Command::new("openssl");
    openssl.args("req -x509 -subj /CN=scratch -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(' '));
    openssl.arg("-keyout").arg(rig.root.path().join("key")).arg("-out").arg(&stranger);
    assert!(openssl.output().unwrap().status.success());
    let stranger = stranger.display().to_string().replace(' ', "%20");

    // Whether the connection is encrypted, or a part of why there is none.
    let cases: [(&Database, &str, String, Result<bool, &str>); 16] = [
        (&secure, "127.0.0.1", String::new(), Ok(true)),
        (&plain, "127.0.0.1", String::new(), Ok(false)),
        (&secure, "127.0.0.1", "sslmode=disable".into(), Ok(false)),
        (&secure, "db.invalid", "sslmode=require".into(), Ok(true)),
        (&plain, "127.0.0.1", "sslmode=require".into(), Err("does not support TLS")),
        (&plain, "db.invalid", String::new(), Err("sslmode=disable")),
        (&secure, "db.invalid", String::new(), Err("sslrootcert")),
        (&secure, "127.0.0.1", format!("sslmode=verify-full&sslrootcert={own}"), Ok(true)),
        (&secure, "db.invalid", format!("sslmode=verify-ca&sslrootcert={own}"), Ok(true)),
        (&secure, "db.invalid", format!("sslrootcert={own}"), Err("not valid for name")),
        (&plain, "127.0.0.1", format!("sslrootcert={own}"), Err("does not support TLS")),
        (&secure, "127.0.0.1", format!("sslmode=require&sslrootcert={stranger}"), Err("invalid peer certificate")),
        (&secure, "127.0.0.1", "sslmode=verify-ca".into(), Err("sslrootcert")),
        (&secure, "127.0.0.1", format!("sslrootcert={own}.missing"), Err("cannot read the certificates")),
        (&secure, "127.0.0.1", "sslmode=verify_full".into(), Err("is one of")),
        (&secure, "127.0.0.1", "sslmod=require".into(), Err("unknown option")),
    ];
    for (database, host, query, wanted) in cases {
        // Whatever its name, the host is this computer.
        let address = format!("{}?hostaddr=127.0.0.1&{query}", database.url().replace("127.0.0.1", host));
        let encrypted = rig.runtime.block_on(async {
            let client = Connector::new(&address)?.connect().await?;
            let row = client.query_one("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()", &[]).await?;
            anyhow::Ok(row.get::<_, bool>(0))
        });
        match (encrypted.map_err(|error| format!("{error:#}")), wanted) {
            (Err(why), Err(part)) => {
                assert!(why.contains(part) && !why.contains(database.password()), "{query}: {why}")
            }
            (found, wanted) => assert_eq!(found, wanted.map_err(str::to_owned), "{host} {query}"),
        }
    }
}

#[test]
fn a_password_kept_as_scram_and_a_clients_certificate_are_both_taken() {
    let (secure, plain, runtime) = (Database::with_tls(), Database::new(), runtime());
    let ask = |address: &str, sql: &str| {
        runtime.block_on(async {
            let client = Connector::new(address).unwrap().connect().await.unwrap();
            client.query_one(sql, &[]).await.unwrap().get::<_, Option<String>>(0)
        })
    };
    for (database, query) in [(&plain, ""), (&secure, "?channel_binding=require")] {
        database.sql("SET password_encryption = 'scram-sha-256'; CREATE ROLE modern LOGIN PASSWORD 'p@ss/wörd'");
        let address = database.url().replace(&format!("tandem:{}", database.password()), "modern:p%40ss%2Fw%C3%B6rd");
        assert_eq!(ask(&(address + query), "SELECT current_user::text").unwrap(), "modern");
    }

    // The cluster's certificate is its own authority, and serves as the client's too.
    let (certificate, key) = (secure.certificate(), secure.certificate().with_extension("key"));
    secure.sql(&format!("ALTER SYSTEM SET ssl_ca_file = '{}'", certificate.display()));
    secure.sql("SELECT pg_reload_conf()");
    let address = format!("{}?sslcert={}&sslkey={}", secure.url(), certificate.display(), key.display());
    runtime.block_on(eventually(|| !secure.sql("SHOW ssl_ca_file").is_empty()));
    assert_eq!(ask(&address, "SELECT client_dn FROM pg_stat_ssl WHERE pid = pg_backend_pid()").unwrap(), "/CN=scratch");
}

#[test]
fn a_host_that_is_silent_or_takes_no_writes_is_passed_over() {
    let (database, runtime) = (Database::new(), runtime());
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = database.url().replace('@', &format!("@{},", silent.local_addr().unwrap()));
    runtime.block_on(Connector::new(&address).unwrap().connect()).unwrap();

    database.sql(&format!("ALTER DATABASE {} SET default_transaction_read_only = on", database.name));
    let refused = runtime.block_on(Connector::new(&database.url()).unwrap().connect()).unwrap_err();
    assert!(refused.to_string().contains("does not allow writes"), "{refused}");
}
