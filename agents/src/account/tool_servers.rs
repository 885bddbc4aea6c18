//! The MCP servers that an account's missions have beside Tandem's, with their secrets filled in.

use std::collections::BTreeMap;
use std::path::PathBuf;

use local::config::McpServerEntry;
use local::{Redactor, find_program};

use super::{Account, may_be_a_key};

pub(crate) struct ToolServer {
    pub name: String,
    pub transport: Transport,
}

pub(crate) enum Transport {
    Stdio { program: PathBuf, args: Vec<String>, env: BTreeMap<String, String> },
    Http { url: String, headers: BTreeMap<String, String> },
}

impl Account {
    /// Fails for a missing program or secret, and for an agent that would go without them.
    pub(crate) fn tool_servers(&self) -> Result<Vec<ToolServer>, String> {
        if !self.mcp_servers.is_empty() && !self.agent.is_cli() {
            let agent = self.agent;
            return Err(format!(
                "Only an agent CLI can be given `mcp_servers`, and {agent} is none. Take them off this account in config.toml."
            ));
        }
        self.mcp_servers.iter().map(|entry| self.tool_server(entry)).collect()
    }

    fn tool_server(&self, entry: &McpServerEntry) -> Result<ToolServer, String> {
        let name = entry.name.clone();
        let secret = |variable: &String| {
            let shown = if may_be_a_key(variable) { "each variable that its entry names" } else { variable };
            self.variable(variable).ok_or_else(|| {
                format!("The MCP server {name} lacks a secret. Set {shown}, then start the worker again.")
            })
        };
        let transport = match &entry.program {
            Some(program) => {
                let missing = || {
                    let program = program.display();
                    format!(
                        "{program} was not found. Install it, or set the `program` of the MCP server {name} in config.toml."
                    )
                };
                let mut env = entry.env.clone();
                for variable in &entry.secret_env {
                    env.insert(variable.clone(), secret(variable)?);
                }
                Transport::Stdio { program: find_program(program).ok_or_else(missing)?, args: entry.args.clone(), env }
            }
            None => {
                let header = |key: String| match &entry.key_header {
                    Some(header) => (header.clone(), key),
                    None => ("Authorization".to_owned(), format!("Bearer {key}")),
                };
                let headers = entry.key_env.as_ref().map(secret).transpose()?.map(header).into_iter().collect();
                Transport::Http { url: entry.url.clone().unwrap_or_default(), headers }
            }
        };
        Ok(ToolServer { name, transport })
    }

    /// Has a redactor know the secrets that were written into its servers' entries, though they belong in variables.
    pub(super) fn teach_servers(&self, redactor: &Redactor) {
        for entry in &self.mcp_servers {
            redactor.learn_variables(&entry.env);
            let words: Vec<&str> = entry.args.iter().flat_map(|arg| arg.splitn(2, '=')).collect();
            redactor.learn_variables([""].iter().chain(&words).zip(&words));
            for url in entry.url.iter().chain(&entry.args).filter_map(|word| reqwest::Url::parse(word).ok()) {
                redactor.learn_variables(url.query_pairs().chain([("".into(), url.as_str().into())]));
            }
        }
    }
}
