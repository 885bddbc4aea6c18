//! A check that has passed is not run again, and where a goal's time went.

use nix::sys::signal::Signal;

use super::*;

/// Notes the files that it runs on.
const CHECK: &str = r#"echo $(ls) $(cat .env 2>/dev/null) >> "$HOME/runs""#;

fn take_runs(shop: &Shop) -> Vec<String> {
    let runs = shop.noted("runs").lines().map(String::from).collect();
    fs::write(shop.root.join("runs"), "").unwrap();
    runs
}

#[test]
fn each_tree_is_checked_once_from_the_trial_to_delivery_across_workers_and_a_restart() {
    let shop = Shop::new();
    shop.set("check", CHECK);
    shop.run(&["doctor", "--trial"]);
    let own = r#"test -f TDM-1.txt && echo own >> "$HOME/runs""#;
    shop.run_goal("one", &[task("Part", json!({"files": ["TDM-1.txt"], "check": own}))]);
    shop.play("producer", "alpha", WRITE_OWN_FILE);
    shop.end_server(Signal::SIGKILL);
    shop.start_server();
    let again = json!({"command": CHECK});
    shop.play("reviewer", "beta", &format!("tandem call evidence_run '{again}' > ~/reply; verdict pass Fine."));
    shop.owner(&["merge", "G-1"]);
    assert_eq!(take_runs(&shop), ["README.md", "own", "README.md TDM-1.txt"]);
    assert!(shop.noted("reply").contains("did not run again: reused from RCP-3 of TDM-1"), "{}", shop.noted("reply"));

    let closeout = shop.owner(&["closeout", "G-1"]);
    let delivery = items(&closeout["receipts"]).iter().rfind(|receipt| receipt["kind"] == "check").unwrap();
    assert_eq!((&delivery["reused"]["receipt"], &delivery["duration_ms"]), (&json!("RCP-3"), &json!(0)));
    assert_eq!(closeout["conditions"][0]["standing"], "proven");
    assert!(shop.run(&["log"]).ok().contains("passed earlier (reused from a trial at the terminal) on the files of"));

    let timeline = shop.owner(&["timeline", "G-1"]);
    let whole = timeline["until"].as_i64().unwrap() - timeline["since"].as_i64().unwrap();
    for row in items(&timeline["rows"]) {
        assert_eq!(items(&row["totals"]).iter().map(|it| it["ms"].as_i64().unwrap()).sum::<i64>(), whole);
    }
    let chart = shop.run(&["timeline", "G-1"]).ok();
    assert!(
        ["to its end", "slot 1", "M  Model: ", "C  Checks and merges: "].iter().all(|it| chart.contains(it)),
        "{chart}"
    );
    assert!(shop.run(&["timeline", "G-9"]).refusal().contains("There is no G-9"));

    shop.run_goal("none", &[task("More", json!({"files": ["TDM-2.txt"]}))]);
    shop.work(WRITE_OWN_FILE);
    shop.owner(&["merge", "G-2", "--recheck"]);
    assert_eq!(take_runs(&shop), ["README.md TDM-1.txt TDM-2.txt"; 2], "its base was seen, and a person asked");
}

#[test]
fn another_set_up_runs_it_again_and_no_digest_follows_from_a_copy_file_alone() {
    let shop = Shop::new();
    let env = |secret: &str| fs::write(shop.repo.join(".env"), secret).unwrap();
    shop.set("copy", ".env");
    shop.set("check", CHECK);
    env("one");
    // The file in its way stops each merge after its check.
    shop.build(&["TDM-1.txt"], WRITE_OWN_FILE);
    fs::write(shop.repo.join("TDM-1.txt"), "mine").unwrap();
    take_runs(&shop);
    let runs_of_merge = || {
        assert!(shop.as_owner(&["merge", "G-1"]).refusal().contains("uncommitted"));
        take_runs(&shop).len()
    };
    assert_eq!(runs_of_merge(), 0);
    env("two");
    assert_eq!(runs_of_merge(), 1);
    env("one");
    shop.set("setup", "true");
    assert_eq!(runs_of_merge(), 1);
    fs::remove_file(shop.work_folder().join("basis.key")).unwrap();
    assert_eq!(runs_of_merge(), 1, "the digest rests on a key that only this computer has");
}

#[test]
fn a_first_job_runs_the_suite_once_on_its_base_and_once_on_its_work() {
    let shop = Shop::new();
    executable(&shop.root.join("bin/agent"), "echo hi > hello.txt");
    executable(&shop.root.join("bin/make"), CHECK);
    shop.configure("[[accounts]]\nagent = 'command'\nmodel = 'alpha'\ncommand = 'agent'");
    shop.commit("Tests", &[("Makefile", "test:\n")]);
    assert_eq!(shop.owner(&["do", "Greet", "--review", "none", "--yes"])["outcome"], "merged");
    assert_eq!(take_runs(&shop), ["Makefile README.md", "Makefile README.md hello.txt"]);
}

#[test]
fn a_service_that_stops_after_the_base_passed_costs_a_task_one_round() {
    let shop = Shop::new();
    shop.set("check", r#"test ! -e "$HOME/stopped""#);
    shop.run(&["doctor", "--trial"]);
    shop.run_goal("none", &parts(1));
    shop.work(r#"touch "$HOME/stopped"; echo round >> "$HOME/runs"; echo more >> TDM-1.txt"#);
    assert_eq!((&shop.show("TDM-1")["need"]["cause"], take_runs(&shop).len()), (&json!("red_base"), 2));
}
