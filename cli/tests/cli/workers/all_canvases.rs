//! One worker, inbox and digest for every repository of a home.

use super::*;

/// Notes each launch by its repository's README, and does the task.
const NOTED_WORK: &str = r#"sed -n 's/^# //p' README.md >> "$HOME/order"; echo "$TANDEM_TASK" > "$TANDEM_TASK.txt""#;

impl Shop {
    /// Moves on to a new repository with a canvas of its own, and gives the folder and the code of the last.
    fn next_repository(&mut self, name: &str) -> (PathBuf, String) {
        let folder = self.root.join(name);
        fs::create_dir(&folder).unwrap();
        let last = std::mem::replace(&mut self.0.repo, folder);
        self.git(&["init", "-q", "-b", "main"]);
        self.commit("Start", &[("README.md", &format!("# {name}\n"))]);
        let code = self.owner(&["init"])["code"].as_str().unwrap().to_owned();
        (last, std::mem::replace(&mut self.0.code, code))
    }

    fn outside(&self, token: &str, args: &[&str]) -> Ran {
        Ran::of(self.tandem(args).current_dir(&self.root).env("TANDEM_TOKEN", token), "")
    }
}

#[test]
fn one_slot_goes_to_each_canvas_in_turn_and_a_later_canvas_is_served_too() {
    let mut shop = Shop::new();
    shop.run_goal("none", &parts(3));
    let mut worker = shop.tandem(&["worker", "--command", &script(&format!("hold first; {NOTED_WORK}"))]);
    worker.current_dir(&shop.root);
    shop.spawn(worker);
    shop.await_hold("first");

    let (_, first) = shop.next_repository("Blog");
    shop.run_goal("none", &parts(2));
    until("it says why it waits", || shop.run(&["list"]).stdout.contains("in line for a slot").then_some(()));
    assert_eq!(shop.state("TDM-1"), "approved");
    shop.release("first");
    shop.await_state("TDM-2", "done");
    until("both are ready to merge", || (items(&shop.owner(&["inbox", "--all"])).len() == 2).then_some(()));
    assert_eq!(shop.noted("order"), "Shop\nBlog\nShop\nBlog\nShop\n");

    let (owner, inbox) = (shop.token("owner"), shop.owner(&["inbox", "--all"]));
    assert_eq!(shop.outside(&owner, &["inbox", "--json"]).json(), inbox);
    assert_eq!((&inbox[0]["canvas"], &inbox[0]["kind"]), (&json!(shop.code), &json!("merge")));
    let digest = shop.outside(&owner, &["digest"]).ok();
    assert!(digest.contains("5 tasks") && digest.contains(&format!("Blog ({})", shop.code)), "{digest}");

    let limited = shop.owner(&["token", "create", "--role", "member"])["token"].as_str().unwrap().to_owned();
    for command in ["inbox", "digest"] {
        let seen = shop.outside(&limited, &[command, "--all"]).ok();
        assert!(seen.contains(&shop.code) && !seen.contains(&first) && !seen.contains("my repo"), "{seen}");
    }

    // The command that it suggests, typed in the other repository.
    let suggested = format!("tandem --canvas {first} merge G-1");
    assert!(shop.run(&["inbox", "--all"]).ok().contains(&suggested));
    shop.as_owner(&suggested.split(' ').skip(1).collect::<Vec<_>>()).ok();
    assert!(shop.root.join("my repo/TDM-3.txt").exists() && !shop.repo.join("TDM-1.txt").exists());
}

#[test]
fn a_canvas_in_trouble_stops_no_other_and_one_cap_holds_for_all() {
    let mut shop = Shop::new().at_noon();
    shop.configure("[worker]\ndaily_spend = 2");
    shop.run_goal("none", &parts(1));
    let (lost, _) = shop.next_repository("Blog");
    fs::remove_dir_all(lost).unwrap();
    shop.run_goal("none", &parts(1));
    shop.next_repository("Wiki");
    shop.run_goal("none", &parts(3));

    let flags = ["worker", "--all", "--until-idle", "--price-per-mission", "1", "--command", &script(NOTED_WORK)];
    let Ran { stderr, .. } = shop.run(&flags);
    assert!(stderr.contains("my repo: This worker rests") && stderr.contains("no longer at"), "{stderr}");
    assert_eq!(stderr.matches("reached `daily_spend`").count(), 1, "{stderr}");
    let order = shop.noted("order");
    assert!(["Blog\nWiki\n", "Wiki\nBlog\n"].contains(&&*order), "{order}");
}

#[test]
fn commands_that_race_start_one_background_worker_for_every_canvas() {
    let mut shop = Shop::new();
    shop.configure(&format!("[[accounts]]\nagent = 'command'\ncommand = '{WRITE_OWN_FILE}'"));
    let start = || shop.run(&["start", "--no-open", "--workers", "2", "--json"]).json()["worker"].clone();
    let started = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(start)).map(|start| start.join().unwrap()));
    assert!(started.iter().all(|worker| *worker == started[0]), "{started:?}");

    shop.next_repository("Blog");
    shop.run_goal("none", &parts(1));
    shop.await_state("TDM-1", "done");
    assert_eq!(shop.outside("", &["start", "--workers", "2", "--json"]).json()["worker"], started[0]);
    assert_eq!(items(&shop.owner(&["workers"])).len(), 1);
}

#[test]
fn a_canvas_that_is_made_after_a_restore_left_fewer_is_served_at_once() {
    let mut shop = Shop::new();
    let backup = shop.root.join("backup.db");
    shop.owner(&["backup", backup.to_str().unwrap()]);
    shop.next_repository("Blog");
    shop.next_repository("Wiki");
    shop.spawn(shop.tandem(&["worker", "--all", "--command", WRITE_OWN_FILE]));
    until("it knows all three", || shop.log().contains("Working on Wiki").then_some(()));
    shop.owner(&["restore", "--replace", backup.to_str().unwrap()]);

    shop.next_repository("Docs");
    shop.run_goal("none", &parts(1));
    shop.await_state("TDM-1", "done");
}
