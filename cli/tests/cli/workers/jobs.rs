//! `tandem do`, at a terminal and without one.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{Shop, executable, parts};
use crate::site::{Site, signal, until};

/// A command at a terminal of its own.
struct Sitting {
    child: Child,
    keys: File,
    screen: Arc<Mutex<Vec<u8>>>,
    /// How much of the screen was expected already.
    seen: usize,
}

impl Sitting {
    fn at(site: &Site, args: &[&str]) -> Self {
        let terminal = nix::pty::openpty(None, None).unwrap();
        let side = || Stdio::from(terminal.slave.try_clone().unwrap());
        let child = site.tandem(args).stdin(side()).stdout(side()).stderr(side()).spawn().unwrap();
        let (keys, screen) = (File::from(terminal.master), Arc::new(Mutex::new(Vec::new())));
        let (mut output, shown) = (keys.try_clone().unwrap(), screen.clone());
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(read @ 1..) = output.read(&mut chunk) {
                shown.lock().unwrap().extend(&chunk[..read]);
            }
        });
        Self { child, keys, screen, seen: 0 }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned()
    }

    #[track_caller]
    fn expect(&mut self, words: &str) -> &mut Self {
        self.seen +=
            until(&format!("the terminal shows {words:?}"), || self.text()[self.seen..].find(words)) + words.len();
        self
    }

    fn enter(&mut self, line: &str) -> &mut Self {
        writeln!(self.keys, "{line}").unwrap();
        self
    }

    fn exit_code(&mut self) -> i32 {
        until("the command ends", || self.child.try_wait().unwrap()).code().unwrap()
    }
}

impl Drop for Sitting {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.text());
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

const ASKS: &str = "[m]erge, [c]hange, [t]ry or [d]rop?";

/// A computer on which Tandem has never run, with one agent that is this script.
fn fresh(agent: &str) -> Shop {
    let shop = Shop(Site::new());
    fs::create_dir_all(&shop.home).unwrap();
    executable(&shop.root.join("bin/agent"), &format!("input=$(cat)\n{agent}"));
    shop.configure("port = 0\n[[accounts]]\nagent = 'command'\nmodel = 'alpha'\ncommand = 'agent'");
    shop
}

#[test]
fn a_first_job_asks_once_takes_words_survives_being_left_and_merges() {
    let shop = fresh(
        r#"case "$TANDEM_ROLE$input" in
        reviewer*) verdict pass Fine ;;
        *'In capitals'*) echo HELLO > hello.txt ;;
        *'French'*) hold work; tandem call task_progress '{"note": "Nearly"}' > "$HOME/heard"; echo salut > hello.txt ;;
        *) tandem call task_release '{"kind": "question", "reason": "Which language?", "options": ["English", "French"]}' ;;
        esac"#,
    );
    executable(&shop.root.join("bin/make"), "test -f hello.txt");
    shop.commit("Tests", &[("Makefile", "test:\n")]);
    fs::write(shop.repo.join("hello.txt"), "mine\n").unwrap();

    let mut first = Sitting::at(&shop, &["do", "Greet the visitor"]);
    first.expect("alpha is the only model").expect("Who reviews? [s/n]").enter("s");
    first.expect("Check all work with `make test`?").enter("").expect("fails on main");
    first.expect("Is this job to make it pass?").enter("true").expect("It passes on main");
    first.expect("without your uncommitted changes to hello.txt");
    first.expect("Which language?").expect("2. French").expect("Your answer").enter("2");
    shop.await_hold("work");
    first.enter("Keep it short").expect("sent");
    signal(first.child.id(), Signal::SIGINT);
    assert_eq!(first.expect("`tandem do G-1` returns to it").exit_code(), 130);

    let mut back = Sitting::at(&shop, &["do"]);
    back.expect("Working, with alpha");
    shop.release("work");
    back.expect("+salut").expect("checked: ").expect("passed by alpha (same model, fresh context)").expect(ASKS);
    assert!(shop.noted("heard").contains("Keep it short"));
    shop.end_server(Signal::SIGKILL);
    back.expect("Tandem is back").expect(ASKS).enter("yes").expect(ASKS).enter("c");
    back.expect("What should change?").enter("In capitals").expect("+HELLO").expect(ASKS).enter("m");
    back.expect("uncommitted changes to hello.txt").expect("[r]etry or [d]rop?");
    fs::remove_file(shop.repo.join("hello.txt")).unwrap();
    assert_eq!(back.enter("r").expect("G-1 is merged into main").exit_code(), 0);
    assert_eq!(shop.git(&["show", "main:hello.txt"]), "HELLO");

    let mut second = Sitting::at(&shop, &["do", "In capitals, again"]);
    second.expect("changed no file").expect("[r]etry, [c]hange or [d]rop?").enter("d");
    assert_eq!(second.expect("G-2 is dropped").exit_code(), 0);
    assert!(!second.text().contains("Who reviews") && !second.text().contains("Check all work"));
}

#[test]
fn a_suggested_check_that_fails_proves_the_job_that_is_to_mend_it_on_a_worktrees_own_branch() {
    let mut shop = fresh("echo hi > hello.txt");
    executable(&shop.root.join("bin/make"), "test -f hello.txt");
    shop.commit("Tests", &[("Makefile", "test:\n")]);
    shop.git(&["worktree", "add", "-q", "../side", "-b", "side"]);
    shop.0.repo = shop.root.join("side");

    let mut unasked = Sitting::at(&shop, &["do", "Mend the test", "--review", "none", "--yes"]);
    assert_eq!(unasked.expect("so nothing was started").exit_code(), 1);
    let mut asked = Sitting::at(&shop, &["do", "Mend the test", "--review", "none"]);
    asked.expect("Check all work").enter("y").expect("Is this job to make it pass?").enter("y");
    assert_eq!(asked.expect("proven: ").expect(ASKS).enter("m").expect("G-1 is merged into side").exit_code(), 0);
    assert!(shop.repo.join("hello.txt").exists());
}

#[test]
fn jobs_that_start_together_in_a_fresh_home_change_one_file_and_all_merge() {
    let shop = fresh(
        r#"touch "$HOME/$TANDEM_TASK"; echo "$TANDEM_TASK" >> "$HOME/launches"
        until test -e "$HOME/TDM-1" -a -e "$HOME/TDM-2"; do sleep 0.1; done
        sed -i.old "s/^$TANDEM_TASK$/& is done/" list.txt; rm list.txt.old"#,
    );
    shop.commit("List", &[("list.txt", "TDM-1\n\n\n\n\nTDM-2\n")]);
    let mut sittings = [(); 2].map(|()| Sitting::at(&shop, &["do", "Tick it off", "--review", "none", "--yes"]));
    for sitting in &mut sittings {
        assert_eq!(sitting.expect("is merged into main").exit_code(), 0);
    }
    assert_eq!(shop.git(&["show", "main:list.txt"]), "TDM-1 is done\n\n\n\n\nTDM-2 is done");
    assert_eq!(shop.noted("launches").lines().count(), 2, "no lock sent either round again");
}

#[test]
fn without_a_terminal_a_job_that_needs_its_person_exits_1_and_says_why() {
    let shop = Shop::new();
    let refusal = |args: &[&str]| shop.as_owner(&[&["do"], args].concat()).refusal();
    assert!(shop.run(&["do", "Greet"]).refusal().contains("This command is a person's"));
    assert!(refusal(&["Greet"]).contains("install Claude Code"));
    executable(
        &shop.root.join("bin/agent"),
        r#"grep -q Greet && echo hi > hello.txt || tandem call task_complete '{"result": "It is so already."}'"#,
    );
    shop.configure("[[accounts]]\nagent = 'command'\nmodel = 'alpha'\ncommand = 'agent'");
    assert!(refusal(&["Greet"]).contains("--review same-model"));
    assert_eq!(shop.owner(&["list", "--goals"]), json!([]), "nothing was started");

    shop.set("review", "none");
    let ready = shop.as_owner(&["--json", "do", "Greet"]);
    let (said, error): (Value, Value) =
        (serde_json::from_str(&ready.stdout).unwrap(), serde_json::from_str(&ready.stderr).unwrap());
    assert_eq!(ready.code, 1);
    assert_eq!([&said["outcome"], &said["inbox"][0]["kind"], &error["error"]], ["needs_you", "merge", "needs_you"]);
    assert!(refusal(&["404", "--yes"]).contains("It is so already."));
    shop.set("check", "false");
    assert!(refusal(&["Greet twice", "--yes"]).contains("The base is red"));
    assert!(!shop.repo.join("hello.txt").exists());

    shop.set("check", "");
    assert_eq!(shop.owner(&["do", "G-1", "--yes"])["outcome"], "merged");
    assert_eq!(shop.as_owner(&["do"]).code, 2, "two are open");
}

#[test]
fn a_job_goes_on_once_its_cap_is_raised_and_is_judged_by_the_accounts_review_model() {
    let shop = Shop::new().at_noon();
    let agent = r#"if test "$TANDEM_ROLE" = producer; then echo hi > "$TANDEM_TASK.txt"; else verdict pass Fine; fi"#;
    executable(&shop.root.join("bin/agent"), agent);
    let cap = |dollars: u32| {
        let account = "agent = 'command'\nmodel = 'alpha'\nreview_model = 'beta'\ncommand = 'agent'";
        shop.configure(&format!("[worker]\ndaily_spend = {dollars}\n[[accounts]]\n{account}\nprice_per_mission = 2"));
    };
    cap(1);
    let mut job = Sitting::at(&shop, &["do", "Greet"]);
    job.expect("`daily_spend`").expect("[r]etry or [d]rop?");
    cap(50);
    job.enter("r").expect("reviewed: ").expect("passed by beta").expect(ASKS);
}

#[test]
fn a_goal_offers_another_model_of_the_subscription_once() {
    let shop = Shop::new();
    executable(&shop.root.join("bin/claude"), "exit 1");
    shop.configure("[[accounts]]\nagent = 'claude'\nmodel = 'sonnet'\n");
    shop.approved(&parts(1));
    assert!(shop.as_owner(&["goal", "Search"]).stderr.contains("sonnet is the only model"));

    let mut run = Sitting::at(&shop, &["run", "G-1"]);
    run.expect("Who reviews? [a/s/n]").enter("a").expect("[opus]").enter("sonnet").expect("no other model");
    assert_eq!(run.enter("a").expect("[opus]").enter("").expect("Kept as review = one").exit_code(), 0);
    assert!(fs::read_to_string(shop.home.join("config.toml")).unwrap().contains("review_model = \"opus\""));
    assert!(!shop.as_owner(&["goal", "Mail"]).stderr.contains("Nobody can review"));
}
