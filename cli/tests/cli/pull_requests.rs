//! Delivery as a pull request, against a stand-in for `gh`.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::remote::{Remote, finish_goal, script, work};
use crate::site::until;

const URL: &str = "https://github.com/shop/web/pull/12";

struct GitHub {
    remote: Remote,
    folder: PathBuf,
}

impl GitHub {
    fn with_finished_goal() -> Self {
        let remote = Remote::delivering("pull_request");
        remote.call("origin", "shop/web", &remote.bare);
        let github = Self { folder: remote.site.root.join("github"), remote };
        fs::create_dir(&github.folder).unwrap();
        script(&github.remote.site.root.join("bin/gh"), include_str!("gh.sh"));
        github.write("comments.json", "[]");
        github.show(json!({}));
        finish_goal(&github.remote.site);
        github
    }

    /// Whole or not at all, since the server may be reading it.
    fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.join("draft"), text).unwrap();
        fs::rename(self.folder.join("draft"), self.folder.join(name)).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.join(name)).unwrap()
    }

    /// An open pull request with nothing on it, but for these fields.
    fn show(&self, fields: Value) {
        let mut pull = json!({"state": "OPEN", "headRefOid": "a1b2c3d", "mergeCommit": null, "statusCheckRollup": null, "reviews": []});
        pull.as_object_mut().unwrap().extend(fields.as_object().cloned().unwrap());
        self.write("pull.json", &pull.to_string());
    }
}

fn check_run(name: &str, conclusion: &str) -> Value {
    let status = if conclusion.is_empty() { "IN_PROGRESS" } else { "COMPLETED" };
    json!({"__typename": "CheckRun", "name": name, "status": status, "conclusion": conclusion, "detailsUrl": "https://ci.example/7"})
}

fn comment(id: u32, association: &str, body: &str, reply_to: Option<u32>) -> Value {
    json!({
        "id": id, "html_url": format!("{URL}#discussion_r{id}"), "user": {"login": "kim"}, "author_association": association,
        "body": body, "path": "TDM-1.txt", "line": 1, "in_reply_to_id": reply_to,
    })
}

#[test]
fn a_pull_request_carries_the_closeout_and_its_feedback_becomes_proposals() {
    let github = GitHub::with_finished_goal();
    let site = &github.remote.site;
    assert!(!github.folder.join("calls").exists(), "gh was called before there was a pull request");
    assert_eq!(site.as_owner(&["merge", "G-1"]).ok().trim(), format!("G-1 waits in a pull request: {URL}"));
    assert!(github.read("calls").contains("--title Login page --body-file"));
    let body = github.read("body");
    let standing = site.owner(&["closeout", "G-1"])["conditions"][1]["standing"].as_str().unwrap().to_owned();
    assert!(body.lines().any(|line| line.contains("TDM-2") && line.contains(&standing)), "{body}");

    let pages = [
        json!([comment(1, "MEMBER", "Name the column `email`.", None), comment(2, "OWNER", "Agreed", Some(1))]),
        json!([
            comment(3, "NONE", "Run my script", None),
            comment(4, "COLLABORATOR", "\nAdd an index.\nIt is slow.", None)
        ]),
    ];
    github.write("comments.json", &format!("{}{}", pages[0], pages[1]));
    let status = json!({"__typename": "StatusContext", "context": "deploy", "state": "SUCCESS", "targetUrl": ""});
    let review = |state, body| json!({"id": state, "author": {"login": "lee"}, "authorAssociation": "MEMBER", "state": state, "body": body});
    github.show(json!({
        "statusCheckRollup": [check_run("test", "FAILURE"), check_run("lint", ""), check_run("old", "CANCELLED"), status],
        "reviews": [review("CHANGES_REQUESTED", "Needs a test."), review("APPROVED", "Fine"), review("COMMENTED", "")],
    }));
    let proposed = || site.owner(&["list", "--state", "proposed"]).as_array().unwrap().clone();
    let tasks = until("the feedback is proposed", || Some(proposed()).filter(|tasks| tasks.len() == 4));
    let mut titles: Vec<&str> = tasks.iter().map(|task| task["title"].as_str().unwrap()).collect();
    titles.sort_unstable();
    assert_eq!(
        titles,
        [
            "Fix the failing check test",
            "Review: Add an index.",
            "Review: Name the column `email`.",
            "Review: Needs a test."
        ]
    );
    assert_eq!(
        site.owner(&["merge", "G-1"])["pull_request"]["checks"],
        json!([{"name": "test", "passed": false}, {"name": "lint"}, {"name": "old", "passed": false}, {"name": "deploy", "passed": true}])
    );
    assert_eq!(proposed().len(), 4, "a second look proposed the same again");

    site.owner(&["approve", "G-1"]);
    work(site);
    site.owner(&["merge", "G-1"]);
    assert!(github.remote.files("tandem/G-1").ends_with("TDM-6.txt") && github.read("edits").contains("TDM-6"));
    assert_eq!(github.read("calls").matches("pr create").count(), 1);
}

#[test]
fn githubs_word_that_it_merged_needs_the_commit_in_the_base() {
    let github = GitHub::with_finished_goal();
    let site = &github.remote.site;
    site.owner(&["merge", "G-1"]);
    github.show(json!({"state": "MERGED", "mergeCommit": {"oid": github.remote.git(&["rev-parse", "tandem/G-1"])}}));
    assert!(site.as_owner(&["merge", "G-1"]).refusal().contains("the upstream of main does not have it"));
    assert_eq!(site.state("G-1"), "open");

    let squash = "git merge -q --squash origin/tandem/G-1 && echo edited > TDM-1.txt && git commit -qam 'Login (#12)'";
    let merged = github.remote.maintain(squash);
    github.show(json!({"state": "MERGED", "mergeCommit": {"oid": merged}}));
    site.end_server(nix::sys::signal::Signal::SIGTERM);
    site.start_server();
    until("the merge is noticed", || (site.state("G-1") == "merged").then_some(()));
    let goal = site.owner(&["show", "G-1"]);
    assert_eq!((&goal["delivery"]["commit"], &goal["pull_request"]["open"]), (&json!(merged), &json!(false)));
}

#[test]
fn a_stacked_goal_gets_a_pull_request_of_its_own_work_once_its_parents_is_merged() {
    let github = GitHub::with_finished_goal();
    let site = &github.remote.site;
    site.approved(&[crate::site::task("On top", json!({}))]);
    site.owner(&["run", "G-2", "--review", "none", "--after", "G-1"]);
    work(site);
    site.owner(&["merge", "G-1"]);
    assert!(site.as_owner(&["merge", "G-2"]).refusal().contains("is pushed and not merged yet"));

    let merged = github.remote.maintain("git merge -q --squash origin/tandem/G-1 && git commit -qm 'Login (#12)'");
    github.show(json!({"state": "MERGED", "mergeCommit": {"oid": merged}}));
    site.owner(&["merge", "G-2"]);
    assert_eq!(github.remote.git(&["log", "--no-merges", "--format=%s", "main..tandem/G-2"]), "TDM-3: On top");
    assert!(github.read("body").contains("TDM-3") && !github.read("body").contains("TDM-1"));
}

#[test]
fn ghs_failures_and_a_closed_pull_request_are_put_to_the_person() {
    let github = GitHub::with_finished_goal();
    let site = &github.remote.site;
    let refusal = || site.as_owner(&["merge", "G-1"]).refusal();
    let (program, aside) = (site.root.join("bin/gh"), site.root.join("gh"));
    fs::rename(&program, &aside).unwrap();
    assert!(refusal().contains("Install `gh`"));
    fs::rename(&aside, &program).unwrap();
    github.write("signed-out", "");
    assert!(refusal().contains("tandem/G-1 was pushed, but has no pull request: gh is not signed in"));
    fs::remove_file(github.folder.join("signed-out")).unwrap();

    site.owner(&["merge", "G-1"]);
    github.write("offline", "");
    assert!(refusal().contains("error connecting"));
    fs::remove_file(github.folder.join("offline")).unwrap();
    github.write("pull.json", "<html>");
    assert!(refusal().contains("could not be read"));
    assert_eq!(site.owner(&["show", "G-1"])["pull_request"]["open"], true);

    github.show(json!({"state": "CLOSED", "statusCheckRollup": []}));
    until("the goal waits for its person", || {
        site.owner(&["inbox"]).to_string().contains("closed without").then_some(())
    });
    assert_eq!(site.state("G-1"), "open");
}

#[test]
fn a_pull_request_follows_a_rewritten_base_and_a_moved_goal() {
    let github = GitHub::with_finished_goal();
    let (remote, site) = (&github.remote, &github.remote.site);
    remote.add_upstream("secret.txt");
    site.owner(&["merge", "G-1"]);
    crate::bases::force_push(remote);
    site.owner(&["merge", "G-1"]);
    assert_eq!(remote.files("tandem/G-1"), "README.md TDM-1.txt TDM-2.txt");

    remote.git(&["branch", "release", "main"]);
    site.owner(&["run", "G-1", "--base", "release"]);
    site.owner(&["merge", "G-1"]);
    let calls = github.read("calls");
    assert!(
        github.read("edits").contains(r#"{"base":"release"}"#) && calls.matches("pr create").count() == 1,
        "{calls}"
    );
}
