use serde_json::{Value, json};

use super::on_github;
use crate::no_checkout::serve_from_remote;
use crate::remote::{finish_goal, work};
use crate::site::{Site, task};

fn run(workflow: &str, name: &str, conclusion: Option<&str>, minute: Option<u32>) -> Value {
    json!({
        "__typename": "CheckRun", "name": name, "conclusion": conclusion,
        "status": if conclusion.is_some() { "COMPLETED" } else { "QUEUED" },
        "startedAt": minute.map(|minute| format!("2026-01-01T10:{minute:02}:00Z")),
        "checkSuite": {"workflowRun": {"workflow": {"name": workflow}}},
    })
}

#[test]
fn a_pull_request_goes_from_the_fork_to_what_the_base_follows_and_shows_each_checks_latest_run() {
    let (remote, github) = on_github(Site::serve);
    let site = &remote.site;
    for (name, repository) in [("upstream", "other/web"), ("mine", "robin/web")] {
        site.git(&["init", "-q", "--bare", &format!("../{name}.git")]);
        site.git(&["remote", "add", name, "unnamed"]);
        remote.call(name, repository, &site.root.join(format!("{name}.git")));
    }
    site.git(&["config", "remote.pushDefault", "mine"]);
    finish_goal(site);
    site.owner(&["merge", "G-1"]);
    assert_eq!(github.hub().pull["headRefName"], "robin:tandem/G-1");
    assert!(site.git(&["ls-remote", "mine"]).contains("tandem/G-1") && !remote.git(&["branch"]).contains("tandem"));

    github.hub().checks = vec![
        run("CI", "test", Some("SUCCESS"), Some(5)),
        run("CI", "test", Some("FAILURE"), Some(1)),
        run("CI", "lint", None, None),
        run("CI", "lint", Some("FAILURE"), Some(1)),
        run("Nightly", "test", Some("CANCELLED"), Some(0)),
    ];
    assert_eq!(
        site.owner(&["merge", "G-1"])["pull_request"]["checks"],
        json!([{"name": "test", "passed": true}, {"name": "lint"}, {"name": "test", "passed": false}])
    );
    assert_eq!(site.owner(&["list", "--state", "proposed"]), json!([]));

    remote.add_upstream("news.txt");
    site.owner(&["merge", "G-1", "--again"]);
    assert!(site.git(&["--git-dir", "../mine.git", "ls-tree", "tandem/G-1"]).contains("news.txt"));
    assert_eq!(github.hub().count("PullRequestCreate"), 1, "the fork's own pull request was not recognized");
}

#[test]
fn a_canvas_without_a_checkout_opens_its_pull_request_and_sees_it_merged() {
    let (remote, github) = on_github(serve_from_remote);
    let site = &remote.site;
    std::fs::remove_dir_all(site.repo.join(".git")).unwrap();
    site.approved(&[task("Table", json!({}))]);
    site.owner(&["run", "G-1", "--review", "none"]);
    work(site);
    assert_eq!(site.owner(&["merge", "G-1"])["pull_request"]["url"], super::mock::PULL);
    assert_eq!(github.hub().pull["headRefName"], "tandem/G-1");

    let merged = remote.maintain("git merge -q --squash origin/tandem/G-1 && git commit -qm 'Login (#900)'");
    github.hub().merged_as = Some(merged.clone());
    assert_eq!(site.owner(&["merge", "G-1"])["delivery"]["commit"], merged);
}
