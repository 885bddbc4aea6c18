//! A worktree to launch in, and a worker's side of the mission.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::BoxFuture;
use serde_json::{Value, json};
use shared::Difficulty;
use tandem_agents::cli::AgentCli;
use tandem_agents::{
    Account, AgentKind, Launch, Mailbox, Meter, MissionTools, RunReport, Sink, ToolAnswer, ToolSpec, Usage,
};
use tempfile::TempDir;

/// The CLIs with a stream of their own, which `captures/` holds.
pub const CAPTURED: [AgentCli; 4] = [AgentCli::Claude, AgentCli::Codex, AgentCli::Gemini, AgentCli::Kimi];
pub const KEY: &str = "made-up-key-0123456789";
pub const MISSION_TOKEN: &str = "made-up-mission-token";

pub struct Bench {
    pub root: TempDir,
    pub launch: Launch,
    pub worker: Arc<Worker>,
}

#[derive(Default)]
pub struct Worker {
    pub log: Mutex<Vec<String>>,
    pub transcript: Mutex<Vec<String>>,
    pub calls: Mutex<Vec<(String, Value)>>,
    pub metered: Mutex<Vec<Usage>>,
    /// The meter stops a run at this many input tokens.
    pub tokens_max: Mutex<Option<u64>>,
    pub has_reported: Mutex<bool>,
}

impl Bench {
    pub fn new() -> Self {
        let (root, worker) = (TempDir::new().unwrap(), Arc::new(Worker::default()));
        let [worktree, scratch] = ["work tree", "scratch"].map(|name| root.path().join(name));
        fs::create_dir(&worktree).unwrap();
        let launch = Launch {
            worktree,
            door: local::process::Door::new(root.path(), Vec::new()),
            redactor: local::Redactor::from_environment(),
            prompt: "Do the task.".into(),
            resume: None,
            keep_in: None,
            mailbox: Mailbox::open().0,
            read_only: false,
            model: None,
            tandem: "/opt/my tools/tandem".into(),
            token_file: root.path().join("token"),
            env: vec![("TANDEM_TASK".into(), "TDM-7".into()), ("TANDEM_TOKEN".into(), MISSION_TOKEN.into())],
            scratch,
            time_limit: Duration::from_secs(300),
            cancel: Default::default(),
            sink: worker.clone(),
            tools: worker.clone(),
        };
        Self { root, launch, worker }
    }

    /// An account whose CLI plays back a capture and then exits with that code, or `never`.
    pub fn replaying(&self, agent: AgentKind, capture: &Path, exit: &str) -> Account {
        let mut account = Account::new(agent);
        account.program = Some(here().join("replay.sh"));
        let [capture, home] = [capture, self.root.path()].map(|path| path.to_str().unwrap());
        let env = [("CAPTURE", capture), ("EXIT", exit), ("HOME", home), ("ZAI_API_KEY", KEY)];
        account.env.extend(env.map(|(name, value)| (name.into(), value.into())));
        // Or the logins of whoever runs the tests would be lent.
        account.env.extend(["CLAUDE_CONFIG_DIR", "CODEX_HOME"].map(|name| (name.into(), home.into())));
        account
    }

    pub async fn run(&self, account: &Account) -> RunReport {
        let launch = Launch { model: account.model(Difficulty::Normal).map(String::from), ..self.launch.clone() };
        account.run(launch, &*self.worker).await
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.launch.worktree.join(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.launch.worktree.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn log(&self) -> Vec<String> {
        self.worker.log.lock().unwrap().clone()
    }

    /// Everything that left the adapter as it ran.
    pub fn all_output(&self) -> String {
        [self.log(), self.worker.transcript.lock().unwrap().clone()].concat().join("\n")
    }
}

pub fn here() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/agents")
}

/// Output of a real CLI against a scripted model.
pub fn capture(name: &str) -> PathBuf {
    here().join("captures").join(name)
}

impl Sink for Worker {
    fn log(&self, line: &str) {
        self.log.lock().unwrap().push(line.into());
    }

    fn transcript(&self, line: &str) {
        self.transcript.lock().unwrap().push(line.into());
    }
}

impl Meter for Worker {
    fn allows<'a>(&'a self, usage: Usage, _: Option<&'a str>) -> BoxFuture<'a, bool> {
        self.metered.lock().unwrap().push(usage);
        Box::pin(std::future::ready(self.tokens_max.lock().unwrap().is_none_or(|max| usage.input_tokens < max)))
    }

    fn has_reported(&self) -> BoxFuture<'_, bool> {
        Box::pin(std::future::ready(*self.has_reported.lock().unwrap()))
    }
}

impl MissionTools for Worker {
    fn list(&self) -> BoxFuture<'_, Result<Vec<ToolSpec>, String>> {
        let schema = json!({"type": "object", "properties": {"result": {"type": "string"}}});
        Box::pin(async { Ok(vec![ToolSpec { name: "task_complete".into(), description: "Report.".into(), schema }]) })
    }

    fn call<'a>(&'a self, name: &'a str, arguments: Value) -> BoxFuture<'a, ToolAnswer> {
        self.calls.lock().unwrap().push((name.into(), arguments));
        Box::pin(async { Ok("staged".into()) })
    }

    fn may_edit<'a>(&'a self, path: &'a str) -> BoxFuture<'a, Result<(), String>> {
        Box::pin(async move { if path == "locked.txt" { Err("locked.txt is held by TDM-2.".into()) } else { Ok(()) } })
    }
}
