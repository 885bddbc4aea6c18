//! Commits on PostgreSQL, where a server's disk is a cache and another server can take over.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use local::Git;
use reqwest::Method;
use serde_json::json;
use sha2::{Digest, Sha256};
use shared::{Code, Delivery};
use tandem_server::hosting::Bare;

use crate::harness::{ON_POSTGRES, PATIENCE, Site, eventually, task};
use crate::hosting::{GOAL, Hand, hand_to_workers};
use crate::postgres::Database;

const STORED: &str =
    "SELECT (SELECT count(*) FROM git_chunks), string_agg(name || target, ' ' ORDER BY name) FROM git_refs";

async fn running(tasks: &[&str]) -> (Site, Database) {
    ON_POSTGRES.set(true);
    let mut site = Site::start().await;
    ON_POSTGRES.set(false);
    let database = site.database.take().unwrap();
    site.approved(tasks.iter().map(|title| task(title))).await;
    hand_to_workers(&site).await;
    until_branch_is_stored(&site, &database).await;
    (site, database)
}

async fn until_branch_is_stored(site: &Site, database: &Database) {
    let head = site.canvas().state().goals[&GOAL].branch.clone().unwrap().head;
    until(database, &format!("SELECT target = '{head}' FROM git_refs WHERE name = 'refs/heads/tandem/G-1'")).await;
}

async fn until(database: &Database, query: &str) {
    let poll = async {
        while database.sql(query) != "t" {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::time::timeout(PATIENCE, poll).await.expect(query);
}

fn cache(site: &Site) -> PathBuf {
    site.home.join(format!("repo-cache/{}.git", site.code))
}

fn copy(from: &Path, to: &Path) {
    assert!(Command::new("cp").arg("-R").args([from, to]).status().unwrap().success());
}

/// Deleting it could meet a git that is still ending.
fn take_away(site: &Site, folder: &Path) {
    fs::rename(folder, tempfile::tempdir_in(site.root.path()).unwrap().keep().join("gone")).unwrap();
}

fn noise(bytes: usize) -> Vec<u8> {
    let mut noise = vec![0; bytes];
    getrandom::fill(&mut noise).unwrap();
    noise
}

/// Fetches every branch and these objects into a new repository, and gives the refs that the hand is shown.
async fn fetch_anew(site: &Site, hand: &Hand, ids: &[&str]) -> Result<String, local::GitError> {
    let (url, folder) = (format!("{}/git/{}", site.url(), site.code), tempfile::tempdir().unwrap());
    let git = Git::isolated(folder.path()).authorized(&url, &hand.client.token).config("fetch.fsckObjects", "true");
    git.run(&["init", "-q", "--bare", "--template="]).await?;
    git.run(&[&["fetch", "-q", &url, "+refs/*:refs/*"], ids].concat()).await?;
    git.run(&["ls-remote", "--symref", &url]).await
}

fn take_over(database: &Database) {
    database.sql("UPDATE server_lease SET epoch = epoch + 1, expires_at = now() + interval '1 hour'");
}

async fn serve_with_empty_disk(site: &mut Site, database: &Database) {
    site.stop().await;
    take_away(site, &cache(site));
    database.sql("UPDATE server_lease SET expires_at = now()");
    site.serve().await;
}

#[tokio::test]
async fn a_server_serves_what_the_store_has_whatever_its_disk_holds() {
    let (mut site, database) = running(&["Table", "Page"]).await;
    let stale = site.root.path().join("stale");
    let (ada, bo) = (Hand::new(&site, "ada").await, Hand::new(&site, "bo").await);
    site.stop().await;
    copy(&cache(&site), &stale);
    site.serve().await;
    let (ada, bo) = (ada.at(&site), bo.at(&site));

    // Each way in: pushes, one of several chunks, an LFS file, a tag, the base, and a commit of the server's own.
    let head = ada.deliver(&[("table.bin", &noise(1_200_000))]).await;
    let (lease, held) = (bo.start().await, bo.commit(&[("page.html", b"<p>")]).await);
    bo.push(&[&format!("HEAD:refs/leases/{lease}")]).await.unwrap();
    let large = noise(5_000);
    let address = format!("/git/{}/info/lfs/files/{}", site.code, hex::encode(Sha256::digest(&large)));
    bo.client.raw(Method::PUT, &address).body(large.clone()).send().await.unwrap().error_for_status().unwrap();
    site.git(&["tag", "-a", "v1", "-m", "First"]);
    let tag = site.git(&["rev-parse", "v1"]);
    assert_eq!(bo.client.get(&format!("missions/{lease}/assignment")).await.unwrap()["tags"]["refs/tags/v1"], tag);
    site.owner()
        .raw(Method::GET, &format!("/git/{}/info/refs?service=git-upload-pack", site.code))
        .send()
        .await
        .unwrap();
    site.git(&["commit", "-q", "--amend", "-m", "Rewritten"]);
    let base = bo.client.post("git/base", json!({ "goal": "G-1" })).await.unwrap();
    let replayed = base["replay"]["commits"][0].as_str().unwrap();
    until_branch_is_stored(&site, &database).await;

    let ids = [tag.as_str(), replayed];
    let shown = fetch_anew(&site, &bo, &ids).await.unwrap();
    for line in [
        format!("{head}\trefs/heads/tandem/G-1"),
        format!("{held}\trefs/leases/{lease}"),
        "ref: refs/heads/main".into(),
    ] {
        assert!(shown.contains(&line), "{line} in {shown}");
    }
    let unstored = bo.commit(&[("never.txt", b"acknowledged")]).await;
    site.stop().await;
    take_away(&site, &site.repository);
    let cache = cache(&site);

    for disk in ["empty", "stale", "damaged", "ahead"] {
        match disk {
            "damaged" => {
                for file in fs::read_dir(cache.join("objects/pack")).unwrap().map(|entry| entry.unwrap().path()) {
                    let mut bytes = fs::read(&file).unwrap();
                    bytes[40] ^= 1;
                    fs::remove_file(&file).and_then(|()| fs::write(&file, bytes)).unwrap();
                }
                fs::write(cache.join("packed-refs"), "rubbish").unwrap();
            }
            "ahead" => {
                let (own, extra) = (format!("HEAD:refs/leases/{lease}"), "HEAD:refs/heads/extra");
                bo.git.run(&["push", "-q", cache.to_str().unwrap(), &own, extra]).await.unwrap();
            }
            _ => take_away(&site, &cache),
        }
        if disk == "stale" {
            copy(&stale, &cache);
        }
        site.serve().await;
        assert_eq!(fetch_anew(&site, &bo, &ids).await.unwrap(), shown, "{disk}");
        let download = bo.client.at(&site).raw(Method::GET, &address).send().await.unwrap();
        assert!(download.bytes().await.unwrap() == large, "{disk}");
        assert!(!Bare::open(site.app(), &site.code).await.unwrap().has(&unstored).await.unwrap(), "{disk}");
        site.stop().await;
    }
}

#[tokio::test]
async fn pushes_side_by_side_are_all_kept_in_few_packs() {
    let (mut site, database) = running(&["Table", "Page"]).await;
    let (ada, bo) = (Hand::new(&site, "ada").await, Hand::new(&site, "bo").await);
    let (ended, open) = (ada.start().await, bo.start().await);
    // Each replaces the last, so no ref reaches most of them.
    let push_many = async |hand: &Hand, lease: &str| {
        let mut commits = Vec::new();
        for number in 0..9 {
            let message = format!("Attempt {number}");
            commits.push(hand.git.run(&["commit-tree", "-p", "HEAD", "-m", &message, "HEAD^{tree}"]).await.unwrap());
            hand.push(&[&format!("+{}:refs/leases/{lease}", commits[number])]).await.unwrap();
        }
        commits
    };
    let (adas, bos) = tokio::join!(push_many(&ada, &ended), push_many(&bo, &open));

    let (bare, name) = (&Bare::open(site.app(), &site.code).await.unwrap(), &format!("refs/leases/{open}"));
    let (winner, loser) = (&bos[0], &bos[1]);
    let overtaken = bare.change(|draft| async move {
        draft.git.run(&["update-ref", name, loser]).await?;
        let blob = draft.git.feed(&["hash-object", "-w", "--stdin"], "lost").await?;
        bare.set_ref(name, winner).await.map(|()| blob)
    });
    assert!(overtaken.await.unwrap_err().message.contains("was moved meanwhile"));

    ada.finish(&ended, json!({ "kind": "handed_back", "reason": "Usage limit" })).await.unwrap();
    let more: String = (100..120).map(|number| format!("create refs/leases/L0-{number} {loser}\n")).collect();
    bare.change(|draft| async move { Ok(draft.git.feed(&["update-ref", "--stdin"], more).await?) }).await.unwrap();
    site.owner().command(json!({ "kind": "configure", "key": "name", "value": "Swept" })).await.unwrap();
    until(&database, &format!("SELECT bool_and(name = '{name}') FROM git_refs WHERE name LIKE 'refs/leases/%'")).await;
    let is_tidy = "SELECT count(*) < 20 AND bool_and(in_use) FROM git_files";
    until(&database, is_tidy).await;
    let on_disk = fs::read_dir(cache(&site).join("objects/pack")).unwrap().count();
    assert_eq!(database.sql("SELECT count(*) FROM git_chunks"), on_disk.to_string());

    // What a kill during an upload leaves.
    database.sql(&format!(
        "INSERT INTO git_files (id, canvas, name, bytes, sha256) VALUES (1, '{}', 'pack-0.pack', 99, '');
         INSERT INTO git_chunks (file, number, data) SELECT 1, generate_series(0, 20), 'x'",
        site.code
    ));
    serve_with_empty_disk(&mut site, &database).await;
    let ids: Vec<&str> = adas.iter().chain(&bos).map(String::as_str).collect();
    assert!(fetch_anew(&site, &bo, &ids).await.unwrap().contains(&format!("{winner}\t{name}")));
    until(&database, is_tidy).await;
}

#[tokio::test]
async fn a_server_that_was_taken_over_from_keeps_nothing_of_a_push() {
    let (mut site, database) = running(&["Table"]).await;
    let ada = Hand::new(&site, "ada").await;
    let (lease, commit) = (ada.start().await, ada.commit(&[("table.sql", b"create table")]).await);
    let (bare, spec) = (Bare::open(site.app(), &site.code).await.unwrap(), format!("HEAD:refs/leases/{lease}"));
    let before = database.sql(STORED);

    take_over(&database);
    assert!(ada.push(&[&spec]).await.is_err());
    assert_eq!(bare.take(&ada.git, &commit).await.unwrap_err().error, Code::Unavailable);
    assert_eq!((database.sql(STORED), bare.has(&commit).await.unwrap()), (before, false));

    serve_with_empty_disk(&mut site, &database).await;
    assert!(fetch_anew(&site, &ada, &[&commit]).await.is_err());
    ada.at(&site).push(&[&spec]).await.unwrap();
}

/// A hook that adds its git's process id to `NAME.ran`, and then waits for as long as `NAME.held` exists.
fn held_hook(site: &Site, git_folder: &Path, name: &str) -> (PathBuf, PathBuf) {
    let (ran, held) = (site.root.path().join(format!("{name}.ran")), site.root.path().join(format!("{name}.held")));
    let script = format!("#!/bin/sh\necho $PPID >> {ran:?}\nwhile test -e {held:?}; do sleep 0.1; done\n");
    let hook = git_folder.join("hooks").join(name);
    fs::create_dir_all(git_folder.join("hooks")).unwrap();
    fs::write(&hook, script).and_then(|()| fs::set_permissions(&hook, fs::Permissions::from_mode(0o755))).unwrap();
    fs::write(&held, "").unwrap();
    let (config, hooks) = (git_folder.join("config"), git_folder.join("hooks"));
    site.git(&["config", "--file", config.to_str().unwrap(), "core.hooksPath", hooks.to_str().unwrap()]);
    (ran, held)
}

#[tokio::test]
async fn a_delivery_is_pushed_once_and_never_by_a_server_that_was_taken_over_from() {
    let (mut site, database) = running(&["Table"]).await;
    let (remote, start) = (site.root.path().join("remote.git"), site.git(&["rev-parse", "HEAD"]));
    site.git(&["clone", "-q", "--bare", ".", remote.to_str().unwrap()]);
    site.git(&["remote", "add", "origin", remote.to_str().unwrap()]);
    site.owner().command(json!({ "kind": "configure", "key": "delivery", "value": "push" })).await.unwrap();
    let (about_to_push, before) = held_hook(&site, &site.repository.join(".git"), "pre-push");
    let (pushed, after) = held_hook(&site, &remote, "post-receive");
    let branch = remote.join("refs/heads/tandem/G-1");

    let ada = Hand::new(&site, "ada").await;
    let head = ada.deliver(&[("table.sql", b"create table")]).await;
    site.owner().command(json!({ "kind": "merge", "id": "G-1" })).await.unwrap();
    ada.finish(&ada.start().await, json!({ "kind": "merged", "from": start, "to": head })).await.unwrap();

    eventually(|| fs::read(&about_to_push).is_ok_and(|id| !id.is_empty())).await;
    let fence = site.app().store.fence().clone();
    take_over(&database);
    site.owner().command(json!({ "kind": "configure", "key": "name", "value": "Late" })).await.unwrap_err();
    fence.ended().await;
    let is_alive = format!("kill -0 {}", fs::read_to_string(&about_to_push).unwrap());
    eventually(|| !Command::new("sh").args(["-c", &is_alive]).output().unwrap().status.success()).await;
    fs::remove_file(before).unwrap();
    assert!(!branch.exists());
    serve_with_empty_disk(&mut site, &database).await;

    // This one is taken over from between its push and the event.
    eventually(|| pushed.exists()).await;
    take_over(&database);
    fs::remove_file(after).unwrap();
    serve_with_empty_disk(&mut site, &database).await;
    site.until(|state| matches!(state.goals[&GOAL].delivery, Some(Delivery::Published { .. }))).await;
    assert_eq!(fs::read_to_string(branch).unwrap().trim(), head);
    assert_eq!(fs::read_to_string(pushed).unwrap().lines().count(), 1);
    assert_eq!(database.sql("SELECT target FROM git_refs WHERE name = 'refs/pushed/G-1'"), head);
}
