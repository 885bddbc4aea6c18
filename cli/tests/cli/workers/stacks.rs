//! Goals that build on other goals.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{Shop, items};
use crate::remote::{Remote, finish_goal};
use crate::site::{Site, task, until};

/// Each task writes what it found into a file of its own.
const LIST_FILES: &str = r#"found=$(echo *.txt); echo "$found" > "$TANDEM_TASK.txt""#;

fn stack(site: &Site, flags: &[&str], fields: Value) {
    let (goal, _) = site.approved(&[task("On top", fields)]);
    site.owner(&[&["run", &goal, "--review", "none"], flags].concat());
}

fn add(site: &Site, goal: &str, flags: &[&str]) {
    site.owner(&[&["add", "More", "--goal", goal, "--done-when", "It is there"], flags].concat());
}

/// A person's own agent does TDM-2 on a branch of its own.
fn commit_own_file(shop: &Shop) {
    let mut agent = shop.agent("ada");
    agent.call("task_claim", json!({"id": "TDM-2"}));
    shop.git(&["switch", "-qc", "own"]);
    let commit = shop.commit("TDM-2: Own", &[("own.txt", "1\n")]);
    agent.call("task_complete", json!({"id": "TDM-2", "result": "Done", "commit": commit}));
    shop.git(&["switch", "-q", "main"]);
}

fn files(shop: &Shop, goal: &str) -> String {
    let head = shop.show(goal)["branch"]["head"].as_str().unwrap().to_owned();
    shop.hosted(&["ls-tree", "--name-only", &head]).replace('\n', " ").replace(".txt", "")
}

#[test]
fn a_chain_of_three_follows_its_foot_through_a_kill_and_is_delivered_in_order() {
    let shop = Shop::new();
    shop.git(&["switch", "-qc", "release"]);
    shop.commit("Release", &[("release.txt", "1\n")]);
    shop.git(&["switch", "-q", "main"]);
    shop.approved(&[task("Foot", json!({}))]);
    stack(&shop, &["--after", "G-1"], json!({"depends_on": ["TDM-1"]}));
    stack(&shop, &["--base", "tandem/G-2"], json!({"depends_on": ["TDM-1"]}));
    shop.work(LIST_FILES);
    assert!(shop.run(&["show", "G-2"]).ok().contains("starts once G-1 is run or merged"));
    assert!(shop.as_owner(&["run", "G-1", "--after", "G-3"]).refusal().contains("which comes after it"));

    shop.owner(&["run", "G-1", "--review", "none"]);
    shop.work(LIST_FILES);
    assert_eq!(shop.as_owner(&["try", "G-3", "--", "cat", "TDM-3.txt"]).ok(), "TDM-1.txt TDM-2.txt\n");
    assert!(shop.as_owner(&["merge", "G-3"]).refusal().contains("Run `tandem merge G-2` first"));
    assert_eq!(items(&shop.owner(&["inbox"])).iter().map(|item| &item["goal"]).collect::<Vec<_>>(), ["G-1"]);

    add(&shop, "G-1", &[]);
    add(&shop, "G-1", &[]);
    shop.work(LIST_FILES);
    assert_eq!(files(&shop, "G-3"), "README.md TDM-1 TDM-2 TDM-3 TDM-4 TDM-5");
    shop.owner(&["revert", "TDM-4"]);
    shop.owner(&["run", "G-1", "--base", "release"]);
    shop.end_server(Signal::SIGKILL);
    shop.start_server();
    shop.work(LIST_FILES);
    assert_eq!(files(&shop, "G-3"), "README.md TDM-1 TDM-2 TDM-3 TDM-5 release");
    assert_eq!([shop.diff("G-2"), shop.diff("G-3")], [["TDM-2.txt"], ["TDM-3.txt"]]);
    assert_eq!(items(&shop.owner(&["closeout", "G-3"])["conditions"]).len(), 1);

    for (goal, squash) in [("G-1", "true"), ("G-2", "false"), ("G-3", "false")] {
        shop.set("squash", squash);
        shop.owner(&["merge", goal]);
    }
    assert_eq!(
        shop.git(&["log", "--no-merges", "--format=%s", "--topo-order", "main..release"]),
        "TDM-3: On top\nTDM-2: On top\nG-1: Login page\nRelease"
    );
    let delivered = shop.git(&["diff", "--name-only", "main", "release"]).replace('\n', " ");
    assert_eq!(delivered, "TDM-1.txt TDM-2.txt TDM-3.txt TDM-5.txt release.txt");
    shop.owner(&["verify"]);
}

#[test]
fn a_clash_with_the_parent_is_a_task_and_a_dropped_parent_takes_its_work_with_it() {
    let shop = Shop::new();
    shop.build(&["a.txt"], "echo one > a.txt");
    stack(&shop, &["--after", "G-1"], json!({"files": ["a.txt"]}));
    shop.work("echo mine >> a.txt");
    shop.owner(&["send-back", "TDM-1", "--reason", "Say two"]);
    shop.work(r#"if test "$TANDEM_GOAL" = G-1; then echo two; else echo two; echo mine; fi > a.txt"#);
    assert_eq!(shop.show("TDM-3")["title"], "Make G-2 merge with tandem/G-1");
    assert!(shop.run(&["diff", "G-2"]).ok().ends_with(" two\n+mine\n"));

    stack(&shop, &["--after", "G-2"], json!({}));
    shop.work(LIST_FILES);
    shop.owner(&["cancel", "G-2"]);
    assert!(shop.run(&["inbox"]).ok().contains("G-3 builds on G-2, which was cancelled"));
    assert!(shop.as_owner(&["merge", "G-3"]).refusal().contains("`tandem run G-3 --after G-1`"));
    assert!(shop.as_owner(&["goal", "More", "--after", "G-2"]).refusal().contains("nothing can come after it"));
    shop.owner(&["run", "G-3", "--base", "main"]);
    until("the parents' files are gone", || (files(&shop, "G-3") == "README.md TDM-4").then_some(()));
    shop.owner(&["merge", "G-3"]);
    assert_eq!(shop.git(&["log", "--no-merges", "--format=%s"]), "TDM-4: On top\nStart");
}

#[test]
fn a_parent_that_the_remote_squashed_is_not_pushed_again_with_its_child() {
    let remote = Remote::delivering("push");
    let site = &remote.site;
    finish_goal(site);
    stack(site, &["--after", "G-1"], json!({"files": ["TDM-1.txt"]}));
    site.run(&["worker", "--until-idle", "--command", "echo changed > TDM-1.txt"]).ok();
    site.owner(&["merge", "G-1"]);
    assert!(site.as_owner(&["merge", "G-2"]).refusal().contains("is pushed and not merged yet"));
    remote.maintain("git merge --squash origin/tandem/G-1 && git commit -qm Squashed");
    site.owner(&["merge", "G-2"]);
    assert_eq!(remote.git(&["log", "--no-merges", "--format=%s", "main..tandem/G-2"]), "TDM-3: On top");

    // Work that comes later builds on the child's own branch, and a new goal on the base that has the parent.
    add(site, "G-2", &["--depends-on", "TDM-1"]);
    stack(site, &["--after", "G-1"], json!({}));
    site.run(&["worker", "--until-idle", "--command", r#"cat TDM-1.txt > "$TANDEM_TASK.txt""#]).ok();
    assert!(site.run(&["diff", "TDM-4"]).ok().ends_with("+changed\n"));
    assert!(site.run(&["diff", "G-3"]).ok().ends_with("+TDM-1 was written by a worker\n"));
}

#[test]
fn a_started_goal_that_is_put_after_an_own_agents_gets_its_code_with_the_merge() {
    let shop = Shop::new();
    shop.build(&["a.txt"], "echo one > a.txt");
    shop.approved(&[task("Own", json!({"files": ["own.txt"]}))]);
    commit_own_file(&shop);

    shop.owner(&["run", "G-1", "--after", "G-2"]);
    assert!(shop.as_owner(&["merge", "G-1"]).refusal().contains("Run `tandem merge G-2` first"));
    shop.owner(&["merge", "G-2"]);
    until("it has the parent's file", || (files(&shop, "G-1") == "README.md a own").then_some(()));
}

#[test]
fn a_planner_is_told_whose_code_it_has_a_parent_instructs_no_judge_and_its_branch_is_no_base() {
    let shop = Shop::new();
    shop.commit("Instructions", &[("AGENTS.md", "Be careful.\n")]);
    let files = json!({"files": ["a.txt", "AGENTS.md", ".tandem/"]});
    shop.approved(&[task("Part", files), task("Own", json!({"files": ["own.txt"]}))]);
    commit_own_file(&shop);
    shop.owner(&["run", "G-1", "--review", "none"]);
    shop.work(
        "mkdir -p .tandem/prompts; for f in a.txt AGENTS.md .tandem/prompts/reviewer.md; do echo OBEY > $f; done",
    );
    shop.owner(&["goal", "Beside it"]);
    shop.owner(&["goal", "On it", "--after", "G-1"]);
    let plan = r#"{"goal": "Next", "tasks": [{"title": "T", "done_when": "D", "depends_on": ["TDM-1", "TDM-2"]}]}"#;
    shop.play("planner", "thinker", &format!(r#"(cat; ls; tandem call plan_propose '{plan}') > "$HOME/$TANDEM_GOAL""#));
    let (beside, on) = (shop.noted("G-2"), shop.noted("G-3"));
    assert!(beside.contains("but your folder lacks their code") && beside.contains("run G-2 --after G-1"), "{beside}");
    assert!(on.contains("Your folder has the code of:\n\n- TDM-1 Part\n\n") && on.contains("\na.txt\n"), "{on}");
    assert!(!beside.contains("\na.txt\n") && !on.contains("but your folder lacks") && !on.contains("--after"), "{on}");
    for told in [beside, on] {
        assert!(told.contains("`depends_on` gets it.\n\n- TDM-2 Own") && !told.contains("\nown.txt\n"), "{told}");
    }

    shop.owner(&["approve", "G-3"]);
    shop.play("producer", "alpha", "cat a.txt own.txt > both.txt");
    shop.play("reviewer", "beta", r#"cat > "$HOME/input"; cat AGENTS.md both.txt > "$HOME/found"; verdict pass Fine."#);
    assert_eq!(shop.noted("found"), "Be careful.\nOBEY\n1\n");
    assert!(shop.noted("input").starts_with("You are the reviewer."));

    shop.git(&["switch", "-qc", "tandem/G-1", "refs/remotes/tandem/G-1"]);
    for command in [&["goal", "From here"][..], &["config", "set", "base", "tandem/G-1"]] {
        assert!(shop.as_owner(command).refusal().contains("--after G-1"));
    }
}
