//! An MCP client on the pipes of one `tandem mcp`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use crate::site::PATIENCE;

pub struct Agent {
    pub process: Child,
    lines: Receiver<String>,
    early_replies: Vec<Value>,
    sent: u64,
}

impl Agent {
    /// Starts a bridge and sends it nothing.
    pub fn launch(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = channel();
        let stdout = BufReader::new(process.stdout.take().unwrap());
        std::thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { process, lines, early_replies: Vec::new(), sent: 0 }
    }

    /// Starts a bridge and initializes it.
    pub fn start(command: &mut Command) -> Self {
        let mut agent = Self::launch(command);
        let client = json!({"name": "tests", "version": "1"});
        agent.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
        agent.write(json!({"method": "notifications/initialized"}));
        agent
    }

    pub fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.process.stdin.as_ref().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn send(&mut self, method: &str, params: Value) -> u64 {
        self.sent += 1;
        self.write(json!({"id": self.sent, "method": method, "params": params}));
        self.sent
    }

    #[track_caller]
    fn result(&mut self, id: u64) -> Value {
        loop {
            if let Some(reply) = self.early_replies.extract_if(.., |reply| reply["id"] == id).next() {
                return reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone();
            }
            let line = self.lines.recv_timeout(PATIENCE).expect("tandem mcp did not answer");
            self.early_replies.push(serde_json::from_str(&line).unwrap());
        }
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.result(id)
    }

    /// Starts a call without waiting for it, and gives its id for `finish`.
    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    #[track_caller]
    pub fn finish(&mut self, id: u64) -> Value {
        let result = self.result(id);
        let body: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(result["isError"] == true, body.get("error").is_some(), "isError disagrees with {body}");
        body
    }

    /// A tool's result, which may be a refusal.
    #[track_caller]
    pub fn attempt(&mut self, tool: &str, arguments: Value) -> Value {
        let id = self.begin(tool, arguments);
        self.finish(id)
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let body = self.attempt(tool, arguments);
        assert!(body.get("error").is_none(), "{tool} was refused: {body}");
        body
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
