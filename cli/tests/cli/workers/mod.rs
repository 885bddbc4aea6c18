//! Real workers on real repositories. Shell scripts stand in for the models.

mod accounts;
mod all_canvases;
mod asking;
mod batches;
mod conflicts;
mod context;
mod costs;
mod direct_api;
mod failures;
mod folders;
mod git_setup;
mod idling;
mod inputs;
mod instructing;
mod jobs;
mod left_out;
mod on_postgres;
mod own_agents;
mod own_work;
mod planted;
mod proofs;
mod repositories;
mod resting;
mod reuse;
mod roles;
mod sandbox;
mod secrets;
mod sessions;
mod stacks;
mod stepping_in;
mod story;
mod telling;
mod thread;
mod train;
mod trying;

use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::site::{Ran, Site, task, until};

/// What every script can use. `hold NAME` waits, the first time only, until the test calls `release`.
/// `verdict` answers the done condition, and `$CONSTRAINT` if that is set.
const PRELUDE: &str = r#"
hold() {
    mkdir "$HOME/$1.held" 2>/dev/null || return 0
    until test -e "$HOME/$1.released" || test ! -d "$HOME/$1.held"; do sleep 0.1; done
}
verdict() {
    met=false; test "$1" = pass && met=true
    findings=; test "$1" = pass || findings="{\"text\": \"$2\"}"
    constraint=${CONSTRAINT:+"{\"criterion\": \"$CONSTRAINT\", \"met\": $met, \"evidence\": \"Read it.\"}"}
    tandem call review_submit "{\"verdict\": \"$1\", \"summary\": \"$2\", \"findings\": [$findings],
        \"criteria\": [{\"criterion\": \"1\", \"met\": $met, \"evidence\": \"${3:-Read it.}\"}${constraint:+,
            $constraint}]}"
}
"#;

/// Does any task, by writing a file that is named after it.
const WRITE_OWN_FILE: &str = r#"echo "$TANDEM_TASK" > "$TANDEM_TASK.txt""#;

/// A site whose goal is G-1.
struct Shop(Site);

impl Deref for Shop {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.0
    }
}

/// Tasks that share no file.
fn parts(count: usize) -> Vec<Value> {
    (1..=count).map(|n| task(&format!("Part {n}"), json!({"files": [format!("TDM-{n}.txt")]}))).collect()
}

fn script(body: &str) -> String {
    format!("{PRELUDE}{body}")
}

fn executable(path: &Path, body: &str) {
    crate::remote::script(path, &script(body));
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl Shop {
    fn new() -> Self {
        Self(Site::new().serve())
    }

    fn with_stopped_clock() -> Self {
        Self(Site::new().serve_with_stopped_clock())
    }

    /// Where it is about noon, so that the day does not end during the test.
    fn at_noon(self) -> Self {
        let hour = jiff::Timestamp::now().as_second() / 3600 % 24;
        Self(self.0.with("TZ", &format!("NOON{:+}", hour - 12)))
    }

    /// Hands these tasks to the workers, and waits until their branch has started.
    fn run_goal(&self, review: &str, tasks: &[Value]) {
        let (goal, _) = self.approved(tasks);
        self.owner(&["run", &goal, "--review", review]);
        until("the goal has a branch", || self.show(&goal).get("branch").map(drop));
    }

    fn set(&self, key: &str, value: &str) {
        self.owner(&["config", "set", key, value]);
    }

    fn configure(&self, config: &str) {
        fs::write(self.home.join("config.toml"), config).unwrap();
    }

    /// Runs a worker until it is idle, and gives what it said.
    #[track_caller]
    fn drain(&self, flags: &[&str]) -> String {
        let Ran { code, stderr, .. } = self.run(&[&["worker", "--until-idle"], flags].concat());
        std::io::Write::write_all(&mut self.log_file(), stderr.as_bytes()).unwrap();
        assert_eq!(code, 0, "{stderr}");
        stderr
    }

    #[track_caller]
    fn work(&self, body: &str) -> String {
        self.drain(&["--command", &script(body)])
    }

    #[track_caller]
    fn play(&self, roles: &str, model: &str, body: &str) -> String {
        self.drain(&["--roles", roles, "--model", model, "--command", &script(body)])
    }

    fn start_worker(&self, body: &str) -> u32 {
        self.spawn(self.tandem(&["worker", "--command", &script(body)]))
    }

    #[track_caller]
    fn await_hold(&self, name: &str) {
        until(&format!("a script reaches {name}"), || self.root.join(format!("{name}.held")).exists().then_some(()));
    }

    fn release(&self, name: &str) {
        fs::write(self.root.join(format!("{name}.released")), "").unwrap();
    }

    #[track_caller]
    fn await_state(&self, id: &str, state: &str) {
        until(&format!("{id} is {state}"), || (self.state(id) == state).then_some(()));
    }

    #[track_caller]
    fn await_end(&self, pid: u32) {
        until("the process ends", || self.has_ended(pid).then_some(()));
    }

    /// Waits for a process whose id a script has noted. On Linux that is its id inside the sandbox.
    #[track_caller]
    fn await_noted_end(&self, name: &str) {
        let pid = self.noted(name).trim().to_owned();
        let Ok(processes) = fs::read_dir("/proc") else { return self.await_end(pid.parse().unwrap()) };
        for process in processes.flatten() {
            let status = fs::read_to_string(process.path().join("status")).unwrap_or_default();
            let has_id = status.lines().any(|line| line.starts_with("NSpid:") && line.ends_with(&format!("\t{pid}")));
            if has_id && process.path().join("cwd").read_link().is_ok_and(|folder| folder.starts_with(&self.home)) {
                self.await_end(process.file_name().to_str().unwrap().parse().unwrap());
            }
        }
    }

    #[track_caller]
    fn show(&self, id: &str) -> Value {
        self.owner(&["show", id])
    }

    /// Each ended mission as `step ending`.
    fn missions(&self, id: &str) -> Vec<String> {
        let line = |mission: &Value| format!("{} {}", mission["step"], mission["ending"]).replace('"', "");
        items(&self.show(id)["history"]["missions"]).iter().map(line).collect()
    }

    /// A file that a script left in its home folder.
    fn noted(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap_or_default()
    }

    /// `git` in the server's repository.
    #[track_caller]
    fn hosted(&self, args: &[&str]) -> String {
        let bare = server::hosting::Bare::path(&local::Home::at(&self.home), &self.code);
        self.git(&[&["--git-dir", bare.to_str().unwrap()], args].concat())
    }

    /// `git` in the workers' mirror.
    #[track_caller]
    fn mirrored(&self, args: &[&str]) -> String {
        self.git(&[&["--git-dir", self.work_folder().join("mirror.git").to_str().unwrap()], args].concat())
    }

    /// Has a script do a goal of one task with these files.
    #[track_caller]
    fn build(&self, files: &[&str], body: &str) {
        self.run_goal("none", &[task("Part", json!({"files": files}))]);
        self.work(body);
    }

    /// What a task left out, each as `reason path`.
    fn left_out(&self, id: &str) -> Vec<String> {
        let line = |entry: &Value| format!("{} {}", entry["reason"], entry["path"]).replace('"', "");
        items(&self.show(id)["left_out"]).iter().map(line).collect()
    }

    /// Runs a worker that file permissions bind, as they do not bind root.
    fn work_as_a_user(&self, body: &str) {
        let mut worker = self.tandem(&["worker", "--until-idle", "--command", &script(body)]);
        if std::os::unix::fs::MetadataExt::uid(&self.root.metadata().unwrap()) == 0 {
            if !self.root.join("bin/setpriv").exists() {
                self.allow("setpriv");
            }
            let args: Vec<_> = worker.get_args().map(ToOwned::to_owned).collect();
            worker = self.program("setpriv");
            worker.args(["--bounding-set=-dac_override,-dac_read_search", "tandem"]).args(args);
        }
        Ran::of(worker.stderr(self.log_file()), "").ok();
    }

    fn head(&self) -> String {
        self.show("G-1")["branch"]["head"].as_str().unwrap().into()
    }

    #[track_caller]
    fn on_branch(&self, path: &str) -> String {
        self.hosted(&["show", &format!("{}:{path}", self.head())])
    }

    /// The paths that the board's Diff lists, sorted.
    fn diff(&self, id: &str) -> Vec<String> {
        let client = client::Client::at(&self.url(), &self.token("owner")).unwrap();
        let canvas = client::CanvasClient { client, code: self.code.clone() };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let diff: shared::api::git::Diff = runtime.block_on(canvas.get(&format!("/diff/{id}"))).unwrap();
        let mut paths: Vec<String> = diff.files.into_iter().map(|file| file.path).collect();
        paths.sort();
        paths
    }

    fn branch_files(&self) -> Vec<String> {
        self.hosted(&["ls-tree", "-r", "--name-only", &self.head()]).lines().map(String::from).collect()
    }

    fn work_folder(&self) -> PathBuf {
        self.home.join("work").join(&self.code)
    }

    fn worktrees(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.work_folder()).unwrap().map(|entry| entry.unwrap().path());
        entries
            .filter(|path| path.is_dir() && path.file_name().unwrap().to_str().unwrap().parse::<u16>().is_ok())
            .collect()
    }
}
