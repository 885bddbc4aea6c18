//! The database is taken from under a running server.

use std::fs;
use std::path::Path;

use shared::{Code, Observation, Refusal};

use crate::harness::Site;

async fn bind(site: &Site, folder: &str) -> Result<(), Refusal> {
    let bound = Observation::Bound { repository: Some(format!("/{folder}")) };
    site.canvas().observe(bound).await.map(drop).map_err(|error| error.0)
}

#[tokio::test]
async fn the_server_acknowledges_nothing_more_and_stops() {
    /// Given the database and an earlier copy of it.
    type Take = fn(&Path, &Path);
    let cases: [(Take, &str, Option<&str>); 5] = [
        (|database, _| fs::remove_file(database).unwrap(), "was deleted or moved", None),
        (|database, _| fs::remove_dir_all(database.parent().unwrap()).unwrap(), "was deleted or moved", None),
        (|database, copy| fs::rename(copy, database).unwrap(), "was replaced", Some("/early")),
        (|database, copy| fs::copy(copy, database).map(drop).unwrap(), "was replaced", Some("/early")),
        (|database, _| fs::write(database, "").unwrap(), "was replaced", None),
    ];
    for (take, why, afterwards) in cases {
        let mut site = Site::start().await;
        let copy = site.root.path().join("copy.db");
        bind(&site, "early").await.unwrap();
        site.restart().await;
        fs::copy(site.home.database(), &copy).unwrap();
        bind(&site, "middle").await.unwrap();
        site.restart().await;
        bind(&site, "late").await.unwrap();

        take(&site.home.database(), &copy);
        let refusal = bind(&site, "lost").await.unwrap_err();
        assert!(refusal.error == Code::Unavailable && refusal.message.contains(why), "{refusal}");
        site.app().stopping.cancelled().await;
        site.restart().await;
        let found = site.app().engine.canvas(&site.code).ok().and_then(|canvas| canvas.info().repository);
        assert_eq!(found.as_deref(), afterwards, "{why}");
    }
}

#[tokio::test]
async fn a_push_does_not_bring_a_deleted_home_back() {
    let site = Site::start().await;
    let push =
        site.worker().raw(reqwest::Method::GET, &format!("/git/{}/info/refs?service=git-receive-pack", site.code));
    // A reactor may be writing in it.
    fs::rename(site.home.path(), site.root.path().join("gone")).unwrap();
    // The server may have found out by itself, and no longer answer.
    assert!(!push.send().await.is_ok_and(|answer| answer.status().is_success()));
    site.app().stopping.cancelled().await;
    assert!(!site.home.path().exists());
}

#[tokio::test]
async fn a_database_that_was_moved_or_lost_its_log_has_all_that_was_acknowledged() {
    let mut site = Site::start().await;
    let (database, moved) = (site.home.database(), site.root.path().join("moved.db"));
    bind(&site, "first").await.unwrap();
    fs::rename(&database, &moved).unwrap();
    site.stop().await;
    fs::rename(&moved, &database).unwrap();
    site.serve().await;
    assert_eq!(site.canvas().info().repository.unwrap(), "/first");

    fs::remove_file(site.home.join("tandem.db-wal")).unwrap();
    let last = bind(&site, "second").await.map_or("/first", |_| "/second");
    site.app().stopping.cancelled().await;
    site.restart().await;
    assert_eq!(site.canvas().info().repository.unwrap(), last);
}
