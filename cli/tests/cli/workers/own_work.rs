//! Own agents' worktrees, their checks and their way to the base, with no worker started by anyone.

use nix::sys::signal::Signal;

use super::*;
use crate::agent::Agent;

struct Worktree<'a> {
    shop: &'a Shop,
    path: PathBuf,
    claim: Value,
}

impl<'a> Worktree<'a> {
    fn claim(shop: &'a Shop, agent: &mut Agent, id: &str) -> Self {
        Self::of(shop, agent.call("task_claim", json!({"id": id, "worktree": true})))
    }

    #[track_caller]
    fn of(shop: &'a Shop, claim: Value) -> Self {
        Self { shop, path: claim["worktree"].as_str().unwrap_or_else(|| panic!("{claim}")).into(), claim }
    }

    fn git(&self, args: &[&str]) -> String {
        self.shop.git(&[&["-C", self.path.to_str().unwrap()], args].concat())
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path.join(file)).unwrap()
    }

    /// Commits a file, and gives the arguments that complete the task with it.
    fn commit(&self, file: &str, text: &str) -> Value {
        let id = self.claim["task"]["id"].as_str().unwrap();
        fs::write(self.path.join(file), text).unwrap();
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", &format!("{id}: write {file}")]);
        json!({"id": id, "lease": self.claim["lease"], "result": "Done.", "commit": self.git(&["rev-parse", "HEAD"])})
    }

    fn await_removal(&self) {
        until("the worktree is removed", || (!self.path.exists()).then_some(()));
    }
}

/// The hook's exit code for a session that has shown it no lease.
fn edit(shop: &Shop, file: PathBuf) -> i32 {
    let event = json!({"session_id": "s", "cwd": shop.repo, "tool_name": "Write", "tool_input": {"file_path": file}});
    Ran::of(&mut shop.tandem(&["hook", "claude"]), &event.to_string()).code
}

fn await_settled(shop: &Shop) {
    until("G-1 leaves the board", || (shop.show("G-1")["settled"] == true).then_some(()));
}

#[test]
fn parallel_agents_are_checked_in_their_worktrees_and_merged() {
    let shop = Shop::new();
    shop.commit("Ignore", &[(".gitignore", ".env\ninstalled\n")]);
    fs::write(shop.repo.join(".env"), "KEY=1\n").unwrap();
    shop.set("copy", ".env");
    shop.set("setup", "touch installed");
    let mut tasks = parts(3);
    (tasks[0]["key"], tasks[2]["depends_on"]) = ("first".into(), json!(["first"]));
    tasks[0]["check"] = "cat TDM-1.txt; grep -q good TDM-1.txt".into();
    shop.approved(&tasks);

    let mut ada = shop.agent("ada");
    let first = Worktree::claim(&shop, &mut ada, "TDM-1");
    assert_eq!([first.read(".env"), first.read("installed")], ["KEY=1\n", ""]);
    ada.call("task_progress", json!({"id": "TDM-1", "files": [first.path.join("more.txt")]}));
    assert_eq!(shop.show("TDM-1")["extra_files"], json!(["more.txt"]));
    assert_eq!(ada.call("context_get", json!({}))["holding"][0]["worktree"], json!(first.path));

    let from_shell = |tool: &str, arguments: Value| shop.run(&["call", tool, &arguments.to_string()]).json();
    let second = Worktree::of(&shop, from_shell("queue_next", json!({"claim": true, "worktree": true})));
    let edits = [second.path.join("TDM-2.txt"), second.path.join("TDM-1.txt"), first.path.join("TDM-1.txt")];
    assert_eq!(edits.map(|file| edit(&shop, file)), [0, 2, 2]);

    let failed = ada.call("task_complete", first.commit("TDM-1.txt", "half-baked\n"));
    assert!(failed["state"] == "claimed" && failed["check"].as_str().unwrap().contains("half-baked"), "{failed}");
    assert_eq!(failed["lease"], first.claim["lease"]);
    assert!(failed["check"].as_str().unwrap().contains("(RCP-2)"), "it was run again while the agent waited: {failed}");
    let passed = ada.call("task_complete", first.commit("TDM-1.txt", "good\n"));
    assert!(passed["state"] == "done" && passed["check"].as_str().unwrap().contains("good"), "{passed}");
    assert_eq!(shop.show("TDM-1")["standing"], "proven");
    until("the worker has gone", || items(&shop.owner(&["workers"])).is_empty().then_some(()));
    from_shell("task_complete", second.commit("TDM-2.txt", "two\n"));
    fs::write(second.path.join("idea.txt"), "not committed").unwrap();

    let third = Worktree::claim(&shop, &mut ada, "TDM-3");
    assert_eq!(third.read("TDM-1.txt"), "good\n");
    fs::write(third.path.join("TDM-3.txt"), "draft").unwrap();
    ada.call("task_release", json!({"id": "TDM-3", "reason": "Later"}));
    until("the workers' folders are deleted", || fs::remove_dir_all(shop.home.join("work")).ok());
    let again = Worktree::claim(&shop, &mut ada, "TDM-3");
    assert_eq!((&again.path, again.read("TDM-3.txt")), (&third.path, "draft".to_owned()));
    ada.call("task_complete", again.commit("TDM-3.txt", "three\n"));

    shop.commit("Meanwhile", &[("news.txt", "x")]);
    assert_eq!(shop.owner(&["inbox"])[0]["kind"], "merge");
    assert_eq!(shop.as_owner(&["try", "G-1", "--", "cat", "TDM-2.txt", "TDM-3.txt"]).ok().trim(), "two\nthree");
    assert_eq!(shop.owner(&["merge", "G-1"])["state"], "merged");
    assert_eq!(shop.git(&["ls-files"]), ".gitignore\nREADME.md\nTDM-1.txt\nTDM-2.txt\nTDM-3.txt\nnews.txt");
    assert_eq!(shop.show("TDM-1")["standing"], "proven");
    first.await_removal();
    third.await_removal();
    until("the task names its worktree", || shop.show("TDM-2").to_string().contains("worktree is kept").then_some(()));
    assert_eq!(second.read("idea.txt"), "not committed");
}

#[test]
fn work_that_is_on_the_base_already_takes_its_goal_off_the_board() {
    let shop = Shop::new();
    shop.approved(&parts(2));
    let mut ada = shop.agent("ada");
    ada.call("task_claim", json!({"id": "TDM-1"}));
    let commit = shop.commit("TDM-1: straight on main", &[("TDM-1.txt", "one\n")]);
    ada.call("task_complete", json!({"id": "TDM-1", "result": "Done.", "commit": commit}));
    let former = shop.home.join("work").join(&shop.code).join("TDM-2");
    shop.git(&["worktree", "add", "-q", "-b", "task/TDM-2", former.to_str().unwrap()]);
    let worktree = Worktree::claim(&shop, &mut ada, "TDM-2");
    assert_eq!(worktree.path, former, "where `tandem work` of 0.1.0 made it");
    ada.call("task_complete", worktree.commit("TDM-2.txt", "two\n"));
    assert_eq!(shop.show("G-1")["mergeable"], true);

    shop.git(&["merge", "-q", "--squash", "task/TDM-2"]);
    shop.git(&["commit", "-qm", "By hand"]);
    await_settled(&shop);
    worktree.await_removal();

    shop.owner(&["send-back", "TDM-2", "--reason", "Louder"]);
    assert_eq!(shop.show("G-1").get("settled"), None);
    let worktree = Worktree::claim(&shop, &mut ada, "TDM-2");
    ada.call("task_complete", worktree.commit("TDM-2.txt", "TWO\n"));
    shop.git(&["merge", "-q", "task/TDM-2"]);
    let before = shop.git(&["rev-parse", "main"]);
    assert_eq!(shop.owner(&["merge", "G-1"])["state"], "merged");
    assert_eq!(shop.git(&["rev-parse", "main"]), before);
}

#[test]
fn a_clash_becomes_a_task_and_what_no_task_handed_in_stays_out() {
    let shop = Shop::new();
    shop.approved(&parts(1));
    let mut ada = shop.agent("ada");
    let worktree = Worktree::claim(&shop, &mut ada, "TDM-1");
    ada.call("task_complete", worktree.commit("TDM-1.txt", "ours\n"));
    shop.commit("Clash", &[("TDM-1.txt", "theirs\n")]);
    assert!(shop.as_owner(&["merge", "G-1"]).refusal().contains("have your agent take"));
    let fix = Worktree::claim(&shop, &mut ada, "TDM-2");
    assert!(fix.claim["warnings"].to_string().contains("conflicts in TDM-1.txt"), "{}", fix.claim);
    ada.call("task_complete", fix.commit("TDM-1.txt", "both\n"));
    shop.owner(&["merge", "G-1"]);
    assert_eq!(shop.git(&["show", "main:TDM-1.txt"]), "both");

    // An agent that switches the person's checkout to a branch of its own has not merged anything.
    shop.approved(&[task("Other", json!({"files": ["other.txt"]}))]);
    ada.call("task_claim", json!({"id": "TDM-3"}));
    shop.git(&["checkout", "-qb", "side"]);
    let stray = shop.commit("TDM-9: not ours", &[("stray.txt", "x")]);
    let commit = shop.commit("TDM-3: write it", &[("other.txt", "x")]);
    ada.call("task_complete", json!({"id": "TDM-3", "result": "Done.", "commit": commit}));
    shop.owner(&["merge", "G-2"]);
    assert_eq!(shop.git(&["ls-tree", "--name-only", "main"]), "README.md\nTDM-1.txt\nother.txt");
    assert!(shop.owner(&["closeout", "G-2"])["residuals"].to_string().contains(&stray[..8]));
}

#[test]
fn in_a_goal_that_workers_run_the_reply_waits_for_the_merge_onto_its_branch() {
    let shop = Shop::new();
    shop.run_goal("none", &[task("Part", json!({"files": ["a.txt"], "check": "grep -q good a.txt"}))]);
    let mut ada = shop.agent("ada");
    let worktree = Worktree::claim(&shop, &mut ada, "TDM-1");
    assert_eq!(ada.call("task_complete", worktree.commit("a.txt", "bad\n"))["state"], "claimed");
    assert_eq!(ada.call("task_complete", worktree.commit("a.txt", "good\n"))["state"], "done");
    assert_eq!(shop.on_branch("a.txt"), "good");
    shop.git(&["merge", "-q", &shop.head()]);
    await_settled(&shop);
    worktree.await_removal();
}

#[test]
fn a_check_that_passes_when_the_same_commit_is_completed_again_is_flaky() {
    let shop = Shop::new();
    let cure = shop.root.join("cure");
    shop.approved(&[task(
        "Part",
        json!({"files": ["a.txt"], "check": format!("test -e a.txt -a -e '{}'", cure.display())}),
    )]);
    let mut ada = shop.agent("ada");
    let completion = Worktree::claim(&shop, &mut ada, "TDM-1").commit("a.txt", "a\n");
    assert_eq!(ada.call("task_complete", completion.clone())["state"], "claimed");
    fs::write(cure, "").unwrap();
    assert_eq!(ada.call("task_complete", completion)["state"], "done");
    assert_eq!(shop.show("TDM-1")["proof"]["state"], "flaky");
}

#[test]
fn an_edit_that_the_hook_could_not_ask_about_is_reported_at_completion() {
    let shop = Shop::new();
    shop.approved(&parts(2));
    let mut ada = shop.agent("ada");
    let worktree = Worktree::claim(&shop, &mut ada, "TDM-1");
    ada.call("task_claim", json!({"id": "TDM-2"}));
    shop.end_server(Signal::SIGKILL);
    assert_eq!(edit(&shop, worktree.path.join("TDM-2.txt")), 0);
    shop.start_server();

    let said = "let edits to TDM-2.txt through without looking at the locks. TDM-2 holds TDM-2.txt";
    let reply = ada.call("task_complete", worktree.commit("TDM-1.txt", "one\n"));
    assert!(reply["warnings"].to_string().contains(said), "{reply}");
    assert!(shop.show("TDM-1")["notes"].to_string().contains(said));
    assert_eq!(ada.call("task_complete", json!({"id": "TDM-2", "result": "Done."}))["warnings"], json!([]));
}
