//! The bare repository, driven with real git as a worker drives it.

use local::Git;
use serde_json::{Value, json};
use shared::{Code, GoalId, Rights};
use tandem_server::hosting::Bare;

use crate::harness::{Client, Site, eventually, task, text};

crate::harness::also_on_postgres!(the_commit_of_a_persons_own_agent_has_a_diff_and_reaches_the_workers);

pub const GOAL: GoalId = GoalId(1);

async fn run(site: &Site) -> Result<Value, shared::Refusal> {
    site.owner().command(json!({ "kind": "run", "id": "G-1", "review": false })).await
}

/// A goal with two tasks, handed to the workers.
async fn running() -> Site {
    let site = Site::start().await;
    site.approved([task("Table"), task("Page")]).await;
    hand_to_workers(&site).await;
    site
}

pub async fn hand_to_workers(site: &Site) {
    run(site).await.unwrap();
    site.until(|state| state.goals[&GOAL].branch.is_some()).await;
}

/// A worker that is played by hand, in a clone of its own.
pub struct Hand {
    pub client: Client,
    pub git: Git,
    url: String,
}

impl Hand {
    pub async fn new(site: &Site, name: &str) -> Self {
        let client = site.credential(Rights::Worker, name).await;
        let (url, folder) = (format!("{}/git/{}", site.url(), site.code), site.root.path().join(name));
        std::fs::create_dir(&folder).unwrap();
        let git = Git::isolated(folder).authorized(&url, &client.token);
        let git = git.config("user.name", name).config("user.email", "hand@example.invalid");
        let head = site.canvas().state().goals[&GOAL].branch.clone().unwrap().head;
        for args in [&["init", "-q"][..], &["fetch", "-q", &url, &head], &["checkout", "-q", &head]] {
            git.run(args).await.unwrap();
        }
        Self { client, git, url }
    }

    /// The same worker, after a restart.
    pub fn at(self, site: &Site) -> Self {
        let url = format!("{}/git/{}", site.url(), site.code);
        Self { client: self.client.at(site), git: self.git.authorized(&url, &self.client.token), url }
    }

    pub async fn start(&self) -> String {
        let capacity = json!({ "worker": self.client.token, "computer": "desk", "roles": ["producer"], "models": [] });
        text(&self.client.command(json!({ "kind": "start_mission", "capacity": capacity })).await.unwrap()["lease"])
    }

    pub async fn commit(&self, files: &[(&str, &[u8])]) -> String {
        files.iter().for_each(|(name, contents)| std::fs::write(self.git.dir().join(name), contents).unwrap());
        self.git.run(&["add", "-A"]).await.unwrap();
        self.git.run(&["commit", "-qm", "Work"]).await.unwrap();
        self.git.run(&["rev-parse", "HEAD"]).await.unwrap()
    }

    pub async fn push(&self, specs: &[&str]) -> Result<String, String> {
        self.git.run(&[&["push", &self.url], specs].concat()).await.map_err(|error| error.to_string())
    }

    pub async fn finish(&self, lease: &str, outcome: Value) -> Result<Value, shared::Refusal> {
        self.client.command(json!({ "kind": "finish_mission", "lease": lease, "outcome": outcome })).await
    }

    /// Takes TDM-1 from its claim to the goal's branch, and gives the new head.
    pub async fn deliver(&self, files: &[(&str, &[u8])]) -> String {
        let (lease, from) = (self.start().await, self.git.run(&["rev-parse", "HEAD"]).await.unwrap());
        let to = self.commit(files).await;
        self.push(&[&format!("HEAD:refs/leases/{lease}")]).await.unwrap();
        self.finish(&lease, json!({ "kind": "finished", "work": { "commit": to, "base": from } })).await.unwrap();
        self.finish(&self.start().await, json!({ "kind": "merged", "from": from, "to": to })).await.unwrap();
        to
    }
}

/// A ref of the bare repository, or nothing.
fn hosted(site: &Site, name: &str) -> String {
    let bare = Bare::path(&site.home, &site.code);
    site.git(&["--git-dir", bare.to_str().unwrap(), "for-each-ref", "--format=%(objectname)", name])
}

#[tokio::test]
async fn the_refs_of_ended_leases_go_and_their_commits_stay() {
    let site = running().await;
    let (ada, bo) = (Hand::new(&site, "ada").await, Hand::new(&site, "bo").await);
    let (ended, open) = (ada.start().await, bo.start().await);
    let (given_up, held) = (ada.commit(&[("a", b"a")]).await, bo.commit(&[("b", b"b")]).await);
    ada.push(&[&format!("HEAD:refs/leases/{ended}")]).await.unwrap();
    bo.push(&[&format!("HEAD:refs/leases/{open}")]).await.unwrap();
    let bare = Bare::path(&site.home, &site.code);
    for number in 100..120 {
        std::fs::write(bare.join(format!("refs/leases/L0-{number}")), format!("{given_up}\n")).unwrap();
    }
    ada.finish(&ended, json!({ "kind": "handed_back", "reason": "Usage limit" })).await.unwrap();

    let loose = bare.join("objects").join(&given_up[..2]).join(&given_up[2..]);
    crate::harness::eventually(|| !loose.exists()).await;
    assert!(hosted(&site, "refs/leases").lines().count() <= 2 && hosted(&site, &format!("refs/leases/{open}")) == held);
    assert_eq!(site.git(&["--git-dir", bare.to_str().unwrap(), "config", "gc.pruneExpire"]), "never");
    bo.git.run(&["fetch", "-q", &bo.url, &given_up]).await.unwrap();
}

#[tokio::test]
async fn only_the_ref_of_a_lease_that_is_held_now_can_be_pushed() {
    let site = running().await;
    let (ada, bo) = (Hand::new(&site, "ada").await, Hand::new(&site, "bo").await);
    let (own, other) = (ada.start().await, bo.start().await);
    let commit = ada.commit(&[("table.sql", b"create table")]).await;
    let own_ref = format!("HEAD:refs/leases/{own}");
    let (others, longer) = (format!("HEAD:refs/leases/{other}"), format!("{own_ref}0"));
    for specs in [
        &["HEAD:refs/heads/main"][..],
        &["+HEAD:refs/heads/tandem/G-1"],
        &["HEAD:refs/tags/v1"],
        &[&others],
        &[&longer],
        &[&own_ref, "HEAD:refs/heads/main"],
    ] {
        assert!(ada.push(specs).await.unwrap_err().contains("only while you hold that lease"), "{specs:?}");
    }
    assert_eq!(hosted(&site, "refs/leases"), "");

    ada.push(&[&own_ref]).await.unwrap();
    assert_eq!(hosted(&site, "refs/leases"), commit);
    assert!(ada.push(&[&format!(":refs/leases/{own}")]).await.is_err(), "pushed work was deleted");

    ada.finish(&own, json!({ "kind": "handed_back", "reason": "Usage limit" })).await.unwrap();
    ada.commit(&[("late.sql", b"too late")]).await;
    assert!(ada.push(&[&own_ref]).await.unwrap_err().contains("remote rejected"));
    assert_eq!(hosted(&site, "refs/leases"), commit);
    bo.git.run(&["fetch", "-q", &bo.url, &commit]).await.unwrap();
}

#[tokio::test]
async fn the_record_never_names_a_commit_that_was_not_pushed() {
    let site = running().await;
    let ada = Hand::new(&site, "ada").await;
    let lease = ada.start().await;
    let commit = ada.commit(&[("table.sql", b"create table")]).await;
    let finished = json!({ "kind": "finished", "work": { "commit": commit } });
    let refusal = ada.finish(&lease, finished.clone()).await.unwrap_err();
    assert!(refusal.message.contains(&format!("Push it to refs/leases/{lease}")), "{refusal}");

    ada.push(&[&format!("HEAD:refs/leases/{lease}")]).await.unwrap();
    ada.finish(&lease, finished).await.unwrap();
    let (merging, start) = (ada.start().await, site.git(&["rev-parse", "HEAD"]));
    let unrelated = ada.git.run(&["commit-tree", "-m", "Rewritten", "HEAD^{tree}"]).await.unwrap();
    ada.push(&[&format!("{unrelated}:refs/leases/{merging}")]).await.unwrap();
    let refusal = ada.finish(&merging, json!({ "kind": "merged", "from": start, "to": unrelated })).await.unwrap_err();
    assert!(refusal.message.contains("does not contain"), "{refusal}");
}

#[tokio::test]
async fn a_goal_branch_follows_the_record_and_is_repaired_at_start() {
    let mut site = running().await;
    let start = site.git(&["rev-parse", "HEAD"]);
    let head = Hand::new(&site, "ada").await.deliver(&[("table.sql", b"create table")]).await;
    eventually(|| site.git(&["for-each-ref", "--format=%(objectname)", "refs/remotes/tandem"]) == head).await;
    assert_eq!(hosted(&site, "refs/heads/tandem/G-1"), head);
    assert_eq!((site.git(&["branch"]), site.git(&["status", "--porcelain"])), ("* main".into(), String::new()));

    site.stop().await;
    let bare = Bare::path(&site.home, &site.code);
    std::fs::write(bare.join("refs/heads/tandem/G-1"), format!("{start}\n")).unwrap();
    std::fs::write(bare.join("refs/heads/tandem/G-1.lock"), "").unwrap();
    site.serve().await;
    eventually(|| hosted(&site, "refs/heads/tandem/G-1") == head).await;

    // As after a restore into an empty home: only the person's repository still has the commits.
    site.stop().await;
    std::fs::remove_dir_all(&bare).unwrap();
    site.serve().await;
    eventually(|| bare.exists() && hosted(&site, "refs/heads/tandem/G-1") == head).await;

    site.stop().await;
    std::fs::remove_dir_all(&bare).unwrap();
    site.git(&["update-ref", "-d", "refs/remotes/tandem/G-1"]);
    site.git(&["reflog", "expire", "--expire=now", "--all"]);
    site.git(&["gc", "-q", "--prune=now"]);
    site.serve().await;
    site.until(|state| state.goals[&GOAL].need.as_ref().is_some_and(|need| need.detail.contains(&head))).await;
    assert_eq!(hosted(&site, "refs/heads/tandem"), "");
}

#[tokio::test]
async fn what_workers_cannot_build_on_is_refused_by_name() {
    let site = Site::start().await;
    site.approved([task("Table")]).await;
    let refused = async || run(&site).await.unwrap_err().message;
    let start = site.git(&["rev-parse", "HEAD"]);

    site.commit("Keys", &[("assets/.gitattributes", "# filter=lfs\n*.md filter=tidy\n*.key filter=git-crypt\n")]);
    assert!(refused().await.contains("uses git-crypt (see assets/.gitattributes)"));
    site.git(&["reset", "-q", "--hard", &start]);

    std::fs::write(site.repository.join(".git/shallow"), format!("{start}\n")).unwrap();
    assert!(refused().await.contains("git fetch --unshallow"));
    std::fs::remove_file(site.repository.join(".git/shallow")).unwrap();

    site.git(&["checkout", "-q", "--detach"]);
    assert!(refused().await.contains("No branch is checked out"));
    site.git(&["checkout", "-q", "--orphan", "fresh"]);
    assert!(refused().await.contains("no commits yet"));
    std::fs::remove_dir_all(&site.repository).unwrap();
    assert!(refused().await.contains("no longer at"));
    assert!(!site.canvas().state().goals[&GOAL].running);
}

#[tokio::test]
async fn a_clone_needs_a_credential_and_gets_only_the_base_and_the_goals() {
    let site = running().await;
    let viewer = site.credential(Rights::Viewer, "vi").await;
    let git = Git::isolated(site.root.path()).env("no_proxy", "*");
    let url = format!("{}/git/{}", site.url(), site.code);
    assert!(git.run(&["clone", &url, "copy"]).await.is_err());

    eventually(|| !hosted(&site, "refs/heads/tandem").is_empty()).await;
    git.run(&["clone", &url.replace("//", &format!("//git:{}@", viewer.token)), "copy"]).await.unwrap();
    let news = site.commit("News", &[("NEWS.md", "Soon")]);
    site.git(&["checkout", "-qb", "private"]);
    site.commit("Diary", &[("diary.md", "Dear diary")]);
    let copy = git.within(site.root.path().join("copy")).config("protocol.version", "0");
    copy.run(&["pull", "-q"]).await.unwrap();
    assert_eq!(copy.run(&["rev-parse", "HEAD"]).await.unwrap(), news);
    let branches = copy.run(&["for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes"]).await.unwrap();
    assert_eq!(branches, "HEAD\nmain\ntandem/G-1");
}

#[tokio::test]
async fn a_request_that_is_not_git_is_refused_in_words() {
    let site = running().await;
    let (worker, path) = (site.worker(), format!("/git/{}", site.code));
    let dumb = worker.raw(reqwest::Method::GET, &format!("{path}/info/refs"));
    assert!(crate::harness::outcome(dumb).await.unwrap_err().message.contains("git clone"));
    for body in ["", "hello", "0001", "000ahello\n0000"] {
        let push = worker.raw(reqwest::Method::POST, &format!("{path}/git-receive-pack")).body(body);
        assert_eq!(crate::harness::outcome(push).await.unwrap_err().error, Code::Invalid, "{body:?}");
    }
}

#[tokio::test]
async fn a_diff_numbers_its_lines_and_bounds_large_files() {
    let site = Site::start().await;
    site.commit("More", &[("old name.txt", "one\ntwo\nthree\n"), ("gone.txt", "bye\n")]);
    site.approved([task("Table"), task("Page")]).await;
    run(&site).await.unwrap();
    site.until(|state| state.goals[&GOAL].branch.is_some()).await;
    let ada = Hand::new(&site, "ada").await;
    ada.git.run(&["mv", "old name.txt", "né\"w.txt"]).await.unwrap();
    ada.git.run(&["rm", "-q", "gone.txt"]).await.unwrap();
    let generated = "a line of a generated file\n".repeat(10_000);
    let readme = b"# Shop\n-- diff --git a/x b/x\n";
    ada.deliver(&[("README.md", readme), ("big.lock", generated.as_bytes()), ("logo.png", b"\x89PNG\0")]).await;

    let diff = site.owner().get("diff/TDM-1").await.unwrap();
    let summary =
        |file: &Value| json!([file["path"], file["change"], file["added"], file["binary"], file["truncated"]]);
    assert_eq!(
        diff["files"].as_array().unwrap().iter().map(summary).collect::<Value>(),
        json!([
            ["README.md", "modified", 1, false, false],
            ["big.lock", "added", 10_000, false, true],
            ["gone.txt", "deleted", 0, false, false],
            ["logo.png", "added", 0, true, false],
            ["né\"w.txt", "renamed", 0, false, false],
        ])
    );
    assert_eq!(
        diff["files"][0]["hunks"][0]["lines"],
        json!([{ "old": 1, "new": 1, "text": "# Shop" }, { "old": null, "new": 2, "text": "-- diff --git a/x b/x" }])
    );
    assert_eq!(diff["files"][2]["hunks"][0]["lines"], json!([{ "old": 1, "new": null, "text": "bye" }]));
    assert_eq!(site.owner().get("diff/G-1").await.unwrap(), diff);
    let whole = site.owner().get("diff/TDM-1?path=big.lock").await.unwrap();
    assert_eq!(whole["files"][0]["hunks"][0]["lines"].as_array().unwrap().len(), 10_000);
    assert_eq!(site.owner().get("diff/TDM-2").await.unwrap()["files"], json!([]));
}

#[tokio::test]
async fn a_diff_marks_the_syntax_of_each_side_when_asked() {
    let site = Site::start().await;
    site.commit("More", &[("src/a.ts", "/* open\n")]);
    site.approved([task("Table")]).await;
    let agent = site.agent("ada").await;
    agent.call("task_claim", json!({ "id": 1 })).await.unwrap();
    let commit = site.commit("TDM-1: add it", &[("src/a.ts", "return \"é\" + 1; // x\n"), ("z.unknown", "return 1\n")]);
    agent.call("task_complete", json!({ "id": 1, "result": "Done", "commit": commit })).await.unwrap();

    let diff = site.owner().get("diff/TDM-1?syntax=true").await.unwrap();
    let syntax = |file: usize, line: usize| &diff["files"][file]["hunks"][0]["lines"][line]["syntax"];
    assert_eq!(*syntax(0, 0), json!([[7, "comment"]]));
    let added = json!([
        [6, "keyword"],
        [1, "plain"],
        [4, "string"],
        [3, "plain"],
        [1, "constant"],
        [2, "plain"],
        [4, "comment"]
    ]);
    assert_eq!((syntax(0, 1), syntax(1, 0)), (&added, &Value::Null));
}

#[tokio::test]
async fn the_commit_of_a_persons_own_agent_has_a_diff_and_reaches_the_workers() {
    let site = Site::start().await;
    site.approved([task("Table"), task("Page")]).await;
    let agent = site.agent("ada").await;
    let complete = async |id: &str, file: &str| {
        agent.call("task_claim", json!({ "id": id })).await.unwrap();
        let commit = site.commit(&format!("{id}: add it"), &[(file, "text\n")]);
        agent.call("task_complete", json!({ "id": id, "result": "Done", "commit": &commit[..10] })).await.unwrap();
        commit
    };
    complete("TDM-1", "table.sql").await;
    assert_eq!(site.owner().get("diff/TDM-1").await.unwrap()["files"][0]["path"], "table.sql");

    run(&site).await.unwrap();
    site.until(|state| state.goals[&GOAL].branch.is_some()).await;
    site.git(&["checkout", "-qb", "mine"]);
    let commit = complete("TDM-2", "page.html").await;
    let bo = Hand::new(&site, "bo").await;
    bo.git.run(&["fetch", "-q", &bo.url, &commit]).await.unwrap();
}

#[tokio::test]
async fn a_short_hash_reaches_the_workers_and_a_branch_that_is_named_like_a_hash_does_not() {
    let site = running().await;
    let (agent, bare) = (site.agent("ada").await, Bare::open(site.app(), &site.code).await.unwrap());
    let complete =
        async |commit: &str| agent.call("task_complete", json!({ "id": 1, "result": "Done", "commit": commit })).await;
    agent.call("task_claim", json!({ "id": 1 })).await.unwrap();
    site.git(&["checkout", "-qb", "20260101"]);
    let commit = site.commit("TDM-1: add it", &[("table.sql", "text\n")]);

    assert_eq!(complete("20260101").await.unwrap_err().error, Code::Invalid);
    assert!(!bare.has(&commit).await.unwrap());
    complete(&commit[..6]).await.unwrap();
    assert!(bare.has(&commit).await.unwrap());
}
