//! Several tasks on the train at once.

use nix::sys::signal::Signal;
use serde_json::json;

use super::*;
use crate::site::signal;

impl Shop {
    /// Has the tasks made in their order, all on one head, and leaves them waiting to merge.
    fn crowd_the_train(&self, tasks: &[Value], body: &str) {
        self.set("check", &script("test ! -f TDM-1.txt || hold first"));
        self.run_goal("none", tasks);
        let wait = r#"until test $TANDEM_TASK = TDM-1 -o -e "$HOME/first.held"; do sleep 0.1; done"#;
        let worker = self.spawn(self.tandem(&["worker", "--slots", "2", "--command", &format!("{wait}\n{body}")]));
        self.await_state(&format!("TDM-{}", tasks.len()), "merging");
        self.kill(worker);
    }

    fn kill(&self, worker: u32) {
        signal(worker, Signal::SIGKILL);
        self.await_end(worker);
        self.clock().expire_leases();
    }
}

#[test]
fn a_red_batch_outlives_a_kill_and_is_halved_down_to_two_tasks_that_fail_together() {
    let shop = Shop::with_stopped_clock();
    let mut tasks = parts(6);
    tasks[2]["check"] = "test -f TDM-3.txt -a $TANDEM_TASK != TDM-1".into();
    shop.crowd_the_train(&tasks, WRITE_OWN_FILE);
    let check = r#"
        hold batch
        test -f TDM-2.txt && grep -qs TDM-5 TDM-5.txt && result=red
        echo TDM-*.txt ${result:-green} | sed 's/TDM-//g; s/\.txt //g' >> "$HOME/runs"
        test -z "$result""#;
    shop.set("check", &script(check));
    let (start, worker) = (shop.head(), shop.start_worker("false"));
    shop.await_hold("batch");
    assert_eq!(items(&shop.show("TDM-4")["hold"]["batch"]).len(), 6);
    assert!(shop.as_owner(&["list"]).ok().contains("integrate in a batch of 6"));
    shop.kill(worker);
    assert_eq!(shop.head(), start);

    shop.work(r#"cat > "$HOME/fix"; echo mended > TDM-5.txt"#);
    let runs = shop.noted("runs");
    assert!(runs.starts_with("123456red\n123green\n1234green\n12345red\n12345red\n"), "{runs}");
    assert!(runs.ends_with("\n5green\n125red\n15green\n125red\n12346green\n123456green\n"), "{runs}");
    let named = "TDM-5 and TDM-2 fail the check";
    assert!(shop.noted("fix").contains(named) && shop.as_owner(&["show", "TDM-2"]).ok().contains(named));
    assert_eq!((&shop.show("TDM-5")["fixes"], &shop.show("TDM-3")["standing"]), (&Value::Null, &json!("proven")));
    let subjects = shop.hosted(&["log", "--format=%s", &shop.head()]);
    assert!((1..=6).all(|n| subjects.matches(&format!("TDM-{n}: ")).count() == 1), "{subjects}");

    shop.owner(&["revert", "TDM-2"]);
    shop.drain(&["--roles", "none"]);
    assert_eq!(shop.branch_files(), ["README.md", "TDM-1.txt", "TDM-3.txt", "TDM-4.txt", "TDM-5.txt", "TDM-6.txt"]);
}

#[test]
fn riders_that_conflict_or_fail_their_own_check_are_left_off_and_each_is_fixed_once() {
    let shop = Shop::with_stopped_clock();
    let mut tasks = parts(6);
    tasks[4]["check"] = "grep -q again TDM-5.txt".into();
    let body = r#"
        echo $TANDEM_TASK >> "$HOME/agents"
        if test -f $TANDEM_TASK.txt; then echo again; else echo once; fi > next; cat next > $TANDEM_TASK.txt; rm next
        if grep -qs '^<' Cargo.lock; then sed -i '/^[<=>|]/d' Cargo.lock
        else case $TANDEM_TASK in TDM-[1-4]) echo $TANDEM_TASK >> Cargo.lock; esac; fi"#;
    shop.crowd_the_train(&tasks, body);
    shop.drain(&["--slots", "4", "--command", body]);
    assert_eq!(shop.on_branch("Cargo.lock").lines().count(), 4);
    let (agents, ids) = (shop.noted("agents"), [1, 2, 3, 4, 5, 6].map(|n| format!("TDM-{n}")));
    assert_eq!(ids.each_ref().map(|id| agents.matches(id).count()), [1, 2, 2, 2, 2, 1]);
    assert_eq!(ids.map(|id| shop.show(&id)["fixes"].as_u64().unwrap_or(0)), [0, 0, 0, 0, 1, 0]);
    assert!(shop.as_owner(&["show", "G-1"]).ok().contains("checked TDM-1, TDM-6 as one batch"));
}
