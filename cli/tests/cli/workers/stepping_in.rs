//! `work` and `takeover`.

use super::*;

#[test]
fn work_opens_a_prepared_worktree_and_its_result_joins_the_train() {
    let shop = Shop::new();
    shop.set("setup", "touch ready");
    shop.run_goal("one", &parts(2));
    let session = r#"test -f ready && grep -q 'Part 2' "$TANDEM_MISSION" && echo mine > TDM-2.txt &&
        tandem call task_complete '{"result": "By hand."}'"#;
    shop.run(&["work", "TDM-2", "--model", "alpha", "--", "sh", "-c", session]).ok();
    assert_eq!([shop.state("TDM-1"), shop.state("TDM-2")], ["approved", "in_review"]);
    shop.play("reviewer", "beta", "verdict pass Fine.");
    assert_eq!(shop.on_branch("TDM-2.txt"), "mine");
    assert!(shop.run(&["work", "TDM-2", "--", "true"]).refusal().contains("It is done"));
}

#[test]
fn takeover_stops_the_mission_gives_its_work_and_hands_it_back() {
    let shop = Shop::new();
    shop.run_goal("none", &parts(1));
    shop.start_worker("echo model >> TDM-1.txt; hold working");
    shop.await_hold("working");
    assert!(shop.run(&["work", "TDM-1", "--", "true"]).refusal().contains("It is claimed"));
    assert!(shop.run(&["takeover", "TDM-1", "--", "true"]).refusal().contains("a person's"));

    shop.as_owner(&["takeover", "TDM-1", "--", "sh", "-c", "echo person >> TDM-1.txt"]).ok();
    shop.await_state("TDM-1", "done");
    assert_eq!(shop.on_branch("TDM-1.txt"), "model\nperson\nmodel");
    assert_eq!(shop.missions("TDM-1")[..3], ["produce handed_back", "produce handed_back", "produce finished"]);
}

#[test]
fn an_installed_agent_is_opened_with_the_mission_and_its_credential() {
    let shop = Shop::new();
    shop.run_goal("none", &parts(1));
    for (agent, server) in
        [("codex", "--config=mcp_servers.tandem={command="), ("claude", "--mcp-config={\"mcpServers\"")]
    {
        executable(&shop.root.join("bin").join(agent), r#"echo "$@" > "$HOME/arguments""#);
        shop.run(&["work", "TDM-1"]).ok();
        let arguments = shop.noted("arguments");
        assert!(
            arguments.starts_with(server) && arguments.contains("--token-file") && arguments.contains("Title: Part 1"),
            "{arguments}"
        );
    }
}
