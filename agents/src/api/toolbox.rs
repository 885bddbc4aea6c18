//! The tools of the direct API loop: the worktree's, and the mission's.

use std::time::Duration;

use genai::chat::Tool;
use local::process::Exit;
use serde_json::{Value, json};

use super::worktree::{REPLY_BYTES_MAX, Worktree};
use crate::{Account, Launch, ToolAnswer, ToolSpec};

const SHELL_SECONDS_DEFAULT: u64 = 600;

pub(super) struct Toolbox<'a> {
    account: &'a Account,
    launch: &'a Launch,
    worktree: Worktree,
    tools: Vec<ToolSpec>,
}

impl<'a> Toolbox<'a> {
    pub async fn new(account: &'a Account, launch: &'a Launch) -> Result<Self, String> {
        let mut tools = own_tools(launch.read_only);
        tools.extend(launch.tools.list().await.map_err(|error| format!("Tandem's tools are out of reach: {error}"))?);
        Ok(Self { account, launch, worktree: Worktree::new(&launch.worktree), tools })
    }

    pub fn offered(&self) -> impl Iterator<Item = Tool> {
        let offer = |tool: &ToolSpec| {
            Tool::new(tool.name.as_str()).with_description(&tool.description).with_schema(tool.schema.clone())
        };
        self.tools.iter().map(offer)
    }

    /// About what the tools add to a request.
    pub fn bytes(&self) -> usize {
        self.tools.iter().map(|tool| tool.name.len() + tool.description.len() + tool.schema.to_string().len()).sum()
    }

    /// `None` means that the run was cancelled.
    pub async fn call(&self, name: &str, arguments: &Value) -> Option<ToolAnswer> {
        match name {
            _ if self.launch.cancel.is_cancelled() => None,
            _ if !self.tools.iter().any(|tool| tool.name == name) => {
                Some(Err(format!("There is no tool called {name} in this mission.")))
            }
            // It sees a cancel itself, and then waits for its processes to end.
            "shell" => Some(self.shell(arguments).await),
            _ => self.launch.cancel.run_until_cancelled(self.call_other(name, arguments)).await,
        }
    }

    async fn call_other(&self, name: &str, arguments: &Value) -> ToolAnswer {
        let text = |key| required(arguments, key);
        match name {
            "read_file" => self.worktree.read(text("path")?, arguments["from_line"].as_u64().unwrap_or(1)),
            "search_files" => {
                let [pattern, path] = ["pattern", "path"].map(|key| arguments[key].as_str().map(String::from));
                let worktree = self.worktree.clone();
                let search = move || worktree.search(pattern.as_deref(), path.as_deref().unwrap_or("."));
                tokio::task::spawn_blocking(search).await.map_err(|error| error.to_string())?
            }
            "write_file" | "edit_file" => {
                let file = self.worktree.locate(text("path")?)?;
                let content = match name {
                    "write_file" => text("content")?.to_owned(),
                    _ => file.with_replacement(text("old")?, text("new")?)?,
                };
                self.launch.tools.may_edit(&file.name).await?;
                file.write(&content)
            }
            _ => self.launch.tools.call(name, arguments.clone()).await,
        }
    }

    async fn shell(&self, arguments: &Value) -> ToolAnswer {
        let seconds = arguments["seconds"].as_u64().unwrap_or(SHELL_SECONDS_DEFAULT);
        let process = self
            .launch
            .door
            .shell(required(arguments, "command")?, &self.launch.worktree)
            .envs(&self.account.env)
            .without_envs(self.account.hidden_variables())
            .envs(self.launch.env.iter().cloned())
            .time_limit(Duration::from_secs(seconds))
            .cancel(self.launch.cancel.clone())
            .output_bytes_max(REPLY_BYTES_MAX);
        let finished = process.run(|_, _| {}).await.map_err(|error| format!("The shell did not start: {error}."))?;
        match finished.exit {
            Exit::Code(0) => Ok(format!("Exit code 0.\n{}", finished.output)),
            Exit::Code(code) => {
                Err(format!("Exit code {code}.\n{}{}", finished.output, finished.refusal.unwrap_or_default()))
            }
            Exit::TimedOut => Err(format!("Stopped after {seconds} seconds.\n{}", finished.output)),
            Exit::Cancelled => Err("Stopped, because the mission is ending.".into()),
        }
    }
}

fn required<'a>(arguments: &'a Value, key: &str) -> Result<&'a str, String> {
    arguments[key].as_str().ok_or_else(|| format!("Give `{key}` as a string."))
}

fn own_tools(read_only: bool) -> Vec<ToolSpec> {
    let tool = |name: &str, description: &str, required: &[&str], properties: Value| ToolSpec {
        name: name.into(),
        description: description.into(),
        schema: json!({"type": "object", "properties": properties, "required": required}),
    };
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let mut tools = vec![
        tool(
            "read_file",
            "Read a text file, with line numbers.",
            &["path"],
            json!({"path": text, "from_line": number}),
        ),
        tool(
            "search_files",
            "Find lines that match a regular expression, under `path` if given. With no pattern, list the files.",
            &[],
            json!({"pattern": text, "path": text}),
        ),
    ];
    if !read_only {
        tools.extend([
            tool(
                "write_file",
                "Create or replace a file.",
                &["path", "content"],
                json!({"path": text, "content": text}),
            ),
            tool(
                "edit_file",
                "Replace `old`, which must occur exactly once in the file, with `new`.",
                &["path", "old", "new"],
                json!({"path": text, "old": text, "new": text}),
            ),
            tool(
                "shell",
                "Run a command in the worktree, for `seconds` at most (default 600). Whatever it starts ends with it.",
                &["command"],
                json!({"command": text, "seconds": number}),
            ),
        ]);
    }
    tools
}
