//! However a mission ends, the task comes back and the work is on a ref.

use nix::sys::signal::Signal;

use super::*;
use crate::site::signal;

const HALF_THEN_REST: &str =
    "if test -f half.txt; then echo rest > TDM-1.txt; else echo half > half.txt; hold half; fi";

#[test]
fn two_failures_need_a_person_and_say_why() {
    let shop = Shop::new();
    shop.run_goal("none", &parts(2));
    let said =
        shop.work(r#"test "$TANDEM_TASK" = TDM-2 || { echo partial >> TDM-1.txt; echo "no compiler" >&2; exit 3; }"#);
    assert!(said.contains("TDM-2 produce: failed") && said.contains("TDM-2 produce: it needs a person"), "{said}");
    assert!(!said.contains("finished"), "{said}");
    assert_eq!(shop.show("TDM-1")["need"]["detail"], "The command exited with code 3.\nno compiler");
    assert_eq!(shop.missions("TDM-2"), ["produce failed"; 2], "exit 0 with no change and no report is a failure");

    shop.owner(&["retry", "TDM-1"]);
    shop.work("echo end >> TDM-1.txt");
    assert_eq!(shop.on_branch("TDM-1.txt"), "partial\npartial\nend");
    assert_eq!(shop.hosted(&["log", "--format=%s", &shop.head()]), "TDM-1: Part 1\nStart");
}

#[test]
fn a_failed_task_goes_to_another_worker() {
    let shop = Shop::new();
    shop.run_goal("none", &parts(1));
    shop.start_worker("hold first; exit 1");
    shop.await_hold("first");
    shop.start_worker(WRITE_OWN_FILE);
    until("both workers are connected", || (items(&shop.owner(&["workers"])).len() == 2).then_some(()));
    shop.release("first");
    shop.await_state("TDM-1", "done");
    assert_eq!(shop.missions("TDM-1"), ["produce failed", "produce finished", "integrate finished"]);
}

#[test]
fn a_stopped_worker_hands_its_work_to_the_next() {
    let shop = Shop::new();
    shop.run_goal("none", &parts(1));
    let worker = shop.start_worker(HALF_THEN_REST);
    shop.await_hold("half");
    signal(worker, Signal::SIGTERM);
    shop.await_end(worker);
    assert_eq!(shop.missions("TDM-1"), ["produce handed_back"]);

    // The next worker has nothing but what the server has.
    fs::remove_dir_all(shop.work_folder()).unwrap();
    shop.work(HALF_THEN_REST);
    assert_eq!(shop.branch_files(), ["README.md", "TDM-1.txt", "half.txt"]);
}

#[test]
fn what_a_killed_worker_left_is_continued_by_the_next_one_here() {
    let shop = Shop::with_stopped_clock();
    shop.run_goal("none", &parts(1));
    let worker = shop.start_worker(HALF_THEN_REST);
    shop.await_hold("half");
    signal(worker, Signal::SIGKILL);
    shop.await_end(worker);
    shop.clock().expire_leases();
    shop.work(HALF_THEN_REST);
    assert_eq!(shop.missions("TDM-1")[0], "produce expired");
    let missions = &shop.show("TDM-1")["history"]["missions"];
    assert!(missions[0]["sandbox"].is_string() && missions[0]["sandbox"] == missions[1]["sandbox"], "{missions}");
    assert_eq!(shop.branch_files(), ["README.md", "TDM-1.txt", "half.txt"]);
    assert_eq!(shop.mirrored(&["for-each-ref", "refs/unfinished"]), "");
}

#[test]
fn a_cancelled_mission_leaves_no_process_and_its_commits_and_edits_are_on_a_ref() {
    let shop = Shop::new();
    shop.run_goal("none", &parts(1));
    shop.start_worker(
        r#"echo one > committed.txt; git add .; git commit -qm Mine; echo two > dirty.txt
        (trap '' TERM; sleep 600) & echo $! > "$HOME/child"; hold working"#,
    );
    shop.await_hold("working");
    shop.owner(&["cancel", "TDM-1"]);
    shop.await_noted_end("child");
    shop.owner(&["close", "G-1", "--reason", "Not now"]);
    until("the worktrees are removed", || shop.worktrees().is_empty().then_some(()));

    let kept = shop.mirrored(&["for-each-ref", "--format=%(refname)", "refs/unfinished/TDM-1"]);
    assert_eq!(shop.mirrored(&["ls-tree", "--name-only", &kept]), "README.md\ncommitted.txt\ndirty.txt");
}

#[test]
fn an_amendment_interrupts_the_mission_which_resumes_from_its_work() {
    let shop = Shop::new();
    shop.run_goal("none", &parts(1));
    shop.start_worker("if grep -q 'In blue'; then echo blue >> TDM-1.txt; else echo begun > TDM-1.txt; hold begun; fi");
    shop.await_hold("begun");
    shop.owner(&["amend", "TDM-1", "--title", "In blue"]);
    shop.await_state("TDM-1", "done");
    assert_eq!(shop.on_branch("TDM-1.txt"), "begun\nblue");
    assert_eq!(shop.missions("TDM-1")[0], "produce handed_back");
}

#[test]
fn a_mission_outlasts_a_stopped_server_and_does_not_start_it() {
    let shop = Shop::new();
    shop.run_goal("none", &parts(1));
    shop.start_worker(&format!("hold working; {WRITE_OWN_FILE}"));
    shop.await_hold("working");
    shop.end_server(Signal::SIGTERM);
    shop.release("working");
    until("the worker says that it waits", || shop.log().contains("Waiting for the server").then_some(()));
    assert!(shop.server().is_null());
    shop.start_server();
    shop.await_state("TDM-1", "done");
    assert_eq!(shop.missions("TDM-1"), ["produce finished", "integrate finished"]);
}

#[test]
fn a_question_goes_to_the_person_and_the_answer_comes_back_with_the_work() {
    let shop = Shop::new();
    shop.run_goal("none", &parts(1));
    shop.work(r#"echo draft > TDM-1.txt; tandem call task_release '{"kind": "question", "reason": "Which colour?"}'"#);
    assert_eq!(shop.show("TDM-1")["need"], json!({"cause": "question", "detail": "Which colour?", "asked": "L0-1"}));
    shop.owner(&["answer", "TDM-1", "Teal, please"]);
    shop.work("grep -q 'Teal, please' && echo teal >> TDM-1.txt");
    assert_eq!(shop.on_branch("TDM-1.txt"), "draft\nteal");
}

#[test]
fn a_background_worker_runs_from_start_to_stop() {
    let shop = Shop::new();
    assert!(shop.run(&["start", "--no-open", "--workers", "2"]).refusal().contains("no agent on this computer"));
    shop.configure(&format!("[[accounts]]\nagent = 'command'\ncommand = '{WRITE_OWN_FILE}'"));
    let start =
        || shop.run(&["start", "--no-open", "--workers", "2", "--json"]).json()["worker"].as_u64().unwrap() as u32;
    let worker = start();
    shop.run_goal("none", &parts(1));
    shop.await_state("TDM-1", "done");
    assert_eq!(start(), worker);
    shop.run(&["stop"]).ok();
    shop.await_end(worker);
}

#[test]
fn a_mission_that_outruns_its_time_limit_fails_and_is_continued() {
    let shop = Shop::new();
    shop.set("mission_minutes", "1");
    shop.run_goal("none", &parts(1));
    shop.work(HALF_THEN_REST);
    assert_eq!(shop.show("TDM-1")["history"]["missions"][0]["reason"], "It reached the time limit of 1 min.");
    assert_eq!(shop.branch_files(), ["README.md", "TDM-1.txt", "half.txt"]);
}
