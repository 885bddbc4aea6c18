//! What an agent CLI tells its hook.

use std::path::PathBuf;

use agents::cli::AgentCli;
use serde::Deserialize;
use serde_json::Value;
use shared::LeaseId;

/// How each CLI begins the names of Tandem's tools.
const OUR_PREFIXES: [&str; 4] = ["mcp__tandem__", "mcp_tandem_", "tandem_", "tandem-"];
/// The lines of a patch that name a file.
const PATCH_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
/// The tools whose results name the caller's leases and nobody else's.
const GRANTING_TOOLS: [&str; 3] = ["queue_next", "task_claim", "context_get"];

/// A tool call, before it runs or after.
#[derive(Debug, Deserialize)]
pub struct HookEvent {
    pub session_id: Option<String>,
    /// Set for a subagent, which shares its parent's session.
    pub agent_id: Option<String>,
    pub cwd: Option<PathBuf>,
    /// Where a Codex patch applies, if a shell command ran it somewhere else.
    workspace_cwd: Option<PathBuf>,
    hook_event_name: Option<String>,
    tool_name: String,
    #[serde(default)]
    tool_input: Value,
    #[serde(default, alias = "tool_output", alias = "tool_result")]
    tool_response: Value,
}

impl HookEvent {
    /// Whether a file is about to change. Any CLI's tool counts, since some run another's hooks.
    pub fn is_edit(&self) -> bool {
        let is_before = matches!(self.hook_event_name.as_deref(), None | Some("PreToolUse" | "BeforeTool"));
        is_before && AgentCli::ALL.iter().any(|client| client.edit_tools().contains(&self.tool_name.as_str()))
    }

    /// The files that the edit would really touch, through links and `..`.
    pub fn files(&self) -> Vec<PathBuf> {
        let text = |key: &str| self.tool_input[key].as_str();
        let patch = text("command").or(text("patchText")).or(self.tool_input.as_str());
        let patch = patch.unwrap_or_default().lines().map(str::trim);
        let patched = patch.filter_map(|line| PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)));
        let named = ["file_path", "filePath", "notebook_path", "path"]
            .into_iter()
            .filter_map(text)
            .chain(patched.map(str::trim));

        let folder = self.cwd.clone().unwrap_or_default().join(self.workspace_cwd.clone().unwrap_or_default());
        let absolute =
            named.filter(|name| !name.is_empty()).filter_map(|name| std::path::absolute(folder.join(name)).ok());
        absolute.map(|path| local::real_path(&path)).collect()
    }

    /// The leases that this call shows its session to have, if it calls one of Tandem's tools.
    pub fn leases(&self) -> Option<Vec<LeaseId>> {
        let tool = OUR_PREFIXES.iter().find_map(|prefix| self.tool_name.strip_prefix(prefix))?;
        let mut leases = Vec::from_iter(lease(&self.tool_input));
        if GRANTING_TOOLS.contains(&tool) {
            granted(&self.tool_response, &mut leases);
        }
        Some(leases)
    }
}

fn lease(object: &Value) -> Option<LeaseId> {
    object["lease"].as_str()?.parse().ok()
}

/// Finds Tandem's JSON inside whatever the CLI wrapped it in. It never looks into the result's own texts.
fn granted(wrapped: &Value, leases: &mut Vec<LeaseId>) {
    match wrapped {
        Value::Array(parts) => parts.iter().for_each(|part| granted(part, leases)),
        Value::Object(fields) => fields.values().for_each(|field| granted(field, leases)),
        Value::String(text) => {
            let json = text.find('{').map_or("", |start| &text[start..]);
            if let Some(Ok(result)) = serde_json::Deserializer::from_str(json).into_iter::<Value>().next() {
                let holding = result["holding"].as_array().into_iter().flatten();
                leases.extend([&result].into_iter().chain(holding).filter_map(lease));
            }
        }
        _ => {}
    }
}
