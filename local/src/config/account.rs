//! The `[[accounts]]` of `config.toml`, as they are written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::reader::Section;
use super::sandbox::in_full;
use super::{A_COUNT, A_NAME, ConfigError, McpServerEntry, is_amount, is_name, is_variable, web_url};

const A_MODEL: &str = "a model's name in quotes";
const A_PATH: &str = "a path in quotes";
const A_RATE: &str = "a number of US dollars per million tokens, zero or more";

/// One `[[accounts]]` entry. It says where a key is, and never holds one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AccountEntry {
    /// Where it begins in the file.
    pub line: usize,
    /// What is wrong with it, by line. That stops this account and no other.
    pub mistakes: Vec<(usize, String)>,
    /// Its `agent`, which may be none that exists.
    pub agent_name: String,
    /// Tells two accounts of one agent apart. Default: the agent's name.
    pub name: Option<String>,
    /// The model for every difficulty that `models` leaves out.
    pub model: Option<String>,
    pub models: Models,
    /// One more model of this account, which only judges the others' work.
    pub review_model: Option<String>,
    /// The variable that holds the API key. A CLI with no key uses its owner's login.
    pub key_env: Option<String>,
    pub key_file: Option<PathBuf>,
    pub base_url: Option<String>,
    /// What `agent = "command"` runs.
    pub command: Option<String>,
    /// The CLI's path, where it is not on `PATH`.
    pub program: Option<PathBuf>,
    /// More arguments for the CLI.
    pub args: Vec<String>,
    /// More variables for the agent, such as `CLAUDE_CONFIG_DIR` for a second login.
    pub env: BTreeMap<String, String>,
    /// The files in which an `acp` agent keeps its login, which it alone may read and write.
    pub login: Vec<PathBuf>,
    /// The MCP servers that its missions get beside Tandem's: as it names them, and those that were found.
    pub mcp_server_names: Vec<String>,
    pub mcp_servers: Vec<McpServerEntry>,
    pub price: Option<Price>,
    /// US dollars that each mission counts as, for an agent that reports no tokens or a plan with no price for them.
    pub price_per_mission: Option<f64>,
    /// Bounds the direct API loop. Default 100: lower cuts hard tasks short, higher lets a stuck model spend more.
    pub max_turns: Option<u32>,
    /// The model's context window. Too low, and it forgets what it has read; too high, and its provider refuses or cuts.
    pub context_tokens: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Models {
    pub easy: Option<String>,
    pub normal: Option<String>,
    pub hard: Option<String>,
}

/// US dollars per million tokens, in place of the list price.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    /// For input that is read from a cache, and for input that is put in one. Default: the same as `input`.
    pub cached: Option<f64>,
    pub cache_write: Option<f64>,
}

impl AccountEntry {
    pub fn mistake(&self) -> Option<ConfigError> {
        (!self.mistakes.is_empty()).then(|| ConfigError::of(self.mistakes.clone()))
    }

    pub(super) fn read(table: &mut Section) -> Self {
        table.require(&["agent"]);
        let is_variable = |name: &String| is_variable(name);
        let are_whole = |paths: &Vec<PathBuf>| paths.iter().all(|path| in_full(path).is_absolute());
        let login = |paths: Vec<PathBuf>| paths.iter().map(|path| in_full(path)).collect();
        let is_web = |url: &String| web_url(url).is_some();
        Self {
            line: table.line(),
            mistakes: Vec::new(),
            agent_name: table.get("agent", "an agent's name in quotes, like \"claude\"").unwrap_or_default(),
            name: table.get_if("name", A_NAME, |name: &String| is_name(name)),
            model: model(table, "model"),
            models: table.table("models", Models::read).unwrap_or_default(),
            review_model: model(table, "review_model"),
            key_env: table.get_if("key_env", "a variable's name, and not the key itself", is_variable),
            key_file: table.get("key_file", A_PATH),
            base_url: table.get_if("base_url", "an address that starts with http:// or https://", is_web),
            command: table.get("command", "a shell command in quotes"),
            program: table.get("program", A_PATH).map(|path: PathBuf| in_full(&path)),
            args: table.get("args", "a list like [\"--flag\", \"value\"]").unwrap_or_default(),
            env: table.get("env", "a table like { NAME = \"value\" }, with every value in quotes").unwrap_or_default(),
            login: table
                .get_if("login", "a list of paths that start with / or ~", are_whole)
                .map(login)
                .unwrap_or_default(),
            mcp_server_names: table
                .get("mcp_servers", "a list of [[mcp_servers]] names, like [\"browser\"]")
                .unwrap_or_default(),
            mcp_servers: Vec::new(),
            price: table.table("price", Price::read),
            price_per_mission: table.get_if("price_per_mission", "a number of US dollars, zero or more", is_amount),
            max_turns: table.get_if("max_turns", A_COUNT, |turns| *turns > 0),
            context_tokens: table.get_if("context_tokens", "a whole number, 1000 or more", |tokens| *tokens >= 1000),
        }
    }
}

impl Models {
    fn read(table: &mut Section) -> Self {
        Self { easy: model(table, "easy"), normal: model(table, "normal"), hard: model(table, "hard") }
    }
}

impl Price {
    fn read(table: &mut Section) -> Self {
        table.require(&["input", "output"]);
        Self {
            input: table.get_if("input", A_RATE, is_amount).unwrap_or_default(),
            output: table.get_if("output", A_RATE, is_amount).unwrap_or_default(),
            cached: table.get_if("cached", A_RATE, is_amount),
            cache_write: table.get_if("cache_write", A_RATE, is_amount),
        }
    }
}

fn model(table: &mut Section, key: &'static str) -> Option<String> {
    table.get_if(key, A_MODEL, |name: &String| is_name(name))
}
