//! A canvas that is bound to a git remote alone.

use std::fs;
use std::path::Path;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::postgres::Database;
use crate::remote::Remote;
use crate::site::{Ran, Site, task, until};
use crate::team::{invite, join};

const ADDRESS: &str = "https://github.com/shop/web.git";

/// To the host's git, the address means this folder.
fn reach_remote(host: &Site, folder: &Path) {
    host.git(&["config", "--global", "protocol.https.allow", "never"]);
    host.git(&["config", "--global", &format!("url.{}.insteadOf", folder.display()), ADDRESS]);
}

/// Starts the server, and has its owner make the canvas of a [`Remote`] from a clone on another computer.
pub fn serve_from_remote(mut host: Site) -> Site {
    reach_remote(&host, &host.root.join("origin.git"));
    host.start_server();
    let laptop = Site::new().with("TANDEM_URL", &host.url());
    let init = |token: &str, flags: &[&str]| {
        Ran::of(laptop.tandem(&[&["--json", "init"], flags].concat()).env("TANDEM_TOKEN", host.token(token)), "")
    };
    laptop.git(&["remote", "add", "origin", &ADDRESS.replace("//", "//robin:made-up@")]);
    let made = init("owner", &["--remote"]).json();
    assert_eq!([&made["name"], &made["remote"], &made["repository"]], [&json!("web"), &json!(ADDRESS), &json!(null)]);
    laptop.git(&["remote", "set-url", "origin", "git@github.com:shop/web"]);
    assert_eq!(init("agent", &[]).json()["code"], made["code"], "a clone did not find its remote's canvas");
    let code = made["code"].as_str().unwrap();
    assert_eq!(
        laptop.repo.to_str().unwrap(),
        fs::read_to_string(laptop.home.join(format!("work/{code}/checkout"))).unwrap()
    );
    host.code = code.into();
    host.with("TANDEM_CANVAS", code)
}

#[test]
fn a_goal_goes_from_its_plan_to_the_remote_and_waits_out_one_that_refuses_or_is_away() {
    let mut remote = Remote::of(Site::new(), serve_from_remote, "push");
    fs::remove_dir_all(&remote.site.repo).unwrap();
    fs::create_dir(&remote.site.repo).unwrap();
    remote.site.allow("git-lfs");
    let first = remote.maintain(
        "git lfs install && git lfs track '*.bin' && echo old > old.bin && git add . && git commit -qm Track &&
        git tag v1 && git push -q origin v1",
    );
    let site = &remote.site;
    assert!(site.as_owner(&["config", "set", "delivery", "local"]).refusal().contains("`push` or `pull_request`"));
    site.approved(&[task("Page", json!({})), task("Logo", json!({"files": ["logo.bin"]}))]);
    site.owner(&["run", "G-1", "--review", "none"]);
    let branch = until("the goal has a branch", || site.owner(&["show", "G-1"]).get("branch").cloned());
    assert_eq!((&branch["base"], &branch["start"]), (&json!("main"), &json!(first)));

    // An agent on the host's own computer shares no checkout with the server either.
    let empty = std::mem::replace(&mut remote.site.repo, remote.bare.with_file_name("agent"));
    fs::create_dir(&remote.site.repo).unwrap();
    remote.site.git(&["clone", "-q", "../origin.git", "."]);
    let mut agent = remote.site.agent("ada");
    agent.call("task_claim", json!({"id": 1}));
    let commit = remote.site.commit("TDM-1: add the page", &[("page.html", "page\n")]);
    agent.call("task_complete", json!({"id": 1, "result": "Added.", "commit": commit}));
    remote.site.repo = empty;
    let site = &remote.site;
    site.run(&["worker", "--until-idle", "--command", "(cat old.bin && git describe --tags --abbrev=0) > logo.bin"])
        .ok();

    remote.add_upstream("news.txt");
    fs::write(remote.bare.join("reject-all"), "").unwrap();
    let refusal = site.as_owner(&["merge", "G-1"]).refusal();
    assert!(refusal.contains(&format!("was not pushed to {ADDRESS}")) && refusal.contains("protected"), "{refusal}");
    fs::remove_file(remote.bare.join("reject-all")).unwrap();

    // As on a server that has just taken over.
    site.end_server(Signal::SIGTERM);
    fs::remove_dir_all(site.home.join("remotes")).unwrap();
    fs::rename(&remote.bare, site.root.join("away.git")).unwrap();
    site.start_server();
    assert!(site.as_owner(&["merge", "G-1"]).refusal().contains(&format!("The host cannot fetch {ADDRESS}")));
    assert!(site.as_owner(&["diff", "G-1"]).ok().contains("+page"));
    fs::rename(site.root.join("away.git"), &remote.bare).unwrap();

    // As from the board, so the server brings a worker.
    site.owner(&["merge", "G-1", "--no-wait"]);
    until("the goal is pushed", || (site.owner(&["show", "G-1"])["published"] == true).then_some(()));
    assert_eq!(remote.files("tandem/G-1"), ".gitattributes README.md logo.bin news.txt old.bin page.html");
    remote.maintain("git merge -q --squash origin/tandem/G-1 && git commit -qm 'Login (#12)'");
    assert_eq!(fs::read_to_string(site.root.join("maintainer/logo.bin")).unwrap(), "old\nv1\n");

    let teammate = Site::new();
    let checkout = join(&teammate, &invite(site), &["--no-worker"])["checkout"].as_str().unwrap().to_owned();
    assert_eq!(fs::read_to_string(format!("{checkout}/page.html")).unwrap(), "page\n");
    until("the teammate's fetch shows the merge", || (site.state("G-1") == "merged").then_some(()));
    assert!(!site.as_owner(&["export"]).ok().contains("made-up") && !site.log().contains("made-up"));
}

#[test]
fn on_postgres_the_host_leaves_the_projects_code_to_workers_and_its_successor_delivers() {
    let database = Database::new();
    let remote = Remote::of(Site::new().with("TANDEM_DATABASE", &database.url()), serve_from_remote, "push");
    let site = &remote.site;
    site.approved(&[task("Page", json!({"check": "test -f page.html"}))]);
    let mut agent = site.agent("ada");
    agent.call("task_claim", json!({"id": 1}));
    site.git(&["checkout", "-qb", "page"]);
    let commit = site.commit("TDM-1: add the page", &[("page.html", "page\n")]);
    let reply = agent.call("task_complete", json!({"id": 1, "result": "Added.", "commit": commit}));
    assert_eq!(reply["state"], "in_review", "{reply}");

    site.run(&["worker", "--until-idle", "--command", "false"]).ok();
    assert_eq!(site.state("TDM-1"), "done");

    // The next server has an empty disk.
    let standby = Site::new().with("TANDEM_DATABASE", &database.url()).with("TANDEM_CANVAS", &site.code);
    reach_remote(&standby, &remote.bare);
    site.run(&["stop"]).ok();
    standby.start_server();
    standby.owner(&["merge", "G-1", "--no-wait"]);
    standby.git(&["fetch", "-q", remote.bare.to_str().unwrap(), "main"]);
    standby.git(&["reset", "-q", "--hard", "FETCH_HEAD"]);
    standby.git(&["remote", "add", "origin", ADDRESS]);
    standby.run(&["worker", "--until-idle", "--command", "false"]).ok();
    until("the goal is pushed", || (standby.owner(&["show", "G-1"])["published"] == true).then_some(()));
    assert_eq!(remote.files("tandem/G-1"), "README.md page.html");
    assert!(standby.run(&["doctor"]).stdout.contains(ADDRESS));
}

#[test]
fn a_canvas_whose_checkout_is_gone_is_bound_to_its_remote_from_anywhere() {
    let remote = Remote::delivering("local");
    let site = &remote.site;
    reach_remote(site, &remote.bare);
    crate::remote::finish_goal(site);
    fs::remove_dir_all(&site.repo).unwrap();
    fs::create_dir(&site.repo).unwrap();

    site.owner(&["init", "--remote", ADDRESS, "--bind", &site.code]);
    assert_eq!(site.owner(&["init", "--remote", ADDRESS])["code"], site.code);
    site.owner(&["merge", "G-1", "--canvas", &site.code]);
    assert_eq!(remote.files("tandem/G-1"), "README.md TDM-1.txt TDM-2.txt");
}
