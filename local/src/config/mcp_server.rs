//! The `[[mcp_servers]]` of `config.toml`: more tools, for the missions of the accounts that name them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::reader::{Problems, Section};
use super::sandbox::in_full;
use super::{AccountEntry, is_variable, web_url};

const A_SERVER_NAME: &str = "up to 24 small letters, digits and dashes, like \"browser\", and not \"tandem\"";

/// One `[[mcp_servers]]` entry. It says where its secrets are, and holds none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct McpServerEntry {
    pub line: usize,
    pub name: String,
    /// For a server that each mission starts.
    pub program: Option<PathBuf>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The worker's variables that `program` is given, and nothing else is.
    pub secret_env: Vec<String>,
    /// For a server that is already running.
    pub url: Option<String>,
    /// The variable that holds the key for `url`, which goes as a bearer token or else in `key_header`.
    pub key_env: Option<String>,
    pub key_header: Option<String>,
}

impl McpServerEntry {
    pub(super) fn read(table: &mut Section) -> Self {
        table.require(&["name"]);
        let is_word = |word: &String| {
            word.starts_with(|first: char| first.is_ascii_alphabetic())
                && word.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
        };
        // Agents make tools' names of it, each by its own rules.
        let is_name = |name: &String| {
            is_word(name) && name.len() <= 24 && *name == name.to_lowercase() && !name.starts_with("tandem")
        };
        let are_variables = |names: &Vec<String>| names.iter().all(|name| is_variable(name));
        let in_home = |arg: String| match arg.starts_with("~/") {
            true => in_full(arg.as_ref()).display().to_string(),
            false => arg,
        };
        let args: Vec<String> = table.get("args", "a list like [\"--flag\", \"value\"]").unwrap_or_default();
        Self {
            line: table.line(),
            name: table.get_if("name", A_SERVER_NAME, is_name).unwrap_or_default(),
            program: table.get("program", "a path in quotes").map(|path: PathBuf| in_full(&path)),
            args: args.into_iter().map(in_home).collect(),
            env: table.get("env", "a table like { NAME = \"value\" }, with every value in quotes").unwrap_or_default(),
            secret_env: table
                .get_if("secret_env", "a list of variables' names, and not the secrets themselves", are_variables)
                .unwrap_or_default(),
            url: table.get_if("url", "an address that starts with http:// or https://", |url: &String| {
                web_url(url).is_some()
            }),
            key_env: table
                .get_if("key_env", "a variable's name, and not the key itself", |name: &String| is_variable(name)),
            key_header: table.get_if("key_header", "a header's name, like \"X-API-Key\"", is_word),
        }
    }

    /// The variables that hold its secrets.
    pub fn secret_variables(&self) -> impl Iterator<Item = &String> {
        self.secret_env.iter().chain(&self.key_env)
    }

    fn contradiction(&self) -> Option<&'static str> {
        let is_started = !self.args.is_empty() || !self.env.is_empty() || !self.secret_env.is_empty();
        match (&self.program, &self.url) {
            (None, None) | (Some(_), Some(_)) => Some("this MCP server needs either a `program` or a `url`."),
            (Some(_), _) if self.key_env.is_some() || self.key_header.is_some() => {
                Some("`key_env` and `key_header` go with a `url`. Name a program's secrets in `secret_env`.")
            }
            (None, _) if is_started => {
                Some("`args`, `env` and `secret_env` go with a `program`. A `url` takes a `key_env`.")
            }
            _ => (self.key_header.is_some() && self.key_env.is_none()).then_some("`key_header` needs a `key_env`."),
        }
    }
}

impl AccountEntry {
    /// Finds the servers that it names. What is wrong with one of them is wrong with the account.
    pub(super) fn take_servers(&mut self, servers: &[(McpServerEntry, Problems)]) {
        for (place, name) in self.mcp_server_names.iter().enumerate() {
            match servers.iter().filter(|(server, _)| server.name == *name).collect::<Vec<_>>()[..] {
                _ if self.mcp_server_names[..place].contains(name) => {}
                [(server, mistakes)] if mistakes.is_empty() => {
                    self.mistakes.extend(server.contradiction().map(|mistake| (server.line, mistake.to_owned())));
                    self.mcp_servers.push(server.clone());
                }
                [(_, mistakes)] => self.mistakes.extend_from_slice(mistakes),
                [(first, _), (second, _), ..] => {
                    self.mistakes
                        .push((second.line, format!("the MCP server on line {} has the same name.", first.line)));
                }
                [] => {
                    let unknown = format!(
                        "no [[mcp_servers]] entry has the name that is number {} in its `mcp_servers`.",
                        place + 1
                    );
                    self.mistakes.push((self.line, unknown));
                    let nameless = servers.iter().filter(|(server, _)| server.name.is_empty());
                    self.mistakes.extend(nameless.flat_map(|(_, mistakes)| mistakes.clone()));
                }
            }
        }
    }
}
