//! Each judging role changes the outcome.

use super::*;

#[test]
fn a_reviewer_is_shown_the_diff_the_receipts_and_the_tests_that_went() {
    let shop = Shop::new();
    let tests = "def test_price():\n    pass\ndef test_tax():\n    pass\n";
    shop.commit("Tests", &[("tests/test_a.py", tests), ("tests/test_b.py", tests), ("tests/test_c.py", tests)]);
    shop.set("check", "echo 2 passed");
    shop.run_goal("one", &[task("Green", json!({"files": ["tests/"]}))]);
    shop.play(
        "producer",
        "alpha",
        "rm tests/test_a.py; echo '@pytest.mark.skip' >> tests/test_b.py; echo '# More' >> tests/test_c.py",
    );
    assert_eq!(shop.show("TDM-1")["weakened_tests"], json!(["tests/test_a.py", "tests/test_b.py"]));

    shop.play("reviewer", "beta", r#"cat > "$HOME/input"; echo scribble > README.md; verdict pass Fine."#);
    let input = shop.noted("input");
    for wanted in [
        "changes assertions, in:\n\n- tests/test_a.py\n- tests/test_b.py\n",
        "+# More",
        "RCP-2 exited with 0, on this commit",
        "2 passed",
    ] {
        assert!(input.contains(wanted), "{wanted} is not in {input}");
    }
    assert_eq!((shop.state("TDM-1"), shop.on_branch("README.md")), ("done".into(), "# Shop".into()));
}

#[test]
fn a_review_with_no_report_or_an_unclean_exit_is_never_a_pass() {
    let shop = Shop::new();
    shop.run_goal("one", &parts(1));
    shop.play("producer", "alpha", WRITE_OWN_FILE);
    shop.play(
        "reviewer",
        "beta",
        r#"if mkdir "$HOME/first"; then echo "Looks good."; else verdict pass Fine.; exit 1; fi"#,
    );
    assert_eq!(shop.missions("TDM-1"), ["produce finished", "review failed", "review failed"]);
    assert_eq!(shop.state("TDM-1"), "needs_you");
}

#[test]
fn a_producer_refutes_a_finding_with_a_receipt_that_the_worker_made() {
    let shop = Shop::new();
    shop.run_goal("one", &parts(1));
    shop.play("producer", "alpha", WRITE_OWN_FILE);
    let commit = shop.show("TDM-1")["commit"].clone();
    shop.play("reviewer", "beta", "verdict changes 'The file is empty.'");
    shop.play(
        "producer",
        "alpha",
        r#"tandem call evidence_run '{"command": "cat TDM-1.txt; echo \"[$TANDEM_TOKEN]\""}' --json > "$HOME/evidence"
        tandem call task_complete '{"result": "It is not.", "disputes": [{"finding": "F-1", "reason": "See.", "receipt": "RCP-1"}]}'"#,
    );
    let evidence: Value = serde_json::from_str(&shop.noted("evidence")).unwrap();
    assert_eq!(evidence, json!({"receipt": "RCP-1", "exit_code": 0, "commit": commit, "output": "TDM-1\n[]\n"}));

    shop.play("reviewer", "beta", "grep -q 'citing RCP-1' && ! verdict pass Yes. RCP-9 && verdict pass Yes. RCP-1");
    let task = shop.show("TDM-1");
    assert_eq!((&task["state"], &task["history"]["findings"][0]["status"]), (&json!("done"), &json!("refuted")));
}

#[test]
fn evidence_on_changed_files_names_a_commit_that_has_them() {
    let shop = Shop::new();
    shop.run_goal("none", &parts(1));
    shop.work(r#"echo first > TDM-1.txt; tandem call evidence_run '{"command": "true"}'; echo second > TDM-1.txt"#);
    let commit = shop.show("TDM-1")["receipts"][0]["commit"].as_str().unwrap().to_owned();
    assert_eq!(shop.hosted(&["show", &format!("{commit}:TDM-1.txt")]), "first");
}

#[test]
fn security_stops_a_risky_change_that_the_reviewer_passed() {
    let shop = Shop::new();
    shop.run_goal("one", &[task("Dependency", json!({"files": ["package.json"]})), parts(2).remove(1)]);
    let produce = format!(
        "if test $TANDEM_TASK = TDM-2; then {WRITE_OWN_FILE}
        elif grep -q 'Pin it.'; then echo 1.2.3 > package.json; else echo latest > package.json; fi"
    );
    let judge = "if test $TANDEM_ROLE = security && grep -q latest package.json; then verdict changes 'Pin it.'; else verdict pass Fine.; fi";
    for _ in 0..2 {
        shop.play("producer", "alpha", &produce);
        shop.play("reviewer,security", "beta", judge);
    }
    assert_eq!(shop.on_branch("package.json"), "1.2.3");
    assert_eq!(shop.missions("TDM-1").iter().filter(|mission| *mission == "secure finished").count(), 2);
    assert_eq!(shop.missions("TDM-2"), ["produce finished", "review finished", "integrate finished"]);
}

/// Runs a fully reviewed goal in which `role` objects until docs.txt exists, with this script.
fn goal_corrected_by(role: &str, objection: &str) -> Shop {
    let shop = Shop::new();
    shop.run_goal("full", &parts(1));
    let judge =
        format!("if test $TANDEM_ROLE = {role} && ! test -f docs.txt; then {objection}; else verdict pass Fine.; fi");
    shop.play("producer", "alpha", WRITE_OWN_FILE);
    shop.play("reviewer,auditor,orchestrator", "beta", &judge);
    assert_eq!(shop.state("TDM-2"), "proposed");
    shop.as_owner(&["merge", "G-1"]).refusal();

    shop.owner(&["approve", "TDM-2"]);
    shop.play("producer", "alpha", "grep -q manual && touch docs.txt");
    shop.play("reviewer,auditor,orchestrator", "beta", &judge);
    shop.owner(&["merge", "G-1"]);
    assert!(shop.repo.join("docs.txt").exists());
    shop
}

#[test]
fn the_auditor_holds_the_merge_until_what_fell_between_the_tasks_is_done() {
    let shop = goal_corrected_by("auditor", "grep -q '+TDM-1' && verdict changes 'There is no manual.'");
    assert_eq!(shop.owner(&["closeout", "G-1"])["findings"][0]["status"], "fixed");
}

#[test]
fn the_orchestrator_finds_the_result_inadequate_and_proposes_the_correction() {
    let plan = json!({"tasks": [task("Write the manual", json!({"files": ["docs.txt"]}))]});
    let shop = goal_corrected_by(
        "orchestrator",
        &format!("tandem call plan_propose '{plan}' && verdict changes 'Nobody can use it.'"),
    );
    assert_eq!(shop.show("TDM-2")["title"], "Write the manual");
}

#[test]
fn a_revised_brief_has_the_planner_change_the_plan_while_a_producer_works() {
    let shop = Shop::new();
    shop.set("check", "echo the whole suite");
    shop.owner(&["goal", "A page and a mail", "--review", "none"]);
    let plan = json!({"tasks": parts(2)});
    shop.play("planner", "alpha", &format!("grep -q 'the whole suite' && tandem call plan_propose '{plan}'"));
    shop.owner(&["approve", "G-1"]);
    shop.start_worker(&format!("hold working; {WRITE_OWN_FILE}"));
    shop.await_hold("working");

    shop.owner(&["goal", "--amend", "G-1", "A page and a letter"]);
    let planner = r#"grep -q 'A page and a letter' && tandem call task_amend '{"id": "TDM-2", "title": "Letter"}'"#;
    let planner = script(&format!("{planner}; echo 'No mail now.'"));
    shop.spawn(shop.tandem(&["worker", "--roles", "planner", "--command", &planner]));
    until("the planner has answered", || {
        (shop.missions("G-1") == ["plan finished", "trial finished", "plan finished"]).then_some(())
    });
    assert_eq!([shop.state("TDM-1"), shop.state("TDM-2")], ["claimed", "proposed"]);
    let goal = shop.show("G-1");
    let note = items(&goal["history"]["notes"]).last().unwrap();
    assert!(note["by"].as_str().unwrap().starts_with("planner") && note["text"].to_string().contains("No mail now."));

    shop.release("working");
    shop.await_state("TDM-1", "done");
    // This producer makes no call that could bring it the new brief, so another is shown it before the work is taken.
    assert_eq!(shop.missions("TDM-1"), ["produce finished", "produce finished", "integrate finished"]);
}

#[test]
fn a_paused_goal_starts_nothing_and_resumes_on_the_model_that_its_role_has_by_then() {
    let shop = Shop::new();
    let account = |model| {
        format!("[[accounts]]\nagent = 'command'\nname = '{model}'\nmodel = '{model}'\ncommand = 'produce {model}'\n")
    };
    shop.configure(&(account("alpha") + &account("beta")));
    executable(&shop.root.join("bin/produce"), r#"hold working; echo "$1" > "$TANDEM_TASK.txt""#);
    shop.run_goal("none", &parts(2));
    let worker = shop.spawn(shop.tandem(&["worker", "--until-idle"]));
    shop.await_hold("working");
    shop.owner(&["pause", "G-1"]);
    shop.release("working");
    shop.await_end(worker);
    assert_eq!((shop.missions("TDM-1"), shop.missions("TDM-2").len()), (vec!["produce finished".to_owned()], 0));

    shop.owner(&["goal", "--amend", "G-1", "--model", "producer=beta"]);
    shop.owner(&["resume", "G-1"]);
    shop.drain(&[]);
    assert_eq!([shop.on_branch("TDM-1.txt"), shop.on_branch("TDM-2.txt")], ["alpha", "beta"]);
}

#[test]
fn under_the_reviewer_gate_another_model_turns_a_plan_down_and_lets_the_next_in() {
    let shop = Shop::new();
    shop.owner(&["goal", "A login page", "--gate", "reviewer"]);
    let plan = |title| json!({"tasks": [task(title, json!({"files": ["page.txt"]}))]});
    let planner = format!(
        "tandem call evidence_run '{{\"command\": \"true\"}}' && exit 1
        if grep -q 'Too vague.'; then tandem call plan_propose '{}'; else tandem call plan_propose '{}'; fi",
        plan("Add the form"),
        plan("Do everything"),
    );
    for _ in 0..2 {
        shop.play("planner", "alpha", &planner);
        shop.play(
            "reviewer",
            "beta",
            "if grep -q 'Do everything'; then verdict changes 'Too vague.'; else verdict pass Fine.; fi",
        );
    }
    assert_eq!([shop.state("TDM-1"), shop.state("TDM-2")], ["rejected", "approved"]);
}
