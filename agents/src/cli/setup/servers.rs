//! An account's MCP servers, in each CLI's words. They go in a file, never an argument, since they may hold secrets.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::{Setup, TOOL_SECONDS, text};
use crate::account::{ToolServer, Transport, overlay};
use crate::cli::AgentCli;

/// `npx` may have to download a server first.
const START_SECONDS: u32 = 120;
/// Codex gives a server little more than `HOME` and `PATH`, and the variables that are listed.
const CODEX_PASSES: [&str; 6] =
    ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "PLAYWRIGHT_BROWSERS_PATH"];

impl Setup<'_> {
    /// The account's servers by name, each allowed to run its tools unasked.
    pub(super) fn server_entries(&self) -> Map<String, Value> {
        self.servers.iter().map(|server| (server.name.clone(), entry(self.client, &server.transport))).collect()
    }

    /// The same, and Tandem's own.
    pub(super) fn servers_with(&self, bridge: Value) -> Map<String, Value> {
        [("tandem".to_owned(), bridge)].into_iter().chain(self.server_entries()).collect()
    }

    /// The same, for a CLI that needs nothing special for Tandem's.
    pub(super) fn all_servers(&self) -> Map<String, Value> {
        self.servers_with(entry(self.client, &self.bridge_server().transport))
    }

    pub(super) fn server_names(&self) -> impl Iterator<Item = &str> {
        ["tandem"].into_iter().chain(self.servers.iter().map(|server| server.name.as_str()))
    }

    pub(super) fn bridge_server(&self) -> ToolServer {
        let args = vec!["mcp".into(), "--token-file".into(), text(&self.launch.token_file)];
        let env = self.whereabouts().into_iter().filter_map(|(name, value)| Some((name, value.as_str()?.to_owned())));
        let transport = Transport::Stdio { program: self.launch.tandem.clone(), args, env: env.collect() };
        ToolServer { name: "tandem".into(), transport }
    }
}

fn entry(client: AgentCli, transport: &Transport) -> Value {
    // Gemini CLI would take a `$` in a password for a variable, and drop it.
    let literal = |values: &BTreeMap<String, String>| -> BTreeMap<String, String> {
        let escaped =
            |value: &String| if client == AgentCli::Gemini { value.replace('$', r"\$") } else { value.clone() };
        values.iter().map(|(name, value)| (name.clone(), escaped(value))).collect()
    };
    let mut entry = match transport {
        Transport::Stdio { program, args, env } => match client {
            AgentCli::OpenCode => {
                let command: Vec<String> = [text(program)].into_iter().chain(args.iter().cloned()).collect();
                json!({"type": "local", "command": command, "environment": env})
            }
            AgentCli::Codex => json!({"command": text(program), "args": args, "env": env, "env_vars": CODEX_PASSES}),
            _ => json!({"command": text(program), "args": args, "env": literal(env)}),
        },
        Transport::Http { url, headers } => match client {
            AgentCli::OpenCode => json!({"type": "remote", "url": url, "headers": headers, "oauth": false}),
            AgentCli::Codex => json!({"url": url, "http_headers": headers}),
            AgentCli::Gemini | AgentCli::Qwen => json!({"httpUrl": url, "headers": literal(headers)}),
            AgentCli::Kimi => json!({"url": url, "headers": headers}),
            _ => json!({"type": "http", "url": url, "headers": headers}),
        },
    };
    let (tool_ms, start_ms) = (TOOL_SECONDS * 1000, START_SECONDS * 1000);
    let unattended = match client {
        AgentCli::Claude | AgentCli::Acp => json!({}),
        AgentCli::Codex => json!({
            "required": true,
            "startup_timeout_sec": START_SECONDS,
            "tool_timeout_sec": TOOL_SECONDS,
            "default_tools_approval_mode": "approve",
        }),
        AgentCli::Gemini => json!({"trust": true, "timeout": tool_ms}),
        AgentCli::Kimi => json!({"startupTimeoutMs": start_ms, "toolTimeoutMs": tool_ms}),
        AgentCli::OpenCode => json!({"timeout": tool_ms}),
        // Without `alwaysLoadTools` the model gets only the tools' names.
        AgentCli::Qwen => {
            json!({"trust": true, "timeout": tool_ms, "discoveryTimeoutMs": start_ms, "alwaysLoadTools": true})
        }
        AgentCli::Copilot => json!({"tools": ["*"], "timeout": tool_ms}),
    };
    overlay(&mut entry, unattended);
    entry
}
